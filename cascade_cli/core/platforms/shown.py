"""The variant that a page shows, where its platform's state does not say which is selected."""

from collections.abc import Sequence
from dataclasses import replace

from cascade_cli.core.claims import Locator
from cascade_cli.core.offers import Offer
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.view import Mark, PriceTag


def as_shown(offer: Offer | None, tags: Sequence[PriceTag]) -> Offer | None:
    """Return the offer of the variant whose price the page shows, where the platform could only name the cheapest."""
    if offer is None or offer.selection != "cheapest" or offer.selected is None:
        return offer
    first = next((tag for tag in tags if tag.has(Mark.FIRST)), None)
    if first is None or first.has(Mark.FROM, Mark.RANGE_LOW) or first.value <= (offer.selected.price or 0):
        return offer
    priced = [variant for variant in offer.variants if variant.price == first.value]
    if not priced:
        return offer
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
