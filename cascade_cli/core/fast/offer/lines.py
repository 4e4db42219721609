"""The markup of an offer within its box: each amount's line whole, and the elements of its other telling texts."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import frostwork

from cascade_cli.core.fast.offer.glance import telling_classes
from cascade_cli.core.fast.offer.scans import can_scan, scanner
from cascade_cli.core.fast.offer.selectors import exact_path
from cascade_cli.core.fast.offer.words import masked
from cascade_cli.core.page import Element
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import BLOCK_TAGS

MOST_RUNS_IN_A_LINE = 10

_DATA = '[itemprop*="rice"], [itemprop="availability"], [itemprop="itemCondition"], meta[itemprop="name"]'
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_OF_ITS_LOOK = (
    r"class|style|role|type|aria-[hcdpsl]|itemprop|alt|title|data-[\w-]*(?:type|label|state|selected)"
)
_VALUE = re.compile(rf"\s(?!{_OF_ITS_LOOK})([^\s=<>]+)={_QUOTED}")
_CAPTION = re.compile(rf"\s(?:alt|title|aria-label)={_QUOTED}")
_INLINE = re.compile(r"</?(?:span|b|strong|small|em|i|label|font|sup|sub)\b")


@dataclass(frozen=True, slots=True)
class Looks:
    markup: Hashable
    microdata: list[str]
    """The tags that speak of the offer."""
    is_whole: bool
    """Whether every selector found its element."""


@dataclass(frozen=True, slots=True)
class Lines:
    """Selectors within the box."""

    priced: str
    telling: str
    ancestors: str
    least_lines: int
    least_telling: int

    @classmethod
    def of(
        cls, view: View, box: Element, priced: Iterable[Element], telling: Iterable[Element]
    ) -> "Lines | None":
        """Return the selectors for these amounts' lines and these other elements, if a scan can run them."""
        top = len(view.runs.path(box))
        blocks = [_line_of(view, top, node) for node in priced]
        paths = [
            [exact_path(view.runs.path(node)[top:]) for node in nodes if node is not box]
            for nodes in (blocks, telling)
        ]
        ancestors = [css for group in paths for _, open_classes in group for css in open_classes]
        columns = [*([css for css, _ in group] for group in paths), ancestors]
        unions = [", ".join(dict.fromkeys(f"body > * > {css}" for css in column)) for column in columns]
        if box in blocks or not can_scan(unions):
            return None
        return cls(unions[0], unions[1], unions[2], len(set(columns[0])), len(set(columns[1])))

    def read(self, box: str, figures: Sequence[str]) -> Looks:
        """Return the looks of a box's lines that have one of the `figures`, and of its other telling elements."""
        found, lines, at = _scanner(self).extract(box), [], -1
        for line in found.get_all("priced"):
            at = box.find(line, at + 1)
            if any(figure in line for figure in figures):
                lines.append(_skeleton(_with_its_neighbours(box, max(at, 1), at + len(line))))
        openings = [_CAPTION.sub("", each[: each.find(">")]) for each in found.get_all("telling")]
        others = (
            map(_skeleton, openings),
            map(telling_classes, found.get_all("ancestors")),
            map(masked, found.get_all("controls")),
        )
        is_whole = len(lines) >= self.least_lines and len(openings) >= self.least_telling
        return Looks(
            (*lines, *(tuple(dict.fromkeys(each)) for each in others)), found.get_all("data"), is_whole
        )


def _line_of(view: View, top: int, node: Element) -> Element:
    """Return the smallest block around an amount, or failing that the largest part of it without the title."""
    path = view.runs.path(node)
    depth, least = len(path), max(view.runs.shared_depth(view.anchor, node), top) + 1
    while depth > least and path[depth - 1].tag not in BLOCK_TAGS:
        if len(view.runs.span(path[depth - 2])) > MOST_RUNS_IN_A_LINE:
            break
        depth -= 1
    return path[depth - 1]


def _with_its_neighbours(box: str, start: int, end: int) -> str:
    """Return a line with the tag on each side, and with the words of those that stand in the same line."""
    start, end = box.rfind("<", 0, start), box.find("<", end)
    if _INLINE.match(box, start) and box[start + 1] == "/":
        start = box.rfind(">", 0, start) + 1
    if _INLINE.match(box, end) and box[end + 1] != "/":
        return box[start : box.find("<", end + 1)]
    return box[start : end + 4]


def _skeleton(markup: str) -> str:
    return masked(" ".join(_VALUE.sub(r" \1", markup).split()))


@lru_cache(maxsize=2048)
def _scanner(lines: Lines) -> frostwork.Page:
    own = {"priced": lines.priced, "telling": lines.telling, "ancestors": lines.ancestors}
    return scanner(**own, data=_DATA, controls="input::attr(name), select::attr(name)")
