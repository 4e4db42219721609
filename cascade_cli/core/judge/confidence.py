"""How far each ground for a choice is trusted. Only the price's confidence is fitted, and these cap it."""

from collections.abc import Sequence
from enum import Enum

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.values import same_value

CONFIRMED, ONE_WITNESS, HELD = 0.99, 0.98, 0.6
"""The most confidence that a price has with two witnesses, with one, and under a veto."""


class Ground(Enum):
    """Why a field other than the price got its value: the confidence, and the reason in words."""

    AGREED = CONFIRMED, "the page and the embedded data agree"
    SHOWN = 0.9, "the page shows it"
    STATED = 0.9, "the embedded data states it"
    CONTESTED = 0.8, "the page and the embedded data differ"
    DOUBTED = 0.7, "nothing confirms it"

    NAME_REWORDED = 0.97, "the title, which the embedded data words differently"
    NAME_IN_A_HEADING = 0.95, "the embedded data, which a heading repeats"
    NAME_IN_THE_HEAD = 0.95, "the title, which the page's head repeats"
    NAME_OF_THE_HEADING = 0.85, "the page's main heading"
    NAME_NOT_THE_HEADING = 0.85, "the heading is not the product's name"
    NAME_OF_THE_HEAD = 0.6, "the page has no heading, so this is from its head"

    CURRENCY_STATED = 0.97, "the embedded data names it"
    CURRENCY_OF_THE_SIGN = 0.97, "the price's sign"
    CURRENCY_CONTESTED = 0.9, "the price's sign, against the embedded data"
    CURRENCY_IMPLIED = 0.85, "the page implies it"

    FORMER_SHOWN = 0.93, "a former price beside the price"
    FORMER_STATED = 0.85, "the embedded data gives it with the price"
    FORMER_CONTESTED = 0.75, "one of several former prices"

    VARIANTS_OFFERED = 0.8, "the choices that the page offers"

    def choice(
        self,
        claim: Claim,
        confirmed_by: Sequence[Claim] = (),
        rivals: Sequence[Claim] = (),
        why: str | None = None,
    ) -> Choice:
        """Return the choice of a claim on this ground. `why` replaces its words with more exact ones."""
        confidence, words = self.value
        return Choice(claim, confidence, tuple(confirmed_by), tuple(rivals), (why or words,))


def witnessed(winner: Claim, claims: Sequence[Claim], why: str | None = None) -> Choice:
    """Return the choice of a claim, trusted by who bears it out.

    Only the visible page confirms embedded data and the reverse, and never from the same element.
    """
    is_shown = winner.source == "visible"
    others = [claim for claim in claims if (claim.source == "visible") != is_shown]
    agreeing = [claim for claim in others if same_value(winner.field, claim.value, winner.value)]
    if witnesses := [claim for claim in agreeing if not claim.shares_text_with(winner.node)]:
        return Ground.AGREED.choice(winner, witnesses, why=why)
    rivals = [claim for claim in others if not agreeing and not claim.doubts][:1]
    if winner.doubts:
        return Ground.DOUBTED.choice(winner, rivals=rivals, why=why or winner.doubts[0])
    ground = Ground.CONTESTED if rivals else Ground.SHOWN if is_shown else Ground.STATED
    return ground.choice(winner, rivals=rivals, why=why)
