"""From a URL to an extraction, by the cheapest way that serves: the map's API, the page, a browser."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from cascade_cli.core.extract import Extraction
from cascade_cli.core.maps import CORE_FIELDS, Map, Template
from cascade_cli.core.page import Document
from cascade_cli.core.record import Record, Reject, record_in, with_warnings
from cascade_cli.core.urls import host_of
from cascade_cli.engine.api.replay import Replayer, Unserved, is_meant, needs_page
from cascade_cli.engine.api.spot_checks import SpotChecks
from cascade_cli.engine.backoff import Backoff
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import RENDER_EXTRA, Failure

log = logging.getLogger(__name__)

Extractor = Callable[[Document, Map | None], Awaitable[Extraction]]
Visit = tuple[Document, Extraction]
PageReader = Callable[[], Awaitable[Visit | Failure]]

MOST_API_FAULTS = 5
RETRY_EVERY = 25
"""After that many faults in a row, only one product in so many tries the API, until it serves again."""


@dataclass(slots=True)
class _Trouble:
    """What has gone wrong with one host's API. It is reported when this is made, and so only once."""

    last: Unserved
    in_a_row: int = 0
    backoff: Backoff = field(default_factory=lambda: Backoff(RETRY_EVERY - 1, 1))


class Tiers:
    def __init__(
        self, fetcher: Fetcher, extractor: Extractor, *, allowed_hosts: frozenset[str] = frozenset()
    ) -> None:
        self._fetcher = fetcher
        self._extract = extractor
        self._replayer = Replayer(fetcher, allowed_hosts)
        self._troubles: dict[str | None, _Trouble] = {}
        self._checks: dict[tuple[str | None, str], SpotChecks] = {}

    async def visit(self, url: str, line: int | None, map: Map | None) -> Visit | Failure:
        templates = [each for each in map.templates if each.request] if map else []
        if not (map and templates):
            return await self._by_page(url, line, map)
        trouble = self._troubles.get(map.host)
        if trouble and trouble.backoff.skips_page():
            return _explained(await self._by_page(url, line, map), trouble.last)
        page = (
            await self._fetcher.page(url, line=line) if any(needs_page(each) for each in templates) else None
        )
        if isinstance(page, Failure):
            return page
        read: list[Visit | Failure] = []

        async def by_page() -> Visit | Failure:
            """Read once, whether as a witness or as the fallback."""
            if not read:
                read.append(await self._by_page(url, line, map, page))
            return read[0]

        document = page or Document(url, b"", url, line=line)
        served = await self._by_api(url, document, map, templates, by_page)
        if isinstance(served, Unserved):
            visit = await by_page()
            self._count(map.host, served, visit)
            return _explained(visit, served)
        if trouble:
            trouble.in_a_row = 0
            trouble.backoff.end()
        if isinstance(served[1].outcome, Reject):  # the reply alone does not settle it
            visit = await by_page()
            if _record_of(visit):
                return visit
        return served

    async def _by_api(
        self, url: str, document: Document, map: Map, templates: list[Template], by_page: PageReader
    ) -> Visit | Unserved:
        """By the first template whose request is meant for this URL, unless the pages contradict it."""
        answered: Document | Unserved = Unserved("the page moved to another host", "not_meant")
        for template in templates if host_of(document.final_url or "") == map.host else ():
            assert template.request
            key = map.host, template.name
            checks = self._checks[key] = self._checks.get(key) or SpotChecks(template.request)
            if checks.fault and is_meant(template.request, document.final_url):
                return Unserved(checks.fault, "contradicted")
            answered = await self._replayer.reply(template.request, document, url)
            if isinstance(answered, Document):
                served = _fitting(answered, await self._extract(answered, Map(map.host, (template,))))
                return await _checked(served, checks, by_page)
            if answered.kind != "not_meant":
                break
        assert isinstance(answered, Unserved)
        return answered

    async def _by_page(
        self, url: str, line: int | None, map: Map | None, fetched: Document | None = None
    ) -> Visit | Failure:
        mode = self._fetcher.render_mode(url)
        if mode != "always":
            document = fetched or await self._fetcher.page(url, line=line)
            if isinstance(document, Failure):
                return document
            extraction = await self._extract(document, map)
            if not (extraction.shell and mode == "auto"):
                return self._judged(
                    url, document, extraction, f"Try --render auto, which needs {RENDER_EXTRA}"
                )
        rendered = await self._fetcher.render(url, line=line)
        if isinstance(rendered, Failure):
            return rendered
        extraction = await self._extract(rendered.document, map)
        if rendered.withheld and isinstance(extraction.outcome, Record):
            noted = with_warnings(extraction.outcome, f"when the page was rendered, {rendered.withheld}")
            extraction = replace(extraction, outcome=noted)
        cause = rendered.withheld or rendered.withheld_elsewhere or "try --wait-for"
        advice = f"It stays one when rendered: {cause}"
        return self._judged(url, rendered.document, extraction, advice)

    def _judged(self, url: str, document: Document, extraction: Extraction, for_a_shell: str) -> Visit:
        outcome = extraction.outcome
        self._fetcher.judged(url, blocked=isinstance(outcome, Reject) and outcome.status == "blocked")
        if extraction.shell and isinstance(outcome, Reject):
            outcome = replace(outcome, reason=f"{outcome.reason}. {for_a_shell}")
        return document, replace(extraction, outcome=outcome)

    def _count(self, host: str | None, fault: Unserved, visit: Visit | Failure) -> None:
        """A URL that is no product's has no reply in the API either, and that is no fault of the map."""
        has_product = not isinstance(visit, Failure) and record_in(visit[1].outcome) is not None
        if fault.kind in ("not_meant", "contradicted") or (fault.kind == "missing" and not has_product):
            return
        if host not in self._troubles:
            log.warning("%s: drift: the map's API did not serve, so pages are read: %s.", host, fault.reason)
        trouble = self._troubles.setdefault(host, _Trouble(fault))
        trouble.last = fault
        # Where the page is no substitute, the API stays the only hope for every product.
        trouble.in_a_row += has_product
        if trouble.in_a_row >= MOST_API_FAULTS:
            trouble.backoff.begin()


