"""How long a crawl keeps coming back to a host that is in trouble, and to a page that failed."""

from dataclasses import dataclass, field, replace

from cascade_cli.crawl.inputs import Entry
from cascade_cli.engine.backoff import Backoff
from cascade_cli.fetch.messages import Failure

FIRST_REST = 2.0
"""Seconds. Each further rest is twice as long."""
WHILE_OTHERS_WORK = 3600.0
"""Coming back costs no time while other hosts keep the crawl going, so --patience is stretched to this."""
# How often a page may fail although its host serves others. A 500 is most often the page's own fault.
MOST_FAILURES, MOST_500S = 6, 3


@dataclass(frozen=True, slots=True)
class Attempt:
    """An input on its way, and what came of it before."""

    entry: Entry
    failed_before: bool = False
    """Its page was requested in vain, in this run or an earlier one. That says nothing new about its host."""
    is_retry: bool = False
    round: int = 0
    failure: Failure | None = None
    failures: int = 0
    served_then: int = 0
    """The pages that its host had served when it first failed."""

    def after(self, failure: Failure, next_round: int, served: int) -> "Attempt | None":
        """The next attempt, if another is worthwhile."""
        served_then = self.served_then if self.failure else served
        failures = self.failures + failure.requested
        most = MOST_500S if failure.http_status == 500 else MOST_FAILURES
        if not failure.transient or (served > served_then and failures >= most):
            return None
        told = self.failure if self.failures and not failure.requested else failure
        failed = self.failed_before or failure.requested
        return Attempt(self.entry, failed, True, next_round, told, failures, served_then)

    def given_up(self, refusal: Failure | None, served: int) -> Failure:
        """What its reject says: its own failure if it was requested, and otherwise its host's."""
        failure = self.failure if self.failures else refusal or self.failure
        assert failure, "a host is given up only if it refuses, or if all that waits has failed"
        if failure.requested and failure.unreachable and served == self.served_then:
            return replace(failure, reason=f"{failure.reason}; the host stayed unreachable (see --patience)")
        return failure


@dataclass(slots=True)
class Trouble:
    """A spell in which a host serves nothing. It rests, is tried, and rests for longer."""

    since: float
    backoff: Backoff = field(default_factory=lambda: Backoff(FIRST_REST, 2))

    def next_try(self, now: float, patience: float) -> float | None:
        """When to come back, or None once a try has failed at the end of `patience`."""
        deadline, due = self.since + patience, self.backoff.until
        if due is None and now >= deadline:
            return None
        return min(due or self.backoff.begin(now), deadline)

    @property
    def place(self) -> float:
        """Which of the waiting pages to try, from 0 to 1: the last, then far apart, since bad pages lie together."""
        return 1 - (self.backoff.rests - 1) * 0.618 % 1
