"""What the targets share: locators in their plainest form, and the list of what had to be left out."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import Template, describe
from cascade_cli.core.record import EXTRA

Rule = TypeVar("Rule")

_ATTRIBUTE = re.compile(r"""((?:(?!::).)*)::attr\(\s*["']?([\w:-]+)["']?\s*\)\s*""")
_META = re.compile(r"""(?:.*[ >])?(?:meta\b\S*|\[property="(?:og|product):[\w:]+"\])""")
_TAG = re.compile(r'"([\w:]+)"')
_PROPERTIES = re.compile(r"[A-Za-z]+(?:\.[A-Za-z]+)*")
_IN_A_CELL = re.compile(r"(?:t[dh]|a|b|span|strong|time|img)(?:$|::)")
_BLOCKS = ("div", "li", "article", "section", "tr")
_OF_ANY_ITEM = ("name", "url", "image", "description")
_FEATURES = {
    "xpath": "XPath",
    "blob": "paths into embedded data",
    "value": "constants",
    "regex": "regular expressions",
    "scale": "division",
    "split": "way to split a text",
}


class Inexpressible(Exception):
    """A target has no way to say what a locator says."""


class LeftOut:
    """Collects what a conversion leaves out."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, what: str, why: str) -> None:
        self.lines.append(f"{what} is left out: {why}.")

    def rules(self, name: str, locator: Locator, rule_for: Callable[[Locator], Rule]) -> list[Rule]:
        """Return a rule for each of a field's alternatives, up to the first that the target cannot express.

        The later ones go with it, since they would answer on pages that it is meant for.
        """
        rules: list[Rule] = []
        for number, alternative in enumerate(locator.alternatives):
            try:
                rules += [rule_for(each) for each in _plainest(name, alternative)]
            except Inexpressible as error:
                rest = ", else ".join(map(describe, locator.alternatives[number:]))
                self.add(f"{name}{', but for its first locators,' if number else ''} ({rest})", str(error))
                break
        return rules

    def first(self, templates: Sequence[Template], target: str) -> Template:
        """Return the one template of a target that cannot choose among several."""
        for other in templates[1:]:
            self.add(f"template {other.name}", f"{target} takes one. Convert it with --template {other.name}")
        return templates[0]


def named_locators(template: Template) -> dict[str, Locator]:
    """Return a template's locators by the names that the output gives them."""
    own = {key: key.removeprefix(EXTRA) for key in template.locators}
    return {
        key if own[key] in own else own[key]: _from_its_row(template.rows, locator)
        if template.rows
        else locator
        for key, locator in template.locators.items()
    }


def is_a_column(template: Template, locator: Locator) -> bool:
    """Return whether a label is taken for the heading of a table's column."""
    row = (template.rows or "").split()[-1:]
    return bool(
        row and re.match(r"tr\b|\W", row[0]) and locator.label and _IN_A_CELL.match(locator.css or "")
    )


def _from_its_row(rows: str, locator: Locator) -> Locator:
    """In cascade a selector may match the row itself. Elsewhere that takes `:scope`."""
    css, mark, rest = (locator.css or "").partition("::")
    is_the_row = css in re.findall(r"^\w+|[.#][\w-]+", rows.split()[-1])
    is_the_row = is_the_row or bool(locator.label and css in _BLOCKS and not locator.all)
    others = tuple(_from_its_row(rows, each) for each in locator.otherwise)
    return replace(locator, css=f":scope{mark}{rest}" if is_the_row else locator.css, otherwise=others)


def refuse(locator: Locator, target: str, lacking: Iterable[str]) -> None:
    """Raise if a locator uses one of the keys that a target has nothing for."""
    for key in lacking:
        if getattr(locator, key):
            raise Inexpressible(f"{target} has no {_FEATURES[key]}")


def _plainest(name: str, locator: Locator) -> Iterator[Locator]:
    """Markup that stands in attributes becomes CSS, and an attribute that cascade reads unasked is named."""
    path = locator.path or ""
    if locator.blob == "opengraph" and (tag := _TAG.fullmatch(path)):
        css = f'meta[property="{tag[1]}"], meta[name="{tag[1]}"]'
        yield replace(locator, blob=None, path=None, css=css, attr="content")
    elif locator.blob == "microdata" and _PROPERTIES.fullmatch(path) and path not in _OF_ANY_ITEM:
        css = " ".join(map(_item_step, path.split(".")))
        yield from (
            replace(locator, blob=None, path=None, css=css, attr=attr) for attr in ("content", "href", None)
        )
    elif found := _ATTRIBUTE.fullmatch(locator.css or ""):
        yield replace(locator, css=found[1].strip() or ":scope", attr=found[2])
    elif locator.attr or locator.label or not locator.css or "::" in locator.css:
        yield locator
    elif name == "breadcrumb" and "," not in locator.css and not locator.css.endswith((" a", " li")):
        yield replace(locator, css=f"{locator.css} a", all=True)
    elif _META.fullmatch(locator.css):
        yield replace(locator, attr="content")
    else:
        is_link = name in ("url", "next") or locator.type == "url"
        yield replace(locator, attr="href" if is_link else "src" if name == "image" else None)


def _item_step(step: str) -> str:
    """An offer may stand outside its product, so it goes by its type."""
    if step == "offers" or step[0].isupper():
        return f'[itemtype*="{"Offer" if step == "offers" else step}"]'
    return f'[itemprop~="{step}"]'
