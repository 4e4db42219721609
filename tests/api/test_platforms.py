"""Shopify and WooCommerce, with replies shaped as their documentation has them."""

import json

import pytest

from tests.api.platform_replies import store_product
from tests.api.shops import crawl, full_page, prices, shell
from tests.core.invented import told
from tests.loopback import Reply

SHOPIFY = '<script src="/cdn/shop/t/1/theme.js"></script>'
WOOCOMMERCE = (
    '<link rel="https://api.w.org/" href="/blog/wp-json/"><meta name="generator" content="WooCommerce">'
)


def variant(number, size, price, *, available=True, before=None):
    return {
        **{
            "id": number,
            "title": size,
            "option1": size,
            "options": [size],
            "sku": f"J-{size}",
            "barcode": "",
        },
        **{"price": price, "compare_at_price": before, "available": available},
    }


def shopify(handle, *variants):
    least = min(each["price"] for each in variants)
    return {
        **{
            "id": 77,
            "title": handle.title(),
            "handle": handle,
            "vendor": "Marlow",
            "url": f"/products/{handle}",
        },
        **{"price": least, "price_min": least, "available": any(each["available"] for each in variants)},
        **{"compare_at_price": None, "options": [{"name": "Size"}], "variants": list(variants)},
    }


def genmap(cascade, *pages):
    return cascade("genmap", *pages, "--delay", "0", "--llm", "never")


def test_shopify_counts_yen_in_hundredths_and_opens_on_the_first_available_variant(cascade, serve):
    sizes = [
        variant(5001, "S", 100000, available=False),
        variant(5002, "M", 300000, before=350000),
        variant(5003, "L", 200000),
    ]
    shop = serve(
        {
            "/products/cup": shell(head=SHOPIFY),
            "/cart.js": {"currency": "JPY"},
            "/products/cup.js": shopify("cup", variant(4001, "One", 40000)),
            "/products/jug.js": shopify("jug", *sizes),
            "/en-us/products/jug": full_page("Jug", 20),
        }
    )
    report = json.loads(cascade("probe", f"{shop.url}/products/cup", "--json", "--delay", "0").stdout)
    assert (report["tier"], report["record"]["price"]) == (2, 400)
    genmap(cascade, f"{shop.url}/products/cup")
    paths = ["/collections/all/products/jug", "/products/jug?variant=5001", "/products/cup?variant=4001"]
    records, _, _ = crawl(cascade, [shop.url + path for path in [*paths, "/en-us/products/jug"]])
    assert [
        tuple(map(each.get, ("price", "currency", "regular_price", "availability"))) for each in records
    ] == [
        (3000, "JPY", 3500, "in_stock"),
        (1000, "JPY", None, "out_of_stock"),
        (400, "JPY", None, "in_stock"),
        (20, "EUR", None, "in_stock"),
    ]
    assert [each["sku"] for each in records[:2]] == ["J-M", "J-S"] and records[0]["brand"] == "Marlow"
    assert [each["price"] for each in records[0]["variants"]] == [1000, 3000, 2000]


def test_shopifys_json_serves_where_its_js_does_not(cascade, serve):
    routes = {}
    for handle, price in (("cup", "4.50"), ("jug", "1200.00")):
        variants = [{"id": 1, "title": "Default Title", "price": price, "compare_at_price": ""}]
        routes[f"/de/products/{handle}"] = full_page(handle.title(), float(price), SHOPIFY)
        routes[f"/de/products/{handle}.json"] = {
            "product": {"title": handle.title(), "handle": handle, "variants": variants}
        }
    shop = serve(routes)
    genmap(cascade, f"{shop.url}/de/products/cup")
    (record,), _, _ = crawl(cascade, [f"{shop.url}/de/products/jug"])
    assert (record["price"], record["currency"], record["source"]) == (1200, "EUR", "api")


