"""Tables of prices by quantity, whether the quantities head rows, columns or plain blocks."""

import re
from collections.abc import Iterator

from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view.amounts import Amounts, ShownAmount

_WORD = r"[^\W\d]{1,8}\.?"
_QUANTITY = re.compile(
    rf"(?:{_WORD} ){{0,2}}(?:[≥>]=?)? ?(\d{{1,5}})(?: ?(?:[-–]|{_WORD}) ?\d+| ?\+)?(?: {_WORD}){{0,2}}"
)
_COUNTS = re.compile(r"\d ?[-–] ?\d|\d ?\+|[≥>]")

Tier = tuple[range, range]
"""The runs with a quantity, and those with its price."""


def tier_of(amounts: Amounts, amount: ShownAmount) -> int | None:
    """0 for the price of the smallest quantity, 1 for that of a larger one, and None outside such a table."""
    for before, own, after in _neighbours(amounts, amount):
        if before and own and _gets_cheaper(amounts, before, own):
            return 1
        if own and after and _gets_cheaper(amounts, own, after):
            return 0
        if own and after and _gets_cheaper(amounts, after, own):  # from the largest quantity down
            return 1
        if before and own and _gets_cheaper(amounts, own, before):
            return 0
    return None


def _neighbours(amounts: Amounts, amount: ShownAmount) -> Iterator[list[Tier | None]]:
    """Yield the amount's own tier between the one before and the one after, in each direction that they may run."""
    span, around = amounts.runs.span, amounts.runs.path(amount.node)[:-5:-1]
    cell = next((node for node in around if node.tag == "td"), None)
    if cell is None or (row := cell.getparent()) is None or len(row) < 2:
        block = next((node for node in around if span(node) != amount.span), None)
        if block is None or len(span(block)) != len(amount.span) + 1:
            return
        is_led = span(block).start < amount.span.start
        caption = amounts.runs.texts[span(block)[0 if is_led else -1]]
        # Unlike a name: "Pan 2".
        if _COUNTS.search(caption) or phrase_in(caption, "count_unit", "price_bulk"):
            spans = (
                range(0) if node is None else span(node)
                for node in (block.getprevious(), block, block.getnext())
            )
            yield [(runs[:1] if is_led else runs[-1:], runs) if runs else None for runs in spans]
        return
    column, top = row.index(cell), next(next(row.iterancestors("table"), row).iter("tr"), row)
    lines = (row.getprevious(), row, row.getnext())
    counted = next(
        (at for at in range(column) if _QUANTITY.fullmatch(" ".join(amounts.runs.shown(span(row[at]))))), 0
    )
    yield [
        (span(line[counted]), span(line[column])) if line is not None and len(line) == len(row) else None
        for line in lines
    ]
    if top is not row and len(top) == len(row):
        yield [
            (span(top[at]), span(row[at])) if 0 <= at < len(row) else None
            for at in (column - 1, column, column + 1)
        ]


def _gets_cheaper(amounts: Amounts, first: Tier, second: Tier) -> bool:
    fewer, more = (_QUANTITY.fullmatch(" ".join(amounts.runs.shown(tier[0]))) for tier in (first, second))
    if not (fewer and more and int(fewer[1]) < int(more[1])):
        return False
    dearer, cheaper = (next(amounts.within(tier[1]), None) for tier in (first, second))
    return bool(dearer and cheaper and dearer.value > cheaper.value)
