"""A page's links to other pages of its site."""

import re
from dataclasses import dataclass

from cascade_cli.core.addresses import Kind, kind_of, without_tracking
from cascade_cli.core.page import Element, Page, once_per_page
from cascade_cli.core.urls import host_of, is_same_site

_QUOTED_PATH = re.compile(r"'(/[^'\s]*[^'\s/=])'\s*$")


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    node: Element
    url: str
    kind: Kind


@once_per_page
def links_of(page: Page) -> list[Link]:
    """In reading order, without what says where each was clicked."""
    known: dict[str, tuple[str, Kind] | None] = {}
    links = []
    for node in page.root.iter("a"):
        href = _href(node)
        if href not in known:
            url = on_site(page, href)
            known[href] = (url, kind_of(url)) if url else None
        if found := known[href]:
            links.append(Link(node, *found))
    return links


def on_site(page: Page, href: str) -> str | None:
    """The address of a link, if it leads to another page of the site or of one of its subdomains."""
    url = page.absolute(href) if href and not href.startswith("#") else None
    if url is None or (page.host and not _is_of(host_of(url) or "", page.host)):
        return None
    url = without_tracking(url)
    return None if url == _own(page) else url


@once_per_page
def _own(page: Page) -> str:
    return without_tracking(page.url or "")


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
