"""How well a page's word for a value fits a field's name and description. The words are in meanings.toml."""

import re
import tomllib
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

import regex

from cascade_cli.core.record import EXTRA

LONGEST_PHRASE = 3
WEBSITE = "website"

_OWNER = re.compile(r"(\w+)['’]s\b")
_JOINED = re.compile(r"[/&|]| and ")
_ABBREVIATION = re.compile(r"\(([A-Z]{2,6})\)")
_WORD = regex.compile(r"\p{Lu}{3,}s\b|\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}+(?!\p{Ll})|[\p{Lo}\p{Lm}\p{M}]+|\d+")
_SHAPES = {
    "phone": re.compile(r"(?=(?:\D*\d){9,15}\D*$)\+?\(?\d{1,5}(?:[ ()./-]{1,3}\d{1,8}){2,5}"),
    "email": re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
    WEBSITE: re.compile(r"(?:https?://|www\.)\S+"),
}
_BOUNDS = frozenset({"best", "worst", "max", "min", "average", "total"})
"""The best rating is the end of a scale, and no entry's own."""
_CODES: dict[tuple[str, ...], str] = {
    ("isbn", "13"): r"\b97[89](?:[ -]?\d){10}\b",
    ("isbn", "10"): r"(?<![\d-])\d(?:-?\d){8}-?[\dXx]\b",
}


class Fit(IntEnum):
    NONE = 0
    LOOSE = 1
    """They share a word, which makes the place worth showing to a model."""
    SHORTER = 2
    """"Date" for `start_date`."""
    LONGER = 3
    """"Office phone" for `phone`, or "Cook" for `cook_time`."""
    EXACT = 4


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a field asks for, as terms."""

    name: tuple[str, ...]
    described: tuple[str, ...]
    subject: frozenset[str]
    """What the page is about: "job" adds nothing to "job location"."""
    head: str
    """The noun of the name as it was typed: `date` in `date_posted`. Empty if a number narrows the name."""
    aliases: tuple[tuple[str, ...], ...] = ()
    """What the description offers beside the name: "the brand or maker". "New or used" lists values."""
    is_plural: bool = False

    @property
    def kind(self) -> Literal["name", "prose"] | None:
        """What the field's value must be, if its name tells."""
        vocabulary = _vocabulary()
        if self.name[-1] in vocabulary.names:
            return "name"
        is_counted = not {"count", "number", "total"}.isdisjoint(self.described)
        return "prose" if self.name[-1] in vocabulary.prose and not is_counted else None

    @property
    def code(self) -> str | None:
        """A pattern for the field's value, if it is a code of a known form."""
        return _CODES.get(self.name)

    @property
    def may_be_several(self) -> bool:
        return self.name[-1] in _vocabulary().several

    @property
    def is_vague(self) -> bool:
        return _vocabulary().vague.issuperset(self.name)

    def fit(self, text: str) -> Fit:
        """For a label, a class or a key.

        >>> meaning = meaning_of("extra.phone", "its phone number", "school")
        >>> [meaning.fit(text).name for text in ("Tel.", "schoolPhone", "Office phone", "Phone bill", "Fax")]
        ['EXACT', 'EXACT', 'LONGER', 'LOOSE', 'NONE']
        """
        return max(map(self._fit, [text, *_ABBREVIATION.findall(text)]))

    def _fit(self, text: str) -> Fit:
        own, name = terms_of(text), set(self.name)
        said = [term for term in own if term in name or term not in self.subject]
        known = name | set(self.described)
        if not said:
            return Fit.NONE
        if (
            name <= set(said) <= known
            or set(said) == set(self.described)
            or "".join(said) == "".join(self.name)
        ):
            return Fit.EXACT
        is_narrowed = name < set(said) and said[-1] == self.name[-1] and len(said) <= len(name) + 1
        is_narrowed = is_narrowed and not _JOINED.search(text)  # "Author / Publisher" labels two values
        is_the_gist = said == [term for term in self.name if term not in _vocabulary().vague]
        is_an_alias = tuple(said) in self.aliases
        if is_the_gist or is_an_alias or (is_narrowed and not self.is_vague and not is_about_others(text)):
            return Fit.LONGER
        if said == [self.head]:
            return Fit.SHORTER
        return Fit.NONE if {*known, self.head}.isdisjoint([*said, *_words(text)]) else Fit.LOOSE


