"""The OpenGraph tags of a page, as a blob and as claims."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.embedded.blob import Blob
from cascade_cli.core.embedded.products.cursors import Cursor
from cascade_cli.core.embedded.products.dates import is_current
from cascade_cli.core.embedded.products.units import as_charged, grouped_thousands
from cascade_cli.core.page import Page
from cascade_cli.core.values import parse_field

_SALE_PRICE = "product:sale_price:amount"
_TAGS = {
    "currency": ("product:price:currency", "og:price:currency", "product:sale_price:currency"),
    "price": (_SALE_PRICE, "product:price:amount", "og:price:amount"),
    "regular_price": ("product:original_price:amount", "og:price:standard_amount", "product:price:amount"),
    "availability": ("product:availability", "og:availability"),
    "sku": ("product:retailer_item_id", "product:retailer_part_no", "product:sku"),
    "gtin": ("product:gtin", "product:ean", "product:upc", "product:isbn", "og:upc"),
    "mpn": ("product:mfr_part_no",),
    "brand": ("product:brand", "og:brand"),
    "name": ("og:title",),
    "image": ("og:image", "og:image:secure_url"),
    "description": ("og:description",),
}


def opengraph_blob(page: Page) -> Blob | None:
    tags = {key: value for key, value in page.meta.items() if key.startswith(("og:", "product:"))}
    size = sum(map(len, tags.values()))
    return Blob("opengraph", "OpenGraph", size, lambda: (Cursor(tags), None), "opengraph") if tags else None


def opengraph_claims(page: Page) -> Iterator[Claim]:
    found: dict[str, Any] = {}
    is_on_sale = is_current(*(page.meta.get(f"product:sale_price_dates:{edge}") for edge in ("start", "end")))
    for field, keys in _TAGS.items():
        given = [key for key in keys if key in page.meta and (is_on_sale or key != _SALE_PRICE)]
        values = ((key, parse_field(field, page.meta[key], machine=True, page=page)) for key in given)
        key, value = next(((key, value) for key, value in values if value), ("", None))
        if isinstance(value, Decimal):
            value = grouped_thousands(page.meta[key], found.get("currency")) or as_charged(value)
        if value and (field != "regular_price" or value > found.get("price", value)):
            found[field] = value
            yield Claim(field, value, "opengraph", Locator(blob="opengraph", path=f'"{key}"'))
