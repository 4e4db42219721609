"""Whether a map made from two of a shop's pages helps on its other pages, and never harms.

    python benchmarks/drafts.py CORPUS/wild CORPUS/zyte CORPUS/sites/* [--errors] [--frozen-only] [--skip N]

Each folder holds a truth.jsonl. Every shop with four or more product pages gets two maps from `genmap`: a draft, and
one that is told the first page's price. Its other pages are crawled with no map and with each, with and without
--frozen. Exit status 1 if a map makes a labelled value worse on any page.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from labels import Row, direction_of, grade, labelled_pages, rank, read_jsonl

FEWEST_PAGES, SAMPLES = 4, 2
CASCADE = [sys.executable, "-m", "cascade_cli"]
UNLABELLED = ("category", "brand", "sku", "gtin", "mpn", "rating", "review_count", "availability", "name")


def shops_in(folders: list[Path], most: int, skip: int) -> dict[str, list[Row]]:
    """Each host's product pages, led by one with a labelled price, after rotating them by `skip`."""
    shops: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in labelled_pages(folders):
        if row["kind"] == "product":
            shops[(urlsplit(row["url"]).hostname or "").removeprefix("www.")][row["url"]] = row
    found = {}
    for host, by_url in shops.items():
        rows = list(by_url.values())[:most]
        rows = rows[skip % len(rows) :] + rows[: skip % len(rows)]
        first = next((row for row in rows if row["truth"].get("price")), None)
        if first and len(rows) >= FEWEST_PAGES:
            found[host] = [first, *(row for row in rows if row is not first)]
    return found


def run(command: list[str], rows: list[Row], folder: Path, *flags: str) -> int:
    folder.mkdir(exist_ok=True)
    lines = (json.dumps({"url": row["url"], "file": row["file"]}) + "\n" for row in rows)
    (folder / "list.jsonl").write_text("".join(lines), encoding="utf-8")
    program = [*CASCADE, *command, "list.jsonl", "--llm", "never", *flags]
    return subprocess.run(program, cwd=folder, capture_output=True, check=False).returncode


def make_maps(shops: dict[str, list[Row]], folder: Path) -> None:
    """In `drafted/maps` and `expected/maps`."""
    run(["genmap", "--pages"], [row for rows in shops.values() for row in rows[:SAMPLES]], folder / "drafted")
    for host, rows in shops.items():
        told = f"--expect=price={rows[0]['truth']['price'][0]}"
        if run(["genmap", "--pages"], rows[:SAMPLES], folder / "expected", told):
            print(f"{host}: genmap {told} failed")


def crawl(rows: list[Row], folder: Path, maps: Path | None, *flags: str) -> dict[str, Row]:
    """The records and rejects by URL, from a crawl with a copy of the maps."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        if maps and maps.exists():
            shutil.copytree(maps, Path(scratch, "maps"))
        run(["crawl"], rows, Path(scratch), "-o", "out.jsonl", "--workers=1", *flags)
        return {row["url"]: row for path in Path(scratch).glob("out*.jsonl") for row in read_jsonl(path)}


def changes(row: Row, alone: Row, mapped: Row) -> Iterator[tuple[str, str]]:
    """Each field that the map changed on a page: "worse", "better" or "unlabelled", and how."""
    before, after = _delivered(alone), _delivered(mapped)
    for field in dict.fromkeys(["price", *row["truth"], *UNLABELLED] if before and after else ["price"]):
        was, now = (before or {}).get(field), (after or {}).get(field)
        if was != now:
            direction = direction_of(rank(row, field, before), rank(row, field, after))
            yield (
                direction,
                f"{row['id']} {field}: {was!r:.50} -> {now!r:.50} {mapped.get('reason', ''):.200}",
            )


def report(title: str, rows: list[Row], alone: dict[str, Row], mapped: dict[str, Row], errors: bool) -> bool:
    """Print how a crawl did, and return whether it is worse than one with no map."""
    priced = [row for row in rows if row["truth"].get("price")]
    grades = {row["url"]: grade(row, "price", _delivered(mapped[row["url"]])) for row in rows}
    right, wrong = sum(grades[row["url"]] == "right" for row in priced), list(grades.values()).count("wrong")
    found = [change for row in rows for change in changes(row, alone[row["url"]], mapped[row["url"]])]
    counts = Counter(direction for direction, _ in found)
    print(
        f"{title}: {right} of {len(priced)} prices right ({right / len(priced):.1%}), {wrong} wrong; "
        f"{counts['better']} values better, {counts['worse']} worse, {counts['unlabelled']} changed with no label",
        flush=True,
    )
    for direction, how in sorted(found) if errors else ():
        print(f"    {direction}: {how}")
    for row in rows if errors else ():
        if grades[row["url"]] in ("missing", "wrong"):
            outcome = mapped[row["url"]]
            print(f"    {grades[row['url']]}: {row['id']} {outcome.get('reason') or outcome['price']!s:.200}")
    return bool(counts["worse"])


def _delivered(outcome: Row) -> Row | None:
    return None if "status" in outcome else outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=12, help="pages of one shop")
    parser.add_argument("--skip", type=int, default=0, help="make the maps from later pages")
    parser.add_argument(
        "--keep", type=Path, help="keep the maps in this folder, and reuse those that are there"
    )
    parser.add_argument("--frozen-only", action="store_true")
    parser.add_argument("--errors", action="store_true", help="list each change and each missed price")
    args = parser.parse_args()
    shops = shops_in(args.folders, args.most, args.skip)
    others = [row for rows in shops.values() for row in rows[SAMPLES:]]
    print(f"{len(others)} other pages of {len(shops)} shops")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        if not (folder / "drafted").exists():
            make_maps(shops, folder)
        alone = crawl(others, folder, None, "--frozen")
        is_worse = report("no map", others, alone, alone, args.errors)
        for made in ("drafted", "expected"):
            for flags in (["--frozen"], [])[: 1 if args.frozen_only else 2]:
                mapped = crawl(others, folder, folder / made / "maps", *flags)
                is_worse |= report(" ".join([made, *flags]), others, alone, mapped, args.errors)
    print("a map is worse than none on some page" if is_worse else "never worse than no map")
    sys.exit(is_worse)


if __name__ == "__main__":
    main()
