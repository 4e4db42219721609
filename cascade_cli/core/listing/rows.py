"""A listing of any kind, read through a map's row template: an outcome for each row, and the next page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from urllib.parse import quote, urldefrag

from cascade_cli.core.addresses import without_tracking
from cascade_cli.core.assemble import Thresholds, provenance_of
from cascade_cli.core.claims import Choice, Locator, Refusal
from cascade_cli.core.listing import outcome_of
from cascade_cli.core.listing.notices import says_it_failed
from cascade_cli.core.listing.paging import further_pages, page_number
from cascade_cli.core.listing.row_prices import RowPrices
from cascade_cli.core.maps import CORE_FIELDS, UNCONFIRMED, Map, Template, describe
from cascade_cli.core.maps.check import is_meant_for
from cascade_cli.core.maps.kinds import unlike_samples
from cascade_cli.core.maps.locate import Drift, Found, read_locator
from cascade_cli.core.maps.reconcile import unverified_warning
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis, refuse_any_kind
from cascade_cli.core.record import EXTRA, PRODUCT, Meta, Outcome, Record
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.elements import names_of

LEAST_ROWS = 3
"""Fewer may all lack a field, or share its value, by chance."""
_ADVERT = re.compile(r" (?:ads?|advert\w*|sponsor\w*|promo\w*|banner|anzeige|werbung) ")


@dataclass(slots=True, eq=False)
class Row:
    """One row's values, by the record's fields and `url`."""

    node: Element
    rest: Element | None = None
    """The element that follows it and is no row, where the template reads that too."""
    choices: dict[str, Choice] = field(default_factory=dict)
    drift: list[Drift] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    doubt: str | None = None
    """Why it is for review."""

    @property
    def parts(self) -> list[Element]:
        return [self.node] if self.rest is None else [self.node, self.rest]

    def elements(self) -> list[Element]:
        return [node for part in self.parts for node in part.iter("*")]

    def value(self, name: str) -> object:
        return self.choices[name].claim.value if name in self.choices else None


@dataclass(frozen=True, slots=True)
class Rows:
    """What one template gives on one page."""

    template: Template
    rows: Sequence[Row]
    drift: Sequence[Drift]
    """Of the page as a whole: it has no rows, or a field is in none of them."""

    @property
    def is_broken(self) -> bool:
        return any(drift.key in ("rows", *CORE_FIELDS) for drift in self.drift)


def fit_rows(page: Analysis, map: Map | None) -> Rows | None:
    """Return the rows by the template that fits best, even if it finds none. None if no row template is meant."""
    listed = (each for each in (map.templates if map else ()) if each.rows)
    read = [read_rows(page, each) for each in listed if is_meant_for(page, each)]
    return max(
        read, key=lambda one: (not one.is_broken, sum(len(row.choices) for row in one.rows)), default=None
    )


def refuse_listing(page: Analysis, *, has_rows: bool) -> Refusal | None:
    """Return why a page is a wall or an error's. A listing may keep an apology ready, and is none for that."""
    refusal = refuse_any_kind(page)
    is_ready_made = (
        refusal and refusal.status != "blocked" and has_rows and not says_it_failed(page.view, has_tiles=True)
    )
    return None if is_ready_made else refusal


def read_rows(page: Analysis, template: Template) -> Rows:
    """Return a template's rows on a page, without the headers, adverts and hidden copies among them."""
    nodes = [node for node in select(page.parsed, template.rows or "") if isinstance(node, Element)]
    is_double = any(
        _reads_on(each) for locator in template.locators.values() for each in locator.alternatives
    )
    rows = rows_of(nodes, is_double=is_double)
    for row in rows:
        for key in (key for key in template.locators if key != "price" or template.kind != PRODUCT):
            found = read_in_row(page, row, key, template.locators[key])
            note = template.note(key)
            if found.claim and note and (why := unlike_samples(page.view.runs, found.claim, note.kinds)):
                row.warnings.append(f"{key.removeprefix(EXTRA)}: it is left out, since {why}")
            elif found.claim:
                row.choices[found.claim.field] = Choice(found.claim, template.trust(key))
            row.drift += [found.drift] if found.drift and found.drift.kind != "no_match" else []
    if template.kind == PRODUCT and "price" in template.locators:
        _add_offers(page, template, rows)
    kept = list(_real(page, template, rows))
    return Rows(template, kept, list(_drift_of(template, kept, len(nodes))))


