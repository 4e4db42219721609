"""A crawl's records and rejects, cut down to what diff compares."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from cascade_cli.core.record import GAP, SHORTFALL, UNAVAILABLE
from cascade_cli.core.urls import host_of
from cascade_cli.crawl.outputs.sink import Row
from cascade_cli.reports.feeds import Feed

# Not among them: regular_price and stock_count, which come and go with sales and stock.
EXPECTED_FIELDS = (
    *("price", "name", "currency", "availability", "sku", "gtin", "mpn", "brand"),
    *("rating", "review_count", "category", "image", "description"),
)
NO_HOST = "saved pages"
IN_A_GAP = "gap"
"""The status of a reject that stands for products which its run did not reach. With no host, it is for all."""

_BITS = {name: 1 << index for index, name in enumerate(EXPECTED_FIELDS)}
_NOT_WHEN_SOLD_OUT = ("price", "currency")


class Item(NamedTuple):
    """A record, or a reject if it has a `status`."""

    url: str
    host: str
    status: str | None
    name: str | None
    price: float | None
    regular_price: float | None
    currency: str | None
    availability: str | None
    stock_count: float | None
    tax_included: bool | None
    source: str | None
    content_hash: str | None
    structure_hash: str | None
    variants: str | None
    extra: str | None
    """These two are JSON, or None where the record cannot say."""
    filled: int
    """A bit for each of `EXPECTED_FIELDS` that is not missing."""


_AS_THEY_ARE = Item._fields[2:-3]


def items_of(feed: Feed, rejects: Path | None = None) -> Iterator[Item]:
    """The records, then the feed's own rejects or else those in `rejects`. A row with no URL joins nothing."""
    rows = chain(feed.rows(), Feed(rejects).rows() if rejects else feed.rejects())
    yield from (_item(row) for row in rows if row["url"])
    if feed.is_partial:
        yield _item({"url": "", "status": IN_A_GAP})._replace(host="")


def _item(row: Row) -> Item:
    """A listing's tile does not show a product's variants or custom fields, which is not to lack them."""
    url = row["url"]
    if (row.get("reason") or "").startswith((GAP, SHORTFALL)):
        row = row | {"status": IN_A_GAP}
    host = host_of(url) or host_of(row.get("final_url") or f"https://{url}") or NO_HOST
    nested = (None if row.get("source") == "listing" else row.get(name) for name in ("variants", "extra"))
    as_json = (None if value is None else json.dumps(value) for value in nested)
    return Item._make((url, host, *map(row.get, _AS_THEY_ARE), *as_json, _filled(row)))


def _filled(row: Row) -> int:
    excused = _NOT_WHEN_SOLD_OUT if row.get("availability") in UNAVAILABLE else ()
    return sum(bit for name, bit in _BITS.items() if row.get(name) is not None or name in excused)
