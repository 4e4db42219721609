"""Where a value that was found in a blob's view stands in the page's own source, for code that has no such view."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from html import unescape
from itertools import islice
from typing import Any

from cascade_cli.core.embedded.json_ld import json_ld_blocks
from cascade_cli.core.embedded.literals import Malformed, Parser, parse_json
from cascade_cli.core.embedded.products.cursors import Cursor, walk
from cascade_cli.core.embedded.references import inner_json
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Element, text_of
from cascade_cli.core.pipeline import Analysis

MOST_RIVALS = 50
"""Of the places with one key and value, those that are compared."""
_IN_ELEMENTS = {"microdata": "itemprop", "rdfa": "property", "opengraph": "property"}
_LONGEST_LITERAL = 80
_QUOTE = r"""\\*["']?"""
_ESCAPED = re.compile(r"""[^ -~]|["'<>&/\\]""")


@dataclass(frozen=True, slots=True)
class Origin:
    """A script, or the element of a piece of markup."""

    node: Element
    attr: str | None = None
    paths: tuple[str, ...] = ()
    """JMESPath in the data as it is written. Each further path is inside the JSON string that the last leads to."""
    literal: str | None = None
    """The value with its key, as the source spells them."""
    lines_down: int = 0
    """From the node's start."""


def origins(page: Analysis, blob: str, found: Sequence[Cursor]) -> list[Origin | None]:
    """Return the origin of each of these places in a blob's view; None where the view has worked a value out."""
    if blob in _IN_ELEMENTS:
        return [_in_markup(page, _IN_ELEMENTS[blob], cursor) for cursor in found]
    return list(map(_Written(page, blob, {str(cursor.value) for cursor in found}).origin, found))


class _Written:
    """A blob's data as the page writes it, with the places that hold the `wanted` values."""

    def __init__(self, page: Analysis, blob: str, wanted: set[str]) -> None:
        self._blob = blob
        self._scripts = [(script, script.text) for script in page.parsed.tagged("script") if script.text]
        self._leaves: dict[object, list[tuple[str, tuple[Cursor, ...]]]] = defaultdict(list)
        self._spelled, self._holder = cache(_spelled), cache(partial(_holder, page, blob))
        pieces = page.embedded.hydration.pieces(named=blob).get(blob, [])
        for text in json_ld_blocks(page.parsed) if blob == "json-ld" else [piece.text for piece in pieces]:
            with suppress(Malformed, RecursionError, LimitExceeded):
                for cursors in _leaves(parse_json(text) or Parser(text, lenient=True).read(0), wanted):
                    for key in _keys(cursors[-1]):
                        self._leaves[key].append((text, cursors))

    def origin(self, cursor: Cursor) -> Origin | None:
        rivals = next(filter(None, map(self._leaves.get, _keys(cursor))), [])[:MOST_RIVALS]
        if not rivals:
            return self._in_program(cursor)
        text, cursors = max(rivals, key=lambda rival: _likeness(rival[1], cursor))
        if not (holder := self._holder(text)):
            return self._in_program(cursor)
        spelled = self._spelled(text, cursors[-1].key, cursors[-1].value)
        literal, lines = spelled[0] if len(spelled) == 1 else (None, 0)
        paths = tuple(each.path for each in cursors)
        return replace(holder, paths=paths, literal=literal, lines_down=holder.lines_down + lines)

    def _in_program(self, cursor: Cursor) -> Origin | None:
        """For data that no path reaches, such as a stream's: a script that spells the value, best with its key."""
        named = [pair for pair in self._scripts if self._blob.partition(".")[0] in pair[1]]
        for key in (cursor.key, None):
            for script, text in named or self._scripts:
                if spelled := self._spelled(text, key, cursor.value):
                    return Origin(script, None, (), *spelled[0])
        return None


def _holder(page: Analysis, blob: str, text: str) -> Origin | None:
    """Return the script or the attribute that a piece of data stands in."""
    for script in page.parsed.tagged("script"):
        if (start := (script.text or "").find(text)) >= 0:
            return Origin(script, lines_down=(script.text or "").count("\n", 0, start))
    attr = "props" if blob == "astro-island" else blob
    return next((Origin(node, attr) for node in page.parsed.elements if node.get(attr) == text), None)


def _leaves(data: Any, wanted: set[str]) -> Iterator[tuple[Cursor, ...]]:
    for holder in walk(Cursor(data)):
        for cursor in holder.children():
            if not isinstance(cursor.value, dict | list) and str(cursor.value) in wanted:
                yield (cursor,)
            elif isinstance(cursor.value, str) and (inner := inner_json(cursor.value)):
                yield from ((cursor, *rest) for rest in _leaves(inner, wanted))


def _keys(cursor: Cursor) -> list[object]:
    """Return what tells a place from others with its value, the most telling first: its neighbours, its key."""
    holder, value = cursor.parent.value if cursor.parent else None, str(cursor.value)
    beside = islice(holder.values(), MOST_RIVALS) if isinstance(holder, dict) else ()
    neighbours = frozenset(each for each in beside if isinstance(each, str | int | float))
    return [(value, cursor.key, neighbours), (value, cursor.key), value]


def _likeness(written: Sequence[Cursor], viewed: Cursor) -> int:
    keys = [step.key for each in reversed(written) for step in each.route() if step.parent]
    return sum(key == step.key for key, step in zip(keys, viewed.route(), strict=False))


def _spelled(source: str, key: object, value: object) -> list[tuple[str, int]]:
    """Return the first two spellings of a value, or of its longest plain part, each with the lines above it."""
    whole = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
    text = max(_ESCAPED.split(whole[:_LONGEST_LITERAL]), key=len)
    end = rf"(?:\.?0+)?(?![\w.]){_QUOTE}" if text == whole else ""
    before = (
        rf"{re.escape(key)}{_QUOTE}\s*:\s*{_QUOTE}" if isinstance(key, str) and whole.startswith(text) else ""
    )
    found = re.finditer(before + re.escape(text) + end, source) if text else iter(())
    spellings = []
    for match in islice((each for each in found if not source[each.start() - 1].isalnum() or not end), 2):
        lead = source[max(match.start() - 4, 0) : match.start()]
        quote = lead[len(lead.rstrip("\\\"'")) :]
        spellings.append((quote + match[0], source.count("\n", 0, match.start())))
    return spellings


def _in_markup(page: Analysis, naming: str, cursor: Cursor) -> Origin | None:
    key = next((each.key for each in cursor.route() if isinstance(each.key, str)), "")
    value = " ".join(str(cursor.value).split())
    named = [node for node in page.parsed.elements if key in (node.get(naming) or node.get("name") or "")]
    for node in named:
        for attr in ("content", "href", "src", "value", "datetime"):
            if value in (unescape(node.get(attr, "")).strip(), page.parsed.absolute(node.get(attr, "#"))):
                return Origin(node, attr)
    return next((Origin(node) for node in named if value in text_of(node)), None)
