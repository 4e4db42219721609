"""The product links of a listing page, told by the prices beside them and by their repetition."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from cascade_cli.core.embedded import markup_of
from cascade_cli.core.page import Element, Page, once_per_page, text_of
from cascade_cli.core.urls import host_of
from cascade_cli.core.values import find_amounts
from cascade_cli.fetch.discover.kinds import Kind, kind_of, product_address, shape_of, without_tracking

MOST_LINKS_IN_A_TILE = 12
MOST_LEVELS_IN_A_TILE = 12
MOST_WORDS_BY_A_PRICE = 8
LEAST_TILES = 3

_FRAME_TAGS = frozenset({"nav", "header", "footer", "aside"})
_FRAME_ROLES = frozenset({"navigation", "banner", "contentinfo", "dialog", "menu"})
_FRAME_NAME = re.compile(r"mega-?menu|mini-?cart|cart-?drawer|breadcrumb|^(?:site-)?(?:header|footer)$", re.I)
_TITLE_NAME = re.compile(r"title|name", re.IGNORECASE)
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_NO_TEXT = frozenset({"script", "style", "option", "title", "template"})
_QUOTED_PATH = re.compile(r"'(/[^'\s]*[^'\s/=])'\s*$")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, eq=False)
class Link:
    node: Element
    url: str
    kind: Kind

    @cached_property
    def place(self) -> tuple[object, ...]:
        """Where it stands in the page's structure; the same for the links of sibling tiles."""
        return (*self.node.get("class", "").split()[:1], *(each.tag for each in self.node.iterancestors()))

    @cached_property
    def has_image(self) -> bool:
        return next(self.node.iter("img", "picture"), None) is not None

    @cached_property
    def weight(self) -> int:
        """How much it looks like a tile's own link, and not that of its brand or its reviews."""
        near = [self.node, *islice(self.node.iterancestors(), 2), *self.node.iter(*_HEADINGS)]
        titled = any(each.tag in _HEADINGS or _TITLE_NAME.search(each.get("class", "")) for each in near)
        return {"product": 3, "listing": -1}.get(self.kind, 0) + 2 * self.has_image + titled

    @cached_property
    def in_frame(self) -> bool:
        """In the menus around the content. A tile may have a header and a footer of its own."""
        for each in self.node.iterancestors():
            if each.tag in ("main", "body"):
                break
            if each.tag in _FRAME_TAGS and not _in_tile(each):
                return True
            names = f"{each.get('id', '')} {each.get('class', '')}".split()
            if each.get("role") in _FRAME_ROLES or any(map(_FRAME_NAME.search, names)):
                return each.find(".//h1") is None
        return False


@dataclass(frozen=True, slots=True)
class Tiles:
    products: list[str]
    doubtful: list[str]
    """Where no tile is plain, the links that only their own pages can tell."""


@once_per_page
def links_of(page: Page) -> list[Link]:
    """Every link to another page of the site or of a subdomain."""
    hrefs = ((node, _href(node)) for node in page.root.iter("a"))
    found = ((node, page.absolute(href)) for node, href in hrefs if href and not href.startswith("#"))
    urls = ((node, without_tracking(url)) for node, url in found if url and is_within(url, page.host))
    return [Link(node, url, kind_of(url)) for node, url in urls if url != page.url]


def _href(node: Element) -> str:
    """Alpine and Vue set a link from an expression, which holds the address as a string."""
    if href := node.get("href", "").strip():
        return href
    bound = _QUOTED_PATH.search(node.get(":href") or node.get("x-bind:href") or "")
    return bound[1] if bound else ""


def is_within(url: str, host: str | None) -> bool:
    return f".{host_of(url)}".endswith(f".{host}")


@once_per_page
def tiles_of(page: Page) -> Tiles:
    here = (page.url or "").partition("?")[0]
    links = [
        link
        for link in links_of(page)
        if link.kind != "other" and not link.in_frame and not _is_facet(link, here)
    ]
    places: dict[object, list[Link]] = defaultdict(list)
    for link in links:
        places[link.place].append(link)
    priced = _priced(page, links)
    groups = [_with_siblings(alike, priced) for alike in places.values()]
    # A category's tile says "from $5" too, so an address like a category's is left in doubt.
    chosen = _without_banners(groups, links) - {link.url for link in links if link.kind == "listing"}
    urls = [link.url for link in links if link.url in chosen or link.kind == "product"]
    declared = [url for url in _declared(page) if url.partition("?")[0] != here or kind_of(url) == "product"]
    if len(set(declared)) > len(set(urls)):  # scripts draw the tiles
        urls += declared
    if urls:
        return Tiles(list(dict.fromkeys(map(product_address, urls))), [])
    plain = (link.url for link in links if link.kind == "unknown" or link in priced)
    return Tiles([], [url for url in dict.fromkeys(plain) if url.partition("?")[0] != here])


