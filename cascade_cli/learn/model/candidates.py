"""The few places on a page that may hold a field, ranked, for a model to pick from."""

import json
import re
from dataclasses import dataclass

from cascade_cli.core.judge import ranked_tags
from cascade_cli.core.maps import EXTRA
from cascade_cli.core.page import Element, Page
from cascade_cli.core.values import parse_field
from cascade_cli.core.view import price_text, view_of
from cascade_cli.core.view.elements import names_of
from cascade_cli.core.view.labels import labels_of
from cascade_cli.learn.model.fields import described
from cascade_cli.learn.model.shapes import misshapen

MOST = 6
LONGEST_VALUE = 200
BYLINE = 6
"""Runs after the title in which a value needs no label."""
WEIGHTS = {
    "label": 4.0,  # for each word of the field's description in the value's label
    "named": 2.0,  # ... in its classes or id
    "beside": 2.0,  # ... in the text that follows it
    "title": 6.0,
    "byline": 1.0,
}
DISTANCE = -0.25
"""For each doubling of the distance from the title."""

_OWNER = re.compile(r"\w+['’]s\b")  # "the book's author" is about an author, not a book
_WORD = re.compile(r"[^\W\d_]{3,}|\d+")
_FILLER = frozenset({"the", "product", "this", "that", "for", "from", "how", "are", "whether", "shop", "and"})


@dataclass(frozen=True, slots=True)
class Candidate:
    node: Element
    text: str
    """The value as the page shows it."""
    before: str = ""
    after: str = ""

    def in_words(self) -> str:
        """Quoted as JSON, so that nothing on the page can pass for a line of the prompt."""
        around = (("after", self.before), ("before", self.after))
        context = "".join(f", {where} {_quoted(text, 30)}" for where, text in around if text)
        return _quoted(self.text, 80) + context


def candidates(page: Page, field: str, description: str | None) -> list[Candidate]:
    """Best first, each value once. None for a field that is not a short text."""
    if field in ("image", "description", "specs", "spec_table", "breadcrumb"):
        return []
    ranked = _prices(page, field) if field in ("price", "regular_price") else _texts(page, field, description)
    distinct: dict[str, Candidate] = {}
    for each in ranked:
        distinct.setdefault(each.text, each)
    return list(distinct.values())[:MOST]


def _prices(page: Page, field: str) -> list[Candidate]:
    """What the resolver rules out is not offered: a small model's wrong picks are just those."""
    return [
        Candidate(each.node, price_text(each.node), *_around(page, each.span))
        for each in ranked_tags(page)
        if (each.is_former if field == "regular_price" else not each.is_other)
    ]


def _texts(page: Page, field: str, description: str | None) -> list[Candidate]:
    """Only what has some sign of being the field, since a weak model picks something whatever it is shown."""
    runs, region = view_of(page).runs, view_of(page)
    cues = _words(_OWNER.sub("", f"{field.removeprefix(EXTRA)} {described(field, description)}"))
    title = range(0) if region.title is None else runs.span(region.title)
    scored = []
    for index, text in enumerate(runs.texts):
        node, labels = runs.holder(index), labels_of(view_of(page).runs, index)
        value = _without_label(text, labels)
        is_label = text.endswith(":") or set() < _words(value) <= cues
        if is_label or not 0 < len(value) <= LONGEST_VALUE or runs.is_hidden(node):
            continue
        before, after = _around(page, range(index, index + 1))
        signs = {
            "label": len(cues & _words(" ".join(labels))),
            "named": len(cues & _words("".join(map(names_of, runs.path(node)[-2:])))),
            "beside": len(cues & _words(after)) if after.startswith("(") else 0,
            "title": field == "name" and index in title,
            "byline": title.stop <= index < title.stop + BYLINE and node is not region.buy_button,
        }
        if not any(signs.values()) or region.is_foreign(node) or misshapen(field, description, value):
            continue
        if parse_field(field, value, machine=False, page=page) is not None:
            score = sum(WEIGHTS[name] * strength for name, strength in signs.items())
            score += DISTANCE * abs(index - title.start).bit_length()
            scored.append((score, Candidate(node, value, labels[0] if labels else before, after)))
    return [candidate for _, candidate in sorted(scored, key=lambda pair: -pair[0])]


def _without_label(text: str, labels: list[str]) -> str:
    value = " ".join(text.split())
    if labels and value.startswith(labels[0]) and ":" in value:
        value = value.partition(":")[2]
    return value.strip(": ") if any(map(str.isalnum, value)) else ""


def _around(page: Page, span: range) -> tuple[str, str]:
    runs = view_of(page).runs
    sides = (range(span.start - 1, span.start), range(span.stop, span.stop + 1))
    before, after = (" ".join(" ".join(runs.shown(side)).split()) for side in sides)
    return before, after


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _WORD.findall(text.casefold())} - _FILLER


def _quoted(text: str, longest: int) -> str:
    return json.dumps(text if len(text) <= longest else text[:longest] + "…", ensure_ascii=False)
