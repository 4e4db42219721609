"""Reading just a page's offer with no tree of the page: its name, price, former price, currency, tax and stock.

A shortcut is taken from one page that a plan has read. It serves another only if the words, the markup and the data
of their offers are the same but for their values, and their amounts compare alike.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from cascade_cli.core.claims import Claim, Reading
from cascade_cli.core.embedded.markup import SYNTAXES
from cascade_cli.core.extract import Extraction
from cascade_cli.core.fast.offer.glance import Sights, glance_at
from cascade_cli.core.fast.offer.platform import block_of_the_offer, sets_the_price
from cascade_cli.core.fast.offer.scans import can_scan
from cascade_cli.core.fast.offer.selectors import exact_path, loose_step
from cascade_cli.core.fast.offer.shortcut import Shortcut, priced_in
from cascade_cli.core.fast.plan import Plan
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Element, Page
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.readers.stock import stock_lines
from cascade_cli.core.view import View
from cascade_cli.core.view.button import REACH
from cascade_cli.core.view.marks import BESIDE, NEAR

SHORTCUT_FIELDS = frozenset({"name", "price", "regular_price", "currency", "tax_included", "availability"})
MOST_KEYS, MOST_OF_A_KEY, MOST_SELECTORS = 24, 4, 4
TRIES = 3
"""Taking a shortcut costs as much as reading a page. A plan gets so many tries, and one more for each use."""
MOST_MISSES, REST = 8, 40
"""A glance that finds no shortcut is wasted. After so many more misses than hits, only one page in `REST` gets one."""
LEAST_BYTES_FOR_A_PLATFORM = 150_000
"""A platform's reader needs a tree of the box, and that of a smaller page costs little more."""


