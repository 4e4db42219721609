"""A map as ScrapingBee's `extract_rules`."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from cssselect import GenericTranslator

from cascade_cli.convert.portable import Inexpressible, LeftOut, is_a_column, named_locators, refuse
from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import Template, describe
from cascade_cli.core.maps.queries import css_query

TARGET = "ScrapingBee"
_NOT_STRUCK = "[not(ancestor-or-self::del | ancestor-or-self::s | ancestor-or-self::strike)]"
_WORDS = "normalize-space(translate(., ':', ''))"


def rules(templates: Sequence[Template], left_out: LeftOut) -> str:
    """Return the first template's rules, as JSON."""
    template = left_out.first(templates, TARGET)
    if template.when:
        left_out.add(f"when ({template.when})", f"{TARGET} has no conditions")
    locators = named_locators(template)
    for name in [
        name
        for name, each in locators.items()
        if any(is_a_column(template, one) for one in each.alternatives)
    ]:
        left_out.add(
            f"{name} ({describe(locators.pop(name))})", f"{TARGET} cannot find a column by its heading"
        )
    found = _rules(locators, left_out, is_nested=bool(template.rows))
    if template.rows:
        found = {"rows": {"selector": template.rows, "selector_type": "css", "type": "list", "output": found}}
        found |= _rules({"next": template.next} if template.next else {}, left_out, is_nested=False)
    return json.dumps(found, indent=2, ensure_ascii=False) + "\n"


def _rules(locators: dict[str, Locator], left_out: LeftOut, *, is_nested: bool) -> dict[str, Any]:
    found = {}
    for name, locator in locators.items():
        rules = left_out.rules(name, locator, partial(_rule, name, left_out, is_nested))
        if locator.blob == "microdata":
            left_out.add(
                name, f"microdata may stand in an attribute or in the text, and a {TARGET} rule reads one"
            )
            continue
        alike = [rule for rule in rules if rule["output"] == rules[0]["output"]]
        if len(rules) > 1 and locator.otherwise and (is_nested or len(alike) < len(rules)):
            left_out.add(f"each further locator of {name}", f"{TARGET} has no alternatives of this kind")
            del alike[1:]
        if alike:
            found[name] = alike[0] if len(alike) == 1 else alike[0] | _first_to_match(alike)
    return found


def _rule(name: str, left_out: LeftOut, is_nested: bool, locator: Locator) -> dict[str, Any]:
    refuse(locator, TARGET, ("blob", "value", "regex", "scale", "split"))
    css = locator.each or locator.css
    place = {"selector": css or locator.xpath or "", "selector_type": "css" if css else "xpath"}
    if locator.label:
        if locator.all:
            raise Inexpressible(f"{TARGET} cannot tell where the list after a label ends")
        label = f"*[{_WORDS} = {GenericTranslator.xpath_literal(locator.label)}]"
        place = _by_xpath(f"({_xpath(place, is_nested)})//{label}/following-sibling::node()[{_WORDS}][1]")
    elif css and (css.lstrip().startswith((">", "+", ":scope")) or "::" in css or ":contains(" in css):
        place = _by_xpath(_xpath(place, is_nested))
    if name == "price" and not locator.attr and not is_nested:
        place = _by_xpath(f"({_xpath(place, is_nested)}){_NOT_STRUCK}")
    output = _rules(dict(locator.fields), left_out, is_nested=True) if locator.each else None
    kind = "list" if locator.all or locator.each else "item"
    return place | {"type": kind, "output": output or (f"@{locator.attr}" if locator.attr else "text")}


def _first_to_match(rules: Sequence[dict[str, Any]]) -> dict[str, str]:
    """A union goes by the page's order, so each alternative is kept only where the earlier ones match nothing."""
    paths = [_xpath(rule, is_nested=False) for rule in rules]
    later = (f"({path})[not({' | '.join(paths[:at])})]" for at, path in enumerate(paths) if at)
    return _by_xpath(" | ".join([paths[0], *later]))


def _xpath(place: dict[str, str], is_nested: bool) -> str:
    if place["selector_type"] == "xpath":
        return place["selector"]
    return css_query(place["selector"], "descendant-or-self::" if is_nested else "//").path


def _by_xpath(path: str) -> dict[str, str]:
    return {"selector": path, "selector_type": "xpath"}
