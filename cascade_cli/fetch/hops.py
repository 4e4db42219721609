"""One hop of a request: checked, paced, sent, stored, and tried again if that is worthwhile."""

import asyncio
import logging
import random
import sys
import time
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cascade_cli.fetch.access import Route, given_cookies, route_for
from cascade_cli.fetch.addresses import Resolver
from cascade_cli.fetch.hosts import Host
from cascade_cli.fetch.jar import Jar, renewed_in
from cascade_cli.fetch.messages import NOT_REQUESTED, Failure, History, Request, Response
from cascade_cli.fetch.refresh import refresh_of
from cascade_cli.fetch.room import Room
from cascade_cli.fetch.settings import FetchSettings
from cascade_cli.fetch.store import PageStore, conditional, variant_of
from cascade_cli.fetch.targets import Target, target_of
from cascade_cli.fetch.verdicts import failure_of

if TYPE_CHECKING:
    from cascade_cli.fetch.transport import Transport

RETRY_PAUSES = (0.4, 1.2)
"""Seconds before each further attempt, which jitter stretches by up to half. A 429 gets twice as many."""

MAX_SOCKETS = 384
"""Two thirds may be in use at once. The rest stay open for their hosts' next requests."""

SPENT = Failure("fetch_error", f"{NOT_REQUESTED}, since this command has made all the requests that it may")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Trip:
    """What one request carries through its redirects and retries."""

    given: Target
    """The URL on whose behalf it is sent. Only that host gets the user's headers."""
    seconds: float
    """What is left of --timeout. Waiting for a turn costs nothing."""
    for_page: bool = False
    """Only pages count against a host: an API or a robots.txt may refuse us while the shop serves."""
    jars: dict[str, list[str]] = field(default_factory=dict)
    """What its redirects set, by host. They end with the trip, so that no page changes another's market."""
    on_the_wire: bool = False
    history: History = field(default_factory=History)


@dataclass(slots=True)
class Journal:
    """Each hop's address and answer, refusals too, for whoever inspects a site."""

    most: int = sys.maxsize
    """No request is sent beyond so many."""
    hops: list[tuple[str, Response | Failure]] = field(default_factory=list)
    moves: dict[str, str] = field(default_factory=dict)
    """Where each redirect that was followed leads."""


