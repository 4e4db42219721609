"""Claims from the page's own product in one blob."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from cascade_cli.core.claims import Claim, Doubt, Locator, Selection
from cascade_cli.core.embedded.blob import Blob
from cascade_cli.core.embedded.microdata import Written
from cascade_cli.core.embedded.products.cursors import Cursor
from cascade_cli.core.embedded.products.dates import is_current
from cascade_cli.core.embedded.products.fields import KEYS, labelled_values, values_of
from cascade_cli.core.embedded.products.prices import Money, is_conditional, tax_included
from cascade_cli.core.embedded.products.search import ProductData
from cascade_cli.core.embedded.products.units import as_charged, grouped_thousands, may_be_grouped, scale_of
from cascade_cli.core.embedded.products.variants import OfferData, is_restricted
from cascade_cli.core.record import Variant
from cascade_cli.core.values import (
    currency_code,
    find_amounts,
    machine_price,
    parse_field,
    parse_rating,
)

_OF_THE_PRODUCT = ("name", "brand", "description")
_OF_THE_VARIANT = ("gtin", "mpn", "image", "stock_count")
_RATING_GROUPS = ("aggregaterating", "rating", "ratings", "reviews", "reviewsummary")
_MOST_OTHERS = 50
_SPEC_LISTS = ("additionalproperty", "specifications", "specs")


class ProductReader:
    """`witnessed` gives the amounts that the page states elsewhere, which tell cents from whole units."""

    def __init__(
        self, blob: Blob, product: ProductData, witnessed: Callable[[], Collection[Decimal]]
    ) -> None:
        self.blob, self.product, self.witnessed = blob, product, witnessed
        self.offer, self.page = product.offer, product.offer.identity.page

    def claims(self) -> list[Claim]:
        levels = [level.cursor for level in self.offer.levels]
        found = [self._first(field, levels[::-1]) for field in _OF_THE_PRODUCT]
        found += [self._first(field, levels) for field in _OF_THE_VARIANT]
        # A variant that was picked only for its price does not stand for the product.
        skus = levels[::-1] if self.offer.selection[1] in ("cheapest", "alone") else levels
        found += [self._first("sku", skus), self.currency, self._specs(), self._variants()]
        return [*self._prices(), *self._availability(), *filter(None, found), *self._ratings()]

    @cached_property
    def currency(self) -> Claim | None:
        """The nearest to the price, since a blob may quote in several."""
        pricing = self.offer.pricing
        start = pricing.price.cursor if pricing else self.offer.levels[0].cursor
        if claim := self._first("currency", [*start.route(), self.offer.cursor]):
            return claim
        texts = (
            [each.cursor for each in pricing.amounts if isinstance(each.cursor.value, str)] if pricing else []
        )
        signs = (
            (cursor, currency_code(amount.sign)) for cursor in texts for amount in find_amounts(cursor.value)
        )
        return next((self._claim("currency", code, cursor) for cursor, code in signs if code), None)

    @cached_property
    def _selection(self) -> Selection:
        found = {level.selection[1] for level in self.offer.levels}
        ranked: tuple[Selection, ...] = ("url", "default", "cheapest")
        return next((selection for selection in ranked if selection in found), "alone")

    @property
    def _currency_code(self) -> str | None:
        return self.currency.value if self.currency else None

    @cached_property
    def _units(self) -> tuple[int, tuple[Doubt, ...]]:
        pricing = self.offer.pricing
        if pricing and may_be_grouped(pricing.price.cursor.value, self._currency_code):
            return 1, () if _is_shown(pricing.price.cursor) else (Doubt.UNKNOWN_UNITS,)
        if self.blob.source not in ("hydration", "api") or not pricing:
            return 1, ()
        return scale_of(pricing, self._currency_code, self.witnessed)

    def _prices(self) -> Iterator[Claim]:
        if not (pricing := self.offer.pricing):
            return
        doubts = (*pricing.doubts, *self._units[1], *self._doubts_of_choice(), *self._doubts_of_terms())
        if flag := tax_included(pricing.price):
            yield self._claim("tax_included", str(flag.value).lower() == "true", flag)
        for field, money in (("price", pricing.price), ("regular_price", pricing.regular)):
            if money and (amount := self._amount(money)):
                claim = self._claim(field, amount, money.cursor, scale=self._scale(money), doubts=doubts)
                yield (
                    replace(claim, up_to=self._amount(pricing.top), others=self._others(doubts))
                    if field == "price"
                    else claim
                )

    def _others(self, doubts: tuple[Doubt, ...]) -> tuple[tuple[Decimal, str | None], ...]:
        levels = self.offer.levels if Doubt.CHEAPEST in doubts else []
        offers = [
            each for level in levels for each in level.choices[:_MOST_OTHERS] if not is_restricted(each)
        ]
        amounts = (self._amount(each.pricing.price) if each.pricing else None for each in offers)
        currencies = (self._value("currency", [each.levels[0].cursor])[0] for each in offers)
        return tuple((amount, code) for amount, code in zip(amounts, currencies, strict=True) if amount)

    def _doubts_of_choice(self) -> tuple[Doubt, ...]:
        for level in self.offer.levels:
            amounts = {each.pricing.price.amount for each in level.choices if each.pricing}
            if level.selection[1] == "cheapest" and len(amounts) > 1:
                return (Doubt.CHEAPEST,)
        return ()

    def _doubts_of_terms(self) -> Iterator[Doubt]:
        offer = self.offer.levels[0].cursor
        if not is_current(None, offer.get("pricevaliduntil", "validthrough")):
            yield Doubt.EXPIRED
        if is_conditional(offer) or not is_current(offer.get("validfrom"), None):
            yield Doubt.RESTRICTED

    def _scale(self, money: Money) -> int:
        return money.scale or (self._units[0] if money.is_whole else 1)

    def _amount(self, money: Money | None) -> Decimal | None:
        if money and _is_shown(money.cursor):
            currency = self._currency_code
            shown: Decimal | None = parse_field(
                "price", money.cursor.value, machine=False, page=self.page, currency=currency
            )
            return shown
        if money is None:
            return None
        return grouped_thousands(money.cursor.value, self._currency_code) or as_charged(
            money.stored / self._scale(money)
        )

    def _availability(self) -> Iterator[Claim]:
        if stock := self.offer.stock:
            yield self._claim("availability", stock.state, stock.cursor, test=stock.test)

    def _ratings(self) -> Iterator[Claim]:
        product = self.offer.cursor
        groups = [
            group.entries()[0] for group in product.fields(_RATING_GROUPS) if isinstance(group.value, dict)
        ]
        for holder in (*groups, product):
            score = holder.field(*KEYS["rating"], *(("value",) if holder is not product else ()))
            best = machine_price(holder.get("bestrating", "scalemax")) or 5
            if score and (rating := parse_rating(score.value, best)):
                yield self._claim("rating", rating, score, scale=int(best / 5) if best % 5 == 0 else 1)
                break
        if count := self._first("review_count", [*groups, product]):
            yield count

    def _specs(self) -> Claim | None:
        for cursor in self.offer.cursor.fields(_SPEC_LISTS):
            if specs := labelled_values(cursor):
                return self._claim("specs", specs, cursor)
        return None

    def _variants(self) -> Claim | None:
        choices = self.offer.variants
        listing = next(filter(None, (choice.cursor.parent for choice in choices[::-1])), None)
        return self._claim("variants", tuple(map(self._variant, choices)), listing) if listing else None

    def _variant(self, choice: OfferData) -> Variant:
        cursors, pricing = [level.cursor for level in choice.levels[::-1]], choice.pricing
        return Variant(
            sku=self._value("sku", cursors)[0],
            gtin=self._value("gtin", cursors)[0],
            options=choice.options,
            price=self._amount(pricing.price if pricing else None),
            regular_price=self._amount(pricing.regular if pricing else None),
            availability=choice.stock.state if choice.stock else None,
            url=self.page.absolute(choice.link) if choice.link else None,
        )

    def _first(self, field: str, holders: list[Cursor]) -> Claim | None:
        value, cursor = self._value(field, holders)
        return self._claim(field, value, cursor) if cursor else None

    def _value(self, field: str, holders: list[Cursor]) -> tuple[Any, Cursor | None]:
        for holder in holders:
            for cursor in values_of(holder, field):
                value = parse_field(field, cursor.value, machine=not _is_shown(cursor), page=self.page)
                if value is not None:
                    return value, cursor
        return None, None

    def _claim(
        self,
        field: str,
        value: Any,
        cursor: Cursor,
        *,
        scale: int = 1,
        test: str = "{}",
        doubts: tuple[Doubt, ...] = (),
    ) -> Claim:
        locator = Locator(
            blob=self.blob.name, path=test.format(cursor.path), scale=scale if scale > 1 else None
        )
        node = self.blob.nodes[cursor.value.node_index] if isinstance(cursor.value, Written) else None
        doubts = self.product.doubts + doubts
        return Claim(field, value, self.blob.source, locator, node, doubts, selection=self._selection)


def _is_shown(cursor: Cursor) -> bool:
    return isinstance(cursor.value, Written) and cursor.value.is_shown


def product_claims(blob: Blob, witnessed: Callable[[], Collection[Decimal]] = tuple) -> list[Claim]:
    """The claims of the page's own product in any one blob, an API's reply too."""
    return ProductReader(blob, blob.product, witnessed).claims() if blob.product else []
