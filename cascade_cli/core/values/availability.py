"""Availability and stock counts, from vocabulary terms and from what shops write."""

import re
from functools import lru_cache

from cascade_cli.core.record import Availability
from cascade_cli.core.values.booleans import parse_boolean
from cascade_cli.core.values.numbers import parse_count
from cascade_cli.core.values.text import clean_text
from cascade_cli.core.values.words import months, pattern

# The terms of schema.org, Open Graph, Google's feeds and the common platforms, less their punctuation.
_TERMS: dict[Availability, str] = {
    "in_stock": "instock limitedavailability onlineonly instoreonly lowstock limitedstock available true yes",
    "out_of_stock": "outofstock soldout oos reserved nostock notinstock notavailable unavailable false no",
    "preorder": "preorder presale",
    "backorder": "backorder onbackorder backordered madetoorder availablefororder",
    "discontinued": "discontinued",
}
_BY_TERM = {term: state for state, terms in _TERMS.items() for term in terms.split()}
_PUNCTUATION = re.compile(r"[\s_-]")
_STATES: tuple[Availability, ...] = ("discontinued", "preorder", "backorder", "out_of_stock")
_LONGEST_TEXT = 300
_SPACED_OUT = re.compile(r"(?:\w ){3,}\w")
_DAYS = re.compile(r"\d+")
_LONG_WAIT = 10
_LOWER_BOUND = re.compile(r"\d\+|[>≥] ?\d")
_COUNTED = ("in_stock", "stock_label", "stock_left")
_NUMBER = re.compile(r"(?<![\d.,/$£€-])\d{1,6}(?:[., ]\d{3})*(?![.,/-]?\d)\+?")
_YEAR = re.compile(r"20\d\d")
_GAP = " :：(>"
_ENDS_COUNT = re.compile(r"[.!]?\Z|[),]")
_CLAUSE_END = re.compile(r"[,;!()|。、]|(?<!\d)\. | [-–—] ")
_DAY = re.compile(
    r" ?(?:[^\W\d]{1,4} |[^\W\d]{2,10}, )?(?P<day>\d\d?)(?:(?P<month>[./-]\d\d?[./-]|/\d\d?\b)|\S{0,2} (?:de |of )?)"
)
_NEGATION_REACH = re.compile(r"(?:[^\s.,:;!|()]+\s+){0,3}\Z")


def parse_availability(value: object) -> Availability | None:
    """The state that a term such as `https://schema.org/InStock`, a flag or a shop's phrase gives."""
    if isinstance(value, bool):
        return "in_stock" if value else "out_of_stock"
    text = clean_text(value) if isinstance(value, str) else None
    return _state(text[:_LONGEST_TEXT]) if text else None


def split_answer(text: str) -> tuple[str, bool] | None:
    """Return the label and the answer of a text such as "In stock: No"."""
    label, _, rest = text.replace("?", ":").rpartition(":")
    answer = parse_boolean(rest) if label else None
    return None if answer is None else (label.strip(": "), answer)


def parse_stock_count(value: object) -> int | None:
    """How many are left: a bare number, or the one in "In stock (22 available)". "More than 10" is no count."""
    text = (clean_text(value) or "")[:_LONGEST_TEXT]
    return None if _LOWER_BOUND.search(text) or pattern("more_than").search(text) else _number_left(text)


def is_ruled_out(text: str) -> bool:
    """Whether a text says that the product cannot be ordered or is still to come, as no standing badge does."""
    return bool(pattern("not_orderable").search(text)) or is_awaited(text)


def is_awaited(text: str) -> bool:
    """Whether the stock is still to come. That of "In stock, more on the way" is not."""
    clauses = _CLAUSE_END.split(text)
    rest = [clause for clause in clauses if not _is_for_later(clause)]
    return len(rest) < len(clauses) and all(_state(clause) != "in_stock" for clause in rest)


def names_a_first_day(text: str) -> bool:
    """Whether a text says "from" and a date."""
    words = pattern("stock_from").finditer(text) if any(map(str.isdecimal, text)) else ()
    return any(_starts_with_a_date(text[word.end() :]) for word in words)


