"""The slots of a template: each place where the sample pages hold a value, and what they call it."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.embedded import blobs_of
from cascade_cli.core.embedded.products.cursors import Cursor, term, walk
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Element, Page
from cascade_cli.core.values import clean_text
from cascade_cli.core.view import view_of, visible_text
from cascade_cli.core.view.elements import BLOCK_TAGS
from cascade_cli.core.view.labels import LONGEST_LABEL, entries_in, entry_of, is_remark, labels_of, value_runs
from cascade_cli.learn.comparison import is_label, is_marked, is_template, place_of, shared_start, wording
from cascade_cli.learn.meanings import terms_of
from cascade_cli.learn.names import own_part
from cascade_cli.learn.samples import Example, Sample, letters
from cascade_cli.learn.selectors import NAMING_ATTRIBUTES

MOST_RUNS = 3000
"""Of one page, around its title."""
RUNS_IN_A_LABEL = WORDS_IN_A_LABEL = 3
RUNS_IN_A_VALUE = 24
RUNS_IN_A_SENTENCE = 8
MOST_STORED = 400
"""Objects of one blob, nearest its top."""
NEIGHBOURHOOD = 6

# In schema.org, these stand for the object that holds them.
_PRINCIPAL = frozenset({"name", "value", "ratingvalue", "address", "addresslocality"})
_DIVIDER = re.compile(r" [|·•] ")
_NEXT_LABEL = re.compile(r" [|·•] [^:]{2,40}:")
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6", "dt", "th", "b", "strong", "label"})
_VALUE_ATTRIBUTES = ("content", "datetime", "value")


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

    @property
    def values(self) -> list[str]:
        return [str(example.value) for example in self.examples.values()]

    @property
    def varies(self) -> bool:
        return len(set(self.values)) > 1


@dataclass(frozen=True, slots=True)
class _Filling:
    """A slot on one page. `place` is the same on the others."""

    place: Hashable
    claim: Claim
    label: str = ""
    names: tuple[str, ...] = ()
    index: int | None = None


def slots_of(samples: Sequence[Sample]) -> list[Slot]:
    """Nearest the title first. A value that never varies counts only if it is named, and stands among data."""
    pages = [sample.page for sample in samples]
    slots: dict[Hashable, Slot] = {}
    for sample in samples:
        compared = _Compared(sample.page, pages)
        fillings = [*compared.labelled(), *compared.named(), *compared.bare(), *_stored(sample.page)]
        seen, repeats = Counter[Hashable](), Counter(place for place, _ in _distinct(fillings))
        for filling in fillings:
            seen[filling.place] += 1
            key = (filling.place, seen[filling.place])
            slot = slots.get(key) or compared.slot(filling, is_repeated=repeats[filling.place] > 1)
            example = Example(filling.claim.value, (filling.claim,))
            examples = slot.examples | {sample: example}
            slots[key] = replace(slot, examples=examples, coverage=len(examples) / len(samples))
    kept = [slot for slot in slots.values() if slot.varies or _may_stay_the_same(slot, len(samples))]
    return sorted([*kept, *(part for slot in kept for part in _parts(slot))], key=lambda slot: slot.distance)


def _distinct(fillings: Sequence[_Filling]) -> set[tuple[Hashable, str]]:
    return {(filling.place, filling.claim.value) for filling in fillings}


def _may_stay_the_same(slot: Slot, pages: int) -> bool:
    """Three players may be of one team. A footer's phone is the site's own, and "Visit" only a link's caption."""
    nodes = (example.claims[0].node for example in slot.examples.values())
    targets = {node.get("href") for node in nodes if node is not None}
    is_placed = not slot.is_aside and slot.distance < MOST_RUNS
    return pages == 1 or (bool(slot.label or slot.names) and is_placed and len(targets) == 1)


def _parts(slot: Slot) -> Iterator[Slot]:
    """Where a line, or a part of it between dividers, always opens with words such as "Directed by", the rest."""
    lines = [_DIVIDER.split(value) for value in slot.values]
    if slot.label or not slot.varies or len(set(map(len, lines))) > 1:
        return
    for column in zip(*lines, strict=True):
        parts = [part.split() for part in column]
        words = shared_start(parts)
        if len(words) <= WORDS_IN_A_LABEL and terms_of(" ".join(words)) and len(words) < min(map(len, parts)):
            examples = {}
            for (sample, example), part in zip(slot.examples.items(), parts, strict=True):
                value = " ".join(part[len(words) :])
                examples[sample] = Example(value, (replace(example.claims[0], value=value),))
            yield replace(slot, examples=examples, label=" ".join(words).rstrip(":"), names=())


