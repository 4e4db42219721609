"""What a located element looked like, and the text that stood around it.

A redesign renames classes and moves wrappers, but mostly keeps the words. So beside Scrapling's description
of the element, a fingerprint holds its *places*: the runs before and after it on each sample.

The stored form is version 2. `read_fingerprint` converts version 1.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import Note
from cascade_cli.core.maps.locate import Found, hits, read_locator
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view import Place, PriceTag
from cascade_cli.learn.cache import per_sample

if TYPE_CHECKING:
    from pydantic import TypeAdapter

VERSION = 2
NEIGHBOURS = 8
RUNS_IN_A_TEXT = 3
LONGEST_TEXT = 40
MOST_SAMPLES = 4
MOST_OTHERS = 20
MOST_RIVALS = 3
MOST_ANCESTORS = 12
MOST_CLASSES = 6
MOST_SKIPPED = 60
AROUND = 12
TITLE = "<title>"
CROSSING_OUT = ("s", "del", "strike")

# Other attributes may hold a session's token, and this file is checked in.
_NAMING = ("class", "id", "itemprop", "data-testid", "data-test", "data-qa")
_NUMBER = re.compile(r"\d(?:[\d.,' ]*\d)?")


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
    """The element and its ancestors, as `lineage_of` gives them."""


def fingerprint(pages: Sequence[Analysis], key: str, locator: Locator) -> dict[str, Any] | None:
    """A `Note`'s fingerprint of what a locator finds on the samples. None if that is no element."""
    nodes, places = [], []
    others: list[tuple[int, TextContext]] = []
    for page in pages[:MOST_SAMPLES]:
        found = read_locator(page, key, locator)
        if found.claim is None or found.claim.node is None:
            continue
        node = found.amount.node if found.amount else found.claim.node
        span = _span_of(page, locator, found, node)
        nodes.append(node)
        places.append(context_of(page, node, span, locator.attr))
        if key == "price":
            tags = _other_tags(page, span, found.claim.value)
            others += enumerate(
                replace(context_of(page, tag.node, tag.span), is_former=tag.is_former) for tag in tags
            )
    if not nodes:
        return None
    nearest = _distinct(place for _, place in sorted(others, key=lambda ranked: ranked[0]))
    others_places, lineage = nearest[:MOST_OTHERS], lineage_of(nodes[0])
    return asdict(Fingerprint(_described(nodes[0]), _distinct(places), others_places, lineage)) | {
        "version": VERSION
    }


def read_fingerprint(note: Note | None) -> Fingerprint | None:
    """Return a note's fingerprint. It is only a hint, so a damaged one or a later version counts as none."""
    if note is None or note.fingerprint is None:
        return None
    try:
        known, version = _reader().validate_python(note.fingerprint), note.fingerprint.get("version", 1)
    except ValueError:
        return None
    is_whole = known.places and all(place.before and place.after for place in (*known.places, *known.others))
    if version == 1 and note.locator.all:  # it ended a list at the first entry
        known = replace(known, places=tuple(replace(place, after=()) for place in known.places))
    return known if is_whole and version in (1, VERSION) else None


@cache
def _reader() -> "TypeAdapter[Fingerprint]":
    from pydantic import TypeAdapter

    return TypeAdapter(Fingerprint)


def context_of(page: Analysis, node: Element, span: range, attr: str | None = None) -> TextContext:
    """The place of some of an element's runs. With `attr`, the value is that attribute's."""
    runs, title = page.view.runs, page.view.title
    text = " ".join(wordings(page)[span.start : span.stop][:RUNS_IN_A_TEXT])
    return TextContext(
        before=neighbours(page, span.start - 1, -1, NEIGHBOURS),
        text=_folder(node.get(attr.lower(), "")) if attr else text[:LONGEST_TEXT],
        after=neighbours(page, span.stop, +1, NEIGHBOURS),
        element=".".join([str(node.tag), *node.get("class", "").split()[:2]]),
        below_title=span.start - (runs.span(title).start if title is not None else 0),
        runs=len(span),
    )


def neighbours(page: Analysis, start: int, step: int, count: int) -> tuple[str, ...]:
    """The nearest runs in one direction, less what comes and goes: other products and crossed-out prices."""
    texts = wordings(page)
    near = (index for index in range(start, start + step * MOST_SKIPPED, step) if 0 <= index < len(texts))
    return tuple(islice(chain((texts[index] for index in near if _stays(page, index)), repeat("")), count))