def test_the_currency_in_shopifys_json_is_followed(cascade, serve):
    head = f'{SHOPIFY}<script>Shopify.currency = {{"active": "EUR"}}</script>'
    routes = {"/products/cup": full_page("Cup", 4.5, head)}
    for handle, price, code, sizes in (("cup", "4.50", "EUR", "S"), ("jug", "120.00", "SEK", "SM")):
        variants = [
            {"id": ord(size), "title": size, "price": price, "price_currency": code} for size in sizes
        ]
        routes[f"/products/{handle}.json"] = {
            "product": {"title": handle.title(), "handle": handle, "variants": variants}
        }
    shop = serve(routes)
    genmap(cascade, f"{shop.url}/products/cup")
    (record,), _, _ = crawl(cascade, [f"{shop.url}/products/jug"])
    assert (record["price"], record["currency"], record["source"]) == (120, "SEK", "api")


def test_two_locales_with_one_currency_each_get_their_request(cascade, serve):
    routes, locales = {}, {"/de": 450, "/fr": 490}
    for locale, price in locales.items():
        routes[f"{locale}/products/cup"] = shell(head=SHOPIFY)
        routes[f"{locale}/products/cup.js"] = shopify("cup", variant(1, "One", price))
        routes[f"{locale}/cart.js"] = {"currency": "EUR"}
    shop = serve(routes)
    urls = [f"{shop.url}{locale}/products/cup" for locale in locales]
    for url in urls:
        genmap(cascade, url)
    assert [each["price"] for each in crawl(cascade, urls)[0]] == [4.5, 4.9]


def test_pages_that_give_more_by_themselves_are_read(cascade, serve):
    markup = {"@type": "Product", "name": "Cup", "offers": {"price": "4.50", "priceCurrency": "EUR"}}
    markup["aggregateRating"] = {"ratingValue": 4.5, "reviewCount": 3}
    page = full_page("Cup", 4.5, f'{SHOPIFY}<script type="application/ld+json">{json.dumps(markup)}</script>')
    shop = serve({"/products/cup": page, "/products/cup.js": shopify("cup", variant(1, "One", 450))})
    assert "Shopify API serves" in genmap(cascade, f"{shop.url}/products/cup").stderr
    assert crawl(cascade, [f"{shop.url}/products/cup"])[0][0]["rating"] == 4.5


def test_a_word_on_tax_does_not_keep_the_api_from_use(cascade, serve):
    price = {"price": "4.50", "priceCurrency": "EUR", "valueAddedTaxIncluded": True}
    markup = {"@type": "Product", "name": "Cup", "offers": {"priceSpecification": price}}
    page = full_page("Cup", 4.5, f'{SHOPIFY}<script type="application/ld+json">{json.dumps(markup)}</script>')
    shop = serve({"/products/cup": page, "/products/cup.js": shopify("cup", variant(1, "One", 450))})
    assert crawl(cascade, [f"{shop.url}/products/cup"])[0][0]["tax_included"] is True
    genmap(cascade, f"{shop.url}/products/cup")
    assert crawl(cascade, [f"{shop.url}/products/cup"])[0][0]["source"] == "api"


def test_a_saved_page_of_a_platform_causes_no_request(cascade, serve, tmp_path):
    shop = serve({})
    (tmp_path / "cup.html").write_text(full_page("Cup", 4.5, SHOPIFY))
    genmap(cascade, "cup.html", "--url", f"{shop.url}/products/cup")
    cascade("probe", "cup.html", "--url", f"{shop.url}/products/cup")
    assert shop.log == []


