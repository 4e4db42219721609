"""What a card shows besides its price: its product's name, picture and stock."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.listing.cards import Card, is_named_title
from cascade_cli.core.page import Element
from cascade_cli.core.values import clean_text, parse_availability
from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view import View, visible_text
from cascade_cli.core.view.elements import LESSER_HEADINGS, first, is_disabled
from cascade_cli.core.view.roles import roles_of

OTHER_NAMES_TRIED = 2
LONGEST_STOCK_NOTE = 40
_WORDED = re.compile(r"[^\W\d]{4}|[^\W\d\0-\u2e7f]{2}")
_PICTURE_ATTRIBUTES = ("data-src", "data-original", "data-lazy-src", "src", "data-srcset", "srcset")


def name_claims(view: View, cards: Sequence[Card]) -> list[Claim | None]:
    """Each card's. Words that many cards share are a brand or a category, so then their next best are taken."""
    candidates = [_names(view, card) for card in cards]
    best = [next(names, None) for names in candidates]
    rounds = ([next(names, None) for names in candidates] for _ in range(OTHER_NAMES_TRIED))
    if 2 * _distinct(best) >= len(cards):
        return best
    others = chain(rounds, [list(map(_caption, cards))])
    return next((names for names in others if 3 * _distinct(names) >= 2 * len(cards)), best)


def _caption(card: Card) -> Claim | None:
    picture = first(card.node, "img")
    text = clean_text(picture.get("alt")) if picture is not None else None
    return Claim("name", text, "visible", node=picture) if text else None


def _distinct(names: list[Claim | None]) -> int:
    return len({name.value for name in names if name})


def _names(view: View, card: Card) -> Iterator[Claim]:
    seen = set()
    for node, text in _wordings(view, card):
        if (name := clean_text(text)) and name not in seen and _is_name(view, card, node, name):
            seen.add(name)
            holder = node if _is_all_of(view, node, name) else None
            yield Claim("name", _in_full(card, name), "visible", node=holder)


def _in_full(card: Card, name: str) -> str:
    """A name that ends in an ellipsis may be whole in a link's title or a picture's caption."""
    start = name.removesuffix("...").removesuffix("…").rstrip()
    if start == name:
        return name
    hints = (node.get(key) for node in card.iter() for key in ("title", "alt", "aria-label"))
    wholes = (hint for hint in map(clean_text, filter(None, hints)) if hint and hint != name)
    return next((hint for hint in wholes if hint.startswith(start)), name)


def _wordings(view: View, card: Card) -> Iterator[tuple[Element, str]]:
    """What may be its name, the likeliest first: words that its picture repeats, a title, the words of its link."""
    runs, link, picture = view.runs, card.link.node, first(card.node, "img")
    pictured = picture.get("alt", "").strip() if picture is not None else ""
    if " " in pictured and first(link, "img") is not None:
        yield from ((runs.holder(at), pictured) for at in runs.span(card.node) if runs.texts[at] == pictured)
    page = address_of(link.get("href")).segments[:3]
    others = (other for other in card.iter("a") if other is not link and "#" not in other.get("href", ""))
    own = [link, *(other for other in others if address_of(other.get("href")).segments[:3] == page)]
    yield from ((node, visible_text(node)) for node in _titles(view, card, own))
    worded = [
        at for node in own for at in runs.span(node) if _is_name(view, card, runs.holder(at), runs.texts[at])
    ]
    if len(worded) == 2 and runs.holder(worded[0]).getparent() is runs.holder(worded[1]).getparent():
        yield runs.common_ancestor(*map(runs.holder, worded)), " ".join(runs.texts[at] for at in worded)
    worded.sort(key=lambda at: -min(len(runs.texts[at]), 30))
    yield from ((runs.holder(at), runs.texts[at]) for at in worded)
    yield from ((link, text) for text in (link.get("title", ""), link.get("aria-label", ""), pictured))


def _titles(view: View, card: Card, own: list[Element]) -> Iterator[Element]:
    """Its headings and the elements that are called a title: first those that go with its own links."""
    runs = view.runs
    headings = [node for node in card.iter(*LESSER_HEADINGS) if not roles_of(node)]
    yield from (node for node in headings if any(_nest(view, node, link) for link in own))
    named = [node for node in islice(card.iter(), 1, 120) if runs.span(node) and is_named_title(node)]
    around = {block for node in named for block in runs.path(node)[:-1]}
    innermost = [node for node in named if node not in around]
    yield from (node for node in innermost if any(_nest(view, node, link) for link in own))
    yield from (*headings, *innermost)


