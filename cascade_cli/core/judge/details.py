"""Every field but the name, the prices and the variants.

Embedded data is mostly right about these, so the visible page is read only to fill its gaps. The
exceptions are availability and the SKU, where what the page shows can overrule it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from cascade_cli.core.claims import Choice, Claim, Doubt
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.sku import choose_sku
from cascade_cli.core.judge.stock import choose_availability
from cascade_cli.core.judge.witnesses import witnessed
from cascade_cli.core.offers import OF_A_VARIANT
from cascade_cli.core.view import View
from cascade_cli.core.view.details.brands import (
    MOST_WORDS,
    linked_brand_claims,
    named_brand_claims,
    own_brand_claims,
)
from cascade_cli.core.view.details.ratings import rating_claims, review_count_claims
from cascade_cli.core.view.details.rows import row_claims
from cascade_cli.core.view.details.sections import (
    description_claims,
    image_claims,
    is_picture,
    spec_claims,
)
from cascade_cli.core.view.details.stock import count_claims, stock_lines
from cascade_cli.core.view.details.trail import category_claims, is_category

Reader = Callable[[View], Iterable[Claim]]

_WORTH_STATE = ("sku", "brand")
_LARGEST_FOR_STATE = 1_500_000

# Each field's readers of the visible page, best first.
_READERS: dict[str, tuple[Reader, ...]] = {
    "gtin": (partial(row_claims, field="gtin"),),
    "mpn": (partial(row_claims, field="mpn"),),
    "brand": (partial(row_claims, field="brand"), named_brand_claims, linked_brand_claims, own_brand_claims),
    "rating": (rating_claims,),
    "review_count": (review_count_claims,),
    "category": (category_claims, partial(row_claims, field="category")),
    "image": (image_claims,),
    "description": (description_claims,),
    "specs": (spec_claims,),
}


def choose_details(
    evidence: Evidence, given: Collection[str], thorough: bool
) -> tuple[dict[str, Choice], list[Claim]]:
    """A choice for each detail that is not `given`, and the further claims that were read on the way."""
    found: dict[str, Choice] = {}
    read: list[Claim] = []
    view = evidence.view
    lines = stock_lines(view)
    for field in (field for field in ("availability", "sku", "stock_count", *_READERS) if field not in given):
        choice, shown = _choose(view, field, evidence.said(field), lines, thorough)
        is_open = field in _WORTH_STATE and (choice is None or Doubt.INTERNAL in choice.claim.doubts)
        # A map holds whatever the state had to give.
        if is_open and not given and (state := _from_unread_state(evidence, field)):
            choice, shown = _choose(view, field, [*evidence.said(field), *state], lines, thorough)
            shown = [*state, *shown]
        read += shown
        if choice:
            found[field] = choice
    for field in _contradicted({field: choice.claim.value for field, choice in found.items()}):
        del found[field]
    return found, read


def _from_unread_state(evidence: Evidence, field: str) -> list[Claim]:
    """Hydration state that the price did not need, unless it is huge or prices another variant."""
    if evidence.has_state or len(evidence.view.page.source) > _LARGEST_FOR_STATE:
        return []
    state = evidence.with_state.embedded[len(evidence.embedded) :]
    own = {claim.value for claim in evidence.said("price")}
    other = {claim.value for claim in state if claim.field == "price"}
    is_astray = field == "sku" and own and other and own.isdisjoint(other)
    return [] if is_astray else [claim for claim in state if claim.field == field]


def _choose(
    view: View, field: str, embedded: Sequence[Claim], lines: Sequence[Claim], thorough: bool
) -> tuple[Choice | None, list[Claim]]:
    stated = [claim for claim in embedded if _is_plausible(view, claim)]
    if stated and is_of_a_chosen_variant(stated[0]):
        return witnessed(stated[0], stated, "the platform's state gives it for the selected variant"), []
    if field == "availability":
        return choose_availability(view, stated, lines)
    if field == "sku":
        return choose_sku(view, stated, thorough)
    firm = [claim for claim in stated if not _is_last_resort(claim)]
    readers = (partial(count_claims, lines=lines),) if field == "stock_count" else _READERS[field]
    reading = chain.from_iterable(read(view) for read in readers)
    shown = list(reading) if thorough else [] if firm else list(islice(reading, 1))
    ranked = list(dict.fromkeys((*firm, *shown, *stated)))
    return (witnessed(ranked[0], ranked) if ranked else None), shown


def is_of_a_chosen_variant(claim: Claim) -> bool:
    """The page as it is sent shows the product, or its default variant, whichever one is selected."""
    return claim.from_platform and claim.selection != "alone" and claim.field in OF_A_VARIANT


def _is_plausible(view: View, claim: Claim) -> bool:
    """Templates fill the brand with a page's title, the specs with markup, and a trail with "Home"."""
    if claim.field == "brand":
        return " | " not in claim.value and claim.value.count(" - ") < 2
    if claim.field == "specs":
        return not any("</" in value for value in claim.value.values())
    return claim.field != "category" or is_category(view, claim.value)


def _is_last_resort(claim: Claim) -> bool:
    """OpenGraph describes a link: its text and picture may be the same on every page of a shop."""
    if claim.field == "brand":
        return len(claim.value.split()) > MOST_WORDS
    if claim.source != "opengraph":
        return False
    return claim.field == "description" or (claim.field == "image" and not is_picture(claim.value))


def _contradicted(values: dict[str, Any]) -> Iterator[str]:
    state, count = values.get("availability"), values.get("stock_count")
    if state and count is not None and (state == "in_stock") != (count > 0):
        yield "stock_count"
    if values.get("review_count") == 0 and "rating" in values:
        yield "rating"  # stars drawn as a placeholder
