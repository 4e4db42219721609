"""A map's CSS selectors, run from the few elements that could start a match.

An XPath over a whole page costs a third of a parse. Here each attribute is read once for all selectors.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, cast

from cascade_cli.core.maps.queries import css_query
from cascade_cli.core.page import Element, Page

MOST_STARTS = 100

_START = re.compile(
    r"""(?P<tag>[a-z][a-z\d]*)?
    (?: \.(?P<class>[\w-]+) | \#(?P<id>[\w-]+) | \[(?P<name>[a-z-]+)\*?="(?P<value>[^"]+)"\] )?
    (?=$|[\s.:#\[>+~])""",
    re.VERBOSE,
)


def select(page: Page, css: str, within: Element | None = None) -> list[Any]:
    """What a selector matches, in the page's order: elements or, for `::text` and `::attr()`, strings."""
    if within is not None:
        return cast(list[Any], css_query(css)(within))
    starts = _starts(page, css)
    if starts is None or len(starts) > MOST_STARTS:
        return cast(list[Any], css_query(css)(page.root))
    query = css_query(css, "self::")
    return list(dict.fromkeys(each for start in starts for each in cast(list[Any], query(start))))


def _starts(page: Page, css: str) -> Sequence[Element] | None:
    """At least every element that the selector's first part matches; None if that takes more than a glance."""
    found = None if "," in css or "\\" in css else _START.match(css)
    if not found or not found[0]:
        return None
    name = "class" if found["class"] else "id" if found["id"] else found["name"]
    if name is None:
        return list(page.root.iter(found["tag"]))
    wanted, is_word = found["class"] or found["id"] or found["value"], not found["value"]
    return [node for node, value in _holding(page, name, wanted) if not is_word or wanted in value.split()]


def _holding(page: Page, name: str, wanted: str) -> Iterator[tuple[Element, str]]:
    """The elements with some text in an attribute. One search of the joined values spares a loop."""
    values, row, start = page.joined(name), 0, 0
    while (at := values.find(wanted, start)) >= 0:
        row += values.count("\0", start, at)
        stop = values.index("\0", at)
        yield page.elements[row], values[values.rfind("\0", 0, at) + 1 : stop]
        row, start = row + 1, stop + 1
