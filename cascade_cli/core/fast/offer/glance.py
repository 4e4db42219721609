"""A look at a page's offer by small scans: of the page for the product's box, and of the text in and around that."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from html import unescape

import frostwork

from cascade_cli.core.addresses import address_of, names_another_product
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.fast.offer.data import Stated, attributes_of
from cascade_cli.core.fast.offer.platform import offer_in
from cascade_cli.core.fast.offer.scans import as_scanned, offset_of, scanner
from cascade_cli.core.fast.offer.words import masked, telling
from cascade_cli.core.offers import Offer
from cascade_cli.core.page import Page
from cascade_cli.core.urls import web_address

_TEXT = ":not(script):not(style):not(title)::text"
_HEAD = 'h1, title, meta, link[rel="canonical"], script[type*="ld+json"]'
_OF_THE_OFFER = re.compile(r"price|availab|og:type|og:title|condition")
_TELLING_CLASS = re.compile(r"\S*(?:hid|none|stock|sold|avail|order|strik|through|cross)\S*")
_COMMENT = re.compile(rb"<!--(?:[^-]++|-(?!->))*+-->")
_FIRST_BYTES, _MOST_BYTES = 2000, 2_000_000


@dataclass(frozen=True, slots=True)
class Sights:
    """Where to look on a host's pages, as selectors."""

    boxes: tuple[str, ...] = ()
    """The blocks around the title, the price and the button. Each names the looks of the ancestors that never vary."""
    ancestors: tuple[str, ...] = ()
    """The classes of those that do."""
    titles: tuple[str, ...] = ()
    asides: tuple[str, ...] = ()
    """The blocks of other products and of options."""
    watched: tuple[str, ...] = ()
    above: int = 0
    priced: int = 0
    below: int = 0
    """In texts from the title: where the offer may start, how far its amounts may reach, and where it may end."""
    bytes_needed: dict[str, int] = field(default_factory=dict, compare=False)

    def sizes(self, side: str) -> Iterator[int]:
        """Yield growing lengths of source to look for texts in, from the one that last sufficed on that side."""
        size = self.bytes_needed.get(side, _FIRST_BYTES)
        while size < _MOST_BYTES:
            self.bytes_needed[side] = size
            yield size
            size += size // 2


@dataclass(frozen=True, slots=True)
class Glance:
    key: int
    """All that the judge could mind, but for the markup within the box and how the amounts compare."""
    box: str
    texts: list[str]
    start: int
    """The place of the title's first text."""
    places: list[int]
    """Those of the texts that are in the key."""
    title: str
    """Its markup."""
    stated: Stated
    page: Page
    """With its address, language and title, but no tree."""
    _offers: list[Offer | None] = field(default_factory=list)

    def offer(self, currency: str | None) -> Offer | None:
        """Return what the shop's platform says is on offer."""
        if not self._offers:
            tag = self.title[1 : self.title.find(">")].split()[0].lower()
            self._offers.append(offer_in(self.page, self.box.encode(), tag, currency))
        return self._offers[0]

    def may_have_moved(self, name: str) -> bool:
        """Return whether the page could be another product's than the one asked for."""
        asked = self.page.document.url or ""
        others = (url for url in (self.page.document.final_url, self.page.canonical) if url and url != asked)
        return asked.startswith("http") and any(names_another_product(asked, url, name) for url in others)


