"""The element that names the page's product."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cascade_cli.core.addresses import address_of, leads_away
from cascade_cli.core.claims import Claim
from cascade_cli.core.page import Element, Page
from cascade_cli.core.values.names import letters, likeness
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view.amounts import Amounts
from cascade_cli.core.view.elements import names_of, visible_text
from cascade_cli.core.view.regions import is_frame
from cascade_cli.core.view.runs import Runs

MOST_HEADINGS = 12
PRICE_REACH = 25
LEAST_SCORE, FAIR_SCORE, SURE_SCORE = 1.5, 4, 5.5

_HEADINGS = ("h1", "h2", "h3", "h4")
_SEPARATOR = re.compile(r"\s+[|–—·•»:-]+\s+|\s*[|｜：]\s*|: |(?<=[぀-鿿])[_-](?=[぀-鿿])")
_NAMED_TITLE = re.compile(r" (?:product|item|pdp|prod|goods|app) (?:\w+ )?(?:title|name|heading) |^ name \|")
_NAMED_AS_OF_OLD = re.compile(r"\b(?:p|prod|product|item|goods)[-_]?(?:title|name)|\bpageheading", re.I)
_NAMED_BYLINE = re.compile(r" (?:authors?|byline|vendor|subtitle) \|")
_NAMED_ASIDE = re.compile(r" (?:logo|modal|drawer|cookie|consent|sticky|minicart) ")
_NAMED_REPEAT = re.compile(rf"{_NAMED_ASIDE.pattern}| (?:bread)?crumbs? ")


def declared_names(page: Page, markup: Sequence[Claim]) -> tuple[str, ...]:
    """What the markup and the head call this page, most specific first, without the shop's name."""
    names = [claim.value for claim in markup if claim.field == "name"][:2]
    for title in (page.meta.get("og:title", ""), page.title):
        parts = [part for part in _SEPARATOR.split(" ".join(title.split())) if not is_shop_name(page, part)]
        names += [" - ".join(parts), *parts[:1]]
    return tuple(dict.fromkeys(filter(None, names)))


def is_shop_name(page: Page, text: str) -> bool:
    labels = (page.host or "").replace("-", "").split(".")
    return letters(text) in (letters(page.meta.get("og:site_name", "")), "".join(labels), *labels[:-1])


