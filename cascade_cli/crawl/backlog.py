"""The inputs that wait, on disk, and whose turn is next.

A list may be sorted by host, so it is read to its end however slow the first host is.
"""

import pickle
import sqlite3
from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from typing import Self

from cascade_cli.crawl.inputs import Entry

SAVED = ""
"""The lane of saved pages. Every host has a lane of its own."""


class Backlog:
    """Lanes take turns. A lane gets a second slot only while half of all slots are free, so that slow hosts
    cannot gather them all."""

    def __init__(self, slots: int, width: Callable[[str], int]) -> None:
        self._slots = slots
        self._width = width
        self._waiting: Counter[str] = Counter()
        self._busy: Counter[str] = Counter()
        self._in_use = 0
        # Ordered sets of the lanes that may start: those with nothing under way, and the others.
        self._idle: OrderedDict[str, None] = OrderedDict()
        self._roomy: OrderedDict[str, None] = OrderedDict()
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE waiting (lane, line, entry, PRIMARY KEY (lane, line)) WITHOUT ROWID")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.OperationalError):
            advice = "Free some space there, or name another folder in TMPDIR"
            raise OSError(
                None, f"The list does not fit in the temporary folder ({error}). {advice}"
            ) from None

    def __bool__(self) -> bool:
        """Whether anything waits or is under way."""
        return bool(self._waiting or self._busy)

    def add(self, entries: Sequence[Entry]) -> None:
        rows = [(lane_of(entry), entry.line, pickle.dumps(entry)) for entry in entries]
        self._db.executemany("INSERT INTO waiting VALUES (?, ?, ?)", rows)
        for lane, count in Counter(row[0] for row in rows).items():
            self._waiting[str(lane)] += count
            self._offer(str(lane))

    def take(self, most: int) -> tuple[str, list[Entry]] | None:
        """The next lane and its first entries, if a slot is free. `release` must follow."""
        ready = self._idle or (self._roomy if self._in_use < self._slots // 2 else None)
        if not ready or self._in_use >= self._slots:
            return None
        lane, _ = ready.popitem(last=False)
        query = "SELECT entry FROM waiting WHERE lane = ? ORDER BY line LIMIT ?"
        rows = self._db.execute(query, (lane, most))
        entries = [pickle.loads(entry) for (entry,) in rows]
        self._db.execute("DELETE FROM waiting WHERE lane = ? AND line <= ?", (lane, entries[-1].line))
        _lower(self._waiting, lane, len(entries))
        self._busy[lane] += 1
        self._in_use += 1
        self._offer(lane)
        return lane, entries

    def release(self, lane: str) -> None:
        _lower(self._busy, lane, 1)
        self._in_use -= 1
        self._offer(lane)

    def _offer(self, lane: str) -> None:
        if self._waiting[lane] and not self._busy[lane]:
            self._roomy.pop(lane, None)
            self._idle[lane] = None
        elif self._waiting[lane] and self._busy[lane] < self._width(lane):
            self._roomy[lane] = None


def lane_of(entry: Entry) -> str:
    return SAVED if entry.file else entry.host or SAVED


def _lower(counts: Counter[str], lane: str, by: int) -> None:
    counts[lane] -= by
    if not counts[lane]:
        del counts[lane]
