"""A record or a reject as it is read back from an output, with each value of its own type."""

import math
import re
from typing import Annotated, Any

from msgspec import Meta, Struct, convert, field

from cascade_cli.core.record import PRODUCT
from cascade_cli.crawl.outputs.sink import Row, merged
from cascade_cli.crawl.outputs.text import MAX_CELL
from cascade_cli.reports.lines import json_in

Text = Annotated[str, Meta(min_length=1)] | None
Number = int | float | None

_NUMBERS = {"price", "regular_price", "stock_count", "rating", "review_count", "confidence"}
_OBJECTS = {"specs", "extra", "input", "options", "record"}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_DECIMAL_COMMA = re.compile(r"-?\d+,(?!\d{3}$)\d+")  # 1,299 may be either


class StoredVariant(Struct, gc=False):
    sku: Text = None
    gtin: Text = None
    options: dict[str, Any] = {}
    price: Number = None
    regular_price: Number = None
    availability: Text = None
    url: Text = None

    @property
    def options_in_words(self) -> str | None:
        """Such as `Colour: Red, Size: M`."""
        return ", ".join([f"{name}: {value}" for name, value in self.options.items()]) or None


class StoredMeta(Struct, gc=False):
    final_url: Text = None
    fetched_at: Text = None
    content_hash: Text = None
    structure_hash: Text = None
    warnings: list[Any] = []
    found_on: Text = None


class Stored(Struct, gc=False):
    """A record, or a reject if it has a `status`. A line as `crawl` writes a record decodes straight into one.

    A list or an object is None if a CSV's cell was too small for it.
    """

    url: Text
    price: Number
    name: Text = None
    currency: Text = None
    regular_price: Number = None
    availability: Text = None
    stock_count: Number = None
    sku: Text = None
    gtin: Text = None
    mpn: Text = None
    brand: Text = None
    rating: Number = None
    review_count: Number = None
    category: Text = None
    image: Text = None
    description: Text = None
    specs: dict[str, Any] | None = {}
    variants: list[StoredVariant] | None = []
    extra: dict[str, Any] | None = {}
    source: Text = None
    confidence: Number = None
    tax_included: bool | None = None
    kind: str = PRODUCT
    input: dict[str, Any] | None = {}
    meta: StoredMeta = field(default_factory=StoredMeta, name="_meta")
    status: Text = None
    reason: Text = None
    file: Text = None
    record: "Stored | None" = None
    """A reject's best guess."""
    lacks: tuple[str, ...] = ()
    """The fields for which its CSV has no column. They are unknown, which is not to be empty."""


def stored_from(row: Row, *, is_csv: bool = False) -> Stored:
    """Return any other row: a reject, a table's, or one that a program has rewritten. Raises ValueError."""
    if not row.get("status") and not ("url" in row and "price" in row):
        raise ValueError("neither a record nor a reject, which need `url` with `price` or `status`")
    return convert(_record(row, is_csv), Stored)


def _record(row: Row, is_csv: bool = False) -> Row:
    values = _typed(merged(row), is_csv)
    return {"url": None, "price": None, **values, "_meta": values}


def _typed(row: Row, is_csv: bool = False) -> Row:
    """Return the values that are not empty, each as its field's type."""
    values: Row = {}
    for name, value in row.items():
        if value is None or value == "" or name in ("_meta", "fields", "lacks"):
            continue
        if name in _NUMBERS:
            values[name] = _number(name, str(value), is_csv)
        elif name in _OBJECTS:
            found = _nested(name, value, dict)
            values[name] = (_record(found) if found else None) if name == "record" else found
        elif name == "variants":
            found = _nested(name, value, list)
            values[name] = found and [_typed(_nested("a variant", each, dict)) for each in found]
        elif name == "warnings":  # `export` has joined them
            found = json_in(value) if isinstance(value, str) else value
            values[name] = found if isinstance(found, list) else [value]
        else:
            values[name] = _TRUTH.get(str(value).lower()) if name == "tax_included" else str(value)
    return values


def _number(name: str, text: str, is_csv: bool) -> int | float:
    """A spreadsheet may have written a decimal comma."""
    try:
        number = float(text.replace(",", ".") if is_csv and _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{name} is {text[:40]!r}, not a plain number such as 1299.5")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _nested(name: str, value: object, kind: type) -> Any:
    found = json_in(value) if isinstance(value, str) else value
    if isinstance(found, kind) or (found is None and len(str(value)) >= MAX_CELL - 1):
        return found
    if value:
        raise ValueError(f"{name} is {str(value)[:40]!r}, not a JSON {'list' if kind is list else 'object'}")
    return kind()
