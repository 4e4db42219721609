"""What a located element looked like, and the text that stood around it.

A redesign renames classes and moves wrappers, but mostly keeps the words. So beside Scrapling's description
of the element, a fingerprint holds its *places*: the runs before and after it on each sample.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.page import Element, Page
from cascade_cli.core.view import view_of

if TYPE_CHECKING:
    from pydantic import TypeAdapter

NEIGHBOURS = (3, 2, 1)
"""The weight of each run on one side of a place, nearest first."""
LONGEST_TEXT = 40
MOST_SAMPLES = 4
MOST_OTHERS = 16
MOST_SKIPPED = 60
AROUND = 12
TITLE = "<title>"

# Other attributes may hold a session's token, and this file is checked in.
_NAMING = ("class", "id", "itemprop", "data-testid", "data-test", "data-qa")
_NUMBER = re.compile(r"\d(?:[\d.,' ]*\d)?")


@dataclass(frozen=True, slots=True)
class Place:
    """Some runs and their neighbours, with every number written as 0."""

    before: tuple[str, ...]
    text: str
    after: tuple[str, ...]
    element: str
    below_title: int

    def fit(self, other: "Place") -> tuple[float, float]:
        """From 0 to 1, how much of what stood before this place, and after it, stands around the other."""
        return _side_fit(self.before, other.before), _side_fit(self.after, other.after)


@dataclass(frozen=True, slots=True)
class Described:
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
    element: Described
    places: tuple[Place, ...]
    others: tuple[Place, ...] = ()
    """For a price, where the other amounts stood. When the price is gone, they must not pass for it."""


def fingerprint(pages: Sequence[Page], key: str, locator: Locator) -> dict[str, Any] | None:
    """A `Note`'s fingerprint of what a locator finds on the samples. None if that is no element."""
    nodes, places, others = [], [], []
    for page in pages[:MOST_SAMPLES]:
        found = read_locator(page, key, locator)
        if found.claim is None or found.claim.node is None:
            continue
        node = found.amount.node if found.amount else found.claim.node
        nodes.append(node)
        places.append(place_of(page, node, found.amount.span if found.amount else None))
        if key == "price":
            span = view_of(page).runs.span(node)
            beside = view_of(page).tags_within(range(span.start - AROUND, span.stop + AROUND))
            shown = dict.fromkeys(each.amount for each in (*beside, *view_of(page).near_tags))
            amounts = [each for each in shown if each.value != found.claim.value][:MOST_OTHERS]
            others += [place_of(page, each.node, each.span) for each in amounts]
    if not nodes:
        return None
    return asdict(Fingerprint(_described(nodes[0]), _distinct(places), _distinct(others)[:MOST_OTHERS]))


def read_fingerprint(data: dict[str, Any] | None) -> Fingerprint | None:
    """A fingerprint is only a hint, so one that has been damaged counts as none."""
    try:
        known = _reader().validate_python(data)
    except ValueError:
        return None
    whole = all(each.before and each.after for each in (*known.places, *known.others))
    return known if known.places and whole else None


@cache
def _reader() -> "TypeAdapter[Fingerprint]":
    from pydantic import TypeAdapter

    return TypeAdapter(Fingerprint)


def place_of(page: Page, node: Element, span: range | None = None) -> Place:
    """The place of an element, or of some of its runs."""
    runs, title = view_of(page).runs, view_of(page).title
    span = runs.span(node) if span is None else span
    return Place(
        before=neighbours(page, span.start - 1, -1),
        text=" ".join(wording(page, index) for index in span[: len(NEIGHBOURS)])[:LONGEST_TEXT],
        after=neighbours(page, span.stop, +1),
        element=".".join([str(node.tag), *node.get("class", "").split()[:2]]),
        below_title=span.start - (runs.span(title).start if title is not None else 0),
    )


def neighbours(page: Page, start: int, step: int) -> tuple[str, ...]:
    """The nearest runs in one direction, less what comes and goes: other products and crossed-out prices."""
    runs, region = view_of(page).runs, view_of(page)

    def stays(node: Element) -> bool:
        return not (region.is_struck(node) or "tile" in region.places.of(node))

    near = (index for index in range(start, start + step * MOST_SKIPPED, step) if 0 <= index < len(runs))
    texts = (wording(page, index) for index in near if stays(runs.holder(index)))
    return tuple(islice(chain(texts, repeat("")), len(NEIGHBOURS)))


def wording(page: Page, index: int) -> str:
    """A run as it reads on any product's page."""
    runs, title = view_of(page).runs, view_of(page).title
    if not 0 <= index < len(runs):
        return ""
    if title is not None and index in runs.span(title):
        return TITLE
    return _NUMBER.sub("0", " ".join(runs.texts[index][: 3 * LONGEST_TEXT].split()))[:LONGEST_TEXT]


def naming_attributes(node: Element) -> dict[str, str]:
    return {name: value[:120] for name in _NAMING if (value := node.get(name, "").strip())}


def _described(node: Element) -> Described:
    path = [node, *node.iterancestors()]
    parent = path[:2][-1]
    return Described(
        tag=str(node.tag),
        attributes=naming_attributes(node),
        text=(node.text or "").strip()[:LONGEST_TEXT],
        path=tuple(str(each.tag) for each in reversed(path)),
        parent_name=str(parent.tag),
        parent_attribs=naming_attributes(parent),
    )


def _side_fit(known: Sequence[str], seen: Sequence[str]) -> float:
    """A neighbour that has only moved along counts for half."""
    marks = (1.0 if one == other else 0.5 * (one in seen) for one, other in zip(known, seen, strict=False))
    return sum(weight * mark for weight, mark in zip(NEIGHBOURS, marks, strict=False)) / sum(NEIGHBOURS)


def _distinct(places: Iterable[Place]) -> tuple[Place, ...]:
    return tuple({(each.before[0], each.text, each.after[0]): each for each in places}.values())
