"""Where an element stands: with the page's own product, or in a tile, a strip of them, a menu or an option."""

import re
from decimal import Decimal
from enum import StrEnum
from itertools import islice, pairwise

from cascade_cli.core.addresses import leads_away
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view.amounts import Amounts
from cascade_cli.core.view.elements import LESSER_HEADINGS, first, name_pattern, names_of
from cascade_cli.core.view.marks import NEAR
from cascade_cli.core.view.runs import Runs


class Region(StrEnum):
    TILE = "tile"
    """Another product's card."""
    STRIP = "strip"
    """Recommendations, accessories and the like."""
    FRAME = "frame"
    """What every page of the shop has: menus, dialogs, the header and the footer."""
    OPTION = "option"
    """A choice that is not selected."""


FOREIGN = frozenset({Region.TILE, Region.STRIP, Region.FRAME})
MOST_RUNS_IN_A_TILE = 45
MOST_RUNS_IN_AN_OPTION = 7
_FRAME_TAGS = frozenset({"nav", "footer", "dialog"})
_NAMED_FRAME = re.compile(rf" {name_pattern('frame')} (?!(?:\w+ )?(?:trigger|toggle|open\w*) )")
_NAMED_STRIP = re.compile(f" {name_pattern('strip')} ")
_GRADE = re.compile(r" ?(?:[:,(]| [-–—] ).*")  # as in "Used - very good"
_NAMED_CHOSEN = re.compile(rf"\b{name_pattern('chosen')}\b")
_CHOSEN_FLAGS = (
    "aria-checked",
    "aria-pressed",
    "aria-selected",
    "aria-current",
    "data-selected",
    "data-active",
    "data-state",
)
_PRICE_LABELS = (
    "price_now",
    "price_was",
    "price_regular",
    "price_saving",
    "price_saving_after",
    "price_net",
    "price_gross",
    "price_member",
    "price_shipping",
    "price_instalment",
)


def is_frame(block: Element) -> bool:
    """Whether its tag or role makes it a menu, a footer or a dialog."""
    return block.tag in _FRAME_TAGS or block.get("role") == "dialog"


