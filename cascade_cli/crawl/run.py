"""The run loop: read the list, give each host its turns, and see that every input ends exactly once."""

import asyncio
import errno
import queue
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import Outcome, Record, Reject
from cascade_cli.crawl.backlog import Backlog
from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.workers import reason_for
from cascade_cli.crawl.writer import Writer
from cascade_cli.engine.mender import HostWork

FLUSH_SECONDS = 0.1
MAX_UNWRITTEN = 2000
"""Outcomes that may wait for a slow reader of the output before the crawl waits too."""
READ_AHEAD = 1000

_FATAL = frozenset({errno.ENOSPC, errno.EDQUOT, errno.ENOTCONN})
"""A full disk or a lost cluster is no page's fault. It ends the run, and `--resume` does those pages."""

Emit = Callable[[Outcome], None]


class Runner(Protocol):
    """Where pages are read: on this machine, or on a cluster."""

    slots: int
    """Batches under way at once, over all hosts."""
    batch_size: int

    @property
    def work(self) -> Mapping[str, HostWork]: ...

    def running(self) -> AbstractAsyncContextManager[None]: ...

    def width(self, lane: str) -> int:
        """Batches under way at once in this lane."""

    def congested(self) -> bool:
        """Whether fetching has run ahead of reading."""

    async def crawl(self, entries: Sequence[Entry]) -> None:
        """An outcome may be emitted later, as late as `finish`."""

    async def finish(self) -> None: ...


class Run:
    def __init__(self, writer: Writer, count: Callable[[str | None, Outcome], None]) -> None:
        self.listed = 0
        self._writer = writer
        self._count = count
        self._under_way: dict[int | None, Entry] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._wake = asyncio.Event()
        self._fatal: OSError | None = None

    def emit(self, outcome: Outcome) -> None:
        line = outcome.meta.line if isinstance(outcome, Record) else outcome.line
        if entry := self._under_way.pop(line, None):
            self._end(entry.host, _as_listed(outcome, entry))

    async def through(self, inputs: Iterator[Entry | Reject], runner: Runner, *, resume: bool) -> None:
        async with runner.running():
            reader = _Reader(self._writer.begin(inputs, resume=resume), self._wake)
            flusher = asyncio.create_task(self._keep_flushing())
            try:
                await self._take_turns(reader, runner, flusher)
                await runner.finish()
            finally:
                for task in (tasks := [flusher, *self._tasks]):
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
        self._reject(list(self._under_way.values()), "a fault in cascade: the page got no outcome")
        if reader.error:
            raise reader.error

    async def _take_turns(self, reader: "_Reader", runner: Runner, flusher: asyncio.Task[None]) -> None:
        with Backlog(runner.slots, runner.width) as backlog:
            while backlog or self._fatal or not reader.ended:
                await self._wake.wait()
                self._wake.clear()
                if flusher.done():
                    flusher.result()
                if self._fatal:
                    raise self._fatal
                if self._writer.waiting < MAX_UNWRITTEN:
                    self._admit(reader.arrived(), backlog)
                    self._start_turns(backlog, runner)

    def _admit(self, arrived: Sequence[Entry | Reject], backlog: Backlog) -> None:
        self.listed += len(arrived)
        backlog.add([each for each in arrived if isinstance(each, Entry)])
        for each in arrived:
            if isinstance(each, Reject):
                self._end(None, each)

    def _start_turns(self, backlog: Backlog, runner: Runner) -> None:
        while not runner.congested() and (turn := backlog.take(runner.batch_size)):
            lane, entries = turn
            self._under_way |= {entry.line: entry for entry in entries}
            task = asyncio.create_task(runner.crawl(entries))
            task.add_done_callback(partial(self._turn_ended, backlog, lane, entries))
            self._tasks.add(task)

    def _turn_ended(
        self, backlog: Backlog, lane: str, entries: list[Entry], task: asyncio.Task[None]
    ) -> None:
        self._tasks.discard(task)
        backlog.release(lane)
        self._wake.set()
        error = None if task.cancelled() else task.exception()
        if isinstance(error, OSError) and error.errno in _FATAL:
            self._fatal = error
        elif error:
            self._reject(entries, reason_for(error))

    def _reject(self, entries: Sequence[Entry], reason: str) -> None:
        for entry in entries:
            self.emit(Reject(entry.given, entry.line, "error", reason))

    def _end(self, host: str | None, outcome: Outcome) -> None:
        self._writer.add(outcome)
        self._count(host, outcome)

    async def _keep_flushing(self) -> None:
        """In a thread, so that a stalled pipe does not run the fetches under way into their deadlines."""
        thread = ThreadPoolExecutor(1)
        try:
            while True:
                await asyncio.sleep(FLUSH_SECONDS)
                await asyncio.get_running_loop().run_in_executor(thread, self._writer.flush)
                self._wake.set()
        finally:
            self._wake.set()
            thread.shutdown(wait=False)


class _Reader:
    """Reads the list in a thread, since standard input may keep it waiting."""

    def __init__(self, inputs: Iterator[Entry | Reject], wake: asyncio.Event) -> None:
        self.error: Exception | None = None
        self._queue: queue.Queue[Entry | Reject] = queue.Queue(READ_AHEAD)
        self._read_all = False
        self._wake, self._loop = wake, asyncio.get_running_loop()
        threading.Thread(target=self._read, args=(inputs,), daemon=True).start()

    @property
    def ended(self) -> bool:
        return self._read_all and self._queue.empty()

    def arrived(self) -> list[Entry | Reject]:
        return [self._queue.get() for _ in range(self._queue.qsize())]

    def _read(self, inputs: Iterator[Entry | Reject]) -> None:
        self.error = CascadeError("The list could not be read to its end.")
        try:
            for each in inputs:
                self._queue.put(each)
                if self._queue.qsize() in (1, READ_AHEAD):
                    self._notify()
            self.error = None
        except (CascadeError, OSError) as error:
            self.error = error
        finally:
            self._read_all = True
            self._notify()

    def _notify(self) -> None:
        with suppress(RuntimeError):  # the run is over
            self._loop.call_soon_threadsafe(self._wake.set)


def _as_listed(outcome: Outcome, entry: Entry) -> Outcome:
    """The outcome with the list's own spelling of the URL and its kept columns, so that it joins back."""
    if outcome.url == entry.given and not entry.input:
        return outcome
    if isinstance(outcome, Reject) and outcome.record:
        outcome = replace(outcome, record=replace(outcome.record, url=entry.given, input=entry.input))
    return replace(outcome, url=entry.given, input=entry.input)
