"""Find a template's fields again on changed pages, all together. The pages may be other products'.

Each field's candidates stand among its old words. Of those, the best keeps its order and distance from the other
fields, and has its like on the other pages, with another value there. Scrapling always returns something, and takes
half a second over a whole page, so it only chooses among the few that are left.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict

from lxml.html import HtmlElement, html_parser

from cascade_cli.core.maps import CORE_FIELDS, Template
from cascade_cli.core.maps.fingerprints import Fingerprint, read_fingerprint
from cascade_cli.core.page import Element
from cascade_cli.core.values.names import likeness
from cascade_cli.learn.audit.checks import is_distinct
from cascade_cli.learn.fingerprints import naming_attributes
from cascade_cli.learn.heal.candidates import Candidate, candidates
from cascade_cli.learn.samples import PRICES, Sample

WORDS, DISTANCE, ACROSS_PAGES, TEXT, ELEMENT = 0.6, 0.12, 0.1, 0.12, 0.06
"""What each kind of evidence adds to a candidate's score, at the most."""
PRICE_MARKUP = 0.25
"""Added for an amount that is marked up as only the price was, wherever it has moved to."""
ALIKE = 0.4
"""The score from which a candidate may be the value."""
SURE = 0.5
"""The same for a value that may be any text, so that only its place tells it from its neighbours."""
RECOGNISED = 0.6
"""The fit of a price with its old words from which a page is of the template, whatever it looks like."""
CLOSE = 0.04
"""Scores that differ by less settle nothing."""
UNKNOWN = 0.5
"""The mark for evidence that cannot be had: there is one page only, or no other field."""
MOST_PROPOSED = 12
SLACK = 12
"""How many runs two fields may move apart before their distance counts for nothing."""

Relocated = dict[str, dict[Sample, Candidate]]
Scores = dict[Candidate, float]


def relocate(template: Template, broken: Collection[str], samples: Sequence[Sample]) -> Relocated:
    """Where each broken key's value now stands, on each sample where that is clear."""
    known = {key: found for key in template.locators if (found := read_fingerprint(template.note(key)))}
    pages = [sample.page for sample in samples]
    offered = {
        key: {
            sample: candidates(sample, key, template.locators[key], known[key], pages) for sample in samples
        }
        for key in broken
        if key in known
    }
    relocated: Relocated = {key: {} for key in broken}
    for sample in samples:
        scores = {key: _by_itself(key, known[key], sample, offered[key]) for key in offered}
        unbroken = _unbroken(template, [key for key in known if key not in broken], sample)
        for key, best in _assigned(template, known, _together(scores, unbroken, known), unbroken):
            relocated[key][sample] = best
    return relocated


def _together(
    scores: Mapping[str, Scores], unbroken: Mapping[str, range], known: Mapping[str, Fingerprint]
) -> dict[str, Scores]:
    """The scores on one page, once each candidate is held against the other fields' likeliest places."""
    leaders = {key: max(own, key=own.__getitem__) for key, own in scores.items() if own}
    starts = {key: best.span.start for key, best in leaders.items() if scores[key][best] >= ALIKE}
    starts |= {key: span.start for key, span in unbroken.items()}
    return {
        key: {found: score + DISTANCE * _in_step(key, found, starts, known) for found, score in own.items()}
        for key, own in scores.items()
    }


def _assigned(
    template: Template,
    known: Mapping[str, Fingerprint],
    scores: Mapping[str, Scores],
    unbroken: Mapping[str, range],
) -> Iterator[tuple[str, Candidate]]:
    """A candidate for each key that has one. The price chooses first, then the surest, and no text serves twice."""
    taken = {span for key, span in unbroken.items() if _needs_its_own_text(template, key)}
    for key in sorted(scores, key=lambda key: (key != "price", -max(scores[key].values(), default=0))):
        is_alone = _needs_its_own_text(template, key)
        free = {
            found: score for found, score in scores[key].items() if not is_alone or found.span not in taken
        }
        if best := _chosen(key, known[key], free):
            taken |= {best.span} if is_alone and best.span else set()
            yield key, best


def _needs_its_own_text(template: Template, key: str) -> bool:
    locator = template.locators[key]
    return (is_distinct(key) or key in PRICES) and not (locator.attr or locator.regex)


def is_recognised(template: Template, sample: Sample) -> bool:
    """Whether the price still stands among its old words, on a page that no longer looks like a product's."""
    known = read_fingerprint(template.note("price"))
    found = candidates(sample, "price", template.locators["price"], known, [sample.page]) if known else []
    return any(candidate.fit >= RECOGNISED for candidate in found)


def _unbroken(template: Template, keys: Sequence[str], sample: Sample) -> dict[str, range]:
    """The runs of each field whose locator still works."""
    found = {key: sample.read(key, template.locators[key]) for key in keys}
    return {
        key: read.amount.span if read.amount else sample.page.view.runs.span(read.claim.node)
        for key, read in found.items()
        if read.claim and read.claim.node is not None
    }


