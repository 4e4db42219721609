"""The platforms' bulk APIs: the addresses to ask, and the products in the replies."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.core.platforms import listing_catalogue, shop_catalogues
from tests.api.platform_replies import shopify_listed, store_product
from tests.core.invented import page_of

SHOP = "https://shop.example/"
SHOPIFY, WOOCOMMERCE = shop_catalogues(SHOP, None)
SIZES = {
    "variations": [
        {"id": 11, "attributes": [{"name": "Size", "value": "s"}]},
        {"id": 12, "attributes": [{"name": "Size", "value": "l"}, {"name": "Colour", "value": None}]},
    ],
    "attributes": [
        {"name": "Size", "terms": [{"name": "Small", "slug": "s"}, {"name": "Large", "slug": "l"}]}
    ],
}
VARIATIONS = [
    store_product("s", "1000", id=11, is_in_stock=False),
    store_product("l", "2000", regular="2500", id=12),
]


def body(data):
    return json.dumps(data).encode()


def test_woocommerce_is_asked_where_its_home_page_says():
    home = page_of(
        '<link rel="https://api.w.org/" href="/?rest_route=/"><body class="woocommerce">', SHOP
    ).parsed
    (catalogue,) = shop_catalogues(SHOP, home)
    assert catalogue.address(2) == (
        f"{SHOP}?rest_route=/wc/store/v1/products&per_page=100&orderby=id&order=asc&page=2"
    )


@pytest.mark.parametrize(
    ("path", "classes", "asked"),
    [
        ("collections/pans", "", "collections/pans/products.json?limit=250&page=1"),
        ("collections/pans?filter.v.price.gte=5", "", None),
        (
            "c/pans/",
            "tax-product_cat term-pans term-30",
            "wp-json/wc/store/v1/products?category=30&catalog_visibility=catalog&",
        ),
        ("c/pans/?min_price=5", "tax-product_cat term-pans term-30", None),
        ("c/pans/page/2/", "paged tax-product_cat term-pans term-30", None),
    ],
)
def test_only_a_whole_listing_has_a_catalogue(path, classes, asked):
    page = page_of(
        f'<link rel="https://api.w.org/" href="/wp-json/"><body class="{classes}">', SHOP + path
    ).parsed
    catalogue = listing_catalogue(SHOP + path, page)
    assert catalogue.address(1).startswith(SHOP + asked) if asked else catalogue is None


def test_woocommerces_variations_come_in_bulk():
    batch = WOOCOMMERCE.read(body([store_product("pan", "1000", **SIZES)]), {"x-wp-total": "240"})
    assert (batch.urls, batch.total) == ((f"{SHOP}product/pan/",), 240)
    assert batch.asking_for(batch.lacking) == (
        f"{SHOP}wp-json/wc/store/v1/products?type=variation&per_page=100&include=11,12",
    )
    (product,) = batch.products([body(VARIATIONS)])
    assert [product.fields[key] for key in ("price", "regular_price", "sku", "currency")] == [
        20,
        25,
        "L",
        "EUR",
    ]
    assert [(variant.options, variant.availability) for variant in product.fields["variants"]] == [
        ({"Size": "Small"}, "out_of_stock"),
        ({"Size": "Large"}, "in_stock"),
    ]
    assert product.doubt is None and batch.products([body(VARIATIONS[:1])])[0].doubt


def test_shopify_names_its_currency_only_in_a_cookie():
    reply = body({"products": [shopify_listed("pan", "19.90", "24.00")]})
    cookies = {"set-cookie": "localization=SE; path=/\ncart_currency=SEK; path=/"}
    fields = [SHOPIFY.read(reply, headers).products()[0].fields for headers in ({}, cookies)]
    assert [own.get("currency") for own in fields] == [None, "SEK"]
    assert (fields[0]["price"], len(fields[0]["variants"])) == (Decimal("19.90"), 2)


@pytest.mark.parametrize("catalogue", [SHOPIFY, WOOCOMMERCE], ids=["shopify", "woocommerce"])
@pytest.mark.parametrize("reply", [b"<html>", b'{"code": "rest_no_route"}', b"[1]", b'{"products": [{}]}'])
def test_another_answer_is_no_catalogue(catalogue, reply):
    assert catalogue.read(reply, {}) is None


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "name", "price"]), inner)
    ),
    max_leaves=4,
)


@given(st.data())
def test_a_value_of_any_shape_leaves_each_product_accounted_for(data):
    def spoiled(product):
        return product | {data.draw(st.sampled_from(sorted(product))): data.draw(JUNK)}

    listed = shopify_listed("pan", "1.00")
    listed["variants"] = [spoiled(listed["variants"][0])]
    for catalogue, reply in (
        (WOOCOMMERCE, [spoiled(store_product("pan", "1000", **SIZES))]),
        (SHOPIFY, {"products": [spoiled(listed)]}),
    ):
        if batch := catalogue.read(body(reply), {}):
            assert len(batch.products([body(list(map(spoiled, VARIATIONS)))])) == 1


def only_product(listed, replies=()):
    return WOOCOMMERCE.read(body([listed]), {}).products([body(replies)])[0]


@pytest.mark.parametrize(("name", "is_open"), [("Size", False), ("Pack Size", True), ("Größe", True)])
def test_woocommerce_marks_no_default_in_an_attribute_unlike_its_key(name, is_open):
    sizes = json.loads(json.dumps(SIZES).replace('"Size"', json.dumps(name)))
    sizes["attributes"][0]["has_variations"] = True
    assert bool(only_product(store_product("pan", "1000", **sizes), VARIATIONS).doubt) == is_open


@pytest.mark.parametrize(
    ("given", "sku"),
    [
        ("FR-10&#215;20", "FR-10x20"),
        ("AB&#8211;12 &#8211; C", "AB--12 - C"),
        ("P-5&#8243;", 'P-5"'),
        ("A×2", "A×2"),
    ],
)
def test_woocommerce_s_sku_is_as_it_was_typed(given, sku):
    assert only_product(store_product("pan", "1000", sku=given)).fields["sku"] == sku


def test_woocommerce_s_category_is_the_deepest():
    terms = [{"name": "Iron", "link": f"{SHOP}c/pans/iron/"}, {"name": "Pans", "link": f"{SHOP}c/pans/"}]
    assert only_product(store_product("pan", "1000", categories=terms)).fields["category"] == "Iron"


@pytest.mark.parametrize("market", ["en-de", "en-de/"])
def test_shopify_is_asked_in_the_market_of_the_address(market):
    assert shop_catalogues(SHOP + market, None)[0].address(1).startswith(f"{SHOP}en-de/products.json")


def test_shopify_s_available_is_no_stock_for_a_pre_order():
    listed = [shopify_listed("pan", "10.00") | {"tags": tags} for tags in (["Pre-order"], ["iron"])]
    products = SHOPIFY.read(body({"products": listed}), {}).products()
    assert [product.fields.get("availability") for product in products] == [None, "in_stock"]
