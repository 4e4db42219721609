"""What `--kind`, `--field` and `--expect` ask of genmap."""

import re
from difflib import get_close_matches

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.maps import CONTAINERS
from cascade_cli.core.maps.files import KEYS
from cascade_cli.core.record import EXTRA, PRODUCT

_NAME = re.compile(r"\w[\w-]{0,63}")


def read_kind(text: str) -> str:
    kind = text.strip()
    if not _NAME.fullmatch(kind):
        raise CascadeError(f"--kind {text}: say in one word what the pages are about, as in --kind job.")
    return PRODUCT if kind.casefold() == PRODUCT else kind


def read_field_options(
    fields: list[str], expects: list[str], kind: str = PRODUCT
) -> tuple[dict[str, str | None], dict[str, str]]:
    """The custom fields with their descriptions, and the expected values, both by a template's keys.

    A page of another kind has no field of its own but the name, so a film's `rating` is a custom one.
    """
    built_in = KEYS if kind == PRODUCT else ("name",)
    custom: dict[str, str | None] = {}
    for text in fields:
        name, _, about = (part.strip() for part in text.partition("="))
        if not _NAME.fullmatch(name):
            raise CascadeError(
                f'--field {text}: write a one-word name, as in --field author="the book\'s author".'
            )
        if name in built_in:
            raise CascadeError(
                f"--field {name}: every record has it. To show where it is: --expect {name}=VALUE."
            )
        custom[EXTRA + name] = about or None
    expected = {}
    known = [key for key in built_in if key not in (*CONTAINERS, "specs")]
    for text in expects:
        name, _, value = (part.strip() for part in text.partition("="))
        if not value:
            raise CascadeError(f"--expect {text}: give a field and its value, as in --expect price=19.99.")
        if name not in known and EXTRA + name not in custom:
            close = get_close_matches(name, [*known, *(key.removeprefix(EXTRA) for key in custom)], n=1)
            hint = f"Did you mean {close[0]}? " if close else ""
            raise CascadeError(
                f"--expect {name}: no such field. {hint}A custom one needs --field {name} too."
            )
        expected[name if name in known else EXTRA + name] = value
    return custom, expected
