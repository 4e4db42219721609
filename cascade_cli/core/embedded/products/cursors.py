"""Places in a blob's data, and the paths that name them alike on every page of a shop."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from cascade_cli.core.errors import LimitExceeded

OWN = "_own"
"""In a view, stands for a key that differs from product to product, such as an id."""
MAX_DEPTH = 200
TOO_DEEP = f"the page's embedded data nests more than {MAX_DEPTH} levels deep, so it cannot be read whole"

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PREFIX_OR_PUNCTUATION = re.compile(r"^.*schema\.org/|^schema:|[\s_-]")
_NOTHING: tuple[object, ...] = (None, "", [], {})


class Entries(list[Any]):
    """A list that also answers for the page's own entry, wherever that stands in it.

    JMESPath reads a field by calling `get`, so `offers.price` works beside `offers[0].price`.
    """

    own: Any = None

    def get(self, key: str) -> Any:
        return self.own.get(key) if isinstance(self.own, dict | Entries) else None


CONTAINERS = frozenset({dict, list, Entries})


class Cursor:
    """A value, and the way to it from the root of its blob."""

    __slots__ = ("_keys", "key", "parent", "value")

    def __init__(self, value: Any, parent: "Cursor | None" = None, key: Any = "") -> None:
        self.value, self.parent, self.key = value, parent, key
        self._keys: dict[str, str] | None = None

    def child(self, key: Any) -> "Cursor":
        return Cursor(self.value[key], self, key)

    def children(self) -> list["Cursor"]:
        return [Cursor(value, self, key) for key, value in _items(self.value)]

    def entries(self) -> list["Cursor"]:
        """What a list holds, or the value itself: data is often one or many."""
        return self.children() if isinstance(self.value, list) else [self]

    def fields(self, names: Iterable[str]) -> Iterator["Cursor"]:
        """The fields that are filled in, in the order of `names`, however the shop spells them."""
        keys = self._keys if self._keys is not None else self._spellings()
        for name in names:
            if name in keys and (value := self.value[keys[name]]) not in _NOTHING:
                yield Cursor(value, self, keys[name])

    def field(self, *names: str) -> "Cursor | None":
        keys = self._keys if self._keys is not None else self._spellings()
        for name in names:
            if name in keys and (value := self.value[keys[name]]) not in _NOTHING:
                return Cursor(value, self, keys[name])
        return None

    def get(self, *names: str) -> Any:
        found = self.field(*names)
        return found and found.value

    def _spellings(self) -> dict[str, str]:
        self._keys = _by_term(tuple(self.value)) if isinstance(self.value, dict) else {}
        return self._keys

    def route(self) -> Iterator["Cursor"]:
        """This cursor, then each that holds it."""
        cursor: Cursor | None = self
        while cursor:
            yield cursor
            cursor = cursor.parent

    def mark_as_own(self, varies: Callable[[str], bool]) -> None:
        """Let paths reach this cursor with no position, and with no key that `varies` between pages."""
        for cursor in self.route():
            if (holder := cursor.parent) is None:
                return
            if isinstance(holder.value, dict):
                holder.value[cursor.key] = cursor.value
                if varies(str(cursor.key)):
                    holder.value[OWN] = cursor.value
            else:
                if not isinstance(holder.value, Entries):
                    holder.value = Entries(holder.value)
                holder.value.own = holder.value[cursor.key] = cursor.value

    @property
    def path(self) -> str:
        """JMESPath from the root."""
        path = ""
        for cursor in self.route():
            if cursor.parent:
                path = _step(cursor, cursor.parent.value, path) + path
        return path.removeprefix(".") or "@"


def walk(root: Cursor, enters: Callable[[Cursor], bool] | None = None) -> Iterator[Cursor]:
    """Each object and list once, nearest first, though references may share one or form a cycle."""
    seen, level = {id(root.value)}, [root] if isinstance(root.value, dict | list) else []
    for _ in range(MAX_DEPTH):
        below = []
        for cursor in level:
            yield cursor
            node = cursor.value
            for key, value in node.items() if type(node) is dict else enumerate(node):
                if type(value) in CONTAINERS and value and id(value) not in seen:
                    child = Cursor(value, cursor, key)
                    if enters is None or enters(child):
                        seen.add(id(value))
                        below.append(child)
        if not (level := below):
            return
    raise LimitExceeded(TOO_DEEP)


def containers(root: Any) -> Iterator[Any]:
    """As `walk`, but the bare values, at a fraction of the cost. One may be changed when it is given."""
    seen, level = {id(root)}, [root] if isinstance(root, dict | list) else []
    for _ in range(MAX_DEPTH):
        below = []
        for node in level:
            yield node
            for value in node.values() if type(node) is dict else node:
                if type(value) in CONTAINERS and id(value) not in seen:
                    seen.add(id(value))
                    below.append(value)
        if not (level := below):
            return
    raise LimitExceeded(TOO_DEEP)


def gather(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """An object from names that may repeat. A name's path is the same with one object or with many."""
    groups: dict[str, dict[object, Any]] = {}
    for name, value in pairs:
        groups.setdefault(name, {})[id(value) if isinstance(value, dict | list) else value] = value
    return {name: one_or_many(list(group.values())) for name, group in groups.items()}


def one_or_many(values: list[Any]) -> Any:
    """A lone object is its list's own entry, so both `name.field` and `name[0].field` reach it."""
    if len(values) > 1:
        return values
    if not isinstance(values[0], dict):
        return values[0]
    entries = Entries(values)
    entries.own = values[0]
    return entries


@lru_cache(maxsize=8192)
def term(key: str) -> str:
    """A key or a schema.org name without its case, prefix and punctuation."""
    return _PREFIX_OR_PUNCTUATION.sub("", key.lower())


@lru_cache(maxsize=512)
def _by_term(keys: tuple[str, ...]) -> dict[str, str]:
    """Shared by all objects of one shape, such as a product's variants."""
    return {term(key): key for key in keys}


def terms(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _items(value: Any) -> Iterable[tuple[Any, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()


def _step(cursor: Cursor, holder: Any, rest: str) -> str:
    if isinstance(holder, list):
        is_own = isinstance(holder, Entries) and holder.own is cursor.value and rest.startswith(".")
        return "" if is_own else f"[{cursor.key}]"
    key = OWN if OWN in holder and holder[OWN] is cursor.value else str(cursor.key)
    return "." + (key if _IDENTIFIER.fullmatch(key) else json.dumps(key, ensure_ascii=False))
