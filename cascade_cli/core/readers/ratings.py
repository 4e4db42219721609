"""The stars and the number of reviews by the title."""

import re
from collections.abc import Iterator
from itertools import islice

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.page import Element
from cascade_cli.core.values import parse_count, parse_field, parse_rating
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Region, View, visible_text
from cascade_cli.core.view.elements import lineage, names_of
from cascade_cli.core.view.roles import roles_of

_MOST_WIDGETS, _BY_TITLE = 12, 6
_SCORE = re.compile(
    r"[0-5][.,]\d\d?|\D{0,25}\d+(?:[.,]\d+)? ?(?:/|[^\W\d][^\d]{0,12}) ?(?:5|10)(?:[.,]0)?\b\D*"
)
_SAID = re.compile(r"([0-5](?:\.\d\d?)?) out of 5 stars")
_NUMBER = re.compile(r"[0-5](?:\.\d+)?")
_DIGIT = re.compile(r"\d")
_WIDTH = re.compile(r"width: ?[\d.]+%;?")
_IN_BRACKETS = re.compile(r"\( ?\d[\d.,]* ?\)")
# `star-4-5` and `Four` tell a score, where `mt-2` and `col-4` are layout.
_SCORED_CLASS = re.compile(
    r"(?:(?:star|rating|rate|score)s?(?:[-_]+(?:mini|small|medium))?[-_]*[0-5](?:[-_]\d|[05])?"
    r"|(?<!\S)(?:one|two|three|four|five))(?!\S)",
    re.IGNORECASE,
)
# The form for a new review, one reviewer's stars, a bar of the histogram, or the seller's own standing.
_NAMED_OTHER = re.compile(
    r" (?:form|input|select|comment|review (?:item|list|card|body)|customer review|testimonials?|quote"
    r"|seller|merchant|trustpilot|age) "
)


def rating_claims(view: View) -> Iterator[Claim]:
    widgets = view.named("rating")[:_MOST_WIDGETS]
    for node in dict.fromkeys(each for widget in widgets for each in (widget, *widget[:1])):
        for attribute, raw in _readings(view, node):
            if (rating := parse_rating(raw)) and _is_the_products(view, node):
                yield Claim("rating", rating, "visible", Locator(attr=attribute), node)
                break
    for index in view.near[: 2 * _BY_TITLE]:  # words that need no class to say what they are
        if said := _SAID.match(view.runs.texts[index]):
            node = view.runs.holder(index)
            if (rating := parse_rating(said[1])) and _is_the_products(view, node):
                yield Claim("rating", rating, "visible", Locator(regex=_SAID.pattern), node)


def review_count_claims(view: View) -> Iterator[Claim]:
    """ "120 reviews", or "(120)" among the stars."""
    phrase = pattern("review_count")
    runs = view.runs
    for index in view.near:
        text = runs.texts[index]
        if len(text) > 40 or not _DIGIT.search(text):
            continue
        holder = runs.holder(index)
        if _IN_BRACKETS.fullmatch(text):
            stars = (runs.span(each) for each in view.named("rating")[:_MOST_WIDGETS])
            count = parse_count(text) if any(each.start <= index <= each.stop for each in stars) else None
        else:
            line = " ".join(runs.texts[index : index + 2]) if text.isdecimal() else text
            count = parse_count(found[0]) if (found := phrase.search(line)) else None
        if count is None or not _is_the_products(view, holder):
            continue
        if count == parse_field("review_count", visible_text(holder), machine=False, page=view.page):
            yield Claim("review_count", count, "visible", node=holder)


def _readings(view: View, node: Element) -> Iterator[tuple[str | None, str]]:
    """Exact figures first: a class or a width is rounded to the stars that can be drawn."""
    runs = view.runs
    for name in ("data-rating", "data-score", "data-average-rating", "data-rating-value", "data-rate"):
        if _NUMBER.fullmatch(value := node.get(name, "")):
            yield name, value
    for name in ("aria-label", "title", "alt"):
        if _SCORE.fullmatch(value := node.get(name, "").strip()):
            yield name, value
    if 0 < len(runs.span(node)) <= 3 and (_SCORE.fullmatch(text := visible_text(node)) or "☆" in text):
        yield None, text
    if _is_one_star(node):
        return
    if _WIDTH.fullmatch(style := node.get("style", "").strip()):
        yield "style", style
    classes = node.get("class", "")
    has_bar = any("%" in each.get("style", "") for each in node[:1])
    if not has_bar and _SCORED_CLASS.search(classes):
        yield "class", classes


def _is_one_star(node: Element) -> bool:
    """Five stars may be numbered `star-1` to `star-5`, and the last of them partly filled."""
    for each in islice(lineage(node), 2):
        row = [*islice(each.itersiblings(), 4), *islice(each.itersiblings(preceding=True), 4)]
        if sum(other.tag == each.tag and "rating" in roles_of(other) for other in row) >= 4:
            return True
    return False


def _is_the_products(view: View, node: Element) -> bool:
    blocks = (each for each in view.runs.path(node)[-5:] if view.start not in view.runs.span(each))
    if any(each.get("itemprop") in ("review", "reviewRating") for each in view.runs.path(node)):
        return False
    if view.runs.is_hidden(node) or any(_NAMED_OTHER.search(names_of(each)) for each in blocks):
        return False
    # The stars right below the title often open a pop-up, and are named for it.
    is_by_title = 0 <= view.runs.span(node).start - view.start <= _BY_TITLE
    return view.regions.of(node) <= ({Region.FRAME} if is_by_title else set())
