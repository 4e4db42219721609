"""A list that comes in pages, and the proof that all of it came: what an API and a listing have in common."""

import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from itertools import count

from cascade_cli.core.record import SHORTFALL
from cascade_cli.core.verifier import sample_size, spread
from cascade_cli.fetch.discover.products import Find
from cascade_cli.fetch.discover.site import Gap, Site
from cascade_cli.fetch.messages import Failure

MOST_PASSES = 3
REPEAT_PROBES = 20
REPEATED = Failure("fetch_error", "it repeats an earlier page", transient=True)

_serials = count()

log = logging.getLogger(__name__)


class PagedList(ABC):
    def __init__(self, site: Site, url: str) -> None:
        self._site, self.url = site, url
        self._serial = next(_serials)
        self._addresses: list[str] = []
        """Of the pages that gave products."""
        self._contents: set[int] = set()
        """A hash of each page's products."""
        self._faults: list[Gap] = []
        self._has_moved = False
        """Whether products came or went while it was read."""
        self.total: int | None = None
        """As its latest page states it."""
        self.came = self.places = 0
        """Its products, and the places that they took in its pages: an unsteady order shows some twice."""

    @abstractmethod
    async def _page_again(self, url: str) -> list[Find] | Failure:
        """Return the page's products if some are new, else none."""

    @property
    def has_total(self) -> bool:
        """Whether as many came as it states."""
        return self.total is not None and self.came >= self.total

    @property
    def is_whole(self) -> bool:
        """Whether it was read to a proved end, with nothing missing."""
        return bool(self.came) and not self.gaps()

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing to read again or to report."""
        return len(self._addresses) < 2 and not self._has_moved and not self.gaps()

    def gaps(self, found_elsewhere: int = 0) -> list[Gap]:
        """Return what may be missing, once other sources have made up for so many products."""
        if self.total is None or (self._has_moved and self._faults):
            return self._faults
        came = self.came + found_elsewhere
        counted = [] if self.has_total else [replace(fault, missing=0) for fault in self._faults]
        if came >= self.total:
            return counted
        reason = f"{SHORTFALL} {self.total:,} products, and only {came:,} were found"
        return [*counted, Gap(self.url, Failure("fetch_error", reason), self.total - came)]

    async def skipped(self, *, is_witnessed: bool) -> AsyncIterator[list[Find]]:
        """Yield the products that slid onto a page already read, because earlier ones were deleted meanwhile.

        Some pages are read again, and all if one of those or the total has changed. They are read backwards,
        which no deletion can make skip. `is_witnessed` says that a sitemap names all that was found, and so would
        name those too.
        """
        pages = self._addresses
        if self._has_moved or (self.came < min(self.places, self.total or 0) and not is_witnessed):
            chosen = pages
        elif is_witnessed:
            return
        else:
            size = sample_size(len(pages)) if self.total is None else 1
            chosen = [pages[at] for at in spread(len(pages) - 1, size)]
        for _ in range(MOST_PASSES):
            came, before = self.came, (len(self._contents), self.total)
            for url in reversed(chosen):
                finds = await self._page_again(url)
                if not isinstance(finds, Failure):
                    yield finds
                elif self._has_moved and finds.transient:
                    self._fault(url, finds)
            if self.came == came and (chosen is pages or (len(self._contents), self.total) == before):
                return
            chosen, self._has_moved = pages, True
        self._fault(self.url, Failure("fetch_error", "its pages keep changing while they are read"))

    def _repeats(self, urls: Sequence[str]) -> bool:
        """Return whether a page is an earlier one again, but for a few products that have come or gone."""
        probes = [urls[at] for at in spread(len(urls), REPEAT_PROBES)]
        old = sum(f"{self._serial} {url}" in self._site.listed for url in probes)
        return old > REPEAT_PROBES / 2 or (bool(urls) and hash(frozenset(urls)) in self._contents)

    def _note(self, urls: Sequence[str], total: int | None) -> int:
        """Return how many of a page's products are new to this list."""
        self._contents.add(hash(frozenset(urls)))
        if total:
            self._has_moved |= self.total not in (None, total)
            self.total = total
        new = sum(self._site.listed.add(f"{self._serial} {url}") for url in urls)
        self.came += new
        return new

    def _fault(self, url: str, failure: Failure) -> None:
        log.warning("%s is left out: %s.", url, failure.reason)
        self._site.trouble = self._site.trouble or failure.reason
        self._faults.append(Gap(url, failure, is_told=True))
