"""A listing that the map has a row template for: a record for each row, from page to page."""

import logging
from collections.abc import Iterable

from cascade_cli.core.record import Outcome, Reject, record_in
from cascade_cli.crawl.catalog.scope import Scope
from cascade_cli.crawl.catalog.tally import Tally
from cascade_cli.fetch.discover.ledger import Ledger
from cascade_cli.fetch.discover.listings import ListingPages, tile_finds
from cascade_cli.fetch.discover.products import Find
from cascade_cli.fetch.discover.site import Gap, Site, failure_of
from cascade_cli.fetch.discover.survey import NO_ROW_TEMPLATE, row_key
from cascade_cli.fetch.messages import Failure

log = logging.getLogger(__name__)


class RowListings:
    """One run's. A row that an earlier page gave, as a featured one is on every page, is written once."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._given = Ledger()

    async def read(self, site: Site) -> bool:
        """Return whether a row template is for the page given, whose `site` surveys rows. If so, all are read."""
        first = await site.page(site.url, "start")
        if isinstance(first, Failure):
            if first.status == "error" and first.reason != NO_ROW_TEMPLATE:
                log.warning("%s: %s. Its tiles are read with no map.", site.url, first.reason)
            return False
        if failure := failure_of(first):
            if failure.status == "review":
                await self._tally.conclude(Scope(), [Gap(site.url, failure)], [site.host])
            return failure.status == "review"
        site.adopt(first.url)
        listing, scope, keys = ListingPages(site, first.url, tile_finds), Scope(), Ledger()
        async for finds in listing.pages(first):
            for find in finds:
                keys.add(find.url)
            await self.write(_outcomes(finds), scope)
        async for finds in listing.skipped(is_witnessed=False):
            await self.write(_outcomes(find for find in finds if keys.add(find.url)), scope)
        await self._tally.conclude(scope, listing.gaps(), [site.host])
        return True

    async def write(self, outcomes: Iterable[Outcome], scope: Scope) -> None:
        """Write the rows that are new."""
        new = [outcome for outcome in outcomes if self._given.add(_identity(outcome))]
        for outcome in new:
            scope.add(Find(outcome.url or "", record_in(outcome)))
        due = [outcome for outcome in new if (outcome.url or "") not in self._tally.addresses]
        self._tally.found += len(due)
        await self._tally.products(due)


def _outcomes(finds: Iterable[Find]) -> list[Outcome]:
    rows = ((find.record, find.doubt) for find in finds if find.record)
    return [Reject(record.url, None, "review", doubt, record) if doubt else record for record, doubt in rows]


def _identity(outcome: Outcome) -> str:
    record = record_in(outcome)
    return str((row_key(record), record.price, record.extra)) if record else outcome.url or ""
