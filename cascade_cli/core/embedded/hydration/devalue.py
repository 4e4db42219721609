"""devalue's flat JSON, in which Nuxt 3 writes `__NUXT_DATA__`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cascade_cli.core.embedded.hydration.scripts import Piece, Script, Search
from cascade_cli.core.embedded.hydration.table import Table
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.embedded.references import bounded

NAME = "__NUXT_DATA__"
_SPARSE = -7
_EMPTY = {"0": 0, "false": False, '""': ""}


def pieces(search: Search) -> Iterator[Piece]:
    for script in search.take(_is_payload):
        if search.wants(script.text):
            yield Piece(NAME, "Nuxt devalue", script.text, partial(decode, script.text))


def decode(text: str) -> Any:
    rows = parse_json(text)
    if not isinstance(rows, list):
        return None
    # A sparse list is its length, then a place and a value in turn.
    rows = [row[3::2] if isinstance(row, list) and row[:1] == [_SPARSE] else row for row in rows]
    return bounded(Table(rows, _tagged, lambda _, key: key).at(0))


def _is_payload(script: Script) -> bool:
    return script.node.get("id") == NAME or script.node.get("data-nuxt-data") is not None


def _tagged(table: Table, tag: str, parts: list[Any]) -> Any:
    match tag, parts:
        case "Set", _:
            return [table.at(index) for index in parts]
        case "Map", _:
            return table.mapping(parts)
        case "null", _:
            return {
                key: table.at(i)
                for key, i in zip(parts[::2], parts[1::2], strict=False)
                if isinstance(key, str)
            }
        case "EmptyRef" | "EmptyShallowRef", [index]:
            text = table.at(index)
            return _EMPTY.get(text) if isinstance(text, str) else None
        case _, [str(written), *_]:  # a date, a URL, a big integer
            return written
        case _, [index]:  # Reactive, Ref, or a wrapper of the application's own
            return table.at(index)
    return None
