"""The temporary folder, where what waits is kept, and what to say when a disk is full."""

import errno
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def temporary_database() -> Iterator[sqlite3.Connection]:
    """Yield a database that moves to the temporary folder as it grows, and that no kill leaves behind."""
    with full_folder_explained(), closing(sqlite3.connect("")) as database:
        yield database


@contextmanager
def full_folder_explained() -> Iterator[None]:
    """Turn the fault of a temporary database into an OSError that names its folder.

    The outputs and the page store word their own faults, so no other database's comes this far.
    """
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise _FullTemporaryFolder(
            errno.ENOSPC, f"the temporary folder is full ({error})", _folder()
        ) from None


def fault_in_words(error: OSError) -> str:
    """Return the file, the cause and, for a full disk, the folder in which to make room."""
    cause = (
        f"{error.filename}: {error.strerror or error}." if error.filename else f"{error.strerror or error}."
    )
    if isinstance(error, _FullTemporaryFolder):
        return f"{cause} Free some space there, or name another folder in TMPDIR."
    if error.errno in (errno.ENOSPC, errno.EDQUOT) or error.strerror == "database or disk is full":
        place = f"in {Path(error.filename).absolute().parent}" if error.filename else "where the output goes"
        return f"{cause} Free some space {place}, or write to another disk."
    return cause


class _FullTemporaryFolder(OSError):
    pass


def _folder() -> str:
    """Where SQLite puts its temporary files: https://sqlite.org/tempfiles.html, section 5."""
    places = (os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp")
    usable = (
        place for place in places if os.name == "posix" and place and os.access(place, os.W_OK | os.X_OK)
    )
    return next(usable, None) or tempfile.gettempdir()
