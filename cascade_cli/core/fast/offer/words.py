"""The texts around a title that could change the judge's mind, found with no tree."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

from cascade_cli.core.readers import stock
from cascade_cli.core.values import Amount, find_amounts, parse_availability
from cascade_cli.core.values.booleans import parse_boolean
from cascade_cli.core.values.currency import is_sign
from cascade_cli.core.values.words import pattern, words
from cascade_cli.core.view.amounts import LONGEST_RUN
from cascade_cli.core.view.button import LONGEST_CAPTION
from cascade_cli.core.view.marks import BESIDE, NEAR

AMOUNT, FIGURE, OF_THE_OFFER, OF_AN_AMOUNT = range(1, 5)
"""A text spells an amount or its sign; is a bare number or answer; speaks of stock or buying; or qualifies one."""
WORDS_OF_PROSE = 12

_NUMBER = re.compile(r"[\d.,']*[1-9][\d.,']*")
_WRITTEN = re.compile(r"\d(?:[\d.,]*\d)?")
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"[\d.,'\s*–-]+")
_WITH_CENTS = re.compile(r"\d[.,](?:\d\d|[-–])$")
_STOCK_LABELS = ("availability_label", "stock_label", "stock_left", "stock_count", "price_withheld")
_PRICE_WORDS = (
    *("price_member", "price_condition", "price_public", "price_gross", "price_net"),
    *("price_saving", "price_was"),
    *("price_upcoming", "price_instalment", "price_period", "price_bulk", "price_now", "other_products"),
)


def masked(text: str) -> str:
    """Return a text with every number but zero made alike."""
    return _NUMBER.sub("1", text)


def figures_in(texts: Sequence[str]) -> list[str]:
    """Return the numbers of some texts, as they are written."""
    return _WRITTEN.findall(" ".join(texts))


def telling(texts: Sequence[str], title: int, priced: range) -> dict[int, Hashable]:
    """Return the looks of the texts that matter, by their places. Amounts matter only within `priced`."""
    name, cues = texts[title : title + 1], list(map(_cue, texts))
    found: dict[int, Hashable] = {}
    last = -BESIDE - 1
    for at, cue in enumerate(cues):
        if not cue or texts[at] in name:
            continue
        if cue == FIGURE:  # part of an amount, a count of stock, or neither
            beside = cues[max(at - 1, 0) : at + 2]
            cue = (
                AMOUNT
                if AMOUNT in beside or OF_AN_AMOUNT in beside[:1]
                else OF_THE_OFFER
                if OF_THE_OFFER in beside
                else 0
            )
        if cue == AMOUNT and at in priced:
            found[at], last = (
                (_look(texts[at]), _zone(at - title), (at - last > 1) + (at - last > BESIDE)),
                at,
            )
        elif cue == OF_THE_OFFER or (
            cue == OF_AN_AMOUNT and at in priced and (at - last <= 3 or AMOUNT in cues[at + 1 : at + 3])
        ):
            found[at] = _look(texts[at]), at > title, last >= 0 and _zone(at - last)
    return found


def _zone(distance: int) -> int:
    """Return a distance in texts as far as it matters: exactly where it is about what counts as near."""
    if abs(distance - NEAR) <= 4 or distance < 0:
        return distance
    return 0 if distance < NEAR else 2 * NEAR


@lru_cache(maxsize=4096)
def _look(text: str) -> Hashable:
    """A number of days can make a wait a backorder."""
    return masked(text), _cue(text) == OF_THE_OFFER and parse_availability(text)


def _is_money(text: str, amount: Amount) -> bool:
    """A code such as `TL225` holds a sign and a number too."""
    is_in_a_word = text[max(amount.start - 1, 0) : amount.end + 1].isalnum()
    return bool(amount.sign) and (not is_in_a_word or len(text) < 12)


def _cue(text: str) -> int:
    return _cue_of_a_line(text) if len(text) <= LONGEST_RUN else 0


@lru_cache(maxsize=16384)
def _cue_of_a_line(text: str) -> int:
    is_short = text.count(" ") < WORDS_OF_PROSE
    if is_short and _DIGIT.search(text):
        if _FIGURE.fullmatch(text):
            return AMOUNT if _WITH_CENTS.search(text) else FIGURE
        if any(_is_money(text, amount) for amount in find_amounts(text)):
            return AMOUNT
    if len(text) > stock.LONGEST_LINE:
        return 0
    if parse_boolean(text) is not None:
        return FIGURE
    is_a_sign = len(text) < 5 and (is_sign(text, before=True) or is_sign(text, before=False))
    if is_a_sign or text.lower() in words("price_free"):
        return AMOUNT
    if not pattern("buy", *stock.PHRASES, *_STOCK_LABELS, *_PRICE_WORDS).search(text):
        return OF_AN_AMOUNT if is_short and ("%" in text or (text[0] == "/" and len(text) < 12)) else 0
    is_brief = len(text) <= LONGEST_CAPTION
    if (
        (is_brief and pattern("buy", *_STOCK_LABELS).search(text))
        or pattern("price_withheld").search(text)
        or parse_availability(text)
    ):
        return OF_THE_OFFER
    return OF_AN_AMOUNT if is_short and pattern(*_PRICE_WORDS).search(text) else 0
