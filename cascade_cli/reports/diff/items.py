"""A crawl's records and rejects, cut down to what diff compares."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress, repeat
from operator import attrgetter, is_not
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.json import Encoder

from cascade_cli.core.record import GAP, SHORTFALL, UNAVAILABLE
from cascade_cli.core.urls import host_of
from cascade_cli.reports.feeds import Feed
from cascade_cli.reports.stored import Number, Stored, StoredVariant, Text

# Not among them: regular_price and stock_count, which come and go with sales and stock.
EXPECTED_FIELDS = (
    *("price", "currency", "name", "availability", "sku", "gtin", "mpn", "brand"),
    *("rating", "review_count", "category", "image", "description"),
)
NO_HOST = "saved pages"
IN_A_GAP = "gap"
"""The status of a reject that stands for products which its run did not reach. With no host, it is for all."""

Item = tuple[str, str, str, str | None, str]
"""A URL, its host, its reject's status or else nothing, its page's content hash, and `Compared` as JSON."""

_BITS = [1 << index for index in range(len(EXPECTED_FIELDS))]
_PRICE_AND_CURRENCY = _BITS[0] | _BITS[1]


class Compared(Struct, array_like=True, gc=False):
    """What is compared of a record. Most records are the same in both crawls, which one test of its JSON shows."""

    name: Text
    price: Number
    regular_price: Number
    currency: Text
    availability: Text
    stock_count: Number
    tax_included: bool | None
    source: Text
    structure_hash: Text
    lacks: tuple[str, ...]
    filled: int
    """A bit for each of `EXPECTED_FIELDS` that is not missing. A sold-out product misses no price."""
    extra: dict[str, Any] | None
    variants: list[StoredVariant] | None
    """These two are None where the record cannot say."""


_as_they_are = attrgetter(*Compared.__struct_fields__[:8], "meta.structure_hash", "lacks")
_expected = attrgetter(*EXPECTED_FIELDS)
_encode = Encoder().encode
_host_of = lru_cache(4096)(host_of)


def items_of(feed: Feed, rejects: Path | None = None) -> Iterator[Item]:
    """The records, then the feed's own rejects or else those in `rejects`. A row with no URL joins nothing."""
    for row in chain(feed.rows(), Feed(rejects).rows() if rejects else feed.rejects()):
        if url := row.url:
            origin = url[:end] if (end := url.find("/", len("https://"))) > 0 else url
            host = _host_of(origin) or host_of(row.meta.final_url or f"https://{url}") or NO_HOST
            status = IN_A_GAP if row.reason and row.reason.startswith((GAP, SHORTFALL)) else row.status
            yield url, host, status or "", row.meta.content_hash, _compared(row)
    if feed.is_partial:
        yield "", "", IN_A_GAP, None, "[]"


def _compared(row: Stored) -> str:
    """A listing's tile does not show a product's variants or custom fields, which is not to lack them."""
    filled = sum(compress(_BITS, map(is_not, _expected(row), repeat(None))))
    if row.availability in UNAVAILABLE:
        filled |= _PRICE_AND_CURRENCY
    extra = None if row.source == "listing" or "extra" in row.lacks else row.extra
    variants = None if row.source == "listing" or "variants" in row.lacks else row.variants
    return _encode((*_as_they_are(row), filled, extra, variants)).decode()