class TitleFinder:
    """Scores headings by their likeness to the page's declared names, and by where they stand."""

    def __init__(self, page: Page, runs: Runs, amounts: Amounts, names: Sequence[str]) -> None:
        self._page, self._runs, self._amounts, self._names = page, runs, amounts, names

    def best(self) -> Element | None:
        """The best heading; other elements are tried only if no `h1` is plainly the title."""
        best, top = None, 0.0
        rounds = (
            (self._page.tagged("h1")[:MOST_HEADINGS], SURE_SCORE),
            (self._other_titles(), FAIR_SCORE),
            (self._parts_of_the_head(), LEAST_SCORE),
        )
        for nodes, enough in rounds:
            for node in nodes:
                if (text := visible_text(node)) and (score := self._score(node, text, top)) > top:
                    best, top = node, score
            if top >= enough:
                return best
        return self._styled_title()

    def _score(self, node: Element, text: str, to_beat: float) -> float:
        """The dear tests come last, and only for an element that could still win."""
        runs = self._runs
        opening = next(runs.shown(runs.span(node)), text)
        is_first_heading = node.tag == "h1" or node.get("aria-level") == "1"
        score = 3 if is_first_heading else {"h2": 0.75, "h3": 0.75, "li": -1}.get(str(node.tag), 0)
        score += 4 * max((likeness(text, name) for name in self._names), default=0)
        score += 1.5 if text in self._names else 0
        score += 1 if _NAMED_TITLE.search(names_of(node)) else 0
        # A page's title starts with the product, and goes on to its author, maker or shop.
        score += 1 if len(opening) > 3 and any(name.startswith(opening) for name in self._names) else 0
        if score + 1.5 <= to_beat:
            return score
        links = self._links_of(node, text)
        signs = (
            (+1.5, self._has_price_below(node)),
            (-2.5, runs.is_hidden(node)),
            (-5, is_shop_name(self._page, text)),
            (-3, self._is_a_repeat(node)),
            (-3, any(leads_away(self._page.url, href) for href in links)),  # as a tile's does
            (-4, any(address_of(href).path and address_of(href).is_home for href in links)),  # as a logo does
            (-2, text.startswith("by ") or _NAMED_BYLINE.search(names_of(node))),
            (-3, _is_in_a_sentence(node)),
            (-4, text not in self._names and len(text) < 30 and bool(pattern("other_products").match(text))),
            (-7, self._heads_another_title(node, text)),
        )
        return score + sum(weight for weight, holds in signs if holds)

    def _heads_another_title(self, node: Element, text: str) -> bool:
        """A category's heading has the product's own between it and the price."""
        runs, stop = self._runs, self._runs.span(node).stop
        is_short = node.tag == "h1" and text.count(" ") < 3 and not any(map(str.isdecimal, text))
        for heading in self._page.tagged("h2", "h3")[:MOST_HEADINGS] if is_short else ():
            span = runs.span(heading)
            if span and 0 <= span.start - stop < PRICE_REACH:
                own = visible_text(heading)
                is_declared = own in self._names and likeness(own, self._names[0]) > likeness(
                    text, self._names[0]
                )
                is_named = is_declared or (_NAMED_TITLE.search(names_of(heading)) and text not in self._names)
                is_own = (
                    is_named
                    and own != text
                    and not runs.is_hidden(heading)
                    and not self._links_of(heading, own)
                )
                return bool(is_own) and not self._amounts.any_within(range(stop, span.start))
        return False

    def _links_of(self, node: Element, text: str) -> list[str]:
        links = (*node.iterancestors("a"), *node.iter("a"))
        return [link.get("href", "") for link in links if visible_text(link) == text]

    def _has_price_below(self, node: Element) -> bool:
        stop = self._runs.span(node).stop
        return self._amounts.any_within(range(stop, stop + PRICE_REACH))

    def _is_a_repeat(self, node: Element) -> bool:
        """Logos, breadcrumbs, menus and dialogs repeat the name or have headings of their own."""
        path, named = self._runs.path(node), _NAMED_ASIDE if node.tag == "h1" else _NAMED_REPEAT
        return any(map(is_frame, path)) or any(named.search(names_of(block)) for block in path[2:][-3:])

    def _other_titles(self) -> Iterator[Element]:
        yield from self._page.tagged("h2")[:MOST_HEADINGS]
        yield from self._page.tagged("h3")[: MOST_HEADINGS // 4]
        runs, names = self._runs, {name.lower() for name in self._names}
        lengths = set(map(len, names))
        yield from self._holders(
            at for at, text in enumerate(runs.texts) if len(text) in lengths and text.lower() in names
        )
        if not names:  # a fragment with no head: whatever stands above its first price
            first = next(self._amounts.within(range(PRICE_REACH)), None)
            yield from map(runs.holder, range(first.span.start if first else 0))

    def _parts_of_the_head(self) -> Iterator[Element]:
        """Texts that make up much of the page's title, which wraps the name in the shop's own words."""
        title = self._page.title
        least = max(len(title) // 4, 8)
        yield from self._holders(
            at for at, text in enumerate(self._runs.texts) if len(text) >= least and text in title
        )

    def _holders(self, indexes: Iterable[int]) -> Iterator[Element]:
        return map(self._runs.holder, islice(indexes, MOST_HEADINGS))

    def _styled_title(self) -> Element | None:
        """Old shops have one title for every page and no headings: the name is the one large text above a price."""
        runs, own = self._runs, []
        styled = filter(_looks_like_a_title, self._page.root.iter("font", "big", "td", "span", "div", "p"))
        for node in islice(styled, MOST_HEADINGS):
            text = visible_text(node)
            is_worded = sum(map(str.isalpha, text)) > 4 and not self._amounts.any_within(runs.span(node))
            is_link = any(leads_away(self._page.url, href) for href in self._links_of(node, text))
            is_aside = is_link or self._is_a_repeat(node) or runs.is_hidden(node)
            if is_worded and self._has_price_below(node) and not is_aside:
                own.append(node)
        return own[0] if len(own) == 1 else None


def _is_in_a_sentence(node: Element) -> bool:
    """Descriptions and lists of contents mention the name too."""
    parent = node.getparent()
    if node.tag not in ("a", "b", "i", "em", "strong", "span") or parent is None or parent.tag in _HEADINGS:
        return False
    previous = node.getprevious()
    return bool(((parent.text if previous is None else previous.tail) or "").strip())


def _looks_like_a_title(node: Element) -> bool:
    if node.tag in ("font", "big"):
        return node.tag == "big" or node.get("size") in ("4", "5", "6", "+1", "+2", "+3")
    return bool(_NAMED_AS_OF_OLD.search(node.get("class", "")))
