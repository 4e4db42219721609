"""The judge's verdict on one layout, and the reading of a page by it."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, field
from os import urandom
from typing import Self

from cascade_cli.core.claims import Reading
from cascade_cli.core.fast.layout import contenders, layout_of
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.price import Verdict, candidates
from cascade_cli.core.judge.price_features import Answer
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import OF_THE_PRICE
from cascade_cli.core.scoring import Scored
from cascade_cli.core.verifier import Verifier


@dataclass(frozen=True, slots=True)
class Plan:
    """How the judge weighed the answers of one layout. It holds no value of any page."""

    scores: tuple[tuple[int, float], ...]
    """Best first: an answer's place among the layout's, and its score."""
    none_score: float
    verifier: Verifier
    id: bytes = field(default_factory=lambda: urandom(8))


def rests_on_far_amounts(page: Analysis, reading: Reading) -> bool:
    """Return whether a full reading used an amount far from the title. Until one does, plans leave those unread."""
    choices = filter(None, map(reading.choices.get, OF_THE_PRICE))
    used = {claim.node for choice in choices for claim in (choice.claim, *choice.confirmed_by)}
    far = {tag.node for tag in page.evidence.tags} - {tag.node for tag in page.view.near_tags}
    return bool(far & used)


@dataclass(frozen=True, slots=True)
class Layout:
    """One page's evidence and answers, under the key that it shares with the pages like it."""

    key: int
    page: Analysis
    evidence: Evidence
    answers: list[Answer]

    @classmethod
    def of(cls, page: Analysis, *, far_amounts: bool) -> Self:
        """Return a page's layout."""
        evidence = page.evidence if far_amounts else page.near_evidence
        if not evidence.is_agreed:
            evidence = page.with_state(evidence)
        answers = contenders(candidates(evidence))
        return cls(hash(layout_of(evidence, answers)), page, evidence, answers)

    def plan(self, verifier: Verifier) -> Plan | None:
        """Return the plan that the page's full reading leaves, unless its best answer is not in the layout."""
        verdict, places = self.page.verdict, {_identity(answer): at for at, answer in enumerate(self.answers)}
        found = [(places.get(_identity(scored.answer)), scored.score) for scored in verdict.ranked]
        if not found or found[0][0] is None:
            return None
        return Plan(tuple((at, score) for at, score in found if at is not None), verdict.none_score, verifier)

    def following(self, plan: Plan) -> Analysis:
        """Return the page's stages with the plan's verdict in place of the judge's, and past the gate."""
        page, ranked = copy(self.page), [Scored(self.answers[at], {}, score) for at, score in plan.scores]
        vars(page).pop("choices", None)
        page.evidence, page.verdict = self.evidence, Verdict(ranked, plan.none_score, self.evidence)
        page.has_passed_the_gate = True
        return page


def _identity(answer: Answer) -> Hashable:
    return answer.value, answer.tag and answer.tag.amount
