"""The page's microdata, in the shape of JSON-LD.

extruct gives no value's element, which the judge needs, and its search is quadratic in a page's properties.
"""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from cascade_cli.core.embedded.products.cursors import term
from cascade_cli.core.embedded.schema import OFFER_TYPES, PRODUCT_TYPES, Item
from cascade_cli.core.page import Element, Page, text_of

SOLD_TYPES = PRODUCT_TYPES | OFFER_TYPES | {"book"}

_TYPES = etree.XPath("/descendant::*/@itemtype")
_MARKED = etree.XPath("descendant::*[@itemprop or @itemscope]")
_BY_ID = etree.XPath("/descendant::*[@id = $id][1]")
_VALUE_IN = dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src")
_VALUE_IN |= {
    "a": "href",
    "area": "href",
    "link": "href",
    "meta": "href",
    "object": "data",
    "time": "datetime",
}
_LINKED = ("url", "image", "availability")


class Written(str):
    """A property's value, which knows its element, since a claim cannot confirm another from the same one."""

    node_index: int
    """In its blob's `nodes`. Not the element itself: a cache of texts would then keep the whole tree."""
    is_shown: bool
    """It is the element's text, written for people, and not an attribute."""


def typed_scopes(page: Page) -> list[tuple[str, Element]]:
    """Each element that declares a type, with that type as `term` spells it."""
    found: Any = _TYPES(page.root)
    return [
        (term(name.rstrip("/").rpartition("/")[2]), attribute.getparent())
        for attribute in found
        for name in attribute.split()
    ]


def outermost(scopes: list[Element]) -> list[Element]:
    known = dict.fromkeys(scopes)
    return [scope for scope in known if not any(above in known for above in scope.iterancestors())]


def microdata_items(nodes: list[Element], scopes: list[Element]) -> list[Item]:
    """The items of these elements, and those inside them that are no property of another.

    The element of each value is added to `nodes`.
    """
    return [item for scope in scopes for item in _items(nodes, scope) if isinstance(item, dict) and item]


def _items(nodes: list[Element], root: Element) -> list[Any]:
    marked: Any = _MARKED(root)
    properties: dict[Element | None, list[Element]] = {}
    scopes = {node: None for node in (root, *marked) if node.get("itemscope") is not None}
    for node in marked:
        if node.get("itemprop"):
            owner = next((above for above in node.iterancestors() if above in scopes), None)
            properties.setdefault(owner, []).append(node)
    read: set[Element] = set()
    return [_item(nodes, scope, properties, read) for scope in scopes if scope not in read]


def _item(
    nodes: list[Element], scope: Element, properties: dict[Element | None, list[Element]], read: set[Element]
) -> Any:
    read.add(scope)
    values: dict[str, list[Any]] = {}
    for node in (*properties.get(scope, ()), *_referred(scope, properties)):
        if node.get("itemscope") is None:
            value: Any = _written(nodes, node)
        else:
            value = None if node in read else _item(nodes, node, properties, read)
        for name in node.get("itemprop", "").split() if value else ():
            values.setdefault(name, []).append(value)
    if not values and scope not in properties:  # a scope with no properties stands for its text
        return _written(nodes, scope)
    types = scope.get("itemtype", "").split()
    named = {"@type": types, **values} if types else values
    return {name: found[0] if len(found) == 1 else found for name, found in named.items()}


def _referred(scope: Element, properties: dict[Element | None, list[Element]]) -> Iterator[Element]:
    """The properties that `itemref` brings in. Those of the scopes among them are added to `properties`."""
    for name in scope.get("itemref", "").split():
        targets: Any = _BY_ID(scope, id=name)
        for target in targets:
            outside = set(target.iterancestors())
            for node in (node for node in target.iter() if node.get("itemprop")):
                around = (above for above in node.iterancestors() if above.get("itemscope") is not None)
                owner = next(around, None)
                if owner is None or owner in outside:
                    yield node
                elif node not in properties.setdefault(owner, []):
                    properties[owner].append(node)


def _written(nodes: list[Element], node: Element) -> Written:
    """Shops put `content` on any element, and the name of a product or brand in a link's text."""
    is_named = node.tag == "a" and node.get("itemprop") not in _LINKED
    stated = node.get("content") or (None if is_named else node.get(_VALUE_IN.get(str(node.tag), "value")))
    value = Written((stated or "").strip() or text_of(node))
    value.node_index, value.is_shown = len(nodes), not stated
    nodes.append(node)
    return value
