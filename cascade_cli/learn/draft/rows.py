"""A selector for the rows of a list."""

from collections.abc import Sequence
from functools import partial
from math import inf

from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.learn import names
from cascade_cli.learn.draft.selectors import by_position, containers, names_in, xpath_step

MOST_TRIED = 4
"""Of a row's names, and of the selectors for what holds the rows."""


def rows_selector(page: Analysis, rows: Sequence[Element]) -> str:
    """Return the best-named selector among those that come closest to matching these elements and no others."""
    # A grid's cell is named for its width, and the card in it for what it is.
    if all(len(row) == 1 for row in rows):
        rows = min(rows, [row[0] for row in rows], key=lambda nodes: _shared_names(nodes)[:1] or [(inf, "")])
    tag = xpath_step(rows[0])
    steps = [*(tag + css for _, css in _shared_names(rows)[:MOST_TRIED]), tag]
    holder = page.view.runs.common_ancestor(rows[0], rows[-1]) if len(rows) > 1 else rows[0].getparent()
    scopes = [] if holder is None else [css for _, css in containers(page, holder)[:MOST_TRIED]]
    scopes += [] if holder is None else [by_position(holder)]
    scoped = (f"{scope}{link}{step}" for scope in scopes for step in steps for link in (" ", " > "))
    return min([*steps[:-1], *scoped, tag], key=partial(_misfit, page, set(rows)))


def _misfit(page: Analysis, rows: set[Element], css: str) -> tuple[int, int]:
    """Return how many rows a selector misses, and how many other elements it takes."""
    matched = set(select(page.parsed, css))
    return len(rows - matched), len(matched - rows)


def _shared_names(rows: Sequence[Element]) -> list[tuple[float, str]]:
    """Return the names that all the rows have, each as its cost and its CSS, cheapest first."""
    shared = set.intersection(*({css for css, _, _ in names_in(row)} for row in rows))
    own = (each for each in names_in(rows[0]) if each[0] in shared)
    return sorted((names.cost_of(name, names.cues_for("")) + extra, css) for css, name, extra in own)
