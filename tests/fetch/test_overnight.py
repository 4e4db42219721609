"""One shop with every fault, and a crawl that is killed again and again."""

import os
import signal
from collections import Counter
from itertools import pairwise
from statistics import median

from tests.crawl.shop import line_count, outcomes, products, start, wait_until, write_list
from tests.fetch.faults import FAULTS, PACKERS, bomb
from tests.files import json_lines
from tests.loopback import Reply, is_paced

DELAY = 0.05


def test_no_input_is_lost_or_doubled_and_the_rules_are_kept(serve, tmp_path):
    asked_for, pauses = Counter(), []
    for encoding in PACKERS:  # now, and not while a request's time is running
        bomb(encoding)

    def faulty(asked):
        asked_for[asked.path] += 1
        if asked.path == "/robots.txt":
            return f"User-agent: *\nDisallow: /p/13\nCrawl-delay: {DELAY}"
        if asked.path in ("/p/5", "/p/25") and asked_for[asked.path] == 1:
            pauses.append(asked.at)
            return Reply("", 429, {"Retry-After": 1})
        fault = FAULTS.get(asked.path.removeprefix("/f/"))
        return fault[0]() if fault else products(asked)

    shop, expected = serve(faulty), []
    for n, (name, (_, end)) in enumerate(FAULTS.items(), 1):
        expected += [
            (f"{shop.url}/p/{n}", "disallowed" if n == 13 else f"{n}.5"),
            (f"{shop.url}/f/{name}", end),
        ]
    expected += [(f"{shop.url}/p/1", "1.5"), ("no address", "bad_input")]
    listed = write_list(tmp_path, [url for url, _ in expected])
    options = (listed, "-o", "out.jsonl", "--resume", "--frozen", "--workers=1", "--delay=0", "--timeout=3")
    options += ("--verify-every=2",)  # so that records are written all through so short a crawl

    for records in (3, 12, 20, 30):
        with start(tmp_path, *options) as crawl:
            wait_until(lambda records=records: line_count(tmp_path / "out.jsonl") >= records)
            os.kill(crawl.pid, signal.SIGKILL)
        assert crawl.returncode == -signal.SIGKILL
    with start(tmp_path, *options) as crawl:
        assert "Traceback" not in crawl.stderr.read()
    assert crawl.returncode == 0

    reasons = {row["line"]: f": {row['reason']}" for row in json_lines(tmp_path / "out.rejects.jsonl")}
    ends = outcomes(tmp_path)
    assert sorted(ends) == list(range(1, len(expected) + 1))
    said = [f"{ends[line]}{reasons.get(line, '')}" for line in sorted(ends)]
    assert [(url, end[: len(start)]) for (url, start), end in zip(expected, said, strict=True)] == expected

    assert "/p/13" not in asked_for
    assert asked_for["/p/2"] == 1
    assert asked_for["/p/1"] >= 2
    starts = [n for n, path in enumerate(shop.paths) if path == "/robots.txt"]
    assert len(starts) == 5
    for first, last in pairwise([*starts, None]):
        # curl repeats a request at once if a connection that it had kept open closes with no answer.
        assert is_paced([asked for asked in shop.log[first:last] if asked.path != "/f/hang-up"], DELAY)
    times = sorted(asked.at for asked in shop.log)
    assert median(last - first for first, last in zip(times, times[10:], strict=False)) > 9 * DELAY
    for at in pauses:  # with no pause there would be ten; a busy machine may note those under way late
        until = min([at + 1, *(shop.log[n].at for n in starts if shop.log[n].at > at)])
        assert sum(at + 0.5 < each < until for each in times) <= 2
