"""From a locator that reads a custom field's text to one that gives what was asked for: a type, a list or one value."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from cascade_cli.core.claims import DateOrder, Locator
from cascade_cli.core.maps import Note
from cascade_cli.core.maps.kinds import A_NAME, is_by_position, kind_of, kinds_at
from cascade_cli.core.maps.locate import elements_of, hits
from cascade_cli.core.maps.typed import typed_value
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values.names import letters
from cascade_cli.core.view.labels import entry_of
from cascade_cli.learn.audit.checks import Finding, values_of
from cascade_cli.learn.audit.words import naming_words
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.slot_values import ComparedPage
from cascade_cli.learn.draft.fields import draft_field
from cascade_cli.learn.draft.selectors import selectors
from cascade_cli.learn.fingerprints import fingerprint
from cascade_cli.learn.meanings import Fit, meaning_of
from cascade_cli.learn.samples import Sample

SEPARATORS = (";", "|", "·", "•", ",", " / ")
MOST_SELECTORS = 12


def as_shown(key: str, field: CustomField, typed: str, page: Analysis) -> tuple[CustomField, str]:
    """Return the page's own text for a typed `--expect` value: "£21,000 a year" for 21000.

    The field comes back too, with the order of a date if the value settles it.
    """
    meaning, compared = meaning_of(key, field.about, ""), ComparedPage(page, [page])
    ranked = sorted(
        compared.slot_values() if field.type not in (None, "url") else (),
        key=lambda slot: (
            -max(map(meaning.fit, (slot.label, *slot.names))),
            slot.claim.value not in page.view.runs.texts,
            compared.distance(slot),
        ),
    )
    texts = [str(slot.claim.value) for slot in ranked]
    for text in [*texts, *(word for line in texts for word in line.split())]:
        for order in (None, *get_args(DateOrder)) if field.type == "date" else (None,):
            value = typed_value(field.type, text, page.parsed, order=order)
            if field.is_same(value, typed, page.parsed):
                return replace(field, order=order), text
    return field, typed


def shaped(key: str, field: CustomField, note: Note, samples: Sequence[Sample]) -> Note | Finding:
    """Return the note with a locator of the field's type and number, or why its values are no such thing."""
    as_text = CustomField().on(note.locator)
    values = values_of(key, as_text, samples)
    locator: Locator | None = as_text
    if field.is_list:
        locator = _as_list(key, as_text, values)
    elif as_text.all and (field.is_list is False or not _shows_a_list(key, field, as_text, values)):
        examples = {
            each: each.example(key) or each.example_of(key, items[0]) for each, items in values.items()
        }
        known = {each: example for each, example in examples.items() if key in each.expected} or examples
        locator = draft_field(key, known, samples, about=field.about, is_single=True).locator
    if locator is None:
        return Finding("structural", key, "no locator tells its value from those beside it")
    found = (
        fingerprint([each.page for each in values], key, locator) if locator != as_text else note.fingerprint
    )
    locator = with_type(field, locator, [(each.page, None) for each in samples])
    read = {each: each.read(key, locator) for each in samples}
    claims = {each: result.claim for each, result in read.items() if result.claim}
    unparsed = [result.drift for result in read.values() if result.drift and result.drift.kind == "unparsed"]
    if field.type and unparsed and len(unparsed) >= len(claims):
        return Finding("value", key, unparsed[0].detail)
    lines = (kinds_at(each.page.view.runs, claim) for each, claim in claims.items())
    kinds = tuple(sorted(set(lines))) if is_by_position(locator) else ()
    is_a_name = meaning_of(key, field.about, "").kind == "name" and not (field.type or locator.all)
    if is_a_name and not kinds and all(kind_of(claim.value) == "words" for claim in claims.values()):
        kinds = A_NAME
    return replace(note, locator=locator, fingerprint=found, kinds=kinds)


def with_type(field: CustomField, locator: Locator, scopes: Sequence[tuple[Analysis, Any]]) -> Locator:
    """Return a locator with the field's type. One sample's 25/03/2026 tells how to read the others' dates."""
    order = field.order
    if field.type == "date" and not order:
        texts = [(page.parsed, hit.text) for page, within in scopes for hit in hits(page, locator, within)]
        read = {
            each: sum(bool(typed_value("date", text, page, order=each)) for page, text in texts)
            for each in get_args(DateOrder)
        }
        order = (
            max(read, key=read.__getitem__) if min(read.values()) < max(read.values()) == len(texts) else None
        )
    return replace(field, order=order).on(locator)


def _shows_a_list(key: str, field: CustomField, locator: Locator, values: Mapping[Sample, list[str]]) -> bool:
    """Return whether several values are all the field's, and not a company, a salary and a town in one line."""
    kinds = {kind_of(item) for items in values.values() for item in items}
    if len(kinds) > 1 and kinds & {"amount", "date"}:
        return False
    meaning = meaning_of(key, field.about, next(iter(values)).kind)
    is_named = bool(locator.label) or any(meaning.fit(each) > Fit.LOOSE for each in naming_words(locator))
    nodes = [node for each in values for node in elements_of(each.page, locator)]
    entries = [entry_of(node) for node in nodes]
    are_links = all(entry is not None and entry.tag == "a" for entry in entries)
    lengths = set(map(len, values.values()))
    if meaning.is_plural:
        return is_named or None not in entries or max(lengths) > 1
    if meaning.may_be_several and are_links and nodes:
        return True
    is_set_apart = bool(locator.label or locator.blob) or len(lengths) > 1
    return max(lengths) > 1 and is_set_apart and (is_named or are_links)


def _as_list(key: str, locator: Locator, values: Mapping[Sample, Any]) -> Locator:
    """Return the locator that gives the most items and begins with the same: elements first, then a divided text."""
    firsts = {each: letters(value[0] if isinstance(value, list) else value) for each, value in values.items()}

    def length(candidate: Locator) -> int:
        lists = {each: each.listed(key, candidate) for each in values}
        nodes = [node for each in values for node in elements_of(each.page, candidate)]
        are_alike = len({(node.tag, *node.get("class", "").split()[:1]) for node in nodes}) <= 1
        begin = all(items and firsts[each].startswith(letters(items[0])) for each, items in lists.items())
        return sum(map(len, lists.values())) if begin and (are_alike or candidate == locator) else 0

    listed = max([replace(locator, all=True), *_wider(key, locator, values)], key=length)
    if length(listed) > len(values) or (locator.all and max(map(len, values.values()), default=0) > 1):
        return listed if length(listed) else locator
    whole = dict.fromkeys([listed, replace(listed, regex=None)])
    divided = (replace(each, split=mark) for mark in SEPARATORS for each in whole)
    return next((each for each in divided if length(each) > len(values)), listed)


def _wider(key: str, locator: Locator, values: Mapping[Sample, Any]) -> Iterator[Locator]:
    if locator.path:
        yield replace(locator, path=locator.path.replace("[0]", "[]"), all=True)
    for sample in list(values)[:2]:
        claim = sample.read(key, locator).claim
        if claim and claim.node is not None and not locator.blob:
            for node in (claim.node, *claim.node[:1]):
                found = selectors(
                    sample.page, node, key.removeprefix(EXTRA), among_others=True, most=MOST_SELECTORS
                )
                yield from (Locator(css=css, attr=locator.attr, all=True) for _, css in found)
