"""Zen Cart: the block of prices that its pages and tiles share, and the attributes that add to the price.

The block comes from the program and not from the theme, so its class names hold in any shop and language.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from cascade_cli.core.offers import Article, Offer, former_price, select, withheld
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.platforms.state import amounts_in, body_names, classed
from cascade_cli.core.platforms.surcharges import (
    TOO_MANY,
    OptionValue,
    added_by,
    captions_of,
    combinations,
    least_of,
)
from cascade_cli.core.record import Variant
from cascade_cli.core.values import find_amounts
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View

_TO_PAY = ("productSalePrice", "productSpecialPrice", "productFreePrice", "productBasePrice")
"""A sale supersedes a special, even a lower one."""
_LISTINGS = frozenset(
    {"indexBody", "productsallBody", "productsnewBody", "specialsBody", "featuredproductsBody"}
    | {"advancedsearchresultBody", "searchresultBody"}
)
_TEMPLATES = "includes/templates/"
_FIELD = re.compile(r"id\[(\d+)\]")
_NOTE = re.compile(r"\s*(?:\((?P<round>[^()]*\d[^()]*)\)|\[[^\[\]]*\d[^\[\]]*\]|\*\D{0,4}\d[\d.,]*\D{0,4})$")
"""What follows an attribute's name: its price, its weight, a price that is waived, a one-time charge."""
_WEIGHT = re.compile(r"[-+]?[\d.,]+ ?(?:lbs?|kgs?)")
_MAY_LACK_SURCHARGE = "price: the shop's starting price, which may leave out a required option's surcharge"


def is_listing(page: Page) -> bool:
    return not _LISTINGS.isdisjoint(body_names(page)) and is_shop(page)


def is_shop(page: Page) -> bool:
    return _TEMPLATES.encode() in page.source


def page_offer(page: Page, view: View) -> Offer | None:
    block = _own_block(page, view)
    offer = None if block is None else block_offer(page, block)
    if offer is None or offer.selected is None:
        return None
    shown = replace(offer.selected, sku=_model(page))
    groups, defaults, is_absolute = _attributes(page)
    if not groups or shown.price is None:
        return replace(offer, selected=shown)
    base = _base_price(shown, groups, is_absolute)
    articles = [_article(shown, base, chosen, groups) for chosen in combinations(groups)]
    if any(article.variant.price is not None for article in articles):
        return replace(select(articles, {}, defaults), voids_amounts=True, source="visible")
    warnings = [] if articles else [TOO_MANY]
    warnings += [_MAY_LACK_SURCHARGE] if added_by(least_of(groups)) > 0 else []
    variants = tuple(article.variant for article in articles)
    return replace(offer, selected=shown, variants=variants, warnings=tuple(warnings))


def _own_block(page: Page, view: View) -> Element | None:
    """A theme may rename the block. It then holds the first price in the product's form, unless a tile does."""
    if b"productPrices" in page.source and (block := page.root.find(".//*[@id='productPrices']")) is not None:
        return block
    form = page.root.find(".//form[@name='cart_quantity']") if "products_id" in page.field_names else None
    spans = () if form is None else form.iter("span")
    first = next((span for span in spans if span.get("class") in _TO_PAY), None)
    block = None if first is None or view.is_foreign(first) else first.getparent()
    return None if block is None or block.find(".//a") is not None else block


def block_offer(page: Page, block: Element) -> Offer | None:
    """Return the offer in the prices of a page or a tile. A free product's price is struck, or left out."""
    sources = (image.get("src", "") for image in block.iter("img"))
    pictures = {source.rpartition("/")[2].partition(".")[0] for source in sources if _TEMPLATES in source}
    named = {name: node for node in block.iter("span") for name in node.get("class", "").split()}
    holder = next((named[name] for name in _TO_PAY if name in named), None)
    if holder is None and block.get("id") == "productPrices" and len(amounts_in(block, page.lang)) == 1:
        holder = block  # older versions give a plain price no class
    price = None if holder is None else next(iter(amounts_in(holder, page.lang)), None)
    regular = (
        next(iter(amounts_in(named["normalprice"], page.lang)), None) if "normalprice" in named else price
    )
    if "call_for_prices" in pictures or (price and pattern("price_withheld").search(text_of(block))):
        return withheld()
    if "free" in pictures or (holder is not None and holder.find(".//s") is not None):
        price = Decimal(0)
    if price is None:
        return None
    variant = Variant(price=price, regular_price=former_price(price, regular))
    return Offer(selected=variant, voids_amounts=not price, source="visible")


