"""What a format must do, and a record as one flat row for the formats that have columns."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from cascade_cli.core.record import PLAIN_FIELDS

Row = dict[str, Any]
Cell = str | int | float | None
Covers = Callable[[str, str | None], bool]
"""Whether a complete catalogue speaks for the product with this URL and `found_on`."""

FIRST_COLUMNS = (
    *("url", *PLAIN_FIELDS, "specs", "variants", "extra", "source", "confidence"),
    *("line", "final_url", "fetched_at", "content_hash", "structure_hash", "warnings", "schema"),
)
"""Those of release 0.1. Programs may count on their places, so a new column goes at the end of `COLUMNS`."""
COLUMNS = (*FIRST_COLUMNS, "tax_included", "kind", "input", "found_on")


class Sink(Protocol):
    def check(self) -> None:
        """Raise if the place cannot be written, and change no row."""

    def written(self) -> Iterator[Row]:
        """The whole rows that the last run left, each a reject or a record's columns."""

    def open(self, *, resume: bool) -> None:
        """Begin a run; with `resume`, go on after the rows that `written` gave."""

    def write(self, rows: Sequence[Row]) -> None:
        """Once this returns, the rows outlive the process."""

    def note_rejects(self, rejects: Sequence[Row]) -> None:
        """Keep these too, if the format has a place for them. A line's later outcome replaces its reject."""

    def close(self) -> None: ...


def is_stream(path: Path) -> bool:
    """A pipe or a device: it can be written, but not read back, and nothing belongs beside it."""
    return str(path.parent) in ("/dev", "/dev/fd") or path.is_fifo()


def rejects_beside(out: Path | None) -> Path | None:
    """`out.rejects.jsonl`, for `out.jsonl`, `out.jsonl.gz` and `out.csv` alike. None if `out` is no file."""
    if out is None or out.name in ("-", "") or is_stream(out):
        return None
    return out.with_name(f"{unzipped(out).stem}.rejects.jsonl")


def partial_mark(out: Path) -> Path:
    """Return the file that lies beside a text output for as long as its run has not come to its end."""
    return out.with_name(f"{out.name}.partial")


def unzipped(out: Path) -> Path:
    return out.with_suffix("") if out.suffix.lower() == ".gz" else out


def merged(row: Row) -> Row:
    """A record with the keys of its `_meta` beside its own."""
    return meta | row if isinstance(meta := row.get("_meta"), dict) else row


def flat(row: Row, columns: Sequence[str] = COLUMNS) -> list[Cell]:
    """The values of these columns. Lists and objects are JSON, and None when empty."""
    values = merged(row)
    return [as_cell(values.get(name)) for name in columns]


def as_cell(value: Any) -> Cell:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False) if value else None
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
