"""All that a search needs of one page, as a value: `catalog` has a worker process make it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from cascade_cli.core.addresses import address_of, language_of
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Refusal
from cascade_cli.core.extract import extract_page
from cascade_cli.core.listing import Listing, read_listing
from cascade_cli.core.listing.alone import may_be_product, own_address, own_product
from cascade_cli.core.listing.paging import further_pages, onward_links
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import listing_catalogue, shop_catalogues
from cascade_cli.core.platforms.catalogue import Catalogue
from cascade_cli.core.record import Record
from cascade_cli.core.view.places import is_frame

Role = Literal["start", "link", "further"]
"""How a page was come by: the user gave it, some page links to it, or it goes on with a listing."""


@dataclass(frozen=True, slots=True)
class Survey:
    url: str
    listing: Listing
    """It has no tiles on a product's page, whatever that recommends."""
    further: tuple[str, ...] = ()
    onward: tuple[str, ...] = ()
    """Links that may lead to products."""
    doubtful: tuple[str, ...] = ()
    """On a page with no tiles, the links that only their own pages can tell."""
    product: Record | None = None
    """The best guess, if this is a product's page. Its `url` is the address that the page calls its own."""
    refusal: Refusal | None = None
    """A wall or a shell, which could stand for any page."""
    language: str = ""
    """As its address has it, else as most of its links do."""
    catalogues: tuple[Catalogue, ...] = ()


def survey(document: Document, role: Role) -> Survey:
    page = Analysis(document)
    found = _survey(page, role)
    return _as_start(page, found) if role == "start" else found


def _survey(page: Analysis, role: Role) -> Survey:
    url, listing = page.url or "", read_listing(page)
    further, refusal = tuple(further_pages(page.parsed)), None
    if not listing.tiles or (role != "further" and may_be_product(page)):
        extraction, reading = extract_page(page, None, Thresholds())
        if role != "further" and (guess := own_product(page, extraction.outcome, listing.tiles)):
            return Survey(url, Listing(), product=replace(guess, url=own_address(page)))
        if reading.refusal and (reading.refusal.shell or reading.refusal.status == "blocked"):
            refusal = None if listing.tiles else reading.refusal
    if role == "further" and listing.tiles:
        return Survey(url, listing, further)
    doubtful = () if listing.tiles else tuple(_doubtful(page))
    return Survey(url, listing, further, tuple(onward_links(page.view)), doubtful, refusal=refusal)


def _as_start(page: Analysis, found: Survey) -> Survey:
    languages = Counter(language_of(link.url) for link in page.view.links)
    language = language_of(found.url) or next((name for name, _ in languages.most_common(1)), "")
    if address_of(found.url).is_home:
        return replace(found, language=language, catalogues=tuple(shop_catalogues(found.url, page.parsed)))
    own = None if found.product else listing_catalogue(found.url, page.parsed)
    return replace(found, language=language, catalogues=(own,) if own else ())


def _doubtful(page: Analysis) -> list[str]:
    here = (page.url or "").partition("?")[0]
    runs = page.view.runs
    links = (link for link in page.view.links if link.kind in ("product", "unknown"))
    links = (link for link in links if not any(map(is_frame, runs.path(link.node))))
    away = (link.url for link in links if link.kind == "product" or link.url.partition("?")[0] != here)
    return list(dict.fromkeys(away))
