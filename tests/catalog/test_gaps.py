"""A gap must not look like news."""

import json
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing

import pytest

from tests.catalog.shop import Pans, grid, tile
from tests.files import json_lines
from tests.loopback import Reply

BROKEN = {"/category/pans?page=2": None}


@pytest.fixture
def run(cascade):
    def catalogue(shop, out, *options, path="/", status=0):
        return cascade(
            "catalog", shop.url + path, "--delay=0", "--check=0", "-o", out, *options, status=status
        )

    return catalogue


@pytest.fixture
def changes(cascade):
    def between(old, new):
        lines = json_lines(cascade("diff", old, new, "--json", status=None).stdout)
        return Counter(line["change"] for line in lines if "change" in line)

    return between


@pytest.mark.parametrize(("old", "new"), [("old.jsonl", "new.csv"), ("all.sqlite@-1", "all.sqlite")])
@pytest.mark.parametrize(
    ("count", "routes", "options", "change"),
    [(25, BROKEN, (), "unread"), (25, {}, ("--limit=15",), "unread"), (15, {}, (), "removed")],
)
def test_only_a_complete_catalogue_removes_products(
    run, changes, serve, old, new, count, routes, options, change
):
    shop = serve(Pans(25))
    run(shop, old.removesuffix("@-1"))
    shop.routes = Pans(count, routes=routes)
    run(shop, new, *options)
    assert changes(old, new) == {change: 10}
    assert changes(new, old) == ({"added": 10} if change == "removed" else {})


def test_a_gap_in_one_shop_hides_no_removal_in_another(cascade, changes, serve):
    shops = [serve(Pans(5)) for _ in range(2)]
    command = ("catalog", *(shop.url for shop in shops), "--delay=0", "--check=0", "--summary=summary.json")
    cascade(*command, "-o", "old.jsonl")
    shops[0].routes, shops[1].routes = lambda asked: Reply("", 403), Pans(4)
    summary = json.loads(cascade(*command, "-o", "new.jsonl", "--summary=-").stdout)
    assert changes("old.jsonl", "new.jsonl") == {"unread": 5, "removed": 1}
    assert [summary["hosts"][shop.host]["complete"] for shop in shops] == [False, True]


def test_a_killed_run_removes_nothing_until_it_is_resumed(run, changes, serve, tmp_path):
    asked_for, released = threading.Event(), threading.Event()
    pans = Pans(5, tiles={5: "Ask us"})
    shop = serve(pans)
    run(shop, "old.jsonl")

    def routes(asked):
        if asked.path == "/products/pan-5":
            asked_for.set()
            released.wait(60)
        return pans(asked)

    shop.routes = routes
    command = [
        sys.executable,
        "-m",
        "cascade_cli",
        "catalog",
        shop.url,
        "--delay=0",
        "--check=0",
        "-o",
        "new.jsonl",
    ]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        assert asked_for.wait(60)
        process.kill()
    released.set()
    assert changes("old.jsonl", "new.jsonl") == {"unread": 1}
    run(shop, "new.jsonl", "--resume")
    assert not changes("old.jsonl", "new.jsonl") and not list(tmp_path.glob("*.partial"))


def test_a_gap_of_unknown_size_fails_any_coverage(run, serve):
    said = run(serve(Pans(95, routes=BROKEN)), "out.jsonl", "--min-coverage=0.1", status=1).stderr
    assert "unknown number" in said
    run(serve(Pans(95, stated=95, routes=BROKEN)), "out.jsonl", "--min-coverage=0.85")


@pytest.mark.parametrize("out", ["out.jsonl", "out.sqlite"])
def test_a_shop_that_is_down_leaves_the_last_output_as_it_was(run, serve, tmp_path, out):
    shop = serve(Pans(5))
    run(shop, out)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    shop.routes = lambda asked: Reply("", 403)
    assert "403" in run(shop, out, status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_current_products_drops_what_a_complete_catalogue_of_the_same_scope_lacks(run, serve, tmp_path):
    def current():
        with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
            urls = database.execute("SELECT url FROM current_products WHERE url LIKE ?", [f"{shop.url}/%"])
            assert database.execute(
                "SELECT 1 FROM current_products WHERE url LIKE ?", [f"{other.url}/%"]
            ).fetchone()
            return sorted(int(url.rpartition("-")[2]) for (url,) in urls)

    shop, other = serve(Pans(25, routes={"/category/lids": grid(tile(1), tile(2))})), serve(Pans(2))
    run(other, "out.sqlite")
    run(shop, "out.sqlite")
    run(shop, "out.sqlite", path="/category/lids")
    run(shop, "out.sqlite", "--limit=3")
    shop.routes = Pans(25, routes=BROKEN)
    run(shop, "out.sqlite")
    assert current() == list(range(1, 26))
    for count, path in ((22, "/category/pans"), (20, "/"), (23, "/")):
        shop.routes = Pans(count)
        run(shop, "out.sqlite", path=path)
        assert current() == list(range(1, count + 1))
