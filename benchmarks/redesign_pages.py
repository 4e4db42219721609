"""Redesigns of a saved page, for the benchmarks of healing. Each changes a tree in place."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from hashlib import sha256

from lxml import etree
from lxml.html import fragment_fromstring

from cascade_cli.core.page import Element

_NEW_TAGS = {"div": "section", "p": "div", "span": "b", "b": "strong", "strong": "b", "font": "span"}
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")


@dataclass(frozen=True)
class Shown:
    """A page's true price, and the elements that show it, the main one first."""

    value: Decimal
    nodes: list[Element]


def rename(root: Element, price: Shown) -> None:
    """Every class and id, in the page's own style sheets too, as a new build of CSS modules does."""
    for node in root.iter():
        for name in ("class", "id"):
            if value := node.get(name):
                node.set(name, " ".join(map(_hashed, value.split())))
    for style in root.iter("style"):
        style.text = re.sub(r"(?<=[.#])[a-zA-Z_][\w-]*", lambda name: _hashed(name[0]), style.text or "")


def restructure(root: Element, price: Shown) -> None:
    """Wrappers around the title, the price and their nearest ancestors, and other tags everywhere."""
    for node in (*price.nodes[:1], *list(root.iter("h1"))[:1]):
        for each in (node, *list(node.iterancestors())[:3]):
            if each.tag not in ("html", "body", "td", "th", "tr", "tbody", "li"):
                wrapper = each.makeelement("div", {"class": "layout-slot"})
                wrapper.tail, each.tail = each.tail, None
                each.addprevious(wrapper)
                wrapper.append(each)
    for node in list(root.iter(*_NEW_TAGS)):
        node.tag = _NEW_TAGS[str(node.tag)]


def rebuild(root: Element, price: Shown) -> None:
    restructure(root, price)
    rename(root, price)


def flatten_headings(root: Element, price: Shown) -> None:
    for heading in list(root.iter("h1", "h2", "h3", "h4", "h5", "h6")):
        heading.tag = "div"


def rebuild_without_headings(root: Element, price: Shown) -> None:
    rebuild(root, price)
    flatten_headings(root, price)


def rename_and_reword(root: Element, price: Shown) -> None:
    """New lines on both sides of the price's block, so that it no longer has its old neighbours."""
    blocks = (node for node in (price.nodes[0], *price.nodes[0].iterancestors()) if node.tag in ("div", "p"))
    if (block := next(blocks, None)) is not None:
        block.addprevious(fragment_fromstring('<div class="badge">Staff favourite</div>'))
        block.addnext(fragment_fromstring('<div class="promise">Returns within 30 days</div>'))
    rename(root, price)


def rename_and_move(root: Element, price: Shown) -> None:
    """The price's block changes places with the next one that has text."""
    blocks = (price.nodes[0], *list(price.nodes[0].iterancestors())[:3])
    for block in (block for block in blocks if block.tag in ("div", "p") and block.find(".//h1") is None):
        later = (node for node in block.itersiblings("div", "p", "ul") if "".join(node.itertext()).strip())
        if (following := next(later, None)) is not None:
            following.addnext(block)
            break
    rename(root, price)


def add_was_price(root: Element, price: Shown) -> None:
    """A crossed-out copy of the price's element, so the old selector matches it first."""
    former = _repriced(price, Decimal("1.4"))
    former.set("style", "text-decoration: line-through")
    price.nodes[0].addprevious(former)


def add_strip(root: Element, price: Shown) -> None:
    """Three other products just ahead of the price, priced in copies of its element, under no heading."""
    strip = fragment_fromstring('<div class="shelf"></div>')
    for number, name in enumerate(("Pocket Torch", "Canvas Tote", "Steel Flask"), 1):
        link = f'<a href="/other-{number}"><img src="/other-{number}.jpg" alt=""><span>{name}</span></a>'
        strip.append(fragment_fromstring(f'<div class="card">{link}</div>'))
        strip[-1].append(_repriced(price, Decimal(number * 3 + 1) / 9 + Decimal("0.03")))
    price.nodes[0].addprevious(strip)


def remove_price(root: Element, price: Shown) -> None:
    for node in price.nodes:
        _drop(node)


def remove_price_and_rename(root: Element, price: Shown) -> None:
    remove_price(root, price)
    rename(root, price)


def remove_price_and_headings(root: Element, price: Shown) -> None:
    remove_price_and_rename(root, price)
    flatten_headings(root, price)


REDESIGNS: dict[str, Callable[[Element, Shown], None]] = {
    "renamed": rename,
    "restructured": restructure,
    "both": rebuild,
    "both, div headings": rebuild_without_headings,
    "renamed, new lines": rename_and_reword,
    "renamed, moved": rename_and_move,
    "was-price": add_was_price,
    "strip": add_strip,
}
REMOVALS = {
    "removed": remove_price,
    "removed, renamed": remove_price_and_rename,
    "removed, div headings": remove_price_and_headings,
}


def strip_embedded(root: Element) -> None:
    """No JSON-LD, state, microdata or OpenGraph."""
    etree.strip_elements(root, "script", with_tail=False)
    for meta in list(root.iter("meta")):
        if meta.get("property") or meta.get("itemprop") or ":" in meta.get("name", ""):
            _drop(meta)
    etree.strip_attributes(root, "itemscope", "itemtype", "itemprop")


def _drop(node: Element) -> None:
    """The text that follows it stays."""
    if (parent := node.getparent()) is not None:
        node.tag = "dropped"
        etree.strip_elements(parent, "dropped", with_tail=False)


def _hashed(name: str) -> str:
    return "x" + sha256(name.encode()).hexdigest()[:6]


def _repriced(price: Shown, factor: Decimal) -> Element:
    twin = copy.deepcopy(price.nodes[0])
    text, amount = "".join(twin.itertext()).strip(), f"{price.value * factor + 1:.2f}"
    amount = amount.replace(".", ",") if re.search(r",(\d\d|-)(?!\d)", text) else amount
    del twin[:]
    twin.text, twin.tail = _NUMBER.sub(amount, text, count=1) if _NUMBER.search(text) else f"€{amount}", " "
    if twin.tag in ("td", "th"):
        twin.tag = "span"
    for name in ("itemprop", "content"):
        twin.attrib.pop(name, None)
    return twin
