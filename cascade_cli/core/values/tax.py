"""Whether one amount is another with tax added."""

from collections.abc import Iterable
from decimal import Decimal

_LEAST_FACTOR, _MOST_FACTOR = Decimal("1.02"), Decimal("1.28")
_CENT = Decimal("0.012")
_USUAL_RATES = tuple(map(Decimal, range(19, 25)))
_VAT_RATES = tuple(
    Decimal(str(rate)) for rate in (2.6, 5, 5.5, 7, 7.7, 8, 8.1, 10, 15, *range(16, 26), 25.5, 27)
)
_ALL_RATES = (
    *_VAT_RATES,
    *(Decimal(str(rate)) for rate in (2.1, 2.5, 3, 3.8, 4, 6, 9, 11, 12, 13, 13.5, 14)),
)


def may_add_tax(net: Decimal, gross: Decimal) -> bool:
    return net * _LEAST_FACTOR <= gross <= net * _MOST_FACTOR


def adds_vat(net: Decimal, gross: Decimal, *, usual: bool = False) -> bool:
    """By a common rate, or with `usual` by Europe's. A quarter more than a round amount is a fifth off.

    >>> adds_vat(Decimal("20.42"), Decimal("24.50")), adds_vat(Decimal(20), Decimal(25))
    (True, False)
    """
    rates = _USUAL_RATES if usual else (rate for rate in _VAT_RATES if rate != 25 or net % 1)
    return _adds(net, gross, rates, _CENT)


def adds_tax(net: Decimal, gross: Decimal) -> bool:
    """By any country's rate, where words say that there is tax. A whole amount may have been rounded."""
    is_rounded = gross > 500 and not gross % 1
    return _adds(net, gross, _ALL_RATES, Decimal(1) if is_rounded else _CENT)


def _adds(net: Decimal, gross: Decimal, rates: Iterable[Decimal], margin: Decimal) -> bool:
    return any(abs(net * (100 + rate) / 100 - gross) <= margin for rate in rates)
