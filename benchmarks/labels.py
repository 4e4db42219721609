"""Labelled pages, and whether a value is right by their labels. Nothing here imports cascade."""

import gzip
import json
import unicodedata
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, Literal

Row = dict[str, Any]
Grade = Literal["right", "missing", "wrong"]

GRADES: tuple[Grade, ...] = ("wrong", "missing", "right")
"""From worst to best."""
NUMBERS = ("price", "regular_price", "rating", "stock_count")
NO_RECORD = ("not_product", "blocked")


def read_jsonl(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def labelled_pages(folders: Iterable[Path]) -> list[Row]:
    """The rows of each folder's truth.jsonl, with an absolute `file` and the folder's name as `set`."""
    return [
        {"site": folder.resolve().name, "id": row["url"]}
        | row
        | {"set": folder.resolve().name, "file": str((folder / row["file"]).resolve())}
        for folder in folders
        for row in read_jsonl(folder / "truth.jsonl")
    ]


def html_of(row: Row) -> bytes:
    data = Path(row["file"]).read_bytes()
    return gzip.decompress(data) if row["file"].endswith(".gz") else data


def grade(row: Row, field: str, record: Row | None) -> Grade | None:
    """How a delivered record, or the lack of one, does on a field. None if the field has no label."""
    truth = [] if row["kind"] in NO_RECORD and field in ("name", "price") else row["truth"].get(field)
    if truth is None:
        return None
    value = record and record.get(field, record["extra"].get(field))
    value = next(iter(value), None) if isinstance(value, list) else value
    if record and field == "availability" and row.get("two_state_availability"):
        value = "out_of_stock" if value in ("out_of_stock", "discontinued") else "in_stock"
    if value is None:
        return "missing" if truth else "right"
    return "right" if _comparable(field, value) in {_comparable(field, true) for true in truth} else "wrong"


def rank(row: Row, field: str, record: Row | None) -> int:
    """A record's grade on a field as a number: the higher, the better."""
    return GRADES.index(grade(row, field, record) or "missing")


def direction_of(before: int, after: int) -> str:
    return "better" if after > before else "worse" if after < before else "unlabelled"


def _comparable(field: str, value: object) -> object:
    if field in NUMBERS:
        try:
            return Decimal(str(value))
        except InvalidOperation:
            return value
    return " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold()
