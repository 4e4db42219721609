"""The cascade, page by page: read a page, and emit it or hold it until its host's map has been mended."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from cascade_cli.core.extract import Extraction
from cascade_cli.core.maps import Map, Template
from cascade_cli.core.page import Document
from cascade_cli.core.record import PRODUCT, Outcome, Record, Reject, line_of, only_fields
from cascade_cli.core.threads import in_background
from cascade_cli.core.urls import host_of
from cascade_cli.engine.backoff import Backoff
from cascade_cli.engine.mender import HostWork, Mender, Submit
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MemoryStore
from cascade_cli.engine.tiers import Extractor, Tiers
from cascade_cli.engine.unchecked import PlanReader, Unchecked
from cascade_cli.engine.variants import Followed, VariantFollower
from cascade_cli.engine.waiting import Need, Read, Waiting
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure

T = TypeVar("T")
SAMPLES = 4
WAIT_SECONDS = 2.0
"""Pages wait for others that failed alike until their host has been quiet for this long."""
LONGEST_WAIT_SECONDS = 20.0
"""And no longer than this. One that is alone and would be a reject waits so long for a second in any case."""
PAGES_AFTER_A_FAILURE = 8
"""A failed repair rests for this many pages, and four times as many after each further failure."""
MOST_SORTS = 12
MOST_WAITING_HOSTS = 2000
"""Beyond this, no page waits for company."""
REPLAYS_AT_ONCE = 8
LONE_PAGES = 16
"""For this many needs, a page that waited in vain is kept as a sample for the next one."""
MOST_OPEN_BYTES = 256 << 20
"""Of the pages that a map may yet settle, and that are kept on disk for that until the crawl ends or idles."""
_OPEN = "open"


@dataclass(slots=True)
class _Turn:
    """A host's repairs run one at a time. This exists only while some page waits for one."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    arrivals: dict[Need, asyncio.Event] = field(default_factory=dict)


@dataclass(slots=True)
class _Setback:
    """A repair that failed, and is not to be tried on every page."""

    backoff: Backoff = field(default_factory=lambda: Backoff(PAGES_AFTER_A_FAILURE, 4))
    sorts: set[Hashable] = field(default_factory=set)

    def note(self, sorts: Iterable[Hashable]) -> None:
        self.backoff.begin()
        if len(self.sorts) < MOST_SORTS:
            self.sorts |= set(sorts)

    def skips(self, read: Read) -> bool:
        """A page of a new sort gets its chance: a few odd pages must not mask a real redesign."""
        is_new = read.sort not in self.sorts and len(self.sorts) < MOST_SORTS
        return not is_new and self.backoff.skips_page()


