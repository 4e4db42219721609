"""The one view of schema.org items that JSON-LD, microdata and RDFa share.

The fields of the page's own product and its selected variant stand at the top, so that `offers.price`
works however the page wraps them. Every other item stands under its type, such as `BreadcrumbList`.
"""

from typing import Any

from cascade_cli.core.embedded.blob import Found
from cascade_cli.core.embedded.products.cursors import Cursor, gather, one_or_many, term, walk
from cascade_cli.core.embedded.products.fields import types_of, value_of
from cascade_cli.core.embedded.products.identity import Identity
from cascade_cli.core.embedded.products.search import ProductData, best_of, mark_as_own, weigh_product
from cascade_cli.core.embedded.products.variants import OfferData
from cascade_cli.core.values import clean_text
from cascade_cli.core.values.names import words_of

PRODUCT_TYPES = frozenset({"product", "productgroup", "productmodel", "individualproduct", "someproducts"})
PRODUCT_TYPES |= {"vehicle", "car", "motorcycle"}
OFFER_TYPES = frozenset({"offer", "aggregateoffer"})
_SOLD_TYPES = frozenset(
    {"book", "videogame", "softwareapplication", "movie", "musicalbum", "course", "service"}
)
"""These are products where they have an offer."""
_WRAPPERS = frozenset(
    {"@graph", "mainentity", "mainentityofpage", "about", "itemoffered", "object", "product"}
)

Item = dict[str, Any]


def schema_view(identity: Identity, items: list[Item]) -> Found:
    view = by_type(items)
    products = [weigh_product(identity, Cursor(product)) for product in products_in(items)]
    best = best_of(products) if products else None
    own = _merged(best, products) if best else {}
    if (best or not products) and not Cursor(own).field("offers", "hasvariant"):
        own |= _lone_offer(items) or _nameless_offer(products)
    if not own:
        return Cursor(view), None
    root = Cursor(view)
    view.update(own)
    if (offers := root.field("offers")) and isinstance(offers.value, dict):
        view[str(offers.key)] = one_or_many([offers.value])
    offer = OfferData(identity, root)
    mark_as_own(offer)
    _lift_variant(offer)
    return root, ProductData(offer, 0, best.matches if best else False, foreign=False)


def by_type(items: list[Item]) -> Item:
    return gather((_type_name(item), item) for item in items)


def products_in(items: list[Item]) -> list[Item]:
    """The products that the items are about: not those that they list, or relate to another."""
    found = []
    for cursor in walk(Cursor(items), lambda each: isinstance(each.key, int) or term(each.key) in _WRAPPERS):
        types = types_of(cursor)
        if types & PRODUCT_TYPES or (types & _SOLD_TYPES and cursor.field("offers")):
            is_offered = term(str(cursor.key)) == "itemoffered" and cursor.parent
            found.append(
                {"offers": cursor.parent.value} | cursor.value
                if is_offered and cursor.parent
                else cursor.value
            )
    found = _grouped(found)
    listed = {id(each.value) for product in found for each in _entries(Cursor(product).field("hasvariant"))}
    return [product for product in found if id(product) not in listed]


def _grouped(products: list[Item]) -> list[Item]:
    """A group need not list its variants: each may name the group, or give its id."""
    members: dict[object, list[Item]] = {}
    for cursor in map(Cursor, products):
        group, key = cursor.get("isvariantof"), cursor.get("inproductgroupwithid")
        if (group or key) and "productgroup" not in types_of(cursor):
            members.setdefault(str(key) if key else id(group), []).append(cursor.value)

    def with_members(cursor: Cursor) -> Item:
        group: Item = cursor.value
        if "productgroup" not in types_of(cursor) or cursor.field("hasvariant"):
            return group
        own = members.pop(id(group), None) or members.pop(str(cursor.get("productgroupid")), None)
        return group | {"hasVariant": own} if own else group

    return [with_members(Cursor(product)) for product in products] if members else products


def _merged(best: ProductData, products: list[ProductData]) -> Item:
    """A theme and its plug-ins each write a block for the product; some shops write one for each variant."""
    cursor = best.offer.cursor
    twins = [cursor, *(each.offer.cursor for each in products if each is not best and _is_twin(cursor, each))]
    by_sku = {
        str(sku): twin.value for twin in twins if (sku := value_of(twin, "sku")) and twin.field("offers")
    }
    if len(by_sku) > 1 and not any(twin.field("hasvariant") for twin in twins) and _differ(twins):
        shared = {
            key: value
            for key, value in cursor.value.items()
            if all(v.get(key) == value for v in by_sku.values())
        }
        return shared | {"hasVariant": list(by_sku.values())}
    own: Item = {}
    for twin in twins:
        own = twin.value | {key: value for key, value in own.items() if value}
    group = cursor.field("isvariantof")
    inherited = group.fields(("brand", "description", "aggregaterating")) if group else ()
    return {str(each.key): each.value for each in inherited} | own


def _differ(twins: list[Cursor]) -> bool:
    """Variants come from one template, so they have the same fields."""
    return len({frozenset(twin.value) for twin in twins if twin.field("offers")}) == 1


def _is_twin(own: Cursor, other: ProductData) -> bool:
    cursor = other.offer.cursor
    if own.get("@id") and own.get("@id") == cursor.get("@id") and not cursor.field("name"):
        return True
    names = [words_of(str(value_of(each, "name") or "")) for each in (own, cursor)]
    links = [each.get("url") for each in (own, cursor)]
    is_elsewhere = all(links) and str(links[0]).partition("?")[0] != str(links[1]).partition("?")[0]
    return names[0] == names[1] and bool(names[0]) and not is_elsewhere


def _lone_offer(items: list[Item]) -> Item:
    """An offer outside any product is the page's, if it is the only one."""
    offers = [item for item in items if types_of(Cursor(item)) & OFFER_TYPES]
    return {"offers": offers[0]} if len(offers) == 1 else {}


def _nameless_offer(products: list[ProductData]) -> Item:
    """Themes open one Product around the title, and another around the price."""
    priced = [each.offer.cursor for each in products if each.offer.cursor.field("offers")]
    offers = priced[0].field("offers") if len(priced) == 1 and not priced[0].field("name", "url") else None
    return {"offers": offers.value} if offers else {}


def _lift_variant(product: OfferData) -> None:
    """Copy a group's selected variant to the top, and read it from there."""
    variant = product.selection[0]
    if (
        variant
        and variant.cursor.parent
        and "hasvariant" in (term(str(each.key)) for each in variant.cursor.route())
    ):
        view, fields = product.cursor.value, variant.cursor.value
        is_named = clean_text(value_of(product.cursor, "name")) is not None
        own = ("@type", "name") if is_named else ("@type",)
        kept = {key: view[key] for key in own if view.get(key)}
        view.update(fields | kept)
        variant.cursor.parent = None


def _entries(cursor: Cursor | None) -> list[Cursor]:
    return cursor.entries() if cursor else []


def _type_name(item: Item) -> str:
    names = [each.value for each in _entries(Cursor(item).field("@type")) if isinstance(each.value, str)]
    name = names[0].rpartition("/")[2] if names else "Thing"
    return name[:1].upper() + name[1:]
