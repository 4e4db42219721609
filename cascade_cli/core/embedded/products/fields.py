"""The keys under which shops keep each field of a product, and how to get a value out of one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cascade_cli.core.embedded.products.cursors import Cursor, term, terms
from cascade_cli.core.record import Availability
from cascade_cli.core.values import clean_text, parse_availability

# Best first, as `term` spells them.
KEYS = {
    field: terms(keys)
    for field, keys in {
        "name": "name productname title producttitle displayname itemname",
        "sku": "sku skucode productsku articlenumber itemnumber productnumber productcode itemcode reference",
        "gtin": "gtin gtin13 gtin12 gtin14 gtin8 ean ean13 upc barcode isbn isbn13",
        "mpn": "mpn manufacturerpartnumber manufacturernumber",
        "brand": "brand brandname vendor manufacturer manufacturername itembrand",
        "image": "image featuredimage mainimage primaryimage imageurl images",
        "description": "description descriptionhtml bodyhtml longdescription shortdescription",
        "currency": "pricecurrency currencycode currency currencyiso currencyisocode",
        "stock_count": "inventorylevel quantityavailable availablequantity stocklevel stockquantity "
        "stockcount inventoryquantity stock",
        "rating": "ratingvalue averagerating ratingaverage average rating",
        "review_count": "reviewcount reviewscount numberofreviews totalreviews ratingcount",
        "link": "url canonicalurl producturl permalink href link handle slug urlkey @id",
        "id": "id productid itemid skuid variantid variationid code @id",
    }.items()
}
_AVAILABLE = terms(
    "availability stockstatus stocklevelstatus availabilitystatus inventorystatus availableforsale instock "
    "isinstock available isavailable orderable issalable"
)
_SOLD_OUT = ("soldout", "issoldout", "outofstock", "isoutofstock")
_STOCK_GROUPS = ("availability", "stock", "inventory", "stockinfo")
_INNER_VALUES = {
    "image": ("url", "contenturl", "src", "originalsrc", "@id"),
    "currency": ("code", "isocode", "iso", "active", "currencycode"),
    "description": ("@value", "text", "html", "value"),
}
_INNER_VALUE = ("name", "@value", "value", "title", "label", "text", "en")
_LOCALE = re.compile(r"[a-z]{2}[-_][A-Z]{2}")
_OPTION_LISTS = ("selectedoptions", "options", "attributes", "variationvalues", "optionvalues")
_OPTION_KEYS = ("color", "colour", "size", "material", "pattern")


@dataclass(frozen=True, slots=True)
class Stock:
    """An availability. `test` wraps the cursor's path in an expression, where its bare value would mislead."""

    state: Availability
    cursor: Cursor
    test: str = "{}"


def values_of(holder: Cursor, field: str) -> Iterator[Cursor]:
    """The plain values that an object has for a field: the name of a `brand`, the first of `images`."""
    inner = _INNER_VALUES.get(field, _INNER_VALUE)
    for cursor in holder.fields(KEYS[field]):
        if value := plain_value(cursor, inner):
            yield value


def plain_value(cursor: Cursor, inner: tuple[str, ...] = _INNER_VALUE) -> Cursor | None:
    found: Cursor | None = cursor
    for _ in range(4):
        if found is None or not isinstance(found.value, dict | list):
            return found
        is_list = isinstance(found.value, list) and found.value
        found = found.child(0) if is_list else found.field(*inner) or _translation(found)
    return None


def _translation(texts: Cursor) -> Cursor | None:
    """The first of `{"de-DE": ..., "fr-FR": ...}`."""
    first = next(iter(texts.value), "")
    return texts.child(first) if _LOCALE.fullmatch(first) else None


def value_of(holder: Cursor, field: str) -> Any:
    return next((cursor.value for cursor in values_of(holder, field)), None)


def types_of(node: Cursor) -> frozenset[str]:
    """The schema.org types of an object, as `term` spells them."""
    declared = node.get("@type", "type")
    names = declared if isinstance(declared, list) else [declared]
    return frozenset(term(name) for name in names if isinstance(name, str))


def stock_of(holder: Cursor) -> Stock | None:
    """A stated availability, else a sold-out flag, else a count."""
    holders = [holder, *(group for group in holder.fields(_STOCK_GROUPS) if isinstance(group.value, dict))]
    for each in holders:
        # A product's own `status` is about publishing.
        for cursor in each.fields(_AVAILABLE if each is holder else (*_AVAILABLE, "status")):
            value = plain_value(cursor, ("@id", "@value", "name"))
            if value and (state := parse_availability(value.value)):
                return Stock(state, value)
    for each in holders:
        if (flag := each.field(*_SOLD_OUT)) and isinstance(flag.value, bool):
            return Stock("out_of_stock" if flag.value else "in_stock", flag, "!({})")
        if (count := each.field(*KEYS["stock_count"])) and type(count.value) is int:
            return Stock("in_stock" if count.value > 0 else "out_of_stock", count, "{} > `0`")
    return None


def labelled_values(cursor: Cursor) -> dict[str, str]:
    """Pairs from `{"Size": "M"}` or from `[{"name": "Size", "value": "M"}]`."""
    if isinstance(cursor.value, dict) and not cursor.field("value"):
        pairs = [
            (str(each.key).removeprefix("attribute_").removeprefix("pa_"), each.value)
            for each in cursor.children()
        ]
    else:
        pairs = [(each.get("name", "label", "key"), _with_unit(each)) for each in cursor.entries()]
    cleaned = ((clean_text(label), clean_text(value)) for label, value in pairs)
    return {label: value for label, value in cleaned if label and value}


def _with_unit(entry: Cursor) -> Any:
    value, unit = entry.get("value", "option"), entry.get("unittext")
    is_bare = isinstance(value, str | int | float) and str(value)[-1].isdecimal()
    return f"{value} {unit}" if is_bare and isinstance(unit, str) else value


def options_of(variant: Cursor, product: Cursor) -> dict[str, str]:
    """What sets a variant apart, such as its size; failing that, its name."""
    for cursor in variant.fields((*_OPTION_LISTS, "additionalproperty")):
        if options := labelled_values(cursor):
            return options
    if options := _numbered_options(variant, product):
        return options
    named = ((str(cursor.key), plain_value(cursor)) for cursor in variant.fields(_OPTION_KEYS))
    if options := {key: text for key, cursor in named if cursor and (text := clean_text(cursor.value))}:
        return options
    name = clean_text(variant.get("publictitle") or value_of(variant, "name"))
    return {"name": name} if name and name != clean_text(value_of(product, "name")) else {}


def _numbered_options(variant: Cursor, product: Cursor) -> dict[str, str]:
    """Shopify names the options on the product, and numbers them on the variant."""
    names, values = product.field("options"), list(variant.fields(("option1", "option2", "option3")))
    chosen = variant.field("options")
    pairs = zip(
        names.entries() if names else (), values or (chosen.entries() if chosen else ()), strict=False
    )
    cleaned = ((clean_text(name.get("name") or name.value), clean_text(value.value)) for name, value in pairs)
    return {name: value for name, value in cleaned if name and value}
