"""One page that is given of a shop: its sources in order, cheapest first, and what none of them gave."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from cascade_cli.core.addresses import address_of, shop_root
from cascade_cli.core.platforms import shop_catalogues
from cascade_cli.core.urls import without_login
from cascade_cli.fetch.discover.feeds import Feed
from cascade_cli.fetch.discover.ledger import Ledger
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Gap, Site, failure_of
from cascade_cli.fetch.discover.sources import Sources
from cascade_cli.fetch.discover.survey import Survey
from cascade_cli.fetch.discover.walk import folder_of
from cascade_cli.fetch.messages import Failure

NO_LISTING = Failure("not_product", "no product was found here. Give a shop's home page or a category's")

Admit = Callable[[Find, Site], Awaitable[str | None]]
"""Takes a product in, and gives the address that it goes by; None for one that is not the shop's."""

log = logging.getLogger(__name__)


class Section(Sources):
    """Call `from_bulk`, `from_listings` and `from_the_rest` in turn. `feed` is one that was read from a file."""

    def __init__(self, site: Site, known: Products, admit: Admit, feed: Feed | None = None) -> None:
        super().__init__(site, known)
        self._admit, self._feed = admit, feed
        self._start: Survey | None = None
        self._failure: Failure | None = None
        self.is_whole_shop = feed is None and address_of(site.url).is_home
        self._seen, self._listed = Ledger(), Ledger()
        self._by_api = self._by_both = self._by_sitemap = 0

    @property
    def came(self) -> int:
        return len(self._seen)

    async def from_bulk(self) -> None:
        """Take what the page turns out to be, or else what its platform's API has."""
        site = self.site
        start = self._feed or await site.start()
        if isinstance(start, Feed):
            self.is_whole_shop = False
            await self._from_feed(start)
            if site.strangers:
                why = f"{site.strangers:,} of its links may not be followed"
                site.gaps.append(Gap(start.address, Failure("fetch_error", why)))
        elif isinstance(start, tuple):
            await self._take_addresses(self._sitemaps.of_file(*start))
        elif isinstance(start, Failure):
            self._failure, self.is_whole_shop = start, self.is_whole_shop and start.requested
            if self.is_whole_shop:
                await self._from_api(
                    shop_catalogues(shop_root(without_login(site.url)), None), with_prices=True
                )
        elif start.product and start.product.url:
            log.info("%s is one product's page. For all of them, give the shop's home page.", site.url)
            self.is_whole_shop = False
            await self._take_one(Find(start.product.url))
        else:
            self._start, site.language, self._failure = start, start.language, failure_of(start)
            has_moved = self.is_whole_shop and not address_of(start.url).is_home
            catalogues = shop_catalogues(shop_root(start.url), None) if has_moved else start.catalogues
            await self._from_api(catalogues, with_prices=True)
        self._by_api = self.came if self._bulk else 0

    async def from_listings(self, *, for_prices: bool) -> None:
        """Walk the listings, if the API has not given every product, or `for_prices` that it got wrong."""
        if self._bulk and for_prices:
            self._bulk.with_prices = False
        if self._start and (for_prices or not self._has_whole_api):
            async for finds in self._walk.through(self._start, self._folder(self._start)):
                for find in finds:
                    before = self.came
                    if (url := await self._take_one(find)) and self._listed.add(url):
                        self._by_both += self.came == before

    async def from_the_rest(self) -> None:
        """Take what only the sitemaps name, and what the lists skipped as they changed."""
        if self.is_whole_shop:
            before = self.came
            await self._take_addresses(self._sitemaps.of_shop(self.site.url))
            self._by_sitemap = self.came - before
        is_witnessed = self._is_witnessed
        for paged in (*filter(None, [self._bulk]), *([] if self._has_whole_api else self._walk.listings)):
            await self._take_pages(paged.skipped(is_witnessed=is_witnessed))

    def gaps(self) -> list[Gap]:
        """Return where products may still be missing. An API's total outweighs the listings'."""
        site, bulk = self.site, self._bulk
        if self._has_whole_api:
            return []
        gaps = [*site.gaps, *self._gaps_of_listings()]
        gaps = [gap for gap in gaps if not (gap.is_slight and self._is_witnessed)]
        if not self.came:
            return [*gaps, Gap(site.url, self._failure or NO_LISTING)]
        if not (bulk and self._by_api):
            return gaps
        if bulk.total is not None:
            own = bulk.gaps(self.came - self._by_api)
            return [*own, *(replace(gap, missing=0) for gap in gaps if gap.missing is None and own)]
        is_relisted = not gaps and self._by_both >= self._by_api
        return gaps if is_relisted or (bulk.is_capped and self._is_witnessed) else [*bulk.gaps(), *gaps]

    @property
    def _has_whole_api(self) -> bool:
        return bool(self._bulk and self._by_api and self._bulk.is_whole)

    @property
    def _is_witnessed(self) -> bool:
        """Whether the sitemaps name every product that was found."""
        return self._sitemaps.found >= self.came > 0

    def _gaps_of_listings(self) -> Iterable[Gap]:
        """What only a sitemap gave makes up for a listing's shortfall, if that sitemap is up to date."""
        spare = self._by_sitemap if self._is_witnessed else 0
        for listing in self._walk.listings:
            total = listing.total or 0
            only_repeats = listing.places >= total > 0 and self.is_whole_shop
            if not (only_repeats and listing.came < total and (self._is_witnessed or self.came == total)):
                yield from listing.gaps(spare)
                spare = max(spare - max(total - listing.came, 0), 0)

    def _folder(self, start: Survey) -> str | None:
        """A page that neither counts its products nor goes on may be a department, with its listings below it."""
        if self.is_whole_shop:
            return "/"
        return None if start.pager.further or start.listing.total else folder_of(start.url)

    def _is_worth_a_request(self, url: str) -> bool:
        return not self._walk.has_opened(url)

    async def _take_one(self, find: Find) -> str | None:
        if url := await self._admit(find.at(self.site.in_market(find.url)), self.site):
            self._seen.add(url)
        return url
