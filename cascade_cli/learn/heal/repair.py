"""Repair one template's broken locators: by fingerprint, else from other claims or descriptions, else by the model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import CORE_FIELDS, UNCONFIRMED, Template, describe
from cascade_cli.core.maps.check import check_template
from cascade_cli.core.maps.locate import Drift
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.audit.checks import shared_values, value_of
from cascade_cli.learn.describe.slots import slots_of
from cascade_cli.learn.draft.fields import note_for
from cascade_cli.learn.heal.custom import as_before, from_entries, without_types
from cascade_cli.learn.heal.faults import faults_of, is_redesigned, working
from cascade_cli.learn.heal.methods import (
    UNMISTAKABLE,
    Mend,
    Method,
    from_answer,
    from_description,
    from_examples,
    may_be_sought,
)
from cascade_cli.learn.heal.relocate import relocate
from cascade_cli.learn.model.client import Model
from cascade_cli.learn.model.locate import locate_all
from cascade_cli.learn.samples import Sample

Ask = Callable[[], Model | None]
Mends = dict[str, Mend | str]
"""For each broken key, its repair or why it has none."""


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
    """If the price or a pinned name is among the `refusals`, there are no repairs and the template is the old one."""

    template: Template
    repairs: tuple[Repair, ...] = ()
    refusals: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    added_beside: str | None = None


def heal_template(template: Template, samples: Sequence[Sample], model: Ask = lambda: None) -> Healing:
    """The template with every broken locator repaired that can be, whichever field it is for.

    The samples are pages that failed alike. Those of a layout other than most may stay unserved.
    """
    samples = _of_its_kind(template, samples)
    faults = faults_of(template, samples)
    lists, as_text = [key for key in faults if template.locators[key].each], without_types(template)
    mends = _by_code(as_text, {key: why for key, why in faults.items() if key not in lists}, samples)
    served = mend.samples if isinstance(mend := mends.get("price"), Mend) else samples
    mends |= _by_model(as_text, mends, [key for key in mends if faults[key]], served, model)
    mends = {key: as_before(template, key, mend) for key, mend in mends.items()}
    mends |= {key: from_entries(template, key, served) for key in lists}
    mends |= _sharing(template, mends, served)
    refusals = {
        key: f"{key.removeprefix(EXTRA)}: {faults[key]}; {why}"
        for key, why in mends.items()
        if isinstance(why, str) and faults[key]
    }
    if "name" in refusals and isinstance(mends.get("price"), Mend) and template.standing("name") != "pinned":
        refusals["name"] += ". Its locator is dropped, and the readers give it"
        kept = {key: locator for key, locator in template.locators.items() if key != "name"}
        template = replace(template, locators=kept)
    if lost := next((key for key in refusals if key in CORE_FIELDS and key in template.locators), None):
        return Healing(template, refusals={lost: refusals[lost]})
    made = {
        key: mend
        for key, mend in mends.items()
        if isinstance(mend, Mend) and (faults[key] or mend.note.locator != template.locators[key])
    }
    if not made:
        return Healing(template, refusals=refusals)
    unverified = [key for key, mend in made.items() if mend.unverified]
    healed = template.renewed({key: mend.note for key, mend in made.items()}, unverified)
    if drift := _still_drifting(template, healed, samples):
        return Healing(template, refusals={drift.key: f"the best repair fails too: {drift}"})
    repairs = tuple(_repair(template, key, mend) for key, mend in made.items())
    return Healing(healed, repairs, refusals, tuple(_remarks(healed, served)))


def adopted(template: Template, samples: Sequence[Sample]) -> Template:
    """With a note on each hand-written locator that works on the samples. It stays its writer's."""
    samples = _of_its_kind(template, samples)
    notes = {}
    for key, locator in template.locators.items():
        if template.note(key) is None and (read := working(template, key, samples)):
            note = note_for(key, locator, read, "user")
            overrules = key == "price" and not note.agreed and all(each.trusted(key) for each in read)
            notes[key] = replace(note, confidence=UNCONFIRMED, overrules=overrules)
    return template.with_notes(notes)


