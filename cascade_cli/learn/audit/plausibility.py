"""How far a locator's values are from what one example leads us to expect, where no reader can say."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps.locate import elements_of, hits
from cascade_cli.core.values.names import letters
from cascade_cli.core.view.labels import labels_of
from cascade_cli.learn.audit.words import naming_words
from cascade_cli.learn.comparison import is_label, unlikeness
from cascade_cli.learn.meanings import Fit, meaning_of, terms_of
from cascade_cli.learn.samples import Example, Sample

UNLIKE = 8.0
"""For values that look nothing like the example: a few words on one page, and a date on another."""
SAME_EVERYWHERE = 4.0
"""For one value on every page, and twice with no label: a menu that lists the example's team does that."""
MISSING = 1.5
"""For each page with no value."""
UNTITLED = 2.0
"""For values that their pages' <title> lacks, where the example's has it."""
MIXED = 5.0
"""For a list that runs over several labels, or for values that have different labels on different pages."""
UNSEEN = 3.0
"""For an attribute, which may repeat the example by chance."""
LATE_IN_A_LIST = 2.0
"""For an example that is not its list's first entry, and thrice if that is no list of links."""
AT_ANY_DEPTH = 0.5
"""For a bare tag anywhere in a block: on another page, a writer's text may have one too."""
UNNAMED = 2.0
"""For a place that the page does not call by the field's words: one person may both write and direct."""

_BARE_DESCENDANT = re.compile(r"[^>+~] [a-z]+[2-6]?$")


def implausibility(
    key: str,
    about: str | None,
    locator: Locator,
    values: Mapping[Sample, Any],
    examples: Mapping[Sample, Example],
    samples: Sequence[Sample],
) -> float:
    """A cost, to add to the locator's own. `values` are what it reads on each sample."""
    lists = {sample: value if isinstance(value, list) else [value] for sample, value in values.items()}
    shown, example = next(iter(examples.items()))
    known = str(example.value)
    others = [str(item) for items in lists.values() for item in items if letters(str(item)) != letters(known)]
    firsts = {sample: letters(str(items[0])) for sample, items in lists.items()}
    untitled = [text not in letters(sample.page.parsed.title) for sample, text in firsts.items()]
    labels = _labels(locator, samples)
    meaning = meaning_of(key, about, shown.kind)
    words = [*labels, *naming_words(locator)]
    nodes = elements_of(shown.page, locator)
    is_heading = key == "name" and any(
        block.tag == "h1" for node in nodes for block in (node, *node.iterancestors("h1"))
    )
    is_constant = len(values) > 1 == len({str(value) for value in values.values()})
    is_late = locator.all and firsts.get(shown) != letters(known)
    return (
        UNLIKE * (fmean(unlikeness(known, other) for other in others) if others else 0.0)
        + SAME_EVERYWHERE * is_constant * (1 if locator.label or (labels and not locator.all) else 2)
        + MISSING * (len(samples) - len(values))
        + MIXED * (len(set(map(terms_of, labels))) > 1)
        + UNSEEN * bool(locator.attr)
        + UNTITLED * (fmean(untitled) if letters(known) in letters(shown.page.parsed.title) else 0.0)
        + MIXED * _end_alike(list(lists.values()))
        + LATE_IN_A_LIST * is_late * (1 if all(node.tag == "a" for node in nodes) else 3)
        + AT_ANY_DEPTH * bool(_BARE_DESCENDANT.search(locator.css or ""))
        + UNNAMED * (not is_heading and all(meaning.fit(text) <= Fit.LOOSE for text in words))
    )


def _end_alike(lists: Sequence[Sequence[object]]) -> bool:
    """Whether lists that differ all end on one entry, such as "See more"."""
    return len({items[-1] for items in lists}) == 1 < len({items[0] for items in lists})


def _labels(locator: Locator, samples: Sequence[Sample]) -> set[str]:
    """The template's labels on all that a locator matches."""
    pages, found = [sample.page for sample in samples], set[str]()
    for page in pages if not locator.label else ():
        runs = page.view.runs
        for hit in hits(page, locator):
            if hit.raw is None and hit.node is not None and (span := runs.span(hit.node)):
                found.update(label for label in labels_of(runs, span.start) if is_label(label, pages))
    return found
