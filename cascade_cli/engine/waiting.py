"""Pages that wait for a map to be learned or repaired, or for a check. They spill to disk, so memory stays flat."""

import pickle
import sqlite3
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from cascade_cli.core.extract import Extraction
from cascade_cli.core.maps import CORE_FIELDS, Map, Template
from cascade_cli.core.page import Document
from cascade_cli.core.record import Reject, record_in

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA secure_delete = OFF;
CREATE TABLE pages (queue, line, page);
CREATE INDEX by_queue ON pages (queue, line);
"""
_FIRST = "FROM pages WHERE queue = ? ORDER BY line, rowid LIMIT ?"


@dataclass(frozen=True, slots=True)
class Need:
    """What pages that failed alike are waiting for."""

    host: str
    template: str | None = None
    """None if no template applies to them, so that one has to be learned."""
    broken: frozenset[str] = frozenset()
    is_minor: bool = False
    """The template reads them, but for a custom or lesser field, which they may simply not have."""


@dataclass(frozen=True, slots=True)
class Read:
    """A page, and what came of reading it with one version of its host's map."""

    document: Document
    map: Map | None
    extraction: Extraction

    @property
    def template(self) -> Template | None:
        return self.map.named(self.extraction.template) if self.map else None

    @property
    def need(self) -> Need | None:
        """A block page, an article or a sold-out product needs nothing."""
        found, outcome, template = self.extraction, self.extraction.outcome, self.template
        if not found.host:
            return None
        if found.broken:
            broken = frozenset(drift.key for drift in found.drift if drift.key in CORE_FIELDS)
            return Need(found.host, found.template, broken)
        if isinstance(outcome, Reject) and outcome.status != "review":
            return None
        if template is None:
            return None if found.settled else Need(found.host)
        # What a crawl's own locator misses, the readers give. A currency that has changed is no fault.
        missed = [
            drift for drift in found.drift if drift.key != "currency" and not template.yields(drift.key)
        ]
        record = record_in(outcome)
        lacks_a_field = record is not None and None in record.extra.values()
        return Need(found.host, template.name, is_minor=True) if missed or lacks_a_field else None

    @property
    def sort(self) -> Hashable:
        """Pages of one sort are no better samples than each other. One whose price is sure is of another."""
        record = record_in(self.extraction.outcome)
        return record and record.meta.structure_hash, self.extraction.open


class Waiting:
    """Queues in the list's order, in a database that SQLite moves to a temporary file when it outgrows a cache."""

    def __init__(self) -> None:
        self._numbers = count()
        self._queues: dict[Hashable, tuple[int, int]] = {}
        """Each queue's number and length."""

    def count(self, key: Hashable) -> int:
        return self._queues.get(key, (0, 0))[1]

    def put(self, key: Hashable, read: Read) -> int:
        """Return the bytes that the page takes there."""
        queue, length = self._queues.get(key) or (next(self._numbers), 0)
        packed = zstd.compress(pickle.dumps(read), 1)
        row = queue, read.document.line or 0, packed
        self._database.execute("INSERT INTO pages VALUES (?, ?, ?)", row)
        self._queues[key] = queue, length + 1
        return len(packed)

    def first(self, key: Hashable, most: int) -> list[Read]:
        """A queue's first pages, which stay in it."""
        rows = self._database.execute(f"SELECT page {_FIRST}", (self._queues[key][0], most))
        return [_unpacked(page) for (page,) in rows]

    def last(self, key: Hashable) -> Read:
        """The page that was put in a queue last, which stays in it."""
        query = "SELECT page FROM pages WHERE rowid = (SELECT max(rowid) FROM pages WHERE queue = ?)"
        return _unpacked(self._database.execute(query, [self._queues[key][0]]).fetchone()[0])

    def first_lines(self, key: Hashable, most: int) -> list[int]:
        rows = self._database.execute(f"SELECT line {_FIRST}", (self._queues[key][0], most))
        return [line for (line,) in rows]

    def drain(self, key: Hashable, at_once: int) -> Iterator[list[Read]]:
        """A queue's pages, a few at a time. Those that are put meanwhile start a new queue."""
        queue, length = self._queues.pop(key, (0, 0))
        for _ in range(0, length, at_once):
            rows = self._database.execute(f"SELECT rowid, page {_FIRST}", (queue, at_once)).fetchall()
            self._database.executemany("DELETE FROM pages WHERE rowid = ?", (row[:1] for row in rows))
            yield [_unpacked(rows.pop(0)[1]) for _ in range(len(rows))]

    def close(self) -> None:
        if database := self.__dict__.pop("_database", None):
            database.close()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        database = sqlite3.connect("", isolation_level=None)
        database.executescript(_SCHEMA)
        return database


def _unpacked(packed: bytes) -> Read:
    read: Read = pickle.loads(zstd.decompress(packed))
    return read
