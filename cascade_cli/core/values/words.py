"""The word lists in `languages/`: one file a language, one list a kind. Pages mix languages and
misdeclare them, so every kind is the union over all files. `en.toml` explains the kinds and the wildcards.
"""

import re
import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from cascade_cli.core.values.phrases import Phrases

_INTERRUPTED = ("not_orderable", "date_unknown")
"""Sentences, whose words others may come between: "cannot *currently* be ordered"."""


@cache
def words(kind: str) -> frozenset[str]:
    """Every language's entries of one kind, in lower case."""
    return frozenset(_lists()[kind])


@cache
def pattern(*kinds: str) -> Phrases:
    """Matches the longest entry of these kinds, in any letter case, and never inside a word."""
    entries = frozenset().union(*map(words, kinds))
    return Phrases(entries, unless=words("price_net") - entries if "price_gross" in kinds else ())


@lru_cache(maxsize=16384)  # the pages of one shop repeat most of their short lines
def phrase_in(line: str, *kinds: str) -> re.Match[str] | None:
    """The first entry of these kinds in a short line."""
    return pattern(*kinds).search(line)


def has_words_for(lang: str) -> bool:
    """Whether a page's language has a word list. One that is not declared is taken to."""
    return not lang or {"nb": "no", "nn": "no"}.get(lang[:2].lower(), lang[:2].lower()) in _files()


@cache
def months() -> Phrases:
    """Matches a month's name in any listed language, as a date writes it. Loading the locales is slow."""
    from babel.dates import get_month_names

    tables = (get_month_names(width, locale=code) for code in _files() for width in ("wide", "abbreviated"))
    names = {name.rstrip(".").lower() for table in tables for name in table.values()}
    return Phrases(name for name in names if len(name) > 2)


@cache
def _files() -> dict[str, Traversable]:
    found = (files(__package__) / "languages").iterdir()
    return {file.name.removesuffix(".toml"): file for file in found if file.name.endswith(".toml")}


@cache
def _lists() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = defaultdict(list)
    for file in _files().values():
        for kind, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            lists[kind] += map(str.lower, entries)
    for kind in _INTERRUPTED:
        lists[kind] = [entry.replace(" ", "~") for entry in lists[kind]]
    lists["price_now"] += lists["price_name"] + lists["price_own"] + lists["price_sale"]
    lists["out_of_stock"] += lists["not_orderable"]
    return dict(lists)
