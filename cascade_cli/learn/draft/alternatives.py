"""A price whose element differs between pages, as in a sale, gets a few selectors that are tried in order."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from cascade_cli.core.claims import Locator
from cascade_cli.learn.comparison import has_same_layout
from cascade_cli.learn.draft.prices import BOX, looseness, sale_box
from cascade_cli.learn.draft.proposals import Proposal
from cascade_cli.learn.draft.selectors import POSITION, selectors
from cascade_cli.learn.samples import Example, Sample

MOST_ALTERNATIVES = 3
AN_ALTERNATIVE = 1.0

_NUMBERED = re.compile(r"[.#][\w-]*\d")


def with_alternatives(ranked: Sequence[Proposal], examples: Mapping[Sample, Example]) -> Sequence[Proposal]:
    """Return the proposals, with one more if several of them in turn point right at each page's price."""
    left, chosen = dict(examples), list[Proposal]()
    while left and len(chosen) < MOST_ALTERNATIVES:
        # Where a sale keeps the regular price's element, the sale's must be tried first.
        first = max(left, key=lambda sample: "regular_price" in sample.reading.choices)
        fitting = ((each, _served(each, left)) for each in ranked if each[1].css or each[1].xpath)
        best, served = next(((each, served) for each, served in fitting if first in served), (None, []))
        if best is None:
            break
        chosen.append(best)
        left = {sample: example for sample, example in left.items() if sample not in served}
    pages = [sample.page for sample in examples]
    if left or len(chosen) < 2 or not all(has_same_layout(pages[0], page) for page in pages[1:]):
        return ranked  # another layout needs a template of its own, since its other fields differ too
    costs, locators = zip(*chosen, strict=True)
    in_turn = (max(costs) + AN_ALTERNATIVE, replace(locators[0], otherwise=locators[1:]))
    return sorted([*ranked, in_turn], key=lambda each: each[0])


def after_the_sale(locator: Locator, samples: Sequence[Sample]) -> Iterator[Locator]:
    """Yield the locator with the price's box as its alternative, if every sample is on sale.

    The sale price's element may go with the sale, and then the box holds just the price.
    """
    claims = [sample.read("price", locator).claim for sample in samples]
    nodes = [claim.node if claim and not locator.attr else None for claim in claims]
    pairs = zip(samples, nodes, strict=True)
    boxes = [None if node is None else sale_box(sample.page, node) for sample, node in pairs]
    if boxes[0] is not None and None not in boxes and not locator.otherwise:
        for cost, css in selectors(samples[0].page, boxes[0], "price", most=3):
            box = Locator(css=css)
            if cost < 2 * POSITION and all(sample.read("price", box).claim for sample in samples):
                yield replace(locator, otherwise=(box,))


def unforeseen_looseness(locator: Locator, samples: Iterable[Sample]) -> float:
    """Return how much more a price's element holds on the worst page than where it was proposed."""
    costs = [_looseness(sample, locator) for sample in samples]
    return max(costs) - min(costs)


def _served(proposal: Proposal, examples: Mapping[Sample, Example]) -> list[Sample]:
    """Return the pages where a locator gives just the price, or none unless it matches nothing on the others."""
    cost, locator = proposal
    served = []
    for sample, example in examples.items():
        found = sample.read("price", locator)
        if found.claim and found.claim.value == example.value and _looseness(sample, locator) < BOX:
            served.append(sample)
        elif not found.drift or found.drift.kind != "no_match":
            return []
    may_be_one_products = cost >= POSITION or _NUMBERED.search(locator.css or "")
    return [] if len(served) == 1 and may_be_one_products else served


def _looseness(sample: Sample, locator: Locator) -> float:
    claim = sample.read("price", locator).claim
    if claim is None or claim.node is None or claim.locator.attr or "::" in (claim.locator.css or ""):
        return 0.0
    return looseness(sample.page, claim.node)
