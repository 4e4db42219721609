"""Magento's `products-render-info`, the list of prices that its storefront asks for with no token."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cascade_cli.core.offers import Article, former_price, offer_of
from cascade_cli.core.page import Page
from cascade_cli.core.platforms.catalogue import ApiProduct, Batch, Catalogue
from cascade_cli.core.platforms.state import Data, money, rows, table
from cascade_cli.core.record import Availability, Variant
from cascade_cli.core.urls import web_address
from cascade_cli.core.values.price import to_cents
from cascade_cli.core.values.text import without_markup

NAME = "Magento"
PAGE_SIZE = 100
_ADDRESS = re.compile(r'"(https?:[^"\s]{1,300}products-render-info)"')
_STORE = re.compile(r'"storeId": ?"?(\d+)')
_CURRENCY = re.compile(r'"(?:currency_?[cC]ode|priceCurrency)": ?"([A-Z]{3})"')
_FILTER = "searchCriteria[filterGroups][0][filters][0]"
_LISTED = f"{_FILTER}[field]=visibility&{_FILTER}[value]=4"
"""The products that are shown on their own, and not only as another's variant."""


def shop_catalogue(home: Page) -> Catalogue | None:
    """Return the catalogue of the store view whose home page this is, if the page names its address."""
    named = _ADDRESS.search(home.text) if b"products-render-info" in home.source else None
    if not (named and (store := _STORE.search(home.text))):
        return None
    address, currency = named[1].replace("\\/", "/"), _CURRENCY.search(home.text)
    stem = (
        f"{address}?storeId={store[1]}&currencyCode={currency[1] if currency else 'USD'}&{_LISTED}"
        f"&searchCriteria[pageSize]={PAGE_SIZE}&searchCriteria[currentPage]="
    )
    return Catalogue(NAME, stem, PAGE_SIZE, None, partial(_batch, address), ends_short=True)


def _batch(address: str, data: Any, _: Mapping[str, str]) -> Batch | None:
    listed = table(data).get("items")
    if not isinstance(listed, list) or not all("price_info" in table(item) for item in listed):
        return None
    urls = tuple(web_address(address, str(item.get("url"))) or "" for item in listed)
    return Batch(urls, None, (), lambda _: list(map(_product, urls, listed))) if all(urls) else None


def _product(url: str, item: Data) -> ApiProduct:
    """The reply only repeats the currency that was asked for, so the pages must name it."""
    prices = table(item["price_info"])
    amounts = (
        money(prices.get(key)) for key in ("final_price", "regular_price", "minimal_price", "max_price")
    )
    price, regular, lowest, highest = (amount and to_cents(amount) for amount in amounts)
    stock: Availability = "in_stock" if item.get("is_salable") in ("1", 1) else "out_of_stock"
    variant = Variant(price=price or None, regular_price=former_price(price, regular), availability=stock)
    images = (web_address(url, str(image.get("url"))) for image in rows(item.get("images")))
    product = ApiProduct.of(
        url, offer_of(Article(variant)), name=without_markup(item.get("name")), image=next(images, None)
    )
    if table(table(prices.get("extension_attributes")).get("msrp")).get("is_applicable"):
        return replace(product, doubt="the shop shows its price only in the cart")
    is_plain = price and price == lowest == highest
    return product if is_plain else replace(product, doubt="the API's reply gives no one price")
