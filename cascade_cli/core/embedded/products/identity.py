"""What a page says about which product it shows, and how well a name, link or id fits that."""

import re
from dataclasses import dataclass
from itertools import islice

from cascade_cli.core.addresses import Address, address_of, id_of
from cascade_cli.core.page import Page, text_of
from cascade_cli.core.values.names import words_of

SAME_NAME = 1.0
PART_OF_NAME = 0.5
"""The least that a name scores when it holds the page's title, or the title holds it."""

_HEADINGS = 3
_LONGEST_NAME = 400
_SITE_SEPARATOR = re.compile(r" [|–—·•»:-]+ |[|｜]")
_FORM_FIELDS = frozenset({"id", "variant", "variant_id", "variantid", "variation_id", "sku", "pid"})


@dataclass(frozen=True, slots=True, eq=False)
class Identity:
    """A page with its titles and addresses, which tell its own product from the others in its data."""

    page: Page
    headings: tuple[str, ...]
    titles: tuple[str, ...]
    """The <title> and og:title, whole and without the shop's name."""
    addresses: tuple[Address, ...]
    """As served, as given, and canonical."""
    ids: frozenset[str]
    """Whatever in those addresses may be an id."""
    form_ids: frozenset[str]
    """The ids that the page's forms would send."""

    def name_fit(self, name: object) -> float:
        """From 0 for another name to `SAME_NAME`, and a little more if heading and title both have it."""
        words = words_of(name) if isinstance(name, str) and len(name) <= _LONGEST_NAME else None
        if not words:
            return 0
        heading = max((_overlap(words, words_of(text)) for text in self.headings), default=0)
        title = max((_overlap(words, words_of(text)) for text in self.titles), default=0)
        return max(heading, title) + (heading + title / 2) / 100

    def link_fit(self, link: str) -> int:
        """1 for a link or slug of this page, -1 for one of another page, 0 if it does not say."""
        address = address_of(link)
        if not address.handle or not self.addresses:
            return 0
        for own in self.addresses:
            if address.handle == own.handle:
                return int(not address.contradicts(own, variants=True))
        if address.handle in self.ids:
            return 1
        if any(len(part) > 4 and part.isdecimal() and part in self.ids for part in address.segments):
            return 0
        return 0 if any(address.handle in part for own in self.addresses for part in own.segments) else -1

    def has_id(self, value: object) -> bool:
        return id_of(value) in self.ids


def identity_of(page: Page) -> Identity:
    headings = filter(None, map(text_of, islice(page.tagged("h1"), _HEADINGS)))
    titles = [title for title in (page.meta.get("og:title"), page.title) if title]
    titles += [_SITE_SEPARATOR.split(title, 1)[0] for title in titles]
    urls = (page.document.final_url, page.document.url, page.canonical)
    addresses = tuple(dict.fromkeys(address_of(url) for url in urls if url and url.startswith("http")))
    ids = frozenset(found for address in addresses for found in address.ids)
    return Identity(page, tuple(headings), tuple(dict.fromkeys(titles)), addresses, ids, _form_ids(page))


def _form_ids(page: Page) -> frozenset[str]:
    values = []
    for control in page.tagged("input", "select"):
        if (control.get("name") or "").lower() not in _FORM_FIELDS:
            continue
        if control.tag == "select":
            options = control.iter("option")
            values += [option.get("value") for option in options if option.get("selected") is not None]
        elif control.get("type") not in ("radio", "checkbox") or control.get("checked") is not None:
            values.append(control.get("value"))
    return frozenset(map(id_of, values))


def _overlap(name: frozenset[str], title: frozenset[str]) -> float:
    shared = len(name & title)
    overlap = shared / len(name | title)
    if shared == min(len(name), len(title)) and overlap >= 0.2:
        return PART_OF_NAME + overlap * (SAME_NAME - PART_OF_NAME)
    return overlap * 0.8
