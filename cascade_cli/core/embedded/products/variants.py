"""A product's variants and offers, and which one the page has selected."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cached_property
from itertools import chain, count

from cascade_cli.core.addresses import address_of, id_of
from cascade_cli.core.claims import Selection
from cascade_cli.core.embedded.products.cursors import Cursor, term, terms
from cascade_cli.core.embedded.products.dates import is_current
from cascade_cli.core.embedded.products.fields import KEYS, Stock, options_of, stock_of, value_of
from cascade_cli.core.embedded.products.identity import Identity
from cascade_cli.core.embedded.products.prices import Pricing, is_conditional, pricing_of
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.offers import Terms, choose_variant
from cascade_cli.core.record import UNAVAILABLE

VARIANT_KEYS: tuple[str, ...] = (
    "hasvariant",
    "variants",
    "variations",
    "productvariants",
    "skus",
    "offers",
    "offer",
)
VARIANT_KEYS += ("sellers", "commertialoffer")  # as VTEX spells it
_SELECTED_KEYS = terms("selectedvariant selectedorfirstavailablevariant currentvariant defaultvariant")
_DEFAULT_KEYS = (*_SELECTED_KEYS, "selectedvariantid", "defaultvariantid", "selectedsku", "defaultsku", "sku")
_MASTER = "mastervariant"
"""commercetools keeps the default variant apart from the others."""
CHOICE_KEYS = (*VARIANT_KEYS, *_SELECTED_KEYS, _MASTER, "items")
_DEFAULT_FLAGS = ("selected", "isselected", "default", "isdefault")
_USED = re.compile(r"\b(?:used(?:condition)?\b|refurbished|damaged|pre-owned|open.box)")
_NESTING = 3
MOST_OFFERS = 20_000
"""Of one product. References can repeat a short list at each level."""


class OfferData:
    """A product, a variant or an offer, with the variants or offers that it holds in turn.

    None refers to itself or its parent: such a cycle would keep the page in memory until a full collection.
    """

    def __init__(self, identity: Identity, cursor: Cursor, parent: "OfferData | None" = None) -> None:
        self.identity, self.cursor = identity, cursor
        self._held_by = parent.cursor if parent else None
        self.depth: int = parent.depth + 1 if parent else 0
        self._made: Iterator[int] = parent._made if parent else count()
        if next(self._made) > MOST_OFFERS:
            raise LimitExceeded(
                f"a product in the page's embedded data has more than {MOST_OFFERS:,} variants and offers"
            )

    @cached_property
    def choices(self) -> list["OfferData"]:
        if self.depth >= _NESTING:
            return []
        sold = (each for each in self.cursor.fields(("items",)) if each.entries()[0].field("sellers"))
        lists = chain(self.cursor.fields(VARIANT_KEYS + _SELECTED_KEYS), sold)
        listed = next(filter(None, map(_listed, lists)), [])
        master = [each for each in self.cursor.fields((_MASTER,)) if isinstance(each.value, dict)]
        return [OfferData(self.identity, each, self) for each in (*master, *listed)]

    @cached_property
    def selection(self) -> tuple["OfferData | None", Selection]:
        """The URL's choice, else the default, else the cheapest available."""
        if len(self.choices) < 2:
            return next(iter(self.choices), None), "alone"
        asked = _best(self.choices, _named_by_url)
        ids = frozenset(_default_ids(self.cursor))
        defaults = [] if asked else _best(self.choices, lambda choice: _is_default(choice, ids))
        currency = _wanted_currency(asked or defaults or self.choices)
        return choose_variant(self.choices, asked, defaults, lambda choice: _terms(choice, currency))

    @property
    def levels(self) -> list["OfferData"]:
        """The selected offer, then what holds it, up to this one."""
        selected = self.selection[0]
        return [*selected.levels, self] if selected else [self]

    @cached_property
    def pricing(self) -> Pricing | None:
        selected, how = self.selection
        if selected and selected.pricing:
            return selected.pricing
        # The product's price is some other variant's, if the selected one alone has none.
        if how == "url" and any(choice.pricing for choice in self.choices):
            return None
        return pricing_of(self.cursor)

    @cached_property
    def stock(self) -> Stock | None:
        """One sold-out size does not make the product sold out, unless the URL asks for that size."""
        selected, how = self.selection
        own = selected.stock if selected else None
        if own and how != "url" and not is_orderable(own):
            return next((each.stock for each in self.choices if each.stock and is_orderable(each.stock)), own)
        return own or stock_of(self.cursor)

    @cached_property
    def ids(self) -> frozenset[str]:
        keys = KEYS["id"] + KEYS["sku"] + KEYS["gtin"]
        return frozenset(
            id_of(cursor.value) for each in self.levels for cursor in each.cursor.fields(keys)
        ) - {""}

    @cached_property
    def link(self) -> str | None:
        links = (each.cursor.get("url", "permalink") for each in self.levels)
        return next((link for link in links if isinstance(link, str)), None)

    @cached_property
    def options(self) -> dict[str, str]:
        return options_of(self.cursor, self._held_by) if self._held_by else {}

    @property
    def variants(self) -> list["OfferData"]:
        """The choices that a shopper tells apart. Offers that differ only in seller or currency are none."""
        if len(self.choices) == 1:
            return self.choices[0].variants
        marks = {(each.ids, each.link, *each.options.values()) for each in self.choices}
        return self.choices if len(marks) > 1 else []


