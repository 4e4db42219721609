"""Finds the phrases of a word list in a text.

One regular expression for a list in every language takes longer to compile than a page takes to read, and a
page uses few of its entries. So an entry is tried only on a text that has its *clue*, the longest stretch
that it spells out. One Aho-Corasick pass finds all the clues.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from ahocorasick import Automaton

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
_INSIDE = re.compile(rf"{LETTER * 2}|\d\d")
_TWO_LETTERS = re.compile(LETTER * 2)


class Phrases:
    """Matches the longest entry, in any letter case, and never inside a word. The methods are `re.Pattern`'s.

    >>> Phrases(["in stock", "# left"]).search("Only 3 LEFT in Stockholm")[0]
    '3 LEFT'
    """

    def __init__(self, entries: Iterable[str], unless: Collection[str] = ()) -> None:
        """An entry does not count where it is part of a longer phrase of `unless`."""
        self._unless = unless
        filed = defaultdict(list)
        for entry in (*entries, *unless):
            filed[_clue(entry)].append(entry)
        self._clues = Automaton()
        for clue, sharing in filed.items():
            self._clues.add_word(clue, tuple(sharing))
        self._clues.make_automaton()

    def finditer(self, text: str, pos: int = 0, endpos: int | None = None) -> Iterator[re.Match[str]]:
        text = text[:endpos]
        return self._longest(
            (found, entry) for entry in self._clued(text) for found in _occurrences(entry, text, pos)
        )

    def search(self, text: str, pos: int = 0, endpos: int | None = None) -> re.Match[str] | None:
        if not next(self._clues.iter(_fold(text)), None):  # as for most texts
            return None
        return next(self.finditer(text, pos, endpos), None)

    def match(self, text: str) -> re.Match[str] | None:
        matches = [(found, entry) for entry in self._clued(text) if (found := _compiled(entry).match(text))]
        return next(self._longest(matches), None) if matches else None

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

    def _clued(self, text: str) -> set[str]:
        return {entry for _, sharing in self._clues.iter(_fold(text)) for entry in sharing}

    def _longest(self, matches: Iterable[tuple[re.Match[str], str]]) -> Iterator[re.Match[str]]:
        """In order, the longest whole phrase at each place that the one before does not cover."""
        whole = [(found, entry in self._unless) for found, entry in matches if _is_whole(found)]
        whole.sort(key=lambda pair: (pair[0].start(), -pair[0].end(), pair[1]))
        end = 0
        for found, is_excepted in whole:
            if found.start() >= end:
                end = found.end()
                if not is_excepted:
                    yield found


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


def _occurrences(entry: str, text: str, pos: int) -> Iterator[re.Match[str]]:
    """Also those that overlap."""
    while found := _compiled(entry).search(text, pos):
        yield found
        pos = found.start() + 1


def _is_whole(found: re.Match[str]) -> bool:
    text, start = found.string, found.start()
    return not (start and _INSIDE.match(text, start - 1)) and not _TWO_LETTERS.match(text, found.end() - 1)


def _fold(text: str) -> str:
    """Lower case of the same length, with the letters that `re.IGNORECASE` takes for one made one."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "i").lower().replace("ı", "i").replace("ς", "σ")


@cache  # most entries are in several lists
def _clue(entry: str) -> str:
    return _fold(max(_WILDCARD.split(entry), key=len))


@cache
def _compiled(entry: str) -> re.Pattern[str]:
    return re.compile("".join(map(_spelled, entry)), re.IGNORECASE)


def _spelled(letter: str) -> str:
    return _WILDCARDS.get(letter) or re.escape(letter)
