"""The records and the rejects of one run, written in batches."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Self

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import Outcome, Record, Reject
from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.outputs import rejects_beside, sink_for
from cascade_cli.crawl.outputs.database import Database
from cascade_cli.crawl.outputs.sink import Covers, Row, is_stream, partial_mark
from cascade_cli.crawl.outputs.text import JsonLines, json_line
from cascade_cli.crawl.resume import Earlier

STALLED_SECONDS = 1.0
"""How long, after Ctrl-C, the reader of a pipe has to take the last rows."""
_PARTIAL = "The run that wrote this output has not come to its end, so `cascade diff` takes no absence for a removal.\n"


class Writer:
    """An old output is replaced only once there is an input, so a failed start or an empty list does no harm."""

    def __init__(
        self,
        out: Path | None,
        rejects: Path | None,
        format_name: str | None,
        count_kept: Callable[[Row], None],
    ) -> None:
        """`count_kept` gets each row that a resumed run finds done."""
        self._count_kept = count_kept
        out = None if str(out) == "-" else out
        self._out = out if out and not is_stream(out) else None
        self._is_new = not (self._out and self._out.exists())
        self.rejects_path = rejects or rejects_beside(out)
        self._records = sink_for(out, format_name)
        self._rejects = JsonLines(self.rejects_path) if self.rejects_path else None
        if str(rejects) == "-":
            self.rejects_path, self._rejects = None, JsonLines(None)
        self._sinks = [sink for sink in (self._records, self._rejects) if sink]
        self._files = [path for path in (self._out, self.rejects_path) if path and not is_stream(path)]
        self._waiting: deque[Outcome] = deque()
        self._turn = threading.Lock()
        self._failure: OSError | None = None
        self._stack = ExitStack()
        self._is_open = False
        self.earlier = Earlier()
        self.is_partial = False
        """Set it if the run stops early with nothing amiss, as at a --limit."""
        self.covers: Sequence[Covers] = ()
        """Set it to the catalogues that the run has proved complete."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """In a thread, so that Ctrl-C need not wait for a pipe that nobody reads."""
        thread = ThreadPoolExecutor(1)
        closed = thread.submit(self._close, has_ended=kind is None)
        thread.shutdown(wait=False)
        may_stall = len(self._files) < 2
        if wait([closed], STALLED_SECONDS if kind is KeyboardInterrupt and may_stall else None).done:
            closed.result()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def is_open(self) -> bool:
        return self._is_open

    @property
    def resumable(self) -> bool:
        return self._is_open and self._out is not None

    def begin(self, inputs: Iterator[Entry | Reject], *, resume: bool) -> Iterator[Entry | Reject]:
        """Open the files for a list, and give the inputs that still need an outcome."""
        resume = self._prepare(resume=resume)
        inputs = self.earlier.remaining(inputs)
        first = list(islice(inputs, 1))
        if first or resume or self._is_new:
            self._open(resume=resume)
        return chain(first, inputs)

    def open(self, *, resume: bool) -> None:
        """As `begin`, for a run with no list. An output that exists is replaced at the first outcome."""
        resume = self._prepare(resume=resume)
        if resume or self._is_new:
            self._open(resume=resume)

    def add(self, outcome: Outcome) -> None:
        self._waiting.append(outcome)

    def leave_untouched(self, rejects: Sequence[Outcome]) -> None:
        """Print the rejects of a run that gave no product, so that the earlier run's files stay as they are."""
        self.rejects_path = None
        _to_standard_error([reject.to_dict() for reject in rejects])

    def flush(self) -> None:
        """May run in a thread. After one failure it writes no more, so a torn line stays the last."""
        with self._turn:
            if self._failure:
                raise self._failure
            batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
            try:
                if batch and not self._is_open:
                    self._open(resume=False)
                if records := [outcome.to_dict() for outcome in batch if isinstance(outcome, Record)]:
                    self._records.write(records)
                if rejects := [outcome.to_dict() for outcome in batch if isinstance(outcome, Reject)]:
                    self._records.note_rejects(rejects)
                    (self._rejects.write if self._rejects else _to_standard_error)(rejects)
            except OSError as error:
                self._failure = error
                raise

    def _prepare(self, *, resume: bool) -> bool:
        """Whether there is a run to resume, once the files are locked, checked and, if so, read."""
        if resume and not self._out:
            raise CascadeError("--resume needs the file that the crawl was writing. Give it with -o.")
        for path in self._files:
            self._stack.enter_context(_locked(path))
        for sink in self._sinks:
            self._stack.enter_context(closing(sink)).check()
        if not resume or self._is_new:  # rejects with no output beside them are some other crawl's
            return False
        for sink in self._sinks:
            for row in filter(self.earlier.add, sink.written()):
                self._count_kept(row)
        return True

    def _open(self, *, resume: bool) -> None:
        if resume and self._rejects:
            self._rejects.keep_only(self.earlier.keeps)
        if self._out and not isinstance(self._records, Database):
            with suppress(PermissionError):  # a file that may be written, in a folder that may not
                partial_mark(self._out).write_text(_PARTIAL, encoding="utf-8")
        for sink in reversed(self._sinks):  # so that a crash here leaves no old reject beside new records
            sink.open(resume=resume)
        self._is_open = True

    def _close(self, *, has_ended: bool) -> None:
        with self._stack:
            self.flush()
            if not (has_ended and self._is_open):
                return
            if isinstance(self._records, Database):
                self._records.finish(is_partial=self.is_partial, covers=self.covers)
            elif self._out and not self.is_partial:
                partial_mark(self._out).unlink(missing_ok=True)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock lies beside the file, where every crawl finds it. The system frees it however the process ends."""
    from filelock import FileLock, Timeout

    real = path.resolve()
    beside = real.with_name(f".{real.name}.lock")
    held: AbstractContextManager[object]
    try:
        held = FileLock(beside, timeout=0, thread_local=False).acquire()
    except Timeout:
        raise CascadeError(f"Another crawl is writing {path}. Wait, or give -o another name.") from None
    except PermissionError:  # a file that may be written, in a folder that may not
        held = nullcontext()
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                beside.unlink()


def _to_standard_error(rejects: Sequence[Row]) -> None:
    sys.stderr.write("".join(map(json_line, rejects)))
    sys.stderr.flush()
