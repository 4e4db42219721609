"""Pages of one site, compared: what stays the same is the template, and what varies is data."""

from collections.abc import Sequence
from itertools import islice, takewhile
from math import log2

from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view.elements import lineage
from cascade_cli.learn import names
from cascade_cli.learn.cache import per_sample

NEARLY_ALL = 0.8
"""The share of pages that have a template's words. Two books in three may have one author."""
PLACE_DEPTH = 4
PEERS = 8
"""How many runs away the labels of neighbouring rows may be."""
SAME_LAYOUT = 0.45
"""The share of their places that two pages of one template have in common, at the least."""
FEWEST_LABELS = 3

AncestorPath = tuple[str, ...]


def wording(text: str) -> str:
    """A text as it is compared between pages."""
    return " ".join(text.replace("：", ":").casefold().split()).strip(":, ")


def is_template(text: str, pages: Sequence[Analysis]) -> bool:
    """Whether the pages all have this text, as a run or before a colon. One page alone cannot tell."""
    words = wording(text)
    return len(pages) > 1 and sum(words in _wordings(page) for page in pages) >= NEARLY_ALL * len(pages)


def is_label(text: str, pages: Sequence[Analysis]) -> bool:
    """Whether a text is the template's word for a value, and not itself one page's value.

    A label comes and goes with its field, so one that some pages lack counts if it is set out as labels are.
    """
    if 0 < sum(wording(page.view.title_text) == wording(text) for page in pages) < len(pages):
        return False  # the others have it too, if they recommend that page
    if len(pages) < 2 or is_template(text, pages):
        return True
    seen = ((page, index) for page in pages for index in _wordings(page).get(wording(text), ()))
    return any(is_marked(page, index) or has_peers(page, index, pages) for page, index in islice(seen, 12))


def is_marked(page: Analysis, index: int) -> bool:
    """Whether a run is a label by its colon or its tag."""
    runs = page.view.runs
    following = runs.texts[index + 1] if index + 1 < len(runs) else ""
    has_colon = runs.texts[index].endswith((":", "：")) or following.startswith((":", "："))
    return has_colon or any(node.tag in ("th", "dt") for node in islice(lineage(runs.holder(index)), 2))


def ancestor_path(node: Element) -> AncestorPath:
    """An element and its nearest ancestors, by the names that they have on any page of the template."""
    return tuple(map(_step, islice(lineage(node), PLACE_DEPTH)))


def has_same_layout(page: Analysis, other: Analysis) -> bool:
    """Whether one template wrote both: they have most places in common or, if writers style them, most labels."""
    places, other_places, labels = _places(page), _places(other), _labels(page)
    shared = len(labels & _labels(other))
    has_same_labels = shared >= FEWEST_LABELS and 2 * shared > len(labels)
    return has_same_labels or len(places & other_places) >= SAME_LAYOUT * len(places | other_places)


def shared_start(lines: Sequence[Sequence[str]]) -> list[str]:
    """The words that all the lines begin with."""
    columns = takewhile(lambda words: len(set(words)) == 1, zip(*lines, strict=False))
    return [words[0] for words in columns]


def unlikeness(value: str, other: str) -> float:
    """From 0 to 1, how far two texts are from looking like values of one field.

    >>> unlikeness("(555) 010-2233", "555-010-9876") < 0.1 < 0.7 < unlikeness("$9,970", "Ask a dealer")
    True
    """
    shares = [sum(map(str.isdigit, text)) / max(sum(map(str.isalnum, text)), 1) for text in (value, other)]
    doublings = abs(log2((len(value) + 4) / (len(other) + 4)))
    marks = sum((mark in value) != (mark in other) for mark in "@$€£%/")
    return min(abs(shares[0] - shares[1]) + 0.3 * max(doublings - 1, 0) + 0.15 * marks, 1.0)


@per_sample
def _wordings(page: Analysis) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for index, text in enumerate(page.view.runs.texts):
        words = wording(text[:300])
        for part in {words, words.partition(":")[0].strip()}:
            found.setdefault(part, []).append(index)
    return found


def has_peers(page: Analysis, index: int, pages: Sequence[Analysis]) -> bool:
    """Whether a neighbouring row begins with the template's words, just as this one begins with the run."""
    runs = page.view.runs

    def form(at: int) -> tuple[AncestorPath, bool, bool]:
        holder = runs.holder(at)
        rows = (runs.span(node) for node in islice(lineage(holder), 3))
        row = next((span for span in rows if len(span) > 1), range(0))
        return ancestor_path(holder), ":" in wording(runs.texts[at]), row.start == at and len(row) <= 3

    own = _, has_colon, opens_pair = form(index)
    near = (at for at in range(max(index - PEERS, 0), min(index + PEERS + 1, len(runs))) if at != index)
    return (has_colon or opens_pair) and any(
        form(at) == own and is_template(wording(runs.texts[at]).partition(":")[0], pages) for at in near
    )


@per_sample
def _places(page: Analysis) -> frozenset[AncestorPath]:
    """A menu's many links are one place, so the content weighs most."""
    runs = page.view.runs
    holders = {runs.holder(index) for index in range(len(runs))}
    return frozenset(ancestor_path(node)[:2] for node in holders)


@per_sample
def _labels(page: Analysis) -> frozenset[str]:
    runs = page.view.runs
    marked = (at for at in range(len(runs)) if is_marked(page, at))
    return frozenset(wording(runs.texts[at]) for at in marked if not page.view.is_foreign(runs.holder(at)))


def _step(node: Element) -> str:
    given = (node.get("itemprop", ""), *node.get("class", "").split()[:3], node.get("id", ""))
    lasting = (name for name in given if name and names.cost_of(name, frozenset()) < names.GENERATED)
    return f"{node.tag!s}.{next(lasting, '')}"
