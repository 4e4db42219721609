"""What learning works out about a sample page, kept for as long as the page is."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from cascade_cli.core.pipeline import Analysis

T = TypeVar("T")


def per_sample(compute: Callable[[Analysis], T]) -> Callable[[Analysis], T]:
    """Return `compute` with a cache. Its result must not refer to the `Analysis`, which would then never go."""
    known: WeakKeyDictionary[Analysis, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(page: Analysis) -> T:
        if page not in known:
            known[page] = compute(page)
        return known[page]

    return cached
