"""One request on the wire, through curl: no redirects, retries or pacing.

This drives curl_cffi's handles directly. Its session cannot pin an address for a single request.
"""

import asyncio
import time
from contextlib import closing
from importlib.metadata import version
from io import BytesIO
from typing import cast

from curl_cffi import AsyncCurl, Curl, CurlECode, CurlError, CurlInfo, CurlMOpt, CurlOpt
from curl_cffi.aio import CURL_POLL_NONE, CURL_SOCKET_TIMEOUT
from curl_cffi.curl import CURL_WRITEFUNC_PAUSE, CURLPAUSE_CONT
from curl_cffi.requests.impersonate import resolve_latest_browser_type

from cascade_cli.fetch import bodies
from cascade_cli.fetch.access import Route
from cascade_cli.fetch.messages import Failure, Request, Response, time_now
from cascade_cli.fetch.room import Room, Share
from cascade_cli.fetch.verdicts import other_than_page

GROWTH = 4
"""A body of no announced length asks for so many times the room that it has filled."""
OWN_HEADERS = {
    "user-agent": f"cascade/{version('cascade-cli')} (product data crawler)",
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate, br, zstd",
}
TIMED_OUT = Failure("fetch_error", "timed out before the whole answer came (see --timeout)", transient=True)
WRONG_LOGIN = Failure(
    "fetch_error", "the proxy wants another user name or password. Correct --proxy or its variable"
)
_SOCKS_LOGIN_FAULTS = (12, 33)  # CURLPX_NO_AUTH and CURLPX_USER_REJECTED

# curl's own messages may quote the address, and with it a key.
_FAULTS: dict[int, Failure] = {
    CurlECode.OPERATION_TIMEDOUT: TIMED_OUT,
    CurlECode.PARTIAL_FILE: bodies.CUT_OFF,
    CurlECode.COULDNT_CONNECT: Failure("fetch_error", "could not connect", transient=True),
    CurlECode.GOT_NOTHING: Failure("fetch_error", "the connection closed with no answer", transient=True),
    CurlECode.RECV_ERROR: Failure("fetch_error", "the connection broke", transient=True),
    CurlECode.SSL_CONNECT_ERROR: Failure("fetch_error", "the TLS handshake failed", transient=True),
    CurlECode.PEER_FAILED_VERIFICATION: Failure(
        "fetch_error", "the TLS certificate is not trusted (SSL_CERT_FILE names other authorities)"
    ),
}


class _Download:
    """An answer as it arrives. A body that outgrows its share of memory is paused until there is room."""

    def __init__(self, room: Room, share: Share) -> None:
        self.head = BytesIO()
        self._chunks: list[bytes] = []  # one buffer that grew would leave holes all over the heap
        self._size = 0
        self.paused = asyncio.get_running_loop().create_future()
        self.share = share
        self._room = room

    def write(self, chunk: bytes) -> int:
        size = self._size + len(chunk)
        if size > self.share.size and not self._room.widen(self.share, self._expected(size)):
            if not self.paused.done():
                self.paused.set_result(None)
            return CURL_WRITEFUNC_PAUSE
        self._chunks.append(chunk)
        self._size = size
        return len(chunk)

    def body(self) -> bytes:
        """Given once, and then let go."""
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)

    def _expected(self, size: int) -> int:
        announced = _headers(self.head.getvalue()).get("content-length", "")
        return int(announced) if announced.isdecimal() and int(announced) >= size else size * GROWTH


class Transport:
    """A pool of connections."""

    def __init__(self, sockets: int, room: Room) -> None:
        self._room = room
        self._pool = AsyncCurl()
        for option in (CurlMOpt.MAXCONNECTS, CurlMOpt.MAX_TOTAL_CONNECTIONS):
            self._pool.setopt(option, sockets)  # type: ignore[no-untyped-call]

    async def send(
        self, request: Request, route: Route, addresses: tuple[str, ...], seconds: float, share: Share
    ) -> Response | Failure:
        """Connects only to `addresses`, unless there is a proxy."""
        download = _Download(self._room, share)
        with closing(Curl()) as curl:
            _describe(curl, request, route)
            _confine(curl, route, addresses)
            curl.setopt(CurlOpt.MAXFILESIZE_LARGE, request.max_bytes)
            curl.setopt(CurlOpt.BUFFERSIZE, 64 << 10)
            curl.setopt(CurlOpt.HEADERDATA, download.head)
            curl.setopt(CurlOpt.WRITEFUNCTION, download.write)
            try:
                await self._perform(curl, download, seconds)
            except CurlError as error:
                if error.code == CurlECode.FILESIZE_EXCEEDED:
                    kind = _headers(download.head.getvalue()).get("content-type")
                    return other_than_page(kind, b"") or bodies.too_large(request.max_bytes)
                return WRONG_LOGIN if _is_wrong_login(curl, route) else _fault(error.code, route)
            if _is_wrong_login(curl, route):
                return WRONG_LOGIN
            status, head = curl.getinfo(CurlInfo.RESPONSE_CODE), download.head.getvalue()
            assert isinstance(status, int)
            headers = _headers(head)
            jar = cast(list[bytes], curl.getinfo(CurlInfo.COOKIELIST)) if "set-cookie" in headers else None
        await self._room.until_readable(share)
        whole = _whole(status, headers, download.body(), head, request.max_bytes)
        if isinstance(whole, Failure):
            return whole
        cookies = None if jar is None else [line.decode("latin-1") for line in jar]
        return Response(request.url, status, headers, headers.get("content-type"), whole, time_now(), cookies)

    async def _perform(self, curl: Curl, download: _Download, seconds: float) -> None:
        """The deadline is kept here, since curl's own would run on while the body waits for room."""
        deadline, done = time.monotonic() + seconds, self._pool.add_handle(curl)
        try:
            # Start now, not when a busy event loop next comes round: pacing counts from this moment.
            self._pool.process_data(CURL_SOCKET_TIMEOUT, CURL_POLL_NONE)
            while not done.done():
                left = deadline + download.share.waited - time.monotonic()
                if left <= 0:
                    raise CurlError("", CurlECode.OPERATION_TIMEDOUT)
                await asyncio.wait([done, download.paused], timeout=left, return_when=asyncio.FIRST_COMPLETED)
                if download.paused.done() and not done.done():
                    await self._room.until_granted(download.share)
                    download.paused = asyncio.get_running_loop().create_future()
                    if not done.done():
                        curl.pause(CURLPAUSE_CONT)
        finally:
            if not done.done():
                self._pool.remove_handle(curl)
            error = None if done.cancelled() else done.exception()
        if error:
            raise error
        if download.paused.done():  # curl ended with bytes that it never handed over
            raise CurlError("", CurlECode.PARTIAL_FILE)

    async def close(self) -> None:
        await self._pool.close()  # type: ignore[no-untyped-call]


