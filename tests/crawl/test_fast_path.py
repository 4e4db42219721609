import asyncio
import json
import subprocess

import pytest

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.page import Document
from cascade_cli.crawl import workers
from cascade_cli.engine.cascade import Cascade
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MemoryStore
from tests.catalog.shop import Pans
from tests.crawl.shop import (
    line_count,
    outcomes,
    product_page,
    products,
    saved_list,
    start,
    wait_until,
    write_list,
)
from tests.files import json_lines


def values(row):
    return {key: value for key, value in row.items() if key not in ("confidence", "_meta")}


@pytest.mark.parametrize("options", [(), ("--fields", "name,price")])
def test_most_pages_are_fast_and_equal_their_full_reading(cascade, tmp_path, options):
    crawl = ("crawl", saved_list(tmp_path, 60), *options)
    full = {row["url"]: row for row in json_lines(cascade(*crawl, "--verify-every", 1).stdout)}
    done = cascade(*crawl, "--summary", "summary.json")
    rows, summary = json_lines(done.stdout), json.loads((tmp_path / "summary.json").read_text())
    assert len(rows) == len(full) == 60 and not any(row["_meta"]["fast"] for row in full.values())
    assert all(values(row) == values(full[row["url"]]) for row in rows)
    assert summary["fast"] == sum(row["_meta"]["fast"] for row in rows) >= 45
    assert summary["plans_dropped"] == 0 and f"{summary['fast']} records came by the fast path" in done.stderr


def test_a_list_that_pauses_gets_its_fast_records(serve, tmp_path):
    shop = serve(products)
    with start(tmp_path, "-", "-o", "out.jsonl", "--delay", 0, stdin=subprocess.PIPE) as crawl:
        print(*(f"{shop.url}/p/{n}" for n in range(11, 31)), sep="\n", file=crawl.stdin, flush=True)
        wait_until(lambda: line_count(tmp_path / "out.jsonl") == 20)
        crawl.communicate()
    assert any(row["_meta"]["fast"] for row in json_lines(tmp_path / "out.jsonl"))


def test_records_that_waited_at_a_kill_come_with_the_resume(cascade, serve, tmp_path):
    shop = serve(products)
    listed = write_list(tmp_path, [f"{shop.url}/p/{n}" for n in range(1, 201)])
    with start(tmp_path, listed, "-o", "out.jsonl", "--delay", 0.02, "--verify-every", 1000) as crawl:
        wait_until(lambda: len(shop.log) > 40)
        crawl.kill()
    assert line_count(tmp_path / "out.jsonl") < 30
    cascade("crawl", listed, "-o", "out.jsonl", "--delay", 0, "--resume")
    assert outcomes(tmp_path) == {n: n + 0.5 for n in range(1, 201)}


def test_a_catalogue_reads_product_pages_by_plans(cascade, serve):
    shop = serve(Pans(count=10, sitemap=80))
    rows = json_lines(cascade("catalog", shop.url, "--delay", 0).stdout)
    assert sorted(row["price"] for row in rows) == [n + 0.5 for n in range(1, 81)]
    assert sum(row["_meta"]["fast"] for row in rows) >= 50


def test_each_of_several_workers_has_plans_of_its_own(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_FOR_A_SECOND_WORKER", 0)
    urls = {n: f"https://pans.example/p/{n}" for n in range(11, 71)}
    pages = [Document(url, product_page(n).encode(), url, line=n) for n, url in urls.items()]
    written, plans = [], set()

    async def crawl(pool):
        async def read(document, map_):
            found = await pool(document, map_)
            plans.add(found.plan and found.plan.id)
            return found

        cascade = Cascade(
            Settings(), MemoryStore(), written.append, extractor=read, submit=pool.submit, plans=pool
        )
        await asyncio.gather(*map(cascade.submit, pages))
        await cascade.finish()

    with workers.Workers(2, Thresholds(), None, 50) as pool:
        asyncio.run(crawl(pool))
    assert sorted(record.price for record in written) == [n + 0.5 for n in urls]
    assert len(plans - {None}) >= 2 and sum(record.meta.fast for record in written) >= 40
