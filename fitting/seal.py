"""Split labelled sets by shop into an open part, and a sealed third that is only ever scored.

    python -m fitting.seal FOLDER... -o DIR        writes DIR/open and DIR/sealed

A shop is sealed if the SHA-256 of its name, as an integer, is divisible by 3. One with a long series of pages stays
open, since it would outweigh the others.
"""

import argparse
import json
from collections import Counter
from hashlib import sha256
from pathlib import Path

LONG_SERIES = 9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    rows = [
        row | {"file": str((folder / row["file"]).resolve())}
        for folder in args.folders
        for row in map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines())
    ]
    pages = Counter(row["site"] for row in rows)
    thirds = {shop for shop in pages if int(sha256(shop.encode()).hexdigest(), 16) % 3 == 0}
    sealed = {shop for shop in thirds if pages[shop] < LONG_SERIES}
    for name, is_sealed in (("open", False), ("sealed", True)):
        lines = (json.dumps(row) + "\n" for row in rows if (row["site"] in sealed) == is_sealed)
        (args.output / name).mkdir(parents=True, exist_ok=True)
        (args.output / name / "truth.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
