"""Repairs that keep what a custom field was: of its type, one value or a list, or a list of objects."""

from collections.abc import Sequence
from dataclasses import replace

from cascade_cli.core.maps import Note, Template
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.entries import entries_note
from cascade_cli.learn.describe.shaping import shaped
from cascade_cli.learn.heal.methods import Mend
from cascade_cli.learn.samples import Sample


def from_entries(template: Template, key: str, samples: Sequence[Sample]) -> Mend | str:
    """A list of objects, by the map's example if a page still shows that entry, else by its keys' names."""
    field, shown = CustomField.of(template.locators[key]), template.example.get(key.removeprefix(EXTRA))
    first = shown[0] if isinstance(shown, list) and shown and isinstance(shown[0], dict) else {}
    texts = {name: in_words(value) for name, value in first.items() if value is not None}
    known = replace(
        field, keys={name: replace(part, expected=texts.get(name)) for name, part in field.keys.items()}
    )
    same = [each for each in samples if texts and each.example_of(key, max(texts.values(), key=len)).claims]
    for asked, leading in [*((known, each) for each in same[:1]), (field, samples[0])]:
        note, lacking = entries_note(
            key, asked, [leading, *(each for each in samples if each is not leading)]
        )
        if note and not lacking:
            return Mend("description", replace(note, chosen_by="heal"), samples)
    return str(lacking[0])


def as_before(template: Template, key: str, mend: Mend | str) -> Mend | str:
    """Return a custom field's repair with its old type, and a list only if it was one."""
    if isinstance(mend, str) or not key.startswith(EXTRA):
        return mend
    result = shaped(key, CustomField.of(template.locators[key]), mend.note, mend.samples)
    return (
        replace(mend, note=result)
        if isinstance(result, Note)
        else f"the best repair fails too: {result.words}"
    )


def without_types(template: Template) -> Template:
    """Return the template without its types, since a value is found again by its text."""
    typed = {key: CustomField(each.about).on(each) for key, each in template.locators.items() if each.type}
    notes = {key: replace(note, locator=typed[key]) for key in typed if (note := template.note(key))}
    return replace(template, locators=template.locators | typed).with_notes(notes)
