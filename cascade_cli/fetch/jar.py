"""The user's cookies for one host, as the shop renews them during a run."""

import asyncio
import logging
import math
import re
import time
from collections.abc import Iterable
from typing import NamedTuple, Self
from urllib.parse import unquote

from cascade_cli.core.values import currency_code
from cascade_cli.fetch.messages import time_now

_LOGIN_NAME = re.compile(r"sess|sid\b|token|auth|log(?:ged)?_?in|jwt|remember", re.IGNORECASE)
_MARKET_NAME = re.compile(
    r"currenc|\bcurr?\b|countr|locali[sz]|locale|lang|market(?!ing)|region|geo|zone|\bstore(?:.?(?:id|code|view))?$"
    r"|shipping|ship.?to|vat\b|tax|zip|post(?:al|code)",
    re.IGNORECASE,
)
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?", re.IGNORECASE)
_PACKED_MARKET = re.compile(r"(?:currency|country|locale|market)\w*\W{0,2}[:=]", re.IGNORECASE)
_TOKEN = re.compile(r"\S{16,}")

log = logging.getLogger(__name__)


class Cookie(NamedTuple):
    """The columns of a line in the Netscape format."""

    domain: str
    below: str
    path: str
    secure: str
    expires: str
    name: str
    value: str

    @classmethod
    def parse(cls, line: str) -> Self:
        return cls(*line.removeprefix("#HttpOnly_").split("\t", 6))

    @property
    def key(self) -> tuple[str, str, str]:
        return self.domain.lstrip(".").lower(), self.path, self.name

    @property
    def ends(self) -> float:
        return int(self.expires) or math.inf

    @property
    def is_login(self) -> bool:
        return bool(_LOGIN_NAME.search(self.name))

    @property
    def is_market(self) -> bool:
        """Whether it chooses a currency, a country or a language, by its name or its value."""
        value = self.value
        is_code = _LOCALE.fullmatch(value) or (len(value) == 3 and value.isupper() and currency_code(value))
        says_so = _MARKET_NAME.search(self.name) or is_code or _PACKED_MARKET.search(unquote(value))
        return bool(says_so) and not self.is_login


class Jar:
    """Follows the shop's renewals, except of a cookie that chooses the market.

    A cookie that the user did not give ends with its page, unless it carries on their login.
    """

    def __init__(self, host: str, lines: Iterable[str]) -> None:
        self._host = host
        self._cookies = {cookie.key: cookie for cookie in map(Cookie.parse, lines)}
        self._has_login = any(cookie.is_login for cookie in self._cookies.values())
        self._told: set[str] = set()
        self.loss = self.lost_at = ""
        """The first cookies that expired or were deleted, as a record's warning; and when, as `fetched_at` has it."""
        is_fixed = all(cookie.is_market for cookie in self._cookies.values())
        self.turn = None if is_fixed else asyncio.Lock()
        """Held for a request. One sent beside it would carry a cookie that its answer may replace."""

    def lines(self, of_page: list[str]) -> list[str]:
        """Return what to send now. What the page's own redirects have set comes last, and so wins."""
        now = time.time()
        if expired := [cookie for cookie in self._cookies.values() if cookie.ends <= now]:
            self._drop(expired, "expired")
        return ["\t".join(cookie) for cookie in self._cookies.values()] + of_page

    def take(self, sent: list[str], kept: list[str], url: str) -> list[str]:
        """Note what an answer did to the cookies `sent`, and return those that last for its page alone."""
        now = time.time()
        before = {cookie.key: cookie for cookie in map(Cookie.parse, sent)}
        after = {cookie.key: cookie for cookie in map(Cookie.parse, kept) if cookie.ends > now}
        for_page = []
        for key, cookie in after.items():
            is_set = key not in before or before[key][4:] != cookie[4:]
            if not (self._renew(cookie, url) if is_set else self._holds(cookie)):
                for_page.append("\t".join(cookie))
        names = {cookie.name for cookie in after.values() if cookie.value}
        gone = [each for each in self._cookies.values() if each.key in before and each.name not in names]
        if lost := [each for each in gone if before[each.key].value and not each.is_market]:
            self._drop(lost, f"deleted by {url}")
        return for_page

    def _holds(self, cookie: Cookie) -> bool:
        """Return False for a market cookie that the page's earlier redirect changed, too."""
        own = self._cookies.get(cookie.key)
        return own is not None and (own.value == cookie.value or not own.is_market)

    def _renew(self, new: Cookie, url: str) -> bool:
        """Return whether the jar takes the cookie. A shop need not repeat the domain and path of an export."""
        namesakes = [each for each in self._cookies.values() if each.name == new.name]
        old = self._cookies.get(new.key) or (namesakes[0] if len(namesakes) == 1 else None)
        if old is None:
            if is_taken := self._has_login and new.is_login:
                self._cookies[new.key] = new
            return is_taken
        if old.value != new.value and old.is_market:
            self._tell(
                f"changes your cookie {new.name}, which chooses the market. Other pages get yours", url
            )
            return False
        is_token = (new.is_login or _TOKEN.fullmatch(new.value)) and not _PACKED_MARKET.search(
            unquote(new.value)
        )
        if new.value not in (old.value, "") and not is_token:
            self._tell(
                f"changes your cookie {new.name}. Later pages get the new value: check their prices", url
            )
        self._cookies[old.key] = old._replace(expires=new.expires, value=new.value)
        return True

    def _drop(self, cookies: list[Cookie], how: str) -> None:
        for cookie in cookies:
            del self._cookies[cookie.key]
        if names := sorted({cookie.name for cookie in cookies} - self._told):
            self._told.update(names)
            if not self.loss:
                self.loss = f"cookie {', '.join(names)}: {how}, so the price may be a guest's"
                self.lost_at = time_now()
            advice = "Prices from here on may be a guest's, or another market's. Export your cookies again"
            log.warning("%s: cookie %s: %s. %s.", self._host, ", ".join(names), how, advice)

    def _tell(self, what: str, url: str) -> None:
        if what not in self._told:
            self._told.add(what)
            log.warning("%s %s.", url, what)


def renewed_in(header: str, kept: list[str]) -> list[str]:
    """Return the names in a `Cookie` header to which an answer gave another value."""
    given = dict(pair.strip().partition("=")[::2] for pair in header.split(";"))
    return [each.name for each in map(Cookie.parse, kept) if given.get(each.name, each.value) != each.value]
