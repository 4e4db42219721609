"""A template's `example`: one sample's address and the values read there, for a person who reviews the map."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from cascade_cli.core.claims import Choice
from cascade_cli.core.maps import Template, field_of
from cascade_cli.core.maps.check import check_template
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA, plain
from cascade_cli.core.urls import without_login

MOST_ENTRIES = 3
"""Of a list or a table."""


def with_example(template: Template, pages: Iterable[Analysis]) -> Template:
    """Return the template with the values of the first of the pages on which it reads the most."""
    read = [example_of(template, page, check_template(page, template).choices) for page in pages]
    return replace(template, example=max(read, key=len, default=template.example))


def example_of(template: Template, page: Analysis, choices: Mapping[str, Choice]) -> dict[str, Any]:
    """Return a page's address, and its values for the template's own fields."""
    own = (name for name in map(field_of, template.locators) if name in choices)
    values = {name.removeprefix(EXTRA): _shortened(plain(choices[name].claim.value)) for name in own}
    values.pop("url", None)
    return ({"url": without_login(page.url)} if page.url else {}) | values


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(list(value.items())[:MOST_ENTRIES])
    return value[:MOST_ENTRIES] if isinstance(value, list) else value
