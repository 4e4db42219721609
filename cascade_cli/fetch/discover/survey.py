"""All that a search needs of one page, as a value: `catalog` has a worker process make it."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from cascade_cli.core.addresses import address_of, language_of, product_address, shop_root
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Refusal
from cascade_cli.core.extract import extract_page
from cascade_cli.core.judge.gate import refuse_document
from cascade_cli.core.listing import Listing, Tile, read_listing
from cascade_cli.core.listing.alone import (
    are_products,
    may_be_product,
    own_address,
    own_product,
    read_row_page,
)
from cascade_cli.core.listing.notices import says_it_failed, says_it_is_empty
from cascade_cli.core.listing.paging import Pager, onward_links, pager_of
from cascade_cli.core.listing.rows import next_page
from cascade_cli.core.listing.totals import stated_total
from cascade_cli.core.maps import Map
from cascade_cli.core.markets import without_market
from cascade_cli.core.page import Document, text_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import listing_catalogue, shop_catalogues
from cascade_cli.core.platforms.catalogue import Catalogue
from cascade_cli.core.record import Record, Reject, record_in
from cascade_cli.core.view.links import on_site
from cascade_cli.core.view.regions import is_frame
from cascade_cli.fetch.bodies import stops_midway

Role = Literal["start", "link", "further"]
"""How a page was come by: the user gave it, some page links to it, or it goes on with a listing."""

NO_ROW_TEMPLATE = "no row template is meant for it"


@dataclass(frozen=True, slots=True)
class Survey:
    url: str
    listing: Listing
    """It has no tiles on a product's page, whatever that recommends."""
    pager: Pager = field(default_factory=Pager)
    onward: tuple[str, ...] = ()
    """Links that may lead to products."""
    doubtful: tuple[str, ...] = ()
    """On a page with no tiles, the links that only their own pages can tell."""
    product: Record | None = None
    """The best guess, if this is a product's page. Its `url` is the address that the page calls its own."""
    refusal: Refusal | None = None
    """A wall or a shell, which could stand for any page."""
    heading: str = ""
    """Without its numbers, which may be the page's."""
    has_failed: bool = False
    """It is an error's page, though it came with status 200."""
    says_empty: bool = False
    stops_midway: bool = False
    """Its markup is never closed, as when the shop's program dies with no word."""
    is_unfolded: bool = False
    """A browser has scrolled it and pressed its "load more"."""
    cut: str | None = None
    """Why the browser stopped short of the end."""
    language: str = ""
    """As its address has it, else as most of its links do."""
    catalogues: tuple[Catalogue, ...] = ()


def survey(document: Document, role: Role) -> Survey:
    page = Analysis(document)
    found = _survey(page, role)
    return _as_start(page, found) if role == "start" else found


def _survey(page: Analysis, role: Role) -> Survey:
    url, listing = page.url or "", read_listing(page)
    tiles = listing.tiles
    if refuse_document(page.parsed):
        return Survey(url, listing)
    view, refusal = page.view, None
    pager = pager_of(view, {product_address(tile.url) for tile in tiles})
    counts_itself = bool(listing.total and len(tiles) > 1 and (pager.further or listing.total == len(tiles)))
    if not tiles or (role != "further" and may_be_product(page) and not counts_itself):
        extraction, reading = extract_page(page, None, Thresholds())
        if role != "further" and (guess := own_product(page, extraction.outcome, tiles)):
            return Survey(url, Listing(), product=replace(guess, url=own_address(page)))
        if not tiles and reading.refusal and (reading.refusal.shell or reading.refusal.status == "blocked"):
            refusal = reading.refusal
    found = _as_listing(page, listing, pager, refusal)
    if tiles:
        return found if role == "further" else replace(found, onward=tuple(onward_links(view)))
    return replace(found, onward=tuple(onward_links(view)), doubtful=tuple(_doubtful(page)))


def survey_rows(map_: Map, thresholds: Thresholds, document: Document, role: Role) -> Survey | str:
    """Return a page's survey with the rows of the map's template for its tiles, or else why it is not read so.

    Such a tile's `url` only tells its row from others, and its `doubt` is the reason for a reject.
    """
    page = Analysis(document)
    found = read_row_page(page, map_, thresholds)
    if found is None or (role == "start" and are_products(found.read) and _is_shop_front(document, map_)):
        return NO_ROW_TEMPLATE
    if refusal := found.refusal:
        if found.has_tiles and role == "start":
            return refusal.reason
        may_be_drawn = refusal.shell or refusal.status == "review"
        return _as_listing(page, Listing(), Pager(), replace(refusal, shell=may_be_drawn))
    tiles = tuple(
        Tile(row_key(record), record, outcome.reason if isinstance(outcome, Reject) else None)
        for outcome in found.outcomes
        if (record := record_in(outcome))
    )
    template = found.read.template
    pager = pager_of(page.view, {product_address(tile.record.url or "") for tile in tiles})
    if template.next and (url := next_page(page, template)):
        pager = Pager((url,), pager.last) if on_site(page.parsed, url) else Pager(goes_on=True)
    total = stated_total(page.view, [row.node for row in found.read.rows])
    return _as_listing(page, Listing(tiles, total), pager, None)


def row_key(record: Record) -> str:
    """Return what a row is known by on any page: its link and its name, or with no link all its values."""
    url, here = record.url or "", (record.meta.found_on or "").partition("#")[0] + "#"
    if url.startswith(here):
        return str((url.removeprefix(here), record.name, record.price, record.extra))
    return str((url, record.name))


def _is_shop_front(document: Document, map_: Map) -> bool:
    """A home page stands for the whole shop, though a row template may fit the few products that it shows."""
    examples = (str(template.example["url"]) for template in map_.templates if "url" in template.example)
    return address_of(document.url).is_home and not any(address_of(url).is_home for url in examples)


def _as_listing(page: Analysis, listing: Listing, pager: Pager, refusal: Refusal | None) -> Survey:
    is_wall = refusal is not None and refusal.status == "blocked"
    return Survey(
        page.url or "",
        listing,
        pager,
        refusal=refusal,
        heading=re.sub(r"[\W\d]+", " ", " ".join(map(text_of, page.parsed.tagged("h1")[:1]))).strip(),
        has_failed=not is_wall and says_it_failed(page.view, has_tiles=bool(listing.tiles)),
        says_empty=not listing.tiles and says_it_is_empty(page.view),
        stops_midway=stops_midway(page.document.body),
    )


def _as_start(page: Analysis, found: Survey) -> Survey:
    languages = Counter(language_of(link.url) for link in page.view.links)
    language = language_of(found.url) or next((name for name, _ in languages.most_common(1)), "")
    if address_of(found.url).is_home:
        catalogues = shop_catalogues(shop_root(found.url), page.parsed)
        return replace(found, language=language, catalogues=tuple(catalogues))
    own = None if found.product else listing_catalogue(without_market(found.url), page.parsed)
    return replace(found, language=language, catalogues=(own,) if own else ())


def _doubtful(page: Analysis) -> list[str]:
    here = (page.url or "").partition("?")[0]
    runs = page.view.runs
    links = (link for link in page.view.links if link.kind in ("product", "unknown"))
    links = (link for link in links if not any(map(is_frame, runs.path(link.node))))
    away = (link.url for link in links if link.kind == "product" or link.url.partition("?")[0] != here)
    return list(dict.fromkeys(away))
