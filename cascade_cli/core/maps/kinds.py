"""The kind of a custom field's value, and of those beside it, by which a position is known to have shifted.

A line of three spans is recorded as `words [amount] words`, with the field's own in brackets.
"""

import re
from collections.abc import Sequence
from typing import Literal

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.page import Element
from cascade_cli.core.values import find_amounts
from cascade_cli.core.values.dates import has_date
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.runs import Runs

Kind = Literal["words", "number", "amount", "date"]

MOST_IN_A_LINE = 8
A_NAME = ("name",)
"""Recorded for a name that is found by no position. It holds no date or amount, but may look like a number: 3M."""
_DIVIDER = re.compile(r"\s[|·•]\s")
_BY_DIVIDERS = re.compile(r"\^\(\?:\[\^|\^\[\^|\\?[|·•]")
"""How a pattern opens that counts the parts of a line."""
_WORDED = {"[words]": "words", "[number]": "a number", "[amount]": "an amount", "[date]": "a date"}
_MEASURE = re.compile(r"\(?\d[\d.,]* ?\w*\)?")
_BY_POSITION = re.compile(r":(?:nth|first|last)-|\[\d+\]|\[last\(\)|[+~]|(?:^|[ >])[a-z]+\d?(?:::text)?$")
_BY_WORDS = re.compile(r"""(?:normalize-space\(\)=|contains\(\., )["']""")
_COUNTS_ON = re.compile(r"(?:preceding-sibling::[a-z].*|[a-z\]]\[(?!1\])\d+\](?:/\w+\[1\])*)$")
"""Words vouch for what follows them, but not for what stands before them or is the third of a line."""


def kind_of(text: str) -> Kind:
    """Return what a text looks like.

    >>> [kind_of(text) for text in ("Oban", "Studio 54 Ltd", "£21,000 a year", "4 May 2026", "312 pages")]
    ['words', 'words', 'amount', 'date', 'number']
    """
    text = text[:200]
    if has_date(text):
        return "date"
    if any(amount.sign for amount in find_amounts(text)):
        return "amount"
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    return "number" if digits and (digits >= letters or _MEASURE.fullmatch(text)) else "words"


def is_by_position(locator: Locator) -> bool:
    """Return whether nothing but its place, or its tag, says what a locator reads."""
    query = locator.css or locator.xpath or ""
    is_single = not (locator.all or locator.each or locator.label)
    counts = (_COUNTS_ON if _BY_WORDS.search(query) else _BY_POSITION).search(query)
    return is_single and bool(counts or _BY_DIVIDERS.match(locator.regex or ""))


def kinds_at(runs: Runs, claim: Claim) -> str:
    """Return the kinds along a value's line: of its element's parts, or else of the like elements beside that."""
    text = _text_of(claim)
    line = (_parts(runs, claim.node, text) or _peers(runs, claim.node)) if claim.node is not None else []
    kinds = [f"[{kind_of(text)}]" if other is None else kind_of(other) for other in line]
    return " ".join(kinds) if 1 < len(kinds) <= MOST_IN_A_LINE else f"[{kind_of(text)}]"


def _parts(runs: Runs, node: Element, own: str) -> list[str | None]:
    """Return the texts between an element's breaks and bars, with None for the value if it is one of several."""
    parts = [" ".join(part.split()) for run in runs.shown(runs.span(node)) for part in _DIVIDER.split(run)]
    return [None if part == own else part for part in parts] if len(parts) > 1 == parts.count(own) else []


def _peers(runs: Runs, node: Element) -> list[str | None]:
    """Return the texts of the like elements under one parent, with None for the value's own."""
    for parent in node.iterancestors():
        if runs.span(parent) != runs.span(node):
            peers = [
                each for each in parent if (each.tag, each.get("class")) == (node.tag, node.get("class"))
            ]
            is_a_line = len(peers) <= MOST_IN_A_LINE and all(len(runs.span(each)) <= 1 for each in peers)
            return [None if each is node else visible_text(each) for each in peers] if is_a_line else []
        node = parent
    return []


def unlike_samples(runs: Runs, claim: Claim, known: Sequence[str]) -> str | None:
    """Return how a value or its line differs from the samples', if the locator may now read another field."""
    if tuple(known) == A_NAME:
        kind = kind_of(_text_of(claim))
        return f"the samples' names held no {kind}" if kind in ("date", "amount") else None
    line = kinds_at(runs, claim).split() if known else []
    if not known or any(_holds(line, each.split()) for each in known):
        return None
    own, seen = _own(line), sorted({_own(each.split()) for each in known})
    if own not in seen:
        return f"the samples had {' or '.join(map(_WORDED.__getitem__, seen))} in that position"
    return "its line has gained or lost a part, so that position may hold something else"


def _holds(line: list[str], sample: list[str]) -> bool:
    """Words are told from other words only by the length of the line, or by a later part that is no words."""
    own = _own(line)
    if own != _own(sample):
        return False
    bare = [[kind.strip("[]") for kind in each] for each in (line, sample)]
    if own != "[words]" and all(each.count(own.strip("[]")) == 1 for each in bare):
        return True
    if len(line) == len(sample):  # unless one part has gone and another has come
        return bare[0] == bare[1] or sorted(bare[0]) != sorted(bare[1])
    anchor = next((at for at in range(line.index(own) + 1, len(line)) if line[at] != "words"), None)
    return anchor is not None and line[: anchor + 1] == sample[: anchor + 1]


def _own(line: Sequence[str]) -> str:
    return next((kind for kind in line if kind in _WORDED), "[words]")


def _text_of(claim: Claim) -> str:
    """A typed value has been checked by its type, and goes by its element's text."""
    is_text = claim.locator.type in (None, "text")
    return str(claim.value) if is_text or claim.node is None else visible_text(claim.node)
