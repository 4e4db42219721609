"""The example spider, run by Scrapy's own command against two shops on loopback."""

import re
import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

from tests.crawl.shop import bookshop, product_page, unclear_page
from tests.files import ROOT, SAMPLES, json_lines
from tests.loopback import Reply

pytestmark = pytest.mark.skipif(not find_spec("scrapy"), reason="needs the scrapy extra")

BOOKS = {
    row["truth"]["name"][0]: float(row["truth"]["price"][0])
    for row in json_lines(SAMPLES / "truth.jsonl")
    if "inkwell/" in row["file"] and row["kind"] == "product"
}


def listing(paths, following=None):
    tiles = "".join(f'<li class="tile"><a href="{path}">More</a></li>' for path in paths)
    return f"<ul>{tiles}</ul>" + (f'<a rel="next" href="{following}">Next</a>' if following else "")


def pan_shop():
    return {f"/p/{n}": product_page(n) for n in range(1, 5)} | {
        "/": listing(["/p/1", "/p/2", "/wall"], "/2"),
        "/2": listing(["/p/3", "/moved"]),
        "/moved": Reply(status=301, headers={"Location": "/p/4"}),
        "/wall": (SAMPLES / "walled" / "challenge.html").read_bytes(),
    }


def run_spider(folder, shops, *settings, spider=ROOT / "examples" / "shops_spider.py"):
    listings = ",".join(f"{shop.url}/" for shop in shops)
    command = [sys.executable, "-m", "scrapy", "runspider", spider, "-a", f"listings={listings}"]
    command += ["-O", "items.jsonl", "-L", "INFO", "-s", "DOWNLOAD_DELAY=0", "-s", "TELNETCONSOLE_ENABLED=0"]
    command += [f"--set={setting}" for setting in settings]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return json_lines(folder / "items.jsonl"), done.stderr


def prices(items):
    return {item["name"]: item["price"] for item in items}


def test_a_spider_learns_a_map_and_heals_it_after_a_redesign(serve, tmp_path):
    books, pans = serve(bookshop("inkwell")), serve(pan_shop())
    items, log = run_spider(tmp_path, [books, pans])
    assert prices(items) == BOOKS | {f"Pan {n}": n + 0.5 for n in range(1, 5)}
    [moved] = [item for item in items if item["url"] == f"{pans.url}/moved"]
    assert (moved["_meta"]["final_url"], moved["_meta"]["line"]) == (f"{pans.url}/p/4", None)
    assert f"{pans.url}/wall is a reject (blocked)" in log
    assert "'cascade/rejects/blocked': 1" in log and "'cascade/maps_written': 1" in log
    saved = tmp_path / "maps" / f"{books.host}.json"
    learned = saved.read_bytes()

    books.routes = bookshop("inkwell-redesigned")
    items, log = run_spider(tmp_path, [books], "CASCADE_FROZEN=1")
    assert (prices(items), saved.read_bytes()) == (BOOKS, learned), "a crawl's own map holds no page back"
    assert "'cascade/fallbacks': 6" in log

    items, log = run_spider(tmp_path, [books])
    assert prices(items) == BOOKS
    assert {item["source"] for item in items} == {"map"}
    assert "'cascade/heals': 1" in log and saved.read_bytes() != learned


def test_other_shops_go_on_while_a_model_thinks(serve, tmp_path):
    """The model is asked before the second shop lists its pages, and answers only once they are fetched."""
    asked, fetched, in_time = threading.Event(), threading.Event(), []

    def slow_model(_):
        asked.set()
        in_time.append(fetched.wait(60))

    jars = serve(
        {f"/{n}": unclear_page(n) for n in range(1, 6)} | {"/": listing(f"/{n}" for n in range(1, 6))}
    )
    pans = serve(pan_shop())
    pans.routes["/"] = lambda _: listing(["/p/1", "/p/2"], "/2") if asked.wait(60) else None
    pans.routes["/p/4"] = lambda _: fetched.set() or product_page(4)
    items, log = run_spider(tmp_path, [jars, pans], f"CASCADE_LLM_URL={serve(slow_model).url}")
    assert in_time and all(in_time)
    assert len(items) == 4 and "'cascade/rejects/review': 5" in log


def test_the_manuals_spider(serve, tmp_path):
    shop = serve({"/": listing(["/p/1", "/gone"]), "/p/1": product_page(1)})
    [code] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL
    )
    (tmp_path / "prices.py").write_text(code.replace("https://shop.example", shop.url))
    items, _ = run_spider(tmp_path, [], "HTTPERROR_ALLOW_ALL=1", spider="prices.py")
    assert prices(items) == {"Pan 1": 1.5}


def test_a_spider_reads_known_layouts_fast_and_only_the_fields_wanted(serve, tmp_path):
    pages = {f"/p/{n}": product_page(n) for n in range(11, 41)}
    items, _ = run_spider(tmp_path, [serve(pages | {"/": listing(pages)})], "CASCADE_FIELDS=name,price")
    assert prices(items) == {f"Pan {n}": n + 0.5 for n in range(11, 41)}
    assert sum(item["_meta"]["fast"] for item in items) >= 20 and not any(item["sku"] for item in items)
