"""A custom field's text as its type: a number, money, a date, a URL or a boolean. What does not parse is None."""

import re
from decimal import Decimal
from typing import Any

from cascade_cli.core.claims import DateOrder, FieldType, Locator
from cascade_cli.core.page import Element, Page
from cascade_cli.core.record import plain
from cascade_cli.core.values import clean_text, find_amounts, machine_price, parse_field, parse_rating
from cascade_cli.core.values.booleans import parse_boolean
from cascade_cli.core.values.dates import parse_date
from cascade_cli.core.values.notation import NUMBER, fold, read_number, writes_comma

_PLAIN = re.compile(r"-?\d{1,15}(?:\.\d+)?")
_NUMBER = re.compile(rf"(?P<minus>(?<![\w)-])-(?=[$£€]?\.?\d)[$£€]?)?(?P<digits>{NUMBER}|(?<![\w.])\.\d+)")
_OUT_OF = re.compile(
    r"(?<=\d)(?: [^\W\d]+)?(?: ?/ ?| (?:out of|of|von|sur|su|de|van|av|z|из) )(?:5|10|100)(?:[.,]0)?(?![.,/]?\d)"
)
_SQUARED = re.compile(r"(?<=[a-z]m| m|ft)[23]\b")
_FACTOR = re.compile(r"(?<=\d)(?:[kK]|M| ?(?:bn|(?i:thousand|million|billion|mio)))\b")
_FACTORS = {"k": 10**3, "t": 10**3, "m": 10**6, "b": 10**9}
_STARS = re.compile(r"[★⭐\ufe0f ]*[☆ ]*")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+", re.IGNORECASE)
_STATED_IN = {"url": ("href", "src", "content"), "date": ("datetime", "content")}


def typed_value(
    type: FieldType | None,
    raw: object,
    page: Page,
    *,
    machine: bool = False,
    decimal: str | None = None,
    order: DateOrder | None = None,
) -> Any:
    """Return a raw value as JSON data of a type, or None if it is not exactly one such value.

    `machine` says that it comes from an attribute or embedded data. `decimal` and `order` settle 1.250 and 03/04/2026.
    """
    text = str(raw).lower() if isinstance(raw, bool) else clean_text(raw)
    if text is None:
        return None
    is_plain = bool(_PLAIN.fullmatch(text)) and (not isinstance(raw, str) or (machine and not decimal))
    match type:
        case "number":
            return plain(Decimal(text) if is_plain else _number(fold(text), page, decimal))
        case "money":
            amount = Decimal(text) if is_plain else _amount(fold(text), page, decimal)
            currency = parse_field("currency", text, machine=False, page=page)
            return None if amount is None else {"amount": plain(amount), "currency": currency}
        case "date":
            found = parse_date(text, lang=page.lang, order=order)
            return found.isoformat() if found else None
        case "url" if machine or _ADDRESS.fullmatch(text):
            return page.absolute(f"https://{text}" if text.lower().startswith("www.") else text)
        case "url":
            return None
        case "boolean":
            return parse_boolean(text)
    return text


def stated_value(type: FieldType | None, node: Element) -> str | None:
    """Return what an element, or the one link or `<time>` in it, states for machines. It goes before the text."""
    for name in _STATED_IN.get(type or "", ()):
        values = {each.get(name) for each in node.iter()} - {None}
        if own := node.get(name) or (values.pop() if len(values) == 1 else None):
            return own
    return None


def read_as(locator: Locator, raw: object, page: Page, *, machine: bool) -> Any:
    """Return a raw value as a locator's type, with its `scale`, `decimal` and `order`. A class may draw stars."""
    if locator.type in ("number", "money") and locator.scale:
        raw = None if (amount := machine_price(raw)) is None else amount / locator.scale
    elif locator.type == "number" and locator.attr in ("class", "style"):
        raw = parse_rating(raw)
    return typed_value(locator.type, raw, page, machine=machine, decimal=locator.decimal, order=locator.order)


def in_words(value: object) -> str:
    """Return a field's value on one line, for a person.

    >>> in_words([{"author": "Ann", "paid": {"amount": 5, "currency": "GBP"}}, {"author": None}])
    'author: Ann, paid: 5 GBP; author: none'
    """
    if isinstance(value, list):
        return "; ".join(map(in_words, value))
    if not isinstance(value, dict):
        return "none" if value is None else str(value)
    if value.keys() == {"amount", "currency"}:
        return f"{value['amount']} {value['currency'] or ''}".strip()
    return ", ".join(f"{key}: {in_words(item)}" for key, item in value.items())


def _number(text: str, page: Page, decimal: str | None) -> Decimal | None:
    """A score keeps its own scale: "8/10" is 8."""
    if _STARS.fullmatch(text):
        return Decimal(text.count("★") + text.count("⭐"))
    text = _SQUARED.sub("", _OUT_OF.sub("", text))
    numbers = list(_NUMBER.finditer(text))
    if len(numbers) != 1:
        return None
    written = "0" * numbers[0]["digits"].startswith(".") + numbers[0]["digits"]
    if any(amount.sign for amount in find_amounts(text)):
        return _amount(text, page, decimal)
    if not decimal and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", written):
        if not page.lang and "." in written:
            return None
        decimal = "," if writes_comma(page.lang) else "."
    number = read_number(written, decimal=decimal)
    return number and number * _factor(text) * (-1 if numbers[0]["minus"] else 1)


def _amount(text: str, page: Page, decimal: str | None) -> Decimal | None:
    """A range is not one amount."""
    currency = parse_field("currency", text, machine=False, page=page)
    amounts = find_amounts(text, decimal=decimal, currency=currency, lang=page.lang)
    if len(amounts) > 1:
        return None
    if amounts and amounts[0].sign:
        is_millions = text[amounts[0].end :].split()[:1] == ["m"]
        return amounts[0].value * (_FACTORS["m"] if is_millions else _factor(text))
    price: Decimal | None = parse_field("price", text, machine=False, page=page, decimal=decimal)
    return price


def _factor(text: str) -> int:
    found = _FACTOR.search(text)
    return _FACTORS[found[0].strip()[0].lower()] if found else 1
