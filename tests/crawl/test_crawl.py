import gzip
import json
import subprocess
import threading

import pytest

from cascade_cli import load_map
from tests.crawl.shop import (
    bookshop,
    line_count,
    outcomes,
    product_page,
    products,
    saved_list,
    start,
    wait_until,
    write_list,
)
from tests.files import SAMPLES, json_lines
from tests.loopback import Reply, refusing_port

QUICK = ("--delay", "0", "--frozen")


def test_every_line_ends_once_and_joins_back_to_its_input(cascade, serve, tmp_path):
    robots = "User-agent: *\nDisallow: /private"
    shop = serve(
        {"/p/1": products, "/robots.txt": robots, "/wall": Reply("No", 403), "/about": "<p>Hello</p>"}
    )
    (tmp_path / "2.html.gz").write_bytes(gzip.compress(product_page(2).encode()))
    (tmp_path / "bomb.html.gz").write_bytes(gzip.compress(b" " * (40 << 20), 1))
    (tmp_path / "cut.html.gz").write_bytes(gzip.compress(product_page(2).encode())[:-20])
    (tmp_path / "deep.html").write_text("<div>" * 5000)
    with refusing_port() as port:
        expected = [
            (f"{shop.url}/p/1", 1.5),
            (f"{shop.url}/p/1", 1.5),
            (f"127.0.0.1:{shop.server_port}/p/1", 1.5),
            ("2.html.gz", 2.5),
            (f"{shop.url}/p/404", "gone"),
            (f"{shop.url}/wall", "blocked"),
            (f"{shop.url}/about", "not_product"),
            (f"{shop.url}/private/1", "disallowed"),
            (f"http://127.0.0.1:{port}/p/1", "fetch_error"),
            ("no such page", "bad_input"),
            ("cut.html.gz", "bad_input"),
            ("bomb.html.gz", "error"),
            ("deep.html", "error"),
        ]
        listed = write_list(tmp_path, [given for given, _ in expected])
        done = cascade("crawl", listed, "-o", "out.jsonl", "--summary", "summary.json", *QUICK)
    assert outcomes(tmp_path) == {line: result for line, (_, result) in enumerate(expected, 1)}
    rows = json_lines(tmp_path / "out.jsonl") + json_lines(tmp_path / "out.rejects.jsonl")
    assert sorted(row["url"] for row in rows) == sorted(given for given, _ in expected)
    assert done.stdout == ""
    assert "13 inputs" in done.stderr
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["inputs"], summary["records"], summary["rejects"]) == (13, 4, 9)
    assert sum(host["inputs"] for host in summary["hosts"].values()) == 13
    own = summary["hosts"][shop.host]
    assert own["by_source"] == {"json-ld": 3}
    assert (own["null_rates"]["price"], own["null_rates"]["gtin"], own["model_calls"]) == (0, 1, 0)


def test_a_pipeline_streams_and_ends_quietly_when_its_reader_does(serve, tmp_path):
    shop = serve(products)
    with start(tmp_path, "-", "-q", *QUICK, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as crawl:
        print(f"{shop.url}/p/1", file=crawl.stdin, flush=True)
        assert json.loads(crawl.stdout.readline())["price"] == 1.5
        print("no such page", file=crawl.stdin, flush=True)
        assert json.loads(crawl.stderr.readline())["status"] == "bad_input"
        crawl.stdout.close()
        print(f"{shop.url}/p/2", file=crawl.stdin, flush=True)
        assert crawl.wait(60) == 0
        assert crawl.stderr.read() == ""


def test_a_stalled_host_at_the_top_of_a_sorted_list_holds_up_no_other(serve, tmp_path):
    release = threading.Event()
    stalled, quick = serve(lambda asked: release.wait(60) and None), serve(products)
    urls = [f"{stalled.url}/p/{n}" for n in range(3000)] + [f"{quick.url}/p/{n}" for n in range(1, 21)]
    with start(tmp_path, write_list(tmp_path, urls), "-o", "out.jsonl", "--timeout", 60, *QUICK) as crawl:
        wait_until(lambda: line_count(tmp_path / "out.jsonl") == 20)
        crawl.kill()
    release.set()
    assert line_count(tmp_path / "out.rejects.jsonl") == 0


def test_an_empty_list_makes_an_empty_output(cascade, tmp_path):
    done = cascade("crawl", write_list(tmp_path, ["# nothing"]), "-o", "out.jsonl", status=1)
    assert "no pages" in done.stderr
    assert (tmp_path / "out.jsonl").read_text() == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt"),
        (["urls.txt", "--maps", "broken"], "pans.example.json"),
        (["urls.txt", "--rejects", "nowhere/rejects.jsonl"], "no folder"),
        (["urls.txt", "--rejects", "urls.txt"], "the list"),
        (["out.rejects.jsonl"], "the list"),
        (["urls.txt", "--llm", "always"], "ollama serve"),
        (["urls.txt", "--format", "xlsx"], "jsonl, "),
    ],
)
def test_a_failure_at_start_up_leaves_yesterday_whole(cascade, tmp_path, arguments, message):
    saved_list(tmp_path, 1)
    (tmp_path / "broken").mkdir()
    for name in ("out.jsonl", "out.rejects.jsonl", "broken/pans.example.json"):
        (tmp_path / name).write_text("yesterday")
    assert message in cascade("crawl", *arguments, "-o", "out.jsonl", status=2).stderr
    assert (tmp_path / "out.jsonl").read_text() == (tmp_path / "out.rejects.jsonl").read_text() == "yesterday"