def test_woocommerce_gives_its_units_and_leaves_variable_products_to_the_page(cascade, serve):
    def product(slug, price, regular=None, span=None, **more):
        money = {"price": price, "regular_price": regular or price, "sale_price": price, "price_range": span}
        money |= {"currency_code": "EUR", "currency_minor_unit": 3}
        own = {
            "name": f"{slug.title()} &#8211; Blue",
            "slug": slug,
            "permalink": f"http://x.example/product/{slug}/",
        }
        return [own | {"id": 9, "prices": money, "is_in_stock": True, "is_on_backorder": False} | more]

    api = "/blog/wp-json/wc/store/v1/products?slug="
    shop = serve(
        {
            "/product/cup/": full_page("Cup – Blue", 4.5, WOOCOMMERCE),
            "/product/set/": full_page("Set – Blue", 30, WOOCOMMERCE),
            f"{api}cup": product("cup", "4500"),
            f"{api}jug": product(
                "jug", "12000", "15000", is_on_backorder=True, categories=[{"name": "Jugs"}]
            ),
            f"{api}set": product("set", "20000", span={"min_amount": "20000", "max_amount": "30000"}),
            f"{api}old": [],
        }
    )
    genmap(cascade, f"{shop.url}/product/cup/")
    audited = cascade("audit", f"{shop.url}/product/cup/", "--delay=0", "--llm=never")
    assert "passes on 1 page." in audited.stderr
    records, rejects, said = crawl(
        cascade, [f"{shop.url}/product/{slug}/" for slug in ("cup", "jug", "set", "old")]
    )
    assert prices(records) == {"Cup – Blue": 4.5, "Jug – Blue": 12, "Set – Blue": 30}
    assert [each["source"] == "api" for each in records] == [True, True, False]
    assert tuple(map(records[1].get, ("regular_price", "availability", "category"))) == (
        15,
        "backorder",
        "Jugs",
    )
    assert rejects[0]["status"] == "gone" and "drift" not in said


@pytest.fixture
def crawl_shopify(cascade, serve):
    """Learn the API of a shop of shells in euros, and crawl one more product."""

    def run(reply, *queries):
        head = f'{SHOPIFY}<script>Shopify.currency = {{"active": "EUR"}}</script>'
        routes = {f"/products/{handle}": shell(head=head) for handle in ("cup", "jug")}
        routes |= {f"/products/jug{query}": shell(head=head) for query in queries}
        shop = serve(
            routes | {"/products/cup.js": shopify("cup", variant(1, "S", 450)), "/products/jug.js": reply}
        )
        genmap(cascade, f"{shop.url}/products/cup")
        return crawl(cascade, [f"{shop.url}/products/jug{query}" for query in queries or [""]])[:2]

    return run


PLANS = {"selling_plan_allocations": [{"selling_plan_id": 7, "price": 2700, "compare_at_price": 3000}]}


def test_a_selling_plan_in_the_url_gives_its_own_price(crawl_shopify):
    untracked = {"inventory_management": None, "inventory_quantity": 0}
    reply = shopify("jug", variant(1, "S", 3000) | PLANS | untracked)
    records, rejects = crawl_shopify(reply, "", "?selling_plan=7", "?selling_plan=8")
    assert [told(record, "price regular_price stock_count") for record in records] == [
        (30, None, None),
        (27, 30, None),
    ]
    assert rejects[0]["status"] == "review" and "subscription" in rejects[0]["reason"]


def test_a_subscription_only_product_has_no_one_off_price(crawl_shopify):
    reply = shopify("jug", variant(1, "S", 3000) | PLANS) | {"requires_selling_plan": True}
    assert crawl_shopify(reply)[0][0]["price"] == 27


def test_a_list_of_variants_that_shopify_has_cut_says_so(crawl_shopify):
    reply = shopify("jug", *(variant(number, f"N{number}", 3000) for number in range(1, 251)))
    (record,), (reject,) = crawl_shopify(reply, "", "?variant=300")
    assert record["_meta"]["warnings"] == ["variants: Shopify lists only the first 250"]
    assert reject["status"] == "review"


def test_the_replys_cookie_overrules_the_maps_currency(crawl_shopify):
    reply = Reply(shopify("jug", variant(1, "S", 34900)), headers={"Set-Cookie": "cart_currency=SEK; path=/"})
    (record,), _ = crawl_shopify(reply)
    assert (
        told(record, "price currency") == (349, "SEK")
        and "not the map's EUR" in record["_meta"]["warnings"][0]
    )


