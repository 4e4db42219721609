"""The cascade, page by page: read a page, and emit it or hold it until its host's map has been mended."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cascade_cli.core.page import Document, T
from cascade_cli.core.record import Outcome, Record, Reject
from cascade_cli.core.urls import host_of
from cascade_cli.engine.mender import HostWork, Mender
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MemoryStore
from cascade_cli.engine.tiers import Extractor, Tiers
from cascade_cli.engine.waiting import Need, Read, Waiting
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure

SAMPLES = 4
WAIT_SECONDS = 2.0
"""A page waits this long at most for others that failed alike."""
LONE_WAIT_SECONDS = 20.0
"""And this much longer, if it is still alone and would otherwise be a reject."""
PAGES_AFTER_A_FAILURE = 8
"""A failed repair rests for this many pages, and four times as many after each further failure."""
MOST_STRUCTURES = 12
MOST_WAITING_HOSTS = 2000
"""Beyond this, no page waits for company."""
REPLAYS_AT_ONCE = 8
LONE_PAGES = 16
"""For this many needs, a page that waited in vain is kept as a sample for the next one."""


@dataclass(slots=True)
class _Turn:
    """A host's repairs run one at a time. This exists only while some page waits for one."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    arrivals: dict[Need, asyncio.Event] = field(default_factory=dict)


@dataclass(slots=True)
class _Setback:
    """A repair that failed, and is not to be tried on every page."""

    failures: int = 0
    pages_to_skip: int = 0
    structures: set[str | None] = field(default_factory=set)

    def note(self, samples: Sequence[Read]) -> None:
        self.pages_to_skip = PAGES_AFTER_A_FAILURE * 4**self.failures
        self.failures += 1
        if len(self.structures) < MOST_STRUCTURES:
            self.structures |= {each.structure for each in samples}

    def skips(self, read: Read) -> bool:
        """A page of a new structure gets its chance: a few odd pages must not mask a real redesign."""
        is_new = read.structure not in self.structures and len(self.structures) < MOST_STRUCTURES
        if is_new or not self.pages_to_skip:
            return False
        self.pages_to_skip -= 1
        return True


