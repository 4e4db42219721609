"""A bulk source, held against a few product pages: it may give net prices, another market's or a member's."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from cascade_cli.core.judge.currency import may_mean
from cascade_cli.core.record import DEFAULT_CONFIDENCE, Outcome, Provenance, Record, record_in
from cascade_cli.core.verifier import spread
from cascade_cli.fetch.discover.products import Find

DOUBT_LEFT = 0.25
"""The share of the doubt in a record that stays once pages have confirmed its source."""
STATED = 0.9
"""A currency with less confidence than this is only what its sign means in the shop's country."""
TRIES_FOR_EACH = 2
"""Pages that may be read for each one that is to agree, since some tell nothing."""

_KINDS: dict[str, Callable[[Find], object]] = {
    "sale": lambda find: find.record and find.record.regular_price,
    "variants": lambda find: find.is_range or (find.record and find.record.variants),
}

log = logging.getLogger(__name__)


class Check:
    """One source of one shop. `called` names it in messages, and `pages` is how many are to agree."""

    def __init__(self, called: str, pages: int) -> None:
        self._called, self._pages = called, pages
        self._agreed = 0
        self._tried: set[str] = set()
        self._kinds_met: set[str] = set()
        self._currency: tuple[str, Provenance] | None = None
        self.is_dropped = False
        self.doubts_ranges = False
        """Whether the shop's pages open on a variant that need not be the cheapest."""

    async def run(self, finds: list[Find], read: Callable[[str], Awaitable[Outcome]]) -> None:
        """Read those pages of these products that the check still needs."""
        testable = (find for find in finds if find.record and _is_testable(find, find.record))
        priced = {find.url: find for find in testable if find.url not in self._tried}
        samples = self._of_new_kinds(priced)
        # A page that will be read anyway can agree, though it cannot object.
        doubted = (find for find in finds if _is_priced_in_doubt(find) and find.url not in self._tried)
        if len(samples) + self._agreed < self._pages and (spare := next(doubted, None)):
            priced[spare.url] = spare
            samples.append(spare.url)
        while not self.is_dropped and (samples := samples + self._more(priced, samples)):
            self._tried.update(samples)
            for url, outcome in zip(samples, await asyncio.gather(*map(read, samples)), strict=True):
                self._weigh(priced.pop(url), outcome)
            samples = []

    def confirmed(self, find: Find, record: Record) -> Record:
        """The record, with the confidence and the currency that the pages read so far give it."""
        if not self._agreed or record.confidence < DEFAULT_CONFIDENCE:
            return record
        confidence = round(1 - (1 - record.confidence) * DOUBT_LEFT, 3)
        fields, currency = dict(record.meta.fields), record.currency
        if price := fields.get("price"):
            fields["price"] = Provenance(price.source, price.at, price.confirmed_by, confidence)
            if self._currency and _is_open_to(find, record, self._currency[0]):
                currency, fields["currency"] = self._currency
        return replace(
            record, confidence=confidence, currency=currency, meta=replace(record.meta, fields=fields)
        )

    def conclude(self) -> None:
        if self._tried and not self._agreed and not self.is_dropped:
            log.warning("%s could not be checked: no product page that was read gave a price.", self._called)

    def _of_new_kinds(self, priced: dict[str, Find]) -> list[str]:
        """A sale and a product with variants, each as soon as one comes."""
        urls = []
        for kind, is_of_kind in _KINDS.items():
            url = next((url for url, find in priced.items() if is_of_kind(find)), None)
            if url and kind not in self._kinds_met:
                self._kinds_met.add(kind)
                urls.append(url)
        return list(dict.fromkeys(urls))[: self._pages]

    def _more(self, priced: dict[str, Find], samples: list[str]) -> list[str]:
        room = min(self._pages - self._agreed, self._pages * TRIES_FOR_EACH - len(self._tried)) - len(samples)
        others = [url for url in priced if url not in samples]
        return [others[at] for at in spread(len(others), room)]

    def _weigh(self, find: Find, outcome: Outcome) -> None:
        said, page = find.record, record_in(outcome)
        if said is None or page is None or page.price is None or self.is_dropped:
            return
        prices = {variant.price for variant in page.variants if variant.price is not None}
        if find.is_range and (len(prices) > 1 or page.price != said.price):
            self.doubts_ranges = True
            if not prices and said.price is not None and page.price > said.price:
                return
        same_price = page.price == said.price or (find.is_range and said.price in prices)
        if same_price and _currencies_agree(find, said, page):
            self._agreed += 1
            if page.currency and (provenance := page.meta.fields.get("currency")):
                self._currency = page.currency, provenance
        elif isinstance(outcome, Record) and not find.doubt:
            self.is_dropped = True
            message = "%s is dropped: it disagrees with %s, giving %s where the page has %s."
            log.warning(message, self._called, find.url, _money(said), _money(page))


def _is_testable(find: Find, record: Record) -> bool:
    return record.price is not None and not find.doubt and record.confidence >= DEFAULT_CONFIDENCE


def _is_priced_in_doubt(find: Find) -> bool:
    return bool(find.doubt and find.record and find.record.price is not None)


def _is_open_to(find: Find, record: Record, currency: str) -> bool:
    """Whether it names no currency, or shows only a sign that this one has too."""
    provenance = record.meta.fields.get("currency")
    is_guess = record.currency is None or (provenance is not None and provenance.confidence < STATED)
    return is_guess and may_mean(find.sign, currency)


def _currencies_agree(find: Find, said: Record, page: Record) -> bool:
    return page.currency in (None, said.currency) or _is_open_to(find, said, page.currency or "")


def _money(record: Record) -> str:
    return f"{record.price} {record.currency or ''}".rstrip()