def test_a_shop_that_forbids_its_cart_gives_its_currency_by_cookie(cascade, serve):
    reply = Reply(shopify("cup", variant(1, "S", 450)), headers={"Set-Cookie": "cart_currency=NOK; path=/"})
    routes = {"/products/cup": shell(head=SHOPIFY), "/products/cup.js": reply}
    shop = serve(routes | {"/robots.txt": "User-agent: *\nDisallow: /cart"})
    genmap(cascade, f"{shop.url}/products/cup")
    assert crawl(cascade, [f"{shop.url}/products/cup"])[0][0]["currency"] == "NOK"
    assert "/cart.js" not in shop.paths


STORE = "/blog/wp-json/wc/store/v1/products"


@pytest.fixture
def crawl_woocommerce(cascade, serve, tmp_path):
    """Crawl with a map as the first release wrote it. A product with no route of its own has a shell."""

    def run(routes, *paths):
        shop = serve({path: shell() for path in paths} | routes)
        request = {"url": STORE + "?slug=${handle}", "from_url": {"handle": "/product/([^/?#]+)"}}
        request |= {"echo": {"handle": "[0].permalink"}, "unless": "[0].prices.price_range"}
        fields = {"name": {"blob": "api", "path": "[0].name"}, "sku": {"blob": "api", "path": "[0].sku"}}
        fields["price"] = {"blob": "api", "path": "[0].prices.price", "scale": 100}
        (tmp_path / "maps").mkdir()
        template = {"request": request, "fields": fields}
        (tmp_path / "maps" / f"{shop.host}.json").write_text(json.dumps({"templates": [template]}))
        return crawl(cascade, [shop.url + path for path in paths])

    return run


SUFFIX = '<small class="woocommerce-price-suffix">netto (<span>55,00&nbsp;&euro;</span> brutto)</small>'


@pytest.mark.parametrize(
    ("product", "expected"),
    [
        (store_product("jug", "0", is_purchasable=False), (None, None, None)),
        (store_product("jug", "0"), (0, None, None)),
        (store_product("jug", "4583", price_html=SUFFIX), (55, True, None)),
        (store_product("jug", "900", low_stock_remaining=2), (9, None, 2)),
        (
            store_product("jug", "900", add_to_cart={"minimum": 1, "maximum": 41, "multiple_of": 1}),
            (9, None, 41),
        ),
        (store_product("jug", "900", stock_availability={"text": "12 in stock"}), (9, None, 12)),
    ],
    ids=["no price", "free", "net", "low", "most to order", "notice"],
)
def test_a_store_api_reply_is_read_by_its_own_rules(crawl_woocommerce, product, expected):
    (record,), _, said = crawl_woocommerce({f"{STORE}?slug=jug": [product]}, "/product/jug/")
    assert told(record, "price tax_included stock_count") == expected and "drift" not in said


def test_a_selected_variation_does_not_get_its_parents_stock(crawl_woocommerce):
    product = store_product("jug", "900", variations=[{"id": 1}, {"id": 2}])
    paths = ("/product/jug/", "/product/jug/?attribute_size=L")
    (record,), (reject,), _ = crawl_woocommerce({f"{STORE}?slug=jug": [product]}, *paths)
    assert (record["price"], reject["status"]) == (9, "review")


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_slug_in_another_script_is_asked_for_as_wordpress_stores_it(crawl_woocommerce, is_listed):
    product = store_product("%d1%87", "900", name="Чайник")
    routes = {f"{STORE}?slug=%25d1%2587": [product]} if is_listed else {f"{STORE}/%D1%87": product}
    (record,), _, _ = crawl_woocommerce(routes, "/product/%d1%87/")
    assert told(record, "name price source") == ("Чайник", 9, "api")


def test_a_count_that_only_the_page_gives_is_not_lost(crawl_woocommerce):
    page = full_page("Jug", 9).replace("<button>", '<p class="stock">12 in stock</p><button>')
    routes = {f"{STORE}?slug=jug": [store_product("jug", "900")], "/product/jug/": page}
    assert crawl_woocommerce(routes, "/product/jug/")[0][0]["stock_count"] == 12
