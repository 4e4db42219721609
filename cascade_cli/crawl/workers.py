"""Work on pages in other processes, so that no page can hang the crawl or take it down."""

import asyncio
import logging
import math
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar, cast

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, LimitExceeded
from cascade_cli.core.extract import Extraction
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.record import Reject
from cascade_cli.core.urls import host_of
from cascade_cli.core.verifier import Disagreement
from cascade_cli.crawl import serving
from cascade_cli.crawl.processes import launch

log = logging.getLogger(__name__)

K = TypeVar("K")
T = TypeVar("T")

CPU_SECONDS = 10
WALL_FACTOR = 12
"""A job may take so many times its CPU limit by the clock: it may be stuck but idle, and Windows has no CPU timer."""
SECONDS_FOR_A_SECOND_WORKER = 3.0
SECONDS_FOR_EACH_FURTHER_WORKER = 0.25
"""A worker takes about 0.4 s of CPU to start and learn its plans, so one starts only after this much work."""
LONGEST_LEAD = 3
"""A host's pages go to the worker that knows its layouts, unless that has so many more jobs than another."""
HELD_UP_SECONDS = 0.25
HOSTS_REMEMBERED = 10_000
WATCH_SECONDS = 1.0

_ENDED = "the run ended before the page was read"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of processes, and an `Extractor` that always answers. Only a long list starts more than one."""

    def __init__(
        self,
        most: int | None,
        thresholds: "Thresholds",
        fields: frozenset[str] | None = None,
        verify_every: int = 1,
    ) -> None:
        self.most = most or _cores()
        self.load = 0
        """The pages that are being read or wait to be."""
        self.fields = fields and thresholds.to_read(fields)
        self._options = thresholds, self.fields, verify_every
        self._lock = threading.Lock()
        self._workers: list[_Worker] = []
        self._homes: dict[str | None, _Worker] = {}
        self._packed: dict[int, tuple[Map | None, bytes]] = {}
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        """Starts the first worker, which loads while the first page is fetched."""
        with self._lock:
            self._choose(None)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()
        for worker in self._workers:
            worker.close()

    async def __call__(self, document: Document, map_: Map | None) -> Extraction:
        """Return what became of the page. One that fails in any way is an `error` reject."""
        return await self._read(document, map_, self._options)

    async def in_full(self, document: Document, map_: Map | None) -> Extraction:
        """Return the same with the fast path off."""
        return await self._read(document, map_, (*self._options[:2], 1))

    def drop(self, plan: bytes, why: Disagreement) -> None:
        """Withdraw a plan, in whichever worker has it."""
        with self._lock:
            for worker in () if self._closed.is_set() else self._workers:
                worker.submit(serving.drop, (self._options, plan, why), CPU_SECONDS)

    async def _read(self, document: Document, map_: Map | None, options: serving.Options) -> Extraction:
        host = host_of(document.final_url or "")
        answer = await self.run(serving.read, document, self._pack(map_), options, host=host)
        if isinstance(answer, str):
            return Extraction(Reject(document.url, document.line, "error", answer))
        return answer

    async def run(self, job: Callable[..., T], *args: object, host: str | None = None) -> T | str:
        """Return the result of `submit` for one page, or else the reason for a reject."""
        self.load += 1
        try:
            return await asyncio.wrap_future(self.submit(job, *args, host=host))
        except CascadeError as error:
            return str(error)
        finally:
            self.load -= 1

    def submit(
        self, job: Callable[..., T], *args: object, cpu_seconds: float = CPU_SECONDS, host: str | None = None
    ) -> Future[T]:
        """Return the result to come of a module's function, run in a worker. Any thread may ask.

        It is a `LimitExceeded` if the time runs out, and a `CascadeError` for any other failure.
        """
        with self._lock:
            if self._closed.is_set():
                raise CascadeError(_ENDED)
            return self._choose(host).submit(job, args, cpu_seconds)

    def _choose(self, host: str | None) -> "_Worker":
        """Return the host's own worker, or else the one with least to do, which may be a new one."""
        least = min(self._workers, key=lambda worker: (worker.is_held_up, len(worker.jobs)), default=None)
        home = self._homes.get(host)
        is_new = least is None or (bool(least.jobs) and self._may_grow())
        fewest = len(least.jobs) if least and not is_new else 0
        if home and len(home.jobs) <= fewest + LONGEST_LEAD and not home.is_held_up:
            return home
        if least is None:
            threading.Thread(target=self._watch, daemon=True).start()
        if least is None or is_new:
            self._workers.append(least := _Worker())
        if host and not home:
            _remember(self._homes, host, least, HOSTS_REMEMBERED)
        return least

    def _may_grow(self) -> bool:
        needed = SECONDS_FOR_A_SECOND_WORKER + SECONDS_FOR_EACH_FURTHER_WORKER * (len(self._workers) - 1)
        return len(self._workers) < self.most and sum(worker.worked for worker in self._workers) >= needed

    def _pack(self, map_: Map | None) -> bytes:
        """Return the map as a pickle. To make or load one for every page would cost more than the fast path."""
        if id(map_) not in self._packed:  # the entry holds the map, so that its id stays its own
            _remember(self._packed, id(map_), (map_, pickle.dumps(map_)), serving.MAPS_KEPT)
        return self._packed[id(map_)][1]

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            for worker in list(self._workers):
                worker.kill_if_overdue()


