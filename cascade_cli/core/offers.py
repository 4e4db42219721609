"""What a platform's state says is on offer: the variants, and which of them the page stands for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from cascade_cli.core.claims import Claim, Locator, Selection
from cascade_cli.core.record import UNAVAILABLE, Availability, Source, Variant

T = TypeVar("T")

OF_A_VARIANT = ("price", "regular_price", "availability", "stock_count", "sku", "gtin", "mpn")
"""The fields that differ from variant to variant. A record takes them all from one."""
NO_SUCH_VARIANT = "the URL selects a variant that the shop does not list"
_BEST_FIRST: tuple[Availability, ...] = ("in_stock", "preorder", "backorder", "out_of_stock", "discontinued")


class Terms(NamedTuple):
    """How a variant is sold, in the order in which that counts against it."""

    is_unpriced: bool = False
    is_in_another_currency: bool = False
    is_restricted: bool = False
    is_gone: bool = False
    price: Decimal = Decimal(0)


@dataclass(frozen=True, slots=True)
class Article:
    """A variant as its platform knows it."""

    variant: Variant
    id: str = ""
    keys: Mapping[str, str] = field(default_factory=dict)
    """Its options as a URL or a form spells them. It comes in any value of an option that is missing here."""
    stock_count: int | None = None
    image: str | None = None
    tax_included: bool | None = None
    base_price: Decimal | None = None
    """What it would cost but for a surcharge, a selling plan or the tax, if its price was worked out from that."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    variants: tuple[Variant, ...] = ()
    selected: Variant | None = None
    selection: Selection = "alone"
    unknown_price: str | None = None
    """Why the price to pay cannot be known from the page, in words. Such a page is held for review."""
    is_priceless: bool = False
    """The platform says that this is a product, and that it has no price."""
    voids_amounts: bool = False
    """No other amount on the page, or in its data, is a price to pay."""
    currency: str | None = None
    tax_included: bool | None = None
    stock_count: int | None = None
    image: str | None = None
    base_price: Decimal | None = None
    warnings: tuple[str, ...] = ()
    source: Source = "hydration"
    locator: Locator = field(default_factory=Locator)

    @property
    def other_prices(self) -> frozenset[Decimal]:
        """What the page may show in the selected price's place: other variants' prices, and the base price."""
        prices = {self.base_price, *(variant.price for variant in self.variants)}
        own = self.selected.price if self.selected else None
        return frozenset(price for price in prices if price is not None and price != own)

    def fields(self) -> dict[str, Any]:
        """What it knows of the record's fields. A variant picked only for its price does not give the stock."""
        values = {name: getattr(self.selected, name, None) for name in OF_A_VARIANT}
        values |= {"variants": self.variants or None, "stock_count": self.stock_count, "image": self.image}
        values |= {"currency": self.currency, "tax_included": self.tax_included}
        if self.selection == "cheapest" and self.variants:
            states = {variant.availability for variant in self.variants}
            best = next((state for state in _BEST_FIRST if state in states), None)
            values |= {"availability": best, "stock_count": None}
        return {name: value for name, value in values.items() if value is not None}

    def claims(self) -> list[Claim]:
        return [
            Claim(name, value, self.source, self.locator, selection=self.selection, from_platform=True)
            for name, value in self.fields().items()
        ]


def offer_of(article: Article, selection: Selection = "alone", among: Sequence[Article] = ()) -> Offer:
    """The offer of one article, which may be one `among` the product's variants."""
    is_priceless = selection == "url" and article.variant.price is None
    return Offer(
        variants=tuple(other.variant for other in among),
        selected=article.variant,
        selection=selection,
        unknown_price="the URL selects a variant whose price is not given" if is_priceless else None,
        tax_included=article.tax_included,
        stock_count=article.stock_count,
        image=article.image,
        base_price=article.base_price,
    )


def withheld(availability: Availability | None = None) -> Offer:
    """The offer of a product whose price the shop hides, or gives only on request."""
    selected = Variant(availability=availability)
    return Offer(selected=selected, is_priceless=True, voids_amounts=True, source="visible")


def select(articles: Sequence[Article], asked: Mapping[str, str], defaults: Mapping[str, str]) -> Offer:
    """The offer of the article whose options the URL has `asked` for, else the default, else the cheapest available.

    Defaults fill in the options that the URL leaves open, and the cheapest of what still fits is taken.
    """
    wanted = {**defaults, **asked}
    fitting = _fitting(articles, wanted)
    whole = next((article for article in fitting if wanted and article.keys.keys() <= wanted.keys()), None)
    named = [whole] if whole else fitting or _fitting(articles, asked)
    if asked and not named:
        variants = tuple(article.variant for article in articles)
        return Offer(variants=variants, selection="url", unknown_price=NO_SUCH_VARIANT)
    default = [whole] if whole and whole.variant.price is not None else []
    return offer_of(*choose_variant(articles, named if asked else [], default, _terms), articles)


def choose_variant(
    every: Sequence[T], asked: Sequence[T], defaults: Sequence[T], terms: Callable[[T], Terms]
) -> tuple[T, Selection]:
    """Return the variant that stands for a product, and why: the URL's, else the default, else the cheapest.

    Where several are `asked` for or are `defaults`, the one on the best terms is taken; of equals, the first.
    """
    selection: Selection = "url" if asked else "default" if defaults else "cheapest"
    return min(asked or defaults or every, key=terms), selection


def cheapest(articles: Sequence[Article]) -> Article:
    """The cheapest that can be ordered, else the cheapest; the first of equals."""
    return min(articles, key=_terms)


def _terms(article: Article) -> Terms:
    price, is_gone = article.variant.price, article.variant.availability in UNAVAILABLE
    return Terms(is_unpriced=price is None, is_gone=is_gone, price=price or Decimal(0))


def former_price(price: Decimal | None, regular: Decimal | None) -> Decimal | None:
    """The regular price, if it is above the price: with no sale on, platforms repeat the price or give 0."""
    return regular if price is not None and regular is not None and regular > price else None


def _fitting(articles: Sequence[Article], wanted: Mapping[str, str]) -> list[Article]:
    return [
        article
        for article in articles
        if all(article.keys.get(key, value) == value for key, value in wanted.items())
    ]