def _by_itself(
    key: str, known: Fingerprint, sample: Sample, offered: Mapping[Sample, list[Candidate]]
) -> Scores:
    """Each candidate's score, before the other fields are heard."""
    others = [found for other, found in offered.items() if other is not sample and found]
    varying = {candidate: _varies_in_place(key, candidate, others) for candidate in offered[sample]}
    return {
        candidate: WORDS * candidate.fit
        + TEXT * _reads_alike(key, known, sample, candidate)
        + ELEMENT * _is_built_alike(known, candidate)
        + ACROSS_PAGES * varies
        + PRICE_MARKUP * candidate.is_vouched_for
        for candidate, varies in varying.items()
        if varies > UNKNOWN or not candidate.must_vary
    }


def _reads_alike(key: str, known: Fingerprint, sample: Sample, candidate: Candidate) -> float:
    """From 0 to 1. A name is like what the page's head calls it; another value is written as it was."""
    if key == "name":
        view = sample.page.view
        return max(likeness(candidate.claim.value, name) for name in (view.title_text, *view.declared_names))
    return 1.0 if any(place.text == candidate.place.text for place in known.places) else 0.0


def _is_built_alike(known: Fingerprint, candidate: Candidate) -> float:
    if any(place.element == candidate.place.element for place in known.places):
        return 1.0
    return 0.5 if candidate.node.tag == known.element.tag else 0.0


def _varies_in_place(key: str, candidate: Candidate, others: Sequence[Sequence[Candidate]]) -> float:
    """From 0 to 1, how far the other pages have a candidate in the same markup, with a value of their own."""
    if not others:
        return UNKNOWN
    markup, marks = _names_of(candidate.node), []
    for found in others:
        twin = max(
            (other for other in found if _names_of(other.node) == markup),
            key=lambda other: other.fit,
            default=None,
        )
        is_constant = twin and twin.claim.value == candidate.claim.value and key in CORE_FIELDS
        marks.append(0.0 if twin is None else 0.3 if is_constant else 1.0)
    return (max(marks) + sum(marks) / len(marks)) / 2


def _names_of(node: Element) -> list[tuple[object, ...]]:
    lineage = [node, *node.iterancestors()][:3]
    return [(block.tag, *block.get("class", "").split()[:1]) for block in lineage]


def _in_step(
    key: str, candidate: Candidate, starts: Mapping[str, int], known: Mapping[str, Fingerprint]
) -> float:
    """From 0 to 1, how well a candidate keeps its old order and distance from the other fields. Near ones tell most."""
    total = weights = 0.0
    for other, start in starts.items():
        if other == key:
            continue
        now = candidate.span.start - start
        before = (
            own.below_title - its.below_title for own in known[key].places for its in known[other].places
        )
        was = min(before, key=lambda distance: abs(distance - now))
        weight = 1 / (SLACK + abs(was))
        total += weight * max(1 - abs(now - was) / SLACK, 0) if now * was >= 0 else 0
        weights += weight
    return total / weights if weights else UNKNOWN


def _chosen(key: str, known: Fingerprint, scores: Scores) -> Candidate | None:
    """The best candidate. Two prices that are about as good as each other are none."""
    best = max(scores.values(), default=0)
    if best < (ALIKE if key in CORE_FIELDS else SURE):
        return None
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    close = [candidate for candidate in ranked if best - scores[candidate] < CLOSE][:MOST_PROPOSED]
    if key == "price" and len({candidate.claim.value for candidate in close}) > 1:
        return None
    node = _proposed(known, [candidate.node for candidate in close])
    return next(candidate for candidate in close if candidate.node is node)


def _proposed(known: Fingerprint, nodes: Sequence[Element]) -> Element:
    """Scrapling's choice, from a skeleton of the page that has only these elements and their ancestors."""
    if len(set(nodes)) == 1:
        return nodes[0]
    from scrapling.parser import Selector

    copies: dict[Element, HtmlElement] = {}
    for node in nodes:
        for block in (*reversed(list(node.iterancestors())), node):
            if block not in copies:
                copies[block] = _bare_copy(block)
                if (parent := block.getparent()) is not None:
                    copies[parent].append(copies[block])
    best = Selector(root=next(iter(copies.values()))).relocate(asdict(known.element), percentage=0)
    return next((node for node in nodes if copies[node] in best), nodes[0])


def _bare_copy(node: Element) -> HtmlElement:
    """HTML allows names and characters that lxml will not put in a new element."""
    twin = html_parser.makeelement(node.tag if str(node.tag).isalnum() else "div")
    twin.attrib.update({name: _printable(value) for name, value in naming_attributes(node).items()})
    twin.text = _printable((node.text or "")[:200])
    return twin


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
