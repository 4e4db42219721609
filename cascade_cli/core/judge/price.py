"""The price. Claims are grouped by value, "no price" competes with them, and a softmax gives the confidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from cascade_cli.core.claims import Choice, Claim, Weighed
from cascade_cli.core.judge.confidence import CONFIRMED, HELD, ONE_WITNESS
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.mismatch import mismatch
from cascade_cli.core.judge.price_features import (
    Answer,
    answers,
    features_of,
    features_of_no_price,
)
from cascade_cli.core.judge.vetoes import Effect, Veto, veto_of
from cascade_cli.core.judge.weights import in_words
from cascade_cli.core.scoring import Ranking, Scored, rank
from cascade_cli.core.view import Mark

WORTH_NAMING = 0.02
"""The probability from which a value is named as a rival."""


@dataclass(frozen=True)
class Verdict(Ranking[Answer]):
    """The answers to "what is the price?", weighed."""

    evidence: Evidence

    @cached_property
    def hold(self) -> Veto | None:
        return veto_of(self.ranked[0].answer, Effect.HOLDS) if self.ranked else None

    def weighed(self) -> tuple[Weighed, ...]:
        return tuple(
            Weighed(
                scored.answer.value,
                self._claims(scored.answer)[0],
                self.probability(scored.score),
                scored.score - self.none_score,
                {in_words(feature): weight for feature, weight in scored.reasons.items()},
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
        confidence = min(self.confidence, ceiling)
        others = [scored for scored in self.ranked[1:] if scored.answer.stated or self._is_close(scored)]
        rivals = tuple(self._claims(scored.answer)[0] for scored in others)
        reasons = map(in_words, sorted(best.reasons, key=lambda feature: -abs(best.reasons[feature])))
        return Choice(
            claim, confidence, tuple(witnesses), rivals, (hold or self._summary(witnesses), *reasons)
        )

    def _is_close(self, scored: Scored[Answer]) -> bool:
        return self.probability(scored.score) >= WORTH_NAMING

    def _claims(self, answer: Answer) -> list[Claim]:
        """Return the claim to credit, then its witnesses."""
        tag = answer.tag
        if tag and answer.witnesses:
            return [answer.witnesses[0], tag.claim()]
        if tag and not answer.value and (zero := self.evidence.stated_zero):
            return [zero, tag.claim()]
        return [answer.stated[0] if answer.stated or tag is None else tag.claim()]

    def _summary(self, witnesses: Sequence[Claim]) -> str:
        answer, evidence = self.ranked[0].answer, self.evidence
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
    """Return the page's possible prices, weighed."""
    featured = ((answer, features_of(answer)) for answer in candidates(evidence))
    ranking = rank(featured, features_of_no_price(evidence), weights)
    return Verdict(ranking.ranked, ranking.none_score, evidence)


def candidates(evidence: Evidence) -> Iterator[Answer]:
    """Yield the answers that no veto rules out."""
    return (answer for answer in answers(evidence) if not veto_of(answer, Effect.RULES_OUT))


def _is_worth_a_look(answer: Answer) -> bool:
    """Floors are sold by the square foot, trade goods before tax, and some goods at their list price."""
    tag = answer.tag
    if tag is None:
        return answer.value > Decimal("0.01")
    is_placed = tag.has(Mark.NEAR_TITLE) and tag.has(Mark.NEAR_BUTTON) and not tag.amount.before.endswith("(")
    kinds = {Mark.UNIT_PRICE, Mark.INSTALMENT, Mark.LABELLED_FORMER, Mark.BEFORE_TAX, Mark.NAMED_OTHER, None}
    return is_placed and bool(tag.sign) and tag.objection in kinds and not tag.has(Mark.LINKED)
