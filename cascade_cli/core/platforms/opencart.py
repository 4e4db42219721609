"""OpenCart: its main image, and the required options whose surcharges add to the price shown."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

from cascade_cli.core.offers import Article, Offer, former_price, offer_of
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.platforms.state import amounts_in, classed, has_class, has_field
from cascade_cli.core.platforms.surcharges import (
    TOO_MANY,
    OptionValue,
    added_by,
    captions_of,
    combinations,
    least_of,
)
from cascade_cli.core.record import Variant
from cascade_cli.core.values import currency_code, find_amounts
from cascade_cli.core.view import View

_FIELD = re.compile(r"option\[(\d+)\](?:\[\])?")
_SURCHARGE = re.compile(r"\(\s*([-+−])([^()]{1,40})\)\s*$")
_PICTURE = re.compile(r"image/[^?#]+\.(?:jpe?g|png|gif|webp|avif)$", re.IGNORECASE)
_REACH = 150
"""How many elements below the title the price may stand."""
TILE_CAVEAT = "an OpenCart tile leaves out what a required option adds"
_TAX_UNKNOWN = "a required option adds a surcharge, and the page does not show what the tax on it comes to"


@dataclass(frozen=True, slots=True)
class _Base:
    """The price before any option."""

    price: Decimal
    regular: Decimal | None
    net: Decimal | None


def is_shop(page: Page) -> bool:
    return b"catalog/view/" in page.source


def page_offer(page: Page, view: View) -> Offer | None:
    if "product_id" not in page.field_names or view.title is None:
        return None
    if not has_field(page, "option[") and not is_shop(page):
        return None
    groups = _required_options(page, view)
    offer = _with_options(groups, _base(page, view, view.title)) if groups else Offer()
    return replace(offer, image=_image(page, view.title), currency=_currency(page), source="visible")


def _with_options(groups: list[list[OptionValue]], base: _Base | None) -> Offer:
    """Every combination is a variant. The page leaves out a choice that is sold out."""
    is_exact = base is not None and _adds_up(base, [choice.surcharge for group in groups for choice in group])
    least = least_of(groups)
    articles = [_article(chosen, base, is_exact) for chosen in combinations(groups)]
    offer = offer_of(_article(least, base, is_exact=True), "cheapest", articles)
    offer = replace(offer, warnings=() if articles else (TOO_MANY,))
    if not is_exact and any(choice.surcharge for choice in least):
        return replace(offer, unknown_price=_TAX_UNKNOWN if base else "a required option adds a surcharge")
    return offer


def _article(chosen: tuple[OptionValue, ...], base: _Base | None, is_exact: bool) -> Article:
    options = {choice.option: choice.caption for choice in chosen}
    if base is None or not (is_exact or not any(choice.surcharge for choice in chosen)):
        return Article(Variant(options=options))
    added = added_by(chosen)
    regular = base.regular and base.regular + added
    return Article(
        Variant(options=options, price=base.price + added, regular_price=regular), base_price=base.price
    )


def _adds_up(base: _Base, surcharges: list[Decimal]) -> bool:
    """Whether the cart charges the sum of what the page shows.

    A tax of a fixed amount, such as an eco tax, is shown in the price and again in each surcharge, but is charged
    once. There is none if the price's own rate takes each surcharge back to a round amount before tax.
    """
    if not base.net or base.net == base.price:
        return True
    nets = (surcharge * base.net / base.price for surcharge in surcharges)
    return all(abs(net - round(net * 2) / Decimal(2)) < Decimal("0.01") for net in nets)


def _required_options(page: Page, view: View) -> list[list[OptionValue]]:
    groups: dict[str, list[OptionValue]] = {}
    for control in page.tagged("input", "select"):
        field = _FIELD.fullmatch(control.get("name") or "")
        box = _required_box(control) if field and not view.is_foreign(control) else None
        if field and box is not None:
            heading = next(box.iter("label", "b", "legend"), None)
            label = (text_of(heading).strip("*: ") if heading is not None else "") or f"Option {field[1]}"
            for _, caption in captions_of(control):
                groups.setdefault(field[1], []).append(_choice(page, label, caption))
    return list(groups.values())


def _required_box(control: Element) -> Element | None:
    """What holds a required option with its label. Before version 2, a star inside it is all that marks it."""
    for box in islice(control.iterancestors(), 5):
        if has_class(box, "required") or (has_class(box, "option") and classed(box, "required")):
            return box
    return None


def _choice(page: Page, label: str, caption: str) -> OptionValue:
    """A caption is as in "Large (+$20.00)"."""
    found = _SURCHARGE.search(caption)
    amounts = [amount for amount in find_amounts(found[2], lang=page.lang) if amount.sign] if found else []
    if not found or not amounts:
        return OptionValue(label, caption, Decimal(0))
    surcharge = amounts[0].value if found[1] == "+" else -amounts[0].value
    return OptionValue(label, caption[: found.start()].strip(), surcharge)


def _base(page: Page, view: View, title: Element) -> _Base | None:
    """The first price after the title. A former price is crossed out, and the next line has it before tax."""
    price = regular = None
    following = title.xpath(f"following::*[position() < {_REACH}][not(*)]")
    assert isinstance(following, list)
    for node in following:
        assert isinstance(node, Element)
        if node.tag in ("option", "label", "script") or view.is_foreign(node):
            continue
        if not (amounts := amounts_in(node, page.lang)):
            continue
        if (
            has_class(node, "price-old")
            or "line-through" in node.get("style", "")
            or node.tag in ("del", "s")
        ):
            regular = amounts[0]
        elif price is None:
            price = amounts[0]
        else:
            is_net = price / 2 < amounts[0] <= price and len(find_amounts(text_of(node), lang=page.lang)) == 1
            return _Base(price, former_price(price, regular), amounts[0] if is_net else None)
    return None if price is None else _Base(price, former_price(price, regular), None)


def _currency(page: Page) -> str | None:
    """The one in the currency menu that has the sign which the menu shows as current."""
    menu = next(
        (form for form in page.root.iter("form") if form.get("id") in ("form-currency", "currency")), None
    )
    current = None if menu is None else menu.find(".//strong")
    if menu is None or current is None:
        return None
    entries = (entry for entry in menu.iter("a", "button") if text_of(current) in text_of(entry).split())
    codes = {currency_code(entry.get("name") or entry.get("href")) for entry in entries} - {None}
    return codes.pop() if len(codes) == 1 else None


def _image(page: Page, title: Element) -> str | None:
    """The first picture that is captioned with the product's name, at the size that it opens in."""
    name = text_of(title)
    for image in page.root.iter("img"):
        if name in (" ".join(image.get(key, "").split()) for key in ("alt", "title")):
            link = next(image.iterancestors("a"), None)
            sources = (link.get("href", "") if link is not None else "", image.get("src", ""))
            if source := next(filter(_PICTURE.search, sources), None):
                return page.absolute(source.replace(" ", "%20"))
    return None
