"""A platform's catalogue, page by page, until an empty page or its stated total proves the end."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from functools import partial

from cascade_cli.core.platforms.catalogue import Batch, Catalogue
from cascade_cli.fetch.discover.lists import REPEATED, PagedList
from cascade_cli.fetch.discover.products import Find, find_of
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.messages import Failure, Request, Response

MAX_PAGES = 10_000
MOST_HELD = 4
MOST_FRUITLESS = 3
"""Pages in a row that fail or add nothing, after which the catalogue is given up."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Page:
    url: str
    fetched_at: str
    batch: Batch


async def first_served(site: Site, catalogues: Iterable[Catalogue]) -> "Bulk | None":
    """Return the first catalogue that gives products, at one request for each. Its `total` is then known."""
    for catalogue in catalogues:
        bulk = Bulk(site, catalogue)
        if await bulk.serves():
            return bulk
    return None


class Bulk(PagedList):
    def __init__(self, site: Site, catalogue: Catalogue) -> None:
        super().__init__(site, site.url)
        self.catalogue = catalogue
        self.with_prices = True
        """Without them, no variant is asked for."""
        self.is_capped = False
        self.translations = 0
        """How many of those that came are left out for being in another language."""
        self._first: _Page | None = None

    async def serves(self) -> bool:
        """Return whether the shop serves this catalogue, after reading its first page."""
        url = self.catalogue.address(1)
        page = await self._site.patiently(url, partial(self._page, url))
        if isinstance(page, Failure):
            log.debug("The shop serves no %s catalogue: %s.", self.catalogue.name, page.reason)
        elif page.batch.urls:
            self._first, self.total = page, page.batch.total or None
        return self._first is not None

    async def pages(self) -> AsyncIterator[list[Find]]:
        """Yield each page's products. After the first, pages that lack a few variants share one request for them."""
        held: list[_Page] = []
        async for page in self._pages():
            held.append(page)
            lacking = sum(len(page.batch.lacking) for page in held) if self.with_prices else 0
            is_first = len(self._addresses) == 1
            if is_first or not 0 < lacking < self.catalogue.page_size or len(held) == MOST_HELD:
                for finds in await self._completed(held):
                    yield finds
                held = []
        for finds in await self._completed(held) if held else ():
            yield finds

    async def _pages(self) -> AsyncIterator[_Page]:
        catalogue, fruitless = self.catalogue, 0
        for number in range(1, (catalogue.last_page or MAX_PAGES) + 1):
            url = catalogue.address(number)
            page = self._first or await self._site.patiently(url, partial(self._next_page, url))
            self._first, fruitless = None, fruitless + 1
            if isinstance(page, Failure):
                if page.status == "gone" and number == 2 and 2 * self.came < catalogue.page_size:
                    return
                if fruitless == 1:
                    self._fault(url, page)
            else:
                urls = page.batch.urls
                self.places += len(urls)
                if self._note(urls, page.batch.total):
                    self.translations += sum(map(self._site.is_translation, urls))
                    self._addresses.append(url)
                    fruitless = 0
                    yield page
                if not urls or self.has_total or (catalogue.ends_short and len(urls) < catalogue.page_size):
                    return
            if fruitless == MOST_FRUITLESS:
                if not self._faults:
                    self._fault(url, REPEATED)
                return
        self.is_capped = True
        self._fault(self.url, Failure("fetch_error", f"the API ends at {self.came:,} products, its limit"))

    async def _next_page(self, url: str) -> _Page | Failure:
        page = await self._page(url)
        if isinstance(page, Failure):
            return page
        if not page.batch.urls and self.total and not page.batch.total:
            return Failure("fetch_error", "it is empty, and no longer states the total", transient=True)
        return REPEATED if self._repeats(page.batch.urls) else page

    async def _page_again(self, url: str) -> list[Find] | Failure:
        page = await self._site.patiently(url, partial(self._page, url))
        if isinstance(page, Failure):
            return page
        return (await self._completed([page]))[0] if self._note(page.batch.urls, page.batch.total) else []

    async def _page(self, url: str) -> _Page | Failure:
        answer = await self._get(url)
        if isinstance(answer, Failure):
            return answer
        if batch := self.catalogue.read(answer.body, answer.headers):
            return _Page(url, answer.fetched_at, batch)
        return Failure("fetch_error", f"it is no {self.catalogue.name} catalogue", transient=bool(self.came))

    async def _completed(self, pages: list[_Page]) -> list[list[Find]]:
        if not self.with_prices:
            return [self._untranslated(map(Find, page.batch.urls)) for page in pages]
        more = pages[0].batch.asking_for([variant for page in pages for variant in page.batch.lacking])
        replies = await asyncio.gather(*(self._site.patiently(url, partial(self._get, url)) for url in more))
        bodies, name = [reply.body for reply in replies if isinstance(reply, Response)], self.catalogue.name
        return [
            self._untranslated(
                find_of(each, "api", name, page.url, page.fetched_at) for each in page.batch.products(bodies)
            )
            for page in pages
        ]

    def _untranslated(self, finds: Iterable[Find]) -> list[Find]:
        """A translated shop's API may list each product once for every language."""
        return [find for find in finds if not self._site.is_translation(find.url)]

    async def _get(self, url: str) -> Response | Failure:
        site = self._site
        return await site.fetcher.send(
            Request(site.in_market(url), headers={"accept": "application/json"}, origin=site.url)
        )
