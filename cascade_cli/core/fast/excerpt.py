"""The part of a page that its readers need, found by one scan that builds no tree.

Menus, scripts and style sheets are most of a page. What is left out is named block by block, so anything new
on a page stays in its excerpt, with all the elements around it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Literal

import frostwork

from cascade_cli.core.page import Element, Page, tree_of
from cascade_cli.core.view import View

MOST_BLOCKS = 6
LEAST_SHARE, LEAST_ELEMENTS = 0.04, 30
"""Each selector adds about 3% of a parse to the scan, so a smaller block is cheaper to parse."""
LEAST_CUT = 600
"""In characters. A shorter script costs more to cut out than to parse."""

_RAW = {"script": ("<sc", "<SC", "<Sc"), "style": ("<st", "<ST", "<St")}
_STEADY_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*\d?")
_TAG = re.compile(rb"<([^\s/>]+)")
_EDGE, _MOST_TRIES = 80, 4


class Excerpt(Page):
    """A page whose tree holds only some of its markup. Its source, scripts and style sheets are still whole."""

    def __init__(self, page: Page, markup: bytes, raw: Sequence[str], *, is_cut_short: bool) -> None:
        super().__init__(page.document)
        self.source, self._markup, self._raw, self.is_cut_short = page.source, markup, raw, is_cut_short

    @cached_property
    def root(self) -> Element:
        return tree_of(self._markup)

    def raw(self, tag: Literal["script", "style"], holding: str = "") -> list[Element]:
        if (tag, holding) not in self._by_tags:
            found = "".join(each for each in self._raw if each.startswith(_RAW[tag]) and holding in each)
            self._by_tags[tag, holding] = list(tree_of(found.encode()).iter(tag)) if found else []
        return self._by_tags[tag, holding]


class Scan:
    """One pass over a page, for the blocks to leave out and for the matches of the selectors to watch."""

    def __init__(self, page: Page, blocks: Sequence[str], watched: Sequence[str]) -> None:
        found = _scanner(tuple(blocks), tuple(watched)).extract(page.source, "utf-8")
        self._page, self._parts = page, found.get_all("parts")
        self.counts = {css: len(found.get_all(f"watched {css}")) for css in watched}

    def excerpt(self, most_tags: int | None = None) -> Excerpt:
        """Return the page less those blocks, and less all that follows its first `most_tags` remaining tags."""
        source, kept, start = self._page.source, [], 0
        left = most_tags or len(source)
        for at, end, tag in _places(source, self._parts):
            kept += [source[start:at], b"<%b></%b>" % (tag, tag)]
            start, left = end, left - (source.count(b"<", start, at) + 2 if most_tags else 0)
            if left <= 0:
                break
        else:
            kept.append(source[start:])
        markup = b"".join(kept)
        opening = _first_tags(most_tags).match(markup) if most_tags else None
        markup = markup[: opening.end() - 1] if opening else markup
        return Excerpt(self._page, markup, self._parts, is_cut_short=opening is not None)


def can_scan(selectors: Collection[str]) -> bool:
    """Return whether the scan can run these CSS selectors."""
    return frostwork.check(list(selectors), syntax="css").ok


def spare_blocks(view: View, needed: Collection[Element]) -> tuple[str, ...]:
    """Return selectors for the largest blocks above the product that hold nothing `needed`."""
    page = view.page
    kept = {block for node in (*needed, *page.tagged("h1"), view.anchor) for block in view.runs.path(node)}
    order = {node: at for at, node in enumerate(page.elements)}
    least = max(LEAST_SHARE * len(order), LEAST_ELEMENTS)
    sizes = {}
    for block in _above(view, page.root, kept):
        size, css = sum(1 for _ in block.iter()), _selector(view, block)
        if size >= least and css:
            sizes[css] = size
    return tuple(sorted(sizes, key=lambda css: -sizes[css])[:MOST_BLOCKS])


def _above(view: View, parent: Element, kept: Collection[Element]) -> Iterator[Element]:
    """Yield the outermost blocks that end before the product's first run, or are menus that end before its title."""
    first = min(view.near, default=view.start)
    for block in parent:
        span = view.runs.span(block)
        if span.start > view.start or block is view.anchor:
            return
        is_spare = span.stop <= first or (span.stop <= view.start and _is_a_menu(view, block))
        if is_spare and block not in kept and block.tag != "head" and _selector(view, block):
            yield block
        elif len(block):
            yield from _above(view, block, kept)


