"""From listing to listing, and through the pages of each."""

import logging
import re
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from urllib.parse import urlsplit

from cascade_cli.core.addresses import address_of, kind_of, product_address, without_tracking
from cascade_cli.core.listing.paging import is_later_page, with_page
from cascade_cli.core.urls import host_of
from cascade_cli.fetch.discover.ledger import Ledger, Queue
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.sieve import Sieve
from cascade_cli.fetch.discover.site import Shortfall, Site, failure_of
from cascade_cli.fetch.discover.survey import Role, Survey
from cascade_cli.fetch.messages import Failure

MAX_PAGES = 100_000
MAX_CLICKS = 4
MOST_IN_VAIN = 100
"""Links in a row that lead to no product, after which the walk ends."""
MOST_REPEATS = 2
"""Pages of one listing in a row that add nothing: some shops serve the last page for any later number."""

log = logging.getLogger(__name__)


def folder_of(url: str) -> str | None:
    """The path below which a listing's own listings stand. One that its query names has none."""
    parts = urlsplit(without_tracking(url))
    folder = re.sub(r"(?:/index)?(?:\.\w+)?/?$", "", parts.path, count=1)
    return f"{folder}/" if folder and not (parts.query and "." in parts.path) else None


def finds_on(found: Survey) -> list[Find]:
    return [Find(tile.url, tile.record, tile.doubt, tile.is_range, tile.sign) for tile in found.listing.tiles]


async def _never() -> bool:
    return False


class Walk:
    """The caller adds what it is given to `known`. `is_all_known` may spare the pages of a listing that repeats it."""

    def __init__(
        self, site: Site, known: Products, is_all_known: Callable[[], Awaitable[bool]] = _never
    ) -> None:
        self._site, self._known, self._is_all_known = site, known, is_all_known
        self._sieve = Sieve(site.is_product, trusting=False)
        self._links = Queue()
        """With the clicks that lead to each."""
        self._opened = Ledger()
        """With the listing that each page belongs to."""
        self.any_found = False

    def has_opened(self, url: str) -> bool:
        return url in self._opened

    async def through(self, start: Survey, below: str | None) -> AsyncIterator[list[Find]]:
        """Page by page, the products of `start`, its further pages and the listings in the folder `below`."""
        self._opened.add(without_tracking(start.url), start.url)
        page: Survey | None = start
        clicks = in_vain = 0
        while True:
            in_vain += 1
            if page is not None:
                async for finds in self._products_of(page, is_start=page is start):
                    in_vain, self.any_found = 0, True
                    yield finds
                if below is not None and clicks < MAX_CLICKS:
                    self._remember(page, clicks + 1, host_of(start.url), below)
            if (url := self._next_link()) is None:
                return
            if in_vain >= MOST_IN_VAIN:
                log.warning(
                    "The search ends after %d links in a row with no product, with others unread.", in_vain
                )
                return
            clicks, page = int(self._links.note(url) or 0), await self._open(url, "link", url)

    def _remember(self, page: Survey, clicks: int, host: str | None, folder: str) -> None:
        """Listings go first, since their tiles spare the opening of most other links."""
        for url in page.onward:
            if host_of(url) == host and f"/{url.split('/', 3)[-1]}".startswith(folder):
                rank = (
                    3 if self._site.is_foreign(url) else ("listing", "unknown", "product").index(kind_of(url))
                )
                self._links.put(url, str(clicks), rank)

    def _next_link(self) -> str | None:
        site = self._site
        for url in iter(self._links.take, None):
            is_barred = site.is_foreign(url) and (site.language or self.any_found)
            if not is_barred and url not in self._opened and product_address(url) not in self._known:
                return url
        return None

    async def _products_of(self, first: Survey, *, is_start: bool) -> AsyncIterator[list[Find]]:
        if first.product and first.product.url:
            yield [Find(first.product.url)]
            return
        # The walk comes to the links of any other page by itself.
        sifts = bool(first.further) or (is_start and not address_of(first.url).is_home)
        listed, further = Ledger(), deque[str]()
        total = None if is_later_page(first.url) else first.listing.total
        page: Survey | None = first
        repeats = pages = 0
        while page is not None:
            pages += 1
            finds = finds_on(page) or await self._sifted(page.doubtful if sifts else ())
            is_all_old = all(find.url in self._known for find in finds)
            repeats = 0 if sum(listed.add(find.url) for find in finds) else repeats + 1
            if finds:
                yield finds
            if not listed or repeats >= MOST_REPEATS:
                break
            if self._is_anothers(page, first) or (is_all_old and page.further and await self._is_all_known()):
                return
            further += [url for url in page.further if url not in further]
            page = await self._further_page(further, first)
            if page is None and not first.further and not repeats and len(listed) < (total or 0):
                page = await self._open(with_page(first.url, pages + 1), "further", first.url, is_guess=True)
        if total and 0 < len(listed) < total:
            self._site.shortfalls.append(Shortfall(first.url, total, len(listed)))

    def _is_anothers(self, page: Survey, first: Survey) -> bool:
        """Whether the listing goes on as one that was read under another address."""
        return any(self._opened.note(url) not in (None, first.url) for url in page.further[:1])

    async def _further_page(self, further: deque[str], first: Survey) -> Survey | None:
        while further:
            if page := await self._open(further.popleft(), "further", first.url):
                return page
        return None

    async def _sifted(self, urls: tuple[str, ...]) -> list[Find]:
        plain = [url for url in urls if kind_of(url) == "product"]
        pages = {url: False for url in plain or urls if await self._site.owns(url)}
        return [Find(product_address(url)) async for url in self._sieve.products(pages)]

    async def _open(self, url: str, role: Role, listing: str, *, is_guess: bool = False) -> Survey | None:
        if len(self._opened) > MAX_PAGES or not self._opened.add(url, listing):
            return None
        if len(self._opened) > MAX_PAGES:
            self._site.missed(
                url, Failure("error", f"the search ends after {MAX_PAGES:,} pages"), expected=True
            )
            return None
        page = await self._site.page(url, role)
        failure = page if isinstance(page, Failure) else failure_of(page)
        if failure and not is_guess:
            # An empty category passes for a shell too, but it has the shop's menu.
            is_bare = isinstance(page, Survey) and not page.onward and kind_of(url) == "listing"
            self._site.missed(url, failure, expected=role == "further" or is_bare)
        return None if failure or isinstance(page, Failure) else page
