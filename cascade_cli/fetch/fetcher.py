"""The one fetcher for all commands: it follows redirects itself, so that every hop meets every check."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from cascade_cli.core.errors import CascadeError, LimitExceeded
from cascade_cli.core.page import Document
from cascade_cli.core.record import Outcome, Record, with_warnings
from cascade_cli.core.urls import host_of, joined, without_login
from cascade_cli.fetch.access import HARMLESS_HEADERS
from cascade_cli.fetch.hops import SPENT, Hops, Journal, Trip
from cascade_cli.fetch.hosts import Host, Hosts
from cascade_cli.fetch.messages import Failure, History, Rendered, Request, Response, Standing
from cascade_cli.fetch.refresh import refresh_of
from cascade_cli.fetch.render.browser import chromium_path
from cascade_cli.fetch.robots import Robots
from cascade_cli.fetch.settings import FetchSettings, RenderMode
from cascade_cli.fetch.targets import Target, header_address, target_of
from cascade_cli.fetch.verdicts import other_than_page

if TYPE_CHECKING:
    from cascade_cli.fetch.render.renderer import Renderer

MAX_REDIRECTS = 10

_NOT_HTTP = "not a well-formed http(s) URL"


class Fetcher:
    """Use it as `async with Fetcher(settings)`. Nothing that a server does makes it raise."""

    def __init__(self, settings: FetchSettings) -> None:
        self.settings = settings
        self._hosts = Hosts(settings)
        self._hops = Hops(settings)
        self._histories: dict[str, History] = {}
        self.room, self.connections = self._hops.room, self._hops.most_connections
        self.watched: dict[str, Rendered] = {}
        """The sample pages that were rendered, by their final URL."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if "_renderer" in vars(self):
            await self._renderer.close()
        await self._hops.close()

    async def send(self, request: Request) -> Response | Failure:
        """A Response is a whole answer with a 2xx status."""
        trip = self._trip(request)
        return trip if isinstance(trip, Failure) else await self._follow(request, trip)

    async def page(
        self, url: str, *, line: int | None = None, origin: str | None = None
    ) -> Document | Failure:
        answer = await self._page(Request(url, origin=origin))
        return answer if isinstance(answer, Failure) else answer.document(url, line)

    async def render(
        self, url: str, *, line: int | None = None, origin: str | None = None, unfold: bool = False
    ) -> Rendered | Failure:
        """The page after its scripts have run. Every request of theirs is a request of this fetcher.

        With `unfold`, it is scrolled and its "load more" is pressed until no link is added.
        """
        trip = self._trip(Request(url, origin=origin))
        if isinstance(trip, Failure):
            return trip
        try:
            chromium_path(self.settings.chromium)
        except CascadeError as error:
            return Failure("not_product", f"the page is a JavaScript shell. {str(error).rstrip('.')}")
        page = await self._page(Request(url, origin=origin), trip)
        if isinstance(page, Failure):
            return page
        wait_for = self.settings.for_host(trip.given.host).wait_for
        return await self._renderer.render(page.document(url, line), page, trip, wait_for, unfold=unfold)

    async def sample(
        self, url: str, *, line: int | None = None, origin: str | None = None
    ) -> Document | Failure:
        """A page for a command that takes a few: rendered as --render says, and then kept in `watched`."""
        mode = self.render_mode(url)
        if mode != "always":
            page = await self.page(url, line=line, origin=origin)
            if mode == "never" or isinstance(page, Failure) or not _is_shell(page):
                return page
        rendered = await self.render(url, line=line, origin=origin)
        if isinstance(rendered, Failure):
            return rendered
        self.watched[rendered.document.final_url or url] = rendered
        return rendered.document

    @cached_property
    def _renderer(self) -> "Renderer":
        from cascade_cli.fetch.render.renderer import Renderer

        async def send(request: Request, trip: Trip) -> Response | Failure:
            known = target_of(request.url)
            return await self._follow(request, trip) if known else Failure("fetch_error", _NOT_HTTP)

        return Renderer(self.settings.chromium, send)

    def render_mode(self, url: str) -> RenderMode:
        target = target_of(url)
        return self.settings.for_host(target.host).render if target else "never"

    def standing(self, host: str) -> Standing:
        """For whoever decides when this host has its next turn."""
        if self.settings.offline:
            return Standing(width=self.settings.for_host(host).per_host)
        return self._hosts.get(host).standing()

    @property
    def congested(self) -> bool:
        """Whether a further request could only wait, for a connection or for memory."""
        return self._hops.connections.locked() or self.room.crowded

    def forget(self, host: str) -> None:
        """No more pages of this host will be asked for."""
        self._hosts.forget(host)

    @contextmanager
    def history(self, url: str, history: History) -> Iterator[None]:
        """Say what is known of a page, for as long as it is being fetched and judged."""
        self._histories[url] = history
        try:
            yield
        finally:
            self._histories.pop(url, None)

    def judged(self, url: str, *, blocked: bool) -> None:
        """Say whether a fetched page turned out to be a challenge or a wall; a run of those ends its host."""
        is_old_news = blocked and self._histories.get(url, History()).failed_before
        if (target := target_of(url)) and not self.settings.offline and not is_old_news:
            self._hosts.get(target.host).judged(blocked=blocked)

    def warned(self, outcome: Outcome) -> Outcome:
        """Return it with a warning, if it is a record that was fetched after one of the user's cookies was lost."""
        jar = self._hops.jars.get(host_of(outcome.url or "") or "") if self._hops.jars else None
        if (
            jar
            and jar.loss
            and isinstance(outcome, Record)
            and (outcome.meta.fetched_at or "") >= jar.lost_at
        ):
            return with_warnings(outcome, jar.loss)
        return outcome

    def keep_journal(self) -> Journal:
        """Return the journal in which every hop from now on is noted."""
        self._hops.journal = Journal()
        return self._hops.journal

    async def robots(self, url: str) -> Robots | None:
        """Return the site's robots.txt, which is fetched once; None for what is no URL."""
        target = target_of(url)
        return await self._robots(target, self._hosts.get(target.host), target, History()) if target else None

    async def sitemaps(self, url: str) -> list[str]:
        """Those that the site's robots.txt names."""
        target, robots = target_of(url), await self.robots(url)
        return [joined(target.site, sitemap) for sitemap in robots.sitemaps] if target and robots else []

    async def may_follow(self, url: str, origin: str) -> bool:
        """Whether an address that `origin` supplied passes the guards."""
        request, target = Request(url, origin=origin), target_of(url)
        trip = self._trip(request)
        return bool(
            target and isinstance(trip, Trip) and not await self._hops.trespass(request, target, trip)
        )

    async def _page(self, request: Request, begun: Trip | None = None) -> Response | Failure:
        trip = begun or self._trip(request)
        if isinstance(trip, Failure):
            return trip
        trip.for_page = True
        answer = await self._follow(request, trip)
        if isinstance(answer, Failure):
            return answer
        return other_than_page(answer.content_type, answer.body) or answer

    def _trip(self, request: Request) -> Trip | Failure:
        target = target_of(request.url)
        if target is None:
            return Failure("fetch_error" if request.origin else "bad_input", _NOT_HTTP)
        given = target if request.origin is None else target_of(request.origin) or _NOBODY
        history = self._histories.get(request.origin or request.url, History())
        return Trip(given, self.settings.for_host(given.host).timeout, history=history)

    async def _follow(self, request: Request, trip: Trip, *, obey: bool = True) -> Response | Failure:
        followed = MAX_REDIRECTS
        for redirects in range(MAX_REDIRECTS + 1):
            target = target_of(request.url)
            assert target, "the first address and each redirect are checked beforehand"
            host = self._hosts.get(target.host)
            if trip.history.is_retry:
                host.try_again()
            refusal = host.refusal() or await self._hops.trespass(request, target, trip)
            if obey and not refusal and not host.settings.ignore_robots:
                refusal = await self._disallowed(target, host, trip)
            answer = refusal or await self._hops.send(replace(request, url=target.url), target, host, trip)
            if answer is SPENT and redirects:
                followed = redirects - 1
                break
            if isinstance(answer, Failure):
                return answer
            answer = replace(answer, final_url=without_login(request.url))
            if answer.status >= 300:
                location = joined(answer.final_url, header_address(answer.headers["location"]))
            elif trip.for_page and (refresh := refresh_of(answer)):
                location = refresh
            else:
                return answer
            following = _redirected(request, target, location, answer.status)
            if isinstance(following, Failure):
                return following
            if self._hops.journal and (there := target_of(location)):
                self._hops.journal.moves[target.url] = there.url
            request = following
        return Failure("fetch_error", f"a redirect loop, or more than {followed} redirects", False, 302)

    async def _disallowed(self, target: Target, host: Host, trip: Trip) -> Failure | None:
        robots = await self._robots(target, host, trip.given, trip.history)
        if refusal := robots.refusal(target.url):
            if refusal.transient and trip.for_page:
                host.failed(refusal)
            return refusal
        host.pace.delay = max(host.pace.delay, robots.delay)
        return None

    async def _robots(self, target: Target, host: Host, given: Target, history: History) -> Robots:
        async with host.robots_lock:
            known = host.robots.get(target.site)
            if known is None or known.expires < time.monotonic():
                request = Request(f"{target.site}/robots.txt")
                trip = Trip(given, host.settings.timeout, history=history)
                answer = await self._follow(request, trip, obey=False)
                known = host.robots[target.site] = Robots(answer, host.settings)
            return known


_NOBODY = Target("", "", "", 0, "", None)


def _is_shell(document: Document) -> bool:
    from cascade_cli.core.pipeline import Analysis, read_page

    try:
        refusal = read_page(Analysis(document)).refusal
    except LimitExceeded:
        return False
    return bool(refusal and refusal.shell)


def _redirected(request: Request, here: Target, url: str, status: int) -> Request | Failure:
    """The request that a redirect asks for. On another host it carries nothing that could be a secret."""
    there = target_of(url)
    if there is None:
        return Failure("fetch_error", f"refused a redirect to what is {_NOT_HTTP}", False, status)
    if "#" in request.url and "#" not in url:
        url += request.url[request.url.index("#") :]
    if status not in (307, 308):
        request = replace(request, method="GET", body=None)
    headers = ({"authorization": here.authorization} if here.authorization else {}) | request.headers
    if not there.keeps_secrets_of(here):
        if request.body:
            return Failure("fetch_error", "refused to send the request's body on to another host", False, 307)
        headers = {name: value for name, value in headers.items() if name.lower() in HARMLESS_HEADERS}
    return replace(request, url=url, headers=headers, origin=here.url)
