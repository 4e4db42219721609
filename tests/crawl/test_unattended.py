"""What a crawl from cron keeps, says and exits with."""

import csv
import json

import pytest

from tests.crawl.shop import product_page, products, saved_list, write_list
from tests.crawl.test_outputs import query
from tests.files import json_lines
from tests.loopback import Reply

QUICK = ("--frozen", "--delay=0", "-q")


def test_a_shop_that_gives_nothing_is_a_warning_and_coverage_sets_the_status(cascade, serve, tmp_path):
    up, down = serve(products), serve({"/1": Reply("", 403)})
    listed = write_list(tmp_path, [*(f"{up.url}/p/{n}" for n in (1, 2, 3, "gone")), f"{down.url}/1"])
    said = cascade("crawl", listed, "-o", "out.jsonl", "--min-coverage", 0.75, *QUICK).stderr
    assert said.startswith(f"warning: {down.host} gave no record: 1 blocked.") and up.host not in said
    options = ("--min-coverage", 0.8, "--summary", "summary.json")
    assert (
        "Only 3 of 4 inputs" in cascade("crawl", listed, "-o", "low.jsonl", *options, *QUICK, status=1).stderr
    )
    assert (
        len(json_lines(tmp_path / "low.jsonl"))
        == json.loads((tmp_path / "summary.json").read_text())["records"]
        == 3
    )


@pytest.mark.parametrize("share", ["90", "-1", "nan"])
def test_coverage_is_a_share(cascade, tmp_path, share):
    assert (
        "such as 0.9" in cascade("crawl", saved_list(tmp_path, 1), "--min-coverage", share, status=2).stderr
    )


def test_a_folder_of_maps_that_was_named_and_is_missing_is_a_warning(cascade, tmp_path):
    listed = saved_list(tmp_path, 1)
    assert "no such folder" in cascade("crawl", listed, *QUICK, "--maps", "maps").stderr
    assert cascade("crawl", listed, *QUICK).stderr == ""


def test_kept_columns_reach_records_and_rejects(cascade, serve, tmp_path):
    shop = serve(products)
    listed = write_list(
        tmp_path, ["ours;url", f"007;{shop.url}/p/1", f"008;{shop.url}/x", "009;"], "list.csv"
    )
    cascade("crawl", listed, "--keep", "ours", "-o", "out.csv", *QUICK)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["input"] for row in csv.DictReader(file)] == ['{"ours": "007"}']
    rejects = json_lines(tmp_path / "out.rejects.jsonl")
    assert {row["status"]: row["input"]["ours"] for row in rejects} == {"gone": "008", "bad_input": "009"}
    assert "columns are: ours, url" in cascade("crawl", listed, "--keep", "sku", status=2).stderr


def test_the_history_knows_what_is_gone_and_what_was_only_unread(cascade, serve, tmp_path):
    pages = {f"/{n}": product_page(n) for n in (1, 2, 3)}
    shop, database = serve(pages), tmp_path / "prices.sqlite"
    crawl = ("crawl", write_list(tmp_path, [shop.url + path for path in pages]), "-o", database, *QUICK)

    def current():
        return query(database, "SELECT price, run FROM current_products ORDER BY price")

    cascade(*crawl)
    pages |= {"/2": None, "/3": Reply("", 403)}
    cascade(*crawl)
    assert current() == [(1.5, 2), (3.5, 1)] and len(query(database, "SELECT * FROM products")) == 3
    assert query(database, "SELECT run, line, status FROM rejects ORDER BY line") == [
        (2, 2, "gone"),
        (2, 3, "blocked"),
    ]
    pages["/3"] = product_page(3)
    cascade(*crawl, "--resume")
    assert query(database, "SELECT status FROM rejects") == [("gone",)]
    pages["/2"] = product_page(2)
    cascade(*crawl)
    assert current() == [(1.5, 3), (2.5, 3), (3.5, 3)]
    [change] = json_lines(cascade("diff", f"{database}@1", f"{database}@2", "--partial", "--json").stdout)
    assert (change["change"], change["old"]) == ("removed", 2.5)


def test_help_puts_the_everyday_options_first(cascade, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = cascade("crawl", "--help").stdout
    places = [
        text.index(word) for word in ("\nOptions:", "  --resume", "\nFetching:", "--delay", "\nThe model:")
    ]
    assert places == sorted(places) and max(map(len, text.splitlines())) <= 80
