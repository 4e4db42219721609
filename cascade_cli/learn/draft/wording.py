"""Locators that go by the words around a value: its label, or the text on either side of it.

Whether those words are the template's, and not one page's own, is for the audits to say.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import regex

from cascade_cli.core.claims import Locator
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view.labels import LONGEST_LABEL, labels_of
from cascade_cli.learn.comparison import ancestor_path, is_marked
from cascade_cli.learn.draft.selectors import containers, steps_down, text_step, xpath_step

LABELLED = 0.25
"""A label is words for people, and outlasts any class."""
UNMARKED = 1.5
"""For words that stand before a value, with no colon or cell to make them its label."""
CUT_OUT = 1.5
"""For a value that is only a part of a line."""
ANY_LINE = 3.0
"""For a line that is known by its words alone, wherever it stands."""
BESIDE = 3.0
"""For the way from some words to a value, which holds only while the markup between them does."""
SHAPED = 3.0
HEADED = 2.5
"""For a cell under its column's heading, or a value after its icon."""
ICON_WORDS = ("title", "aria-label", "alt")
DIVIDERS = ";(|·•"
FEWEST_GROUPS = 3
A_STEP = 0.4
A_RUN_BETWEEN = 0.8
LANDMARKS = (-1, -2, -3, -4, 1)
"""The runs that a value may be found from."""
MOST_STEPS = 4

_OWN_WORDS = re.compile(r"\d{3}|\"")
_TOKEN = re.compile(r"(\d+)|([^\W\d_]+)|(\s+)|.")


def by_label(page: Analysis, index: int) -> Iterator[tuple[float, Locator]]:
    """For the value that the run at `index` holds."""
    runs, title = page.view.runs, page.view.title
    node = runs.holder(index)
    named = runs.texts[index].replace("：", ":").partition(":")[0].strip()
    for label in labels_of(runs, index):
        is_own = label == named
        caption = node if is_own else runs.holder(max(index - 1, 0))
        # A title or a link before the value is this product's, not a label.
        if _OWN_WORDS.search(label) or (
            not is_own and any(_is_content(block, title) for block in (caption, caption.getparent()))
        ):
            continue
        shared = runs.common_ancestor(node, caption)
        is_a_cell = shared.tag == "tr" and len(runs.span(shared)) > 2 and not is_marked(page, index - 1)
        for cost, css in containers(page, shared)[:4]:
            yield cost * 0.5 + LABELLED + 2 * UNMARKED * is_a_cell, Locator(css=css, label=label)


def by_column(page: Analysis, node: Element) -> Iterator[tuple[float, Locator]]:
    """For a cell, by the heading just above it."""
    runs = page.view.runs
    cell = next((block for block in runs.path(node)[:-4:-1] if block.tag == "td"), None)
    row = cell.getparent() if cell is not None and runs.span(cell) == runs.span(node) else None
    if cell is None or row is None or len(row) < 2 or not (start := runs.span(row).start):
        return
    above = next((block for block in runs.path(runs.holder(start - 1))[::-1] if block.tag == "tr"), None)
    if above is None or len(above) != len(row) or len(span := runs.span(above[row.index(cell)])) != 1:
        return
    words = " ".join(runs.texts[span.start].split())
    if len(words) <= LONGEST_LABEL and not _OWN_WORDS.search(words):
        for extra, path in _starts(page, span.start, words):
            below = f"ancestor::tr[1]/following::tr[1]/*[{row.index(cell) + 1}]"
            yield HEADED + extra, Locator(xpath=f"{path}/{below}")


def icon_of(page: Analysis, index: int) -> Element | None:
    """The picture that opens a block which has no other text than this run."""
    runs = page.view.runs
    for block in runs.path(runs.holder(index))[:-3:-1]:
        opens = len(block) and len(runs.span(block)) == 1 and not (block.text or "").strip()
        if opens and block[0].tag in ("i", "img", "svg", "span") and not runs.span(block[0]):
            return block[0]
    return None


def by_icon(page: Analysis, index: int) -> Iterator[tuple[float, Locator]]:
    if (icon := icon_of(page, index)) is not None:
        for attribute in (*ICON_WORDS, "class"):
            if (
                (words := icon.get(attribute))
                and len(words) <= LONGEST_LABEL
                and not _OWN_WORDS.search(words)
            ):
                yield HEADED, Locator(xpath=f'//{xpath_step(icon)}[@{attribute}="{words}"]/..')


