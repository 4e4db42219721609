"""Where a listing goes on: its further pages, and the links that may lead to other listings."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote, urlsplit

from w3lib.url import add_or_replace_parameter

from cascade_cli.core.addresses import kind_of, product_address, without_tracking
from cascade_cli.core.markets import without_market
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import is_disabled, lineage
from cascade_cli.core.view.links import on_site
from cascade_cli.core.view.regions import is_frame

MORE_WORDS = (
    r"(?:load|show|view|see) (?:\d+ )?more(?: products| items| results)?|more products|ver más|cargar más"
    r"|(?:mehr|weitere)(?: produkte| artikel)? (?:laden|anzeigen)|(?:voir|afficher|charger) plus(?: de produits)?"
    r"|mostra (?:altri|di più)|carica altri|(?:toon|laad) meer|meer laden|ver mais|pokaż więcej|visa fler"
)
"""What a button says that adds tiles to the page. A browser's regular expressions read it too."""

_MORE = re.compile(rf"\W*(?:{MORE_WORDS})[\W\d]*", re.IGNORECASE)
_NEXT_WORDS = re.compile(
    r"\W*(?:(?:go to |zur |page |pagina |página )?(?:next|weiter|nächste[nr]?|vor|suivante?|siguiente|avanti"
    r"|successiv[ao]|volgende|próxim[ao]|seguinte|następna|dalej|další|nästa|næste|neste|seuraava|következő"
    r"|sonraki|далее|следующая|вперед|次へ|次のページ|下一页|下一頁|다음|التالي)"
    rf"(?: (?:page|seite|pagina|página|strona|sida|side))?|{MORE_WORDS})\W*|[>›»→❯]+",
    re.IGNORECASE,
)
_NEXT_NAME = re.compile(r"(?<![a-z])next(?![a-z])|load-?more|next-?page", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"[?&](?:\w*page\w*|p|pg|pn|seite|pagina|strona|start|offset|from|skip)=\d+"
    r"|[/_-](?:page|seite|pagina|strona)[-/_]?\d+(?:\.html?)?|/(?:p|pg)-?\d{1,3}(?=/|$)",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:start|offset|from|skip)=", re.IGNORECASE)
_PAGE_KEY = re.compile(r"p|pg|paged?|page_?(?:num(?:ber)?|no)|current_?page|seite|pagina", re.IGNORECASE)
_PAGE_OF = re.compile(
    r"\b(?:page|seite|pagina|página|strona|sida|side) \d+ ?(?:of|von|sur|d[ei]|van|z|a[vf]|/) ?(\d{1,5})\b",
    re.I,
)
_PAGER_NAME = re.compile(r"pagina|pager|paging|\bpages\b|page-?(?:nav|numbers|list)", re.IGNORECASE)
_SLIDES = re.compile(r"swiper|slick|carousel|slider|splide|review", re.IGNORECASE)
_ASIDE = re.compile(r"^(?:filter|facet|sidebar|review)|description|seo-", re.IGNORECASE)
_CURSOR = re.compile(r"after|cursor|token|marker|continu", re.IGNORECASE)
_PLAIN_CURSOR = re.compile(r"[?&](?:after|cursor)=\w")
_LATER_NUMBER = re.compile(r"[/=](?![01]/?$)\d{1,5}/?$")
_BACK = re.compile(r"before|prev", re.IGNORECASE)
_NUMBERED = re.compile(r"\D{0,20}(\d{1,5})\W*")
_SIZE = re.compile(r"per_?page|page_?size", re.IGNORECASE)
_NAMES_A_LISTING = re.compile(
    r"(?:^|&)(?:\w*cat\w*|c?path|c|cid|id|node|dept|collection|manufacturers?_id|route|post_type)=",
    re.IGNORECASE,
)
_VIEW = re.compile(r"sort|order|filter|limit|price|size|show|view=|currency", re.IGNORECASE)
_LINKING = frozenset({"link", "a", "button"})
_URL_ATTRIBUTES = ("href", "data-href", "data-url")
_NEXT_ATTRIBUTES = ("data-next", "data-next-url", "data-next-page")
_OTHER_ATTRIBUTES = frozenset({*_NEXT_ATTRIBUTES, "hx-get", "onclick"})
_SCRIPTED = re.compile(r"""location(?:\.href)?\s*=\s*['"]([^'"]+)['"]\s*;?\s*$""")


