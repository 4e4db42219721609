"""The variant that a page shows, where its platform's state does not surely say which is selected."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal

from cascade_cli.core.claims import Locator
from cascade_cli.core.offers import Offer
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.view import Mark, PriceCandidate


def as_shown(offer: Offer | None, tags: Sequence[PriceCandidate]) -> Offer | None:
    """Return the offer of the variant whose price the page shows, where the state led to a cheaper one."""
    if offer is None or offer.selection not in ("cheapest", "default") or offer.selected is None:
        return offer
    price = _shown_price(tags, {variant.price for variant in offer.variants})
    if price is None or price <= (offer.selected.price or 0) or price == offer.base_price:
        return offer
    priced = [variant for variant in offer.variants if variant.price == price]
    if offer.selection == "default" and all(variant.availability in UNAVAILABLE for variant in priced):
        return offer  # a script moves on to one that can be had
    shown = min(priced, key=lambda variant: variant.availability in UNAVAILABLE)
    shown = shown if len(priced) == 1 else replace(shown, sku=None, gtin=None)
    return replace(
        offer,
        selected=shown,
        selection="default",
        stock_count=None,
        image=None,
        base_price=None,
        locator=Locator(),
    )


def _shown_price(tags: Sequence[PriceCandidate], prices: Collection[Decimal | None]) -> Decimal | None:
    """Return the variant's price that leads the page, is in its selected option, or alone follows its range."""
    exact = [
        tag
        for tag in tags
        if tag.is_offered and tag.value in prices and not tag.has(Mark.FROM, Mark.RANGE_LOW)
    ]
    values = {tag.value for tag in exact if tag.has(Mark.FIRST, Mark.CHOSEN)} or {tag.value for tag in exact}
    return values.pop() if len(values) == 1 else None