def by_landmark(page: Analysis, index: int, node: Element) -> Iterator[tuple[float, Locator]]:
    """For `node`, or its run at `index`, by the way to it from nearby words. A link's fellows make a list."""
    view, runs = page.view, page.view.runs
    is_whole = len(runs.span(node)) == 1 or node is not runs.holder(index)
    for away in LANDMARKS:
        at = index + away
        words = " ".join(runs.texts[at].split()) if 0 <= at < len(runs) else ""
        is_worded = any(map(str.isalpha, words)) and len(words) <= LONGEST_LABEL
        if not is_worded or _OWN_WORDS.search(words) or (is_whole and at in runs.span(node)):
            continue
        if view.is_foreign(runs.holder(at)) and not view.is_foreign(node):
            continue
        for steps in _way(page, at, node, None if is_whole else index):
            cost = (
                BESIDE + A_STEP * (len(steps) - 1) + (UNMARKED if away > 0 else A_RUN_BETWEEN * (-away - 1))
            )
            cost += UNMARKED * _doubts(page, at, node)
            for extra, start in _starts(page, at, words):
                path = "/".join([start, *steps])
                yield cost + extra, Locator(xpath=path)
                if is_whole and away < 0 and node.tag in ("a", "li", "span"):
                    yield (
                        cost + extra,
                        Locator(xpath=path.rpartition("[")[0] if path[-1] == "]" else path, all=True),
                    )


def by_line(page: Analysis, index: int, value: str) -> Iterator[tuple[float, Locator]]:
    """For a value within a line such as "Paperback | ISBN: 123", by the words before it."""
    runs = page.view.runs
    line, tag = " ".join(runs.texts[index].split()), str(runs.holder(index).tag)
    before = line[: max(line.casefold().find(value.casefold()), 0)].split()
    for count in (2, 1):
        words = before[-count:]
        anchor = " ".join(words)
        is_caption = (
            len(words) == count and all(word[0].isalnum() for word in words) and words[0][0].isalpha()
        )
        if is_caption and len(anchor) > 3 and tag.isalnum() and not _OWN_WORDS.search(anchor):
            lines = f'//{tag}/text()[contains(., "{anchor}")]'
            for number, pattern in enumerate(cuts(line, value, count)):
                yield ANY_LINE + 0.1 * number, Locator(xpath=lines, regex=pattern)


def cuts(text: str, value: str, words: int = 1) -> Iterator[str]:
    r"""Patterns that take the value out of a longer text, by what stands before it and after it.

    Those neighbours may be data too, so their marks and their shape are offered as well as their words.

    >>> list(cuts("Knopf June 2010", "Knopf"))
    ['^(.+?)(?: June|$)', '^(.+?)\\s+\\w+\\s+\\d+$']
    """
    whole_words = re.search(rf"(?!(?<=[a-z])[a-z]){re.escape(value)}(?!(?<=[a-z])[a-z])", text, re.IGNORECASE)
    if not whole_words or len(value) == len(text):
        return
    start = whole_words.start()
    for opening in _openings(text[:start], words):
        yield from (opening + closing for closing in _closings(value, text[start + len(value) :]))


def by_shape(page: Analysis, node: Element, value: str) -> Iterator[tuple[float, Locator]]:
    """For a number with marks of its own, such as a phone's, among lines that come and go."""
    if not any(map(str.isalpha, value)) and len(re.findall(r"\d+", value)) >= FEWEST_GROUPS:
        for cost, css in containers(page, node)[:4]:
            yield cost * 0.5 + SHAPED, Locator(css=css, regex=_shape(value))


def trimmed(locator: Locator, read: str, wanted: str) -> Locator:
    r"""The locator, less a mark that it reads before or after the wanted value.

    >>> trimmed(Locator(label="Cuisine"), "- Thai", "Thai").regex
    '^\\-?\\s*(.+)'
    """
    before, found, after = (part.strip() for part in read.partition(wanted))
    if locator.regex or not found or not (before or after) or len(before) > 1 or len(after) > 1:
        return locator
    opening = rf"^{re.escape(before)}?\s*" if before else "^"
    return replace(locator, regex=opening + (rf"(.+?)\s*{re.escape(after)}?$" if after else "(.+)"))


