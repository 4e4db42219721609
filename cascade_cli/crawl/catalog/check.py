"""A bulk source, held against product pages: it may give net prices, another market's, or yesterday's stock."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from itertools import islice

from cascade_cli.core.judge.currency import may_mean
from cascade_cli.core.record import UNAVAILABLE, Outcome, Provenance, Record, record_in
from cascade_cli.core.verifier import Disagreement, Verifier, contradiction, difference
from cascade_cli.crawl.catalog.spool import has_field
from cascade_cli.fetch.discover.products import Find

AT_ONCE = 8
STATED = 0.9
"""A currency with less confidence than this is only what its sign means in the shop's country."""

_SAME_STOCK = (set(UNAVAILABLE), {"preorder", "backorder"})


class Check:
    """One source of one shop, which has `out_of` products."""

    def __init__(self, out_of: int, wanted: frozenset[str]) -> None:
        self._out_of, self._wanted = out_of, wanted
        self.verifier = Verifier()
        self._tried = 0
        self._currency: tuple[str, Provenance] | None = None
        self.lacking: set[str] = set()
        """The wanted fields that it may leave out where a page has them."""
        self.overruled: set[str] = set()
        """The products whose pages are in doubt, and lean to another price."""

    @property
    def is_unchecked(self) -> bool:
        """Whether pages were asked for, and did not bear it out."""
        verifier = self.verifier
        return bool(self._tried) and not verifier.is_withdrawn and verifier.agreed <= len(self.overruled)

    async def run(self, sample: Iterator[Find], size: int, read: Callable[[str], Awaitable[Outcome]]) -> None:
        """Read the pages of the sample until `size` have agreed, or one has not."""
        verifier = self.verifier
        while finds := list(islice(sample, min(size - verifier.agreed, AT_ONCE))):
            self._tried += len(finds)
            outcomes = await asyncio.gather(*(read(find.url) for find in finds))
            for find, outcome in zip(finds, outcomes, strict=True):
                if find.record and (page := record_in(outcome)):
                    self._weigh(find, find.record, page, is_sure=isinstance(outcome, Record))
            if verifier.is_withdrawn:
                return

    def confirmed(self, find: Find, record: Record) -> Record:
        """Return the record with the confidence and the currency that the pages give it."""
        if not self.verifier.agreed:
            return record
        confidence = self.verifier.confidence(record.confidence, self._out_of)
        fields, currency = dict(record.meta.fields), record.currency
        if price := fields.get("price"):
            fields["price"] = Provenance(price.source, price.at, price.confirmed_by, confidence)
            if self._currency and _is_open_to(find, record, self._currency[0]):
                currency, fields["currency"] = self._currency
        meta = replace(record.meta, fields=fields)
        return replace(record, confidence=confidence, currency=currency, meta=meta)

    def _weigh(self, find: Find, said: Record, page: Record, *, is_sure: bool) -> None:
        """A page that is held for review can agree, but it cannot withdraw the source."""
        is_gone = page.availability in UNAVAILABLE
        if page.price is None and (said.price is None or not is_sure or is_gone):
            # Such a page bears out no price, but it can still show that the stock is wrong.
            if not (is_sure and is_gone and said.availability not in (None, *UNAVAILABLE)):
                return
            said = replace(said, price=None, currency=page.currency)
        objection = _objection(find, said, page)
        if objection and not is_sure and not find.is_range:
            self.overruled.add(find.url)
        elif self.verifier.note(objection):
            if page.currency and (provenance := page.meta.fields.get("currency")):
                self._currency = page.currency, provenance
            shown = (name for name in self._wanted if has_field(page, name) and name != "currency")
            self.lacking.update(name for name in shown if not has_field(said, name))


def _objection(find: Find, said: Record, page: Record) -> Disagreement | None:
    """A range stands only where the pages have no dearer variant to open on."""
    page = replace(page, url=find.url)
    if _is_open_to(find, said, page.currency or ""):
        said = replace(said, currency=page.currency)
    if any({said.availability, page.availability} <= states for states in _SAME_STOCK):
        said = replace(said, availability=page.availability)
    if find.is_range and len({variant.price for variant in page.variants} - {None}) > 1:
        return Disagreement(find.url, "price", said.price, "several")
    return difference(said, page, ("price",)) or contradiction(said, page)


def _is_open_to(find: Find, record: Record, currency: str) -> bool:
    """Whether it names no currency, or shows only a sign that this one has too."""
    provenance = record.meta.fields.get("currency")
    is_guess = record.currency is None or (provenance is not None and provenance.confidence < STATED)
    return is_guess and may_mean(find.sign, currency)
