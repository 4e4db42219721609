"""Resting after a failure: for a host that is down, an API that does not serve, and a repair that failed."""

from dataclasses import dataclass


@dataclass(slots=True)
class Backoff:
    """Rests that grow with each failure. They are measured in seconds or in pages, as the caller counts."""

    first: float
    growth: float
    rests: int = 0
    """How many have begun."""
    until: float | None = None
    """The end of the rest under way."""

    def begin(self, now: float = 0) -> float:
        """Return the end of a new rest, which is longer than the last."""
        self.until = now + self.first * self.growth**self.rests
        self.rests += 1
        return self.until

    def end(self) -> None:
        self.until = None

    def skips_page(self) -> bool:
        """Return whether a rest that is measured in pages takes this one too."""
        if not self.until:
            return False
        self.until -= 1
        return True
