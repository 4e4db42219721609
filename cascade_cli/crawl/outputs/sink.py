"""What a format must do, and a record as one flat row for the formats that have columns."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Protocol

from cascade_cli.core.record import Record

Row = dict[str, Any]

_META_COLUMNS = ("line", "final_url", "fetched_at", "content_hash", "structure_hash", "warnings", "schema")
_NO_COLUMN = ("meta", "tax_included", "kind", "input")
COLUMNS = (*(each.name for each in fields(Record) if each.name not in _NO_COLUMN), *_META_COLUMNS)


class Sink(Protocol):
    def check(self) -> None:
        """Raise if the place cannot be written, and change nothing."""

    def written(self) -> Iterator[Row]:
        """The whole rows that the last run left, each a reject or a record's `COLUMNS`."""

    def open(self, *, resume: bool) -> None:
        """Begin a run; with `resume`, go on after the rows that `written` gave."""

    def write(self, rows: Sequence[Row]) -> None:
        """Once this returns, the rows outlive the process."""

    def close(self) -> None: ...


def is_stream(path: Path) -> bool:
    """A pipe or a device: it can be written, but not read back, and nothing belongs beside it."""
    return str(path.parent) in ("/dev", "/dev/fd") or path.is_fifo()


def flat(record: Row) -> list[str | int | float | None]:
    """The values of `COLUMNS`. Lists and objects are JSON, and None when empty."""
    merged = record["_meta"] | record
    return [_cell(merged[name]) for name in COLUMNS]


def _cell(value: Any) -> str | int | float | None:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False) if value else None
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
