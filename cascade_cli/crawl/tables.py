"""A CSV or TSV with a column of URLs, as spreadsheets save them: any delimiter, and title rows on top."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from cascade_cli.core.errors import CascadeError

log = logging.getLogger(__name__)

Lines = Iterable[tuple[int, str]]

MAX_PREAMBLE = 20
"""Lines that may stand above a table's first row."""
DELIMITERS = "\t;,|"
COLUMN_NAMES = (
    re.compile(r"(product|page)? ?urls?"),
    re.compile(r"(product|page)? ?(links?|href|uri|loc)"),
    re.compile(r"(?!.*(im(a?g)|photo|picture|thumb))[\w ]*(\burls?\b|\blinks?\b|url$)[\w ]*"),
    re.compile(r"pages?|address|file|path"),
)
"""Best first. A line by itself is a header only under the first two; else it may be a bad input."""

_URL = re.compile(r"https?://\S", re.IGNORECASE)
_PAGE_END = re.compile(r"(?:\.(?:[sx]?html?|php|aspx?|jsp)|/)(?:[?#].*)?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Table:
    start: int
    """The line after the header."""
    delimiter: str | None
    """None for a single column, whose URLs may hold any of the delimiters."""
    column: int = 0
    names: tuple[str, ...] = ()
    """The header's cells, if there is a header."""

    def place_of(self, name: str, source: str) -> int:
        """The column of this name; failing that, the one that differs only in case or spacing."""
        places = [at for at, other in enumerate(self.names) if other == name]
        places = places or [at for at, other in enumerate(self.names) if folded(other) == folded(name)]
        if len(places) > 1:
            raise CascadeError(f"{source} has {len(places)} columns called {name}. Rename all but one.")
        if not places:
            raise no_such_column(name, self.names, source)
        return places[0]


def no_such_column(name: str, names: Iterable[str], source: str) -> CascadeError:
    if listed := ", ".join(filter(None, names)):
        return CascadeError(f"{source} has no column {name}. Its columns are: {listed}.")
    return CascadeError(f"{source} has no column {name}. It must be a CSV with a header, or JSON Lines.")


def folded(name: str) -> str:
    """A column's name without what people vary: `Regular price` is `regular_price`."""
    return re.sub(r"[\s_-]+", " ", name).strip().lower()


def is_named_table(source: str) -> bool:
    return source.lower().removesuffix(".gz").endswith((".csv", ".tsv"))


def find_table(head: Sequence[tuple[int, str]], source: str, below: Sequence[str] = ()) -> Table | None:
    """The table that these first lines open, if any. The last of them may be the first to hold a URL.

    `below` are some of the lines after it, which help to tell a delimiter from a part of the URL.
    """
    if not head or head[-1][1].lstrip().startswith("{"):
        return None
    return find_header(head, source) or _headless(head, below, source)


def find_header(head: Lines, source: str) -> Table | None:
    """The table under the line that best names a column of URLs."""
    headers = [found for line in head if "://" not in line[1] for found in _headers(*line)]
    if not headers:
        return None
    _, table, names = min(headers, key=lambda header: header[0])
    if len(names) > 1:
        raise CascadeError(f"{source}: the columns {' and '.join(names)} may each be meant. Name one `url`.")
    return table


def table_rows(lines: Lines, table: Table) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells; blank rows and comments are skipped."""
    for number, row in _rows(lines, table.delimiter or ","):
        if any(map(str.strip, row)) and not (
            row[0].lstrip().startswith("#") and "://" not in "".join(row[1:])
        ):
            yield number, row


def _headers(number: int, text: str) -> Iterator[tuple[tuple[bool, int, int], Table, list[str]]]:
    """Ways to read a line as a header, each after its rank. A line with one word may be a mere title."""
    for delimiter in DELIMITERS:
        cells = _cells(text, delimiter)
        names = list(map(folded, cells))
        for rank, pattern in enumerate(COLUMN_NAMES):
            columns = [index for index, name in enumerate(names) if pattern.fullmatch(name)]
            if columns and (len(cells) > 1 or pattern in COLUMN_NAMES[:2]):
                table = Table(number + 1, delimiter if len(cells) > 1 else None, columns[0], _stripped(cells))
                yield (sum(map(bool, names)) == 1, rank, -len(cells)), table, [cells[at] for at in columns]


def _headless(head: Sequence[tuple[int, str]], below: Sequence[str], source: str) -> Table | None:
    """With no header that we know, the first URL shows the column. In a plain list it may hold commas."""
    number, text = head[-1]
    above = head[-2][1] if len(head) > 1 else ""
    named = is_named_table(source)
    for delimiter in DELIMITERS:
        cells, header = _cells(text, delimiter), _cells(above, delimiter)
        column = next((index for index, cell in enumerate(cells) if _URL.match(cell.strip())), None)
        if column is None or len(cells) == 1:
            continue
        if len(header) == len(cells):
            return Table(number, delimiter, column, _stripped(header))
        if column > 0 or delimiter == "\t" or (named and _has_columns([text, *below], delimiter, source)):
            return Table(number if named else 1, delimiter, column)
    return Table(number, None) if named and "://" in text else None


def _has_columns(lines: Sequence[str], delimiter: str, source: str) -> bool:
    """Whether lines that start with a URL are rows, and not URLs such as /p/mug,id,41.html."""
    texts = [line.strip().rstrip(delimiter) for line in lines if _URL.match(line.strip().lstrip('"'))]
    rows = {text: cells for text in texts if len(cells := _cells(text, delimiter)) > 1}
    if any(re.search(r'[\s"]', text) or _PAGE_END.search(cells[0]) for text, cells in rows.items()):
        return True
    if any(_URL.match(cell) for cells in rows.values() for cell in cells[1:]):
        return True
    is_ragged = len({len(_cells(text, delimiter)) for text in texts}) > 1
    if not rows or is_ragged or any(map(_PAGE_END.search, rows)):
        return False
    log.warning(
        "%s has no header, so each URL is taken to end at its first `%s`. If not, add a first line: url",
        *(source, delimiter),
    )
    return True


def _stripped(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in cells)


def _rows(lines: Lines, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """A quoted cell may span lines, but a stray quote must not swallow the rows after it."""
    taken: list[tuple[int, str]] = []

    def texts() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line[1]

    rows = csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            row = next(rows, None)
        except csv.Error:
            yield from ((number, _cells(text, delimiter)) for number, text in taken)
        else:
            if row is None:
                return
            yield taken[0][0], row
        taken.clear()


def _cells(text: str, delimiter: str) -> list[str]:
    """One line alone. Quotes that do not pair up are taken as text."""
    try:
        return next(csv.reader([text.strip("\r\n")], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return [cell.strip().strip('"') for cell in text.split(delimiter)]
