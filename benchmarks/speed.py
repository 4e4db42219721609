"""What a page costs, as a ratio to a bare lxml parse of the same bytes.

    python benchmarks/speed.py CORPUS/wild --mapped CORPUS/sites/* [--least-kb 100]

Each folder holds a truth.jsonl. A --mapped folder holds one shop: its first pages give the map.
"""

import argparse
import gc
import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from statistics import median

import lxml.html

from cascade_cli import extract, load_map
from cascade_cli.core.maps import Map

SAMPLES = 3
CACHE = type(cache(len))
Saved = tuple[str, bytes]

PEAK_MEMORY = """
import re, sys
from pathlib import Path
from cascade_cli import extract

def kilobytes(name):
    return int(re.search(name + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1])

extract(b"<h1>Pan</h1><p>$9</p><button>Buy</button>")
body = Path(sys.argv[1]).read_bytes()
Path("/proc/self/clear_refs").write_text("5")
before = kilobytes("VmRSS")
extract(body, url=sys.argv[2])
print(kilobytes("VmHWM") - before)
"""


def rows_in(folder: Path) -> list[dict[str, str]]:
    rows = map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        {"url": row["url"], "file": str((folder / row["file"]).resolve())}
        for row in rows
        if row["kind"] == "product"
    ]


def saved(row: dict[str, str]) -> Saved:
    body = Path(row["file"]).read_bytes()
    return row["url"], gzip.decompress(body) if row["file"].endswith(".gz") else body


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    bytes(5000)  # malloc tidies up after a freed tree at the next large request: let the job pay for its own
    return time.process_time() - start


def full_record(page: Saved, map: Map | None = None) -> object:
    return extract(page[1], url=page[0], map=map).to_dict()


def forget_texts() -> None:
    """A crawl meets no page twice, so empty the bounded caches. A map's compiled queries stay."""
    for each in gc.get_objects():
        if isinstance(each, CACHE) and each.cache_info().maxsize:
            module = each.__wrapped__.__module__ or ""
            if not module.startswith(("re", "cascade_cli.core.maps")):
                each.cache_clear()


def timings(pages: list[tuple[Saved, Map | None]], rounds: int) -> list[tuple[float, float]]:
    """The best time of each page's parse and record."""
    times = []
    for _ in range(rounds):
        forget_texts()
        times.append(
            [
                (seconds(partial(lxml.html.fromstring, page[1])), seconds(partial(full_record, page, map)))
                for page, map in pages
            ]
        )
    return [(min(t[0] for t in each), min(t[1] for t in each)) for each in zip(*times, strict=True)]


def report(label: str, times: list[tuple[float, float]]) -> None:
    parse, record = map(sum, zip(*times, strict=True))
    typical = median(ours / bare for bare, ours in times)
    slowest = max(ours for _, ours in times) * len(times) / parse
    print(
        f"{label}: {len(times)} pages, {1000 * record / len(times):.1f} ms a page, "
        f"{record / parse:.2f} times a parse (median page {typical:.2f}; the slowest, {slowest:.0f} mean parses)"
    )


def learned(rows: list[dict[str, str]]) -> Map | None:
    with tempfile.TemporaryDirectory() as maps:
        command = [sys.executable, "-m", "cascade_cli", "genmap", "--pages", "-", "--llm", "never"]
        listed = "\n".join(map(json.dumps, rows))
        subprocess.run([*command, "--maps", maps], input=listed, text=True, capture_output=True, check=False)
        written = (path for path in Path(maps).glob("*.json") if "fingerprints" not in path.name)
        return next(map(load_map, written), None)


def repeated(page: Saved, times: int) -> Saved:
    """The page with everything in its head and body there several times."""
    root = lxml.html.document_fromstring(page[1])
    for part in root:
        part.extend([deepcopy(child) for _ in range(times - 1) for child in part])
    return page[0], lxml.html.tostring(root, encoding="utf-8")


def peak_kilobytes(page: Saved) -> int:
    """In a process of its own, since lxml's memory is not Python's. Linux only."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(page[1])
        return int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, file.name, page[0]]))


def report_growth(pages: list[Saved], rounds: int) -> None:
    middle = len(pages) // 2
    usual = sorted(pages, key=lambda page: len(page[1]))[max(middle - 4, 0) : middle + 4]
    small, large = ([repeated(page, times) for page in usual] for times in (1, 10))
    spent = [sum(ours for _, ours in timings([(p, None) for p in each], rounds)) for each in (small, large)]
    held = [sum(map(peak_kilobytes, each)) for each in (small, large)]
    print(
        f"ten times the size: {len(usual)} pages of median size, "
        f"{spent[1] / spent[0]:.1f} times the time, {held[1] / max(held[0], 1):.1f} times the memory"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="pages to read with no map")
    parser.add_argument("--mapped", nargs="+", type=Path, default=[], help="shops to read with a map")
    parser.add_argument(
        "--least-kb", type=int, default=0, help="leave out shops whose median page is smaller"
    )
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if pages := [saved(row) for folder in args.folders for row in rows_in(folder)]:
        report("no map", timings([(page, None) for page in pages], args.rounds))
        report_growth(pages, args.rounds)
    mapped: list[tuple[float, float]] = []
    unmapped: list[tuple[float, float]] = []
    for folder in args.mapped:
        rows = rows_in(folder)
        pages = [saved(row) for row in rows[SAMPLES:]]
        if median(len(body) for _, body in pages) < 1000 * args.least_kb:
            continue
        if map := learned(rows[:SAMPLES]):
            times = timings([(page, map) for page in pages], args.rounds)
            report(f"  {folder.name}", times)
            mapped += times
            unmapped += timings([(page, None) for page in pages], args.rounds)
        else:
            print(f"{folder.name}: genmap wrote no map, so it is left out")
    if mapped:
        report("with a map", mapped)
        report("the same pages, no map", unmapped)


if __name__ == "__main__":
    main()
