"""The products that a page's data lists: a JSON-LD `ItemList`, or a list in its hydration state."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from cascade_cli.core.addresses import address_of, kind_of
from cascade_cli.core.claims import Claim, Doubt, Locator
from cascade_cli.core.embedded.json_ld import json_ld_blocks, json_ld_items
from cascade_cli.core.embedded.products.cursors import Cursor, walk
from cascade_cli.core.embedded.products.fields import stock_of, types_of, value_of, values_of
from cascade_cli.core.embedded.products.prices import Pricing, pricing_of, speaks_of_prices
from cascade_cli.core.embedded.products.units import as_charged, scale_of
from cascade_cli.core.record import Source
from cascade_cli.core.values import clean_text, currency_code, minor_digits, parse_count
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
    things = list(map(_unwrapped, elements))
    scale = _list_scale(things, shown) if source == "hydration" else 1
    for element, thing in zip(elements, things, strict=True):
        claims = _claims(view, thing, source, scale) if isinstance(thing.value, dict) else {}
        if source == "hydration" and not {"name", "price"} <= claims.keys():
            continue
        url = _url(view, thing, element)
        is_product = "price" in claims or "product" in types_of(thing)
        if url and (kind_of(url) == "product" or (is_product and kind_of(url) == "unknown")):
            entries.append(Entry(url, claims))
    return entries


def _unwrapped(element: Cursor) -> Cursor:
    inner = element.field(*_WRAPPERS)
    return inner if inner and isinstance(inner.value, dict) else element


def _list_scale(things: list[Cursor], shown: Collection[Decimal]) -> int | None:
    """What to divide a list's whole prices by. None if nothing tells: 79 may be 0.79 where no price has cents."""
    votes: Counter[int] = Counter()
    for thing in things:
        if isinstance(thing.value, dict) and (pricing := pricing_of(_holder(thing))):
            currency = _currency(pricing)
            scale = scale_of(pricing, currency, lambda: shown)[0]
            is_told = pricing.price.stored in shown or not all(each.is_whole for each in pricing.amounts)
            if scale != 1 or is_told or (currency and not minor_digits(currency)):
                votes[scale] += 1
    return max(votes, key=votes.__getitem__, default=None)


def _holder(thing: Cursor) -> Cursor:
    """The product's cheapest offer, or the product itself."""
    offers = thing.field("offers")
    return min(offers.entries(), key=_amount, default=thing) if offers else thing


def _currency(pricing: Pricing) -> str | None:
    codes = (currency_code(str(value_of(cursor, "currency"))) for cursor in pricing.price.cursor.route())
    return next(filter(None, codes), None)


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


def _claims(view: View, thing: Cursor, source: Source, scale: int | None) -> dict[str, Claim]:
    offers, holder = thing.field("offers"), _holder(thing)
    stock, image = stock_of(holder), clean_text(value_of(thing, "image"))
    values: dict[str, object] = {
        "name": clean_text(value_of(thing, "name")),
        "image": image and view.page.absolute(image),
        "availability": stock and stock.state,
        "sku": clean_text(thing.get("sku")),
    }
    doubts: tuple[Doubt, ...] = ()
    if pricing := pricing_of(holder):
        values["currency"] = _currency(pricing)
        doubts = () if scale or pricing.price.scale else (Doubt.UNKNOWN_UNITS,)
        several = offers and len(set(map(_amount, offers.entries()))) > 1
        doubts += pricing.doubts + ((Doubt.RANGE_LOW,) if several else ())
        for name, money in (("price", pricing.price), ("regular_price", pricing.regular)):
            values[name] = money and as_charged(
                money.stored / (money.scale or (scale if scale and money.is_whole else 1))
            )
    locator = Locator(path=thing.path)
    return {
        name: Claim(name, value, source, locator, doubts=doubts) for name, value in values.items() if value
    }


def _amount(offer: Cursor) -> Decimal:
    pricing = pricing_of(offer)
    return pricing.price.amount if pricing else Decimal("Infinity")
