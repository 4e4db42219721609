"""The products in a shop's sitemaps: which files to read, through their indexes, and which URLs to take."""

import logging
import re
from collections.abc import AsyncIterator, Callable
from functools import partial
from urllib.parse import urlsplit

from cascade_cli.core.addresses import Kind, kind_of, language_of
from cascade_cli.core.urls import joined
from cascade_cli.fetch.discover import sitemaps
from cascade_cli.fetch.discover.ledger import Queue
from cascade_cli.fetch.discover.products import Products
from cascade_cli.fetch.discover.sieve import Sieve
from cascade_cli.fetch.discover.site import Gap, Site
from cascade_cli.fetch.discover.sitemaps import Sitemap, read_sitemap
from cascade_cli.fetch.messages import Failure, Request

USUAL_SITEMAPS = (
    "sitemap.xml",
    "sitemap_index.xml",
    "sitemap.xml.gz",
    "wp-sitemap.xml",
    "sitemap.txt",
    "xmlsitemap.php",
)
MAX_SITEMAPS = 50_000
MAX_NESTING = 5
"""The protocol has no index of indexes, but shops do."""

_OF_PRODUCTS = re.compile(r"produ[ckit]|prodott|(?<![a-z])(?:items?|pdps?|goods)(?![a-z])")
_OF_OTHERS = re.compile(
    r"categor|kategor|collection|taxonom|(?<![a-z])(?:cat|tags?|brands?|blogs?|posts?(?![-_]product)|news|cms"
    r"|authors?|users|reviews?|plps?|pa)(?![a-z])"
)

log = logging.getLogger(__name__)


def sitemap_kind(url: str) -> Kind:
    """By its name: `product-sitemap.xml` holds products, and `product_cat-sitemap.xml` does not."""
    parts = urlsplit(url.lower())
    name = f"{parts.path}?{parts.query}"
    return "other" if _OF_OTHERS.search(name) else "product" if _OF_PRODUCTS.search(name) else "unknown"


class Sitemaps:
    """Gives no URL that is `known` to be a product. One that is not `wanted` is worth no request to tell."""

    def __init__(self, site: Site, known: Products, wanted: Callable[[str], bool]) -> None:
        self._site, self._known, self._wanted = site, known, wanted
        self._sieve = Sieve(site.is_product, trusting=True)
        self._read: set[str] = set()
        self._in_other_languages = Queue()
        self.found = 0
        """How many products they have named, the known ones too."""

    async def of_shop(self, url: str) -> AsyncIterator[str]:
        """Those that robots.txt names, else the first in a usual place."""
        async for product in self._each(await self._site.fetcher.sitemaps(url), 0):
            yield product
        for name in USUAL_SITEMAPS:
            if self.found or self._site.strangers or self._in_other_languages:
                break
            address = joined(url, f"/{name}")
            if sitemap := await self._fetch(address, expected=False):
                async for product in self.of_file(address, sitemap):
                    yield product
        async for product in self._in_one_other_language():
            yield product

    async def of_file(self, url: str, sitemap: Sitemap, depth: int = 0) -> AsyncIterator[str]:
        self._read.add(url)
        if sitemap.fault:
            self._site.gaps.append(Gap(url, Failure("fetch_error", sitemap.fault)))
        vouched = sitemap_kind(url) == "product"
        async for product in self._sifted(await self._open_questions(sitemap, vouched), vouched):
            yield product
        if sitemap.children and depth >= MAX_NESTING:
            self._site.missed(
                url, Failure("error", f"indexes nest more than {MAX_NESTING} deep"), expected=True
            )
            return
        async for product in self._each(sitemap.children, depth + 1):
            yield product

    async def _open_questions(self, sitemap: Sitemap, vouched: bool) -> dict[str, bool]:
        """Its pages that may be new products. They are taken out of it, to free the memory."""
        pages, site = {}, self._site
        for listed, has_image in sitemap.pages.items():
            page = site.in_market(listed)
            if page in self._known:
                self.found += 1
            elif not await site.owns(page):
                continue
            elif site.is_translation(listed):
                self._in_other_languages.put(listed, "vouched" if vouched else "")
            elif self._wanted(page) or kind_of(page) == "product":
                pages[page] = has_image
        sitemap.pages.clear()
        return pages

    async def _sifted(self, pages: dict[str, bool], vouched: bool) -> AsyncIterator[str]:
        async for product in self._sieve.products(pages, vouched=vouched, any_found=bool(self.found)):
            self.found += 1
            yield product

    async def _in_one_other_language(self) -> AsyncIterator[str]:
        """A shop's pages may name a language where its products' addresses do not, or the other way round."""
        aside, language = self._in_other_languages, "" if self._site.language else None
        if self.found and aside:
            log.info("URLs left out for being in another language: %d.", len(aside))
        pages: dict[bool, dict[str, bool]] = {True: {}, False: {}}
        for page in () if self.found else iter(aside.take, None):
            language = language_of(page) if language is None else language
            if language_of(page) == language:
                pages[bool(aside.note(page))][page] = False
        for vouched, urls in pages.items():
            async for product in self._sifted(urls, vouched):
                yield product

    async def _each(self, urls: list[str], depth: int) -> AsyncIterator[str]:
        """Where the shop names its sitemaps of products, those of its posts and other languages go unread."""
        kinds = {url: "other" if self._site.is_foreign(url) else sitemap_kind(url) for url in urls}
        known = self.found
        for url in sorted(kinds, key=lambda url: ("product", "unknown", "other").index(kinds[url])):
            if kinds[url] == "other" and "product" in kinds.values() and self.found > known:
                return
            if sitemap := await self._fetch(url, expected=True):
                async for product in self.of_file(url, sitemap, depth):
                    yield product

    async def _fetch(self, url: str, *, expected: bool) -> Sitemap | None:
        site = self._site
        if url in self._read or len(self._read) > MAX_SITEMAPS:
            return None
        self._read.add(url)
        if len(self._read) > MAX_SITEMAPS:
            site.missed(url, Failure("error", f"only {MAX_SITEMAPS:,} sitemaps are read"), expected=True)
            return None
        answer = await site.patiently(url, partial(self._ask, url, expected))
        if isinstance(answer, Sitemap):
            return answer
        if expected or answer.transient:
            site.missed(url, answer, expected=True)
        return None

    async def _ask(self, url: str, expected: bool) -> Sitemap | Failure:
        site = self._site
        answer = await site.fetcher.send(Request(url, origin=site.url, max_bytes=sitemaps.MAX_BYTES))
        if isinstance(answer, Failure):
            return answer
        return read_sitemap(answer.body, answer.final_url) or Failure(
            "not_product", "it is not a sitemap", expected
        )
