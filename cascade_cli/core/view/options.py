"""The variants that a page offers in its drop-downs, radio buttons and rows of buttons."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from cascade_cli.core.claims import Claim
from cascade_cli.core.page import Element, text_of
from cascade_cli.core.record import Variant
from cascade_cli.core.values import clean_text, find_amounts, parse_availability
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import is_disabled, names_of

REACH = 60
"""With no buy button, how many runs below the title a choice may stand."""
LONGEST_BUTTON = 30
_LOOSE_ENDS = re.compile(r"^[\s\-–—:/|,]+|(?:[\s\-–—:/|,(\[]|\(\+?\s*\)|\s\+)+$")

Group = list[tuple[Element, str]]
"""The controls of one choice, each with its caption."""


def variant_claim(view: View) -> Claim | None:
    """Separate choices of colour and size do not say which pairs exist, so the longest one is listed."""
    groups = [(name, group) for name, group in _groups(view) if _are_variants(group)]
    groups = groups or [(name, group) for name, group in _button_rows(view) if _are_variants(group)]
    if not groups:
        return None
    name, group = max(groups, key=lambda each: len(each[1]))
    variants = [_variant(view, name, control, caption) for control, caption in group]
    variants = [each for each in variants if all(each.options.values())]
    if not variants:
        return None
    if any(each.availability == "out_of_stock" for each in variants):  # then the unmarked ones are not
        variants = [replace(each, availability=each.availability or "in_stock") for each in variants]
    return Claim("variants", tuple(variants), "visible", node=group[0][0].getparent())


def _groups(view: View) -> Iterator[tuple[str, Group]]:
    radios: dict[str, list[Element]] = {}
    for control in view.box.iter("select", "input"):
        if control.tag == "input":
            if control.get("type") == "radio":
                radios.setdefault(control.get("name", ""), []).append(control)
        elif _is_in_the_offer(view, control) and (name := _option_name(view, control)):
            options = ((each, text_of(each)) for each in control.iter("option") if each.get("value") != "")
            yield name, [each for each in options if each[1] and not pattern("option_prompt").match(each[1])]
    for group in radios.values():
        if _is_in_the_offer(view, group[0]) and (name := _option_name(view, group[0])):
            yield name, [(each, caption) for each in group if (caption := _caption(view, each))]


def _button_rows(view: View) -> Iterator[tuple[str, Group]]:
    """Buttons do much else, so only a row of short captions between the title and the buy button counts."""
    runs = view.runs
    if view.title is None or view.buy_button is None:
        return
    start, stop = runs.span(view.title).stop, runs.span(view.buy_button).start
    rows: dict[Element, Group] = {}
    for index in range(start, min(stop, start + 2 * REACH)):
        if len(caption := runs.texts[index]) <= LONGEST_BUTTON and any(map(str.isalnum, caption)):
            path = runs.path(runs.holder(index))
            button = next((each for each in path[-3:] if _is_button(each)), None)
            if button is not None and len(runs.span(button)) == 1 and not runs.is_hidden(button):
                row = next(each for each in reversed(path) if len(runs.span(each)) > 1)
                rows.setdefault(row, []).append((button, caption))
    for group in rows.values():
        # "Size guide" and "More colours" are about the choice.
        choices = [each for each in group if not pattern("option_name").search(each[1])]
        if len(choices) > 1 and not view.is_foreign(first := choices[0][0]):
            named = (_option_name(view, each) for each in (first, *islice(first.iterancestors(), 2)))
            if name := next(filter(None, named), None):
                yield name, choices


def _is_button(node: Element) -> bool:
    return (node.tag == "button" and node.get("aria-expanded") is None) or node.get("role") == "radio"


def _is_in_the_offer(view: View, control: Element) -> bool:
    """A choice is made before buying. The controls further down filter reviews."""
    runs = view.runs
    top = runs.span(view.title).start if view.title is not None else 0
    button = top + REACH if view.buy_button is None else runs.span(view.buy_button).stop
    is_placed = min(top, button - REACH) <= runs.span(control).start <= max(top, button)
    return is_placed and not view.is_foreign(control)


def _are_variants(group: Group) -> bool:
    """Not a count from one upwards, and not a choice between buying once and subscribing."""
    captions = [caption for _, caption in group]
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
    hints = [each.get(name) for name in ("title", "aria-label") for each in holders]
    value = radio.get("value", "")
    return next(filter(None, map(clean_text, (text, *hints, "" if value.isdecimal() else value))), None)


def _variant(view: View, name: str, control: Element, caption: str) -> Variant:
    """A caption such as "Size: XL - $24.00 - Sold out" holds the option, its price and its stock."""
    price = None
    if amount := next((each for each in find_amounts(caption, lang=view.page.lang) if each.sign), None):
        is_surcharge = caption[: amount.start].rstrip().endswith("+")
        price = None if is_surcharge else amount.value
        caption = caption[: amount.start] + caption[amount.end :]
    stock = pattern("out_of_stock").search(caption) or pattern("in_stock").search(caption)
    label, colon, option = (caption[: stock.start()] if stock else caption).partition(":")
    if colon and pattern("option_name").fullmatch(label):
        name = label.capitalize()
    else:
        option = label + colon + option
    return Variant(
        sku=clean_text(control.get("data-sku")),
        options={name: _LOOSE_ENDS.sub("", option.rstrip().removesuffix("Variant")[:200])},
        price=price,
        availability="out_of_stock" if is_disabled(control) else parse_availability(caption),
    )