@dataclass(frozen=True, slots=True)
class Pager:
    """What one page of a listing says of the others."""

    further: tuple[str, ...] = ()
    """The next page first, then the numbered ones, which bridge a page that fails."""
    last: int = 0
    """The highest page that it shows or states."""
    goes_on: bool = False
    """Whether it has a control for more products that only a script can work."""


def pager_of(view: View, products: Collection[str]) -> Pager:
    """Return the pager of a page whose tiles lead to these products."""
    page, here = view.page, without_tracking(view.page.url or "")
    further, labels = _links(page, here)
    tiles = (link.node for link in reversed(view.links) if product_address(link.url) in products)
    end = view.runs.span(next(tiles, page.root)).start
    further = further or _counting_up(view, here, end)
    goes_on = False
    for node in _controls(view):
        name, value = node.get("name", ""), node.get("value") or node.get("data-page") or ""
        if node.tag == "option":
            name = next((select.get("name", "") for select in node.iterancestors("select")), "")
        number = int(value) if value.isdecimal() and len(value) < 6 else 0
        is_pager = node.get("type") == "radio" and name and not _VIEW.search(name) and _in_pager(node)
        if number and (_PAGE_KEY.fullmatch(name) or (is_pager and not _SIZE.search(name))):
            labels.append(number)
            further += [with_page(here, number, name)] if number > (page_number(here) or 1) else []
        elif not further and node.tag not in ("input", "option") and view.runs.span(node).start > end:
            goes_on = goes_on or _adds_tiles(view, node)
            labels += [int(text)] if _in_pager(node) and (text := text_of(node)[:5]).isdecimal() else []
    stated = _PAGE_OF.search(" ".join(view.runs.texts))
    last = max([*labels, int(stated[1]) if stated else 0])
    return Pager(tuple(dict.fromkeys(further)), last, goes_on and not further)


def further_pages(page: Page) -> list[str]:
    """Return the pages that it links to: the next first, then the numbered ones."""
    return _links(page, without_tracking(page.url or ""))[0]


def onward_links(view: View) -> list[str]:
    """Links that may lead to products. Later pages, and sorted and filtered views, are left out."""
    links = (link for link in view.links if link.kind != "other")
    return list(dict.fromkeys(link.url for link in links if link.kind == "product" or _is_plain(link.url)))


def narrows(url: str, listing: str) -> bool:
    """Return whether an address only adds parameters to a listing's, as a filter's link does."""
    (path, pairs), (own_path, own_pairs) = listing_of(url), listing_of(listing)
    return path == own_path and own_pairs < pairs


def page_number(url: str) -> int | None:
    """Return the page or the offset that an address names.

    >>> page_number("https://shop.example/pans?per_page=24&page=3")
    3
    """
    found = _numbered_part(url)
    return int(re.findall(r"\d+", found[0])[-1][:9]) if found else None


def is_later_page(url: str) -> bool:
    return (page_number(url) or 0) > 1


def with_page(url: str, number: int, key: str = "page") -> str:
    """Return the address of another page: with the number in place of its own, else under `key`."""
    if (found := _numbered_part(url)) and not _OFFSET.search(found[0]):
        return url[: found.start()] + re.sub(r"\d+(?=\D*$)", str(number), found[0]) + url[found.end() :]
    return add_or_replace_parameter(url, key, str(number))