def framed(text: str, value: str) -> str:
    """A pattern that takes all of a text before and after the value for the template's."""
    before, _, after = text.partition(value)
    return f"^{regex.escape(before, literal_spaces=True)}(.+){regex.escape(after, literal_spaces=True)}$"


def _openings(before: str, words: int) -> Iterator[str]:
    if not (head := before.rstrip()):
        yield "^"
        return
    yield r"\s+".join(map(re.escape, head.split()[-words:])) + r"\s*"
    if not (mark := head[-1]).isalnum():
        count, mark = head.count(mark), re.escape(mark)
        yield rf"^[^{mark}]*{mark}\s*" if count == 1 else rf"^(?:[^{mark}]*{mark}){{{count}}}\s*"
    elif len(head.split()) <= 3:
        yield "^" + _shape(before)


def _closings(value: str, rest: str) -> Iterator[str]:
    if " " not in value and any(map(str.isdigit, value)):
        yield r"([\w-]+)"
    if not (after := rest.strip()):
        yield "(.+)"
        return
    mark = re.escape(after.split()[0] if after[0].isalnum() else after[0])
    if rest.startswith(",") and rest.count(",") == 1:  # names have commas of their own
        yield "(.+),"
    if after[0] in DIVIDERS and not set(value) & set(DIVIDERS):  # another page may go on with another of them
        yield rf"(.+?)(?:\s*[{DIVIDERS}]|$)"
    yield rf"(.+?)(?:{'' if rest[0] != ' ' else ' '}{mark}|$)"
    if after[0].isalnum() and len(after.split()) <= 3:
        yield f"(.+?){_shape(rest)}$"


def _shape(text: str) -> str:
    classes = {1: r"\d+", 2: r"\w+", 3: r"\s+"}
    return "".join(
        classes.get(token.lastindex or 0) or re.escape(token[0]) for token in _TOKEN.finditer(text)
    )


def _doubts(page: Analysis, at: int, node: Element) -> int:
    """The signs that a run is a value too, which the samples share by chance: it is a link, or set out alike."""
    holder = page.view.runs.holder(at)
    return 0 if is_marked(page, at) else (holder.tag == "a") + (ancestor_path(holder) == ancestor_path(node))


def _starts(page: Analysis, at: int, words: str) -> Iterator[tuple[float, str]]:
    """XPaths to a run: to its element if it has one to itself. XPath takes no hard space for a space."""
    runs = page.view.runs
    holder = runs.holder(at)
    own = f"//{xpath_step(holder)}" + ("" if len(runs.span(holder)) == 1 else "/text()")
    if not words.startswith("("):  # a remark may have a comma after it
        yield 0.0, f'{own}[normalize-space()="{words}"]'
    yield A_STEP, f'{own}[contains(., "{words.strip(":：, ")}")]'


def _way(page: Analysis, at: int, node: Element, index: int | None) -> Iterator[list[str]]:
    """The XPath steps from the run `at` to a node, or to its run at `index`. None if they are many."""
    runs = page.view.runs
    holder = runs.holder(at)
    shared = runs.common_ancestor(holder, node)
    above = [holder, *islice(holder.iterancestors(), MOST_STEPS)]
    if shared not in above or (holder is shared and len(runs.span(holder)) == 1):
        return
    up = [".."] * (above.index(shared) - (len(runs.span(holder)) == 1))
    down = steps_down(shared, node)
    target = runs.span(node).start if index is None else index
    axis = "following-sibling::" if at < target else "preceding-sibling::"
    between = range(min(at, target) + 1, max(at, target))
    if down:
        branch = [node, *node.iterancestors()][len(down) - 1]
        fellows = branch.itersiblings(str(branch.tag), preceding=at < target)
        rank = 1 + sum(_is_between(runs.span(fellow), at, target) for fellow in islice(fellows, 20))
        steps = [f"{axis}{xpath_step(branch)}[{rank}]", *down[1:]]
        steps += [] if index is None else [text_step(page, index)]
    else:
        rank = 1 + sum(runs.holder(other) is shared for other in between)
        steps = [f"{axis}text()[normalize-space()][{rank}]"]
    if len(up) + len(steps) <= MOST_STEPS + 1:
        yield [*up, *steps]


def _is_between(span: range, one: int, other: int) -> bool:
    return min(one, other) < span.start and span.stop <= max(one, other)


def _is_content(node: Element | None, title: Element | None) -> bool:
    return node is not None and (node is title or node.tag == "a")
