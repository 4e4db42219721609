"""A page's links to other pages of its site."""

import re
from dataclasses import dataclass
from functools import lru_cache

from cascade_cli.core.addresses import Kind, kind_of, without_combination, without_tracking
from cascade_cli.core.page import Element, Page
from cascade_cli.core.urls import host_of, is_same_site, web_address

_QUOTED_PATH = re.compile(r"'(/[^'\s]*[^'\s/=])'\s*$")


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    node: Element
    url: str
    kind: Kind


def links_of(page: Page) -> list[Link]:
    """In reading order, without what says where each was clicked."""
    found = ((node, on_site(page, _href(node))) for node in page.root.iter("a"))
    return [Link(node, url, kind_of(url)) for node, url in found if url]


def on_site(page: Page, href: str) -> str | None:
    """The address of a link, if it leads to another page of the site or of one of its subdomains."""
    if not href or href[0] == "#":
        return None
    own, base, root = _bases(page.url, page.base)
    url = _resolved(root if href.startswith(("/", "https://", "http://")) else base, href, page.host)
    return None if url == own else url


@lru_cache(maxsize=16)
def _bases(url: str | None, base: str) -> tuple[str, str, str]:
    return without_tracking(url or ""), web_address(base, "") or "https:", web_address(base, "/") or "https:"


@lru_cache(maxsize=4096)  # most links of a page are its shop's menu
def _resolved(base: str, href: str, host: str | None) -> str | None:
    url = web_address(base, href)
    is_own = url and (not host or _is_of(host_of(url) or "", host))
    return without_tracking(without_combination(url)) if url and is_own else None


def _is_of(host: str, own: str) -> bool:
    """A shop's search may stand on one subdomain, and its products on another. `co.uk` is no shop's domain."""
    domain = own.partition(".")[2]
    has_subdomain = "." in domain and len(domain.partition(".")[0]) > 3
    return is_same_site(host, own) or (has_subdomain and is_same_site(host, domain))


def _href(node: Element) -> str:
    """Alpine and Vue set a link from an expression, which holds the address as a string."""
    if href := node.get("href", "").strip():
        return href
    bound = _QUOTED_PATH.search(node.get(":href") or node.get("x-bind:href") or "")
    return bound[1] if bound else ""
