"""The variants, and the evidence for the one whose price won."""

from dataclasses import replace

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.embedded.one_variant import of_the_variant_at
from cascade_cli.core.judge.confidence import Ground
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.record import Variant


def of_the_priced_variant(evidence: Evidence, price: Claim | None) -> Evidence:
    """Return the evidence for the variant with this price, where the data led with another."""
    if (
        price is None
        or not evidence.said("variants")
        or any(claim.value == price.value for claim in evidence.stated)
    ):
        return evidence
    return replace(evidence, embedded=of_the_variant_at(evidence.embedded, price.value))


def choose_variants(evidence: Evidence) -> Choice | None:
    """Return the variants of the embedded data, else the choices that the page offers."""
    if stated := evidence.said("variants"):
        return Ground.STATED.choice(max(stated, key=_fullness))
    return Ground.VARIANTS_OFFERED.choice(evidence.options) if evidence.options else None


def _fullness(claim: Claim) -> tuple[bool, bool, int]:
    """Markup often lists bare offers where the page's state also has their options and stock."""
    first: Variant = claim.value[0]
    return claim.from_platform, bool(first.options), 2 - (first.price, first.availability).count(None)
