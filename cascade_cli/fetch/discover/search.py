"""The order in which a shop is searched: sitemaps, then its platform's catalogue, then its listing pages."""

import logging
import re
from collections.abc import AsyncIterator, Callable
from itertools import count
from urllib.parse import urlsplit

from cascade_cli.core.judge.gate.walls import is_shell, wall_of
from cascade_cli.core.page import Document, Page
from cascade_cli.fetch.discover import sitemaps
from cascade_cli.fetch.discover.kinds import is_home, kind_of, sitemap_kind
from cascade_cli.fetch.discover.platforms import Catalogue, collection_catalogue, shop_catalogues
from cascade_cli.fetch.discover.sieve import Sieve, is_product
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.discover.sitemaps import Sitemap, read_sitemap
from cascade_cli.fetch.discover.walk import Walk
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, Request, Response
from cascade_cli.fetch.targets import joined, target_of

USUAL_SITEMAPS = ("sitemap.xml", "sitemap_index.xml", "sitemap.xml.gz", "wp-sitemap.xml", "sitemap.txt")
MAX_SITEMAPS = 50_000
MAX_NESTING = 5
"""The protocol has no index of indexes, but shops do."""
MAX_CATALOGUE_PAGES = 10_000
MAX_PASSED_OVER = 1_000_000

log = logging.getLogger(__name__)


