"""What a model is shown of the pages, each time more: a short list, all the values, then the text in pieces.

Every line starts with a mark and holds no line break, so nothing on a page can pass for a line of the prompt.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, zip_longest

from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view.elements import BLOCK_TAGS
from cascade_cli.learn.describe.slots import Slot
from cascade_cli.learn.meanings import terms_of
from cascade_cli.learn.model.candidates import LONGEST_VALUE, letters_of

SHORT_LIST_BYTES = 500
BYTES_A_FIELD = 90
"""A longer prompt costs minutes on a CPU, and most fields need no more."""
MOST_PAGES = 3
LONGEST_LABEL = 32
LONGEST_AT_FIRST = 60
LONGEST_OTHER = 20
LONGEST_LINE = 500
RUNS_ABOVE_TITLE = 20
CUT = "…"

_VALUES = "Values on a {kind} page, with those at the same place on other pages in brackets:"
_TEXT = "A part of the text of a {kind} page:"


def short_list(offered: Mapping[str, Sequence[Slot]], kind: str, room: int) -> str | None:
    """Return each field's best slots in turn, within `room` bytes. None if there are none."""
    lines = (_line(slot, LONGEST_AT_FIRST) for slot in _in_turn(offered))
    most = min(room, SHORT_LIST_BYTES + BYTES_A_FIELD * len(offered))
    return next(_pieces(_VALUES.format(kind=kind), lines, lambda: most), None)


def wider_excerpts(
    offered: Mapping[str, Sequence[Slot]], page: Analysis, kind: str, room: Callable[[], int]
) -> Iterator[str]:
    """Yield all the slots and then the page's text, in pieces of as many bytes as `room` gives at the time."""
    slots = _in_turn(offered)
    if "\n".join(lines := [_line(slot, LONGEST_VALUE) for slot in slots]) not in (
        short_list(offered, kind, room()) or ""
    ):
        yield from _pieces(_VALUES.format(kind=kind), lines, room)
    yield from _pieces(_TEXT.format(kind=kind), _text_lines(page), room)


def quoted(value: object, longest: int = 100) -> str:
    """Return a text on one line and in quotes. Nothing is escaped, since the model is to copy it."""
    text = " ".join(str(value).split())
    return f'"{text if len(text) <= longest else text[:longest].rstrip() + CUT}"'


def _in_turn(offered: Mapping[str, Sequence[Slot]]) -> list[Slot]:
    """Return each field's best slot, then each one's second, and so on. Slots that read alike count once."""
    slots: dict[tuple[str, ...], Slot] = {}
    for slot in (slot for turn in zip_longest(*offered.values()) for slot in turn if slot):
        slots.setdefault(letters_of(slot), slot)
    return list(slots.values())


def _line(slot: Slot, longest: int) -> str:
    names = (" ".join(terms_of(name)) for name in slot.names)
    caption = slot.label or next(filter(None, names), "")
    others = ", ".join(quoted(value, LONGEST_OTHER) for value in slot.values[1:MOST_PAGES])
    label = f"{quoted(caption, LONGEST_LABEL)}: " if caption else ""
    return f"- {label}{quoted(slot.values[0], longest)}" + (f" ({others})" if others else "")


def _text_lines(page: Analysis) -> Iterator[str]:
    """Yield the shown text, a block to a line, from just above the title to the end and then from the top."""
    runs, start = page.view.runs, max(page.view.start - RUNS_ABOVE_TITLE, 0)

    def block_of(index: int) -> Element | None:
        return next((node for node in runs.path(runs.holder(index))[::-1] if node.tag in BLOCK_TAGS), None)

    yield f"| {' '.join(page.parsed.title.split())[:LONGEST_LINE]}"
    shown = (at for at in (*range(start, len(runs)), *range(start)) if not runs.is_hidden(runs.holder(at)))
    for _, indexes in groupby(shown, block_of):
        text = " ".join(word for at in indexes for word in runs.texts[at].split())
        # Long lines overlap, so that a value is whole in one of them.
        for at in range(0, max(len(text) - LONGEST_AT_FIRST, 1), LONGEST_LINE - LONGEST_AT_FIRST):
            yield f"| {text[at : at + LONGEST_LINE]}"


def _pieces(heading: str, lines: Iterable[str], room: Callable[[], int]) -> Iterator[str]:
    """Yield the lines under a heading, as many at a time as fit. A line that fits nowhere is left out."""
    piece, size, most = list[str](), 0, room() - len(heading.encode())
    for line in lines:
        length = len(line.encode()) + 1
        if piece and size + length > most:
            yield "\n".join([heading, *piece])
            piece, size, most = [], 0, room() - len(heading.encode())
        if length <= most:
            piece.append(line)
            size += length
    if piece:
        yield "\n".join([heading, *piece])
