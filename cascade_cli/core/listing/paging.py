"""Where a listing goes on: its further pages, and the links that may lead to other listings."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

from w3lib.url import add_or_replace_parameter

from cascade_cli.core.addresses import kind_of, without_tracking
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.view import View
from cascade_cli.core.view.links import on_site

_NEXT_WORDS = re.compile(
    r"\W*(?:(?:go to |zur |page |pagina |página )?(?:next|weiter|nächste[nr]?|vor|suivante?|siguiente|avanti"
    r"|successiv[ao]|volgende|próxim[ao]|seguinte|następna|dalej|další|nästa|næste|neste|seuraava|következő"
    r"|sonraki|далее|следующая|вперед|次へ|次のページ|下一页|下一頁|다음|التالي)"
    r"(?: (?:page|seite|pagina|página|strona|sida|side))?|more products|mehr (?:laden|anzeigen)|voir plus"
    r"|ver más|(?:load|show|view|see) more(?: products| items| results)?)\W*|[>›»→❯]+",
    re.IGNORECASE,
)
_NEXT_NAME = re.compile(r"(?<![a-z])next(?![a-z])|load-?more|next-?page", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"[?&](?:\w*page\w*|p|pg|pn|seite|pagina|strona|start|offset|from|skip)=\d+"
    r"|[/_-](?:page|seite|pagina|strona)[-/_]?\d+(?:\.html?)?|/(?:p|pg)-?\d{1,3}(?=/|$)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\D{0,20}(\d{1,5})\W*")
_SIZE = re.compile(r"per_?page|page_?size", re.IGNORECASE)
_NAMES_A_LISTING = re.compile(
    r"(?:^|&)(?:\w*cat\w*|c?path|c|cid|id|node|dept|collection|manufacturers?_id|route|post_type)=",
    re.IGNORECASE,
)
_VIEW = re.compile(r"sort|order|filter|limit|price|size|show|view=|currency", re.IGNORECASE)
_URL_ATTRIBUTES = ("href", "data-href", "data-url", "data-next", "data-next-url", "data-next-page")


def further_pages(page: Page) -> list[str]:
    """The next page first, then the numbered ones, which bridge a page that fails."""
    here = without_tracking(page.url or "")
    declared, following, numbered = [], [], []
    for node in page.root.iter("link", "a", "button"):
        href = next(filter(None, map(node.get, _URL_ATTRIBUTES)), "#")
        is_declared = "next" in node.get("rel", "").lower().split()
        if href.startswith("#") or (node.tag == "link" and not is_declared):
            continue
        text = text_of(node) if len(node) else " ".join((node.text or "").split())
        number, says_next = _NUMBERED.fullmatch(text), _says_next(node, text)
        url = on_site(page, href) if is_declared or number or says_next else None
        if url is None or kind_of(url) == "product":
            continue
        same_listing = _listing_of(url) == _listing_of(here)
        if is_declared:
            declared.append(url)
        elif says_next and (same_listing or _PAGE_NUMBER.search(url) or _is_alike(url, here)):
            following.append(url)
        elif number and int(number[1]) > 1 and (same_listing or _is_numbered(url, here, number)):
            numbered.append(url)
    return list(dict.fromkeys([*(declared or following)[:2], *numbered]))


def onward_links(view: View) -> list[str]:
    """Links that may lead to products. Later pages, and sorted and filtered views, are left out."""
    links = (link for link in view.links if link.kind != "other")
    return list(dict.fromkeys(link.url for link in links if link.kind == "product" or _is_plain(link.url)))


def is_later_page(url: str) -> bool:
    numbers = (found[0] for found in _PAGE_NUMBER.finditer(url) if not _SIZE.search(found[0]))
    return any(not re.search(r"\D[01](?!\d)", number) for number in numbers)


def with_page(url: str, number: int) -> str:
    """Where most shops serve a page of a listing that only its scripts link to."""
    return add_or_replace_parameter(url, "page", str(number))


def _says_next(node: Element, text: str) -> bool:
    parent = node.getparent()
    classes = f"{node.get('class')} {'' if parent is None else parent.get('class')}"
    return _means_next(classes, text, node.get("aria-label", ""), node.get("title", ""))


@lru_cache(maxsize=4096)
def _means_next(classes: str, *labels: str) -> bool:
    return any(_NEXT_WORDS.fullmatch(label) for label in labels if len(label) < 40) or bool(
        _NEXT_NAME.search(classes)
    )


@lru_cache(maxsize=4096)
def _listing_of(url: str) -> tuple[str, frozenset[str]]:
    """The address without its page number."""
    bare = _PAGE_NUMBER.sub(lambda found: found[0] if _SIZE.search(found[0]) else found[0][0], url)
    address, _, query = bare.partition("?")
    return re.sub(r"(?:/index)?\.html?$", "", address).rstrip("/-_"), frozenset(query.split("&")) - {""}


def _is_alike(url: str, here: str) -> bool:
    """The same address but for its numbers, its query or a last part, such as `/pans/2` after `/pans`."""
    ours, theirs = (re.sub(r"\d+|(?:/index)?\.html?$", "", urlsplit(one).path) for one in (here, url))
    return theirs.startswith(ours.rstrip("/"))


def _is_numbered(url: str, here: str, label: re.Match[str]) -> bool:
    """A bare number that the address repeats, under a name that is not known. Filters have numbers too."""
    if not label[0].isdecimal() or not _is_alike(url, here):
        return False
    added = " ".join(set(re.split(r"[/?&]", url)) - set(re.split(r"[/?&]", here)))
    return re.findall(r"\d+", added) == [label[0]] and not (_SIZE.search(added) or _VIEW.search(added))


def _is_plain(url: str) -> bool:
    query = urlsplit(url).query
    is_listing = not query or (_NAMES_A_LISTING.search(query) and not _VIEW.search(query))
    return bool(is_listing) and not is_later_page(url)
