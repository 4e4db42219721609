"""Repairs that keep what a custom field was: of its type, one value or a list, or a list of objects."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from cascade_cli.core.maps import Note, Template
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.entries import entries_note
from cascade_cli.learn.describe.shaping import shaped
from cascade_cli.learn.heal.methods import Mend
from cascade_cli.learn.samples import Sample

MOST_TRIED = 3
FEWEST_TAGS = 3
"""An item with one link is any menu's."""


def from_entries(template: Template, key: str, samples: Sequence[Sample]) -> Mend | str:
    """Return a list of objects by its keys' names, else by an entry that is built as the old ones were."""
    field = CustomField.of(template.locators[key])
    known = ((each, values) for each in samples if (values := _first_entry(template, key, each.page)))
    for leading, values in [(samples[0], {}), *islice(known, MOST_TRIED)]:
        keys = {name: replace(part, expected=values.get(name)) for name, part in field.keys.items()}
        ordered = [leading, *(each for each in samples if each is not leading)]
        note, lacking = entries_note(key, replace(field, keys=keys), ordered)
        if note and not lacking:
            return Mend("fingerprint" if values else "description", replace(note, chosen_by="heal"), samples)
    return str(lacking[0])


def _first_entry(template: Template, key: str, page: Analysis) -> dict[str, str]:
    """Return the values of the first element with an old entry's tags, if all such elements are in one list."""
    note = template.note(key)
    outline = (note and note.fingerprint) or {}
    tags, places = str(outline.get("entry", "")).split(), outline.get("keys")
    same = [
        each
        for each in page.root.iter(*tags[:1])
        if [node.tag for node in islice(each.iter(), len(tags) + 1)] == tags
    ]
    if (
        len(tags) < FEWEST_TAGS
        or not isinstance(places, dict)
        or len({each.getparent() for each in same}) != 1
    ):
        return {}
    nodes = dict(enumerate(same[0].iter()))
    claims = {
        name: read_locator(
            page, EXTRA + name, replace(part, css=":scope"), within=nodes.get(places.get(name, 0))
        ).claim
        for name, part in template.locators[key].fields
    }
    return {name: in_words(claim.value) for name, claim in claims.items() if claim}


def as_before(template: Template, key: str, mend: Mend | str) -> Mend | str:
    """Return a custom field's repair with its old type, and a list only if it was one."""
    if isinstance(mend, str) or not key.startswith(EXTRA):
        return mend
    old = template.locators[key]
    result = shaped(key, CustomField.of(old), mend.note, mend.samples)
    if not isinstance(result, Note):
        return f"the best repair fails too: {result.words}"
    drifts = (each.read(key, result.locator).drift for each in mend.samples)
    if old.type and any(drift and drift.kind == "unparsed" for drift in drifts):
        return "the value has not moved. If such values are right, take the field's type away"
    return replace(mend, note=result)


def without_types(template: Template) -> Template:
    """Return the template without its types, since a value is found again by its text."""
    typed = {key: CustomField(each.about).on(each) for key, each in template.locators.items() if each.type}
    notes = {key: replace(note, locator=typed[key]) for key in typed if (note := template.note(key))}
    return replace(template, locators=template.locators | typed).with_notes(notes)
