"""What `probe` and `audit` ask of a shop's API."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import Record
from cascade_cli.engine.api.endpoints import holders
from cascade_cli.engine.api.learner import ApiLearner, has_only_shells
from cascade_cli.engine.api.replay import Replayer, Unserved, needs_page, template_for
from cascade_cli.engine.probe import Advice, Probe, RequestRow, Step, probe
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.learn.samples import Sample

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ApiProber:
    fetcher: Fetcher
    allowed_hosts: frozenset[str]

    async def replayed(self, document: Document, map: Map | None) -> Document | Unserved | None:
        """The reply that a crawl would read; None if it would make no request for this page."""
        url = document.final_url
        template = template_for(map, url)
        if not (template and template.request and document.fetched_at):
            return None
        rendered = self.fetcher.watched.get(url or "")
        source = rendered.source if rendered and needs_page(template) else document
        answer = await Replayer(self.fetcher, self.allowed_hosts).reply(template.request, source)
        return None if isinstance(answer, Unserved) and answer.kind == "not_meant" else answer

    async def for_audit(self, documents: Sequence[Document], map: Map) -> tuple[list[Document], bool]:
        """The replies and the pages that the map has templates for, and whether its request always served."""
        audited, served = [], True
        reads_pages = any(each.request is None for each in map.templates)
        for document in documents:
            answer = await self.replayed(document, map)
            if isinstance(answer, Unserved):
                log.error(
                    "%s: the map's request did not serve: %s. Run `cascade genmap` again.",
                    document.url,
                    answer.reason,
                )
                served = False
            elif answer:
                audited.append(answer)
            if answer is None or (reads_pages and not has_only_shells([document])):
                audited.append(document)
        return audited, served

    async def probe(
        self, page: Analysis, map: Map | None, thresholds: Thresholds, sought: Sequence[str]
    ) -> Probe:
        """By the map's request if it serves. Otherwise the page, and whichever request could serve."""
        answer = await self.replayed(page.document, map)
        if isinstance(answer, Document):
            return probe(Analysis(answer), map, thresholds, sought)
        report = probe(page, map, thresholds, sought)
        if report.tiles:
            return replace(report, requests=self._watched(page))
        learner = ApiLearner(self.fetcher, self.allowed_hosts, audits=False)
        learned = await learner.learn([page.document], {})
        rows = self._watched(page) + [RequestRow("", refusal, "refused") for refusal in learner.refusals]
        if answer:
            rows.append(RequestRow("", f"the map's request: {answer.reason}", "refused"))
        if not learned:
            return replace(report, requests=rows)
        assert learned.template.request
        rows.append(RequestRow(learned.template.request.method, learned.template.request.url, "template"))
        by_api = probe(learned.trials[0].reply, Map(None, (learned.template,)), thresholds, sought)
        step: Step = "genmap --render" if page.url in self.fetcher.watched else "genmap"
        advice = Advice(2, f"the {learned.origin} request serves it; a map would save that for crawls", step)
        return replace(
            report if isinstance(report.outcome, Record) else by_api,
            advice=report.advice if learned.is_needless() else advice,
            blobs=[*report.blobs, *(row for row in by_api.blobs if row.name == "api")],
            matches=[*report.matches, *(row for row in by_api.matches if row.blob == "api")],
            requests=rows,
        )

    def _watched(self, page: Analysis) -> list[RequestRow]:
        """A query may hold a token, so it is not shown."""
        rendered = self.fetcher.watched.get(page.url or "")
        if rendered is None:
            return []
        holder = holders(rendered, Sample(page))[:1]
        return [
            RequestRow(call.method, call.url.partition("?")[0], "product" if call in holder else "other")
            for call, _ in rendered.exchanges
        ]
