"""From an example on one page to the locators that might find that field on any page, cheapest first."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values import same_value
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.labels import entry_of
from cascade_cli.learn.draft.prices import price_locators
from cascade_cli.learn.draft.selectors import (
    UNSCOPED,
    by_text_position,
    by_whole_path,
    containers,
    selectors,
)
from cascade_cli.learn.draft.wording import (
    ANY_LINE,
    CUT_OUT,
    LABELLED,
    by_column,
    by_icon,
    by_label,
    by_landmark,
    by_line,
    by_shape,
    cuts,
    framed,
)
from cascade_cli.learn.samples import PRICES, Example, Sample

IN_A_BLOB = 5.5
"""Below a generated name or a position, and above any other selector: a shown value is the shopper's."""
LABELLED_PRICE = 4.0
"""For a price by its label, which no other tool can follow."""
IN_THE_HEAD = 7.0
"""For a part of the <title>, which sites shorten and reword."""
NO_TITLE = 2.5
"""Added for a name that is read from a trail or a caption, where the page has a title."""
LATER_PLACE = 0.3
LATER_PLACE_OF_EXTRA = 1.0
"""One example is all that a custom field has, and far from the title the same words are a coincidence."""
A_LINK = 4.0
"""Added where a custom field is a link and the locator takes one value: authors and tags come in lists."""
A_LIST = 0.5
"""Added where a locator takes a list of what is no link."""
MOST_FOR_A_NODE = 14
LONGEST_LINE = 250

Proposal = tuple[float, Locator]

_IN_A_LIST = re.compile(r"(.+)\[\d+\]((?:\.\w+)?)")
_LABELLED_KEYS = ("sku", "gtin", "mpn", "brand", "availability", "stock_count", "review_count", "price")
_CONTAINER_TAGS = {"spec_table": ("table", "dl", "ul"), "breadcrumb": ("ol", "ul", "nav")}


def proposals(sample: Sample, key: str, example: Example) -> list[Proposal]:
    later = LATER_PLACE_OF_EXTRA if sample.has_no_reader(key) else LATER_PLACE
    found = [
        (round(cost + later * place, 3), locator)
        for place, claim in enumerate(sorted(example.claims, key=lambda claim: claim.source != "visible"))
        for cost, locator in _for_claim(sample, key, claim)
    ]
    return sorted(found, key=lambda each: each[0])


def _for_claim(sample: Sample, key: str, claim: Claim) -> Iterator[Proposal]:
    page, node, own = sample.page, claim.node, claim.locator
    if claim.source != "visible":
        yield from _in_blob(key, own) if own.blob and key not in _CONTAINER_TAGS else ()
        yield from _in_content(page, node) if key == "price" and node is not None else ()
    elif node is None:
        return
    elif node.tag == "title":
        yield from _in_head(page, claim.value) if sample.has_no_reader(key) else ()
    elif own.label:
        yield from (
            (cost * 0.5 + LABELLED, replace(own, css=css)) for cost, css in containers(page, node)[:3]
        )
    elif key in PRICES:
        for cost, locator in price_locators(page, key, node):
            yield cost, replace(own, css=locator.css, xpath=locator.xpath)
        for index in page.view.runs.span(node)[:2]:
            # Other sellers' offers have the same label, so one sought all over the page is worth less.
            for cost, locator in by_label(page, index):
                yield cost + LABELLED_PRICE + UNSCOPED * (locator.css or "").isalpha(), locator
    elif key in _CONTAINER_TAGS:
        for extra, box in enumerate(_containers_of(node)):
            yield from _selected(page, key, box, Locator(), 0.1 * extra)
    else:
        yield from _for_text(page, key, claim, node)
        yield from _by_neighbours(page, key, claim, node) if sample.has_no_reader(key) else ()


def _in_blob(key: str, locator: Locator) -> Iterator[Proposal]:
    yield IN_A_BLOB + 2 * bool(re.search(r"\[[1-9]", locator.path or "")), locator
    if key.startswith(EXTRA) and (entry := _IN_A_LIST.fullmatch(locator.path or "")):
        yield IN_A_BLOB - A_LIST, replace(locator, path=f"[{entry[1]}][]{entry[2]}", all=True)


def _in_content(page: Analysis, node: Element) -> Iterator[Proposal]:
    """A price in markup has an element too, where other tools can read it."""
    for cost, css in selectors(page, node, "price", most=2) if node.get("content") else ():
        yield IN_A_BLOB - 0.5 + 0.1 * cost, Locator(css=css, attr="content")


def _in_head(page: Analysis, value: str) -> Iterator[Proposal]:
    yield IN_THE_HEAD, Locator(css="head title")
    for number, pattern in enumerate([framed(page.parsed.title, value), *cuts(page.parsed.title, value)]):
        yield IN_THE_HEAD + 0.1 * number, Locator(css="head title", regex=pattern)


