"""One shop as discovery sees it: the addresses that belong to it, and its pages."""

import logging

from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.judge.gate.walls import is_shell
from cascade_cli.core.page import Document, Page
from cascade_cli.fetch.discover.sieve import is_product
from cascade_cli.fetch.discover.tiles import is_within
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure
from cascade_cli.fetch.targets import target_of

log = logging.getLogger(__name__)


class Site:
    def __init__(self, url: str, fetcher: Fetcher) -> None:
        self.url = url
        """As the user gave it. Every request is made on its behalf."""
        self.fetcher = fetcher
        self.hosts: set[str] = set()
        self.strangers = 0
        """How many URLs were left out for being another site's."""
        self.trouble: str | None = None
        """Why the first page that was needed did not come."""
        self.adopt(url)

    def adopt(self, url: str) -> None:
        if target := target_of(url):
            self.hosts.add(target.host)

    async def owns(self, url: str) -> bool:
        """What is printed is crawled as the user's own input, so it must pass the address guards here."""
        target = target_of(url)
        if target is None or target.authorization or not url.isprintable():
            return False
        is_own = any(is_within(target.site, host) for host in self.hosts)
        if is_own and await self.fetcher.may_follow(url, self.url):
            return True
        self.strangers += 1
        return False

    async def page(self, url: str) -> Page | Failure:
        fetched = await self.fetcher.page(url, origin=self.url)
        return fetched if isinstance(fetched, Failure) else await self.opened(fetched)

    async def opened(self, document: Document) -> Page | Failure:
        """Parsed, and first rendered if the settings ask for that."""
        page, url = Page(document), document.final_url or self.url
        mode = self.fetcher.render_mode(url)
        try:
            if mode == "always" or (mode == "auto" and is_shell(page)):
                rendered = await self.fetcher.render(url, origin=self.url)
                if isinstance(rendered, Failure):
                    return rendered
                page = Page(rendered.document)
            page.root  # noqa: B018 (parses it, which may meet a limit)
        except LimitExceeded as error:
            return Failure("error", str(error))
        return page

    async def judge(self, url: str) -> bool | None:
        page = await self.page(url)
        return None if isinstance(page, Failure) else is_product(page)

    def missed(self, url: str, failure: Failure, *, expected: bool) -> None:
        """Tell of a page that should have been there, since the list may lack its products."""
        is_minor = not expected and not failure.transient and failure.status != "blocked"
        log.log(logging.DEBUG if is_minor else logging.WARNING, "%s is left out: %s.", url, failure.reason)
        if not is_minor:
            self.trouble = self.trouble or failure.reason
