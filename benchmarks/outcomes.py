"""Record the outcome of every labelled page, and show what changed between two recordings or commits.

    python benchmarks/outcomes.py record SET... -o before.jsonl [--maps DIR]
    python benchmarks/outcomes.py compare before.jsonl after.jsonl
    python benchmarks/outcomes.py compare before.jsonl . --sets SET...     `.` is the code as it stands
    python benchmarks/outcomes.py compare 8e1e2bd HEAD --sets SET...

A set is a folder with a truth.jsonl. Pages go through the public `extract`, so any commit can be recorded.
`compare` takes the pages that both sides have, and exits 1 if a change is worse by the labels.
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

from labels import Row, direction_of, grade, html_of, labelled_pages, rank, read_jsonl

PROJECT = Path(__file__).resolve().parent.parent
BOOKKEEPING = ("_meta", "confidence", "source")


def recorded(sets: list[Path], maps: Path | None) -> Iterator[Row]:
    """Each labelled row with its `outcome`."""
    from cascade_cli import extract

    for row in labelled_pages(sets):
        host = (urlsplit(row["url"]).hostname or "").removeprefix("www.")
        path = maps / f"{host}.json" if maps else None
        outcome = extract(html_of(row), url=row["url"], map=path if path and path.exists() else None)
        labels = {key: value for key, value in row.items() if key not in ("source", "listing")}
        yield labels | {"outcome": outcome.to_dict()}


def recording_of(side: str, sets: list[Path], maps: Path | None) -> list[Row]:
    """The rows of a recording's file, of the code as it stands (`.`) or of a commit."""
    if Path(side).is_file():
        return read_jsonl(Path(side))
    if not sets:
        raise SystemExit(f"{side} is no recording. To record a commit, give --sets.")
    if side == ".":
        return json.loads(json.dumps(list(recorded(sets, maps))))
    archive = subprocess.run(["git", "archive", side, "cascade_cli"], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"{side} is neither a recording nor a commit.")
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(scratch, filter="data")
        output = Path(scratch, "outcomes.jsonl")
        command = [
            sys.executable,
            __file__,
            "record",
            *sets,
            "-o",
            output,
            *(["--maps", maps] if maps else []),
        ]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": scratch}, check=True)
        return read_jsonl(output)


def changes(before: Row, after: Row, *, bookkeeping: bool) -> Iterator[tuple[str, str, str]]:
    """For each thing that changed on a page: better, worse or unlabelled, the field, and the two values."""
    old, new = _delivered(before), _delivered(after)
    if _status(before) != _status(after):
        grades = [sum(rank(after, field, record) for field in ("name", "price")) for record in (old, new)]
        shown = f"{_status(before)} -> {_status(after)}: {after['outcome'].get('reason', '')[:100]}"
        yield direction_of(*grades), "status", shown
    fields = (old.keys() | new.keys()) if old and new else {"price"}
    for field in sorted(fields - (set() if bookkeeping else set(BOOKKEEPING))):
        was, now = (old or {}).get(field), (new or {}).get(field)
        if was != now:
            want = f", want {after['truth'][field]}" if field in after["truth"] else ""
            direction = direction_of(rank(after, field, old), rank(after, field, new))
            yield direction, field, f"{was!r:.70} -> {now!r:.70}{want:.80}"


def compare(before: list[Row], after: list[Row], *, bookkeeping: bool, unlabelled: bool) -> bool:
    """Print the changes, and return whether any is for the worse."""
    earlier = {(row["set"], row["id"]): row for row in before}
    pairs = [(earlier[key], row) for row in after if (key := (row["set"], row["id"])) in earlier]
    found = sorted(
        (direction, field, f"{new['set']}/{new['id']}", shown)
        for old, new in pairs
        for direction, field, shown in changes(old, new, bookkeeping=bookkeeping)
    )
    for direction, field, page, shown in found:
        if unlabelled or direction != "unlabelled" or field in ("status", "price"):
            print(f"{direction:<10} {page}  {field}: {shown}")
    for (direction, field), count in Counter(change[:2] for change in found).items():
        print(f"{count:>5} {direction} {field}")
    for side, name in enumerate(("before", "after")):
        priced = [pair[side] for pair in pairs if (_delivered(pair[side]) or {}).get("price") is not None]
        prices = Counter(grade(row, "price", _delivered(row)) for row in priced)
        print(f"{name}: {prices['right']} right and {prices['wrong']} wrong prices")
    print(f"{len(found)} changes on {len(pairs)} pages")
    return any(direction == "worse" for direction, *_ in found)


def _delivered(row: Row) -> Row | None:
    return None if "status" in row["outcome"] else row["outcome"] | row["outcome"]["extra"]


def _status(row: Row) -> str:
    return row["outcome"].get("status", "record")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    record, differ = commands.add_parser("record"), commands.add_parser("compare")
    record.add_argument("sets", nargs="+", type=Path)
    record.add_argument("-o", "--output", type=Path, required=True)
    differ.add_argument("before")
    differ.add_argument("after")
    differ.add_argument("--sets", nargs="+", type=Path, default=[])
    differ.add_argument("--unlabelled", action="store_true", help="list changes that no label judges, too")
    differ.add_argument("--meta", action="store_true", help="count confidence, source and _meta as changes")
    for command in (record, differ):
        command.add_argument("--maps", type=Path, help="a folder of maps, which is only read")
    args = parser.parse_args()
    if args.command == "record":
        with args.output.open("w", encoding="utf-8") as output:
            output.writelines(json.dumps(row) + "\n" for row in recorded(args.sets, args.maps))
        return
    before, after = (recording_of(side, args.sets, args.maps) for side in (args.before, args.after))
    sys.exit(compare(before, after, bookkeeping=args.meta, unlabelled=args.unlabelled))


if __name__ == "__main__":
    main()
