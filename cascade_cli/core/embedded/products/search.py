"""Which of the products in a blob is the page's own."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from cascade_cli.core.addresses import id_of
from cascade_cli.core.claims import Doubt
from cascade_cli.core.embedded.products.cursors import (
    CONTAINERS,
    MAX_DEPTH,
    OWN,
    TOO_DEEP,
    Cursor,
    containers,
    term,
    terms,
)
from cascade_cli.core.embedded.products.fields import KEYS, value_of
from cascade_cli.core.embedded.products.identity import PART_OF_NAME, SAME_NAME, Identity
from cascade_cli.core.embedded.products.prices import names_a_price
from cascade_cli.core.embedded.products.variants import CHOICE_KEYS, VARIANT_KEYS, OfferData
from cascade_cli.core.errors import LimitExceeded

_WEIGHTS = {"name": 4, "link": 3, "id": 2, "price": 1, "field": 0.01}
_OTHER_PRODUCTS = re.compile(
    r"relat|recommend|similar|upsell|crosssell|recently|alsobought|alsoviewed|boughttogether|accessor"
    r"|suggest|impression|breadcrumb|wishlist|bestsell|^(?:mini)?(?:cart|basket)(?:items)?$|^itemlistelement$"
    r"|^(?:messages|translations|i18n|menus?|navigation)$"
)
_NAME_KEYS = frozenset(
    terms(
        "name Name title Title productName ProductName product_name productTitle product_title displayName "
        "display_name item_name itemName handle slug sku"
    )
)
_PRODUCT_KEYS = frozenset(
    {"product", "currentproduct", "productdata", "productdetail", "productdetails", "pdp", "article"}
)
_SOLD_KEYS = frozenset((*CHOICE_KEYS, *KEYS["sku"]))
_PLATFORM_KEY = re.compile(r"\d\d|^\d+$|^\$")
_CERTAIN = 0.75 * _WEIGHTS["name"] + _WEIGHTS["link"] + _WEIGHTS["price"]
_LEVELS_MORE = 1
"""How far the search goes on below a product that has the page's name and address, and a price."""
_NEAR_THE_TOP = 30

_Step = tuple[Any, "_Step | None", Any]
"""A value, the step to what holds it, and its key there."""


@dataclass(frozen=True, slots=True)
class ProductData:
    """An object that may be the page's product."""

    offer: OfferData
    score: float
    matches: bool
    """Its name, link or id is the page's."""
    foreign: bool
    """It is some other page's product."""

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return () if self.matches else (Doubt.UNMATCHED,)


def weigh_product(identity: Identity, cursor: Cursor) -> ProductData:
    """Weigh one object against the page."""
    offer = OfferData(identity, cursor)
    name = identity.name_fit(value_of(cursor, "name") or value_of(offer.levels[0].cursor, "name"))
    link = _link_fit(identity, offer)
    has_id = any(not each.ids.isdisjoint(identity.ids) for each in (offer, *offer.choices))
    matches = (
        (name >= SAME_NAME and not _is_among_others(cursor))
        or (link > 0 and (name > 0 or not identity.headings or not value_of(cursor, "name")))
        or (has_id and (name >= PART_OF_NAME or not identity.headings))
    )
    signals = {"name": name, "link": link, "id": has_id, "price": bool(offer.pricing)}
    signals["field"] = sum(bool(cursor.field(*keys)) for keys in (*KEYS.values(), VARIANT_KEYS))
    score = sum(_WEIGHTS[signal] * strength for signal, strength in signals.items())
    return ProductData(offer, score, matches, foreign=not matches and link < 0)


def _is_among_others(cursor: Cursor) -> bool:
    """In a list of search results or similar items, a name alone does not make the page's product."""
    if cursor.parent is None or not isinstance(cursor.key, int) or "@type" in cursor.value:
        return False
    return len({str(value_of(each, "name")) for each in islice(cursor.parent.entries(), 5)}) > 2


def own_product(identity: Identity, root: Cursor) -> ProductData | None:
    """The page's product in an application's state, which also holds menus, baskets and neighbours."""
    found: dict[int, ProductData] = {}

    deepest = MAX_DEPTH
    for depth, cursors in enumerate(_sellable(root, identity, found)):
        for cursor in cursors:
            each = weigh_product(identity, cursor) if _is_worth_weighing(identity, cursor) else None
            if (
                each
                and not each.foreign
                and (each.offer.pricing or (each.matches and cursor.field(*KEYS["sku"])))
            ):
                found[id(cursor.value)] = each
                deepest = min(deepest, depth + _LEVELS_MORE) if each.score >= _CERTAIN else deepest
        if depth == deepest:
            break
    listed = {id(choice.cursor.value) for each in found.values() for choice in each.offer.choices}
    return best_of([each for key, each in found.items() if key not in listed])


def best_of(candidates: list[ProductData]) -> ProductData | None:
    """With nothing to tie it to the page, a product counts only if no other has as good a claim."""
    ranked = sorted(candidates, key=lambda each: (each.matches, each.score), reverse=True)
    if not ranked or ranked[0].foreign:
        return None
    best = ranked[0]
    name = value_of(best.offer.cursor, "name")
    rivals = (each for each in ranked[1:] if value_of(each.offer.cursor, "name") != name)
    return best if best.matches or all(best.score - each.score >= 1 for each in rivals) else None


