"""The judge's weights. `weights.toml` is written by `fitting/fit.py`, and not by hand."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

Features = dict[str, float]
"""The features that something has, by their words. Most are 1; a distance or a count is more or less."""


@dataclass(frozen=True, slots=True)
class Weights:
    """What each feature adds to the log odds of an amount being the price, and of a page being a product's."""

    price: Mapping[str, float]
    gate: Mapping[str, float]


@cache
def fitted() -> Weights:
    return Weights(**tomllib.loads((files(__package__) / "weights.toml").read_text(encoding="utf-8")))


def weigh(features: Features, weights: Mapping[str, float]) -> dict[str, float]:
    """What each feature adds to the score. One that has not been fitted yet adds nothing."""
    return {words: strength * weights.get(words, 0) for words, strength in features.items()}
