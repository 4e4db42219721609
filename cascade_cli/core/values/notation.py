"""How a number is written: which marks group its digits, and which one starts its decimals."""

import re
from decimal import Decimal
from functools import lru_cache

from cascade_cli.core.values.currency import minor_digits

# One character for one, so that offsets in the folded text hold for the original.
_FOLDED = str.maketrans(
    "\xa0\u2007\u2009\u200a\u202f\u3000\u200b\u200e\u200f\u061c’‘ʼ´′٬٫，．＄￥￡￦％−",
    "          ''''',.,.$¥£₩%-",
)
NUMBER = r"\d{1,3}(?:[ ']\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*"

_GROUPED = re.compile(r"(?!0)\d{1,3}(?:([.,])\d{3})(?:\1\d{3})*|(?!0)\d{1,2}(?:,\d\d)+,\d{3}|\d+")
_MOST_DIGITS = 15  # a JSON reader's float keeps no more
# Currencies whose home countries all write a decimal point, and use their minor unit.
_POINT_CURRENCIES = frozenset({"USD", "GBP", "CAD", "AUD", "NZD", "CHF", "CNY", "HKD", "SGD", "MYR"})
_COMMA_CURRENCIES = frozenset({"EUR", "PLN", "TND"})


def fold(text: str) -> str:
    """The text with every script's spaces, separators and full-width signs in their ASCII form."""
    return text if text.isascii() else text.translate(_FOLDED)


def read_number(
    written: str, *, decimal: str | None = None, currency: str | None = None, lang: str = ""
) -> Decimal | None:
    """The value of a match of `NUMBER`. None if its marks fit no notation, as a date's or a version's."""
    digits = written.replace(" ", "").replace("'", "")
    cut = max(digits.rfind("."), digits.rfind(","))
    whole, fraction = digits, ""
    if cut >= 0:
        head, mark, tail = digits[:cut], digits[cut], digits[cut + 1 :]
        if mark not in head and _is_decimal(head, mark, tail, digits != written, decimal, currency, lang):
            whole, fraction = head, tail
    if not _GROUPED.fullmatch(whole):
        return None
    whole = whole.replace(".", "").replace(",", "")
    if len(whole) + len(fraction) > _MOST_DIGITS:
        return None
    return Decimal(f"{whole}.{fraction}" if fraction else whole)


def _is_decimal(
    head: str, mark: str, tail: str, spaced: bool, decimal: str | None, currency: str | None, lang: str
) -> bool:
    """Only the shape of `1.299` is in doubt. It is a thousand unless currency and language both say not."""
    if decimal:
        return mark == decimal
    if len(tail) != 3 or spaced or len(head) > 3 or not head.strip("0"):
        return True
    if currency is None:
        return False
    if mark == ",":
        return currency in _COMMA_CURRENCIES and (currency == "TND" or writes_comma(lang))
    return minor_digits(currency) == 3 or (currency in _POINT_CURRENCIES and not writes_comma(lang))


@lru_cache(maxsize=256)
def writes_comma(lang: str) -> bool:
    """Return whether a language writes its decimals after a comma."""
    from babel import UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        return bool(lang) and get_decimal_symbol(lang.replace("-", "_")) == ","
    except (ValueError, UnknownLocaleError):
        return False
