"""Magento: the `jsonConfig` of a configurable product, the options that its URLs select, bundles and groups."""

import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache
from urllib.parse import quote_plus, urldefrag

from cascade_cli.core.claims import Locator
from cascade_cli.core.offers import Article, Offer, cheapest, former_price, offer_of, select, withheld
from cascade_cli.core.page import Element, Page
from cascade_cli.core.platforms.state import (
    Data,
    asked_for,
    body_names,
    classed,
    form_values,
    items,
    key_of,
    literal_at,
    money,
    rows,
    scripts_with,
    table,
)
from cascade_cli.core.record import Availability, Variant
from cascade_cli.core.values import clean_text
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.view import View

# As the default theme's swatches and drop-downs get it, and as Hyvä's do.
_CONFIG = re.compile(
    r"""(?:(?:jsonConfig|spConfig)["']?\s*[:=]|initConfigurableOptions\([^,()]{0,40},)\s*(?=\{)"""
)
_TILE_SWATCHES = re.compile(rb"swatch-option-[0-9]")
_PRODUCT_FIELD = re.compile("product")
_CHOICE_FIELD = re.compile(r"super_attribute\[(\d+)\]")
_NOT_PRICED = "the URL selects an option whose price is not given"
_LISTINGS = frozenset(
    {"catalog-category-view", "catalogsearch-result-index", "catalogsearch-advanced-result"}
)
_money = lru_cache(maxsize=256)(money)  # a product's variants repeat a few amounts


def is_listing(page: Page) -> bool:
    return not _LISTINGS.isdisjoint(body_names(page))


def page_offer(page: Page, view: View) -> Offer | None:
    config = _own_config(page, view) if b"optionPrices" in page.source else None
    articles = _articles(page, config) if config else []
    if not config or not articles:
        is_chosen = any(f"super_attribute[{key}]" in page.field_names for key in asked_for(page))
        return (
            Offer(selection="url", unknown_price=_NOT_PRICED)
            if is_chosen
            else _bundle(page, view) or _group(page)
        )
    defaults = {key: key_of(value) for key, value in table(config.get("defaultValues")).items() if value}
    for control, value in form_values(page, _CHOICE_FIELD):
        defaults[re.sub(r"\D", "", control.get("name", ""))] = value
    offer = select(articles, _asked(page, config), defaults)
    return replace(offer, locator=Locator(path="optionPrices.*.finalPrice.amount"))


def _bundle(page: Page, view: View) -> Offer | None:
    """The low end of the product's range, with its own former price. From 0, the choices make the whole price."""
    mains = classed(page.root, "product-info-main") if b"price-from" in page.source else []
    low = next((node for main in mains for node in classed(main, "price-from")), None)
    if low is None or view.is_foreign(low) or (price := _amount(low, "minPrice")) is None:
        return None
    if not price:
        return replace(
            withheld(), warnings=("price: a bundle that starts at 0, and costs what is put in it",)
        )
    olds = (node for old in classed(low, "old-price") for node in old.iterfind(".//*[@data-price-amount]"))
    regular = next((money(node.get("data-price-amount")) for node in olds), None)
    variant = Variant(price=price, regular_price=former_price(price, regular))
    return replace(offer_of(Article(variant), "cheapest"), source="visible")


def _group(page: Page) -> Offer | None:
    """A group costs what its cheapest member does. Its meta tags have that price before tax."""
    members = next((node for node in page.tagged("table") if node.get("id") == "super-product-table"), None)
    articles = []
    for row in () if members is None else members.iter("tr"):
        price, regular = (_amount(row, kind) for kind in ("finalPrice", "oldPrice"))
        stock: Availability | None = "out_of_stock" if classed(row, "unavailable") else None
        if price:
            articles.append(
                Article(Variant(price=price, regular_price=former_price(price, regular), availability=stock))
            )
    if not articles:
        return None
    return replace(offer_of(cheapest(articles), "cheapest"), voids_amounts=True, source="visible")


