"""The brand, where no row gives it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from cascade_cli.core.claims import Claim, Doubt, Locator
from cascade_cli.core.page import Element
from cascade_cli.core.values import parse_field
from cascade_cli.core.values.names import letters
from cascade_cli.core.values.words import pattern, words
from cascade_cli.core.view import View, visible_text
from cascade_cli.core.view.elements import first
from cascade_cli.core.view.title import is_shop_name

MOST_WORDS = 4
_REACH, _RUNS_OF_PROSE, _MOST_MENTIONS = 8, 200, 20
_BRAND_PAGE = re.compile(
    r"[/?&](?:brands?|manufacturers?|vendors?|designers?|marques?|marken?|marcas?|merk(?:en)?|hersteller)"
    r"(?:[/=]|\?q=)\w",
    re.IGNORECASE,
)
_TRACKED = re.compile(rb"""rand["']?: ?["']([^"'\\]{2,40})["']""")
_WORDS_BEFORE = re.compile(r"(?:([\w&'’-]+) )?([A-Z][\w&'’-]+)[®™]? \Z")


def named_brand_claims(view: View) -> Iterator[Claim]:
    """A line by the title whose element is named for the brand."""
    for node in view.named("brand"):
        span = view.runs.span(node)
        if len(span) == 1 and abs(span.start - view.start) <= _REACH and view.shows(node):
            text = parse_field("brand", visible_text(node), machine=False, page=view.page)
            if (
                text
                and len(text.split()) <= MOST_WORDS
                and text.lower().strip(": ") not in words("brand_label")
            ):
                yield Claim("brand", text, "visible", node=node)


def linked_brand_claims(view: View) -> Iterator[Claim]:
    """A link by the title to the brand's page in the shop, or one that the product's name opens with."""
    runs, links = view.runs, view.page.tagged("a")
    edges = (view.start - _REACH // 2, view.start + _REACH)
    start, stop = (bisect_left(links, at, key=lambda link: runs.span(link).start) for at in edges)
    for link in links[start:stop]:
        logo = None if runs.span(link) else first(link, "img")
        caption = visible_text(link) if logo is None else logo.get("alt", "")
        text = pattern("brand_link").sub("", caption).strip(" -:")
        if _names_the_brand(view, link, text, caption) and view.leads_away(link) and view.shows(link):
            node = (link if logo is None else logo) if text == caption else None
            yield Claim("brand", text, "visible", Locator(attr=None if logo is None else "alt"), node)


def _names_the_brand(view: View, link: Element, text: str, caption: str) -> bool:
    """The address spells the brand, where "More from this brand" is only a caption."""
    if not 0 < len(text.split()) <= MOST_WORDS:
        return False
    href = link.get("href", "")
    is_spelled = bool(letters(text)) and letters(text) in letters(unquote(href))
    if is_spelled and _BRAND_PAGE.search(href):
        return True
    opens_the_name = view.title_text.casefold().startswith(f"{text.casefold()} ")
    return opens_the_name and view.runs.span(link).start > view.start and (is_spelled or text != caption)


def tracked_brand_claims(view: View) -> Iterator[Claim]:
    """A brand in the page's scripts, as analytics has it, if the product's name opens with it."""
    for found in islice(_TRACKED.finditer(view.page.source), _MOST_MENTIONS):
        text = found[1].decode(errors="replace")
        if view.title_text.casefold().startswith(f"{text.casefold()} "):
            yield Claim("brand", text, "visible", doubts=(Doubt.OWN_BRAND,))


def own_brand_claims(view: View) -> Iterator[Claim]:
    """A maker's shop writes "Fern Milk Pan" of its Milk Pan. The shop's name alone proves nothing."""
    name = visible_text(view.anchor).split() if view.title is not None else []
    candidates = [" ".join(name[:count]).strip("®™") for count in (1, 2, 3) if count < len(name)]
    texts = (view.page.meta.get("description", ""), view.page.meta.get("og:description", ""))
    prose = "\n".join((*texts, *view.runs.texts[view.start : view.start + _RUNS_OF_PROSE]))
    spellings = dict.fromkeys((name[0], name[0].title())) if name else ()
    for lead in (lead for word in spellings for lead in prose.split(word, _MOST_MENTIONS)[:-1]):
        if before := _WORDS_BEFORE.search(lead[-40:]):
            candidates += [before[2], f"{before[1]} {before[2]}"]
    for text in dict.fromkeys(candidates):
        if any(map(str.isalpha, text)) and is_shop_name(view.page, text):
            yield Claim("brand", text, "visible", doubts=(Doubt.OWN_BRAND,))
            return