class Search:
    """`wanted` is the user's filter. With `vouched`, it alone decides if nothing seems a product."""

    def __init__(self, url: str, fetcher: Fetcher, wanted: Callable[[str], bool], *, vouched: bool) -> None:
        self.site = Site(url, fetcher)
        self.unwanted = 0
        self._wanted, self._vouched = wanted, vouched
        self._sieve = Sieve(self.site.judge, trusting=True)
        self._walk = Walk(self.site)
        self._seen: set[int] = set()
        self._sitemaps: set[str] = set()
        self._passed_over: dict[str, None] = {}

    async def products(self) -> AsyncIterator[str]:
        """Each URL once, as soon as it is known."""
        source = await self._source()
        if source is None:
            return
        async for url in source:
            target = target_of(url)
            key = hash((target.host, target.path.rstrip("/"))) if target else 0
            if key in self._seen or not await self.site.owns(url):
                continue
            self._seen.add(key)
            if self._wanted(url):
                yield url
            else:
                self.unwanted += 1
        if self._passed_over and len(self._seen) == self.unwanted:
            log.warning("No page that --include matches looks like a product, so all of them are listed.")
            for url in self._passed_over:
                yield url

    async def _source(self) -> AsyncIterator[str] | None:
        """What to search depends on what the URL turns out to be."""
        site, path = self.site, urlsplit(self.site.url).path
        if path == "/robots.txt":
            return self._shop(joined(site.url, "/"), None)
        answer = await site.fetcher.send(Request(site.url, max_bytes=sitemaps.MAX_BYTES))
        if isinstance(answer, Response):
            site.adopt(answer.final_url)
            if sitemap := read_sitemap(answer.body, answer.final_url, answer.content_type):
                self._sitemaps.add(site.url)
                return self._sitemap(answer.final_url, sitemap, 0)
        page = answer if isinstance(answer, Failure) else await site.opened(_document(answer))
        if isinstance(page, Failure):
            site.trouble = page.reason
            is_down = not page.requested
            return self._shop(site.url, None) if is_home(site.url) and not is_down else None
        url = page.url or site.url
        if is_home(site.url):
            return self._shop(url, page)
        return self._section(url, page)

    async def _shop(self, url: str, home: Page | None) -> AsyncIterator[str]:
        async for product in self._from_sitemaps(url):
            yield product
        for catalogue in shop_catalogues(url, home):
            if not self._seen:
                async for product in self._catalogue(catalogue):
                    yield product
        if home is not None:
            # A sitemap may be out of date, and the home page has been fetched anyway.
            async for product in self._walk.through(home, None if self._seen else "/"):
                yield product
            self._explain(home)

    async def _section(self, url: str, page: Page) -> AsyncIterator[str]:
        """A listing, and those below it. Any other page stands for its whole shop."""
        if catalogue := collection_catalogue(url):
            async for product in self._catalogue(catalogue):
                yield product
        if not self._seen and not is_product(page):
            folder = re.sub(r"(?:/index)?(?:\.\w+)?/?$", "", urlsplit(url).path, count=1)
            async for product in self._walk.through(page, f"{folder}/" if folder else None):
                yield product
        if not self._seen:
            self._explain(page)
        if not self._seen and kind_of(url) != "listing" and not self.site.trouble:
            log.info("%s is no listing, so the whole shop is searched.", url)
            home = await self.site.page(joined(url, "/"))
            async for product in self._shop(joined(url, "/"), home if isinstance(home, Page) else None):
                yield product

    def _explain(self, page: Page) -> None:
        if self._seen:
            return
        if wall := wall_of(page):
            self.site.trouble = f"the shop sent {wall}, which cascade does not solve"
        elif is_shell(page) and page.root.find(".//script") is not None:
            self.site.trouble = "the page is an empty JavaScript shell; try --render auto"

    async def _from_sitemaps(self, url: str) -> AsyncIterator[str]:
        async for product in self._each_sitemap(await self.site.fetcher.sitemaps(url), 0):
            yield product
        for name in USUAL_SITEMAPS:
            if self._seen or self.site.strangers:
                return
            address = joined(url, f"/{name}")
            if sitemap := await self._fetch_sitemap(address, expected=False):
                async for product in self._sitemap(address, sitemap, 0):
                    yield product

    async def _each_sitemap(self, urls: list[str], depth: int) -> AsyncIterator[str]:
        """Where the shop names its sitemaps of products, those of its posts and categories go unread."""
        kinds = {url: sitemap_kind(url) for url in urls}
        known = len(self._seen)
        for url in sorted(kinds, key=lambda url: ("product", "unknown", "other").index(kinds[url])):
            if kinds[url] == "other" and "product" in kinds.values() and len(self._seen) > known:
                return
            if sitemap := await self._fetch_sitemap(url, expected=True):
                async for product in self._sitemap(url, sitemap, depth):
                    yield product

    async def _fetch_sitemap(self, url: str, *, expected: bool) -> Sitemap | None:
        if url in self._sitemaps or len(self._sitemaps) > MAX_SITEMAPS:
            return None
        self._sitemaps.add(url)
        if len(self._sitemaps) > MAX_SITEMAPS:
            log.warning("The shop has more than %d sitemaps; the rest are left out.", MAX_SITEMAPS)
            return None
        answer = await self.site.fetcher.send(
            Request(url, origin=self.site.url, max_bytes=sitemaps.MAX_BYTES)
        )
        if isinstance(answer, Response):
            if sitemap := read_sitemap(answer.body, answer.final_url, answer.content_type):
                return sitemap
            answer = Failure("not_product", "it is not a sitemap")
        if expected or answer.transient:
            self.site.missed(url, answer, expected=True)
        return None

    async def _sitemap(self, url: str, sitemap: Sitemap, depth: int) -> AsyncIterator[str]:
        if sitemap.fault:
            log.warning("URLs of %s may be missing: %s.", url, sitemap.fault)
        pages = {}
        for page, has_image in sitemap.pages.items():
            if not await self.site.owns(page):
                continue
            # An unwanted page is not worth a request, but a plain product still counts as found.
            if (is_wanted := self._wanted(page)) or kind_of(page) == "product":
                pages[page] = has_image
            if is_wanted and self._vouched and len(self._passed_over) < MAX_PASSED_OVER:
                self._passed_over[page] = None
        async for product in self._sieve.products(pages, vouched=sitemap_kind(url) == "product"):
            yield product
        if sitemap.children and depth >= MAX_NESTING:
            log.warning("%s is left out: indexes nest more than %d deep.", url, MAX_NESTING)
            return
        async for product in self._each_sitemap(sitemap.children, depth + 1):
            yield product

    async def _catalogue(self, catalogue: Catalogue) -> AsyncIterator[str]:
        previous: list[str] = []
        for number in count(1):
            url, asked = f"{catalogue.address}{number}", {"accept": "application/json"}
            answer = await self.site.fetcher.send(Request(url, headers=asked, origin=self.site.url))
            products = None if isinstance(answer, Failure) else catalogue.products(answer.body)
            if number > 1 and (products is None or number > MAX_CATALOGUE_PAGES):
                cause = answer.reason if isinstance(answer, Failure) else "it cannot be read"
                log.warning("The %s catalogue ends early, at page %d: %s.", catalogue.name, number, cause)
                return
            if isinstance(answer, Failure) or not products or products == previous:
                return
            for product in (previous := products):
                yield product
            if answer.headers.get("x-wp-totalpages") == str(number):
                return


def _document(answer: Response) -> Document:
    return Document(answer.final_url, answer.body, answer.final_url, answer.content_type, answer.fetched_at)