def glance_at(page: Page, sights: Sights) -> Glance | None:
    """Return what a page shows of its offer, or None if it has no known box."""
    source = as_scanned(page.source)
    found = _page_scanner(sights).extract(source, "utf-8")
    titled = (
        (box, title) for box in found.get_all("box") for title in found.get_all("title") if title in box
    )
    box, title = next(titled, ("", ""))
    start = offset_of(box, source) if box else None
    if start is None or (start := offset_of(title, source, start)) is None:
        return None
    head: dict[str, list[str]] = {initial: [] for initial in "htmls"}
    for tag in found.get_all("head"):
        head[tag[1].lower()].append(tag)
    stated = Stated()
    try:
        for script in head["s"]:
            stated.add_json_ld(_inside(script))
    except (RecursionError, LimitExceeded):
        return None
    stated.add_tags(tag for tag in head["m"] if "itemprop" not in tag and _OF_THE_OFFER.search(tag))
    page = Page(page.document)
    page.source = source
    link = next((attributes_of(tag).get("href") for tag in head["l"]), None)
    page.canonical = web_address(page.document.final_url or "https:", link) if link else None
    page.lang = (found.get("lang") or "").strip().lower().replace("_", "-")
    above = _texts_before(source, start, sights)
    texts = [*above, *_texts_from(source, start, sights)]
    address, looks = address_of(page.url), telling(texts, len(above), range(len(above) + sights.priced))
    key = (
        (page.lang, address.kinds, bool(address.variant), len(head["h"])),
        tuple(len(found.get_all(css)) for css in sights.watched),
        tuple(map(telling_classes, (*found.get_all("ancestors"), box[: box.find(">")]))),
        (tuple(looks.values()), tuple(stated.shape)),
        _striking_rules(page.source),
    )
    page.title = " ".join(unescape(_inside(head["t"][0])).split()) if head["t"] else ""
    return Glance(hash(key), box, texts, len(above), list(looks), title, stated, page)


@lru_cache(maxsize=1024)
def telling_classes(classes: str) -> Hashable:
    """Ancestors are often named after the product, so only what could hide it or tell its stock counts."""
    return tuple(_TELLING_CLASS.findall(masked(classes)))


def _inside(markup: str) -> str:
    return markup[markup.find(">") + 1 : markup.rfind("<")]


def _striking_rules(source: bytes) -> Hashable:
    rules, at = [], 0
    while (at := source.find(b"line-through", at + 1)) > 0:
        opening = source.rfind(b"{", max(at - 2000, 0), at)
        if opening > source.rfind(b"<", max(at - 2000, 0), at):
            rules.append(source[max(source.rfind(b"}", 0, opening), opening - 300) : opening])
    return frozenset(rules)


def _texts_from(source: bytes, start: int, sights: Sights) -> list[str]:
    """Return the texts from the title on. Those of asides are blank."""
    texts: list[str] = []
    for size in sights.sizes("below"):
        texts = _own_texts(source[start : start + size], sights.asides)
        if len(texts) > sights.below or start + size >= len(source):
            break
    return texts[: sights.below]


def _texts_before(source: bytes, stop: int, sights: Sights) -> list[str]:
    texts: list[str] = []
    for size in sights.sizes("above"):
        texts = _own_texts(source[source.find(b"<", max(stop - size, 0)) : stop], ())
        if len(texts) > sights.above + 2 or size >= stop:
            break
    return texts[-sights.above :]


def _own_texts(markup: bytes, asides: tuple[str, ...]) -> list[str]:
    """A comment does not part two texts in a tree, as it does in a scan."""
    found = _text_scanner(asides).extract(_COMMENT.sub(b"", markup), "utf-8")
    texts = list(_filled(found.get_all("texts")))
    for css in asides:
        aside, at = list(_filled(found.get_all(css))), -1
        for _ in range(texts.count(aside[0]) if aside else 0):
            at = texts.index(aside[0], at + 1)
            if texts[at : at + len(aside)] == aside:
                texts[at : at + len(aside)] = [" "] * len(aside)
                break
    return texts


def _filled(texts: list[str]) -> Iterator[str]:
    return filter(None, map(str.strip, texts))


@lru_cache(maxsize=512)
def _page_scanner(sights: Sights) -> frostwork.Page:
    unions = {"box": sights.boxes, "ancestors": sights.ancestors, "title": sights.titles}
    columns = {name: ", ".join(selectors) for name, selectors in unions.items()}
    return scanner(**columns, **{css: css for css in sights.watched}, head=_HEAD, lang="html::attr(lang)")


@lru_cache(maxsize=512)
def _text_scanner(asides: tuple[str, ...]) -> frostwork.Page:
    return scanner(texts=_TEXT, **{css: f"{css} {_TEXT}, {css}::text" for css in asides})
