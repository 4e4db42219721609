"""A product's own page, read as a crawl reads it."""

from dataclasses import replace
from functools import partial

from cascade_cli.core.record import Outcome, Reject
from cascade_cli.core.urls import host_of, is_same_site
from cascade_cli.engine.store import MapStore
from cascade_cli.engine.tiers import Extractor, Tiers
from cascade_cli.engine.variants import VariantFollower
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.messages import Failure


class ProductPages:
    """Of one shop, whose first given page is `site`."""

    def __init__(
        self, site: Site, extract: Extractor, maps: MapStore, follower: VariantFollower | None
    ) -> None:
        self._follower = follower
        self._site, self._extract, self._maps = site, extract, maps
        self._tiers = Tiers(site.fetcher, extract)
        self.width = 2 * site.fetcher.settings.for_host(site.host).per_host
        """How many to ask for at once."""
        self.sampled: dict[str, Outcome] = {}
        """The few that the checks have read, which need not be read again."""

    async def sample(self, url: str) -> Outcome:
        self.sampled[url] = await self.read(url)
        return self.sampled[url]

    async def read(self, url: str) -> Outcome:
        outcome = self.sampled.get(url) or await self._site.patiently(url, partial(self._read, url))
        if isinstance(outcome, Failure):
            return Reject(url, None, outcome.status, outcome.reason)
        return replace(outcome, url=url)

    async def _read(self, url: str) -> Outcome | Failure:
        """A feed may name another site's pages. Those get none of the user's headers."""
        site, host = self._site, host_of(url)
        map_ = self._maps.get(host) or (self._maps.get(site.host) if is_same_site(host, site.host) else None)
        document = site.product_pages.get(url)
        if document is None and site.is_given(url):
            visit = await self._tiers.visit(url, None, map_)
        else:
            found = document or await site.fetcher.sample(url, origin=site.url)
            visit = found if isinstance(found, Failure) else (found, await self._extract(found, map_))
        if isinstance(visit, Failure):
            return visit
        outcome = visit[1].outcome
        followed = self._follower and await self._follower.follow(visit[0], outcome, map_)
        return followed.applied_to(outcome) if followed else outcome
