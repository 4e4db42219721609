"""What a hydration format is given, and what it gives back."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cascade_cli.core.embedded.literals import Malformed, Parser
from cascade_cli.core.page import Element, Page

_GLOBAL = re.compile(r"^(?:window|self|globalThis)\.")
_SERIAL_NUMBER = re.compile(r"[-_]*\d{4,}")


@dataclass(frozen=True, slots=True)
class Script:
    node: Element
    type: str
    text: str


@dataclass(frozen=True, slots=True)
class Piece:
    """Source text and the way to decode it. Pieces of one name make one blob."""

    name: str
    kind: str
    text: str
    decode: Callable[[], Any]


class Search:
    """The scripts that no format has taken yet, and which of them are wanted."""

    def __init__(
        self, page: Page, scripts: list[Script], name: str | None, holding: Callable[[str], bool] | None
    ) -> None:
        self.page, self.name = page, name
        self.wants = holding or (lambda _: True)
        self.scripts = scripts

    def take(self, is_mine: Callable[[Script], object]) -> list[Script]:
        taken: list[Script] = []
        left: list[Script] = []
        for script in self.scripts:
            (taken if is_mine(script) else left).append(script)
        self.scripts = left
        return taken


def stable_name(name: str) -> str:
    """A script's id or variable, without `window.` or a number that may be the product's."""
    return _SERIAL_NUMBER.sub("", _GLOBAL.sub("", name)) or "json"


def arguments(text: str, call: re.Pattern[str]) -> Iterator[Any]:
    """The first argument of each call in a script."""
    parser = Parser(text)
    with suppress(Malformed):
        while found := call.search(text, parser.position):
            yield parser.read(found.end())


def scripts_of(page: Page) -> list[Script]:
    typed = ((node, (node.get("type") or "").lower()) for node in page.raw("script"))
    return [Script(node, kind, text) for node, kind in typed if "ld+json" not in kind and (text := node.text)]
