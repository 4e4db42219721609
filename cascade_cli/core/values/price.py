"""Prices: exact from machine values, and by the conventions of any locale from displayed text."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise

from cascade_cli.core.values.currency import SIGNS, currency_code, is_sign
from cascade_cli.core.values.notation import NUMBER, fold, read_number
from cascade_cli.core.values.phrases import LETTER, any_of
from cascade_cli.core.values.text import clean_text
from cascade_cli.core.values.words import pattern

_MYRIADS = {"万": 10_000, "萬": 10_000, "만": 10_000, "l": 100_000, "c": 10_000_000}
"""By their first letter; India counts in lakhs and crores."""
_LONGEST_SIGN = max(map(len, SIGNS)) + 2
_LONGEST_PRICE_TEXT = 500
CENT = Decimal("0.01")
_HIGHEST = Decimal(10) ** 13

_SIGN = rf"(?i:{any_of(sign.lower() for sign in SIGNS)})|[A-Z]{{3}}"
_NUMBER = re.compile(
    rf"(?<![^\s$£€])[.,]\d\d(?![\d.,])(?:(?<=[$£€]...)|(?= ?(?:[$£€]|[A-Z]{{3}}\b)))|{NUMBER}"
)
_SIGN_BEFORE = re.compile(rf"(?:(?<!{LETTER})|(?!{LETTER}))({_SIGN})\s*\Z")
_SIGN_AFTER = re.compile(rf"(?:[.,] ?[-–—]{{1,2}})?(\s*)({_SIGN})(?:(?<!{LETTER})|(?!{LETTER}))")
_MYRIAD = re.compile(r" ?(?:([万萬만]) ?(\d,\d{3}|\d{1,4}(?!\d))?|([Ll]akh|[Cc]rore)s?\b)")
_CENTS_AFTER_SIGN = re.compile(r"(\d\d)(?![\d.,]*[\d€])")  # 19€99
_SPELT_CENTS = re.compile(r" ?(\d\d) ?коп\.?")
_CENTS_APART = re.compile(  # $19 99, and Sweden's 19:90 kr
    r"(?: ?[.,] |:)(\d\d)(?![\d.,:%])| [.,]?(\d\d)(?= ?[^\w\s.,%/-]| ?\Z)"
)
_SMALL_CHANGE = re.compile(r"(\d\d?)( ?¢|p)")
_ROUNDED = re.compile(r"(?:[kKM]|bn| ?(?i:rb|ribu|jt|juta|mil|millions?|mio|mln|млн|тыс|triệu))\b")
_PERCENT = re.compile(r" ?%")
_MINUS = re.compile(r"(?<![\w.,$€£)-])-\Z")
_PLAIN = re.compile(r"\d+(?:\.\d*)?|\.\d+")
_PER_UNIT = re.compile(r"\s*/")
_DASH = re.compile(r"\s*[-–—~〜～]\s*")


@dataclass(frozen=True, slots=True)
class Amount:
    """A number in a text. `start` and `end` take in its currency sign, which is empty if it has none."""

    value: Decimal
    sign: str
    start: int
    end: int


def to_cents(amount: Decimal) -> Decimal:
    """Rounded as a till rounds."""
    return amount.quantize(CENT, ROUND_HALF_UP)


def machine_price(value: object) -> Decimal | None:
    """A price from markup or JSON, where a point is a decimal point: `"19.990"` is 19.99.

    Templates also print display text there. That is read only if it can mean one thing.
    """
    text = None if isinstance(value, int) and abs(value) >= _HIGHEST else clean_text(value)
    if text is None:
        return None
    if _PLAIN.fullmatch(text):
        price = Decimal(text)
        # Binary arithmetic upstream leaves 19.990000000000002.
        return None if price >= _HIGHEST else price if len(text) < 12 else Decimal(f"{float(price):.12g}")
    amounts = find_amounts(text) if isinstance(value, str) and len(text) <= _LONGEST_PRICE_TEXT else []
    if len(amounts) != 1 or any(map(str.isalnum, text[: amounts[0].start] + text[amounts[0].end :])):
        return None
    return amounts[0].value


def parse_price(
    text: str, *, decimal: str | None = None, currency: str | None = None, lang: str = ""
) -> Decimal | None:
    """The one price that a displayed text asks: the low end of a range, and not a former or unit price.

    None if the text holds several and does not say which.
    """
    text = fold(clean_text(text) or "")
    if len(text) > _LONGEST_PRICE_TEXT:
        return None
    amounts = find_amounts(text, decimal=decimal, currency=currency, lang=lang)
    if not amounts:
        return Decimal(0) if pattern("free").fullmatch(text.strip("!*. ")) else None
    if len(amounts) == 2 and _is_range(text, *amounts):
        return amounts[0].value
    money = [amount for amount in amounts if amount.sign] or [a for a in amounts if _stands_alone(text, a)]
    values = {amount.value for amount in (_asked(text, money) if len(money) > 1 else money)}
    return values.pop() if len(values) == 1 else None


def find_amounts(
    text: str, *, decimal: str | None = None, currency: str | None = None, lang: str = ""
) -> list[Amount]:
    """Every number in a text that could be money, in order. Percentages and deductions are left out."""
    text = fold(text)
    if small := _SMALL_CHANGE.fullmatch(text):
        return [Amount(Decimal(small[1]).scaleb(-2), "£" if small[2] == "p" else "$", 0, len(text))]
    amounts, position = [], 0
    while number := _NUMBER.search(text, position):
        sign, start = _sign_before(text, position, number.start())
        written, end = _with_cents(text, number, signed=bool(sign))
        myriad = _MYRIAD.match(text, end)
        last, position = _sign_after(text, myriad.end() if myriad else end, taken=bool(sign))
        cents = last and (_CENTS_AFTER_SIGN if last == "€" else _SPELT_CENTS).match(text, position)
        if cents and written.replace(" ", "").isdecimal():
            written, position = f"{written}.{cents[1]}", cents.end()
        sign = last or sign
        mark = "." if myriad else decimal
        value = read_number(written, decimal=mark, currency=currency_code(sign) or currency, lang=lang)
        if value is None or _PERCENT.match(text, position) or _is_negative(text, start, number.start()):
            continue
        if sign and _ROUNDED.match(text, position):  # "$1.2M" is not 1.20, and no exact price either
            continue
        if myriad:
            value = value * _MYRIADS[myriad[1] or myriad[3][0].lower()] + int(
                (myriad[2] or "0").replace(",", "")
            )
        amounts.append(Amount(value, sign, start, position))
    return amounts


def _sign_before(text: str, floor: int, start: int) -> tuple[str, int]:
    found = _SIGN_BEFORE.search(text, max(floor, start - _LONGEST_SIGN), start)
    return (found[1], found.start()) if found and is_sign(found[1], before=True) else ("", start)


def _sign_after(text: str, end: int, *, taken: bool) -> tuple[str, int]:
    """A sign between two numbers is the second's if it touches that alone, or if the first has one."""
    found = _SIGN_AFTER.match(text, end)
    if not found or not is_sign(found[2], before=False):
        return "", end
    following = text[found.end() : found.end() + 2]
    if taken:
        is_next = following.strip()[:1].isdecimal() or not currency_code(found[2])
    else:
        is_next = bool(found[1]) and following[:1].isdecimal()
    return ("", end) if is_next else (found[2], found.end())


