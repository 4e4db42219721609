"""Where maps are kept: a folder that several runs may share, or memory for a cluster's batch."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from cascade_cli.core.bom import text_in
from cascade_cli.core.errors import CascadeError, MapError
from cascade_cli.core.maps import Map

FINGERPRINTS = ".fingerprints.json"
MAX_FILE_BYTES = 8 << 20

Change = Callable[[Map], Map]


def load_map(path: str | os.PathLike[str]) -> Map:
    """Read a map, with the fingerprints beside it if there are any. Raises `MapError`."""
    from cascade_cli.core.maps.files import parse_map

    path = Path(path)
    return _with_notes(parse_map(_text_of(path), str(path)), path)


class MemoryStore:
    """Maps that live as long as the run."""

    def __init__(self, maps: Iterable[Map] = ()) -> None:
        self._maps = {each.host: each for each in maps}

    def get(self, host: str | None) -> Map | None:
        return self._maps.get(host)

    def update(self, host: str, change: Change) -> Map:
        """Apply a change to the host's map, which has no templates if it is new."""
        self._maps[host] = change(self.get(host) or Map(host))
        return self._maps[host]


class MapStore(MemoryStore):
    """A folder of maps. Each is read once, and again before it is changed."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def path(self, host: str) -> Path:
        return self._listed.get(host) or self.folder / f"{host}.json"

    @classmethod
    def checked(cls, folder: Path) -> Self:
        """Raises `MapError` for a malformed map now, before any request is made."""
        store = cls(folder)
        for host in store._listed:
            store.get(host)
        return store

    def get(self, host: str | None) -> Map | None:
        if host in self._listed and host not in self._maps and (found := self._read(host)):
            self._maps[host] = found
        return self._maps.get(host)

    def required(self, host: str) -> Map:
        if (found := self.get(host)) and found.templates:
            return found
        if found:
            raise CascadeError(f"{self.path(host)} has no templates. Make one with `cascade genmap`.")
        raise CascadeError(
            f"There is no {self.path(host)}. Make it with `cascade genmap`, or give --maps DIR."
        )

    def update(self, host: str, change: Change) -> Map:
        """The change is applied, under a lock, to what is on disk now, so no other run's work is lost.

        A file whose meaning is unchanged keeps its bytes. Should the process die between the two files,
        the locators that they disagree on count as a person's, which is the safe side.
        """
        from cascade_cli.core.maps.files import dump_fingerprints, dump_map

        path = self.path(host)
        self.folder.mkdir(parents=True, exist_ok=True)
        with _locked(self.folder):
            old = self._read(host) or _with_notes(Map(host), path)
            new = change(old)
            for file, dump in ((_fingerprints_of(path), dump_fingerprints), (path, dump_map)):
                if dump(new) != dump(old):
                    _write(file, dump(new))
        if new.templates or new.dismissed:
            self._maps[host] = new
        return new

    def _read(self, host: str) -> Map | None:
        return replace(load_map(self.path(host)), host=host) if os.path.lexists(self.path(host)) else None

    @cached_property
    def _listed(self) -> dict[str, Path]:
        """Listed once, so that a million hosts with no map cost neither a look-up nor memory."""
        if self.folder.exists() and not self.folder.is_dir():
            raise CascadeError(f"--maps {self.folder} is a file. Give the folder that holds the maps.")
        files = sorted(self.folder.glob("[!.]*.json"), reverse=True)
        maps = (file for file in files if not file.name.endswith(FINGERPRINTS))
        return {file.stem.lower().removeprefix("www."): file for file in maps}


def _fingerprints_of(path: Path) -> Path:
    return path.with_name(path.stem + FINGERPRINTS)


def _with_notes(map_: Map, path: Path) -> Map:
    from cascade_cli.core.maps.files import with_fingerprints

    beside = _fingerprints_of(path)
    return with_fingerprints(map_, _text_of(beside), str(beside)) if beside.exists() else map_


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise MapError(f"{path} is over {MAX_FILE_BYTES >> 20} MB, which no map is.")
        return text_in(data)
    except OSError as error:
        raise MapError(f"{path}: {error.strerror}.") from None
    except UnicodeError:
        raise MapError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _write(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, whole."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(text.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder itself is locked where the system can do that, so no lock file is left to be checked in."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(folder / ".lock"):
            yield
    else:
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)
