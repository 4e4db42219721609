"""The country, currency and language that an address asks for in its query, as in `?country=DE`."""

import re
from collections.abc import Mapping

_LANGUAGE_KEYS = ("lang", "language")
# A code, and not a word: `?country=france` filters a wine shop.
_MARKET = re.compile(
    r"(lang(?:uage)?|locale|country(?:_?code)?|currency|market|region)=[a-z]{2,3}(?:[-_][a-z]{2})?"
    r"|(___store)=\w+",
    re.IGNORECASE,
)


def is_market(pair: str) -> bool:
    """Return whether a query's `key=value` chooses a market or a language."""
    return bool(_MARKET.fullmatch(pair))


def market_of(url: str) -> dict[str, str]:
    """Return the parameters that choose the market and the language.

    >>> market_of("https://shop.example/pans?country=DE&page=2")
    {'country': 'DE'}
    """
    pairs = url.partition("#")[0].partition("?")[2].split("&")
    return {pair.partition("=")[0]: pair.partition("=")[2] for pair in pairs if is_market(pair)}


def in_market(url: str, market: Mapping[str, str]) -> str:
    """Return the address with those of the market's parameters that it lacks."""
    if not market:
        return url
    address, mark, fragment = url.partition("#")
    for key in (key for key in market if key not in market_of(url)):
        address += f"{'&' if '?' in address else '?'}{key}={market[key]}"
    return address + mark + fragment


def without_market(url: str, *, keep_language: bool = False) -> str:
    address, _, query = url.partition("?")
    kept = "&".join(
        pair
        for pair in query.split("&")
        if not is_market(pair) or (keep_language and pair.partition("=")[0] in _LANGUAGE_KEYS)
    )
    return f"{address}?{kept}" if kept else address
