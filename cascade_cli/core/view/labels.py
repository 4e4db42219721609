"""Labels: the words that say what a value is, in a table's row, a definition list or as "Label: value"."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from cascade_cli.core.page import Element
from cascade_cli.core.values.words import pattern, words
from cascade_cli.core.view.amounts import Amounts, ShownAmount
from cascade_cli.core.view.elements import BLOCK_TAGS, visible_text
from cascade_cli.core.view.runs import Runs

ROW_REACH = 4000
"""How many runs below the title a row may stand."""
LONGEST_PRICE_LABEL = 60
LONGEST_LABEL = 40
LONGEST_CONJUNCTION = 3
_DIVIDERS = ("|", "·", "•")
_COLONS = ":： \t\n\xa0\u200e\u200f"
_FIELDS = ("sku", "mpn", "gtin", "brand", "category", "availability", "description", "specs")


class Row(NamedTuple):
    """A label of the word lists, at a run."""

    is_vague: bool
    run: int
    label: str


def labelled_rows(runs: Runs, first: int) -> dict[str, list[Row]]:
    """For each field, the labels from the run `first` on that announce it."""
    found, starts, vague = defaultdict(list), _label_starts(), words("vague_label")
    texts = enumerate(runs.texts[first : first + ROW_REACH], first)
    for index, text in [(index, text) for index, text in texts if text[:3] in starts]:
        head = _head(text)
        if len(head) < 80 and (field := field_labelled(head)):
            found[field].append(Row(head.rstrip(" .#").lower() in vague, index, head.strip(_COLONS)))
    return found


def field_labelled(label: str) -> str | None:
    return _fields_by_label().get(_plain(label))


def words_beside(
    amounts: Amounts, amount: ShownAmount, step: int, may_label: Callable[[int], bool] | None = None
) -> str:
    """The words that go with an amount, before it (`step` -1) or after it (+1)."""
    runs = amounts.runs
    own, outermost = (amount.before, amount.first) if step < 0 else (amount.after, amount.last)
    if not outermost or sum(map(str.isalpha, own)) > 1:
        return own
    if step < 0 and not own and (heading := _column_heading(amounts, amount)):
        return heading
    edge = amount.span[0 if step < 0 else -1]
    edge = amounts.past_its_twin(amount, step) if not own else edge
    for index in (edge + step, edge + 2 * step, edge + 3 * step):
        is_barred = not (may_label(index) if may_label else 0 <= index < len(runs))
        if is_barred or not _labels_amount(amounts, index, edge, step):
            break
        own = f"{runs.texts[index]} {own}" if step < 0 else f"{own} {runs.texts[index]}"
        if step > 0 and pattern("price_per").fullmatch(own.strip("/ ")):
            continue
        if sum(map(str.isalpha, own)) > (2 if own.isascii() else 1):  # more than a word such as "of"
            break
    return " ".join(own.split())


def labelled(
    runs: Runs, container: Element, label: str, *, listed: bool = False
) -> Iterator[tuple[str, Element | None]]:
    """Each value under `container` with this label or its plural, and its element if it has one to itself.

    With `listed`, a value that is made of links or list items gives each of those.
    """
    wanted = _plain(label).removesuffix("s")
    span = runs.span(container)
    for index in span:
        head = _head(runs.texts[index][:300])
        if len(head) <= 2 * len(label) + 20 and _plain(head).removesuffix("s") == wanted:
            entries = entries_in(runs, value_runs(runs, index, span)) if listed else []
            yield from [(visible_text(node), node) for node in entries] or filter(
                None, [value_at(runs, index, span)]
            )


def value_runs(runs: Runs, index: int, span: range) -> list[int]:
    """The worded runs of the value after the label at `index`; none if it is in the label's own run."""
    text = runs.texts[index]
    found = None if text[len(_head(text)) :].strip(_COLONS) else _value_after(runs, index, span)
    left, taken = sum(map(str.isalnum, found[0])) if found else 0, []
    for at in range(index + 1, span.stop):
        if left <= 0:
            break
        if (count := sum(map(str.isalnum, runs.texts[at]))) and not runs.is_hidden(runs.holder(at)):
            left -= count
            taken.append(at)
    return taken


def entries_in(runs: Runs, worded: Sequence[int]) -> list[Element]:
    """The links or list items of some runs, if the rest only join them, as "and" does, or are remarks."""
    entries = []
    for at in worded:
        text = runs.texts[at]
        if (entry := entry_of(runs.holder(at))) is not None:
            entries.append(entry)
        elif not entries or not (
            is_remark(text) or (at != worded[-1] and len(text.strip(", ")) <= LONGEST_CONJUNCTION)
        ):
            return []
    return list(dict.fromkeys(entries))


