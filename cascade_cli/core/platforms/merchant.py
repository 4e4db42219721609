"""The items of a Google Merchant feed as products: https://support.google.com/merchants/answer/7052112."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

from cascade_cli.core.addresses import product_key, tile_key, without_tracking
from cascade_cli.core.offers import Article, cheapest, former_price, offer_of
from cascade_cli.core.platforms.catalogue import ApiProduct
from cascade_cli.core.record import Variant
from cascade_cli.core.urls import web_address
from cascade_cli.core.values import clean_text, currency_code, parse_availability, parse_gtin, parse_price
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.values.text import without_markup

Item = dict[str, str]

NAME = "Google Merchant"
_OPTIONS = ("color", "size", "material", "pattern")
_PLANS = ("installment", "subscription_cost")
_AMOUNT = re.compile(r"\d+(?:\.\d+)?")


def attribute_name(text: str) -> str:
    """Return the name that a header's cell or an element stands for.

    >>> attribute_name(' "g:Sale Price" ')
    'sale_price'
    """
    return re.sub(r"[\s-]+", "_", text.strip().strip("\"'").strip().lower().removeprefix("g:"))


def group_of(item: Item) -> str | None:
    """Return what the items on one product's page share; None for an item with no link."""
    if not (link := link_of(item)):
        return None
    return f"{group} {tile_key(link)}" if (group := item.get("item_group_id")) else product_key(link)


def product_of(items: Sequence[Item]) -> ApiProduct:
    """Return the product of one item, or of its variants' items. That of several has the lowest price."""
    articles = [_article(item) for item in items]
    among = articles if len(articles) > 1 else []
    chosen = cheapest(articles)
    item = items[articles.index(chosen)]
    links = {article.variant.url or "" for article in articles}
    product = ApiProduct.of(
        links.pop() if len(links) == 1 else _shared_address(links),
        replace(
            offer_of(chosen, "cheapest" if among else "alone", among), unknown_price=_doubt(item, chosen)
        ),
        name=without_markup(item.get("title")),
        currency=_currency(item.get("price", "")),
        mpn=parse_code(item.get("mpn")),
        brand=clean_text(item.get("brand")),
        category=clean_text(item.get("product_type", "").rpartition(">")[2]),
        image=web_address("", item.get("image_link", "")),
        description=without_markup(item.get("description") or item.get("summary")),
    )
    return replace(product, is_range=len({article.variant.price for article in articles}) > 1)


def link_of(item: Item) -> str | None:
    link = web_address("", item.get("link", ""))
    return link and without_tracking(link)


def _shared_address(links: set[str]) -> str:
    """The variants' page, with the parameters that all their links have."""
    address, _, query = min(links).partition("?")
    shared = (pair for pair in query.split("&") if all(pair in re.split("[?&]", link) for link in links))
    return f"{address}?{'&'.join(shared)}".rstrip("?")


def _article(item: Item) -> Article:
    regular, sale = _amount(item.get("price", "")), _amount(item.get("sale_price", ""))
    price = sale if sale and _is_in_force(item.get("sale_price_effective_date", "")) else regular
    variant = Variant(
        sku=parse_code(item.get("id")),
        gtin=parse_gtin(item.get("gtin")),
        options={name.title(): value for name in _OPTIONS if (value := clean_text(item.get(name)))},
        price=price,
        regular_price=former_price(price, regular),
        availability=parse_availability(item.get("availability")),
        url=link_of(item),
    )
    return Article(variant)


def _doubt(item: Item, article: Article) -> str | None:
    if any(value for name, value in item.items() if name.startswith(_PLANS)):
        return "the feed sells it on a plan, so its price may be a down payment"
    if item.get("sale_price") and _is_in_force(item.get("sale_price_effective_date", "")) is None:
        return "the feed's dates for its sale cannot be read"
    if item.get("sale_price") and _amount(item["sale_price"]) is None:
        return "the feed's sale price cannot be read"
    return None if article.variant.price else "the feed gives it no price"


def _amount(text: str) -> Decimal | None:
    """The format has a decimal point, though feeds are written in their shops' own notation too."""
    number = re.sub(r"[A-Z]{3}", "", text).strip()
    is_plain = _AMOUNT.fullmatch(number) and not re.search(r"\.\d{3}$", number)
    return Decimal(number) if is_plain else parse_price(text, currency=_currency(text))


def _currency(text: str) -> str | None:
    return currency_code(re.sub(r"[\d\s.,']", "", text))


def _is_in_force(dates: str) -> bool | None:
    """None if the dates cannot be read. A sale with none is on."""
    if not dates:
        return True
    try:
        start, end = (datetime.fromisoformat(date.strip()) for date in dates.split("/"))
    except ValueError:
        return None
    end = end if "T" in dates.partition("/")[2] else end.replace(hour=23, minute=59)
    start, end = (date if date.tzinfo else date.replace(tzinfo=UTC) for date in (start, end))
    return start <= datetime.now(UTC) <= end
