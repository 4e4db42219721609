"""The changes since an earlier crawl that a report has room for."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from cascade_cli.reports.diff.changes import Change

MOST_SHOWN = 25

_PRICES = ("price", "variant_price")
_STOCK = ("availability", "variant_availability", "stock_count")


@dataclass(slots=True)
class Largest:
    since: str
    """The earlier crawl, in words."""
    counts: Counter[str] = field(default_factory=Counter)
    prices: list[Change] = field(default_factory=list)
    stock: list[Change] = field(default_factory=list)


def largest(changes: Iterable[Change], since: str) -> Largest:
    """Every change counted, and the largest few of price and of stock, the largest first."""
    found = Largest(since)
    for change in changes:
        found.counts[change.change] += 1
        if change.change in (*_PRICES, *_STOCK):
            kept = found.prices if change.change in _PRICES else found.stock
            kept.append(change)
            kept.sort(key=_size, reverse=True)
            del kept[MOST_SHOWN:]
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
