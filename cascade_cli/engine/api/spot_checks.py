"""Holds a few of a request's records against their pages, in every crawl."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from urllib.parse import urlsplit

from cascade_cli.core.assemble import DEFAULT_CONFIDENCE
from cascade_cli.core.platforms.woocommerce import store_api
from cascade_cli.core.record import Record
from cascade_cli.core.request import ApiRequest
from cascade_cli.core.urls import host_of

log = logging.getLogger(__name__)

FIRST_CHECKS = 3
CHECK_EVERY = 50
MOST_UNREADABLE = 3
"""After so many pages in a row that give no record, as shells do, the shop's pages are left alone."""
_COMPARED = ("price", "currency", "availability", "stock_count")
_CONTRADICTED = (
    "%s: drift: the map's API disagrees with the pages, so they are read from here on: %s. "
    "Run `cascade genmap` again."
)


class SpotChecks:
    """For one request of one map. `fault` is set, for good, once a page has contradicted it."""

    def __init__(self, request: ApiRequest) -> None:
        # A page's count is WooCommerce's to give too, so a reply without it would lose it.
        self._required = ("price", "stock_count") if store_api.is_request(request) else ("price",)
        self.fault: str | None = None
        self._served = 0
        self._unreadable = 0
        self._kinds: set[str] = set()
        self._turn = asyncio.Lock()

    async def passes(self, record: Record, by_page: Callable[[], Awaitable[Record | None]]) -> bool:
        """Whether a record from the API may go out. While one is being checked, the others wait for the verdict."""
        async with self._turn:
            if self.fault is None and self._is_due(record):
                witness = await by_page()
                self._unreadable = 0 if witness else self._unreadable + 1
                self.fault = _disagreement(record, witness, self._required) if witness else None
                if self.fault:
                    log.warning(_CONTRADICTED, host_of(record.meta.final_url or ""), self.fault)
            return self.fault is None

    def _is_due(self, record: Record) -> bool:
        """The first few, one now and then, and the first of each kind: a reply can be wrong for sales alone."""
        self._served += 1
        new_kinds = _kinds_of(record) - self._kinds
        self._kinds |= new_kinds
        is_due = self._served <= FIRST_CHECKS or self._served % CHECK_EVERY == 0 or bool(new_kinds)
        return is_due and self._unreadable < MOST_UNREADABLE


def _disagreement(by_api: Record, by_page: Record, required: Collection[str]) -> str | None:
    """Where a reply contradicts what its page is sure of, in words. A page may leave any field to a script."""
    for field in _COMPARED:
        said, shown = getattr(by_api, field), getattr(by_page, field)
        origin = by_page.meta.fields.get(field)
        is_sure = origin is not None and origin.confidence >= DEFAULT_CONFIDENCE
        if is_sure and said != shown and (said is not None or field in required):
            return f"it gives {field} {'none' if said is None else said} where {by_page.url} shows {shown}"
    return None


def _kinds_of(record: Record) -> set[str]:
    kinds = {
        "on sale": record.regular_price is not None,
        "with variants": bool(record.variants),
        "not in stock": record.availability not in (None, "in_stock"),
        "chosen in the URL": bool(urlsplit(record.meta.final_url or "").query),
        "with no price": not record.price,
    }
    return {kind for kind, holds in kinds.items() if holds}
