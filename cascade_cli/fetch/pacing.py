"""When the next request to a host may start."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

MAX_WAIT = 120.0
"""The longest Retry-After or Crawl-delay that a run sits out, in seconds."""
# The extra gap between requests after a 429 or 503: it doubles with each, and fades with each good answer.
FIRST_PENALTY, MAX_PENALTY, PENALTY_FADE = 0.1, 3.0, 0.8


class Pace:
    """Requests start in order, a gap apart and a few at once; fewer and slower while the host is strained."""

    def __init__(self, delay: float, width: int) -> None:
        self.delay = delay
        self.width = self._full_width = width
        self._penalty = 0.0
        self._last_start = self._paused_until = float("-inf")
        self._under_way = 0
        self._line = asyncio.Lock()
        self._one_ended = asyncio.Event()

    @property
    def gap(self) -> float:
        return self.delay + self._penalty

    @property
    def due(self) -> float:
        return max(self._last_start + self.gap, self._paused_until)

    @asynccontextmanager
    async def turn(
        self, connections: asyncio.Semaphore, in_vain: Callable[[], object]
    ) -> AsyncIterator[None]:
        """A request's turn, with one of the `connections`; or neither, as soon as waiting is `in_vain`."""
        if not await self._start(connections, in_vain):
            yield
            return
        try:
            yield
        finally:
            connections.release()
            self._under_way -= 1
            self._one_ended.set()

    async def _start(self, connections: asyncio.Semaphore, in_vain: Callable[[], object]) -> bool:
        """The connection is taken last, so that a request which only waits for its host holds none."""
        async with self._line:
            while not in_vain():
                if self._under_way >= self.width:
                    self._one_ended.clear()
                    await self._one_ended.wait()
                elif (wait := self.due - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                else:
                    await connections.acquire()
                    if self.due <= time.monotonic():
                        self._last_start = time.monotonic()
                        self._under_way += 1
                        return True
                    connections.release()  # the host asked for a pause meanwhile
            return False

    def slow_down(self, pause: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + pause)
        self._penalty = max(min(2 * self._penalty, MAX_PENALTY), self.delay, FIRST_PENALTY)
        self.width = max(1, self.width // 2)

    def recover(self) -> None:
        self._penalty = self._penalty * PENALTY_FADE if self._penalty > FIRST_PENALTY / 4 else 0.0
        if not self._penalty:
            self.width = min(self.width + 1, self._full_width)
