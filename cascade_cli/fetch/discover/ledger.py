"""A set and a queue of texts in the temporary folder, so that memory does not grow with the shop."""

import sqlite3
import weakref
from collections.abc import Sequence


class Ledger:
    """Keys, each with a note."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._run("CREATE TABLE notes (key TEXT PRIMARY KEY, note TEXT) WITHOUT ROWID")
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __contains__(self, key: str) -> bool:
        return self.note(key) is not None

    def add(self, key: str, note: str = "") -> bool:
        """Whether the key is new. If it is not, its first note stays."""
        added = self._run("INSERT OR IGNORE INTO notes VALUES (?, ?)", (key, note)).rowcount
        self._count += added
        return bool(added)

    def note(self, key: str) -> str | None:
        row = self._run("SELECT note FROM notes WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def _run(self, statement: str, values: Sequence[object] = ()) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, [_storable(value) for value in values])
        except sqlite3.OperationalError as error:
            advice = "Free some space there, or name another folder in TMPDIR"
            raise OSError(
                None, f"The shop does not fit in the temporary folder ({error}). {advice}"
            ) from None


class Queue(Ledger):
    """A key waits at most once. The lowest rank is taken first, and within a rank the oldest."""

    def __init__(self) -> None:
        super().__init__()
        self._run("CREATE TABLE waiting (rank, turn, key, PRIMARY KEY (rank, turn)) WITHOUT ROWID")

    def put(self, key: str, note: str = "", rank: int = 0) -> None:
        if self.add(key, note):
            self._run("INSERT INTO waiting VALUES (?, ?, ?)", (rank, len(self), key))

    def take(self) -> str | None:
        row = self._run("SELECT rank, turn, key FROM waiting ORDER BY rank, turn LIMIT 1").fetchone()
        if row is None:
            return None
        self._run("DELETE FROM waiting WHERE rank = ? AND turn = ?", row[:2])
        return str(row[2])


def _storable(value: object) -> object:
    """JSON can spell half of a surrogate pair, which SQLite refuses."""
    return (
        value.encode(errors="replace").decode() if isinstance(value, str) and not value.isascii() else value
    )
