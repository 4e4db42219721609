"""From what a shop's sources found to outcomes: a checked source's record, else what the product's page gives."""

import logging
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from itertools import islice

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.listing import outcome_of
from cascade_cli.core.record import Outcome, Record, Reject, record_in
from cascade_cli.core.verifier import Disagreement, sample_size
from cascade_cli.crawl.catalog.check import Check
from cascade_cli.crawl.catalog.pages import ProductPages
from cascade_cli.crawl.catalog.spool import RANGES, Spool, has_field
from cascade_cli.fetch.discover.products import Find

SMALL_SHOP = 30
"""With no more products, a shop is read page by page."""
BATCH = 100

_CALLED = {"api": "The API of {}", "listing": "What {} shows on its listings", "feed": "The feed of {}"}
_MAY_BE_EMPTY = {"listing": {"currency", "regular_price"}, "api": {"currency", "regular_price", "variants"}}
"""Fields that a source gives though none of its records has them, unless a page shows otherwise."""
_NO_PRODUCT = ("gone", "not_product")
"""What a page may say that outweighs its source: a banner can pass for a tile."""
_UNCHECKED = "no product page could be read to check its source. To take that unchecked, give --check 0"

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Demands:
    """What a source must do to earn its records."""

    thresholds: Thresholds
    check: int | None
    """How many product pages must agree with it. None leaves that to the size of the source."""
    fields: frozenset[str]
    """Those that it must give."""


class Settler:
    def __init__(self, host: str, spool: Spool, pages: ProductPages, demands: Demands) -> None:
        self._host, self._spool, self._pages, self._demands = host, spool, pages, demands
        self._checks: dict[str, Check] = {}
        self.is_small = False

    async def check(self, source: str) -> Disagreement | None:
        """Hold a source against its products' pages, and return why it is dropped, if it is."""
        spool, demands = self._spool, self._demands
        for part in (source, source + RANGES):
            count, called = spool.count(part), _CALLED[source].format(self._host)
            check = self._checks[part] = Check(count, demands.fields)
            check.lacking |= (
                demands.fields - spool.given[source] - _MAY_BE_EMPTY.get(source, {"regular_price"})
            )
            size = count if self.is_small else sample_size(count) if demands.check is None else demands.check
            if count and size and not check.lacking:
                await check.run(spool.sample(part, size), size, self._pages.sample)
            if check.is_unchecked and not self.is_small:
                log.warning("%s could not be checked, so its records are held for review.", called)
            if part == source and check.verifier.is_withdrawn:
                log.warning("%s is dropped: %s.", called, check.verifier.disagreement)
                self._checks[source + RANGES] = check
                spool.withdraw(source)
                return check.verifier.disagreement
        return None

    async def outcomes(self, finds: Iterable[Find]) -> AsyncIterator[list[Outcome]]:
        """Yield, for each batch, those that need no page, then the others as many at a time as the host takes."""
        finds, width = iter(finds), self._pages.width
        begun: dict[str, Find] = {}

        def ended(read: list[tuple[str, Outcome]]) -> list[Outcome]:
            return [self._by_its_page(begun.pop(url), outcome) for url, outcome in read]

        while batch := list(islice(finds, BATCH)):
            settled = [(find, self._settled(find)) for find in batch]
            yield [outcome for _, outcome in settled if outcome]
            unsettled = [find.url for find, outcome in settled if outcome is None]
            begun |= {find.url: find for find, outcome in settled if outcome is None}
            for start in range(0, len(unsettled), width):
                yield ended(await self._pages.read(unsettled[start : start + width]))
        yield ended(await self._pages.finish())

    def _settled(self, find: Find) -> Outcome | None:
        """What its source makes of it, unless its page is to be read."""
        listed, sampled = self._as_listed(find), self._pages.sampled.get(find.url)
        if self.is_small or (isinstance(sampled, Reject) and sampled.status in _NO_PRODUCT):
            return None
        check = self._check_of(find)
        return listed if isinstance(listed, Record) or (check and check.is_unchecked) else None

    def _check_of(self, find: Find) -> Check | None:
        return self._checks.get(find.record.source + RANGES * find.is_range) if find.record else None

    def _as_listed(self, find: Find) -> Outcome | None:
        record, check = find.record, self._check_of(find)
        if not (record and check) or check.verifier.is_withdrawn or find.url in check.overruled:
            return None
        if check.is_unchecked:
            return outcome_of(record, _UNCHECKED, self._demands.thresholds)
        if not all(has_field(record, name) for name in check.lacking):
            return None
        is_plain = isinstance(outcome_of(record, find.doubt, Thresholds()), Record)
        record = check.confirmed(find, record) if is_plain else record
        return outcome_of(record, find.doubt, self._demands.thresholds)

    def _by_its_page(self, find: Find, outcome: Outcome) -> Outcome:
        listed = self._as_listed(find)
        guess, check = record_in(listed) if listed else None, self._check_of(find)
        if isinstance(outcome, Record):
            meta = replace(outcome.meta, found_on=find.record.meta.found_on if find.record else None)
            if find.is_range and guess and guess.price == outcome.price:
                meta = replace(meta, warnings=tuple(dict.fromkeys((*meta.warnings, *guess.meta.warnings))))
            return replace(outcome, meta=meta)
        if listed and check and check.is_unchecked:
            return listed
        if isinstance(listed, Record) and outcome.status not in _NO_PRODUCT:
            return listed
        return replace(outcome, record=outcome.record or guess)
