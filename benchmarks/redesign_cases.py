"""The shops of a corpus, each split into pages to learn from and other products to redesign."""

import copy
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from lxml import etree
from redesign_pages import Shown, flatten_headings, strip_embedded

from cascade_cli.core.page import Document, Element
from cascade_cli.core.pipeline import Analysis

LEARNED_FROM = 3
FEWEST_OTHERS = 2


@dataclass(frozen=True)
class Product:
    document: Document
    prices: frozenset[Decimal]
    """Every value that the labels accept."""
    name: str = ""

    def shown(self, page: Analysis) -> Shown | None:
        """Where the labelled price stands. The label picks the amounts; the reader only lists them."""
        amounts = [each for each in page.ranked_tags if each.value in self.prices]
        if not amounts:
            return None
        runs, value = page.view.runs, amounts[0].value
        whole, _, cents = f"{value:.2f}".partition(".")
        written = re.compile(rf"(?<![\d.,]){'[.,  ]?'.join(whole)}[.,]{cents}(?!\d)")
        mentions = [runs.holder(index) for index, text in enumerate(runs.texts) if written.search(text)]
        return Shown(value, list(dict.fromkeys([*(each.node for each in amounts), *mentions])))

    def changed(self, change: Callable[[Element, Shown], None]) -> "Product":
        page = Analysis(self.document)
        shown = self.shown(page)
        assert shown
        change(page.root, shown)
        return replace(self, document=_saved(page.root, self.document))


@dataclass(frozen=True)
class Shop:
    name: str
    form: str
    learned_from: list[Product]
    others: list[Product]


def shops(
    folders: Sequence[Path], wanted: Callable[[str], bool], most_others: int, fewest_pages: int
) -> Iterator[Shop]:
    """Each shop with its embedded data, without, and without headings too.

    A page that shows no labelled price is left out. A small shop is learned from fewer pages, so that two are left.
    """
    for site, rows in _rows_by_site(folders).items():
        if len(rows) < fewest_pages or not wanted(site):
            continue
        priced = (
            product for product in map(_product, rows) if product.shown(Analysis(_bare(product).document))
        )
        products = list(islice(priced, LEARNED_FROM + most_others))
        if len(products) < fewest_pages:
            continue
        bare = [_bare(product) for product in products]
        plain = [product.changed(flatten_headings) for product in bare]
        split = min(LEARNED_FROM, len(products) - FEWEST_OTHERS)
        for form, pages in (("with data", products), ("no data", bare), ("no data or headings", plain)):
            yield Shop(site, form, pages[:split], pages[split:])


def is_held_out(site: str) -> bool:
    """Half of the shops, by their names alone. Healing is not to be tuned on them."""
    return sha256(site.encode()).digest()[0] % 2 == 1


def _rows_by_site(folders: Sequence[Path]) -> dict[str, list[dict[str, Any]]]:
    sites = defaultdict(list)
    for truth in (truth for folder in folders for truth in sorted(folder.rglob("truth.jsonl"))):
        for row in map(json.loads, truth.read_text(encoding="utf-8").splitlines()):
            if row["truth"].get("price"):
                sites[row.get("site", truth.parent.name)].append(row | {"file": truth.parent / row["file"]})
    return sites


def _product(row: dict[str, Any]) -> Product:
    document = Document(row["url"], gzip.decompress(row["file"].read_bytes()), row["url"])
    names = row["truth"].get("name") or [""]
    return Product(document, frozenset(map(Decimal, row["truth"]["price"])), names[0])


def _bare(product: Product) -> Product:
    root = copy.deepcopy(Analysis(product.document).root)
    strip_embedded(root)
    return replace(product, document=_saved(root, product.document))


def _saved(root: Element, was: Document) -> Document:
    body = etree.tostring(root, method="html", encoding="utf-8")
    return Document(was.url, body, was.final_url, "text/html; charset=utf-8")