@per_sample
def wordings(page: Analysis) -> list[str]:
    """Each run as it reads on any product's page."""
    runs, title = page.view.runs, page.view.title
    titled = runs.span(title) if title is not None else range(0)
    return [TITLE if index in titled else _masked(text) for index, text in enumerate(runs.texts)]


def naming_attributes(node: Element) -> dict[str, str]:
    return {name: value[:120] for name in _NAMING if (value := node.get(name, "").strip())}


def lineage_of(node: Element, count: int = MOST_ANCESTORS) -> tuple[str, ...]:
    """For an element and each ancestor, whether it has one child or more, and then its id and classes: "2 #a .b"."""
    return tuple(
        " ".join(
            [
                str(min(len(block), 2)),
                *(f"#{name}" for name in block.get("id", "").split()[:1]),
                *(f".{name}" for name in block.get("class", "").split()[:MOST_CLASSES]),
            ]
        )
        for block in islice((node, *node.iterancestors()), count)
    )


def span_of_list(page: Analysis, locator: Locator) -> range:
    """The runs from a list's first entry to its last."""
    spans = [page.view.runs.span(hit.node) for hit in hits(page, locator) if hit.node is not None]
    return range(spans[0].start, spans[-1].stop) if spans else range(0)


def _span_of(page: Analysis, locator: Locator, found: Found, node: Element) -> range:
    """The runs of a value, which may be one line of its element."""
    assert found.claim
    if found.amount:
        return found.amount.span
    if locator.all:
        return span_of_list(page, locator)
    runs, value = page.view.runs, str(found.claim.value)
    lines = (index for index in runs.span(node) if value in " ".join(runs.texts[index].split()))
    line = None if locator.attr else next(lines, None)
    return runs.span(node) if line is None else range(line, line + 1)


def _other_tags(page: Analysis, span: range, price: object) -> Iterator[PriceTag]:
    """The amounts beside the price, those that would win without it, and the rest of those near the title."""
    view = page.view
    beside = view.tags_within(range(span.start - AROUND, span.stop + AROUND))
    beside.sort(key=lambda tag: abs(tag.span.start - span.start))
    rivals = [tag for tag in page.ranked_tags if tag.value != price][:MOST_RIVALS]
    tags = {tag.amount: tag for tag in (*beside[:5], *rivals, *beside, *view.near_tags) if tag.value != price}
    return islice((tag for tag in tags.values() if not _is_crossed_out(page, tag.span.start)), MOST_OTHERS)


def _stays(page: Analysis, index: int) -> bool:
    known, view = _staying(page), page.view
    if index not in known:
        known[index] = not (
            _is_crossed_out(page, index) or Place.TILE in view.places.of(view.runs.holder(index))
        )
    return known[index]


def _is_crossed_out(page: Analysis, index: int) -> bool:
    """By its markup. A price that only a class crosses out will look like any other once that is renamed."""
    runs = page.view.runs
    blocks = runs.path(runs.holder(index))[-6:]
    return any(node.tag in CROSSING_OUT or "line-through" in node.get("style", "") for node in blocks)


@per_sample
def _staying(page: Analysis) -> dict[int, bool]:
    return {}


def _masked(text: str) -> str:
    return _NUMBER.sub("0", " ".join(text[: 3 * LONGEST_TEXT].split()))[:LONGEST_TEXT]


def _folder(address: str) -> str:
    """What the addresses in a gallery have in common. A query may hold a token."""
    return _masked(address.partition("?")[0].rpartition("/")[0])


def _described(node: Element) -> ScraplingElement:
    path = [node, *node.iterancestors()]
    parent = path[:2][-1]
    return ScraplingElement(
        tag=str(node.tag),
        attributes=naming_attributes(node),
        text=(node.text or "").strip()[:LONGEST_TEXT],
        path=tuple(str(block.tag) for block in reversed(path)),
        parent_name=str(parent.tag),
        parent_attribs=naming_attributes(parent),
    )


def _distinct(places: Iterable[TextContext]) -> tuple[TextContext, ...]:
    return tuple({(place.before[:2], place.text, place.after[:2]): place for place in places}.values())
