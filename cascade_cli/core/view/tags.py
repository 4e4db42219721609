"""From the amounts in a page's text to price tags: each with its labels, its place and its marks."""

import re
from collections.abc import Callable, Container, Iterator
from itertools import islice, takewhile

from cascade_cli.core.addresses import leads_away
from cascade_cli.core.page import Element, Page
from cascade_cli.core.values.words import has_words_for
from cascade_cli.core.view.amounts import Amounts, ShownAmount
from cascade_cli.core.view.cues import CUES, ends_with, is_called_other, is_captioned_as_other, starts_with
from cascade_cli.core.view.elements import BLOCK_TAGS, names_of
from cascade_cli.core.view.labels import share_a_line, words_beside
from cascade_cli.core.view.marks import BESIDE, FAR, NEAR, Mark, PriceCandidate
from cascade_cli.core.view.neighbours import compared
from cascade_cli.core.view.regions import Region, Regions
from cascade_cli.core.view.tiers import tier_of

_OF_REGION = {Region.TILE: Mark.IN_TILE, Region.STRIP: Mark.IN_STRIP, Region.FRAME: Mark.IN_FRAME}
_OF_REGION[Region.OPTION] = Mark.OPTION
MOST_WORDS_IN_A_LOOSE_LINE = 6
_ICON_TAGS = ("img", "svg", "i", "picture")
_NAMED_ICON = re.compile(" (?:icon|ico|logo) ")
_HINTS = ("alt", "title", "aria-label")


