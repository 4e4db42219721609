"""Repair one template's broken locators: by fingerprint, else from other claims, else by the model."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from cascade_cli.core.claims import Locator
from cascade_cli.core.extract import is_drift
from cascade_cli.core.maps import CONTAINERS, CORE_FIELDS, EXTRA, UNCONFIRMED, Note, Template, describe
from cascade_cli.core.maps.fit import check_template
from cascade_cli.core.maps.locate import Drift, read_locator
from cascade_cli.learn.audits import audit_locator, is_right, value_of
from cascade_cli.learn.draft import draft_field, note_for
from cascade_cli.learn.fingerprints import Fingerprint, read_fingerprint
from cascade_cli.learn.heal.examples import claimed, is_a_stand_in, is_confirmed, is_denied, relocated
from cascade_cli.learn.heal.relocate import left_a_gap
from cascade_cli.learn.model.client import Model
from cascade_cli.learn.model.locate import locate
from cascade_cli.learn.samples import Example, Sample
from cascade_cli.learn.selectors import selectors

Method = Literal["fingerprint", "claims", "model"]
Examples = Mapping[Sample, Example]

_SCOPED = re.compile(r"([^,]*[^\s>+~,])[\s>]+[^\s>+~,\]\"']+")


@dataclass(frozen=True, slots=True)
class Repair:
    key: str
    method: Method
    old: Locator
    new: Locator
    before: str
    after: str
    """What each locator gives on one page."""


@dataclass(frozen=True, slots=True)
class Healing:
    """If the name or the price is among the `refusals`, there are no repairs and the template is the old one."""

    template: Template
    repairs: tuple[Repair, ...] = ()
    refusals: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    added_beside: str | None = None

    def beside(self, old: str, added: Template) -> Self:
        return replace(self, template=added, added_beside=old)


@dataclass(frozen=True, slots=True)
class _Mend:
    """A locator that passed the audits, and the samples on which it did."""

    method: Method
    note: Note
    samples: Sequence[Sample]
    unverified: bool = False


def heal_template(
    template: Template, samples: Sequence[Sample], model: Callable[[], Model | None] = lambda: None
) -> Healing:
    """The samples are pages that failed alike. Those of a layout other than most may stay unserved."""
    faults = _faults(template, samples)
    healed, repairs, given = template, [], samples
    refusals: dict[str, str] = {}
    for key in sorted(faults, key=lambda key: (key != "price", key != "name")):
        mend = _mended(template, key, samples, model if faults[key] else lambda: None)
        if isinstance(mend, str):
            why = f"{key.removeprefix(EXTRA)}: {faults[key]}; {mend}"
            if key in CORE_FIELDS:
                return Healing(template, refusals={key: why})
            refusals |= {key: why} if faults[key] else {}
        elif mend.note.locator != template.locators[key] or faults[key]:
            samples = mend.samples if key == "price" else samples
            unverified = (*(each for each in healed.unverified if each != key), *[key] * mend.unverified)
            healed = replace(healed.with_notes({key: mend.note}), unverified=unverified)
            repairs.append(_repair(template, key, mend))
    if repairs and (drift := _still_drifting(template, healed, given)):
        return Healing(template, refusals={drift.key: f"the best repair fails too: {drift}"})
    return Healing(healed, tuple(repairs), refusals, (*_remarks(healed, samples),) if repairs else ())


def adopted(template: Template, samples: Sequence[Sample]) -> Template:
    """With a note on each hand-written locator that works on the samples. It stays its writer's."""
    notes = {}
    for key, locator in template.locators.items():
        if template.note(key) is None and (working := _working(template, key, samples)):
            notes[key] = replace(note_for(key, locator, working, "user"), confidence=UNCONFIRMED)
    return template.with_notes(notes)


def _still_drifting(old: Template, new: Template, samples: Sequence[Sample]) -> Drift | None:
    """A repair must serve some page that needed it, under the checks that a crawl will make."""
    needy = [each for each in samples if not check_template(each.page, old).validates] or samples
    checked = [check_template(each.page, new) for each in needy]
    if any(each.validates for each in checked):
        return None
    return next(each for each in checked[0].drift if each.key in CORE_FIELDS)


