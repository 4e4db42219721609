"""The ways to a new locator for one key, in order of cost. Each gives a `Mend`, or says why it has none."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import CONTAINERS, CORE_FIELDS, UNCONFIRMED, Note, Template
from cascade_cli.core.maps.fingerprints import Fingerprint, read_fingerprint
from cascade_cli.core.maps.fingerprints.leftovers import Suspect
from cascade_cli.learn.audit.checks import is_right, values_of
from cascade_cli.learn.describe.match import draft_described
from cascade_cli.learn.describe.slots import Slot
from cascade_cli.learn.draft.fields import Drafted, note_for
from cascade_cli.learn.fingerprints import contexts_of
from cascade_cli.learn.heal.candidates import Candidate
from cascade_cli.learn.heal.examples import claimed, inherited, is_confirmed, relocated
from cascade_cli.learn.heal.locators import Examples, new_locator
from cascade_cli.learn.samples import Example, Sample
from cascade_cli.learn.templates import is_unverified

Method = Literal["fingerprint", "claims", "description", "model"]

LIKELY = 0.5
"""The fit with its old words from which a price needs no product that costs something else."""
UNMISTAKABLE = 0.75
"""The fit with its old words from which a price needs no other page, and a custom field no redesign."""


@dataclass(frozen=True, slots=True)
class Mend:
    """A locator that passed the audits, and the samples on which it did."""

    method: Method
    note: Note
    samples: Sequence[Sample]
    unverified: bool = False


def from_examples(
    template: Template, key: str, moved: Mapping[Sample, Candidate], samples: Sequence[Sample]
) -> Mend | str:
    """By what the fingerprint has `moved` to, else by the pages' other claims."""
    old, note, known = template.locators[key], template.note(key), read_fingerprint(template.note(key))
    why = "nothing on the pages can be trusted to be it"
    if key == "price":
        why += ", so the price may have been removed"
    methods: dict[Method, Callable[[Sample], Example | None]] = {
        "fingerprint": lambda sample: relocated(sample, template, key, moved.get(sample)),
        "claims": lambda sample: claimed(sample, template, key),
    }
    for method, example_on in methods.items():
        examples = {sample: example for sample in samples if (example := example_on(sample))}
        if not examples or (key in CORE_FIELDS and 2 * len(examples) < len(samples)):
            continue
        found = _drafted(key, old, known, examples, samples)
        if isinstance(found, str):
            why = f"no new locator passes the audits: {found}"
            continue
        locator, served = found
        own = {sample: examples[sample] for sample in served if sample in examples}
        if key == "price" and (
            doubt := _doubt(template, own, moved if method == "fingerprint" else {}, samples)
        ):
            why = doubt
            continue
        new = note_for(key, locator, served, "heal")
        trusted = ((sample.trusted(key), example) for sample, example in examples.items())
        is_backed = any(other and is_right(key, example.value, other) for other, example in trusted)
        if method == "fingerprint" and not is_backed:
            new = replace(new, confidence=note.confidence if note else UNCONFIRMED)
        guesses = ((sample.guess(key), example) for sample, example in own.items())
        if any(guess and not is_right(key, example.value, guess) for guess, example in guesses):
            # The redesign misleads the readers, so their dissent on another page will be no sign of drift.
            new = replace(new, agreed=tuple(source for source in new.agreed if source != "visible"))
        return Mend(
            method, inherited(new, note), served, unverified=key in template.unverified and not is_backed
        )
    return why


def from_description(
    template: Template, key: str, slots: Sequence[Slot], samples: Sequence[Sample]
) -> Mend | None:
    """By a label, a class or a key that has a custom field's words. A list or an attribute is not sought so."""
    old = template.locators[key]
    found = None if old.all or old.attr else draft_described(key, old.about, slots, samples).locator
    if found is None:
        return None
    note = note_for(key, replace(found, about=old.about), samples, "heal")
    return Mend("description", note, samples)


def may_be_sought(template: Template, key: str, samples: Sequence[Sample]) -> bool:
    """Whether a search by words or by a model is safe. Either finds something where a value was taken away."""
    known = read_fingerprint(template.note(key))
    is_gone = known is not None and all(
        contexts_of(sample.page).has_a_gap(known.places) for sample in samples
    )
    return key not in CONTAINERS and not is_gone


def from_answer(template: Template, key: str, answer: Drafted, samples: Sequence[Sample]) -> Mend | str:
    """By a model's choice. A weak model finds a price whether or not there is one, so its word alone is unverified."""
    old, known = template.locators[key], read_fingerprint(template.note(key))
    if answer.locator is None:
        return f"the model did not find it: {answer.findings[0].words}"
    note = note_for(key, replace(answer.locator, about=old.about), samples, "model")
    if key != "price":
        return Mend("model", note, samples, unverified=is_unverified(note))
    for sample in samples:
        tag = sample.read(key, note.locator).amount
        if tag and known and Suspect(contexts_of(sample.page), tag, known).may_be_left_over:
            return f"the model chose {tag.value}, which stood beside the price before and is not it"
    values = values_of(key, note.locator, samples)
    examples = {sample: example for sample in samples if (example := claimed(sample, template, key))}
    is_doubted = _doubt(template, examples, {}, samples) is not None
    if is_doubted and len(set(values.values())) < 2:
        return f"the model chose {min(values.values())}, which nothing confirms and which varies on no other page"
    return Mend("model", note, samples, unverified=is_doubted)


def _doubt(
    template: Template, examples: Examples, moved: Mapping[Sample, Candidate], samples: Sequence[Sample]
) -> str | None:
    """Return why these prices are too little to rest a repair on. Products that differ make the cross-page audit."""
    values, note = {example.value for example in examples.values()}, template.note("price")
    if len(values) != 1:
        return None if values else "nothing on the pages confirms it"
    trusted = [own for sample in examples if (own := sample.trusted("price")) and own.value in values]
    if any(is_confirmed(own, None) for own in trusted):
        return None
    known = read_fingerprint(note)
    others = (sample for sample in samples if sample not in moved and not sample.trusted("price"))
    if known and any(contexts_of(sample.page).has_a_gap(known.places) for sample in others):
        return "its place is empty on another page, so the price may have been removed"
    found = [moved[sample] for sample in examples if sample in moved]
    least = LIKELY if trusted or len(found) > 1 else UNMISTAKABLE
    if any(each.fit >= least or (trusted and each.is_vouched_for) for each in found):
        return None
    if len(examples) == 1:
        return "one page is too few, as nothing on it confirms the new price. Give two or more products"
    return f"the best amount is {min(values)} on every page, so it may be no price. Give products whose prices differ"


def _drafted(
    key: str, old: Locator, known: Fingerprint | None, examples: Examples, samples: Sequence[Sample]
) -> tuple[Locator, Sequence[Sample]] | str:
    """A locator for all the samples or, for the price, for the most that have one layout."""
    fault = ""
    for group in _groups(examples, samples) if key == "price" else [samples]:
        own = {sample: examples[sample] for sample in group if sample in examples}
        drafted = new_locator(key, old, known, own, group)
        if drafted.locator:
            return drafted.locator, group
        fault = fault or drafted.findings[0].words
    return fault


def _groups(examples: Examples, samples: Sequence[Sample]) -> list[Sequence[Sample]]:
    alike = defaultdict(list)
    for sample, example in examples.items():
        node = example.claims[0].node
        alike[None if node is None else (node.tag, node.get("class"))].append(sample)
    groups = (samples, examples, *sorted(alike.values(), key=len, reverse=True))
    return list(dict.fromkeys(map(tuple, groups)))
