"""A product's own page, read as a crawl reads it."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import count

from cascade_cli.core.record import Outcome, Reject
from cascade_cli.core.urls import host_of, is_same_site
from cascade_cli.crawl.workers import Workers
from cascade_cli.engine.mender import HostWork
from cascade_cli.engine.store import MapStore
from cascade_cli.engine.tiers import Extractor, Tiers
from cascade_cli.engine.unchecked import Unchecked
from cascade_cli.engine.variants import VariantFollower
from cascade_cli.engine.waiting import Read
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.messages import Failure


class ProductPages:
    """Of one shop, whose first given page is `site`."""

    def __init__(
        self,
        site: Site,
        workers: Workers,
        maps: MapStore,
        follower: VariantFollower | None,
        work: Mapping[str, HostWork],
    ) -> None:
        self._site, self._workers, self._maps, self._follower = site, workers, maps, follower
        extractors: tuple[Extractor, ...] = (workers, workers.in_full)
        self._tiers = {each: Tiers(site.fetcher, each) for each in extractors}
        self._unchecked = Unchecked(workers, confirmed=self._confirm, reread=self._reread, work=work)
        self._tickets = count(1)
        self._urls: dict[int | None, str] = {}
        """By ticket, which travels as the page's line."""
        self._confirmed: list[Read] = []
        self.width = 2 * site.fetcher.settings.for_host(site.host).per_host
        """How many to ask for at once."""
        self.sampled: dict[str, Outcome] = {}
        """The few that the checks have read, which need not be read again."""

    async def sample(self, url: str) -> Outcome:
        """Return the outcome of a full reading, since one cheap source is no check on another."""
        if url not in self.sampled:
            found = await self._visit(url, self._workers.in_full)
            self.sampled[url] = await self._outcome(url, found)
        return self.sampled[url]

    async def read(self, urls: Iterable[str]) -> list[tuple[str, Outcome]]:
        """Return the outcomes that have become final. Those of the fast path come with a later call, or `finish`."""
        ended = await asyncio.gather(*map(self._begin, urls))
        return [*filter(None, ended), *await self._final()]

    async def finish(self) -> list[tuple[str, Outcome]]:
        await self._unchecked.finish()
        return await self._final()

    async def _begin(self, url: str) -> tuple[str, Outcome] | None:
        if url in self.sampled:
            return url, self.sampled[url]
        found = await self._visit(url, self._workers)
        if isinstance(found, Failure) or not found.extraction.plan:
            return url, await self._outcome(url, found)
        self._urls[ticket := next(self._tickets)] = url
        self._unchecked.note(found.extraction)
        self._unchecked.put(replace(found, document=replace(found.document, line=ticket)))
        return None

    def _confirm(self, read: Read) -> None:
        self._confirmed.append(read)

    async def _reread(self, read: Read) -> None:
        self._confirm(read)

    async def _final(self) -> list[tuple[str, Outcome]]:
        reads, self._confirmed = self._confirmed, []
        urls = [self._urls.pop(read.document.line) for read in reads]
        return list(zip(urls, await asyncio.gather(*map(self._outcome, urls, reads)), strict=True))

    async def _outcome(self, url: str, found: Read | Failure) -> Outcome:
        if isinstance(found, Failure):
            return Reject(url, None, found.status, found.reason)
        outcome = found.extraction.outcome
        followed = self._follower and await self._follower.follow(found.document, outcome, found.map)
        return replace(followed.applied_to(outcome) if followed else outcome, url=url)

    async def _visit(self, url: str, extract: Extractor) -> Read | Failure:
        return await self._site.patiently(url, partial(self._read, url, extract))

    async def _read(self, url: str, extract: Extractor) -> Read | Failure:
        """A feed may name another site's pages. Those get none of the user's headers."""
        site, host = self._site, host_of(url)
        map_ = self._maps.get(host) or (self._maps.get(site.host) if is_same_site(host, site.host) else None)
        document = site.product_pages.get(url)
        if document is None and site.is_given(url):
            visit = await self._tiers[extract].visit(url, None, map_)
        else:
            found = document or await site.fetcher.sample(url, origin=site.url)
            visit = found if isinstance(found, Failure) else (found, await extract(found, map_))
        return visit if isinstance(visit, Failure) else Read(visit[0], map_, visit[1])
