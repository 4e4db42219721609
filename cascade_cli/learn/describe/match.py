"""A custom field found by its name and description alone, with no example and no model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from cascade_cli.core.claims import DateOrder, FieldType, Locator
from cascade_cli.core.maps.typed import typed_value
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values.names import letters
from cascade_cli.learn.audit.checks import values_of
from cascade_cli.learn.describe.parts import cut_out, may_be
from cascade_cli.learn.describe.slots import Slot, slots_of
from cascade_cli.learn.draft.fields import Drafted, draft_field, no_draft
from cascade_cli.learn.draft.wording import by_label
from cascade_cli.learn.meanings import Fit, Meaning, meaning_of, terms_of
from cascade_cli.learn.samples import Sample

LABEL_SUPPORT = {Fit.EXACT: 4.0, Fit.LONGER: 2.5, Fit.SHORTER: 2.0, Fit.LOOSE: 1.0, Fit.NONE: 0.0}
NAME_SUPPORT = {Fit.EXACT: 3.0, Fit.LONGER: 1.5, Fit.SHORTER: 1.0, Fit.LOOSE: 0.5, Fit.NONE: 0.0}
ASIDE = 0.4
"""The share of its support that a slot keeps in a menu, among other items, or as one of several."""
UNSEEN = 0.75
"""... and in embedded data or an attribute, where a value is often spelled for machines."""
CONSTANT = 0.6
"""... and where it is the same on every page. A label can make up for that, but a class may be a caption's."""
VAGUE = 0.6
"""... and where only a class calls it something as common as "type"."""
CONVINCING = 2.0
NAMED = 0.85
"""The confidence of a field with no example, that the page itself calls by the field's words or its title."""
MARGIN = 0.75
"""By which the best slot must lead one with other values. A field is better unwritten than wrong."""

_STATED_IN = {"url": "href", "date": "datetime"}


def draft_described(
    key: str,
    about: str | None,
    slots: Sequence[Slot],
    samples: Sequence[Sample],
    type: FieldType | None = None,
) -> Drafted:
    """The locator of the one slot that the page calls by the field's words."""
    meaning = meaning_of(key, about, samples[0].kind)
    attribute = _STATED_IN.get(type or "")
    stated = slots_of(samples, lambda page: page.stated(attribute)) if attribute else ()
    named = (slot for each in (*slots, *stated) if support(meaning, slot := _by_code(meaning, each)))
    fitting = (slot for slot in named if (_has_type(type, slot) if type else may_be(meaning, slot.values)))
    ranked = sorted(fitting, key=lambda slot: -support(meaning, slot))
    if not ranked or support(meaning, ranked[0]) < CONVINCING:
        words = f"no label, class or key of the pages clearly says {key.removeprefix(EXTRA)}"
        words += f" and holds a {type}" if type else ""
        return no_draft(key, words)
    best, is_short = ranked[0], meaning.fit(ranked[0].label) == Fit.SHORTER
    least = LABEL_SUPPORT[Fit.LOOSE] if is_short else support(meaning, best) - MARGIN
    for rival in ranked[1:]:
        if support(meaning, rival) >= least and not _agree(best, rival):
            words = f'its words fit both "{best.values[0][:40]}" and "{rival.values[0][:40]}"'
            return no_draft(key, words)
    drafted = draft_field(
        key, best.examples, samples, about=about, preferred=_by_its_label(best) if best in stated else ()
    )
    return drafted if type else _alone(key, meaning, drafted, samples)


def _by_code(meaning: Meaning, slot: Slot) -> Slot:
    """Return a slot that is labelled "ISBN" or "EAN" as the 13-digit one, if its values are."""
    is_named = meaning.fit(slot.label) or terms_of(slot.label)[:1] == ("ean",)
    is_it = meaning.code and is_named and all(re.search(meaning.code, each) for each in slot.values)
    return replace(slot, label=" ".join(meaning.name)) if is_it else slot


def _by_its_label(slot: Slot) -> list[Locator]:
    sample, example = next(iter(slot.examples.items()))
    claim = example.claims[0]
    span = sample.page.view.runs.span(claim.node) if claim.node is not None else ()
    found = sorted(
        (each for index in span[:1] for each in by_label(sample.page, index)), key=lambda each: each[0]
    )
    return [replace(locator, attr=claim.locator.attr) for _, locator in found if locator.label == slot.label]


def _alone(key: str, meaning: Meaning, drafted: Drafted, samples: Sequence[Sample]) -> Drafted:
    """Return the draft less the date or the format that shares the field's line, or else no locator."""
    if (locator := drafted.locator) is None or locator.all:
        return drafted
    lines = values_of(key, locator, samples)
    if (cut := cut_out(meaning, list(lines.values()))) is None:
        return no_draft(key, f'"{next(iter(lines.values()))[:60]}" holds more than the field')
    pattern, parts = cut
    if not (pattern and locator.regex):
        return Drafted(replace(locator, regex=pattern or locator.regex))
    examples = {each: each.example_of(key, part) for each, part in zip(lines, parts, strict=True)}
    return draft_field(key, examples, samples)


def _has_type(type: FieldType, slot: Slot) -> bool:
    """Return whether most of a slot's values parse as the field's type, a date in either order."""

    def parses(sample: Sample) -> bool:
        text, page, machine = slot.examples[sample].value, sample.page.parsed, not _is_shown(slot, sample)
        values = (typed_value(type, text, page, machine=machine, order=each) for each in get_args(DateOrder))
        return any(value is not None for value in values)

    is_an_address = all(
        each.claims[0].locator.attr or "/" in each.value or "www." in each.value
        for each in slot.examples.values()
    )
    return 2 * sum(map(parses, slot.examples)) > len(slot.examples) and (type != "url" or is_an_address)


def support(meaning: Meaning, slot: Slot) -> float:
    """How plainly the page says that a slot holds the field."""
    named = max((NAME_SUPPORT[meaning.fit(name)] for name in slot.names), default=0.0)
    named *= VAGUE if meaning.is_vague and not _is_stated(slot) else 1.0
    is_shown = any(_is_shown(slot, sample) for sample in slot.examples)
    share = ASIDE if slot.is_aside else 1.0 if is_shown else UNSEEN
    share *= (1.0 if slot.varies or len(slot.examples) == 1 else CONSTANT) * (1 + slot.coverage) / 2
    share *= slot.coverage if slot.is_stray else 1.0
    return share * max(LABEL_SUPPORT[meaning.fit(slot.label)], named)


def _is_stated(slot: Slot) -> bool:
    return all(example.claims[0].source != "visible" for example in slot.examples.values())


def _is_shown(slot: Slot, sample: Sample) -> bool:
    example = slot.examples[sample]
    return example.is_shown and not example.claims[0].locator.attr


def _agree(slot: Slot, other: Slot) -> bool:
    """A wrapper and what it wraps, or a line and its part, are no rivals."""
    shared = [sample for sample in slot.examples if sample in other.examples]
    pairs = ([letters(str(side.examples[sample].value)) for side in (slot, other)] for sample in shared)
    return all(one in two or two in one for one, two in pairs)
