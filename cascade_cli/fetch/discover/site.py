"""One shop as a search sees it: the addresses that belong to it, its pages, and what could not be had of it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from cascade_cli.core.addresses import address_of, kind_of, language_of, product_address
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.listing.paging import Pager
from cascade_cli.core.markets import in_market, market_of
from cascade_cli.core.page import Document
from cascade_cli.core.urls import host_of, is_same_site
from cascade_cli.fetch.discover import sitemaps
from cascade_cli.fetch.discover.feeds import Feed, read_feed
from cascade_cli.fetch.discover.ledger import KeptPages, Ledger
from cascade_cli.fetch.discover.patience import Patience
from cascade_cli.fetch.discover.sitemaps import Sitemap, read_sitemap
from cascade_cli.fetch.discover.survey import Role, Survey, survey
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, Request
from cascade_cli.fetch.targets import target_of

Surveyor = Callable[[Document, Role], Awaitable[Survey | str]]
"""Gives a page's survey, or why there is none."""

MOST_KEPT_SITES = 64

_FAILED = Failure("fetch_error", "the shop sent an error in place of the page", transient=True)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Gap:
    """A place where products may be missing."""

    url: str
    failure: Failure
    missing: int | None = None
    """How many, if a stated total tells. It is 0 where another gap counts them."""
    is_slight: bool = False
    """Nothing failed, so a sitemap that names every product found closes it."""
    is_told: bool = False
    """A warning has gone out."""


async def survey_here(document: Document, role: Role) -> Survey | str:
    try:
        return survey(document, role)
    except LimitExceeded as error:
        return str(error)


class Site:
    """The pages that are given of one shop share a `patience`, and the `product_pages` that they come by."""

    def __init__(
        self,
        url: str,
        fetcher: Fetcher,
        surveyor: Surveyor = survey_here,
        patience: Patience | None = None,
        product_pages: KeptPages | None = None,
    ) -> None:
        self.url = url
        """As the user gave it. Every request is made on its behalf."""
        self.host = host_of(url) or ""
        self.fetcher = fetcher
        self.patiently = (patience or Patience(fetcher, url, 0)).answer
        self.language = language_of(url) or None
        """The only one to keep to, if any. It is empty for the addresses that name none."""
        self.market = market_of(url)
        self.strangers = 0
        """How many URLs were left out for being another site's."""
        self.trouble: str | None = None
        """Why the first page that was needed did not come."""
        self.gaps: list[Gap] = []
        """The pages that failed, apart from the further pages of a list."""
        self.listed = Ledger()
        """What each list has given."""
        self.product_pages = KeptPages() if product_pages is None else product_pages
        self._surveyor = surveyor
        self._final_host: str | None = None
        self._hosts: set[str] = set()
        self._owned: dict[str, bool] = {}
        self.adopt(url)

    def in_market(self, url: str) -> str:
        """Return the address with the country, currency and language that the user's own asks for."""
        return in_market(url, self.market)

    async def start(self) -> Survey | Feed | tuple[str, Sitemap] | Failure:
        """What the user's URL turns out to be. A sitemap comes with the address that served it."""
        return await self.patiently(self.url, self._start)

    async def _start(self) -> Survey | Feed | tuple[str, Sitemap] | Failure:
        answer = await self.fetcher.send(Request(self.url, max_bytes=sitemaps.MAX_BYTES))
        if isinstance(answer, Failure):
            return answer
        url = answer.final_url
        self.adopt(url)
        self._final_host = host_of(url)
        if listed := read_feed(answer.body, url, answer.fetched_at) or read_sitemap(answer.body, url):
            self.language, self.market = None, {}
            return listed if isinstance(listed, Feed) else (url, listed)
        self.market |= market_of(url)
        found = await self.page_once(url, "start", answer.document(url))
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

    def is_given(self, url: str) -> bool:
        """Whether it is on the site that the user gave, or on the one that this led to."""
        return any(is_same_site(host_of(url), host) for host in (self.host, self._final_host))

    def is_foreign(self, url: str) -> bool:
        """Whether its address names another language than the one kept to."""
        return self.language is not None and language_of(url) not in ("", self.language)

    def is_translation(self, url: str) -> bool:
        """Whether a product's address is in another language than the one kept to, or on that one's subdomain."""
        name, _, domain = (host_of(url) or "").partition(".")
        is_abroad = len(name) == 2 and domain == self.host
        return self.language is not None and (language_of(url) != self.language or is_abroad)

    async def page(self, url: str, role: Role, fetched: Document | None = None) -> Survey | Failure:
        """Return its survey, after rendering if the settings ask for that, and after a wait if the shop fails."""
        return await self.patiently(url, partial(self.page_once, url, role, fetched))

    async def page_once(self, url: str, role: Role, fetched: Document | None = None) -> Survey | Failure:
        url, mode = self.in_market(url), self.fetcher.render_mode(url)
        if mode != "always":
            document = fetched or await self.fetcher.page(url, origin=self.url)
            found = document if isinstance(document, Failure) else await self._surveyed(document, role)
            if mode == "never" or isinstance(found, Failure) or not _awaits_scripts(found, role):
                return found
        rendered = await self.fetcher.render(url, origin=self.url, unfold=kind_of(url) != "product")
        if isinstance(rendered, Failure):
            return rendered
        found = await self._surveyed(rendered.document, role)
        if isinstance(found, Failure):
            return found
        return replace(found, pager=Pager(found.pager.further), is_unfolded=True, cut=rendered.cut)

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
        self.gaps.append(Gap(url, failure, is_told=True))

    async def _surveyed(self, document: Document, role: Role) -> Survey | Failure:
        found = await self._surveyor(document, role)
        if isinstance(found, str):
            return Failure("error", found)
        self.fetcher.judged(found.url, blocked=bool(found.refusal and found.refusal.status == "blocked"))
        if found.product and found.product.url:
            self.product_pages.put(self.in_market(product_address(found.url)), document)
        return _FAILED if found.has_failed else found

    async def _is_own(self, site: str) -> bool:
        target = target_of(site)
        if target is None or target.authorization:
            return False
        is_own = any(is_same_site(target.host, host) for host in self._hosts)
        return is_own and await self.fetcher.may_follow(site, self.url)

    def adopt(self, url: str) -> None:
        """Take this address's host for one of the shop's."""
        if (target := target_of(url)) and target.host not in self._hosts:
            self._hosts.add(target.host)
            self._owned.clear()


def failure_of(found: Survey) -> Failure | None:
    """A wall or a shell, as the reason that a page gave nothing."""
    if found.refusal is None:
        return None
    advice = "; try --render auto" if found.refusal.shell else ""
    return Failure(found.refusal.status, f"{found.refusal.reason}{advice}")


def _awaits_scripts(found: Survey, role: Role) -> bool:
    """A shell, a page that should have a grid and shows none, or a grid that scrolling may add to."""
    if found.refusal:
        return found.refusal.shell
    tiles, is_home = len(found.listing.tiles), address_of(found.url).is_home
    if tiles:
        may_grow = role != "further" and not is_home and tiles != found.listing.total
        return not found.pager.further and (found.pager.goes_on or may_grow)
    should_list = role != "link" or kind_of(found.url) == "listing"
    return should_list and not (found.product or found.says_empty or is_home)
