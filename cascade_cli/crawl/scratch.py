"""The temporary folder, where a crawl keeps what waits."""

import errno
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def full_folder_explained() -> Iterator[None]:
    """Turns the fault of a temporary database into an OSError that names its folder.

    The outputs and the page store word their own faults, so no other database's comes this far.
    """
    try:
        yield
    except sqlite3.DatabaseError as error:
        advice = "Free some space there, or name another folder in TMPDIR"
        raise OSError(errno.ENOSPC, f"the temporary folder is full ({error}). {advice}", _folder()) from None


def _folder() -> str:
    """Where SQLite puts its temporary files: https://sqlite.org/tempfiles.html, section 5."""
    places = (os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp")
    usable = (
        place for place in places if os.name == "posix" and place and os.access(place, os.W_OK | os.X_OK)
    )
    return next(usable, None) or tempfile.gettempdir()
