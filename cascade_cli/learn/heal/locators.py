"""New locators for relocated values: those that would rather fail than misread.

A draft takes the cheapest selector, and after a redesign that is often a bare tag, since every name is generated.
But `.x7f2a span` reads the next amount when the price is missing, where the price's own class reads nothing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice
from math import log2

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps.locate import hits
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element, column
from cascade_cli.core.pipeline import Analysis
from cascade_cli.learn import names
from cascade_cli.learn.audit.checks import audit_locator
from cascade_cli.learn.cache import per_sample
from cascade_cli.learn.draft.fields import Drafted, draft_field
from cascade_cli.learn.draft.proposals import RUNS_IN_A_PRICE_BOX
from cascade_cli.learn.draft.selectors import first_of, names_in
from cascade_cli.learn.fingerprints import (
    MOST_ANCESTORS,
    Fingerprint,
    lineage_of,
    naming_attributes,
    span_of_list,
)
from cascade_cli.learn.heal.candidates import is_peer
from cascade_cli.learn.heal.likeness import fit_of
from cascade_cli.learn.samples import PRICES, Example, Sample

MOST_SCOPES = 8
MOST_NAMES = 4
MOST_TRIED = 120
UNSCOPED = 3.0
BARE_TAG = 5.0
"""For a step that goes by its tag, as a child of a named element."""
WRAPPER = 0.3
NAMED_OTHERWISE = 1.0
"""For a wrapper that is not named as the old element was. The map held on other pages by that one."""
LATER_CLASS = 0.4
"""An element's first class says what it is, and later ones often what state it is in."""

_NAME = re.compile(r"[.#]-?[A-Za-z_][A-Za-z\d_-]*")

Examples = Mapping[Sample, Example]


def new_locator(
    key: str, old: Locator, known: Fingerprint | None, examples: Examples, samples: Sequence[Sample]
) -> Drafted:
    """A locator that gives each example and passes the audits: by names if it can, else as a draft has it."""
    first = {sample: replace(example, claims=example.claims[:1]) for sample, example in examples.items()}
    named = (
        locator for locator in _named(key, old, known, first) if _passes(key, locator, samples, examples)
    )
    if old.all and not any(example.claims[0].locator.blob for example in examples.values()):
        whole = _whole_list(list(named), known, first)
        return Drafted(whole) if whole else _drafted(key, old, first, examples, samples)
    found = next(named, None)
    return Drafted(found) if found else _drafted(key, old, first, examples, samples)


def _drafted(
    key: str, old: Locator, first: Examples, examples: Examples, samples: Sequence[Sample]
) -> Drafted:
    drafted = draft_field(key, first, samples)
    if not drafted.locator and first != examples:  # a page may show its value in several places
        drafted = draft_field(key, examples, samples)
    if not drafted.locator:
        return drafted
    return Drafted(replace(drafted.locator, about=old.about, all=drafted.locator.all or old.all))


def _passes(key: str, locator: Locator, samples: Sequence[Sample], examples: Examples) -> bool:
    audited = audit_locator(key, locator, samples, examples)
    return not audited.findings and audited.values.keys() >= examples.keys()


def _named(key: str, old: Locator, known: Fingerprint | None, examples: Examples) -> Iterator[Locator]:
    """Selectors that end in a name, or in children of a named element, best first."""
    costs: dict[Locator, float] = {}
    for sample, example in islice(examples.items(), 3):
        claim = example.claims[0]
        if claim.source == "visible" and claim.node is not None and not claim.locator.label:
            own = replace(claim.locator, about=old.about, all=old.all)
            for cost, css in _selectors(
                sample.page, key, old, _boxes(sample.page, key, old, known, claim.node)
            ):
                costs[replace(own, css=css)] = min(cost, costs.get(replace(own, css=css), cost))
            if known and (same := _translated(old, _renamings(known, claim.node))):
                costs[replace(own, css=same.css, xpath=same.xpath)] = 0
                if inner := _narrowed(same, claim.node):
                    costs[replace(own, css=None, xpath=inner)] = UNSCOPED
    ranked = sorted(costs, key=costs.__getitem__)
    found = (
        locator
        for locator in ranked
        if not locator.css or all(select(sample.page.parsed, locator.css) for sample in examples)
    )
    return islice(found, MOST_TRIED)


def _translated(old: Locator, renamed: Mapping[str, str]) -> Locator | None:
    """The old selector in the new names, if it ends in a name and each of its names has a successor.

    A few pages cannot show which of several new names every product has, but the old selector held on them all.
    """
    if first := next((name for name in renamed if name[0] == "." and first_of(name[1:]) == old.xpath), None):
        return Locator(xpath=first_of(renamed[first][1:]))
    css = old.css or ""
    is_named = bool(_NAME.search(css.rpartition(" ")[2])) and not set(css) & set(",:[")
    if not is_named or not renamed.keys() >= set(_NAME.findall(css)):
        return None
    return Locator(css=_NAME.sub(lambda name: renamed[name[0]], css))


def _narrowed(first: Locator, node: Element) -> str | None:
    """The XPath of an element in the first of several boxes, for a value that only its class told from the rest."""
    name = "".join(node.get("class", "").split()[:1])
    if not (first.xpath and _NAME.fullmatch(f".{name}")):
        return None
    return first.xpath + first_of(name).removeprefix("(").removesuffix(")[1]")