def rows_of(nodes: Sequence[Element], *, is_double: bool) -> list[Row]:
    """Return a row for each element that holds no other, with the element after it if rows span two."""
    around = {block for node in nodes for block in node.iterancestors()}
    own = dict.fromkeys(node for node in nodes if node not in around)
    following = ((node, next(node.itersiblings("*"), None) if is_double else None) for node in own)
    return [Row(node, None if after in own or after in around else after) for node, after in following]


def is_advert(node: Element) -> bool:
    """Return whether an element among the rows is called an advert, or is one cell across a table."""
    cells = list(node.iterchildren("td"))
    return bool(_ADVERT.search(names_of(node))) or (len(cells) == 1 and "colspan" in cells[0].attrib)


def read_in_row(page: Analysis, row: Row, key: str, locator: Locator) -> Found:
    """Return what a locator gives within a row. In a table, its `label` may be a column's heading."""
    found = Found()
    for each, within in places_in(row, locator):
        if key == "url":
            found = read_locator(page, EXTRA + key, replace(each, type="url"), within=within)
            found = Found(
                found.claim and replace(found.claim, field=key), found.drift and replace(found.drift, key=key)
            )
        else:
            found = read_locator(page, key, each, within=within)
        if found.claim or (found.drift and found.drift.kind != "no_match"):
            break
    return found


def places_in(row: Row, locator: Locator) -> Iterator[tuple[Locator, Element]]:
    """Yield each alternative with the element that it starts from. None reaches into the next row."""
    for each in locator.alternatives:
        headings = column_headings(row.node) if each.label else {}
        cell = next(
            (cell for cell, text in headings.items() if letters(text) == letters(each.label or "")), None
        )
        if cell is not None:
            yield replace(each, label=None), cell
        elif row.rest is not None or not _reads_on(each):
            yield each, row.node


def column_headings(row: Element) -> dict[Element, str]:
    """Return the heading above each cell of a table's row. A row with other columns than the header has none."""
    table = next(row.iterancestors("table"), None) if row.tag == "tr" else None
    lines = (line for line in table.iter("tr") if line is not row) if table is not None else iter(())
    first = next(lines, None)
    if first is None or (first.find("th") is None and first.getparent().tag != "thead"):  # type: ignore[union-attr]
        return {}
    above, own = _columns(first), _columns(row)
    return (
        {cell: visible_text(above[at]) for at, cell in own.items() if at in above}
        if max(own, default=0) == max(above, default=0)
        else {}
    )


def outcomes_of(page: Analysis, read: Rows, thresholds: Thresholds) -> list[Outcome]:
    """Return a record or a reject for each row."""
    namesakes: Counter[str] = Counter()
    return [_outcome(page, read, row, _address(page, row, namesakes), thresholds) for row in read.rows]


def next_page(page: Analysis, template: Template) -> str | None:
    """Return the address of a listing's next page: by the template, else by the words and numbers of its pager."""
    found = template.next and read_locator(page, EXTRA + "next", replace(template.next, type="url"))
    if found and found.claim and urldefrag(found.claim.value).url != page.url:
        return str(urldefrag(found.claim.value).url)
    here = page_number(page.url or "") or 0
    later = (url for url in further_pages(page.parsed) if (page_number(url) or here + 1) > here)
    return next(later, None)


def _reads_on(locator: Locator) -> bool:
    return (locator.css or "").lstrip().startswith("+") or (locator.xpath or "").startswith(
        "following-sibling"
    )


def _columns(line: Element) -> dict[int, Element]:
    """Return a row's cells by the column at which each ends."""
    cells = list(line.iterchildren("td", "th"))
    spans = (cell.get("colspan", "1").strip()[:3] for cell in cells)
    return dict(zip(accumulate(int(span) if span.isdecimal() else 1 for span in spans), cells, strict=True))


