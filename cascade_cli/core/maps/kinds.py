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
_WORDED = {"[words]": "words", "[number]": "a number", "[amount]": "an amount", "[date]": "a date"}
_MEASURE = re.compile(r"\(?\d[\d.,]* ?\w*\)?")
_BY_POSITION = re.compile(r":(?:nth|first|last)-|\[\d+\]|\[last\(\)|[+~]|(?:^|[ >])[a-z]+\d?(?:::text)?$")
_BY_WORDS = re.compile(r"""(?:normalize-space\(\)=|contains\(\., )["']""")
_COUNTS_ON = re.compile(r"(?:preceding-sibling::[a-z].*|[a-z]\[(?!1\])\d+\](?:/\w+\[1\])*)$")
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
    return is_single and bool((_COUNTS_ON if _BY_WORDS.search(query) else _BY_POSITION).search(query))


def kinds_at(runs: Runs, claim: Claim) -> str:
    """Return the kinds along a value's line: of the elements like its own, under one parent."""
    node, peers = claim.node, []
    while node is not None and (parent := node.getparent()) is not None:
        if runs.span(parent) != runs.span(node):
            peers = [each for each in parent if _are_alike(each, node)]
            break
        node = parent
    own = f"[{kind_of(_text_of(claim))}]"
    is_a_line = 1 < len(peers) <= MOST_IN_A_LINE and all(len(runs.span(each)) <= 1 for each in peers)
    return (
        " ".join(own if each is node else kind_of(visible_text(each)) for each in peers) if is_a_line else own
    )


def unlike_samples(runs: Runs, claim: Claim, known: Sequence[str]) -> str | None:
    """Return how a value or its line differs from the samples', if the locator may now read another field."""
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


def _are_alike(one: Element, other: Element) -> bool:
    return one.tag == other.tag and one.get("class") == other.get("class")


def _text_of(claim: Claim) -> str:
    """A typed value has been checked by its type, and goes by its element's text."""
    is_text = claim.locator.type in (None, "text")
    return str(claim.value) if is_text or claim.node is None else visible_text(claim.node)
