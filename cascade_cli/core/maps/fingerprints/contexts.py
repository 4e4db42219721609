"""The words around any runs of a page, and how well they fit a fingerprint's places."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, repeat

from cascade_cli.core.maps.fingerprints import TextContext
from cascade_cli.core.page import Element
from cascade_cli.core.view import Region, View
from cascade_cli.core.view.elements import lineage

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
MOST_SKIPPED = 60
RUNS_IN_A_TEXT = 3
LONGEST_TEXT = 40
MARKUP_DEPTH = 4
TITLE = "<title>"
CROSSING_OUT = ("s", "del", "strike")

_NUMBER = re.compile(r"\d(?:[\d.,' ]*\d)?")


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


class Contexts:
    """One page's runs as they read on any product's page."""

    def __init__(self, view: View) -> None:
        self.view = view
        titled = view.runs.span(view.title) if view.title is not None else range(0)
        self._title = titled.start
        self._texts = [TITLE if at in titled else _masked(text) for at, text in enumerate(view.runs.texts)]
        self._index = defaultdict[str, list[int]](list)
        for at, text in enumerate(self._texts):
            self._index[text].append(at)
        self._staying: dict[int, bool] = {}
        self._sides: dict[tuple[int, int], tuple[str, ...]] = {}
        self._fits: dict[tuple[tuple[str, ...], int, int], float] = {}
        self._gaps: dict[TextContext, list[ContextFit]] = {}

    def of(self, node: Element, span: range, attr: str | None = None) -> TextContext:
        """Return the context of some of an element's runs. With `attr`, the value is that attribute's."""
        text = " ".join(self._texts[span.start : span.stop][:RUNS_IN_A_TEXT])
        return TextContext(
            before=self._side(span.start - 1, -1)[: len(NEAREST_FIRST)],
            text=_folder(node.get(attr.lower(), "")) if attr else text[:LONGEST_TEXT],
            after=self._side(span.stop, +1)[: len(NEAREST_FIRST)],
            element=".".join([str(node.tag), *node.get("class", "").split()[:2]]),
            below_title=span.start - self._title,
            runs=len(span),
            markup=markup_of(node),
        )

    def best_fit(self, span: range, places: Sequence[TextContext]) -> float:
        return max((self._fit(span, place).whole for place in places), default=0)

    def edges(self, places: Sequence[TextContext]) -> tuple[set[int], set[int]]:
        """Return the runs at which the old neighbours say that the value starts, and those before which it stops."""
        starts = {at + 1 + skip for place in places for at, skip in self._landmarks(place.before)}
        return starts, {at - skip for place in places for at, skip in self._landmarks(place.after)}

    def has_a_gap(self, places: Sequence[TextContext]) -> bool:
        """Return whether the words on both sides of an old place are still there, with nothing between them."""
        return any(gap.is_closed for place in places for gap in self._gaps_at(place))

    def is_beside_a_gap(self, span: range, places: Sequence[TextContext]) -> bool:
        """Return whether the old neighbours fit better around nothing than around these runs, which only moved up."""
        best, texts = self.best_fit(span, places), set(self._texts[span.start : span.stop])
        for place in places:
            own, was_a_neighbour = self._fit(span, place), texts <= {*place.before[:5], *place.after[:5]}
            better = (gap for gap in self._gaps_at(place) if gap.whole > best + NOISE and gap.outdoes(own))
            if any(was_a_neighbour or gap.is_closed for gap in better):
                return True
        return False

    def is_crossed_out(self, index: int) -> bool:
        """Return whether markup crosses a run out. What only a class does is lost once that is renamed."""
        blocks = self.view.runs.path(self.view.runs.holder(index))[-6:]
        return any(node.tag in CROSSING_OUT or "line-through" in node.get("style", "") for node in blocks)

    def _fit(self, span: range, place: TextContext) -> ContextFit:
        before = self._fit_from(place.before, span.start - 1, -1)
        return ContextFit(before, self._fit_from(place.after, span.stop, +1) if place.after else before)

    def _fit_from(self, side: tuple[str, ...], start: int, step: int) -> float:
        if (side, start, step) not in self._fits:
            is_here = [not text or text in self._index for text in side]
            self._fits[side, start, step] = _side_fit(side, self._side(start, step), is_here)
        return self._fits[side, start, step]

    def _gaps_at(self, place: TextContext) -> list[ContextFit]:
        """Return the fit of each point at which a place's two sides may have closed up."""
        if place not in self._gaps:
            starts, stops = self.edges([place])
            self._gaps[place] = [self._fit(range(at, at), place) for at in starts | stops]
        return self._gaps[place]

    def _landmarks(self, side: Sequence[str]) -> Iterator[tuple[int, int]]:
        """Yield where the page has the nearest old neighbours, and how many runs may lie between each and the value."""
        found = ((rank, self._index.get(text, [])) for rank, text in enumerate(side))
        telling = [(rank, places) for rank, places in found if 0 < len(places) <= MOST_REPEATS]
        for rank, places in telling[:LANDMARKS]:
            yield from ((at, skip) for at in places for skip in range(rank + 2))

    def _side(self, start: int, step: int) -> tuple[str, ...]:
        """Return the nearest runs in one direction, less what comes and goes: other products and crossed-out prices."""
        if (start, step) not in self._sides:
            near = (
                at for at in range(start, start + step * MOST_SKIPPED, step) if 0 <= at < len(self._texts)
            )
            staying = (self._texts[at] for at in near if self._stays(at))
            self._sides[start, step] = tuple(islice(chain(staying, repeat("")), REACH))
        return self._sides[start, step]

    def _stays(self, index: int) -> bool:
        if index not in self._staying:
            is_in_a_tile = Region.TILE in self.view.regions.of(self.view.runs.holder(index))
            self._staying[index] = not (is_in_a_tile or self.is_crossed_out(index))
        return self._staying[index]


def markup_of(node: Element) -> str:
    """Return what renaming leaves of an element and its nearest ancestors: "b.. p#" for two classes, and an id."""
    return " ".join(
        str(block.tag) + "#" * bool(block.get("id")) + "." * len(block.get("class", "").split())
        for block in islice(lineage(node), MARKUP_DEPTH)
    )


def _side_fit(known: Sequence[str], seen: Sequence[str], is_here: Sequence[bool]) -> float:
    """The old runs are matched in their order. A line added or dropped costs once, at the next run that matches."""
    known = known[: known.index("") + 1] if "" in known else known  # the page's edge counts once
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
    weights = zip(NEAREST_FIRST, is_here[: len(known)], strict=False)
    return max(total for _, _, total in chains) / sum(one if here else ABSENT * one for one, here in weights)


def _masked(text: str) -> str:
    return _NUMBER.sub("0", " ".join(text[: 3 * LONGEST_TEXT].split()))[:LONGEST_TEXT]


def _folder(address: str) -> str:
    """What the addresses in a gallery have in common. A query may hold a token."""
    return _masked(address.partition("?")[0].rpartition("/")[0])
