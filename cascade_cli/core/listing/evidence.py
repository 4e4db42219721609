"""What a page shows and states of each product that it lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cascade_cli.core.addresses import tile_key
from cascade_cli.core.claims import Claim
from cascade_cli.core.listing.cards import Card, card_tags
from cascade_cli.core.listing.declared import Entry, in_json_ld, in_state
from cascade_cli.core.listing.details import image_claim, name_claims, stock_claims
from cascade_cli.core.listing.grid import grid_of
from cascade_cli.core.listing.prices import Shown
from cascade_cli.core.listing.totals import stated_total
from cascade_cli.core.offers import Offer
from cascade_cli.core.platforms import tile_offer
from cascade_cli.core.values.names import UNLIKE, likeness
from cascade_cli.core.view import Mark, PriceCandidate, View

FEW_CARDS = 4
"""A page with fewer may have its grid in its state, for scripts to draw."""
_DETAILS = ("name", "image", "availability", "sku")


@dataclass(frozen=True, slots=True)
class TileEvidence:
    url: str
    shown: Shown
    details: dict[str, Claim]
    stated: dict[str, Claim]


def tile_evidence(view: View, cards: Sequence[Card] | None = None) -> tuple[list[TileEvidence], int | None]:
    """Each product's, and the total that the page states. State is dear, so it is read only if the cards need it."""
    cards = grid_of(view) if cards is None else cards
    declared = in_json_ld(view)
    priced = sum(card.is_priced for card in cards)
    is_stated = any("price" in entry.claims for entry in declared.entries)
    if not is_stated and priced < max(FEW_CARDS, len(cards) // 2):
        shown = {
            amount.value for card in cards for span in card.spans for amount in view.amounts.within(span)
        }
        declared = max(in_state(view, shown), declared, key=lambda found: len(found.entries))
    entries = {tile_key(entry.url): entry for entry in declared.entries}
    keys = [tile_key(card.link.url) if entries else "" for card in cards]
    names = name_claims(view, cards)
    parts = zip(cards, names, stock_claims(view, cards, names), map(entries.get, keys), strict=True)
    found = [_of_card(view, *part) for part in parts]
    # The data may go on where scripts have yet to draw the tiles, or else it is about other products.
    if 2 * sum(key in entries for key in keys) >= len(cards) or len(cards) < FEW_CARDS <= len(entries):
        drawn = {
            *keys,
            *(tile_key(link.url) for link in view.links if entries and len(cards) >= FEW_CARDS),
        }
        found += [_of_entry(entry) for key, entry in entries.items() if key not in drawn]
    total = stated_total(view, [card.node for card in cards]) if cards else None
    return found, total or (declared.total if found and (declared.total or 0) > len(found) else None)


def _of_card(
    view: View, card: Card, name: Claim | None, stock: Claim | None, entry: Entry | None
) -> TileEvidence:
    stated, title = entry.claims if entry else {}, name.node if name else None
    if name and "name" in stated and likeness(name.value, stated["name"].value) < UNLIKE:
        name = None
    stock = None if stock and stock.doubts and "availability" in stated else stock
    details = _details(stated) | {
        claim.field: claim for claim in (name, image_claim(view, card), stock) if claim
    }
    named = view.runs.span(title) if title is not None else range(0)
    tags = card_tags(view, card, named)
    if view.runs.is_hidden(card.node):  # it waits to be shown, with its price
        tags = [replace(tag, marks=tag.marks - {Mark.HIDDEN}) for tag in tags]
    if offer := tile_offer(view.page, card.node):
        tags = _as_offered(tags, offer)
        if offer.selected and (state := offer.selected.availability):
            details["availability"] = Claim("availability", state, "visible", node=card.node)
    shown = Shown(tags, list(_slots(view, card, tags)), named, stated.get("price"))
    return TileEvidence(card.link.url, shown, details, stated)


def _as_offered(tags: list[PriceCandidate], offer: Offer) -> list[PriceCandidate]:
    """Where the platform says which amounts are the price and the former price, the others are neither."""
    own = offer.selected
    if own is None or not (own.price or offer.voids_amounts):
        return tags
    former = [replace(tag, marks=tag.marks | {Mark.STRUCK}) for tag in tags if tag.value == own.regular_price]
    return [*former, *(tag for tag in tags if tag.value == own.price)]


def _of_entry(entry: Entry) -> TileEvidence:
    shown = Shown((), (), range(0), entry.claims.get("price"))
    return TileEvidence(entry.url, shown, _details(entry.claims), entry.claims)


def _details(stated: dict[str, Claim]) -> dict[str, Claim]:
    return {name: stated[name] for name in _DETAILS if name in stated}


def _slots(view: View, card: Card, tags: list[PriceCandidate]) -> Iterator[object]:
    """The elements from the card down to each amount, and which of the amounts on that way it is."""
    depth = len(view.runs.path(card.node))
    ways: list[object] = []
    for tag in tags:
        way = tuple((node.tag, node.get("class")) for node in view.runs.path(tag.node)[depth:][-3:])
        yield way, ways.count(way)
        ways.append(way)
