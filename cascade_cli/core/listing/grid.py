"""Which cards are the listing: not those of its menus, its recommendations or its banners."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import islice

from cascade_cli.core.addresses import address_of, shape_of
from cascade_cli.core.listing.cards import Card, card_groups, card_tags, link_weight
from cascade_cli.core.listing.totals import stated_on_page
from cascade_cli.core.page import Element
from cascade_cli.core.view import Region, View
from cascade_cli.core.view.elements import first, names_of
from cascade_cli.core.view.regions import Regions, is_frame

MOST_BANNERS = 2
FEW, MANY = 8, 20
"""Where a grid should stand, few cards give way to many elsewhere: recommendations seldom come in such numbers."""


class Standing(IntEnum):
    """Where a card stands, the likeliest for a grid first."""

    OPEN = 0
    CAROUSEL = 1
    STRIP = 2
    HIDDEN = 3
    FRAME = 4


_LEAST = {Standing.STRIP: 4, Standing.HIDDEN: 4, Standing.FRAME: MANY}
"""Fewer cards than this are not taken for the grid, even on a page that has no other."""
_NAMED_CAROUSEL = re.compile(r" (?:carousel|slider|swiper|slick|splide|flickity|owl) ")
_NAMED_SIDE = re.compile(r" (?:sidebar|widget|column (?:left|right)) \|")


def grid_of(view: View) -> list[Card]:
    """In reading order."""
    page, is_home = view.page, address_of(view.page.url).is_home
    heading = next((node for node in page.tagged("h1") if view.runs.span(node)), None)
    places = Regions(page, view.runs, view.amounts, heading)
    groups: list[tuple[Standing, list[Card]]] = []
    for group in (group for group in card_groups(view) if _are_products(view, group)):
        parts: dict[Standing, list[Card]] = {}
        for card in group:
            parts.setdefault(_standing(view, places, card), []).append(card)
        groups += parts.items()
    # A short last page may stand beside a larger box of new products.
    stated = stated_on_page(view) if sum(place == Standing.OPEN for place, _ in groups) > 1 else None
    groups.sort(key=lambda group: (group[0], len(group[1]) != stated, -len(group[1])))
    best = next((at for at in range(len(groups)) if _may_be_grid(groups[at:], is_home)), None)
    if best is None:
        return []
    standing, main = groups[best]
    # Further tiles may wait, hidden, for "show more" or in a tab. Beside a whole grid, they are its mobile copy.
    others = (cards for place, cards in groups if place in (standing, Standing.HIDDEN) and cards is not main)
    cards = [*main, *(card for group in others if _belongs(view, group, main, is_home) for card in group)]
    return sorted(_without_banners(cards), key=lambda card: view.runs.span(card.node).start)


def _standing(view: View, places: Regions, card: Card) -> Standing:
    *around, parent, _ = view.runs.path(card.node)
    found = places.of(parent)
    if Region.FRAME in found or is_frame(card.node):
        return Standing.FRAME
    if Region.STRIP in found or any(block.tag == "aside" for block in (*around, parent)):
        return Standing.STRIP
    if view.runs.is_hidden(card.node):
        return Standing.HIDDEN
    names = "".join(map(names_of, (parent, *around[:-5:-1])))
    return Standing.CAROUSEL if _NAMED_CAROUSEL.search(names) or _NAMED_SIDE.search(names) else Standing.OPEN


def _may_be_grid(groups: list[tuple[Standing, list[Card]]], is_home: bool) -> bool:
    """Whether the first of these groups may, given the others, which stand worse or are smaller."""
    standing, cards = groups[0]
    rival = max((other for place, other in groups[1:] if place < Standing.HIDDEN), key=len, default=[])
    is_banner = len(cards) <= MOST_BANNERS < len(rival) and not _are_alike(cards, rival)
    least = 1 if is_home and standing == Standing.STRIP else _LEAST.get(standing, 1)
    return len(cards) >= least and not is_banner and not (len(cards) < FEW and len(rival) >= MANY)


def _are_alike(cards: list[Card], others: list[Card]) -> bool:
    shapes = {shape_of(card.link.url) for card in others}
    return any(card.link.kind == "product" or shape_of(card.link.url) in shapes for card in cards)


def _are_products(view: View, group: Sequence[Card]) -> bool:
    """A category's tile says "from $5" too. One or two links beside amounts may be a sentence, or an offer."""
    priced = [card for card in group if card.is_priced]
    if 2 * sum(card.link.kind == "listing" for card in group) >= len(group):
        return False
    if len(priced) > MOST_BANNERS:
        return True
    is_sentence = len(group) == 1 and link_weight(group[0].link) < 1 and first(group[0].node, "img") is None
    tags = (tag for card in priced for tag in card_tags(view, card, view.runs.span(card.link.node)[:1]))
    return not is_sentence and any(tag.is_plain for tag in tags)


def _belongs(view: View, group: list[Card], main: list[Card], is_home: bool) -> bool:
    """Tiles differ a little where they are sponsored, sold out or drawn later."""
    parents = {card.node.getparent() for card in main}
    is_among = any(block in parents for block in islice(group[0].node.iterancestors(), 2))
    if view.runs.is_hidden(group[0].node) and not is_among:
        return len(main) < len(group) and len(main) < FEW and _are_alike(group, main)
    is_dressed_alike = _dress(group[0].node) in {_dress(card.node) for card in main}
    return (is_home or is_among or is_dressed_alike) and _are_alike(group, main)


def _dress(card: Element) -> object:
    return tuple((node.tag, node.get("class", "").partition(" ")[0]) for node in islice(card.iter(), 2))


def _without_banners(cards: list[Card]) -> list[Card]:
    """A card with no price is a product's if its address is like those of the priced ones."""
    priced = [card for card in cards if card.is_priced and card.link.kind != "listing"]
    if len(priced) == len(cards):
        return cards
    shapes = {shape_of(card.link.url) for card in priced}
    kinds = {card.link.kind for card in priced}
    alike = (card for card in cards if card.link.kind in kinds)
    return [
        card
        for card in alike
        if card.is_priced or card.link.kind == "product" or shape_of(card.link.url) in shapes
    ]
