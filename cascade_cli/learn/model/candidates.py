"""The slots that may hold each open field, the likeliest first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cascade_cli.core.claims import Claim
from cascade_cli.core.maps import field_of
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import price_text, visible_text
from cascade_cli.core.view.labels import labels_of
from cascade_cli.learn.comparison import ancestor_path, is_label
from cascade_cli.learn.describe.match import support
from cascade_cli.learn.describe.slots import Slot
from cascade_cli.learn.meanings import Fit, Meaning, meaning_of
from cascade_cli.learn.model.fields import NOT_TEXT, described
from cascade_cli.learn.samples import PRICES, Example, Sample

MOST_CLAIMED = 4
LONGEST_SHOWN = 32
LONGEST_VALUE = 160
WEIGHTS = {
    "support": 3.0,
    "worded": 4.0,  # the value has the field's word, as a unit perhaps
    "varies": 2.0,
    "coverage": 1.0,
    "labelled": 1.0,
    "aside": -2.0,
    "composite": -3.0,
    "distance": -0.5,  # for each doubling of the distance from the title
}


def candidates(key: str, about: str | None, slots: Sequence[Slot], samples: Sequence[Sample]) -> list[Slot]:
    """Best first. A record's own field gets only what has some sign of being it: a weak model picks anything."""
    if key in NOT_TEXT:
        return []
    claimed = _claimed(key, samples)[:MOST_CLAIMED]
    if key in PRICES:
        return claimed
    meaning = meaning_of(key, described(key, about), samples[0].kind)
    fitting = [
        slot
        for slot in slots
        if (support(meaning, slot) > 0 or (is_any_text(key) and not _is_composite(slot)))
        and _can_be(key, slot)
    ]
    return [*claimed, *sorted(fitting, key=lambda slot: -promise(meaning, slot))]


def is_any_text(key: str) -> bool:
    """Return whether a field may be any text of the page, so that the model may be shown all of it."""
    return key.startswith(EXTRA) or key == "name"


def _can_be(key: str, slot: Slot) -> bool:
    return all(sample.parsed(key, example.value) is not None for sample, example in slot.examples.items())


def letters_of(slot: Slot) -> tuple[str, ...]:
    return tuple(map(letters, slot.values))


def promise(meaning: Meaning, slot: Slot) -> float:
    """How likely a slot is to hold the field, by signs too weak for code to act on."""
    signs = {
        "support": support(meaning, slot),
        "worded": len(slot.values[0]) <= LONGEST_SHOWN and meaning.fit(slot.values[0]) > Fit.NONE,
        "varies": slot.varies,
        "coverage": slot.coverage,
        "labelled": bool(slot.label),
        "aside": slot.is_aside,
        "composite": _is_composite(slot),
        "distance": slot.distance.bit_length(),
    }
    return sum(WEIGHTS[name] * strength for name, strength in signs.items())


def _is_composite(slot: Slot) -> bool:
    """Whether a slot is a paragraph, or an unlabelled block of several texts."""
    sample, example = next(iter(slot.examples.items()))
    node = example.claims[0].node
    runs, value = sample.page.view.runs, letters(example.value)
    span = runs.span(node) if node is not None and not slot.label else range(0)
    is_joined = len(span) > 1 and not any(value in letters(runs.texts[at]) for at in span)
    return is_joined or max(map(len, slot.values)) > LONGEST_VALUE


def _claimed(key: str, samples: Sequence[Sample]) -> list[Slot]:
    """What the readers take for the field, matched between pages by its place and label."""
    pages = [sample.page for sample in samples]
    slots: dict[object, Slot] = {}
    for sample in samples:
        seen = Counter[object]()
        for text, claim in _shown_claims(key, sample):
            assert claim.node is not None
            span = sample.page.view.runs.span(claim.node)
            labels = labels_of(sample.page.view.runs, span.start) if span else []
            label = claim.locator.label or next((label for label in labels if is_label(label, pages)), "")
            seen[place := (ancestor_path(claim.node), label)] += 1
            slot = slots.setdefault(
                (place, seen[place]), Slot({}, label, tuple(claim.node.get("class", "").split()))
            )
            slot.examples[sample] = Example(text, (replace(claim, value=text),))
    return list(slots.values())


def _shown_claims(key: str, sample: Sample) -> Iterator[tuple[str, Claim]]:
    """An amount that is ruled out is not offered: a small model's wrong picks are just those."""
    if key in PRICES:
        for amount in sample.page.ranked_tags:
            if amount.is_former if key == "regular_price" else not amount.is_other:
                text = price_text(amount.node)
                is_alone = len(text) <= LONGEST_SHOWN and sample.parsed(key, text) == amount.value
                yield text if is_alone else str(amount.value), amount.claim(key)
        return
    for claim in sample.reading.claims:
        if claim.field == field_of(key) and claim.source == "visible" and claim.node is not None:
            text = str(claim.value) if claim.locator.label else visible_text(claim.node)
            yield text if sample.parsed(key, text) == claim.value else str(claim.value), claim
