"""The price of each tile. The scorer and the marks are those of a product's page.

The tiles of a page share a layout, so they are judged twice: alone, and then knowing where the others have theirs.
"""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from importlib.resources import files

from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.judge.price_features import NO_PRICE
from cascade_cli.core.scoring import Features, Ranking, rank
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, PriceCandidate, cues
from cascade_cli.core.view.marks import ANOTHER_KIND, ELSEWHERE

CLEAR = 0.7
"""The probability from which a tile, judged alone, tells the others where the price stands."""
LEAST_TO_COMPARE = 3
MOST_WORDS_AROUND = 8
"""On both sides of an amount. A tile has no room for more, but a review or a teaser has."""

_UNWEIGHED = ELSEWHERE | {
    Mark.NEAR_TITLE,
    Mark.NEAR_BUTTON,
    Mark.FAR_FROM_TITLE,
    Mark.FIRST,
    Mark.AFTERTHOUGHT,
}
_UNWEIGHED |= {Mark.LINKED, Mark.OPTION, Mark.BRACKETED, Mark.AFTER_DASH, Mark.PACK}
_UNWEIGHED |= {Mark.CALLED_OTHER, Mark.CHOSEN, Mark.ICON, Mark.FROM, Mark.PER_PIECE, Mark.PER_OTHER}
MARKS = {mark: mark.name.lower() for mark in Mark if mark not in _UNWEIGHED}
"""The marks that are features, with their ids. The others need a product's page, or only serve further tests."""
OF_A_SLOT = ("slot_wins", "slot_constant", "slot_alone")
UNSHOWN = ("data_only", "plain_rival", "data_doubted")


@dataclass(frozen=True, slots=True, eq=False)
class Shown:
    """One tile's amounts."""

    tags: Sequence[PriceCandidate]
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
        is_alone = len(set(self.values)) >= LEAST_TO_COMPARE and 2 * self.alone > tiles
        strengths = self.wins / len(self.values), float(self.is_constant), float(is_alone)
        return dict(zip(OF_A_SLOT, strengths, strict=True))


@dataclass(frozen=True, slots=True)
class Answer:
    value: Decimal
    tag: PriceCandidate | None
    features: Features


def _is_bare(tag: PriceCandidate) -> bool:
    """Shops leave the price to pay bare, and put words to an offer: "with the store card"."""
    rest = pattern("price_gross", "price_note", "price_shipping", "price_saving_after", "price_free").sub(
        "", tag.after
    )
    is_labelled = tag.has(Mark.UNKNOWN_LABEL, Mark.QUALIFIED) or (
        cues.has_own_label(tag) and not tag.has(Mark.REDUCED)
    )
    return tag.has(Mark.ALONE) and not is_labelled and sum(map(str.isalpha, rest)) <= 3


SHOWN: dict[str, Callable[[PriceCandidate, Shown, list[PriceCandidate]], object]] = {
    "in_name": lambda tag, tile, plain: tag.span.start in tile.name and len(tile.tags) > 1,
    "only_plain": lambda tag, tile, plain: {other.value for other in plain} == {tag.value},
    "first_plain": lambda tag, tile, plain: (
        plain and tag is next((other for other in plain if other.has(Mark.LOWER_TWIN)), plain[0])
    ),
    "only_amount": lambda tag, tile, plain: all(other.value == tag.value for other in tile.tags),
    "others_differ_in_kind": lambda tag, tile, plain: (
        not plain
        and not tag.is_other
        and all(other.has(*ANOTHER_KIND) for other in tile.tags if other is not tag)
    ),
    "repeated": lambda tag, tile, plain: sum(other.value == tag.value for other in tile.tags) > 1,
    "undercut": lambda tag, tile, plain: any(
        tag.value / 4 < other.value < tag.value and _is_bare(other) for other in plain
    ),
    "worded_beside_bare": lambda tag, tile, plain: (
        any(other.value != tag.value and _is_bare(other) for other in plain) and not _is_bare(tag)
    ),
    "dwarfed": lambda tag, tile, plain: any(other.value > 4 * tag.value for other in plain),
    "above_former": lambda tag, tile, plain: any(
        other.has(Mark.STRUCK) and not other.has(Mark.HIDDEN) and other.value < tag.value
        for other in tile.tags
    ),
    "reduced_twice": lambda tag, tile, plain: (
        tag.has(Mark.REDUCED)
        and any(other.has(Mark.REDUCED) and other.value > tag.value and _is_bare(other) for other in plain)
    ),
    "stated": lambda tag, tile, plain: tile.stated and tile.stated.value == tag.value,
}
"""For a tag, given its tile and that tile's plain tags."""


@cache
def fitted() -> Mapping[str, float]:
    """`weights.toml` is written by `fitting/tiles.py`, and not by hand."""
    return tomllib.loads((files(__package__) / "weights.toml").read_text(encoding="utf-8"))


def judge_tiles(tiles: Sequence[Shown], weights: Mapping[str, float]) -> list[Ranking[Answer]]:
    return [_ranked(found, weights) for found in answers_of(tiles, weights)]


def answers_of(tiles: Sequence[Shown], weights: Mapping[str, float]) -> list[list[Answer]]:
    """Each tile's possible prices, with their features. `weights` decide only what the tiles tell each other."""
    layout = _layout(tiles)
    answers = [_answers(tile, layout) for tile in tiles]
    for tile, found in zip(tiles, answers, strict=True):
        ranking = _ranked(found, weights)
        won = ranking.ranked[0].answer.value if ranking.confidence >= CLEAR else None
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
        features = {MARKS[mark]: 1.0 for mark in sorted(tag.marks) if mark in MARKS}
        features |= {feature: 1.0 for feature, test in SHOWN.items() if test(tag, tile, plain)}
        answers.append(Answer(tag.value, tag, features))
    if (stated := tile.stated) and all(tag.value != stated.value for tag in tile.tags):
        is_doubted = not {Doubt.UNKNOWN_UNITS, Doubt.SEVERAL}.isdisjoint(stated.doubts)
        features = dict(zip(UNSHOWN, (1.0, float(bool(plain)), float(is_doubted)), strict=True))
        answers.append(Answer(stated.value, None, features))
    return answers


def _ranked(answers: Sequence[Answer], weights: Mapping[str, float]) -> Ranking[Answer]:
    return rank(((answer, answer.features) for answer in answers), {NO_PRICE: 1.0}, weights)


def objection_to(answer: Answer) -> Mark | None:
    """Return the mark that makes the amount no plain price on a product's page. No score outweighs it."""
    if (tag := answer.tag) is None:
        return None
    if answer.features.get("slot_alone"):
        # Trade shops price all before tax, and a theme may call every price "original", or anything else.
        tag = replace(tag, marks=tag.marks - {Mark.BEFORE_TAX, Mark.NAMED_FORMER, Mark.CALLED_OTHER})
    if tag.has(Mark.CALLED_OTHER) and not (tag.has(Mark.REDUCED) or answer.features.get("stated")):
        return tag.objection or Mark.CALLED_OTHER
    is_mentioned = tag.amount.before and tag.amount.after and tag.amount.words > MOST_WORDS_AROUND
    return Mark.IN_PROSE if is_mentioned and not tag.has(Mark.LABELLED_PRICE) else tag.objection
