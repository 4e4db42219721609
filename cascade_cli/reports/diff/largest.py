"""The changes since an earlier crawl that a report has room for."""

import math
from bisect import insort
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from cascade_cli.reports.diff.changes import Change

MOST_SHOWN = 25

_GROUPS = {
    **dict.fromkeys(("price", "variant_price"), "price"),
    **dict.fromkeys(("availability", "variant_availability", "stock_count"), "stock"),
    **{"added": "added", "removed": "removed"},
}


@dataclass(slots=True)
class Largest:
    since: str
    """The earlier crawl, in words."""
    counts: Counter[str] = field(default_factory=Counter)
    shown: dict[str, list[Change]] = field(default_factory=lambda: {name: [] for name in _GROUPS.values()})
    totals: Counter[str] = field(default_factory=Counter)
    """Of each group in `shown`."""


def largest(changes: Iterable[Change], since: str) -> Largest:
    """Every change counted, and the largest few of price and of stock, and the first products added and removed."""
    found = Largest(since)
    for change in changes:
        found.counts[change.change] += 1
        if group := _GROUPS.get(change.change):
            found.totals[group] += 1
            insort(found.shown[group], change, key=lambda each: -_size(each))
            del found.shown[group][MOST_SHOWN:]
    return found


def _size(change: Change) -> float:
    """A price moves by its share and a count by its units. Selling out or coming back outranks any count."""
    old, new = change.old, change.new
    if isinstance(old, str) and isinstance(new, str):
        return math.inf
    if not (isinstance(old, int | float) and isinstance(new, int | float)):
        return 0
    if change.change == "stock_count":
        return abs(new - old)
    return abs(new / old - 1) if old else math.inf
