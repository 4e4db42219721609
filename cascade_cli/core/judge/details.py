"""Every field but the name, the prices, the variants, availability and the SKU.

Embedded data is mostly right about these, so the visible page only fills its gaps.
"""

from collections.abc import Iterator, Mapping, Sequence

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.confidence import witnessed
from cascade_cli.core.offers import OF_A_VARIANT


def choose_detail(claims: Sequence[Claim]) -> Choice | None:
    """Return the first of a detail's claims, trusted by how the others bear it out."""
    ranked = list(dict.fromkeys(claims))
    return witnessed(ranked[0], ranked) if ranked else None


def choose_for_variant(stated: Sequence[Claim]) -> Choice | None:
    """Return the selected variant's value, if the platform gives one. The visible page has no say on that."""
    if stated and is_of_a_chosen_variant(stated[0]):
        return witnessed(stated[0], stated, "the platform's state gives it for the selected variant")
    return None


def is_of_a_chosen_variant(claim: Claim) -> bool:
    """The page as it is sent shows the product, or its default variant, whichever one is selected."""
    return claim.from_platform and claim.selection != "alone" and claim.field in OF_A_VARIANT


def contradicted(choices: Mapping[str, Choice]) -> Iterator[str]:
    """Yield each field that another one proves wrong."""
    values = {field: choice.claim.value for field, choice in choices.items()}
    state, count = values.get("availability"), values.get("stock_count")
    if state and count is not None and (state == "in_stock") != (count > 0):
        yield "stock_count"
    if values.get("review_count") == 0 and "rating" in values:
        yield "rating"  # stars drawn as a placeholder
