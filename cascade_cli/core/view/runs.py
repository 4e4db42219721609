"""The page's text in reading order, from one walk of the tree.

A *run* is one text node. Distances on a page are counted in runs, which added wrappers and renamed
classes leave alone.
"""

from collections.abc import Iterator
from typing import cast

from cascade_cli.core.page import Element, Page
from cascade_cli.core.view.elements import hides_itself, lineage

_NOT_TEXT = ("script", "style", "title")


class Runs:
    """Every run of a page, and what is known of the elements that hold them."""

    def __init__(self, page: Page) -> None:
        self.texts: list[str] = []
        self._owners: list[Element] = []
        """For each run, the element whose text or tail it is."""
        self._starts: dict[Element, int] = {}
        self._tails: dict[Element, int] = {}
        self._paths: dict[Element, tuple[Element, ...]] = {}
        self._hidden: dict[Element, bool] = {}
        self._spans: dict[Element, range] = {}
        self._walk(page)

    def _walk(self, page: Page) -> None:
        """An XPath for the text nodes is slower, since libxml2 sorts what it finds."""
        texts, owners, starts, tails = self.texts, self._owners, self._starts, self._tails
        skipped = set(page.tagged(*_NOT_TEXT))
        awaiting: dict[Element, list[tuple[Element, str]]] = {}  # tails, by the last element before them
        for node in page.elements:
            starts[node] = len(texts)
            if node not in skipped and (text := node.text) and (text := text.strip()):
                texts.append(text)
                owners.append(node)
            if (tail := node.tail) and (tail := tail.strip()):
                last = node
                while len(last):
                    last = last[-1]
                awaiting.setdefault(last, []).append((node, tail))
            if node in awaiting:
                for owner, tail in reversed(awaiting.pop(node)):
                    tails[owner] = len(texts)
                    texts.append(tail)
                    owners.append(owner)

    def __len__(self) -> int:
        return len(self.texts)

    def holder(self, index: int) -> Element:
        """The element whose text this run is."""
        owner = self._owners[index]
        return cast(Element, owner.getparent()) if self._is_tail(index) else owner

    def breaks_before(self, index: int) -> bool:
        """Whether a run follows a `br`."""
        owner = self._owners[index]
        if self._is_tail(index):
            return owner.tag == "br"
        before = owner.getprevious()
        return before is not None and before.tag == "br" and before not in self._tails

    def span(self, node: Element) -> range:
        """The runs under an element; for one with no text, an empty range at its place."""
        span = self._spans.get(node)
        if span is None:
            span = self._spans[node] = range(self._starts[node], self._stop(node))
        return span

    def shown(self, span: range) -> Iterator[str]:
        """The texts of those runs that are not hidden."""
        inside = range(max(span.start, 0), min(span.stop, len(self)))
        return (self.texts[index] for index in inside if not self.is_hidden(self.holder(index)))

    def path(self, node: Element) -> tuple[Element, ...]:
        """The elements from the root down to this one."""
        if node not in self._paths:
            self._paths[node] = (node, *node.iterancestors())[::-1]
        return self._paths[node]

    def shared_depth(self, one: Element, other: Element) -> int:
        """How many ancestors two elements share: the more, the closer they stand."""
        first, second = self.path(one), self.path(other)
        depth = min(len(first), len(second))
        while first[depth - 1] is not second[depth - 1]:
            depth -= 1
        return depth

    def common_ancestor(self, one: Element, other: Element) -> Element:
        return self.path(one)[self.shared_depth(one, other) - 1]

    def is_hidden(self, node: Element) -> bool:
        """Whether it or an ancestor hides itself. Each ancestor is examined once a page."""
        unknown, hidden = [], False
        for block in lineage(node):
            if block in self._hidden:
                hidden = self._hidden[block]
                break
            unknown.append(block)
        for block in reversed(unknown):
            hidden = self._hidden[block] = hidden or hides_itself(block)
        return hidden

    def _is_tail(self, index: int) -> bool:
        return self._tails.get(self._owners[index]) == index % len(self.texts)

    def _stop(self, start: Element) -> int:
        """The first run after an element's closing tag."""
        node: Element | None = start
        while node is not None:
            if node in self._tails:
                return self._tails[node]
            if (following := node.getnext()) is not None:
                return self._starts.get(following, len(self))  # the root can have an emptied sibling
            node = node.getparent()
        return len(self)
