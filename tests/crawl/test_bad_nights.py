"""Hosts that are down, that make a crawl wait or that fail some pages for good; and a machine short of room."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial

import pytest

from tests.crawl.shop import (
    outcomes,
    product_page,
    products,
    start,
    unclear_page,
    wait_until,
    write_list,
)
from tests.files import json_lines
from tests.loopback import Reply, refusing_port

fcntl, resource, termios = (pytest.importorskip(name) for name in ("fcntl", "resource", "termios"))

UNPACED = ("-o", "out.jsonl", "--frozen", "--delay", 0, "--workers", 1)


def urls(shop, count):
    return [f"{shop.url}/p/{n}" for n in range(1, count + 1)]


def prices(count):
    return [n + 0.5 for n in range(1, count + 1)]


def ends(folder):
    return [end for _, end in sorted(outcomes(folder).items())]


def failing(status, numbers):
    paths = {f"/p/{n}" for n in numbers}
    return lambda asked: Reply("", status) if asked.path in paths else products(asked)


def down(status, after, seconds):
    """Serves so many requests, and then nothing for a while."""
    times = []

    def answer(asked):
        times.append(asked.at)
        is_down = len(times) > after and asked.at < times[after] + seconds
        return Reply("", status) if is_down else products(asked)

    return answer


def test_hosts_that_come_back_lose_no_page_and_a_dead_one_is_called_unreachable(cascade, serve, tmp_path):
    shops = [serve(down(503, 0, 3)), serve(down(502, 5, 3)), serve(down(500, 38, 3))]
    with refusing_port() as port:
        dead = [f"http://127.0.0.1:{port}/p/{n}" for n in range(30)]
        listed = write_list(tmp_path, [url for shop in shops for url in urls(shop, 40)] + dead)
        said = cascade("crawl", listed, *UNPACED, "--patience", 3).stderr
    assert ends(tmp_path) == prices(40) * 3 + ["fetch_error"] * 30
    assert all("host is unreachable" in row["reason"] for row in json_lines(tmp_path / "out.rejects.jsonl"))
    assert f"127.0.0.1_{port} is given up" in said


def test_a_stretch_of_bad_pages_costs_no_other_page(cascade, serve, tmp_path):
    broken, closed = serve(failing(500, range(4, 29))), serve(failing(403, range(1, 26)))
    listed = write_list(tmp_path, urls(broken, 40) + urls(closed, 40))
    cascade("crawl", listed, *UNPACED, "--patience", 1, "--per-host", 16)
    good = prices(40)
    assert ends(tmp_path) == [*good[:3], *["fetch_error"] * 25, *good[28:], *["blocked"] * 25, *good[25:]]
    assert max(Counter(closed.paths).values()) == 1


def test_a_host_that_blocks_or_asks_for_a_long_wait_is_left_in_peace(cascade, serve, tmp_path):
    def wall(asked):
        time.sleep(0.15)
        return None if asked.path == "/robots.txt" else Reply("", 403)

    blocking, busy = serve(wall), serve({"/p/1": Reply("", 429, {"Retry-After": 7200})})
    listed = write_list(tmp_path, urls(blocking, 50) + urls(busy, 3))
    cascade("crawl", listed, *UNPACED, "--patience", 2, "--per-host", 1, status=1)
    assert ends(tmp_path) == ["blocked"] * 50 + ["fetch_error"] * 3
    assert blocking.paths[1:] == [f"/p/{n}" for n in (*range(1, 11), 50)]
    assert busy.paths == ["/robots.txt", "/p/1"]


def test_resume_takes_untried_pages_first_and_known_failures_end_no_host(cascade, serve, tmp_path):
    refused = range(1, 151, 5)
    shop = serve(failing(403, refused))
    cascade("crawl", write_list(tmp_path, urls(shop, 150)), *UNPACED)
    shop.routes, shop.log = failing(403, refused[:-1]), []
    cascade("crawl", write_list(tmp_path, urls(shop, 170)), *UNPACED, "--resume", "--per-host", 1)
    assert shop.paths[1:] == [f"/p/{n}" for n in (*range(151, 171), *refused)]
    assert ends(tmp_path) == ["blocked" if n in refused[:-1] else n + 0.5 for n in range(1, 171)]


def test_hosts_that_only_wait_hold_up_no_other(serve, tmp_path):
    """With 64 open files there are 21 slots, and more hosts than that sit out a long Crawl-delay."""
    waiting = [serve({"/robots.txt": "User-agent: *\nCrawl-delay: 100"}) for _ in range(30)]
    fast = serve(products)
    listed = write_list(tmp_path, [url for shop in waiting for url in urls(shop, 5)] + urls(fast, 50))
    with start(tmp_path, listed, *UNPACED, preexec_fn=open_files(64)) as crawl:
        wait_until(lambda: len(fast.log) == 51)
        crawl.kill()
    assert {tuple(shop.paths) for shop in waiting} == {("/robots.txt",)}


def open_files(most):
    return partial(resource.setrlimit, resource.RLIMIT_NOFILE, (most, most))


def test_few_open_files_lose_no_page(serve, tmp_path):
    shops = [serve(lambda asked: time.sleep(0.1) or products(asked)) for _ in range(70)]
    listed = write_list(tmp_path, [url for shop in shops for url in urls(shop, 2)])
    with start(tmp_path, listed, *UNPACED, preexec_fn=open_files(64)) as crawl:
        assert crawl.wait(120) == 0, crawl.stderr.read()
    assert ends(tmp_path) == prices(2) * 70
    assert {len(shop.log) for shop in shops} == {3}


@pytest.mark.skipif(sys.platform != "linux", reason="reads another process's limit")
def test_a_soft_limit_on_open_files_is_raised(serve, tmp_path):
    shop = serve(products)
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (64, 512))
    with start(tmp_path, write_list(tmp_path, urls(shop, 99)), preexec_fn=limit) as crawl:
        wait_until(lambda: shop.log)
        raised = resource.prlimit(crawl.pid, resource.RLIMIT_NOFILE)
        crawl.kill()
    assert raised == (512, 512)


@pytest.mark.parametrize("what", ["the list", "the rest of the list", "pages that wait for a map"])
def test_a_full_temporary_folder_is_named_and_the_crawl_can_be_resumed(cascade, serve, tmp_path, what):
    """No file may pass 300 kB, which only the temporary ones would."""
    padding = "x" * 1500 * (what != "pages that wait for a map")
    noise = random.Random(1).randbytes(4_000_000).hex()  # a page that waits is compressed
    shop = serve(lambda asked: unclear_page(1) + f"<!--{noise}-->" if "jar" in asked.path else None)
    listed = [f"{shop.url}/{n}{padding}" for n in range(3000)] if padding else [f"{shop.url}/jar"]
    arguments = [write_list(tmp_path, listed), "-o", "out.jsonl", "--resume", "--llm", "never"]
    if what == "the rest of the list":
        cascade("crawl", "-", "-o", "out.jsonl", "--delay", 0, stdin=listed[0], status=1)
    (folder := tmp_path / "temporary").mkdir()
    variables = os.environ | {"TMPDIR": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (300_000,) * 2)
    with start(tmp_path, *arguments, env=variables, preexec_fn=limit) as crawl:
        said = crawl.stderr.read()
    assert crawl.returncode == 2
    assert f"{folder}: the temporary folder is full" in said
    assert "Traceback" not in said
    assert "error" not in ends(tmp_path)
    write_list(tmp_path, listed[:20])
    cascade("crawl", *arguments, "--delay", 0, status=1)
    assert ends(tmp_path) == (["gone"] * 20 if padding else ["review"])


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "link.jsonl"])
def test_two_crawls_share_neither_records_nor_rejects(cascade, serve, tmp_path, out):
    shop = serve(products)
    listed = write_list(tmp_path, urls(shop, 99))
    (tmp_path / "link.jsonl").symlink_to("out.jsonl")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with start(tmp_path, listed, "-o", "out.jsonl", env=os.environ | {"TMPDIR": str(elsewhere)}) as first:
        wait_until(lambda: shop.log)
        said = cascade("crawl", listed, "-o", out, status=2).stderr
        first.send_signal(signal.SIGINT)
    assert "Another crawl" in said
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "out.sqlite"])
def test_an_empty_list_replaces_no_output(cascade, tmp_path, out):
    (tmp_path / "pan.html").write_text(product_page(1))
    cascade("crawl", "-", "-o", out, stdin="pan.html\nno page")
    before = {path: path.read_bytes() for path in tmp_path.glob("out.*")}
    assert "no pages" in cascade("crawl", "-", "-o", out, stdin="# nothing\n", status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.glob("out.*")} == before


def unread(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


def test_ctrl_c_does_not_wait_for_a_stalled_reader(tmp_path):
    (tmp_path / "pan.html").write_text(product_page(1))
    with start(
        tmp_path, write_list(tmp_path, ["pan.html"] * 5000), "--frozen", stdout=subprocess.PIPE
    ) as crawl:
        wait_until(lambda: unread(crawl.stdout) > 50_000)
        time.sleep(0.5)
        crawl.send_signal(signal.SIGINT)
        assert crawl.wait(30) == 130
        assert crawl.stderr.read() == ""
