"""Redesign real shops' pages, heal with no model, and count the prices that come out.

    python benchmarks/redesigns.py CORPUS/sites [--scrapling] [--heal-from 1] [--errors]

A map is learned from three products. It is healed on the first few of the other products after the redesign,
and then reads all of those others. A price is *right* only if the map gave it, *wrong* if a record has any
other value than the label's, and otherwise *refused*. With the price removed, refusing is the right answer.
Scrapling is wrong whenever it returns an element that does not hold the price.
"""

import argparse
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from redesign_cases import Product, Shop, shops
from redesign_pages import REDESIGNS, REMOVALS
from scrapling.parser import Selector

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import Refused
from cascade_cli.core.extract import extract_document
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Page
from cascade_cli.core.record import Record
from cascade_cli.core.values import parse_field
from cascade_cli.core.view import price_text
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.heal import heal_map
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.model.settings import ModelSettings

VERDICTS = ("right", "refused", "wrong")


def learned_map(shop: Shop) -> Map:
    """By genmap. If its map misreads its own samples, it is told the first page's values, as Scrapling is."""
    first = shop.learned_from[0]
    for expected in ({}, {"name": first.name, "price": str(min(first.prices))}):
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
    page = Page(shop.learned_from[0].document)
    shown = shop.learned_from[0].shown(page)
    assert shown
    selector = Selector("<p></p>", adaptive=True, storage_args={"storage_file": ":memory:"})
    selector.save(shown.nodes[0], "price")
    return selector.retrieve("price")


def scrapling_verdict(known: dict[str, Any], product: Product) -> str:
    page = Page(product.document)
    found = Selector(root=page.root).relocate(known)
    if not found:
        return "refused"
    return _verdict(product, parse_field("price", price_text(found[0]), machine=False, page=page))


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
    return f"{title:32}" + "  ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--only", default="", help="the shops whose folder has this in its name")
    parser.add_argument("--others", type=int, default=7, help="the most products to score in a shop")
    parser.add_argument("--heal-from", type=int, default=3, help="how many of them heal is given")
    parser.add_argument(
        "--scrapling", action="store_true", help="count Scrapling's relocation alone too (slow)"
    )
    parser.add_argument(
        "--errors", action="store_true", help="list each case that is not all as it should be"
    )
    options = parser.parse_args()
    logging.disable()
    ours: dict[str, Counter[str]] = defaultdict(Counter)
    theirs: dict[str, Counter[str]] = defaultdict(Counter)
    for shop in (each for each in shops(options.sites, options.others, options.only) if each.others):
        map_, known = learned_map(shop), scrapling_fingerprint(shop)
        ours["before any redesign"].update(before := [_by_map(map_, each) for each in shop.others])
        if options.errors and set(before) != {"right"}:
            print(f"{shop.name}: before any redesign: {' '.join(before)}")
        for name, change in (REDESIGNS | REMOVALS).items():
            products = [each.changed(change) for each in shop.others]
            title = f"{name}, {'with' if shop.embedded else 'no'} data"
            verdicts = healed_verdicts(map_, products, options.heal_from)
            alone = [scrapling_verdict(known, each) for each in products if options.scrapling]
            for group in (title, "all redesigns" if name in REDESIGNS else "all removals"):
                ours[group].update(verdicts)
                theirs[group].update(alone)
            if options.errors and ("wrong" in verdicts or (name in REDESIGNS and "refused" in verdicts)):
                print(f"{shop.name}: {title}: {' '.join(verdicts)}", flush=True)
    header = "  ".join(f"{each:>11}" for each in VERDICTS)
    print(f"{'':32}{header}" + f"  {header}  (Scrapling alone)" * options.scrapling)
    for title in sorted(ours, key=lambda title: title.startswith("all")):
        print(_row(title, (ours[title], theirs[title])))


if __name__ == "__main__":
    main()
