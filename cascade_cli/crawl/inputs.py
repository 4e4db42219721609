"""A list, streamed: each line a URL, a saved page or a JSON object, or a table with a column of them."""

import gzip
import json
import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import orjson

from cascade_cli.core.bom import lines_in
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import Reject
from cascade_cli.core.urls import host_of, masked
from cascade_cli.crawl.tables import (
    MAX_PREAMBLE,
    Lines,
    Table,
    find_table,
    is_named_table,
    no_such_column,
    table_rows,
)

log = logging.getLogger(__name__)

MAX_LINE = 1 << 20
MAX_ADDRESS = 8192
LOOK_AHEAD = 200
"""Lines that may be read early, to see what columns a list has."""

_INVISIBLE = " \t\r\n\xa0\u200b\u200e\u200f\ufeff\x1a"
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:(?!\d)", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?:(?P<local>localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\])|(?:[\w-]+\.)+(?!(?:x?html?|gz|txt|csv)\b)[^\W\d][\w-]+)"
    r"(?::(?P<port>\d+))?(?:[/?#]|$)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"\s+#(?:\s.*)?$")
_NOT_LISTS = {
    "PK\x03\x04": "a spreadsheet or an archive. Save it as CSV",
    "<!doctype|<html": "a page. To read one page, run `cascade probe`",
    r"<\?xml": "XML. To list a sitemap's pages, run `cascade discover`",
    r'\[\s*(?:[{"]|$)': "a JSON array. Put one URL or object on each line, as `jq -c '.[]'` does",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """One input. With a `file`, no request is made, and `url` says where the page came from, if known."""

    line: int | None
    given: str
    url: str | None
    file: str | None
    input: dict[str, str] = field(default_factory=dict, hash=False)
    """The list's columns that `--keep` names."""

    def __post_init__(self) -> None:
        """Only `url` keeps a password, for the request."""
        object.__setattr__(self, "given", masked(self.given))

    @property
    def host(self) -> str | None:
        return host_of(self.url) if self.url else None


def read_list(source: str, keep: Sequence[str] = ()) -> Iterator[Entry | Reject]:
    """The list's inputs, as they arrive, each with the columns or JSON keys in `keep`.

    What is no list at all, or lacks one of those, is refused here, before the first.
    """
    table, lines = _opened(source)
    if table and table.names:
        return _row_entries(
            lines, table, {name: table.place_of(name, _named(source)) for name in keep}, source
        )
    if keep:
        return _object_entries(_with_keys(lines, keep, source), keep, _folder_of(source))
    return _row_entries(lines, table or Table(0, None), {}, source)


def read_table(source: str) -> Iterator[Entry | Reject]:
    """The rows of a CSV with a header, each with all of its other columns."""
    table, lines = _opened(source)
    if not table or not table.names:
        raise CascadeError(f"{_named(source)} is not a CSV with a header that names its column `url`.")
    names = [name for at, name in enumerate(table.names) if name and at != table.column]
    return _row_entries(lines, table, {name: table.place_of(name, _named(source)) for name in names}, source)


def _opened(source: str) -> tuple[Table | None, Lines]:
    """The table, if the list is one, and the lines that hold inputs."""
    lines = enumerate(_text_lines(source), 1)
    head = []
    for number, text in islice(lines, MAX_PREAMBLE):
        _check_is_list(source, text)
        head.append((number, text))
        if not _is_blank(text) and (
            "://" in text or isinstance(_line_entry(text, number, _folder_of(source)), Entry)
        ):
            break
    below = list(islice(lines, LOOK_AHEAD)) if is_named_table(source) else []
    filled = [line for line in head if not _is_blank(line[1])]
    table = find_table(filled, _named(source), [text for _, text in below])
    return table, chain((line for line in head if line[0] >= (table.start if table else 0)), below, lines)


def _row_entries(lines: Lines, table: Table, places: dict[str, int], source: str) -> Iterator[Entry | Reject]:
    folder, garbled = _folder_of(source), False
    if not table.delimiter:
        for number, text in lines:
            if not _is_blank(text):
                entry = _line_entry(text, number, folder)
                yield (
                    replace(entry, input=dict.fromkeys(places, _as_string(text.strip()))) if places else entry
                )
        return
    for number, row in table_rows(lines, table):
        cells = dict(enumerate(row))
        kept = {name: _as_string(cells.get(at, "").strip(_INVISIBLE)) for name, at in places.items()}
        if not garbled and (garbled := any("\ufffd" in cell for cell in kept.values())):
            log.warning(
                "%s, line %d is not UTF-8, so letters are lost. Save it as UTF-8.", _named(source), number
            )
        entry = entry_for(cells.get(table.column, ""), number, folder)
        yield replace(entry, input=kept) if kept else entry


def _with_keys(lines: Lines, keep: Sequence[str], source: str) -> Lines:
    """The same lines, once the first of them have shown every key in `keep`."""
    head: list[tuple[int, str]] = []
    keys: dict[str, object] = {}
    for line in islice(lines, LOOK_AHEAD):
        head.append(line)
        keys |= _object_in(line[1])
        if keys.keys() >= set(keep):
            break
    else:
        if not all(_is_blank(text) for _, text in head):
            raise no_such_column(next(name for name in keep if name not in keys), keys, _named(source))
    return chain(head, lines)


def _object_entries(lines: Lines, keep: Iterable[str], folder: Path) -> Iterator[Entry | Reject]:
    for number, text in lines:
        if not _is_blank(text):
            found = _object_in(text)
            kept = {name: _as_string(found.get(name)) for name in keep}
            yield replace(_line_entry(text, number, folder), input=kept)


def _object_in(text: str) -> dict[str, object]:
    """A line's JSON object, if it is one. Numbers stay as they were written: 19.90, and not 19.9."""
    try:
        found = json.loads(_bare(text), parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _as_string(value: object) -> str:
    """A kept value. If it is a URL, its password stays out of the output."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return masked(text) if "://" in text else text


def entry_for(text: str, line: int | None, folder: Path) -> Entry | Reject:
    """A URL, a path from `folder`, or a URL that lacks its scheme."""
    text = text.strip(_INVISIBLE)
    if not text or len(text) > MAX_ADDRESS:
        problem = f"the address is over {MAX_ADDRESS:,} characters long" if text else "the row has no URL"
        return _bad(_start(text) or None, line, problem)
    if "://" not in text and os.path.isfile(folder / text):  # noqa: PTH113 (never raises on an odd name)
        return Entry(line, text, None, str(folder / text))
    in_folder = "/" in text.strip("/") and os.path.isdir(folder / text.split("/")[0])  # noqa: PTH112
    url = None if in_folder and not text.startswith("//") else _url_of(text)
    return Entry(line, text, url, None) if url else _bad(text, line, _why_no_page(text, folder))


def _line_entry(text: str, line: int, folder: Path) -> Entry | Reject:
    text = _bare(text)
    if text.startswith("{"):
        return _object_entry(text, line, folder)
    text = _bare(_REMARK.sub("", text)) if "#" in text and len(text) <= MAX_ADDRESS else text
    return entry_for(text[1:-1] if text[:1] + text[-1:] in ('""', "''", "<>") else text, line, folder)


def _object_entry(text: str, line: int, folder: Path) -> Entry | Reject:
    try:
        found = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        return _bad(_start(text), line, f"not valid JSON ({error.msg})")
    given, file = found.get("url"), found.get("file")
    if not (given or file) or not all(isinstance(each, str | None) for each in (given, file)):
        return _bad(_start(text), line, 'the object needs a "url" or a "file", as text')
    url = _url_of(given.strip(_INVISIBLE)) if given else None
    if given and not url:
        return _bad(given, line, '"url" is not a well-formed http(s) URL')
    if file and not os.path.isfile(folder / file):  # noqa: PTH113
        return _bad(given or file, line, f"there is no file {folder / file}")
    return Entry(line, given or file, url, str(folder / file) if file else None)


def _url_of(text: str) -> str | None:
    """With no scheme, a shop is reached by https, and a bare address or an odd port by http."""
    if "\ufffd" in text or not text.isprintable() or re.search(r"\s\S*://", text):
        return None
    if not _SCHEME.match(text) and (bare := _BARE_HOST.match(text := text.removeprefix("//"))):
        plain = bare["port"] != "443" and (bare["port"] or bare["local"])
        text = f"{'http' if plain else 'https'}://{text}"
    host = host_of(text)
    return text if host and " " not in host else None


def _why_no_page(text: str, folder: Path) -> str:
    if "\ufffd" in text:
        return "the line is not UTF-8; save the list as UTF-8"
    if _SCHEME.match(text):
        return "not one well-formed http(s) URL"
    return f"not a URL, and there is no file {folder / masked(text)}"


def _bad(given: str | None, line: int | None, problem: str) -> Reject:
    return Reject(given, line, "bad_input", f"line {line}: {problem}" if line else problem)


def _start(text: str) -> str:
    """Masked first, since the cut may fall inside a password."""
    return masked(text[:MAX_ADDRESS])[:200]


def _bare(text: str) -> str:
    """A line without the comma or semicolon that came along when it was pasted."""
    return text.lstrip(_INVISIBLE).rstrip(_INVISIBLE + ",;")


def _folder_of(source: str) -> Path:
    return Path() if source == "-" else Path(source).parent


def _is_blank(text: str) -> bool:
    return text.lstrip(_INVISIBLE)[:1] in ("", "#")


def _check_is_list(source: str, text: str) -> None:
    for start, what in _NOT_LISTS.items():
        if re.match(start, text.lstrip(), re.IGNORECASE):
            raise CascadeError(f"{_named(source)} is not a list of pages but {what}.")
    if text.count("\0") > 3:
        raise CascadeError(f"{_named(source)} is not text. Save the list as UTF-8.")


def _text_lines(source: str) -> Iterator[str]:
    if source.startswith(("http://", "https://")):
        raise CascadeError(f"{source} is a URL, not a list. Run `echo URL | cascade crawl -`.")
    try:
        # Not sys.stdin: a thread that still waits on it would stop Python from exiting.
        with open(0 if source == "-" else source, "rb", closefd=source != "-") as file:
            text = lines_in(file, "replace")
            while line := text.readline(MAX_LINE):
                yield line
                while len(line) == MAX_LINE and not line.endswith("\n"):
                    line = text.readline(MAX_LINE)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise CascadeError(f"{source} is not a whole gzip file. Copy it again.") from None
    except OSError as error:
        raise CascadeError(f"Cannot read the list {_named(source)}: {error.strerror}.") from None


def _named(source: str) -> str:
    return "standard input" if source == "-" else source
