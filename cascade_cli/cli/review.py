"""`cascade review`: settle the pages that a crawl held back, by asking."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cascade_cli.cli.console import counted, log
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import DEFAULT_MAPS, JsonOption, MapsOption, MinConfidenceOption
from cascade_cli.cli.outputs import check_writable
from cascade_cli.core.errors import CascadeError, Refused

if TYPE_CHECKING:
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.page import Document
    from cascade_cli.core.pipeline import Analysis
    from cascade_cli.core.record import Reject
    from cascade_cli.crawl.inputs import Entry
    from cascade_cli.engine.review import Answer, Review
    from cascade_cli.engine.store import MapStore
    from cascade_cli.fetch.fetcher import Fetcher
    from cascade_cli.reports.feeds import Feed
    from cascade_cli.reports.held import Shop


def command(
    rejects: Annotated[str, Argument(metavar="REJECTS", help="A crawl's rejects, or its output.")],
    *,
    answers: Annotated[
        str | None,
        Option("--answers", metavar="FILE", help="Do not ask: a CSV with url and a column a field."),
    ] = None,
    truth: Annotated[
        Path | None, Option("--truth", metavar="FILE", help="Add the answers to this truth.jsonl, for eval.")
    ] = None,
    as_json: JsonOption = False,
    maps: MapsOption = DEFAULT_MAPS,
    min_confidence: MinConfidenceOption = None,
    fetch: FetchOptions,
) -> None:
    """Settle the pages that a crawl was unsure of.

    Asks one question for each shop and cause, and pins the answer in the shop's map, so that the next crawl
    gives records. An answer is a candidate's number, a value, "no price", "not a product" or "skip".
    With --json it asks nothing, and lists the open questions.

    \b
    Example:
      cascade review out.rejects.jsonl
      cascade review out.rejects.jsonl --answers answers.csv
    """
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.engine.changes import TrackedStore
    from cascade_cli.reports.feeds import Feed

    feed = Feed.named(rejects)
    check_writable(truth, inputs=(str(feed.path), answers or "-"), called="an input")
    store = TrackedStore.checked(maps)
    report = JsonReport(store, ("questions", "outcomes"), as_json=as_json)
    desk = _Desk(store, Thresholds.parse(min_confidence or ()), fetch, truth, report)
    is_whole = desk.take(feed, answers) if answers else desk.ask(feed)
    if desk.settled:
        log.info(
            "%s settled. Crawl again, without --resume, for the records.", counted(len(desk.settled), "page")
        )
    report.end(ok=is_whole)


@dataclass
class _Desk:
    """One run of the command."""

    store: "MapStore"
    limits: "Thresholds"
    fetch: FetchOptions
    truth: Path | None
    report: "JsonReport"

    def __post_init__(self) -> None:
        self.settled: set[str | None] = set()

    def ask(self, feed: "Feed") -> bool:
        """Whether every shop could be read."""
        from cascade_cli.cli.review_screen import ask, show_question
        from cascade_cli.reports.answers import SKIP
        from cascade_cli.reports.held import held_shops

        shops, is_whole = held_shops(feed), True
        if not shops:
            log.info("Nothing in %s waits for review.", feed.path)
        for host, shop in shops.items():
            review, entries = self._opened(host, shop)
            is_whole &= bool(entries)
            if entries and not review.questions():
                log.info(
                    "%s: its pages are no longer held. If the crawl had --min-confidence, give it here.", host
                )
            if self.report.as_json:
                self.report.questions(review)
                continue
            skipped: set[Analysis] = set()
            while question := next((one for one in review.questions() if one.pages[0] not in skipped), None):
                page, candidates = question.pages[0], show_question(review, question, shop.count)
                while (answer := ask(question.key, candidates, _custom_keys(self.store, [host]))) != SKIP:
                    if answer is None and not (self.settled or sys.stdin.isatty()):
                        raise CascadeError(
                            "Standard input gave no answer. Use a terminal, or give --answers FILE."
                        )
                    if answer is None:
                        return is_whole
                    if self._settle(review, [(page, entries[page], answer)]):
                        break
                skipped |= {*question.pages} if answer == SKIP else {page}
        return is_whole

    def take(self, feed: "Feed", source: str) -> bool:
        """Whether every answer in the file was carried."""
        from cascade_cli.reports.answers import answer_rows, answers_in
        from cascade_cli.reports.held import held_shops

        rows = answer_rows(source)
        shops = held_shops(feed, rows)
        left, is_whole = answers_in(rows, _custom_keys(self.store, list(shops)), source), True
        if not left:
            log.warning("%s has no answers.", source)
        order = {url: number for number, url in enumerate(left)}
        for host, shop in shops.items():
            review, entries = self._opened(host, shop)
            pages = {url: page for page, entry in entries.items() for url in (entry.url, entry.given)}
            urls = sorted(left.keys() & pages.keys(), key=order.__getitem__)
            is_whole &= self._settle(
                review, [(pages[url], entries[pages[url]], left.pop(url)) for url in urls]
            )
            if self.report.as_json:
                self.report.questions(review)
        for url in left:
            log.error("%s: it is no `review` reject in %s, or could not be read.", url, feed.path)
        return is_whole and not left

    def _settle(self, review: "Review", answers: list[tuple["Analysis", "Entry", "Answer"]]) -> bool:
        """Return whether every answer was carried. The map is written once for them all."""
        from cascade_cli.cli.review_screen import show_settled
        from cascade_cli.core.record import is_held
        from cascade_cli.reports.answers import add_label

        carried = []
        for page, entry, answer in answers:
            try:
                carried.append((page, entry, answer, review.settle(page, answer)))
            except Refused as error:
                log.error("%s: %s.", entry.given, error)
        review.save()
        for page, entry, answer, settled in carried:
            show_settled(settled, answer, self.store.path(review.host))
            self.report.settled(settled)
            self.settled |= {outcome.url for outcome in settled.outcomes.values() if not is_held(outcome)}
            if self.truth:
                add_label(self.truth, page, entry.file, answer, settled.outcomes[page])
        self.settled -= {page.document.url for page, _, _ in answers if review.is_held(page)}
        return len(carried) == len(answers)

    def _opened(self, host: str, shop: "Shop") -> tuple["Review", dict["Analysis", "Entry"]]:
        from cascade_cli.engine.review import Review

        log.info("%s: reading %s.", host, counted(len(shop.held), "held page"))
        held = dict(self._pages(shop.held, log.warning))
        delivered = [page for page, _ in self._pages(shop.delivered if held else [], log.debug)]
        return Review(host, list(held), delivered, self.store, self.limits), held

    def _pages(
        self, entries: list["Entry"], say: Callable[..., None]
    ) -> Iterator[tuple["Analysis", "Entry"]]:
        """A stored page is the very one that was held, so the shop is asked only for the others."""
        from cascade_cli.core.page import Document
        from cascade_cli.core.pipeline import Analysis, read_page
        from cascade_cli.fetch.store import FILE_NAME

        loaded: dict[Entry, Document | Reject] = {}
        if self.fetch.store and (self.fetch.store / FILE_NAME).exists():
            loaded = replace(self.fetch, offline=True).run(partial(_load, entries))
        rest = [entry for entry in entries if not isinstance(loaded.get(entry), Document)]
        for entry, found in (loaded | self.fetch.run(partial(_load, rest))).items():
            try:
                if not isinstance(found, Document):
                    raise CascadeError(found.reason)
                read_page(page := Analysis(found))
            except CascadeError as error:
                say("%s is left out: %s.", entry.given, error)
            else:
                yield page, entry


async def _load(entries: list["Entry"], fetcher: "Fetcher") -> dict["Entry", "Document | Reject"]:
    import asyncio

    from cascade_cli.crawl.pages import load_entry

    return dict(
        zip(entries, await asyncio.gather(*(load_entry(one, fetcher) for one in entries)), strict=True)
    )


def _custom_keys(store: "MapStore", hosts: list[str]) -> list[str]:
    from cascade_cli.core.record import EXTRA

    maps = filter(None, map(store.get, hosts))
    return [
        key
        for map_ in maps
        for template in map_.templates
        for key in template.locators
        if key.startswith(EXTRA)
    ]
