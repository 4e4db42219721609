"""Items that no one element holds: a name in one table row and its price in the next, or a `dt` and its `dd`."""

from collections.abc import Sequence
from itertools import islice, takewhile
from statistics import mode

from cascade_cli.core.page import Element
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import LESSER_HEADINGS, first

LEAST_ITEMS = 3
"""Outside a table's rows. Two links with an amount after them may be a sentence."""
MOST_PARTS = 4
MOST_RUNS = 30

Rests = dict[Element, tuple[Element, ...]]


def completing(view: View, nodes: Sequence[Element]) -> Rests:
    """Return, for the blocks that hold the links of like items, the blocks that hold the rest of each."""
    if len(nodes) < 2:
        return {}
    if nodes[0].tag == "tr":
        return _siblings(view, nodes)
    if len(nodes) < LEAST_ITEMS or any(_has_amount(view, [node]) for node in nodes):
        return {}
    found = _cells_below(view, nodes) if nodes[0].tag == "td" else _siblings(view, nodes)
    found = {node: rest for node, rest in found.items() if not _holds_another_item(node, rest)}
    return found if 2 * sum(_has_amount(view, rest) for rest in found.values()) > len(nodes) else {}


def _siblings(view: View, nodes: Sequence[Element]) -> Rests:
    """What stands between two items is the first one's, unless the list opens with a price and ends without."""
    heads = set(nodes)

    def beside(node: Element, *, preceding: bool) -> tuple[Element, ...]:
        others = islice(node.itersiblings(preceding=preceding), MOST_PARTS + 1)
        return tuple(takewhile(lambda other: other not in heads, others))

    after = {node: beside(node, preceding=False) for node in nodes}
    count = mode(len(after[node]) for node in nodes[:-1])
    if not 0 < count <= MOST_PARTS or nodes[0].getparent() is not nodes[1].getparent():
        return {}
    opening = [block for block in beside(nodes[0], preceding=True)[:count] if block.find("th") is None]
    opens_priced = _has_amount(view, opening)
    if opens_priced and _has_amount(view, after[nodes[-1]][:count]):
        return {}  # an amount at each end leaves open which way the prices go
    found = {node: beside(node, preceding=True) for node in nodes} if opens_priced else after
    return {node: rest[:count] for node, rest in found.items() if _is_small(view, rest[:count])}


def _cells_below(view: View, cells: Sequence[Element]) -> Rests:
    """A row of names, and under it a row of as many prices."""
    rows, found = {cell.getparent() for cell in cells}, {}
    for cell in cells:
        if (row := cell.getparent()) is not None:
            below = takewhile(lambda other: other not in rows, islice(row.itersiblings(), MOST_PARTS))
            found[cell] = tuple(other[row.index(cell)] for other in below if len(other) == len(row))
    return {cell: rest for cell, rest in found.items() if _is_small(view, rest)}


def _holds_another_item(node: Element, rest: Sequence[Element]) -> bool:
    """A banner among a grid's tiles is followed by tiles, which link to products of their own."""
    own = {link.get("href") for link in node.iter("a")}
    others = (link for block in rest for link in block.iter("a") if link.get("href") not in own)
    return node.tag != "td" and any(first(link, "img", *LESSER_HEADINGS) is not None for link in others)


def _has_amount(view: View, blocks: Sequence[Element]) -> bool:
    return any(view.amounts.any_within(view.runs.span(block)) for block in blocks)


def _is_small(view: View, blocks: Sequence[Element]) -> bool:
    return sum(len(view.runs.span(block)) for block in blocks) <= MOST_RUNS
