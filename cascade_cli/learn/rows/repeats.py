"""The elements that a listing repeats, and the link to its next page."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import log2

from cascade_cli.core.claims import Locator
from cascade_cli.core.listing.paging import further_pages
from cascade_cli.core.listing.rows import Row, is_advert, rows_of
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.links import on_site
from cascade_cli.core.view.regions import is_frame
from cascade_cli.learn import names
from cascade_cli.learn.draft.selectors import selectors, xpath_step

MOST_RUNS = 600
"""A row may hide a whole dialog."""
ALIKE = 0.4
"""The share of their parts that two rows have in common, at least."""
MOST_LAYOUTS = 3
"""Among the children of like parents."""
LONGEST_VALUE = 80
"""In characters. A longer text counts for no more, so that an article's paragraphs do not outweigh a list."""
_NO_ROWS = frozenset({"option", "script", "style", "br", "th", "tbody", "thead"})


def repeated_rows(page: Analysis, texts: Collection[str] = ()) -> list[Row]:
    """Return the like elements that hold most of a page's varying text, among them one with all these `texts`."""
    runs, groups = page.view.runs, defaultdict(list)
    for node in page.root.iter("*"):
        parent = node.getparent()
        if parent is not None and node.tag not in _NO_ROWS and 0 < len(runs.span(node)) <= MOST_RUNS:
            groups[len(runs.path(node)), node.tag, parent.tag, _first_class(parent)].append(node)
    found = (rows for nodes in groups.values() if len(nodes) > 1 for rows in _alike(page, nodes))
    holding = (rows for rows in found if len(rows) > 1 and any(holds(row, texts) for row in rows))
    return max(
        holding,
        key=lambda rows: coverage(page, rows) * log2(len(rows)) * (1 if rows[0].rest is None else 0.9),
        default=[],
    )


def holds(row: Row, texts: Collection[str]) -> bool:
    """Return whether a row has each of these texts, in its words or its attributes."""
    own = letters(" ".join(map(visible_text, row.parts))) if texts else ""
    hidden = letters(" ".join(value for node in row.elements() for value in node.values())) if texts else ""
    return all(letters(text) in own or letters(text) in hidden for text in texts)


def shape_of(page: Analysis, row: Row) -> frozenset[object]:
    """Return the parts of a row that hold text. Those with no name are counted, unless they are a list's."""
    nodes = (node for part in row.parts for node in part.iterdescendants("*"))
    parts = Counter((node.tag, _first_class(node)) for node in nodes if page.view.runs.span(node))
    return frozenset(
        (tag, name, 1 if name or tag in ("a", "li") else count) for (tag, name), count in parts.items()
    )


def coverage(page: Analysis, rows: Sequence[Row]) -> float:
    """Return how much distinct text some rows hold. Rows of one text each, or in a menu, count for little."""
    runs = page.view.runs
    spans = [runs.span(part) for row in rows for part in row.parts]
    texts = {runs.texts[at] for span in spans for at in span}
    is_aside = any(map(is_frame, runs.path(rows[0].node))) or runs.is_hidden(rows[0].node)
    is_flat = sum(map(len, spans)) < 1.5 * len(rows)
    return (
        sum(min(len(text), LONGEST_VALUE) for text in texts)
        * (0.1 if is_aside else 1)
        * (0.3 if is_flat else 1)
    )


def next_locator(page: Analysis) -> Locator | None:
    """Return a locator for the link to the next page, if that has a name or words that every page will have."""
    url = next(iter(further_pages(page.parsed)), None)
    links = [
        node
        for node in page.root.iter("a", "link")
        if url and on_site(page.parsed, node.get("href", "#")) == url
    ]
    for link in sorted(links, key=lambda node: (node.get("rel") != "next", node.tag != "a")):
        if link.get("rel") == "next":
            return Locator(css=f"{xpath_step(link)}[rel=next]")
        named = (
            css for _, css in selectors(page, link, "next") if {"next", "more"} & set(names.words_of(css))
        )
        if css := next((css for css in named if ":" not in css), None):
            return Locator(css=css)
        if (text := visible_text(link)) and not any(char.isdigit() or char == '"' for char in text):
            return Locator(xpath=f'//a[normalize-space()="{text}"]')
    return None


def _alike(page: Analysis, nodes: Sequence[Element]) -> Iterator[list[Row]]:
    """Yield the sets of like elements among some cousins, with the next element where most rows go on in one."""
    parts = {node: _parts(node) for node in nodes}
    left = [node for node in nodes if node.tag != "tr" or node.find("td") is not None]
    for _ in range(MOST_LAYOUTS):
        if len(left) < 2:
            return
        usual = Counter(parts[node] for node in left).most_common(1)[0][0]
        own = {node for node in left if len(parts[node] & usual) >= ALIKE * len(parts[node] | usual)}
        twins = [node for node in left if parts[node] == usual]
        after = [next(node.itersiblings("*"), None) for node in twins]
        are_siblings = len({node.getparent() for node in twins}) < len(twins)  # or each parent is the row
        is_paired = are_siblings and not any(
            each is None or _is_akin(each, twins[0], own) for each in after[:-1]
        )
        seconds = Counter(_parts(each) for each in after if each is not None and page.view.runs.span(each))
        if is_paired and 2 * max(seconds.values(), default=0) > max(len(twins), 2):
            own -= set(after)
            rows = rows_of([node for node in left if node in own], is_double=True)
            yield [row for row in rows if row.rest is not None]
        elif len(own) > 1:
            real = [node for node in left if node in own and (parts[node] == usual or not is_advert(node))]
            yield rows_of(real, is_double=False)
        left = [node for node in left if node not in own]


def _is_akin(node: Element, row: Element, alike: Collection[Element]) -> bool:
    """Return whether the element after a row is just the next row, with more or fewer parts."""
    return node in alike and (_first_class(node) == _first_class(row) or _parts(node) == _parts(row))


def _parts(row: Element) -> frozenset[object]:
    """Return what a row is made of. Its own class is left out, since stripes and badges vary it."""
    inside = Counter((node.tag, _first_class(node)) for node in row.iterdescendants("*"))
    return frozenset(
        [row.tag, *((*part, number) for part, count in inside.items() for number in range(min(count, 4)))]
    )


def _first_class(node: Element) -> str:
    return next(iter(node.get("class", "").split()), "").rstrip("0123456789")
