"""From what a shop's sources found to outcomes: a checked source's record, else what the product's page gives."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.listing import outcome_of
from cascade_cli.core.maps import Map
from cascade_cli.core.record import Outcome, Record, Reject
from cascade_cli.crawl.catalog.check import Check
from cascade_cli.engine.tiers import Extractor, Tiers
from cascade_cli.fetch.discover.products import Find
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.messages import Failure


class Settler:
    """For one host, whose checks hold for each of its listings."""

    def __init__(
        self,
        host: str,
        tiers: Tiers,
        extract: Extractor,
        map_: Map | None,
        thresholds: Thresholds,
        pages: int,
    ) -> None:
        self._tiers, self._extract, self._map, self._thresholds = tiers, extract, map_, thresholds
        self._checks = {
            "api": Check(f"The API of {host}", pages),
            "listing": Check(f"What {host} shows on its listings", pages),
        }
        self._checked: dict[str, Outcome] = {}
        """The few pages that the checks have read, which need not be read again."""

    async def trusts(self, finds: list[Find], site: Site) -> bool:
        """Whether the source of these still stands, once it has been checked as far as they allow."""
        source = next((find.record.source for find in finds if find.record), None)
        if source is None:
            return True
        check = self._checks[source]
        await check.run(finds, partial(self._sample, site))
        return not check.is_dropped

    async def outcomes(self, finds: list[Find], site: Site) -> AsyncIterator[list[Outcome]]:
        """Those that need no page first, then the others, as many at a time as the host takes."""
        settled = [(find, self._settled(find)) for find in finds]
        yield [record for _, record in settled if record]
        unsettled = [find for find, record in settled if record is None]
        width = 2 * site.fetcher.settings.for_host(site.host).per_host
        for start in range(0, len(unsettled), width):
            read = (self._by_its_page(find, site) for find in unsettled[start : start + width])
            yield await asyncio.gather(*read)

    def conclude(self) -> None:
        for check in self._checks.values():
            check.conclude()

    def _settled(self, find: Find) -> Record | None:
        outcome = self._as_listed(find)
        if not isinstance(outcome, Record) or (find.is_range and self._checks[outcome.source].doubts_ranges):
            return None
        return outcome

    def _as_listed(self, find: Find) -> Outcome | None:
        if find.record is None or (check := self._checks[find.record.source]).is_dropped:
            return None
        return outcome_of(check.confirmed(find, find.record), find.doubt, self._thresholds)

    async def _by_its_page(self, find: Find, site: Site) -> Outcome:
        outcome = self._checked.get(find.url) or await self._read(find.url, site)
        listed = self._as_listed(find)
        if isinstance(outcome, Record):
            meta = replace(outcome.meta, found_on=find.record.meta.found_on if find.record else None)
            if find.is_range and isinstance(listed, Record) and listed.price == outcome.price:
                meta = replace(meta, warnings=tuple(dict.fromkeys((*meta.warnings, *listed.meta.warnings))))
            return replace(outcome, url=find.url, meta=meta)
        if isinstance(listed, Record) and outcome.status != "gone":
            return listed  # the low end of its range
        guess = outcome.record or (listed.record if isinstance(listed, Reject) else None)
        return replace(outcome, url=find.url, record=guess)

    async def _sample(self, site: Site, url: str) -> Outcome:
        if not await site.owns(url):
            return Reject(url, None, "fetch_error", "it is not this shop's")
        if url not in self._checked:
            self._checked[url] = await self._read(url, site)
        return self._checked[url]

    async def _read(self, url: str, site: Site) -> Outcome:
        if document := site.product_pages.pop(url, None):
            return (await self._extract(document, self._map)).outcome
        visit = await self._tiers.visit(url, None, self._map)
        return (
            Reject(url, None, visit.status, visit.reason) if isinstance(visit, Failure) else visit[1].outcome
        )
