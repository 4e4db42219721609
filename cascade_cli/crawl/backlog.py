"""The inputs that wait, on disk, and whose turn is next.

A list may be sorted by host, so it is read to its end however slow the first host is. A host that must wait, or is
in trouble, is set aside and takes no slot. A page that failed goes behind its host's other pages.
"""

import logging
import pickle
import sqlite3
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from cascade_cli.crawl.inputs import Entry
from cascade_cli.crawl.patience import WHILE_OTHERS_WORK, Attempt, Trouble
from cascade_cli.fetch.messages import Failure, Standing

log = logging.getLogger(__name__)

SAVED = ""
"""The lane of saved pages. Every host has a lane of its own."""
LEAD_SECONDS = 0.3
"""A turn starts this long before its host is due, so that the fetcher keeps the exact pace."""
REVIEW_SECONDS = 0.05
MAX_TURNS = 4096
"""Under way at once, with those that only wait for their host."""
GIVEN_UP_AT_ONCE = 500

Failures = list[tuple[Attempt, Failure]]

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE waiting (lane, round, failed, line, attempt, PRIMARY KEY (lane, round, failed, line)) WITHOUT ROWID;
"""


@dataclass(frozen=True, slots=True)
class Turn:
    """Pages of one lane to try now. For a host that is given up there are none, only `given_up`."""

    lane: str
    attempts: list[Attempt]
    given_up: Failures = field(default_factory=list)


@dataclass(slots=True)
class _Lane:
    name: str
    waiting: int = 0
    busy: int = 0
    served: int = 0
    round: int = 0
    """Pages that fail wait for the next round, which comes after a rest."""
    is_on_trial: bool = False
    """One page is finding out whether its host is back, and the others wait for the answer."""
    given_up: Standing | None = None
    """How its host stood then."""


class Backlog:
    """Lanes take turns. A lane gets a second slot only while half of all slots are free, so that slow hosts
    cannot gather them all."""

    def __init__(self, slots: int, standing: Callable[[str], Standing], patience: float) -> None:
        self._slots, self._standing, self._patience = slots, standing, patience
        self._lanes: dict[str, _Lane] = {}
        self._busy: dict[str, _Lane] = {}
        self._troubles: dict[str, Trouble] = {}
        # Ordered sets of the lanes that may start: those with nothing under way, and the others.
        self._idle: OrderedDict[str, None] = OrderedDict()
        self._roomy: OrderedDict[str, None] = OrderedDict()
        self._set_aside: dict[str, float] = {}
        """Until when."""
        self._turns = self._turns_that_wait = 0
        self._reviewed = 0.0
        self._others_worked, self._told_of_waiting = True, False
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def __bool__(self) -> bool:
        """Whether anything waits or is under way."""
        return bool(self._lanes)

    def __contains__(self, lane: str) -> bool:
        return lane in self._lanes

    def add(self, attempts: Sequence[Attempt]) -> None:
        for name in self._insert(attempts):
            self._lanes[name].given_up = None
            self._offer(self._lanes[name])

    def take(self, most: int) -> Turn | None:
        """The next lane's first pages, if a slot is free. `release` must follow."""
        now = time.monotonic()
        if now >= self._reviewed + REVIEW_SECONDS:
            self._review(now)
        in_use = self._turns - self._turns_that_wait
        while in_use < self._slots and self._turns < MAX_TURNS:
            ready = self._idle or (self._roomy if in_use < self._slots // 2 else None)
            if not ready:
                break
            if turn := self._turn_of(self._lanes[ready.popitem(last=False)[0]], most, now):
                return turn
        return None

    def release(self, turn: Turn, failures: Failures) -> tuple[Failures, list[Attempt]]:
        """The failures that are final, and the pages that were put back to be tried again."""
        lane = self._lanes[turn.lane]
        troubled = sum(failure.is_trouble for _, failure in failures)
        if len(turn.attempts) > troubled and not self._standing(lane.name).refusal:
            lane.served += len(turn.attempts) - troubled
            self._troubles.pop(lane.name, None)
        final, put_back = list(turn.given_up), []
        for attempt, failure in failures:
            if self._patience and (following := attempt.after(failure, lane.round + 1, lane.served)):
                put_back.append(following)
            else:
                final.append((attempt, failure))
        self._insert(put_back)
        self._turns -= 1
        lane.busy, lane.is_on_trial = lane.busy - 1, False
        if not lane.busy:
            del self._busy[lane.name]
        if lane.busy or lane.waiting:
            self._offer(lane)
        else:
            del self._lanes[lane.name]
            self._troubles.pop(lane.name, None)
        return final, put_back

    @property
    def _others_work(self) -> bool:
        return len(self._lanes) > len(self._troubles)

    def _review(self, now: float) -> None:
        """Bring back the lanes that are due, and count the turns that only wait for their host."""
        self._reviewed = now
        only_trouble_is_left = self._others_worked and self._troubles and not self._others_work
        self._others_worked = self._others_work
        for name in [name for name, due in self._set_aside.items() if due <= now or only_trouble_is_left]:
            self._offer(self._lanes[name])
        self._turns_that_wait = 0
        for name, lane in self._busy.items():
            standing = self._standing(name)
            self._turns_that_wait += lane.busy if standing.wait > LEAD_SECONDS else 0
            if lane.waiting and lane.busy < standing.width and name not in self._set_aside:
                self._roomy[name] = None

    def _offer(self, lane: _Lane) -> None:
        self._set_aside.pop(lane.name, None)
        if lane.waiting and lane.busy:
            self._roomy[lane.name] = None
        elif lane.waiting:
            self._roomy.pop(lane.name, None)
            self._idle[lane.name] = None

    def _turn_of(self, lane: _Lane, most: int, now: float) -> Turn | None:
        """None if the lane is full, or is set aside."""
        standing = self._standing(lane.name)
        if lane.busy >= standing.width or lane.is_on_trial:
            return None
        attempts = self._waiting(lane, most)
        is_troubled = bool(standing.refusal) or attempts[0].round > lane.round
        if is_troubled and lane.busy:
            return None
        due = now + standing.wait - LEAD_SECONDS
        if is_troubled and not lane.given_up:
            due = max(due, self._end_of_rest(lane, standing, now))
        if lane.given_up:
            attempts = self._start(lane, self._waiting(lane, GIVEN_UP_AT_ONCE))
            ends = [(attempt, attempt.given_up(lane.given_up.refusal, lane.served)) for attempt in attempts]
            return Turn(lane.name, [], ends)
        if due > now:
            self._set_aside[lane.name] = due
            return None
        if is_troubled:
            self._troubles[lane.name].backoff.end()
        if standing.refusal:
            attempts, lane.is_on_trial = [self._trial(lane)], True
        lane.round = max(lane.round, attempts[0].round)
        turn = Turn(lane.name, self._start(lane, attempts))
        if lane.waiting and standing.gap > LEAD_SECONDS:
            self._set_aside[lane.name] = now + standing.wait + standing.gap - LEAD_SECONDS
        else:
            self._offer(lane)
        return turn

    def _end_of_rest(self, lane: _Lane, standing: Standing, now: float) -> float:
        """When to try a lane in trouble again. If that would be too late, it is given up."""
        trouble = self._troubles.setdefault(lane.name, Trouble(now))
        others_work = self._patience and self._others_work
        patience = max(self._patience, WHILE_OTHERS_WORK) if others_work else self._patience
        due = trouble.next_try(now, patience)
        if due is None or (standing.asks_to_wait and now + standing.wait > trouble.since + patience):
            lane.given_up = standing
            if standing.refusal and self._patience:
                log.warning("%s is given up. --resume tries its pages again.", lane.name)
        elif not others_work and not self._told_of_waiting:
            self._told_of_waiting = True
            log.info("What failed is tried again, for up to %g s (--patience).", self._patience)
        return due or now

    def _waiting(self, lane: _Lane, most: int) -> list[Attempt]:
        query = "SELECT attempt FROM waiting WHERE lane = ? ORDER BY round, failed, line LIMIT ?"
        return [pickle.loads(attempt) for (attempt,) in self._db.execute(query, (lane.name, most))]

    def _trial(self, lane: _Lane) -> Attempt:
        """One page that shows whether a host is back; if possible, one that has never failed."""
        query = (
            "SELECT failed, min(line), max(line) FROM waiting WHERE lane = ? GROUP BY failed ORDER BY failed"
        )
        failed, first, last = self._db.execute(query, [lane.name]).fetchall()[0]
        line = first + int(self._troubles[lane.name].place * (last - first))
        query = (
            "SELECT attempt FROM waiting WHERE lane = ? AND failed = ? AND line >= ? ORDER BY line LIMIT 1"
        )
        attempt: Attempt = pickle.loads(self._db.execute(query, (lane.name, failed, line)).fetchone()[0])
        return replace(attempt, is_retry=True)

    def _start(self, lane: _Lane, attempts: list[Attempt]) -> list[Attempt]:
        query = "DELETE FROM waiting WHERE (lane, round, failed, line) = (?, ?, ?, ?)"
        self._db.executemany(query, map(_key, attempts))
        lane.waiting -= len(attempts)
        lane.busy += 1
        self._busy[lane.name] = lane
        self._turns += 1
        return attempts

    def _insert(self, attempts: Sequence[Attempt]) -> list[str]:
        """The lanes that have gained pages, in the list's order."""
        rows = [(*_key(attempt), pickle.dumps(attempt)) for attempt in attempts]
        self._db.executemany("INSERT INTO waiting VALUES (?, ?, ?, ?, ?)", rows)
        counts = Counter(row[0] for row in rows)
        for name, count in counts.items():
            self._lanes.setdefault(name, _Lane(name)).waiting += count
        return list(counts)


def lane_of(entry: Entry) -> str:
    return SAVED if entry.file else entry.host or SAVED


def _key(attempt: Attempt) -> tuple[str, int, bool, int | None]:
    return lane_of(attempt.entry), attempt.round, attempt.failed_before, attempt.entry.line
