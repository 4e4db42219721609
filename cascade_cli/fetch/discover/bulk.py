"""A platform's catalogue, page by page."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass
from itertools import count

from cascade_cli.core.platforms.catalogue import ApiProduct, Batch, Catalogue
from cascade_cli.core.record import Meta, Provenance, Record
from cascade_cli.fetch.discover.ledger import Ledger
from cascade_cli.fetch.discover.products import Find
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.messages import Failure, Request, Response

MAX_PAGES = 10_000
MOST_HELD = 4
UNCHECKED = 0.9
"""The confidence in a reply that no page has confirmed: it may hold another market's prices."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Page:
    url: str
    fetched_at: str
    batch: Batch


class Bulk:
    def __init__(self, site: Site, catalogue: Catalogue) -> None:
        self._site, self.catalogue = site, catalogue
        self._urls = Ledger()
        self.with_prices = True
        """Without them, no variant is asked for."""
        self.total: int | None = None
        self.is_whole = False
        """Whether it was read to its end, and gave all that it states."""
        self.is_capped = False

    @property
    def came(self) -> int:
        return len(self._urls)

    async def pages(self) -> AsyncIterator[list[Find]]:
        """Each page's products. There is none if the shop does not serve this catalogue.

        After the first, pages that lack only a few variants wait to share one request for them.
        """
        held: list[_Page] = []
        is_first = True
        async for page in self._pages():
            held.append(page)
            lacking = sum(len(page.batch.lacking) for page in held) if self.with_prices else 0
            if is_first or not 0 < lacking < self.catalogue.page_size or len(held) == MOST_HELD:
                for finds in await self._completed(held):
                    yield finds
                held, is_first = [], False
        for finds in await self._completed(held) if held else ():
            yield finds

    async def _pages(self) -> AsyncIterator[_Page]:
        catalogue, longest = self.catalogue, 0
        for number in count(1):
            url = catalogue.address(number)
            answer = await self._get(url)
            batch = None if isinstance(answer, Failure) else catalogue.read(answer.body, answer.headers)
            if isinstance(answer, Failure) or batch is None:
                self._failed(url, answer, is_first=number == 1)
                return
            self.total = self.total if batch.total is None else batch.total
            if new := sum(map(self._urls.add, batch.urls)):
                yield _Page(url, answer.fetched_at, batch)
            # A shop may serve fewer than were asked for, so only a page shorter than an earlier one is the last.
            is_last = len(batch.urls) < longest if self.total is None else self.came >= self.total
            if is_last or not new:
                is_repeated = not new and len(batch.urls) >= catalogue.page_size
                self.is_whole = self.came >= (self.total or 1) and not is_repeated
                return
            longest = max(longest, len(batch.urls))
            if number == (catalogue.last_page or MAX_PAGES):
                log.warning("The %s catalogue ends at %d products, its limit.", catalogue.name, self.came)
                self.is_capped = True
                return

    async def _completed(self, pages: list[_Page]) -> list[list[Find]]:
        if not self.with_prices:
            return [list(map(Find, page.batch.urls)) for page in pages]
        more = pages[0].batch.asking_for([variant for page in pages for variant in page.batch.lacking])
        replies = await asyncio.gather(*map(self._get, more))
        bodies = [reply.body for reply in replies if isinstance(reply, Response)]
        provenance = Provenance("api", self.catalogue.name, (), UNCHECKED)
        return [
            [_find(product, page, provenance) for product in page.batch.products(bodies)] for page in pages
        ]

    async def _get(self, url: str) -> Response | Failure:
        return await self._site.fetcher.send(
            Request(url, headers={"accept": "application/json"}, origin=self._site.url)
        )

    def _failed(self, url: str, answer: Response | Failure, *, is_first: bool) -> None:
        name = self.catalogue.name
        failure = (
            answer if isinstance(answer, Failure) else Failure("fetch_error", f"it is no {name} catalogue")
        )
        if is_first:
            log.debug("The shop serves no %s catalogue: %s.", name, failure.reason)
        elif self.came < self.catalogue.page_size and self.total is None and not failure.transient:
            self.is_whole = True  # the one short page was the last
        else:
            self._site.missed(url, failure, expected=True)


def _find(product: ApiProduct, page: _Page, provenance: Provenance) -> Find:
    meta = Meta(
        final_url=product.url,
        fetched_at=page.fetched_at,
        warnings=product.warnings,
        fields=dict.fromkeys(product.fields, provenance),
        found_on=page.url,
    )
    record = Record(url=product.url, source="api", confidence=UNCHECKED, meta=meta, **product.fields)
    return Find(product.url, record, product.doubt)
