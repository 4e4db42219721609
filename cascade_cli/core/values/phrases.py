"""Finds the phrases of a word list in a text.

One regular expression for a list in every language takes longer to compile than a page takes to read, and a
page uses few of its entries. So entries are filed by their first letters, and compiled when a text has them.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache

LETTER = "[A-Za-zÀ-ÖØ-öø-ɏͰ-ӿא-תء-يḀ-ỿ]"
"""A letter of a script that puts spaces between words: Latin, Greek, Cyrillic, Hebrew, Arabic."""

_WILDCARDS = {
    "*": r"[^\W\d_]*",
    "#": r"\d+(?:[.,]\d{3})*\+?",
    " ": r"\s*",
    "~": r"\s*(?:\w+\s+){0,3}?",
    "'": "['’]",
}
_WILDCARD = re.compile(f"[{''.join(_WILDCARDS)}]")
_KEY_LENGTH = 3
_OPENING = re.compile(rf"{LETTER}+|\d+|\S")
_TWO_LETTERS = re.compile(LETTER * 2)


class Phrases:
    """Matches the longest entry, in any letter case, and never inside a word. The methods are `re.Pattern`'s.

    >>> Phrases(["in stock", "# left"]).search("Only 3 LEFT in Stockholm")[0]
    '3 LEFT'
    """

    def __init__(self, entries: Iterable[str], unless: Collection[str] = ()) -> None:
        """An entry does not count where it is part of a longer phrase of `unless`."""
        self._unless = unless
        self._filed: dict[str, list[str]] = defaultdict(list)
        for entry in (*entries, *unless):
            self._filed[_key(entry)].append(entry)
        self._keys = frozenset(self._filed)
        self._candidates = lru_cache(maxsize=8192)(self._opening_with)

    def finditer(self, text: str, pos: int = 0, endpos: int | None = None) -> Iterator[re.Match[str]]:
        text = text[:endpos]
        folded, starts = _openings(text)
        for at in sorted({at for key in self._keys.intersection(starts) for at in starts[key]}):
            if at >= pos and (longest := self._at(text, folded, at)):
                entry, found = longest
                pos = found.end()
                if entry not in self._unless:
                    yield found

    def search(self, text: str, pos: int = 0, endpos: int | None = None) -> re.Match[str] | None:
        if self._keys.isdisjoint(_openings(text)[1]):  # as for most texts
            return None
        return next(self.finditer(text, pos, endpos), None)

    def match(self, text: str) -> re.Match[str] | None:
        head = _fold(text[:_KEY_LENGTH])
        may_match = head[:1].isdecimal() or not self._keys.isdisjoint((head[:1], head[:2], head))
        longest = self._at(text, _fold(text), 0) if may_match else None
        return longest[1] if longest and longest[0] not in self._unless else None

    def fullmatch(self, text: str) -> re.Match[str] | None:
        found = self.match(text)
        return found if found and found.end() == len(text) else None

    def subn(self, replacement: str, text: str) -> tuple[str, int]:
        kept, start = [], 0
        for found in self.finditer(text):
            kept.append(text[start : found.start()])
            start = found.end()
        return replacement.join([*kept, text[start:]]), len(kept)

    def sub(self, replacement: str, text: str) -> str:
        return self.subn(replacement, text)[0]

    def _at(self, text: str, folded: str, start: int) -> tuple[str, re.Match[str]] | None:
        """The longest entry at one place, and its match."""
        longest, end = None, start
        for clue, entry in self._candidates(folded[start : start + _KEY_LENGTH]):
            if clue in folded:
                found = _compiled(entry).match(text, start)
                if found and found.end() > end and not _TWO_LETTERS.match(text, found.end() - 1):
                    longest, end = (entry, found), found.end()
        return longest

    def _opening_with(self, opening: str) -> tuple[tuple[str, str], ...]:
        """The entries that could start with these characters, each after its clue."""
        keys = [opening[:length] for length in range(1, len(opening) + 1)]
        keys += ["#"] if opening[:1].isdecimal() else []
        return tuple((_clue(entry), entry) for key in keys for entry in self._filed.get(key, ()))


def any_of(entries: Iterable[str]) -> str:
    """A regular expression for the entries, as a tree of prefixes: `re` tries a flat list one by one."""
    tails = defaultdict(list)
    for entry in sorted(entries):
        tails[entry[:1]].append(entry[1:])
    may_end = tails.pop("", None) is not None
    branches = [_spelled(head) + any_of(rest) for head, rest in tails.items()]
    if len(branches) <= 1 and not (may_end and branches):
        return "".join(branches)
    return f"(?:{'|'.join(branches)}){'?' if may_end else ''}"


@lru_cache(maxsize=2048)  # each kind asks about the same few lines
def _openings(text: str) -> tuple[str, dict[str, list[int]]]:
    """The text folded, and the places where a phrase could start, by each key that they could be filed under."""
    folded, starts = _fold(text), defaultdict(list)
    for opening in _OPENING.finditer(folded):
        at = opening.start()
        for key in (folded[at], folded[at : at + 2], folded[at : at + _KEY_LENGTH]):
            starts[key].append(at)
        if folded[at].isdecimal():
            starts["#"].append(at)
    return folded, starts


def _fold(text: str) -> str:
    """Lower case of the same length, with the letters that `re.IGNORECASE` takes for one made one."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "i").lower().replace("ı", "i").replace("ς", "σ")


@cache
def _key(entry: str) -> str:
    """The first characters, as far as they are spelled out."""
    return _fold(_WILDCARD.split(entry[:_KEY_LENGTH])[0]) or entry[0]


@cache
def _clue(entry: str) -> str:
    """The longest stretch that any text with this entry must have."""
    return _fold(max(_WILDCARD.split(entry), key=len))


@cache
def _compiled(entry: str) -> re.Pattern[str]:
    return re.compile("".join(map(_spelled, entry)), re.IGNORECASE)


def _spelled(letter: str) -> str:
    return _WILDCARDS.get(letter) or re.escape(letter)
