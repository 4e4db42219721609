"""The price. Claims are grouped by value, "no price" competes with them, and a softmax gives the confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from math import exp, floor

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Choice, Claim, Doubt, Weighed
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.mismatch import mismatch
from cascade_cli.core.judge.price_features import (
    LEARNED,
    PINNED,
    Answer,
    answers,
    features_of,
    features_of_no_price,
    is_undercut,
)
from cascade_cli.core.judge.weights import weigh
from cascade_cli.core.view import Mark, PriceTag
from cascade_cli.core.view.cues import has_unknown_label

CONFIRMED, ONE_WITNESS, HELD = 0.99, 0.98, 0.6
"""The most confidence that a price has with two witnesses, with one, and under a `Hold`."""
WORTH_NAMING = 0.02
"""The probability from which a value is named as a rival."""


class Hold(StrEnum):
    """Why a price is for a person to check, however it scores."""

    CONFLICT = "the page and its embedded data disagree"
    TWINS = "the page shows two prices side by side, and nothing tells them apart"
    VARIANT = "the address selects a variant, and the page gives only the lowest price"
    UNITS = "the data gives a whole number that may be in cents, and nothing on the page says"


@dataclass(frozen=True, slots=True)
class Scored:
    answer: Answer
    reasons: dict[str, float]

    @property
    def score(self) -> float:
        return sum(self.reasons.values())


@dataclass(frozen=True)
class Verdict:
    """The answers to "what is the price?", weighed."""

    evidence: Evidence
    ranked: Sequence[Scored]
    """The best answer for each value, best first."""
    none_score: float
    mapped: Claim | None = None

    @property
    def winner(self) -> Answer | None:
        return self.ranked[0].answer if self.ranked and self.ranked[0].score > self.none_score else None

    def probability(self, score: float) -> float:
        top, total = self._scale
        return exp(score - top) / total

    @cached_property
    def _scale(self) -> tuple[float, float]:
        """The highest score, and the sum of the exponentials of all scores less that one."""
        scores = [self.none_score, *(scored.score for scored in self.ranked)]
        top = max(scores)
        return top, sum(exp(score - top) for score in scores)

    @property
    def hold(self) -> Hold | None:
        is_unsettled = self.ranked and self.ranked[0].reasons.keys().isdisjoint((PINNED, LEARNED))
        return _hold(self.ranked[0].answer) if is_unsettled else None

    def weighed(self) -> tuple[Weighed, ...]:
        return tuple(
            Weighed(
                scored.answer.value,
                self._claims(scored.answer)[0],
                self.probability(scored.score),
                scored.score - self.none_score,
                scored.reasons,
                bool(scored.answer.sightings) and all(tag.is_other for tag in scored.answer.sightings),
            )
            for scored in self.ranked
        )

    def choice(self) -> Choice | None:
        """The best value. Where "no price" wins, one that could still be the price is kept as a guess."""
        if not self.ranked or not (self.winner or _is_worth_a_look(self.ranked[0].answer)):
            return None
        best, hold = self.ranked[0], self.hold
        claim, *witnesses = self._claims(best.answer)
        ceiling = HELD if hold else CONFIRMED if witnesses else ONE_WITNESS
        confidence = min(floor(100 * self.probability(best.score)) / 100, ceiling)
        others = [scored for scored in self.ranked[1:] if scored.answer.stated or self._is_close(scored)]
        rivals = tuple(self._claims(scored.answer)[0] for scored in others)
        reasons = sorted(best.reasons, key=lambda words: -abs(best.reasons[words]))
        return Choice(
            claim, confidence, tuple(witnesses), rivals, (hold or self._summary(witnesses), *reasons)
        )

    def _is_close(self, scored: Scored) -> bool:
        return self.probability(scored.score) >= WORTH_NAMING

    def _claims(self, answer: Answer) -> list[Claim]:
        """The claim to credit, then its witnesses. A map is no second witness for the claim that it reads again."""
        tag, mapped = answer.tag, self.mapped
        if mapped and mapped.value == answer.value:
            if mapped.node is not None and mapped.node.tag != "meta":
                return [
                    mapped,
                    *(claim for claim in answer.stated if not claim.shares_text_with(mapped.node)),
                ]
            return (
                [mapped, tag.claim()] if tag and tag.is_plain and mapped.locator.value is None else [mapped]
            )
        if tag and answer.witnesses:
            return [answer.witnesses[0], tag.claim()]
        if tag and not answer.value and (zero := self.evidence.stated_zero):
            return [zero, tag.claim()]
        return [answer.stated[0] if answer.stated or tag is None else tag.claim()]

    def _summary(self, witnesses: Sequence[Claim]) -> str:
        answer, evidence = self.ranked[0].answer, self.evidence
        if self.mapped and self.mapped.value == answer.value:
            return "the map's locator gives it"
        if witnesses:
            return "the page and its embedded data agree"
        if answer.tag and answer.tag.objection:
            return f"the likeliest amount is marked: {answer.tag.objection}"
        if any(map(self._is_close, self.ranked[1:])):
            return "the page has several amounts that could be the price"
        if answer.stated:
            return (
                "the page shows it where it is marked up" if answer.tag else "only the embedded data gives it"
            )
        if answer.tag and evidence.stated and (kind := mismatch(evidence, evidence.stated[0], answer.tag)):
            return f"the page shows it, and the data's {evidence.stated[0].value} {kind}"
        return "only the visible page gives it"


def judge_price(evidence: Evidence, weights: Mapping[str, float]) -> Verdict:
    best: dict[Decimal, Scored] = {}
    for answer in answers(evidence):
        scored = Scored(answer, weigh(features_of(answer), weights))
        if answer.value not in best or scored.score > best[answer.value].score:
            best[answer.value] = scored
    none_score = sum(weigh(features_of_no_price(evidence), weights).values())
    return Verdict(evidence, sorted(best.values(), key=lambda scored: -scored.score), none_score)


def _hold(answer: Answer) -> Hold | None:
    evidence, tag = answer.evidence, answer.tag
    is_selected = any(claim.selection == "url" for claim in answer.stated)
    is_lowest = any(Doubt.RANGE_LOW in claim.doubts for claim in answer.stated) and not (tag and tag.is_plain)
    is_lowest = is_lowest or (tag is not None and tag.has(Mark.RANGE_LOW))
    if is_lowest and not is_selected and address_of(evidence.view.page.url).variant:
        return Hold.VARIANT
    if any(Doubt.UNMATCHED not in claim.doubts for claim in answer.unexplained):
        return Hold.CONFLICT
    if tag is None and all(Doubt.UNKNOWN_UNITS in claim.doubts for claim in answer.stated) and answer.stated:
        return Hold.UNITS
    if answer.plain_rival:
        return Hold.CONFLICT
    if tag and (is_undercut(answer, tag) or (not answer.stated and _has_a_twin(evidence, tag))):
        return Hold.TWINS
    return None


def _has_a_twin(evidence: Evidence, tag: PriceTag) -> bool:
    """Another bare amount in the same currency stands at most one run away, and no label or sale sets them apart."""
    is_the_price = tag.has(Mark.LABELLED_PRICE) and not has_unknown_label(tag)
    if is_the_price or not tag.has(Mark.ALONE) or tag.has(Mark.REDUCED, Mark.LOWER_TWIN, Mark.WITH_TAX):
        return False
    alike = (other for other in evidence.tags if other.sign == tag.sign and other.value != tag.value)
    close = (
        other
        for other in alike
        if max(other.span.start - tag.span.stop, tag.span.start - other.span.stop) < 2
    )
    return any(
        other.is_plain
        and other.has(Mark.ALONE)
        and not other.has(Mark.QUALIFIED, Mark.FROM, Mark.PER_OTHER, Mark.BRACKETED, Mark.LINKED)
        for other in close
    )


def _is_worth_a_look(answer: Answer) -> bool:
    """Floors are sold by the square foot, trade goods before tax, and some goods at their list price."""
    tag = answer.tag
    if tag is None:
        return answer.value > Decimal("0.01")
    is_placed = tag.has(Mark.NEAR_TITLE) and tag.has(Mark.NEAR_BUTTON) and not tag.amount.before.endswith("(")
    kinds = {Mark.UNIT_PRICE, Mark.INSTALMENT, Mark.LABELLED_FORMER, Mark.BEFORE_TAX, Mark.NAMED_OTHER, None}
    return is_placed and bool(tag.sign) and tag.objection in kinds and not tag.has(Mark.LINKED)
