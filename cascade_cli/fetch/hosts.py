"""What is known of each host, in bounded memory, and when one is set aside."""

import asyncio
import logging
import time
from collections import OrderedDict
from weakref import WeakValueDictionary

from cascade_cli.fetch.messages import NOT_REQUESTED, Failure, Response, Standing
from cascade_cli.fetch.pacing import MAX_WAIT, Pace
from cascade_cli.fetch.robots import Robots
from cascade_cli.fetch.settings import FetchSettings, HostSettings
from cascade_cli.fetch.verdicts import SLOW_DOWN, retry_after

MAX_IDLE_HOSTS = 20_000
"""Hosts take turns, so a list with more than this asks for each robots.txt more than once."""
# Pages in a row that must fail alike. A host that has served a page gets more patience.
GIVE_UP_AFTER, GIVE_UP_PROVEN_AFTER = 10, 20
NO_RETRIES_AFTER = 4
GIVE_UP_SECONDS = 600
FRESH_SECONDS = 1.0
"""Trouble as recent as this holds even for a retry."""

log = logging.getLogger(__name__)


class Host:
    """One shop's pace, robots.txt files and recent failures."""

    def __init__(self, name: str, settings: HostSettings) -> None:
        self.name = name
        self.settings = settings
        self.pace = Pace(settings.delay, settings.per_host)
        self.slots = asyncio.Semaphore(settings.per_host)
        """Held through a request's retries, so that they come before new requests."""
        self.robots: dict[str, Robots] = {}
        self.robots_lock = asyncio.Lock()
        self._proven = False
        self._trouble = ""
        self._failures = self._challenges = 0
        self._refusal: Failure | None = None
        self._refused_at = self._refused_until = self._asked_until = 0.0

    def refusal(self) -> Failure | None:
        """Why nothing is sent to this host for now, if that is so."""
        return self._refusal if time.monotonic() < self._refused_until else None

    def standing(self) -> Standing:
        """Until its robots.txt has come, a host's pace is unknown, and further requests could only wait."""
        now, pace = time.monotonic(), self.pace
        is_known = bool(self.robots) or self.settings.ignore_robots
        wait = max(pace.due - now, self._asked_until - now, 0.0)
        width = self.settings.per_host if is_known else 0
        return Standing(wait, pace.gap, width, self.refusal(), self._asked_until > now)

    def try_again(self) -> None:
        """Forget that it was set aside. Its run of failures stands, so one more sets it aside again."""
        stale = time.monotonic() - FRESH_SECONDS
        if self._refused_at < stale:
            self._refused_until = self._asked_until
        for robots in self.robots.values():
            if robots.is_unreachable and robots.asked_at < stale:
                robots.expires = stale

    @property
    def worth_retrying(self) -> bool:
        return self._failures < NO_RETRIES_AFTER and not self.refusal()

    def answered(self, response: Response) -> None:
        """Follow the host's own signals: back off when it asks, and recover when it serves."""
        pause = retry_after(response) if response.status in SLOW_DOWN else 0.0
        if pause > MAX_WAIT:
            cause = f"it answered HTTP {response.status} and asks to wait {pause:.0f} s (Retry-After)"
            self._asked_until = time.monotonic() + pause
            self._give_up(Failure("fetch_error", cause), pause)
        elif response.status in SLOW_DOWN:
            self.pace.slow_down(pause)
        else:
            self.pace.recover()

    def served(self) -> None:
        self._proven, self._failures = True, 0

    def failed(self, failure: Failure) -> None:
        """Count a page that did not come. Only a run of one kind of trouble says anything about the host."""
        trouble = _trouble(failure)
        self._failures = (self._failures if trouble == self._trouble else 0) + bool(trouble)
        self._trouble = trouble
        if self._failures >= (GIVE_UP_PROVEN_AFTER if self._proven else GIVE_UP_AFTER):
            cause = f"{self._failures} pages in a row {trouble} ({failure.reason})"
            self._give_up(Failure(failure.status, cause) if failure.requested else failure, GIVE_UP_SECONDS)

    def judged(self, *, blocked: bool) -> None:
        """Count a page that came with HTTP 200. Only its reader can tell whether it was a challenge."""
        self._challenges = self._challenges + 1 if blocked else 0
        if self._challenges >= GIVE_UP_PROVEN_AFTER:
            cause = f"{self._challenges} pages in a row were blocked by a challenge or a wall"
            self._give_up(Failure("blocked", cause), GIVE_UP_SECONDS)

    def _give_up(self, cause: Failure, seconds: float) -> None:
        if not self.refusal():
            if not self._refusal:
                log.warning(
                    "%s is set aside: %s.", self.name, cause.reason.removeprefix(f"{NOT_REQUESTED}, since ")
                )
            reason = f"{NOT_REQUESTED}, since the host was given up: {cause.reason}"
            self._refusal = Failure(cause.status, reason, transient=True) if cause.requested else cause
            self._refused_at = time.monotonic()
        self._refused_until = max(self._refused_until, time.monotonic() + seconds)


def _trouble(failure: Failure) -> str:
    if failure.status == "blocked":
        return "were blocked"
    if not failure.transient:
        return ""
    return "found it unreachable" if failure.unreachable else "were refused"


class Hosts:
    """Keeps the hosts in use, and the most recent of the others."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._alive: WeakValueDictionary[str, Host] = WeakValueDictionary()
        self._recent: OrderedDict[str, Host] = OrderedDict()

    def get(self, name: str) -> Host:
        host = self._alive.get(name) or self._alive.setdefault(
            name, Host(name, self._settings.for_host(name))
        )
        self._recent[name] = host
        self._recent.move_to_end(name)
        if len(self._recent) > MAX_IDLE_HOSTS:
            self._recent.popitem(last=False)
        return host

    def forget(self, name: str) -> None:
        """Only once its next request is due: a redirect may still lead there."""
        if host := self._recent.get(name):
            asyncio.get_running_loop().call_later(host.standing().wait, self._recent.pop, name, None)