def _model(page: Page) -> str | None:
    """Zen Cart's word for the SKU."""
    details = page.root.find(".//*[@id='productDetailsList']/li")
    label, _, code = ("" if details is None else text_of(details)).partition(":")
    return parse_code(code) if pattern("mpn_label", "sku_label").fullmatch(label.strip()) else None


def _attributes(page: Page) -> tuple[list[list[OptionValue]], dict[str, str], list[bool]]:
    """The drop-downs and radio groups, the values chosen in them, and whether each has prices with no sign."""
    groups: dict[str, list[OptionValue]] = {}
    defaults, is_absolute = {}, dict[str, bool]()
    for control in page.tagged("input", "select"):
        field = _FIELD.fullmatch(control.get("name") or "")
        if not field or control.get("type") == "checkbox":
            continue
        boxes = (classed(box, "optionName") for box in control.iterancestors())
        headings = next(filter(None, boxes), []) if b"optionName" in page.source else []
        option = (text_of(headings[0]).strip(": ") if len(headings) == 1 else "") or f"Option {field[1]}"
        for node, text in captions_of(control):
            value, has_no_sign = _value(page, option, text)
            if value.surcharge or not pattern("option_prompt").match(text):
                groups.setdefault(field[1], []).append(value)
                is_absolute[field[1]] = is_absolute.get(field[1], True) and has_no_sign
                if node.get("selected") is not None or node.get("checked") is not None:
                    defaults[option] = value.caption
    return list(groups.values()), defaults, list(is_absolute.values())


def _value(page: Page, option: str, text: str) -> tuple[OptionValue, bool]:
    """The value that a caption such as "Large ( +$2.00 ) (+1 lbs)" offers, and whether its price has no sign."""
    surcharge, has_no_sign = Decimal(0), False
    while note := _NOTE.search(text[-80:]):
        inner = (note["round"] or note[0]).strip()
        amounts = [each for each in find_amounts(inner.lstrip("-"), lang=page.lang) if each.sign]
        if not amounts and not _WEIGHT.fullmatch(inner):
            break
        if amounts and note["round"]:
            surcharge, has_no_sign = amounts[0].value * (-1 if inner[0] == "-" else 1), inner[0] not in "+-"
        text = text.removesuffix(note[0])
    return OptionValue(option, text, surcharge), has_no_sign


def _base_price(
    shown: Variant, groups: Sequence[Sequence[OptionValue]], is_absolute: Sequence[bool]
) -> Decimal | None:
    """What the surcharges add to; None if the page leaves that open.

    The price shown includes the lowest surcharge of each option if the product is "priced by attributes", and
    the page does not say whether it is.
    """
    required = [group for group in groups if all(value.surcharge for value in group)]
    if not required or not shown.price:
        return shown.price
    if len(required) == 1 and is_absolute[groups.index(required[0])]:
        return Decimal(0) if any(value.surcharge == shown.price for value in required[0]) else None
    is_too_low = all(value.surcharge > (shown.regular_price or shown.price) for value in least_of(required))
    return shown.price if is_too_low else None


def _article(
    shown: Variant,
    base: Decimal | None,
    chosen: Sequence[OptionValue],
    groups: Sequence[Sequence[OptionValue]],
) -> Article:
    options = {value.option: value.caption for value in chosen}
    if base is None or not _adds_up(base, chosen, groups):
        return Article(Variant(options=options), keys=options)
    price = base + added_by(chosen)
    regular = shown.regular_price if price == shown.price else None  # a sale may spare the surcharges
    variant = Variant(sku=shown.sku, options=options, price=price, regular_price=regular)
    return Article(variant, keys=options, base_price=None if price == shown.price else shown.price)


def _adds_up(base: Decimal, chosen: Sequence[OptionValue], groups: Sequence[Sequence[OptionValue]]) -> bool:
    """Whether at most one term was rounded after a tax or a sale. The cart rounds only the sum."""
    rounded = [
        not all(each.surcharge * 100 % 5 == 0 or abs(each.surcharge) * 100 % 100 == 99 for each in group)
        for value, group in zip(chosen, groups, strict=True)
        if value.surcharge
    ]
    return sum(rounded) + bool(base % 1) <= 1
