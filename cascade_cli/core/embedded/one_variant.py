"""The rule that all of a record's fields belong to one variant, whichever sources they come from."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.offers import OF_A_VARIANT, Offer

_CARRIED = ("sku", "gtin", "regular_price")


def of_the_first_variant(claims: Sequence[Claim]) -> list[Claim]:
    """Return the claims, less those of a source that describes another variant than the first source does."""
    price = next((claim for claim in claims if claim.field == "price"), None)
    if price is None or price.doubts:
        return list(claims)
    variants = next((claim.value for claim in claims if claim.field == "variants"), ())
    others = {variant.price for variant in variants} - {price.value}
    return _without(claims, OF_A_VARIANT, [claim for claim in _prices(claims) if claim.value in others])


def of_the_selected_variant(claims: Sequence[Claim], offer: Offer | None) -> list[Claim]:
    """Return the claims, less those of a source that describes another variant than the platform selects."""
    if offer is None or offer.selected is None or offer.selected.price is None:
        return list(claims)
    others, sku = offer.other_prices, offer.variants and offer.selected.sku
    astray = [claim for claim in _prices(claims) if claim.value in others or Doubt.RANGE_LOW in claim.doubts]
    # Variants of one price have barcodes of their own.
    foreign = [claim for claim in claims if sku and claim.field == "sku" and claim.value != sku]
    kept = _without(claims, OF_A_VARIANT if offer.variants else ("price", "regular_price"), astray)
    return _without(kept, ("gtin",), foreign)


def of_the_variant_at(claims: Sequence[Claim], price: Decimal) -> list[Claim]:
    """Return the claims with the codes and former price of the listed variant that has this price."""
    for listing in [claim for claim in claims if claim.field == "variants"]:
        if any(variant.price == price for variant in listing.value):
            claims = [kept for claim in claims for kept in _corrected(claim, listing, price)]
    return list(claims)


def _prices(claims: Sequence[Claim]) -> Iterator[Claim]:
    return (claim for claim in claims if claim.field == "price")


def _without(claims: Sequence[Claim], fields: Collection[str], astray: Sequence[Claim]) -> list[Claim]:
    """Return the claims, less those to these fields by the sources of the claims that are `astray`."""
    sources = {claim.locator.blob for claim in astray}
    return [claim for claim in claims if claim.locator.blob not in sources or claim.field not in fields]


def _corrected(claim: Claim, listing: Claim, price: Decimal) -> Iterator[Claim]:
    if claim.field not in _CARRIED:
        yield claim
        return
    own = {getattr(variant, claim.field) for variant in listing.value if variant.price == price}
    if claim.value in own or all(getattr(variant, claim.field) != claim.value for variant in listing.value):
        yield claim
    elif len(own) == 1 and None not in own:
        yield replace(listing, field=claim.field, value=own.pop())
