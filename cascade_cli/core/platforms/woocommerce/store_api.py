"""WooCommerce's Store API: the addresses to ask, and the products in its replies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

from cascade_cli.core.claims import Locator
from cascade_cli.core.offers import Article, Offer, former_price, offer_of, select
from cascade_cli.core.page import Page
from cascade_cli.core.platforms.catalogue import ApiProduct, Batch, Catalogue
from cascade_cli.core.platforms.state import Data, asked_for, key_of, money, rows, table, whole_number
from cascade_cli.core.platforms.woocommerce.pages import stock_count_in
from cascade_cli.core.platforms.woocommerce.tax import of_one_kind, suffix_in, with_tax
from cascade_cli.core.record import Availability, Variant
from cascade_cli.core.request import ApiRequest, Endpoint
from cascade_cli.core.urls import web_address
from cascade_cli.core.values import clean_text, currency_code, parse_gtin, parse_rating
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.values.text import without_markup

NAME = "WooCommerce"
PAGE_SIZE = 100
_UNLIMITED = 9999
"""The most to order of a product whose stock is not counted."""
_BY_SLUG = re.compile(r"(.*/wc/store(?:/v1)?/products)[?&]slug=\$\{handle\}")
_TYPESET = {" &#8211; ": " - ", " &#8212; ": " -- ", "&#8211;": "--", "&#8212;": "---", "&#215;": "x"}
_TYPESET |= dict.fromkeys(("&#8220;", "&#8221;", "&#8243;"), '"') | {"&#8230;": "..."}
_TYPESET |= dict.fromkeys(("&#8216;", "&#8217;", "&#8242;"), "'")
"""WordPress typesets a SKU as it does prose. It writes entities, so a dash that the shop typed stays."""
_CATEGORY = re.compile(r"\btax-product_cat\b.*\bterm-(\d+)(?!\S)")


def is_shop(page: Page) -> bool:
    return b"woocommerce" in page.source or b"WooCommerce" in page.source


def endpoints(page: Page) -> list[Endpoint]:
    """The request for one product. Its reply has no prices of variations or members, so their page is read."""
    address = urlsplit(page.url or "")
    steps = address.path.strip("/").split("/")
    if "product" in dict(parse_qsl(address.query)):
        slug = r"[?&]product=([^&#]+)"
    elif steps[0]:
        section = f"/{re.escape(steps[0])}(?:/[^/?#]+)*" if len(steps) > 1 else ""
        slug = rf"^https?://[^/]+{section}/([^/?#]+)/?(?:[?#]|$)"
    else:
        return []
    api = urlsplit(_products_at(page.url or "", page))
    request = ApiRequest(
        url=f"{api.path}?{api.query}slug=${{handle}}",
        from_url={"handle": slug},
        echo={"handle": "[0].slug"},
        unless="[0].variations || [0].prices.price_range",
    )
    paths = {
        "availability": "[0] | (is_on_backorder && 'backorder') || is_in_stock",
        "category": "max_by([0].categories[?link], &length(link)).name",
        "brand": "[0].brands[0].name",
    }
    return [Endpoint(NAME, request, {field: Locator(blob="api", path=path) for field, path in paths.items()})]


def is_request(request: ApiRequest) -> bool:
    return bool(_BY_SLUG.fullmatch(request.url))


def respelled(request: ApiRequest, values: Mapping[str, str]) -> list[ApiRequest]:
    """The requests to try in this one's place, if the slug is not ASCII.

    WordPress stores such a slug percent-encoded, in lower case. The route for one product encodes it so itself, and
    answers with that product alone. The list compares it as given, where the shop does not strip the escapes.
    """
    route, slug = _BY_SLUG.fullmatch(request.url), values.get("handle", "")
    if not route or slug.isascii():
        return []
    stored = request.url.replace("${handle}", quote(quote(slug).lower()))
    return [replace(request, url=f"{route[1]}/${{handle}}"), replace(request, url=stored)]


def reply_product(page: Page, reply: Any) -> ApiProduct | None:
    """The product in a reply for one, if that is the Store API's."""
    products = [reply] if isinstance(reply, dict) else rows(reply)
    if len(products) != 1 or not _is_product(products[0]):
        return None
    product = products[0]
    offer = _offer(product, {})
    is_chosen = any(key.startswith("attribute_") or key == "variation_id" for key in asked_for(page))
    if product.get("variations") and not (is_chosen or _defaults(product) or _is_range(product)):
        offer = replace(offer, unknown_price=None)  # any variation costs the same
    return _product(page.url or "", product, offer)


