"""Whether one amount is another with tax added."""

from decimal import Decimal

_LEAST_FACTOR, _MOST_FACTOR = Decimal("1.02"), Decimal("1.28")
_VAT_RATES = tuple(Decimal(str(rate)) for rate in (5, 5.5, 7, 7.7, 8, 8.1, 10, 15, *range(17, 26), 25.5, 27))


def may_add_tax(net: Decimal, gross: Decimal) -> bool:
    return net * _LEAST_FACTOR <= gross <= net * _MOST_FACTOR


def adds_vat(net: Decimal, gross: Decimal) -> bool:
    """By one of the usual rates, to the cent. A quarter more than a round amount is a fifth off.

    >>> adds_vat(Decimal("20.42"), Decimal("24.50")), adds_vat(Decimal(20), Decimal(25))
    (True, False)
    """
    rates = (rate for rate in _VAT_RATES if rate != 25 or net % 1)
    return any(abs(net * (100 + rate) / 100 - gross) <= Decimal("0.012") for rate in rates)