def with_filter(url: str, listing: str) -> str:
    """Return a link to a further page with the parameters of its listing that it has dropped.

    >>> with_filter("https://shop.example/pans?page=3", "https://shop.example/pans?colour=red&page=2")
    'https://shop.example/pans?page=3&colour=red'
    """
    (path, pairs), (own_path, own_pairs) = listing_of(url), listing_of(listing)
    keys = {unquote(pair.partition("=")[0]) for pair in pairs}
    lost = sorted(pair for pair in own_pairs if unquote(pair.partition("=")[0]) not in keys)
    return f"{url}{'&' if '?' in url else '?'}{'&'.join(lost)}" if lost and path == own_path else url


def _links(page: Page, here: str) -> tuple[list[str], list[int]]:
    """The further pages, and the numbers that those links show."""
    declared, following, numbered, labels = [], [], [], []
    position = page_number(here) or 0
    for node, href in _leading_on(page):
        is_declared = "next" in node.get("rel", "").lower().split()
        if node.tag == "link" and not is_declared:
            continue
        text = text_of(node) if len(node) else " ".join((node.text or "").split())
        number, says_next = _NUMBERED.fullmatch(text), _says_next(node, text)
        says_next |= href in map(node.get, _NEXT_ATTRIBUTES)
        is_wordless, has_cursor = not any(map(str.isalnum, text)), _PLAIN_CURSOR.search(href)
        may_page = (
            is_declared or number or says_next or is_wordless or has_cursor or _PAGE_NUMBER.search(href)
        )
        url = on_site(page, href) if may_page else None
        if url is None or kind_of(url) == "product":
            continue
        same_listing = listing_of(with_filter(url, here)) == listing_of(here)
        if is_declared:
            declared.append(url)
        elif says_next and (same_listing or _PAGE_NUMBER.search(url) or _is_alike(url, here)):
            following.append(url)
        elif number and int(number[1]) > 1 and _is_numbered(url, here, number, same_listing):
            numbered.append(url)
            labels += [int(number[1])] if number[0].isdecimal() else []
        elif same_listing and not number:
            numbered += [url] if (page_number(url) or 0) > max(position, not is_wordless) else []
        elif (is_wordless or has_cursor) and _is_arrow(node, url, here):
            numbered.append(url)
    return list(dict.fromkeys([*(declared or following)[:2], *numbered])), labels


def _leading_on(page: Page) -> Iterator[tuple[Element, str]]:
    """Yield each element with an address: a link, a menu's entry, or one that leaves it for a script to open."""
    for node in page.root.iter("*"):
        href = next(filter(None, map(node.get, _URL_ATTRIBUTES)), "") if node.tag in _LINKING else ""
        if href[:1] not in ("", "#"):
            yield node, href
        elif node.tag == "option" or not _OTHER_ATTRIBUTES.isdisjoint(node.keys()):
            scripted = _SCRIPTED.search(node.get("onclick", ""))
            left = [*map(node.get, (*_NEXT_ATTRIBUTES, "hx-get")), scripted and scripted[1]]
            left += [node.get("value")] if node.tag == "option" and page_number(node.get("value", "")) else []
            yield from islice(((node, each) for each in left if each and ("/" in each or "=" in each)), 1)


def _counting_up(view: View, here: str, end: int) -> list[str]:
    """Return the wordless control below the tiles whose address counts one of this page's parameters up by one."""
    path, own = listing_of(here)
    for node, href in _leading_on(view.page):
        url = on_site(view.page, href) if "=" in href and view.runs.span(node).start > end else None
        if url is None or listing_of(url)[0] != path or len(added := listing_of(url)[1] - own) != 1:
            continue
        (pair,) = added
        key, _, number = pair.partition("=")
        before = next((each.partition("=")[2] for each in own if each.startswith(f"{key}=")), "1")
        is_next = before[:6].isdecimal() and number == str(int(before[:6]) + 1)
        is_wordless = not any(map(str.isalnum, text_of(node)))
        is_other = _VIEW.search(pair) or _NAMES_A_LISTING.search(pair) or kind_of(url) in ("product", "other")
        if is_next and is_wordless and not is_other and not _is_beside_the_grid(node):
            return [url]
    return []


