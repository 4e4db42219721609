"""The locators of a row's name, link and price. Each is tried on every row, against those whose value is known."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import islice

from cascade_cli.core.claims import Locator
from cascade_cli.core.listing.row_prices import RowPrices
from cascade_cli.core.listing.rows import Row, places_in, read_in_row
from cascade_cli.core.maps import Chooser, Note
from cascade_cli.core.maps.locate import Drift
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.values import clean_text
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import PriceCandidate, visible_text
from cascade_cli.core.view.elements import LESSER_HEADINGS
from cascade_cli.learn.rows.small_pages import selectors_in

MOST_ALTERNATIVES = 4
ROWS_THAT_PROPOSE = 3
MISSED, MISREAD = 8.0, 150.0
"""What a locator costs if it misses every known value, and if it misreads every one."""
_AMBIGUOUS = object()

Propose = Callable[[Row], Iterable[tuple[float, Locator]]]
Read = Callable[[Row, Locator], object]


def draft_text(page: Analysis, key: str, rows: Sequence[Row], known: Mapping[Row, str]) -> Locator | None:
    """Return a locator for a text that is a whole element or attribute."""

    def propose(row: Row) -> Iterator[tuple[float, Locator]]:
        wanted = letters(known[row])
        for node in row.elements():
            text = visible_text(node)
            ways = [None] * (letters(text) == wanted) + [
                name for name, value in node.items() if letters(value) == wanted
            ]
            for attr in ways[:2]:
                extra = 2.5 if attr else -1.0 * (node.tag in LESSER_HEADINGS)
                yield from (
                    (cost + extra, replace(each, attr=attr))
                    for cost, each in selectors_in(page, row, node, key)
                )

    def read(row: Row, locator: Locator) -> object:
        value = _read(page, row, key, locator)
        return letters(value) if isinstance(value, str) else value

    return _covering(rows, {row: letters(name) for row, name in known.items()}, propose, read)


def draft_url(
    page: Analysis, rows: Sequence[Row], links: Mapping[Row, Element], name: Locator
) -> Locator | None:
    """Return a locator for the rows' links, unless rows of different names share them, as an author's."""
    names = {_read(page, row, "name", name) for row in links}
    known = {row: url for row, link in links.items() if (url := page.parsed.absolute(link.get("href", "")))}

    def propose(row: Row) -> Iterator[tuple[float, Locator]]:
        same = (node for node in row.elements() if node.get("href") == links[row].get("href"))
        for cost, each in (found for node in same for found in selectors_in(page, row, node, "name")):
            yield cost, replace(each, css=f"{each.css}::attr(href)")

    is_varied = len({url.partition("#")[0] for url in known.values()}) > 0.75 * len(names) > 0
    return (
        _covering(rows, known, propose, lambda row, each: _read(page, row, "url", each))
        if is_varied
        else None
    )


def draft_price(
    page: Analysis, rows: Sequence[Row], prices: RowPrices, example: tuple[Row, Decimal] | None
) -> Note | None:
    """Return the rows' price locator: from the tile reader's prices, unless the example contradicts them."""
    numbers = {row: number for number, row in enumerate(rows)}
    judged = {row: answer.tag for row in rows if (answer := prices.judged(numbers[row])) and answer.tag}
    own: dict[Row, PriceCandidate] = {}
    if example:
        shown = (tag for tag in prices.evidence[numbers[example[0]]].shown.tags if tag.value == example[1])
        if (tag := max(shown, key=lambda tag: (tag.is_plain, not tag.is_other), default=None)) is None:
            return None
        own = {example[0]: tag}
    overrules = any(row in judged and judged[row].value != tag.value for row, tag in own.items())
    tags = own if overrules else own | judged
    allowed = {kind for row, tag in tags.items() for kind in prices.kinds(numbers[row], tag)}

    def propose(row: Row) -> Iterator[tuple[float, Locator]]:
        same = [tag.node for tag in prices.evidence[numbers[row]].shown.tags if tag.value == tags[row].value][
            :2
        ]
        inside = set(row.elements())
        for node in same:
            boxes = [box for box in (node, *node.iterancestors()) if box in inside][:4]
            for height, box in enumerate(boxes):
                yield from (
                    (cost + 0.7 * height, each) for cost, each in selectors_in(page, row, box, "price")
                )

    def read(row: Row, locator: Locator) -> object:
        found = prices.located(numbers[row], list(places_in(row, locator)), allowed)
        return (
            (_AMBIGUOUS if found.kind == "several" else None) if isinstance(found, Drift) else found[0].value
        )

    locator = _covering(rows, {row: tag.value for row, tag in tags.items()}, propose, read)
    by: Chooser = "expect" if example else "draft"
    return (
        Note(locator=locator, chosen_by=by, marks=tuple(sorted(allowed)), overrules=overrules)
        if locator
        else None
    )


def likely_name(page: Analysis, rows: Sequence[Row]) -> str | None:
    """Return the first row's heading, else its first link's words, else its first text, unless most rows say so."""
    runs, row = page.view.runs, rows[0]
    headings = (node for node in row.elements() if node.tag in LESSER_HEADINGS)
    links = (node for node in row.elements() if node.tag == "a" and len(runs.span(node)) == 1)
    texts = [*map(visible_text, (*headings, *islice(links, 1))), *runs.shown(runs.span(row.node))]
    others = [visible_text(other.node) for other in rows[1:]]
    own = (text for text in texts if 2 * sum(text in other for other in others) <= len(others))
    return next((clean_text(text) for text in own if sum(map(str.isalpha, text)) > 1), None)


def link_of(page: Analysis, row: Row, name: Locator | None) -> Element | None:
    """Return the link around or within a row's name, else its only one."""
    claim = name and read_in_row(page, row, "name", name).claim
    links = [node for node in row.elements() if node.tag == "a" and node.get("href", "#")[:1] != "#"]
    named = (link for link in links if claim and claim.shares_text_with(link))
    return next(named, links[0] if len({link.get("href") for link in links}) == 1 else None)


