"""The variants that a page offers in its drop-downs, radio buttons, tiles and links."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

from cascade_cli.core.addresses import Address, address_of, product_id
from cascade_cli.core.claims import Claim
from cascade_cli.core.offers import Article, Offer, former_price, offer_of
from cascade_cli.core.page import Element, text_of
from cascade_cli.core.record import Variant
from cascade_cli.core.values import clean_text, find_amounts, parse_availability, parse_price
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import is_disabled, names_of

REACH = 60
"""With no buy button, how many runs below the title a choice may stand."""
LONGEST_BUTTON = 30
LONGEST_SWATCH = 12
"""Longer links with no price say "Add to wish list"."""
RUNS_IN_A_TILE = 6
_LOOSE_ENDS = re.compile(r"^[\s\-–—:/|,]+|(?:[\s\-–—:/|,(\[]|\(\+?\s*\)|\s\+)+$")


@dataclass(frozen=True, slots=True)
class _Choice:
    """One control of a group."""

    control: Element
    caption: str
    below: str = ""
    """A tile's further text: its price and its stock."""
    struck: str = ""


def variant_claim(view: View) -> Claim | None:
    """Separate choices of colour and size do not say which pairs exist, so the longest one is listed."""
    offered = max(_offered(view), key=len, default=None)
    if not offered:
        return None
    variants = tuple(variant for _, variant in offered)
    return Claim("variants", variants, "visible", node=offered[0][0].control.getparent())


def options_offer(view: View) -> Offer | None:
    """What its own control says of the variant that the URL selects. Many shops switch to it only by script."""
    address = address_of(view.page.url)
    if not address.query:
        return None
    for offered in _offered(view):
        asked = [(choice, variant) for choice, variant in offered if _is_asked(choice, variant, address)]
        if len(asked) != 1:
            continue
        choice, selected = asked[0]
        if all(variant.price or variant.availability == "out_of_stock" for _, variant in offered):
            among = [Article(variant) for _, variant in offered]
            if selected.price:
                return replace(offer_of(Article(selected), "url", among), source="visible")
        if _has_surcharge(view, choice):
            return Offer(selection="url", unknown_price="the URL selects an option that adds a surcharge")
        if selected.availability == "out_of_stock":
            return Offer(selected=replace(selected, price=None), selection="url", source="visible")
    return None


def _offered(view: View) -> list[list[tuple[_Choice, Variant]]]:
    """Each group of controls, with the variant that each stands for."""
    groups = [(name, group) for name, group in _groups(view) if _are_variants(group)]
    groups = groups or [(name, group) for name, group in _tile_rows(view) if _are_variants(group)]
    offered = []
    for name, group in groups:
        pairs = [(choice, _variant(view, name, choice)) for choice in group]
        # A theme may hold "Sold out" ready in every label, for a style sheet to reveal.
        if all(variant.availability == "out_of_stock" for _, variant in pairs):
            pairs = [
                (choice, variant if _is_off(choice.control) else replace(variant, availability=None))
                for choice, variant in pairs
            ]
        # Where some are marked as sold out, the unmarked ones are not.
        if any(variant.availability == "out_of_stock" for _, variant in pairs):
            pairs = [
                (choice, replace(variant, availability=variant.availability or "in_stock"))
                for choice, variant in pairs
            ]
        offered.append([(choice, variant) for choice, variant in pairs if all(variant.options.values())])
    return offered


def _is_off(control: Element) -> bool:
    return is_disabled(control) or " disabled " in names_of(control)


def _is_asked(choice: _Choice, variant: Variant, address: Address) -> bool:
    """Whether the address has a link's parameters, a field's name and value, or an option in words."""
    control = choice.control
    if control.tag == "a":
        link = address_of(control.get("href"))
        return bool(link.query) and set(link.query) <= set(address.query)
    field = next(control.iterancestors("select"), control).get("name", "").lower()
    given = (control.get("value"), control.get("data-value"), variant.sku, *variant.options.values())
    spellings = {spelling.lower() for spelling in given if spelling}
    return any(value in spellings for key, value in address.query if key == field or key in address.variant)


