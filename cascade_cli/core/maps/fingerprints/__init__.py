"""What a located element looked like, and the text that stood around it.

A redesign renames classes and moves wrappers, but mostly keeps the words. So beside Scrapling's description
of the element, a fingerprint holds its *places*: the runs before and after it on each sample.
`contexts` finds those on another page, and `leftovers` tells a price from the amounts that outlast it.
"""

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from cascade_cli.core.maps import Note

if TYPE_CHECKING:
    from pydantic import TypeAdapter

VERSION = 3
"""Version 2 had no `markup`. Version 1 also had no `lineage` or `runs`, and ended a list at its first entry."""


@dataclass(frozen=True, slots=True)
class TextContext:
    """Some runs and their neighbours, nearest first, with every number written as 0."""

    before: tuple[str, ...]
    text: str
    after: tuple[str, ...]
    """Empty if they are not known."""
    element: str
    below_title: int
    runs: int = 0
    """How many it spans; 0 if that is not known."""
    is_former: bool = False
    """Whether it is that of a price from before a sale."""
    markup: str = ""
    """As `markup_of` gives it; empty if that is not known."""

    @property
    def classes(self) -> str:
        return self.element.partition(".")[2]


@dataclass(frozen=True, slots=True)
class ScraplingElement:
    """An element in the form that Scrapling relocates."""

    tag: str
    attributes: dict[str, str]
    text: str
    path: tuple[str, ...]
    parent_name: str
    parent_attribs: dict[str, str]
    parent_text: str = ""


@dataclass(frozen=True, slots=True)
class Fingerprint:
    element: ScraplingElement
    places: tuple[TextContext, ...]
    others: tuple[TextContext, ...] = ()
    """For a price, where the other amounts stood. When the price is gone, they must not pass for it."""
    lineage: tuple[str, ...] = ()
    """For the element and each ancestor, whether it has one child or more, then its id and classes: "2 #a .b"."""

    def stored(self) -> dict[str, Any]:
        """Return it as a `Note` keeps it."""
        return asdict(self) | {"version": VERSION}


def read_fingerprint(note: Note | None) -> Fingerprint | None:
    """Return a note's fingerprint. It is only a hint, so a damaged one or a later version counts as none."""
    if note is None or note.fingerprint is None:
        return None
    try:
        known, version = _reader().validate_python(note.fingerprint), note.fingerprint.get("version", 1)
    except ValueError:
        return None
    is_whole = known.places and all(place.before and place.after for place in (*known.places, *known.others))
    if version == 1 and note.locator.all:
        known = replace(known, places=tuple(replace(place, after=()) for place in known.places))
    return known if is_whole and version in range(1, VERSION + 1) else None


@cache
def _reader() -> "TypeAdapter[Fingerprint]":
    from pydantic import TypeAdapter

    return TypeAdapter(Fingerprint)