@lru_cache(maxsize=256)
def meaning_of(key: str, about: str | None, kind: str) -> Meaning:
    """`key` is a template's key. In "the book's author", the book is the subject."""
    typed = _words(key.removeprefix(EXTRA))
    name = terms_of(key.removeprefix(EXTRA)) or typed or (key,)
    subject = frozenset(terms_of(" ".join([kind, *_OWNER.findall(about or "")])))
    described = tuple(term for term in terms_of(about or "") if term not in subject)
    nouns = [word for word in typed if not word.endswith("ed")]
    head = nouns[-1] if nouns and all(map(str.isalpha, typed)) else ""
    parts = map(terms_of, (about or "").split(" or "))
    either = tuple(tuple(term for term in part if term not in subject) for part in parts)
    if re.search(r"\bhow many\b", about or "", re.IGNORECASE):
        described += ("count",)
    is_plural = bool(typed) and key.casefold().endswith("s") and not typed[-1].endswith("s")
    return Meaning(name, described, subject, head, either if name in either else (), is_plural)


def calls_it(key: str, about: str | None, text: str) -> int:
    """Return how plainly a class, a label or a tag's word within a list's entry names one of its keys, from 0 to 2.

    >>> [calls_it("extra.author", None, text) for text in ("review-author", "userName", "author-town", "date")]
    [2, 2, 0, 0]
    """
    own, said = set(_words(key.removeprefix(EXTRA))), [word for word in _words(text) if word.isalpha()]
    alike = {word for group in _vocabulary().same_in_an_entry if own & group for word in group}
    if not _BOUNDS.isdisjoint(set(said) - own):
        return 0
    last = said[-2:] if said[-1:] in (["name"], ["value"]) else said[-1:]
    if (own | alike).isdisjoint(last) and meaning_of(key, about, "").fit(text) <= Fit.SHORTER:
        return 0
    return 1 if text.startswith("<") else 2


def words_for_tag(tag: str) -> list[str]:
    """Return what a tag says of its text, each word in angle brackets: a class says it more plainly."""
    return [f"<{word}>" for word in _vocabulary().tags.get(tag, "").split()]


def editions() -> str:
    """Return a pattern for the words of a book's format."""
    return f"(?i:{'|'.join(sorted(_vocabulary().editions))})"


@lru_cache(maxsize=8192)
def terms_of(text: str) -> tuple[str, ...]:
    """The words that carry meaning, in the singular, with one term for all that mean the same.

    >>> terms_of("Directed by:"), terms_of("lblWebSite"), terms_of("ISBN-13")
    (('director',), ('website',), ('isbn', '13'))
    """
    vocabulary, words, terms = _vocabulary(), _words(text), []
    words = vocabulary.alone.get(words, words)
    while words:
        phrases = (words[:length] for length in range(LONGEST_PHRASE, 0, -1))
        phrase = next((phrase for phrase in phrases if phrase in vocabulary.same), words[:1])
        terms.append(vocabulary.same.get(phrase, words[0]))
        words = words[len(phrase) :]
    return tuple(dict.fromkeys(term for term in terms if term not in vocabulary.filler))


def term_by_shape(value: str) -> str | None:
    """What a value is, if its form alone says so.

    >>> [term_by_shape(value) for value in ("(555) 010-2233", "11-23-2010", "www.college.example")]
    ['phone', None, 'website']
    """
    return next((term for term, shape in _SHAPES.items() if shape.fullmatch(value.strip()[:200])), None)


def is_about_others(text: str) -> bool:
    """Whether a label or key speaks of something else than the page's subject as it is now: "Former teams"."""
    return not _vocabulary().others.isdisjoint(_words(text))


def _words(text: str) -> tuple[str, ...]:
    return tuple(_singular(word.casefold()) for word in _WORD.findall(text[:200]))


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "us")):
        return word
    return word[:-3] + "y" if word.endswith("ies") and len(word) > 6 else word.removesuffix("s")


@dataclass(frozen=True, slots=True)
class _Vocabulary:
    filler: frozenset[str]
    vague: frozenset[str]
    others: frozenset[str]
    names: frozenset[str]
    prose: frozenset[str]
    several: frozenset[str]
    same: dict[tuple[str, ...], str]
    alone: dict[tuple[str, ...], tuple[str, ...]]
    editions: list[str]
    same_in_an_entry: list[set[str]]
    tags: dict[str, str]


@cache
def _vocabulary() -> _Vocabulary:
    listed = tomllib.loads((files("cascade_cli.learn") / "meanings.toml").read_text("utf-8"))
    meanings = [line.split(", ") for line in listed["same"]]
    same = {_words(phrase): phrases[0] for phrases in meanings for phrase in phrases}
    filler, vague, others, names, prose, several = (
        frozenset(map(_singular, listed[name].split()))
        for name in ("filler", "vague", "others", "names", "prose", "several")
    )
    alone = {_words(word): _words(meaning) for word, meaning in listed["alone"].items()}
    in_an_entry = [set(line.split()) for line in listed["same_in_an_entry"]]
    return _Vocabulary(
        filler,
        vague,
        others,
        names,
        prose,
        several,
        same,
        alone,
        listed["editions"].split(", "),
        in_an_entry,
        listed["tags"],
    )
