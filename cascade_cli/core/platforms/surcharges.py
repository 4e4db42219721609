"""Options that a form sells as choices with a surcharge each, as OpenCart and Zen Cart do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from math import prod

from cascade_cli.core.page import Element, text_of

MOST_COMBINATIONS = 1000
TOO_MANY = f"variants: over {MOST_COMBINATIONS:,} combinations, so none is listed"


@dataclass(frozen=True, slots=True)
class OptionValue:
    option: str
    caption: str
    surcharge: Decimal


def captions_of(control: Element) -> Iterator[tuple[Element, str]]:
    """Yield each choice that a drop-down or a box offers, with its words."""
    if control.tag == "select":
        yield from ((option, text_of(option)) for option in control.iter("option") if option.get("value"))
    elif control.get("type") in ("radio", "checkbox"):
        label = control.getnext()
        if label is None or label.tag != "label":
            label = next(control.iterancestors("label"), None)
        if label is not None:
            yield control, text_of(label) or next((image.get("alt", "") for image in label.iter("img")), "")


def combinations(groups: Sequence[Sequence[OptionValue]]) -> list[tuple[OptionValue, ...]]:
    """Return every way to choose one value of each group; none if there are too many."""
    return list(product(*groups)) if prod(map(len, groups)) <= MOST_COMBINATIONS else []


def least_of(groups: Sequence[Sequence[OptionValue]]) -> tuple[OptionValue, ...]:
    """Return the combination that adds least."""
    return tuple(min(group, key=lambda value: value.surcharge) for group in groups)


def added_by(chosen: Sequence[OptionValue]) -> Decimal:
    return sum((value.surcharge for value in chosen), Decimal(0))