def _is_all_of(view: View, node: Element, name: str) -> bool:
    """Whether the element holds little but the name. Some links hold their whole tile."""
    return (
        sum(len(view.runs.texts[at]) for at in view.runs.span(node)) <= 2 * len(name)
        or node.tag in LESSER_HEADINGS
    )


def _nest(view: View, one: Element, other: Element) -> bool:
    return one in view.runs.path(other) or other in view.runs.path(one)


def _is_name(view: View, card: Card, node: Element, text: str) -> bool:
    is_control = (said := phrase_in(text[:60], "buy", "out_of_stock")) and len(said[0]) == len(text)
    amounts = view.amounts.in_text(text) if any(map(str.isdecimal, text)) else []
    is_price = amounts and (len(amounts) > 1 or len(text) > 80 or sum(map(str.isalpha, text)) < 6)
    is_price = is_price and not _is_a_caption(card, text)
    is_hidden = view.runs.is_hidden(node) and not view.runs.is_hidden(card.node)
    is_rating = any(
        "rating" in roles_of(block) for block in view.runs.path(node)[-3:] if block is not card.node
    )
    return any(map(str.isalnum, text)) and not (
        is_control or is_price or is_hidden or is_rating or node.tag == "dt"
    )


def _is_a_caption(card: Card, text: str) -> bool:
    """Words that the picture repeats are a name, whatever amounts they hold."""
    return any(text in (image.get("alt"), image.get("title")) for image in card.iter("img"))


def image_claim(view: View, card: Card) -> Claim | None:
    """The picture in its link, else its first. One that loads late has its address in another attribute."""
    for picture in chain(card.link.node.iter("img"), card.iter("img"), card.iter("source")):
        for attribute in _PICTURE_ATTRIBUTES:
            source = picture.get(attribute, "").strip()
            address = source.partition(" ")[0].rstrip(",") if attribute.endswith("set") else source
            if address and not address.endswith(".svg") and (url := view.page.absolute(address)):
                return Claim("image", url, "visible", node=picture)
    return None


def stock_claims(view: View, cards: Sequence[Card], names: Sequence[Claim | None]) -> list[Claim | None]:
    """Each card's. A "Sold out" on every tile is a badge that the style sheet hides where it does not apply."""
    notes = [list(_stock_notes(view, card, name)) for card, name in zip(cards, names, strict=True)]
    sold_out = [sum(map(_is_sold_out_badge, found)) for found in notes]
    standby = min(sold_out) if len(cards) > 2 else 0
    kept = (
        found if count > standby else [claim for claim in found if not _is_sold_out_badge(claim)]
        for found, count in zip(notes, sold_out, strict=True)
    )
    return [min(found, key=lambda claim: bool(claim.doubts), default=None) for found in kept]


def _is_sold_out_badge(note: Claim) -> bool:
    """A disabled button that says so is no badge."""
    around = () if note.node is None else (note.node, *islice(note.node.iterancestors(), 2))
    return note.value == "out_of_stock" and not any(map(is_disabled, around))


def _stock_notes(view: View, card: Card, name: Claim | None) -> Iterator[Claim]:
    """What its short notes say, and what a buy button implies."""
    runs = view.runs
    named = runs.span(name.node) if name and name.node is not None else range(0)
    notes = [(runs.holder(at), runs.texts[at]) for at in card.runs if at not in named]
    notes += [
        (node, node.get("value", ""))
        for node in card.iter("input")
        if node.get("type") in ("submit", "button")
    ]
    for node, text in notes:
        if len(text) > LONGEST_STOCK_NOTE or not _WORDED.search(text):
            continue
        state = None if phrase_in(text, "stock_elsewhere") else parse_availability(text)
        if (state or phrase_in(text, "buy")) and not runs.is_hidden(node):
            if state:
                yield Claim("availability", state, "visible", node=node)
            elif not any(map(is_disabled, runs.path(node)[-3:])):
                yield Claim("availability", "in_stock", "visible", node=node, doubts=(Doubt.IMPLIED,))
