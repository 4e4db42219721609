"""Records as flat rows of text. They wait in the temporary folder, since the columns are known only after the last.

The work is done on a batch's columns rather than on each row, which leaves most of it to C.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from sqlite3 import Connection
from types import NoneType
from typing import Any, Literal

from msgspec import json, msgpack
from msgspec.structs import astuple

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import EXTRA, PLAIN_FIELDS, PRODUCT
from cascade_cli.disk import temporary_database
from cascade_cli.reports.feeds import Feed
from cascade_cli.reports.stored import Stored, StoredMeta

log = logging.getLogger(__name__)

Kind = Literal["text", "money", "whole", "real", "truth"]
Batch = dict[str, Sequence[Any]]
"""Some rows' values, by column."""

BATCH_ROWS = 100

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
_MANY_PLACES = re.compile(r"\.\d{3}|[eE]-")
_encode = json.Encoder(decimal_format="number").encode


@dataclass(slots=True)
class Column:
    name: str
    kind: Kind = "text"
    width: int = 0
    """Of its longest value, in characters; 0 if it has none."""
    places: int = 2
    """For money, the decimal places that show every amount."""


class FlatTable:
    """A row for each product or, with `by_variant`, for each variant and each product that has none."""

    def __init__(self, spool: Connection, *, by_variant: bool) -> None:
        self.size = 0
        self._spool, self._by_variant = spool, by_variant
        self._has_products = False
        self._seen: dict[str, Column] = {}
        spool.executescript("PRAGMA page_size = 65536; CREATE TABLE batches (batch)")

    def add(self, records: list[Stored]) -> None:
        batch = _variant_batch(records) if self._by_variant else _product_batch(records)
        self._has_products |= PRODUCT in batch["kind"]
        texts = {key: cells for key, values in batch.items() if (cells := self._cells(key, values))}
        self._spool.execute("INSERT INTO batches VALUES (?)", [msgpack.encode(texts)])
        self.size += len(batch["kind"])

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

    def batches(self) -> Iterator[list[list[str]]]:
        """Yield each batch's cells by column. A number or a boolean is as JSON writes it, and no value is ""."""
        keys = list(self.columns())
        for (packed,) in self._spool.execute("SELECT batch FROM batches"):
            batch = msgpack.decode(packed)
            empty = [""] * len(batch["kind"])
            yield [batch.get(key, empty) for key in keys]

    def _cells(self, key: str, values: Sequence[Any]) -> list[str] | None:
        """Return the values as text, and note what they show of their column. A custom one of two types is text."""
        column = self._seen.get(key) or self._seen.setdefault(key, Column(key, _KINDS.get(key, "text")))
        types = set(map(type, values))
        has_gaps, types = NoneType in types, types - {NoneType}
        if not types:
            return None
        if key.startswith(EXTRA):
            kinds = {_CUSTOM_KINDS.get(each, "text") for each in types} | (
                {column.kind} if column.width else set()
            )
            column.kind = kinds.pop() if len(kinds) == 1 else "text"
        if column.kind != "text":
            numbers = _encode(values).decode()[1:-1] + ","
            cells = numbers.replace("null", "").replace(".0,", ",").split(",")[:-1]
            if column.kind == "money" and _MANY_PLACES.search(numbers):
                places = (-int(Decimal(cell).as_tuple().exponent) for cell in cells if cell)
                column.places = max(column.places, *places)
        elif types == {str}:
            cells = [value or "" for value in values] if has_gaps else list(values)
        else:
            cells = [_as_text(value) if value or value == 0 else "" for value in values]
        column.width = max(column.width, max(map(len, cells)))
        return cells


@contextmanager
def flat_table(feed: Feed, *, by_variant: bool, most: int | None) -> Iterator[FlatTable]:
    """Yield the feed's records as a table. Reading stops as soon as it has more than `most` rows."""
    with temporary_database() as spool:
        table, rows, cut = FlatTable(spool, by_variant=by_variant), feed.rows(), 0
        while not (most and table.size > most) and (records := list(islice(rows, BATCH_ROWS))):
            if any(row.status for row in records):
                raise CascadeError(f"{feed.path} holds rejects, not records. Give the crawl's output.")
            cut += sum(row.variants is None or row.extra is None or row.input is None for row in records)
            table.add(records)
        if cut:
            problem = "variants or custom fields that were too long for their cell"
            log.warning("%s: %d of its rows had %s. Crawl to .jsonl to keep them.", feed.path, cut, problem)
        yield table


def _product_batch(records: list[Stored]) -> Batch:
    fields = dict(zip(Stored.__struct_fields__, zip(*map(astuple, records), strict=True), strict=True))
    fields |= zip(StoredMeta.__struct_fields__, zip(*map(astuple, fields["meta"]), strict=True), strict=True)
    batch: Batch = {name: fields[name] for name in ("url", *_FIRST, *_LAST)}
    batch["variant_count"] = [len(variants) if variants else None for variants in fields["variants"]]
    for group in _OWN:
        for name in dict.fromkeys(name for own in fields[group] if own for name in own):
            batch |= _custom_columns(
                f"{group}.{name}", [own.get(name) if own else None for own in fields[group]]
            )
    return batch


def _custom_columns(key: str, values: list[Any]) -> Batch:
    """Return a custom field's columns. Money takes two: its amount, and its currency."""
    currencies = {}
    for at, value in enumerate(values):
        if (
            type(value) is dict
            and value.keys() == {"amount", "currency"}
            and type(value["amount"]) in (int, float)
        ):
            values[at], currencies[at] = Decimal(str(value["amount"])), value["currency"]
    more = {f"{key}.currency": list(map(currencies.get, range(len(values))))} if currencies else {}
    return {key: values, **more}


def _variant_batch(records: list[Stored]) -> Batch:
    """What a record says of its selected variant is not lent to the others, even where they say nothing."""
    pairs = [(record, each) for record in records for each in record.variants or (None,)]
    batch = _product_batch([record for record, _ in pairs])
    for name in ("sku", "gtin", "availability", "price", "regular_price"):
        batch[name] = [getattr(variant or record, name) for record, variant in pairs]
    return {
        **batch,
        "options": [variant and variant.options_in_words for _, variant in pairs],
        "stock_count": [None if variant else record.stock_count for record, variant in pairs],
        "product_sku": [variant and record.sku for record, variant in pairs],
        "product_price": [variant and record.price for record, variant in pairs],
        "variant_url": [variant and variant.url for _, variant in pairs],
    }


def _as_text(value: object) -> str:
    """A list's items are joined, and an object or a list of them is JSON."""
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return "; ".join(map(str, value))
    return value if isinstance(value, str) else json.format(_encode(value), indent=0).decode()
