"""The offer in Shopify's product object, which pages, `.js`, `.json` and `/products.json` all share."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal
from urllib.parse import urljoin

from cascade_cli.core.offers import NO_SUCH_VARIANT, Article, Offer, former_price, offer_of
from cascade_cli.core.platforms.state import Data, items, key_of, money, rows, table, whole_number
from cascade_cli.core.record import Availability, Variant
from cascade_cli.core.values import clean_text, currency_code, parse_gtin
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.values.words import phrase_in

MOST_VARIANTS = 250
"""Shopify lists no more, though a product may have 2,048."""
_NO_OPTION = "Default Title"
UNKNOWN_PLAN = "the URL selects a subscription whose price is not given"


def product_offer(product: Data, url: str, asked: Mapping[str, str], in_form: Collection[str] = ()) -> Offer:
    """The variant in the URL, else the one in the page's form, else the first available, as themes open on it."""
    listed, plan = rows(product.get("variants")), asked.get("selling_plan")
    labels = [table(option).get("name", option) for option in items(product.get("options"))]
    articles = [_article(product, variant, labels, url, plan) for variant in listed]
    among = articles if len(articles) > 1 else []
    by_id = {article.id: article for article in articles}
    wanted = asked.get("variant", "")
    if wanted in by_id:
        offer = offer_of(by_id[wanted], "url", among)
    elif wanted.isdecimal() and among:
        variants = tuple(article.variant for article in among)
        offer = Offer(variants=variants, selection="url", unknown_price=NO_SUCH_VARIANT)
    else:
        opening = [article for article in articles if article.id in in_form]
        opening += [article for article in articles if article.variant.availability != "out_of_stock"]
        offer = offer_of((opening or articles)[0], "default" if among else "alone", among)
    if offer.selected and offer.selected.price is None and (plan or product.get("requires_selling_plan")):
        offer = replace(offer, unknown_price=UNKNOWN_PLAN if plan else "it is sold only by subscription")
    cut = (f"variants: Shopify lists only the first {len(listed)}",) if _is_cut(product, listed) else ()
    return replace(offer, currency=currency_code(listed[0].get("price_currency")), warnings=cut)


def image_url(url: str, image: object) -> str | None:
    """An image's address, which Shopify gives alone or in an object, and often with no scheme."""
    source = table(image).get("src", image)
    if not isinstance(source, str) or not source.startswith(("//", "http://", "https://")):
        return None
    return f"{url.partition(':')[0] or 'https'}:{source}" if source.startswith("//") else source


def _article(product: Data, variant: Data, labels: list[object], url: str, plan: str | None) -> Article:
    priced = _priced(variant, plan, is_required=bool(product.get("requires_selling_plan")))
    price, regular = _amount(priced.get("price")), _amount(priced.get("compare_at_price"))
    values = _values(variant)
    names = [clean_text(label) for label in labels]
    names += [f"Option {number}" for number in range(len(names) + 1, len(values) + 1)]
    number = key_of(variant.get("id"))
    own = Variant(
        sku=parse_code(variant.get("sku")),
        gtin=parse_gtin(variant.get("barcode")),
        options={
            name: value for name, value in zip(names, values, strict=False) if name and value != _NO_OPTION
        },
        price=price,
        regular_price=former_price(price, regular),
        availability=_availability(product, variant),
        url=urljoin(url, f"?variant={number}") if url else None,
    )
    count = whole_number(variant.get("inventory_quantity")) if variant.get("inventory_management") else None
    is_told = count is not None and (count > 0 if variant.get("available", True) else count == 0)
    image = image_url(url, variant.get("featured_image"))
    one_off = None if priced is variant else _amount(variant.get("price"))
    return Article(own, id=number, stock_count=count if is_told else None, image=image, base_price=one_off)


def _amount(value: object) -> Decimal | None:
    """A number is in hundredths, even of a yen. Text has decimals."""
    return money(value, 1 if isinstance(value, str) else 100)


def _priced(variant: Data, plan: str | None, *, is_required: bool) -> Data:
    """What holds the price to pay: the variant, or its allocation to a selling plan."""
    allocations = rows(variant.get("selling_plan_allocations"))
    if plan:
        return next((held for held in allocations if key_of(held.get("selling_plan_id")) == plan), {})
    if is_required or variant.get("requires_selling_plan"):
        return next(iter(allocations), {})
    return variant


def _values(variant: Data) -> list[str]:
    given = items(variant.get("options")) or [variant.get(f"option{number}") for number in (1, 2, 3)]
    return [str(value) for value in given if value] or list(filter(None, [clean_text(variant.get("title"))]))


def _availability(product: Data, variant: Data) -> Availability | None:
    """`available` is true of a pre-order too, so it says nothing of a product whose title or tags speak of one."""
    if not variant.get("available"):
        return "out_of_stock" if "available" in variant else None
    return None if phrase_in(f"{product.get('title')} | {product.get('tags')}", "preorder") else "in_stock"


def _is_cut(product: Data, listed: list[Data]) -> bool:
    """Whether the list is as long as Shopify allows, or lacks a value that the options name."""
    named = {str(value) for option in rows(product.get("options")) for value in items(option.get("values"))}
    return len(listed) >= MOST_VARIANTS or not named <= {
        value for variant in listed for value in _values(variant)
    }
