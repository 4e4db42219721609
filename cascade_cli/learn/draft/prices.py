"""The selectors that might find a shown price: its own element first, and a box around it as a last resort."""

from collections.abc import Iterator
from itertools import islice, takewhile

from cascade_cli.core.claims import Locator
from cascade_cli.core.page import Element, text_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.values import find_amounts
from cascade_cli.core.view import Mark
from cascade_cli.core.view.elements import names_of
from cascade_cli.learn.draft.selectors import as_first, below, by_whole_path, selectors
from cascade_cli.learn.names import speaks_of

LONGEST_PRICE = 32
"""The characters of an element that holds a price and no more than a few words."""
RUNS_IN_A_BOX = 10
MOST_BOXES = 12
MOST_FOR_A_BOX = 8
WORDED = 0.2
"""For an element with a few words beside the price."""
GARBLED = 2.5
"""For text that only cascade reads as the price: it has raised cents with no mark, or another number."""
BOX = 4.0
LARGE_BOX = 6.5
"""For an element with other amounts too, and for one with a whole offer."""
FIRST_OFFER = 11.0
"""For a shop that lists editions and bundles after the product, each in a box like its own.
Only a box with more in it than the price will do: it outlasts its price, so no other offer moves up."""


def price_locators(page: Analysis, key: str, node: Element) -> Iterator[tuple[float, Locator]]:
    """Yield locators for an amount's element and those around it, each with its cost.

    A sale changes what is inside the price's element and leaves that element, so of those that are called
    a price and hold nothing else, the outermost is preferred.
    """
    runs, boxes = page.view.runs, _boxes(page, node)
    named = [box for box in boxes[::-1] if looseness(page, box) < BOX and speaks_of("price", names_of(box))]
    twins = [tag.node for box in named[:1] for tag in page.view.tags_within(runs.span(box))]
    for box in dict.fromkeys([*boxes, *twins]):
        loose = looseness(page, box)
        extra = 0.3 * min(named.index(box) if box in named else len(named) + (box is not node), 3)
        found = [*selectors(page, box, key, most=MOST_FOR_A_BOX), *by_whole_path(box)]
        yield from ((cost + extra + loose, Locator(css=css)) for cost, css in found)
        if box is node and loose >= BOX and sum(runs.holder(at) is node for at in runs.span(node)[:20]) == 1:
            yield from ((cost + extra + GARBLED / 2, Locator(css=f"{css}::text")) for cost, css in found[:3])
        for path in as_first(page, box) if len(runs.span(box)) > len(runs.span(node)) else ():
            yield FIRST_OFFER + extra + loose, Locator(xpath=path)
            yield from ((FIRST_OFFER + extra, Locator(xpath=inner)) for inner in below(path, node))


def looseness(page: Analysis, node: Element) -> float:
    """Return the cost of all that an element holds beside one price, which a reader must then search through."""
    runs = page.view.runs
    if len(span := runs.span(node)) > RUNS_IN_A_BOX:
        return LARGE_BOX
    tags = page.view.tags_within(span)
    if len({tag.value for tag in tags}) > 1 or sum(len(runs.texts[at]) for at in span) > LONGEST_PRICE:
        return BOX
    written = {amount.value for amount in find_amounts(text_of(node), lang=page.parsed.lang)}
    if tags and written != {tags[0].value}:
        return GARBLED
    return WORDED if tags and len(span) > len(tags[0].span) else 0.0


def sale_box(page: Analysis, node: Element) -> Element | None:
    """Return the smallest box around a price if all that it adds is a marked former price and the saving."""
    own = {tag.value for tag in page.view.tags_within(page.view.runs.span(node))}
    for box in _boxes(page, node):
        span = page.view.runs.span(box)
        if others := [tag for tag in page.view.tags_within(span) if tag.value not in own]:
            former = [tag for tag in others if tag.has(Mark.STRUCK, Mark.LABELLED_FORMER, Mark.NAMED_FORMER)]
            is_sale = former and all(tag in former or tag.has(Mark.SAVING) for tag in others)
            return box if is_sale and len(span) <= RUNS_IN_A_BOX else None
    return None


def _boxes(page: Analysis, node: Element) -> list[Element]:
    """Return an element and its ancestors, as far as the first that holds the title or much else."""
    runs, title = page.view.runs, page.view.title
    titled = runs.path(title) if title is not None else ()
    around = islice(node.iterancestors(), MOST_BOXES)
    return [
        node,
        *takewhile(lambda box: len(runs.span(box)) <= 4 * RUNS_IN_A_BOX and box not in titled, around),
    ]