class Shortcuts:
    """One host's."""

    def __init__(self, watched: Collection[str]) -> None:
        self._sights = Sights(watched=tuple(watched))
        self._known: dict[int, list[tuple[Plan, Shortcut]]] = {}
        self._tries: Counter[bytes] = Counter()
        self._misses = 0

    @classmethod
    def start(cls, map: Map | None, fields: Collection[str] | None) -> "Shortcuts | None":
        """Return an empty set, if shortcuts can give all the fields wanted and a scan can run the map's selectors."""
        if fields is None or not SHORTCUT_FIELDS.issuperset(fields):
            return None
        selectors = dict.fromkeys(_selectors(map) if map else ())
        return cls(selectors) if can_scan(selectors) else None

    def read(self, page: Page) -> tuple[Plan, Extraction] | None:
        """Return a page's result and the plan behind it, if a shortcut fits the page."""
        if not self._known:
            return None
        self._misses += 1
        glance = (
            glance_at(page, self._sights) if self._misses <= MOST_MISSES or not self._misses % REST else None
        )
        for plan, shortcut in self._known.get(glance.key, ()) if glance else ():
            if glance and not plan.verifier.is_withdrawn and (found := shortcut.read(glance)):
                self._misses = max(min(self._misses, MOST_MISSES) - 2, 0)
                self._tries[plan.id] = max(self._tries[plan.id] - 1, 0)
                return plan, found
        return None

    def learn(self, page: Analysis, reading: Reading, found: Extraction, plan: Plan) -> None:
        """Take a shortcut from a page that a plan has read, if one can give its record."""
        view = page.view
        if self._tries[plan.id] >= TRIES or view.title is None or not _rests_on_markup(page, reading, found):
            return
        self._tries[plan.id] += 1
        located = (
            reading.choices[name].claim for name in ("name", "availability") if name in reading.choices
        )
        shown = (view.buy_button, *(claim.node for claim in (*stock_lines(view), *located)))
        parts = [node for node in shown if node is not None]
        stated = (claim.node for claim in page.evidence.embedded if claim.field in SHORTCUT_FIELDS)
        priced = (tag.node for tag in priced_in(view))
        nodes = [*parts, *priced, *(node for node in stated if node is not None)]
        if sets_the_price(page.evidence.offer):
            is_large = len(page.parsed.source) >= LEAST_BYTES_FOR_A_PLATFORM
            if (block := block_of_the_offer(page) if is_large else None) is None:
                return
            nodes.append(block)
        box = self._box(view, nodes)
        glance = None if box is None else glance_at(page.parsed, self._sights)
        if box is not None and glance and (shortcut := Shortcut.of(page, found, glance, box, parts)):
            self._known[glance.key] = [
                *self._known.pop(glance.key, [])[1 - MOST_OF_A_KEY :],
                (plan, shortcut),
            ]
            if len(self._known) > MOST_KEYS:
                del self._known[next(iter(self._known))]

    def _box(self, view: View, nodes: Sequence[Element]) -> Element | None:
        """Return a block around the title and these elements, after widening the sights to find it."""
        runs, sights = view.runs, self._sights
        title = runs.path(view.anchor)
        path = title[
            : min(len(title) - 1, *(runs.shared_depth(view.anchor, node) for node in (view.anchor, *nodes)))
        ]
        known = (path[:depth] for depth in range(2, len(path)) if exact_path(path[:depth])[0] in sights.boxes)
        path = next(known, path)
        css, ancestors = exact_path(path)
        button = runs.span(view.anchor if view.buy_button is None else view.buy_button).stop
        last = max(view.start + (REACH // 2 if view.buy_button is None else 0), view.start, *view.near)
        grown = replace(
            sights,
            boxes=_with(sights.boxes, css),
            ancestors=_with(sights.ancestors, *ancestors),
            titles=_with(sights.titles, loose_step(view.anchor)),
            asides=_with(sights.asides, *_asides(view))[:MOST_SELECTORS],
            above=max(sights.above, view.start - min(view.near, default=0) + 1),
            priced=max(sights.priced, NEAR + 5, (button - view.start + BESIDE + 10) // 10 * 10),
            below=max(sights.below, (last - view.start + 15) // 10 * 10),
        )
        if len(path) < 2 or len(grown.boxes) > MOST_SELECTORS or not can_scan([css, *ancestors]):
            return None
        self._sights = grown
        return path[-1]


def _selectors(map: Map) -> Iterator[str]:
    """Yield the selectors by which a map's templates for single pages are chosen, or read an offer."""
    for template in (each for each in map.templates if not (each.rows or each.request)):
        locators = (
            each
            for key, first in template.locators.items()
            if key in SHORTCUT_FIELDS
            for each in first.alternatives
        )
        yield from filter(None, (template.when, *(each.css or each.xpath for each in locators)))


def _with(selectors: tuple[str, ...], *more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*selectors, *more)))


def _rests_on_markup(page: Analysis, reading: Reading, found: Extraction) -> bool:
    """Return whether a page's offer rests on nothing but its lines, its markup and its platform."""
    stated = [claim for claim in page.evidence.embedded if not claim.from_platform]
    stocks = {each.availability for claim in stated if claim.field == "variants" for each in claim.value}
    of_the_offer = [claim for claim in stated if claim.field in SHORTCUT_FIELDS]
    if len(stocks) > 1 or any(
        claim.source in ("hydration", "rdfa") or claim.selection == "url" for claim in of_the_offer
    ):
        return False
    mapped = (
        choice.claim
        for name, choice in reading.choices.items()
        if name in SHORTCUT_FIELDS and choice.claim.standing
    )
    return all(_is_in_sight(claim, page.view) for claim in mapped) and not (reading.warnings or found.drift)


def _is_in_sight(claim: Claim, view: View) -> bool:
    """Return whether a map's locator reads something that a glance covers."""
    if "price" in claim.field and claim.node is not None:
        return any(claim.shares_text_with(tag.node) for tag in priced_in(view))
    return claim.locator.blob in (None, *SYNTAXES)


def _asides(view: View) -> Iterator[str]:
    """Yield selectors for the blocks below the title that hold other products' or options' amounts."""
    for amount in view.amounts.within(range(view.start, max(view.near, default=0))):
        path = view.runs.path(amount.node)
        block = next((block for block in path if block.tag == "select" or not view.is_own(block)), None)
        if block is not None and block.tag == "select":
            yield "select"
        elif block is not None and (step := loose_step(block)) != block.tag:
            alike = (node for node in view.page.root.iter(str(block.tag)) if loose_step(node) == step)
            if not any(map(view.is_own, alike)):
                yield step
