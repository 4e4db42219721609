"""Custom fields from their descriptions alone: genmap with no example on three pages a site, then the others.

    python benchmarks/descriptions.py SET... [--sites WORD...] [--stand-in | --model NAME --llm-url URL ...]

A SET is a folder with a truth.jsonl, whose rows name their `site`, `kind` and custom `fields`. Without --model
or --stand-in, a model that never errs, there is none. Other options go to genmap.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from labels import Row, labelled_pages
from stand_in import stand_in

CASCADE = [sys.executable, "-m", "cascade_cli"]
SAMPLES = 3
BOOK_FIELDS = {"author": "the book's author", "publisher": "the publisher", "isbn_13": "the 13-digit ISBN"}
"""For rows that describe none."""
FIELD_COLUMNS = ("right", "wrong", "unverified, right", "unverified, wrong", "unwritten")
COLUMNS = (*FIELD_COLUMNS, "calls", "seconds", "values", "values right", "values wrong")
_USAGE = re.compile(r"(\d+) model calls?, [\d,]+ tokens?, ([\d.]+) seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--sites", nargs="+", default=[""], help="only the sites with one of these words")
    parser.add_argument("--stand-in", action="store_true", help="ask a stand-in that knows the labels")
    args, flags = parser.parse_known_args()
    flags += [] if args.stand_in or any(flag.startswith("--model") for flag in flags) else ["--llm", "never"]
    sites = defaultdict(list)
    for row in labelled_pages(args.sets):
        if any(word in row["site"] for word in args.sites):
            sites[row["site"]].append(row)
    print(f"| site | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    total = Counter[str]()
    for site, rows in sites.items():
        served = stand_in(rows[:SAMPLES]) if args.stand_in else nullcontext()
        with tempfile.TemporaryDirectory() as folder, served as url:
            counts = measure(rows, Path(folder), [*flags, "--llm=auto", f"--llm-url={url}"] if url else flags)
        total += counts
        print(f"| {site} | {' | '.join(str(counts[column]) for column in COLUMNS)} |", flush=True)
    print(f"| all | {' | '.join(str(total[column]) for column in COLUMNS)} |")


def measure(rows: Sequence[Row], folder: Path, flags: Sequence[str]) -> Counter[str]:
    """A field is right if most of the values that it gives are. `values` counts the labelled ones."""
    fields, others = rows[0].get("fields", BOOK_FIELDS), rows[SAMPLES:]
    described = [f"--field={name}={about}" for name, about in fields.items()]
    listed = write_list(rows[:SAMPLES], folder / "samples.jsonl")
    shown = run(folder, "genmap", "--pages", listed, f"--kind={rows[0]['kind']}", *described, *flags)
    usage = _USAGE.search(shown)
    counts = Counter({"calls": int(usage[1]), "seconds": round(float(usage[2]))} if usage else {})
    maps = [
        json.loads(path.read_bytes())
        for path in folder.glob("maps/*.json")
        if "fingerprints" not in path.name
    ]
    template = maps[0]["templates"][0] if maps else {}
    listed = write_list(others, folder / "others.jsonl")
    lines = run(folder, "crawl", listed, "--frozen", "--llm", "never", "--min-confidence", "0").splitlines()
    extras = {record["url"]: record["extra"] for record in map(json.loads, lines)}
    for name in fields:
        labelled = [row for row in others if name in row["truth"]]
        given = ((extras.get(row["url"], {}).get(name), row["truth"][name]) for row in labelled)
        marks = Counter(is_right(value, truth) for value, truth in given if value is not None)
        verdict = "right" if marks[True] > marks[False] else "wrong"
        if name not in template.get("extra", {}):
            verdict = "unwritten"
        elif f"extra.{name}" in template.get("unverified", ()):
            verdict = f"unverified, {verdict}"
        counts[verdict] += 1
        counts["values"] += sum(bool(row["truth"][name]) for row in labelled)
        counts.update({"values right": marks[True], "values wrong": marks[False]})
        if verdict != "right" or marks[False]:
            print(
                f"{rows[0]['site']}: {name}: {verdict}: {template.get('extra', {}).get(name)}",
                file=sys.stderr,
            )
    return counts


def is_right(value: str | list[str], truth: Sequence[str]) -> bool:
    """Of a list, the first entry counts. Case, spacing and an ISBN's hyphens do not."""
    first = value[0] if isinstance(value, list) else value
    return _plain(first) in map(_plain, truth)


def _plain(text: str) -> str:
    return re.sub(r"[\s-]", "", text).casefold()


def write_list(rows: Sequence[Row], path: Path) -> str:
    lines = (json.dumps({"url": row["url"], "file": row["file"]}) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")
    return str(path)


def run(folder: Path, *args: str) -> str:
    return subprocess.run(
        [*CASCADE, *args], cwd=folder, capture_output=True, encoding="utf-8", check=False
    ).stdout


if __name__ == "__main__":
    main()