async def _checked(served: Visit | Unserved, checks: SpotChecks, by_page: PageReader) -> Visit | Unserved:
    async def witness() -> Record | None:
        return _record_of(await by_page())

    if isinstance(served, Unserved) or isinstance(record := served[1].outcome, Reject):
        return served
    return served if await checks.passes(record, witness) else Unserved(checks.fault or "", "contradicted")


def _record_of(visit: Visit | Failure) -> Record | None:
    return None if isinstance(visit, Failure) or isinstance(visit[1].outcome, Reject) else visit[1].outcome


def _fitting(answered: Document, extraction: Extraction) -> Visit | Unserved:
    if extraction.template is None and answered.body:
        return Unserved("the page is not of its template", "not_meant")
    if extraction.broken or record_in(extraction.outcome) is None:
        broken = (each for each in extraction.drift if each.key in CORE_FIELDS)
        return Unserved(f"its reply no longer fits the map ({next(broken, 'no product')})")
    return answered, replace(extraction, drift=())


def _explained(visit: Visit | Failure, fault: Unserved) -> Visit | Failure:
    """What the page gave, with the reason that it was read at all."""
    if isinstance(visit, Failure) or (fault.kind == "not_meant" and not visit[1].shell):
        return visit
    document, extraction = visit
    outcome, note = extraction.outcome, f"the map's API did not serve: {fault.reason}"
    if isinstance(outcome, Record):
        outcome = with_warnings(outcome, note)
    else:
        status = fault.status if extraction.shell and fault.status else outcome.status
        outcome = replace(outcome, status=status, reason=f"{note}; {outcome.reason}")
    return document, replace(extraction, outcome=outcome)