def mark_as_own(offer: OfferData) -> None:
    """Give the product and its selected variant paths that hold on the shop's other pages."""
    handles = {address.handle for address in offer.identity.addresses}
    marks = handles | offer.ids | {id_of(offer.cursor.get("handle", "slug"))}

    def varies(key: str) -> bool:
        key = key.lower()
        return bool(_PLATFORM_KEY.search(key)) or any(_stands_in(key, mark) for mark in marks)

    offer.levels[0].cursor.mark_as_own(varies)


def mark_own_keys(identity: Identity, root: Cursor) -> None:
    """A key near the top that is named after the page, as a cached request's is, gets a lasting name too."""
    marks = {mark for mark in (*identity.ids, *(each.handle for each in identity.addresses)) if len(mark) > 3}
    for node in list(islice(containers(root.value), _NEAR_THE_TOP)):
        if type(node) is dict and OWN not in node:
            held = (key for key, value in node.items() if type(value) in CONTAINERS)
            named = [key for key in held if any(_stands_in(key.lower(), mark) for mark in marks)]
            if len(named) == 1:
                node[OWN] = node[named[0]]


def _stands_in(key: str, mark: str) -> bool:
    """As a whole, and not as `product` stands in `productData` on `/product.php`."""
    if mark in ("", "product", "products", "item", "index") or mark not in key:
        return False
    before, _, after = key.rpartition(mark)
    return not before[-1:].isalnum() and not after[:1].isalnum()


def _sellable(root: Cursor, identity: Identity, products: Container[int]) -> Iterator[list[Cursor]]:
    """Level by level, the objects that could be a product, apart from neighbours and the variants of `products`.

    This is `walk` with its tests inline and no `Cursor` until one is needed: a blob has up to a million values.
    """
    seen: set[int] = {id(root.value)}
    level: list[_Step] = [(root.value, None, "")] if type(root.value) in CONTAINERS else []
    for depth in range(MAX_DEPTH):
        objects = [(step, _shape(tuple(step[0]))) for step in level if type(step[0]) is dict]
        yield [
            _cursor_of(step, root)
            for step, (is_named, is_sold, _) in objects
            if is_sold and (is_named or depth < 2 or _is_called_product(step[1], step[2]))
        ]
        closed = {id(step[0]): shape[2] for step, shape in objects if shape[2]}
        below: list[_Step] = []
        for step in level:
            node = step[0]
            shut: Container[str] = closed.get(id(node), ())
            if id(node) in products:
                shut = {name for name in node if "variant" in term(name) or name in shut}
            for name, value in node.items() if type(node) is dict else enumerate(node):
                if type(value) not in CONTAINERS or not value or id(value) in seen:
                    continue
                if name not in shut or identity.link_fit(str(name)) > 0:
                    seen.add(id(value))
                    below.append((value, step, name))
        if not (level := below):
            return
    raise LimitExceeded(TOO_DEEP)


def _cursor_of(step: _Step, root: Cursor) -> Cursor:
    value, above, key = step
    return Cursor(value, _cursor_of(above, root), key) if above else root


def _is_called_product(above: _Step | None, key: str | int) -> bool:
    name = above[2] if above and isinstance(key, int) else key
    return isinstance(name, str) and term(name) in _PRODUCT_KEYS


@lru_cache(maxsize=1024)
def _shape(keys: tuple[str, ...]) -> tuple[bool, bool, frozenset[str]]:
    """Whether such an object has a name; whether it can hold a price or a SKU; and its keys to other products."""
    is_sold = any(names_a_price(key) or term(key) in _SOLD_KEYS for key in keys)
    return not _NAME_KEYS.isdisjoint(keys), is_sold, frozenset(filter(_holds_others, keys))


def _is_worth_weighing(identity: Identity, cursor: Cursor) -> bool:
    """A quick test, since a listing has thousands of products."""
    holder = (
        cursor.parent
        if isinstance(cursor.key, int) and cursor.parent and len(cursor.parent.value) == 1
        else cursor
    )
    if holder.parent is None or term(str(holder.key)) in _PRODUCT_KEYS:
        return True
    if _NAME_KEYS.isdisjoint(cursor.value):
        return False
    return (
        identity.name_fit(value_of(cursor, "name")) >= PART_OF_NAME
        or any(identity.has_id(each.value) for each in cursor.fields(KEYS["sku"] + KEYS["id"]))
        or any(_is_own_link(identity, each.value) for each in cursor.fields(KEYS["link"]))
    )


def _is_own_link(identity: Identity, link: object) -> bool:
    if not isinstance(link, str) or not any(own.handle[:8] in link.lower() for own in identity.addresses):
        return False
    return identity.link_fit(link) > 0


def _link_fit(identity: Identity, offer: OfferData) -> int:
    """An `@id` need not be an address, so it can only speak for a product."""
    links = [(cursor.value, cursor.key != "@id") for cursor in offer.cursor.fields(KEYS["link"])]
    links += [(choice.link, True) for choice in offer.choices]
    fits = {
        fit
        for link, is_address in links
        if isinstance(link, str) and ((fit := identity.link_fit(link)) > 0 or is_address)
    }
    return max(fits, default=0)


@lru_cache(maxsize=8192)
def _holds_others(key: str) -> bool:
    """A key with a path or arguments in it is a route or a query, whatever words it has."""
    return "/" not in key and bool(_OTHER_PRODUCTS.search(term(key)))