def _groups(view: View) -> Iterator[tuple[str, list[_Choice]]]:
    radios: dict[str, list[Element]] = {}
    for control in view.box.iter("select", "input"):
        if control.tag == "input":
            if control.get("type") == "radio":
                radios.setdefault(control.get("name", ""), []).append(control)
        elif _is_in_the_offer(view, control) and (name := _option_name(view, control)):
            options = (option for option in control.iter("option") if option.get("value") != "")
            choices = (_Choice(option, text) for option in options if (text := text_of(option)))
            yield name, [choice for choice in choices if not pattern("option_prompt").match(choice.caption)]
    for group in radios.values():
        if _is_in_the_offer(view, group[0]) and (name := _option_name(view, group[0])):
            yield name, [_Choice(radio, caption) for radio in group if (caption := _caption(view, radio))]


def _tile_rows(view: View) -> Iterator[tuple[str, list[_Choice]]]:
    """Buttons and links do much else, so only a row of short ones between the title and the buy button counts."""
    runs = view.runs
    if view.title is None or view.buy_button is None:
        return
    start, stop = runs.span(view.title).stop, runs.span(view.buy_button).start
    rows: dict[Element, list[_Choice]] = {}
    for index in range(start, min(stop, start + 2 * REACH)):
        path = runs.path(runs.holder(index))
        tile = next(filter(_is_tile, path[-4:]), None)
        if tile is not None and runs.span(tile).start == index and (choice := _tile(view, tile)):
            row = next(block for block in reversed(path) if len(runs.span(block)) > len(runs.span(tile)))
            rows.setdefault(row, []).append(choice)
    for row, group in rows.items():
        # "Size guide" and "More colours" are about the choice.
        choices = [
            choice for choice in group if choice.below or not pattern("option_name").search(choice.caption)
        ]
        if len(choices) > 1 and not view.is_foreign(row) and (name := _row_name(view, choices)):
            yield name, choices


def _is_tile(node: Element) -> bool:
    is_control = node.tag in ("button", "a") and node.get("aria-expanded") is None
    return is_control or node.get("role") in ("radio", "option")


def _tile(view: View, tile: Element) -> _Choice | None:
    """A short caption, with nothing more unless that is a price or a word on stock."""
    runs, span = view.runs, view.runs.span(tile)
    if len(span) > RUNS_IN_A_TILE or runs.is_hidden(tile):
        return None
    shown = [at for at in span if not runs.is_hidden(runs.holder(at))]
    caption, *rest = [runs.texts[at] for at in shown] or [""]
    struck = [runs.texts[at] for at in shown[1:] if view.is_struck(runs.holder(at))]
    below = " ".join(text for text in rest if text not in struck)
    is_telling = not rest or parse_availability(below) or any(amount.sign for amount in find_amounts(below))
    if (
        len(caption) > LONGEST_BUTTON * (2 if rest else 1)
        or not any(map(str.isalnum, caption))
        or not is_telling
    ):
        return None
    return _Choice(tile, caption, below, " ".join(struck))


def _row_name(view: View, choices: Sequence[_Choice]) -> str | None:
    """What a row chooses. Links count if each opens this page in another way, or if one of them is to this page."""
    first = choices[0].control
    named = (_option_name(view, node) for node in (first, *islice(first.iterancestors(), 2)))
    name = next(filter(None, named), None)
    is_priced = all(choice.below for choice in choices)
    links = [choice.control for choice in choices if choice.control.tag == "a"]
    if not links:
        return name
    own = address_of(view.page.url)
    is_short = all(len(choice.caption) <= LONGEST_SWATCH for choice in choices)
    addresses = [address_of(link.get("href")) for link in links]
    addresses = [address for address in addresses if not address.path or address.segments == own.segments]
    if len(addresses) == len(links) and all(address.query for address in addresses):
        is_one_product = len({product_id(link.get("href", "")) for link in links}) == 1
        is_plain = (is_priced and is_one_product) or all(address.variant for address in addresses)
        return (name or "Variant") if is_plain else name if is_short else None
    is_scripted = all(link.get("href", "#").startswith(("#", "javascript:")) for link in links)
    has_own = any(address.path and set(address.query) <= set(own.query) for address in addresses)
    return (
        name
        if has_own or (is_scripted and is_short and len({link.get("href") for link in links}) == 1)
        else None
    )


