"""The slots of a template: each place where the sample pages hold a value, and what they call it."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from cascade_cli.core.view.elements import names_of
from cascade_cli.learn.comparison import shared_start
from cascade_cli.learn.describe.slot_values import MOST_RUNS, ComparedPage, SlotValue
from cascade_cli.learn.meanings import terms_of
from cascade_cli.learn.samples import Example, Sample

WORDS_IN_A_LABEL = 3

_DIVIDER = re.compile(r" [|·•] ")
_JOINER = re.compile(r"\s*/\s*|, | & | and ")
# Where a line may go on to another value: at a label, or at a word after a dash.
_TURN = re.compile(r"[ ,;]+(?:[-–/] )?((?:[A-Z][\w.-]* ){0,2}[\w.-]+:) | [-–—] ([^\W\d]+) ")


@dataclass(frozen=True, slots=True)
class Slot:
    """`examples` has its value on each sample that fills it."""

    examples: dict[Sample, Example]
    label: str = ""
    names: tuple[str, ...] = ()
    """Its `itemprop`, classes and id, or its key in embedded data."""
    is_aside: bool = False
    """It stands in a menu or among other items, or is one of several like it."""
    distance: int = MOST_RUNS
    """In runs from the title."""
    coverage: float = 1.0
    """The share of the samples that fill it."""
    is_stray: bool = False
    """Its label may be a writer's words, and not the template's."""

    @property
    def values(self) -> list[str]:
        return [str(example.value) for example in self.examples.values()]

    @property
    def varies(self) -> bool:
        return len(set(self.values)) > 1


def slots_of(
    samples: Sequence[Sample], values_in: Callable[[ComparedPage], list[SlotValue]] = ComparedPage.slot_values
) -> list[Slot]:
    """Nearest the title first. A value that never varies counts only if it is named, and stands among data."""
    pages = [sample.page for sample in samples]
    slots: dict[Hashable, Slot] = {}
    for sample in samples:
        compared = ComparedPage(sample.page, pages)
        slot_values = values_in(compared)
        seen, repeats = Counter[Hashable](), Counter(place for place, _ in _distinct(slot_values))
        for slot_value in slot_values:
            seen[slot_value.place] += 1
            key = (slot_value.place, seen[slot_value.place])
            slot = slots.get(key) or _empty(slot_value, compared)
            examples = slot.examples | {sample: Example(slot_value.claim.value, (slot_value.claim,))}
            is_aside = slot.is_aside or slot_value.is_one_of_many or repeats[slot_value.place] > 1
            coverage = len(examples) / len(samples)
            slots[key] = replace(slot, examples=examples, is_aside=is_aside, coverage=coverage)
    kept = [slot for slot in slots.values() if slot.varies or _may_stay_the_same(slot, len(samples))]
    return sorted((part for slot in kept for part in _parts(slot)), key=lambda slot: slot.distance)


def _empty(value: SlotValue, compared: ComparedPage) -> Slot:
    is_aside, distance = compared.is_aside(value), compared.distance(value)
    return Slot({}, value.label, value.names, is_aside, distance, is_stray=compared.is_stray(value))


def _distinct(slot_values: Sequence[SlotValue]) -> set[tuple[Hashable, str]]:
    return {(slot_value.place, slot_value.claim.value) for slot_value in slot_values}


def _may_stay_the_same(slot: Slot, pages: int) -> bool:
    """Three players may be of one team. A footer's phone is the site's own, and "Visit" only a link's caption."""
    nodes = (example.claims[0].node for example in slot.examples.values())
    targets = {node.get("href") for node in nodes if node is not None}
    is_placed = not slot.is_aside and slot.distance < MOST_RUNS and not _is_in_a_footer(slot)
    return pages == 1 or (bool(slot.label or slot.names) and is_placed and len(targets) == 1)


def _is_in_a_footer(slot: Slot) -> bool:
    sample, example = next(iter(slot.examples.items()))
    view, node = sample.page.view, example.claims[0].node
    blocks = view.runs.path(node) if node is not None else ()
    return any("foot" in names_of(block) and view.start not in view.runs.span(block) for block in blocks)


def _parts(slot: Slot) -> Iterator[Slot]:
    """A slot, and each value within its line that has words of its own, such as "Directed by"."""
    if not slot.varies:
        yield slot
        return
    divided = _divided(slot.values)
    lines = [_DIVIDER.split(value) for value in divided]
    if slot.label:
        yield from _paired(slot if divided == slot.values else _part(slot, slot.label, [p[0] for p in lines]))
    else:
        yield slot
    for part in lines[0][bool(slot.label) :]:
        opening = part.split()[:1]
        alike = [next((p.split() for p in line if p.split()[:1] == opening), []) for line in lines]
        shared = shared_start(alike)
        length = next((at + 1 for at, word in enumerate(shared) if word.endswith(":")), len(shared))
        label = " ".join(shared[:length]).rstrip(":")
        if length <= WORDS_IN_A_LABEL and terms_of(label) and length < min(map(len, alike)):
            yield from _paired(_part(slot, label, [" ".join(words[length:]) for words in alike]))


def _divided(lines: Sequence[str]) -> list[str]:
    """The lines, with a bar wherever they all go on with the same words.

    >>> _divided(["Ann Lee Birth Year: 1990", "Bo Birth Year: 1985"])
    ['Ann Lee | Birth Year: 1990', 'Bo | Birth Year: 1985']
    """
    for turn in _TURN.finditer(lines[0]):
        words = (turn[1] or turn[2]).split()
        for start in range(len(words)):
            caption = " ".join(words[start:])
            before = re.compile(rf"(?:[,;]| [-–—/|·•])? (?={re.escape(caption)} )")
            if all(map(before.search, lines)):
                lines = [before.sub(" | ", line, count=1) for line in lines]
                break
    return list(lines)


def _paired(slot: Slot) -> Iterator[Slot]:
    """Each half of a slot such as "Height/Weight: 6-5 / 205", and the whole."""
    labels, lines = _JOINER.split(slot.label), [_JOINER.split(value) for value in slot.values]
    if (
        len(labels) > 1
        and "(" not in slot.label
        and all(len(line) == len(labels) and all(line) for line in lines)
    ):
        yield from (_part(slot, label, values) for label, *values in zip(labels, *lines, strict=True))
    yield slot


def _part(slot: Slot, label: str, values: Sequence[str]) -> Slot:
    examples = {
        sample: Example(value, (replace(example.claims[0], value=value),))
        for (sample, example), value in zip(slot.examples.items(), values, strict=True)
    }
    return replace(slot, examples=examples, label=label, names=())
