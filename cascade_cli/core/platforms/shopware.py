"""Shopware: its delivery notices, and a product that is priced only by a table of quantity tiers."""

from dataclasses import replace
from itertools import islice

from cascade_cli.core.offers import Article, Offer, former_price, offer_of
from cascade_cli.core.page import Element, Page
from cascade_cli.core.platforms.state import amounts_in, classed, has_class
from cascade_cli.core.record import Availability, Variant
from cascade_cli.core.view import View

# Shopware 6, then Shopware 5.
_TABLES = ("product-block-prices-grid", "block-prices--table")
_DELIVERY: dict[str, Availability] = {
    "delivery-soldout": "out_of_stock",
    "delivery-not-available": "out_of_stock",
    "delivery-preorder": "preorder",
    "delivery-restock": "backorder",
    "delivery-available": "in_stock",
    "delivery--text-not-available": "out_of_stock",
    "delivery--text-more-is-coming": "backorder",
    "delivery--text-available": "in_stock",
}


def page_offer(page: Page, view: View) -> Offer | None:
    """The first tier's price, which is that of the smallest order. The markup calls every tier in stock."""
    tables = (table for table in page.tagged("table") if any(has_class(table, name) for name in _TABLES))
    tiers = next((table for table in tables if not view.is_foreign(table)), None)
    cells = () if tiers is None else (cell for cell in tiers.iter("td") if amounts_in(cell, page.lang))
    if tiers is None or (cell := next(iter(cells), None)) is None:
        return _not_in_stock(page, view)
    struck = [amount for node in classed(cell, "list-price-price") for amount in amounts_in(node, page.lang)]
    price = next((amount for amount in amounts_in(cell, page.lang) if amount not in struck), None)
    regular = former_price(price, next(iter(struck), None))
    variant = Variant(price=price, regular_price=regular, availability=_availability(tiers))
    return replace(offer_of(Article(variant)), source="visible")


def _not_in_stock(page: Page, view: View) -> Offer | None:
    """Shopware's markup says `LimitedAvailability` of what it has none of. The notice beside it says more."""
    links = (link for link in page.tagged("link") if link.get("href", "").endswith("/LimitedAvailability"))
    link = next((link for link in links if not view.is_foreign(link)), None)
    state = None if link is None else _availability(link, levels=1)
    return Offer(selected=Variant(availability=state), source="visible") if state else None


def _availability(node: Element, levels: int = 4) -> Availability | None:
    """What the nearest delivery notice is named for."""
    for box in islice(node.iterancestors(), levels):
        if state := next((state for name, state in _DELIVERY.items() if classed(box, name)), None):
            return state
    return None