class CandidateReader:
    def __init__(
        self,
        page: Page,
        amounts: Amounts,
        regions: Regions | None,
        title: Element | None,
        button: Element | None,
        is_struck: Callable[[Element], bool],
    ) -> None:
        self._page, self._runs, self._amounts, self._regions = page, amounts.runs, amounts, regions
        self._title, self._button = (
            None if node is None else self._runs.span(node) for node in (title, button)
        )
        self._is_struck = is_struck
        self._read: dict[ShownAmount, PriceCandidate] = {}

    def read(
        self, amounts: list[ShownAmount], *, skim: frozenset[Region] = frozenset()
    ) -> list[PriceCandidate]:
        """An amount in a place of `skim`, as most on a page are, is marked by its place alone."""
        return compared([self._tag(amount, skim) for amount in amounts], self._amounts.currency)

    def read_tile(
        self, amounts: list[ShownAmount], tile: range, name: Container[int]
    ) -> list[PriceCandidate]:
        """For a reader with no `regions`. Neither the tile's name nor the text around the tile labels an amount."""
        tags = [
            self._tag(amount, frozenset(), lambda at: at in tile and at not in name) for amount in amounts
        ]
        return compared(tags, self._amounts.currency) if len(tags) > 1 else tags

    def _tag(
        self, amount: ShownAmount, skim: frozenset[Region], may_label: Callable[[int], bool] | None = None
    ) -> PriceCandidate:
        if amount in self._read:
            return self._read[amount]
        at, regions = amount.span.start, self._regions.of(amount.node) if self._regions else frozenset()
        below_title = None if self._title is None else _offset(at, self._title)
        above_button = None if self._button is None else -_offset(at, self._button)
        tag = PriceCandidate(amount, below_title, above_button)
        tag.marks = frozenset((*map(_OF_REGION.__getitem__, regions), *_distances(tag)))
        if not skim.isdisjoint(regions):
            return tag
        runs = self._runs
        may_label = may_label or self._is_beside_the_title
        tag.before, tag.after = (words_beside(self._amounts, amount, step, may_label) for step in (-1, +1))
        blocks = self._own_blocks(amount)
        tag.before = tag.before or next(filter(None, (block.get("data-label") for block in blocks)), "")
        icons = self._icons(blocks[-1]) if blocks else []
        hints = (node.get(name) for node in (*blocks, *icons) for name in _HINTS)
        tag.loose = " | ".join((*self._loose_lines(tag), *filter(None, hints)))
        tag.marks |= {Mark.ICON} if icons else set()
        tag.around = " ".join(runs.texts[max(at - BESIDE // 2, 0) : amount.span.stop + BESIDE // 2])
        tag.since = tuple(runs.texts[max(at - BESIDE, 0) : at])
        tag.sentence, tag.names = _words_around(amount.node), self._names(amount, blocks)
        tag.marks = tag.marks.union(
            self._of_the_tree(tag), (mark for mark, test in CUES.items() if test(tag))
        )
        tag.marks |= {Mark.CALLED_OTHER} if self._is_called_other(tag) else set()
        tier = tier_of(self._amounts, amount)
        if tier:
            tag.marks |= {Mark.BULK}
        elif tier == 0 or ends_with(tag.before, "price_outright", 2):  # any shopper may choose it
            tag.marks -= {Mark.OPTION, Mark.UNKNOWN_LABEL}
        self._read[amount] = tag
        return tag

    def _is_called_other(self, tag: PriceCandidate) -> bool:
        """Only the words of its own line count and, after it, only those that run on from it."""
        runs, amount, span = self._runs, tag.amount, tag.span
        if not tag.value or tag.has(Mark.WITH_TAX) or not has_words_for(self._page.lang):
            return False
        if tag.before and is_called_other(tag):
            return bool(amount.before) or share_a_line(runs, span.start - 1, span.start)
        return is_captioned_as_other(tag) and (
            bool(amount.after)
            or (runs.holder(span.stop) in runs.path(tag.node) and share_a_line(runs, span[-1], span.stop))
        )

    def _is_beside_the_title(self, at: int) -> bool:
        """Whether a run may label an amount, as the product's name does not."""
        texts, title = self._runs.texts, self._title
        return 0 <= at < len(texts) and not (title and (at in title or texts[at] == texts[title.start]))

    def _of_the_tree(self, tag: PriceCandidate) -> Iterator[Mark]:
        runs = self._runs
        if all(runs.is_hidden(runs.holder(index)) for index in tag.span):
            yield Mark.HIDDEN
        if self._is_struck(tag.node):
            yield Mark.STRUCK
        if self._regions and self._regions.is_chosen(tag.node):
            yield Mark.CHOSEN
        if self._regions and self._is_linked(tag):
            yield Mark.LINKED
        if any(node.tag in ("code", "pre") for node in runs.path(tag.node)[-4:]):
            yield Mark.IN_PROSE

    def _is_linked(self, tag: PriceCandidate) -> bool:
        """It stands in a link to another page, or its own small block opens with one."""
        runs, start = self._runs, tag.span.start
        holders = [tag.node]
        if start and len(runs.texts[start - 1]) > 3:
            block = runs.span(runs.common_ancestor(tag.node, runs.holder(start - 1)))
            has_title = self._title is not None and self._title.start in block
            holders += [runs.holder(start - 1)] if len(block) <= 5 and not has_title else []
        links = (node for holder in holders for node in runs.path(holder)[-4:] if node.tag == "a")
        return any(leads_away(self._page.url, link.get("href")) for link in links)

    def _loose_lines(self, tag: PriceCandidate) -> Iterator[str]:
        runs = self._runs
        for at, step, own in ((tag.span.start - 1, -1, tag.before), (tag.span.stop, +1, tag.after)):
            if own or not 0 <= at < len(runs) or len(runs.texts[at].split()) > MOST_WORDS_IN_A_LOOSE_LINE:
                continue
            is_control = any(node.tag in ("a", "button", "label") for node in runs.path(runs.holder(at))[-2:])
            if is_control or runs.is_hidden(runs.holder(at)):
                continue
            if self._amounts.pull(at, at - step, step) >= 0 or self._says_a_saving(at + step):
                yield runs.texts[at]

    def _says_a_saving(self, at: int) -> bool:
        """A line that goes with a saving is also about the price that the saving leads to."""
        return any(
            starts_with(amount.after, "price_saving_after")
            for amount in self._amounts.within(range(at, at + 1))
        )

    def _own_blocks(self, amount: ShownAmount) -> list[Element]:
        """Return the elements, from the inside out, that hold this amount and little else."""

        def is_own(node: Element) -> bool:
            span = self._runs.span(node)
            is_small = len(span) <= len(amount.span) + 3
            return is_small and all(other.value == amount.value for other in self._amounts.within(span))

        return list(takewhile(is_own, self._runs.path(amount.node)[:-5:-1]))

    def _names(self, amount: ShownAmount, own: list[Element]) -> str:
        """Return the names of its own blocks. Of the wider ones, only "price" counts."""
        names = "".join(names_of(node) + (" sale |" if node.tag == "ins" else "") for node in own)
        wider = self._runs.path(amount.node)[:-5:-1][len(own) :]
        return names + "".join(
            " price " for node in wider if len(self._runs.span(node)) <= 12 and "price" in names_of(node)
        )

    def _icons(self, block: Element) -> list[Element]:
        """Return the pictures with no text in an amount's block, or just before it."""
        before = block.getprevious()
        beside = () if before is None or self._runs.span(before) else islice(before.iter(), 2)
        nodes = (*beside, *islice(block.iter(), 12))
        empty = (node for node in nodes if not self._runs.span(node))
        return [node for node in empty if node.tag in _ICON_TAGS or _NAMED_ICON.search(names_of(node))]


def _distances(tag: PriceCandidate) -> Iterator[Mark]:
    """Far below the title stand other products; above it, the shop's banners."""
    is_near_button = tag.above_button is not None and -4 <= tag.above_button <= NEAR
    if is_near_button:
        yield Mark.NEAR_BUTTON
    if tag.below_title is not None and -4 <= tag.below_title <= NEAR:
        yield Mark.NEAR_TITLE
    elif tag.below_title is not None and not -8 <= tag.below_title <= FAR and not is_near_button:
        yield Mark.FAR_FROM_TITLE


def _offset(at: int, span: range) -> int:
    return at - span.start if at < span.start else max(at - span.stop + 1, 0)


def _words_around(node: Element) -> int:
    for _ in range(2):
        parent = node.getparent()
        if parent is None or node.tag in BLOCK_TAGS:
            break
        if words := len((node.tail or "").split()):
            return words + sum(
                len((sibling.tail or "").split()) for sibling in islice(node.itersiblings(), 2)
            )
        node = parent
    return 0
