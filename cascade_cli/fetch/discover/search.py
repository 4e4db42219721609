"""The order in which `discover` searches a shop: its sitemaps, then its platform's catalogue, then its listings."""

import logging
from collections.abc import AsyncIterator, Callable, Iterable
from urllib.parse import urlsplit

from cascade_cli.core.addresses import address_of, kind_of, shop_root
from cascade_cli.core.platforms import shop_catalogues
from cascade_cli.core.platforms.catalogue import Catalogue
from cascade_cli.core.urls import joined
from cascade_cli.fetch.discover.bulk import Bulk, first_served
from cascade_cli.fetch.discover.feeds import Feed
from cascade_cli.fetch.discover.indexes import Sitemaps
from cascade_cli.fetch.discover.ledger import Queue
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Gap, Site, failure_of
from cascade_cli.fetch.discover.survey import Survey
from cascade_cli.fetch.discover.walk import Walk, folder_of
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure

log = logging.getLogger(__name__)

Pages = AsyncIterator[list[Find]]


class Search:
    """`wanted` is the user's filter. With `vouched`, it alone decides if nothing seems a product."""

    def __init__(self, url: str, fetcher: Fetcher, wanted: Callable[[str], bool], *, vouched: bool) -> None:
        self.site = Site(url, fetcher)
        self.unwanted = 0
        self._wanted, self._vouched = wanted, vouched
        self._known = Products()
        self._sitemaps = Sitemaps(self.site, self._known, self._may_be_wanted)
        self._walk = Walk(self.site, self._known)
        self._bulk: Bulk | None = None
        self._passed_over = Queue()

    async def products(self) -> AsyncIterator[str]:
        """Each URL once, as soon as it is known."""
        site, any_wanted = self.site, False
        async for finds in self._source():
            for find in (find.at(site.in_market(find.url)) for find in finds):
                if not self._wanted(find.url):
                    self.unwanted += 1
                elif await site.owns(find.url) and not await self._known.address_of(find, site):
                    self._known.add(find)
                    any_wanted = True
                    yield find.url
        lists = [*self._walk.listings, *filter(None, [self._bulk])]
        for gap in (*site.gaps, *(gap for each in lists for gap in each.gaps())):
            if not gap.is_told:
                log.warning("%s: %s.", gap.url, gap.failure.reason)
        if self._passed_over and not any_wanted:
            log.warning("No page that --include matches looks like a product, so all of them are listed.")
            for url in iter(self._passed_over.take, None):
                yield url

    @property
    def _any_found(self) -> bool:
        return bool(self._known or self.unwanted)

    @property
    def _has_whole_api(self) -> bool:
        return bool(self._bulk and self._bulk.is_whole and self._any_found)

    def _may_be_wanted(self, url: str) -> bool:
        is_wanted = self._wanted(url)
        if is_wanted and self._vouched:
            self._passed_over.put(url)
        return is_wanted

    async def _source(self) -> Pages:
        """What is searched depends on what the URL turns out to be."""
        site = self.site
        start = None if urlsplit(site.url).path == "/robots.txt" else await site.start()
        if start is None:
            source = self._shop(joined(site.url, "/"), None)
        elif isinstance(start, Feed):
            source = _singly(_links_of(start, site))
        elif isinstance(start, tuple):
            source = _singly(self._sitemaps.of_file(*start))
        elif isinstance(start, Failure):
            site.trouble = start.reason
            if not address_of(site.url).is_home or not start.requested:
                return
            source = self._shop(site.url, None)
        else:
            source = self._shop(start.url, start) if address_of(site.url).is_home else self._section(start)
        async for finds in source:
            yield finds

    async def _shop(self, url: str, home: Survey | None) -> Pages:
        async for finds in _singly(self._sitemaps.of_shop(url)):
            yield finds
        is_whole = self._any_found
        if not is_whole:
            catalogues = home.catalogues if home else ()
            async for finds in self._from_api(catalogues or shop_catalogues(shop_root(url), None)):
                yield finds
            is_whole = self._has_whole_api
        if home is not None:
            # A sitemap may be out of date, and the home page has been fetched anyway.
            async for finds in self._walk.through(home, None if is_whole else "/"):
                yield finds
            self._explain(home)

    async def _section(self, page: Survey) -> Pages:
        """A listing, and those below it. Any other page stands for its whole shop."""
        async for finds in self._from_api(page.catalogues):
            yield finds
        if not self._has_whole_api and not page.product:
            async for finds in self._walk.through(page, folder_of(page.url)):
                yield finds
        self._explain(page)
        if not self._any_found and kind_of(page.url) != "listing" and not self.site.trouble:
            log.info("%s is no listing, so the whole shop is searched.", page.url)
            home = await self.site.page(joined(page.url, "/"), "start")
            async for finds in self._shop(joined(page.url, "/"), home if isinstance(home, Survey) else None):
                yield finds

    async def _from_api(self, catalogues: Iterable[Catalogue]) -> Pages:
        if bulk := await first_served(self.site, catalogues):
            self._bulk, bulk.with_prices = bulk, False
            async for finds in bulk.pages():
                yield finds

    def _explain(self, page: Survey) -> None:
        if not self._any_found and (failure := failure_of(page)):
            self.site.trouble = failure.reason


async def _singly(urls: AsyncIterator[str]) -> Pages:
    async for url in urls:
        yield [Find(url)]


async def _links_of(feed: Feed, site: Site) -> AsyncIterator[str]:
    for product in feed.products():
        site.adopt(product.url)
        yield product.url
    site.gaps += [Gap(site.url, Failure("fetch_error", fault)) for fault in feed.faults]
