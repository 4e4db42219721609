"""Redesign real shops' pages, heal with no model, and count the prices that come out.

    python benchmarks/redesigns.py CORPUS/sites CORPUS/wild [--half held-out] [--scrapling] [--errors]

A map is learned from up to three products. It is healed on the first few of the other products after the redesign,
and then reads all of those others. A price is *right* only if the map gave it, *wrong* if a record has any
other value than the label's, and otherwise *refused*. With the price removed, refusing is the right answer,
and the pages are read before the heal too. Scrapling is wrong whenever its element does not hold the price.
"""

import argparse
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from redesign_cases import Product, Shop, is_held_out, shops
from redesign_pages import REDESIGNS, REMOVALS
from scrapling.parser import Selector

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import Refused
from cascade_cli.core.extract import extract_document
from cascade_cli.core.maps import Map
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import Record
from cascade_cli.core.values import parse_field
from cascade_cli.core.view import price_text
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.heal import heal_map
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.model.settings import ModelSettings

VERDICTS = ("right", "refused", "wrong")
UNCHANGED, UNHEALED = "before any redesign", "removed, before the heal"


def learned_map(shop: Shop) -> Map:
    """By genmap. If its map misreads its own samples, it is told the first page's values, as Scrapling is."""
    told = {"name": shop.learned_from[0].name, "price": str(min(shop.learned_from[0].prices))}
    for expected in ({}, {key: value for key, value in told.items() if value}):
        store = MemoryStore()
        with suppress(Refused):
            documents = [each.document for each in shop.learned_from]
            Genmap(store, ModelSettings("never"), {}).run(shop.name, documents, expected)
        map_ = store.get(shop.name) or Map(shop.name)
        if all(_by_map(map_, each) == "right" for each in shop.learned_from):
            break
    return map_


def healed_verdicts(map_: Map, products: Sequence[Product], heal_from: int) -> list[str]:
    healed = heal_map(map_, [each.document for each in products[:heal_from]], lambda: None)
    return [_by_map(map_ if healed.refusals else healed.map, each) for each in products]


def scrapling_fingerprint(shop: Shop) -> dict[str, Any]:
    """Of the element that holds the labelled price on the first page, saved by Scrapling itself."""
    page = Analysis(shop.learned_from[0].document)
    shown = shop.learned_from[0].shown(page)
    assert shown
    selector = Selector("<p></p>", adaptive=True, storage_args={"storage_file": ":memory:"})
    selector.save(shown.nodes[0], "price")
    return selector.retrieve("price")


def scrapling_verdict(known: dict[str, Any], product: Product) -> str:
    page = Analysis(product.document)
    found = Selector(root=page.root).relocate(known)
    if not found:
        return "refused"
    return _verdict(product, parse_field("price", price_text(found[0]), machine=False, page=page.parsed))


def _by_map(map_: Map, product: Product) -> str:
    outcome = extract_document(product.document, map_, Thresholds()).outcome
    if not isinstance(outcome, Record) or outcome.price is None:
        return "refused"
    verdict = _verdict(product, outcome.price)
    return verdict if verdict == "wrong" or outcome.source == "map" else "refused"


def _verdict(product: Product, price: Decimal | None) -> str:
    return "right" if price in product.prices else "wrong"


def _row(title: str, tallies: Sequence[Counter[str]]) -> str:
    cells = (f"{each[v]:4} {each[v] / each.total():6.1%}" for each in tallies if each for v in VERDICTS)
    return f"{title:36}" + "  ".join(cells)


def _cases(shop: Shop, heal_from: int) -> Iterator[tuple[str, list[Product], list[str]]]:
    """Each change's name, its pages and their verdicts."""
    map_ = learned_map(shop)
    yield UNCHANGED, shop.others, [_by_map(map_, product) for product in shop.others]
    for name, change in (REDESIGNS | REMOVALS).items():
        products = [product.changed(change) for product in shop.others]
        yield name, products, healed_verdicts(map_, products, heal_from)
        if name in REMOVALS:
            yield UNHEALED, products, [_by_map(map_, product) for product in products]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+", help="folders with a truth.jsonl, at any depth")
    parser.add_argument("--only", default="", help="the shops that have this in their name")
    parser.add_argument("--half", choices=("tuned", "held-out"), help="one half of the shops")
    parser.add_argument("--fewest", type=int, default=4, help="the fewest pages that a shop must have")
    parser.add_argument("--others", type=int, default=7, help="the most products to score in a shop")
    parser.add_argument("--heal-from", type=int, default=3, help="how many of them heal is given")
    parser.add_argument("--scrapling", action="store_true", help="count Scrapling alone too (slow)")
    parser.add_argument("--errors", action="store_true", help="list each case that is not all right")
    return parser.parse_args()


def main() -> None:
    options = _options()
    logging.disable()

    def is_wanted(site: str) -> bool:
        return options.only in site and options.half in (None, "held-out" if is_held_out(site) else "tuned")

    ours: dict[str, Counter[str]] = defaultdict(Counter)
    theirs: dict[str, Counter[str]] = defaultdict(Counter)
    for shop in shops(options.sets, is_wanted, options.others, options.fewest):
        known = scrapling_fingerprint(shop) if options.scrapling else None
        for name, products, verdicts in _cases(shop, options.heal_from):
            is_removal = name in (*REMOVALS, UNHEALED)
            totals = ["all removals"] if is_removal else [f"all redesigns, {shop.form}", "all redesigns"]
            alone = [scrapling_verdict(known, product) for product in products] if known else []
            for title in [name] if name == UNCHANGED else [name, *totals]:
                ours[title].update(verdicts)
                theirs[title].update(alone)
            if options.errors and ("wrong" in verdicts or ("refused" in verdicts and not is_removal)):
                print(f"{shop.name}, {shop.form}: {name}: {' '.join(verdicts)}", flush=True)
    header = "  ".join(f"{verdict:>11}" for verdict in VERDICTS)
    print(f"{'':36}{header}" + f"  {header}  (Scrapling alone)" * options.scrapling)
    for title in [title for title in ours if "all" not in title] + sorted(t for t in ours if "all" in t):
        print(_row(title, (ours[title], theirs[title])))


if __name__ == "__main__":
    main()
