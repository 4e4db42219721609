"""What is left of a crawl. The output itself is the state, so the two can never disagree."""

import pickle
import sqlite3
import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from enum import IntEnum

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import Reject, Status
from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.outputs.sink import Row
from cascade_cli.fetch.messages import NOT_REQUESTED

TRIED_AGAIN: frozenset[Status] = frozenset({"fetch_error", "blocked", "disallowed", "error", "bad_input"})
"""Rejects that may come out otherwise next time, or that cost no request to repeat."""
MAX_LINE = 1 << 30


class _State(IntEnum):
    UNTRIED = 0
    FAILED = 1
    REJECTED = 2
    RECORDED = 3


class Earlier:
    """What earlier runs made of each line, and a checksum of its URL: five bytes a line."""

    def __init__(self) -> None:
        self._marks = array("I")
        self._states = bytearray()

    def add(self, row: Row) -> bool:
        """Whether this record or reject stays in the output. Records come first, since they beat a reject."""
        line = row["line"]
        if not 0 < line < MAX_LINE:
            raise CascadeError(f"The output speaks of a line {line}. Crawl without --resume.")
        missing = max(line + 1 - len(self._states), 0)
        self._marks.frombytes(bytes(missing * self._marks.itemsize))
        self._states += bytes(missing)
        if (state := _state_of(row)) > self._states[line]:
            self._states[line], self._marks[line] = state, _mark(row["url"])
        return self.keeps(row)

    def keeps(self, row: Row) -> bool:
        return self._state(row["line"]) == _state_of(row) > _State.FAILED

    def failed(self, line: int | None) -> bool:
        """Whether this line's page was requested before, in vain."""
        return self._state(line) == _State.FAILED

    def remaining(self, inputs: Iterator[Entry | Reject]) -> Iterator[Entry | Reject]:
        """The inputs with no final outcome, the untried ones first.

        The whole list is checked beforehand, so that a changed one is refused before any harm.
        """
        if not any(self._states):
            return inputs
        with ExitStack() as stack:
            spool = stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
            spool.execute("CREATE TABLE inputs (failed, input)")
            rows = ((self.failed(listed.line), pickle.dumps(listed)) for listed in self._undone(inputs))
            spool.executemany("INSERT INTO inputs VALUES (?, ?)", rows)
            stack.pop_all()
        return _unspooled(spool)

    def _undone(self, inputs: Iterable[Entry | Reject]) -> Iterator[Entry | Reject]:
        unmatched = self._states.count(_State.REJECTED) + self._states.count(_State.RECORDED)
        for listed in inputs:
            if self._state(listed.line) <= _State.FAILED:
                yield listed
            elif self._marks[listed.line or 0] == _mark(
                listed.given if isinstance(listed, Entry) else listed.url
            ):
                unmatched -= 1
            else:
                raise _changed(f"line {listed.line} of the list is not the page that the output has for it")
        if unmatched > 0:
            raise _changed(f"the list lacks {unmatched:,} of the lines that the output has")

    def _state(self, line: int | None) -> int:
        return self._states[line] if line and line < len(self._states) else _State.UNTRIED


def _state_of(row: Row) -> _State:
    if "status" not in row:
        return _State.RECORDED
    if row["status"] not in TRIED_AGAIN:
        return _State.REJECTED
    return _State.UNTRIED if row["reason"].startswith(NOT_REQUESTED) else _State.FAILED


def _mark(url: str | None) -> int:
    return zlib.crc32((url or "").strip().encode(errors="replace"))


def _changed(how: str) -> CascadeError:
    return CascadeError(
        f"Cannot resume: {how}. Give the same list (lines may be added at its end), or leave out --resume."
    )


def _unspooled(spool: sqlite3.Connection) -> Iterator[Entry | Reject]:
    with closing(spool):
        for failed in (False, True):
            for (pickled,) in spool.execute(
                "SELECT input FROM inputs WHERE failed = ? ORDER BY rowid", [failed]
            ):
                yield pickle.loads(pickled)
