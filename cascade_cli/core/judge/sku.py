"""The SKU: the code that the shop shows, else the one in its data, else the id in its form or address."""

from collections.abc import Sequence

from cascade_cli.core.claims import Choice, Claim, Doubt
from cascade_cli.core.judge.witnesses import witnessed
from cascade_cli.core.values import parse_gtin, same_value
from cascade_cli.core.view import View
from cascade_cli.core.view.details.codes import (
    address_claim,
    bare_claims,
    control_claims,
    line_claims,
    named_claims,
)
from cascade_cli.core.view.details.rows import row_claims


def choose_sku(view: View, stated: Sequence[Claim], thorough: bool) -> tuple[Choice | None, list[Claim]]:
    """The choice, and the visible claims."""
    shown = [*row_claims(view, "sku")]
    if thorough or all(claim.doubts for claim in shown):
        shown += [*line_claims(view), *named_claims(view), *bare_claims(view)]
    in_address = address_claim(view)
    own = in_address.value if in_address else None
    # A marketplace lists the maker's and the seller's numbers beside its own, which is in the address.
    shown.sort(key=lambda claim: (claim.value != own, len(claim.doubts)))
    winner = _shown_or_stated(stated, shown, own)
    unseen: list[Claim] = []
    if thorough or not winner:
        # A code under the label "UPC" that is no barcode is the shop's own.
        miscalled = [claim for claim in row_claims(view, "sku", "gtin") if not _is_barcode(claim.value)]
        unseen = [*miscalled, *control_claims(view), *filter(None, [in_address])]
        unseen.sort(
            key=lambda claim: (claim not in miscalled, Doubt.INTERNAL in claim.doubts, claim.value != own)
        )
    winner = winner or next(iter((*unseen, *shown)), None)
    visible = [*shown, *unseen]
    return (witnessed(winner, [*stated, *visible]) if winner else None), visible


def _shown_or_stated(stated: Sequence[Claim], shown: list[Claim], in_address: str | None) -> Claim | None:
    for claim in stated:
        if any(same_value("sku", claim.value, code.value) for code in shown):
            return claim
    plain = [claim for claim in shown if not claim.doubts or claim.value == in_address]
    # Under a label such as "Code", several words are a model's name as often as an identifier.
    doubted = [claim for claim in shown if " " not in claim.value]
    return next(iter((*plain, *stated, *doubted)), None)


def _is_barcode(code: str) -> bool:
    return (sum(map(str.isalpha, code)) < 2 and len(code) < 15) or parse_gtin(code) is not None
