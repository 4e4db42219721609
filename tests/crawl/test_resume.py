import gzip
import json
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing

import pytest

from tests.crawl.shop import (
    line_count,
    outcomes,
    products,
    saved_list,
    start,
    unclear_page,
    wait_until,
    write_list,
)
from tests.loopback import Reply

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

DELAY = 0.05


def drip(asked):
    return Reply(time.sleep(0.1) or b" " for _ in range(100))


FAULTS = {
    "/gone": (Reply("", 410), "gone"),
    "/wall": (Reply("", 403), "blocked"),
    "/loop": (Reply("", 302, {"Location": "/loop"}), "fetch_error"),
    "/drip": (drip, "fetch_error"),
    "/cut": (lambda asked: Reply(iter([b"<html>"]), headers={"Content-Length": 9999}), "fetch_error"),
    "/manual": (Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"}), "not_product"),
    "/bomb": (
        Reply(gzip.compress(b" " * (40 << 20), 1), headers={"Content-Encoding": "gzip"}),
        "fetch_error",
    ),
    "/deep": ("<div>" * 5000, "error"),
    "/private/1": (None, "disallowed"),
}


def test_a_faulty_shop_crawled_through_repeated_kills(cascade, serve, tmp_path):
    tries = Counter()

    def busy_at_first(asked):
        tries[asked.path] += 1
        return Reply("", 429, {"Retry-After": 0}) if tries[asked.path] == 1 else products(asked)

    routes = {f"/p/{n}": busy_at_first if n == 7 else products for n in range(1, 41)}
    routes |= {path: reply for path, (reply, _) in FAULTS.items()}
    shop = serve(routes | {"/robots.txt": "User-agent: *\nDisallow: /private"})
    expected = [(f"/p/{n}", n + 0.5) for n in [*range(1, 41), 1, 1]]
    for place, (path, (_, status)) in enumerate(FAULTS.items()):
        expected.insert(place * 5, (path, status))
    listed = write_list(tmp_path, [shop.url + path for path, _ in expected])
    arguments = (listed, "-o", "out.jsonl", "--resume", "--frozen", "--delay", DELAY, "--timeout", 3)
    arguments += ("--verify-every", 3)  # so that records are written all through so short a crawl

    for enough, how in ((4, signal.SIGKILL), (12, signal.SIGINT), (22, signal.SIGKILL)):
        with start(tmp_path, *arguments) as crawl:
            wait_until(lambda enough=enough: line_count(tmp_path / "out.jsonl") >= enough)
            crawl.send_signal(how)
            assert crawl.wait(60) == (130 if how == signal.SIGINT else -how)
            assert "Traceback" not in crawl.stderr.read()
    before = len(shop.log)
    cascade("crawl", *arguments)

    assert outcomes(tmp_path) == {line: result for line, (_, result) in enumerate(expected, 1)}
    assert "/private/1" not in shop.paths
    assert "/p/2" not in shop.paths[before:]
    times = [asked.at for asked in shop.log[before:]]
    assert times[-1] - times[0] >= DELAY * (len(times) - 2)


def test_transient_failures_are_tried_again_and_nothing_else_is(cascade, serve, tmp_path):
    shop = serve({"/p/1": products, "/p/2": Reply("", 500)})
    listed = write_list(tmp_path, [f"{shop.url}/p/{n}" for n in (1, 2, 3)])
    arguments = ("crawl", listed, "-o", "out.jsonl", "--resume", "--delay", 0, "--timeout", 2)
    cascade(*arguments)
    assert outcomes(tmp_path) == {1: 1.5, 2: "fetch_error", 3: "gone"}
    shop.routes, shop.log = products, []
    write_list(tmp_path, [f"{shop.url}/p/{n}" for n in (1, 2, 3, 4)])
    assert "2 inputs had been done" in cascade(*arguments).stderr
    assert outcomes(tmp_path) == {1: 1.5, 2: 2.5, 3: "gone", 4: 4.5}
    assert sorted(shop.paths) == ["/p/2", "/p/4", "/robots.txt"]

    whole = (tmp_path / "out.jsonl").read_bytes()
    for changed in ((9, 1, 2, 3, 4), (1, 2)):
        write_list(tmp_path, [f"{shop.url}/p/{n}" for n in changed])
        assert "Cannot resume" in cascade(*arguments, status=2).stderr
    assert (tmp_path / "out.jsonl").read_bytes() == whole


@pytest.mark.parametrize("out", ["out.jsonl", "out.jsonl.gz", "out.csv"])
def test_a_torn_end_is_done_again(cascade, tmp_path, out):
    cascade("crawl", saved_list(tmp_path, 2), "-o", out, "--frozen")
    cascade("crawl", saved_list(tmp_path, 4), "-o", out, "--frozen", "--resume")
    (tmp_path / out).write_bytes((tmp_path / out).read_bytes()[:-9])
    (tmp_path / "out.rejects.jsonl").write_text('{"url": "https://pans.exa')
    assert "had been done" in cascade("crawl", "urls.txt", "-o", out, "--frozen", "--resume").stderr
    data = (tmp_path / out).read_bytes()
    lines = (gzip.decompress(data) if out.endswith(".gz") else data).splitlines()
    assert len(lines) == 4 + out.endswith(".csv")
    assert all(sum(b"Pan %d" % n in line for line in lines) == 1 for n in range(1, 5))
    assert (tmp_path / "out.rejects.jsonl").read_text() == ""


@pytest.mark.parametrize("out", ["out.jsonl", "out.sqlite"])
def test_a_full_disk_stops_the_crawl_and_loses_nothing(cascade, tmp_path, monkeypatch, out):
    import resource

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # under the limit, Python would save half a .pyc
    arguments = (saved_list(tmp_path, 150), "-o", out, "--frozen")
    with start(
        tmp_path, *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000,) * 2)
    ) as crawl:
        said = crawl.stderr.read()
    assert crawl.returncode == 2
    assert out in said
    assert "--resume" in said
    cascade("crawl", *arguments, "--resume")
    if out.endswith(".jsonl"):
        assert outcomes(tmp_path) == {n: n + 0.5 for n in range(1, 151)}
    else:
        with closing(sqlite3.connect(tmp_path / out)) as database:
            assert database.execute("SELECT count(*), max(run) FROM records").fetchone() == (150, 1)


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "out.sqlite"])
def test_the_summary_and_the_report_of_a_resumed_crawl_cover_the_whole_list(cascade, serve, tmp_path, out):
    shop = serve({"/p/1": products, "/jar": unclear_page(1), "/p/2": products})
    urls = [shop.url + path for path in ("/p/1", "/jar", "/gone", "/p/2")]
    options = ("-o", out, "--summary", "-", "--report", "report.html", "--frozen", "--delay", 0)
    first = json.loads(cascade("crawl", write_list(tmp_path, urls[:3]), *options).stdout)
    whole = json.loads(cascade("crawl", write_list(tmp_path, urls), *options, "--resume").stdout)
    assert (whole["inputs"], whole["resumed"], whole["by_source"]) == (4, 3, {"json-ld": 2})
    assert all(whole["hosts"][shop.host][key] == first[key] for key in ("by_status", "null_rates"))
    assert "1.90 (visible)" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_rejects_with_no_output_are_nothing_to_resume(cascade, tmp_path):
    old = {"url": "https://other.example/1", "line": 1, "status": "gone", "reason": "404", "record": None}
    (tmp_path / "out.rejects.jsonl").write_text(json.dumps(old) + "\n")
    cascade("crawl", saved_list(tmp_path, 2), "-o", "out.jsonl", "--resume")
    assert outcomes(tmp_path) == {1: 1.5, 2: 2.5}
