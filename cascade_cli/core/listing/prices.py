"""The price of each tile. As on a product's page, features have fitted weights and "no price" competes.

The tiles of a page share a layout, so they are judged twice: alone, and then knowing where the others have theirs.
"""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from importlib.resources import files
from math import exp

from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.judge.price_features import NO_PRICE
from cascade_cli.core.judge.weights import Features, weigh
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, PriceTag, cues
from cascade_cli.core.view.marks import ANOTHER_KIND

CLEAR = 0.7
"""The probability from which a tile, judged alone, tells the others where the price stands."""
LEAST_TO_COMPARE = 3

_OF_A_PRODUCT_PAGE = frozenset({Mark.FIRST, Mark.LINKED, Mark.AFTERTHOUGHT})


@dataclass(frozen=True, slots=True, eq=False)
class Shown:
    """One tile's amounts."""

    tags: Sequence[PriceTag]
    slots: Sequence[object]
    """For each tag, its place in the tile's layout."""
    name: range
    """The runs of the product's name."""
    stated: Claim | None
    """The price that the page's data gives this product."""


@dataclass(slots=True)
class Slot:
    """What the tiles of a page show in one place of their layout."""

    values: list[Decimal] = field(default_factory=list)
    wins: int = 0
    alone: int = 0
    """How often it holds the only amount of its tile."""
    is_constant: bool = False
    """Most tiles have one and the same amount here, such as a fee, while their amounts elsewhere differ."""

    def features(self, tiles: int) -> Features:
        if len(self.values) < LEAST_TO_COMPARE:
            return {}
        found = {"stands where other tiles have their price": self.wins / len(self.values)}
        if self.is_constant:
            found["the same on every tile"] = 1.0
        elif len(set(self.values)) >= LEAST_TO_COMPARE and 2 * self.alone > tiles:
            found["stands where most tiles have their only amount"] = 1.0
        return found


@dataclass(frozen=True, slots=True)
class Answer:
    value: Decimal
    tag: PriceTag | None
    features: Features


@dataclass(frozen=True, slots=True)
class Verdict:
    answer: Answer | None
    """The likeliest value, even where "no price" is likelier."""
    probability: float


def _is_bare(tag: PriceTag) -> bool:
    """Shops leave the price to pay bare, and put words to an offer: "with the store card"."""
    rest = pattern("price_gross", "price_note", "price_shipping", "price_saving_after", "price_free").sub(
        "", tag.after
    )
    is_labelled = tag.has(Mark.UNKNOWN_LABEL, Mark.QUALIFIED) or (
        cues.has_own_label(tag) and not tag.has(Mark.REDUCED)
    )
    return tag.has(Mark.ALONE) and not is_labelled and sum(map(str.isalpha, rest)) <= 3


SHOWN: dict[str, Callable[[PriceTag, Shown, list[PriceTag]], object]] = {
    "part of the name": lambda tag, tile, plain: tag.span.start in tile.name and len(tile.tags) > 1,
    "the tile's only plain amount": lambda tag, tile, plain: {other.value for other in plain} == {tag.value},
    "the tile's first plain amount, or its lower twin": lambda tag, tile, plain: (
        plain and tag is next((other for other in plain if other.has(Mark.LOWER_TWIN)), plain[0])
    ),
    "the tile's only amount": lambda tag, tile, plain: all(other.value == tag.value for other in tile.tags),
    "the tile's other amounts are of other kinds": lambda tag, tile, plain: (
        not plain
        and not tag.is_other
        and all(other.has(*ANOTHER_KIND) for other in tile.tags if other is not tag)
    ),
    "shown more than once": lambda tag, tile, plain: sum(other.value == tag.value for other in tile.tags) > 1,
    "the tile has a lower bare amount": lambda tag, tile, plain: any(
        tag.value / 4 < other.value < tag.value and _is_bare(other) for other in plain
    ),
    "has words of its own, beside a bare amount": lambda tag, tile, plain: (
        any(other.value != tag.value and _is_bare(other) for other in plain) and not _is_bare(tag)
    ),
    "a fraction of another amount": lambda tag, tile, plain: any(
        other.value > 4 * tag.value for other in plain
    ),
    "no lower than a former price": lambda tag, tile, plain: any(
        other.has(Mark.STRUCK) and not other.has(Mark.HIDDEN) and other.value < tag.value
        for other in tile.tags
    ),
    "the lower of two prices below a former one": lambda tag, tile, plain: (
        tag.has(Mark.REDUCED)
        and any(other.has(Mark.REDUCED) and other.value > tag.value and _is_bare(other) for other in plain)
    ),
    "the embedded data states it": lambda tag, tile, plain: tile.stated and tile.stated.value == tag.value,
}
"""For a tag, given its tile and that tile's plain tags."""


