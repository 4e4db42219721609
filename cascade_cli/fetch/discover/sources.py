"""The places where a shop names its products. `discover` and `catalog` read them, each in an order of its own."""

import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Iterable

from cascade_cli.core.platforms.catalogue import Catalogue
from cascade_cli.core.platforms.merchant import NAME as MERCHANT
from cascade_cli.fetch.discover.bulk import Bulk, first_served
from cascade_cli.fetch.discover.feeds import Feed
from cascade_cli.fetch.discover.indexes import Sitemaps
from cascade_cli.fetch.discover.products import Find, Products, find_of
from cascade_cli.fetch.discover.site import Gap, Site
from cascade_cli.fetch.discover.walk import Walk
from cascade_cli.fetch.messages import Failure

log = logging.getLogger(__name__)


class Sources(ABC):
    def __init__(self, site: Site, known: Products) -> None:
        self.site = site
        self._walk = Walk(site, known)
        self._sitemaps = Sitemaps(site, known, self._is_worth_a_request)
        self._bulk: Bulk | None = None

    @abstractmethod
    async def _take_one(self, find: Find) -> object:
        """Take in a product, which may have come before."""

    @abstractmethod
    def _is_worth_a_request(self, url: str) -> bool:
        """Return whether a sitemap's page is to be opened, if its address does not tell what it is."""

    async def _from_api(self, catalogues: Iterable[Catalogue], *, with_prices: bool) -> None:
        if bulk := await first_served(self.site, catalogues):
            self._bulk, bulk.with_prices = bulk, with_prices
            await self._take_pages(bulk.pages())
            if bulk.translations:
                log.info("The API's products left out for being in another language: %d.", bulk.translations)

    async def _from_feed(self, feed: Feed) -> None:
        for product in feed.products():
            self.site.adopt(product.url)
            await self._take_one(find_of(product, "feed", MERCHANT, feed.address, feed.fetched_at))
        self.site.gaps += [Gap(feed.address, Failure("fetch_error", why)) for why in feed.faults]

    async def _take_addresses(self, urls: AsyncIterable[str]) -> None:
        async for url in urls:
            await self._take_one(Find(url))

    async def _take_pages(self, pages: AsyncIterable[list[Find]]) -> None:
        async for finds in pages:
            for find in finds:
                await self._take_one(find)