def _covering(
    rows: Sequence[Row], known: Mapping[Row, object], propose: Propose, read: Read
) -> Locator | None:
    """Return the few alternatives that between them read the known values, each taking what the earlier leave."""
    chosen: list[Locator] = []
    left, read, propose = list(rows), cache(read), cache(lambda row, of=propose: list(of(row)))
    while len(chosen) < MOST_ALTERNATIVES and (open_ := [row for row in known if row in left]):
        sample = dict.fromkeys([open_[0], *open_[:: max(len(open_) // ROWS_THAT_PROPOSE, 1)]])
        costs = {
            locator: cost for row in sample for cost, locator in sorted(propose(row), key=lambda one: -one[0])
        }
        scores = {}
        for locator, cost in costs.items():
            values = {row: read(row, locator) for row in left}
            right = sum(values[row] == known[row] for row in open_)
            wrong = [row for row in open_ if values[row] not in (None, known[row])]
            unread = sum(value is None or value is _AMBIGUOUS for value in values.values())
            if right > 2 * len(wrong) and next(iter(known)) not in wrong:
                scores[locator] = cost + MISSED * unread / len(left) + MISREAD * len(wrong) / len(rows)
        if not scores:
            break
        chosen.append(min(scores, key=scores.__getitem__))
        left = [row for row in left if read(row, chosen[-1]) is None]
    is_read = chosen and next(iter(known)) not in left
    return replace(chosen[0], otherwise=tuple(chosen[1:])) if is_read else None


def _read(page: Analysis, row: Row, key: str, locator: Locator) -> object:
    found = read_in_row(page, row, key, locator)
    if found.claim:
        return found.claim.value
    return _AMBIGUOUS if found.drift and found.drift.kind != "no_match" else None
