"""The word lists in `languages/`: one file a language, one list a kind. Pages mix languages and
misdeclare them, so every kind is the union over all files.

In an entry, `*` stands for the rest of a word and `#` for a whole number.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

_WILDCARDS = {"*": r"[^\W\d_]*", "#": r"\d+(?:[.,]\d{3})*\+?", " ": r"\s*"}
_FEW = 8
_TURKISH_I = "iIİı"

# A letter of a script that puts spaces between words: Latin, Greek, Cyrillic, Hebrew, Arabic.
LETTER = "[A-Za-zÀ-ÖØ-öø-ɏͰ-ӿא-תء-يḀ-ỿ]"
_EDGE = f"(?-i:(?!(?<={LETTER}){LETTER}))"


@cache
def words(kind: str) -> frozenset[str]:
    """Every language's entries of one kind, in lower case."""
    return frozenset(_lists()[kind])


@cache
def pattern(*kinds: str) -> re.Pattern[str]:
    """Matches the longest entry of these kinds, in any letter case, and never inside a word."""
    entries = frozenset().union(*map(words, kinds))
    return re.compile(f"{_EDGE}{any_of(entries)}{_EDGE}", re.IGNORECASE)


@lru_cache(maxsize=16384)  # the pages of one shop repeat most of their short lines
def phrase_in(line: str, *kinds: str) -> re.Match[str] | None:
    """The first entry of these kinds in a short line."""
    return pattern(*kinds).search(line)


def any_of(entries: Iterable[str]) -> str:
    """A regular expression for the entries, as a tree of prefixes: `re` tries a flat list one by one."""
    entries = sorted(entries)
    if len(entries) == 1:
        return "".join(map(_spelled, entries[0]))
    tails = defaultdict(list)
    for entry in entries:
        tails[entry[:1]].append(entry[1:])
    may_end = tails.pop("", None) is not None
    spell = _in_either_case if len(tails) > _FEW else re.escape
    branches = [(_WILDCARDS.get(head) or spell(head)) + any_of(rest) for head, rest in tails.items()]
    if len(branches) <= 1 and not (may_end and branches):
        return "".join(branches)
    return f"(?:{'|'.join(branches)}){'?' if may_end else ''}"


@cache
def _spelled(letter: str) -> str:
    return _WILDCARDS.get(letter) or re.escape(letter)


@cache
def _in_either_case(letter: str) -> str:
    """`re` skips a branch at a glance only if its first letter is matched exactly."""
    cases = {each for each in (letter, letter.upper()) if len(each) == 1} | set(
        _TURKISH_I * (letter in _TURKISH_I)
    )
    return f"(?-i:[{''.join(sorted(cases))}])" if len(cases) > 1 else re.escape(letter)


@cache
def _lists() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = defaultdict(list)
    for file in (files(__package__) / "languages").iterdir():
        if file.name.endswith(".toml"):
            for kind, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
                lists[kind] += map(str.lower, entries)
    lists["price_now"] += lists["price_own"] + lists["price_sale"]
    lists["out_of_stock"] += lists["not_orderable"]
    return dict(lists)
