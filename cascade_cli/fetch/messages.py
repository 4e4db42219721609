"""What goes into the fetcher, and what comes out."""

import time
from dataclasses import dataclass, field

from cascade_cli.core.page import Document
from cascade_cli.core.record import Status
from cascade_cli.core.request import Call

MAX_BODY_BYTES = 32 << 20
NOT_REQUESTED = "not requested"
"""How a reason starts if the page was never asked for. `--resume` reads it back, to take those pages first."""
RENDER_EXTRA = "the render extra (pip install '.[render]' in cascade's folder) and Chromium"


def time_now() -> str:
    """Return the time as `fetched_at` has it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


@dataclass(frozen=True, slots=True)
class Request:
    """Its headers and body reach only the host of `url`, whatever redirects follow."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = None
    origin: str | None = None
    """The URL whose content gave this address; None if the user gave it."""
    max_bytes: int = MAX_BODY_BYTES
    by_script: bool = False
    """A rendered page asked for it. Beyond that page's site it gets none of the user's headers or cookies."""


@dataclass(frozen=True, slots=True)
class Response:
    """A whole, decoded answer."""

    final_url: str
    status: int
    headers: dict[str, str] = field(repr=False)
    """Names are in lower case; the values of a repeated header are joined by line breaks."""
    content_type: str | None
    body: bytes = field(repr=False)
    fetched_at: str
    cookies: list[str] | None = field(default=None, repr=False)
    """If it set any: the request's cookies as it left them, in the Netscape format."""

    def document(self, url: str | None, line: int | None = None) -> Document:
        """Return it as the page of the input that asked for it."""
        return Document(url, self.body, self.final_url, self.content_type, self.fetched_at, line)


@dataclass(frozen=True, slots=True)
class Failure:
    """Why nothing usable came, as a reject says it. The reason never holds a secret."""

    status: Status
    reason: str
    transient: bool = False
    """Whether a later try may fare better."""
    http_status: int | None = None

    @property
    def requested(self) -> bool:
        """False if the trouble is all its host's, so that the page itself was never asked for."""
        return not self.reason.startswith(NOT_REQUESTED)

    @property
    def is_trouble(self) -> bool:
        """False for an answer such as a 404, which shows that the host is up."""
        return self.transient or self.status == "blocked"

    @property
    def unreachable(self) -> bool:
        """Whether the shop gave no whole answer, or a gateway answered in its place."""
        return self.transient and self.http_status in (None, 502, 503, 504)


@dataclass(frozen=True, slots=True)
class History:
    """What a crawl knows of a page that it asks for."""

    is_retry: bool = False
    """The crawl has come back for it, so it gets one attempt, even at a host that was set aside."""
    failed_before: bool = False
    """If so, another failure does not count against its host."""


@dataclass(frozen=True, slots=True)
class Standing:
    """What a host will take now."""

    wait: float = 0.0
    """Seconds until its next request."""
    gap: float = 0.0
    """Seconds from that one to the next."""
    width: int = 1
    """Requests at once."""
    refusal: Failure | None = None
    """Why it is set aside."""
    asks_to_wait: bool = False
    """It is set aside at its own wish, so no retry may come sooner than `wait`."""


@dataclass(frozen=True, slots=True)
class Rendered:
    """A page after its scripts have run, and the JSON that they asked for."""

    document: Document
    source: Document
    """As it was fetched."""
    exchanges: tuple[tuple[Call, bytes], ...] = field(default=(), repr=False)
    withheld: str | None = None
    """The first script or data of its own site that the page did not get, and why."""
    withheld_elsewhere: str | None = None
    cut: str | None = None
    """Why a page that was scrolled for more products may lack some."""
