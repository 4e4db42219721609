"""What on a changed page could be a fingerprinted value: an amount, a text or an attribute among its old words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.maps import CONTAINERS, CORE_FIELDS, field_of
from cascade_cli.core.maps.fingerprints import Fingerprint, TextContext
from cascade_cli.core.maps.fingerprints.contexts import TITLE, markup_of
from cascade_cli.core.maps.fingerprints.leftovers import Suspect
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values import find_amounts
from cascade_cli.core.view import price_text
from cascade_cli.learn.audit.checks import value_of
from cascade_cli.learn.comparison import is_template, wording
from cascade_cli.learn.draft.selectors import text_step
from cascade_cli.learn.fingerprints import contexts_of
from cascade_cli.learn.samples import Sample

MOST_COMPARED = 80
LEAST_FIT = 0.2
UNANCHORED_FIT = 0.7
"""For a lesser or custom field that has neither of its nearest neighbours, since it may be any text."""
UNMARKED_FIT = 0.5
"""For a price with no sign, which only its place tells from a quantity or a code."""

_CENTS = re.compile(r"\d[.,]\d\d(?!\d)")


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """A value on one page that stands among some of a fingerprint's words. Of a list, it is the first entry."""

    claim: Claim
    node: Element
    span: range
    place: TextContext
    fit: float
    must_vary: bool = False
    """It has a new label, a new place or no sign, so it is a price only if other pages have theirs there too."""
    is_vouched_for: bool = False
    """It is marked up as only the price was."""


def candidates(
    sample: Sample, key: str, old: Locator, known: Fingerprint, pages: Sequence[Analysis]
) -> list[Candidate]:
    """`pages` are all those at hand, which tell the template's words from a value."""
    if old.blob or old.value is not None:
        return []
    if key == "price" and not old.attr:
        return [*_amounts(sample, known), *_unmarked(sample, old, known, pages)]
    return list(_texts(sample, key, old, known, pages))


def _refinements(old: Locator) -> Locator:
    """What a locator does with the element that it finds."""
    _, _, attr = (old.css or "").rstrip(")").partition("::attr(")
    return replace(
        old, css=None, xpath=None, label=None, about=None, all=False, attr=old.attr or attr or None
    )


def _amounts(sample: Sample, known: Fingerprint) -> Iterator[Candidate]:
    page, view, contexts, trusted = (
        sample.page,
        sample.page.view,
        contexts_of(sample.page),
        sample.trusted("price"),
    )
    starts, _ = contexts.edges(known.places)
    among_words = (tag for tag in view.tags if tag.span.start in starts)
    tags = {tag.amount: tag for tag in (*view.near_tags, *among_words, *page.ranked_tags) if not tag.is_other}
    marked_up = {place.markup for place in known.places}
    for tag in list(tags.values())[:MOST_COMPARED]:
        if contexts.best_fit(tag.span, known.places) < LEAST_FIT and markup_of(tag.node) not in marked_up:
            continue
        one = Suspect(contexts, tag, known)
        if (one.fit >= LEAST_FIT or one.is_vouched_for) and not one.has_moved_up:
            has_moved = one.fit < LEAST_FIT or contexts.is_beside_a_gap(tag.span, known.places)
            is_trusted = one.is_vouched_for and trusted is not None and trusted.value == tag.value
            must_vary = (one.has_new_label or has_moved) and not is_trusted
            yield Candidate(
                tag.claim(), tag.node, tag.span, one.context, one.fit, must_vary, one.is_vouched_for
            )


def _unmarked(
    sample: Sample, old: Locator, known: Fingerprint, pages: Sequence[Analysis]
) -> Iterator[Candidate]:
    """Prices that the view no longer takes for money: "19.99" or "Free" was one only by its class or id."""
    view = sample.page.view
    bare = {
        place.text for place in known.places if not any(amount.sign for amount in find_amounts(place.text))
    }
    for found in _texts(sample, "price", old, known, pages) if bare else ():
        is_alike = found.place.text in bare and (
            _CENTS.search(price_text(found.node)) or not _CENTS.search(known.element.text)
        )
        if is_alike and found.fit >= UNMARKED_FIT and not view.amounts.any_within(found.span):
            yield replace(found, must_vary=bool(found.claim.value))


