"""turbo-stream, in which Remix and React Router stream their loaders' data.

Version 2 is a flat table, as devalue is. Version 3 is JSON with tags and back references. In both, the
first line is the data and each later line settles a promise.
"""

import re
from collections.abc import Iterator
from typing import Any

from cascade_cli.core.embedded.hydration.scripts import Piece, Search, arguments
from cascade_cli.core.embedded.hydration.table import Table
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.embedded.references import bounded

_ENQUEUE = re.compile(r"\.streamController\.enqueue\(")
_NAMES = ("__reactRouterContext", "__remixContext")
_SETTLED = re.compile(r"([PE]?)(\d{1,9})([:!])(.*)")
_TOKEN = re.compile(r'([A-Za-z]?)("[^"\\]*+(?>(?:\\.[^"\\]*+)*)"?|[\[{])|[\]}]|[^,:"\[\]{}]++')


def pieces(search: Search) -> Iterator[Piece]:
    scripts = search.take(lambda script: _ENQUEUE.search(script.text, 0, 100))
    text = "\n".join(script.text for script in scripts)
    if text:
        name = next((name for name in _NAMES if name in text[:100]), _NAMES[0])
        search.take(lambda script: name in script.text[:100])  # it only sets the stream up
        chunks = (chunk for chunk in arguments(text, _ENQUEUE) if isinstance(chunk, str))
        if search.wants(text):
            yield Piece(name, "turbo-stream", text, lambda: decode("".join(chunks)))


def decode(stream: str) -> Any:
    first, *later = stream.split("\n")
    settled = [found for line in later if (found := _SETTLED.fullmatch(line))]
    return bounded((_flat if first.startswith("[") else _nested)(first, settled))


def _flat(first: str, settled: list[re.Match[str]]) -> Any:
    """A promise's line adds rows to the table, the first of them its value, or names an earlier row."""
    rows = parse_json(first)
    if not isinstance(rows, list):
        return None
    promises: dict[int, object] = {}
    for line in settled:
        more = parse_json(line[4])
        promises[int(line[2])] = len(rows) if isinstance(more, list) else more
        rows += more if isinstance(more, list) else []

    def tagged(table: Table, tag: str, parts: list[Any]) -> Any:
        match tag, parts:
            case "S", _:
                return [table.at(index) for index in parts]
            case "M", _:
                return table.mapping(parts)
            case "N", [dict(fields)]:
                return table.revived(fields)
            case "P", [int(promise)]:
                return table.at(promises.get(promise))
            case "D" | "U" | "B", [str() | int() as plain]:
                return plain
            case _, [index]:  # an earlier row, or a class instance of the router's
                return table.at(index)
        return None

    return Table(rows, tagged, _flat_key).at(0)


def _flat_key(table: Table, key: str) -> str:
    index = key.removeprefix("_")
    name = table.at(int(index)) if index.isdecimal() and len(index) < 10 else key
    return name if isinstance(name, str) else key


def _nested(first: str, settled: list[re.Match[str]]) -> Any:
    reader = _Nested()
    root = reader.line(first)
    values = {line[2]: reader.line(line[4]) for line in settled}
    for holder, key, promise in reader.promised:
        holder[key] = values.get(promise)
    return root


class _Nested:
    """Every object is numbered as it opens, across lines, and `@N` refers back to one."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.promised: list[tuple[Any, Any, str]] = []

    def line(self, text: str) -> Any:
        tokens = _TOKEN.finditer(text)
        return next((self._value(token, tokens) for token in tokens), None)

    def _value(self, token: re.Match[str], rest: Iterator[re.Match[str]]) -> Any:
        tag, body = token[1], token[2]
        if body is None:
            return self._scalar(token[0])
        if body[0] == '"':
            text = parse_json(body) if "\\" in body else body[1:-1]
            self.objects += [text] if tag not in ("", "s") else []  # a date or a URL is an object too
            return text
        holder: Any = {} if body == "{" or tag == "M" else []
        self.objects.append(holder)
        while (item := next(rest, None)) and item[0] not in ("]", "}"):
            if tag == "M":
                self.objects.append(None)  # each entry is a pair, which takes a number too
                self._fill(holder, next(rest, item), rest)
                next(rest, None)
            else:
                self._fill(holder, item, rest)
        return holder

    def _fill(self, holder: Any, item: re.Match[str], rest: Iterator[re.Match[str]]) -> None:
        key: Any = len(holder)
        if isinstance(holder, dict):
            name = self._value(item, rest)
            key, item = str(name) if isinstance(name, str | int) else "", next(rest, item)
        else:
            holder.append(None)
        holder[key] = self._value(item, rest)
        if item[0].startswith("$"):
            self.promised.append((holder, key, item[0][1:]))

    def _scalar(self, word: str) -> Any:
        if word[0] != "@":
            return parse_json(word.removeprefix("b"))
        index = parse_json(word[1:])
        return self.objects[index] if type(index) is int and 0 <= index < len(self.objects) else None
