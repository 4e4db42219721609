"""How many products a listing says that it has, over all its pages."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from cascade_cli.core.page import Element
from cascade_cli.core.values import parse_count
from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import lineage
from cascade_cli.core.view.regions import is_frame

LONGEST_LINE = 80
MOST_RUNS_IN_A_LINE = 8
A_GRID = 8

_DIGIT = re.compile(r"\d")
_NUMBER = r"\d+(?:[.,\s]\d{3})*"
_WORD = r"[^\W\d]{1,9}\.?"
# "1–16 of 239", "1 to 10 of 12" and "1 bis 24 von 120" need no word list: the two ends must fit the tiles.
_ENDS = rf"(?<![\d.,])(?P<first>\d+) ?(?:[-–—]|{_WORD}) ?(?P<last>\d+)"
_SPAN = re.compile(rf"{_ENDS} \(?(?:{_WORD} |/ ){{1,3}}(?P<total>{_NUMBER})(?![\d%])")
_TOTAL_FIRST = re.compile(rf"(?P<total>{_NUMBER}) (?:[^\W\d]+\W{{1,3}}){{1,4}}{_ENDS}(?![\d%])")
_BARE_COUNT = re.compile(rf"\(?{_NUMBER} (?:items|artikel|articles|articoli|artículos|artikelen)\)?", re.I)
_SO_FAR = re.compile(rf"[^\W\d]:? (\d+) (?:{_WORD} ){{1,2}}({_NUMBER})(?![\d%])")
_INLINE = frozenset({"span", "b", "strong", "em"})
_CONTROLS = frozenset({"a", "label", "option", "button", "select", "li"})


def stated_total(view: View, cards: Sequence[Element]) -> int | None:
    """None unless the page is plain about it, since filters and menus count their products too."""
    counts = set()
    for line in _lines(view, cards):
        for span in filter(None, (_SPAN.search(line), _TOTAL_FIRST.search(line))):
            total = parse_count(span["total"])
            if _fits(int(span["last"]) - int(span["first"]) + 1, cards) and (total or 0) >= int(span["last"]):
                return total
        is_count = phrase_in(line, "listing_count") or (_BARE_COUNT.fullmatch(line) and len(cards) >= A_GRID)
        if not is_count or phrase_in(line, "listing_control"):
            continue
        if (so_far := _SO_FAR.search(line)) and int(so_far[1]) == len(cards):
            return parse_count(so_far[2])
        if len(numbers := re.findall(_NUMBER, line)) == 1 and not line.lower().startswith(
            "showing " + numbers[0]
        ):
            counts.add(parse_count(numbers[0]))
    total = counts.pop() if len(counts) == 1 else None
    return total if total and total >= len(cards) else None


def stated_on_page(view: View) -> int | None:
    """Return how many tiles the page says that it shows, as "21 to 24 of 24 products" does."""
    text = " ".join(view.runs.texts)
    spans = (
        span
        for span in _SPAN.finditer(text)
        if phrase_in(text[span.start() :][:LONGEST_LINE], "listing_count")
    )
    return next((int(span["last"]) - int(span["first"]) + 1 for span in spans), None)


def _fits(shown: int, cards: Sequence[Element]) -> bool:
    """A grid may hold a few advertised tiles, or some that are not read. Then the total tells of their loss."""
    return shown == len(cards) or (shown >= A_GRID and shown / 2 <= len(cards) <= shown + 4)


def _lines(view: View, cards: Sequence[Element]) -> Iterator[str]:
    """The short lines with a number that stand outside the tiles, the menus and the filters."""
    runs, stop = view.runs, 0
    before, after = runs.span(cards[0]).start, runs.span(cards[-1]).stop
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
        is_split = path[-1].tag in _INLINE and len(text.split()) < 2
        span = _line_around(view, at, path[-2] if is_split else path[-1])
        if len(span) <= MOST_RUNS_IN_A_LINE and not any(
            is_frame(block) and block.tag != "nav" for block in path
        ):
            stop = span.stop
            yield " ".join(" ".join(runs.shown(span)).split())[:LONGEST_LINE]


def _line_around(view: View, at: int, block: Element) -> range:
    """A short block's runs. Of a long one, those beside this run that no inner block holds."""
    runs, whole = view.runs, view.runs.span(block)
    if len(whole) <= MOST_RUNS_IN_A_LINE:
        return whole

    def is_own(place: int) -> bool:
        holder = runs.holder(place)
        return holder is block or (holder.tag in _INLINE and holder.getparent() is block)

    before = takewhile(is_own, range(at - 1, max(whole.start, at - MOST_RUNS_IN_A_LINE) - 1, -1))
    after = takewhile(is_own, range(at + 1, min(whole.stop, at + MOST_RUNS_IN_A_LINE + 1)))
    return range(min(before, default=at), max(after, default=at) + 1)
