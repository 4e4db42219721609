"""How a stored number becomes a price: 1999 may be 19.99 in minor units, and so is 19.990001."""

import re
from collections.abc import Callable, Collection
from decimal import Decimal

from cascade_cli.core.claims import Doubt
from cascade_cli.core.embedded.products.prices import Pricing
from cascade_cli.core.values import minor_digits
from cascade_cli.core.values.price import to_cents

_SHOPIFY_KEYS = ("compare_at_price", "public_title", "option1", "price_min", "price_varies")
_TOO_SMALL_FOR_CENTS = 500
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_CENTS_UNUSED = ("COP", "IDR")


def as_charged(amount: Decimal) -> Decimal:
    """A platform that adds the tax itself keeps 19.990001. Three decimals may be meant, as may a tiny price's."""
    if amount <= 1 or amount == round(amount, 3):
        return amount
    return to_cents(amount)


def grouped_thousands(written: object, currency: str | None) -> Decimal | None:
    """The value of a text such as "12.990" in a currency whose prices have no decimals.

    >>> grouped_thousands("12.990", "CLP"), grouped_thousands("12.990", "EUR")
    (Decimal('12990'), None)
    """
    if not currency or not isinstance(written, str) or not _GROUPED.fullmatch(written):
        return None
    return (
        Decimal(written.replace(".", ""))
        if minor_digits(currency) == 0 or currency in _CENTS_UNUSED
        else None
    )


def may_be_grouped(written: object, currency: str | None) -> bool:
    """Return whether a text such as "1.299" may be in thousands, since its currency has no third decimal."""
    is_odd = isinstance(written, str) and bool(_GROUPED.fullmatch(written)) and not written.endswith("0")
    return is_odd and minor_digits(currency) == 2 and currency not in _CENTS_UNUSED


def scale_of(
    pricing: Pricing, currency: str | None, witnessed: Callable[[], Collection[Decimal]]
) -> tuple[int, tuple[Doubt, ...]]:
    """What to divide the price by, and the doubt if nothing settles that.

    `witnessed` gives the amounts that the page states elsewhere, and is called only when needed.
    """
    price = pricing.price
    if price.scale or not price.is_whole:
        return price.scale or 1, ()
    minor = 10 ** minor_digits(currency) if currency else 100
    if "minor" in price.roles:
        return minor, ()
    scales = tuple(dict.fromkeys((1, minor, 100)))
    beside = {each.amount for each in pricing.amounts if not each.is_whole}
    for amounts in (lambda: beside, witnessed):
        fitting = [scale for scale in scales if price.stored / scale in amounts()]
        if len(fitting) == 1:
            return fitting[0], ()
    holder = price.cursor.parent
    # Shopify counts in hundredths even where the currency has none.
    if holder and isinstance(price.cursor.value, int) and any(key in holder.value for key in _SHOPIFY_KEYS):
        return 100, ()
    is_plain = beside or minor == 1 or price.stored < _TOO_SMALL_FOR_CENTS
    return 1, () if is_plain else (Doubt.UNKNOWN_UNITS,)
