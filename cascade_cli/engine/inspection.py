"""The probe job from end to end: a site's first page, what else is asked of the site, and its other pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.extract import extract_document
from cascade_cli.core.maps import Map
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import Outcome, Reject, plain
from cascade_cli.engine.api.prober import ApiProber
from cascade_cli.engine.probe import Probe, probe_of_reject
from cascade_cli.engine.probe_site import (
    MOST_REQUESTS,
    SiteFacts,
    facts_of_page,
    listing_facts,
    way_to,
    with_requests,
)
from cascade_cli.engine.probe_values import LocatorRow, field_locators, match_locators, matches_of
from cascade_cli.fetch.hops import Journal


@dataclass(frozen=True, slots=True)
class Inspection:
    probe: Probe
    site: SiteFacts
    url: str | None
    """Where the first page came from, as far as is known."""
    pages: Sequence[Outcome] = ()
    """With several pages, what each gives."""
    locators: Sequence[LocatorRow] = ()

    @property
    def has_match(self) -> bool:
        return bool(self.probe.matches or self.locators)

    def to_dict(self) -> dict[str, Any]:
        pages = [outcome.to_dict() for outcome in self.pages]
        return {
            "site": plain(self.site),
            **self.probe.to_dict(),
            "pages": pages,
            "locators": plain(self.locators),
        }


@dataclass(frozen=True, slots=True)
class Inspector:
    """`journal` has been kept since before the pages were fetched."""

    prober: ApiProber
    journal: Journal
    thresholds: Thresholds
    sought: Sequence[str]

    async def of_refusal(self, reject: Reject) -> Inspection:
        """Return what a 403 or a challenge tells. The shop is asked for nothing more."""
        redirects, answer = way_to(reject.url, self.journal)
        site = SiteFacts()
        if answer:
            site = facts_of_page(Analysis(answer.document(reject.url)), answer, reject, is_listing=False)
            site = replace(site, redirects=redirects)
            site = await with_requests(site, answer.final_url, None, self.prober.fetcher)
        return Inspection(probe_of_reject(reject), replace(site, requests=len(self.journal.hops)), reject.url)

    async def of_pages(self, pages: Sequence[Analysis], map_: Map | None) -> Inspection:
        page, fetcher, journal = pages[0], self.prober.fetcher, self.journal
        if other := next((each for each in pages if each.host not in (None, page.host) and page.host), None):
            raise CascadeError(f"{other.document.url} is not on {page.host}. Give pages of one site.")
        redirects, answer = way_to(page.document.url if page.document.fetched_at else None, journal)
        rendered = fetcher.watched.get(page.url or "")
        # What a rendered page asks for is its own doing.
        journal.most = (
            len(journal.hops) + MOST_REQUESTS - 2 if rendered else max(MOST_REQUESTS, len(pages) + 4)
        )
        report = await self.prober.probe(page, map_, self.thresholds, self.sought)
        source = Analysis(rendered.source) if rendered else page
        site = facts_of_page(source, answer, report.outcome, is_listing=bool(report.tiles))
        site = replace(site, listing=listing_facts(page) if report.tiles else None)
        if page.document.fetched_at and page.url:
            is_wall = isinstance(report.outcome, Reject) and report.outcome.status == "blocked"
            site = await with_requests(
                replace(site, redirects=redirects), page.url, None if is_wall else page, fetcher
            )
        found = Inspection(report, replace(site, requests=len(journal.hops)), page.url)
        if len(pages) == 1:
            return found
        later = [match for each in pages[1:] for value in self.sought for match in matches_of(each, value)]
        locators = match_locators(pages, [*report.matches, *later]) if self.sought else field_locators(pages)
        outcomes = [extract_document(each.document, map_, self.thresholds).outcome for each in pages[1:]]
        return replace(found, pages=[report.outcome, *outcomes], locators=locators)
