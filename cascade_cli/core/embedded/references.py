"""From decoded state to the view that paths run over: inner JSON opened, references resolved and bounded."""

import re
from typing import Any
from urllib.parse import unquote

from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.embedded.products.cursors import CONTAINERS, containers, gather
from cascade_cli.core.errors import LimitExceeded

MAX_EXPANSION = 200_000_000
"""In characters, if every reference were written out. The largest real state seen is 5 million."""
_PER_VALUE = 8
_INNER_STARTS = ('{"', '[{"', "%7B%22", "%5B%7B%22")
_CACHE_ROOTS = ("ROOT_QUERY", "client:root")
_ID_OR_ARGUMENTS = re.compile(r"[:({@].*", re.DOTALL)


def bounded(value: Any) -> Any:
    """Data whose parts may be shared, with each cycle cut where it closes. Raises for a reference bomb."""
    sizes: dict[int, int | None] = {}

    def measure(node: Any) -> int:
        sizes[id(node)] = None
        size = _PER_VALUE * len(node)
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(item, str):
                size += len(item)
            elif type(item) in CONTAINERS:
                known = sizes[id(item)] if id(item) in sizes else measure(item)
                if known is None:
                    node[key] = None
                size += known or 0
        if size > MAX_EXPANSION:
            raise LimitExceeded(
                f"the page's embedded data expands to more than {MAX_EXPANSION // 10**6} MB through its "
                "references, so it cannot be read whole"
            )
        sizes[id(node)] = size
        return size

    if isinstance(value, dict | list):
        measure(value)
    return value


def opened(value: Any, source: str) -> Any:
    """The data with JSON inside its strings decoded, and any GraphQL client's cache linked up."""
    root = [value]
    if has_inner_json(source):
        open_strings(root)
    if has_cache(source):
        for cache in [node for node in containers(root) if type(node) is dict and node and _is_cache(node)]:
            _link(cache)
    return root[0]


def has_inner_json(source: str) -> bool:
    return "{\\" in source or "%7B%22" in source


def inner_json(text: str) -> Any:
    """Return the data in a string that is JSON, plain or encoded as for a URL; else None."""
    if not text.startswith(_INNER_STARTS):
        return None
    return parse_json(unquote(text) if text[0] == "%" else text)


def open_strings(value: Any) -> list[str]:
    """Decode, in place, the JSON inside strings. Gives those strings."""
    found: dict[str, Any] = {}
    for node in containers(value):
        for key, item in node.items() if type(node) is dict else enumerate(node):
            if type(item) is str and item.startswith(_INNER_STARTS):
                if item not in found:  # references may repeat a long one many times
                    found[item] = inner_json(item) or item
                node[key] = found[item]
    return list(found)


def has_cache(source: str) -> bool:
    return any(mark in source for mark in ("__ref", "ROOT_QUERY", '"generated"'))


def _is_cache(node: dict[str, Any]) -> bool:
    key, first = next(iter(node.items()))
    is_entity = ":" in key and isinstance(first, dict) and key.partition(":")[0] == first.get("__typename")
    return is_entity or "ROOT_QUERY" in node or "client:root" in node


def _link(cache: dict[str, Any]) -> None:
    """Put each entity where it is referred to, and take the ids and arguments out of the keys.

    Entities refer to each other freely, so the result may have cycles.
    """
    for node in list(containers(cache)):
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(item, dict):
                target = item.get("__ref") or (item.get("id") if item.get("type") == "id" else None)
                node[key] = cache.get(target, item) if isinstance(target, str) else item
    for node in [each for each in containers(cache) if isinstance(each, dict)]:
        keyed = [
            key for key in node if key[:1] != "@" and key not in _CACHE_ROOTS and _ID_OR_ARGUMENTS.search(key)
        ]
        node.update(gather([(_ID_OR_ARGUMENTS.sub("", key), node.pop(key)) for key in keyed]))
