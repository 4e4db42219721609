"""A listing that the map has a row template for: a record for each row, from page to page."""

import logging
from functools import partial

from cascade_cli.core.addresses import address_of
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.listing.alone import RowPage, read_row_page
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.record import Outcome, record_in
from cascade_cli.crawl.catalog.scope import Scope
from cascade_cli.crawl.catalog.tally import Tally
from cascade_cli.crawl.workers import Workers
from cascade_cli.fetch.discover.ledger import Ledger
from cascade_cli.fetch.discover.listings import MAX_PAGES
from cascade_cli.fetch.discover.products import Find
from cascade_cli.fetch.discover.site import Gap, Site
from cascade_cli.fetch.messages import Failure

log = logging.getLogger(__name__)


class RowListings:
    """One run's. A row that an earlier page gave, as a featured one is on every page, is written once."""

    def __init__(self, workers: Workers, thresholds: Thresholds, tally: Tally) -> None:
        self._workers, self._thresholds, self._tally = workers, thresholds, tally
        self._given = Ledger()

    async def read(self, site: Site, map_: Map | None) -> bool:
        """Return whether a row template is for the page that was given. If so, its whole listing has been read."""
        if map_ is None or not any(template.rows for template in map_.templates):
            return False
        page = await self._page(site, site.url, map_)
        if not isinstance(page, RowPage) or (page.is_of_products and self._is_shop_front(site, map_)):
            return False
        if page.has_tiles:
            log.warning("%s: %s. Its tiles are read with no map.", site.url, page.fault)
            return False
        url, opened, scope, gap = site.url, Ledger(), Scope(), None
        while gap is None:
            opened.add(url)
            if isinstance(page, Failure | None):
                gap = Gap(url, page or Failure("fetch_error", "no row template is meant for it"))
            elif page.fault and not (page.says_empty and url != site.url):
                gap = Gap(url, Failure("review", page.fault))
            elif not await self.write(page.outcomes, scope) or not page.next or page.next in opened:
                break
            elif len(opened) >= MAX_PAGES or not await site.owns(page.next):
                gap = Gap(
                    page.next,
                    Failure("fetch_error", "it is on another site, or past the last page that is read"),
                )
            else:
                url, page = page.next, await self._page(site, page.next, map_)
        await self._tally.gaps([gap] if gap else [], [site.host])
        self._tally.complete += [] if gap else [scope]
        return True

    async def write(self, outcomes: list[Outcome], scope: Scope) -> bool:
        """Write the rows that are new, and return whether there are any."""
        new = [outcome for outcome in outcomes if _identity(outcome) not in self._given]
        for outcome in new:
            self._given.add(_identity(outcome))
            scope.add(Find(outcome.url or "", record_in(outcome)))
        due = [outcome for outcome in new if (outcome.url or "") not in self._tally.addresses]
        self._tally.found += len(due)
        await self._tally.products(due)
        return bool(new)

    def _is_shop_front(self, site: Site, map_: Map) -> bool:
        """A home page stands for the whole shop, though a row template may fit the few products that it shows."""
        examples = (
            str(template.example.get("url")) for template in map_.templates if "url" in template.example
        )
        return address_of(site.url).is_home and not any(address_of(url).is_home for url in examples)

    async def _page(self, site: Site, url: str, map_: Map) -> RowPage | Failure | None:
        found = await site.patiently(url, partial(self._page_once, site, url, map_))
        return found if isinstance(found, RowPage | Failure) else None

    async def _page_once(self, site: Site, url: str, map_: Map) -> RowPage | Failure | None:
        mode, page = site.fetcher.render_mode(url), None
        if mode != "always":
            page = await self._read(await site.fetcher.page(url, origin=site.url), map_)
        if mode == "always" or (mode != "never" and isinstance(page, RowPage) and page.fault):
            rendered = await site.fetcher.render(url, origin=site.url, unfold=True)
            page = await self._read(rendered if isinstance(rendered, Failure) else rendered.document, map_)
        return page

    async def _read(self, document: Document | Failure, map_: Map) -> RowPage | Failure | None:
        if isinstance(document, Failure):
            return document
        page = await self._workers.run(read_row_page, document, map_, self._thresholds)
        if isinstance(page, RowPage) and page.refusal:
            return Failure(page.refusal.status, page.refusal.reason)
        return Failure("error", page) if isinstance(page, str) else page


def _identity(outcome: Outcome) -> str:
    """Return a row's values, with its address unless that is only its page's."""
    record = record_in(outcome)
    if record is None:
        return outcome.url or ""
    url = (record.url or "").removeprefix((record.meta.found_on or "").partition("#")[0] + "#")
    return str((url, record.name, record.price, record.extra))
