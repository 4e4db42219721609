"""The page as a shopper sees it, from one pass over its tree. Every reader of the visible page reads this."""

from functools import cached_property, partial
from itertools import chain

from cascade_cli.core.addresses import leads_away
from cascade_cli.core.embedded import Embedded
from cascade_cli.core.page import Element
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view.amounts import Amounts, price_text
from cascade_cli.core.view.button import REACH, find_buy_button
from cascade_cli.core.view.elements import is_struck, striking_classes, visible_text
from cascade_cli.core.view.labels import Row, labelled_rows
from cascade_cli.core.view.links import Link, links_of
from cascade_cli.core.view.marks import BESIDE, FAR, NEAR, Mark, PriceCandidate
from cascade_cli.core.view.regions import FOREIGN, Region, Regions
from cascade_cli.core.view.roles import named_around
from cascade_cli.core.view.runs import Runs
from cascade_cli.core.view.tags import CandidateReader
from cascade_cli.core.view.title import TitleFinder, declared_names

__all__ = ["Mark", "PriceCandidate", "Region", "View", "price_text", "visible_text"]

ABOVE_TITLE = 12
DETAILS_BELOW_TITLE = 70
"""With `NEAR`, these say in runs what is near the product: from above its title to past its buy button."""
NOTICE_REACH = 8
RUNS_IN_A_BARE_BOX = 12
MOST_TAGS = 400


