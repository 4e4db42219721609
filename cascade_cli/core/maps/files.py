"""The text of a map and of its fingerprints file. Each is written in the earliest format that can hold it.

Map format 2 adds `dismissed`, a template's `kind` and unverified custom fields. Format 3 adds alternatives, `rows`,
`next`, `example`, `type`, `order`, `split`, `each` and an answer's `amounts`. Fingerprints format 2 adds two
choosers; format 3, a price's `marks` and `overrules`, and a custom field's `kinds`.
"""

import json
from dataclasses import asdict, replace
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import (
    ValidationError,
)

from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import MapError
from cascade_cli.core.maps import UNCONFIRMED, Map, Note, Template
from cascade_cli.core.maps.schema import (
    KEYS,
    FingerprintsObject,
    Key,
    LocatorObject,
    MapObject,
    RequestObject,
    TemplateObject,
)
from cascade_cli.core.record import EXTRA, PRODUCT

FORMAT = 3
LINE_WIDTH = 110


def parse_map(text: str, name: str) -> Map:
    """`name` is the file, for messages."""
    data = _object_in(text, name)
    if "templates" not in data:  # the flat form: one template, with its fields at the top
        head = {key: data.pop(key) for key in ("format", "host", "dismissed") if key in data}
        own = {
            key: data.pop(key)
            for key in TemplateObject.model_fields
            if key in data.keys() - {"name", "fields"}
        }
        data = head | {"templates": [own | (data if "fields" in data else {"fields": data})]}
    try:
        parsed = MapObject.model_validate(data)
    except ValidationError as error:
        raise MapError(f"{name}: {_first_fault(error)}.") from None
    templates: dict[str, Template] = {}
    for number, each in enumerate(parsed.templates, 1):
        given = each.name or "product"
        own_name = f"{given}-{number}" if given in templates else given
        templates[own_name] = replace(each.template(), name=own_name)
    return Map(parsed.host, tuple(templates.values()), tuple(parsed.dismissed))


def with_fingerprints(map: Map, text: str, name: str) -> Map:
    try:
        stored = FingerprintsObject.model_validate(_object_in(text, name))
    except ValidationError as error:
        raise MapError(f"{name}: {_first_fault(error)}. Restore the file, or delete it.") from None
    templates = [replace(each, notes=stored.templates.get(each.name, {})) for each in map.templates]
    return replace(map, templates=tuple(_from_format_1(t) if stored.format == 1 else t for t in templates))


def _from_format_1(template: Template) -> Template:
    """Return the template with its price marked if `--expect` chose it, which that format wrote as a draft.

    Nothing else made a trusted draft against the readers.
    """
    note = template.note("price")
    if template.request or not note or note.chosen_by != "draft" or note.confidence < UNCONFIRMED:
        return template
    is_shown = not (note.locator.blob or note.locator.attr)
    is_read = "visible" in note.agreed if is_shown else bool(note.agreed)
    expected = replace(note, chosen_by="expect", overrules=True)
    return template if is_read else template.with_notes({"price": expected})


def dump_map(map: Map) -> str:
    templates = [_template_data(template) for template in map.templates]
    needed = [3 if each.amounts else 2 for each in map.dismissed] + [
        _format_of(each) for each in map.templates
    ]
    dismissed = [_filled(asdict(each)) | {"alike": each.alike} for each in map.dismissed]
    head = {"format": max(needed, default=1), "host": map.host, "templates": templates}
    return _laid_out(head | _filled({"dismissed": dismissed})) + "\n"


def _format_of(template: Template) -> int:
    if any(map(_needs_format_3, template.locators.values())) or template.rows or template.example:
        return 3
    return 2 if template.kind != PRODUCT or any(key.startswith(EXTRA) for key in template.unverified) else 1


def _needs_format_3(locator: Locator) -> bool:
    return bool(locator.otherwise or locator.type or locator.each or locator.split)


def dump_fingerprints(map: Map) -> str:
    templates = {
        template.name: {key: _note_data(note) for key, note in sorted(template.notes.items())}
        for template in map.templates
    }
    version = max(
        (_format_of_note(note) for each in map.templates for note in each.notes.values()), default=1
    )
    return _laid_out({"format": version, "host": map.host, "templates": templates}) + "\n"


def _format_of_note(note: Note) -> int:
    if note.marks is not None or note.overrules or note.kinds or _needs_format_3(note.locator):
        return 3
    return 2 if note.chosen_by in ("expect", "crawl") else 1


