"""Reading pages on this machine: the event loop fetches, and worker processes extract."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from cascade_cli.core.extract import Extraction
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.record import Reject
from cascade_cli.crawl.backlog import SAVED, Failures
from cascade_cli.crawl.pages import read_saved
from cascade_cli.crawl.patience import Attempt
from cascade_cli.crawl.run import Emit
from cascade_cli.crawl.workers import Workers
from cascade_cli.engine.cascade import Cascade
from cascade_cli.engine.mender import HostWork
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MemoryStore
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, History, Standing
from cascade_cli.fetch.settings import FetchSettings

QUEUED_PER_WORKER = 8


@dataclass(frozen=True, slots=True)
class Setup:
    """How to crawl, wherever it is done."""

    settings: Settings
    fetch: FetchSettings
    workers: int | None
    """None for the machine's cores."""


class LocalRunner:
    batch_size = 1

    def __init__(self, setup: Setup, store: MemoryStore, emit: Emit) -> None:
        self._emit = emit
        self._fetcher = Fetcher(setup.fetch)
        self.slots = self._fetcher.connections
        self._workers = Workers(
            setup.workers, setup.settings.thresholds, setup.settings.fields, setup.settings.verify_every
        )
        self._fetcher.room.readers = self._workers.most
        self._queue_length = QUEUED_PER_WORKER * self._workers.most
        self._disk = ThreadPoolExecutor(2)  # its own threads: the loop's may all be waiting for a model
        self.cascade = Cascade(
            setup.settings,
            store,
            emit,
            fetcher=self._fetcher,
            extractor=self._extract,
            submit=self._workers.submit,
            plans=self._workers,
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._disk, self._workers:
            async with self._fetcher:
                yield

    @property
    def work(self) -> Mapping[str, HostWork]:
        return self.cascade.work

    def standing(self, lane: str) -> Standing:
        """One turn more than may be fetched at once, so that a host is not idle while its last page is read."""
        if lane == SAVED:
            return Standing(width=self._queue_length)
        standing = self._fetcher.standing(lane)
        return replace(standing, width=standing.width + 1)

    def forget(self, lane: str) -> None:
        self._fetcher.forget(lane)

    def congested(self) -> bool:
        return self._workers.load >= self._queue_length or self._fetcher.congested

    async def crawl(self, attempts: Sequence[Attempt]) -> Failures:
        failures = []
        for attempt in attempts:
            if attempt.entry.file or not attempt.entry.url:
                saved = await asyncio.get_running_loop().run_in_executor(
                    self._disk, read_saved, attempt.entry
                )
                if isinstance(saved, Reject):
                    self._emit(saved)
                else:
                    await self.submit(saved)
            elif failure := await visit(attempt, self.cascade, self._fetcher):
                failures.append((attempt, failure))
        return failures

    async def submit(self, document: Document) -> None:
        await self.cascade.submit(document)

    async def finish(self) -> None:
        await self.cascade.finish()

    async def _extract(self, document: Document, map_: Map | None) -> Extraction:
        with self._fetcher.room.unread(len(document.body)):
            return await self._workers(document, map_)


async def visit(attempt: Attempt, cascade: Cascade, fetcher: Fetcher) -> Failure | None:
    """Why the page could not be fetched, if so. Otherwise the cascade emits its outcome."""
    url = str(attempt.entry.url)
    with fetcher.history(url, History(attempt.is_retry, attempt.failed_before)):
        return await cascade.visit(url, attempt.entry.line)