class Regions:
    """Judges each block once. Only blocks that do not hold the title can be foreign to the product."""

    def __init__(self, page: Page, runs: Runs, amounts: Amounts, title: Element | None) -> None:
        self._url, self._runs, self._amounts, self._title = page.url, runs, amounts, title
        self._own = set(runs.path(title)) if title is not None else {page.root}
        self._regions: dict[Element, frozenset[Region]] = dict.fromkeys(self._own, frozenset())
        self._unchosen: dict[Element, list[Element]] = {}

    def of(self, node: Element) -> frozenset[Region]:
        """What kinds of block an element stands in; none for the product's own."""
        unknown = []
        while node not in self._regions:
            unknown.append(node)
            if (parent := node.getparent()) is None:
                break
            node = parent
        found = self._regions.get(node, frozenset())
        for block in reversed(unknown):
            region = None if Region.TILE in found else self._region(block)
            found = self._regions[block] = found | {region} if region else found
        return found

    def tile_of(self, node: Element) -> Element | None:
        """The card of another product that an element stands in."""
        return next((block for block in self._runs.path(node) if Region.TILE in self.of(block)), None)

    def is_chosen(self, node: Element) -> bool:
        """Whether an element is in the selected one of a row of priced options."""
        rows = ((block, self._unchosen.get(row)) for row, block in pairwise(self._runs.path(node)[-5:]))
        return any(
            others
            and block not in others
            and block.tag == others[0].tag
            and any(map(_is_marked_chosen, islice(block.iter(), 2)))
            for block, others in rows
        )

    def _region(self, block: Element) -> Region | None:
        tag, names = block.tag, names_of(block)
        if tag in ("body", "main"):
            return None
        if (_NAMED_STRIP.search(names) and not self._is_the_offer(block)) or self._is_headed_as_strip(block):
            return Region.STRIP
        if self._is_tile(block) and not self._opens_with_the_price(block):
            return Region.TILE
        if is_frame(block) or (
            _NAMED_FRAME.search(names)
            and not (self._is_the_offer(block) or self._opens_with_the_price(block))
        ):
            return Region.FRAME
        if tag == "header" and self._title is not None:
            return Region.FRAME if self._runs.span(block).stop <= self._runs.span(self._title).start else None
        return Region.OPTION if self._is_unchosen(block) else None

    def _is_the_offer(self, block: Element) -> bool:
        """Whatever a theme calls it, a bare price by the title that names and links nothing else is the product's."""
        span = self._runs.span(block)
        below = span.start - self._runs.span(self._title).stop if self._title is not None else -1
        amount = next(self._amounts.within(span[:3]), None) if 0 <= below <= NEAR else None
        if amount is None or first(block, "img", "input", *LESSER_HEADINGS) is not None:
            return False
        is_linked = any(leads_away(self._url, link.get("href")) for link in block.iter("a"))
        is_in_a_price = any("price" in names_of(node) for node in (block, *islice(block.iterancestors(), 2)))
        label = " ".join(self._runs.texts[span.start : amount.span.start])
        is_bare = amount.span.stop == span.stop and (
            not label or pattern("price_gross", "price_net").search(label)
        )
        return not is_linked and (below == 0 or (is_in_a_price and bool(is_bare)))

    def _opens_with_the_price(self, block: Element) -> bool:
        """Whether a block starts with the first amount below the title, where a tile has its name or picture."""
        runs, span = self._runs, self._runs.span(block)
        top = runs.span(self._title).stop if self._title is not None else len(runs)
        amount = next(self._amounts.within(span[:3]), None) if 0 <= span.start - top <= NEAR else None
        if amount is None or runs.is_hidden(block) or self._amounts.any_within(range(top, span.start)):
            return False
        leading = (
            node for node in islice(block.iter("a", "img"), 1) if runs.span(node).start <= amount.span.start
        )
        labels = runs.texts[span.start : amount.span.start]
        is_unnamed = all(len(text) <= 3 or pattern("price_now", "price_was").match(text) for text in labels)
        return is_unnamed and next(leading, None) is None

    def _is_unchosen(self, block: Element) -> bool:
        if block.tag == "tr" and self._is_row_of_prices(block):
            return True
        if "false" in (block.get("aria-checked"), block.get("aria-selected"), block.get("aria-pressed")):
            return True
        if block.tag in ("option", "label"):
            return not _is_chosen(block)
        if (row := block.getparent()) is None or len(row) < 2 or self._price_of_option(block) is None:
            return False
        if row not in self._unchosen:
            self._unchosen[row] = self._unchosen_in(row)
        return block in self._unchosen[row]

    def _unchosen_in(self, row: Element) -> list[Element]:
        """Return the tiles of a row of priced options, less the one that is selected."""
        prices = {
            node: price for node in islice(row, 24) if (price := self._price_of_option(node)) is not None
        }
        tiles = list(prices)
        if len(set(prices.values())) < 2 or len({node.tag for node in tiles}) > 1:
            return []
        others = [node for node in tiles if not any(map(_is_marked_chosen, islice(node.iter(), 2)))]
        are_alike = len({tuple(_shape(node)[:2]) for node in tiles}) == 1
        if all(map(self._is_control, tiles)) or (are_alike and len(others) == len(tiles) - 1):
            return others
        captions = (self._runs.texts[self._runs.span(node).start] for node in tiles)
        are_sizes = (
            are_alike
            and len(tiles) > 2
            and all(any(map(str.isdecimal, text)) and not self._amounts.in_text(text) for text in captions)
        )
        return others if are_sizes else []

    def _price_of_option(self, node: Element) -> Decimal | None:
        """Return the amount of a control, or of a small block whose caption is no price's label."""
        span = self._runs.span(node)
        if not 0 < len(span) <= MOST_RUNS_IN_AN_OPTION or node in self._own:
            return None
        amounts = list(self._amounts.within(span))
        if not amounts or self._is_control(node):
            return amounts[0].value if amounts else None
        captions = [self._runs.texts[at] for at in span if not any(at in amount.span for amount in amounts)]
        captions = captions or list(filter(None, [amounts[0].before]))
        return amounts[0].value if captions and not pattern(*_PRICE_LABELS).search(captions[0]) else None

    def _is_control(self, node: Element) -> bool:
        href = node.get("href", "") if node.tag == "a" else ""
        return node.tag == "button" or ("?" in href and not leads_away(self._url, href))

    def _is_row_of_prices(self, row: Element) -> bool:
        """A comparison, or prices by quantity. A row that only lays the page out has them in one cell."""
        if sum(self._amounts.any_within(self._runs.span(cell)) for cell in islice(row, 12)) <= 2:
            return False
        above = row.getprevious()  # "List price | Our price | You save" heads one offer
        return above is None or not pattern("price_was").match(
            " ".join(self._runs.shown(self._runs.span(above)))
        )

    def _is_tile(self, block: Element) -> bool:
        """Another product's card: one of a row of like blocks, or a link around a picture and a price."""
        span = self._runs.span(block)
        if not 2 <= len(span) <= MOST_RUNS_IN_A_TILE:
            return False
        links = [link for link in islice(block.iter("a"), 6) if leads_away(self._url, link.get("href"))]
        if links and self._holds_tiles(block):
            return False
        if links and self._pictures_another_page(block, links):
            return True
        if not any(self._opens(link, span) for link in links) and not self._has_foreign_heading(block):
            return False
        neighbours = (*islice(block.itersiblings(), 3), *islice(block.itersiblings(preceding=True), 3))
        return self._amounts.any_within(span) and any(self._is_twin(block, node) for node in neighbours)

    def _holds_tiles(self, block: Element) -> bool:
        """A row of priced tiles is no tile itself, and the product's own price may stand beside the row."""
        pictured = [link for link in islice(block.iter("a"), 6) if first(link, "img") is not None]
        pages = list({link.get("href"): link for link in pictured}.values())
        if len(pages) < 2:
            return False
        depth = self._runs.shared_depth(*pages[-2:])
        cards = [node for link in pages[-2:] for node in self._runs.path(link)[depth : depth + 1]]
        return all(self._amounts.any_within(self._runs.span(node)) and self._is_tile(node) for node in cards)

    def _opens(self, link: Element, block: range) -> bool:
        """A tile links from its picture or its name, where an offer links to terms and details."""
        return (
            self._runs.span(link).start - block.start <= 2 or first(link, "img", *LESSER_HEADINGS) is not None
        )

    def _has_foreign_heading(self, block: Element) -> bool:
        """A heading that repeats the title offers an edition of the same product."""
        heading = first(block, *LESSER_HEADINGS)
        if heading is None or self._title is None:
            return heading is not None
        return text_of(self._title).casefold() not in text_of(heading).casefold()

    def _pictures_another_page(self, block: Element, links: list[Element]) -> bool:
        pictured = {link.get("href") for link in links if first(link, "img") is not None}
        named = {link.get("href") for link in links if self._runs.span(link)}
        compact = len(self._runs.span(block)) <= 12
        return compact and bool(pictured & named) and first(block, "select") is None

    def _is_twin(self, block: Element, other: Element | None) -> bool:
        if other is None or other.tag != block.tag or other in self._own:
            return False
        headings = [first(node, *LESSER_HEADINGS) for node in (block, other)]
        terms = pattern("price_member", "price_outright")  # "New" and "Used" head offers of one product
        if first(other, "a", *LESSER_HEADINGS) is None or any(
            heading is not None and terms.fullmatch(_GRADE.sub("", text_of(heading))) for heading in headings
        ):
            return False
        span = self._runs.span(other)
        alike = _shape(block) == _shape(other) or (
            block.get("class", "").split()[:1] == other.get("class", "").split()[:1]
            and all(first(node, "img") is not None for node in (block, other))
            and _shape(block)[:3] == _shape(other)[:3]
        )
        return alike and len(span) <= MOST_RUNS_IN_A_TILE and self._amounts.any_within(span)

    def _is_headed_as_strip(self, block: Element) -> bool:
        """A block that opens with, or follows, a heading such as "You may also like"."""
        span, previous = self._runs.span(block), block.getprevious()
        follows = previous is not None and len(self._runs.span(previous)) == 1 and previous not in self._own
        return len(span) > 1 and any(map(self._heads_a_strip, range(span.start - follows, span.start + 1)))

    def _heads_a_strip(self, index: int) -> bool:
        text, holders = self._runs.texts[index], self._runs.path(self._runs.holder(index))[-2:]
        headed = len(text) <= 100 and any(node.tag in LESSER_HEADINGS for node in holders)
        return headed and bool(pattern("other_products").search(text))


def _shape(block: Element) -> list[object]:
    return [node.tag for node in islice(block.iter(), 8)]


def _is_marked_chosen(node: Element) -> bool:
    is_flagged = node.get("checked") is not None or any(
        node.get(flag) in ("true", "checked", "on", "active") for flag in _CHOSEN_FLAGS
    )
    names = f"{names_of(node)} {node.get('aria-label', '')}".lower()
    return is_flagged or bool(_NAMED_CHOSEN.search(names) and "current price" not in names)


def _is_chosen(option: Element) -> bool:
    """Whether an `option` is selected, or a `label` belongs to anything but an unticked box."""
    if option.tag == "option":
        marked = (node for node in (option, *option.itersiblings()) if node.get("selected") is not None)
        is_first = option.getprevious() is None
        return next(marked, option) is option if is_first else option.get("selected") is not None
    box = first(option, "input")
    if box is None and (target := option.get("for")):
        blocks = islice(option.iterancestors(), 2)
        near = (node for block in blocks for node in islice(block.iter("input"), 40))
        box = next((node for node in near if node.get("id") == target), None)
    if box is None:
        box = option.getprevious()
    return box is None or box.get("type") not in ("radio", "checkbox") or box.get("checked") is not None