def entry_of(holder: Element) -> Element | None:
    """The link or list item that some text fills."""
    for node in (holder, holder.getparent()):
        if node is not None and (node.tag == "a" or (node.tag == "li" and not len(node))):
            return node
    return None


def is_remark(text: str) -> bool:
    return text.startswith("(") and text.rstrip(", ").endswith(")")


def value_at(runs: Runs, index: int, span: range) -> tuple[str, Element | None] | None:
    """The value within `span` whose label starts the run at `index`."""
    text = runs.texts[index]
    head = _head(text)
    rest = text[len(head) :].strip(_COLONS)
    return (" ".join(rest.split()), None) if rest else _value_after(runs, index, span)


def labels_of(runs: Runs, index: int) -> list[str]:
    """What may label the run of text at `index`: its own start, or the words just before it."""
    head = _head(runs.texts[index])
    found = [head] if head != runs.texts[index] else []
    before = [at for at in range(max(index - 3, 0), index) if any(map(str.isalpha, runs.texts[at]))]
    for at in before[-1:]:
        cells = (node.tag in ("th", "td", "dt") for node in runs.path(runs.holder(at))[-2:])
        is_pair = len(runs.span(runs.common_ancestor(runs.holder(at), runs.holder(index)))) <= 3
        if runs.texts[at].endswith((":", "：")) or any(cells) or is_pair:
            found.append(runs.texts[at])
    labels = (" ".join(text.strip(_COLONS).split()) for text in found)
    return [label for label in labels if 1 < len(label) <= LONGEST_LABEL and ":" not in label]


def spec_rows(node: Element) -> dict[str, str]:
    """The label and value of each two-part row under an element."""
    rows = {}
    for row in node.iter("tr", "dt", "li", "div", "p"):
        parts = (
            [row, *(node for node in islice(row.itersiblings(), 1) if node.tag == "dd")]
            if row.tag == "dt"
            else list(row)
        )
        if len(parts) == 2 and parts[0].tag == parts[1].tag == "th":  # the table's head
            continue
        cells = list(filter(None, map(visible_text, parts))) if len(parts) <= 3 else []
        if len(cells) != 2 and row.tag in ("li", "p"):
            cells = visible_text(row).split(":", 1)
        elif row.tag == "div" and next(row.iterfind("*/*/*"), None) is not None:
            continue
        if (
            len(cells) == 2
            and 0 < len(label := cells[0].strip(_COLONS).removeprefix("? ")) <= 2 * LONGEST_LABEL
        ):
            rows[label] = cells[1].strip(_COLONS)
    return {label: value for label, value in rows.items() if value}


def crumbs(node: Element) -> list[str]:
    """The steps of a breadcrumb trail."""
    steps = list(node.iter("li")) or list(node.iterdescendants("a")) or [node]
    return [text for step in steps if (text := visible_text(step).strip(" /›»>|‹«<→•·"))]


def _head(text: str) -> str:
    return text.replace("：", ":").partition(":")[0]


def _plain(label: str) -> str:
    return " ".join(label.strip(_COLONS).rstrip(" .#").casefold().split())


def _value_after(runs: Runs, index: int, span: range) -> tuple[str, Element | None] | None:
    """The block that follows the label, or else the rest of the label's own line."""
    start = index + 1 + (index + 1 in span and not runs.texts[index + 1].strip(_COLONS))
    if start not in span:
        return None
    label, first = runs.holder(index), runs.holder(start)
    depth = runs.shared_depth(label, first)
    own_side, other_side = runs.path(label)[depth:], runs.path(first)[depth:]
    is_a_row = any(node.tag in ("tr", "dt") for node in other_side[:1])
    # The row is empty; this is the next one.
    if is_a_row or any(node.tag in ("tr", "li") for node in own_side):
        return None
    if len(own_side) > 1 and other_side and len(own_side[0]) == len(other_side[0]) > 2:
        return None  # the last of a row of labels, before the row of all their values
    if other_side and other_side[0].tag in BLOCK_TAGS:
        fits = runs.span(other_side[0]).stop <= span.stop
        return (visible_text(other_side[0]), other_side[0]) if fits else None
    return _rest_of_line(runs.path(label)[depth - 1], own_side[0] if own_side else None)


