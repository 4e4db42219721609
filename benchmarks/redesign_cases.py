"""The shops of a corpus, each split into pages to learn from and other products to redesign."""

import copy
import gzip
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from lxml import etree
from redesign_pages import Shown, strip_embedded

from cascade_cli.core.judge import ranked_tags
from cascade_cli.core.page import Document, Element, Page
from cascade_cli.core.view import view_of

LEARNED_FROM = 3


@dataclass(frozen=True)
class Product:
    document: Document
    prices: frozenset[Decimal]
    """Every value that the labels accept."""
    name: str = ""

    def shown(self, page: Page) -> Shown | None:
        """Where the labelled price stands. The label picks the amounts; the reader only lists them."""
        amounts = [each for each in ranked_tags(page) if each.value in self.prices]
        if not amounts:
            return None
        runs, value = view_of(page).runs, amounts[0].value
        whole, _, cents = f"{value:.2f}".partition(".")
        written = re.compile(rf"(?<![\d.,]){'[.,  ]?'.join(whole)}[.,]{cents}(?!\d)")
        mentions = [runs.holder(index) for index, text in enumerate(runs.texts) if written.search(text)]
        return Shown(value, list(dict.fromkeys([*(each.node for each in amounts), *mentions])))

    def changed(self, change: Callable[[Element, Shown], None]) -> "Product":
        page = Page(self.document)
        shown = self.shown(page)
        assert shown
        change(page.root, shown)
        return replace(self, document=_saved(page.root, self.document))


@dataclass(frozen=True)
class Shop:
    name: str
    embedded: bool
    learned_from: list[Product]
    others: list[Product]


def shops(folder: Path, most_others: int, only: str = "") -> Iterator[Shop]:
    """Each shop with its embedded data and without. A page that shows no labelled price is left out."""
    for truth in sorted(folder.glob(f"*{only}*/truth.jsonl" if only else "*/truth.jsonl")):
        rows = [json.loads(line) for line in truth.read_text(encoding="utf-8").splitlines()]
        products = []
        for row in (row for row in rows if row["truth"].get("price")):
            body = gzip.decompress((truth.parent / row["file"]).read_bytes())
            prices = frozenset(map(Decimal, row["truth"]["price"]))
            product = Product(Document(row["url"], body, row["url"]), prices, row["truth"]["name"][0])
            if product.shown(Page(_bare(product).document)):
                products.append(product)
            if len(products) == LEARNED_FROM + most_others:
                break
        for embedded, pages in ((True, products), (False, [*map(_bare, products)])):
            yield Shop(truth.parent.name, embedded, pages[:LEARNED_FROM], pages[LEARNED_FROM:])


def _bare(product: Product) -> Product:
    root = copy.deepcopy(Page(product.document).root)
    strip_embedded(root)
    return replace(product, document=_saved(root, product.document))


def _saved(root: Element, was: Document) -> Document:
    body = etree.tostring(root, method="html", encoding="utf-8")
    return Document(was.url, body, was.final_url, "text/html; charset=utf-8")