class View:
    """Each part is worked out when it is first asked for, from the parts above it."""

    def __init__(self, embedded: Embedded) -> None:
        self.page, self.embedded, self.markup = embedded.page, embedded, embedded.markup
        self.runs = Runs(self.page)

    @cached_property
    def amounts(self) -> Amounts:
        stated = (claim.value for claim in self.markup.claims if claim.field == "currency")
        return Amounts(self.page, self.runs, next(stated, None))

    @cached_property
    def declared_names(self) -> tuple[str, ...]:
        return declared_names(self.page, self.markup.claims)

    @cached_property
    def title(self) -> Element | None:
        return TitleFinder(self.page, self.runs, self.amounts, self.declared_names).best()

    @cached_property
    def title_text(self) -> str:
        return visible_text(self.title) if self.title is not None else ""

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.page, self.runs, self.amounts, self.title)

    @cached_property
    def buy_button(self) -> Element | None:
        """Also a disabled one, or the "Sold out" button in its place."""
        return find_buy_button(self.page, self.runs, self.regions, self.title)

    @cached_property
    def box(self) -> Element:
        """The block around the title, the price and the button. With no title, the main content."""
        runs, title, root = self.runs, self.title, self.page.root
        if title is None:
            return next(chain(root.iter("main"), root.iter("body")), root)
        below = self.amounts.within(range(runs.span(title).stop, runs.span(title).stop + REACH))
        price = next((amount.node for amount in below if self.shows(amount.node)), None)
        if depths := [
            runs.shared_depth(title, part) for part in (self.buy_button, price) if part is not None
        ]:
            return runs.path(title)[min(depths) - 1]
        for block in title.iterancestors():
            if block.tag in ("main", "body") or len(runs.span(block)) > RUNS_IN_A_BARE_BOX:
                return block
        return root

    @cached_property
    def anchor(self) -> Element:
        return self.title if self.title is not None else self.box

    @cached_property
    def start(self) -> int:
        """The run at which the product starts."""
        return self.runs.span(self.anchor).start

    @cached_property
    def near(self) -> list[int]:
        """The runs around the title and around the buy button, those below the title first."""
        start, runs = self.start, self.runs
        spans = [range(start, start + DETAILS_BELOW_TITLE), range(start - 1, start - ABOVE_TITLE, -1)]
        if self.buy_button is not None:
            button = runs.span(self.buy_button).start
            spans.append(range(button - NEAR, button + NEAR))
        title = runs.span(self.title) if self.title is not None else ()
        return [at for at in dict.fromkeys(chain(*spans)) if 0 <= at < len(runs) and at not in title]

    @cached_property
    def near_tags(self) -> list[PriceCandidate]:
        """The amounts from the title to the buy button, in reading order."""
        if self.title is None:
            return self.tags
        title = self.runs.span(self.title)
        button = title if self.buy_button is None else self.runs.span(self.buy_button)
        start = min(
            title.start - ABOVE_TITLE, button.start - NEAR if button.start < title.start else title.start
        )
        span = range(start, max(title.stop + NEAR, button.stop + BESIDE))
        return self._tag_reader.read(
            list(self.amounts.within(span))[:MOST_TAGS], skim=frozenset({Region.TILE})
        )

    @cached_property
    def tags(self) -> list[PriceCandidate]:
        """The amounts of the whole page. Those in other products' tiles are marked by their place alone."""
        found = list(self.amounts.within(range(len(self.runs))))
        if len(found) > MOST_TAGS:
            found = [amount for amount in found if amount.span.start >= self.start - FAR][:MOST_TAGS]
        return self._tag_reader.read(found, skim=FOREIGN)

    def tags_within(self, span: range) -> list[PriceCandidate]:
        return self._tag_reader.read(list(self.amounts.within(span))[:MOST_TAGS])

    @cached_property
    def no_offer_notice(self) -> int | None:
        """The run just below the title that says "Sold out", "Discontinued" or "Price on request"."""
        if self.title is None:
            return None
        runs, stop = self.runs, self.runs.span(self.title).stop
        for at in range(stop, min(stop + NOTICE_REACH, len(runs))):
            text, node = runs.texts[at], runs.holder(at)
            phrase = pattern("out_of_stock", "price_withheld").search(text[:80])
            said = (phrase and " " not in text[: phrase.start()].strip()) or pattern("discontinued").search(
                text[:80]
            )
            if said and not runs.is_hidden(node) and not self.is_foreign(node):
                return at
        return None

    @cached_property
    def price_gap(self) -> int | None:
        """The run at which an element near the title is called the price, and is left for a script to fill."""
        for node in self.named("price"):
            span = self.runs.span(node)
            is_blank = (
                not any(char.isalnum() for at in span[:4] for char in self.runs.texts[at]) and len(span) < 4
            )
            if (
                is_blank
                and span.start - self.start in range(NEAR)
                and node.tag in ("div", "p", "span", "strong")
            ):
                around = range(span.start - 2, span.stop + 2)
                if self.shows(node) and not any(tag.is_plain for tag in self.tags_within(around)):
                    return span.start
        return None

    @cached_property
    def links(self) -> list[Link]:
        """The links to other pages of the site, in reading order."""
        return links_of(self.page)

    def rows(self, field: str) -> list[Row]:
        """The labels from the title down that announce a field, as "SKU:" does."""
        return self._rows.get(field, [])

    def named(self, role: str) -> list[Element]:
        """The elements near the title whose class or id says that they hold this kind of detail."""
        return self._named.get(role, [])

    def is_foreign(self, node: Element) -> bool:
        """Whether an element is in another product's tile, a recommendation strip, a menu or a dialog."""
        return not FOREIGN.isdisjoint(self.regions.of(node))

    def is_own(self, node: Element) -> bool:
        """Whether an element is neither foreign nor in an option that is not chosen."""
        return not self.regions.of(node)

    def shows(self, node: Element) -> bool:
        return not self.runs.is_hidden(node) and self.is_own(node)

    def is_struck(self, node: Element) -> bool:
        return is_struck(node, self._striking)

    def leads_away(self, link: Element) -> bool:
        return leads_away(self.page.url, link.get("href"))

    @cached_property
    def next_heading(self) -> range | None:
        """The runs of the first lesser heading below the title. One that is no price starts something else."""
        if self.title is None:
            return None
        below = max(self.runs.span(self.title).stop, self.start + 1)
        spans = map(self.runs.span, self.page.tagged("h2", "h3"))
        return next((span for span in spans if span.start >= below), None)

    @cached_property
    def _striking(self) -> frozenset[str]:
        return striking_classes(self.page)

    @cached_property
    def _tag_reader(self) -> CandidateReader:
        # A bound method would keep the tree alive in a cycle.
        struck = partial(is_struck, styled=self._striking)
        return CandidateReader(self.page, self.amounts, self.regions, self.title, self.buy_button, struck)

    @cached_property
    def _rows(self) -> dict[str, list[Row]]:
        return labelled_rows(self.runs, min(self.near, default=0))

    @cached_property
    def _named(self) -> dict[str, list[Element]]:
        return named_around(self.page, self.anchor)
