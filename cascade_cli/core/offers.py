"""What a platform's state says is on offer: the variants, and which of them the page stands for."""

from dataclasses import dataclass, field

from cascade_cli.core.claims import Claim, Locator, Selection
from cascade_cli.core.record import Source, Variant

OF_A_VARIANT = ("price", "regular_price", "availability", "stock_count", "sku", "gtin", "mpn")
"""The fields that differ from variant to variant. A record takes them all from one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    variants: tuple[Variant, ...] = ()
    selected: Variant | None = None
    selection: Selection = "alone"
    unknown_price: str | None = None
    """Why the price to pay cannot be known from the page, in words. Such a page is held for review."""
    currency: str | None = None
    tax_included: bool | None = None
    stock_count: int | None = None
    image: str | None = None
    source: Source = "hydration"
    locator: Locator = field(default_factory=Locator)

    def claims(self) -> list[Claim]:
        values = {name: getattr(self.selected, name, None) for name in OF_A_VARIANT}
        values |= {"variants": self.variants or None, "stock_count": self.stock_count, "image": self.image}
        values |= {"currency": self.currency, "tax_included": self.tax_included}
        return [
            Claim(name, value, self.source, self.locator, selection=self.selection, from_platform=True)
            for name, value in values.items()
            if value is not None
        ]
