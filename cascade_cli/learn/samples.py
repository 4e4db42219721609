"""A page to learn from, and the values on it that can serve as examples."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from cascade_cli.core.claims import Choice, Claim, Locator, Reading
from cascade_cli.core.find import find_in_blobs, find_in_elements
from cascade_cli.core.maps import UNCONFIRMED, field_of
from cascade_cli.core.maps.locate import Found, read_locator
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis, read_page, refuse_any_kind
from cascade_cli.core.record import DEFAULT_CONFIDENCE, EXTRA, PRODUCT
from cascade_cli.core.values import parse_field, same_value
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import visible_text

MOST_PLACES = 8
RUNS_IN_A_VALUE = 12
SHORT_VALUE = 4
PRICES = ("price", "regular_price")


@dataclass(frozen=True, slots=True)
class Example:
    """The right value of one field on one page, and the places that hold it, best first."""

    value: Any
    claims: tuple[Claim, ...]
    confidence: float = UNCONFIRMED

    @property
    def is_shown(self) -> bool:
        return any(claim.source == "visible" and claim.node is not None for claim in self.claims)


@dataclass(eq=False)
class Sample:
    """A page with the resolver's own reading of it. `expected` holds what a person says is on it, by key."""

    page: Analysis
    expected: Mapping[str, str] = field(default_factory=dict)
    overruled: frozenset[str] = frozenset()
    """Keys on which a person contradicted the resolver, so that its word counts on no page of this shop."""
    kind: str = PRODUCT
    _found: dict[tuple[str, Locator], Found] = field(default_factory=dict, init=False, repr=False)

    def read(self, key: str, locator: Locator) -> Found:
        """Return what a locator gives on the page. Drafts and audits ask about the same ones many times."""
        if (key, locator) not in self._found:
            self._found[key, locator] = read_locator(self.page, key, locator)
        return self._found[key, locator]

    def listed(self, key: str, locator: Locator) -> list[Any]:
        """Return the items that a list's locator gives on the page."""
        claim = self.read(key, locator).claim
        return list(claim.value) if claim else []

    @cached_property
    def reading(self) -> Reading:
        """Of a page that is no product's, the readers know only the title."""
        if self.kind == PRODUCT:
            return read_page(self.page, thorough=True)
        title = self.page.view.title
        name = self.parsed("name", visible_text(title)) if title is not None else None
        claims = (Claim("name", name, "visible", node=title),) if name else ()
        choices = {claim.field: Choice(claim, UNCONFIRMED) for claim in claims}
        return Reading(choices, claims, refusal=refuse_any_kind(self.page))

    def has_no_reader(self, key: str) -> bool:
        """Whether a field's value can come only from a map."""
        return key.startswith(EXTRA) or self.kind != PRODUCT

    @property
    def label(self) -> str:
        return self.page.document.url or self.page.url or "the page"

    def example(self, key: str) -> Example | None:
        """What the person expects, else what the resolver trusts."""
        if key in self.expected:
            return self.example_of(key, self.expected[key])
        return None if key in self.overruled else self.trusted(key)

    def trusted(self, key: str) -> Example | None:
        """The price of a page that is held for review is only a guess, whatever its confidence."""
        guess = None if key == "price" and self.reading.held else self.guess(key)
        return guess if guess and guess.confidence >= DEFAULT_CONFIDENCE else None

    def guess(self, key: str) -> Example | None:
        """The resolver's choice, however unsure."""
        choice = self.reading.choices.get(field_of(key))
        if choice is None:
            return None
        alike = self._claims_to(key, choice.claim.value)
        claims = dict.fromkeys([choice.claim, *choice.confirmed_by, *alike])
        return Example(choice.claim.value, tuple(claims)[:MOST_PLACES], choice.confidence)

    def example_of(self, key: str, text: str) -> Example:
        """A value as a person typed it, with every place where the page has it."""
        value = self.parsed(key, self._as_written(text) if key.startswith(EXTRA) else text)
        if value is None:
            return Example(text, ())
        if key in PRICES:
            shown = [tag.claim(key) for tag in self.page.ranked_tags if tag.value == value]
        else:
            shown = [Claim(field_of(key), value, "visible", node=node) for node in self._holders(key, value)]
            shown += self._in_attributes(key, value)
            if self.has_no_reader(key) and _has_words(self.page.parsed.title, value):
                shown += [Claim(field_of(key), value, "visible", node=self.page.parsed.tagged("title")[0])]
        stored = [
            Claim(
                field_of(key), value, "hydration", Locator(blob=each.blob, path=each.path, scale=each.scale)
            )
            for each in find_in_blobs(self.page, str(value))[:3]
        ]
        return Example(value, (*self._claims_to(key, value), *shown[:MOST_PLACES], *stored))

    def parsed(self, key: str, text: str) -> Any:
        """A person may type a value as the page shows it or as a record holds it."""
        kind = "extra" if key.startswith(EXTRA) else field_of(key)
        readings = [
            parse_field(kind, text, machine=machine, page=self.page.parsed) for machine in (True, False)
        ]
        if key in PRICES:
            shown = {tag.value for tag in self.page.ranked_tags}
            readings.sort(key=lambda value: value not in shown)
        return next((value for value in readings if value is not None), None)

    def _as_written(self, text: str) -> str:
        """An address as the page's link has it, since a browser copies it in full."""
        nodes = self.page.root.iter("a", "img") if text.startswith(("http://", "https://")) else ()
        links = (node.get("href") or node.get("src") or "" for node in nodes)
        return next((link for link in links if link and self.page.parsed.absolute(link) == text), text)

    def _claims_to(self, key: str, value: Any) -> Iterator[Claim]:
        own = field_of(key)
        return (c for c in self.reading.claims if c.field == own and same_value(own, c.value, value))

    def _in_attributes(self, key: str, value: Any) -> list[Claim]:
        """Such as `<meta name="author">`, or a form's hidden code."""
        if key == "image":
            return list(self._showing_image(value))
        found = (each for each in find_in_elements(self.page, str(value)) if each.attr)
        whole = (each for each in found if letters(str(each.value)) == letters(str(value)))
        return [Claim(field_of(key), value, "visible", Locator(attr=each.attr), each.node) for each in whole]

    def _showing_image(self, url: str) -> Iterator[Claim]:
        """A page may write an image's address from its own folder, or with a size in the query."""
        for node in self.page.root.iter("img", "a", "meta", "link", "source"):
            for name, written in node.items():
                is_address = "/" in written or name in ("src", "href")
                if is_address and same_value("image", self.page.parsed.absolute(written), url):
                    yield Claim("image", url, "visible", Locator(attr=name), node)

    def _holders(self, key: str, value: Any) -> list[Element]:
        """The elements whose text is the value, or has it, the nearest to the title first."""
        runs, region = self.page.view.runs, self.page.view
        title = runs.span(region.title).start if region.title is not None else 0
        wanted = letters(str(value)) or str(value)
        ranks: dict[Element, tuple[bool, bool, int]] = {}
        for index, run in enumerate(runs.texts):
            text, node = letters(run), runs.holder(index)
            if text and wanted.startswith(text) and wanted != text:  # the value may go on in the next element
                blocks = (node, *islice(node.iterancestors(), 2))
                parents = (block for block in blocks if len(runs.span(block)) < RUNS_IN_A_VALUE)
                node = next((block for block in parents if wanted in letters(visible_text(block))), node)
                run = visible_text(node)
                text = letters(run)
            is_parsed = len(text) < 200 and key in ("availability", "gtin", "rating", "stock_count")
            is_whole = wanted in (text, letters(run.partition(":")[2]))
            is_whole = is_whole or (is_parsed and self.parsed(key, run) == value)
            if is_whole or (wanted in text and len(text) < len(wanted) + 120 and _has_words(run, value)):
                is_away = runs.is_hidden(node) or region.is_foreign(node)
                rank = (is_away, not is_whole, abs(index - title))
                ranks[node] = min(rank, ranks.get(node, rank))
        return sorted(ranks, key=ranks.__getitem__)[: MOST_PLACES - 2]


def _has_words(text: str, value: object) -> bool:
    """Whether a text holds a value. A short one must stand alone: there is a "CA" in "Canada"."""
    wanted = letters(str(value))
    if len(wanted) > SHORT_VALUE or not wanted.isascii():
        return wanted in letters(text)
    return bool(re.search(r"(?<![^\W_])" + r"\W*".join(wanted) + r"(?![^\W_])", text, re.IGNORECASE))
