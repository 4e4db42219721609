"""Converted maps: genmap on three pages a shop, then the parsel module and the Crawl4AI schema on the others.

    python benchmarks/converted.py SET...

A SET is a folder with a truth.jsonl. A price is right if its text is short and every number in it is the label's.
Crawl4AI is left out unless it is installed.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from labels import html_of, labelled_pages

from cascade_cli.convert import convert
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document, Page
from cascade_cli.core.values import find_amounts, parse_price
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.model.settings import ModelSettings

SAMPLES = 3
SHORT = 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    sites = defaultdict(list)
    for row in labelled_pages(parser.parse_args().sets):
        sites[row["site"]].append((row["truth"].get("price"), Document(row["url"], html_of(row))))
    counts = defaultdict[str, Counter[str]](Counter)
    for site, pages in sites.items():
        if not (priced := [(truth, page) for truth, page in pages[SAMPLES:] if truth]):
            continue
        store = MemoryStore()
        Genmap(store, ModelSettings("never"), {}).run(site, [page for _, page in pages[:SAMPLES]], {})
        for target, parse in parsers(store.get(site) or Map(site)):
            for truth, page in priced:
                text = parse(Page(page).source.decode()).get("price")
                counts[target][mark := grade(text, truth)] += 1
                if mark != "right":
                    print(f"{site}: {target}: {mark}: {str(text)[:80]!r} for {truth[0]}", file=sys.stderr)
    for target, marks in counts.items():
        print(target, dict(marks))


def parsers(map: Map) -> Iterator[tuple[str, Callable[[str], dict[str, Any]]]]:
    names: dict[str, Any] = {}
    exec(convert(map.templates, "parsel").text, names)
    yield "parsel", names.get("parse", lambda _: {})
    if find_spec("crawl4ai") and map.templates:
        strategy = __import__("crawl4ai").JsonCssExtractionStrategy(
            json.loads(convert(map.templates, "crawl4ai").text)
        )
        yield "crawl4ai", lambda html: next(iter(strategy.extract("", html)), {})


def grade(text: str | None, truth: list[str]) -> str:
    if not text:
        return "absent"
    amounts = {amount.value for amount in find_amounts(text)} or {parse_price(text)}
    return "right" if len(text) <= SHORT and amounts <= set(map(Decimal, truth)) else "other text"


if __name__ == "__main__":
    main()
