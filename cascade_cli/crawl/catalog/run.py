"""A catalogue's run: several shops at once, and the pages that are given of one shop in turn."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.listing.alone import read_alone
from cascade_cli.core.record import Outcome, Reject
from cascade_cli.crawl.catalog.settle import Settler
from cascade_cli.crawl.catalog.shop import Shop
from cascade_cli.crawl.catalog.tally import LimitReached, Tally
from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.pages import read_saved
from cascade_cli.crawl.workers import Workers
from cascade_cli.engine.store import MapStore
from cascade_cli.engine.tiers import Tiers
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.discover.survey import survey
from cascade_cli.fetch.fetcher import Fetcher

SHOPS_AT_ONCE = 32

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Plan:
    thresholds: Thresholds
    check: int
    """Product pages to read for each shop and source."""
    maps: MapStore
    workers: int | None


class Run:
    def __init__(self, plan: Plan, tally: Tally) -> None:
        self._plan, self._tally = plan, tally
        self._known = Products()
        self._workers = Workers(plan.workers, plan.thresholds)
        self._turns = asyncio.Semaphore(SHOPS_AT_ONCE)

    async def through(self, entries: Iterable[Entry | Reject], fetcher: Fetcher) -> None:
        shops: dict[str, list[str]] = defaultdict(list)
        try:
            with self._workers:
                self._tally.stop_at_limit()
                for entry in entries:
                    if isinstance(entry, Reject):
                        await self._tally.gap(entry)
                    elif entry.url and entry.host and not entry.file:
                        shops[entry.host].append(entry.url)
                    else:
                        await self._saved_page(entry)
                await self._all(shops, fetcher)
        except LimitReached:
            log.debug("--limit is reached.")

    async def _all(self, shops: dict[str, list[str]], fetcher: Fetcher) -> None:
        tasks = [asyncio.create_task(self._shop(host, urls, fetcher)) for host, urls in shops.items()]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _shop(self, host: str, urls: list[str], fetcher: Fetcher) -> None:
        plan, workers = self._plan, self._workers
        settler = Settler(
            host, Tiers(fetcher, workers), workers, plan.maps.get(host), plan.thresholds, plan.check
        )
        async with self._turns:
            try:
                for url in dict.fromkeys(urls):
                    site = Site(url, fetcher, partial(workers.run, survey))
                    await Shop(site, self._known, settler, self._tally).read()
                    if site.strangers:
                        log.warning("URLs left out for not being %s's: %d.", host, site.strangers)
            finally:
                settler.conclude()

    async def _saved_page(self, entry: Entry) -> None:
        """It is read alone: nothing is checked, and a tile that it leaves open is for review."""
        document, plan = read_saved(entry), self._plan
        if isinstance(document, Reject):
            return await self._tally.gap(document)
        outcomes = await self._workers.run(read_alone, document, plan.maps.get(entry.host), plan.thresholds)
        if isinstance(outcomes, str):
            return await self._tally.gap(Reject(entry.given, None, "error", outcomes))
        return await self._tally.products(filter(self._is_new, outcomes))

    def _is_new(self, outcome: Outcome) -> bool:
        """With no page to ask, only the same address is the same product."""
        url = outcome.url or ""
        is_new = url not in self._known and url not in self._tally.done
        self._known.add(Find(url))
        return is_new
