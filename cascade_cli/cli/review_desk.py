"""A run of `review`: each shop's held pages, and their answers from a terminal or a file."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cascade_cli.cli.console import counted, log
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.json_report import JsonReport
from cascade_cli.cli.review_screen import ask, show_question, show_settled
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, Refused
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.record import Reject, is_held
from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.pages import load_entry
from cascade_cli.engine.review import Answer, Review
from cascade_cli.engine.store import MapStore
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.store import FILE_NAME
from cascade_cli.reports.answers import SKIP, add_label, answer_rows, answers_in
from cascade_cli.reports.feeds import Feed
from cascade_cli.reports.held import Shop, held_shops


@dataclass
class Desk:
    """One run of the command."""

    limits: Thresholds
    fetch: FetchOptions
    truth: Path | None
    report: JsonReport
    settled: set[str | None] = field(default_factory=set)

    def ask(self, feed: Feed) -> bool:
        """Whether every shop could be read."""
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
                while (
                    answer := ask(question.key, candidates, _custom_keys(self.report.store, [host]))
                ) != SKIP:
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

    def take(self, feed: Feed, source: str) -> bool:
        """Whether every answer in the file was carried."""
        rows = answer_rows(source)
        shops = held_shops(feed, rows)
        left, is_whole = answers_in(rows, _custom_keys(self.report.store, list(shops)), source), True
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

    def _settle(self, review: Review, answers: list[tuple[Analysis, Entry, Answer]]) -> bool:
        """Return whether every answer was carried. The map is written once for them all."""
        carried = []
        for page, entry, answer in answers:
            try:
                carried.append((page, entry, answer, review.settle(page, answer)))
            except Refused as error:
                log.error("%s: %s.", entry.given, error)
        review.save()
        for page, entry, answer, settled in carried:
            show_settled(settled, answer, self.report.store.path(review.host))
            self.report.settled(settled)
            self.settled |= {outcome.url for outcome in settled.outcomes.values() if not is_held(outcome)}
            if self.truth:
                add_label(self.truth, page, entry.file, answer, settled.outcomes[page])
        self.settled -= {page.document.url for page, _, _ in answers if review.is_held(page)}
        return len(carried) == len(answers)

    def _opened(self, host: str, shop: Shop) -> tuple[Review, dict[Analysis, Entry]]:
        log.info("%s: reading %s.", host, counted(len(shop.held), "held page"))
        held = dict(self._pages(shop.held, log.warning))
        delivered = [page for page, _ in self._pages(shop.delivered if held else [], log.debug)]
        return Review(host, list(held), delivered, self.report.store, self.limits), held

    def _pages(self, entries: list[Entry], say: Callable[..., None]) -> Iterator[tuple[Analysis, Entry]]:
        """A stored page is the very one that was held, so the shop is asked only for the others."""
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


async def _load(entries: list[Entry], fetcher: Fetcher) -> dict[Entry, Document | Reject]:
    return dict(
        zip(entries, await asyncio.gather(*(load_entry(one, fetcher) for one in entries)), strict=True)
    )


def _custom_keys(store: MapStore, hosts: list[str]) -> list[str]:
    maps = filter(None, map(store.get, hosts))
    return [key for map_ in maps for template in map_.templates for key in template.custom_keys]
