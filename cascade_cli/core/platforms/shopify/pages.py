"""The offer on a Shopify product page, from the product or the list of variants that its theme embeds."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Locator
from cascade_cli.core.offers import Offer
from cascade_cli.core.page import Page
from cascade_cli.core.platforms.shopify.products import UNKNOWN_PLAN, product_offer
from cascade_cli.core.platforms.state import Data, asked_for, form_values, literal_at, rows, scripts_with
from cascade_cli.core.values import currency_code
from cascade_cli.core.view import View

_MARKS = (b"Shopify", b"/cdn/shop/", b"cdn.shopify.com", b"shopify-", b".myshopify.com")
_CURRENCY = re.compile(rb"""Shopify\.currency\s*=\s*\{\s*["']?active["']?\s*:\s*["']([A-Z]{3})""")
_TRACKED = re.compile(rb'var meta = \{"product":\{.{0,2000}?"variants":\[\{"id":(\d+)')
_VARIANTS = re.compile(r'\[\s*\{\s*"id"\s*:\s*(\d+)\s*,\s*"(?:title|price|available|sku|option1)"')
_OPTIONS = re.compile(r'"options"\s*:\s*(?=\[)')
_LIST_END = re.compile(r'\}\s*\]\s*,\s*"(?:images|featured_image|options)"')
_VARIANT_FIELD, _PLAN_FIELD = re.compile("id"), re.compile("selling_plan")
MOST_LISTS = 40


def is_shop(page: Page) -> bool:
    return any(mark in page.source for mark in _MARKS)


def page_currency(page: Page) -> str | None:
    """The currency of the visitor's market, which all of Shopify's amounts are in."""
    active = _CURRENCY.search(page.source)
    return currency_code(active[1].decode()) if active else None


def page_offer(page: Page, view: View) -> Offer | None:
    if "id" not in page.field_names and "products" not in address_of(page.url).segments:
        return None
    if b"Shopify" not in page.source and b"/cart/add" not in page.source:
        return None
    asked = asked_for(page)
    in_form = [value for field, value in form_values(page, _VARIANT_FIELD) if not view.is_foreign(field)]
    if product := _own_product(page, {*in_form[:1], asked.get("variant", "")}):
        offer = product_offer(product, page.url or "", asked, in_form)
        return replace(offer, currency=page_currency(page), locator=Locator(path="variants[].price"))
    plan = asked.get("selling_plan")
    if plan and plan not in (value for _, value in form_values(page, _PLAN_FIELD)):
        return Offer(selection="url", unknown_price=f"{UNKNOWN_PLAN}. Try --render")
    return None


def _own_product(page: Page, known: set[str]) -> Data | None:
    """Themes embed recommended products too. Shopify's own analytics name this one's first variant."""
    tracked = _TRACKED.search(page.source)
    lists = (
        (script, found) for script, found in _lists(page) if not tracked or found[1] == tracked[1].decode()
    )
    for (script, found), _ in zip(lists, range(MOST_LISTS), strict=False):
        variants = rows(literal_at(script, found.start()))
        is_whole = variants and all(type(row.get("price")) is int and "available" in row for row in variants)
        if is_whole and (tracked or any(str(row.get("id")) in known for row in variants)):
            return {"variants": variants, "options": _options(script, found.start())}
    return None


def _lists(page: Page) -> Iterator[tuple[str, re.Match[str]]]:
    return (
        (script, found)
        for script in scripts_with(page, '"available"')
        for found in _VARIANTS.finditer(script)
    )


def _options(script: str, start: int) -> object:
    """The names of the options, which follow the variants in a whole product."""
    end = _LIST_END.search(script, start) if '"variants"' in script[max(start - 20, 0) : start] else None
    found = end and _OPTIONS.search(script, end.start())
    return literal_at(script, found.end()) if found else None
