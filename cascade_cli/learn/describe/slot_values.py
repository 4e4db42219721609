"""The values of one sample page, each with its place and what the page calls it."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.embedded.products.cursors import Cursor, term, walk
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.urls import host_of
from cascade_cli.core.values import clean_text
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.elements import BLOCK_TAGS
from cascade_cli.core.view.labels import LONGEST_LABEL, entries_in, entry_of, is_remark, labels_of, value_runs
from cascade_cli.learn.comparison import ancestor_path, has_peers, is_label, is_marked, is_template, wording
from cascade_cli.learn.draft.selectors import NAMING_ATTRIBUTES
from cascade_cli.learn.draft.wording import ICON_WORDS, icon_of
from cascade_cli.learn.meanings import WEBSITE, is_about_others, term_by_shape, terms_of
from cascade_cli.learn.names import own_part

MOST_RUNS = 3000
"""Of one page, around its title."""
RUNS_IN_A_LABEL = 3
RUNS_IN_A_VALUE = 24
RUNS_IN_A_SENTENCE = 8
MOST_STORED = 400
"""Objects of one blob, nearest its top."""
NEIGHBOURHOOD = 6

# In schema.org, these stand for the object that holds them.
_PRINCIPAL = frozenset({"name", "value", "ratingvalue", "address", "addresslocality"})
_DASH = re.compile(r"^[-–—|·•»] ")
_NEXT_LABEL = re.compile(r" [|·•] [^:]{2,40}:")
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6", "dt", "th", "b", "strong", "label"})
_VALUE_ATTRIBUTES = ("content", "datetime", "value")


@dataclass(frozen=True, slots=True)
class SlotValue:
    """A slot on one page. `place` is the same on the others."""

    place: Hashable
    claim: Claim
    label: str = ""
    names: tuple[str, ...] = ()
    index: int | None = None
    is_one_of_many: bool = False
    """It is of a table's first row, or of the first of some other items in embedded data."""


