"""The page's RDFa about products, read by extruct, in the shape of JSON-LD."""

import re
from typing import Any

from lxml import etree

from cascade_cli.core.embedded.json_ld import link_items
from cascade_cli.core.embedded.products.cursors import containers, term
from cascade_cli.core.embedded.schema import Item
from cascade_cli.core.page import Element, Page, text_of

_PRODUCT = re.compile(rb"""typeof=["']?[^"'>]{0,80}Product\b""")
_ATTRIBUTES = ("typeof", "property", "rel", "about", "resource", "content", "href", "src")
_VOCABULARY = "http://schema.org/"
_MOST_ELEMENTS = 2000


def rdfa_scopes(page: Page) -> list[Element]:
    """The elements that RDFa types as a product."""
    if b"typeof=" not in page.source or not _PRODUCT.search(page.source):
        return []
    return [node for node in page.elements if "Product" in node.get("typeof", "")]


def rdfa_items(page: Page, scopes: list[Element]) -> list[Item]:
    """Each typed item. extruct is given only the elements with RDFa, since a whole page takes it 0.2 s."""
    from extruct import RDFaExtractor  # type: ignore[import-untyped]

    root = etree.Element("html", vocab=_VOCABULARY)
    copies: dict[Element, Element] = {}
    marked = (node for scope in scopes for node in scope.iter() if _is_marked(node))
    for _, node in zip(range(_MOST_ELEMENTS), marked, strict=False):
        parent = next((copies[above] for above in node.iterancestors() if above in copies), root)
        copies[node] = etree.SubElement(parent, "div", _attributes(page, node))
    nodes: list[Any] = RDFaExtractor().extract(etree.tostring(root), base_url="https://page.invalid/")
    items = [{key: _unwrapped(value) for key, value in node.items()} for node in nodes]
    link_items(list(containers(items)))
    for item in items:
        item.pop("@id", None)
    return [{_local(key): value for key, value in item.items()} for item in items if "@type" in item]


def _is_marked(node: Element) -> bool:
    return bool(node.get("typeof") or node.get("property") or ":" in node.get("rel", ""))


def _attributes(page: Page, node: Element) -> dict[str, str]:
    """Terms lose their prefix, whose declaration stands outside the scope. Text becomes `content`."""
    found = {name: value for name in _ATTRIBUTES if (value := node.get(name))}
    for name in found.keys() & {"typeof", "property", "rel"}:
        found[name] = " ".join(map(_local, found[name].split()))
    for name in found.keys() & {"href", "src", "resource", "about"}:
        found[name] = page.absolute(found[name]) or "#"
    is_linked = term(found.get("property", "")) in ("url", "image", "availability", "itemcondition")
    if "property" in found and "typeof" not in found and not (is_linked and len(found) > 1):
        found.setdefault("content", text_of(node))
    return {name: "".join(filter(str.isprintable, value)) for name, value in found.items()}


def _local(name: str) -> str:
    return name.rpartition("/")[2].rpartition(":")[2]


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list):
        values = [_unwrapped(entry) for entry in value]
        return values[0] if len(values) == 1 else values
    return value.get("@value", value) if isinstance(value, dict) else value
