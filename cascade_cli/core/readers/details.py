"""Which readers of the visible page give each detail, and which embedded claims leave them a gap to fill."""

from collections.abc import Callable, Iterable
from functools import partial

from cascade_cli.core.claims import Claim
from cascade_cli.core.readers.brands import (
    MOST_WORDS,
    linked_brand_claims,
    named_brand_claims,
    own_brand_claims,
    tracked_brand_claims,
)
from cascade_cli.core.readers.ratings import rating_claims, review_count_claims
from cascade_cli.core.readers.rows import row_claims
from cascade_cli.core.readers.sections import (
    description_claims,
    image_claims,
    is_picture,
    spec_claims,
)
from cascade_cli.core.readers.trail import category_claims, is_category
from cascade_cli.core.view import View

Reader = Callable[[View], Iterable[Claim]]

# Each field's readers of the visible page, best first.
READERS: dict[str, tuple[Reader, ...]] = {
    "gtin": (partial(row_claims, field="gtin"),),
    "mpn": (partial(row_claims, field="mpn"),),
    "brand": (
        partial(row_claims, field="brand"),
        named_brand_claims,
        linked_brand_claims,
        own_brand_claims,
        tracked_brand_claims,
    ),
    "rating": (rating_claims,),
    "review_count": (review_count_claims,),
    "category": (category_claims, partial(row_claims, field="category")),
    "image": (image_claims,),
    "description": (description_claims,),
    "specs": (spec_claims,),
}


def is_plausible(view: View, claim: Claim) -> bool:
    """Templates fill the brand with a page's title, the specs with markup, and a trail with "Home"."""
    if claim.field == "brand":
        return " | " not in claim.value and claim.value.count(" - ") < 2
    if claim.field == "specs":
        return not any("</" in value for value in claim.value.values())
    return claim.field != "category" or is_category(view, claim.value)


def is_last_resort(claim: Claim) -> bool:
    """OpenGraph describes a link: its text and picture may be the same on every page of a shop."""
    if claim.field == "brand":
        return len(claim.value.split()) > MOST_WORDS
    if claim.source != "opengraph":
        return False
    return claim.field == "description" or (claim.field == "image" and not is_picture(claim.value))
