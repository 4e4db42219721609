"""The order in which `discover` searches a shop: its sitemaps, then its platform's catalogue, then its listings."""

import logging
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from cascade_cli.core.addresses import address_of, kind_of, shop_root
from cascade_cli.core.platforms import shop_catalogues
from cascade_cli.core.urls import joined
from cascade_cli.fetch.discover.feeds import Feed
from cascade_cli.fetch.discover.ledger import Queue
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Site, failure_of
from cascade_cli.fetch.discover.sources import Sources
from cascade_cli.fetch.discover.survey import Survey
from cascade_cli.fetch.discover.walk import folder_of

log = logging.getLogger(__name__)


class _Enough(Exception):
    """As many URLs have been given as were asked for."""


class Search(Sources):
    """`wanted` is the user's filter. With `vouched`, it alone decides if nothing seems a product.

    `give` takes each URL once, as soon as it is known.
    """

    def __init__(
        self,
        site: Site,
        give: Callable[[str], None],
        limit: int | None,
        wanted: Callable[[str], bool],
        *,
        vouched: bool,
    ) -> None:
        self._known = Products()
        super().__init__(site, self._known)
        self.given = self.unwanted = 0
        self._give, self._limit, self._wanted, self._vouched = give, limit, wanted, vouched
        self._passed_over = Queue()

    async def run(self) -> None:
        with suppress(_Enough):
            await self._from_start()
            lists = [*self._walk.listings, *filter(None, [self._bulk])]
            for gap in (*self.site.gaps, *(gap for each in lists for gap in each.gaps())):
                if not gap.is_told:
                    log.warning("%s: %s.", gap.url, gap.failure.reason)
            if self._passed_over and not self.given:
                log.warning("No page that --include matches looks like a product, so all of them are listed.")
                for url in iter(self._passed_over.take, None):
                    self._hand_over(url)

    async def _take_one(self, find: Find) -> None:
        find = find.at(self.site.in_market(find.url))
        if not self._wanted(find.url):
            self.unwanted += 1
        elif await self.site.owns(find.url) and not await self._known.address_of(find, self.site):
            self._known.add(find)
            self._hand_over(find.url)

    def _hand_over(self, url: str) -> None:
        self._give(url)
        self.given += 1
        if self.given == self._limit:
            raise _Enough

    @property
    def _any_found(self) -> bool:
        return bool(self._known or self.unwanted)

    @property
    def _has_whole_api(self) -> bool:
        return bool(self._bulk and self._bulk.is_whole and self._any_found)

    def _is_worth_a_request(self, url: str) -> bool:
        is_wanted = self._wanted(url)
        if is_wanted and self._vouched:
            self._passed_over.put(url)
        return is_wanted

    async def _from_start(self) -> None:
        """What is searched depends on what the URL turns out to be."""
        site, is_home = self.site, address_of(self.site.url).is_home
        if urlsplit(site.url).path == "/robots.txt":
            await self._shop(joined(site.url, "/"), None)
        elif isinstance(start := await site.start(), Feed):
            await self._from_feed(start)
        elif isinstance(start, tuple):
            await self._take_addresses(self._sitemaps.of_file(*start))
        elif isinstance(start, Survey):
            await (self._shop(start.url, start) if is_home else self._section(start))
        else:
            site.trouble = start.reason
            if is_home and start.requested:
                await self._shop(site.url, None)

    async def _shop(self, url: str, home: Survey | None) -> None:
        await self._take_addresses(self._sitemaps.of_shop(url))
        is_whole = self._any_found
        if not is_whole:
            catalogues = home.catalogues if home else ()
            await self._from_api(catalogues or shop_catalogues(shop_root(url), None), with_prices=False)
            is_whole = self._has_whole_api
        if home is not None:
            # A sitemap may be out of date, and the home page has been fetched anyway.
            await self._take_pages(self._walk.through(home, None if is_whole else "/"))
            self._explain(home)

    async def _section(self, page: Survey) -> None:
        """A listing, and those below it. Any other page stands for its whole shop."""
        await self._from_api(page.catalogues, with_prices=False)
        if not self._has_whole_api and not page.product:
            await self._take_pages(self._walk.through(page, folder_of(page.url)))
        self._explain(page)
        if not self._any_found and kind_of(page.url) != "listing" and not self.site.trouble:
            log.info("%s is no listing, so the whole shop is searched.", page.url)
            home = await self.site.page(joined(page.url, "/"), "start")
            await self._shop(joined(page.url, "/"), home if isinstance(home, Survey) else None)

    def _explain(self, page: Survey) -> None:
        if not self._any_found and (failure := failure_of(page)):
            self.site.trouble = failure.reason
