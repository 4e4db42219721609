"""A crawl on a Dask cluster.

A host has one batch in flight, so its pace holds across machines. Its map travels with the batch and comes
back repaired. Only the driver touches the disk and the model, so it reads the saved pages itself, and the
pages that a worker could not settle come back to it: the model's budget is then kept in one place.
"""

import asyncio
import errno
import logging
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any, cast

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.extract import Extraction
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.record import Outcome, Reject, is_held
from cascade_cli.crawl.backlog import SAVED, Failures, lane_of
from cascade_cli.crawl.local import LocalRunner, Setup, visit
from cascade_cli.crawl.patience import Attempt
from cascade_cli.crawl.run import Emit
from cascade_cli.crawl.serving import reason_for
from cascade_cli.crawl.workers import Workers
from cascade_cli.engine.cascade import Cascade
from cascade_cli.engine.mender import HostWork
from cascade_cli.engine.store import MemoryStore
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, Standing

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
RETURNS_OF_A_HOST = 2
"""Batches whose unsettled pages may come back to the driver, until the host's map next changes."""


@dataclass(frozen=True, slots=True)
class _Batch:
    setup: Setup
    attempts: Sequence[Attempt]
    map: Map | None
    return_unsettled: bool


@dataclass(slots=True)
class _Result:
    outcomes: list[Outcome] = field(default_factory=list)
    failures: Failures = field(default_factory=list)
    unsettled: list[Document] = field(default_factory=list)
    map: Map | None = None
    work: Mapping[str, HostWork] = field(default_factory=dict)
    standing: Standing = field(default_factory=Standing)


class ClusterRunner:
    slots = 4096
    batch_size = 100

    def __init__(self, address: str, setup: Setup, store: MemoryStore, emit: Emit) -> None:
        if setup.fetch.store:
            raise CascadeError("--store is a folder of this machine, which --cluster's workers cannot use.")
        self._address, self._store, self._emit = address, store, emit
        self._local = LocalRunner(setup, store, emit)
        settings = setup.settings
        self._setup = replace(setup, settings=replace(settings, model=replace(settings.model, mode="never")))
        self._returns_left = 0 if settings.frozen or settings.model.mode == "never" else settings.model_budget
        self._returns: Counter[str] = Counter()
        self._work: dict[str, Counter[str]] = defaultdict(Counter)
        self._last: dict[str, tuple[float, Standing]] = {}
        """When each host's last batch came back, and how it left the host."""
        self._client: Any = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._client = await _connected(self._address)
        async with self._client, self._local.running():
            if not await self._client.nthreads():
                log.warning(
                    "The cluster has no worker yet. The crawl waits for one: `dask worker %s`.", self._address
                )
            yield

    @property
    def work(self) -> Mapping[str, HostWork]:
        return {host: HostWork(**counts) for host, counts in self._work.items()}

    def standing(self, lane: str) -> Standing:
        if lane == SAVED:
            return self._local.standing(lane)
        then, left = self._last.get(lane, (0.0, Standing()))
        wait = max(then + left.wait - time.monotonic(), 0.0)
        return Standing(wait, refusal=left.refusal, asks_to_wait=left.asks_to_wait and wait > 0)

    def forget(self, lane: str) -> None:
        self._last.pop(lane, None)

    def congested(self) -> bool:
        return False

    async def crawl(self, attempts: Sequence[Attempt]) -> Failures:
        host = lane_of(attempts[0].entry)
        if host == SAVED:
            return await self._local.crawl(attempts)
        before = self.standing(host)
        await asyncio.sleep(before.wait)
        result = await self._send(host, attempts)
        after = result.standing
        if before.refusal and not after.refusal and _all_in_vain(result):
            after = replace(after, refusal=before.refusal)
        self._last[host] = time.monotonic(), after
        for outcome in result.outcomes:
            self._emit(outcome)
        for document in result.unsettled:
            await self._local.submit(document)
        return result.failures

    async def finish(self) -> None:
        await self._local.finish()
        self._add_work(self._local.work)

    async def _send(self, host: str, attempts: Sequence[Attempt]) -> _Result:
        sent = self._store.get(host)
        welcome = self._returns_left > 0 and self._returns[host] < RETURNS_OF_A_HOST
        batch = _Batch(self._setup, attempts, sent, welcome)
        result = await self._run(batch)
        if result.unsettled:
            self._returns[host] += 1
            self._returns_left -= 1
        if (repaired := result.map) and repaired != sent:
            self._local.cascade.mender.save(host, lambda now: _merged(now, sent or Map(host), repaired))
        if self._store.get(host) != sent:
            del self._returns[host]
        self._add_work(result.work)
        return result

    async def _run(self, batch: _Batch) -> _Result:
        try:
            return cast(_Result, await self._client.submit(_crawl_batch, batch, pure=False))
        except Exception:
            if self._client.status == "running":
                raise
            raise OSError(errno.ENOTCONN, "the connection to the scheduler was lost", self._address) from None

    def _add_work(self, work: Mapping[str, HostWork]) -> None:
        for host, done in work.items():
            self._work[host].update(asdict(done))


