"""robots.txt, as RFC 9309 has it."""

import re
import time
from collections import defaultdict
from functools import lru_cache
from string import punctuation
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from w3lib.encoding import html_to_unicode

from cascade_cli.fetch.messages import NOT_REQUESTED, Failure, Response
from cascade_cli.fetch.pacing import MAX_WAIT
from cascade_cli.fetch.settings import HostSettings

if TYPE_CHECKING:
    from protego import Protego

PRODUCT_TOKEN = "cascade"
MAX_BYTES = 512 << 10  # section 2.5: at least 500 KiB must be parsed
KEEP_SECONDS = 24 * 3600  # section 2.4
KEEP_UNREACHABLE_SECONDS = 60
MAX_PARSED = 512
"""Parsed rules take twenty times their text, so only the latest are kept. Shops on one platform share them."""

_RECORD = re.compile(
    r"\s*(user[- ]?agent|site-?map|allow|diss?all?ow|crawl[- ]?delay|content-(?:signal|usage))\s*[:\s]([^#]*)",
    re.I,
)
_INDEX_PAGE = re.compile(r"\nallow: .*/index(?:\.|%2[eE])html$", re.MULTILINE)
_SIGNAL = re.compile(r"([\w-]+)\s*=\s*([\w-]+)")
_TOKEN = re.compile(r"[a-z_-][\w-]*|\*(?!\S)", re.ASCII)


class Robots:
    """One site's rules, from whatever came of asking for them."""

    def __init__(self, answer: Response | Failure, settings: HostSettings) -> None:
        groups, self.sitemaps = _groups(_text(answer.body) if isinstance(answer, Response) else "")
        # A group that names cascade holds under any User-Agent.
        agent = settings.headers.get("user-agent") or settings.user_agent or ""
        tokens = (PRODUCT_TOKEN, *_TOKEN.findall(agent.lower().replace("mozilla/", "")), "*")
        ours = next((groups[token] for token in tokens if token in groups), [])
        self._rules = "\n".join(["User-agent: *", *(line for group in ours for line in group)])
        # Protego lets `Allow: /shop/index.html` allow `/shop/`. Section 2.2.2 matches a rule's octets alone.
        self._rules_without_index = _INDEX_PAGE.sub("", self._rules)
        signals = (line for group in ours for line in group if line.startswith("content-"))
        self.signals: dict[str, str] = dict(_SIGNAL.findall(" ".join(signals).lower()))
        """What the site says that its content may be used for, such as `ai-train: no`."""
        self.exists = isinstance(answer, Response)
        self.delay = _parsed(self._rules).crawl_delay(PRODUCT_TOKEN) or 0.0
        unread = _unread(answer)
        self._closed = unread or _too_slow(self.delay, settings)
        self.is_unreachable = unread is not None
        self.asked_at = time.monotonic()
        self.expires = self.asked_at + (KEEP_UNREACHABLE_SECONDS if unread else KEEP_SECONDS)

    def refusal(self, url: str) -> Failure | None:
        rules = self._rules if "index.html" in unquote(url) else self._rules_without_index
        if self._closed or _parsed(rules).can_fetch(_respelled(url), PRODUCT_TOKEN):
            return self._closed
        return Failure("disallowed", "robots.txt disallows this URL")


@lru_cache(maxsize=MAX_PARSED)
def _parsed(rules: str) -> "Protego":
    from protego import Protego

    return Protego.parse(rules)


def _groups(text: str) -> tuple[dict[str, list[list[str]]], list[str]]:
    """Each product token's groups of rules, and the sitemaps.

    Section 2.2.1 matches whole tokens. Protego would take `cas` for ours, and not `cascade/1.0`.
    A Crawl-delay counts as a rule, against section 2.2.4: else `*` with only that would join the next group.
    """
    groups: dict[str, list[list[str]]] = defaultdict(list)
    rules: list[str] = []
    sitemaps = []
    for record in filter(None, map(_RECORD.match, re.split(r"[\r\n]", text))):
        key, value = record[1].lower(), record[2].strip()
        if key.startswith("site"):
            sitemaps += [value] if value else []
        elif key.startswith("user"):
            rules = rules if all(line.startswith("content-") for line in rules) else []
            if (token := _TOKEN.match(value.lower())) and not any(
                each is rules for each in groups[token[0]][-1:]
            ):
                groups[token[0]].append(rules)
        else:
            rules.append(f"{key}: {_respelled(quote(value, safe=punctuation + ' '))}")
    return groups, sitemaps


def _respelled(text: str) -> str:
    """Section 2.2.2: in a query, `https://` matches `https%3A%2F%2F`. Protego tells the two apart."""
    return re.sub(
        r"[?=].*", lambda query: re.sub("(?i)%3A|%2F", lambda code: unquote(code[0]), query[0]), text
    )


def _text(body: bytes) -> str:
    """Cut at a line's end: half a rule would be another rule."""
    kept = (
        body if len(body) <= MAX_BYTES else body[: max(body.rfind(end, 0, MAX_BYTES) for end in b"\r\n") + 1]
    )
    return html_to_unicode("text/plain; charset=utf-8", kept)[1]


def _unread(answer: Response | Failure) -> Failure | None:
    """Section 2.3.1: a 4xx or a redirect that leads nowhere allows all; a 5xx or no answer allows nothing yet."""
    if isinstance(answer, Response) or 300 <= (answer.http_status or 0) < 500:
        return None
    if not answer.requested:
        return answer
    is_down = answer.transient and answer.status != "blocked"
    cause = "the host is unreachable, even for robots.txt" if is_down else "robots.txt could not be read"
    return Failure(answer.status, f"{NOT_REQUESTED}, since {cause}: {answer.reason}", answer.transient)


def _too_slow(delay: float, settings: HostSettings) -> Failure | None:
    if delay <= max(MAX_WAIT, settings.delay):
        return None
    return Failure("disallowed", f"robots.txt has a Crawl-delay of {delay:g} s; --delay {delay:g} accepts it")
