"""Records as flat rows. They wait in a temporary file, since the columns are known only after the last."""

import logging
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import IO, Literal

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import EXTRA, PLAIN_FIELDS, PRODUCT
from cascade_cli.crawl.outputs.sink import Row, as_cell
from cascade_cli.reports.feeds import options_in_words

log = logging.getLogger(__name__)

Kind = Literal["text", "money", "whole", "real", "truth"]
Value = str | Decimal | int | float | bool | None

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("price", "regular_price", "product_price"), "money"),
    **{"rating": "real", "confidence": "real"},
    **{"stock_count": "whole", "review_count": "whole", "variant_count": "whole", "tax_included": "truth"},
}
_CUSTOM_KINDS: dict[type, Kind] = {Decimal: "money", int: "real", float: "real", bool: "truth"}
_LONG = ("image", "description")
_FIRST = (*(name for name in PLAIN_FIELDS if name not in _LONG), "tax_included")
_LAST = (*_LONG, "specs", "kind", "source", "confidence", "warnings", "fetched_at", "final_url", "found_on")
_OWN = ("extra", "input")
"""The objects of a record whose keys become columns."""


@dataclass(slots=True)
class Column:
    name: str
    kind: Kind = "text"
    width: int = 0
    """Of its longest value, in characters; 0 if it has none."""
    places: int = 0
    """For money, the most decimal places."""


class FlatTable:
    """A row for each product or, with `by_variant`, for each variant and each product that has none."""

    def __init__(self, spool: IO[bytes], *, by_variant: bool) -> None:
        self.size = 0
        self._spool, self._by_variant = spool, by_variant
        self._has_products = False
        self._seen: dict[str, Column] = {}
        self._mixed: set[str] = set()
        """The custom fields that have one type on some rows and another on others. Their columns are text."""

    def add(self, record: Row) -> None:
        self._has_products |= record["kind"] == PRODUCT
        product = _product_row(record)
        variants = record["variants"] if self._by_variant else None
        for row in (
            [product | _variant_row(variant, record) for variant in variants] if variants else [product]
        ):
            for key, value in row.items():
                self._measure(key, value)
            pickle.dump({key: value for key, value in row.items() if value is not None}, self._spool)
            self.size += 1

    def columns(self) -> dict[str, Column]:
        """By the key of their values. A kept or custom column whose name is taken gets `input_` or `extra_`.

        Letter case makes no name another, since it makes none to a database.
        A feed of things that are not products has only the columns that it fills.
        """
        name, *first = _FIRST
        which = (
            ("options", *first, "product_sku", "product_price", "variant_url")
            if self._by_variant
            else (*first, "variant_count")
        )
        own = [key for group in _OWN for key in self._seen if key.startswith(f"{group}.")]
        columns = {
            key: self._seen.get(key) or Column(key, _KINDS.get(key, "text"))
            for key in ("url", name, *which, *own, *_LAST)
        }
        if self.size and not self._has_products:
            columns = {key: column for key, column in columns.items() if column.width or key in own}
        taken = {key for key in columns if key not in own}
        for key in own:
            group, _, name = key.partition(".")
            while name.casefold() in taken:
                name = f"{group}_{name}"
            taken.add(name.casefold())
            columns[key].name = name
        return columns

    def rows(self) -> Iterator[list[Value]]:
        keys = list(self.columns())
        self._spool.seek(0)
        for _ in range(self.size):
            row = pickle.load(self._spool)
            yield [str(row[key]) if key in self._mixed and key in row else row.get(key) for key in keys]

    def _measure(self, key: str, value: Value) -> None:
        column = self._seen.get(key) or self._seen.setdefault(key, Column(key, _KINDS.get(key, "text")))
        if value is not None:
            if key.startswith(EXTRA):
                kind = _CUSTOM_KINDS.get(type(value), "text")
                self._mixed |= {key} if column.width and kind != column.kind else set()
                column.kind = "text" if key in self._mixed else kind
            column.width = max(column.width, len(str(value)))
            if isinstance(value, Decimal):
                column.places = max(column.places, -int(value.as_tuple().exponent))


@contextmanager
def flat_table(
    rows: Iterable[Row], source: str, *, by_variant: bool, most: int | None
) -> Iterator[FlatTable]:
    """The feed's records as a table. Reading stops as soon as it has more than `most` rows."""
    with tempfile.TemporaryFile() as spool:
        table, cut = FlatTable(spool, by_variant=by_variant), 0
        for row in rows:
            if "status" in row:
                raise CascadeError(f"{source} holds rejects, not records. Give the crawl's output.")
            cut += any(row[name] is None for name in ("variants", *_OWN))
            try:
                table.add(row)
            except OSError as error:
                advice = "Set TMPDIR to a folder with room"
                raise CascadeError(f"The temporary file failed: {error.strerror}. {advice}.") from None
            if most and table.size > most:
                break
        if cut:
            problem = "variants or custom fields that were too long for their cell"
            log.warning("%s: %d of its rows had %s. Crawl to .jsonl to keep them.", source, cut, problem)
        yield table


def _product_row(record: Row) -> dict[str, Value]:
    row: dict[str, Value] = {name: record[name] for name in ("url", *_FIRST, *_LAST)}
    row |= {name: _as_text(record[name]) for name in ("specs", "warnings")} | _prices(record)
    row["variant_count"] = len(record["variants"] or ()) or None
    for group in _OWN:
        for name, value in (record[group] or {}).items():
            row |= _custom_cells(f"{group}.{as_cell(name)}", value)
    return row


def _custom_cells(key: str, value: object) -> dict[str, Value]:
    """Return a custom field's cells. Money takes two: its amount, and its currency."""
    if (
        isinstance(value, dict)
        and value.keys() == {"amount", "currency"}
        and type(value["amount"]) in (int, float)
    ):
        return {key: Decimal(str(value["amount"])), f"{key}.currency": _as_text(value["currency"])}
    return {key: value if isinstance(value, int | float) else _as_text(value)}


def _variant_row(variant: Row, record: Row) -> dict[str, Value]:
    """What the record says of its selected variant is not lent to the others, even where they say nothing."""
    return {
        **{name: variant[name] for name in ("sku", "gtin", "availability")},
        **_prices(variant),
        "options": _as_text(options_in_words(variant)),
        "stock_count": None,
        "product_sku": record["sku"],
        "product_price": _prices(record)["price"],
        "variant_url": variant["url"],
    }


def _prices(offer: Row) -> dict[str, Value]:
    """A float's shortest form is the very digits that the crawl read."""
    amounts = {name: offer[name] for name in ("price", "regular_price")}
    return {name: None if amount is None else Decimal(str(amount)) for name, amount in amounts.items()}


def _as_text(value: object) -> str | None:
    """A list's items are joined, and an object or a list of them is JSON."""
    is_flat = isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)
    cell = as_cell("; ".join(map(str, value)) if isinstance(value, list) and is_flat else value)
    return None if cell in (None, "") else str(cell)
