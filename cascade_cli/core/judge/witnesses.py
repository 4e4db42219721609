"""How far to trust the claim that won a field other than the price, by who bears it out."""

from collections.abc import Sequence

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.values import same_value

CONFIRMED, ALONE, CONTESTED, DOUBTED = 0.99, 0.9, 0.8, 0.7


def witnessed(winner: Claim, claims: Sequence[Claim], why: str | None = None) -> Choice:
    """Only the visible page confirms embedded data and the reverse, and never from the same element."""
    is_shown = winner.source == "visible"
    others = [claim for claim in claims if (claim.source == "visible") != is_shown]
    agreeing = [claim for claim in others if same_value(winner.field, claim.value, winner.value)]
    witnesses = tuple(claim for claim in agreeing if not claim.shares_text_with(winner.node))
    rivals = tuple(claim for claim in others if not agreeing and not claim.doubts)[:1]
    if witnesses:
        return Choice(winner, CONFIRMED, witnesses, why=(why or "the page and the embedded data agree",))
    confidence = DOUBTED if winner.doubts else CONTESTED if rivals else ALONE
    reason = why or ("the page shows it" if is_shown else "the embedded data states it")
    return Choice(winner, confidence, rivals=rivals, why=(reason, *winner.doubts))