class _Compared:
    """One page, knowing which of its runs the other pages have too."""

    def __init__(self, page: Page, pages: Sequence[Page]) -> None:
        self._page, self._pages, self._runs = page, pages, view_of(page).runs
        runs, self._title = self._runs, view_of(page).start
        start = max(self._title - MOST_RUNS // 3, 0)
        near = range(start, min(start + MOST_RUNS, len(runs)))
        worded = (at for at in near if letters(runs.texts[at][:80]) and runs.holder(at).tag != "option")
        self._fixed = {
            at: is_template(runs.texts[at], pages) for at in worded if not runs.is_hidden(runs.holder(at))
        }
        """For each run that shows words, whether they are the template's."""

    def slot(self, filling: _Filling, *, is_repeated: bool) -> Slot:
        """A slot that is still to be filled."""
        index, node = filling.index, filling.claim.node
        if index is None or node is None:
            return Slot({}, filling.label, filling.names)
        around = range(index - NEIGHBOURHOOD, index + NEIGHBOURHOOD + 1)
        is_among_data = not all(self._fixed.get(at, True) for at in around)
        is_aside = is_repeated or not is_among_data or view_of(self._page).is_foreign(node)
        return Slot({}, filling.label, filling.names, is_aside, abs(index - self._title))

    def labelled(self) -> Iterator[_Filling]:
        for index in self._fixed:
            label, claim = self._labelled_at(index)
            if claim:
                tags = tuple(step.partition(".")[0] for step in place_of(self._runs.holder(index)))
                yield _Filling((wording(label), tags), claim, label.strip(":, "), index=index)

    def _labelled_at(self, index: int) -> tuple[str, Claim | None]:
        """The label that begins at a run, and its value: after its colon, after it, or before its brackets."""
        runs = self._runs
        holder = runs.holder(index)
        own = runs.span(holder)
        if holder.tag in _HEADINGS and own.start == index and 1 < len(own) <= RUNS_IN_A_LABEL:
            is_fixed = all(self._fixed.get(at, True) for at in own)
            return visible_text(holder), self._value(self._under(own[-1])) if is_fixed else None
        label, _, rest = " ".join(runs.texts[index].replace("：", ":").split()).partition(":")
        if not 1 < len(label) <= LONGEST_LABEL or rest.startswith("//"):
            return label, None
        if rest:
            return label, _claim(_NEXT_LABEL.split(rest)[0], holder) if is_label(label, self._pages) else None
        if is_remark(label) and self._fixed[index]:
            return label, self._value(range(index - 1, index))
        is_caption = self._is_caption(index) and is_label(label, self._pages)
        return label, self._value(self._under(index)) if is_caption else None

    def named(self) -> Iterator[_Filling]:
        for node in self._page.elements:
            names = _names(node)
            span = self._runs.span(node) if names else range(0)
            attribute = next(filter(node.get, _VALUE_ATTRIBUTES), None) if names and not span else None
            if attribute and (claim := _claim(node.get(attribute), node, Locator(attr=attribute))):
                yield _Filling((str(node.tag), names), claim, names=names)
                continue
            is_small = 0 < len(span) <= RUNS_IN_A_VALUE and not self._goes_on_a_list(node)
            if is_small and (claim := self._value(span)):
                yield _Filling(("named", place_of(node)), claim, names=names, index=span.start)

    def bare(self) -> Iterator[_Filling]:
        """Any text may be a value: one page's is another's too, where a menu lists them all."""
        for index in self._fixed:
            holder = self._runs.holder(index)
            if claim := self._value(range(index, index + 1)):
                yield _Filling(place_of(holder), claim, index=index)

    def _is_caption(self, index: int) -> bool:
        """Whether a run may label what follows it. A link before another is a menu's."""
        if is_marked(self._page, index):
            return True
        following = next((at for at in range(index + 1, index + 3) if at in self._fixed), None)
        if following is None or self._is_link(index):
            return False
        is_paired = self._runs.texts[index] in labels_of(self._runs, following)
        return is_paired or (self._fixed[index] and not self._fixed[following]) or bool(self._column(index))

    def _under(self, index: int) -> Sequence[int]:
        """The runs that a label is for: the cell below a column's heading, the rest of its row, or the next row."""
        if (below := self._column(index)) is not None:
            return below
        if self._is_stacked(index):
            return ()
        runs, following = self._runs, index + 1
        if found := value_runs(runs, index, range(len(runs))):
            return found if len(found) <= RUNS_IN_A_VALUE else ()
        is_data = not self._fixed.get(following, True) and ":" not in runs.texts[following]
        return [following] if is_data and self._fills_a_row(index) and self._fills_a_row(following) else ()

    def _fills_a_row(self, index: int) -> bool:
        """Whether a run has a row to itself, with no empty cell for a value that is missing."""
        holder = self._runs.holder(index)
        blocks = (holder, *islice(holder.iterancestors(), 3))
        row = next((node for node in blocks if node.tag in ("tr", "li")), None)
        return row is not None and len(row) <= 1 and len(self._runs.span(row)) == 1

    def _column(self, index: int) -> range | None:
        """The cell under a heading, in a row that is all headings."""
        runs, holder = self._runs, self._runs.holder(index)
        cells = (node for node in (holder, *islice(holder.iterancestors(), 2)) if node.tag in ("th", "td"))
        cell = next(cells, None)
        row = cell.getparent() if cell is not None else None
        if cell is None or row is None or not 1 < len(row) == len(runs.span(row)):
            return None
        is_head = all(other.tag == "th" for other in row)
        if not is_head and (len(row) < 3 or not all(self._fixed.get(at) for at in runs.span(row))):
            return None
        stop = runs.span(row).stop
        below = next(runs.holder(stop).iterancestors("tr"), None) if stop < len(runs) else None
        return runs.span(below[row.index(cell)]) if below is not None and len(below) == len(row) else range(0)

    def _is_stacked(self, index: int) -> bool:
        """Whether a label is the last of several in one cell, whose values are stacked in the next."""
        runs = self._runs
        if index - 1 not in self._fixed or not is_marked(self._page, index - 1):
            return False
        before, own, after = (runs.holder(at) for at in (index - 1, index, index + 1))
        return runs.shared_depth(before, own) > runs.shared_depth(own, after)

    def _value(self, span: Sequence[int]) -> Claim | None:
        """What some runs hold, less their label and a last link such as "More". Of a list, the first."""
        runs = self._runs
        shown = [at for at in span if at in self._fixed]
        if (
            len(shown) > 1
            and self._is_caption(shown[0])
            and (self._fixed[shown[0]] or is_marked(self._page, shown[0]))
        ):
            shown.pop(0)
        while len(shown) > 1 and self._fixed[shown[-1]] and self._is_link(shown[-1]):
            shown.pop()
        if not shown or any(is_marked(self._page, at) for at in shown):
            return None
        holder = runs.holder(shown[0])
        if len(shown) == 1 or entries_in(runs, shown):
            head, colon, rest = runs.texts[shown[0]].replace("：", ":").partition(":")
            is_labelled = colon and (not head or is_template(head, self._pages)) and not rest.startswith("//")
            return _claim(rest if is_labelled else runs.texts[shown[0]], holder)
        blocks = [node.tag for node in {runs.holder(at) for at in shown} if node.tag in BLOCK_TAGS]
        is_mixed = len(blocks) > 1 and ("li" in blocks or any(self._fixed[at] for at in shown))
        if len(shown) > RUNS_IN_A_SENTENCE or is_mixed:
            return None
        node = runs.common_ancestor(holder, runs.holder(shown[-1]))
        is_whole = len(runs.span(node)) == shown[-1] - shown[0] + 1
        return _claim(visible_text(node) if is_whole else " ".join(runs.texts[at] for at in shown), node)

    def _is_link(self, index: int) -> bool:
        entry = entry_of(self._runs.holder(index))
        return entry is not None and entry.tag == "a"

    def _goes_on_a_list(self, node: Element) -> bool:
        before = node.getprevious()
        return before is not None and len(self._runs.span(node)) == 1 and _names(before) == _names(node)


def _names(node: Element) -> tuple[str, ...]:
    own = ("name", "property") if node.tag in ("meta", "input") else ("rel",)
    attributes = (*NAMING_ATTRIBUTES, *own, "class", "id")
    given = [name for attribute in attributes for name in node.get(attribute, "").split()[:6]]
    return (*given, *filter(None, map(own_part, given)))


def _claim(text: object, node: Element | None, locator: Locator | None = None) -> Claim | None:
    value = clean_text(text)
    return Claim("extra", value, "visible", locator or Locator(), node) if value and letters(value) else None


def _stored(page: Page) -> Iterator[_Filling]:
    """Embedded data of any type. Of a list, the first entry stands for all."""
    for blob in blobs_of(page):
        try:
            holders = list(islice(walk(Cursor(blob.data), lambda spot: not _is_later(spot)), MOST_STORED))
        except LimitExceeded:
            continue
        for spot in (child for holder in holders for child in holder.children() if not _is_later(child)):
            if (value := clean_text(spot.value)) and not str(spot.key).startswith("@"):
                claim = Claim("extra", value, blob.source, Locator(blob=blob.name, path=spot.path))
                yield _Filling((blob.name, spot.path), claim, names=(_property(spot, blob.source),))


def _is_later(spot: Cursor) -> bool:
    return isinstance(spot.key, int) and spot.key > 0


def _property(spot: Cursor, source: str) -> str:
    """What a stored value is called. In schema.org that takes its whole path: a review's author is not the page's."""
    route = [step for step in spot.route() if isinstance(step.key, str) and step.key]
    keys = [step.key for step in takewhile(lambda step: not step.key[0].isupper(), route)] or [str(spot.key)]
    telling = [key.removeprefix("og:") for key in keys if term(key) not in _PRINCIPAL] or keys[-1:]
    return " ".join(reversed(telling[:1] if source == "hydration" else telling))
