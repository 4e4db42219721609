import json

import pytest

from tests.api.platform_replies import store_product
from tests.catalog.shop import Pans, grid, pages_read, right, tile
from tests.crawl.shop import product_page
from tests.files import json_lines
from tests.loopback import Reply, is_paced

SECOND_OF_THE_API = "/wp-json/wc/store/v1/products?per_page=100&orderby=id&order=asc&page=2"


@pytest.mark.parametrize("api", ["shopify", "woocommerce"])
def test_a_platform_s_api_serves_and_no_listing_is_read(catalog, serve, api):
    shop = serve(Pans(260, api))
    found = catalog(shop)
    assert (found.prices, found.sources, found.rejects) == (right(260), {"api"}, [])
    assert {record["currency"] for record in found.records} == {"EUR"}
    assert found.records[-1]["_meta"]["found_on"].endswith("&page=2" if api == "shopify" else "&page=3")
    assert len(pages_read(shop)) == 17 and {1, 260} < set(pages_read(shop))
    assert "/category/pans" not in shop.paths


def test_later_pages_of_an_api_share_a_request_for_their_variants(catalog, serve):
    pans = Pans(400, "woocommerce")

    def routes(asked):
        if "include=" in asked.path:
            ids = asked.path.partition("include=")[2].split(",")
            return [store_product(f"pan-{n}", f"{n}50", id=int(n)) for n in ids]
        reply = pans(asked)
        if "per_page" in asked.path:
            reply.body[0]["variations"] = [{"id": int(reply.body[0]["slug"].removeprefix("pan-"))}]
        return reply

    shop = serve(routes)
    found = catalog(shop)
    assert (found.prices, found.sources) == (right(400), {"api"})
    assert [path.partition("include=")[2] for path in shop.paths if "include=" in path] == [
        "1",
        "101,201,301",
    ]


def test_listings_serve_and_the_sitemap_adds_what_none_has(catalog, serve):
    shop = serve(Pans(35, sitemap=36, stated=35, tiles={12: "Sold out"}))
    found = catalog(shop)
    assert (found.prices, found.rejects) == (right(36), [])
    assert [r["url"][-2:] for r in found.records if r["source"] != "listing"] == ["12", "36"]
    assert found.records[-3]["_meta"]["found_on"] == f"{shop.url}/category/pans?page=4"
    assert len(pages_read(shop)) == 14


def test_a_listing_stands_alone_and_a_limit_ends_it(catalog, serve):
    shop = serve(Pans(35, sitemap=40))
    assert catalog(shop, "/category/pans").prices == right(35)
    assert "/sitemap.xml" not in shop.paths
    shop.log.clear()
    assert catalog(shop, "/category/pans", "--limit", "12").prices == right(12)
    assert "/category/pans?page=3" not in shop.paths


def test_an_api_with_net_prices_is_dropped_for_the_listings(catalog, serve):
    shop = serve(Pans(35, "woocommerce", api_prices={n: (f"{n}.00",) for n in range(36)}))
    found = catalog(shop)
    assert (found.prices, found.sources) == (right(35), {"listing"})
    assert "warning: The API of" in found.said and "dropped" in found.said


def test_a_dropped_api_still_names_the_products(catalog, serve):
    shop = serve(
        Pans(8, "shopify", api_prices=dict.fromkeys(range(9), ("1.00",)), routes={"/": "<h1>Hello</h1>"})
    )
    assert catalog(shop).prices == right(8)
    assert sorted(pages_read(shop)) == list(range(1, 9))


def test_listings_in_another_currency_are_dropped_for_the_pages(catalog, serve):
    found = catalog(serve(Pans(32, tiles={n: f"£{n}.50" for n in range(33)})))
    assert (found.prices, found.sources) == (right(32), {"json-ld"})
    assert "it gives currency GBP where" in found.said


def test_a_sale_and_variants_are_among_the_pages_checked(catalog, serve):
    shop = serve(Pans(39, tiles={4: "<del>9.00 EUR</del> 4.50 EUR", 7: "From 7.50 EUR"}))
    found = catalog(shop, "/", "--check=3")
    assert (found.prices, found.sources) == (right(39), {"listing"})
    assert len(pages_read(shop)) == 4 and {4, 7} < set(pages_read(shop))
    assert found.records[3]["regular_price"] == 9
    assert found.records[6]["_meta"]["warnings"] == ["price: the low end of a range"]