class _Worker:
    """One process at a time, and a thread that hands it the next job at once, however busy the event loop is."""

    def __init__(self) -> None:
        self.jobs: set[Future[Any]] = set()
        """Those that run or wait."""
        self._thread = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._process = launch()
        self._is_closed = False
        self._worked = 0.0
        self._began = self._deadline = math.inf

    @property
    def worked(self) -> float:
        """The seconds that its jobs have taken."""
        return self._worked + max(time.monotonic() - self._began, 0)

    @property
    def is_held_up(self) -> bool:
        """Whether it is on a job far longer than a page, such as a repair."""
        return time.monotonic() - self._began > HELD_UP_SECONDS

    def submit(self, job: Callable[..., T], args: tuple[object, ...], cpu_seconds: float) -> Future[T]:
        future = self._thread.submit(self._ask, job, args, cpu_seconds)
        self.jobs.add(future)
        future.add_done_callback(self.jobs.discard)
        return future

    def kill_if_overdue(self) -> None:
        if time.monotonic() > self._deadline:
            self._process.kill()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        self._process.stop()

    def _ask(self, job: Callable[..., T], args: tuple[object, ...], cpu_seconds: float) -> T:
        """Pickle writes a page's bytes straight to the pipe, and the process reads them straight into place."""
        with self._lock:
            if self._is_closed:
                raise CascadeError(_ENDED)
            if self._process.has_ended():
                self._process.stop()
                self._process = launch()
        questions, answers = self._process.questions, self._process.answers
        self._began = time.monotonic()
        self._deadline = self._began + cpu_seconds * WALL_FACTOR
        try:
            pickle.dump((job, args, cpu_seconds), questions, pickle.HIGHEST_PROTOCOL)
            questions.flush()
            result, error, trace = pickle.load(answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise _cause_of_death(self._process.stop(), cpu_seconds) from None
        finally:
            self._worked = self.worked
            self._began = self._deadline = math.inf
        if error:
            log.debug("%s", trace)
            raise error
        return cast(T, result)


def _remember(known: dict[K, T], key: K, value: T, most: int) -> None:
    known[key] = value
    if len(known) > most:
        del known[next(iter(known))]


def _cause_of_death(status: int, cpu_seconds: float) -> CascadeError:
    if sys.platform != "win32" and status == -signal.SIGPROF:
        return LimitExceeded(f"reading the page took more than the limit of {cpu_seconds:g} s of CPU time")
    return CascadeError(f"the worker that was reading the page died or hung (exit status {status})")