def shop_catalogue(url: str, home: Page | None, narrowed: str = "") -> Catalogue:
    """Ordered by id, so that a product which is added meanwhile moves no other."""
    api = _products_at(url, home)
    stem = f"{api}{narrowed}per_page={PAGE_SIZE}&orderby=id&order=asc&page="
    return Catalogue(NAME, stem, PAGE_SIZE, None, partial(_batch, api))


def listing_catalogue(url: str, page: Page | None) -> Catalogue | None:
    """A category's products, with those of its subcategories. A filtered or later page of it has none."""
    body = page.root.find("body") if page else None
    classes = body.get("class", "") if body is not None else ""
    category = _CATEGORY.search(classes)
    is_whole = (
        dict(parse_qsl(urlsplit(url).query)).keys() <= {"product_cat"} and "paged" not in classes.split()
    )
    return (
        shop_catalogue(url, page, f"category={category[1]}&catalog_visibility=catalog&")
        if category and is_whole
        else None
    )


def _products_at(url: str, page: Page | None) -> str:
    """The list's address, ready for a parameter. With plain permalinks the API is at `/?rest_route=/`."""
    links = (
        link for link in (page.tagged("link") if page else ()) if link.get("rel") == "https://api.w.org/"
    )
    named = next((page.absolute(link.get("href", "")) for link in links if page), None)
    is_product = page is not None and b"single-product" in page.source
    root = named or urljoin(url, "/wp-json/" if is_product else "wp-json/")
    return f"{root.rstrip('/')}/wc/store/v1/products{'&' if '?' in root else '?'}"


def _batch(api: str, data: Any, headers: Mapping[str, str]) -> Batch | None:
    if not isinstance(data, list) or not all(isinstance(item, dict) and "permalink" in item for item in data):
        return None
    urls = [_address(api, product["permalink"]) or "" for product in data]
    if not all(urls):
        return None
    listed = (whole_number(row.get("id")) for product in data for row in rows(product.get("variations")))
    lacking = tuple(str(number) for number in listed if number)

    def asking_for(ids: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            f"{api}type=variation&per_page={PAGE_SIZE}&include={','.join(ids[start : start + PAGE_SIZE])}"
            for start in range(0, len(ids), PAGE_SIZE)
        )

    def complete(replies: list[Any]) -> list[ApiProduct]:
        found = (row for reply in replies for row in rows(reply) if _is_product(row))
        variations = {str(variation.get("id")): variation for variation in found}
        pairs = zip(urls, data, strict=True)
        return [_product(url, product, _offer(product, variations)) for url, product in pairs]

    return Batch(tuple(urls), whole_number(headers.get("x-wp-total")), lacking, complete, asking_for)


def _is_product(data: Data) -> bool:
    return "currency_minor_unit" in table(data.get("prices")) and "is_in_stock" in data


def _is_range(product: Data) -> bool:
    span = table(table(product.get("prices")).get("price_range"))
    return span.get("min_amount") != span.get("max_amount")


def _product(url: str, product: Data, offer: Offer) -> ApiProduct:
    def first(key: str, name: str) -> str | None:
        return next((clean_text(row.get(name)) for row in rows(product.get(key))), None)

    by_depth = sorted(rows(product.get("categories")), key=lambda term: str(term.get("link")).count("/"))
    specs = {
        label: ", ".join(
            filter(None, (clean_text(term.get("name")) for term in rows(attribute.get("terms"))))
        )
        for attribute in rows(product.get("attributes"))
        if (label := clean_text(attribute.get("name")))
    }
    return ApiProduct.of(
        url,
        offer,
        name=without_markup(product.get("name")),
        currency=currency_code(table(product.get("prices")).get("currency_code")),
        brand=first("brands", "name"),
        category=clean_text(by_depth[-1].get("name")) if by_depth else None,
        image=_address(url, first("images", "src")),
        description=without_markup(product.get("description") or product.get("short_description")),
        rating=parse_rating(product.get("average_rating")),
        review_count=whole_number(product.get("review_count")) or None,
        specs={label: value for label, value in specs.items() if value} or None,
    )