class Cascade:
    """Every page reaches `emit` exactly once, at the latest during `finish`.

    What a list gives should not depend on which page arrives first. So samples are taken in the list's order, and
    a page that no map settles is read again with the last one. A record of the fast path waits for the next
    check of its plan in `plans`. A caller that needs each outcome before it will finish gives no `plans`, and then
    neither of those waits.
    """

    def __init__(
        self,
        settings: Settings,
        store: MemoryStore,
        emit: Callable[[Outcome], None],
        *,
        extractor: Extractor,
        submit: Submit,
        fetcher: Fetcher | None = None,
        plans: PlanReader | None = None,
    ) -> None:
        self.work: dict[str, HostWork] = defaultdict(HostWork)
        self._settings, self._store = settings, store
        self._output = (lambda outcome: emit(fetcher.warned(outcome))) if fetcher else emit
        follows = fetcher if settings.follow_variants else None
        self._follower = follows and VariantFollower(follows, submit, settings.thresholds)
        self._followed: dict[int | None, Followed] = {}
        """By line, until the page is emitted: it may be read again before that."""
        self._extractor = extractor
        self._unchecked = plans and Unchecked(
            plans, confirmed=self._write, reread=self._route, work=self.work
        )
        self._tiers = fetcher and Tiers(fetcher, self._extract, allowed_hosts=settings.allowed_hosts)
        self.mender = Mender(settings, store, self.work, submit)
        self._waiting = Waiting()
        self._turns: dict[str, _Turn] = defaultdict(_Turn)
        self._setbacks: dict[Need, _Setback] = {}
        self._lone: dict[Need, Read] = {}
        self._adopted: set[tuple[str, str]] = set()
        self._adopting: dict[str, asyncio.Task[None]] = {}
        self._reading: dict[str | None, list[int]] = {}
        """For each host, the lines that are being fetched or read."""
        self._open_bytes = self._pages_begun = 0
        # Apart, so that hosts which need no model never queue behind those which do.
        self._drafting, self._asking = asyncio.Lock(), asyncio.Lock()
        self._replaying = asyncio.Lock()  # one host at a time has its waiting pages in memory
        self._tasks: set[asyncio.Task[None]] = set()
        self._finishing = asyncio.Event()
        self._idle_watch: asyncio.Task[None] | None = None

    async def visit(self, url: str, line: int | None) -> Failure | None:
        """Why the page could not be fetched; or None, once it has been read and is emitted or waiting."""
        assert self._tiers, "a cascade needs a fetcher to visit a URL"
        with self._being_read(host := host_of(url), line):
            map_ = self._store.get(host)
            found = await self._tiers.visit(url, line, map_)
            if isinstance(found, Failure):
                return found
            if self._follower and (followed := await self._follower.follow(found[0], found[1].outcome, map_)):
                self._followed[line] = followed
            if found[0].api is not None:
                self._emit(found[1].outcome)
            else:
                await self._route(Read(found[0], map_, found[1]))
        return None

    def _emit(self, outcome: Outcome) -> None:
        followed = self._followed.pop(line_of(outcome), None)
        self._output(
            only_fields(followed.applied_to(outcome) if followed else outcome, self._settings.fields)
        )

    async def submit(self, document: Document) -> None:
        """As `visit`, for a page that is at hand."""
        with self._being_read(host := host_of(document.final_url or ""), document.line):
            map_ = self._store.get(host)
            await self._route(Read(document, map_, await self._extract(document, map_)))

    async def finish(self) -> None:
        """No more pages will come, so those that wait go on with the samples that there are."""
        self._finishing.set()
        for host in self._turns:
            self._stir(host)
        while self._tasks or self._waiting.count(_OPEN) or (self._unchecked and self._unchecked.has_pages):
            await asyncio.gather(*self._tasks)
            if not self._tasks:
                await self._release_open()
            if self._unchecked:
                await self._unchecked.finish()
        self._waiting.close()

    @contextmanager
    def _being_read(self, host: str | None, line: int | None) -> Iterator[None]:
        self._pages_begun += 1
        self._reading.setdefault(host, []).append(line or 0)
        try:
            yield
        finally:
            self._reading[host].remove(line or 0)
            if not self._reading[host]:
                del self._reading[host]
            self._stir(host)

    def _stir(self, host: str | None) -> None:
        for arrival in self._turns[host].arrivals.values() if host and host in self._turns else ():
            arrival.set()

    async def _route(self, read: Read, *, last: bool = False) -> None:
        """`last` is for a page on which a repair has failed, and which must not wait for another."""
        read = await self._up_to_date(read)
        host = read.extraction.host
        if host and not self._settings.frozen:
            self._adopt(host, read)
            need = read.need
            if need and not last and not (need in self._setbacks and self._setbacks[need].skips(read)):
                return self._hold(need, read)
            if read.extraction.open and self._unchecked and self._open_bytes < MOST_OPEN_BYTES:
                return self._keep_open(read)
        return self._deliver(read)

    async def _up_to_date(self, read: Read) -> Read:
        """The page under its host's present map, which may have been mended, or be another after a redirect."""
        host = read.extraction.host
        while host:
            if host in self._adopting:
                await asyncio.shield(self._adopting[host])
            if (map_ := self._store.get(host)) == read.map:
                break
            read = Read(read.document, map_, await self._extract(read.document, map_))
        return read

    async def _extract(self, document: Document, map_: Map | None) -> Extraction:
        extraction = await self._extractor(document, map_)
        if self._unchecked:
            self._unchecked.note(extraction)
        return extraction

    def _deliver(self, read: Read) -> None:
        (self._unchecked.put if self._unchecked else self._write)(read)

    def _write(self, read: Read) -> None:
        if read.extraction.host and read.extraction.broken:
            self.work[read.extraction.host].fallbacks += 1
        self._emit(read.extraction.outcome)

    def _keep_open(self, read: Read) -> None:
        self._waiting.put(_OPEN, read)
        self._open_bytes += len(read.document.body)
        if not (self._idle_watch or self._finishing.is_set()):
            self._idle_watch = self._start(self._release_when_idle())

    async def _release_when_idle(self) -> None:
        """A list on standard input may never end."""
        begun = None
        while begun != self._pages_begun or self._reading or self._turns:
            begun = self._pages_begun
            with suppress(TimeoutError):
                await asyncio.wait_for(self._finishing.wait(), LONGEST_WAIT_SECONDS)
                return
        self._idle_watch = None
        await self._release_open()

    async def _release_open(self) -> None:
        self._open_bytes = 0
        for reads in self._waiting.drain(_OPEN, REPLAYS_AT_ONCE):
            for read in await asyncio.gather(*map(self._up_to_date, reads)):
                self._deliver(read)

    def _hold(self, need: Need, read: Read) -> None:
        self._waiting.put(need, read)
        arrivals = self._turns[need.host].arrivals
        if need not in arrivals:
            arrivals[need] = asyncio.Event()
            is_lost = isinstance(read.extraction.outcome, Reject) and not need.is_minor
            self._start(self._serve(need, patient=is_lost))
        arrivals[need].set()

    async def _serve(self, need: Need, *, patient: bool) -> None:
        """Mend for the first pages of a queue and replay them all, until the queue is empty."""
        turn = self._turns[need.host]
        while self._waiting.count(need):
            await self._gather(need, patient=patient and need not in self._lone)
            async with turn.lock:
                failed_on = await self._mend(need)
                async with self._replaying:
                    await self._replay(need, failed_on)
        del turn.arrivals[need]
        if not turn.arrivals:
            del self._turns[need.host]

    async def _replay(self, need: Need, failed_on: set[int]) -> None:
        for reads in self._waiting.drain(need, REPLAYS_AT_ONCE):
            await asyncio.gather(*(self._route(read, last=_mark(read) in failed_on) for read in reads))

    async def _gather(self, need: Need, *, patient: bool) -> None:
        """Wait until the list's first pages with this need are all there, or no more seem to come."""
        arrival = self._turns[need.host].arrivals[need]
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS if len(self._turns) <= MOST_WAITING_HOSTS else 0):
                while not (self._finishing.is_set() or self._has_its_samples(need)):
                    arrival.clear()
                    is_expectant = need.host in self._reading or (patient and self._waiting.count(need) < 2)
                    async with asyncio.timeout(None if is_expectant else WAIT_SECONDS):
                        await arrival.wait()

    def _has_its_samples(self, need: Need) -> bool:
        if self._waiting.count(need) < SAMPLES:
            return False
        last = self._waiting.first_lines(need, SAMPLES)[-1]
        return all(line >= last for line in self._reading.get(need.host, ()))

    async def _mend(self, need: Need) -> set[int]:
        """The marks of the samples, if they got no repair. The model is asked last, and once for a need."""
        mode = self._settings.model.mode
        async with self._drafting:
            samples = self._waiting.first(need, SAMPLES)
            if any(read.map != self._store.get(need.host) for read in samples):
                return set()
            earlier = [self._lone.pop(need)] if need in self._lone else []
            marks, sorts = set(map(_mark, samples)), [read.sort for read in samples]
            documents = _distinct((*earlier, *samples))
            alone = len(documents) == 1
            may_ask = not (alone or need.is_minor) and need not in self._setbacks and mode != "never"
            # One page cannot tell a template from a product, but it can confirm the repair of a price.
            may_draft = not alone or (need.template and not need.is_minor)
            trial = may_ask and mode == "always" and not need.template
            if may_draft and await _in_thread(partial(self.mender.mend, need, documents, trial=trial)):
                return set()
            if alone and not earlier and need not in self._setbacks:
                self._lone[need] = samples[0]
                if len(self._lone) > LONE_PAGES:
                    del self._lone[next(iter(self._lone))]
                return marks
            del samples, documents  # the model may be busy for minutes
        if may_ask:
            async with self._asking:
                documents = _distinct((*earlier, *self._waiting.first(need, SAMPLES)))
                if await _in_thread(partial(self.mender.ask, need, documents)):
                    return set()
        self._setbacks.setdefault(need, _Setback()).note(sorts)
        return marks

    def _adopt(self, host: str, read: Read) -> None:
        """A hand-written template gets its fingerprints from the first page on which it validates."""
        template, outcome = read.template, read.extraction.outcome
        if not template or read.extraction.broken or (host, template.name) in self._adopted:
            return
        if isinstance(outcome, Record) and (outcome.price is not None or outcome.kind != PRODUCT):
            self._adopted.add((host, template.name))
            if not all(map(template.note, template.locators)):
                self._adopting[host] = self._start(self._fingerprint(host, template, read.document))

    async def _fingerprint(self, host: str, template: Template, document: Document) -> None:
        async with self._drafting:
            await _in_thread(partial(self.mender.adopt, host, template, document))
        self._adopting.pop(host, None)

    def _start(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A task that fails stays, so that `finish` raises its error."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and not task.exception():
            self._tasks.discard(task)


def _mark(read: Read) -> int:
    return hash(read.document.body)


def _distinct(reads: Iterable[Read]) -> list[Document]:
    return list({read.document.body: read.document for read in reads}.values())


async def _in_thread(job: Callable[[], T]) -> T:
    """A daemon thread, so that Ctrl-C does not wait for a model."""
    return await asyncio.wrap_future(in_background(job))
