"""Locators that go by the words around a value: its label, or the text on either side of it."""

import re
from collections.abc import Iterator

from cascade_cli.core.claims import Locator
from cascade_cli.core.page import Element, Page
from cascade_cli.core.view import view_of
from cascade_cli.core.view.labels import labels_of
from cascade_cli.learn.selectors import containers

LABELLED = 0.25
"""A label is words for people, and outlasts any class."""
CUT_OUT = 1.5
"""For a value that is only a part of a line."""
ANY_LINE = 3.0
"""For a line that is known by its words alone, wherever it stands."""

_OWN_WORDS = re.compile(r"\d{3}|['\"]")


def by_label(page: Page, index: int) -> Iterator[tuple[float, Locator]]:
    """For the value that the run at `index` holds."""
    runs, title = view_of(page).runs, view_of(page).title
    node = runs.holder(index)
    named = runs.texts[index].replace("：", ":").partition(":")[0].strip()
    for label in labels_of(view_of(page).runs, index):
        is_own = label == named
        caption = node if is_own else runs.holder(max(index - 1, 0))
        # A title or a link before the value is this product's, not a label.
        if _OWN_WORDS.search(label) or (
            not is_own and any(_is_content(each, title) for each in runs.path(caption)[-2:])
        ):
            continue
        for cost, css in containers(page, runs.common_ancestor(node, caption))[:4]:
            yield cost * 0.5 + LABELLED, Locator(css=css, label=label)


def by_line(page: Page, index: int, value: str) -> Iterator[tuple[float, Locator]]:
    """For a value within a line such as "Paperback | ISBN: 123", by the words before it."""
    runs = view_of(page).runs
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
    """Patterns that take the value out of a longer text, by the words before it and the mark after it."""
    start = text.casefold().find(value.casefold())
    if start < 0 or len(value) == len(text):
        return
    before, rest = text[:start].split()[-words:], text[start + len(value) :]
    opening = r"\s+".join(map(re.escape, before)) + r"\s*" if before else "^"
    if " " not in value and any(map(str.isdigit, value)):
        yield opening + r"([\w-]+)"
    if not (after := rest.strip()):
        yield opening + "(.+)"
        return
    mark = re.escape(after.split()[0] if after[0].isalnum() else after[0])
    if rest.startswith(",") and rest.count(",") == 1:  # names have commas of their own
        yield opening + "(.+),"
    yield rf"{opening}(.+?)(?:{'' if rest[0] != ' ' else ' '}{mark}|$)"


def _is_content(node: Element, title: Element | None) -> bool:
    return node is title or node.tag == "a"