def _is_a_menu(view: View, block: Element) -> bool:
    runs = len(view.runs.span(block))
    linked = sum(len(view.runs.span(link)) for link in block.iter("a"))
    return runs >= LEAST_ELEMENTS // 2 and (linked >= 0.8 * runs or view.is_foreign(block))


def _selector(view: View, block: Element) -> str | None:
    """Return the path from the body to a block, unless it also leads to something at or below the title."""
    path = view.runs.path(block)[1:]
    steps = [_step(node) for node in path]
    reached = list(path[:1])
    for tag, name in steps[1:]:
        reached = [node for parent in reached for node in parent.iterchildren(tag) if _is_named(node, name)]
    if reached != [block] or not all(_STEADY_NAME.fullmatch(tag) for tag, _ in steps):
        return None
    return " > ".join([steps[0][0], *map("".join, steps[1:])])


def _step(node: Element) -> tuple[str, str]:
    names = ["#" + node.get("id", ""), *("." + name for name in node.get("class", "").split())]
    steady = [name for name in names if _STEADY_NAME.fullmatch(name[1:])]
    others = [*node.itersiblings(str(node.tag)), *node.itersiblings(str(node.tag), preceding=True)]
    return str(node.tag), min(
        steady, key=lambda name: sum(_is_named(each, name) for each in others), default=""
    )


def _is_named(node: Element, name: str) -> bool:
    return not name or name[1:] in node.get("id" if name[0] == "#" else "class", "").split()


@lru_cache(maxsize=512)
def _scanner(blocks: tuple[str, ...], watched: tuple[str, ...]) -> frostwork.Page:
    scanner = frostwork.Page().field_all("parts", ", ".join(("script", "style", *blocks)), syntax="css")
    for css in watched:
        scanner.field_all(f"watched {css}", css, syntax="css")
    return scanner


@lru_cache(maxsize=64)
def _first_tags(count: int) -> re.Pattern[bytes]:
    return re.compile(rb"(?:[^<]*+<){%d}" % count)


def _places(source: bytes, parts: Sequence[str]) -> Iterator[tuple[int, int, bytes]]:
    """Yield where each long part that is in no other starts and ends in the source, and its tag."""
    searched = end = 0
    for part in parts:
        opening = part[:_EDGE].partition("\n")[0].encode()
        at = source.find(opening, searched)
        if len(part) < LEAST_CUT or at < end:
            searched = max(searched, at + 1)
            continue
        for _ in range(_MOST_TRIES):  # its opening may also stand in a comment or a string
            if (stop := _end_of(part, source, at)) and (tag := _TAG.match(opening)):
                searched, end = stop if part.startswith(_RAW["script"]) else at + 1, stop
                yield at, stop, tag[1]
                break
            if (at := source.find(opening, at + 1)) < 0:
                break


def _end_of(part: str, source: bytes, start: int) -> int | None:
    """Return where a part ends, if it does start here. The scan gives no offsets, and writes CR LF as LF."""
    stop = start + (len(part) if part.isascii() else len(part.encode()))
    counted = start
    while source.find(b"\r", counted, stop) >= 0:
        counted, stop = stop, stop + source.count(b"\r", counted, stop)
    return stop if source.endswith(part[-_EDGE:].rpartition("\n")[2].encode(), start, stop) else None
