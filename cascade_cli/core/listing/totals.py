"""How many products a listing says that it has, over all its pages."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from cascade_cli.core.listing.cards import Card
from cascade_cli.core.values import parse_count
from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import lineage
from cascade_cli.core.view.places import is_frame

LONGEST_LINE = 80
MOST_RUNS_IN_A_LINE = 8

_DIGIT = re.compile(r"\d")
_NUMBER = r"\d+(?:[.,\s]\d{3})*"
_WORD = r"[^\W\d]{1,9}\.?"
# "1–16 of 239", "1 to 10 of 12" and "1 bis 24 von 120" need no word list: the two ends must fit the tiles.
_SPAN = re.compile(rf"(?<![\d.,])(\d+) ?(?:[-–—]|{_WORD}) ?(\d+) (?:{_WORD} |/ ){{1,3}}({_NUMBER})(?![\d%])")
_SO_FAR = re.compile(rf"[^\W\d]:? (\d+) (?:{_WORD} ){{1,2}}({_NUMBER})(?![\d%])")
_CONTROLS = frozenset({"a", "label", "option", "button", "select", "li"})


def stated_total(view: View, cards: Sequence[Card]) -> int | None:
    """None unless the page is plain about it, since filters and menus count their products too."""
    counts = set()
    for line in _lines(view, cards):
        if (span := _SPAN.search(line)) and int(span[2]) - int(span[1]) + 1 == len(cards):
            return parse_count(span[3])
        if not phrase_in(line, "listing_count") or phrase_in(line, "listing_control"):
            continue
        if (so_far := _SO_FAR.search(line)) and int(so_far[1]) == len(cards):
            return parse_count(so_far[2])
        if len(numbers := re.findall(_NUMBER, line)) == 1 and not line.lower().startswith(
            "showing " + numbers[0]
        ):
            counts.add(parse_count(numbers[0]))
    total = counts.pop() if len(counts) == 1 else None
    return total if total and total >= len(cards) else None


def _lines(view: View, cards: Sequence[Card]) -> Iterator[str]:
    """The short lines with a number that stand outside the tiles, the menus and the filters."""
    runs, stop = view.runs, 0
    before, after = runs.span(cards[0].node).start, runs.span(cards[-1].node).stop
    for at in (*range(before), *range(after, len(runs))):
        text = runs.texts[at]
        if at < stop or len(text) > LONGEST_LINE or not _DIGIT.search(text):
            continue
        holder = runs.holder(at)
        if not _CONTROLS.isdisjoint(block.tag for block in islice(lineage(holder), 3)) or runs.is_hidden(
            holder
        ):
            continue
        path = runs.path(holder)
        is_split = (
            path[-1].tag in ("span", "b", "strong", "em") and len(runs.span(path[-2])) <= MOST_RUNS_IN_A_LINE
        )
        span = runs.span(path[-2] if is_split and len(text.split()) < 2 else path[-1])
        if len(span) <= MOST_RUNS_IN_A_LINE and not any(
            is_frame(block) and block.tag != "nav" for block in path
        ):
            stop = span.stop
            yield " ".join(" ".join(runs.shown(span)).split())[:LONGEST_LINE]
