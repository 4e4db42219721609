"""Where a page's CPU time goes, stage by stage, in bare lxml parses of the same bytes.

    python benchmarks/stages.py CORPUS/wild --mapped CORPUS/sites/*

A page keeps what each stage found, so the stages are run in turn and none is counted twice.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lxml.html
from speed import SAMPLES, Saved, forget_texts, learned, rows_in, saved, seconds

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.extract import extract_page
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis

STAGES: dict[str, Callable[[Analysis, Map | None], object]] = {
    "decode and parse": lambda page, _: page.root,
    "walk the text": lambda page, _: page.view.runs,
    "read the markup": lambda page, _: page.embedded.markup.claims,
    "find the title and region": lambda page, _: page.view.box,
    "judge the amounts near it": lambda page, _: page.view.near_tags,
    "the rest of the record": lambda page, map: extract_page(page, map, Thresholds())[0].outcome.to_dict(),
}
FREEING = "free the tree"


def spent_on(pages: list[tuple[Saved, Map | None]]) -> dict[str, float]:
    forget_texts()
    spent: dict[str, float] = Counter()
    for (url, body), map in pages:
        spent["bare"] += seconds(partial(lxml.html.fromstring, body))
        page = Analysis(Document(url, body, url))
        for name, stage in STAGES.items():
            spent[name] += seconds(partial(stage, page, map))
        held = [page]
        del page
        spent[FREEING] += seconds(held.clear)
    return spent


def report(label: str, pages: list[tuple[Saved, Map | None]]) -> None:
    spent_on(pages)  # compiles the patterns
    spent = spent_on(pages)
    print(f"{label}: {len(pages)} pages, a bare parse takes {1000 * spent['bare'] / len(pages):.1f} ms")
    for name in (*STAGES, FREEING):
        print(f"  {name:<28}{spent[name] / spent['bare']:5.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="pages to read with no map")
    parser.add_argument("--mapped", nargs="+", type=Path, default=[], help="shops to read with a map")
    args = parser.parse_args()
    if args.folders:
        report("no map", [(saved(row), None) for folder in args.folders for row in rows_in(folder)])
    if args.mapped:
        shops = [(rows, learned(rows[:SAMPLES])) for rows in map(rows_in, args.mapped)]
        report("with a map", [(saved(row), made) for rows, made in shops if made for row in rows[SAMPLES:]])


if __name__ == "__main__":
    main()