def _describe(curl: Curl, request: Request, route: Route) -> None:
    curl.setopt(CurlOpt.URL, route.target.url)
    if request.method != "GET":
        curl.setopt(CurlOpt.CUSTOMREQUEST, request.method)
        curl.setopt(CurlOpt.NOBODY, request.method == "HEAD")
    if request.body is not None:
        curl.setopt(CurlOpt.POSTFIELDS, request.body)
        curl.setopt(CurlOpt.POSTFIELDSIZE, len(request.body))
    if route.impersonate:
        curl.impersonate(resolve_latest_browser_type(route.impersonate))  # type: ignore[no-untyped-call]
    headers = ({} if route.impersonate else OWN_HEADERS) | route.headers
    if route.signer:
        from cascade_cli.fetch.signing import signature_headers

        headers |= signature_headers(*route.signer, request.method, route.target.url)
    curl.setopt(CurlOpt.COOKIEFILE, b"")  # turns on curl's matching of domain, path and expiry
    for line in route.cookies:
        curl.setopt(CurlOpt.COOKIELIST, line.encode("latin-1"))
    if "cookie" in headers:
        curl.setopt(CurlOpt.COOKIE, headers.pop("cookie").encode())
    lines = [f"{name.title()}: {value}".encode() for name, value in headers.items()]
    curl.setopt(CurlOpt.HTTPHEADER, [*lines, b"Expect:"])
    curl.setopt(CurlOpt.HTTP_CONTENT_DECODING, 0)


def _confine(curl: Curl, route: Route, addresses: tuple[str, ...]) -> None:
    curl.setopt(CurlOpt.PROTOCOLS_STR, "http,https")
    curl.setopt(CurlOpt.PROXY, route.proxy or "")
    curl.setopt(CurlOpt.NOPROXY, "")
    target = route.target
    if not route.proxy and ":" not in target.name:
        listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
        curl.setopt(CurlOpt.RESOLVE, [f"+{target.name}:{target.port}:{listed}"])  # "+" lets the entry expire


def _headers(head: bytes) -> dict[str, str]:
    """The last answer's: a proxy's or a `103 Early Hints` may come before it."""
    headers: dict[str, str] = {}
    for line in head.rpartition(b"\nHTTP/")[2].decode("latin-1").split("\n")[1:]:
        name, colon, value = line.partition(":")
        if colon:
            name, value = name.strip().lower(), value.strip()
            headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    for name in ("content-type", "location", "retry-after", "etag", "last-modified"):
        if name in headers:  # these have one value
            headers[name] = headers[name].rpartition("\n")[2]
    return headers


def _whole(status: int, headers: dict[str, str], body: bytes, head: bytes, limit: int) -> bytes | Failure:
    """The decoded body. Where the status says all, a broken body is dropped and the status stands."""
    if "content-encoding" in headers:
        data = bodies.decoded(body, headers["content-encoding"], limit)
        return b"" if isinstance(data, Failure) and status >= 300 else data
    framed = "content-length" in headers or "transfer-encoding" in headers or b"HTTP/2 " in head
    cut = status == 206 or (status == 200 and not framed and bodies.stops_midway(body))
    return bodies.CUT_OFF if cut else body


def _is_wrong_login(curl: Curl, route: Route) -> bool:
    """A proxy says so in its answer, in its answer to CONNECT, or in the SOCKS handshake."""
    return bool(route.proxy) and (
        407 in (curl.getinfo(CurlInfo.RESPONSE_CODE), curl.getinfo(CurlInfo.HTTP_CONNECTCODE))
        or curl.getinfo(CurlInfo.PROXY_ERROR) in _SOCKS_LOGIN_FAULTS
    )


def _fault(code: int, route: Route) -> Failure:
    words = CurlECode(code).name.lower().replace("_", " ")
    fault = _FAULTS.get(code) or Failure("fetch_error", f"the request failed: {words}", transient=True)
    if route.relay:
        return Failure(fault.status, f"{fault.reason}, through the {route.relay}", fault.transient)
    return fault
