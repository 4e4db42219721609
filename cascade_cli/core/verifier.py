"""Holds a cheap source of records against pages read in full: a plan, a shop's API, a listing's tiles or a feed.

Nothing here reads a page. The caller asks which records are due, reads their pages, and notes what it found.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from math import ceil, sqrt

from cascade_cli.core.record import DEFAULT_CONFIDENCE, Outcome, Record, only_fields

FIRST_CHECKS = 3
CHECK_EVERY = 50
LEAST_SAMPLE = 12
OFFER_FIELDS = ("price", "currency", "availability")
EVERY_FIELD = tuple(name for name in Record.__dataclass_fields__ if name not in ("confidence", "meta"))


@dataclass(frozen=True, slots=True)
class Disagreement:
    url: str | None
    field: str
    cheap: object
    full: object

    def __str__(self) -> str:
        cheap, full = ("none" if value is None else str(value)[:80] for value in (self.cheap, self.full))
        return f"it gives {self.field} {cheap} where {self.url} shows {full}"


class Verifier:
    """The standing of one source. It serves after `first` agreements, and one disagreement withdraws it for good."""

    __slots__ = ("_every", "_first", "_kinds", "_unchecked", "agreed", "disagreement")

    def __init__(self, *, every: int = CHECK_EVERY, first: int = FIRST_CHECKS) -> None:
        self._every, self._first = every, first
        self._unchecked = 0
        self._kinds: frozenset[Hashable] = frozenset()
        self.agreed = 0
        self.disagreement: Disagreement | None = None

    @property
    def is_withdrawn(self) -> bool:
        return self.disagreement is not None

    @property
    def is_trusted(self) -> bool:
        return self.agreed >= self._first and not self.is_withdrawn

    def is_due(self, kinds: Collection[Hashable] = ()) -> bool:
        """Return whether the source's next record must also be read in full. Ask once for each record.

        That is so until `first` have agreed, then for one in `every`, and for the first of each of the `kinds`.
        """
        self._unchecked += 1
        if self.agreed >= self._first and self._unchecked < self._every and self._kinds.issuperset(kinds):
            return False
        self._unchecked, self._kinds = 0, self._kinds.union(kinds)
        return True

    def note(self, disagreement: Disagreement | None) -> bool:
        """Return whether the source still stands, after counting one comparison. None is an agreement."""
        self.agreed += disagreement is None
        self.disagreement = self.disagreement or disagreement
        return self.disagreement is None

    def confidence(self, unchecked: float, out_of: int) -> float:
        """Return the confidence in a record of a source of `out_of` records, given that before any check.

        By Laplace's rule, k agreements leave 2 / (k + 2) of the doubt, and only in the records not compared.
        """
        not_compared = max(out_of - self.agreed, 0) / max(out_of, 1)
        return min(round(1 - (1 - unchecked) * not_compared * 2 / (self.agreed + 2), 3), 0.999)


def difference(cheap: Record, full: Record, fields: Iterable[str] = EVERY_FIELD) -> Disagreement | None:
    """Return the first of the fields in which the two are not equal. A plan may give only what the page does."""
    for field in fields:
        if getattr(cheap, field) != getattr(full, field):
            return Disagreement(full.url, field, getattr(cheap, field), getattr(full, field))
    return None


def outcome_difference(cheap: Outcome, full: Outcome, fields: Collection[str] | None) -> Disagreement | None:
    """Return the first of the wanted fields in which a plan's record is not the full reading's, if that is a record."""
    cheap, full = only_fields(cheap, fields), only_fields(full, fields)
    if isinstance(cheap, Record) and isinstance(full, Record):
        return difference(cheap, full)
    return Disagreement(full.url, "price", getattr(cheap, "price", None), getattr(full, "price", None))


def contradiction(
    cheap: Record, full: Record, fields: Iterable[str] = OFFER_FIELDS, required: Collection[str] = ("price",)
) -> Disagreement | None:
    """Return the first of the fields in which another source contradicts what the page is sure of.

    A page may leave any field to a script, and a source may leave out any but the `required` ones.
    """
    sure = (
        name for name in fields if (at := full.meta.fields.get(name)) and at.confidence >= DEFAULT_CONFIDENCE
    )
    return difference(cheap, full, (n for n in sure if n in required or getattr(cheap, n) is not None))


def kinds_of(record: Record) -> set[str]:
    """Return the kinds of product that a record is of. A source can be wrong for one kind alone."""
    kinds = {
        "on sale": record.regular_price is not None,
        "with variants": bool(record.variants),
        str(record.availability): record.availability not in (None, "in_stock"),
        "with no price": not record.price,
    }
    return {kind for kind, holds in kinds.items() if holds}


def sample_size(out_of: int) -> int:
    """Return how many records of a whole source to compare.

    >>> sample_size(100), sample_size(50_000)
    (12, 224)
    """
    return max(LEAST_SAMPLE, ceil(sqrt(out_of)))


def spread(out_of: int, count: int) -> list[int]:
    """Return up to `count` positions among `out_of`, evenly from the first to the last.

    >>> spread(101, 3), spread(2, 5)
    ([0, 50, 100], [0, 1])
    """
    count = min(count, out_of)
    return [step * (out_of - 1) // max(count - 1, 1) for step in range(count)]
