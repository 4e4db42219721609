"""How much of a host's pages the fast path reads, as its full readings have shown to be enough."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from cascade_cli.core.claims import Reading
from cascade_cli.core.fast.excerpt import Scan, can_scan, spare_blocks
from cascade_cli.core.fast.plan import PlannedAnalysis
from cascade_cli.core.maps import Map
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element, Page
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view import View

OF_THE_PRICE = frozenset({"price", "currency", "regular_price", "tax_included"})
BY_THE_TITLE = OF_THE_PRICE | {"name", "availability", "stock_count"}
"""The fields whose readers stay near the title. Any other may stand anywhere below it."""
MARGIN = 10
"""The runs that an excerpt keeps beyond the last one near the product, so that the blocks there are whole."""


@dataclass(slots=True)
class Extent:
    """It only ever grows."""

    watched: tuple[str, ...]
    """Selectors that must match in an excerpt all that they match in its page: the headings' and the map's."""
    is_cut_short: bool
    """Whether an excerpt ends after the offer."""
    blocks: tuple[str, ...] | None = None
    """What it leaves out above the title. None until a host's second page, so that a lone page pays nothing."""
    most_tags: int | None = None
    has_state: bool = False
    """Whether the host's hydration state says anything of its products."""
    is_wide: bool = False
    """Whether amounts far from the title count."""

    @classmethod
    def least(cls, map: Map | None, fields: Collection[str] | None) -> "Extent | None":
        """Return the extent to start from, or None if the scan cannot run the map's selectors."""
        selectors = list(_selectors(map)) if map else []
        watched = tuple(dict.fromkeys(("h1", *filter(None, selectors))))
        if None in selectors or (selectors and not can_scan(watched)):
            return None
        return cls(watched, is_cut_short=fields is not None and BY_THE_TITLE.issuperset(fields))

    @property
    def is_whole(self) -> bool:
        return self.blocks == () and self.has_state and self.is_wide and not self.is_cut_short

    def make_whole(self) -> None:
        self.blocks, self.has_state, self.is_wide, self.is_cut_short = (), True, True, False

    def cover(self, page: Analysis, reading: Reading, *, is_first: bool) -> None:
        """Grow to hold all that a full reading has used."""
        view, wanted = page.view, page.fields
        used = {
            field: [claim.node for claim in (choice.claim, *choice.confirmed_by) if claim.node is not None]
            for field, choice in reading.choices.items()
            if wanted is None or field in wanted or field in ("name", "price")
        }
        priced = [node for field in OF_THE_PRICE for node in used.get(field, ())]
        far = {tag.node for tag in page.evidence.tags} - {tag.node for tag in view.near_tags}
        self.is_wide |= not far.isdisjoint(priced)
        needed = [node for nodes in used.values() for node in nodes]
        needed += [claim.node for claim in page.evidence.said("price") if claim.node is not None]
        if self.is_cut_short:
            last = _last_run(view)
            self.is_cut_short = all(view.runs.span(node).start <= last for node in needed)
        self.has_state |= page.has_state_claims
        if self.blocks is None and not is_first:
            self.has_state |= not self.is_cut_short and bool(page.state)
            self.blocks = spare_blocks(view, [*needed, *_matches(page.parsed, self.watched)])

    def analysis(self, page: Page, fields: Collection[str] | None) -> PlannedAnalysis | None:
        """Return the stages of a page's excerpt, or None if a watched selector matches outside it."""
        scan = Scan(page, self.blocks or (), self.watched)
        for most_tags in dict.fromkeys((self.most_tags if self.is_cut_short else None, None)):
            excerpt = scan.excerpt(most_tags)
            found = PlannedAnalysis(excerpt, fields, has_state=self.has_state)
            is_matched = all(len(select(excerpt, css)) == count for css, count in scan.counts.items())
            if is_matched and not (excerpt.is_cut_short and _last_run(found.view) >= len(found.view.runs)):
                if self.is_cut_short and most_tags is None:
                    self.most_tags = _tags_needed(found.view, self.watched, least=self.most_tags or 0)
                return found
        return None


def _selectors(map: Map) -> Iterator[str | None]:
    """Yield the selectors of a map's templates for single pages, and None for each XPath."""
    for template in (each for each in map.templates if not (each.rows or each.request)):
        yield from filter(None, [template.when])
        for locator in (each for first in template.locators.values() for each in first.alternatives):
            if css := locator.each or locator.css or locator.xpath:
                yield None if locator.xpath else css


def _matches(page: Page, selectors: Collection[str]) -> list[Element]:
    found = (each for css in selectors for each in select(page, css))
    return [
        node
        for each in found
        if (node := each if isinstance(each, Element) else each.getparent()) is not None
    ]


def _last_run(view: View) -> int:
    return max(view.near, default=view.start) + MARGIN


def _tags_needed(view: View, watched: Collection[str], least: int) -> int:
    """Return about how many tags open and close before the last element needed: well above `least`."""
    page, runs = view.page, view.runs
    last = runs.holder(min(_last_run(view), len(runs) - 1)) if len(runs) else page.root
    elements = max(map(page.elements.index, (last, *_matches(page, watched))))
    return max(2 * elements + 32, least + least // 4)
