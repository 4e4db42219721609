"""For `probe`: what a page and a few requests tell of its site."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from cascade_cli.core.addresses import address_of, product_address, shop_root
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.extract import extract_page
from cascade_cli.core.listing import read_listing
from cascade_cli.core.listing.grid import grid_of
from cascade_cli.core.listing.paging import pager_of
from cascade_cli.core.markets import in_market, market_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import listing_catalogue, shop_catalogues
from cascade_cli.core.record import Outcome, Record, Reject, record_in
from cascade_cli.core.technologies import Technology, leading, technologies
from cascade_cli.core.urls import joined
from cascade_cli.fetch.discover import sitemaps
from cascade_cli.fetch.discover.bulk import first_served
from cascade_cli.fetch.discover.indexes import USUAL_SITEMAPS
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.hops import Journal
from cascade_cli.fetch.messages import Request, Response
from cascade_cli.fetch.targets import target_of
from cascade_cli.learn.draft.rows import rows_selector

MOST_REQUESTS = 8


@dataclass(frozen=True, slots=True)
class Redirect:
    url: str
    status: int
    to: str


@dataclass(frozen=True, slots=True)
class RobotsFacts:
    exists: bool
    allowed: bool
    delay: float | None
    signals: dict[str, str]


@dataclass(frozen=True, slots=True)
class BulkFacts:
    name: str
    url: str
    total: int | None
    page_size: int
    start: str
    """What to give `catalog`."""


@dataclass(frozen=True, slots=True)
class ListingFacts:
    rows: str | None
    """A selector; None if the products are in the page's data alone."""
    count: int
    next: str | None
    total: int | None


@dataclass(frozen=True, slots=True)
class SiteFacts:
    """What needs a request is None for a saved page."""

    platform: str | None = None
    framework: str | None = None
    status: int | None = None
    redirects: Sequence[Redirect] | None = None
    protection: str | None = None
    """The bot protection, else the CDN."""
    robots: RobotsFacts | None = None
    sitemaps: Sequence[str] | None = None
    bulk: BulkFacts | None = None
    needs_render: bool | None = None
    """None behind a wall."""
    listing: ListingFacts | None = None
    evidence: Sequence[Technology] = ()
    requests: int = 0


def way_to(url: str | None, journal: Journal) -> tuple[list[Redirect], Response | None]:
    """Return the redirects that led from a URL to its page, and the last answer. The journal has no other page yet."""
    answers = {at: answer for at, answer in journal.hops if isinstance(answer, Response)}
    redirects: list[Redirect] = []
    here = target.url if url and (target := target_of(url)) else ""
    while (answer := answers.pop(here, None)) and (location := journal.moves.get(here, "")) in answers:
        redirects.append(Redirect(here, answer.status, location))
        here = location
    return redirects, answer


def facts_of_page(
    page: Analysis | None, answer: Response | None, outcome: Outcome, *, is_listing: bool
) -> SiteFacts:
    """Return what needs no further request. `page` is as it was fetched, before any rendering."""
    is_wall = isinstance(outcome, Reject) and outcome.status == "blocked"
    headers = answer.headers if answer else {}
    try:
        found = technologies(page.parsed if page else None, headers, is_wall=is_wall)
    except LimitExceeded:
        found = technologies(None, headers, is_wall=is_wall)
    platform, framework = leading(found, "platform"), leading(found, "framework") or leading(found, "state")
    front = next((each for role in ("protection", "cdn") for each in found if each.role == role), None)
    facts = SiteFacts(
        platform=platform.id if platform else None,
        framework=framework.id if framework else None,
        status=answer.status if answer else None,
        protection=front.id if front else None,
        evidence=found,
    )
    with suppress(LimitExceeded):
        if page and not is_wall:
            facts = replace(facts, needs_render=_needs_render(page, outcome, is_listing=is_listing))
    return facts


def _needs_render(page: Analysis, outcome: Outcome, *, is_listing: bool) -> bool:
    """Return whether the page is a shell, or lacks the price or the tiles that it had once rendered."""
    if is_listing:
        return not read_listing(page).tiles
    plain = extract_page(page, None, Thresholds())[0]
    guess = record_in(plain.outcome)
    is_drawn = (
        isinstance(outcome, Record) and outcome.price is not None and outcome.source not in ("api", "map")
    )
    return plain.shell or (is_drawn and (guess is None or guess.price is None))


def listing_facts(page: Analysis) -> ListingFacts:
    listing, cards = read_listing(page), grid_of(page.view)
    rows = rows_selector(page, [card.node for card in cards]) if cards else None
    pager = pager_of(page.view, {product_address(tile.url) for tile in listing.tiles})
    return ListingFacts(rows, len(listing.tiles), next(iter(pager.further), None), listing.total)


async def with_requests(facts: SiteFacts, url: str, page: Analysis | None, fetcher: Fetcher) -> SiteFacts:
    """Return the facts with robots.txt, the bulk source and the sitemaps. With no `page`, the shop has refused us."""
    robots, named = await fetcher.robots(url), await fetcher.sitemaps(url)
    assert robots, "the URL has been fetched"
    told = RobotsFacts(robots.exists, not robots.refusal(url), robots.delay or None, robots.signals)
    facts = replace(facts, robots=told, sitemaps=named)
    if page is None:
        return facts
    bulk = await _bulk(facts, url, page, fetcher)
    return replace(
        facts,
        platform=facts.platform or (bulk.name if bulk else None),
        bulk=bulk,
        sitemaps=named or await _usual_sitemap(url, fetcher),
    )


async def _bulk(facts: SiteFacts, url: str, page: Analysis, fetcher: Fetcher) -> BulkFacts | None:
    """Return a listing's own catalogue, else the whole shop's in the page's market."""
    home = url if address_of(url).is_home else shop_root(url)
    own = listing_catalogue(url, page.parsed) if facts.listing else None
    whole = shop_catalogues(home, page.parsed)
    known = [each for each in [*filter(None, [own]), *whole] if facts.platform in (None, each.name.lower())]
    if not (bulk := await first_served(Site(url, fetcher), known)):
        return None
    found = bulk.catalogue
    return BulkFacts(
        found.name.lower(),
        found.address(1),
        bulk.total,
        found.page_size,
        url if found is own else in_market(home, market_of(url)),
    )


async def _usual_sitemap(url: str, fetcher: Fetcher) -> list[str]:
    for name in USUAL_SITEMAPS:
        answer = await fetcher.send(
            Request(joined(url, f"/{name}"), origin=url, max_bytes=sitemaps.MAX_BYTES)
        )
        if isinstance(answer, Response) and sitemaps.read_sitemap(answer.body, answer.final_url):
            return [answer.final_url]
    return []
