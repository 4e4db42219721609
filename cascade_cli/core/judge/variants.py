"""The variants, and the rule that all of a record's fields belong to one of them."""

from collections.abc import Iterator
from dataclasses import replace

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.record import Variant

_CARRIED = ("sku", "gtin", "regular_price")


def choose_variants(evidence: Evidence) -> Choice | None:
    """From the embedded data, else from the choices that the page offers."""
    if stated := evidence.said("variants"):
        return Choice(max(stated, key=_fullness), 0.9, why=("the embedded data lists them",))
    return (
        Choice(evidence.options, 0.8, why=("the choices that the page offers",)) if evidence.options else None
    )


def of_the_priced_variant(evidence: Evidence, price: Claim | None) -> Evidence:
    """Where the page shows another variant than its data led with, take the rest from that one too."""
    if price is None or any(claim.value == price.value for claim in evidence.stated):
        return evidence
    claims = evidence.embedded
    for listing in evidence.said("variants"):
        if priced := [variant for variant in listing.value if variant.price == price.value]:
            claims = [kept for claim in claims for kept in _corrected(claim, listing, priced)]
    return evidence if claims is evidence.embedded else replace(evidence, embedded=claims)


def _corrected(claim: Claim, listing: Claim, priced: list[Variant]) -> Iterator[Claim]:
    if claim.field not in _CARRIED:
        yield claim
        return
    own = {getattr(variant, claim.field) for variant in priced}
    if claim.value in own or all(getattr(variant, claim.field) != claim.value for variant in listing.value):
        yield claim
    elif len(own) == 1 and None not in own:
        yield replace(listing, field=claim.field, value=own.pop())


def _fullness(claim: Claim) -> tuple[bool, bool, int]:
    """Markup often lists bare offers where the page's state also has their options and stock."""
    first: Variant = claim.value[0]
    return claim.from_platform, bool(first.options), 2 - (first.price, first.availability).count(None)
