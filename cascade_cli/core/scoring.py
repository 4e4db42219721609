"""The one price scorer, for a product's page and for a tile.

Each possible price has features, and each feature a fitted weight. The best answer for each value competes with
"no price" in a softmax, which gives its probability.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import exp, floor
from typing import Generic, Protocol, TypeVar

Features = dict[str, float]
"""The features that something has, by id. Most are 1; a distance or a count is more or less."""


class Priced(Protocol):
    @property
    def value(self) -> Decimal: ...


A = TypeVar("A", bound=Priced)


@dataclass(frozen=True)
class Scored(Generic[A]):
    answer: A
    reasons: dict[str, float]
    """What each of its features adds to the score."""
    score: float


@dataclass(frozen=True)
class Ranking(Generic[A]):
    """The answers to "what is the price?", weighed."""

    ranked: Sequence[Scored[A]]
    """The best answer for each value, best first."""
    none_score: float

    @property
    def winner(self) -> A | None:
        """The best answer, or None if "no price" beats it."""
        return self.ranked[0].answer if self.ranked and self.ranked[0].score > self.none_score else None

    def probability(self, score: float) -> float:
        """The share of the answer with this score."""
        top, total = self._scale
        return exp(score - top) / total

    @property
    def confidence(self) -> float:
        """The best answer's probability, rounded down to hundredths; 0 if there is none."""
        return floor(100 * self.probability(self.ranked[0].score)) / 100 if self.ranked else 0.0

    @cached_property
    def _scale(self) -> tuple[float, float]:
        """The highest score, and the sum of the exponentials of all scores less that one."""
        scores = [self.none_score, *(scored.score for scored in self.ranked)]
        top = max(scores)
        return top, sum(exp(score - top) for score in scores)


def rank(
    answers: Iterable[tuple[A, Features]], no_price: Features, weights: Mapping[str, float]
) -> Ranking[A]:
    """Return the ranking of these answers against "no price". Of equal scores, the earlier answer leads."""
    best: dict[Decimal, Scored[A]] = {}
    for answer, features in answers:
        reasons = weigh(features, weights)
        score = sum(reasons.values())
        if answer.value not in best or score > best[answer.value].score:
            best[answer.value] = Scored(answer, reasons, score)
    ranked = sorted(best.values(), key=lambda scored: -scored.score)
    return Ranking(ranked, sum(weigh(no_price, weights).values()))


def weigh(features: Features, weights: Mapping[str, float]) -> dict[str, float]:
    """Return what each feature adds to the score. One with no weight adds nothing."""
    return {feature: strength * weights.get(feature, 0) for feature, strength in features.items()}
