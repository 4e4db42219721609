"""What `--kind`, `--field` and `--expect` ask of genmap."""

import re
from dataclasses import replace
from difflib import get_close_matches
from typing import cast, get_args

from cascade_cli.core.claims import FieldType
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.maps import CONTAINERS
from cascade_cli.core.maps.schema import KEYS
from cascade_cli.core.record import EXTRA, PRODUCT
from cascade_cli.learn.describe.custom import CustomField

_NAME = re.compile(r"\w[\w-]{0,63}")
_FIELD = re.compile(
    rf"(?P<name>{_NAME.pattern})(?:(?P<list>\[\])(?:\.(?P<key>{_NAME.pattern}))?)?(?:\s*:\s*(?P<type>\w+))?"
)


def read_kind(text: str) -> str:
    kind = text.strip()
    if not _NAME.fullmatch(kind):
        raise CascadeError(f"--kind {text}: say in one word what the pages are about, as in --kind job.")
    return PRODUCT if kind.casefold() == PRODUCT else kind


def read_field_options(
    fields: list[str], expects: list[str], kind: str, *, rows: bool
) -> tuple[dict[str, CustomField], dict[str, str]]:
    """Return the custom fields and the expected values, both by a template's keys.

    A page of another kind has no field of its own but the name, so a film's `rating` is a custom one.
    With `rows`, the first row's `url` may be expected too.
    """
    built_in = KEYS if kind == PRODUCT else ("name",)
    custom: dict[str, CustomField] = {}
    for text in fields:
        name, key, field = _field(text)
        if name in built_in:
            raise CascadeError(
                f"--field {name}: every record has it. To show where it is: --expect {name}=VALUE."
            )
        earlier = custom.get(EXTRA + name, CustomField(is_list=True))
        if (key or earlier.keys) and (earlier.type or (not key and field.type)):
            raise CascadeError(f"--field {text}: {name} is a list of objects, so only its keys have types.")
        whole = (
            replace(earlier, keys={**earlier.keys, key: field}) if key else replace(field, keys=earlier.keys)
        )
        custom[EXTRA + name] = whole
    expected = {}
    known = [key for key in built_in if key not in (*CONTAINERS, "specs")] + ["url"] * rows
    names = [*known, *(name for key, field in custom.items() for name in _names(key, field))]
    for text in expects:
        given, _, value = (part.strip() for part in text.partition("="))
        if not value:
            raise CascadeError(f"--expect {text}: give a field and its value, as in --expect price=19.99.")
        spec = _FIELD.fullmatch(given)
        name, key = (spec["name"], spec["key"]) if spec else (given, None)
        if (f"{name}[].{key}" if key else name) not in names:
            close = get_close_matches(given, names, n=1)
            hint = f"Did you mean {close[0]}? " if close else ""
            raise CascadeError(
                f"--expect {given}: no such field. {hint}A custom one needs --field {given} too."
            )
        if key:
            whole = custom[EXTRA + name]
            custom[EXTRA + name] = replace(
                whole, keys={**whole.keys, key: replace(whole.keys[key], expected=value)}
            )
        else:
            expected[name if name in known else EXTRA + name] = value
    return custom, expected


def _field(text: str) -> tuple[str, str | None, CustomField]:
    """Return the name in a `--field`, its key within a list's entries if it has one, and what it asks for."""
    given, _, about = (part.strip() for part in text.partition("="))
    if not (spec := _FIELD.fullmatch(given)):
        raise CascadeError(
            f'--field {text}: write a one-word name, as in --field author="the book\'s author", '
            "--field salary:number, --field 'tags[]' or --field 'reviews[].stars:number'."
        )
    type_ = (spec["type"] or "text").lower()
    if type_ not in get_args(FieldType):
        raise CascadeError(f"--field {text}: {type_} is no type. Use {', '.join(get_args(FieldType))}.")
    is_list = bool(spec["list"] and not spec["key"]) or (False if spec["type"] else None)
    field = CustomField(about or None, None if type_ == "text" else cast(FieldType, type_), is_list)
    return spec["name"], spec["key"], field


def _names(key: str, field: CustomField) -> list[str]:
    name = key.removeprefix(EXTRA)
    return [f"{name}[].{each}" for each in field.keys] or [name]
