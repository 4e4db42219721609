"""Records of the fast path, which are not final until their plan has passed its next check."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Protocol

from cascade_cli.core.extract import Extraction
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.verifier import Disagreement, outcome_difference
from cascade_cli.engine.mender import HostWork
from cascade_cli.engine.waiting import Read, Waiting

log = logging.getLogger(__name__)

WAIT_SECONDS = 30.0
WAIT_FOR_EACH_PLAN, LONGEST_WAIT_SECONDS = 0.1, 300.0
"""Among thousands of hosts each has few pages in 30 seconds, and a check for every few would undo the gain."""
QUIET_SECONDS = 2.0
"""When no page has been read for so long, none may come that would bring a check."""
REVIEW_SECONDS = 0.5
BYTES_IN_MEMORY = 16 << 20
"""Of the pages that wait. Further ones go to disk, compressed."""
MOST_BYTES = 512 << 20
"""Beyond this, the plans that have waited longest are checked early."""
AT_ONCE = 8


class PlanReader(Protocol):
    """Whatever holds the plans."""

    fields: frozenset[str] | None
    """Those that it reads, or None for all."""

    async def in_full(self, document: Document, map_: Map | None) -> Extraction:
        """Return what becomes of a page when no plan reads it."""

    def drop(self, plan: bytes, why: Disagreement) -> None: ...


@dataclass(slots=True, eq=False)
class _Batch:
    """The pages that one plan has read since its last check."""

    since: float
    in_memory: list[Read] = field(default_factory=list)
    bytes_in_memory: int = 0
    bytes: int = 0


class Unchecked:
    """Every page that is put here reaches `confirmed` or `reread` once, at the latest during `finish`.

    `reread` gets the full reading of a page whose plan was dropped. Those are counted in `work`.
    """

    def __init__(
        self,
        reader: PlanReader,
        *,
        confirmed: Callable[[Read], None],
        reread: Callable[[Read], Awaitable[None]],
        work: Mapping[str, HostWork],
    ) -> None:
        self._reader, self._work = reader, work
        self._confirmed, self._reread = confirmed, reread
        self._batches: dict[bytes, _Batch] = {}
        """By plan, the oldest first."""
        self._dropped: set[bytes] = set()
        self._on_disk = Waiting()
        self._bytes = self._bytes_in_memory = 0
        self._last_read = 0.0
        self._is_finishing = False
        self._wake = asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None

    @property
    def has_pages(self) -> bool:
        return self._keeper is not None

    def note(self, extraction: Extraction) -> None:
        """Take in any page that has been read. One that was a plan's check settles the pages before it."""
        self._last_read, plan = time.monotonic(), extraction.plan
        if plan and plan.disagreement:
            self._drop(plan.id, extraction.host, plan.disagreement)
        elif plan and plan.is_checked and plan.id in self._batches and plan.id not in self._dropped:
            self._confirm(self._batches.pop(plan.id))

    def put(self, read: Read) -> None:
        """Keep a page until its plan's next check. One that was read in full is confirmed at once."""
        plan = read.extraction.plan
        if plan is None or plan.is_checked:
            return self._confirmed(read)
        batch = self._batches.get(plan.id) or self._batches.setdefault(plan.id, _Batch(time.monotonic()))
        size = len(read.document.body)
        if self._bytes_in_memory + size <= BYTES_IN_MEMORY:
            batch.in_memory.append(read)
            batch.bytes_in_memory += size
            self._bytes_in_memory += size
        else:
            size = self._on_disk.put(batch, read)
        batch.bytes += size
        self._bytes += size
        if plan.id in self._dropped or self._bytes > MOST_BYTES:
            self._wake.set()
        self._keeper = self._keeper or asyncio.create_task(self._keep())
        return None

    async def finish(self) -> None:
        """Check every plan that has pages waiting, now."""
        self._is_finishing = True
        self._wake.set()
        while self._keeper:
            await self._keeper
        self._is_finishing = False
        self._on_disk.close()

    async def _keep(self) -> None:
        """A task that fails stays as `_keeper`, so that `finish` raises its error."""
        while self._batches:
            if due := [(plan, self._batches.pop(plan)) for plan in self._due()]:
                await asyncio.gather(*(self._settle(plan, batch) for plan, batch in due))
                continue
            self._wake.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), REVIEW_SECONDS)
        self._keeper = None

    def _due(self) -> list[bytes]:
        """Return a few of the plans whose pages can wait no longer."""
        now = time.monotonic()
        wait = min(max(WAIT_SECONDS, WAIT_FOR_EACH_PLAN * len(self._batches)), LONGEST_WAIT_SECONDS)
        is_pressed = self._is_finishing or self._bytes > MOST_BYTES or now > self._last_read + QUIET_SECONDS
        due = (
            plan
            for plan, batch in self._batches.items()
            if is_pressed or plan in self._dropped or now > batch.since + wait
        )
        return list(islice(due, AT_ONCE))

    async def _settle(self, plan: bytes, batch: _Batch) -> None:
        """Check a plan on the last page that it read, and pass its pages on."""
        if plan not in self._dropped:
            last = self._on_disk.last(batch) if self._on_disk.count(batch) else batch.in_memory[-1]
            full = await self._reader.in_full(last.document, last.map)
            if why := outcome_difference(last.extraction.outcome, full.outcome, self._reader.fields):
                self._reader.drop(plan, why)
                self._drop(plan, last.extraction.host, why)
        if plan not in self._dropped:
            return self._confirm(batch)
        for read in self._emptied(batch):
            if read.extraction.host:
                self._work[read.extraction.host].pages_reread += 1
            await self._reread(replace(read, extraction=await self._reader.in_full(read.document, read.map)))
        return None

    def _confirm(self, batch: _Batch) -> None:
        for read in self._emptied(batch):
            self._confirmed(read)

    def _drop(self, plan: bytes, host: str | None, why: Disagreement) -> None:
        if plan not in self._dropped:
            self._dropped.add(plan)
            self._wake.set()
            if host:
                self._work[host].plans_dropped += 1
            log.info(
                "%s: a plan is dropped, and its unchecked pages are read again: %s.",
                host or "A saved page",
                why,
            )

    def _emptied(self, batch: _Batch) -> Iterator[Read]:
        self._bytes -= batch.bytes
        self._bytes_in_memory -= batch.bytes_in_memory
        yield from batch.in_memory
        for reads in self._on_disk.drain(batch, 1):
            yield from reads
