"""From one listing to a row template: by the first row's values, by descriptions or by the tile reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cascade_cli.core.errors import Refused
from cascade_cli.core.listing.grid import grid_of
from cascade_cli.core.listing.row_prices import RowPrices
from cascade_cli.core.listing.rows import Row, read_in_row, read_rows, rows_of
from cascade_cli.core.maps import Note, Template
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA, PRODUCT
from cascade_cli.core.values.names import letters
from cascade_cli.learn.draft.rows import rows_selector
from cascade_cli.learn.examples import example_of
from cascade_cli.learn.rows.fields import draft_fields, not_shown
from cascade_cli.learn.rows.locators import draft_price, draft_text, draft_url, likely_name, link_of
from cascade_cli.learn.rows.repeats import holds, next_locator, repeated_rows
from cascade_cli.learn.samples import Sample
from cascade_cli.learn.templates import LearnOptions, is_unverified


@dataclass(frozen=True, slots=True)
class LearnedRows:
    template: Template
    failed: dict[str, str] = field(default_factory=dict)
    """The keys that were wanted and have no locator, each with the reason."""


@dataclass(frozen=True, slots=True)
class Listing:
    """A page's rows, with the one that has the examples first."""

    page: Analysis
    rows: Sequence[Row]
    links: Mapping[Row, Element] = field(default_factory=dict)
    """For the tile reader's cards."""


def learn_rows(page: Analysis, kind: str, expected: Mapping[str, str], options: LearnOptions) -> LearnedRows:
    """Return the template for a listing. Raises `Refused` if it has no rows, or none with the expected name."""
    listing = find_listing(page, kind, expected)
    first = listing.rows[0]
    failed: dict[str, str] = {}
    links = [(row.node, row.rest, listing.links.get(row)) for row in listing.rows]
    prices = RowPrices(page, links) if kind == PRODUCT else None
    names = _names(listing, prices, expected.get("name"))
    notes = {}
    if name := draft_text(page, "name", listing.rows, names):
        notes["name"] = Note(locator=name, chosen_by="expect" if "name" in expected else "draft")
    asked = {key: text for key, text in expected.items() if key not in ("price", "url")}
    if options.custom or asked.keys() - {"name"} or not name:
        notes, failed = draft_fields(
            page, listing.rows, {"name": names.get(first, "")} | asked, options, notes
        )
    if "name" not in notes:
        raise Refused("no locator reads the rows' names. Give the first row's, as in --expect name=VALUE.")
    if url := draft_url(
        page, listing.rows, _links(listing, notes["name"], expected.get("url")), notes["name"].locator
    ):
        notes["url"] = Note(locator=url, chosen_by="draft")
    if prices and (price := _price(listing, prices, expected.get("price"), notes)):
        notes["price"] = price
    elif "price" in expected:
        raise Refused(not_shown("price", expected["price"]))
    unverified = tuple(key for key, note in notes.items() if is_unverified(note))
    rows = rows_selector(page, [row.node for row in listing.rows])
    template = Template(
        f"{kind}-rows", {}, unverified=unverified, kind=kind, rows=rows, next=next_locator(page)
    )
    return LearnedRows(with_row_example(template.with_notes(notes), page), failed)


def find_listing(page: Analysis, kind: str, expected: Mapping[str, str]) -> Listing:
    """Return the tile reader's grid for products that it has, and else the page's repeated elements."""
    texts = (
        [expected["name"]]
        if "name" in expected
        else [t for key, t in expected.items() if key.startswith(EXTRA)][:1]
    )
    cards = {card.node: card for card in (grid_of(page.view) if kind == PRODUCT else ())}
    rows = rows_of(list(cards), is_double=any(card.rest for card in cards.values()))
    is_grid = len(rows) > 1 or (rows and "price" in expected)
    links = {row: cards[row.node].link.node for row in rows}
    if not (is_grid and any(holds(row, texts) for row in rows)):
        rows, links = repeated_rows(page, expected.values()) or repeated_rows(page, texts), {}
    holding = [row for row in rows if holds(row, texts)]
    first = next((row for row in holding if holds(row, expected.values())), next(iter(holding), None))
    if first is None:
        lack = (
            f"no repeated element holds {texts[0]!r}. Copy it from the first row"
            if texts
            else "it repeats no element"
        )
        raise Refused(f"{page.document.url}: {lack}. If scripts draw the rows, add --render.")
    return Listing(page, [first, *(row for row in rows if row is not first)], links)


def with_row_example(template: Template, page: Analysis) -> Template:
    """Return the template with the values of the page's first row that has them all, or else the most."""
    examples = (example_of(template, page, row.choices) for row in read_rows(page, template).rows)
    return replace(template, example=max(examples, key=len, default={}))


def _names(listing: Listing, prices: RowPrices | None, expected: str | None) -> dict[Row, str]:
    """Return the names that are known: the tile reader's, unless the person words the first one otherwise."""
    read = zip(listing.rows, prices.evidence, strict=True) if prices and listing.links else ()
    names = {row: tile.details["name"].value for row, tile in read if "name" in tile.details}
    first = listing.rows[0]
    own = expected or names.get(first) or likely_name(listing.page, listing.rows)
    return names if own and letters(names.get(first, "")) == letters(own) else {first: own} if own else {}


def _links(listing: Listing, name: Note, expected: str | None) -> dict[Row, Element]:
    page, first = listing.page, listing.rows[0]
    wanted = expected and page.parsed.absolute(expected)
    meant = (
        link
        for link in first.node.iter("a")
        if wanted and page.parsed.absolute(link.get("href", "")) == wanted
    )
    if (link := next(meant, None)) is not None:
        return {first: link}
    found = (
        (row, listing.links.get(row) if listing.links else link_of(page, row, name.locator))
        for row in listing.rows
    )
    return {row: link for row, link in found if link is not None and link.get("href")}


def _price(
    listing: Listing, prices: RowPrices, expected: str | None, notes: Mapping[str, Note]
) -> Note | None:
    """An amount that a custom field reads, such as a salary, is no price unless the person says so."""
    page, first = listing.page, listing.rows[0]
    if expected:
        value = Sample(page).parsed("price", expected)
        return draft_price(page, listing.rows, prices, (first, value)) if value is not None else None
    own = prices.judged(0)
    read = (
        read_in_row(page, first, key, note.locator).claim
        for key, note in notes.items()
        if key.startswith(EXTRA)
    )
    is_taken = own and own.tag and any(claim and claim.shares_text_with(own.tag.node) for claim in read)
    is_priced = listing.links or 2 * sum(bool(prices.judged(at)) for at in range(len(listing.rows))) > len(
        listing.rows
    )
    return None if is_taken or not is_priced else draft_price(page, listing.rows, prices, None)
