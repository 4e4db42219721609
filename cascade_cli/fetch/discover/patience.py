"""Asking a shop again after a failure that may pass. A search cannot put a page back in line, as a crawl does."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from cascade_cli.core.urls import joined
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, History, Request

T = TypeVar("T")

FIRST_REST, LONGEST_REST = 1.0, 16.0
RESTS_FOR_A_PAGE = 3
"""After these, the wait goes on only if the home page fails too."""

_RETRY = History(is_retry=True, failed_before=True)


class Patience:
    """`seconds` is how long one shop may be waited for in vain, over all its pages."""

    def __init__(self, fetcher: Fetcher, shop: str, seconds: float) -> None:
        self._fetcher, self._shop = fetcher, shop
        self._left = 0 if fetcher.settings.offline else seconds
        self._counted_until = 0.0

    async def answer(self, url: str, ask: Callable[[], Awaitable[T | Failure]]) -> T | Failure:
        """Return what `ask` gives for this address, at the first try or after some rests."""
        answer, rests = await ask(), 0
        began, allowed = time.monotonic(), self._left
        while isinstance(answer, Failure) and answer.transient:
            left = began + allowed - time.monotonic()
            if left <= 0 or (rests >= RESTS_FOR_A_PAGE and await self._is_up_without(url)):
                answer = await self._again(url, ask) if left > 0 else answer
                break
            await asyncio.sleep(min(FIRST_REST * 2 ** min(rests, 8), LONGEST_REST, left))
            answer, rests = await self._again(url, ask), rests + 1
        if rests and isinstance(answer, Failure):
            now = time.monotonic()
            self._left -= now - max(began, self._counted_until)  # requests that wait together count once
            self._counted_until = now
        return answer

    async def _again(self, url: str, ask: Callable[[], Awaitable[T | Failure]]) -> T | Failure:
        with self._fetcher.history(url, _RETRY), self._fetcher.history(self._shop, _RETRY):
            return await ask()

    async def _is_up_without(self, url: str) -> bool:
        home = Request(joined(self._shop, "/"), origin=self._shop)
        answer = await self._again(url, lambda: self._fetcher.send(home))
        return not (isinstance(answer, Failure) and answer.transient)
