"""A set, a queue and some pages in the temporary folder, so that memory does not grow with the shop."""

import pickle
import sqlite3
import weakref
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property

from cascade_cli.core.page import Document
from cascade_cli.disk import full_folder_explained

MOST_IN_MEMORY = 200
CACHE_KB = 700
MOST_KEPT_PAGES = 2000


class Ledger:
    """Keys, each with a note. The first few stay in memory, since most ledgers never have more."""

    _TABLE = ""
    """A further table that a subclass needs."""

    def __init__(self) -> None:
        self._few: dict[str, str] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __contains__(self, key: str) -> bool:
        return self.note(key) is not None

    def add(self, key: str, note: str = "") -> bool:
        """Whether the key is new. If it is not, its first note stays."""
        if key in self._few:
            return False
        if len(self._few) < MOST_IN_MEMORY:
            self._few[key] = note
        elif not self._run("INSERT OR IGNORE INTO notes VALUES (?, ?)", (key, note)).rowcount:
            return False
        self._count += 1
        return True

    def note(self, key: str) -> str | None:
        if key in self._few or len(self._few) < MOST_IN_MEMORY:
            return self._few.get(key)
        row = self._run("SELECT note FROM notes WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    @cached_property
    def _db(self) -> sqlite3.Connection:
        database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, database.close)
        notes = "CREATE TABLE notes (key TEXT PRIMARY KEY, note TEXT) WITHOUT ROWID"
        database.executescript(f"PRAGMA cache_size = -{CACHE_KB}; {notes}; {self._TABLE}")
        return database

    def _run(self, statement: str, values: Sequence[object] = ()) -> sqlite3.Cursor:
        with full_folder_explained():
            return self._db.execute(
                statement, [storable(each) if isinstance(each, str) else each for each in values]
            )


class Queue(Ledger):
    """A key waits at most once. The lowest rank is taken first, and within a rank the oldest."""

    _TABLE = "CREATE TABLE waiting (rank, turn, key, PRIMARY KEY (rank, turn)) WITHOUT ROWID"

    def put(self, key: str, note: str = "", rank: int = 0) -> None:
        if self.add(key, note):
            self._run("INSERT INTO waiting VALUES (?, ?, ?)", (rank, len(self), key))

    def take(self) -> str | None:
        first = "SELECT rank, turn, key FROM waiting ORDER BY rank, turn LIMIT 1"
        if not (self and (row := self._run(first).fetchone())):
            return None
        self._run("DELETE FROM waiting WHERE rank = ? AND turn = ?", row[:2])
        return str(row[2])


class Groups(Ledger):
    """Values by key, to be read back with those of one key together."""

    _TABLE = "CREATE TABLE members (place INTEGER, value BLOB)"

    def put(self, key: str, value: bytes) -> None:
        self.add(key, str(len(self)))
        self._run("INSERT INTO members VALUES (?, ?)", (self.note(key), value))

    def in_order(self) -> Iterator[tuple[int, bytes]]:
        """Each value after its key's number. The keys are in the order in which they first came."""
        return self._run("SELECT place, value FROM members ORDER BY place, rowid")


class KeptPages(Ledger):
    """The latest pages that were fetched on the way, so that none is fetched twice."""

    _TABLE = "CREATE TABLE pages (url TEXT UNIQUE, page BLOB)"

    def put(self, url: str, document: Document) -> None:
        row = self._run("REPLACE INTO pages VALUES (?, ?)", (url, zlib.compress(pickle.dumps(document), 1)))
        self._run("DELETE FROM pages WHERE rowid <= ?", ((row.lastrowid or 0) - MOST_KEPT_PAGES,))

    def get(self, url: str) -> Document | None:
        row = self._run("SELECT page FROM pages WHERE url = ?", (url,)).fetchone()
        return pickle.loads(zlib.decompress(row[0])) if row else None


def storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which SQLite refuses."""
    return text if text.isascii() else text.encode(errors="replace").decode()
