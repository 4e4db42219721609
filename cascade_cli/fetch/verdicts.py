"""What an answer's status and type mean for the page that was asked for."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.media import why_no_page
from cascade_cli.core.page import Document
from cascade_cli.core.record import Status
from cascade_cli.fetch.messages import Failure, Response

REDIRECTS = frozenset({301, 302, 303, 307, 308})
SLOW_DOWN = frozenset({429, 503})
MAX_CHALLENGE_BYTES = 256 << 10

_CHALLENGE_STATUSES = frozenset({403, 405, 429, 503})
_STATUSES: dict[int, Status] = {401: "blocked", 403: "blocked", 451: "blocked", 404: "gone", 410: "gone"}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def failure_of(response: Response) -> Failure | None:
    """None for a success or a redirect."""
    code = response.status
    if 200 <= code < 300 or (code in REDIRECTS and response.headers.get("location")):
        return None
    answer = f"HTTP {code} {_PHRASES.get(code, '')}".strip()
    status = _STATUSES.get(code, "fetch_error")
    transient = code in (408, 425, 429) or (code >= 500 and code not in (501, 505))
    if status != "gone" and response.headers.get("cf-mitigated") == "challenge":
        return Failure(
            "blocked", f"{answer} with a challenge page, which cascade does not solve", False, code
        )
    if code in _CHALLENGE_STATUSES and (wall := _wall_in(response)):
        return Failure("blocked", f"{answer} with {wall}, which cascade does not solve", transient, code)
    return Failure(status, f"the server answered {answer}", transient, code)


def other_than_page(content_type: str | None, body: bytes) -> Failure | None:
    why = why_no_page(content_type, body)
    return Failure("not_product", why) if why else None


def retry_after(response: Response) -> float:
    """The seconds that the server asks us to wait. A date is read against the server's own clock."""
    asked = response.headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    until = _date(asked)
    if until is None:
        return 0.0
    return max(0.0, (until - (_date(response.headers.get("date", "")) or datetime.now(UTC))).total_seconds())


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _wall_in(response: Response) -> str | None:
    if not 0 < len(response.body) <= MAX_CHALLENGE_BYTES:
        return None
    from cascade_cli.core.judge.gate.walls import wall_of
    from cascade_cli.core.pipeline import Analysis

    try:
        return wall_of(Analysis(Document(None, response.body, content_type=response.content_type)).view)
    except LimitExceeded:
        return None
