"""The products that a page's data lists: a JSON-LD `ItemList`, or a list in its hydration state."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from cascade_cli.core.addresses import address_of, kind_of
from cascade_cli.core.claims import Claim, Doubt, Locator
from cascade_cli.core.embedded.json_ld import json_ld_blocks, json_ld_items
from cascade_cli.core.embedded.products.cursors import Cursor, walk
from cascade_cli.core.embedded.products.fields import stock_of, types_of, value_of, values_of
from cascade_cli.core.embedded.products.prices import pricing_of, speaks_of_prices
from cascade_cli.core.embedded.products.units import as_charged, scale_of
from cascade_cli.core.record import Source
from cascade_cli.core.values import clean_text, currency_code, parse_count
from cascade_cli.core.view import View
from cascade_cli.core.view.links import on_site

_WRAPPERS = ("item", "node", "product")
_ASIDE = re.compile(
    r"recommend|related|similar|upsell|crosssell|recent|cart|basket|menu|nav|variant|wishlist", re.I
)


@dataclass(frozen=True, slots=True)
class Entry:
    url: str
    claims: dict[str, Claim]


@dataclass(frozen=True, slots=True)
class Declared:
    entries: list[Entry] = field(default_factory=list)
    total: int | None = None


def in_json_ld(view: View) -> Declared:
    """The longest list of products. Some shops write them side by side, with no list around them."""
    items = [Cursor(item) for item in json_ld_items(json_ld_blocks(view.page))]
    lists = [(cursor, elements.entries()) for item in items for cursor, elements in _item_lists(item)]
    lists.append((Cursor({}), [item for item in items if "product" in types_of(item)]))
    found = [
        Declared(_entries(view, elements, "json-ld", ()), parse_count(cursor.get("numberofitems")))
        for cursor, elements in lists
    ]
    return max(found, key=lambda declared: len(declared.entries))


def in_state(view: View, shown: Collection[Decimal]) -> Declared:
    """The longest list of priced products. `shown` has the amounts on the page, which tell cents from units."""
    best: list[Entry] = []
    for blob in view.embedded.hydration.blobs(holding=lambda text: speaks_of_prices(text, view.page.lang)):
        for cursor in walk(Cursor(blob.data), lambda inner: not _ASIDE.search(str(inner.key))):
            values = cursor.value
            if isinstance(values, list) and len(values) > len(best) and isinstance(values[0], dict):
                sample = _entries(view, [cursor.child(0), cursor.child(len(values) - 1)], "hydration", shown)
                entries = _entries(view, cursor.children(), "hydration", shown) if sample else []
                best = max(best, entries, key=len)
    return Declared(best)


def _item_lists(item: Cursor) -> Iterator[tuple[Cursor, Cursor]]:
    inner = (
        entry for cursor in item.fields(("mainentity", "offers", "haspart")) for entry in cursor.entries()
    )
    for cursor in (item, *inner):
        is_aside = "breadcrumblist" in types_of(cursor) or _ASIDE.search(str(cursor.get("name")))
        if (elements := cursor.field("itemlistelement")) and not is_aside:
            yield cursor, elements


def _entries(view: View, elements: list[Cursor], source: Source, shown: Collection[Decimal]) -> list[Entry]:
    entries = []
    for element in elements:
        inner = element.field(*_WRAPPERS)
        thing = inner if inner and isinstance(inner.value, dict) else element
        claims = _claims(view, thing, source, shown) if isinstance(thing.value, dict) else {}
        if source == "hydration" and not {"name", "price"} <= claims.keys():
            continue
        url = _url(view, thing, element)
        is_product = "price" in claims or "product" in types_of(thing)
        if url and (kind_of(url) == "product" or (is_product and kind_of(url) == "unknown")):
            entries.append(Entry(url, claims))
    return entries


def _url(view: View, thing: Cursor, element: Cursor) -> str | None:
    """A bare slug is an address only where the page's links, or a platform's word for it, say what goes before."""
    offers = thing.field("offers")
    holders = (thing, element, *(offers.entries()[:1] if offers else ()))
    cursors = [
        *(cursor for holder in holders for cursor in values_of(holder, "link")),
        *element.fields(["item"]),
    ]
    texts = [(cursor.key, cursor.value) for cursor in cursors if isinstance(cursor.value, str)]
    for _, text in texts:
        if ("/" in text or "." in text or "?" in text) and not text.startswith("gid:"):
            return on_site(view.page, text)
    for key, slug in texts:
        linked = (link.url for link in view.links if address_of(link.url).handle == slug.lower())
        if url := next(linked, None) or (
            on_site(view.page, f"/products/{slug}") if key == "handle" else None
        ):
            return url
    return None


def _claims(view: View, thing: Cursor, source: Source, shown: Collection[Decimal]) -> dict[str, Claim]:
    offers = thing.field("offers")
    holder = min(offers.entries(), key=_amount, default=thing) if offers else thing
    stock, image = stock_of(holder), clean_text(value_of(thing, "image"))
    values: dict[str, object] = {
        "name": clean_text(value_of(thing, "name")),
        "image": image and view.page.absolute(image),
        "availability": stock and stock.state,
        "sku": clean_text(thing.get("sku")),
    }
    doubts: tuple[Doubt, ...] = ()
    if pricing := pricing_of(holder):
        codes = (currency_code(str(value_of(cursor, "currency"))) for cursor in pricing.price.cursor.route())
        currency = values["currency"] = next(filter(None, codes), None)
        scale, doubts = scale_of(pricing, currency, lambda: shown) if source == "hydration" else (1, ())
        several = offers and len(set(map(_amount, offers.entries()))) > 1
        doubts += pricing.doubts + ((Doubt.RANGE_LOW,) if several else ())
        for name, money in (("price", pricing.price), ("regular_price", pricing.regular)):
            values[name] = money and as_charged(
                money.stored / (money.scale or (scale if money.is_whole else 1))
            )
    locator = Locator(path=thing.path)
    return {
        name: Claim(name, value, source, locator, doubts=doubts) for name, value in values.items() if value
    }


def _amount(offer: Cursor) -> Decimal:
    pricing = pricing_of(offer)
    return pricing.price.amount if pricing else Decimal("Infinity")
