"""A real scheduler and two workers. They listen on ports, so all runs in a namespace with only loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

import pytest

from tests.crawl.shop import bookshop, outcomes, products, start, unclear_page, wait_until, write_list
from tests.files import ROOT, json_lines
from tests.loopback import Reply, refusing_port
from tests.scripted_model import ScriptedModel, pick

pytestmark = pytest.mark.skipif(not find_spec("distributed"), reason="needs the dask extra")

ADDRESS = "tcp://127.0.0.1:8786"
DELAY = 0.02
ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def test_a_cluster(request, cascade, serve, tmp_path):
    if not os.environ.get("CASCADE_TEST_ISOLATED"):
        rerun_isolated(request.node.nodeid)
        return
    with cluster(tmp_path) as workers:
        repairs_come_back(cascade, serve, tmp_path)
        known_layouts_are_read_fast(cascade, serve, tmp_path)
        the_model_budget_is_one_for_all_hosts(cascade, serve, tmp_path)
        a_host_that_is_given_up_stays_so(cascade, serve, tmp_path)
        a_killed_worker_costs_no_record(cascade, serve, tmp_path, workers[0])


def summary_of(cascade, urls, *arguments, status=0):
    arguments = ("-o", "out.jsonl", "--summary", "-", "--cluster", ADDRESS, "--delay", 0, *arguments)
    return json.loads(cascade("crawl", "-", *arguments, stdin="\n".join(urls), status=status).stdout)


def repairs_come_back(cascade, serve, folder):
    shop = serve(bookshop("inkwell"))
    urls = [shop.url + path for path in shop.routes if path != "/"]
    assert summary_of(cascade, urls)["maps_written"] == 1
    before = outcomes(folder)
    shop.routes = bookshop("inkwell-redesigned")
    healed = summary_of(cascade, urls)
    assert (healed["heals"], healed["by_source"], outcomes(folder)) == (1, {"map": 6}, before)
    assert len(json.loads((folder / "maps" / f"{shop.host}.json").read_text())["templates"]) == 2


def known_layouts_are_read_fast(cascade, serve, folder):
    shop = serve(products)
    summary = summary_of(cascade, [f"{shop.url}/p/{n}" for n in range(1, 151)], "--fields", "price")
    assert summary["fast"] >= 120 and summary["null_rates"]["name"] == 1
    assert outcomes(folder) == {n: n + 0.5 for n in range(1, 151)}


def the_model_budget_is_one_for_all_hosts(cascade, serve, folder):
    shops = [serve({f"/{n}": unclear_page(n) for n in range(1, 5)}) for _ in range(3)]
    model = ScriptedModel(pick(".10"))
    urls = [shop.url + path for shop in shops for path in shop.routes]
    summary = summary_of(cascade, urls, "--llm-url", serve(model).url, "--model-budget", 2, status=1)
    assert summary["model_calls"] == len(model.questions) == 2
    assert outcomes(folder) == dict.fromkeys(range(1, 13), "review")


def a_host_that_is_given_up_stays_so(cascade, serve, folder):
    shop = serve(lambda asked: None if asked.path == "/robots.txt" else Reply("No", 403))
    summary = summary_of(cascade, [f"{shop.url}/p/{n}" for n in range(250)], status=1)
    assert summary["by_status"] == {"blocked": 250}
    assert len(shop.log) < 20


def a_killed_worker_costs_no_record(cascade, serve, folder, worker):
    killed = threading.Event()

    def midway(asked):
        """Neither batch can end before the kill."""
        if asked.path == "/p/20":
            killed.wait(25)
        return products(asked)

    shops = [serve(midway), serve(midway)]
    urls = [f"{shop.url}/p/{n}" for shop in shops for n in range(1, 121)]
    listed = write_list(
        folder, [*urls, ROOT / "sample_pages" / "voltwerk" / "lumo-desk-lamp.html", "no such page"]
    )
    with start(folder, listed, "-o", "out.jsonl", "--delay", DELAY, "--cluster", ADDRESS) as crawl:
        wait_until(lambda: all(len(shop.log) > 10 for shop in shops))
        os.kill(worker.pid, signal.SIGKILL)
        killed.set()
        assert crawl.wait(150) == 0, crawl.stderr.read()
    assert sorted(shop.paths.count("/p/5") for shop in shops) == [1, 2]  # the lost batch was done again
    assert all(shop.log[-1].at - shop.log[0].at >= DELAY * (len(shop.log) - 5) for shop in shops)
    far = outcomes(folder), comparable(folder / "out.jsonl")
    cascade("crawl", listed, "-o", "out.jsonl", "--delay", 0)
    assert far == (outcomes(folder), comparable(folder / "out.jsonl"))
    assert len(far[0]) == 242


def test_no_scheduler_is_a_plain_error_that_keeps_the_output(cascade, tmp_path):
    (tmp_path / "out.jsonl").write_text("yesterday")
    with refusing_port() as port:
        arguments = ("-o", "out.jsonl", "--cluster", f"127.0.0.1:{port}")
        assert "dask scheduler" in cascade("crawl", "-", *arguments, status=2).stderr
    assert (tmp_path / "out.jsonl").read_text() == "yesterday"


def rerun_isolated(test):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare, ip and the right to make a network namespace")
    command = [*ISOLATED, sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", test]
    environment = os.environ | {"CASCADE_TEST_ISOLATED": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def cluster(folder):
    """The two workers' processes. Each takes one batch at a time."""
    with ExitStack() as stack:
        dask(stack, folder, "scheduler", "--port", "8786")
        options = ("worker", ADDRESS, "--nthreads", "1")
        workers = [dask(stack, folder, *options, how) for how in ("--no-nanny", "--nanny")]
        wait_until(lambda: (folder / "dask.log").read_text().count("Registered to") == 2)
        yield workers


def dask(stack, folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    log = stack.enter_context((folder / "dask.log").open("a"))
    process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=log, start_new_session=True))
    stack.callback(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
    return process


def comparable(path):
    return {
        row["_meta"]["line"]: row | {"_meta": row["_meta"] | {"fetched_at": None, "fast": None}}
        for row in json_lines(path)
    }
