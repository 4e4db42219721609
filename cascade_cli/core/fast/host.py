"""One host's plans: when a page is read by one, and how full readings teach and check them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Reading
from cascade_cli.core.extract import Extraction, PlanUse, extract_page
from cascade_cli.core.fast.offer import Shortcuts
from cascade_cli.core.fast.plan import Layout, Plan, rests_on_far_amounts
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import platform_refusal
from cascade_cli.core.record import PRODUCT, Record
from cascade_cli.core.verifier import Verifier, outcome_difference

MOST_PLANS = 40
SAFETY = 3
"""A page teaches only if the judge could have so many times the doubt, and still deliver its price."""


@dataclass(frozen=True, slots=True)
class _Planned:
    plan: Plan
    found: Extraction


class Host:
    def __init__(
        self, map: Map | None, thresholds: Thresholds, fields: Collection[str] | None, verify_every: int
    ) -> None:
        self.map, self._thresholds, self._fields, self._every = map, thresholds, fields, verify_every
        self.plans: dict[int, Plan] = {}
        self._reads_far = False
        self._shortcuts: Shortcuts | None = None

    def read(self, document: Document) -> Extraction:
        """Return what becomes of a page."""
        page, layout = Analysis(document, self._fields), None
        taken = self._shortcuts and self._shortcuts.read(page.parsed)
        planned = _Planned(*taken) if taken else None
        if not planned and self.plans and not platform_refusal(page.parsed):
            layout = Layout.of(page, far_amounts=self._reads_far)
            planned = self._by_plan(layout)
        if planned and not planned.plan.verifier.is_due():
            return replace(planned.found, plan=PlanUse(planned.plan.id))
        full, reading = extract_page(page, self.map, self._thresholds)
        full = replace(full, host=page.host)
        can_teach = _is_priced(full) and self._has_margin(page, reading)
        if can_teach and not self._reads_far and rests_on_far_amounts(page, reading):
            self._reads_far, layout = True, None
            planned = planned if planned and planned.plan.verifier.is_trusted else None
        if planned:
            return self._checked(planned, full, counts=can_teach)
        if can_teach:
            self._learn(layout or Layout.of(page, far_amounts=self._reads_far))
        return full

    def _by_plan(self, layout: Layout) -> _Planned | None:
        """Return the plan for a layout with its result, if that is a record with a price."""
        plan = self.plans.get(layout.key)
        if plan is None or plan.verifier.is_withdrawn:
            return None
        page = layout.following(plan)
        found, reading = extract_page(page, self.map, self._thresholds)
        if not isinstance(record := found.outcome, Record) or not _is_priced(found):
            return None
        found = replace(found, outcome=replace(record, meta=replace(record.meta, fast=True)), host=page.host)
        if plan.verifier.is_trusted and (
            shortcuts := self._shortcuts or Shortcuts.start(self.map, self._fields)
        ):
            self._shortcuts = shortcuts
            shortcuts.learn(page, reading, found, plan)
        return _Planned(plan, found)

    def _learn(self, layout: Layout) -> None:
        """Keep the plan of a new layout. Where there are too many, the least proven one makes way."""
        if layout.key not in self.plans and (plan := layout.plan(Verifier(every=self._every))):
            if len(self.plans) >= MOST_PLANS:
                del self.plans[min(self.plans, key=lambda key: self.plans[key].verifier.agreed)]
            plan.verifier.note(None)
            self.plans[layout.key] = plan

    def _checked(self, planned: _Planned, full: Extraction, *, counts: bool) -> Extraction:
        """Return a full reading's result, after holding the plan's record against it.

        An agreement `counts` towards trusting the plan only if its page could have taught one.
        """
        verifier = planned.plan.verifier
        disagreement = outcome_difference(planned.found.outcome, full.outcome, self._fields)
        has_served = verifier.is_trusted
        if disagreement or counts:
            verifier.note(disagreement)
        return replace(full, plan=PlanUse(planned.plan.id, True, disagreement)) if has_served else full

    def _has_margin(self, page: Analysis, reading: Reading) -> bool:
        """Return whether the small differences within a layout, such as distances, could not change the outcome."""
        price, verdict = reading.choices["price"].claim, page.verdict
        is_first = bool(verdict.ranked) and verdict.ranked[0].answer.value == price.value
        if price.standing == "pinned" or (price.standing and is_first):
            return True
        limit = dict(self._thresholds.fields).get("price", self._thresholds.record)
        doubt = 1 - verdict.probability(verdict.ranked[0].score) if verdict.winner else 1
        return SAFETY * doubt <= 1 - max(limit, 0.5)


def _is_priced(found: Extraction) -> bool:
    record = found.outcome
    return isinstance(record, Record) and record.kind == PRODUCT and record.price is not None