class Hops:
    """Everything between one address and its answer."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._resolver = Resolver()
        self._sockets = _most_sockets()
        self.most_connections = self._sockets * 2 // 3
        self.connections = asyncio.Semaphore(self.most_connections)
        self.room = Room()
        self._store = PageStore(settings.store, offline=settings.offline) if settings.store else None
        self.jars: dict[str, Jar] = {}
        self._outdated_headers: set[str] = set()
        self.journal: Journal | None = None

    @cached_property
    def _transport(self) -> "Transport":
        from cascade_cli.fetch.transport import Transport

        return Transport(self._sockets, self.room)

    async def trespass(self, request: Request, target: Target, trip: Trip) -> Failure | None:
        """Refuse an address that lies further inside our network than the host that supplied it."""
        source = target_of(request.origin) if request.origin else None
        if request.origin is None or self._settings.offline or (source and source.name == target.name):
            return None
        zone = (await self._resolver.locate(target.name, trip.seconds)).zone
        if not zone or (source and zone <= (await self._resolver.locate(source.name, trip.seconds)).zone):
            return None
        supplier = source.name if source else "a saved page"
        return Failure("fetch_error", f"refused to go from {supplier} to {target.name}, a private address")

    async def send(self, request: Request, target: Target, host: Host, trip: Trip) -> Response | Failure:
        """A Response is a success or a redirect."""
        if self._store and self._settings.offline:
            stored = self._store.get(request)
            # As with a 404, a robots.txt that was never asked for has no rules.
            missing = Failure("fetch_error", "not in the page store, and --offline is set", True, 404)
            if self.journal:
                self.journal.hops.append((target.url, stored or missing))
            return (failure_of(stored) or stored) if stored else missing
        jar = self._jar(request, target, trip)
        async with host.slots, (jar.turn if jar and not request.by_script else None) or nullcontext():
            if refusal := host.refusal() or (SPENT if self._is_spent() else None):
                return refusal
            answer = await self._attempt(request, target, host, trip, jar)
            is_rate_limit = isinstance(answer, Failure) and answer.http_status == 429
            pauses = () if trip.history.is_retry else RETRY_PAUSES * (2 if is_rate_limit else 1)
            for pause in pauses:
                if isinstance(answer, Response) or not (answer.transient and host.worth_retrying):
                    break
                if trip.seconds < pause or self._is_spent():
                    break
                await asyncio.sleep(pause * random.uniform(1, 1.5))
                answer = await self._attempt(request, target, host, trip, jar)
        if isinstance(answer, Failure):
            if trip.for_page and not host.refusal() and not trip.history.failed_before:
                host.failed(answer)
        elif answer.status < 300 and target.path != "/robots.txt":
            host.served()
        return answer

    def _is_spent(self) -> bool:
        return self.journal is not None and len(self.journal.hops) >= self.journal.most

    def _jar(self, request: Request, target: Target, trip: Trip) -> Jar | None:
        if not (lines := given_cookies(request, target, trip.given, self._settings)):
            return None
        return self.jars.get(target.host) or self.jars.setdefault(target.host, Jar(target.host, lines))

    def _keep_cookies(self, answer: Response, route: Route, trip: Trip, jar: Jar | None, shown: str) -> None:
        if answer.cookies is None or route.via:
            return
        host = route.target.host
        for_page = jar.take(route.cookies, answer.cookies, shown) if jar else answer.cookies
        if "location" in answer.headers or refresh_of(answer):
            trip.jars[host] = for_page
        rules = self._settings.table(host)
        header = (rules and rules.headers.get("cookie")) or self._settings.default.headers.get("cookie")
        if header and host not in self._outdated_headers and (names := renewed_in(header, answer.cookies)):
            self._outdated_headers.add(host)
            advice = "A Cookie header stays as it is, so prices may be a guest's. Use --cookies FILE"
            log.warning("%s renews the cookie %s. %s.", shown, ", ".join(names), advice)

    async def _attempt(
        self, request: Request, target: Target, host: Host, trip: Trip, jar: Jar | None
    ) -> Response | Failure:
        cookies = trip.jars.get(target.host, [])
        route = route_for(request, target, trip.given, self._settings, jar.lines(cookies) if jar else cookies)
        if route is None:
            return Failure("fetch_error", "the URL is too long for the fetch service")
        addresses = await self._addresses(request, target, route, trip)
        if isinstance(addresses, Failure):
            return addresses
        variant = variant_of(route) if self._store else b""
        stored = self._store.get(request, variant) if self._store and request.method == "GET" else None
        answer = await self._in_turn(request, conditional(route, stored), addresses, host, trip)
        # The path of a map's request may hold a secret.
        shown = target.url if trip.for_page or target.path == "/robots.txt" else f"{target.site}/..."
        log.debug(
            "%s %s: %s",
            request.method,
            shown,
            answer.reason if isinstance(answer, Failure) else answer.status,
        )
        if self.journal:
            self.journal.hops.append((target.url, answer))
        if isinstance(answer, Failure):
            return answer
        host.answered(answer)
        self._keep_cookies(answer, route, trip, jar, shown)
        if route.via and not _redirects_the_shop(answer, route):
            return Failure("fetch_error", "the fetch service redirects to itself; correct --via")
        if stored and answer.status == 304:
            answer = replace(stored, fetched_at=answer.fetched_at)
        if self._store:
            self._store.put(request, variant, answer)
        failure = failure_of(answer)
        if failure and route.relay:  # the status may be the relay's own, for a wrong key or password
            return replace(failure, reason=f"{failure.reason}, through the {route.relay}")
        return failure or answer

    async def _addresses(
        self, request: Request, target: Target, route: Route, trip: Trip
    ) -> tuple[str, ...] | Failure:
        """What to connect to. A proxy looks the name up itself."""
        if route.proxy:
            return ()
        began = time.monotonic()
        place = await self._resolver.locate(route.target.name, trip.seconds)
        trip.seconds -= time.monotonic() - began
        if not place.addresses:
            return Failure("fetch_error", f"the name {route.target.name} does not resolve", transient=True)
        return await self.trespass(request, target, trip) or place.addresses

    async def _in_turn(
        self, request: Request, route: Route, addresses: tuple[str, ...], host: Host, trip: Trip
    ) -> Response | Failure:
        transport = self._transport
        async with host.pace.turn(self.connections, in_vain=host.refusal):
            with self.room.share() as share:
                began, trip.on_the_wire = time.monotonic(), True
                try:
                    return host.refusal() or await transport.send(
                        request, route, addresses, trip.seconds, share
                    )
                finally:
                    trip.seconds -= time.monotonic() - began - share.waited
                    trip.on_the_wire = False

    async def close(self) -> None:
        if "_transport" in vars(self):
            await self._transport.close()
        if self._store:
            self._store.close()
        self._resolver.close()


def _most_sockets() -> int:
    """At most half of the files that this process may open, since workers, look-ups and outputs need theirs."""
    if sys.platform == "win32":
        return MAX_SOCKETS
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return MAX_SOCKETS if limit == resource.RLIM_INFINITY else min(MAX_SOCKETS, limit // 2)


def _redirects_the_shop(answer: Response, route: Route) -> bool:
    """A service may pass on the shop's redirect. Its own would put its address, key and all, in a record."""
    location = answer.headers.get("location", "")
    there = target_of(location)
    key_and_all = route.target.path.partition("?")[2]
    return not (there and there.host == route.target.host) and not (key_and_all and key_and_all in location)
