"""A page that may be a listing or a product's, with no other page to ask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cascade_cli.core.addresses import kind_of, product_address
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Refusal
from cascade_cli.core.extract import extract_page
from cascade_cli.core.listing import Tile, outcome_of, read_listing
from cascade_cli.core.listing.grid import grid_of
from cascade_cli.core.listing.paging import further_pages
from cascade_cli.core.listing.rows import Rows, fit_rows, outcomes_of, refuse_listing
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import PRODUCT, Outcome, Record, Reject, record_in, with_warnings
from cascade_cli.core.urls import host_of
from cascade_cli.core.view.links import on_site

SURE = 0.9


@dataclass(frozen=True, slots=True)
class RowPage:
    """One page of a listing, as a row template reads it."""

    read: Rows
    outcomes: list[Outcome]
    refusal: Refusal | None = None
    """Why it gives no rows: it is a wall or an error page, or (as `review`) the template no longer fits."""
    has_tiles: bool = False
    """It gives no rows of products, but the tile reader finds some."""


def read_row_page(page: Analysis, map: Map | None, thresholds: Thresholds) -> RowPage | None:
    """Return what the map's row templates give on a page. None if none is meant for it."""
    if (read := fit_rows(page, map)) is None:
        return None
    refusal, has_tiles = refuse_listing(page, has_rows=bool(read.rows)), False
    if not refusal:
        may_be_own = not read.rows or (are_products(read) and kind_of(page.url or "") == "product")
        if may_be_own and may_be_product(page):
            outcome = extract_page(page, map, thresholds)[0].outcome
            if own_product(page, outcome, read_listing(page).tiles):
                return None
        if read.rows:
            return RowPage(read, outcomes_of(page, read, thresholds))
        fault = f"the map no longer fits (drift: {read.drift[0]}). Run `cascade heal` with this page"
        refusal, has_tiles = Refusal("review", fault), are_products(read) and bool(read_listing(page).tiles)
    reject = Reject(page.document.url, page.document.line, refusal.status, refusal.reason)
    return RowPage(read, [reject], refusal, has_tiles)


def are_products(read: Rows) -> bool:
    return read.template.kind == PRODUCT and "price" in read.template.locators


def read_alone(document: Document, map: Map | None, thresholds: Thresholds) -> list[Outcome]:
    """An outcome for each tile; for a product's page, its own; else one reject that says why there is none."""
    page = Analysis(document)
    by_rows = read_row_page(page, map, thresholds)
    if by_rows and not by_rows.has_tiles:
        return by_rows.outcomes
    tiles = read_listing(page).tiles
    if by_rows and by_rows.refusal:
        tiles = tuple(
            replace(tile, record=with_warnings(tile.record, by_rows.refusal.reason)) for tile in tiles
        )
    if not tiles or may_be_product(page):
        outcome = extract_page(page, map, thresholds)[0].outcome
        if own_product(page, outcome, tiles):
            return [replace(outcome, url=own_address(page) or document.url)]
        if not tiles:
            return [_no_tiles(page, outcome)]
    return [
        outcome_of(tile.record, None if tile.is_provisional else tile.doubt, thresholds) for tile in tiles
    ]


def may_be_product(page: Analysis) -> bool:
    """Whether its address leaves that open."""
    return page.url is None or kind_of(page.url) in ("product", "unknown")


def own_product(page: Analysis, outcome: Outcome, tiles: Sequence[Tile]) -> Record | None:
    """The best guess at the page's one product, given what `extract_page` made of it. None for any other page."""
    guess = record_in(outcome) if isinstance(outcome, Record) or outcome.status == "review" else None
    return guess if guess and _is_its_own_page(page, guess, tiles) else None


def _is_its_own_page(page: Analysis, guess: Record, tiles: Sequence[Tile]) -> bool:
    """Whether a page that passed the gate is that product's, with recommendations. A short listing passes too."""
    if not tiles or not may_be_product(page):
        return may_be_product(page)
    view = page.view
    if len(tiles) > 1 and any(tile.record.price == guess.price for tile in tiles):
        listed = {at for card in grid_of(view) for at in card.runs}
        own = (tag for tag in view.near_tags if tag.value == guess.price and tag.span.start not in listed)
        if kind_of(page.url or "") != "product" and not any(tag.is_plain for tag in own):
            return False
    return guess.confidence >= SURE or not (further_pages(page.parsed) or view.buy_button is None)


def own_address(page: Analysis) -> str:
    """A product page's canonical link, unless that names a page of another kind, as a careless template's does."""
    canonical = on_site(page.parsed, page.parsed.canonical or "")
    is_sound = canonical and host_of(canonical) == page.host and kind_of(canonical) in ("product", "unknown")
    return product_address(canonical if canonical and is_sound else page.url or "")


def _no_tiles(page: Analysis, outcome: Outcome) -> Reject:
    document = page.document
    if isinstance(outcome, Reject) and outcome.status == "blocked":
        return outcome
    advice = (
        "If scripts draw them, it must be rendered"
        if page.url
        else "Its links need the URL that it came from"
    )
    return Reject(document.url, document.line, "not_product", f"the page lists no products. {advice}")
