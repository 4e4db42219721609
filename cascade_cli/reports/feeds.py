"""Any output of a crawl read back, with its rejects: for diff, export, review and the report."""

import json
import logging
import math
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import PLAIN_FIELDS, PRODUCT
from cascade_cli.crawl.outputs.database import known_version
from cascade_cli.crawl.outputs.sink import COLUMNS, Row, merged, partial_mark, rejects_beside
from cascade_cli.crawl.outputs.text import MAX_CELL, unguarded
from cascade_cli.crawl.tables import MAX_PREAMBLE, Lines, Table, find_header, folded, table_rows
from cascade_cli.reports.lines import Rows, json_objects, text_lines

log = logging.getLogger(__name__)

_NUMBERS = ("price", "regular_price", "stock_count", "rating", "review_count", "confidence")
_TEXTS = (
    *("url", "name", "currency", "availability", "sku", "gtin", "mpn", "brand", "category", "image"),
    *(
        "description",
        "source",
        "final_url",
        "fetched_at",
        "content_hash",
        "structure_hash",
        "found_on",
        "kind",
    ),
)
_NESTED: dict[str, type] = {"specs": dict, "extra": dict, "input": dict, "variants": list, "warnings": list}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_SQLITE = b"SQLite format 3\0"
_DECIMAL_COMMA = re.compile(r"-?\d+,(?!\d{3}$)\d+")  # 1,299 may be either
_ADVICE = "Give what `cascade crawl` wrote; if that crawl was cut short, finish it with --resume."


@dataclass(frozen=True, slots=True)
class Feed:
    """One run's output. The content tells the format, since --format lets any name have any.

    A record comes as a row with `_meta` merged in and every column's key, each value of its own type.
    A list or an object is None if a CSV's cell was too small for it. A reject has a `status`.
    """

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
            return file.read(len(_SQLITE)) == _SQLITE

    @property
    def is_partial(self) -> bool:
        """Whether its run was killed, or stopped at a --limit."""
        if self.is_database:
            return any(row.get("partial") for _, row in self._table("runs"))
        return partial_mark(self.path).exists()

    def rows(self) -> Iterator[Row]:
        """What the file itself holds: records, or rejects if it is a file of those."""
        if self.is_database:
            return self._checked(self._table("records"))
        if self.run and self.path.exists():
            raise CascadeError(f"{self.path} holds one run only. Leave out @{self.run}.")
        return self._checked(_text_rows(self.path))

    def rejects(self) -> Iterator[Row]:
        """This run's rejects: in a database that has a table of them, those; else the file beside it."""
        if self.is_database and self._version() > 1:
            yield from self._checked(self._table("rejects"))
        elif not self.run and (beside := rejects_beside(self.path)) and beside.exists():
            yield from Feed(beside).rows()

    def _checked(self, rows: Rows) -> Iterator[Row]:
        for line, row in rows:
            try:
                yield _reject(row) if row.get("status") else _record(merged(row))
            except ValueError as error:
                raise CascadeError(f"{self.path}, line {line}: {error}. {_ADVICE}") from None

    def _version(self) -> int:
        with closing(sqlite3.connect(self.path)) as database:
            return known_version(database, self.path)

    def _table(self, name: str) -> Rows:
        try:
            with closing(sqlite3.connect(self.path)) as database:
                known_version(database, self.path)
                runs = [run for (run,) in database.execute("SELECT run FROM runs ORDER BY run DESC")]
                if self.run not in runs and not 0 <= -self.run < len(runs):
                    held = f"It holds {len(runs)}: see its table `runs`."
                    raise CascadeError(f"{self.path} has no run {self.run}. {held}")
                run = self.run if self.run > 0 else runs[-self.run]
                found = database.execute(f"SELECT * FROM {name} WHERE run = ?", [run])
                names = [column[0] for column in found.description]
                for values in found:
                    row = dict(zip(names, values, strict=True))
                    yield row.get("line", 0), row
        except sqlite3.DatabaseError as error:
            raise CascadeError(f"{self.path}: {error}. {_ADVICE}") from None


