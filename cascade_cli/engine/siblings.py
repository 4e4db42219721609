"""More pages of one site, found from a page's links, to hold a map against."""

import re
from collections.abc import AsyncIterator, Callable, Iterable
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.record import PRODUCT
from cascade_cli.core.urls import host_of, joined
from cascade_cli.core.view import Region
from cascade_cli.fetch.discover.sitemaps import read_sitemap
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Request, Response
from cascade_cli.learn.comparison import has_same_layout
from cascade_cli.learn.samples import Sample

SIBLINGS = 3
MOST_REQUESTS = 10
MOST_SITEMAPS = 3

# Some shops act on a plain GET. `kind_of` must not lose a wicker basket, but here any three pages will do.
_RISKY = re.compile(
    r"\b(?:add|cart|basket|checkout|wishlist|compare|log-?(?:in|out)|sign-?(?:in|out)|account)\b"
    r"|\.(?:jpe?g|png|gif|webp|svg|pdf|zip)$",
    re.I,
)


async def siblings_of(document: Document, fetcher: Fetcher, kind: str = PRODUCT) -> list[Document]:
    """Up to three other pages of this kind. A page that turns out to be a listing offers its links too."""
    own = Analysis(document)
    ranks = _links(own, own)
    seen = {document.url, own.url, own.parsed.canonical}
    found: list[Document] = []
    names = {_name(own, kind)}
    for _ in range(MOST_REQUESTS):
        url = max((each for each in ranks if each not in seen), key=ranks.__getitem__, default=None)
        if url is None or len(found) == SIBLINGS:
            break
        seen.add(url)
        fetched = await fetcher.sample(url, origin=own.url)
        if not isinstance(fetched, Document) or (page := Analysis(fetched)).host != own.host:
            continue
        try:
            ranks = _links(page, own) | ranks
            if _is_sibling(page, own, kind) and (name := _name(page, kind)) not in names:
                names.add(name)
                found.append(fetched)
        except LimitExceeded:
            continue
    return found


async def addresses_like(page: Analysis, fetcher: Fetcher, fits: Callable[[str], bool]) -> AsyncIterator[str]:
    """A few URLs shaped like this page's: from its links and then, since a shell has none, from the sitemap."""
    own, given = page.url or "", set[str]()

    def fresh(urls: Iterable[str]) -> list[str]:
        alike = (url for url in urls if host_of(url) == page.host and _shape(url)[:3] == _shape(own)[:3])
        return list(islice((url for url in alike if url not in given and url != own and fits(url)), SIBLINGS))

    for url in fresh(_links(page, page)):
        given.add(url)
        yield url
    sitemaps = await fetcher.sitemaps(own) or [joined(own, "/sitemap.xml")]
    for _ in range(MOST_SITEMAPS):
        sitemaps.sort(key=lambda url: "produ" in url)
        answer = await fetcher.send(Request(sitemaps.pop(), origin=own)) if sitemaps else None
        if isinstance(answer, Response) and (read := read_sitemap(answer.body, answer.final_url)):
            sitemaps += read.children
            for url in fresh(read.pages):
                given.add(url)
                yield url


def _links(page: Analysis, product: Analysis) -> dict[str, float]:
    """The shop's own links, each with how likely it is to lead to a product."""
    ranks: dict[str, float] = {}
    region, shape = page.view, _shape(product.url or "")
    for link in page.root.iter("a"):
        url = (page.parsed.absolute(link.get("href", "")) or "").partition("#")[0]
        if url and host_of(url) == product.host and not _RISKY.search(" ".join(urlsplit(url)[2:4])):
            alike = sum(one == other for one, other in zip(_shape(url), shape, strict=True))
            settings = region.regions.of(link)
            rank = (
                alike
                + 2 * bool(settings & {Region.TILE, Region.STRIP})
                + 0.5 * (link.find(".//img") is not None)
            )
            ranks[url] = max(rank, ranks.get(url, 0))
    return ranks


def _shape(url: str) -> tuple[object, ...]:
    """What the addresses of one shop's products tend to share."""
    parts = urlsplit(url)
    steps = parts.path.strip("/").split("/")
    keys = sorted(key for key, _ in parse_qsl(parts.query))
    return len(steps), steps[:-1][:1], steps[-1].partition(".")[2], bool(re.search(r"\d", parts.path)), keys


def _is_sibling(page: Analysis, own: Analysis, kind: str) -> bool:
    if kind == PRODUCT:
        return read_page(page).refusal is None
    return Sample(page, kind=kind).reading.refusal is None and has_same_layout(own, page)


def _name(page: Analysis, kind: str) -> object:
    """What tells one page from another. Two jobs may have one title, so there all the text counts."""
    if kind != PRODUCT:
        return tuple(page.view.runs.texts)
    name = read_page(page).choices.get("name")
    return name.claim.value if name else None
