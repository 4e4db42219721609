"""What a catalogue has come to so far: each outcome is numbered, counted and written here."""

import asyncio
import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from cascade_cli.core.record import GAP, Outcome, Record, Reject, only_fields
from cascade_cli.core.urls import host_of
from cascade_cli.crawl.catalog.scope import Scope
from cascade_cli.crawl.outputs.sink import Row
from cascade_cli.crawl.resume import TRIED_AGAIN
from cascade_cli.crawl.writer import Writer
from cascade_cli.engine.mender import HostWork
from cascade_cli.fetch.discover.ledger import Ledger
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Gap

log = logging.getLogger(__name__)


class LimitReached(Exception):
    """Ends the run, with nothing amiss."""


class Earlier:
    """What an earlier run has written. The output itself is the state, as it is for a crawl."""

    def __init__(self) -> None:
        self.products = Products()
        self.addresses = Ledger()
        """As they were written: a map's rows may differ in nothing but a fragment."""
        self.last_line = 0

    def add(self, row: Row) -> None:
        self.last_line = max(self.last_line, row["line"])
        if row["url"]:
            self.products.add(Find(row["url"]))
            self.addresses.add(row["url"])


class Tally:
    def __init__(
        self,
        writer: Writer,
        count: Callable[[str | None, Outcome], None],
        limit: int | None,
        earlier: Earlier,
        fields: frozenset[str] | None,
    ) -> None:
        self._writer, self._count, self._fields = writer, count, fields
        self._line, self.done, self.addresses = earlier.last_line, earlier.products, earlier.addresses
        self._held: list[Outcome] = []
        self.room = (sys.maxsize if limit is None else limit) - len(self.done)
        """How many more products --limit allows."""
        self.found = self.missing = 0
        """Products collected so far; and those that a shop states and that never came, beyond the one reject."""
        self.has_unsized_gap = self.is_cut = False
        self.incomplete: set[str | None] = set()
        """The hosts that have a list whose end was not proved."""
        self.complete: list[Scope] = []
        self.work: dict[str, HostWork] = defaultdict(HostWork)

    def within_limit(self, finds: Iterable[Find]) -> Iterator[Find]:
        return islice(finds, max(self.room, 0))

    def stop_at_limit(self) -> None:
        if self.room <= 0:
            self.is_cut = True
            raise LimitReached

    async def products(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in islice(outcomes, max(self.room, 0)):
            self.room -= 1
            self._writer.add(self._numbered(only_fields(outcome, self._fields)))
        await self._flush()
        self.stop_at_limit()

    async def conclude(self, scope: Scope, gaps: Sequence[Gap], hosts: Iterable[str]) -> None:
        """With no gap the scope is complete. A gap's reject stands for no one product, but for a page of them."""
        if not gaps:
            self.complete.append(scope)
        for gap in gaps:
            failure, is_shortfall = gap.failure, bool(gap.missing)
            if not gap.is_told and failure.status != "not_product":
                log.warning("%s: %s.", gap.url, failure.reason)
            self.incomplete.update(hosts)
            self.missing += max((gap.missing or 0) - 1, 0)
            self.has_unsized_gap |= gap.missing is None
            is_kept = failure.status in TRIED_AGAIN or not gap.is_told
            status = failure.status if is_kept else "fetch_error"
            reason = failure.reason if is_shortfall else f"{GAP}: {failure.reason}"
            await self.reject(Reject(gap.url, None, status, reason))

    async def reject(self, reject: Reject) -> None:
        """Note what is no product's reject. It alone does not replace an earlier run's output."""
        if not reject.url or reject.url not in self.done:
            self._held.append(self._numbered(reject))
            self.incomplete.add(host_of(reject.url or ""))
            await self._flush()

    def close(self) -> None:
        if self._held:
            self._writer.leave_untouched(self._held)
        self._writer.is_partial = self.is_cut
        self._writer.covers = [scope.covers for scope in self.complete]

    def _numbered(self, outcome: Outcome) -> Outcome:
        self._line += 1
        if isinstance(outcome, Record):
            outcome = replace(outcome, meta=replace(outcome.meta, line=self._line))
        else:
            outcome = replace(outcome, line=self._line)
        self._count(host_of(outcome.url or ""), outcome)
        return outcome

    async def _flush(self) -> None:
        """In a thread, so that a stalled pipe does not run other shops' fetches into their deadlines."""
        while self._held and (self._writer.is_open or self._writer.waiting):
            self._writer.add(self._held.pop(0))
        if self._writer.waiting:
            await asyncio.to_thread(self._writer.flush)