def _offer(product: Data, variations: Mapping[str, Data]) -> Offer:
    """`variations` has the replies for variations, by id."""
    own = offer_of(_taxed(_article(product), product))
    listed = rows(product.get("variations"))
    if not _is_product(product):
        return Offer(unknown_price="the API's reply has no prices")
    if product.get("is_password_protected"):
        return Offer(unknown_price="its page asks for a password")
    if not listed:
        is_open = _is_range(product) or product.get("type") == "grouped"
        return replace(own, unknown_price="the API's reply gives only a range of prices") if is_open else own
    given = [variations.get(str(row.get("id")), {}) for row in listed]
    if not all(given):
        return replace(own, unknown_price="the API's reply leaves out the variations' prices and stock")
    shown = [_variation(product, row, data) for row, data in zip(listed, given, strict=True)]
    offer = select(of_one_kind(shown, list(map(_taxed, shown, given))), {}, _defaults(product))
    if offer.other_prices - {offer.base_price} and _may_hide_default(product):
        return replace(offer, unknown_price="the API's reply does not say which variation is the default")
    return offer


def _may_hide_default(product: Data) -> bool:
    """The API marks no default in a product's own attribute whose name is unlike its key, as "Pack Size" is."""
    marked = _defaults(product)
    varying = (each for each in rows(product.get("attributes")) if each.get("has_variations"))
    unmarked = [each for each in varying if str(each.get("name")) not in marked]
    return bool(unmarked) and all(
        not each.get("taxonomy") and not re.fullmatch(r"[\w-]+", str(each.get("name")), re.ASCII)
        for each in unmarked
    )


def _variation(product: Data, row: Data, data: Data) -> Article:
    """The parent's `row` has the options, as slugs; a null means "any"."""
    captions = {
        (str(attribute.get("name")), key_of(term.get("slug"))): term.get("name")
        for attribute in rows(product.get("attributes"))
        for term in rows(attribute.get("terms"))
    }
    chosen = {
        str(pair.get("name")): pair["value"] for pair in rows(row.get("attributes")) if pair.get("value")
    }
    options = {
        clean_text(name) or name: clean_text(captions.get((name, key_of(value)))) or str(value)
        for name, value in chosen.items()
    }
    article = _article(data)
    url = _address("", data.get("permalink"))
    return replace(
        article,
        variant=replace(article.variant, options=options, url=url),
        keys={name: key_of(value) for name, value in chosen.items()},
        image=next((_address("", image.get("src")) for image in rows(data.get("images"))), None),
    )


def _defaults(product: Data) -> dict[str, str]:
    return {
        str(attribute.get("name")): key_of(term.get("slug"))
        for attribute in rows(product.get("attributes"))
        for term in rows(attribute.get("terms"))
        if term.get("default")
    }


def _article(data: Data) -> Article:
    """A product with no price has "0", and cannot be bought."""
    prices = table(data.get("prices"))
    scale = 10 ** min(max(whole_number(prices.get("currency_minor_unit")) or 0, 0), 8)
    price = money(prices.get("price"), scale)
    if not price and data.get("is_purchasable") is False:
        price = None
    variant = Variant(
        sku=_sku(data),
        gtin=parse_gtin(data.get("global_unique_id")),
        price=price,
        regular_price=former_price(price, money(prices.get("regular_price"), scale)),
        availability=_availability(data),
    )
    return Article(variant, stock_count=_count(data) if variant.availability == "in_stock" else None)


def _sku(data: Data) -> str | None:
    code = data.get("sku")
    for entity, typed in _TYPESET.items():
        code = code.replace(entity, typed) if isinstance(code, str) else code
    return parse_code(code)


def _taxed(article: Article, data: Data) -> Article:
    mark = table(data.get("prices")).get("currency_decimal_separator")
    return with_tax(article, suffix_in(data.get("price_html")), mark if mark in (".", ",") else None)


def _availability(data: Data) -> Availability:
    if not data.get("is_in_stock"):
        return "out_of_stock"
    return "backorder" if data.get("is_on_backorder") else "in_stock"


def _count(data: Data) -> int | None:
    """Newer shops repeat the page's notice. Older ones tell the count only as the most that can be ordered."""
    if low := whole_number(data.get("low_stock_remaining")):
        return low
    limits = table(data.get("add_to_cart"))
    most = whole_number(limits.get("maximum"))
    if "stock_availability" in data:
        return stock_count_in(clean_text(table(data["stock_availability"]).get("text")) or "", most)
    is_by_rule = data.get("sold_individually") or limits.get("minimum") != 1 or limits.get("multiple_of") != 1
    return most if most and most < _UNLIMITED and not is_by_rule else None


def _address(base: str, link: object) -> str | None:
    return web_address(base, link) if link and isinstance(link, str) else None
