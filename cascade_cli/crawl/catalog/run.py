"""A catalogue's run: several shops at once, and the pages that are given of one shop in turn."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cascade_cli.core.addresses import language_of
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.listing.alone import read_alone
from cascade_cli.core.maps import Map
from cascade_cli.core.markets import market_of
from cascade_cli.core.page import Page
from cascade_cli.core.record import Outcome, Reject, record_in
from cascade_cli.core.urls import host_of
from cascade_cli.core.verifier import OFFER_FIELDS
from cascade_cli.crawl.catalog.pages import ProductPages
from cascade_cli.crawl.catalog.rows import RowListings
from cascade_cli.crawl.catalog.scope import Scope
from cascade_cli.crawl.catalog.settle import Demands
from cascade_cli.crawl.catalog.shop import Shop
from cascade_cli.crawl.catalog.tally import LimitReached, Tally
from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.pages import read_saved
from cascade_cli.crawl.workers import Workers
from cascade_cli.engine.store import MapStore
from cascade_cli.engine.variants import VariantFollower
from cascade_cli.fetch.discover.feeds import Feed, saved_feed
from cascade_cli.fetch.discover.ledger import KeptPages
from cascade_cli.fetch.discover.patience import Patience
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.discover.survey import survey, survey_rows
from cascade_cli.fetch.fetcher import Fetcher

SHOPS_AT_ONCE = 32

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Setup:
    thresholds: Thresholds
    check: int | None
    """Product pages that must agree with each source of a shop. None leaves that to the source's size."""
    maps: MapStore
    workers: int | None
    fields: frozenset[str] | None
    verify_every: int
    patience: float
    follow_variants: bool


class Run:
    def __init__(self, setup: Setup, tally: Tally) -> None:
        self._setup, self._tally = setup, tally
        self._known = Products()
        compared = setup.fields and setup.fields.union(OFFER_FIELDS, ["variants"])
        self._workers = Workers(setup.workers, setup.thresholds, compared, setup.verify_every)
        self._rows = RowListings(tally)
        self._turns = asyncio.Semaphore(SHOPS_AT_ONCE)

    async def through(self, entries: Iterable[Entry | Reject], fetcher: Fetcher) -> None:
        shops: dict[object, list[str]] = defaultdict(list)
        try:
            with self._workers:
                self._tally.stop_at_limit()
                for entry in entries:
                    if isinstance(entry, Reject):
                        await self._tally.reject(entry)
                    elif entry.url and entry.host and not entry.file:
                        shops[entry.host, language_of(entry.url), *market_of(entry.url).items()].append(
                            entry.url
                        )
                    elif (feed := saved_feed(Path(str(entry.file)))) and (link := feed.first_link()):
                        await self._shop([link], fetcher, feed)
                    else:
                        await self._saved_page(entry)
                await _all(self._shop(urls, fetcher) for urls in shops.values())
        except LimitReached:
            log.debug("--limit is reached.")
        self._tally.close()

    async def _shop(self, urls: list[str], fetcher: Fetcher, feed: Feed | None = None) -> None:
        setup, workers = self._setup, self._workers
        async with self._turns:
            shared = Patience(fetcher, urls[0], setup.patience), KeptPages()
            urls, map_ = list(dict.fromkeys(urls)), setup.maps.get(host_of(urls[0]))
            if not feed and map_ and any(template.rows for template in map_.templates):
                by_rows = partial(workers.run, survey_rows, map_, setup.thresholds)
                urls = [
                    url for url in urls if not await self._rows.read(Site(url, fetcher, by_rows, *shared))
                ]
            sites = [Site(url, fetcher, partial(workers.run, survey), *shared) for url in urls]
            if not sites:
                return
            wanted = setup.fields or _custom_fields(map_)
            follower = (
                VariantFollower(fetcher, workers.submit, setup.thresholds) if setup.follow_variants else None
            )
            demands = Demands(setup.thresholds, setup.check, wanted | {"variants"} if follower else wanted)
            pages = ProductPages(sites[0], workers, setup.maps, follower, self._tally.work)
            await Shop(sites, self._known, pages, demands, self._tally, feed).read()

    async def _saved_page(self, entry: Entry) -> None:
        """It is read alone: nothing is checked, and a tile that it leaves open is for review."""
        document, setup = read_saved(entry), self._setup
        if isinstance(document, Reject):
            return await self._tally.reject(document)
        host = entry.host
        with suppress(CascadeError):  # a page past a limit is refused again below, as a reject
            host = host or Page(document).host
        outcomes = await self._workers.run(read_alone, document, setup.maps.get(host), setup.thresholds)
        if isinstance(outcomes, str):
            return await self._tally.reject(Reject(entry.given, None, "error", outcomes))
        self._tally.incomplete.update(host_of(outcome.url or "") for outcome in outcomes)
        if any(
            record and record.source == "map" and record.meta.found_on for record in map(record_in, outcomes)
        ):
            await self._rows.write(outcomes, Scope())
            return None
        return await self._tally.products(filter(self._is_new, outcomes))

    def _is_new(self, outcome: Outcome) -> bool:
        """With no page to ask, only the same address is the same product."""
        url = outcome.url or ""
        is_new = url not in self._known and url not in self._tally.done
        self._known.add(Find(url))
        return is_new


def _custom_fields(map_: Map | None) -> frozenset[str]:
    templates = (template for template in (map_.templates if map_ else ()) if not template.rows)
    return frozenset(key for template in templates for key in template.custom_keys)


async def _all(jobs: Iterable[Coroutine[None, None, None]]) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
