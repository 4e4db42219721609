"""Each feature's weight and words. `weights.toml` is written by `fitting/fit.py`, and not by hand."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from cascade_cli.core.view import Mark


@dataclass(frozen=True, slots=True)
class Weights:
    """What each feature adds to the log odds of an amount being the price, and of a page being a product's."""

    price: Mapping[str, float]
    gate: Mapping[str, float]


@cache
def fitted() -> Weights:
    return Weights(**_table("weights.toml"))


def in_words(feature: str) -> str:
    """Return what a feature's id means, for a person."""
    return _words()[feature]


@cache
def _words() -> dict[str, str]:
    listed = {feature: words for group in _table("reasons.toml").values() for feature, words in group.items()}
    return {mark.name.lower(): mark.value for mark in Mark} | listed


def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / name).read_text(encoding="utf-8"))
