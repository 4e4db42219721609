"""Labelled pages, and the altered copies of them that teach the judge to read with less help."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from lxml import etree

from cascade_cli.core.page import Document, Element
from cascade_cli.core.pipeline import Analysis

SERVED, BARE, RENAMED, DELETED = (
    "as served",
    "data stripped",
    "stripped and renamed",
    "stripped, price deleted",
)
MOST_PAGES_OF_A_SHOP = 12
_DATA_ATTRIBUTE = re.compile(r"data-.*|item(?:prop|scope|type|ref|id)|content|property|typeof|vocab")


@dataclass(frozen=True)
class Example:
    name: str
    shop: str
    folder: str
    url: str
    body: bytes = field(repr=False)
    is_product: bool = True
    truth: dict[str, list[str]] = field(default_factory=dict)
    copy: str = SERVED
    row: dict[str, Any] = field(default_factory=dict, repr=False)

    def page(self) -> Analysis:
        return Analysis(Document(self.url, self.body, self.url))

    def amounts(self, name: str) -> set[Decimal]:
        return set(map(Decimal, self.truth.get(name, ())))


def labelled(folders: Iterable[Path]) -> Iterator[Example]:
    """The pages of each folder's truth.jsonl. Walls are left out, since rules find them."""
    for folder in folders:
        seen: Counter[str] = Counter()
        for line in (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines():
            row = json.loads(line)
            shop, kind = (
                row.get("site") or Analysis(Document(None, b"", row["url"])).host,
                row.get("kind", "product"),
            )
            seen[shop] += 1
            is_spare = len(seen) == 1 and seen[shop] > MOST_PAGES_OF_A_SHOP  # a folder that holds one shop
            if kind in ("product", "not_product") and not is_spare:
                body = (folder / row["file"]).read_bytes()
                body = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
                name = row.get("id", row["file"])
                yield Example(
                    name, shop, folder.name, row["url"], body, kind == "product", row["truth"], row=row
                )


def shop_fold(shop: str, folds: int) -> int:
    """A shop's national sites share their templates, so they go by the longest part of the name."""
    return zlib.crc32(max(re.split(r"[.-]", shop), key=len).encode()) % folds


def with_copies(example: Example) -> Iterator[Example]:
    """The page, then its copies. One whose price was only in its data has no price left, like a deleted one."""
    yield example
    root = example.page().root
    _strip_data(root)
    bare = replace(example, body=_html(root), copy=BARE)
    if not example.is_product or not example.truth.get("price"):
        yield bare
        return
    prices, coin = example.amounts("price"), zlib.crc32(example.name.encode())
    page = bare.page()
    if _has_in_text(page, prices):
        yield bare
        _rename(root)
        yield replace(example, body=_html(root), copy=RENAMED)
    _delete(page, prices, whole_elements=bool(coin & 1))
    if coin % 3 == 0:
        _rename(page.root)
    yield replace(example, body=_html(page.root), copy=DELETED, truth=example.truth | {"price": []})


def _html(root: Element) -> bytes:
    return etree.tostring(root, method="html", encoding="utf-8")


def _strip_data(root: Element) -> None:
    etree.strip_elements(root, "script", "meta", with_tail=False)
    for node in root.iter():
        for name in [name for name in node.attrib if _DATA_ATTRIBUTE.fullmatch(str(name))]:
            del node.attrib[name]


def _rename(root: Element) -> None:
    for node in root.iter():
        for name in ("class", "id"):
            if value := node.get(name):
                node.set(name, " ".join(f"x{zlib.crc32(word.encode()):x}" for word in value.split()))


def _spelling(prices: set[Decimal]) -> re.Pattern[str]:
    """Any of these prices, with any marks between its digits. It owes nothing to cascade's own parsers."""
    forms = []
    for price in prices:
        whole, _, cents = f"{price:.2f}".partition(".")
        ending = (
            r"(?:[.,]00?)?"
            if cents == "00"
            else rf"[.,]{cents[0]}(?:{cents[1]}){'?' if cents[1] == '0' else ''}"
        )
        forms.append(r"[.,'\s]?".join(whole) + ending)
    return re.compile(rf"(?<![\d.,])(?:{'|'.join(forms)})(?![.,]?\d)")


def _has_in_text(page: Analysis, prices: set[Decimal]) -> bool:
    """In one short text, or split over several in a way that cascade joins."""
    view, spelling = page.view, _spelling(prices)
    runs = view.runs
    if any(amount.value in prices for amount in view.amounts.within(range(len(runs)))):
        return True
    return any(len(text) < 40 and spelling.search(text) for text in runs.texts) and min(prices) > 9


def _delete(page: Analysis, prices: set[Decimal], *, whole_elements: bool) -> None:
    view, spelling = page.view, _spelling(prices)
    for amount in list(view.amounts.within(range(len(view.runs)))):
        is_alone = view.runs.span(amount.node) == amount.span and amount.first and amount.last
        if amount.value in prices and (is_alone or len(amount.span) > 1):
            amount.node.text = None
            amount.node[:] = []
            if whole_elements:
                amount.node.attrib.clear()
    for node in page.root.iter():
        for part in ("text", "tail"):
            if (text := getattr(node, part)) and spelling.search(text) and node.tag != "style":
                setattr(node, part, "".join(filter(str.isprintable, spelling.sub("", text))))
