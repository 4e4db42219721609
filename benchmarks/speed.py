"""What a page costs, as a ratio to a bare lxml parse of the same bytes, beside six selectors in parsel.

    python benchmarks/speed.py CORPUS/wild --shops CORPUS/sites/* [--least-kb 100] [--served urls.txt...]

Each folder holds a truth.jsonl. The plain folders' pages are read as unknown layouts. The shops of --shops are read
until their plans are learned, and then timed. A --served list names the pages of a shop that you serve yourself,
which is read once from its first page on, with all the misses and checks.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import httpx
import lxml.html
import parsel
from labels import html_of, labelled_pages

from cascade_cli import Extractor, Record, Reject, extract
from cascade_cli.core.verifier import outcome_difference

OFFER = ["name", "price", "currency", "availability"]
SELECTORS = (
    "h1::text",
    ".price::text",
    ".stock::text",
    ".sku::text",
    "meta[property='og:image']::attr(content)",
    ".breadcrumb a::text",
)
LEARNING_PASSES, LEAST_PAGES = 6, 4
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


def products_in(folders: list[Path]) -> list[Saved]:
    return [(row["url"], html_of(row)) for row in labelled_pages(folders) if row["kind"] == "product"]


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    bytes(5000)  # malloc tidies up after a freed tree at the next large request: let the job pay for its own
    return time.process_time() - start


def full_record(page: Saved) -> object:
    return extract(page[1], url=page[0]).to_dict()


def bare_parse(page: Saved) -> object:
    return lxml.html.fromstring(page[1])


def forget_texts() -> None:
    """A crawl meets no page twice, so empty the bounded caches. Compiled queries stay."""
    for each in gc.get_objects():
        if isinstance(each, CACHE) and each.cache_info().maxsize:
            module = each.__wrapped__.__module__ or ""
            if (
                not module.startswith(("re", "parsel", "cascade_cli.core.maps"))
                and "scanner" not in each.__name__
            ):
                each.cache_clear()


def report(label: str, times: list[tuple[float, float]]) -> None:
    parse, record = map(sum, zip(*times, strict=True))
    typical = median(ours / bare for bare, ours in times)
    slowest = max(ours for _, ours in times) * len(times) / parse
    print(
        f"{label}: {len(times)} pages, {1000 * record / len(times):.1f} ms a page, "
        f"{record / parse:.2f} times a parse (median page {typical:.2f}; the slowest, {slowest:.0f} mean parses)"
    )


def by_parsel(page: Saved) -> object:
    selector = parsel.Selector(body=page[1])
    return [selector.css(css).get() for css in SELECTORS]


def report_known(shops: list[list[Saved]], fields: list[str] | None, rounds: int) -> None:
    """Time the pages that a plan reads. Their shop has been seen, but its texts are forgotten."""
    times: list[tuple[float, ...]] = []
    for pages in shops:
        extractor = Extractor(fields=fields, verify_every=10**9)
        for _ in range(LEARNING_PASSES):
            known = [page for page in pages if is_fast(extractor.extract(page[1], url=page[0]))]
        jobs = (
            bare_parse,
            by_parsel,
            full_record,
            lambda page, extractor=extractor: extractor.extract(page[1], url=page[0]),
        )
        times += zip(*(best_times(job, known, rounds) for job in jobs), strict=True)
    parse, *others = (sum(each) for each in zip(*times, strict=True)) if times else (1, 0, 0, 0)
    typical = median(each[3] / each[0] for each in times) if times else 0
    print(
        f"known layouts, {wanted(fields)}: {len(times)} of {sum(map(len, shops))} pages, "
        f"{others[2] / parse:.2f} parses (median page {typical:.2f}); parsel {others[0] / parse:.2f}, "
        f"extract {others[1] / parse:.2f}"
    )


def best_times(job: Callable[[Saved], object], pages: list[Saved], rounds: int) -> list[float]:
    times = []
    for _ in range(rounds):
        forget_texts()
        times.append([seconds(partial(job, page)) for page in pages])
    return list(map(min, zip(*times, strict=True)))


def wanted(fields: list[str] | None) -> str:
    return "the offer" if fields else "the whole record"


def is_fast(outcome: object) -> bool:
    return isinstance(outcome, Record) and outcome.meta.fast


def report_shop(name: str, pages: list[Saved], fields: list[str] | None, rounds: int) -> None:
    def run(verify_every: int) -> tuple[float, list[Record | Reject]]:
        forget_texts()
        extractor, start = Extractor(fields=fields, verify_every=verify_every), time.process_time()
        outcomes = [extractor.extract(body, url=url) for url, body in pages]
        return time.process_time() - start, outcomes

    runs = [(run(1), run(50)) for _ in range(rounds)]
    (_, full), (_, fast) = runs[0]
    ratio = min(ours for _, (ours, _) in runs) / min(slow for (slow, _), _ in runs)
    unequal = sum(
        is_fast(one) and bool(outcome_difference(one, other, None))
        for one, other in zip(fast, full, strict=True)
    )
    print(
        f"{name}, {wanted(fields)}: {sum(map(is_fast, fast))} of {len(pages)} pages fast, "
        f"{unequal} unlike the full reading, in {ratio:.2f} of its CPU"
    )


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
    spent = [sum(best_times(full_record, each, rounds)) for each in (small, large)]
    held = [sum(map(peak_kilobytes, each)) for each in (small, large)]
    print(
        f"ten times the size: {len(usual)} pages of median size, "
        f"{spent[1] / spent[0]:.1f} times the time, {held[1] / max(held[0], 1):.1f} times the memory"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="pages to read as unknown layouts")
    parser.add_argument("--shops", nargs="+", type=Path, default=[], help="shops with several pages each")
    parser.add_argument("--served", nargs="+", type=Path, default=[], help="lists of the URLs of whole shops")
    parser.add_argument("--least-kb", type=int, default=0, help="leave out the smaller pages of --shops")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if pages := products_in(args.folders):
        parses, records, by_hand = (
            best_times(job, pages, args.rounds) for job in (bare_parse, full_record, by_parsel)
        )
        report("unknown layouts", list(zip(parses, records, strict=True)))
        print(f"parsel: {sum(by_hand) / sum(parses):.2f} times a parse")
        report_growth(pages, args.rounds)
    by_host = defaultdict(list)
    for url, body in products_in(args.shops):
        by_host[urlsplit(url).hostname] += [(url, body)] * (len(body) >= 1000 * args.least_kb)
    shops = [pages for pages in by_host.values() if len(pages) >= LEAST_PAGES]
    for fields in (OFFER, None) if shops else ():
        report_known(shops, fields, args.rounds)
    for listed in args.served:
        served = [(url, httpx.get(url).content) for url in listed.read_text(encoding="utf-8").split()]
        for fields in (OFFER, None):
            report_shop(listed.stem, served, fields, args.rounds)


if __name__ == "__main__":
    main()