def test_a_source_that_errs_only_on_a_later_sale_is_caught(catalog, serve):
    found = catalog(serve(Pans(95, tiles={18: "<del>20.00 EUR</del> 15.00 EUR"})))
    assert found.prices == right(95)


def test_ranges_are_read_on_their_pages_where_those_open_on_a_dearer_variant(catalog, serve):
    shop = serve(Pans(35, tiles=dict.fromkeys((2, 14), "1.00 EUR – 20.00 EUR")))
    found = catalog(shop)
    assert found.prices == right(35)
    assert [r["url"].rpartition("-")[2] for r in found.records if r["source"] != "listing"] == ["2", "14"]


def test_confidence_follows_from_the_checks_that_agreed(catalog, serve):
    shop = serve(Pans(50, "woocommerce"))
    unchecked = catalog(shop, "/", "--check=0").records[0]["confidence"]
    assert not pages_read(shop)
    few, many = (catalog(shop, "/", f"--check={count}").records[0]["confidence"] for count in (2, 20))
    assert unchecked < few < many


@pytest.mark.parametrize("count", [5, 50])
def test_records_that_no_page_can_bear_out_are_for_review(catalog, serve, count):
    shop = serve(Pans(count, "woocommerce", routes={"/robots.txt": "User-agent: *\nDisallow: /products/"}))
    found = catalog(shop, status=1)
    assert [(each["status"], each["record"]["price"]) for each in found.rejects] == [
        ("review", price) for price in right(count).values()
    ]
    assert catalog(shop, "/", "--check=0").prices == right(count)


def test_a_small_shop_is_read_page_by_page(catalog, serve):
    shop = serve(Pans(30, tiles={17: "3.00 EUR"}))
    found = catalog(shop)
    assert (found.prices, found.sources) == (right(30), {"json-ld"})
    assert sorted(pages_read(shop)) == list(range(1, 31))


def test_a_page_that_fails_is_a_reject_and_counts_against_coverage(catalog, serve, tmp_path):
    shop = serve(Pans(25, stated=25, routes={"/category/pans?page=2": None}))
    found = catalog(shop, "/category/pans", "--min-coverage", "0.8", "--summary", "summary.json", status=1)
    assert len(found.records) == 15
    assert [(reject["status"], reject["url"].removeprefix(shop.url)) for reject in found.rejects] == [
        ("fetch_error", "/category/pans?page=2"),
        ("fetch_error", "/category/pans"),
    ]
    assert "states 25 products, and only 15" in found.said
    assert json.loads((tmp_path / "summary.json").read_text())["missing"] == 9


def test_an_api_that_gives_fewer_than_it_states_is_a_reject(catalog, serve):
    found = catalog(serve(Pans(5, "woocommerce", stated=8)))
    assert found.prices == right(5)
    assert [reject["reason"] for reject in found.rejects] == [
        "the shop states 8 products, and only 5 were found"
    ]


def test_listings_make_up_for_an_api_that_breaks_off(catalog, serve):
    found = catalog(serve(Pans(120, "woocommerce", routes={SECOND_OF_THE_API: Reply("", 400)})))
    assert (found.prices, len(found.rejects)) == (right(120), 1)


def test_a_listing_that_only_scripts_page_is_asked_for_its_next_page(catalog, serve):
    routes = {"/category/pans": "<p>4 products</p>" + grid(tile(1), tile(2))}
    shop = serve(Pans(routes=routes | {"/category/pans?page=2": grid(tile(3), tile(4))}))
    assert catalog(shop, "/category/pans").prices == right(4)


def test_one_product_under_several_addresses_comes_once_and_two_of_one_name_twice(catalog, serve):
    def page(number, own):
        return f'<link rel="canonical" href="{own}">{product_page(number)}'

    menu = "".join(f'<a href="/category/{name}">{name}</a>' for name in "abc")
    shop = serve(
        {
            "/": f"<nav>{menu}</nav>",
            "/category/a": grid(*(tile(n, folder="/a") for n in (1, 2))),
            "/category/b": grid(tile(1, folder="/b"), tile(2, folder="/b").replace("2.jpg", "big.jpg")),
            "/category/c": grid(tile(2, "9.50 EUR", "/d"), tile(3, folder="/d")),
            **{f"/{folder}/pan-{n}": page(n, f"/pan-{n}") for folder in "ab" for n in (1, 2)},
            "/d/pan-2": page(9, "/d/pan-2"),
        }
    )
    urls = [record["url"].removeprefix(shop.url) for record in catalog(shop, "/", "--check", "0").records]
    assert urls == ["/a/pan-1", "/a/pan-2", "/d/pan-2", "/d/pan-3"]