class ComparedPage:
    """One page, knowing which of its runs the other pages have too."""

    def __init__(self, page: Analysis, pages: Sequence[Analysis]) -> None:
        self._page, self._pages, self._runs = page, pages, page.view.runs
        runs, self._title = self._runs, page.view.start
        start = max(self._title - MOST_RUNS // 3, 0)
        near = range(start, min(start + MOST_RUNS, len(runs)))
        worded = (at for at in near if letters(runs.texts[at][:80]) and runs.holder(at).tag != "option")
        self._fixed = {
            at: is_template(runs.texts[at], pages) for at in worded if not runs.is_hidden(runs.holder(at))
        }
        """For each run that shows words, whether they are the template's."""

    def slot_values(self) -> list[SlotValue]:
        shown = (self._labelled(), self._named(), self._by_icon(), self._self_evident(), self._bare())
        return [*chain(*shown), *_stored(self._page)]

    def stated(self, attribute: str) -> list[SlotValue]:
        """Return each link's `href` or each `datetime`, with its label or else its caption."""
        found = []
        for index in self._fixed:
            around = self._runs.path(self._runs.holder(index))[:-3:-1]
            node = next((each for each in around if each.get(attribute)), None)
            if node is not None and (claim := _claim(node.get(attribute), node, Locator(attr=attribute))):
                caption = self._runs.texts[index] if self._fixed[index] else ""
                label = labels_of(self._runs, index)[0] if self._has_a_label(index) else caption
                found.append(SlotValue((label, ancestor_path(node)), claim, label, _names(node), index))
        return found

    def distance(self, slot_value: SlotValue) -> int:
        """In runs from the title."""
        return MOST_RUNS if slot_value.index is None else abs(slot_value.index - self._title)

    def is_aside(self, slot_value: SlotValue) -> bool:
        """Whether it stands in a menu, among other items, or far from any data."""
        index, node = slot_value.index, slot_value.claim.node
        if index is None or node is None:
            return False
        around = range(index - NEIGHBOURHOOD, index + NEIGHBOURHOOD + 1)
        return all(self._fixed.get(at, True) for at in around) or self._page.view.is_foreign(node)

    def is_stray(self, slot_value: SlotValue) -> bool:
        """Whether its label is neither on all the pages nor among the template's own: a writer may have typed it."""
        if slot_value.index is None or not slot_value.label or is_template(slot_value.label, self._pages):
            return False
        return not has_peers(self._page, slot_value.index, self._pages)

    def _labelled(self) -> Iterator[SlotValue]:
        for index in self._fixed:
            label, claim = self._labelled_at(index)
            if claim:
                tags = tuple(step.partition(".")[0] for step in ancestor_path(self._runs.holder(index)))
                place, is_one_of_many = (wording(label).removesuffix("s"), tags), self._heads_rows(index)
                yield SlotValue(place, claim, label.strip(":, "), index=index, is_one_of_many=is_one_of_many)

    def _labelled_at(self, index: int) -> tuple[str, Claim | None]:
        """The label that begins at a run, and its value: after its colon, after it, or before it."""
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
        if self._fixed[index] and (is_remark(label) or self._is_under_its_value(index)):
            return label, self._value(range(index - 1, index))
        is_caption = self._is_caption(index) and is_label(label, self._pages)
        return label, self._value(self._under(index)) if is_caption else None

    def _named(self) -> Iterator[SlotValue]:
        for node in self._page.parsed.elements:
            names = _names(node)
            span = self._runs.span(node) if names else range(0)
            attribute = next(filter(node.get, _VALUE_ATTRIBUTES), None) if names and not span else None
            if attribute and (claim := _claim(node.get(attribute), node, Locator(attr=attribute))):
                yield SlotValue((str(node.tag), names), claim, names=names)
                continue
            is_small = 0 < len(span) <= RUNS_IN_A_VALUE and not self._goes_on_a_list(node)
            if is_small and (claim := self._value(span)):
                yield SlotValue(("named", ancestor_path(node)), claim, names=names, index=span.start)

    def _by_icon(self) -> Iterator[SlotValue]:
        for index in self._fixed:
            icon = icon_of(self._page, index)
            if icon is not None and (claim := self._value([index])):
                words = next(filter(None, map(icon.get, ICON_WORDS)), "")
                yield SlotValue(("icon", words, _names(icon)), claim, words, _names(icon), index)

    def _self_evident(self) -> Iterator[SlotValue]:
        """A phone number with no label says what it is, and so does a link away that is captioned "Website"."""
        for index in self._fixed:
            holder, text = self._runs.holder(index), self._runs.texts[index]
            link = entry_of(holder)
            if (shape := term_by_shape(text)) and not self._has_a_label(index):
                claim = _claim(text, holder)
            elif link is not None and self._fixed[index] and WEBSITE in terms_of(text):
                is_away = host_of(link.get("href", "")) not in (None, self._page.host)
                shape, claim = (
                    WEBSITE,
                    _claim(link.get("href"), link, Locator(attr="href")) if is_away else None,
                )
            else:
                continue
            if claim:
                yield SlotValue((shape, ancestor_path(holder)), claim, names=(shape,), index=index)

    def _has_a_label(self, index: int) -> bool:
        before = (label for label in labels_of(self._runs, index) if label not in self._runs.texts[index])
        return any(terms_of(label) and is_label(label, self._pages) for label in before)

    def _is_under_its_value(self, index: int) -> bool:
        """Whether a caption closes a small block, after a value that has no other: "3" and then "Bedrooms"."""
        runs = self._runs
        if self._fixed.get(index - 1, True) or is_marked(self._page, index) or self._is_link(index):
            return False
        block = runs.span(runs.common_ancestor(runs.holder(index - 1), runs.holder(index)))
        is_unlabelled = ":" not in "".join(runs.texts[at] for at in block[:RUNS_IN_A_LABEL])
        is_small = len(block) <= RUNS_IN_A_LABEL and self._title not in block
        return (
            is_small and is_unlabelled and block[-1] == index and len(runs.texts[index - 1]) <= LONGEST_LABEL
        )

    def _bare(self) -> Iterator[SlotValue]:
        """Any text may be a value: one page's is another's too, where a menu lists them all."""
        for index in self._fixed:
            holder = self._runs.holder(index)
            if claim := self._value(range(index, index + 1)):
                yield SlotValue(ancestor_path(holder), claim, index=index)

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
        if following + 1 in self._fixed and runs.holder(following).tag == "sup":  # a footnote's mark
            return [following + 1] if not self._fixed[following + 1] else ()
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

    def _heads_rows(self, index: int) -> bool:
        """Whether a column's heading has several rows of data under it, such as one for each year."""
        runs, below = self._runs, self._column(index)
        row = next(runs.holder(below[0]).iterancestors("tr"), None) if below else None
        second = row.getnext() if row is not None else None
        if row is None or second is None or len(second) != len(row):
            return False
        return not all(self._fixed.get(at, True) for at in runs.span(second))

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
        while len(shown) > 1 and self._is_link(shown[-1]) and self._is_recurring(shown):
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

    def _is_recurring(self, shown: Sequence[int]) -> bool:
        """Whether the last run is on all the pages or, after a value that is no link, on another."""
        others = (page for page in self._pages if page is not self._page)
        last = self._runs.texts[shown[-1]]
        return self._fixed[shown[-1]] or (
            not self._is_link(shown[-2]) and any(is_template(last, [self._page, page]) for page in others)
        )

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
    value = _DASH.sub("", clean_text(text) or "")
    return Claim("extra", value, "visible", locator or Locator(), node) if value and letters(value) else None


def _stored(page: Analysis) -> Iterator[SlotValue]:
    """Embedded data of any type. Of a list, the first entry stands for all."""
    for blob in page.embedded.blobs():
        try:
            holders = list(islice(walk(Cursor(blob.data), lambda spot: not _is_later(spot)), MOST_STORED))
        except LimitExceeded:
            continue
        for spot in (child for holder in holders for child in holder.children() if not _is_later(child)):
            if (value := clean_text(spot.value)) and not str(spot.key).startswith("@"):
                claim = Claim("extra", value, blob.source, Locator(blob=blob.name, path=spot.path))
                names = (_property(spot, blob.source),)
                is_anothers = any(is_about_others(str(step.key)) for step in spot.route())
                yield SlotValue((blob.name, spot.path), claim, names=names, is_one_of_many=is_anothers)


def _is_later(spot: Cursor) -> bool:
    return isinstance(spot.key, int) and spot.key > 0


def _property(spot: Cursor, source: str) -> str:
    """What a stored value is called. In schema.org that takes its whole path: a review's author is not the page's."""
    route = [step for step in spot.route() if isinstance(step.key, str) and step.key]
    keys = [step.key for step in takewhile(lambda step: not step.key[0].isupper(), route)] or [str(spot.key)]
    telling = [key.removeprefix("og:") for key in keys if term(key) not in _PRINCIPAL] or keys[-1:]
    return " ".join(reversed(telling[:1] if source == "hydration" else telling))
