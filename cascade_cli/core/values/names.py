"""How far two texts name the same thing."""

import re
from functools import lru_cache
from unicodedata import normalize

from cascade_cli.core.values.text import clean_text

ALIKE = 0.55
"""The likeness from which two texts name one product."""
UNLIKE = 0.4
"""The likeness below which they name different ones."""

_WORD = re.compile(r"[぀-鿿가-힣]|[^\W_぀-鿿가-힣]+")  # Chinese and Japanese have no spaces


@lru_cache(maxsize=1024)
def words_of(name: str) -> frozenset[str]:
    return frozenset(_WORD.findall((clean_text(name) or "").casefold()))


def letters(text: str) -> str:
    """What spellings of one name or code share: people leave out hyphens, and type in any case."""
    return "".join(filter(str.isalnum, normalize("NFKC", text).casefold()))


def likeness(one: str, other: str) -> float:
    """From 0 to 1. One text may add words, such as a colour or the shop.

    >>> likeness("Milk Pan", "Enamel Milk Pan, Blue")
    0.75
    """
    first, second = words_of(one), words_of(other)
    if not first or not second:
        return 0.0
    shared = len(first & second)
    return (shared / len(first) + shared / len(second)) / 2