def test_once_the_list_of_all_products_is_read_no_other_is_paged_through(catalog, serve):
    pans = Pans(40, stated=40)
    pans.routes["/"] = '<a href="/category/pans">Pans</a><a href="/shop">All</a>'
    pans.routes |= {f"/shop?page={page}".removesuffix("?page=1"): pans.listing(page) for page in range(1, 5)}
    shop = serve(pans)
    found = catalog(shop)
    assert (found.prices, found.rejects) == (right(40), [])
    assert [path for path in shop.paths if "category" in path] == ["/category/pans"]


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "out.sqlite"])
def test_resume_loses_and_doubles_nothing(cascade, serve, tmp_path, out):
    shop = serve(Pans(35, tiles={3: "Ask us"}, routes={"/category/pans?page=2": None}))
    command = ("catalog", shop.url, "--delay=0", "-o", out)
    cascade(*command, "--limit", "14")
    if not out.endswith("sqlite"):
        (tmp_path / out).write_bytes((tmp_path / out).read_bytes()[:-9])
    shop.routes.routes.clear()
    shop.log.clear()
    assert "35 records" in cascade(*command, "--resume").stderr
    assert 1 not in pages_read(shop)
    assert not json_lines(tmp_path / "out.rejects.jsonl")
    cascade("export", out, "-o", "flat.csv")
    urls = [line.partition(",")[0] for line in (tmp_path / "flat.csv").read_text().splitlines()[1:]]
    assert sorted(urls) == sorted(f"{shop.url}/products/pan-{n}" for n in range(1, 36))


def test_diff_compares_two_catalogues(cascade, serve):
    shop = serve(Pans(12))
    cascade("catalog", shop.url, "--delay=0", "--check=0", "-o", "old.jsonl")
    shop.routes.tiles[5] = "5.00 EUR"
    cascade("catalog", shop.url, "--delay=0", "--check=0", "-o", "new.jsonl")
    (change,) = cascade("diff", "old.jsonl", "new.jsonl", "--json").stdout.splitlines()
    assert json.loads(change)["url"].endswith("/pan-5")


def test_several_shops_are_paced_and_obey_robots_txt(cascade, serve, tmp_path):
    first = serve(Pans(3, "shopify", routes={"/robots.txt": "User-agent: *\nDisallow: /products.json"}))
    second = serve(Pans(2))
    (tmp_path / "shops.txt").write_text(f"{second.url}\nnonsense\n{second.url}/category/pans\n")
    done = cascade("catalog", first.url, "--pages", "shops.txt", "--delay=0.02", "--check=0")
    assert len(done.stdout.splitlines()) == 5
    assert "bad_input" in done.stderr
    assert is_paced(first.log, 0.02) and not any("products.json" in path for path in first.paths)


def test_a_saved_page_is_read_alone(cascade, serve, tmp_path):
    shop = serve(Pans())
    (tmp_path / "saved.html").write_text(Pans(stated=25, tiles={2: "Ask us"}).listing(1))
    done = cascade("catalog", "saved.html", "--url", f"{shop.url}/category/pans")
    urls = [json.loads(line)["url"] for line in done.stdout.splitlines()]
    assert urls == [f"{shop.url}/products/pan-{n}" for n in (1, *range(3, 11))]
    assert '"status": "review"' in done.stderr
    assert not shop.log


def test_a_product_s_page_gives_its_record(catalog, serve):
    shop = serve(Pans())
    assert catalog(shop, "/products/pan-7").prices == {7: 7.5}
    assert pages_read(shop) == [7]


@pytest.mark.parametrize(
    ("routes", "status", "cause"),
    [
        ({"/": "<h1>Our story</h1><p>We make things.</p>"}, "not_product", "Give a shop's home page"),
        ({"/": Reply("", 403)}, "blocked", "403"),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, "disallowed", "robots.txt"),
        ({"/": '<div id="app"></div><script src="/app.js"></script>'}, "not_product", "--render"),
    ],
)
def test_finding_nothing_is_a_reject_and_status_1(catalog, serve, routes, status, cause):
    (reject,) = catalog(serve(routes), status=1).rejects
    assert reject["status"] == status and cause in reject["reason"]