def _by_neighbours(page: Analysis, key: str, claim: Claim, node: Element) -> Iterator[Proposal]:
    """A field that only the map can read needs a locator even where its element has no name."""
    runs = page.view.runs
    if claim.locator != Locator():
        return
    yield from by_shape(page, node, claim.value)
    is_whole = same_value(key, visible_text(node), claim.value)
    for index in runs.span(node)[:1] if is_whole else _runs_with(page, node, claim.value):
        holder, line = runs.holder(index), " ".join(runs.texts[index].split())
        found = [*by_landmark(page, index, node if is_whole else holder), *by_icon(page, index)]
        found += by_column(page, node if is_whole else holder)
        if not is_whole and len(runs.span(holder)) > 1:
            found += [(cost, Locator(xpath=path)) for cost, path in by_text_position(page, index)]
        if key == "name":
            yield from by_label(page, index)
        patterns = list(cuts(line, claim.value)) if len(line) < LONGEST_LINE else []
        is_line = is_whole or same_value(key, line, claim.value)
        for cost, locator in found:
            if not locator.all:
                single = cost + A_LINK if _is_listed(key, holder) else cost
                yield from [(single, locator)] if is_line else ()
                yield from ((single + CUT_OUT, replace(locator, regex=pattern)) for pattern in patterns)
            elif is_line and key.startswith(EXTRA):
                yield cost + A_LIST if holder.tag == "span" else cost, locator


def _for_text(page: Analysis, key: str, claim: Claim, node: Element) -> Iterator[Proposal]:
    own, text = claim.locator, visible_text(node)
    if key == "name":  # a heading may hold a code or a subtitle too
        parts = (each for each in node.iterdescendants() if same_value(key, visible_text(each), claim.value))
        if not same_value(key, text, claim.value) and (part := next(parts, None)) is not None:
            node, text = part, claim.value
    is_elsewhere = (
        key == "name" and page.view.title is not None and not claim.shares_text_with(page.view.title)
    )
    for height, box in enumerate(_wrappers(page, node)):
        extra = 0.2 * height + A_LINK * (_is_listed(key, node) and height > 0) + NO_TITLE * is_elsewhere
        yield from _selected(page, key, box, own, extra)
    if own != Locator():
        return
    runs = page.view.runs
    is_text = key in ("name", "sku", "mpn", "brand", "category") or key.startswith(EXTRA)
    is_part = is_text and not same_value(key, text, claim.value)
    for index in _runs_with(page, node, claim.value) if is_part else runs.span(node)[:2]:
        if key in _LABELLED_KEYS or key.startswith(EXTRA):
            labelled = list(by_label(page, index))
            yield from _dearer(labelled, A_LINK * _is_listed(key, node))
            if key.startswith(EXTRA) and not is_part and entry_of(node) is not None:
                listed = ((cost, replace(locator, all=True)) for cost, locator in labelled)
                yield from _dearer(listed, A_LIST * (node.tag == "li"))
        if is_part:
            yield from _for_part(page, key, claim.value, index)
    for number, pattern in enumerate(cuts(text, claim.value) if is_part and len(text) < LONGEST_LINE else ()):
        yield from _selected(page, key, node, Locator(regex=pattern), CUT_OUT + 0.1 * number)


def _for_part(page: Analysis, key: str, value: str, index: int) -> Iterator[Proposal]:
    """The value shares its element with other text."""
    runs = page.view.runs
    line, node = " ".join(runs.texts[index].split()), runs.holder(index)
    if same_value(key, line, value) and len(runs.span(node)) > 1:
        for cost, locator in _selected(page, key, node, Locator(), 0.5):
            yield cost, replace(locator, css=f"{locator.css}::text")
        return
    yield from by_line(page, index, value)
    for cost, locator in by_label(page, index) if key != "name" else ():
        for number, pattern in enumerate(cuts(line.removeprefix(locator.label or "").lstrip(":： "), value)):
            yield (
                cost + CUT_OUT + 0.1 * number + ANY_LINE * (pattern[0] != "^"),
                replace(locator, regex=pattern),
            )


def _runs_with(page: Analysis, node: Element, value: str) -> list[int]:
    """The runs that hold the value or, if it takes several, begin it. One that is just the value comes first."""
    runs, wanted = page.view.runs, letters(value)
    texts = {at: letters(runs.texts[at]) for at in runs.span(node)}
    holding = sorted((at for at, text in texts.items() if wanted in text), key=lambda at: texts[at] != wanted)
    return (holding or [at for at, text in texts.items() if text and wanted.startswith(text)])[:2]


def _dearer(found: Iterable[Proposal], extra: float) -> Iterator[Proposal]:
    return ((cost + extra, locator) for cost, locator in found)


def _selected(
    page: Analysis, key: str, node: Element, refinements: Locator, extra: float
) -> Iterator[Proposal]:
    """A custom field may have several values, so a selector that also matches their like is offered too."""
    for cost, css in selectors(page, node, key, most=MOST_FOR_A_NODE):
        yield cost + extra + _is_listed(key, node), replace(refinements, css=css)
    yield from ((cost + extra, replace(refinements, css=css)) for cost, css in by_whole_path(node))
    if key.startswith(EXTRA) and refinements == Locator() and node.tag in ("a", "li", "span"):
        for cost, css in selectors(page, node, key, among_others=True)[:6]:
            yield cost + extra + A_LIST, replace(refinements, css=css, all=True)


def _is_listed(key: str, node: Element) -> bool:
    return key.startswith(EXTRA) and node.tag == "a"


def _wrappers(page: Analysis, node: Element) -> list[Element]:
    """The element, and those around it that hold nothing else."""
    runs = page.view.runs
    span = runs.span(node)
    return [node, *(box for box in islice(node.iterancestors(), 3) if span and runs.span(box) == span)]


def _containers_of(node: Element) -> list[Element]:
    """A claim may point at one row or step; the locator is for the whole."""
    lineage = [node, *node.iterancestors()][:5]
    if node.tag in ("a", "span", "li", "td", "tr", "dd"):
        lineage = [each for each in lineage[1:] if each.tag not in ("a", "span", "li", "tr", "tbody")]
    return lineage[:2]