def _with_cents(text: str, number: re.Match[str], *, signed: bool) -> tuple[str, int]:
    """Raised cents come apart from their number in an element's text."""
    written = "0" + number[0] if number[0][0] in ".," else number[0]
    cents = _CENTS_APART.match(text, number.end())
    if not cents or not (signed or _SIGN_AFTER.match(text, cents.end())):
        return written, number.end()
    whole = read_number(written)
    if whole is None or whole.as_tuple().exponent != 0:
        return written, number.end()
    return f"{whole}.{cents[1] or cents[2]}", cents.end()


def _is_negative(text: str, start: int, digits: int) -> bool:
    if text[digits - 1 : digits] != "-" and text[start - 1 : start] != "-":
        return False
    return bool(_MINUS.search(text, max(start - 1, 0), start)) or text[digits - 2 : digits] in ("$-", "£-")


def _is_range(text: str, low: Amount, high: Amount) -> bool:
    between = text[low.end : high.start]
    joined = _DASH.fullmatch(between) or pattern("range_to").fullmatch(between.strip())
    return bool(joined and low.value <= high.value and (low.sign or high.sign or _has_cents(low)))


def _has_cents(amount: Amount) -> bool:
    return amount.value.as_tuple().exponent == -2


def _stands_alone(text: str, amount: Amount) -> bool:
    """With no sign, "22 available" is no price, and "Price: 22" is."""
    rest = text[: amount.start] + text[amount.end :]
    return _has_cents(amount) or not any(map(str.isalnum, pattern("price_label").sub("", rest)))


def _asked(text: str, amounts: list[Amount]) -> list[Amount]:
    """Of several amounts, those that their surroundings do not mark as something else."""
    asked = []
    for floor, amount in zip([0, *(a.end for a, _ in pairwise(amounts))], amounts, strict=True):
        in_brackets = text.count("(", 0, amount.start) > text.count(")", 0, amount.start)
        marked = pattern("not_asked").search(text, floor, amount.start)
        if not (in_brackets or marked or _PER_UNIT.match(text, amount.end)):
            asked.append(amount)
    return asked
