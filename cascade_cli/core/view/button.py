"""The button that buys the page's product."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.values import parse_availability
from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view.elements import names_of
from cascade_cli.core.view.regions import Regions
from cascade_cli.core.view.runs import Runs

REACH = 250
"""How many runs from the title its price and button may stand."""
LONGEST_CAPTION = 40

_NAMED_BUY = re.compile(r" add ?(?:to|2) ?(?:cart|basket|bag) | addtocart | buy (?:now|button|btn) ")
_NAMED_BUTTON = re.compile(r" (?:btn|button) ")
_COUNTED = re.compile(r"(?<=[^\W\d]) \(? ?\d+ ?\)?$")


def find_buy_button(page: Page, runs: Runs, regions: Regions, title: Element | None) -> Element | None:
    """The first below the title that is the product's own, by its caption or, failing that, by its name."""

    def own(buttons: Iterator[Element]) -> Iterator[Element]:
        return (button for button in buttons if not runs.is_hidden(button) and not regions.of(button))

    def first_within(span: range) -> Element | None:
        return next(own(chain(_captioned(runs, span), _named(page, runs, span))), None)

    if title is None:
        return first_within(range(len(runs)))
    heading = runs.span(title)
    button = first_within(range(heading.stop, min(heading.stop + REACH, len(runs))))
    if button is None or runs.span(button).start - heading.stop > REACH // 4:
        # A side column with the offer may come first in the source.
        above = first_within(range(heading.start - 1, max(heading.start - REACH, 0) - 1, -1))
        found = [candidate for candidate in (button, above) if candidate is not None]
        button = max(found, key=lambda candidate: runs.shared_depth(title, candidate), default=None)
    if button is not None:
        return button
    # Menus and descriptions can push the offer far down. There, only the page's one true button counts.
    distant = list(own(islice(filter(_says_buy, _controls(page)), 30)))
    is_the_one = len(distant) == 1 and runs.span(distant[0]).start >= heading.stop + REACH
    return distant[0] if is_the_one else None


def _controls(page: Page) -> Iterator[Element]:
    for control in page.tagged("button", "input"):
        if control.tag == "button" or control.get("type") in ("submit", "button", "image"):
            yield control


def _says_buy(control: Element) -> bool:
    caption = control.get("value", "") if control.tag == "input" else text_of(control)
    phrase = phrase_in(caption, "buy") if len(caption) <= LONGEST_CAPTION else None
    return phrase is not None and (" " in phrase[0] or phrase[0] == caption)


def _captioned(runs: Runs, span: range) -> Iterator[Element]:
    for index in span:
        text = runs.texts[index]
        if len(text) <= LONGEST_CAPTION and (phrase := phrase_in(text, "buy")):
            around = runs.path(runs.holder(index))[:-5:-1]
            # A link says "buy" for many reasons: "Buy a gift card", "Where to buy".
            is_plain = " " in phrase[0] or sum(map(str.isalpha, text)) < 2 * len(phrase[0])
            is_plain = is_plain and not _is_facet(runs, around)
            buttons = [node for node in around if node.tag == "button"]
            controls = buttons or list(filter(_is_clickable, around if is_plain else ()))
            # A script may make a button of any block that says just "Add to cart".
            yield from controls or around[: is_plain and phrase[0] == text and text.count(" ") > 1]


def _named(page: Page, runs: Runs, span: range) -> Iterator[Element]:
    reach = range(span.start, span.stop + span.step, span.step)
    for control in _controls(page):
        if runs.span(control).start not in reach:
            continue
        caption = (control.get("value") or control.get("alt") or control.text or "").strip()[:LONGEST_CAPTION]
        named = control.get("name") in ("add", "add-to-cart") or _NAMED_BUY.search(names_of(control))
        sold_out = control.get("disabled") is not None and parse_availability(caption) == "out_of_stock"
        captioned = control.tag == "input" and phrase_in(caption, "buy")
        if named or sold_out or captioned:
            yield control


def _is_facet(runs: Runs, around: tuple[Element, ...]) -> bool:
    """The link "Pre-order (15)" filters a listing."""
    link = next((node for node in around if node.tag == "a"), around[0])
    return bool(_COUNTED.search(" ".join(runs.shown(runs.span(link)))))


def _is_clickable(node: Element) -> bool:
    return node.tag == "a" or node.get("role") == "button" or bool(_NAMED_BUTTON.search(names_of(node)))