def _of_its_kind(template: Template, samples: Sequence[Sample]) -> list[Sample]:
    """Return the samples as the template sees them: of its kind, and with what a person has overruled."""
    overruled = frozenset(key for key in template.locators if (note := template.note(key)) and note.overrules)
    is_ready = all((one.kind, one.overruled) == (template.kind, overruled) for one in samples)
    return [one if is_ready else Sample(one.page, {}, overruled, template.kind) for one in samples]


def _by_code(template: Template, faults: Mapping[str, str], samples: Sequence[Sample]) -> Mends:
    """The price comes first, and the rest are repaired on the pages that its new locator serves."""
    moved, redesigned = relocate(template, faults, samples), is_redesigned(template, samples)
    mends: Mends = {}
    for key in sorted(faults, key=lambda key: (key != "price", key != "name")):
        # No reader vouches for a custom field: pages that still fit may just lack it, and one page proves little.
        least = UNMISTAKABLE if key.startswith(EXTRA) and (not redesigned or len(samples) == 1) else 0
        own = {sample: found for sample, found in moved[key].items() if found.fit >= least}
        mend = mends[key] = from_examples(template, key, own, samples)
        samples = mend.samples if key == "price" and isinstance(mend, Mend) else samples
    custom = [key for key, mend in mends.items() if key.startswith(EXTRA) and isinstance(mend, str)]
    if custom and redesigned and len(samples) > 1:
        slots = slots_of(samples)
        for key in (key for key in custom if may_be_sought(template, key, samples)):
            mends[key] = from_description(template, key, slots, samples) or mends[key]
    return mends


def _by_model(
    template: Template, mends: Mends, keys: Sequence[str], samples: Sequence[Sample], ask: Ask
) -> Mends:
    """One question about all the keys that are still open. With the name or the price gone, there is none."""
    unmended = [key for key in keys if isinstance(mends[key], str)]
    asked = {key: template.locators[key].about for key in unmended if may_be_sought(template, key, samples)}
    if not asked or any(key in CORE_FIELDS and key not in asked for key in unmended) or not (model := ask()):
        return {}
    answers = locate_all(model, asked, samples, _settled(template, mends))
    return {key: from_answer(template, key, answer, samples) for key, answer in answers.items()}


def _settled(template: Template, mends: Mends) -> dict[str, Locator]:
    """The locators that work, then those that are repaired."""
    kept = {key: locator for key, locator in template.locators.items() if key not in mends}
    return kept | {key: mend.note.locator for key, mend in mends.items() if isinstance(mend, Mend)}


def _sharing(template: Template, mends: Mends, samples: Sequence[Sample]) -> Mends:
    """Why some custom fields' repairs are none: they read another field's value."""
    findings = shared_values(_settled(template, mends), samples)
    return {
        found.key: found.words for found in findings if found.key in mends and found.key.startswith(EXTRA)
    }


def _still_drifting(old: Template, new: Template, samples: Sequence[Sample]) -> Drift | None:
    """A repair must serve some page that needed it, under the checks that a crawl will make."""
    needy = [sample for sample in samples if not check_template(sample.page, old).validates] or samples
    checked = [check_template(sample.page, new) for sample in needy]
    if any(page.validates for page in checked):
        return None
    return next(drift for drift in checked[0].drift if drift.key in CORE_FIELDS)


def _repair(template: Template, key: str, mend: Mend) -> Repair:
    old, new = template.locators[key], mend.note.locator
    sample = next(sample for sample in mend.samples if sample.read(key, new).claim)
    before, after = (sample.read(key, locator) for locator in (old, new))
    was = (
        before.drift.detail.removeprefix(f'"{describe(old)}" ')
        if before.drift
        else value_of(sample, key, before)
    )
    return Repair(
        key, mend.method, old, new, in_words(was)[:120], in_words(value_of(sample, key, after))[:120]
    )


def _remarks(healed: Template, samples: Sequence[Sample]) -> Iterator[str]:
    if len(samples) == 1:
        yield "with one page there is no cross-page audit. Check the repair with `cascade audit` on others."
    if healed.unverified:
        fields = " or the ".join(key.removeprefix(EXTRA) for key in healed.unverified)
        yield f'nothing confirms the {fields}. Check it, then delete the "unverified" line.'
