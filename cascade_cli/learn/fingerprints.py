"""Takes the fingerprint of what a locator finds on the sample pages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps.fingerprints import Fingerprint, ScraplingElement, TextContext
from cascade_cli.core.maps.fingerprints.contexts import LONGEST_TEXT, Contexts
from cascade_cli.core.maps.locate import Found, elements_of, read_locator
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view import PriceCandidate
from cascade_cli.learn.cache import per_sample

MOST_SAMPLES = 4
MOST_OTHERS = 20
MOST_RIVALS = 3
MOST_ANCESTORS = 12
MOST_CLASSES = 6
AROUND = 12

# Other attributes may hold a session's token, and this file is checked in.
_NAMING = ("class", "id", "itemprop", "data-testid", "data-test", "data-qa")


@per_sample
def contexts_of(page: Analysis) -> Contexts:
    return Contexts(page.view)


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
        places.append(contexts_of(page).of(node, span, locator.attr))
        if key == "price":
            tags = _other_tags(page, span, found.claim.value)
            others += enumerate(
                replace(contexts_of(page).of(tag.node, tag.span), is_former=tag.is_former) for tag in tags
            )
    if not nodes:
        return None
    nearest = _distinct(place for _, place in sorted(others, key=lambda ranked: ranked[0]))
    others_places, lineage = nearest[:MOST_OTHERS], lineage_of(nodes[0])
    return Fingerprint(_described(nodes[0]), _distinct(places), others_places, lineage).stored()


def naming_attributes(node: Element) -> dict[str, str]:
    return {name: value[:120] for name in _NAMING if (value := node.get(name, "").strip())}


def lineage_of(node: Element, count: int = MOST_ANCESTORS) -> tuple[str, ...]:
    """Return an element and its ancestors as a fingerprint's `lineage` has them."""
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
    spans = [page.view.runs.span(node) for node in elements_of(page, locator)]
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


def _other_tags(page: Analysis, span: range, price: object) -> Iterator[PriceCandidate]:
    """The amounts beside the price, those that would win without it, and the rest of those near the title."""
    view = page.view
    beside = view.tags_within(range(span.start - AROUND, span.stop + AROUND))
    beside.sort(key=lambda tag: abs(tag.span.start - span.start))
    rivals = [tag for tag in page.ranked_tags if tag.value != price][:MOST_RIVALS]
    tags = {tag.amount: tag for tag in (*beside[:5], *rivals, *beside, *view.near_tags) if tag.value != price}
    return islice(
        (tag for tag in tags.values() if not contexts_of(page).is_crossed_out(tag.span.start)), MOST_OTHERS
    )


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
    return tuple(
        {(place.before[:2], place.text, place.after[:2], place.markup): place for place in places}.values()
    )
