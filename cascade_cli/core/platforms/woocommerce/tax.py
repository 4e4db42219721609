"""Prices with tax, from a shop that shows them before tax and adds the other figure as a suffix."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from lxml import etree

from cascade_cli.core.offers import Article
from cascade_cli.core.page import Element, text_of
from cascade_cli.core.platforms.state import amounts_in, classed
from cascade_cli.core.values.price import CENT, to_cents
from cascade_cli.core.values.tax import may_add_tax
from cascade_cli.core.values.words import pattern

SUFFIX = "woocommerce-price-suffix"


def suffix_in(price_html: object) -> Element | None:
    """The suffix of a price as the state and the API render it."""
    if not isinstance(price_html, str) or SUFFIX not in price_html:
        return None
    root = etree.fromstring(price_html.encode(errors="replace"), etree.HTMLParser(encoding="utf-8"))
    return None if root is None else next(iter(classed(root, SUFFIX)), None)


def with_tax(article: Article, suffix: Element | None, decimal: str | None = None) -> Article:
    """The article at its taxed price if the suffix states that, else marked as the suffix describes it.

    A suffix can hold only two amounts, the price with tax and without, so their sizes tell in any language.
    """
    price = article.variant.price
    if suffix is None or not price:
        return article
    stated = amounts_in(suffix, decimal=decimal)
    if gross := next((amount for amount in stated if may_add_tax(price, amount)), None):
        regular = _taxed(article.variant.regular_price, price, gross)
        variant = replace(article.variant, price=gross, regular_price=regular)
        return replace(article, variant=variant, tax_included=True, base_price=price)
    if any(may_add_tax(amount, price) for amount in stated):
        return replace(article, tax_included=True)
    text = text_of(suffix)
    is_net, is_gross = (bool(pattern(kind).search(text)) for kind in ("price_net", "price_gross"))
    return replace(article, tax_included=is_gross) if is_net != is_gross and not stated else article


def of_one_kind(shown: Sequence[Article], taxed: Sequence[Article]) -> Sequence[Article]:
    """The `taxed` articles, unless only some could be raised: a record has one `tax_included` for all."""
    pairs = [(before, after) for before, after in zip(shown, taxed, strict=True) if before.variant.price]
    raised = {before.variant.price != after.variant.price for before, after in pairs}
    return [replace(article, tax_included=False) for article in shown] if len(raised) > 1 else taxed


def _taxed(net: Decimal | None, price: Decimal, gross: Decimal) -> Decimal | None:
    """The one amount that comes to `net` at the rate which takes `gross` to `price`; None if several do.

    The suffix does not state the former price. A rate is in half percents, or else in tenths.
    """
    if net is None:
        return None
    for step in (Decimal("0.005"), Decimal("0.001")):
        nearest = round(gross / price / step)
        rates = [
            rate for n in range(nearest - 3, nearest + 4) if to_cents(gross / (rate := n * step)) == price
        ]
        near = [(to_cents(net * rate) + off * CENT, rate) for rate in rates for off in (-1, 0, 1)]
        if fitting := {amount for amount, rate in near if to_cents(amount / rate) == net}:
            return fitting.pop() if len(fitting) == 1 else None
    return None
