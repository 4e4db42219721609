"""The SKU: the code that the shop shows, else the one in its data, else the id in its form or address."""

from collections.abc import Sequence

from cascade_cli.core.claims import Choice, Claim, Codes
from cascade_cli.core.judge.confidence import witnessed
from cascade_cli.core.values import same_value


def choose_sku(stated: Sequence[Claim], codes: Codes) -> tuple[Choice | None, list[Claim]]:
    """Return the choice, and the visible claims."""
    labelled = [claim for claim in codes.unseen if claim.locator.label]
    winner = shown_or_stated(stated, codes) or next(
        iter((*labelled, *stated, *codes.unseen, *codes.shown)), None
    )
    visible = [*codes.shown, *codes.unseen]
    return (witnessed(winner, [*stated, *visible]) if winner else None), visible


def shown_or_stated(stated: Sequence[Claim], codes: Codes) -> Claim | None:
    """Return the SKU, if the page shows one that can be trusted or its data states one."""
    shown, in_address = codes.shown, codes.in_address and codes.in_address.value
    for claim in stated:
        if any(same_value("sku", claim.value, code.value) for code in shown):
            return claim
    plain = [claim for claim in shown if not claim.doubts or claim.value == in_address]
    # Under a label such as "Code", several words are a model's name as often as an identifier.
    doubted = [claim for claim in shown if " " not in claim.value]
    # Where the data gives the id in the address as the SKU, a code in a label may yet be found.
    stated = [claim for claim in stated if claim.value != in_address or not claim.value.isdecimal()]
    return next(iter((*plain, *stated, *doubted)), None)
