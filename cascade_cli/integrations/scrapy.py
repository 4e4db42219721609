"""The cascade inside a Scrapy spider: Scrapy fetches, and cascade reads, learns and heals.

Pages are read in worker processes and maps are repaired in threads, so the reactor only waits.
"""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any, Self, cast, get_args

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.page import Document
from cascade_cli.core.record import Outcome, Record, Reject, line_of, parse_fields
from cascade_cli.crawl.workers import Workers
from cascade_cli.engine.cascade import Cascade
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MapStore
from cascade_cli.fetch import messages
from cascade_cli.fetch.messages import time_now
from cascade_cli.fetch.verdicts import failure_of, other_than_page
from cascade_cli.learn.model.settings import Mode

__all__ = ["CascadeSpider"]

_WAITING_BYTES = 128 << 20
"""Scrapy stops downloading while its callbacks hold 5 MB, which a few pages that wait for a repair fill."""


class CascadeSpider(Spider):
    """A spider with `extract`, and a ready-made callback. It mixes with `CrawlSpider` and `SitemapSpider`."""

    _cascade: "_Reader"

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        settings.set("SCRAPER_SLOT_MAX_ACTIVE_SIZE", _WAITING_BYTES, priority="addon")
        super().update_settings(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._cascade = _Reader(crawler)
        return spider

    async def extract(self, response: Response) -> Record | Reject:
        """Read a product's page. If its shop's map must be learned or repaired first, this waits for that."""
        return await self._cascade.read(response)

    async def parse_product(self, response: Response) -> AsyncIterator[dict[str, Any]]:
        """A callback that yields the page's record as an item, or logs its reject as a warning."""
        outcome = await self.extract(response)
        if isinstance(outcome, Record):
            yield outcome.to_dict()
        else:
            self.logger.warning("%s is a reject (%s): %r", outcome.url, outcome.status, outcome.reason)


class _Reader:
    """The cascade emits pages in any order, so each gets a ticket, which travels as its line."""

    def __init__(self, crawler: Crawler) -> None:
        settings, store = (
            _settings(crawler.settings),
            MapStore.checked(Path(crawler.settings.get("CASCADE_MAPS", "maps"))),
        )
        self._crawler = crawler
        self._workers = Workers(
            crawler.settings.getint("CASCADE_WORKERS"),
            settings.thresholds,
            settings.fields,
            settings.verify_every,
        )
        self._cascade = Cascade(
            settings, store, self._emit, extractor=self._workers, submit=self._workers.submit
        )
        self._tickets = count(1)
        self._awaited: dict[int | None, asyncio.Future[Outcome]] = {}
        crawler.signals.connect(self._close, signals.spider_closed)

    async def read(self, response: Response) -> Outcome:
        if not is_asyncio_available():
            raise CascadeError("cascade needs Scrapy's default, asyncio reactor. Remove TWISTED_REACTOR.")
        page = _document(response)
        outcome = page if isinstance(page, Reject) else await self._submit(page)
        name = f"records/{outcome.source}" if isinstance(outcome, Record) else f"rejects/{outcome.status}"
        self._count(name, 1)
        return outcome

    async def _submit(self, document: Document) -> Outcome:
        ticket = next(self._tickets)
        answer = self._awaited[ticket] = asyncio.get_running_loop().create_future()
        try:
            await self._cascade.submit(replace(document, line=ticket))
            return _without_line(await answer)
        finally:
            del self._awaited[ticket]

    def _emit(self, outcome: Outcome) -> None:
        answer = self._awaited.get(line_of(outcome))
        if answer and not answer.done():
            answer.set_result(outcome)

    async def _close(self) -> None:
        with self._workers:
            await self._cascade.finish()
        for work in self._cascade.work.values():
            for name, amount in asdict(work).items():
                self._count(name, amount)

    def _count(self, name: str, amount: int) -> None:
        if self._crawler.stats:
            self._crawler.stats.inc_value(f"cascade/{name}", amount)


def _settings(given: BaseSettings) -> Settings:
    usual = Settings()
    mode = given.get("CASCADE_LLM", usual.model.mode)
    if mode not in get_args(Mode):
        raise CascadeError(f"CASCADE_LLM is {mode!r}. Give one of {', '.join(get_args(Mode))}.")
    limits = given.get("CASCADE_MIN_CONFIDENCE", ())
    limits = limits if isinstance(limits, list | tuple) else str(limits).split(",")
    if (verify_every := given.getint("CASCADE_VERIFY_EVERY", usual.verify_every)) < 1:
        raise CascadeError(f"CASCADE_VERIFY_EVERY is {verify_every}. Give 1 or more.")
    model = replace(
        usual.model,
        mode=cast(Mode, mode),
        name=given.get("CASCADE_MODEL", usual.model.name),
        url=given.get("CASCADE_LLM_URL"),
    )
    return Settings(
        thresholds=Thresholds.parse(map(str, limits)),
        fields=parse_fields(given.getlist("CASCADE_FIELDS")),
        verify_every=verify_every,
        frozen=given.getbool("CASCADE_FROZEN"),
        model=model,
        model_budget=given.getint("CASCADE_MODEL_BUDGET", usual.model_budget),
    )


def _document(response: Response) -> Document | Reject:
    url = (response.meta if response.request else {}).get("redirect_urls", [response.url])[0]
    headers = {str(name).lower(): value for name, value in response.headers.to_unicode_dict().items()}
    kind, now = headers.get("content-type"), time_now()
    headers.pop("location", None)  # a redirect that the spider did not follow is no page
    answer = messages.Response(response.url, response.status, headers, kind, response.body, now)
    if failure := failure_of(answer) or other_than_page(kind, response.body):
        return Reject(url, None, failure.status, failure.reason)
    return Document(url, response.body, response.url, kind, now)


def _without_line(outcome: Outcome) -> Outcome:
    if isinstance(outcome, Record):
        return replace(outcome, meta=replace(outcome.meta, line=None))
    return replace(outcome, line=None, record=outcome.record and cast(Record, _without_line(outcome.record)))
