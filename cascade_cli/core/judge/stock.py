"""Availability: the embedded data, held against the page's words and its buy button."""

from collections.abc import Sequence

from cascade_cli.core.claims import Choice, Claim, Doubt
from cascade_cli.core.judge.witnesses import witnessed
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.values.availability import is_awaited, is_ruled_out
from cascade_cli.core.view import View
from cascade_cli.core.view.details.stock import button_claim, said_in


def choose_availability(
    view: View, stated: Sequence[Claim], lines: Sequence[Claim]
) -> tuple[Choice | None, list[Claim]]:
    """The choice, and the visible claims."""
    button = button_claim(view, lines)
    visible = [*lines, *filter(None, [button])]
    first = stated[0] if stated else None
    winner, why = _ruling(view, first, lines, button) or _winner(first, lines, button)
    if winner and stated and stated[0].value == winner.value:
        winner, why = stated[0], None
    return (witnessed(winner, [*stated, *visible], why) if winner else None), visible


def _ruling(
    view: View, stated: Claim | None, lines: Sequence[Claim], button: Claim | None
) -> tuple[Claim, str | None] | None:
    """ "Cannot be ordered" and "Delivery date unknown" beat a live button, unless the page also has stock."""
    if any(line.value not in UNAVAILABLE for line in lines) or (
        button and Doubt.IMPLIED not in button.doubts
    ):
        return None
    for line in lines:
        if is_ruled_out(said := said_in(view, line)):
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
    if offered and not offered[0].doubts and not (stated and gone):
        is_exact = stated and stated.value in ("in_stock", "preorder") and offered[0].value == "in_stock"
        return (stated, None) if is_exact else (offered[0], "the page says so, and offers the product")
    return stated or next(iter(offered), button), None
