"""Where a value stands in a page: in its blobs, its text and its attributes."""

import logging
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from html import unescape
from itertools import accumulate

from cascade_cli.core.embedded import Blob
from cascade_cli.core.embedded.products.cursors import OWN, Cursor, walk
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Element, text_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.values import find_amounts, machine_price

log = logging.getLogger(__name__)

_MINOR_SCALES = (100, 1000)
_LONGEST_AMOUNT = 30
_SHORTEST_ID = 6
_MOST_RUNS = 200
_DRAWING = frozenset({"d", "points", "viewbox", "transform", "width", "height", "srcset", "sizes"})


@dataclass(frozen=True, slots=True)
class Match:
    """A place that holds the value, as it is stored: a path into a blob, or an element."""

    blob: str | None
    path: str
    """Empty for an element: a selector is costly, so it is made from `node` on demand."""
    value: str | int | float | bool
    scale: int | None = None
    """What to divide it by, where it is in minor units."""
    node: Element | None = None
    attr: str | None = None
    cursor: Cursor | None = None


def find_in_blobs(page: Analysis, value: str) -> list[Match]:
    """Every text that holds `value`, in any case, and every amount equal to it, however it is stored.

    Whole values come first, and among them those of the page's own product.
    """
    needle, amount = _folded(value), machine_price(value)
    ranked: list[tuple[tuple[bool, bool], Match]] = []
    for blob in page.embedded.blobs() if needle else ():
        try:
            ranked += _matches(blob, needle, amount)
        except LimitExceeded as error:
            log.warning("%s was not searched: %s.", blob.name, error)
    return [match for _, match in sorted(ranked, key=lambda pair: pair[0])]


def find_in_elements(page: Analysis, value: str) -> list[Match]:
    """The innermost elements that show `value`, the product's region first; then the attributes with it."""
    needle, amount = _folded(value), machine_price(value)
    if not needle:
        return []
    runs = page.view.runs
    nodes = dict.fromkeys([*_showing_amount(page, amount), *_showing_text(page, needle)])
    box = runs.span(page.view.box)
    ranked = sorted(nodes, key=lambda node: (runs.is_hidden(node), runs.span(node).start not in box))
    shown = [Match(None, "", text_of(node), node=node) for node in ranked]
    return [*shown, *_in_attributes(page, needle, amount)]


def _showing_amount(page: Analysis, amount: Decimal | None) -> Iterator[Element]:
    """The visible reader joins a price that is split over elements; a bare number it leaves to us."""
    if not amount:
        return
    yield from (each.node for each in page.view.tags if each.value == amount)
    runs = page.view.runs
    for index, text in enumerate(runs.texts):
        found = find_amounts(text) if len(text) <= _LONGEST_AMOUNT else ()
        if any(each.value == amount and not text[each.end : each.end + 1].isalpha() for each in found):
            yield runs.holder(index)


def _showing_text(page: Analysis, needle: str) -> Iterator[Element]:
    """Markup may cut the text anywhere, so it is sought with no spaces, and then confirmed with them."""
    runs = page.view.runs
    squeezed = [_folded(text).replace(" ", "") for text in runs.texts]
    ends, whole, sought = list(accumulate(map(len, squeezed))), "".join(squeezed), needle.replace(" ", "")
    start = whole.find(sought)
    while start >= 0:
        first, last = bisect_right(ends, start), bisect_right(ends, start + len(sought) - 1)
        texts = runs.texts[first : last + 1]
        node = runs.common_ancestor(runs.holder(first), runs.holder(last))
        is_small = first < last and len(runs.span(node)) <= _MOST_RUNS
        if needle in _folded(" ".join(texts)) or (is_small and needle in _folded(text_of(node))):
            yield node
        start = whole.find(sought, max(start + 1, ends[first]))


def _in_attributes(page: Analysis, needle: str, amount: Decimal | None) -> Iterator[Match]:
    """OpenGraph and JSON in an attribute are blobs, and are found as such."""
    for node in page.root.iter("*"):
        if (node.get("property") or "").startswith(("og:", "product:")):
            continue
        for name, stored in node.items():
            if name in _DRAWING or stored.startswith(("{", "[", "data:")):
                continue
            scale = _scale(stored, amount)
            is_part = needle in _folded(stored) and not amount  # digits turn up in any address or hash
            if scale or is_part or (amount and len(needle) >= _SHORTEST_ID and needle in stored):
                yield Match(None, "", stored, scale if scale != 1 else None, node, name)


def _matches(blob: Blob, needle: str, amount: Decimal | None) -> Iterator[tuple[tuple[bool, bool], Match]]:
    own = {id(level.cursor.value) for level in blob.product.offer.levels} if blob.product else set()
    for holder in walk(Cursor(blob.data)):
        for cursor in holder.children():
            stored = cursor.value
            if stored is None or isinstance(stored, dict | list) or cursor.key == OWN:
                continue
            text, scale = _folded(str(stored)), _scale(stored, amount)
            if scale or text == needle or (isinstance(stored, str) and needle in text):
                is_own = any(id(each.value) in own for each in cursor.route()) and "[" not in cursor.path
                plain = str(stored) if isinstance(stored, str) else stored
                match = Match(blob.name, cursor.path, plain, scale if scale != 1 else None, cursor=cursor)
                yield (not scale and text != needle, not is_own), match


def _scale(stored: object, amount: Decimal | None) -> int | None:
    """1 if it is the amount, 100 if it is the amount in cents."""
    number = machine_price(stored) if amount and len(str(stored)) <= _LONGEST_AMOUNT else None
    scales = (1, *_MINOR_SCALES) if str(stored).isdecimal() else (1,)
    return next((scale for scale in scales if number and number / scale == amount), None)


def _folded(text: str) -> str:
    return " ".join((unescape(text) if "&" in text else text).casefold().split())
