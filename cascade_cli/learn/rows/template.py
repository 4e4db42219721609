"""From one listing to a row template: by the first row's values, by descriptions or by the tile reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cascade_cli.core.errors import Refused
from cascade_cli.core.listing.grid import grid_of
from cascade_cli.core.listing.row_prices import RowPrices
from cascade_cli.core.listing.rows import Row, read_in_row, read_rows, rows_of
from cascade_cli.core.maps import Note, Template
from cascade_cli.core.maps.kinds import is_by_position, kinds_at
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA, PRODUCT
from cascade_cli.core.values.names import letters
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.shaping import as_shown
from cascade_cli.learn.draft.rows import rows_selector
from cascade_cli.learn.examples import example_of
from cascade_cli.learn.rows.locators import draft_price, draft_text, draft_url, likely_name, link_of
from cascade_cli.learn.rows.repeats import holds, next_locator, repeated_rows, shape_of
from cascade_cli.learn.rows.small_pages import in_row, small_page
from cascade_cli.learn.samples import Sample
from cascade_cli.learn.templates import LearnOptions, learn_templates

MOST_SAMPLES = 12
ROW = "row"
"""The kind of a row's small page. The readers of products have no say on it."""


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

    def samples(self, expected: Mapping[str, str]) -> dict[Row, Sample]:
        """Return small pages of the first row and of others from all over the listing."""
        chosen = self.rows[:: -(-len(self.rows) // MOST_SAMPLES)]
        return {
            row: Sample(small_page(self.page, row, at + 1), {} if at else expected, frozenset({"name"}), ROW)
            for at, row in enumerate(chosen)
        }


def learn_rows(page: Analysis, kind: str, expected: Mapping[str, str], options: LearnOptions) -> LearnedRows:
    """Return the template for a listing. Raises `Refused` if it has no rows, or none with the expected name."""
    listing = find_listing(page, kind, expected)
    first = listing.rows[0]
    failed: dict[str, str] = {}
    links = [(row.node, row.rest, listing.links.get(row)) for row in listing.rows]
    prices = RowPrices(page, links) if listing.links or "price" in expected else None
    names = _names(listing, prices, expected.get("name"))
    notes = {}
    if name := draft_text(page, "name", listing.rows, names):
        notes["name"] = Note(locator=name, chosen_by="expect" if "name" in expected else "draft")
    asked = {key: text for key, text in expected.items() if key not in ("price", "url")}
    if options.custom or asked.keys() - {"name"} or not name:
        notes, failed = _by_small_pages(listing, {"name": names.get(first, "")} | asked, options, notes)
    if "name" not in notes:
        raise Refused("no locator reads the rows' names. Give the first row's, as in --expect name=VALUE.")
    if url := draft_url(page, listing.rows, _links(listing, notes["name"], expected.get("url"))):
        notes["url"] = Note(locator=url, chosen_by="draft")
    if prices and (price := _price(listing, prices, expected.get("price"), notes)):
        notes["price"] = price
    elif "price" in expected:
        raise Refused(_not_shown("price", expected["price"]))
    unverified = tuple(key for key, note in notes.items() if note.chosen_by == "model")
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
        rows, links = repeated_rows(page, texts), {}
    first = next((row for row in rows if holds(row, texts)), None)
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


def for_rows(key: str, note: Note, samples: Mapping[Row, Sample], page: Analysis) -> Note | None:
    """Return a small page's note with its locator written for the rows, if that reads the same there."""
    wanted = {
        row: claim.value for row, sample in samples.items() if (claim := sample.read(key, note.locator).claim)
    }
    is_one_rows = len(wanted) == 1 < len(samples) and bool(note.locator.xpath)
    for locator in in_row(next(iter(wanted)), note.locator) if wanted and not is_one_rows else ():
        read = {row: claim.value for row in samples if (claim := read_in_row(page, row, key, locator).claim)}
        is_column = bool(read and locator.label) and all(
            wanted.get(row) == value for row, value in read.items()
        )
        if read == wanted or is_column:  # on its small page, an empty cell is followed by the next heading
            return replace(note, locator=locator)
    return None


def _names(listing: Listing, prices: RowPrices | None, expected: str | None) -> dict[Row, str]:
    """Return the names that are known: the tile reader's, unless the person words the first one otherwise."""
    read = zip(listing.rows, prices.evidence, strict=True) if prices and listing.links else ()
    names = {row: tile.details["name"].value for row, tile in read if "name" in tile.details}
    first = listing.rows[0]
    own = expected or names.get(first) or likely_name(listing.page, first)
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
    return None if is_taken else draft_price(page, listing.rows, prices, None)


def _by_small_pages(
    listing: Listing, expected: Mapping[str, str], options: LearnOptions, settled: Mapping[str, Note]
) -> tuple[dict[str, Note], dict[str, str]]:
    """Return the notes with those of the fields that are learned as a page's are, and the fields that failed."""
    custom, expected = dict(options.custom), dict(expected)
    for key in (key for key in expected if key in custom and custom[key].type):
        custom[key], expected[key] = as_shown(
            key, custom[key], expected[key], small_page(listing.page, listing.rows[0], 1)
        )
    first = Sample(small_page(listing.page, listing.rows[0], 1), kind=ROW)
    for key, text in expected.items():
        if key not in settled and text and not first.example_of(key, text).claims:
            raise Refused(_not_shown(key, text))
    notes, failed = dict(settled), {}
    # A position says what a field is only among rows that have the same parts. The others may show further fields.
    shape = shape_of(listing.page, listing.rows[0])
    twins = [row for row in listing.rows if shape_of(listing.page, row) == shape]
    for rows in (twins, listing.rows)[: 1 + (len(twins) < len(listing.rows))]:
        samples = replace(listing, rows=rows).samples(
            {key: text for key, text in expected.items() if key == "name" or key not in notes}
        )
        open_ = {key: field for key, field in custom.items() if key not in notes}
        is_last = rows is not twins or len(twins) == len(listing.rows)
        asking = replace(options, custom=open_, model=options.model if is_last else lambda: None)
        learned = learn_templates(list(samples.values()), asking)[0]
        failed = {
            key: findings[0].words if findings else "it is not found"
            for key, findings in learned.failed.items()
        }
        for key, note in ((key, note) for key, note in learned.template.notes.items() if key not in notes):
            if (own := for_rows(key, note, samples, listing.page)) and (rows is twins or not own.kinds):
                notes[key] = own
            else:
                failed[key] = "no locator reads it in every row that has it"
        for key in failed.keys() & expected.keys() - notes.keys() if rows is twins else ():
            if own := _by_its_element(replace(listing, rows=twins), key, expected[key], custom.get(key)):
                notes[key] = own
        if not (failed := {key: why for key, why in failed.items() if key not in notes}):
            break
    return notes, failed


def _by_its_element(twins: Listing, key: str, text: str, asked: CustomField | None) -> Note | None:
    """Return a note on the element whose whole text is the example, for where a page's drafting finds nothing."""
    page, first = twins.page, twins.rows[0]
    locator = (
        None if asked and (asked.is_list or asked.keys) else draft_text(page, key, twins.rows, {first: text})
    )
    if locator is None:
        return None
    locator = replace(locator, about=asked.about, type=asked.type, order=asked.order) if asked else locator
    claims = [claim for row in twins.rows if (claim := read_in_row(page, row, key, locator).claim)]
    kinds = {kinds_at(page.view.runs, claim) for claim in claims if is_by_position(locator)}
    return Note(locator=locator, chosen_by="expect", kinds=tuple(sorted(kinds))) if claims else None


def _not_shown(key: str, text: str) -> str:
    return (
        f"--expect {key.removeprefix(EXTRA)}={text}: the first row does not show it. Copy it from that row."
    )
