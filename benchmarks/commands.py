"""CPU time of each command, the Python API and the Scrapy spider, on a small and a large input, beside its floor.

    python benchmarks/commands.py SHOP [--pages 1000] [--records 50000] [--rounds 3] [--only diff,export]

SHOP is a folder with the truth.jsonl of one shop. Its pages are repeated to make the large list, and its records to
make the large feed; `catalog` and `discover` get a generated shop. A floor is a process that only parses the same
pages with lxml, or the same JSON Lines with orjson. For a small input it also imports typer and rich, which no command
can do without. Each time is the least of the rounds, from start to exit, and includes every process.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path

from catalog import CASCADE, IN_A_CATEGORY, IN_A_SITEMAP, TILES, Shop, generated
from labels import Row, html_of, labelled_pages, read_jsonl
from shops import Cost, cost_of, shops

START = "import sys, typer, rich.console\n"
PARSE = """
import sys, lxml.html
for name in sys.argv[1:]: lxml.html.fromstring(open(name, "rb").read())
"""
DECODE = """
import sys, orjson
for name in sys.argv[1:]:
    for line in open(name, "rb"): orjson.loads(line)
"""
API = """
import json, sys, cascade_cli
read = {}
for row in map(json.loads, open(sys.argv[1])): read(open(row["file"], "rb").read(), url=row["url"])
"""
SPIDER = """
from cascade_cli.integrations.scrapy import CascadeSpider

class Shop(CascadeSpider):
    name = "shop"
    start_urls = open("urls.txt").read().split()
    custom_settings = {
        "CASCADE_MAPS": "new", "CASCADE_LLM": "never", "DOWNLOAD_DELAY": 0, "TELNETCONSOLE_ENABLED": False,
    }
    parse = CascadeSpider.parse_product
"""
VOCABULARY = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
"""The name of cl100k_base in tiktoken's cache, which is filled from a package so that nothing is downloaded."""


@dataclass(frozen=True)
class Case:
    name: str
    input: str
    command: Sequence[str]
    floor_name: str
    floor: Sequence[str]


def cascade(line: str, *more: str) -> list[str]:
    return [*CASCADE, *line.split(), *more]


def python(code: str, *arguments: str) -> list[str]:
    return [sys.executable, "-c", code, *arguments]


def floor(code: str, names: Sequence[str], is_small: bool) -> tuple[str, list[str]]:
    name = "lxml" if code is PARSE else "orjson"
    return (f"start-up, {name}", python(START + code, *names)) if is_small else (name, python(code, *names))


def write_lines(name: str, rows: Sequence[Row]) -> None:
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


def run(line: str) -> None:
    subprocess.run(cascade(line), capture_output=True, check=False)


def saved(rows: list[Row]) -> list[Row]:
    """Return the pages as plain files, each with a copy whose classes and ids are renamed, for `heal`."""
    for number, row in enumerate(rows):
        Path(f"{number}.html").write_bytes(page := html_of(row))
        renamed = re.sub(rb'(?<=\s)(class|id)="([^"]*)"', lambda at: b'%b="%b"' % (at[1], at[2][::-1]), page)
        Path(f"new-{number}.html").write_bytes(renamed)
    return [row | {"file": f"{number}.html"} for number, row in enumerate(rows)]


def page_cases(rows: list[Row], count: int, is_small: bool) -> Iterator[Case]:
    """The commands that read a list."""
    listed = list(islice(cycle(rows), count))
    write_lines(
        "list.jsonl", [{"url": f"{row['url']}?n={n}", "file": row["file"]} for n, row in enumerate(listed)]
    )
    write_lines("truth.jsonl", listed)
    with shops(1, [Path(row["file"]).read_bytes() for row in rows]) as (address,):
        Path("urls.txt").write_text("\n".join(f"{address}/p/{n}" for n in range(count)))
        Path("spider.py").write_text(SPIDER)
        commands = {
            "crawl saved": cascade("crawl list.jsonl -o out.jsonl --maps new"),
            "crawl": cascade("crawl urls.txt -o out.jsonl --maps new"),
            "scrapy": [
                sys.executable,
                "-m",
                "scrapy",
                "runspider",
                "spider.py",
                "-L",
                "ERROR",
                "-O",
                "out.jsonl",
            ],
            "extract": python(API.format("cascade_cli.extract"), "list.jsonl"),
            "Extractor": python(API.format("cascade_cli.Extractor().extract"), "list.jsonl"),
            "eval": cascade("eval truth.jsonl"),
        }
        parse = floor(PARSE, [row["file"] for row in listed], is_small)
        yield from (Case(name, f"{count:,} pages", command, *parse) for name, command in commands.items())


def sample_cases(rows: list[Row], is_small: bool) -> Iterator[Case]:
    """The commands that take a few pages. Those that learn are set beside a crawl of the same pages too."""
    size, names = f"{len(rows):,} pages", [row["file"] for row in rows]
    write_lines("old.jsonl", [{"url": row["url"], "file": row["file"]} for row in rows])
    write_lines("new.jsonl", [{"url": row["url"], "file": f"new-{row['file']}"} for row in rows])
    run("genmap --pages old.jsonl --maps made")
    run("crawl old.jsonl -o held.jsonl --frozen --min-confidence 1")
    Path("answers.csv").write_text(f"url,price\n{rows[0]['url']},{rows[0]['truth']['price'][0]}\n")
    parse = floor(PARSE, names, is_small)
    yield Case("probe", size, cascade("probe", *names), *parse)
    yield Case("tokens", size, cascade("tokens", *names), *parse)
    yield Case("audit", size, cascade("audit --pages old.jsonl"), *parse)
    yield Case("review", size, cascade("review held.rejects.jsonl --answers answers.csv --maps new"), *parse)
    for name, pages, maps in (("genmap", "old.jsonl", "new"), ("heal", "new.jsonl", "maps")):
        command = cascade(f"{name} --pages {pages} --maps {maps}")
        yield Case(name, size, command, *parse)
        yield Case(name, size, command, "crawl", cascade(f"crawl {pages} -o out.jsonl --frozen --maps new"))
    if is_small:
        command = cascade(
            "convert --to parsel",
            *(str(path) for path in Path("made").glob("*.json") if "fingerprints" not in path.name),
        )
        yield Case("convert", "1 map", command, "start-up", python(START))


