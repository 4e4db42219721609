"""What a cascade is told once, at the start of a run."""

from dataclasses import dataclass, field

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.verifier import CHECK_EVERY
from cascade_cli.learn.model.settings import DEFAULT_BUDGET, ModelSettings


@dataclass(frozen=True, slots=True)
class Settings:
    thresholds: Thresholds = field(default_factory=Thresholds)
    fields: frozenset[str] | None = None
    """Those wanted, or None for all."""
    follow_variants: bool = False
    verify_every: int = CHECK_EVERY
    frozen: bool = False
    """Learn and change no map."""
    model: ModelSettings = field(default_factory=ModelSettings)
    model_budget: int = DEFAULT_BUDGET
    """The most model calls of one run."""
    allowed_hosts: frozenset[str] = frozenset()
    """Other sites that a map's request may call."""
