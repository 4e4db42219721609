"""A map as a Python module: the text of `standalone.py`, with the templates in it as a literal."""

import re
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pprint import pformat
from typing import Any

from cascade_cli.convert.portable import Inexpressible, LeftOut, named_locators
from cascade_cli.core.claims import Locator
from cascade_cli.core.embedded.products.cursors import OWN
from cascade_cli.core.maps import Template

_PLACE = "TEMPLATES: list[dict[str, Any]] = "
_KEPT = ("css", "xpath", "blob", "path", "value", "attr", "label", "regex", "all", "split", "scale", "each")
_ENCODED = re.compile(
    r"microdata|rdfa|opengraph|__NUXT\w*|__next_f|__remixContext.*|__reactRouterContext|sveltekit|astro-island"
    r"|gtag|dataLayer|JSON\.parse|json|.*[\[@ /].*"
)
"""The blobs that are not one piece of JSON under a script's id or a variable."""


def module(templates: Sequence[Template], left_out: LeftOut) -> str:
    """Return the module's source. `repr` writes every selector, so none of them can become code."""
    ordered = sorted(templates, key=lambda template: not template.when)
    data = pformat([_template(each, left_out) for each in ordered], width=110, sort_dicts=False)
    source = (files("cascade_cli.convert") / "standalone.py").read_text("utf-8")
    return source.replace(f"{_PLACE}[]", f"{_PLACE}\\\n{data}", 1)


def _template(template: Template, left_out: LeftOut) -> dict[str, Any]:
    data = {
        "when": template.when,
        "rows": template.rows,
        "next": template.next and _fields({"next": template.next}, left_out).get("next"),
    }
    fields = _fields(named_locators(template), left_out)
    return {key: value for key, value in data.items() if value} | {"fields": fields}


def _fields(locators: dict[str, Locator], left_out: LeftOut) -> dict[str, Any]:
    rules = {name: left_out.rules(name, each, partial(_rule, left_out)) for name, each in locators.items()}
    return {name: each for name, each in rules.items() if each}


def _rule(left_out: LeftOut, locator: Locator) -> dict[str, Any]:
    if locator.blob and (_ENCODED.fullmatch(locator.blob) or OWN in re.findall(r"\w+", locator.path or "")):
        raise Inexpressible("it takes cascade's own decoding of that data")
    rule = {key: value for key in _KEPT if (value := getattr(locator, key))}
    return rule | {"fields": _fields(dict(locator.fields), left_out)} if locator.each else rule