def _working(template: Template, key: str, samples: Sequence[Sample]) -> list[Sample]:
    return [each for each in samples if read_locator(each.page, key, template.locators[key]).claim]


def _faults(template: Template, samples: Sequence[Sample]) -> dict[str, str]:
    """What is wrong with each broken locator. The text is empty where it may just have nothing to find."""
    drift: dict[str, list[Drift]] = defaultdict(list)
    for sample in samples:
        for each in check_template(sample.page, template).drift:
            drift[each.key] += [each] if is_drift(each, sample.reading, template) else []
    redesigned, faults = any(drift[key] for key in CORE_FIELDS), {}
    for key in template.locators:
        working = _working(template, key, samples)
        real = [each for each in drift[key] if each.kind != "no_match" or key in CORE_FIELDS or not working]
        if real:
            faults[key] = real[0].detail
        elif working and (finding := _finding(template, key, working)):
            faults[key] = finding
        elif redesigned and not working:
            faults[key] = ""
    return faults


def _finding(template: Template, key: str, samples: Sequence[Sample]) -> str | None:
    """A locator may give one plausible value on each page and still be wrong. The audits can tell.

    One that the resolver disagreed with from the start is somebody's choice, so only drift counts against it.
    """
    note = template.note(key)
    if note and not note.agreed and key in CORE_FIELDS:
        return None
    return next((each.words for each in audit_locator(key, template.locators[key], samples).findings), None)


def _mended(
    template: Template, key: str, samples: Sequence[Sample], model: Callable[[], Model | None]
) -> _Mend | str:
    """In order of cost. A string says why there is no repair."""
    old, note = template.locators[key], template.note(key)
    known = read_fingerprint(note.fingerprint) if note else None
    why = "nothing on the pages can be trusted to be it"
    if key == "price":
        why += ", so the price may have been removed"
    methods: dict[Method, Callable[..., Example | None]] = {"fingerprint": relocated, "claims": claimed}
    for method, example_on in methods.items():
        examples = {sample: each for sample in samples if (each := example_on(sample, key, old, known))}
        examples = {
            sample: each for sample, each in examples.items() if not is_denied(sample, key, each, note)
        }
        if not examples or (key in CORE_FIELDS and 2 * len(examples) < len(samples)):
            continue
        found = _drafted(key, old, examples, samples)
        if isinstance(found, str):
            why = f"no new locator passes the audits: {found}"
            continue
        locator, served = found
        if key == "price" and (doubt := _doubt(method, {s: examples[s] for s in served if s in examples})):
            why = doubt
            continue
        new = note_for(key, locator, served, "heal")
        trusted = ((sample.trusted(key), each) for sample, each in examples.items())
        backed = any(own and is_right(key, each.value, own) for own, each in trusted)
        if not backed:
            new = replace(new, confidence=note.confidence if note else UNCONFIRMED)
        return _Mend(method, new, served, unverified=key in template.unverified and not backed)
    if key in CONTAINERS or (key == "price" and known and all(left_a_gap(s.page, known) for s in samples)):
        return why
    return _asked(key, old, known, samples, model) or why


def _doubt(method: Method, examples: Examples) -> str | None:
    """Why these prices are too little to rest a repair on. Products that differ make the cross-page audit."""
    values = {example.value for example in examples.values()}
    if len(values) != 1:
        return None if values else "nothing on the pages confirms it"
    trusted = [each for sample in examples if (each := sample.trusted("price")) and each.value in values]
    if any(map(is_confirmed, trusted)) or (method == "fingerprint" and (trusted or len(examples) > 1)):
        return None
    if len(examples) == 1:
        return "one page is too few, as nothing on it confirms the new price. Give two or more products"
    return f"the best amount is {min(values)} on every page, so it may be no price. Give products whose prices differ"


