"""Reading what a platform leaves in a page or a reply. Plugins change any of it, so no shape is taken on trust."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from cascade_cli.core.addresses import address_of
from cascade_cli.core.embedded.literals import Malformed, Parser
from cascade_cli.core.embedded.products.units import as_charged
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.values import find_amounts, machine_price

Data = dict[str, Any]


def table(value: object) -> Data:
    """The value if it is an object, else an empty one. PHP writes an empty object as `[]`."""
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """The values of a list or an object. PHP writes a list with gaps as an object."""
    return value if isinstance(value, list) else list(table(value).values())


def rows(value: object) -> list[Data]:
    """The objects in a list or an object."""
    return [item for item in items(value) if isinstance(item, dict)]


def money(value: object, scale: int = 1) -> Decimal | None:
    """A stored amount as it is charged. `scale` is 100 for one in hundredths."""
    amount = machine_price(value)
    return None if amount is None else as_charged(amount / scale)


def whole_number(value: object) -> int | None:
    """An integer, whether it is stored as one or as text."""
    return (
        int(str(value))
        if isinstance(value, int | str) and re.fullmatch(r"-?[0-9]{1,9}", str(value))
        else None
    )


def literal_at(script: str, position: int) -> Any:
    """The JSON or JavaScript value that starts here; None if there is none."""
    try:
        return Parser(script).read(position)
    except (Malformed, RecursionError):
        return None


def scripts_with(page: Page, mark: str) -> Iterator[str]:
    return (text for script in page.raw("script", mark) if mark in (text := script.text or ""))


def key_of(text: object) -> str:
    """An option's name or value, spelled one way whether a URL, a form or the state gave it."""
    return unquote(str(text)).strip().casefold()


def asked_for(page: Page) -> dict[str, str]:
    """The parameters in the query and the fragment. A redirect may have dropped those that the user gave."""
    urls = (page.document.url, page.url)
    return {key_of(key): key_of(value) for url in urls for key, value in address_of(url).query}


def body_names(page: Page) -> list[str]:
    """The id and the classes of the body, by which platforms name the kind of page."""
    body = page.root.find("body")
    return [] if body is None else f"{body.get('id', '')} {body.get('class', '')}".split()


def has_field(page: Page, *beginnings: str) -> bool:
    return any(name.startswith(beginnings) for name in page.field_names)


def form_values(page: Page, name: re.Pattern[str]) -> Iterator[tuple[Element, str]]:
    """The controls so named that a form would send, each with its value."""
    for control in page.tagged("input", "select"):
        if name.fullmatch(control.get("name") or ""):
            if control.tag == "select":
                value = selected_value(control)
            else:
                is_off = control.get("type") in ("radio", "checkbox") and control.get("checked") is None
                value = None if is_off else control.get("value")
            if value:
                yield control, value


def selected_value(select: Element) -> str | None:
    chosen = (option for option in select.iter("option") if option.get("selected") is not None)
    return next((option.get("value") for option in chosen), None)


def has_class(node: Element, name: str) -> bool:
    return name in (node.get("class") or "").split()


def classed(node: Element, name: str) -> list[Element]:
    """The elements of this class at or under a node."""
    found: Any = node.xpath("descendant-or-self::*[@class][contains(@class, $name)]", name=name)
    return [inner for inner in found if has_class(inner, name)]


def amounts_in(node: Element, lang: str = "", decimal: str | None = None) -> list[Decimal]:
    """The amounts with a currency sign in an element's text."""
    return [amount.value for amount in find_amounts(text_of(node), lang=lang, decimal=decimal) if amount.sign]
