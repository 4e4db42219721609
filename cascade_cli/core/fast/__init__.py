"""The fast path: judge each layout a few times, then read its other pages by what the judge decided.

bytes -> excerpt -> readers -> layout -> is its plan trusted? -- yes -> record
                                           | no, or due for a check
                                           v
                                      the full reading, which teaches or checks the plan
"""

from collections import OrderedDict
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Reading
from cascade_cli.core.extract import Extraction, PlanUse, extract_document, extract_page
from cascade_cli.core.fast.extent import Extent
from cascade_cli.core.fast.plan import Layout, Plan
from cascade_cli.core.maps import Map
from cascade_cli.core.media import why_no_page
from cascade_cli.core.page import Document, Page
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import PRODUCT, Record
from cascade_cli.core.urls import host_of
from cascade_cli.core.verifier import CHECK_EVERY, Disagreement, Verifier, outcome_difference

MOST_HOSTS = 3000
MOST_PLANS = 40
"""For one host."""
MOST_MISSES = 3
"""After so many unknown layouts in a row, a host's pages are read in full until one has a trusted plan."""
SAFETY = 3
"""A page teaches only if the judge could have so many times the doubt, and still deliver its price."""


@dataclass(slots=True)
class _Host:
    map: Map | None
    extent: Extent | None
    plans: dict[int, Plan] = field(default_factory=dict)
    misses: int = 0
    is_new: bool = True


class FastReader:
    """Reads pages as `extract_document` does, and remembers each host's layouts between them."""

    def __init__(
        self, thresholds: Thresholds, fields: Collection[str] | None = None, verify_every: int = CHECK_EVERY
    ) -> None:
        self._thresholds, self._fields, self._every = thresholds, fields, verify_every
        self._hosts: OrderedDict[str | None, _Host] = OrderedDict()

    def read(self, document: Document, map: Map | None) -> Extraction:
        """Return what becomes of a page, by its layout's plan if that is trusted."""
        is_html = document.api is None and not why_no_page(document.content_type, document.body)
        host = self._host(document, map) if is_html and self._every > 1 else None
        if host is None or host.extent is None or _is_answered(document, map):
            return extract_document(document, map, self._thresholds, self._fields)
        page = Page(document)
        is_promising = host.misses < MOST_MISSES and any(
            plan.verifier.is_trusted for plan in host.plans.values()
        )
        plan, fast = self._by_plan(page, host, host.extent) if is_promising else (None, None)
        if plan and fast and not plan.verifier.is_due():
            host.misses = 0
            return replace(fast, plan=PlanUse(plan.id))
        host.misses += is_promising and plan is None
        analysis = Analysis(page, self._fields)
        full, reading = extract_page(analysis, map, self._thresholds)
        full = replace(full, host=page.host)
        if plan and fast:
            return self._checked(host, host.extent, plan, fast, full)
        return self._taught(host, host.extent, analysis, reading, full) if _is_priced(full) else full

    def drop(self, plan_id: Hashable, why: Disagreement) -> None:
        """Withdraw a plan that was found wrong elsewhere."""
        for host in self._hosts.values():
            for plan in host.plans.values():
                if plan.id == plan_id:
                    plan.verifier.note(why)

    def _host(self, document: Document, map: Map | None) -> _Host:
        name = host_of(document.final_url) if document.final_url else None
        host = self._hosts.pop(name, None)
        if host is None or (host.map is not map and host.map != map):
            host = _Host(map, Extent.least(map, self._fields))
        self._hosts[name] = host
        if len(self._hosts) > MOST_HOSTS:
            self._hosts.popitem(last=False)
        return host

    def _by_plan(self, page: Page, host: _Host, extent: Extent) -> tuple[Plan | None, Extraction | None]:
        """Return the plan for the layout of a page's excerpt, and the record that it gives."""
        analysis = extent.analysis(page, self._fields)
        if analysis is None:
            return None, None
        layout = Layout.of(analysis, is_wide=extent.is_wide)
        plan = host.plans.get(hash(layout.key))
        if plan is None or plan.verifier.is_withdrawn:
            return None, None
        analysis.follow(plan, layout)
        found = extract_page(analysis, host.map, self._thresholds)[0]
        if not isinstance(record := found.outcome, Record) or not _is_priced(found):
            return plan, None
        fast = replace(record, meta=replace(record.meta, fast=True))
        return plan, replace(found, outcome=fast, host=analysis.host)

    def _taught(
        self, host: _Host, extent: Extent, page: Analysis, reading: Reading, full: Extraction
    ) -> Extraction:
        """Return a full reading's result, after learning from it."""
        extent.cover(page, reading, is_first=host.is_new)
        host.is_new = False
        layout = Layout.of(page, is_wide=extent.is_wide)
        plan = host.plans.get(key := hash(layout.key))
        if not self._has_margin(page, reading):
            return full
        if plan is None:
            if plan := layout.plan(page.verdict, Verifier(every=self._every)):
                plan.verifier.note(None)
                host.plans[key] = plan
                if len(host.plans) > MOST_PLANS:
                    del host.plans[min(host.plans, key=lambda key: host.plans[key].verifier.agreed)]
            return full
        if plan.verifier.is_withdrawn:
            return full
        host.misses = 0
        found, fast = self._by_plan(page.parsed, host, extent)
        return self._checked(host, extent, plan, fast, full) if found is plan and fast else full

    def _checked(
        self, host: _Host, extent: Extent, plan: Plan, fast: Extraction, full: Extraction
    ) -> Extraction:
        """Return a full reading's result, after holding the plan's record against it."""
        disagreement = outcome_difference(fast.outcome, full.outcome, self._fields)
        if disagreement and not plan.verifier.is_trusted and not extent.is_whole:
            extent.make_whole()
            return full
        was_trusted = plan.verifier.is_trusted
        plan.verifier.note(disagreement)
        return replace(full, plan=PlanUse(plan.id, True, disagreement)) if was_trusted else full

    def _has_margin(self, page: Analysis, reading: Reading) -> bool:
        """Return whether the small differences within a layout, such as distances, could not change the outcome."""
        price, verdict = reading.choices["price"].claim, page.verdict
        if price.standing == "pinned" or (
            price.standing and verdict.ranked and verdict.ranked[0].answer.value == price.value
        ):
            return True
        limit = dict(self._thresholds.fields).get("price", self._thresholds.record)
        doubt = 1 - verdict.probability(verdict.ranked[0].score) if verdict.winner else 1
        return SAFETY * doubt <= 1 - max(limit, 0.5)


def _is_priced(found: Extraction) -> bool:
    record = found.outcome
    return isinstance(record, Record) and record.kind == PRODUCT and record.price is not None


def _is_answered(document: Document, map: Map | None) -> bool:
    """Return whether `review` has an answer that may be about this very page, and not about its layout."""
    urls = {dismissal.url for dismissal in map.dismissed} if map else ()
    return bool(urls) and (document.final_url is None or document.final_url in urls)