def _texts(
    sample: Sample, key: str, old: Locator, known: Fingerprint, pages: Sequence[Analysis]
) -> Iterator[Candidate]:
    page, own = sample.page, _refinements(old)
    is_in_attribute = bool(own.attr) or not any(place.text for place in known.places)
    parts = _holders(page, own.attr, known) if is_in_attribute else _parts(page, key, known)
    for node, span in list(dict.fromkeys(parts))[: 3 * MOST_COMPARED]:
        whole = _with_its_peers(page, node, span) if old.all else span
        fit = contexts_of(page).best_fit(whole, known.places)
        if fit < LEAST_FIT or (whole and contexts_of(page).is_beside_a_gap(whole, known.places)):
            continue
        place = contexts_of(page).of(node, span, own.attr)
        is_fixed = bool(span) and all(is_template(page.view.runs.texts[at], pages) for at in span)
        if not is_in_attribute and _is_no_value(key, place, known, is_fixed=is_fixed):
            continue
        if key not in CORE_FIELDS and not (_is_anchored(place, known) or fit >= UNANCHORED_FIT):
            continue
        if key.startswith(EXTRA) and (_has_lost_its_label(place, known) or _has_grown(place, known)):
            continue
        if claim := _read(sample, key, own, node, span):
            yield Candidate(claim, node, span, place, fit)


def _is_no_value(key: str, place: TextContext, known: Fingerprint, *, is_fixed: bool) -> bool:
    """Whether a text is an old neighbour, or the template's own words where each page had a value."""
    texts = {old.text for old in known.places}
    sides = {text for old in known.places for text in (*old.before[:2], *old.after[:2])} - {TITLE}
    is_fixed = is_fixed and (key == "name" or (key.startswith(EXTRA) and len(texts) > 1))
    return (place.text in sides or is_fixed) and (key == "name" or place.text not in texts)


def _is_anchored(place: TextContext, known: Fingerprint) -> bool:
    return any(old.before[0] == place.before[0] or old.after[:1] == place.after[:1] for old in known.places)


def _has_grown(place: TextContext, known: Fingerprint) -> bool:
    """Whether it is a block of several lines, where the value was always one."""
    return place.runs > 2 and all(old.runs == 1 for old in known.places)


def _has_lost_its_label(place: TextContext, known: Fingerprint) -> bool:
    """A page that lacks a field lacks its label too, and has another row in their place."""
    labels = {wording(old.before[0]) for old in known.places}
    is_labelled = all(old.before[0].endswith((":", "：")) for old in known.places)
    return is_labelled and labels.isdisjoint(map(wording, place.before[:2]))


def _parts(page: Analysis, key: str, known: Fingerprint) -> Iterator[tuple[Element, range]]:
    """The runs and elements that begin after the old neighbours on one side, or end before those on the other."""
    view = page.view
    runs, (starts, stops) = view.runs, contexts_of(page).edges(known.places)
    if key == "name" and view.title is not None:
        yield view.title, runs.span(view.title)
    for index in sorted(starts | {stop - 1 for stop in stops}):
        if not 0 <= index < len(runs):
            continue
        yield runs.holder(index), range(index, index + 1)
        spans = {runs.span(node): node for node in runs.path(runs.holder(index))[2:]}
        yield from (
            (node, span) for span, node in spans.items() if span.start in starts or span.stop in stops
        )


def _holders(page: Analysis, attr: str | None, known: Fingerprint) -> Iterator[tuple[Element, range]]:
    """The elements among the old neighbours that could hold the value in an attribute."""
    runs, (starts, stops) = page.view.runs, contexts_of(page).edges(known.places)
    for node in page.parsed.elements:
        if node.get(attr.lower()) if attr else node.tag == known.element.tag:
            span = runs.span(node)
            if span.start in starts or span.stop in stops:
                yield node, span


def _with_its_peers(page: Analysis, node: Element, span: range) -> range:
    """The runs of the list that an element opens: those like it that follow, with little between them."""
    runs, stop = page.view.runs, span.stop
    for peer in page.parsed.tagged(str(node.tag)):
        own = runs.span(peer)
        if stop <= own.start <= stop + 2 and is_peer(page, node, peer):
            stop = own.stop
    return range(span.start, stop)


def is_peer(page: Analysis, node: Element, other: Element) -> bool:
    """Whether two elements are set out as entries of one list."""
    runs = page.view.runs
    paths = [runs.path(entry)[runs.shared_depth(node, other) :] for entry in (node, other)]
    own, others = ([(step.tag, step.get("class", "").split()[:1]) for step in path] for path in paths)
    return own == others or (bool(own and own[-1][1]) and own[-1:] == others[-1:])


def _read(sample: Sample, key: str, own: Locator, node: Element, span: range) -> Claim | None:
    """What the old locator's attribute and regex make of an element, or of one of its lines."""
    runs = sample.page.view.runs
    path = path_of(node)
    if span != runs.span(node):
        path += f"/{text_step(sample.page, span.start)}"
    found = sample.read(key, replace(own, xpath=path))
    if (value := value_of(sample, key, found)) is None:
        return None
    return Claim(field_of(key), value, "visible", Locator() if key in CONTAINERS else own, node)


def path_of(node: Element) -> str:
    """Return an element's XPath. It goes by position alone, since HTML allows tag names that XPath does not."""
    lineage = (node, *node.iterancestors())
    steps = [1 + sum(1 for _ in block.itersiblings(preceding=True)) for block in lineage]
    return "".join(f"/*[{step}]" for step in reversed(steps))
