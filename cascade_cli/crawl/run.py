"""The run loop: read the list, give each host its turns, and see that every input ends exactly once."""

import asyncio
import errno
import queue
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, closing, suppress
from dataclasses import replace
from typing import Protocol

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import Outcome, Reject, line_of
from cascade_cli.crawl.backlog import Backlog, Failures, Turn
from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.patience import Attempt
from cascade_cli.crawl.serving import reason_for
from cascade_cli.crawl.writer import Writer
from cascade_cli.disk import full_folder_explained
from cascade_cli.engine.mender import HostWork
from cascade_cli.fetch.messages import Failure, Standing

FLUSH_SECONDS = 0.1
MAX_UNWRITTEN = 2000
"""Outcomes that may wait for a slow reader of the output before the crawl waits too."""
READ_AHEAD = 1000

_FATAL = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENOTCONN})
"""A full disk, too many open files or a lost cluster is no page's fault. It ends the run, for `--resume` to finish."""

Emit = Callable[[Outcome], None]


class Runner(Protocol):
    """Where pages are read: on this machine, or on a cluster."""

    slots: int
    """Batches under way at once, over all hosts."""
    batch_size: int

    @property
    def work(self) -> Mapping[str, HostWork]: ...

    def running(self) -> AbstractAsyncContextManager[None]: ...

    def standing(self, lane: str) -> Standing:
        """When and how widely this lane may go on. Its `width` counts batches."""

    def forget(self, lane: str) -> None:
        """The lane has no more pages."""

    def congested(self) -> bool:
        """Whether fetching has run ahead of reading."""

    async def crawl(self, attempts: Sequence[Attempt]) -> Failures:
        """The pages that could not be fetched. The others' outcomes are emitted, as late as `finish`."""

    async def finish(self) -> None: ...


class Run:
    def __init__(self, writer: Writer, count: Callable[[str | None, Outcome], None], patience: float) -> None:
        """`patience` is the seconds that the run waits for a host in trouble, once no other is left."""
        self.listed = 0
        self._writer, self._count, self._patience = writer, count, patience
        self._under_way: dict[int | None, Entry] = {}
        self._tasks: dict[asyncio.Task[Failures], Turn] = {}
        self._ended: list[asyncio.Task[Failures]] = []
        self._wake = asyncio.Event()

    def emit(self, outcome: Outcome) -> None:
        if entry := self._under_way.pop(line_of(outcome), None):
            self._end(entry.host, _as_listed(outcome, entry))

    async def through(self, inputs: Iterator[Entry | Reject], runner: Runner, *, resume: bool) -> None:
        async with runner.running():
            with full_folder_explained():
                reader = _Reader(self._writer.begin(inputs, resume=resume), self._wake)
                await self._crawl(reader, runner)
        if reader.error:
            raise reader.error

    async def _crawl(self, reader: "_Reader", runner: Runner) -> None:
        flusher = asyncio.create_task(self._keep_flushing())
        try:
            await self._take_turns(reader, runner, flusher)
            await runner.finish()
            for entry in list(self._under_way.values()):
                self._reject(entry, Failure("error", "a fault in cascade: the page got no outcome"))
        finally:
            self._under_way.clear()  # if the run is cut short, they are left to --resume
            for task in (tasks := [flusher, *self._tasks]):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _take_turns(self, reader: "_Reader", runner: Runner, flusher: asyncio.Task[None]) -> None:
        with closing(Backlog(runner.slots, runner.standing, self._patience)) as backlog:
            while backlog or not reader.ended:
                await self._wake.wait()
                self._wake.clear()
                if flusher.done():
                    flusher.result()
                while self._ended:
                    lane = self._settle(self._ended.pop(0), backlog)
                    if reader.ended and lane not in backlog:
                        runner.forget(lane)
                if self._writer.waiting < MAX_UNWRITTEN:
                    self._admit(reader.arrived(), backlog)
                    self._start_turns(backlog, runner)

    def _admit(self, arrived: Sequence[Entry | Reject], backlog: Backlog) -> None:
        self.listed += len(arrived)
        attempts = []
        for listed in arrived:
            if isinstance(listed, Reject):
                self._end(None, listed)
            else:
                attempts.append(Attempt(listed, self._writer.earlier.failed(listed.line)))
        if attempts:
            backlog.add(attempts)

    def _start_turns(self, backlog: Backlog, runner: Runner) -> None:
        while not runner.congested() and (turn := backlog.take(runner.batch_size)):
            attempts = (*turn.attempts, *(attempt for attempt, _ in turn.given_up))
            self._under_way |= {attempt.entry.line: attempt.entry for attempt in attempts}
            if turn.given_up:
                self._release(turn, [], backlog)
                self._wake.set()
                return  # so that the rejects are written as fast as they are made
            task = asyncio.create_task(runner.crawl(turn.attempts))
            task.add_done_callback(self._turn_ended)
            self._tasks[task] = turn

    def _turn_ended(self, task: asyncio.Task[Failures]) -> None:
        self._ended.append(task)
        self._wake.set()

    def _settle(self, task: asyncio.Task[Failures], backlog: Backlog) -> str:
        """The lane of a turn that has ended, once its failures are rejected or put back."""
        turn, error = self._tasks.pop(task), task.exception()
        if isinstance(error, sqlite3.DatabaseError) or (isinstance(error, OSError) and error.errno in _FATAL):
            raise error
        if error:
            fault = Failure("error", reason_for(error))
            self._release(turn, [(attempt, fault) for attempt in turn.attempts], backlog)
        else:
            self._release(turn, task.result(), backlog)
        return turn.lane

    def _release(self, turn: Turn, failures: Failures, backlog: Backlog) -> None:
        final, put_back = backlog.release(turn, failures)
        for attempt, failure in final:
            self._reject(attempt.entry, failure)
        for attempt in put_back:
            del self._under_way[attempt.entry.line]

    def _reject(self, entry: Entry, failure: Failure) -> None:
        self.emit(Reject(entry.given, entry.line, failure.status, failure.reason))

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
            with full_folder_explained():
                for listed in inputs:
                    self._queue.put(listed)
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
    if isinstance(outcome, Reject) and outcome.status == "review" and entry.file:
        outcome = replace(outcome, file=entry.file.encode(errors="replace").decode())
    if outcome.url == entry.given and not entry.input:
        return outcome
    if isinstance(outcome, Reject) and outcome.record:
        outcome = replace(outcome, record=replace(outcome.record, url=entry.given, input=entry.input))
    return replace(outcome, url=entry.given, input=entry.input)