def _drafted(
    key: str, old: Locator, examples: Examples, samples: Sequence[Sample]
) -> tuple[Locator, Sequence[Sample]] | str:
    """A locator for all the samples or, for the price, for the most that have one layout."""
    fault = ""
    for group in _groups(examples, samples) if key == "price" else [samples]:
        own = {sample: examples[sample] for sample in group if sample in examples}
        first = {sample: replace(example, claims=example.claims[:1]) for sample, example in own.items()}
        drafted = draft_field(key, first, group)
        if not drafted.locator and first != own:  # a page may show its value in several places
            drafted = draft_field(key, own, group)
        if drafted.locator:
            locator = replace(drafted.locator, about=old.about, all=drafted.locator.all or old.all)
            scoped = (each for each in _in_scope(key, old, locator, own) if _passes(key, each, group, own))
            return next(scoped, locator), group
        fault = fault or drafted.findings[0].words
    return fault


def _groups(examples: Examples, samples: Sequence[Sample]) -> list[Sequence[Sample]]:
    alike = defaultdict(list)
    for sample, example in examples.items():
        node = example.claims[0].node
        alike[None if node is None else (node.tag, node.get("class"))].append(sample)
    groups = (samples, examples, *sorted(alike.values(), key=len, reverse=True))
    return list(dict.fromkeys(map(tuple, groups)))


def _in_scope(key: str, old: Locator, new: Locator, examples: Examples) -> Iterator[Locator]:
    """A selector that was scoped stays so: under the same ancestor if that is still there, else another."""
    scope = _SCOPED.fullmatch(old.css or "")
    if not (scope and new.css) or new.label:
        return
    if not new.css.startswith(f"{scope[1]} "):
        yield replace(new, css=f"{scope[1]} {new.css.split()[-1] if _SCOPED.fullmatch(new.css) else new.css}")
    if " " not in new.css:
        page = next(iter(examples)).page
        claim = read_locator(page, key, new).claim
        found = selectors(page, claim.node, key) if claim and claim.node is not None else []
        yield from [replace(new, css=css) for _, css in found if css.endswith(f" {new.css}")][:4]


def _passes(key: str, locator: Locator, samples: Sequence[Sample], examples: Examples) -> bool:
    audited = audit_locator(key, locator, samples, examples)
    return not audited.findings and audited.values.keys() >= examples.keys()


def _asked(
    key: str,
    old: Locator,
    known: Fingerprint | None,
    samples: Sequence[Sample],
    ask: Callable[[], Model | None],
) -> _Mend | str | None:
    """A weak model finds a price whether or not there is one, so its word alone leaves the price unverified."""
    if not (model := ask()):
        return None
    answer = locate(model, key, old.about, samples)
    if answer.locator is None:
        return f"the model did not find it: {answer.findings[0].words}"
    note = note_for(key, replace(answer.locator, about=old.about), samples, "model")
    if key != "price":
        return _Mend("model", note, samples)
    for sample in samples:
        amount = read_locator(sample.page, key, note.locator).amount
        if amount and known and is_a_stand_in(sample, amount, known):
            return f"the model chose {amount.value}, which stood beside the price before and is not it"
    examples = {sample: each for sample in samples if (each := claimed(sample, key, old, known))}
    doubted = _doubt("model", examples) is not None
    values = set(audit_locator(key, note.locator, samples, {}).values.values())
    if doubted and len(values) < 2:
        return f"the model chose {min(values)}, which nothing confirms and which varies on no other page"
    return _Mend("model", note, samples, unverified=doubted)


def _repair(template: Template, key: str, mend: _Mend) -> Repair:
    old, new = template.locators[key], mend.note.locator
    sample = next(each for each in mend.samples if read_locator(each.page, key, new).claim)
    before, after = (read_locator(sample.page, key, locator) for locator in (old, new))
    was = (
        before.drift.detail.removeprefix(f'"{describe(old)}" ')
        if before.drift
        else value_of(sample, key, before)
    )
    return Repair(key, mend.method, old, new, _in_words(was), _in_words(value_of(sample, key, after)))


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{label}: {text}" for label, text in value.items()]
    return ("; ".join(map(str, value)) if isinstance(value, list) else str(value))[:120]


def _remarks(healed: Template, samples: Sequence[Sample]) -> Iterator[str]:
    if len(samples) == 1:
        yield "with one page there is no cross-page audit. Check the repair with `cascade audit` on others."
    if healed.unverified:
        yield f'nothing confirms the {healed.unverified[0]}. Check it, then delete the "unverified" line.'
