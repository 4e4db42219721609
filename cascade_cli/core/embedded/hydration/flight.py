"""Next.js flight data: the rows of a React Server Components stream, pushed to `self.__next_f`.

Row ids and the nesting of components change from page to page. So the view holds neither, but the
props of every component by name: `product.price`.
"""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cascade_cli.core.embedded.hydration.scripts import Piece, Search, arguments
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.embedded.products.cursors import gather
from cascade_cli.core.embedded.references import bounded

NAME = "__next_f"
_PUSH = re.compile(r"__next_f(?:\s*\|\|\s*\[\]\))?\.push\(")
_TEXT_CHUNK, _BINARY_CHUNK = 1, 3
_ROW = re.compile(rb"([0-9a-f]{0,8}):(?:([TAOoUSsLlGgMmV])([0-9a-f]{1,8}),|([^\n]*))|[^\n]+|\n")
_REFERENCE = re.compile(r"\$([L@QW]?)([0-9a-f]+)((?::[^:]+)*)")
_ELEMENT_PARTS = {"type": 1, "key": 2, "props": 3}
_LAYOUT_PROPS = frozenset({"className", "style"})


def pieces(search: Search) -> Iterator[Piece]:
    scripts = search.take(lambda script: NAME in script.text[:60])
    text = "\n".join(script.text for script in scripts)
    if text and search.wants(text):
        yield Piece(NAME, "Next.js flight", text, lambda: decode(b"".join(_chunks(text))))


def decode(stream: bytes) -> dict[str, Any]:
    rows = _Rows(stream)
    values = rows.resolve_all()
    loose = [value for value in values if isinstance(value, dict)]
    pairs = (pair for props in rows.props + loose for pair in props.items() if _is_data(*pair))
    lists = (("rows", value) for value in values if isinstance(value, list) and _is_data("", value))
    view: dict[str, Any] = bounded(gather([*pairs, *lists]))
    return view


def _chunks(text: str) -> Iterator[bytes]:
    for push in arguments(text, _PUSH):
        if isinstance(push, list) and len(push) == 2 and isinstance(push[1], str):
            if push[0] == _TEXT_CHUNK:
                yield push[1].encode(errors="replace")
            elif push[0] == _BINARY_CHUNK:
                with suppress(ValueError):
                    yield b64decode(push[1])


def _is_data(name: str, value: Any) -> bool:
    """Not a component, whose own props are in the view already."""
    if isinstance(value, list):
        return bool(value) and value[0] != "$" and not any(isinstance(each, list) for each in value)
    return value is not None and name not in _LAYOUT_PROPS


class _Literal(str):
    """Text that starts with a dollar sign and is no reference, such as a price."""


class _Rows:
    """Resolves references in place, and notes the props of each component on the way."""

    def __init__(self, stream: bytes) -> None:
        self.raw: dict[str, Any] = {}
        self.props: list[dict[str, Any]] = []
        self._done: dict[str, Any] = {}
        self._maps: dict[str, dict[str, Any]] = {}
        position = 0
        while row := _ROW.match(stream, position):
            position = row.end()
            if row[2]:  # its length is in bytes, and no line break follows it
                position += int(row[3], 16)
                text = stream[row.end() : position].decode(errors="replace")
                self._done[row[1].decode()] = _Literal(text) if text[:1] == "$" else text
            elif row[1]:
                value = self.raw[row[1].decode()] = _row_value(row[4])
                if b'"$' not in row[4]:  # plain data, with nothing to resolve
                    self._done[row[1].decode()] = value

    def resolve_all(self) -> list[Any]:
        """A Map is filled last, since its entries may refer into the row that holds it."""
        values = {key: self.resolved(key) for key in self.raw}
        for key, mapping in self._maps.items():
            pairs = values.pop(key, None)
            entries = filter(_is_map_entry, pairs) if isinstance(pairs, list) else ()
            mapping.update((str(name), value) for name, value in entries)
        return list(values.values())

    def resolved(self, key: str) -> Any:
        if key not in self._done:
            raw = self.raw.get(key)
            self._done[key] = None if isinstance(raw, str) else raw  # a row may refer into itself
            self._done[key] = self._revived(raw)
        return self._done[key]

    def _revived(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._referred(value) if _is_reference(value) else value
        if isinstance(value, list) and len(value) >= 4 and value[0] == "$":
            value[3] = self._revived(value[3])
            self.props += [value[3]] if isinstance(value[3], dict) else []
        elif isinstance(value, (dict, list)):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(item, (dict, list)) or (isinstance(item, str) and item[:1] == "$"):
                    value[key] = self._revived(item)
        return value

    def _referred(self, text: str) -> Any:
        found = _REFERENCE.fullmatch(text)
        if not found:
            return {"$": _Literal(text[1:]), "D": text[2:], "n": text[2:]}.get(text[1:2])
        if found[1] == "Q":
            return self._maps.setdefault(found[2], {})
        value = self.resolved(found[2])
        for step in found[3].split(":")[1:]:
            value = _part(value, step)
            if _is_reference(value):  # in a row that is still being read
                value = self._referred(value)
        return value


def _row_value(text: bytes) -> Any:
    """A row that starts with a capital letter is a module, a hint or an error."""
    return None if text[:1].isupper() else parse_json(text.decode(errors="replace"))


def _is_reference(value: Any) -> bool:
    return type(value) is str and value[:1] == "$"


def _is_map_entry(pair: Any) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str | int)


def _part(value: Any, step: str) -> Any:
    if not isinstance(value, list):
        return value.get(step) if isinstance(value, dict) else None
    index = int(step) if step.isdecimal() and len(step) < 10 else _ELEMENT_PARTS.get(step, len(value))
    return value[index] if index < len(value) else None