@cache
def fitted() -> Mapping[str, float]:
    """`weights.toml` is written by `fitting/tiles.py`, and not by hand."""
    return tomllib.loads((files(__package__) / "weights.toml").read_text(encoding="utf-8"))


def judge_tiles(tiles: Sequence[Shown], weights: Mapping[str, float]) -> list[Verdict]:
    return [_verdict(found, weights) for found in answers_of(tiles, weights)]


def answers_of(tiles: Sequence[Shown], weights: Mapping[str, float]) -> list[list[Answer]]:
    """Each tile's possible prices, with their features. `weights` decide only what the tiles tell each other."""
    layout = _layout(tiles)
    answers = [_answers(tile, layout) for tile in tiles]
    for tile, found in zip(tiles, answers, strict=True):
        verdict = _verdict(found, weights)
        won = verdict.answer.value if verdict.answer and verdict.probability >= CLEAR else None
        for tag, place in zip(tile.tags, tile.slots, strict=True):
            layout[place].wins += tag.value == won
    vouched = {place: slot.features(len(tiles)) for place, slot in layout.items()}
    for tile, found in zip(tiles, answers, strict=True):
        for answer, place in zip(found, tile.slots, strict=False):
            answer.features.update(vouched[place])
    return answers


def _layout(tiles: Sequence[Shown]) -> dict[object, Slot]:
    layout: dict[object, Slot] = defaultdict(Slot)
    for tile in tiles:
        is_alone = len({tag.value for tag in tile.tags}) == 1
        for tag, place in zip(tile.tags, tile.slots, strict=True):
            layout[place].values.append(tag.value)
            layout[place].alone += is_alone
    common = [slot for slot in layout.values() if len(slot.values) >= max(LEAST_TO_COMPARE, len(tiles) / 2)]
    if any(len(set(slot.values)) >= LEAST_TO_COMPARE for slot in common):
        for slot in common:
            slot.is_constant = len(set(slot.values)) == 1 and not slot.alone
    return layout


def _answers(tile: Shown, layout: Mapping[object, Slot]) -> list[Answer]:
    """One for each tag, in order, and then the data's own."""
    varying = (tag for tag, place in zip(tile.tags, tile.slots, strict=True) if not layout[place].is_constant)
    plain, answers = [tag for tag in varying if tag.is_plain and tag.span.start not in tile.name], []
    for tag in tile.tags:
        features = {mark.value: 1.0 for mark in tag.marks - _OF_A_PRODUCT_PAGE}
        features |= {words: 1.0 for words, test in SHOWN.items() if test(tag, tile, plain)}
        answers.append(Answer(tag.value, tag, features))
    if (stated := tile.stated) and all(tag.value != stated.value for tag in tile.tags):
        features = {"only the data gives it": 1.0}
        if plain:
            features["the tile shows another price"] = 1.0
        if not {Doubt.UNKNOWN_UNITS, Doubt.SEVERAL}.isdisjoint(stated.doubts):
            features["in the data, perhaps in cents or one of several"] = 1.0
        answers.append(Answer(stated.value, None, features))
    return answers


def _verdict(answers: list[Answer], weights: Mapping[str, float]) -> Verdict:
    best: dict[Decimal, tuple[float, Answer]] = {}
    for answer in answers:
        score = sum(weigh(answer.features, weights).values())
        if answer.value not in best or score > best[answer.value][0]:
            best[answer.value] = score, answer
    if not best:
        return Verdict(None, 0.0)
    top, answer = max(best.values(), key=lambda scored: scored[0])
    return Verdict(
        answer, 1 / sum(exp(score - top) for score in (weights[NO_PRICE], *(s for s, _ in best.values())))
    )
