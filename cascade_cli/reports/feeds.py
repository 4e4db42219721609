"""Any output of a crawl read back, with its rejects: for diff, export, review and the report."""

import logging
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import Self, cast

import msgspec

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import PLAIN_FIELDS
from cascade_cli.crawl.outputs.database import known_version
from cascade_cli.crawl.outputs.sink import COLUMNS, partial_mark, rejects_beside
from cascade_cli.crawl.outputs.text import unguarded
from cascade_cli.crawl.tables import MAX_PREAMBLE, Lines, Table, find_header, folded, table_rows
from cascade_cli.reports.lines import SQLITE, Rows, json_objects, open_text
from cascade_cli.reports.stored import Stored, stored_from

log = logging.getLogger(__name__)

_ADVICE = "Give what `cascade crawl` wrote; if that crawl was cut short, finish it with --resume."
_FORMATS = "Give what `cascade crawl` wrote (.jsonl, .csv or .sqlite), or save the sheet as CSV in UTF-8."


@dataclass(frozen=True, slots=True)
class Feed:
    """One run's output. The content tells the format, since --format lets any name have any."""

    path: Path
    run: int = 0
    """In a database, a run's number, or how far before the last."""

    @classmethod
    def named(cls, name: str) -> Self:
        """A file's name, or a database's with `@RUN`."""
        earlier = None if Path(name).exists() else re.fullmatch(r"(.+)@(-?\d{1,9})", name)
        return cls(Path(earlier[1]), int(earlier[2])) if earlier else cls(Path(name))

    @property
    def is_database(self) -> bool:
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return file.read(len(SQLITE)) == SQLITE

    @property
    def is_partial(self) -> bool:
        """Whether its run was killed, or stopped at a --limit."""
        if self.is_database:
            return any(row.get("partial") for _, row in self._table("runs"))
        return partial_mark(self.path).exists()

    def rows(self) -> Iterator[Stored]:
        """What the file itself holds: records, or rejects if it is a file of those."""
        if self.is_database:
            return _stored(self.path, self._table("records"))
        if self.run and self.path.exists():
            raise CascadeError(f"{self.path} holds one run only. Leave out @{self.run}.")
        return _text_rows(self.path)

    def rejects(self) -> Iterator[Stored]:
        """This run's rejects: in a database that has a table of them, those; else the file beside it."""
        if self.is_database and self._version() > 1:
            yield from _stored(self.path, self._table("rejects"))
        elif not self.run and (beside := rejects_beside(self.path)) and beside.exists():
            yield from Feed(beside).rows()

    def has_more_rows(self, most: int) -> bool:
        """Whether a quick count shows more records than `most`. A pipe cannot be counted and then read."""
        if self.is_database:
            return any(row["size"] > most for _, row in self._table("records", "count(*) AS size"))
        if not self.path.is_file():
            return False
        with open_text(self.path, _FORMATS) as file:
            return sum(line.startswith((b"{", b"http")) for line in file.buffer) > most

    def _version(self) -> int:
        with closing(sqlite3.connect(self.path)) as database:
            return known_version(database, self.path)

    def _table(self, name: str, columns: str = "*") -> Rows:
        try:
            with closing(sqlite3.connect(self.path)) as database:
                known_version(database, self.path)
                runs = [run for (run,) in database.execute("SELECT run FROM runs ORDER BY run DESC")]
                if self.run not in runs and not 0 <= -self.run < len(runs):
                    held = f"It holds {len(runs)}: see its table `runs`."
                    raise CascadeError(f"{self.path} has no run {self.run}. {held}")
                run = self.run if self.run > 0 else runs[-self.run]
                found = database.execute(f"SELECT {columns} FROM {name} WHERE run = ?", [run])
                names = [column[0] for column in found.description]
                for values in found:
                    row = dict(zip(names, values, strict=True))
                    yield row.get("line", 0), row
        except sqlite3.DatabaseError as error:
            raise CascadeError(f"{self.path}: {error}. {_ADVICE}") from None


def _text_rows(path: Path) -> Iterator[Stored]:
    with open_text(path, _FORMATS) as file:
        if file.encoding == "utf-8" and cast(BufferedReader, file.buffer).peek(1).startswith(b"{"):
            yield from _json_rows(path, file.buffer)
            return
        head = list(islice(file, MAX_PREAMBLE + 1))
        if any(line.lstrip().startswith("{") for line in head):
            yield from _json_rows(path, map(str.encode, chain(head, file)))
        elif table := find_header(enumerate(head, 1), str(path)):
            yield from _csv_rows(path, islice(enumerate(chain(head, file), 1), table.start - 1, None), table)
        elif any(line.strip() and not line.startswith("#") for line in chain(head, file)):
            raise CascadeError(f"{path} is neither JSON Lines nor a CSV with a column `url`. {_FORMATS}")


def _json_rows(path: Path, lines: Iterable[bytes]) -> Iterator[Stored]:
    decode = msgspec.json.Decoder(Stored).decode
    for number, line in enumerate(lines, 1):
        try:
            yield decode(line)
        except (msgspec.DecodeError, RecursionError):
            yield from _stored(path, json_objects(path, line.decode().split("\r"), _ADVICE, number))


def _csv_rows(path: Path, lines: Lines, table: Table) -> Iterator[Stored]:
    """A spreadsheet may have moved, added or dropped columns."""
    named = set(map(folded, table.names))
    if "price" not in named or {"product price", "variant url"} <= named:
        kind = "has a row for each variant" if "price" in named else "has no column `price`"
        raise CascadeError(f"{path} {kind}, so it is no crawl's output. Give what `cascade crawl` wrote.")
    places = {name: table.place_of(name, str(path)) for name in COLUMNS if folded(name) in named}
    places.setdefault("url", table.column)
    if lacks := tuple(name for name in (*PLAIN_FIELDS, "variants", "extra") if name not in places):
        log.warning("%s has no column for %s, so those are left out.", path, ", ".join(lacks))

    def rows() -> Rows:
        for number, cells in table_rows(lines, table):
            if len(cells) < len(table.names) or any(cells[len(table.names) :]):
                problem = f"the row has {len(cells)} cells, and the header {len(table.names)}"
                raise CascadeError(f"{path}, line {number}: {problem}. {_ADVICE}")
            filled = {name: unguarded(cells[at].strip()) for name, at in places.items() if cells[at]}
            if "source" in places and "source" not in filled and "://" not in filled.get("url", ""):
                raise CascadeError(
                    f"{path}, line {number}: the row is no record. If it is a total, delete it."
                )
            yield number, {"url": None, "price": None, **filled}

    for row in _stored(path, rows(), is_csv=True):
        row.lacks = lacks
        yield row


def _stored(path: Path, rows: Rows, *, is_csv: bool = False) -> Iterator[Stored]:
    for line, row in rows:
        try:
            yield stored_from(row, is_csv=is_csv)
        except ValueError as error:
            raise CascadeError(f"{path}, line {line}: {error}. {_ADVICE}") from None