@pytest.mark.parametrize("arguments", [(), ("lost.html",), ("https://shop.example", "--check=-1")])
def test_wrong_usage(cascade, arguments):
    cascade("catalog", *arguments, status=2)


@pytest.mark.parametrize(
    "sign", [{"tags": ["steel", "Pre-Order"]}, {"body_html": "<p>Preorder for May.</p>"}]
)
def test_a_product_that_shopify_calls_a_pre_order_is_read_from_its_page(catalog, serve, sign):
    pans = Pans(40, "shopify", routes={"/products/pan-7": product_page(7).replace("InStock", "PreOrder")})

    def routes(asked):
        reply = pans(asked)
        if asked.path.endswith("&page=1"):
            reply["products"][6] |= sign
        return reply

    records = catalog(serve(routes), "/", "--check=1").records
    assert [(each["price"], each["availability"]) for each in records if each["source"] != "api"] == [
        (7.5, "preorder")
    ]


def test_the_filters_of_a_counted_listing_are_not_opened(catalog, serve):
    pans = Pans(8, stated=8)
    pans.routes["/category/pans"] = pans.listing(1) + '<a href="?cat=4">Small</a>'
    shop = serve(pans)
    assert catalog(shop, "/", "--check=0").prices == right(8)
    assert "/category/pans?cat=4" not in shop.paths


def test_wanted_fields_choose_the_source(catalog, serve):
    shop = serve(Pans(35))
    assert "--fields name,price,currency,availability" in catalog(shop).said
    found = catalog(shop, "/", "--fields=price,currency")
    assert found.sources == {"listing"} and found.records[0]["name"] is None
    found = catalog(shop, "/", "--fields=price,availability")
    assert (found.prices, {record["availability"] for record in found.records}) == (right(35), {"in_stock"})


def test_a_map_s_custom_fields_come_from_the_pages(catalog, serve, tmp_path):
    shop = serve(Pans(35, "woocommerce"))
    template = {"name": "product", "fields": {"name": "h1", "price": ".price"}, "extra": {"action": "button"}}
    (tmp_path / "maps").mkdir()
    map_ = {"format": 2, "host": shop.host, "templates": [template]}
    (tmp_path / "maps" / f"{shop.host}.json").write_text(json.dumps(map_))
    assert [record["extra"] for record in catalog(shop).records] == [{"action": "Add to cart"}] * 35
    assert catalog(shop, "/", "--fields=name,price").sources == {"api"}


def test_magento_s_price_list_serves(catalog, serve):
    def item(number):
        prices = dict.fromkeys(
            ("final_price", "regular_price", "minimal_price", "max_price"), number + 0.500001
        )
        prices["max_price"] += number == 7
        url = f"{shop.url}/products/pan-{number}"
        return {"url": url, "name": f"Pan {number}", "is_salable": "1", "price_info": prices}

    def routes(asked):
        if "render-info?storeId=2" in asked.path:
            return {"items": [item(number) for number in range(1, 41)]}
        config = json.dumps({"storeId": "2", "url": f"{shop.url}/rest/de/V1/products-render-info"})
        return f"<h1>Pans</h1><script>var config = {config}</script>" if asked.path == "/" else Pans()(asked)

    shop = serve(routes)
    found = catalog(shop)
    assert (found.prices, found.rejects) == (right(40), [])
    assert [record["price"] for record in found.records if record["source"] != "api"] == [7.5]
    assert {record["currency"] for record in found.records} == {"EUR"}


def test_a_stored_catalogue_is_as_whole_offline(cascade, serve, tmp_path):
    """Only the stated total shows that a full page is the last."""
    command = ("catalog", serve(Pans(200, api="woocommerce")).url, "--delay=0", "--store", "store")
    cascade(*command, "-o", "live.jsonl")
    cascade(*command, "-o", "replayed.jsonl", "--offline")
    assert len(json_lines(tmp_path / "replayed.jsonl")) == 200
    assert json_lines(tmp_path / "replayed.rejects.jsonl") == []
