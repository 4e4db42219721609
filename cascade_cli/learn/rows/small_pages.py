"""A row as a small page of its own, so that all that drafts and heals a page's locators serves rows too."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from html import escape

from lxml import etree

from cascade_cli.core.claims import Locator
from cascade_cli.core.listing.rows import Row, column_headings
from cascade_cli.core.maps.queries import css_query
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Document, Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.learn.draft.selectors import ANYWHERE, OTHER_TAG, by_whole_path, selectors, xpath_step

_FROM_THE_ROOT = re.compile(r"^(?:html > body > [\w*-]+(?::[\w-]+\(\d+\))?|body)")
_PATH_FROM_THE_ROOT = re.compile(r"^/\*/body\[1\]/[\w*-]+\[\d\]")
_SCOPED = re.compile(r"((?:[\w.#*-]|\[[^]]*\])+) ([^+~].*)")
_ID = re.compile(r"#[\w-]+")
_ANYWHERE = re.compile(r"(^|[(| ])//")


def small_page(page: Analysis, row: Row, number: int, *, with_headings: bool = True) -> Analysis:
    """Return a page that holds just this row. Each cell of a table gets its column's heading as a label."""
    parts = [deepcopy(part) for part in row.parts]
    headings = column_headings(row.node) if with_headings else {}
    for cell, copy in zip(list(row.node), list(parts[0]), strict=True):
        if headings.get(cell):
            label = etree.Element("th")
            label.text = headings[cell]
            copy.addprevious(label)
    body = "".join(etree.tostring(part, encoding="unicode", method="html", with_tail=False) for part in parts)
    html = f'<html lang="{escape(page.parsed.lang or "")}"><body>{body}</body></html>'
    name = f"row {number} of {page.document.url or 'the page'}"
    return Analysis(Document(name, html.encode(errors="replace"), page.url, "text/html; charset=utf-8"))


def in_row(row: Row, locator: Locator) -> Iterator[Locator]:
    """Yield the ways in which a small page's locator may be written for its row. The caller tries them."""
    if locator.otherwise:
        first, *others = (next(in_row(row, each)) for each in locator.alternatives)
        yield replace(first, otherwise=tuple(others))
        return
    after = f"+ {xpath_step(row.rest)}" if row.rest is not None else None
    if locator.label and locator.label in {text.rstrip(": ") for text in column_headings(row.node).values()}:
        yield from (replace(locator, css=css) for css in (("a", "li", "td") if locator.all else ("td",)))
    if css := locator.css or locator.each:
        below = _FROM_THE_ROOT.sub("", css).strip()
        scoped = _SCOPED.fullmatch(below)
        if scoped and css_query(scoped[1], "self::")(row.node):
            below = scoped[2]  # the row is scope enough
        ways = [below or xpath_step(row.node)]
        ways += [f"{after} {below}".strip()] if after else []
        ways += [f"+ {below}"] if after and below[:1] not in ">+" else []
        yield from (replace(locator, each=way) if locator.each else replace(locator, css=way) for way in ways)
    elif locator.xpath:
        for start in (".", "following-sibling::*[1]")[: 2 if after else 1]:
            path = _PATH_FROM_THE_ROOT.sub(start, locator.xpath)
            yield replace(locator, xpath=_ANYWHERE.sub(rf"\1{start}/descendant-or-self::", path))


def selectors_in(page: Analysis, row: Row, node: Element, key: str) -> Iterator[tuple[float, Locator]]:
    """Yield the locators for an element within its row, with their costs."""
    small = small_page(page, row, 0, with_headings=False)
    own = row.elements()
    copies = [each for body in small.root.iter("body") for each in body.iterdescendants("*")]
    twin = copies[own.index(node)] if len(copies) == len(own) and node in own else None
    is_in_rest = row.rest is not None and row.rest in (node, *node.iterancestors())
    for cost, css in (
        [*selectors(small, twin, key, most=12), *by_whole_path(twin)] if twin is not None else ()
    ):
        if any(len(select(page.parsed, own_id)) == 1 for own_id in _ID.findall(css)):  # it names this one row
            continue
        is_scoped = " " in css and ":" not in css  # the row is scope enough
        cost -= 0.6 * ANYWHERE * (css.isalnum() and cost > OTHER_TAG + ANYWHERE)  # a row is a small place
        ways = list(in_row(row, Locator(css=css)))
        yield from ((cost + 0.8 * is_scoped, way) for way in (ways[1:] if is_in_rest else ways[:1]))
    for cell, heading in column_headings(row.node).items():
        if heading and cell in (node, *node.iterancestors()):
            yield 2.0, Locator(css=xpath_step(node), label=heading)