def _all_in_vain(result: _Result) -> bool:
    """Whether a host that was set aside failed its trial. The worker knows nothing of the earlier failures."""
    blocked = (isinstance(outcome, Reject) and outcome.status == "blocked" for outcome in result.outcomes)
    return not result.unsettled and all(blocked) and all(failure.is_trouble for _, failure in result.failures)


def _merged(now: Map, sent: Map, repaired: Map) -> Map:
    """The driver or another run may have changed the map while the batch was away."""
    if now == sent:
        return repaired
    known = {template.name for template in sent.templates}
    for template in repaired.templates:
        now = now if template.name in known else now.adding(template)
    return now


async def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise CascadeError(
            "--cluster needs the dask extra: pip install '.[dask]' in cascade's folder."
        ) from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs a lost scheduler's traceback
    try:
        return await cast(Any, Client)(
            address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError):
        raise CascadeError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None


@cache
def _workers(
    most: int | None, thresholds: Thresholds, fields: frozenset[str] | None, verify_every: int
) -> Workers:
    """The processes that read pages, shared by all the batches of one Dask worker."""
    return Workers(most, thresholds, fields, verify_every)


async def _crawl_batch(batch: _Batch) -> _Result:
    """Runs on a Dask worker's event loop. If that worker dies, Dask runs the batch again on another."""
    setup, host, result = batch.setup, lane_of(batch.attempts[0].entry), _Result()
    store = MemoryStore([batch.map] if batch.map else [])
    workers = _workers(
        setup.workers, setup.settings.thresholds, setup.settings.fields, setup.settings.verify_every
    )
    turns = asyncio.Semaphore(setup.fetch.for_host(host).per_host + 1)
    doubted: dict[int | None, tuple[Document, Extraction]] = {}

    async def extract(document: Document, map_: Map | None) -> Extraction:
        with fetcher.room.unread(len(document.body)):
            extraction = await workers(document, map_)
        if batch.return_unsettled and is_held(extraction.outcome) and document.api is None:
            doubted[document.line] = document, extraction
        return extraction

    def emit(outcome: Outcome) -> None:
        if isinstance(outcome, Reject) and is_held(outcome) and outcome.line in doubted:
            document, extraction = doubted.pop(outcome.line)
            result.unsettled.append(document)
            cascade.work[extraction.host or host].fallbacks -= extraction.broken  # the driver will count it
        else:
            result.outcomes.append(outcome)

    async def in_turn(attempt: Attempt) -> Failure | None:
        async with turns:
            return await visit(attempt, cascade, fetcher)

    async with Fetcher(setup.fetch) as fetcher:
        cascade = Cascade(
            setup.settings,
            store,
            emit,
            fetcher=fetcher,
            extractor=extract,
            submit=workers.submit,
            plans=workers,
        )
        ends = await asyncio.gather(*map(in_turn, batch.attempts), return_exceptions=True)
        await cascade.finish()
        result.standing = fetcher.standing(host)
    for attempt, end in zip(batch.attempts, ends, strict=True):
        if end:
            result.failures.append(
                (attempt, end if isinstance(end, Failure) else Failure("error", reason_for(end)))
            )
    return replace(result, map=store.get(host), work=dict(cascade.work))
