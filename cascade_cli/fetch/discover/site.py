"""One shop as a search sees it: the addresses that belong to it, its pages, and what could not be had of it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from cascade_cli.core.addresses import address_of, kind_of, language_of
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Document
from cascade_cli.core.urls import host_of, is_same_site
from cascade_cli.fetch.discover import sitemaps
from cascade_cli.fetch.discover.sitemaps import Sitemap, read_sitemap
from cascade_cli.fetch.discover.survey import Role, Survey, survey
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, Request
from cascade_cli.fetch.targets import target_of

Surveyor = Callable[[Document, Role], Awaitable[Survey | str]]
"""Gives a page's survey, or why there is none."""

MOST_KEPT_PAGES = MOST_KEPT_SITES = 64

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Shortfall:
    """A total that the shop states at `url`, and how many of those products came."""

    url: str
    stated: int
    came: int

    def __str__(self) -> str:
        return f"the shop states {self.stated:,} products, and only {self.came:,} were found"


async def survey_here(document: Document, role: Role) -> Survey | str:
    try:
        return survey(document, role)
    except LimitExceeded as error:
        return str(error)


class Site:
    def __init__(self, url: str, fetcher: Fetcher, surveyor: Surveyor = survey_here) -> None:
        self.url = url
        """As the user gave it. Every request is made on its behalf."""
        self.host = host_of(url) or ""
        self.fetcher = fetcher
        self.language = language_of(url) or None
        """The only one to keep to, if any. It is empty for the addresses that name none."""
        self.strangers = 0
        """How many URLs were left out for being another site's."""
        self.trouble: str | None = None
        """Why the first page that was needed did not come."""
        self.gaps: list[tuple[str, Failure]] = []
        """The pages that failed, so that products may be missing."""
        self.shortfalls: list[Shortfall] = []
        self.product_pages: dict[str, Document] = {}
        """The latest that were fetched on the way, by their own address, so that none is fetched twice."""
        self._surveyor = surveyor
        self._hosts: set[str] = set()
        self._owned: dict[str, bool] = {}
        self._adopt(url)

    async def start(self) -> Survey | tuple[str, Sitemap] | Failure:
        """What the user's URL turns out to be. A sitemap comes with the address that served it."""
        answer = await self.fetcher.send(Request(self.url, max_bytes=sitemaps.MAX_BYTES))
        if isinstance(answer, Failure):
            return answer
        url = answer.final_url
        self._adopt(url)
        if sitemap := read_sitemap(answer.body, url):
            self.language = None
            return url, sitemap
        found = await self.page(
            url, "start", Document(url, answer.body, url, answer.content_type, answer.fetched_at)
        )
        if isinstance(found, Survey) and self.language:
            self.language = found.language  # `/en/` may lead to `/en-gb/`
        return found

    async def owns(self, url: str) -> bool:
        """Whether it is the shop's. What is found is crawled as the user's own input, so the guards apply here."""
        site = "/".join(url.split("/", 3)[:3])
        if site not in self._owned and len(self._owned) < MOST_KEPT_SITES:
            self._owned[site] = await self._is_own(site)
        is_own = url.isprintable() and (
            self._owned[site] if site in self._owned else await self._is_own(site)
        )
        self.strangers += not is_own
        return is_own

    def is_foreign(self, url: str) -> bool:
        """Whether its address names another language than the one kept to."""
        return self.language is not None and language_of(url) not in ("", self.language)

    async def page(self, url: str, role: Role, fetched: Document | None = None) -> Survey | Failure:
        """Its survey, after rendering if the settings ask for that."""
        mode = self.fetcher.render_mode(url)
        if mode != "always":
            document = fetched or await self.fetcher.page(url, origin=self.url)
            found = document if isinstance(document, Failure) else await self._surveyed(document, role)
            if mode == "never" or isinstance(found, Failure) or not _awaits_scripts(found, role):
                return found
        rendered = await self.fetcher.render(url, origin=self.url)
        return rendered if isinstance(rendered, Failure) else await self._surveyed(rendered.document, role)

    async def is_product(self, url: str) -> bool | None:
        """None if the page cannot be read."""
        found = await self.page(url, "link")
        if isinstance(found, Failure) and found.transient:
            self.missed(url, found, expected=False)
        return None if isinstance(found, Failure) or found.refusal else found.product is not None

    def missed(self, url: str, failure: Failure, *, expected: bool) -> None:
        """Tell of a page that failed. A dead link is no gap, unless the page was `expected` to hold products."""
        if not expected and not failure.transient and failure.status != "blocked":
            log.debug("%s is left out: %s.", url, failure.reason)
            return
        log.warning("%s is left out: %s.", url, failure.reason)
        self.trouble = self.trouble or failure.reason
        self.gaps.append((url, failure))

    async def _surveyed(self, document: Document, role: Role) -> Survey | Failure:
        found = await self._surveyor(document, role)
        if isinstance(found, str):
            return Failure("error", found)
        self.fetcher.judged(found.url, blocked=bool(found.refusal and found.refusal.status == "blocked"))
        if found.product and found.product.url:
            self.product_pages[found.product.url] = document
            if len(self.product_pages) > MOST_KEPT_PAGES:
                del self.product_pages[next(iter(self.product_pages))]
        return found

    async def _is_own(self, site: str) -> bool:
        target = target_of(site)
        if target is None or target.authorization:
            return False
        is_own = any(is_same_site(target.host, host) for host in self._hosts)
        return is_own and await self.fetcher.may_follow(site, self.url)

    def _adopt(self, url: str) -> None:
        if target := target_of(url):
            self._hosts.add(target.host)


def failure_of(found: Survey) -> Failure | None:
    """A wall or a shell, as the reason that a page gave nothing."""
    if found.refusal is None:
        return None
    advice = "; try --render auto" if found.refusal.shell else ""
    return Failure(found.refusal.status, f"{found.refusal.reason}{advice}")


def _awaits_scripts(found: Survey, role: Role) -> bool:
    """A shell, or a page that should have a grid and shows only what stands around it."""
    if found.refusal:
        return found.refusal.shell
    should_list = role != "link" or kind_of(found.url) == "listing"
    return should_list and not (found.listing.tiles or found.product or address_of(found.url).is_home)
