"""Finds the phrases of a word list in a text.

One regular expression for a list in every language takes longer to compile than a page takes to read, and a
page uses few of its entries. So entries are filed by their first letters, and compiled when a text has them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
_TOKEN = re.compile(rf"{LETTER}+|(\d+)|\S")
_TWO_LETTERS = re.compile(LETTER * 2)


class Phrases:
    """Matches the longest entry, in any letter case, and never inside a word. The methods are `re.Pattern`'s.

    >>> Phrases(["in stock", "# left"]).search("Only 3 LEFT in Stockholm")[0]
    '3 LEFT'
    """

    def __init__(self, entries: Iterable[str]) -> None:
        filed: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            filed[_key(entry[:2])].append(entry)
        self._filed = dict(filed)
        self._clued: dict[str, list[tuple[str, str]]] = {}

    def finditer(self, text: str, pos: int = 0, endpos: int | None = None) -> Iterator[re.Match[str]]:
        text = text[:endpos]
        folded, starts = _starts(text)
        filed = self._filed
        for start, short, long in starts:
            is_filed = short in filed or long in filed
            if is_filed and start >= pos and (found := self._at(text, folded, start, (short, long))):
                pos = found.end()
                yield found

    def search(self, text: str, pos: int = 0, endpos: int | None = None) -> re.Match[str] | None:
        return next(self.finditer(text, pos, endpos), None)

    def match(self, text: str) -> re.Match[str] | None:
        folded = _fold(text)
        return self._at(text, folded, 0, ("#",) if text[:1].isdecimal() else (folded[:1], folded[:2]))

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

    def _at(self, text: str, folded: str, start: int, keys: Iterable[str]) -> re.Match[str] | None:
        best = None
        for key in keys:
            if key not in self._filed:
                continue
            if key not in self._clued:
                self._clued[key] = [(_clue(entry), entry) for entry in self._filed[key]]
            for clue, entry in self._clued[key]:
                if clue in folded and (found := _compiled(entry).match(text, start)):
                    is_longer = best is None or found.end() > best.end()
                    if is_longer and not _TWO_LETTERS.match(text, found.end() - 1):
                        best = found
        return best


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
def _starts(text: str) -> tuple[str, list[tuple[int, str, str]]]:
    """The folded text, and each place where a phrase could start, with the two keys to look under."""
    folded, starts = _fold(text), []
    for token in _TOKEN.finditer(text):
        at = token.start()
        starts.append((at, "#", "") if token[1] else (at, folded[at : at + 1], folded[at : at + 2]))
    return folded, starts


def _fold(text: str) -> str:
    """Lower case of the same length, with the letters that `re.IGNORECASE` takes for one made one."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "i").lower().replace("ı", "i").replace("ς", "σ")


@cache
def _key(opening: str) -> str:
    if opening[0] == "#" or opening[0].isdecimal():
        return "#"
    return _fold(opening[0] if opening[1:] in _WILDCARDS or opening[0] == "'" else opening)


@cache
def _clue(entry: str) -> str:
    """The longest stretch that any text with this entry must have."""
    return _fold(max(_WILDCARD.split(entry), key=len))


@cache
def _compiled(entry: str) -> re.Pattern[str]:
    return re.compile("".join(map(_spelled, entry)), re.IGNORECASE)


def _spelled(letter: str) -> str:
    return _WILDCARDS.get(letter) or re.escape(letter)
