"""From listing to listing, and through the pages of each."""

import re
from collections.abc import AsyncIterator
from functools import partial
from urllib.parse import urlsplit

from cascade_cli.core.addresses import (
    address_of,
    kind_of,
    lists_whole_shop,
    product_address,
    without_tracking,
)
from cascade_cli.core.listing.paging import narrows
from cascade_cli.core.markets import without_market
from cascade_cli.core.urls import host_of
from cascade_cli.fetch.discover.ledger import Ledger, Queue
from cascade_cli.fetch.discover.listings import ListingPages, tile_finds
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.sieve import Sieve
from cascade_cli.fetch.discover.site import Gap, Site, failure_of
from cascade_cli.fetch.discover.survey import Survey
from cascade_cli.fetch.messages import Failure

MAX_LINKS = 100_000
MAX_CLICKS = 4
"""From the last page with tiles. A link whose address is plainly a listing's does not count."""
MOST_IN_VAIN = 100
"""Links in a row that lead to no product, after which the walk ends."""


def folder_of(url: str) -> str | None:
    """The path below which a listing's own listings stand. One that its query names has none."""
    parts = urlsplit(without_tracking(url))
    folder = re.sub(r"(?:/index)?(?:\.\w+)?/?$", "", parts.path, count=1)
    return f"{folder}/" if folder and not (parts.query and "." in parts.path) else None


class Walk:
    """The caller adds what it is given to `known`."""

    def __init__(self, site: Site, known: Products) -> None:
        self._site, self._known = site, known
        self._sieve = Sieve(site.is_product, trusting=False)
        self._links = Queue()
        """With the clicks that lead to each."""
        self._opened = Ledger()
        self._second_pages = Ledger()
        """With the total that each one's listing states."""
        self._whole_list: ListingPages | None = None
        """The shop's own list of all its products, once it has been read to its stated total."""
        self._outside_it = 0
        self.listings: list[ListingPages] = []
        """Those that have several pages, or a gap."""
        self.any_found = False

    def has_opened(self, url: str) -> bool:
        return url in self._opened

    async def through(self, start: Survey, below: str | None) -> AsyncIterator[list[Find]]:
        """Page by page, the products of `start`, its further pages and the listings in the folder `below`."""
        self._opened.add(without_tracking(start.url))
        page: Survey | None = start
        clicks = in_vain = 0
        while True:
            in_vain += 1
            if page is not None:
                async for finds in self._products_of(page, is_start=page is start):
                    in_vain, self.any_found = 0, True
                    yield finds
                if below is not None:
                    self._remember(page, 1 if page.listing.tiles else clicks + 1, host_of(start.url), below)
            if (url := self._next_link()) is None:
                return
            if (in_vain >= MOST_IN_VAIN and kind_of(url) != "listing") or len(self._opened) > MAX_LINKS:
                reason = f"the search ends after {len(self._opened):,} pages, with links unread"
                self._site.gaps.append(Gap(start.url, Failure("fetch_error", reason), is_slight=True))
                return
            clicks, page = int(self._links.note(url) or 0), await self._open(url)

    def _remember(self, page: Survey, clicks: int, host: str | None, folder: str) -> None:
        """Listings go first, since their tiles spare the opening of most other links.

        A listing that is counted or paged has all that its filters have. Any other may show only a few.
        """
        site = self._site
        is_whole = (page.listing.total or page.pager.further) and not address_of(page.url).is_home
        for link in (link for link in page.onward if not (is_whole and narrows(link, page.url))):
            url = site.in_market(without_market(link, keep_language=True))
            is_near = clicks <= MAX_CLICKS or kind_of(url) == "listing"
            if is_near and host_of(url) == host and f"/{url.split('/', 3)[-1]}".startswith(folder):
                rank = ("listing", "unknown", "product", "other").index(kind_of(url)) - lists_whole_shop(url)
                self._links.put(url, str(clicks), 4 if site.is_foreign(url) else rank)

    def _next_link(self) -> str | None:
        site = self._site
        for url in iter(self._links.take, None):
            is_barred = site.is_foreign(url) and (site.language or self.any_found)
            if not (is_barred or url in self._opened or site.in_market(product_address(url)) in self._known):
                return url
        return None

    async def _products_of(self, first: Survey, *, is_start: bool) -> AsyncIterator[list[Find]]:
        if first.product and first.product.url:
            yield [Find(first.product.url)]
            return
        # The walk comes to the links of any other page by itself.
        sifts = bool(first.pager.further) or (is_start and not address_of(first.url).is_home)
        finder = partial(self._finds_on, sifts=sifts)
        if self._is_known(first):
            yield await finder(first)
            return
        listing = ListingPages(self._site, first.url, finder)
        async for finds in listing.pages(first):
            if self._whole_list:
                self._outside_it += sum(self._site.in_market(find.url) not in self._known for find in finds)
            yield finds
        if not listing.is_settled:
            self.listings.append(listing)
        if lists_whole_shop(first.url) and listing.total and listing.places >= listing.total:
            self._whole_list = self._whole_list or listing

    def _is_known(self, first: Survey) -> bool:
        """Whether the further pages of a listing can add nothing.

        That is so if it was read under another address, or if the shop's list of all its products has held for
        every tile since. A sitemap proves no such thing, since it may be out of date.
        """
        site, total, whole = self._site, first.listing.total, self._whole_list
        if not first.pager.further:
            return False
        if not self._second_pages.add(first.pager.further[0], str(total)):
            return self._second_pages.note(first.pager.further[0]) == str(total)
        if not (whole and first.listing.tiles) or (total or 0) > whole.places:
            return False
        are_known = all(site.in_market(tile.url) in self._known for tile in first.listing.tiles)
        return are_known and self._outside_it <= whole.places - whole.came

    async def _finds_on(self, page: Survey, *, sifts: bool) -> list[Find]:
        """Its tiles, else those of its links that prove to be products."""
        if page.listing.tiles or not sifts:
            return await tile_finds(page)
        plain = [url for url in page.doubtful if kind_of(url) == "product"]
        pages = {url: False for url in plain or page.doubtful if await self._site.owns(url)}
        return [Find(product_address(url)) async for url in self._sieve.products(pages)]

    async def _open(self, url: str) -> Survey | None:
        self._opened.add(url)
        page = await self._site.page(url, "link")
        failure = page if isinstance(page, Failure) else failure_of(page)
        if failure:
            # An empty category passes for a shell too, but it has the shop's menu.
            is_bare = isinstance(page, Survey) and not (page.onward or page.says_empty)
            self._site.missed(url, failure, expected=is_bare and kind_of(url) == "listing")
        return None if failure or isinstance(page, Failure) else page