def _is_for_later(clause: str) -> bool:
    if pattern("stock_due", "date_unknown").search(clause) or _is_dated(clause):
        return True
    later = pattern("stock_later").search(clause)
    stock = later and pattern("in_stock").search(clause)
    if not (later and stock):
        return False
    return later.end() <= stock.start() or (later.start() >= stock.end() and later.start() <= stock.end() + 1)


def _is_dated(clause: str) -> bool:
    """ "Available from 14 March" has a date, and "Available from 14 shops" has none."""
    stock = pattern("in_stock").search(clause)
    if stock is None or not any(map(str.isdecimal, clause)):
        return False
    words = pattern("stock_from").finditer(clause)
    placed = (word for word in words if word.start() in (0, stock.end(), stock.end() + 1))
    return any(_starts_with_a_date(clause[word.end() :]) for word in placed)


def _starts_with_a_date(text: str) -> bool:
    day = _DAY.match(text)
    rest = text[day.end() :] if day else text.lstrip()
    return bool((day and day["month"]) or (rest[:1].isalnum() and months().match(rest)))


def _number_left(text: str) -> int | None:
    """The number beside a word of stock, with at most a unit between: not that of "In stock, 3 days"."""
    if not any(map(str.isalpha, text)):
        return parse_count(text)
    if not _NUMBER.search(text):
        return None
    if found := pattern("stock_count").search(text):
        return parse_count(found[0])
    for number in _NUMBER.finditer(text):
        before, after = text[: number.start()].rstrip(_GAP), text[number.end() :].lstrip()
        if unit := pattern("count_unit").match(after):
            after = after[unit.end() :].removeprefix("(s)").lstrip(". ")
        is_labelled = any(word.end() == len(before) for word in pattern(*_COUNTED).finditer(before))
        stands_alone = unit or (_ENDS_COUNT.match(after) and not _YEAR.fullmatch(number[0]))
        if (is_labelled and stands_alone) or pattern("in_stock", "stock_left").match(after):
            return parse_count(number[0])
    return None


@lru_cache(maxsize=2048)
def _state(text: str) -> Availability | None:
    text = text[::2] if _SPACED_OUT.fullmatch(text) else text
    if answered := split_answer(text):
        label, is_so = answered
        state = _state(label) or ("in_stock" if pattern("stock_label").fullmatch(label) else None)
        return state if is_so else "out_of_stock" if state == "in_stock" else None
    if (wait := pattern("lead_time").search(text)) and int(_DAYS.findall(wait[0])[0]) >= _LONG_WAIT:
        return "backorder"
    term = text.rstrip("/").rpartition("schema.org/")[2].removeprefix("schema:")
    if state := _BY_TERM.get(_PUNCTUATION.sub("", term).lower()):
        return state
    if pattern("not_orderable").search(text) and not pattern("discontinued").search(text):
        return "out_of_stock"
    # "Out of stock, pre-order now" can be ordered, so the more specific state is tried first.
    for state in _STATES:
        if (found := pattern(state).search(text)) and not _is_negated(text, found):
            return "in_stock" if _is_only_nearly(text, found) else state
    if pattern("notify").search(text) or is_awaited(text):
        return "out_of_stock"
    if (count := _number_left(text)) is not None and not text.isdecimal():
        return "in_stock" if count else "out_of_stock"
    if found := pattern("in_stock").search(text):
        return "out_of_stock" if _is_negated(text, found) else "in_stock"
    return None


def _is_negated(text: str, phrase: re.Match[str]) -> bool:
    reach = _NEGATION_REACH.search(text, 0, phrase.start())
    return bool(reach and pattern("negation").search(reach[0]))


def _is_only_nearly(text: str, phrase: re.Match[str]) -> bool:
    """Whether the phrase is part of a longer one that means in stock, as in "almost sold out"."""
    longer = pattern("in_stock").finditer(text)
    return any(
        each[0] != phrase[0] and each.start() <= phrase.start() < phrase.end() <= each.end()
        for each in longer
    )
