"""Shopify's public APIs: the addresses to ask, and the products in their replies."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from cascade_cli.core.claims import Locator
from cascade_cli.core.offers import Offer
from cascade_cli.core.page import Page
from cascade_cli.core.platforms.catalogue import ApiProduct, Batch, Catalogue
from cascade_cli.core.platforms.shopify.pages import page_currency
from cascade_cli.core.platforms.shopify.products import image_url, product_offer
from cascade_cli.core.platforms.state import Data, asked_for, items, rows, table
from cascade_cli.core.request import ApiRequest, Endpoint
from cascade_cli.core.values import clean_text, currency_code
from cascade_cli.core.values.text import without_markup
from cascade_cli.core.values.words import phrase_in

NAME = "Shopify"
PAGE_SIZE = 250
LAST_PAGE = 100
"""Past the 25,000th product it answers HTTP 400."""
_PRODUCT = re.compile(r"(/[a-z]{2}(?:-[a-zA-Z]{2})?)?(?:/collections/[^/]+)?/products/[^/]+/?")
_MARKET = re.compile(r"/[a-z]{2}(?:-[a-zA-Z]{2,12})?")
_COLLECTION = re.compile(r"(.*)/collections/[^/]+/?")
_CURRENCY_COOKIE = re.compile(r"(?:^|[\n,]\s*)cart_currency=([A-Z]{3})\b")


def endpoints(page: Page) -> list[Endpoint]:
    """`.js`, which counts in hundredths and names no currency; then `.json`, which has decimals and no stock.

    Each locale may have its own currency, so a map keeps to the one that it was learned in.
    """
    address = _PRODUCT.fullmatch(urlsplit(page.url or "").path)
    if not address:
        return []
    locale, currency = address[1] or "", page_currency(page)
    from_url = {"handle": rf"^https?://[^/]+{locale}(?:/collections/[^/]+)?/products/([^/?#]+)/?(?:[?#]|$)"}
    script = _hints("(variants[?available] || variants)[0]", 100)
    script["availability"] = Locator(blob="api", path="available")
    forms = (("js", "handle", script), ("json", "product.handle", _hints("product.variants[0]", None)))
    return [
        Endpoint(
            NAME,
            ApiRequest(
                url=f"{locale}/products/${{handle}}.{ending}", from_url=from_url, echo={"handle": echo}
            ),
            hints | ({"currency": Locator(value=currency)} if currency else {}),
            currency_at=f"{locale}/cart.js",
        )
        for ending, echo, hints in forms
    ]


def reply_currency(headers: Mapping[str, str]) -> str | None:
    """The currency of a reply's amounts, which Shopify names only in a cookie."""
    cookie = _CURRENCY_COOKIE.search(headers.get("set-cookie", ""))
    return currency_code(cookie[1]) if cookie else None


def reply_product(page: Page, reply: Any) -> ApiProduct | None:
    """The product in a reply for one, if that is Shopify's."""
    product = table(table(reply).get("product", reply))
    variants = rows(product.get("variants"))
    is_shopifys = "handle" in product and variants and "compare_at_price" in variants[0]
    if not is_shopifys or not ("option1" in variants[0] or "product_id" in variants[0]):
        return None
    return _product(page.url or "", product, asked_for(page), page.document.api_currency)


def shop_catalogue(url: str, home: Page | None) -> Catalogue:
    """The catalogue of the market that the address is in, whose folder may lack its final slash."""
    is_market = _MARKET.fullmatch(urlsplit(url).path)
    shop = urljoin(url, is_market[0] if is_market else ".").rstrip("/")
    return _catalogue(shop, shop, home)


def listing_catalogue(url: str, page: Page | None) -> Catalogue | None:
    """A collection's products. Its catalogue knows no filters, so a filtered view has none."""
    parts = urlsplit(url)
    found = None if parts.query else _COLLECTION.fullmatch(parts.path)
    site = f"{parts.scheme}://{parts.netloc}"
    return _catalogue(site + found[0].rstrip("/"), site + found[1], page) if found else None


def _hints(variant: str, scale: int | None) -> dict[str, Locator]:
    return {
        "price": Locator(blob="api", path=f"{variant}.price", scale=scale),
        "regular_price": Locator(blob="api", path=f"{variant}.compare_at_price", scale=scale),
        "sku": Locator(blob="api", path=f"{variant}.sku"),
        "gtin": Locator(blob="api", path=f"{variant}.barcode"),
    }


def _catalogue(listing: str, shop: str, page: Page | None) -> Catalogue:
    stem = f"{listing}/products.json?limit={PAGE_SIZE}&page="
    return Catalogue(
        NAME, stem, PAGE_SIZE, LAST_PAGE, partial(_batch, shop, page_currency(page) if page else None)
    )


def _batch(shop: str, currency: str | None, data: Any, headers: Mapping[str, str]) -> Batch | None:
    products = table(data).get("products")
    if not isinstance(products, list) or data.get("error") or data.get("errors"):
        return None
    if not all(isinstance(table(row).get("handle"), str) for row in products):
        return None
    urls = tuple(f"{shop}/products/{quote(product['handle'], errors='replace')}" for product in products)
    currency = reply_currency(headers) or currency

    def complete(_: list[Any]) -> list[ApiProduct]:
        return [_listed(url, product, currency) for url, product in zip(urls, products, strict=True)]

    return Batch(urls, None, (), complete)


def _listed(url: str, product: Data, currency: str | None) -> ApiProduct:
    """A pre-order is `available` too, so one with any sign of that is left to its page."""
    found = _product(url, product, {}, currency)
    on_sale = [row for row in rows(product.get("variants")) if row.get("available")]
    said = [product.get(key) for key in ("handle", "title", "tags", "product_type")]
    said += [found.fields.get("description"), *(row.get("title") for row in on_sale)]
    is_open = on_sale and phrase_in(" | ".join(map(str, said)), "preorder")
    return replace(found, doubt=found.doubt or "it may be a pre-order") if is_open else found


def _product(url: str, product: Data, asked: Mapping[str, str], currency: str | None) -> ApiProduct:
    has_variants = bool(rows(product.get("variants")))
    return ApiProduct.of(
        url,
        product_offer(product, url, asked)
        if has_variants
        else Offer(unknown_price="the API's reply has no prices"),
        name=without_markup(product.get("title")),
        currency=currency,
        brand=clean_text(product.get("vendor")),
        category=clean_text(product.get("product_type") or product.get("type")),
        image=next((image_url(url, image) for image in items(product.get("images"))), None),
        description=without_markup(product.get("body_html") or product.get("description")),
    )
