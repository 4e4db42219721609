"""Where a page holds a value that its request carries, such as the product's id."""

import re
from collections.abc import Iterator

from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.find import find_in_blobs
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA

_PLAIN = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


def locate(page: Analysis, value: str) -> Locator | None:
    """A locator that gives exactly this value, and does not spell it."""
    if value not in page.parsed.text:
        return None
    try:
        for locator in _places(page, value):
            claim = read_locator(page, EXTRA + "value", locator).claim
            if claim and claim.value == value and value not in repr(locator):
                return locator
    except LimitExceeded:
        pass
    return None


def _places(page: Analysis, value: str) -> Iterator[Locator]:
    for node in page.root.iter("*"):
        for attr, stored in node.items():
            if stored == value and _PLAIN.fullmatch(attr) and _PLAIN.fullmatch(str(node.tag)):
                yield Locator(css=f"[{attr}]", attr=attr)
                for key in ("id", "name", "property", "itemprop"):
                    if re.fullmatch(r"[\w:.-]+", node.get(key, "")):
                        yield Locator(css=f'{node.tag!s}[{key}="{node.get(key)}"]', attr=attr)
                yield Locator(css=f"{node.tag!s}[{attr}]", attr=attr)
    for match in find_in_blobs(page, value)[:5]:
        if str(match.value) == value:
            yield Locator(blob=match.blob, path=match.path)
    for script in page.root.iter("script"):
        if named := re.search(
            rf"""\b(\w{{1,60}}["']?\s?[:=]\s?["']?){re.escape(value)}""", script.text or ""
        ):
            yield Locator(xpath="//script/text()", regex=rf"""\b{re.escape(named[1])}([^\s"',;}}]+)""")
