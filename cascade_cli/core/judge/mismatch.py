"""The known ways in which embedded data comes to differ from the price that the page shows."""

from enum import StrEnum

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.values import currency_code
from cascade_cli.core.values.tax import adds_tax, adds_vat
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.cues import has_unknown_caption, has_unknown_label, is_a_rate
from cascade_cli.core.view.marks import ANOTHER_KIND, FOR_SOME

_TAXED_A_QUARTER = frozenset({"DKK", "NOK", "SEK"})
_TAX_AT_THE_TILL = frozenset({"USD", "CAD"})


class Mismatch(StrEnum):
    SHOWN_AS_OTHER = "is shown as something else"
    OTHER_UNITS = "is the same price in other units"
    CUT_SHORT = "is the same price cut short"
    OTHER_CURRENCY = "is in another currency"
    OTHER_VARIANT = "is the price of a cheaper variant"
    BEFORE_TAX = "is the price before tax"
    NOT_ON_OFFER = "has run out, or is not for every buyer"


def mismatch(evidence: Evidence, stated: Claim, shown: PriceCandidate) -> Mismatch | None:
    """What a stated price is, if the page gives the means to tell that the shown one is right."""
    sightings = evidence.by_value.get(stated.value, ())
    if any(
        tag.is_offered and tag.has(Mark.NEAR_TITLE, Mark.FIRST) and not tag.has(Mark.FROM)
        for tag in sightings
    ):
        return None  # whatever else is said of it, the page offers that amount too
    currencies = (claim for claim in evidence.said("currency") if claim.source == stated.source)
    currency, code = next((claim.value for claim in currencies), None), currency_code(shown.sign)
    tests = {
        Mismatch.SHOWN_AS_OTHER: _is_shown_as_other(evidence, stated, shown),
        Mismatch.OTHER_UNITS: stated.value in (shown.value * 100, shown.value / 1000, shown.value * 1000)
        or (currency == "IRR" and stated.value == shown.value * 10),  # a toman is ten rials
        Mismatch.CUT_SHORT: stated.value in (int(shown.value), round(shown.value), shown.value // 1000),
        Mismatch.OTHER_CURRENCY: code and currency and code != currency,
        Mismatch.BEFORE_TAX: currency not in _TAX_AT_THE_TILL and _adds_tax(stated, shown, currency),
        Mismatch.NOT_ON_OFFER: {Doubt.EXPIRED, Doubt.RESTRICTED}.intersection(stated.doubts),
    }
    found = next((kind for kind, holds in tests.items() if holds), None)
    return found or (Mismatch.OTHER_VARIANT if _is_a_cheaper_variant(evidence, stated, shown) else None)


def _adds_tax(stated: Claim, shown: PriceCandidate, currency: str | None) -> bool:
    """Any rate counts if the page speaks of tax, or if the data has the fractions of a cent that division leaves."""
    is_evident = stated.value != round(stated.value, 2) or pattern("price_gross").search(shown.around)
    return (adds_tax if is_evident or currency in _TAXED_A_QUARTER else adds_vat)(stated.value, shown.value)


def _is_shown_as_other(evidence: Evidence, stated: Claim, shown: PriceCandidate) -> bool:
    """The page has that amount by the price, and marks it as something else."""
    for tag in evidence.tags:
        is_close = tag.is_beside(shown) or (tag.has(Mark.NEAR_TITLE) and shown.has(Mark.NEAR_TITLE))
        if tag.value == stated.value and is_close and not tag.has(Mark.HIDDEN):
            if tag.is_former or tag.has(Mark.NAMED_FORMER):
                return stated.value > shown.value and tag.is_beside(shown) and _is_a_sale_price(shown, tag)
            if tag.has(*ANOTHER_KIND, *FOR_SOME, Mark.RANGE_TOP, Mark.OPTION):
                return True
    return False


def _is_a_sale_price(shown: PriceCandidate, former: PriceCandidate) -> bool:
    """Beside a former price may also stand that of a piece, or one for a club. A sale price has no such terms."""
    if is_a_rate(shown) and not is_a_rate(former):
        return False
    has_terms = shown.has(Mark.ICON) or has_unknown_caption(shown) or has_unknown_label(shown)
    return not has_terms or former.has(Mark.STRUCK, Mark.LABELLED_FORMER)


def _is_a_cheaper_variant(evidence: Evidence, stated: Claim, shown: PriceCandidate) -> bool:
    """OpenGraph has room for one price, and themes give it the product's lowest."""
    if stated.value >= shown.value:
        return False
    if stated.up_to:  # not its very top: shops also write the sale price and the former one as a range
        return bool(shown.value < stated.up_to)
    is_lowest = stated.source == "opengraph" or Doubt.CHEAPEST in stated.doubts
    return is_lowest and bool(address_of(evidence.view.page.url).variant or evidence.options)