def _renamings(known: Fingerprint, node: Element) -> dict[str, str]:
    """For each old class or id of an element and its ancestors, the one that now stands in its position."""
    old, new = (
        [block.split() for block in lineage]
        for lineage in (known.lineage, lineage_of(node, 2 * MOST_ANCESTORS))
    )
    before, after = ([tuple(name[0] for name in block) for block in lineage] for lineage in (old, new))
    aligned = SequenceMatcher(None, before, after, autojunk=False)
    renamed: dict[str, str] = {}
    for _, start, stop, new_start, new_stop in aligned.get_opcodes():
        for was, now in zip(old[start:stop], new[new_start:new_stop], strict=False):
            pairs = zip(was[1:], now[1:], strict=False)
            renamed = {
                one: other for one, other in pairs if one[0] == other[0] and _NAME.fullmatch(other)
            } | renamed
    return renamed


def _selectors(
    page: Analysis, key: str, old: Locator, boxes: Iterable[tuple[float, Element]]
) -> Iterator[tuple[float, str]]:
    kept_scope = (old.css or "").rpartition(" ")[0].rstrip(" >")
    for extra, box in boxes:
        for cost, css, top in _own_steps(page, key, old, box):
            cost += extra
            yield cost + UNSCOPED * (not css.startswith(("#", "h1"))), css
            if kept_scope and "," not in kept_scope:
                yield cost, f"{kept_scope} {css}"
            scopes = (block for block in top.iterancestors() if block.tag not in ("html", "body"))
            for height, block in enumerate(islice(filter(_is_named, scopes), MOST_SCOPES)):
                for scope_cost, scope in _steps(page, "", block)[:2]:
                    yield cost + 0.3 * scope_cost + 0.15 * height, f"{scope} {css}"
                    if block is top.getparent():
                        yield cost + 0.3 * scope_cost + 0.5, f"{scope} > {css}"


def _own_steps(page: Analysis, key: str, old: Locator, node: Element) -> Iterator[tuple[float, str, Element]]:
    """Each way to name an element without its scope, and the topmost element that it takes."""
    if node.tag == "h1":
        yield 0.0 if (old.css or "").endswith("h1") else names.LAYOUT, "h1", node
    yield from ((cost, css, node) for cost, css in _steps(page, key, node, is_listed=old.all))
    tags: list[str] = []
    for block in islice((node, *node.iterancestors()), 4):
        if tags and _is_named(block):
            for cost, css in _steps(page, "", block, is_listed=old.all)[:2]:
                yield cost + BARE_TAG, " > ".join([css, *reversed(tags)]), block
            return
        tags.append(str(block.tag) if str(block.tag).isalnum() else "*")


def _steps(page: Analysis, key: str, node: Element, *, is_listed: bool = False) -> list[tuple[float, str]]:
    """An element's names, best first. One that many elements share says little more than a tag does."""
    steps = []
    for rank, (css, name, extra) in enumerate(islice(names_in(node), 3 * MOST_NAMES)):
        cost = names.cost_of(name, names.cues_for(key))
        cost = min(cost, names.LAYOUT) if cost < names.STATE + names.CUE else cost
        shared = 0 if is_listed else 0.5 * log2(_uses(page)[css] or 1)
        steps.append((cost + extra + shared + LATER_CLASS * min(rank, 3), css))
    return sorted(steps)[:MOST_NAMES]


@per_sample
def _uses(page: Analysis) -> Counter[str]:
    """How many elements have each class."""
    return Counter(
        f".{name}" for classes in column(page.parsed.elements, "class") for name in classes.split()
    )


def _is_named(node: Element) -> bool:
    return next(names_in(node), None) is not None


def _boxes(
    page: Analysis, key: str, old: Locator, known: Fingerprint | None, node: Element
) -> Iterator[tuple[float, Element]]:
    """The element and those that hold little else. A sale changes what is in a price's box and leaves the box,
    so a box is preferred, unless the old selector named the amount itself.
    """
    view = page.view
    own = view.runs.span(node)
    boxes = [node]
    for block in () if old.attr else islice(node.iterancestors(), 5):
        span = view.runs.span(block)
        is_price_box = key in PRICES and len(span) <= RUNS_IN_A_PRICE_BOX and view.start not in span
        if block.tag == "body" or not ((own and span == own) or is_price_box):
            break
        boxes.append(block)
    old_names = " ".join(known.element.attributes.values()).split() if known else []
    was_itself = any(name[1:] in old_names for name in _NAME.findall((old.css or "").rpartition(" ")[2]))
    for height, box in enumerate(boxes):
        if key in PRICES:
            is_tight = view.runs.span(box) == own
            yield 1.0 + height * (NAMED_OTHERWISE if was_itself else -WRAPPER if is_tight else 0), box
        else:
            is_as_before = known and _outline(known.element.attributes) == _outline(naming_attributes(box))
            yield WRAPPER * height + (0 if is_as_before else NAMED_OTHERWISE), box


def _outline(attributes: Mapping[str, str]) -> dict[str, int]:
    """How many names of each kind an element has, which renaming them leaves alone."""
    return {kind: len(value.split()) for kind, value in attributes.items()}


def _whole_list(locators: Sequence[Locator], known: Fingerprint | None, examples: Examples) -> Locator | None:
    """The locator whose entries are all alike, end where the old list ended, and are the most."""
    worth = {}
    for locator in locators:
        count, fit = 0, 0.0
        for sample, example in examples.items():
            page, first = sample.page, example.claims[0].node
            nodes = [hit.node for hit in hits(page, locator) if hit.node is not None]
            if first is None or not nodes or not all(is_peer(page, nodes[0], node) for node in nodes[1:]):
                break
            span = span_of_list(page, locator)
            sides = [fit_of(page, span, place) for place in known.places] if known else []
            fit += max((side.whole for side in sides), default=0)
            count += len(nodes)
        else:
            worth[locator] = (round(fit, 1), count)
    return max(worth, key=worth.__getitem__, default=None)
