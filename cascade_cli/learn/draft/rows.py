"""A selector for the rows of a list."""

from collections.abc import Collection, Iterator, Sequence

from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.learn import names
from cascade_cli.learn.draft.selectors import OTHER_TAG, by_whole_path, containers, names_in, xpath_step

MOST_SELECTORS = 3
"""Joined by commas, for a grid that comes in several layouts."""


def rows_selector(page: Analysis, nodes: Sequence[Element]) -> str:
    """Return the selector that matches these elements, and as few others as it can."""
    wanted, left = set(nodes), list(nodes)
    chosen: list[str] = []
    while left and len(chosen) < MOST_SELECTORS:
        proposed = {
            css: cost for node in {left[0], left[len(left) // 2]} for cost, css in _proposals(page, node)
        }
        matches = {css: set(select(page.parsed, css)) for css in proposed}
        open_ = set(left)
        faults = {css: len(open_ - found) + _strays(page, found - wanted) for css, found in matches.items()}
        useful = (css for css in proposed if matches[css] & open_)
        best = min(useful, key=lambda css: (4 * faults[css] + proposed[css], css))
        chosen.append(best)
        left = [node for node in left if node not in matches[best]]
    return ", ".join(chosen)


def _strays(page: Analysis, others: Collection[Element]) -> float:
    """Return how much it matters that these match too. An empty element or a header gives no record."""
    harmless = sum(
        not page.view.runs.span(node) or (node.tag == "tr" and node.find("td") is None) for node in others
    )
    return len(others) - 0.95 * harmless


def _proposals(page: Analysis, node: Element) -> Iterator[tuple[float, str]]:
    tag, parent, cues = (
        xpath_step(node),
        node.getparent(),
        frozenset({"product", "item", "card", "result", "row"}),
    )
    own = sorted(
        (names.cost_of(name, cues) + extra, css) for css, name, extra in names_in(node) if css[0] != "#"
    )[:4]
    own += [(OTHER_TAG, tag), *((cost + 0.1, tag + css) for cost, css in own[:2])]
    around = containers(page, parent)[:12] if parent is not None else []
    around += [*by_whole_path(parent), (OTHER_TAG, xpath_step(parent))] if parent is not None else []
    for cost, css in own:
        yield cost + 1.5 + 3 * (css == tag), css
        for outer_cost, outer in around:
            yield cost + 0.6 * outer_cost, f"{outer} {css}"
            yield cost + 0.6 * outer_cost - 0.1 * (css == tag) + 0.05, f"{outer} > {css}"
