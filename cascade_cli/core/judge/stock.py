"""Availability: the embedded data, held against the page's words and its buy button."""

from collections.abc import Mapping, Sequence

from cascade_cli.core.claims import Choice, Claim, Doubt, StockSigns
from cascade_cli.core.judge.confidence import witnessed
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.values.availability import is_awaited, is_ruled_out


def choose_availability(stated: Sequence[Claim], signs: StockSigns) -> tuple[Choice | None, list[Claim]]:
    """The choice, and the visible claims."""
    lines, button = list(signs.lines), signs.button
    visible = [*lines, *filter(None, [button])]
    first = stated[0] if stated else None
    winner, why = _ruling(first, signs.lines, button) or _winner(first, lines, button)
    if winner and stated and stated[0].value == winner.value:
        winner, why = stated[0], None
    return (witnessed(winner, [*stated, *visible], why) if winner else None), visible


def _ruling(
    stated: Claim | None, lines: Mapping[Claim, str], button: Claim | None
) -> tuple[Claim, str | None] | None:
    """ "Cannot be ordered" and "Delivery date unknown" beat a live button, unless the page also has stock."""
    if any(line.value not in UNAVAILABLE for line in lines) or (
        button and Doubt.IMPLIED not in button.doubts
    ):
        return None
    for line, said in lines.items():
        if is_ruled_out(said):
            if stated and stated.value in ("preorder", "backorder") and is_awaited(said):
                return stated, None
            return line, "the page says that it cannot be had now"
    return None


def _winner(
    stated: Claim | None, lines: Sequence[Claim], button: Claim | None
) -> tuple[Claim | None, str | None]:
    if button and Doubt.IMPLIED not in button.doubts:
        exact = next((line for line in lines if line.value == "discontinued"), button)
        return exact if button.value in UNAVAILABLE else button, "the buy button says so"
    offered = [line for line in lines if line.value not in UNAVAILABLE]
    gone = [line for line in lines if line.value in UNAVAILABLE]
    if button is None:
        if gone and lines[0] is gone[0]:
            return gone[0], "the page says so, and offers no way to buy"
        return stated or next(iter(lines), None), None
    # Themes keep a "Sold out" notice in every page, for a style sheet or a script to reveal. So against a
    # live button it counts only in the place that would otherwise say "In stock".
    if gone and not offered and not gone[0].doubts and (gone[0].locator.label or not stated):
        return gone[0], "the page says so, though it still has a buy button"
    is_awaited_alone = (
        [line.value for line in lines] == ["backorder"] and stated and stated.value == "in_stock"
    )
    if offered and (is_awaited_alone or not offered[0].doubts) and not (stated and gone):
        is_exact = stated and stated.value in ("in_stock", "preorder") and offered[0].value == "in_stock"
        return (stated, None) if is_exact else (offered[0], "the page says so, and offers the product")
    return stated or next(iter(offered), button), None
