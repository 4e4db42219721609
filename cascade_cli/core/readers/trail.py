"""The category, from the breadcrumb trail."""

import re
from collections.abc import Iterator
from itertools import islice

from cascade_cli.core.claims import Claim
from cascade_cli.core.page import Element
from cascade_cli.core.values import clean_text
from cascade_cli.core.values.names import ALIKE, likeness
from cascade_cli.core.values.words import pattern, words
from cascade_cli.core.view import View, visible_text
from cascade_cli.core.view.labels import crumbs
from cascade_cli.core.view.title import is_shop_name

_NAMED_TRAIL = re.compile(r"crumb|ariane|brotkr|kruimel|migas|briciole|drobec|okruszki|topic-?path")
_NUMBERED = re.compile(r"(?:#|\w: ?)[A-Z-]*\d{3}[\w-]*$|^\d{5,}$")
_OPENING_ELEMENTS = 14
_NEIGHBOURS = 8
_MOST_RUNS = 200
_LONGEST_CATEGORY = 80


def category_claims(view: View) -> Iterator[Claim]:
    """The deepest step before the product. The claim's node is the whole trail."""
    name = view.title_text
    for trail in _trails(view):
        steps = crumbs(trail)
        if steps and (names_product(steps[-1], name) or _is_current(view, trail, steps[-1], name)):
            steps.pop()
        if len(steps) > 1 and (text := clean_text(steps[-1])) and is_category(view, text):
            yield Claim("category", text, "visible", node=trail)
            return


def is_category(view: View, text: str) -> bool:
    """A step such as "Home" or "Back to results" is none."""
    if len(text) > _LONGEST_CATEGORY or text.lower() in words("home") or is_shop_name(view.page, text):
        return False
    return not pattern("back_to").match(text)


def names_product(step: str, name: str) -> bool:
    """Whether a step is the product itself: its name, cut short or with the brand before it, or its code."""
    start = step.rstrip(". …")
    is_cut_short = start != step and name.startswith(start)
    has_prefix = bool(name) and step.casefold().endswith(name.casefold())
    is_code = _NUMBERED.search(step) is not None
    return is_cut_short or has_prefix or is_code or likeness(step, name) >= 0.9


def _is_current(view: View, trail: Element, step: str, name: str) -> bool:
    """A last step that links nowhere needs less likeness to be the product."""
    links = (link for link in trail.iter("a") if view.leads_away(link))
    return likeness(step, name) >= ALIKE and not any(visible_text(link) == step for link in links)


def _trails(view: View) -> Iterator[Element]:
    """A trail opens one of the blocks beside the title or beside an ancestor, so the rest is not searched."""
    for level in view.runs.path(view.anchor)[:1:-1]:
        before, after = level.itersiblings(preceding=True), level.itersiblings()
        blocks = (each for each in before if len(each) and each.tag != "script")
        for block in (*islice(blocks, _NEIGHBOURS), *islice(after, 1)):
            for node in islice(block.iter("nav", "ol", "ul", "div", "p", "section"), _OPENING_ELEMENTS):
                names = (
                    f"{node.get('class')} {node.get('id')} {node.get('aria-label')} {node.get('itemtype')}"
                )
                if _NAMED_TRAIL.search(names.lower()) and 1 < len(view.runs.span(node)) <= _MOST_RUNS:
                    yield next(node.iter("ol", "ul"), node)
                    break