def _note_data(note: Note) -> dict[str, Any]:
    data = asdict(note) | {"locator": asdict(note.locator, dict_factory=lambda pairs: _filled(dict(pairs)))}
    unset = {"marks": note.marks is None, "overrules": not note.overrules, "kinds": not note.kinds}
    return {key: value for key, value in data.items() if not unset.get(key)}


def locator_data(locator: Locator) -> str | dict[str, Any] | list[Any]:
    """Return a locator as a map writes it."""
    if locator.otherwise:
        return [locator_data(each) for each in locator.alternatives]
    data = _filled(asdict(locator) | {"fields": {key: locator_data(part) for key, part in locator.fields}})
    return data["css"] if list(data) == ["css"] else data


def _object_in(text: str, name: str) -> dict[str, Any]:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = [key for key, _ in pairs]
        if len(set(keys)) < len(keys):
            raise MapError(f"{name}: {max(keys, key=keys.count)} is given twice. Delete one of them.")
        return dict(pairs)

    try:
        data = json.loads(text, object_pairs_hook=once_each)
        json.dumps(data, ensure_ascii=False).encode()  # an escape may spell half a character
    except (ValueError, RecursionError) as error:
        hint = "JSON takes straight double quotes, no comments and no comma after the last item"
        raise MapError(f"{name}: not JSON: {error}. {hint}.") from None
    if not isinstance(data, dict):
        raise MapError(f'{name}: a map is a JSON object, such as {{"name": "h1", "price": ".price"}}.')
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise MapError(f"{name}: format {data['format']} is from a later release. Upgrade cascade to use it.")
    return data


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    steps = [step for step in fault["loc"] if step not in ("templates", "fields", "[key]", 0)]
    is_unknown = fault["type"] == "extra_forbidden" or (
        fault["type"] == "literal_error" and "[key]" in fault["loc"]
    )
    if is_unknown and not steps:  # the key is one of those that were left out above
        steps = [fault["loc"][-1 if fault["type"] == "extra_forbidden" else -2]]
    place = "".join(
        f"{step}: " if isinstance(step, str) else f"{'alternative' if at else 'template'} {step + 1}: "
        for at, step in enumerate(steps)
    )
    if is_unknown:
        parts = (LocatorObject, RequestObject, TemplateObject, MapObject)
        known = KEYS if "[key]" in fault["loc"] else [key for part in parts for key in part.model_fields]
        close = get_close_matches(str(steps[-1]).lower().strip(), set(known) - {steps[-1]}, n=1)
        hint = f"Did you mean {close[0]}" if close else 'Delete it or, for a custom field, put it in "extra"'
        return f"{place}unknown key. {hint}"
    if fault["type"] == "model_type":
        return f"{place}expected a CSS selector or an object, not {json.dumps(fault['input'])[:40]}"
    return place + fault["msg"].removeprefix("Value error, ")


def _template_data(template: Template) -> dict[str, Any]:
    locators = {key: locator_data(locator) for key, locator in template.locators.items()}
    request = template.request and _filled(
        asdict(template.request)
        | {"from_page": {name: locator_data(each) for name, each in template.request.from_page.items()}}
    )
    return _filled(
        {
            "name": template.name,
            "kind": template.kind if template.kind != PRODUCT else None,
            "when": template.when,
            "request": request,
            "rows": template.rows,
            "next": template.next and locator_data(template.next),
            "unverified": list(template.unverified),
            "fields": {key: locators[key] for key in get_args(Key) if key in locators},
            "extra": {k.removeprefix(EXTRA): data for k, data in locators.items() if k.startswith(EXTRA)},
            "example": template.example,
        }
    )


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value}


def _laid_out(data: Any, depth: int = 0) -> str:
    """JSON with a locator to a line, so that a changed locator is a one-line diff."""
    line = json.dumps(data, ensure_ascii=False)
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    short = depth >= 4 and len(line) + 2 * depth <= LINE_WIDTH
    if short or not items or (isinstance(data, list) and not isinstance(data[0], dict)):
        return line
    keys = [f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(data, dict) else "" for key in data]
    lines = (
        "  " * (depth + 1) + key + _laid_out(item, depth + 1) for key, item in zip(keys, items, strict=True)
    )
    return line[0] + "\n" + ",\n".join(lines) + "\n" + "  " * depth + line[-1]
