"""What a shop's platform says is on offer, read from the product's box and the scripts that its reader asks for."""

from collections.abc import Hashable
from decimal import Decimal
from functools import cached_property
from typing import Literal

from lxml import etree

from cascade_cli.core.embedded import Embedded
from cascade_cli.core.offers import Offer
from cascade_cli.core.page import Element, Page, tree_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import platform_offer
from cascade_cli.core.view import View
from cascade_cli.core.view.amounts import Amounts


class _Box(Page):
    def __init__(self, page: Page, markup: bytes) -> None:
        super().__init__(page.document)
        self.source, self.canonical, self.lang, self.title = (
            page.source,
            page.canonical,
            page.lang,
            page.title,
        )
        self._markup = markup

    @cached_property
    def root(self) -> Element:
        return tree_of(self._markup)

    def raw(self, tag: Literal["script", "style"], holding: str = "") -> list[Element]:
        """The box has been held against the markup already, so that is left unread."""
        source, mark, found, end = self.source, holding.encode(), [], 0
        while holding not in ("", "ld+json") and (at := source.find(mark, end)) >= 0:
            start, end = source.rfind(f"<{tag}".encode(), 0, at), source.find(f"</{tag}".encode(), at)
            if end < 0:
                break
            if start >= 0 and source.find(f"</{tag}".encode(), start, at) < 0:
                found.append(b"%b</%b>" % (source[start:end], tag.encode()))
        return list(tree_of(b"".join(found)).iter(tag)) if found else []


def offer_in(whole: Page, box: bytes, title_tag: str, currency: str | None) -> Offer | None:
    """Return the platform's offer. `currency` is the one that the page's markup names."""
    page = _Box(whole, box)
    view = View(Embedded(page))
    view.amounts = Amounts(page, view.runs, currency)
    view.title = next(page.root.iter(title_tag), None)
    return platform_offer(page, view)


def sets_the_price(offer: Offer | None) -> bool:
    return offer is not None and bool(offer.selected or offer.variants or offer.voids_amounts)


def block_of_the_offer(page: Analysis) -> Element | None:
    """Return the smallest block around the title in which the platform's reader finds what it does in the page."""
    view, own = page.view, signs_of(page.evidence.offer)
    for block in view.anchor.iterancestors():
        markup = etree.tostring(block, encoding="utf-8", method="html")
        if signs_of(offer_in(page.parsed, markup, str(view.anchor.tag), view.amounts.currency)) == own:
            return block
    return None


def signs_of(offer: Offer | None) -> tuple[list[Decimal], Hashable]:
    """Return an offer's amounts, and all else in it that bears on the price and the stock."""
    if offer is None:
        return [], None
    fields = offer.fields()
    amounts = [fields.get("price"), fields.get("regular_price"), offer.base_price]
    states = tuple(fields.get(name) for name in ("availability", "currency", "tax_included"))
    doubts = (
        offer.selection,
        offer.unknown_price,
        offer.voids_amounts,
        offer.warnings,
        bool(offer.other_prices),
    )
    return [each for each in amounts if each is not None], (
        *(each is None for each in amounts),
        states,
        doubts,
    )
