"""A plan that goes wrong on cue, which no page should be able to arrange."""

import asyncio
from dataclasses import replace

import pytest

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.extract import PlanUse, extract_document
from cascade_cli.core.page import Document
from cascade_cli.core.verifier import outcome_difference
from cascade_cli.engine import unchecked
from cascade_cli.engine.cascade import Cascade
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MemoryStore
from tests.crawl.shop import product_page


class Plans:
    """One plan that is checked on every tenth line, and that adds 1 to the price from some line on."""

    fields = None

    def __init__(self, wrong_from):
        self.wrong_from, self.is_dropped, self.written = wrong_from, False, []
        self.cascade = Cascade(
            Settings(), MemoryStore(), self.written.append, extractor=self.read, submit=print, plans=self
        )

    async def in_full(self, document, map_):
        return extract_document(document, map_, Thresholds())

    def drop(self, plan, why):
        self.is_dropped = True

    async def read(self, document, map_):
        full = await self.in_full(document, map_)
        if self.is_dropped:
            return full
        record = full.outcome
        price = record.price + (document.line >= self.wrong_from)
        fast = replace(record, price=price, meta=replace(record.meta, fast=True))
        if document.line % 10:
            return replace(full, outcome=fast, plan=PlanUse(b"plan"))
        why = outcome_difference(fast, record, None)
        self.is_dropped = why is not None
        return replace(full, plan=PlanUse(b"plan", True, why))

    async def submit(self, *lines):
        for n in lines:
            url = f"https://pans.example/p/{n}"
            await self.cascade.submit(Document(url, product_page(n).encode(), url, line=n))


@pytest.mark.parametrize("in_memory", [1 << 20, 1000, 0])
@pytest.mark.parametrize(("wrong_from", "fast", "reread"), [(99, 23, 0), (14, 9, 9), (23, 18, 5), (1, 0, 9)])
def test_no_record_of_a_wrong_plan_is_written(monkeypatch, in_memory, wrong_from, fast, reread):
    monkeypatch.setattr(unchecked, "BYTES_IN_MEMORY", in_memory)

    async def crawl():
        plans = Plans(wrong_from)
        await plans.submit(*range(1, 10))
        assert not plans.written
        await plans.submit(*range(10, 26))
        await plans.cascade.finish()
        return plans

    plans = asyncio.run(crawl())
    assert sorted((each.meta.line, each.price) for each in plans.written) == [
        (n, n + 0.5) for n in range(1, 26)
    ]
    assert sum(each.meta.fast for each in plans.written) == fast
    work = plans.cascade.work["pans.example"]
    assert (work.plans_dropped, work.pages_reread, plans.is_dropped) == (bool(reread), reread, bool(reread))


@pytest.mark.parametrize("limit", ["LONGEST_WAIT_SECONDS", "QUIET_SECONDS", "MOST_BYTES"])
def test_the_wait_for_a_check_is_bounded(monkeypatch, limit):
    monkeypatch.setattr(unchecked, limit, 0.02)
    if limit != "QUIET_SECONDS":
        monkeypatch.setattr(unchecked, "QUIET_SECONDS", 3600)

    async def crawl():
        plans = Plans(99)
        await plans.submit(1, 2, 3)
        async with asyncio.timeout(20):
            while not plans.written:
                await asyncio.sleep(0.01)
        assert [each.meta.line for each in plans.written] == [1, 2, 3]
        await plans.cascade.finish()

    asyncio.run(crawl())