def _controls(view: View) -> Iterator[Element]:
    """What can be pressed or chosen, and is no link."""
    for node in view.page.root.iter("input", "option", "button", "a"):
        if node.tag == "a" and not node.get("href", "#").startswith(("#", "javascript:")):
            continue
        states = f"{node.get('class')} {next((block.get('class') for block in node.iterancestors()), '')}"
        if not is_disabled(node) and "disabled" not in states.split():
            yield node


def _adds_tiles(view: View, node: Element) -> bool:
    """A carousel has a next button too, and a filter a "show more", so those of slides and sidebars do not count."""
    text = text_of(node)
    is_worded = (
        any(map(str.isalpha, text)) and _NEXT_WORDS.fullmatch(text[:40]) and not _SLIDES.search(_names(node))
    )
    is_control = _MORE.fullmatch(text[:40]) or is_worded or (_says_next(node, text) and _in_pager(node))
    return bool(is_control) and not view.runs.is_hidden(node) and not _is_beside_the_grid(node)


def _is_beside_the_grid(node: Element) -> bool:
    return any(
        block.tag == "aside" or is_frame(block) or _ASIDE.search(block.get("class", "")[:200])
        for block in lineage(node)
        if block.tag != "nav"
    )


def _names(node: Element) -> str:
    return " ".join(f"{block.get('class')} {block.get('aria-label')}" for block in islice(lineage(node), 4))


def _in_pager(node: Element) -> bool:
    names = _names(node)
    return bool(_PAGER_NAME.search(names)) and not _SLIDES.search(names)


def _is_arrow(node: Element, url: str, here: str) -> bool:
    """A link with no words that names a cursor, or a bare number where a pager has it. It may lead back."""
    added = "&".join(listing_of(url)[1] - listing_of(here)[1])
    is_bare_number = _in_pager(node) and not _VIEW.search(added) and _LATER_NUMBER.search(added or url)
    return _is_alike(url, here) and bool(_CURSOR.search(added) or is_bare_number) and not _BACK.search(added)


def _numbered_part(url: str) -> re.Match[str] | None:
    return next((found for found in _PAGE_NUMBER.finditer(url) if not _SIZE.search(found[0])), None)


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
def listing_of(url: str) -> tuple[str, frozenset[str]]:
    """Return the path and the parameters that the pages of one listing share."""
    bare = _PAGE_NUMBER.sub(lambda found: found[0] if _SIZE.search(found[0]) else found[0][0], url)
    address, _, query = bare.partition("?")
    return re.sub(r"(?:/index)?\.html?$", "", address).rstrip("/-_"), frozenset(query.split("&")) - {""}


def _is_alike(url: str, here: str) -> bool:
    """The same address but for its numbers, its query or a last part, such as `/pans/2` after `/pans`."""
    ours, theirs = (re.sub(r"\d+|(?:/index)?\.html?$", "", urlsplit(one).path) for one in (here, url))
    return theirs.startswith(ours.rstrip("/"))


def _is_numbered(url: str, here: str, label: re.Match[str], same_listing: bool) -> bool:
    """A page's number, or a bare one that the address repeats under an unknown name. Filters have numbers too."""
    if same_listing:
        return page_number(url) is not None
    if not label[0].isdecimal() or not _is_alike(url, here):
        return False
    added = " ".join(set(re.split(r"[/?&]", url)) - set(re.split(r"[/?&]", here)))
    return re.findall(r"\d+", added) == [label[0]] and not (_SIZE.search(added) or _VIEW.search(added))


def _is_plain(url: str) -> bool:
    query = urlsplit(without_market(url)).query
    is_listing = not query or (_NAMES_A_LISTING.search(query) and not _VIEW.search(query))
    return bool(is_listing) and not is_later_page(url)
