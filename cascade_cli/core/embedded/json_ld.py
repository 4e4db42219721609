"""JSON-LD as templates really write it. One broken block never loses the others."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import Any

import orjson

from cascade_cli.core.embedded.literals import Malformed, Parser
from cascade_cli.core.embedded.products.cursors import containers
from cascade_cli.core.embedded.schema import Item
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Page

_WRAPPING = re.compile(r"<!\[CDATA\[|\]\]>|<!--|-->")
_ESCAPED_START = re.compile(r"[\[{\s]*&(?:quot|#0*34|#x22);")
_NEXT_VALUE = re.compile(r"(?>(?:[\s,;\ufeff}\]]++|//[^\n]*+|/\*.*?\*/)*)(?=[\[{])", re.DOTALL)
_LINKED_BY_TEXT = frozenset({"offers", "isVariantOf"})
_LINK_ONLY = frozenset({"@id", "@type"})


def json_ld_blocks(page: Page) -> list[str]:
    scripts = (node for node in page.raw("script", "ld+json") if "ld+json" in node.get("type", "").lower())
    return [text for script in scripts if (text := script.text)]


def json_ld_items(blocks: list[str]) -> list[Item]:
    """The top items of every block and graph, with each `@id` reference replaced by its item."""
    items: list[Item] = []
    objects: list[Any] = []
    for text in blocks:
        with suppress(RecursionError, LimitExceeded):
            values = decoded(text)
            objects += list(containers(values)) if '"@id"' in text else []
            items += list(_top_items(values))
    link_items(objects)
    return items


def decoded(text: str) -> list[Any]:
    """Return the values in one block."""
    with suppress(orjson.JSONDecodeError):
        value = orjson.loads(text)
        return decoded(value) if isinstance(value, str) else [value]
    text = _WRAPPING.sub("", text).rstrip()
    # Not in the middle of a number, so a brace that was left out is safe to add.
    if text.endswith(("}", "]")):
        text += "}}"
    if _ESCAPED_START.match(text):
        text = unescape(text)
    values, position = [], 0
    parser = Parser(text, lenient=True)
    with suppress(Malformed):
        while start := _NEXT_VALUE.match(text, position):
            values.append(parser.read(start.end()))
            position = parser.position
    return values


def _top_items(value: Any) -> Iterator[Item]:
    if isinstance(value, list):
        for each in value:
            yield from _top_items(each)
    elif isinstance(value, dict):
        if "@graph" not in value or "@type" in value:
            yield value
        yield from _top_items(value.get("@graph"))


def link_items(nodes: list[Any]) -> None:
    """Replace each `@id` reference among these objects and lists by its item."""
    by_id: dict[str, Item] = {}
    for node in nodes:
        if isinstance(node, dict) and isinstance(node.get("@id"), str) and not node.keys() <= _LINK_ONLY:
            by_id.setdefault(node["@id"], node)
    for node in nodes:
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(item, dict) and item.keys() <= _LINK_ONLY and isinstance(item.get("@id"), str):
                node[key] = by_id.get(item["@id"], item)
            elif key in _LINKED_BY_TEXT and isinstance(item, str):
                node[key] = by_id.get(item, item)
