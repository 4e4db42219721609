"""One home page or listing: its sources in order, cheapest first, and what none of them gave."""

import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from cascade_cli.core.addresses import address_of
from cascade_cli.core.platforms import shop_catalogues
from cascade_cli.core.platforms.catalogue import Catalogue
from cascade_cli.core.record import Reject
from cascade_cli.core.urls import joined, without_login
from cascade_cli.crawl.catalog.settle import Settler
from cascade_cli.crawl.catalog.tally import Tally
from cascade_cli.crawl.resume import TRIED_AGAIN
from cascade_cli.fetch.discover.bulk import Bulk
from cascade_cli.fetch.discover.indexes import Sitemaps
from cascade_cli.fetch.discover.ledger import Queue
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Shortfall, Site, failure_of
from cascade_cli.fetch.discover.survey import Survey
from cascade_cli.fetch.discover.walk import Walk, folder_of
from cascade_cli.fetch.messages import Failure

PAGES_AT_ONCE = 24
FEW_LEFT = 20
"""With no more of the sitemap's products unseen, their pages cost less than paging through listings for them."""
LEAST_FOR_A_SHORTCUT = 100
FRESH = 0.95
"""A sitemap that names this share of the products found can be trusted to name those not yet found."""

NO_LISTING = Failure("not_product", "no product was found here. Give a shop's home page or a category's")

log = logging.getLogger(__name__)


class Shop:
    def __init__(self, site: Site, known: Products, settler: Settler, tally: Tally) -> None:
        self._site, self._known, self._settler, self._tally = site, known, settler, tally
        self._walk = Walk(site, known, self._is_all_known)
        self._sitemaps = Sitemaps(site, known, lambda url: not self._walk.has_opened(url))
        self._mapped: Queue | None = None
        """The sitemaps' products, once they have been asked for."""
        self._unseen: list[str] = []
        self._bulk: Bulk | None = None
        self._is_whole_shop = address_of(site.url).is_home
        self._any_found = False
        self._came = self._made_up = 0

    async def read(self) -> None:
        site = self._site
        start = await site.start()
        failure = start if isinstance(start, Failure) else None
        if isinstance(start, tuple):
            await self._by_their_pages(self._sitemaps.of_file(*start))
        elif isinstance(start, Failure):
            if self._is_whole_shop and start.requested:
                await self._from_sources(None, shop_catalogues(without_login(site.url), None))
        elif start.product and start.product.url:
            log.info("%s is one product's page. For all of them, give the shop's home page.", site.url)
            await self._take([Find(start.product.url)])
        else:
            site.language, failure = start.language, failure_of(start)
            has_moved = self._is_whole_shop and not address_of(start.url).is_home
            catalogues = shop_catalogues(joined(start.url, "/"), None) if has_moved else start.catalogues
            await self._from_sources(start, catalogues)
        await self._tell_of_gaps()
        if not self._any_found:
            failure = failure or NO_LISTING
            await self._tally.gap(Reject(site.url, None, failure.status, failure.reason))
        await self._tell_of_shortfalls()

    async def _from_sources(self, start: Survey | None, catalogues: Sequence[Catalogue]) -> None:
        unpriced = await self._from_api(catalogues)
        if start and (unpriced or not (self._bulk and self._bulk.is_whole)):
            async for finds in self._walk.through(start, self._folder(start)):
                await self._settler.trusts(await self._undone(finds), self._site)
                await self._take(finds)
        listed = self._came
        if unpriced:
            async for finds in unpriced:
                await self._take([Find(find.url) for find in finds])
        if self._is_whole_shop:
            await self._by_their_pages(self._left_in_sitemaps())
        self._made_up = self._came - listed

    def _folder(self, start: Survey) -> str | None:
        """A page that neither counts its products nor goes on may be a department, with its listings below it."""
        if self._is_whole_shop:
            return "/"
        return None if start.further or start.listing.total else folder_of(start.url)

    async def _from_api(self, catalogues: Sequence[Catalogue]) -> AsyncIterator[list[Find]] | None:
        """If the API is dropped, its pages from that one on: their addresses are good still."""
        for catalogue in catalogues:
            bulk = Bulk(self._site, catalogue)
            pages = bulk.pages()
            async for finds in pages:
                self._bulk = bulk
                if not await self._settler.trusts(await self._undone(finds), self._site):
                    bulk.with_prices = False
                    return _chained(finds, pages)
                await self._take(finds)
            if bulk.came:
                break
        return None

    async def _take(self, finds: list[Find]) -> None:
        new = await self._known.admit(finds, self._site)
        self._any_found = self._any_found or any(find.url in self._known for find in finds)
        self._came += len(new)
        await self._tell_of_gaps()
        async for outcomes in self._settler.outcomes(
            self._tally.within_limit(await self._undone(new)), self._site
        ):
            await self._tally.products(outcomes)

    async def _undone(self, finds: list[Find]) -> list[Find]:
        done = self._tally.done
        return [find for find in finds if not await done.has(find, self._site)] if done else finds

    async def _by_their_pages(self, urls: AsyncIterator[str]) -> None:
        finds: list[Find] = []
        async for url in urls:
            finds.append(Find(url))
            if len(finds) == PAGES_AT_ONCE:
                await self._take(finds)
                finds = []
        await self._take(finds)

    async def _left_in_sitemaps(self) -> AsyncIterator[str]:
        if self._mapped is None:
            async for url in self._sitemaps.of_shop(self._site.url):
                yield url
        else:
            for url in self._unseen:
                yield url
            for url in iter(self._mapped.take, None):
                yield url

    async def _is_all_known(self) -> bool:
        """Whether the sitemaps show that the listings have next to nothing more to give."""
        if not self._is_whole_shop or self._came < LEAST_FOR_A_SHORTCUT:
            return False
        if self._mapped is None:
            self._mapped = Queue()
            async for url in self._sitemaps.of_shop(self._site.url):
                self._mapped.put(url)
        self._unseen = [url for url in self._unseen if url not in self._known]
        while len(self._unseen) <= FEW_LEFT and (mapped := self._mapped.take()):
            self._unseen += [] if mapped in self._known else [mapped]
        return len(self._unseen) <= FEW_LEFT and self._sitemaps.found >= FRESH * self._came

    async def _tell_of_gaps(self) -> None:
        while self._site.gaps:
            url, failure = self._site.gaps.pop(0)
            status = failure.status if failure.status in TRIED_AGAIN else "fetch_error"
            await self._tally.gap(Reject(url, None, status, f"its products may be missing: {failure.reason}"))

    async def _tell_of_shortfalls(self) -> None:
        """What later sources have made up for is no longer missing. An API's total outweighs the listings'."""
        bulk = self._bulk
        if bulk and bulk.total is not None:
            shortfalls = [Shortfall(self._site.url, bulk.total, max(bulk.came, self._came))]
        else:
            shortfalls = [replace(short, came=short.came + self._made_up) for short in self._site.shortfalls]
        for shortfall in shortfalls:
            if shortfall.came < shortfall.stated:
                log.warning("%s: %s.", shortfall.url, shortfall)
                self._tally.missing += shortfall.stated - shortfall.came - 1
                await self._tally.gap(Reject(shortfall.url, None, "fetch_error", str(shortfall)))
        if bulk and bulk.is_capped and not self._sitemaps.found:
            reason = f"the API ends at {bulk.came:,} products, and no sitemap names the rest"
            await self._tally.gap(Reject(self._site.url, None, "fetch_error", reason))


async def _chained(first: list[Find], rest: AsyncIterator[list[Find]]) -> AsyncIterator[list[Find]]:
    yield first
    async for finds in rest:
        yield finds
