"""How well the words around some runs fit a fingerprint's places."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from cascade_cli.core.pipeline import Analysis
from cascade_cli.learn.cache import per_sample
from cascade_cli.learn.fingerprints import TextContext, neighbours, wordings

NEAREST_FIRST = (1.0, 0.6, 0.45, 0.35, 0.3, 0.25, 0.2, 0.2)
"""The weight of each run on one side of a place."""
ABSENT = 0.3
"""The share of its weight that counts against a place for a run that the page lacks: an old product's own words."""
REACH = 16
"""How many runs on each side are searched for the old neighbours."""
LANDMARKS = 3
CLOSED_UP = 0.6
"""The fit from which two sides with nothing between them show that the value is gone."""
NOISE = 0.04
MOST_REPEATS = 8
"""A word that a page has more often than this shows no place by itself."""


@dataclass(frozen=True, slots=True)
class ContextFit:
    """From 0 to 1, how much of what stood on each side of a place stands there now."""

    before: float
    after: float

    @property
    def whole(self) -> float:
        return (self.before + self.after) / 2

    @property
    def is_closed(self) -> bool:
        return min(self.before, self.after) >= CLOSED_UP

    def outdoes(self, other: "ContextFit") -> bool:
        return self != other and self.before >= other.before and self.after >= other.after


def fit_of(page: Analysis, span: range, place: TextContext) -> ContextFit:
    before = _fit_from(page, place.before, span.start - 1, -1)
    return ContextFit(before, _fit_from(page, place.after, span.stop, +1) if place.after else before)


def best_fit(page: Analysis, span: range, places: Sequence[TextContext]) -> float:
    return max((fit_of(page, span, place).whole for place in places), default=0)


def edges(page: Analysis, places: Sequence[TextContext]) -> tuple[set[int], set[int]]:
    """The runs at which the old neighbours say that the value starts, and those before which it stops."""
    starts = {at + 1 + skip for place in places for at, skip in _landmarks(page, place.before)}
    return starts, {at - skip for place in places for at, skip in _landmarks(page, place.after)}


def left_a_gap(page: Analysis, places: Sequence[TextContext]) -> bool:
    """Whether the words on both sides of an old place are still there, with nothing between them."""
    return any(gap.is_closed for place in places for gap in _gaps_at(page, place))


def is_beside_a_gap(page: Analysis, span: range, places: Sequence[TextContext]) -> bool:
    """Whether the old neighbours fit better around nothing than around these runs, which then only moved up."""
    best, texts = best_fit(page, span, places), wordings(page)[span.start : span.stop]
    for place in places:
        own, was_a_neighbour = fit_of(page, span, place), set(texts) <= {*place.before[:5], *place.after[:5]}
        better = (gap for gap in _gaps_at(page, place) if gap.whole > best + NOISE and gap.outdoes(own))
        if any(was_a_neighbour or gap.is_closed for gap in better):
            return True
    return False


def _gaps_at(page: Analysis, place: TextContext) -> list[ContextFit]:
    """The fit of each point at which a place's two sides may have closed up, with no value between them."""
    known = _gaps(page)
    if place not in known:
        starts, stops = edges(page, [place])
        known[place] = [fit_of(page, range(at, at), place) for at in starts | stops]
    return known[place]


def _landmarks(page: Analysis, side: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where the page has the nearest old neighbours, and how many runs may lie between each and the value."""
    found = ((rank, _index(page).get(text, [])) for rank, text in enumerate(side))
    telling = [(rank, places) for rank, places in found if 0 < len(places) <= MOST_REPEATS]
    for rank, places in telling[:LANDMARKS]:
        yield from ((at, skip) for at in places for skip in range(rank + 2))


def _fit_from(page: Analysis, side: tuple[str, ...], start: int, step: int) -> float:
    known = _side_fits(page)
    if (side, start, step) not in known:
        known[side, start, step] = _side_fit(page, side, _seen(page, start, step))
    return known[side, start, step]


def _side_fit(page: Analysis, known: Sequence[str], seen: Sequence[str]) -> float:
    """The old runs are matched in their order. A line added or dropped costs once, at the next run that matches."""
    known = known[: known.index("") + 1] if "" in known else known  # the page's edge counts once
    index = _index(page)
    is_here = [not text or text in index for text in known]
    here_before = [0, *accumulate(is_here)]
    chains = [(-1, -1, 0.0)]
    for rank, (text, weight) in enumerate(zip(known, NEAREST_FIRST, strict=False)):
        for at in [at for at, other in enumerate(seen) if other == text] if text in seen else ():
            best = 0.0
            for old, last, total in chains:
                if old < rank and last < at:
                    # The runs that the page lacks may have been replaced or dropped.
                    between = at - last - 1
                    added = between - (rank - old - 1)
                    dropped = here_before[rank] - here_before[old + 1] - between
                    best = max(best, total + weight / (1 + max(added, dropped, 0)))
            chains.append((rank, at, best))
    most = sum(
        weight if here else ABSENT * weight for weight, here in zip(NEAREST_FIRST, is_here, strict=False)
    )
    return max(total for _, _, total in chains) / most


@per_sample
def _side_fits(page: Analysis) -> dict[tuple[tuple[str, ...], int, int], float]:
    return {}


@per_sample
def _index(page: Analysis) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for index, text in enumerate(wordings(page)):
        found.setdefault(text, []).append(index)
    return found


@per_sample
def _gaps(page: Analysis) -> dict[TextContext, list[ContextFit]]:
    return {}


def _seen(page: Analysis, start: int, step: int) -> tuple[str, ...]:
    known = _sides(page)
    if (start, step) not in known:
        known[start, step] = neighbours(page, start, step, REACH)
    return known[start, step]


@per_sample
def _sides(page: Analysis) -> dict[tuple[int, int], tuple[str, ...]]:
    return {}