def shop_cases(count: int, is_small: bool) -> Iterator[Case]:
    with generated(count, has_api=False) as (site, _):
        shop = Shop(site, count, has_api=False)
        pages = (divmod(first, IN_A_CATEGORY) for first in range(0, count, TILES))
        read = {
            "catalog": [shop.category(category, first // TILES + 1) for category, first in pages],
            "discover": [shop.sitemap(first // IN_A_SITEMAP) for first in range(0, count, IN_A_SITEMAP)],
        }
        for name, texts in read.items():
            names = [f"{name}-{number}.html" for number in range(len(texts))]
            for file, text in zip(names, texts, strict=True):
                Path(file).write_text(text, encoding="utf-8")
            yield Case(name, f"{count:,} products", cascade(name, site), *floor(PARSE, names, is_small))


def write_week(records: list[Row], count: int) -> None:
    """Two feeds of 100 shops. One price in 20 falls, one product in 200 comes or goes, and each hash changes."""
    chance = random.Random(0)
    with (
        Path("monday.jsonl").open("w", encoding="utf-8") as old,
        Path("tuesday.jsonl").open("w", encoding="utf-8") as new,
    ):
        for n, record in enumerate(islice(cycle(records), count)):
            url = f"https://shop{n * 100 // count}.example/p/{chance.getrandbits(48):x}"
            price = chance.randrange(100, 50_000) / 100
            for file, left_out, share in ((old, 1, 1), (new, 2, 1 if n % 20 else 0.9)):
                meta = record["_meta"] | {"final_url": url, "content_hash": f"{chance.getrandbits(64):016x}"}
                row = record | {"url": url, "price": round(price * share, 2), "_meta": meta}
                if n % 200 != left_out:
                    print(json.dumps(row, ensure_ascii=False), file=file)


def feed_cases(records: list[Row], count: int, is_small: bool) -> Iterator[Case]:
    write_week(records, count)
    size, week = f"{count:,} records", ["monday.jsonl", "tuesday.jsonl"]
    yield Case("diff", size, cascade("diff", *week), *floor(DECODE, week, is_small))
    for kind in ("csv", "xlsx", "parquet"):
        command = cascade(f"export monday.jsonl -o flat.{kind}")
        yield Case(f"export {kind}", size, command, *floor(DECODE, week[:1], is_small))


def cases(rows: list[Row], pages: int, records: int) -> Iterator[Case]:
    """Each case is run before the next is made, since they share their files' names."""
    yield Case("help", "", cascade("--help"), "start-up", python(START))
    write_lines("list.jsonl", [{"url": row["url"], "file": row["file"]} for row in rows])
    run("crawl list.jsonl -o seed.jsonl --frozen")
    for is_small in (True, False):
        yield from sample_cases(rows[: 3 if is_small else 20], is_small)
        yield from page_cases(rows, 3 if is_small else pages, is_small)
        yield from shop_cases(100 if is_small else 10 * pages, is_small)
        yield from feed_cases(read_jsonl(Path("seed.jsonl")), 100 if is_small else records, is_small)


def timed(command: Sequence[str]) -> Cost:
    """Every run starts with genmap's map in `maps`, and with none in `new`."""
    for folder in ("maps", "new"):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree("made", "maps")
    Path("new").mkdir()
    return cost_of(command, Path(), stdout=subprocess.DEVNULL)


def show(case: Case, rounds: int) -> None:
    try:
        costs = [(timed(case.command), timed(case.floor)) for _ in range(rounds)]
    except SystemExit:
        print(f"{case.name:<16}{case.input:>17}  exited with an error")
        return
    ours, least = (min(cost.cpu_seconds for cost in side) for side in zip(*costs, strict=True))
    figures = f"{ours:8.2f}{costs[0][0].peak_mb:6.0f}{least:8.2f}{ours / least:7.1f}"
    print(f"{case.name:<16}{case.input:>17}{figures}  {case.floor_name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shop", type=Path)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--records", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", help="commands, with commas between them")
    args = parser.parse_args()
    rows = [
        row for row in labelled_pages([args.shop]) if row["kind"] == "product" and row["truth"].get("price")
    ]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copy(
            str(next((files("tiktoken_ext") / "data").iterdir()).with_name("cl100k_base.tiktoken")),
            VOCABULARY,
        )
        os.environ.update(
            TIKTOKEN_CACHE_DIR=scratch, CASCADE_LLM="never", CASCADE_DELAY="0", CASCADE_QUIET="1"
        )
        Path("made").mkdir()
        print(f"{'Command':<16}{'Input':>17}{'CPU s':>8}{'MB':>6}{'Floor':>8}{'Times':>7}  The floor is")
        for case in cases(saved(rows), args.pages, args.records):
            if not args.only or case.name.split()[0] in args.only.split(","):
                show(case, args.rounds)


if __name__ == "__main__":
    main()
