"""A page, or a part of it, with only what a model needs: as HTML, or as markdown."""

import re
from collections.abc import Callable
from functools import partial
from html import escape

from html_to_markdown import ConversionOptions, convert
from lxml import etree
from lxml.html.defs import empty_tags

from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import names_of
from cascade_cli.core.view.regions import is_frame

NOISE_TAGS = frozenset({"iframe", "object", "embed", "video", "audio", "canvas", "link", "source"})
NAMING_ATTRIBUTES = frozenset({"id", "class", "itemprop", "name", "data-testid"})
VALUE_ATTRIBUTES = frozenset({"content", "value", "alt", "title", "aria-label", "datetime"})
MAX_ATTRIBUTE = 100

_KEPT_EMPTY = frozenset({"br", "td", "th"})
_SPACE = re.compile(r"[\s\x00-\x1f]+")
_MARKDOWN = ConversionOptions(extract_metadata=False, skip_images=True, compact_tables=True)


def cleaned_html(page: Analysis, node: Element) -> str:
    """A part of a page. No element is renamed or unwrapped, so a selector for this holds on the page."""
    return _cleaned(page.view, node, _with_attributes)


def markdown(page: Analysis) -> str:
    view = page.view
    return (convert(_cleaned(view, page.root, partial(_bare, view)), _MARKDOWN).content or "").strip()


def excerpt(text: str, landmark: str, room: int) -> str:
    """At most `room` bytes of the text, from a little before the landmark."""
    data = text.encode()
    start = min(data.find(landmark.encode()) - room // 5, len(data) - room)
    return data[max(start, 0) :][: max(room, 0)].decode(errors="ignore")


def _cleaned(view: View, top: Element, wrap: Callable[[Element, str], str]) -> str:
    """Written out in one walk: the tree is shared, and may be too deep for recursion."""
    contents: list[list[str]] = [[]]
    walk = etree.iterwalk(top, events=("start", "end"))
    for event, node in walk:
        dropped = node is not top and _is_noise(view, node)
        if event == "start":
            contents.append([escape(node.text or "", quote=False)])
            if dropped:
                walk.skip_subtree()
            continue
        inside = "".join(contents.pop())
        if not dropped:
            contents[-1].append(wrap(node, inside) if inside.strip() or _speaks_empty(node) else inside)
        if node is not top:
            contents[-1].append(escape(node.tail or "", quote=False))
    return _SPACE.sub(" ", "".join(contents[0])).strip()


def _is_noise(view: View, node: Element) -> bool:
    """The site's frame, but for a breadcrumb trail. Hidden text goes too: a page would put orders there."""
    if node.tag in NOISE_TAGS or view.runs.is_hidden(node):
        return True
    if not is_frame(node) or "crumb" in " ".join(node.values()).lower():
        return False
    return node.tag != "footer" or next(node.iterancestors("main", "article"), None) is None


def _speaks_empty(node: Element) -> bool:
    """An element with no text may still hold a value: in an attribute, or as a rating in its class."""
    return node.tag in _KEPT_EMPTY or any(map(node.get, VALUE_ATTRIBUTES)) or " rating " in names_of(node)


def _with_attributes(node: Element, inside: str) -> str:
    attributes = "".join(
        f' {name}="{escape(_shortened(value))}"'
        for name, value in node.items()
        if value and (name in NAMING_ATTRIBUTES or name in VALUE_ATTRIBUTES)
    )
    return f"<{node.tag!s}{attributes}>{inside}" + ("" if node.tag in empty_tags else f"</{node.tag!s}>")


def _bare(view: View, node: Element, inside: str) -> str:
    """Markdown has no classes to tell a former price by, so what they cross out is marked."""
    if inside.strip() and not len(node) and node.tag not in ("s", "del") and view.is_struck(node):
        inside = f"<del>{inside}</del>"
    return f"<{node.tag!s}>{inside}" + ("" if node.tag in empty_tags else f"</{node.tag!s}>")


def _shortened(value: str) -> str:
    """Cut between words, since half a class name would match nothing."""
    return value if len(value) <= MAX_ATTRIBUTE else value[:MAX_ATTRIBUTE].rpartition(" ")[0]
