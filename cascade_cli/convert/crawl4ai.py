"""A map as a schema for Crawl4AI's `JsonCssExtractionStrategy`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cascade_cli.convert.portable import Inexpressible, LeftOut, is_a_column, named_locators, refuse
from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import Template

TARGET = "Crawl4AI"
MOST_COLUMNS = 12
_NOT_STRUCK = ":not(del, s, strike, del *, s *, strike *)"
_ONCE = r"(?s)^(\d+$|.+?)\1?$"
"""A price may come with a copy for screen readers."""
_SIBLING = re.compile(r"\+\s*(\w*(?:\.[\w-]+)*)(\s.*)?")
_TO_THE_VALUE = r"s?[\s.#]*(?=[:<])(?:[\s:]|<(?!tr\b|li\b|dt\b|th\b)[^>]*>)*+([^<]*?[^<:\s])\s*(?=</|<br)"
"""From a label's end over colons and tags, but never into the next row, to one whole piece of text."""


def schema(templates: Sequence[Template], left_out: LeftOut) -> str:
    """Return the first template's schema, as JSON. It gives one item for a page, or one for each row."""
    template = left_out.first(templates, TARGET)
    if template.next:
        left_out.add("next", f"a {TARGET} schema reads only within its rows")
    page = f"html:has(:is({template.when}))" if template.when else "html"
    base = f"{page} :is({template.rows})" if template.rows and template.when else template.rows or page
    data = {
        "name": template.name,
        "baseSelector": base,
        "fields": _fields(
            {name: _by_column(template, each) for name, each in named_locators(template).items()}, left_out
        ),
    }
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _by_column(template: Template, locator: Locator) -> Locator:
    """CSS cannot count, so each position is tried. A heading that is part of another one matches nothing."""
    others = tuple(_by_column(template, each) for each in locator.otherwise)
    if not is_a_column(template, locator):
        return replace(locator, otherwise=others)
    heading = f"th{_containing(locator.label or '')}"
    cells = ", ".join(
        f"table:has({heading}:nth-child({at})) tr > :nth-child({at})" for at in range(1, MOST_COLUMNS + 1)
    )
    within = re.sub(r"^ t[dh]\b", "", f" {locator.css}")
    css = f"table:not(:has(th[colspan], :is({heading} ~ {heading}))) :is({cells}){within}"
    return replace(locator, css=css, label=None, otherwise=others)


def _containing(text: str) -> str:
    quoted = "".join(each if each.isalnum() or each == " " else f"\\{ord(each):06x}" for each in text)
    return f':-soup-contains("{quoted}")'


def _fields(locators: dict[str, Locator], left_out: LeftOut) -> list[dict[str, Any]]:
    """Of two fields with one name, the later one wins if it finds something. So alternatives go last first."""
    fields = []
    for name, locator in locators.items():
        rules = left_out.rules(name, locator, partial(_field, name, left_out))
        if len(rules) > 1 and (locator.all or locator.each):
            left_out.add(
                f"each further locator of {name}", f"in {TARGET} an empty list would replace a full one"
            )
            del rules[1:]
        if name == "url" and rules and rules[0].get("selector") == "a":  # the row may be the link
            rules.append({"name": name, "type": "attribute", "attribute": "href"})
        fields += reversed(rules)
    return fields


def _field(name: str, left_out: LeftOut, locator: Locator) -> dict[str, Any]:
    refuse(locator, TARGET, ("xpath", "blob", "scale", "split"))
    if locator.value:
        return {"name": name, "selector": ":not(*)", "type": "text", "default": locator.value}
    place = {"name": name} | _place(name, locator)
    if locator.each:
        return place | {"type": "nested_list", "fields": _fields(dict(locator.fields), left_out)}
    if locator.all:
        return place | {"type": "list", "fields": [{"name": "value", **_reading(locator)}]}
    if name == "price" and not (locator.attr or locator.label or locator.regex):
        locator = replace(locator, regex=_ONCE)
    return place | _reading(locator)


def _place(name: str, locator: Locator) -> dict[str, str]:
    css = (locator.each or locator.css or "").strip()
    if "::" in css:
        raise Inexpressible(f"{TARGET} cannot take an element's own text apart from its children's")
    place = {}
    if sibling := _SIBLING.fullmatch(css):
        place["source"], css = f"+ {sibling[1]}", (sibling[2] or ":scope").strip()
    elif css.startswith("+"):
        raise Inexpressible(f"{TARGET} finds a row's neighbour only by its tag and classes")
    css = f":scope {css}" if css.startswith(">") else css.replace(":contains(", ":-soup-contains(")
    if css == ":scope":
        return place
    if locator.label:
        css = f":is({css}){_containing(locator.label)}"
    return place | {"selector": css + _NOT_STRUCK * (name == "price" and not locator.attr)}


def _reading(locator: Locator) -> dict[str, Any]:
    """Crawl4AI joins texts with nothing between them, so a label is sought in the HTML."""
    if locator.label:
        if locator.regex or locator.attr or locator.all:
            raise Inexpressible(f"in {TARGET} a label gives one whole text, and no part, attribute or list")
        words = r"\s+".join(map(re.escape, locator.label.replace("&", "&amp;").removesuffix("s").split()))
        return {"type": ["html", "regex"], "pattern": rf"(?i)>\s*{words}{_TO_THE_VALUE}"}
    kind, attribute = ("attribute", {"attribute": locator.attr}) if locator.attr else ("text", {})
    if not locator.regex:
        return {"type": kind} | attribute
    if locator.attr in ("class", "rel"):
        raise Inexpressible(
            f"{TARGET} gives that attribute as a list, which its regular expressions cannot read"
        )
    try:
        group = min(re.compile(locator.regex).groups, 1)
    except re.error:
        raise Inexpressible("Python's re module does not take that pattern") from None
    return {"type": [kind, "regex"], "pattern": locator.regex, "group": group} | attribute