def _is_in_the_offer(view: View, control: Element) -> bool:
    """A choice is made before buying. The controls further down filter reviews."""
    runs = view.runs
    top = runs.span(view.title).start if view.title is not None else 0
    button = top + REACH if view.buy_button is None else runs.span(view.buy_button).stop
    is_placed = min(top, button - REACH) <= runs.span(control).start <= max(top, button)
    return is_placed and not view.is_foreign(control)


def _are_variants(group: Sequence[_Choice]) -> bool:
    """Not a count from one upwards, and not a choice between buying once and subscribing."""
    captions = [choice.caption for choice in group]
    is_count = len(captions) > 4 and captions[:5] == list("12345")
    return len(set(captions)) > 1 and not is_count and not any(map(pattern("option_plan").search, captions))


def _option_name(view: View, control: Element) -> str | None:
    """What a control chooses, if it is a trait of the product and not a quantity, a country or an order."""
    runs = view.runs
    own = f"{control.get('name', '')} {control.get('aria-label', '')} {names_of(control)}".replace("_", " ")
    if pattern("not_option").search(own):
        return None
    start = runs.span(control).start
    for text in (*runs.texts[max(start - 3, 0) : start][::-1], own):
        if pattern("not_option").match(text):
            break
        if (text is own or len(text) < 40) and (name := pattern("option_name").search(text)):
            return name[0].capitalize()
    return "Variant" if "varia" in own.lower() or control.get("name") == "id" else None


def _caption(view: View, radio: Element) -> str | None:
    """A swatch has no text, or the same text twice. A value of digits is mostly an internal id."""
    runs, label = view.runs, radio.getnext()
    if label is None or label.tag != "label":
        label = next(radio.iterancestors("label"), None)
    text = radio.tail if label is None else " ".join(dict.fromkeys(runs.shown(runs.span(label))))
    holders = (radio,) if label is None else (label, radio)
    hints = [holder.get(name) for name in ("title", "aria-label") for holder in holders]
    value = radio.get("value", "")
    return next(filter(None, map(clean_text, (text, *hints, "" if value.isdecimal() else value))), None)


def _has_surcharge(view: View, choice: _Choice) -> bool:
    text = f"{choice.caption} {choice.below}"
    amounts = (amount for amount in find_amounts(text, lang=view.page.lang) if amount.sign and amount.value)
    return any(text[: amount.start].rstrip().endswith("+") for amount in amounts)


def _price_in(view: View, text: str) -> Decimal | None:
    """The amount with a sign, or of several the one that is asked."""
    amounts = [amount.value for amount in find_amounts(text, lang=view.page.lang) if amount.sign]
    return parse_price(text, lang=view.page.lang) if len(amounts) > 1 else next(iter(amounts), None)


def _variant(view: View, name: str, choice: _Choice) -> Variant:
    """A caption such as "Size: XL - $24.00 - Sold out" holds the option, its price and its stock."""
    control, caption = choice.control, choice.caption
    price = None if _has_surcharge(view, choice) else _price_in(view, choice.below or caption) or None
    for amount in reversed(find_amounts(caption, lang=view.page.lang)):
        caption = caption[: amount.start] + caption[amount.end :] if amount.sign else caption
    stock = pattern("out_of_stock").search(caption) or pattern("in_stock").search(caption)
    label, colon, option = (caption[: stock.start()] if stock else caption).partition(":")
    if colon and pattern("option_name").fullmatch(label):
        name = label.capitalize()
    else:
        option = label + colon + option
    href = control.get("href", "") if control.tag == "a" else ""
    link = address_of(href)
    return Variant(
        sku=clean_text(control.get("data-sku")),
        options={name: _LOOSE_ENDS.sub("", option.rstrip().removesuffix("Variant")[:200])},
        price=price,
        regular_price=former_price(price, _price_in(view, choice.struck)),
        availability="out_of_stock" if _is_off(control) else parse_availability(f"{caption} {choice.below}"),
        url=view.page.absolute(href) if link.path or link.query else None,
    )