def _add_offers(page: Analysis, template: Template, rows: Sequence[Row]) -> None:
    """Give each product its price, and what the tile reader finds of the fields that the template lacks."""
    prices = RowPrices(
        page,
        [(row.node, row.rest, url.claim.node if (url := row.choices.get("url")) else None) for row in rows],
    )
    for number, row in enumerate(rows):
        places = list(places_in(row, template.locators["price"]))
        offer = prices.offer(number, template, places)
        unmapped = {
            name: choice
            for name, choice in offer.choices.items()
            if name != "name" or name not in template.locators
        }
        row.choices, row.doubt = unmapped | row.choices, offer.doubt
        row.drift += filter(None, [offer.drift])
        row.warnings += offer.warnings


def _real(page: Analysis, template: Template, rows: Sequence[Row]) -> Iterator[Row]:
    """Yield the rows that are entries. A header has no name, and an advert says what it is and lacks the fields."""
    others = [key for key in template.locators if key not in ("name", "url", "image")]
    is_hidden = page.view.runs.is_hidden
    values = {row: _values(row) for row in rows}
    shown = {values[row] for row in rows if not is_hidden(row.node)}
    linked: set[tuple[str, ...]] = set()
    for row in rows:
        has_most = 2 * sum(key in row.choices for key in others) > len(others)
        is_nameless = "name" in template.locators and "name" not in row.choices
        is_header = row.node.tag == "tr" and row.node.find("td") is None
        is_copy = values[row] in linked or (is_hidden(row.node) and values[row] in shown)
        linked |= {values[row]} if "url" in row.choices else set()
        is_filler = not has_most and (is_nameless or (bool(others) and is_advert(row.node)))
        if row.choices and not (is_header or is_copy or is_filler):
            if is_nameless:
                row.doubt = f'its name is missing ("{describe(template.locators["name"])}")'
            elif (
                len(others) > 1
                and row.choices.keys().isdisjoint(others)
                and not (row.drift or row.warnings)
                and template.kind != PRODUCT
            ):
                row.doubt = "it has none of the template's fields but a name, so it may be an advert"
            yield row


def _values(row: Row) -> tuple[str, ...]:
    """Return what a row shares with its copy in another view of the listing."""
    return tuple(str(each.claim.value) for each in row.choices.values() if each.claim.source == "map")


def _drift_of(template: Template, rows: Sequence[Row], matched: int) -> Iterator[Drift]:
    if not rows:
        what = "matches nothing" if not matched else "matches only elements with none of the fields"
        yield Drift("rows", "no_match", f'"{template.rows}" {what}')
    for key, locator in template.locators.items() if rows else ():
        if not any(key in row.choices and row.choices[key].claim.source == "map" for row in rows):
            own = next((drift for row in rows for drift in row.drift if drift.key == key), None)
            if own or key == "name" or len(rows) >= LEAST_ROWS:
                yield own or Drift(key, "no_match", f'"{describe(locator)}" matches in no row')


def _address(page: Analysis, row: Row, namesakes: Counter[str]) -> str | None:
    """Return a row's link or, so that `diff` can tell rows with none apart, the page's address with its name."""
    if url := row.value("url"):
        return without_tracking(str(url))
    name = quote(str(row.value("name") or "row")[:80], safe="")
    namesakes[name] += 1
    return page.url and f"{urldefrag(page.url).url}#{name}" + (
        f"~{namesakes[name]}" if namesakes[name] > 1 else ""
    )


def _outcome(page: Analysis, read: Rows, row: Row, url: str | None, thresholds: Thresholds) -> Outcome:
    template, choices = read.template, {name: choice for name, choice in row.choices.items() if name != "url"}
    drift = {each.key: each for each in (*read.drift, *row.drift)}
    unverified = map(unverified_warning, template.unverified)
    meta = Meta(
        line=page.document.line,
        fetched_at=page.document.fetched_at,
        found_on=page.url,
        warnings=(*row.warnings, *(f"drift: {each}" for each in drift.values()), *unverified),
        fields={name: provenance_of(choice) for name, choice in choices.items()},
    )
    leading = choices.get("price") or choices.get("name")
    record = Record(
        url=url,
        kind=template.kind,
        extra={key.removeprefix(EXTRA): row.value(key) for key in template.custom_keys},  # type: ignore[misc]
        source="map",
        confidence=leading.confidence if leading else UNCONFIRMED,
        meta=meta,
        **{name: choice.claim.value for name, choice in choices.items() if not name.startswith(EXTRA)},
    )
    return outcome_of(record, row.doubt, thresholds)
