"""The name in the product's heading, without what shops put beside it: badges, prices and calls to buy."""

import re
from collections.abc import Sequence

from cascade_cli.core.claims import Claim
from cascade_cli.core.page import Element
from cascade_cli.core.values import clean_text
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View
from cascade_cli.core.view.amounts import ShownAmount
from cascade_cli.core.view.elements import names_of, shown_runs

_ASIDES = ("badge", "buy", "in_stock", "out_of_stock", "preorder", "price_now", "price_regular", "price_was")
_NAMED_ASIDE = re.compile(
    r" (?:badges?|flags?|stickers?|ribbons?|pill|onsale|sub ?title|price|btn|button) \|"
)
_RATE = re.compile(r"[-−–]? ?\d\d? ?%(?: off)?", re.IGNORECASE)
_LONGEST_ASIDE = 30
# Style sheets put a brand or a subtitle on a line of its own, with no space in the markup.
_LINE_SEAM = re.compile(r"(?<=\w\w)\0+(?=[A-Z]\w)")
# A format, subtitle, author or part number, in its own element after the name: "[Paperback]", "- 4345B001".
_NOTE = re.compile(r"(?<=[^\s\0])\s*\0[\s\0]*(?:[(\[]\D|[-:] |by\b)")
# A badge in the name's own text is set off from it: "NEW! Milk Pan", "Milk Pan [Sale]".
_SET_OFF = (
    re.compile(r"^[\[(【*]*([^\[\]()【】*!:|]{2,20}?)(?:[\])】*!:]+| [-–|] )\s*"),
    re.compile(r"\s*[\[【*]+([^\[\]【】*!|–-]{2,20}?)[\]】*!]*$"),
)


def heading_name(view: View, title: Element) -> str | None:
    """What the markup also has in the name stays: `<b>New</b> Balance` has no badge."""
    stated = [claim.value.casefold() for claim in view.markup.claims if claim.field == "name"]
    pieces = list(shown_runs(title))
    whole = clean_text(_LINE_SEAM.sub(" ", "\0".join(pieces)).replace("\0", ""))
    if not whole:
        return None
    if len(title) and not any(whole.casefold() in name for name in stated[:1]):
        pieces = _without_asides(view, title, pieces)
    marked = _LINE_SEAM.sub(" ", "\0".join(pieces))
    text = clean_text(marked.replace("\0", "")) or whole
    if (note := _NOTE.search(marked)) and not any(text in name for name in view.declared_names[:1]):
        text = clean_text(marked[: note.start()].replace("\0", "")) or text
    if len(title) and title.tag in ("div", "td"):  # a box that holds the name, then a code
        opening = clean_text(title.text)
        text = opening if opening and opening in view.declared_names else text
    if text.casefold() in stated[:1]:
        return text
    return without_calls(view, text if text in view.page.title else _without_badge(text))


def may_be_trimmed(name: str) -> bool:
    """Return whether a heading's text has a badge or a call to buy that may not be part of the name."""
    return _without_badge(name) != name or pattern("name_call").search(name) is not None


def without_calls(view: View, name: str) -> str:
    """ "Buy Milk Pan online" less its call, if the page bears that out: "Buy Back Your Time" is a book."""
    calls = list(pattern("name_call").finditer(name))
    opening = next((call for call in calls if call.start() == 0), None)
    closing = next((call for call in calls if call.start() and call.end() == len(name.rstrip("!?"))), None)
    rest = name[opening.end() if opening else 0 : closing.start() if closing else None].strip(" :|–-")
    if rest == name or not rest:
        return name
    is_plain = (opening and closing) or any(call and " " in call[0] for call in (opening, closing))
    texts = (*view.declared_names, *view.runs.texts)
    return rest if is_plain or any(rest in text and name not in text for text in texts) else name


def _without_asides(view: View, title: Element, pieces: Sequence[str]) -> list[str]:
    """Only from either end: a word in the middle is styled, and no badge."""
    runs = view.runs
    named = {
        runs.texts[index]
        for node in title.iterdescendants()
        if _NAMED_ASIDE.search(names_of(node))
        for index in runs.span(node)
    }
    priced = {
        runs.texts[index]
        for amount in view.amounts.within(runs.span(title))
        if _is_bare(amount)
        for index in amount.span
    }
    own = [
        at
        for at, text in enumerate(map(str.strip, pieces))
        if text and not (len(text) <= _LONGEST_ASIDE and (text in named or text in priced or _is_aside(text)))
    ]
    return list(pieces[own[0] : own[-1] + 1] if own else pieces)


def _is_bare(amount: ShownAmount) -> bool:
    """Unlike the amount in "Gift Card $50"."""
    rest = pattern("price_from", "price_gross", *_ASIDES).sub("", f"{amount.before} {amount.after}")
    return bool(amount.sign) and not any(map(str.isalpha, rest))


def _is_aside(text: str) -> bool:
    return bool(_RATE.fullmatch(text) or pattern(*_ASIDES).fullmatch(text.strip("[]()【】*!¡: ")))


def _without_badge(name: str) -> str:
    for mark in _SET_OFF:
        if (found := mark.search(name)) and pattern("badge").fullmatch(found[1].strip()):
            name = mark.sub("", name, count=1) or name
    return name


def title_claim(view: View) -> Claim | None:
    """Return the name that the product's heading gives."""
    name = None if view.title is None else heading_name(view, view.title)
    return Claim("name", name, "visible", node=view.title) if name else None


def head_claim(view: View) -> Claim | None:
    """Return the name that the page's head gives, for a page with no heading."""
    name = clean_text(next(iter(view.declared_names), None))
    node = next(iter(view.page.tagged("title")), None)
    return None if name is None else Claim("name", without_calls(view, name), "visible", node=node)
