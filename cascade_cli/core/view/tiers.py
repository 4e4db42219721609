"""Tables of prices by quantity, whether the quantities head their rows or their columns."""

import re

from cascade_cli.core.page import Element
from cascade_cli.core.view.amounts import Amounts, ShownAmount

_WORD = r"[^\W\d]{1,8}\.?"
_QUANTITY = re.compile(
    rf"(?:{_WORD} ){{0,2}}[≥>]? ?(\d{{1,5}})(?: ?(?:[-–]|{_WORD}) ?\d+| ?\+)?(?: {_WORD}){{0,2}}"
)

Tier = tuple[Element, Element]
"""The cell with a quantity, and the one with its price."""


def tier_of(amounts: Amounts, amount: ShownAmount) -> int | None:
    """0 for the price of the smallest quantity, 1 for that of a larger one, and None outside such a table."""
    cell = next((node for node in amounts.runs.path(amount.node)[:-5:-1] if node.tag == "td"), None)
    row = None if cell is None else cell.getparent()
    if cell is None or row is None or len(row) < 2:
        return None
    column, top = row.index(cell), next(next(row.iterancestors("table"), row).iter("tr"), row)
    above, below = row.getprevious(), row.getnext()
    down = [
        (line[0], line[column]) if line is not None and len(line) == len(row) else None
        for line in (above, row, below)
    ]
    places = (column - 1, column, column + 1) if top is not row and len(top) == len(row) else ()
    across = [(top[at], row[at]) if 0 <= at < len(row) else None for at in places]
    for before, own, after in filter(None, (down, across)):
        if before and own and _gets_cheaper(amounts, before, own):
            return 1
        if own and after and _gets_cheaper(amounts, own, after):
            return 0
    return None


def _gets_cheaper(amounts: Amounts, first: Tier, second: Tier) -> bool:
    runs = amounts.runs
    fewer, more = (_QUANTITY.fullmatch(" ".join(runs.shown(runs.span(tier[0])))) for tier in (first, second))
    if not (fewer and more and int(fewer[1]) < int(more[1])):
        return False
    dearer, cheaper = (next(amounts.within(runs.span(tier[1])), None) for tier in (first, second))
    return bool(dearer and cheaper and dearer.value > cheaper.value)
