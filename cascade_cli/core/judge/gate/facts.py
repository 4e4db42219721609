"""What the gate's features are tested on, and the facts that several of them share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from cascade_cli.core.addresses import Address, address_of
from cascade_cli.core.claims import Choice
from cascade_cli.core.judge.price import Verdict
from cascade_cli.core.view import Mark, PriceCandidate, View
from cascade_cli.core.view.elements import first

_TO_THE_CART = re.compile(r"(?!https?:|//).*(?:cart|basket|order)")
OWN_PRICE_REACH = 10
SHORTEST_SENTENCE = 30
SUMMARY = 300
"""The most characters between a title and a price that follows it directly."""


@dataclass(frozen=True)
class PageFacts:
    verdict: Verdict
    choices: Mapping[str, Choice]

    @property
    def view(self) -> View:
        return self.verdict.evidence.view

    @cached_property
    def address(self) -> Address:
        return address_of(self.view.page.url)

    @cached_property
    def name(self) -> str:
        return self.choices["name"].claim.value if "name" in self.choices else ""

    @cached_property
    def headline(self) -> str:
        return f"{self.view.page.title} | {self.view.title_text}"

    @cached_property
    def has_clear_price(self) -> bool:
        """An amount wins, and it is on offer by the product or is stated."""
        winner = self.verdict.winner
        if winner is None or self.verdict.hold:
            return False
        return bool(winner.stated) or bool(
            winner.tag and winner.tag.is_offered and not self._is_only_mentioned(winner.tag)
        )

    @property
    def has_confirmed_price(self) -> bool:
        winner = self.verdict.winner
        return bool(winner and winner.stated and winner.tag and winner.tag.is_plain)

    @property
    def is_for_sale(self) -> bool:
        return self.has_clear_price and self.view.buy_button is not None

    @cached_property
    def has_product_data(self) -> bool:
        """Embedded data describes a product, and calls it what the page does."""
        name, offer = self.choices.get("name"), self.verdict.evidence.offer
        if offer and offer.is_priceless:
            return True
        claims = (name.claim, *name.confirmed_by) if name else ()
        return any(claim.source not in ("visible", "opengraph") for claim in claims)

    @cached_property
    def has_cart_button(self) -> bool:
        """A link that says "Buy" also stands in reviews and advertisements."""
        button = self.view.buy_button
        return button is not None and not (
            button.tag == "a"
            and self.view.leads_away(button)
            and not _TO_THE_CART.match(button.get("href", ""))
        )

    @cached_property
    def tiles(self) -> list[PriceCandidate]:
        """The prices of other products below the title, unless the page's own button comes first."""
        view = self.view
        if view.buy_button is not None and self.has_cart_button and not self.address.is_listing:
            offer = view.amounts.within(range(view.start, view.runs.span(view.buy_button).stop))
            if all(view.regions.tile_of(amount.node) is None for amount in offer):
                return []
        below = (tag for tag in view.tags if (tag.below_title or 0) >= 0)
        return [tag for tag in below if tag.has(Mark.IN_TILE) and not tag.has(Mark.IN_FRAME)]

    @cached_property
    def listed(self) -> list[PriceCandidate]:
        """Those that are no recommendations."""
        return [tag for tag in self.tiles if not tag.has(Mark.IN_STRIP)]

    @cached_property
    def opens_with_its_own(self) -> bool:
        """Whether a price of its own, or a notice that it is sold out, follows the title before any tile or heading."""
        view, winner = self.view, self.verdict.winner
        tag = winner.tag if winner and self.has_clear_price else None
        is_priced = (
            tag and tag.below_title in range(OWN_PRICE_REACH) and not tag.has(Mark.FROM, Mark.RANGE_LOW)
        )
        at = tag.span.start if tag and is_priced else view.no_offer_notice
        if (
            at is None
            or view.title is None
            or view.title.tag != "h1"
            or self.address.is_listing
            or (view.next_heading is not None and view.next_heading.stop <= at)
        ):
            return False
        return all(tile.span.start > at for tile in self.tiles[:1])

    @cached_property
    def has_variant_rows(self) -> bool:
        """Whether its tiles, or options that can each be ordered, are the rows of one table, as sizes may be."""
        options = (tag.node for tag in self.view.near_tags if tag.has(Mark.OPTION))
        lines = (row for node in options for row in islice(node.iterancestors("tr"), 1))
        blocks = [self.view.regions.tile_of(tag.node) for tag in self.listed] or [
            row for row in lines if first(row, "button", "input") is not None
        ]
        rows = {None if block is None or block.tag != "tr" else block.getparent() for block in blocks}
        return len(rows) == 1 and None not in rows

    @cached_property
    def sells_under_another_heading(self) -> bool:
        heading, button = self.view.next_heading, self.view.buy_button
        return (
            heading is not None and button is not None and heading.start < self.view.runs.span(button).start
        )

    @cached_property
    def opens_with_an_offer(self) -> bool:
        """Blog software calls a shop's pages articles. A true article has text before anything that it sells."""
        view = self.view
        if view.title is None or view.buy_button is None or not (self.is_for_sale and self.has_cart_button):
            return False
        prices = (tag.span.start for tag in view.near_tags if not tag.is_other)
        stop = min(prices, default=view.runs.span(view.buy_button).start)
        between = range(view.runs.span(view.title).stop, stop)
        is_short = sum(len(view.runs.texts[at]) for at in between) <= SUMMARY
        return is_short and (view.next_heading is None or view.next_heading.start >= stop)

    @property
    def has_price_by_its_name(self) -> bool:
        """An article that mentions an amount, or has an advertisement beside it, has its text between the two."""
        price, runs = self.choices.get("price"), self.view.runs
        if price is None or price.claim.node is None or self.view.title is None:
            return True
        first, last = sorted(map(runs.span, (self.view.title, price.claim.node)), key=lambda span: span.start)
        lengths = (len(runs.texts[at]) for at in range(first.stop, last.start))
        return sum(length for length in lengths if length >= SHORTEST_SENTENCE) <= SUMMARY

    def shows(self, field: str) -> bool:
        """Whether the field's value stands on the page itself."""
        choice = self.choices.get(field)
        return choice is not None and any(
            claim.node is not None or claim.locator.label for claim in (choice.claim, *choice.confirmed_by)
        )

    def _is_only_mentioned(self, tag: PriceCandidate) -> bool:
        return tag.has(Mark.UNKNOWN_LABEL) and not tag.has(Mark.ALONE) and self.view.buy_button is None
