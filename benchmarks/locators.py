"""Whether drafted selectors point at the price: each is run by plain parsel on the shop's other pages.

    python benchmarks/locators.py CORPUS/sites/* [--half held-out] [--show]

A map is drafted from a shop's first three priced pages, or two if it has only three or four. A page is *short* if
the first alternative that matches has at most 40 characters and the labelled price as its only amount.
"""

import argparse
import logging
from collections import Counter, defaultdict
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from labels import Row, html_of, labelled_pages
from parsel import Selector
from redesign_cases import is_held_out

from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import Refused
from cascade_cli.core.maps import Map, describe
from cascade_cli.core.page import Document, Page
from cascade_cli.core.values import find_amounts, machine_price
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.model.settings import ModelSettings

LONGEST = 40
MOST_PAGES = 23


def drafted(site: str, rows: list[Row]) -> Map:
    store = MemoryStore()
    with suppress(Refused):
        Genmap(store, ModelSettings("never"), {}).run(site, list(map(document_of, rows)), {})
    return store.get(site) or Map(site)


def document_of(row: Row) -> Document:
    return Document(row["url"], html_of(row), row["url"])


def text_by(page: Selector, locator: Locator) -> str:
    """Empty for a locator that is more than a selector, such as a label or a path into embedded data."""
    if locator.label or locator.regex or not (locator.css or locator.xpath):
        return ""
    for found in page.css(locator.css) if locator.css else page.xpath(locator.xpath or ""):
        if isinstance(found.root, str):
            return " ".join(found.root.split())
        return (
            found.attrib.get(locator.attr, "") if locator.attr else found.xpath("normalize-space()").get("")
        )
    return ""


def verdict(row: Row, locators: list[Locator]) -> tuple[str, str]:
    page = Selector(Page(document_of(row)).text)
    text = next(
        filter(None, (text_by(page, each) for locator in locators for each in locator.alternatives)), ""
    )
    amounts = find_amounts(text)
    read = {amount.value for amount in amounts if amount.sign} or {amount.value for amount in amounts}
    true = set(map(Decimal, row["truth"]["price"]))
    is_price = machine_price(text) in true or (read and read <= true)
    return "nothing" if not text else "short" if is_price and len(text) <= LONGEST else "other", text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+", help="folders with a truth.jsonl")
    parser.add_argument("--half", choices=("tuned", "held-out"), help="one half of the shops")
    parser.add_argument("--show", action="store_true", help="list each shop's selectors and misses")
    options = parser.parse_args()
    logging.disable()
    sites = defaultdict(list)
    for row in labelled_pages(options.sets):
        if row["truth"].get("price") and options.half != (
            "tuned" if is_held_out(row["site"]) else "held-out"
        ):
            sites[row["site"]].append(row)
    total = Counter[str]()
    for site, rows in ((site, rows) for site, rows in sites.items() if len(rows) > 2):
        split = 3 if len(rows) > 4 else 2
        templates = drafted(site, rows[:split]).templates
        locators = [each.locators["price"] for each in templates if "price" in each.locators]
        found = [verdict(row, locators) for row in rows[split:MOST_PAGES]]
        total.update(name for name, _ in found)
        if options.show:
            missed = [text[:60] for name, text in found if name != "short"]
            names = [describe(each.locators["name"]) for each in templates]
            print(
                f"{site}: {len(found) - len(missed)} of {len(found)}",
                *map(describe, locators),
                names,
                missed[:2],
            )
    print(", ".join(f"{name} {count} ({count / total.total():.0%})" for name, count in total.most_common()))


if __name__ == "__main__":
    main()
