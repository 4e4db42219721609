"""Whether a crawl that learns maps is ever worse than one with none, or gives other prices another time.

    python benchmarks/learning.py CORPUS/wild CORPUS/zyte CORPUS/modern CORPUS/sites/*

Each folder holds a truth.jsonl. The shops with three or more pages go into one list. It is crawled with no map,
and then in each order with 1 and with 2 workers, each from no map, and once more with the maps so learned.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

FEWEST_PAGES = 3
CRAWL = [
    sys.executable,
    "-m",
    "cascade_cli",
    "crawl",
    "list.jsonl",
    "-o",
    "out.jsonl",
    "--llm",
    "never",
    "-q",
]
OTHER_FIELDS = ("name", "currency", "regular_price", "availability", "sku", "gtin", "brand")

Row = dict[str, Any]


def shops_in(folders: list[Path], most: int) -> list[Row]:
    """The rows of each shop that has enough pages, with absolute files."""
    shops: dict[str, dict[str, Row]] = defaultdict(dict)
    for folder in folders:
        for row in map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines()):
            site, file = row.get("site", folder.resolve().name), (folder / row["file"]).resolve()
            shops[site][row["url"]] = row | {"site": site, "file": str(file)}
    return [row for rows in shops.values() if len(rows) >= FEWEST_PAGES for row in list(rows.values())[:most]]


def crawl(rows: list[Row], folder: Path, *flags: str) -> dict[str, Row]:
    """The records by URL. Maps are kept in the folder."""
    folder.mkdir(exist_ok=True)
    lines = (json.dumps({"url": row["url"], "file": row["file"]}) + "\n" for row in rows)
    (folder / "list.jsonl").write_text("".join(lines), encoding="utf-8")
    subprocess.run([*CRAWL, *flags], cwd=folder, capture_output=True, check=True)
    lines = (folder / "out.jsonl").read_text(encoding="utf-8").split("\n")
    return {
        record["url"]: record for record in (json.loads(line, parse_float=Decimal) for line in lines if line)
    }


def marks(rows: list[Row], records: dict[str, Row], field: str) -> dict[str, bool]:
    """For each labelled page that came out with a value, whether it is right."""
    same = Decimal if "price" in field else lambda text: " ".join(text.split()).casefold()
    found = {}
    for row in rows:
        truth = row["truth"].get(field) if row["kind"] == "product" else []
        if truth is not None and (value := records.get(row["url"], {}).get(field)) is not None:
            found[row["url"]] = same(value) in set(map(same, truth))
    return found


def tally(rows: list[Row], records: dict[str, Row]) -> str:
    prices = Counter(marks(rows, records, "price").values())
    others = Counter(mark for field in OTHER_FIELDS for mark in marks(rows, records, field).values())
    return f"{prices[True]} right and {prices[False]} wrong prices; other values {others[True]} and {others[False]}"


def worsened(rows: list[Row], alone: dict[str, Row], records: dict[str, Row]) -> list[str]:
    """The pages that have lost a right price or gained a wrong one."""
    before, after = marks(rows, alone, "price"), marks(rows, records, "price")
    lost = [url for url, is_right in before.items() if is_right and not after.get(url)]
    return lost + [url for url, is_right in after.items() if not is_right and url not in before]


def differing(one: dict[str, Row], other: dict[str, Row]) -> list[str]:
    return [url for url in one | other if one.get(url, {}).get("price") != other.get(url, {}).get("price")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--orders", type=int, default=3, help="as listed, reversed, then shuffled")
    parser.add_argument("--most", type=int, default=20, help="pages of one shop")
    args = parser.parse_args()
    rows = shops_in(args.folders, args.most)
    orders = {"as listed": rows, "reversed": rows[::-1]}
    orders |= {f"shuffle {seed}": random.Random(seed).sample(rows, len(rows)) for seed in range(args.orders)}
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        alone = crawl(rows, Path(scratch, "none"), "--frozen")
        print(
            f"{len(rows)} pages of {len({row['site'] for row in rows})} shops\nno map: {tally(rows, alone)}"
        )
        for order, listed in list(orders.items())[: args.orders]:
            first = None
            for run, workers in (("1 worker", "1"), ("2 workers", "2"), ("a later run", "2")):
                records = crawl(listed, Path(scratch, f"{order} {workers}"), "--workers", workers)
                first = records if first is None else first
                print(f"{order}, {run}: {tally(rows, records)}", flush=True)
                faults += [f"{order}, {run}: worse on {url}" for url in worsened(rows, alone, records)]
                faults += [f"{order}, {run}: another price on {url}" for url in differing(first, records)]
    print("\n".join(faults) or "never worse, and the same prices every time")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
