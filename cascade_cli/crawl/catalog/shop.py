"""One shop in one market: all its products are collected, then each source is checked, and only then written."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from cascade_cli.core.record import Outcome, Record
from cascade_cli.core.urls import host_of
from cascade_cli.core.verifier import Disagreement
from cascade_cli.crawl.catalog.pages import ProductPages
from cascade_cli.crawl.catalog.scope import Scope
from cascade_cli.crawl.catalog.section import Section
from cascade_cli.crawl.catalog.settle import SMALL_SHOP, Demands, Settler
from cascade_cli.crawl.catalog.spool import Spool
from cascade_cli.crawl.catalog.tally import Tally
from cascade_cli.fetch.discover.feeds import Feed
from cascade_cli.fetch.discover.products import Find, Products
from cascade_cli.fetch.discover.site import Site

log = logging.getLogger(__name__)


class _Enough(Exception):
    """As many products are collected as --limit leaves room for."""


class Shop:
    """`sites` has one for each page that is given. A `feed` from a file stands in for the one page."""

    def __init__(
        self,
        sites: Sequence[Site],
        known: Products,
        pages: ProductPages,
        demands: Demands,
        tally: Tally,
        feed: Feed | None = None,
    ) -> None:
        self._known, self._demands, self._tally = known, demands, tally
        self._sections = [Section(site, known, self._admit, feed) for site in sites]
        self._spool, self._scope = Spool(), Scope()
        self._settler = Settler(sites[0].host, self._spool, pages, demands)
        self._hosts = {sites[0].host}
        self._warned = sites[0].fetcher.warned
        self._is_cut = False

    async def read(self) -> None:
        with suppress(_Enough):
            for section in self._sections:
                await section.from_bulk()
        dropped = await self._check("api")
        # Tiles know less of stock than an API does, so they are no substitute for one that errs in that.
        for_prices = bool(dropped and dropped.field != "availability" and not self._settler.is_small)
        with suppress(_Enough):
            for section in () if self._is_cut else self._sections:
                await section.from_listings(for_prices=for_prices)
                await section.from_the_rest()
        for source in ("feed", "listing"):
            await self._check(source)
        async for outcomes in self._settler.outcomes(self._tally.within_limit(self._spool)):
            await self._write(outcomes)
        await self._conclude()
        self._tally.stop_at_limit()

    async def _check(self, source: str) -> Disagreement | None:
        came = len(self._spool) + len(self._tally.done)
        self._settler.is_small = self._demands.check != 0 and came <= SMALL_SHOP and not self._is_cut
        return await self._settler.check(source)

    async def _admit(self, find: Find, site: Site) -> str | None:
        if not await site.owns(find.url):
            return None
        if url := await self._known.address_of(find, site):
            self._spool.offer(find.at(url))
            return url
        self._known.add(find)
        self._scope.add(find)
        done = self._tally.done
        if not (done and await done.address_of(find, site)):
            self._spool.put(find)
            self._tally.found += 1
        if len(self._spool) >= self._tally.room:
            self._is_cut = self._tally.is_cut = True
            raise _Enough
        return find.url

    async def _write(self, outcomes: list[Outcome]) -> None:
        self._hosts.update(host_of(outcome.url or "") or "" for outcome in outcomes)
        await self._tally.products(
            [self._warned(each) for each in outcomes if not self._is_old_address(each)]
        )

    def _is_old_address(self, outcome: Outcome) -> bool:
        """Whether a sitemap's address has only led on to a product that comes under its own."""
        if not isinstance(outcome, Record) or outcome.meta.found_on or outcome.meta.final_url == outcome.url:
            return False
        known = self._known.first_address(outcome.meta.final_url or "")
        if known is None:
            self._known.add(Find(outcome.meta.final_url or ""))
        return known not in (None, outcome.url)

    async def _conclude(self) -> None:
        for section in self._sections:
            if strangers := section.site.strangers:
                log.warning("URLs left out for not being %s's: %d.", section.site.host, strangers)
        if self._is_cut:
            return
        gaps = [gap for section in self._sections for gap in section.gaps()]
        self._scope.is_whole_shop = any(section.is_whole_shop for section in self._sections)
        await self._tally.conclude(self._scope, gaps, self._hosts)
