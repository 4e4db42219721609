"""The judge's verdict on one layout, and the reading of a page by it."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from os import urandom

from cascade_cli.core.claims import Claim
from cascade_cli.core.fast.layout import contenders, layout_of
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.price import Verdict, candidates
from cascade_cli.core.judge.price_features import Answer
from cascade_cli.core.page import Page
from cascade_cli.core.pipeline import Analysis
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


@dataclass(frozen=True, slots=True)
class Layout:
    """One page's evidence and answers, under the key that it shares with the pages like it."""

    key: Hashable
    evidence: Evidence
    answers: list[Answer]

    @classmethod
    def of(cls, page: Analysis, *, is_wide: bool) -> "Layout":
        """Return a page's layout: by its title alone or, if `is_wide`, as far as the judge would look."""
        evidence = page.evidence if is_wide else page.evidence_by_the_title
        answers = contenders(candidates(evidence))
        return cls(layout_of(evidence, answers), evidence, answers)

    def plan(self, verdict: Verdict, verifier: Verifier) -> Plan | None:
        """Return the plan that a full reading's verdict leaves, unless its best answer is not in the layout."""
        places = {_identity(answer): at for at, answer in enumerate(self.answers)}
        found = [(places.get(_identity(scored.answer)), scored.score) for scored in verdict.ranked]
        if not found or found[0][0] is None:
            return None
        return Plan(tuple((at, score) for at, score in found if at is not None), verdict.none_score, verifier)


class PlannedAnalysis(Analysis):
    """An excerpt's stages. The readers run as ever, but the verdict is a plan's and the gate has been passed."""

    has_passed_the_gate = True

    def __init__(self, excerpt: Page, fields: Collection[str] | None, *, has_state: bool) -> None:
        super().__init__(excerpt, fields)
        self._has_state = has_state

    @cached_property
    def state(self) -> list[Claim]:
        return super().state if self._has_state else []

    def follow(self, plan: Plan, layout: Layout) -> None:
        """Take the evidence from the page's layout, and the verdict from that layout's plan."""
        ranked = [Scored(layout.answers[at], {}, score) for at, score in plan.scores]
        self.evidence, self.verdict = layout.evidence, Verdict(ranked, plan.none_score, layout.evidence)


def _identity(answer: Answer) -> Hashable:
    return answer.value, answer.tag and answer.tag.amount
