"""The memory that bodies may take at once: while they arrive, and until they have been read."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

SMALL_BODY = 128 << 10
"""Every answer may be this large without asking, so small pages never wait for large ones to arrive."""
MAX_ARRIVING = 32 << 20
MAX_UNREAD = 6 << 20
"""For each reader."""


@dataclass(slots=True, eq=False)
class Share:
    """The room of one body."""

    size: int = SMALL_BODY
    wanted: int = 0
    granted: asyncio.Future[None] | None = None
    waited: float = 0.0
    """Seconds spent waiting for room, which are no fault of the server."""


class Room:
    """Large bodies get room in the order in which they first asked for it."""

    def __init__(self) -> None:
        self.readers = 1
        self._large: dict[Share, None] = {}
        self._unread = 0
        self._line = asyncio.Lock()
        self._one_read = asyncio.Event()

    @property
    def crowded(self) -> bool:
        """Whether reading has fallen behind."""
        return self._unread >= MAX_UNREAD * self.readers

    @contextmanager
    def share(self) -> Iterator[Share]:
        share = Share()
        try:
            yield share
        finally:
            if share in self._large:
                del self._large[share]
                self._grant()

    def widen(self, share: Share, size: int) -> bool:
        """Whether the share has that size now. If not, it has once `until_granted` returns."""
        self._large[share] = None
        share.wanted, share.granted = size, asyncio.get_running_loop().create_future()
        self._grant()
        return share.size >= size

    async def until_granted(self, share: Share) -> None:
        with _timed(share):
            if share.granted:
                await share.granted

    async def until_readable(self, share: Share) -> None:
        """Wait before a body is unpacked and handed on."""
        with _timed(share):
            async with self._line:
                while self.crowded:
                    self._one_read.clear()
                    await self._one_read.wait()

    @contextmanager
    def unread(self, size: int) -> Iterator[None]:
        """For the reader of a page, which alone knows when the body is let go."""
        self._unread += size
        try:
            yield
        finally:
            self._unread -= size
            self._one_read.set()

    def _grant(self) -> None:
        """If every large body waits, none would ever end, so the first may pass the limit."""
        free = MAX_ARRIVING - sum(share.size - SMALL_BODY for share in self._large)
        waiting = [share for share in self._large if share.wanted > share.size]
        is_stuck = len(waiting) == len(self._large)
        for share in waiting:
            free -= share.wanted - share.size
            if free < 0 and not is_stuck:
                break
            share.size, is_stuck = share.wanted, False
            if share.granted and not share.granted.done():
                share.granted.set_result(None)


@contextmanager
def _timed(share: Share) -> Iterator[None]:
    clock = asyncio.get_running_loop().time
    began = clock()
    yield
    share.waited += clock() - began
