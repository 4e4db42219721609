"""What a catalogue has come to so far: each outcome is numbered, counted and written here."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace

from cascade_cli.core.record import Outcome, Record, Reject
from cascade_cli.core.urls import host_of
from cascade_cli.crawl.outputs.sink import Row
from cascade_cli.crawl.writer import Writer
from cascade_cli.fetch.discover.products import Find, Products


class LimitReached(Exception):
    """Ends the run, with nothing amiss."""


class Earlier:
    """What an earlier run has written. The output itself is the state, as it is for a crawl."""

    def __init__(self) -> None:
        self.products = Products()
        self.last_line = 0

    def add(self, row: Row) -> None:
        self.last_line = max(self.last_line, row["line"])
        if row["url"]:
            self.products.add(Find(row["url"]))


class Tally:
    def __init__(
        self,
        writer: Writer,
        count: Callable[[str | None, Outcome], None],
        limit: int | None,
        earlier: Earlier,
    ) -> None:
        self._writer, self._count, self._limit = writer, count, limit
        self._line, self._products = earlier.last_line, len(earlier.products)
        self.done = earlier.products
        self.missing = 0
        """Products that a shop states and that never came, beyond the one reject that says so."""

    def within_limit(self, finds: list[Find]) -> list[Find]:
        return finds if self._limit is None else finds[: max(self._limit - self._products, 0)]

    def stop_at_limit(self) -> None:
        if self._limit is not None and self._products >= self._limit:
            raise LimitReached

    async def products(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if self._limit is None or self._products < self._limit:
                self._products += 1
                self._add(outcome)
        await self._flush()
        self.stop_at_limit()

    async def gap(self, reject: Reject) -> None:
        """A reject that stands for no one product, but for a page of them."""
        if not reject.url or reject.url not in self.done:
            self._add(reject)
            await self._flush()

    def _add(self, outcome: Outcome) -> None:
        self._line += 1
        if isinstance(outcome, Record):
            outcome = replace(outcome, meta=replace(outcome.meta, line=self._line))
        else:
            outcome = replace(outcome, line=self._line)
        self._writer.add(outcome)
        self._count(host_of(outcome.url or ""), outcome)

    async def _flush(self) -> None:
        """In a thread, so that a stalled pipe does not run other shops' fetches into their deadlines."""
        await asyncio.to_thread(self._writer.flush)
