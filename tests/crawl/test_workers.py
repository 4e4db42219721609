import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, LimitExceeded
from cascade_cli.core.page import Document
from cascade_cli.core.record import Record
from cascade_cli.crawl import workers
from tests.crawl.shop import line_count, product_page, products, start, wait_until, write_list

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a CPU timer and /proc")


def test_a_job_that_spins_dies_or_raises_costs_only_itself(monkeypatch):
    monkeypatch.setattr(workers, "WALL_FACTOR", 1000)  # on a busy machine, the clock would run out first
    page = Document("good", product_page(1).encode())
    with workers.Workers(4, Thresholds()) as pool:
        spinning = pool.submit(sum, range(10**15), cpu_seconds=0.2)
        dying, raising = pool.submit(signal.raise_signal, signal.SIGKILL), pool.submit(divmod, 1, 0)
        with pytest.raises(LimitExceeded, match=r"limit of 0\.2 s of CPU"):
            spinning.result()
        with pytest.raises(CascadeError, match="died"):
            dying.result()
        with pytest.raises(CascadeError, match="a fault in cascade: ZeroDivisionError"):
            raising.result()
        assert pool.submit(os.write, 1, b"noise").result() == 5
        assert isinstance(asyncio.run(pool(page, None)).outcome, Record)
        monkeypatch.setattr(workers, "WALL_FACTOR", 0.01)
        with pytest.raises(CascadeError, match="hung"):
            pool.submit(time.sleep, 60).result()


def test_only_long_work_starts_more_workers_and_a_host_keeps_its_own(monkeypatch):
    with workers.Workers(2, Thresholds()) as pool:
        (first,) = {job.result() for job in [pool.submit(os.getpid, host="a") for _ in range(14)]}
        monkeypatch.setattr(workers, "SECONDS_FOR_A_SECOND_WORKER", 0)
        busy = pool.submit(time.sleep, 0.2)
        second = pool.submit(os.getpid, host="b").result()
        busy.result()
        assert second != first
        assert [pool.submit(os.getpid, host=host).result() for host in "abba"] == [
            first,
            second,
            second,
            first,
        ]
        pool.submit(time.sleep, 60, host="a")
        time.sleep(2 * workers.HELD_UP_SECONDS)
        assert pool.submit(os.getpid, host="a").result(50) == second


def test_a_program_with_no_main_guard_runs_once(tmp_path):
    (tmp_path / "program.py").write_text(
        "from cascade_cli.crawl.workers import Workers\n"
        "with Workers(1, None) as pool: print(pool.submit(abs, -7).result())"
    )
    assert subprocess.check_output([sys.executable, "program.py"], cwd=tmp_path, text=True) == "7\n"


def children_of(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # it has ended meanwhile
            found += [status.parent.name] * (b"\nPPid:\t%d\n" % pid in status.read_bytes())
    return found


def test_no_worker_outlives_a_killed_crawl(serve, tmp_path):
    shop = serve(products)
    listed = write_list(tmp_path, [f"{shop.url}/p/{n}" for n in range(1, 2000)])
    with start(tmp_path, listed, "-o", "out.jsonl", "--delay", 0, "--workers", 2) as crawl:
        wait_until(lambda: line_count(tmp_path / "out.jsonl") > 30)
        children = children_of(crawl.pid)
        crawl.kill()
        assert crawl.stderr.read() == ""  # it ends only when the last process that shares it has
    assert children
