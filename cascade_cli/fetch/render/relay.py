"""Answers one page's requests through the fetcher, within limits, and notes the JSON among them."""

import asyncio
import logging
import re
import time
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import Error, Route
from playwright.async_api import Request as Asked

from cascade_cli.core.request import Call
from cascade_cli.core.urls import host_of, is_same_site
from cascade_cli.fetch.hops import Trip
from cascade_cli.fetch.messages import MAX_BODY_BYTES, Failure, Request, Response

Send = Callable[[Request, Trip], Awaitable[Response | Failure]]

MAX_REQUESTS = 300
MAX_BYTES = 2 * MAX_BODY_BYTES
MAX_KEPT_BYTES = 64 << 20
FOREIGN_SECONDS = 5
"""How long a page that has some data waits for more from another site, which is mostly a tracker."""
POLLING = 3
"""A request that has been made so often no longer shows that the page is still loading."""

_CLOCK = re.compile(r"=[\d.]{10,}")  # added to a URL to get past caches
_FILES = ("script", "stylesheet")
_DATA = ("xhr", "fetch")
# The fetcher says who is asking, and in which language.
_NOT_PASSED_ON = ("user-agent", "accept-language", "sec-ch-", "if-", ":")
# These described the bytes on the wire, or would let the browser make requests of its own.
_NOT_PASSED_BACK = ("content-encoding", "content-length", "transfer-encoding", "link", "alt-svc", "nel")

log = logging.getLogger(__name__)


class Files:
    """Scripts and style sheets, which a shop's pages share. They are fetched once a run."""

    def __init__(self) -> None:
        self._kept: OrderedDict[object, Response] = OrderedDict()
        self._size = 0

    def get(self, key: object) -> Response | None:
        return self._kept.get(key)

    def put(self, key: object, response: Response) -> None:
        rules = response.headers.get("cache-control", "").lower()
        if key in self._kept or "no-store" in rules or "no-cache" in rules or "private" in rules:
            return
        self._kept[key] = response
        self._size += len(response.body) + 2000
        while self._size > MAX_KEPT_BYTES:
            self._size -= len(self._kept.popitem(last=False)[1].body) + 2000


class Relay:
    """`page` is the document, already fetched on `trip`."""

    def __init__(self, page: Response, trip: Trip, send: Send, files: Files) -> None:
        self.page = page
        self.exchanges: list[tuple[Call, bytes]] = []
        self.withheld: dict[bool, str] = {}
        """The first script or data that the page did not get: from its own site (True), and from others."""
        self.own_failures = 0
        """How many of its requests for data its own site has failed."""
        self.ended: Failure | None = None
        """Why the page cannot be rendered whole."""
        self.last_active = time.monotonic()
        self._trip, self._send, self._files = trip, send, files
        self._host = host_of(page.final_url)
        self._opened = False
        self._bytes = 0
        self._made: Counter[object] = Counter()
        self._awaited: dict[Route, Trip] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._awaited)

    @property
    def queued(self) -> bool:
        """Whether the page only waits for its turn at a host, which costs it no time."""
        return self.busy and not any(trip.on_the_wire for trip in self._awaited.values())

    def take(self, route: Route) -> None:
        task = asyncio.create_task(self._answer(route))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        self._send = _closed
        for route in self._awaited:
            self._refused(route.request, Failure("fetch_error", "timed out"), is_page=False)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _answer(self, route: Route) -> None:
        with suppress(Error):  # the page has moved on, or closed
            try:
                answer = await self._answer_to(route)
                if isinstance(answer, Response):
                    headers = {k: v for k, v in answer.headers.items() if k not in _NOT_PASSED_BACK}
                    headers = {
                        k: v if k == "set-cookie" else v.replace("\n", ", ") for k, v in headers.items()
                    }
                    await route.fulfill(status=answer.status, headers=headers, body=answer.body)
                elif answer and (answer.http_status or 0) >= 400:
                    await route.fulfill(status=answer.http_status, body="")
                else:
                    await route.abort("aborted")
            finally:
                if self._awaited.pop(route, None):
                    self.last_active = time.monotonic()

    async def _answer_to(self, route: Route) -> Response | Failure | None:
        """Images, fonts, frames, beacons and streams hold no product, so they are not fetched."""
        asked = route.request
        kind = asked.resource_type
        is_page = kind == "document" and _is_top(asked)
        if is_page and not self._opened:
            self._opened = True
            return self.page
        if not (is_page or kind in _FILES + _DATA) or asked.method not in ("GET", "HEAD", "POST"):
            return None
        if kind in _FILES and (kept := self._files.get((self._host, asked.url))):
            self.last_active = time.monotonic()
            return kept
        answer = await self._fetched(route)
        if isinstance(answer, Failure):
            self._refused(asked, answer, is_page=is_page)
        elif is_page:
            self.page = answer
        elif kind in _FILES:
            self._files.put((self._host, asked.url), answer)
        elif answer.body.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] in (b"{", b"["):
            body = (asked.post_data_buffer or b"").decode(errors="replace") or None
            self.exchanges.append(
                (Call(asked.method, asked.url, await asked.all_headers(), body), answer.body)
            )
        return answer

    async def _fetched(self, route: Route) -> Response | Failure:
        asked = route.request
        if self._made.total() >= MAX_REQUESTS or self._bytes >= MAX_BYTES:
            limits = f"{MAX_REQUESTS} requests or {MAX_BYTES >> 20} MB"
            self.ended = Failure("fetch_error", f"the page asks for more than {limits} when rendered")
            return self.ended
        seconds = self._trip.seconds
        is_needed = (
            is_same_site(host_of(asked.url), self._host)
            or asked.resource_type not in _DATA
            or not self.exchanges
        )
        trip = Trip(
            self._trip.given, seconds if is_needed else min(seconds, FOREIGN_SECONDS), jars=self._trip.jars
        )
        same = (_CLOCK.sub("", asked.url), asked.post_data_buffer)
        self._made[same] += 1
        if self._made[same] < POLLING:
            self._awaited[route] = trip
        sent = await asked.all_headers()
        headers = {name: value for name, value in sent.items() if not name.startswith(_NOT_PASSED_ON)}
        request = Request(
            asked.url, asked.method, headers, asked.post_data_buffer, self.page.final_url, by_script=True
        )
        answer = await self._send(request, trip)
        self._bytes += len(answer.body) if isinstance(answer, Response) else 0
        return answer

    def _refused(self, asked: Asked, failure: Failure, *, is_page: bool) -> None:
        if is_page:
            self.ended = failure
        shown = asked.url.partition("?")[0][:120]  # a query may hold a token
        log.debug("the page did not get %s: %s", shown, failure.reason)
        if asked.resource_type != "stylesheet":
            is_own = is_same_site(host_of(asked.url), self._host)
            self.own_failures += is_own and asked.resource_type in _DATA
            self.withheld.setdefault(is_own, f"it did not get {shown} ({failure.reason})")


def _is_top(asked: Asked) -> bool:
    """Whether the tab itself is being loaded, and not a frame in it or a window that it opened."""
    frame = asked.frame
    return frame.parent_frame is None and frame.page is frame.page.context.pages[0]


async def _closed(request: Request, trip: Trip) -> Failure:
    return Failure("fetch_error", "the page is closed")
