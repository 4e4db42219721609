"""One listing, page by page, until an empty page, its stated total or last page, or its pager proves the end."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from cascade_cli.core.addresses import address_of
from cascade_cli.core.listing.paging import is_later_page, listing_of, page_number, with_filter, with_page
from cascade_cli.fetch.bodies import CUT_OFF
from cascade_cli.fetch.discover.lists import REPEATED, PagedList
from cascade_cli.fetch.discover.products import Find
from cascade_cli.fetch.discover.site import Gap, Site, failure_of
from cascade_cli.fetch.discover.survey import Survey
from cascade_cli.fetch.messages import Failure

MAX_PAGES = 100_000
MOST_FRUITLESS = 2
"""Pages in a row that add nothing: some shops serve the last page for any later number."""
LEAST_FULL_PAGE = 10
"""A listing that shows this many tiles, no pager and no total is asked once for a second page."""

_NO_TILES = Failure("fetch_error", "it shows no products, and does not say that it has none", transient=True)
_NO_SUCH_PAGE = Failure("gone", "it is no page of the listing")
_HOLE = Failure("fetch_error", "it shows no products, though the listing goes on")
_UNREACHED = Failure("fetch_error", "it has further pages that no link leads to; try --render auto")


@dataclass(frozen=True, slots=True)
class _Way:
    """An address that may be a further page."""

    url: str
    is_guess: bool = False
    """No link names it just so, and it need not exist."""


async def tile_finds(page: Survey) -> list[Find]:
    return [Find(each.url, each.record, each.doubt, each.is_range, each.sign) for each in page.listing.tiles]


class ListingPages(PagedList):
    """`finder` gives the products of one page."""

    def __init__(self, site: Site, url: str, finder: Callable[[Survey], Awaitable[list[Find]]]) -> None:
        super().__init__(site, url)
        self._finder, self._start = finder, page_number(url) or 1
        self._links: dict[int | str, _Way] = {}
        self._guesses: list[str] = []
        self._tried: set[int | str] = {_key(url)}
        self._sizes: list[int] = []
        self._promised = 0
        """The pages that its pager counts."""
        self._goes_on = self._is_paged = self._has_tiles = self._is_closed = False
        self._heading = ""

    async def pages(self, first: Survey) -> AsyncIterator[list[Find]]:
        self._heading, self._has_tiles = first.heading, bool(first.listing.tiles)
        self._is_closed = not first.stops_midway
        way: _Way | None = _Way(self.url)
        idle: list[Gap] = []  # linked pages that added nothing
        holes = fruitless = 0
        while way and fruitless < MOST_FRUITLESS:
            ask = partial(self._further, way)
            page = await self._site.patiently(way.url, ask) if self._sizes else first
            if isinstance(page, Failure):
                is_past_the_end = self._is_past_the_end(way, page)
                if not is_past_the_end:
                    self._fault(way.url, page)
                if not way.is_guess:
                    idle += [Gap(way.url, page, is_slight=True)] * is_past_the_end
                    self._bridge(way)
            elif (finds := await self._finder(page)) and self._take(page, finds):
                holes, fruitless = len(idle), 0
                self._follow(page, way)
                yield finds
            elif not self._sizes:
                return
            elif not finds and (way.is_guess or not self._links):
                self._promised, self._goes_on = 0, False  # an empty page ends the list
                if way.is_guess or (page.says_empty and not page.pager.further):
                    break
                # Unless the next has products: a failing shop may draw its listing with none.
                idle, fruitless = [*idle, Gap(way.url, _HOLE, is_slight=True)], fruitless + 1
                self._bridge(way)
            elif (len(self._sizes) > 1 or not way.is_guess) and page_number(way.url) != 1:
                gap = Gap(way.url, REPEATED if finds else _HOLE, is_slight=way.is_guess or first.is_unfolded)
                idle, fruitless = [*idle, gap], fruitless + 1
                self._queue_links(page)
                self._bridge(way)
            way = self._next_way()
        self._conclude(idle, holes)

    async def _further(self, way: _Way) -> Survey | Failure:
        """A page with no tiles is a failure, unless it is plainly the listing's own empty page."""
        page = await self._site.page_once(way.url, "further")
        if isinstance(page, Failure):
            return page
        if page.stops_midway and self._is_closed and not (page.pager.further or page.says_empty):
            return CUT_OFF
        is_same = page.heading.startswith(self._heading) or self._heading.startswith(page.heading or "?")
        if page.listing.tiles:
            return _NO_SUCH_PAGE if way.is_guess and page.heading and not is_same else page
        refusal = failure_of(page)
        if refusal and refusal.status == "blocked":
            return refusal
        is_alike = is_same and (way.is_guess or len(self._sizes) >= self._promised)
        if page.says_empty or (is_alike and not refusal) or (page.doubtful and not self._has_tiles):
            return page
        return _NO_SUCH_PAGE if way.is_guess else refusal or _NO_TILES

    async def _page_again(self, url: str) -> list[Find] | Failure:
        page = await self._site.page(url, "further")
        if isinstance(page, Failure):
            return page
        finds = await self._finder(page)
        return finds if self._note([find.url for find in finds], self._total_on(page)) else []

    def _take(self, page: Survey, finds: list[Find]) -> bool:
        """Return whether the page adds products."""
        if not self._note([find.url for find in finds], self._total_on(page)):
            return False
        self._addresses.append(page.url)
        self._sizes.append(len(finds))
        self.places += len(finds)
        if page.cut:
            self._fault(page.url, Failure("fetch_error", f"the browser did not load all of it: {page.cut}"))
        return True

    def _total_on(self, page: Survey) -> int | None:
        """One that equals the tiles of one page among several counts only those."""
        total, is_alone = page.listing.total, not page.pager.further and page.url == self.url
        is_total = total and not is_later_page(self.url) and (total > len(page.listing.tiles) or is_alone)
        return total if is_total else None

    def _follow(self, page: Survey, way: _Way) -> None:
        """Note where the listing may go on from this page: by its links, else by the usual parameters."""
        self._promised = max(self._promised, page.pager.last - self._start + 1)
        self._goes_on = page.pager.goes_on and not way.is_guess
        self._queue_links(page)
        is_told = self._goes_on or len(self._sizes) < self._promised or self.places < (self.total or 0)
        is_bare = not (self._is_paged or page.is_unfolded or address_of(self.url).is_home)
        may_go_on = is_told or way.is_guess or (is_bare and self._sizes[0] >= LEAST_FULL_PAGE)
        keys = ("page", "p") if is_told and len(self._sizes) == 1 else ("page",)
        number = (page_number(page.url) or 1) + 1
        guesses = dict.fromkeys(with_page(page.url, number, key) for key in keys)
        self._guesses = (
            list(guesses) if may_go_on and not self.has_total and number not in self._tried else []
        )

    def _queue_links(self, page: Survey) -> None:
        """A link that drops the listing's filter gets it back, and one that leaves the listing is not followed."""
        self._is_paged |= bool(page.pager.further)
        for link in map(self._site.in_market, page.pager.further):
            url = with_filter(link, self.url)
            number, is_elsewhere = page_number(url), listing_of(url)[0] != listing_of(page.url)[0]
            if url != link and (self.has_total or listing_of(url) == listing_of(self.url)) and not number:
                continue
            if is_elsewhere and (self.has_total or (len(self._sizes) > 1 and page_number(page.url))):
                url = with_page(page.url, (page_number(page.url) or 1) + 1)
            is_earlier = self._start > 1 and (number or 0) < self._start
            if _key(url) not in self._tried and not is_earlier and not (url != link and self.has_total):
                self._links.setdefault(_key(url), _Way(url, is_guess=url != link))

    def _next_way(self) -> _Way | None:
        """A page that only a cursor names comes first, then the lowest number, then a guess."""
        if len(self._tried) > MAX_PAGES:
            self._fault(self.url, Failure("error", f"only {MAX_PAGES:,} pages of a listing are read"))
            return None
        if self._links:
            way = self._links.pop(min(self._links, key=lambda key: key if isinstance(key, int) else -1))
            self._guesses.clear()
        elif self._guesses:
            way = _Way(self._guesses.pop(0), is_guess=True)
        else:
            return None
        self._tried.add(_key(way.url))
        return way

    def _is_past_the_end(self, way: _Way, failure: Failure) -> bool:
        """Return whether it is an answer such as 404, to a guess or after a short page."""
        is_last = self._ends_short and len(self._sizes) >= self._promised
        return not failure.is_trouble and (way.is_guess or (is_last and failure.http_status is not None))

    def _bridge(self, way: _Way) -> None:
        """Try the page after one that gave nothing, in case no link leads there."""
        number = page_number(way.url)
        is_open = number and number + 1 not in self._tried and not self.has_total
        self._guesses = [with_page(way.url, number + 1)] if number and is_open else []

    def _conclude(self, idle: list[Gap], holes: int) -> None:
        """The first `holes` of the idle pages were followed by one with products."""
        is_short_of_pages = len(self._sizes) < self._promised
        if is_short_of_pages or not self._promised:
            at_the_end = [] if self._ends_short and not is_short_of_pages else idle[holes:]
            for gap in (*idle[:holes], *(gap for gap in at_the_end if not gap.is_slight)):
                self._fault(gap.url, gap.failure)
        if (self._goes_on or is_short_of_pages) and not self._faults and self.total is None:
            self._faults.append(Gap(self.url, _UNREACHED, is_slight=address_of(self.url).is_home))

    @property
    def _ends_short(self) -> bool:
        return self._sizes[-1] < self._sizes[0]


def _key(url: str) -> int | str:
    """What the spellings of one page's address share."""
    number = page_number(url)
    return url if number is None else number
