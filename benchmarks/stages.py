"""Where a page's CPU time goes, stage by stage, in bare lxml parses of the same bytes.

    python benchmarks/stages.py CORPUS/wild

A page keeps what each stage found, so the stages are run in turn and none is counted twice.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lxml.html
from speed import Saved, forget_texts, products_in, seconds

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.extract import extract_page
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis

STAGES: dict[str, Callable[[Analysis], object]] = {
    "decode and parse": lambda page: page.root,
    "walk the text": lambda page: page.view.runs,
    "read the markup": lambda page: page.embedded.markup.claims,
    "find the title and region": lambda page: page.view.box,
    "judge the amounts near it": lambda page: page.view.near_tags,
    "the rest of the record": lambda page: extract_page(page, None, Thresholds())[0].outcome.to_dict(),
}
FREEING = "free the tree"


def spent_on(pages: list[Saved]) -> dict[str, float]:
    forget_texts()
    spent: dict[str, float] = Counter()
    for url, body in pages:
        spent["bare"] += seconds(partial(lxml.html.fromstring, body))
        page = Analysis(Document(url, body, url))
        for name, stage in STAGES.items():
            spent[name] += seconds(partial(stage, page))
        held = [page]
        del page
        spent[FREEING] += seconds(held.clear)
    return spent


def report(label: str, pages: list[Saved]) -> None:
    spent_on(pages)  # compiles the patterns
    spent = spent_on(pages)
    print(f"{label}: {len(pages)} pages, a bare parse takes {1000 * spent['bare'] / len(pages):.1f} ms")
    for name in (*STAGES, FREEING):
        print(f"  {name:<28}{spent[name] / spent['bare']:5.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    report("unknown layouts", products_in(parser.parse_args().folders))


if __name__ == "__main__":
    main()
