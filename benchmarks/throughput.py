"""Pages for each CPU second over loopback, beside a Scrapy spider that calls extruct.

    python benchmarks/throughput.py SHOP... [--rounds 3] [--only cascade,Scrapy] [--workers N]

A shop is a folder of saved pages (*.html.gz), which is served here, or a list of the URLs of a shop that you
serve yourself. Each page is crawled once. The crawlers obey robots.txt and wait no delay. Their CPU time runs
from start to exit and includes every process, so a short list shows mostly the cost of starting.
"""

import argparse
import gzip
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from statistics import median

from shops import CRAWL, cost_of, shops

SPIDER = """
import extruct, scrapy

class Shops(scrapy.Spider):
    name = "shops"
    start_urls = open("urls.txt").read().split()
    custom_settings = {
        "CONCURRENT_REQUESTS": 64, "CONCURRENT_REQUESTS_PER_DOMAIN": 64, "DOWNLOAD_DELAY": 0,
        "ROBOTSTXT_OBEY": True, "COOKIES_ENABLED": False, "TELNETCONSOLE_ENABLED": False,
    }

    def parse(self, response):
        syntaxes = ["json-ld", "microdata", "opengraph"]
        yield {"url": response.url, **extruct.extract(response.text, syntaxes=syntaxes, errors="ignore")}
"""
CASCADE = [*(word for word in CRAWL if word != "--frozen"), "urls.txt", "-o", "out.jsonl"]
CRAWLERS = {
    "Scrapy": [sys.executable, "-m", "scrapy", "runspider", "spider.py", "-L", "ERROR", "-O", "out.jsonl"],
    "cascade": CASCADE,
    "four-fields": [*CASCADE, "--fields", "name,price,currency,availability"],
    "in-full": [*CASCADE, "--verify-every", "1"],
}


@contextmanager
def urls_of(shop: Path) -> Iterator[list[str]]:
    if shop.is_file():
        yield shop.read_text(encoding="utf-8").split()
        return
    pages = [gzip.decompress(file.read_bytes()) for file in sorted(shop.rglob("*.html.gz"))]
    with shops(1, pages) as (address,):
        yield [f"{address}/p/{number}" for number in range(len(pages))]


def measure(shop: Path, crawlers: dict[str, list[str]], rounds: int) -> None:
    """Print each crawler's median. Every crawl starts with no map."""
    cpu, fast = defaultdict(list), {}
    with tempfile.TemporaryDirectory() as scratch, urls_of(shop) as urls:
        folder = Path(scratch)
        (folder / "spider.py").write_text(SPIDER)
        (folder / "urls.txt").write_text("\n".join(urls))
        for name, command in [*crawlers.items()] * rounds:
            rmtree(folder / "maps", ignore_errors=True)
            cpu[name].append(cost_of(command, folder).cpu_seconds)
            records = list(map(json.loads, (folder / "out.jsonl").read_bytes().splitlines()))
            fast[name] = sum(record.get("_meta", {}).get("fast", False) for record in records)
    print(f"{shop.name}: {len(urls)} pages")
    for name, spent in cpu.items():
        against = f"  {median(cpu['Scrapy']) / median(spent):4.2f} times Scrapy" if "Scrapy" in cpu else ""
        rate = f"{len(urls) / median(spent):4.0f} pages a CPU second"
        print(f"  {name:<12}{median(spent):5.2f} s  {rate}  {fast[name] / len(urls):4.0%} fast{against}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shops", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default=",".join(CRAWLERS))
    parser.add_argument("--workers", help="for cascade")
    args = parser.parse_args()
    workers = ["--workers", args.workers] if args.workers else []
    crawlers = {name: CRAWLERS[name] + ([] if name == "Scrapy" else workers) for name in args.only.split(",")}
    for shop in args.shops:
        measure(shop, crawlers, args.rounds)


if __name__ == "__main__":
    main()