def _in_tile(node: Element) -> bool:
    """Whether this header or footer belongs to one of several like elements."""
    for holder in islice(node.iterancestors(), 2):
        twins = (*islice(holder.itersiblings(), 1), *islice(holder.itersiblings(preceding=True), 1))
        if any(twin.tag == holder.tag and next(twin.iter(str(node.tag)), None) is not None for twin in twins):
            return node.tag != "nav"
    return False


def _is_facet(link: Link, here: str) -> bool:
    """The same listing, sorted or filtered. Old shops serve every page from one script, though."""
    return link.url.partition("?")[0] == here and link.kind != "product" and not link.has_image


def _priced(page: Page, links: list[Link]) -> set[Link]:
    """For each price, the link of the tile that it stands in."""
    below: dict[Element, list[Link]] = defaultdict(list)
    for link in links:
        for node in (link.node, *islice(link.node.iterancestors(), MOST_LEVELS_IN_A_TILE)):
            below[node].append(link)
    return {own for price in _prices(page) if (own := _tile_link(price, below))}


def _tile_link(price: Element, below: dict[Element, list[Link]]) -> Link | None:
    best = None
    for node in (price, *islice(price.iterancestors(), MOST_LEVELS_IN_A_TILE)):
        links = below.get(node, [])
        if node.tag in ("main", "body") or len(links) > 5 * MOST_LINKS_IN_A_TILE:
            break
        weights: Counter[str] = Counter()
        for link in links:
            weights[link.url] += link.weight + 1
        if len({url.partition("?")[0] for url in weights}) > MOST_LINKS_IN_A_TILE:
            break
        if best and any(link.place == best.place and link.url != best.url for link in links):
            break  # the next tile
        best = max(links, key=lambda link: (weights[link.url], link.weight), default=None)
        if best and best.weight > 1:
            break
    return best


def _prices(page: Page) -> Iterator[Element]:
    for node in page.root.iter():
        if node.tag in _NO_TEXT:
            continue
        own = " ".join(filter(None, [node.text, *(child.tail for child in node)])).strip()
        is_prose = len(own.split()) > MOST_WORDS_BY_A_PRICE * (4 if node.tag in ("a", "li") else 1)
        if is_prose or not _DIGIT.search(own):
            continue
        parent = node.getparent()
        holder = parent if parent is not None and len(parent) <= 4 and len(own) <= 12 else node
        names = f"{node.get('class')} {node.get('itemprop')} {holder.get('class')}".lower()
        text = own if "price" in names or holder is node else text_of(holder)[:200]
        if any(amount.sign or "price" in names for amount in find_amounts(text, lang=page.lang)):
            yield node


def _with_siblings(alike: list[Link], priced: set[Link]) -> set[str]:
    """The priced links of one place and, if they are the rule there, the rest: a sold-out tile has none."""
    found = {link.url for link in alike if link in priced}
    every = {link.url for link in alike}
    if 2 * len(found) < len(every):
        return found if len(found) > 1 else set()
    depths = {url.count("/") for url in found}
    return found | {url for url in every if url.count("/") in depths}


def _without_banners(groups: list[set[str]], links: list[Link]) -> set[str]:
    """Beside a grid, a stray link by an amount ("Free delivery over $50") must look like the grid's."""
    gridded = {url for group in groups if len(group) >= LEAST_TILES for url in group}
    shapes = set(map(shape_of, gridded))
    alike = {link.url for link in links if link.weight > 1 and shape_of(link.url) in shapes}
    return {url for group in groups for url in group if not gridded or url in gridded or url in alike}


def _declared(page: Page) -> Iterator[str]:
    """The products that the page's JSON-LD lists."""
    for item in markup_of(page).json_ld:
        main = item.get("mainEntity")
        listed = main if isinstance(main, dict) else item
        entries = (
            listed.get("itemListElement", [listed]) if "Breadcrumb" not in str(listed.get("@type")) else []
        )
        for entry in entries if isinstance(entries, list) else [entries]:
            if url := _declared_product(page, entry):
                yield url


def _declared_product(page: Page, entry: Any) -> str | None:
    if not isinstance(entry, dict):
        return None
    inner = entry.get("item")
    thing = inner if isinstance(inner, dict) else entry
    offer = thing.get("offers")
    hrefs = (thing.get("url"), entry.get("url"), inner, isinstance(offer, dict) and offer.get("url"))
    url = next((page.absolute(href) for href in hrefs if href and isinstance(href, str)), None)
    if not url or not is_within(url, page.host):
        return None
    kind = kind_of(url)
    return url if kind == "product" or (kind == "unknown" and "Product" in str(thing.get("@type"))) else None
