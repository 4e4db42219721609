"""Dates as pages write them. Babel knows each language's months, and whether it puts the day first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache

from cascade_cli.core.claims import DateOrder

_YEAR_FIRST = re.compile(r"(?<![\d./-])(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4}|\d\d)(?![./-]?\d)")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[.º°])?"
_MONTH = r"(?P<month>[^\W\d_]{3,})\.?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_SPELT = (
    re.compile(rf"(?<![\d–-]){_DAY}[ -](?:of |de )?{_MONTH},?[ -](?:de )?{_YEAR}"),
    re.compile(rf"{_MONTH}[ -]{_DAY},?[ -]{_YEAR}"),
)
_TEMPLATES_OWN = ("", "en", "en-us")
"""Themes ship with these languages, so they say nothing of how a site writes a date."""


def parse_date(text: str, *, lang: str = "", order: DateOrder | None = None) -> date | None:
    """Return the one date in a text. None if it has several, or one that can be read in two ways.

    >>> parse_date("Posted on 4 March 2026"), parse_date("03/04/2026"), parse_date("03/04/2026", lang="fr")
    (datetime.date(2026, 3, 4), None, datetime.date(2026, 4, 3))
    """
    found = set()
    for year, month, day in _readings(text[:300].casefold(), lang, order):
        with suppress(ValueError):
            found.add(date(year, month, day))
    return found.pop() if len(found) == 1 else None


def has_date(text: str) -> bool:
    """Return whether a text holds a whole date, in whichever order."""
    readings = _readings(text.casefold(), "", "dmy")
    return any(0 < min(month, day) <= 12 and max(month, day) <= 31 for _, month, day in readings)


def _readings(text: str, lang: str, order: DateOrder | None) -> Iterator[tuple[int, int, int]]:
    for year, month, day in _YEAR_FIRST.findall(text):
        yield int(year), int(month), int(day)
    for first, mark, second, written in _YEAR_LAST.findall(text):
        year = int(written) if len(written) == 4 else int(written) + (2000 if int(written) < 69 else 1900)
        known = order or ("dmy" if "." in mark else _order_in(lang))
        if known or len(written) == 4:
            yield from [(year, int(second), int(first))] if known != "mdy" else ()
            yield from [(year, int(first), int(second))] if known != "dmy" else ()
    for spelt in (found for pattern in _SPELT for found in pattern.finditer(text)):
        if month := _months(lang).get(spelt["month"]):
            yield int(spelt["year"]), month, int(spelt["day"])


@lru_cache(maxsize=64)
def _months(lang: str) -> dict[str, int]:
    from babel import UnknownLocaleError
    from babel.dates import get_month_names

    months = {"sept": 9}
    for locale in ("en", lang.partition("-")[0] or "en"):
        with suppress(ValueError, UnknownLocaleError):
            for width in ("abbreviated", "wide"):
                names = get_month_names(width, locale=locale).items()
                months |= {name.casefold().rstrip("."): number for number, name in names}
    return months


@lru_cache(maxsize=64)
def _order_in(lang: str) -> DateOrder | None:
    from babel import UnknownLocaleError
    from babel.dates import get_date_format

    with suppress(ValueError, UnknownLocaleError):
        if lang not in _TEMPLATES_OWN and get_date_format("short", lang.replace("-", "_")).pattern[0] == "d":
            return "dmy"
    return None
