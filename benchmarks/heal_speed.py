"""CPU time of one heal against Scrapling's relocation over the whole page, on the same parsed pages.

    python benchmarks/heal_speed.py CORPUS/modern CORPUS/zyte

A price's locator is drafted on a page, and broken by renaming every class and id. Three parts are timed:
*relocating* the fingerprint, which is all that Scrapling does; the *repair*, which also drafts a selector, audits it
and takes its fingerprint; and the *whole* heal, which first reads the page and finds the drift, as a crawl has done
before it repairs. Only pages that are healed count.
"""

import argparse
import gc
import gzip
import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from redesign_cases import Product, Shop
from redesign_pages import rename
from redesigns import scrapling_fingerprint
from scrapling.parser import Selector

from cascade_cli.core.maps import Template
from cascade_cli.core.maps.check import check_template
from cascade_cli.core.maps.fingerprints import read_fingerprint
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.learn.draft.fields import draft_field, examples_of, note_for
from cascade_cli.learn.heal.relocate import relocate
from cascade_cli.learn.heal.repair import heal_template
from cascade_cli.learn.samples import Sample


def products(folder: Path, step: int) -> Iterator[Product]:
    rows = map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines())
    for row in [row for row in rows if row["truth"].get("price")][::step]:
        document = Document(row["url"], gzip.decompress((folder / row["file"]).read_bytes()), row["url"])
        yield Product(document, frozenset(map(Decimal, row["truth"]["price"])))


def timings(product: Product) -> dict[str, float]:
    samples = [Sample(Analysis(product.document))]
    locator = draft_field("price", examples_of("price", samples), samples).locator
    if not (locator and locator.css and product.shown(samples[0].page)):
        return {}
    note = note_for("price", locator, samples, "draft")
    template, known = Template("product", {}).with_notes({"price": note}), read_fingerprint(note)
    changed, theirs = product.changed(rename).document, scrapling_fingerprint(Shop("", "", [product], []))
    if not (known and heal_template(template, [Sample(Analysis(changed))]).repairs):  # this also warms up
        return {}
    fresh, read, other, plain = (parsed(changed) for _ in range(4))
    check_template(read, template)
    return {
        "pages": 1,
        "Scrapling": milliseconds(lambda: Selector(root=plain.root).relocate(theirs)),
        "relocating": milliseconds(lambda: relocate(template, ["price"], [Sample(other)])),
        "repair": milliseconds(lambda: heal_template(template, [Sample(read)])),
        "whole": milliseconds(lambda: heal_template(template, [Sample(fresh)])),
    }


def parsed(document: Document) -> Analysis:
    page = Analysis(document)
    _ = page.root
    return page


def milliseconds(job: Callable[[], object]) -> float:
    gc.collect()  # the garbage of one timing must not be charged to the next
    started = time.process_time()
    job()
    return 1000 * (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--step", type=int, default=2, help="take one page in this many")
    options = parser.parse_args()
    logging.disable()
    total: Counter[str] = Counter()
    for folder in options.sets:
        for product in products(folder, options.step):
            with suppress(ValueError):  # Scrapling fails on a page with an attribute such as {{name}}
                total.update(timings(product))
    pages = total.pop("pages")
    print(f"{pages} pages")
    for part, spent in total.items():
        print(f"{part:12}{spent / pages:6.1f} ms {total['Scrapling'] / spent:6.1f}x")


if __name__ == "__main__":
    main()
