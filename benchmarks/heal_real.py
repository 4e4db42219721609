"""Heal a real change through the command: genmap on a shop's pages from before it, heal on those from after.

    python benchmarks/heal_real.py CORPUS/redesigns

Each host is tried with genmap's own map, and with its price pinned to the classes of the old page's element.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

from redesign_cases import Product

from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.urls import host_of


def cascade(folder: Path, command: str, rows: list[dict], *flags: str) -> subprocess.CompletedProcess[str]:
    listed = "".join(json.dumps({"url": row["url"], "file": row["file"]}) + "\n" for row in rows)
    arguments = [command, *(["-"] if command == "crawl" else ["--pages", "-"]), "--llm", "never", *flags]
    program = [sys.executable, "-m", "cascade_cli", *arguments]
    return subprocess.run(program, input=listed, cwd=folder, capture_output=True, text=True, check=False)


def right(folder: Path, rows: list[dict]) -> int:
    """How many pages get their labelled price from the map."""
    records = map(json.loads, cascade(folder, "crawl", rows, "--frozen").stdout.splitlines())
    prices = {each["url"]: each["price"] for each in records if each["source"] == "map"}
    return sum(prices.get(row["url"]) in map(float, row["truth"]["price"]) for row in rows)


def classes_of_price(row: dict) -> str:
    document = Document(row["url"], gzip.decompress(Path(row["file"]).read_bytes()), row["url"])
    shown = Product(document, frozenset(map(Decimal, row["truth"]["price"]))).shown(Analysis(document))
    assert shown
    return "".join(f'[class~="{name}"]' for name in shown.nodes[0].get("class", "").split())


def try_host(host: str, before: list[dict], after: list[dict], *, pinned: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if pinned:
            (folder / "maps").mkdir()
            written = {"name": "h1", "price": classes_of_price(before[-1])}
            (folder / "maps" / f"{host}.json").write_text(json.dumps(written))
        cascade(folder, "heal" if pinned else "genmap", before[-1:] if pinned else before)
        unhealed, healed = right(folder, after), cascade(folder, "heal", after)
        kind = "pinned" if pinned else "genmap"
        print(
            f"{host}, {kind}: {unhealed} of {len(after)} right before heal and {right(folder, after)} after"
        )
        print("".join(f"    {line[:200]}\n" for line in (healed.stdout + healed.stderr).splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("redesigns", type=Path)
    hosts: dict[str, dict[str, list[dict]]] = defaultdict(lambda: defaultdict(list))
    for truth in sorted(parser.parse_args().redesigns.resolve().glob("*/truth.jsonl")):
        for row in map(json.loads, truth.read_text(encoding="utf-8").splitlines()):
            hosts[str(host_of(row["url"]))][row["version"]].append(
                row | {"file": str(truth.parent / row["file"])}
            )
    for host, sides in hosts.items():
        for pinned in (False, True):
            try_host(host, sides["before"], sides["after"], pinned=pinned)


if __name__ == "__main__":
    main()
