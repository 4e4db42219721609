"""The elements near the title whose class or id names a detail, such as the stock or the brand."""

import re
from collections import defaultdict
from functools import lru_cache

from cascade_cli.core.page import Element, Page, column

ELEMENTS_ABOVE, ELEMENTS_BELOW = 40, 300

_SEAM = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_ROLES = {
    role: re.compile(f" (?:{names}) ")
    for role, names in {
        "stock": r"(?:in|outof|no)?stock(?:status|level)?|(?:un)?availab\w+|sold ?out|inventory|dispo\w*",
        "price": r"price",
        "sku": r"sku|(?:product|item|article|art) ?(?:code|number|no|nr|ref|reference)|ordernumber",
        "brand": r"brand(?:name)?|vendor|manufacturer",
        "rating": r"\w*ratings?|stars?|score|rate",
        "image": r"(?:product|main|gallery) (?:image|photo|picture|img)",
        "description": r"(?:product)?desc(?:ription)?",
    }.items()
}
_ANY_ROLE = re.compile(
    r"price|stock|avail|sold|invent|dispo|sku|code|number|n[or]\b|ref|brand|vendor|manuf|rat|star|score|desc|imag|img|photo|pict"
)


def named_around(page: Page, anchor: Element) -> dict[str, list[Element]]:
    """Each role's elements, those below `anchor` first."""
    at, blocks = page.elements.index(anchor), set(anchor.iterancestors())
    above = [node for node in page.elements[max(at - ELEMENTS_ABOVE, 0) : at] if node not in blocks]
    nodes = [*page.elements[at + 1 : at + 1 + ELEMENTS_BELOW], *reversed(above)]
    found = defaultdict(list)
    for node, roles in zip(nodes, map(_roles, column(nodes, "class"), column(nodes, "id")), strict=True):
        for role in roles:
            found[role].append(node)
    return found


def roles_of(node: Element) -> tuple[str, ...]:
    return _roles(node.get("class", ""), node.get("id", ""))


@lru_cache(maxsize=8192)
def _roles(classes: str, key: str) -> tuple[str, ...]:
    names = f"{classes} {key}"[:300]
    if not _ANY_ROLE.search(names.lower()):
        return ()
    words = f" {_SEAM.sub(' ', names).lower()} "
    return tuple(role for role, named in _ROLES.items() if named.search(words))
