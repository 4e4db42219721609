"""Holds a few of a request's records against their pages, in every crawl."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from cascade_cli.core.platforms.woocommerce import store_api
from cascade_cli.core.record import Record
from cascade_cli.core.request import ApiRequest
from cascade_cli.core.urls import host_of
from cascade_cli.core.verifier import OFFER_FIELDS, Verifier, contradiction, kinds_of

log = logging.getLogger(__name__)

MOST_UNREADABLE = 3
"""After so many pages in a row that give no record, as shells do, the shop's pages are left alone."""
_COMPARED = (*OFFER_FIELDS, "stock_count")
_CONTRADICTED = (
    "%s: drift: the map's API disagrees with the pages, so they are read from here on: %s. "
    "Run `cascade genmap` again."
)


class SpotChecks:
    """For one request of one map."""

    def __init__(self, request: ApiRequest) -> None:
        # A page's count is WooCommerce's to give too, so a reply without it would lose it.
        self._required = ("price", "stock_count") if store_api.is_request(request) else ("price",)
        self._verifier = Verifier()
        self._unreadable = 0
        self._turn = asyncio.Lock()

    @property
    def fault(self) -> str | None:
        """How a page has contradicted the request, if one has."""
        return str(self._verifier.disagreement) if self._verifier.is_withdrawn else None

    async def passes(self, record: Record, by_page: Callable[[], Awaitable[Record | None]]) -> bool:
        """Whether a record from the API may go out. While one is being checked, the others wait for the verdict."""
        verifier, url = self._verifier, record.meta.final_url or ""
        kinds = kinds_of(record) | ({"chosen in the URL"} if urlsplit(url).query else set())
        async with self._turn:
            if not verifier.is_withdrawn and self._unreadable < MOST_UNREADABLE and verifier.is_due(kinds):
                witness = await by_page()
                self._unreadable = 0 if witness else self._unreadable + 1
                if witness and not verifier.note(contradiction(record, witness, _COMPARED, self._required)):
                    log.warning(_CONTRADICTED, host_of(url), self.fault)
            return not verifier.is_withdrawn