def _rest_of_line(parent: Element, label: Element | None) -> tuple[str, Element | None]:
    text = (label.tail or "") if label is not None else ""
    parts: list[Element] = []
    for node in label.itersiblings() if label is not None else parent:
        shown = visible_text(node)
        if (node.tag in BLOCK_TAGS and text.strip(_COLONS)) or (len(shown) > 1 and shown[-1] in ":："):
            break
        if node.tag == "a" and not parts and text.rstrip().endswith(_DIVIDERS) and text.strip(_COLONS)[:-1]:
            break  # "555 0100 | Book a table": a link after a divider is something else
        parts += [node] if shown else []
        text += shown + (node.tail or "")
    text = " ".join(text.split()).strip(_COLONS)
    return text, parts[0] if len(parts) == 1 and visible_text(parts[0]) == text else None


def _column_heading(amounts: Amounts, amount: ShownAmount) -> str:
    """In a table that has its labels in the top row, and none in the first column."""
    runs = amounts.runs
    cell = next((node for node in runs.path(amount.node)[:-4:-1] if node.tag == "td"), None)
    if cell is None or (row := cell.getparent()) is None or runs.span(cell) != amount.span:
        return ""
    top = next(next(row.iterancestors("table"), row).iter("tr"), row)
    if len(top) != len(row) or len(row) < 2 or not amounts.any_within(runs.span(row[0])):
        return ""
    if any(heading.tag != "th" for heading in top) and amounts.any_within(runs.span(top)):
        return ""
    return " ".join(runs.shown(runs.span(top[row.index(cell)])))[:LONGEST_PRICE_LABEL]


def share_a_line(runs: Runs, one: int, other: int) -> bool:
    """Return whether two neighbouring runs are parted by no block and no line break."""
    return _tags_between(runs, one, other).isdisjoint(BLOCK_TAGS) and not runs.breaks_before(max(one, other))


def _tags_between(runs: Runs, one: int, other: int) -> set[object]:
    holders = runs.holder(one), runs.holder(other)
    depth = runs.shared_depth(*holders)
    return {block.tag for node in holders for block in runs.path(node)[depth:]}


def _labels_amount(amounts: Amounts, index: int, edge: int, step: int) -> bool:
    """Words go with the neighbour that is closer in the tree; from another line, only if clearly so."""
    runs = amounts.runs
    text, holder, own = runs.texts[index], runs.holder(index), runs.holder(edge)
    if holder.tag == "h1" or (runs.is_hidden(holder) and not runs.is_hidden(own)):
        return False
    apart, same_line = _tags_between(runs, index, edge), share_a_line(runs, index, edge)
    if len(text) > LONGEST_PRICE_LABEL:
        return same_line and holder in runs.path(own)
    if amounts.in_text(text):
        return False
    if text.endswith((":", "：")) or holder.tag == "dt":
        return step < 0
    if text.startswith("/") and len(text) < 12:
        return step > 0
    if not apart.isdisjoint(("button", "select")) or not (same_line or len(text.split()) <= 5):
        return False
    return amounts.pull(index, edge, step) >= (0 if same_line or _sets_terms(amounts, index, step) else 1)


def _sets_terms(amounts: Amounts, index: int, step: int) -> bool:
    """Whether a line means nothing without the amount beside it: "per month", "Member price"."""
    text = amounts.runs.texts[index]
    if pattern("price_member").search(text) and pattern("price_now").search(text):
        is_bare = not any(map(str.isalpha, pattern("price_member", "price_now").sub("", text)))
        return is_bare and (step < 0 or not amounts.any_within(range(index + 1, index + 2)))
    per = pattern("price_per").match(text)
    is_rate = per and pattern("price_period", "price_measure").fullmatch(
        text[per.end() :].strip(" 0123456789*")
    )
    return step > 0 and bool(
        is_rate or (pattern("price_piece").match(text) and pattern("price_bulk").search(text))
    )


@cache
def _fields_by_label() -> dict[str, str]:
    return {_plain(label): field for field in reversed(_FIELDS) for label in words(f"{field}_label")}


@cache
def _label_starts() -> frozenset[str]:
    """The first three characters of any label, which rule out most runs at the cost of one look-up."""
    starts = {(label + end)[:3] for label in _fields_by_label() for end in ("", *_COLONS, ".", "#")}
    cases = (product(*({char, char.upper()} for char in start)) for start in starts)
    return frozenset("".join(start) for spellings in cases for start in spellings)