def test_shards_split_a_list_by_site(cascade, tmp_path):
    (tmp_path / "1.html").write_text(product_page(1))
    rows = [{"url": f"https://{'www.' * (n % 2)}s{n // 2}.example/{n}", "file": "1.html"} for n in range(16)]
    listed = write_list(tmp_path, map(json.dumps, rows))
    shards = [json_lines(cascade("crawl", listed, "--shard", f"{n}/2", "--frozen").stdout) for n in (1, 2)]
    first, second = ({row["_meta"]["line"] - 1 for row in shard} for shard in shards)
    assert sorted([*first, *second]) == list(range(16))
    assert all(n ^ 1 in first for n in first)


def test_any_one_output_may_go_to_standard_output(cascade, tmp_path):
    listed = write_list(tmp_path, ["no such page"])
    crawl = ("crawl", listed, "-o", "out.jsonl")
    assert json.loads(cascade(*crawl, "--summary", "-", status=1).stdout)["by_status"] == {"bad_input": 1}
    assert json.loads(cascade(*crawl, "--rejects", "-", status=1).stdout)["status"] == "bad_input"
    assert "-o OUT" in cascade("crawl", listed, "--summary", "-", status=2).stderr
    assert not (tmp_path / "-").exists()


def test_two_crawls_that_learn_one_shop_at_once_leave_a_whole_map(serve, tmp_path):
    shop = serve(bookshop("inkwell"))
    listed = write_list(tmp_path, [shop.url + path for path in shop.routes])
    with (
        start(tmp_path, listed, "-o", "a.jsonl", "--delay", 0) as first,
        start(tmp_path, listed, "-o", "b.jsonl", "--delay", 0) as second,
    ):
        assert (first.wait(120), second.wait(120)) == (0, 0)
    assert line_count(tmp_path / "a.jsonl") == line_count(tmp_path / "b.jsonl") == 6
    assert len(list((tmp_path / "maps").iterdir())) == 2
    templates = load_map(tmp_path / "maps" / f"{shop.host}.json").templates
    assert all(template.note("price") for template in templates)


def test_fields_that_are_not_wanted_are_null(cascade):
    crawl = ("crawl", SAMPLES / "urls.txt", "--frozen")
    whole, few = (
        {row["url"]: row for row in json_lines(cascade(*crawl, *more).stdout)}
        for more in ((), ("--fields", "Price, category"))
    )
    assert whole.keys() == few.keys() and any(row["category"] for row in few.values())
    for url, row in few.items():
        assert row.keys() == whole[url].keys() and row["_meta"]["fields"].keys() <= {"price", "category"}
        assert (row["price"], row["category"]) == (whole[url]["price"], whole[url]["category"])
        assert (row["name"], row["sku"], row["specs"], row["variants"]) == (None, None, {}, [])
    held = json_lines(
        cascade(
            *crawl, "--fields", "price", "--min-confidence", "category=1", "--rejects", "-", "-o", "out.jsonl"
        ).stdout
    )
    assert any(row["reason"].startswith("category") for row in held)
    assert "a record has no 'prize'" in cascade(*crawl, "--fields", "prize", status=2).stderr