def _amount(box: Element, kind: str) -> Decimal | None:
    holder = box.find(f".//*[@data-price-type='{kind}']")
    return None if holder is None else money(holder.get("data-price-amount"))


def _own_config(page: Page, view: View) -> Data | None:
    """Each tile with swatches has a config too. The product's own is the one whose id its form sends."""
    configs = [
        table(literal_at(script, found.end()))
        for script in scripts_with(page, "optionPrices")
        for found in _CONFIG.finditer(script)
    ]
    own = next(
        (value for field, value in form_values(page, _PRODUCT_FIELD) if not view.is_foreign(field)), None
    )
    if own:
        return next((config for config in configs if str(config.get("productId", own)) == own), None)
    is_alone = len({str(config.get("productId")) for config in configs}) == 1
    return configs[0] if is_alone and not _TILE_SWATCHES.search(page.source) else None


def _articles(page: Page, config: Data) -> list[Article]:
    """An option lists the products that have it. One that only the index has is sold out."""
    index = {product: table(keys) for product, keys in table(config.get("index")).items()}
    keys: dict[str, dict[str, str]] = defaultdict(dict)
    options: dict[str, dict[str, str]] = defaultdict(dict)
    offered: set[str] = set()
    for attribute in rows(config.get("attributes")):
        name = str(attribute.get("id"))
        label = clean_text(attribute.get("label") or attribute.get("code")) or name
        indexed = defaultdict(list)
        for product, own in index.items():
            indexed[str(own.get(name))].append(product)
        for option in rows(attribute.get("options")):
            value, listed = str(option.get("id")), list(map(str, items(option.get("products"))))
            offered.update(listed)
            caption = clean_text(option.get("label")) or value
            for product in (*listed, *indexed[value]):
                keys[product][name] = value
                options[product][label] = caption
    salable = rows(config.get("salable"))
    if salable or config.get("canDisplayShowOutOfStockStatus"):  # the shop shows sold-out options too
        offered = {str(product) for choices in salable for ids in choices.values() for product in items(ids)}
    address, quoted = urldefrag(page.url or "").url, cache(quote_plus)
    articles = []
    for product in (product for product in table(config.get("optionPrices")) if product in keys):
        fragment = "&".join(f"{quoted(name)}={quoted(value)}" for name, value in keys[product].items())
        variant = Variant(
            sku=parse_code(table(config.get("sku") or config.get("skus")).get(product)),
            options=options[product],
            availability="in_stock" if product in offered else "out_of_stock",
            url=f"{address}#{fragment}" if address else None,
        )
        articles.append(_article(page, config, product, keys[product], variant))
    return articles


def _article(page: Page, config: Data, product: str, keys: dict[str, str], variant: Variant) -> Article:
    """`basePrice` is before tax. A product that cannot be bought is priced 0."""
    prices = table(config["optionPrices"][product])
    price, regular, net = (
        _money(str(table(prices.get(key)).get("amount"))) or None
        for key in ("finalPrice", "oldPrice", "basePrice")
    )
    images = sorted(rows(table(config.get("images")).get(product)), key=lambda image: not image.get("isMain"))
    return Article(
        replace(variant, price=price, regular_price=former_price(price, regular)),
        product,
        keys,
        image=next((page.absolute(str(image["full"])) for image in images if image.get("full")), None),
        tax_included=True if price and net and net < price else None,
    )


def _asked(page: Page, config: Data) -> dict[str, str]:
    """The options in the URL, by id. It names an attribute by its id or code, and an option by its id or label."""
    parameters, asked = asked_for(page), {}
    for attribute in rows(config.get("attributes")):
        name = str(attribute.get("id"))
        if value := parameters.get(name) or parameters.get(key_of(attribute.get("code"))):
            options = rows(attribute.get("options"))
            ids = {
                key_of(option.get(key)): str(option.get("id"))
                for key in ("label", "id")
                for option in options
            }
            asked[name] = ids.get(value, value)
    return asked
