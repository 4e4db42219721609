"""Work on pages in other processes, so that no page can hang the crawl or take it down.

A worker is a new interpreter that answers on a pipe. `multiprocessing` would either fork beside running threads,
or run the main module of a program that embeds cascade once more.
"""

import asyncio
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, NoReturn, Self, TypeVar, cast

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, LimitExceeded
from cascade_cli.core.extract import Extraction, extract_document
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.record import Reject

log = logging.getLogger(__name__)

T = TypeVar("T")

CPU_SECONDS = 10
WALL_FACTOR = 12
"""A job may take so many times its CPU limit by the clock: it may be stuck but idle, and Windows has no CPU timer."""
JOBS_FOR_EACH_WORKER = 16
"""One more worker may start after so many jobs, which take about as long as its start."""

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of processes, and an `Extractor` that always answers. Only a long list starts more than one."""

    def __init__(
        self,
        most: int | None,
        thresholds: Thresholds,
        fields: frozenset[str] | None = None,
        verify_every: int = 1,
    ) -> None:
        self.most = most or _cores()
        self.load = 0
        """The pages that are being read or wait to be."""
        self._thresholds, self._fields = thresholds, fields
        # A thread for each worker hands over the next job at once, however busy the event loop is.
        self._threads = ThreadPoolExecutor(self.most)
        self._turns = threading.Semaphore(1)
        self._lock = threading.Lock()
        self._living: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._jobs = 0
        self._closed = False

    def __enter__(self) -> Self:
        """Starts the first worker, which loads while the first page is fetched."""
        self._idle.append(self._take())
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._living):
            worker.process.kill()
        self._threads.shutdown()
        for worker in self._idle:
            worker.stop()

    async def __call__(self, document: Document, map_: Map | None) -> Extraction:
        """What became of the page. One that fails in any way is an `error` reject."""
        answer = await self.run(extract_document, document, map_, self._thresholds, self._fields)
        if isinstance(answer, str):
            return Extraction(Reject(document.url, document.line, "error", answer))
        return answer

    async def run(self, job: Callable[..., T], *args: object) -> T | str:
        """The result of `submit` for one page, or else the reason for a reject."""
        self.load += 1
        try:
            return await asyncio.wrap_future(self.submit(job, *args))
        except CascadeError as error:
            return str(error)
        finally:
            self.load -= 1

    def submit(self, job: Callable[..., T], *args: object, cpu_seconds: float = CPU_SECONDS) -> Future[T]:
        """The result to come of a module's function, run in a worker. Any thread may ask.

        It is a `LimitExceeded` if the time runs out, and a `CascadeError` for any other failure.
        """
        with self._lock:
            self._jobs += 1
            earned, since = divmod(self._jobs, JOBS_FOR_EACH_WORKER)
            if not since and earned < self.most:
                self._turns.release()
        return self._threads.submit(self._ask, job, args, cpu_seconds)

    def _ask(self, job: Callable[..., T], args: tuple[object, ...], cpu_seconds: float) -> T:
        with self._turns:
            worker = self._take()
            try:
                result, error, trace = worker.ask((job, args, cpu_seconds), cpu_seconds * WALL_FACTOR)
            except (EOFError, OSError, pickle.UnpicklingError):
                self._living.discard(worker)
                raise _cause_of_death(worker.stop(), cpu_seconds) from None
            self._idle.append(worker)
        if error:
            log.debug("%s", trace)
            raise error
        return cast(T, result)

    def _take(self) -> "_Worker":
        """The worker that was last in use, or a new one."""
        with self._lock:
            if self._closed:
                raise CascadeError("the run ended before the page was read")
            while self._idle:
                worker = self._idle.pop()
                if worker.process.poll() is None:
                    return worker
                self._living.discard(worker)
                worker.stop()
            self._living.add(worker := _Worker())
            return worker


class _Worker:
    def __init__(self) -> None:
        self.process = launch()
        self._questions = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # so that most pages go in one piece
                fcntl.fcntl(self._questions, fcntl.F_SETPIPE_SZ, 1 << 20)

    def ask(self, question: object, seconds: float) -> tuple[object, CascadeError | None, str]:
        """Pickle writes a page's bytes straight to the pipe, and the worker reads them straight into place."""
        watchdog = threading.Timer(seconds, self.process.kill)
        watchdog.start()
        try:
            pickle.dump(question, self._questions, pickle.HIGHEST_PROTOCOL)
            self._questions.flush()
            return cast(tuple[object, CascadeError | None, str], pickle.load(self._answers))
        finally:
            watchdog.cancel()

    def stop(self) -> int:
        """Its exit status."""
        self.process.kill()
        with suppress(OSError):  # a question that it never read
            self._questions.close()
        self._answers.close()
        return self.process.wait()


def launch() -> "subprocess.Popen[bytes]":
    """A process that runs `serve`. In a group of its own it gets no Ctrl-C, which is for the crawl to handle."""
    command = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)]
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=flags)
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)


def _cause_of_death(status: int, cpu_seconds: float) -> CascadeError:
    if sys.platform != "win32" and status == -signal.SIGPROF:
        return LimitExceeded(f"reading the page took more than the limit of {cpu_seconds:g} s of CPU time")
    return CascadeError(f"the worker that was reading the page died or hung (exit status {status})")


def serve() -> NoReturn:
    """A worker's life. It ends when the crawl's end of the pipe closes, however that comes about."""
    questions, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not pass for an answer
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            job, args, cpu_seconds = pickle.load(questions)
            answers.write(_answer(job, args, cpu_seconds))
            answers.flush()
    os._exit(0)


def _answer(job: Callable[..., object], args: tuple[object, ...], cpu_seconds: float) -> bytes:
    if sys.platform != "win32":  # with no handler the signal ends the process, even inside C code
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        return pickle.dumps((job(*args), None, ""))
    except Exception as error:  # noqa: BLE001 (the one broad catch: a fault costs only its page)
        told = error if isinstance(error, CascadeError) else CascadeError(reason_for(error))
        return pickle.dumps((None, told, traceback.format_exc()))


def reason_for(error: BaseException) -> str:
    """An exception as a reject's reason."""
    if isinstance(error, CascadeError):
        return str(error)
    log.debug("%s", "".join(traceback.format_exception(error)))
    return f"a fault in cascade: {type(error).__name__}: {str(error)[:200]}"