def _text_rows(path: Path) -> Rows:
    lines = text_lines(path)
    head = list(islice(lines, MAX_PREAMBLE + 1))
    is_json = any(line.lstrip().startswith("{") for line in head)
    table = None if is_json else find_header(enumerate(head, 1), str(path))
    if table is None:
        return json_objects(path, chain(head, lines), _ADVICE)
    return _csv_rows(path, islice(enumerate(chain(head, lines), 1), table.start - 1, None), table)


def _csv_rows(path: Path, lines: Lines, table: Table) -> Rows:
    """A spreadsheet may have moved the columns, added some, or written a decimal comma."""
    named = set(map(folded, table.names))
    places = {name: table.place_of(name, str(path)) for name in COLUMNS if folded(name) in named}
    if "price" in places and (
        lacking := [name for name in (*PLAIN_FIELDS, "variants") if name not in places]
    ):
        log.warning("%s lacks the columns %s, which are taken as empty.", path, ", ".join(lacking))
    for number, cells in table_rows(lines, table):
        if len(cells) < len(table.names) or any(cells[len(table.names) :]):
            problem = f"the row has {len(cells)} cells, and the header {len(table.names)}"
            raise CascadeError(f"{path}, line {number}: {problem}. {_ADVICE}")
        row = {name: unguarded(cells[at].strip()) for name, at in ({"url": table.column} | places).items()}
        for name in _NUMBERS:
            if _DECIMAL_COMMA.fullmatch(row.get(name, "")):
                row[name] = row[name].replace(",", ".")
        yield number, row


def _record(row: Row) -> Row:
    if "url" not in row or "price" not in row:
        raise ValueError("neither a record nor a reject, which need `url` with `price` or `status`")
    record: Row = {name: _text(row.get(name)) for name in _TEXTS}
    record |= {name: _number(name, row.get(name)) for name in _NUMBERS}
    record |= {name: _nested(name, row.get(name), kind) for name, kind in _NESTED.items()}
    return record | {
        "variants": None if record["variants"] is None else list(_variants(record["variants"])),
        "tax_included": _TRUTH.get(str(row.get("tax_included")).lower()),
        "kind": record["kind"] or PRODUCT,
    }


def _variants(variants: Iterable[object]) -> Iterator[Row]:
    for variant in variants:
        if not isinstance(variant, dict):
            raise ValueError("a variant is not a JSON object")
        yield (
            {name: _text(variant.get(name)) for name in ("sku", "gtin", "availability", "url")}
            | {name: _number(name, variant.get(name)) for name in ("price", "regular_price")}
            | {"options": _nested("options", variant.get("options"), dict)}
        )


def _reject(row: Row) -> Row:
    guess = _nested("record", row.get("record"), dict)
    return {name: _text(row.get(name)) for name in ("url", "status", "reason", "file")} | {
        "record": _record(merged(guess)) if guess else None
    }


def _text(value: object) -> str | None:
    """Half a character, which JSON can hold and no database can, becomes a question mark."""
    if value is None or value == "":
        return None
    text = str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _number(name: str, value: object) -> int | float | None:
    if value is None or value == "":
        return None
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{name} is {str(value)[:40]!r}, not a plain number such as 1299.5")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _nested(name: str, value: object, kind: type) -> Any:
    if isinstance(value, str) and value:
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            if len(str(value)) >= MAX_CELL - 1:
                return None
    if value and not isinstance(value, kind):
        raise ValueError(f"{name} is {str(value)[:40]!r}, not a JSON {'list' if kind is list else 'object'}")
    return value or kind()


def options_in_words(variant: Row) -> str | None:
    """Such as `Colour: Red, Size: M`."""
    return ", ".join(f"{name}: {value}" for name, value in (variant["options"] or {}).items()) or None