class Cascade:
    """Every page reaches `emit` exactly once, at the latest during `finish`."""

    def __init__(
        self,
        settings: Settings,
        store: MemoryStore,
        emit: Callable[[Outcome], None],
        *,
        extractor: Extractor,
        fetcher: Fetcher | None = None,
    ) -> None:
        self.work: dict[str, HostWork] = defaultdict(HostWork)
        self._settings, self._store, self._emit = settings, store, emit
        self._extract = extractor
        self._tiers = fetcher and Tiers(fetcher, self._extract, allowed_hosts=settings.allowed_hosts)
        self._mender = Mender(settings, store, self.work)
        self._waiting = Waiting()
        self._turns: dict[str, _Turn] = defaultdict(_Turn)
        self._setbacks: dict[Need, _Setback] = {}
        self._lone: dict[Need, Read] = {}
        self._adopted: set[tuple[str, str]] = set()
        # Apart, so that hosts which need no model never queue behind those which do.
        self._drafting, self._asking = asyncio.Lock(), asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._finishing = False

    async def visit(self, url: str, line: int | None) -> Failure | None:
        """Why the page could not be fetched; or None, once it has been read and is emitted or waiting."""
        assert self._tiers, "a cascade needs a fetcher to visit a URL"
        map_ = self._store.get(host_of(url))
        found = await self._tiers.visit(url, line, map_)
        if isinstance(found, Failure):
            return found
        if found[0].api is not None:
            self._emit(found[1].outcome)
        else:
            await self._route(Read(found[0], map_, found[1]))
        return None

    async def submit(self, document: Document) -> None:
        """As `visit`, for a page that is at hand."""
        map_ = self._store.get(host_of(document.final_url or ""))
        await self._route(Read(document, map_, await self._extract(document, map_)))

    async def finish(self) -> None:
        """No more pages will come, so those that wait go on with the samples that there are."""
        self._finishing = True
        for turn in self._turns.values():
            for arrival in turn.arrivals.values():
                arrival.set()
        while self._tasks:
            await asyncio.gather(*self._tasks)
        self._waiting.close()

    async def _route(self, read: Read, *, last: bool = False) -> None:
        """`last` is for a page on which a repair has failed, and which must not wait again."""
        host = read.extraction.host
        while host and (map_ := self._store.get(host)) != read.map:  # mended meanwhile, or redirected
            read = Read(read.document, map_, await self._extract(read.document, map_))
        if host and not self._settings.frozen:
            need = read.need
            if need and not last and not (need in self._setbacks and self._setbacks[need].skips(read)):
                return self._hold(need, read)
            self._adopt(host, read)
        if host and read.extraction.broken:
            self.work[host].fallbacks += 1
        return self._emit(read.extraction.outcome)

    def _hold(self, need: Need, read: Read) -> None:
        self._waiting.put(need, read)
        arrivals = self._turns[need.host].arrivals
        if need not in arrivals:
            arrivals[need] = asyncio.Event()
            self._start(self._serve(need, patient=isinstance(read.extraction.outcome, Reject)))
        arrivals[need].set()

    async def _serve(self, need: Need, *, patient: bool) -> None:
        """Mend for the first pages of a queue and replay them all, until the queue is empty."""
        turn = self._turns[need.host]
        while self._waiting.count(need):
            await self._gather(need, SAMPLES, WAIT_SECONDS)
            if patient and need not in self._lone:
                await self._gather(need, 2, LONE_WAIT_SECONDS)
            async with turn.lock:
                samples = self._waiting.take(need, SAMPLES)
                current = all(each.map == self._store.get(need.host) for each in samples)
                failed = current and not await self._mend(need, samples)
            await asyncio.gather(*(self._route(each, last=failed) for each in samples))
            for left in range(self._waiting.count(need), 0, -REPLAYS_AT_ONCE):
                await asyncio.gather(*map(self._route, self._waiting.take(need, min(left, REPLAYS_AT_ONCE))))
        del turn.arrivals[need]
        if not turn.arrivals:
            del self._turns[need.host]

    async def _gather(self, need: Need, pages: int, seconds: float) -> None:
        """Wait until so many pages have this need."""
        arrival = self._turns[need.host].arrivals[need]
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if len(self._turns) <= MOST_WAITING_HOSTS else 0):
                while self._waiting.count(need) < pages and not self._finishing:
                    arrival.clear()
                    await arrival.wait()

    async def _mend(self, need: Need, samples: Sequence[Read]) -> bool:
        """Whether the map was changed. The model is asked last, and once for a need."""
        earlier = [self._lone.pop(need)] if need in self._lone else []
        documents = list({each.document.body: each.document for each in (*earlier, *samples)}.values())
        alone = len(documents) == 1
        mend = partial(self._mender.mend, need, documents)
        mode = self._settings.model.mode
        may_ask = not alone and need not in self._setbacks and mode != "never"
        # One page cannot tell a template from a product, but it can confirm a repair.
        may_draft = need.template or not (alone or (may_ask and mode == "always"))
        if may_draft and await _in_thread(self._drafting, mend):
            return True
        if alone and not earlier and need not in self._setbacks:
            self._lone[need] = samples[0]
            if len(self._lone) > LONE_PAGES:
                del self._lone[next(iter(self._lone))]
            return False
        if may_ask and await _in_thread(self._asking, partial(mend, with_model=True)):
            return True
        self._setbacks.setdefault(need, _Setback()).note(samples)
        return False

    def _adopt(self, host: str, read: Read) -> None:
        """A hand-written template gets its fingerprints from the first page on which it validates."""
        name, outcome = read.extraction.template, read.extraction.outcome
        if not (read.map and name) or read.extraction.broken or (host, name) in self._adopted:
            return
        if isinstance(outcome, Record) and outcome.price is not None:
            self._adopted.add((host, name))
            template = next(each for each in read.map.templates if each.name == name)
            if not all(map(template.note, template.locators)):
                self._start(
                    _in_thread(self._drafting, partial(self._mender.adopt, host, name, read.document))
                )

    def _start(self, job: Coroutine[Any, Any, Any]) -> None:
        """A task that fails stays, so that `finish` raises its error."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and not task.exception():
            self._tasks.discard(task)


async def _in_thread(turn: asyncio.Lock, job: Callable[[], T]) -> T:
    """A daemon thread, so that Ctrl-C does not wait for a model."""
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(job())
        except BaseException as error:  # noqa: BLE001 (raised again by the await, which would otherwise hang)
            done.set_exception(error)

    async with turn:
        thread = threading.Thread(target=run, name="cascade-repair", daemon=True)
        thread.start()
        result = await asyncio.wrap_future(done)
        thread.join()
        return result