def is_orderable(stock: Stock | None) -> bool:
    return stock is None or stock.state not in UNAVAILABLE


def is_restricted(offer: OfferData) -> bool:
    """Whether the selected offer is for used goods, for some buyers only, or yet to begin."""
    cursors = [level.cursor for level in offer.levels]
    conditions = " ".join(str(cursor.get("itemcondition")) for cursor in cursors).lower()
    is_used = bool(_USED.search(conditions) or _USED.search(" ".join(offer.options.values()).lower()))
    return is_used or is_conditional(cursors[0]) or not is_current(cursors[0].get("validfrom"), None)


def _listed(cursor: Cursor) -> list[Cursor]:
    """The objects in a list, a GraphQL connection or a table by id; or the object itself."""
    cursor = cursor.field("nodes", "edges", "items") or cursor
    is_table = isinstance(cursor.value, dict) and all(_is_row(*pair) for pair in cursor.value.items())
    found = cursor.children() if is_table else cursor.entries()
    found = [inner for each in found for inner in each.entries()]
    return [each.field("node") or each for each in found if isinstance(each.value, dict)]


def _is_row(key: str, value: object) -> bool:
    return isinstance(value, dict) and any(map(str.isdecimal, key))


def _best(choices: list[OfferData], score: Callable[[OfferData], int]) -> list[OfferData]:
    """The choices that score highest, unless all score alike."""
    scores = list(map(score, choices))
    top = max(scores)
    return (
        [each for each, got in zip(choices, scores, strict=True) if got == top] if top > min(scores) else []
    )


def _named_by_url(choice: OfferData) -> int:
    identity = choice.identity
    asked = {pair for address in identity.addresses[:2] for pair in address.query}
    values = {value for _, value in asked}
    link = address_of(choice.link or "")
    return (
        8 * bool(link.query and asked.issuperset(link.query))
        + 8 * any(value in choice.ids for key, value in asked if "variant" in key or len(value) > 3)
        + 4 * bool(choice.ids & identity.ids)
        + 2 * (sum(option.lower() in values for option in choice.options.values()) if values else 0)
        + any(link.handle == own.handle != "" for own in identity.addresses)
    )


def _default_ids(product: Cursor) -> Iterator[str]:
    """The state that holds a product often says which of its variants is selected."""
    for holder in filter(None, (product, product.parent)):
        for cursor in holder.fields(_DEFAULT_KEYS):
            yield id_of(cursor.get("id", "sku") or cursor.value)


def _is_default(choice: OfferData, defaults: frozenset[str]) -> int:
    flagged = term(str(choice.cursor.key)) == _MASTER or any(
        flag.value is True for flag in choice.cursor.fields(_DEFAULT_FLAGS)
    )
    linked = {value for _, value in address_of(choice.link or "").query}
    in_form = not choice.identity.form_ids.isdisjoint(choice.ids | linked)
    return 4 * in_form + 2 * flagged + (not defaults.isdisjoint(choice.ids))


def _currency(choice: OfferData) -> object:
    return value_of(choice.levels[0].cursor, "currency")


def _wanted_currency(choices: list[OfferData]) -> object:
    """The page's currency, if an offer is in it; else the first one listed."""
    meta = choices[0].identity.page.meta
    declared = meta.get("product:price:currency") or meta.get("og:price:currency")
    return declared if declared and declared in map(_currency, choices) else _currency(choices[0])


def _terms(choice: OfferData, currency: object) -> Terms:
    amount = choice.pricing.price.amount if choice.pricing else Decimal(0)
    is_foreign = _currency(choice) != currency
    return Terms(not amount, is_foreign, is_restricted(choice), not is_orderable(choice.stock), amount)
