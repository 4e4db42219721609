"""What `probe` says of a site, and what it asks of it."""

import json
import shlex

import pytest
from parsel import Selector
from rich.cells import cell_len

from cascade_cli.core.technologies import leading, technologies
from tests.core.invented import URL, json_ld, page_of, product_page, shop_page, tiles
from tests.loopback import Reply

PAGE = product_page('<p class="price">$19.99</p>', head=json_ld("19.99"))
ROBOTS = "User-agent: *\nContent-Signal: search=yes, ai-train=no\nCrawl-delay: 0.01\nDisallow: /cart\nSitemap: /s.xml"


@pytest.fixture
def probed(cascade):
    return lambda *args: json.loads(cascade("probe", *args, "--json", "--delay=0").stdout)


@pytest.mark.parametrize(
    ("html", "headers", "named"),
    [
        ('<script>Shopify.shop = "pans.myshopify.com"</script>', {}, "shopify"),
        ("", {"set-cookie": "a=1\ndwsid=hush; Path=/"}, "salesforce"),
        ("", {"x-wix-request-id": "1"}, "wix"),
        ('<meta name="Generator" content="WooCommerce 9.1">', {}, "woocommerce"),
        ('<script type="text/x-magento-init">{}</script>', {}, "magento"),
        ('<link rel="stylesheet" href="catalog/view/stylesheet/a.css">', {}, "opencart"),
        ('<link rel="stylesheet" href="includes/templates/own/css/a.css">', {}, "zencart"),
        ("<script>var prestashop = {};</script>", {}, "prestashop"),
        ("<script>oscar.init();</script>", {}, "oscar"),
        ("<script>window.router['frontend.cart.offcanvas'] = '/c';</script>", {}, "shopware"),
        ('<script src="https://cdn11.bigcommerce.com/s-1/stencil/2/dist/a.js"></script>', {}, "bigcommerce"),
        ('<script src="https://pans.vtexassets.com/a.js"></script>', {}, "vtex"),
        ("<script>Static.SQUARESPACE_CONTEXT = {}</script>", {}, "squarespace"),
        ('<h1>Shopify or WooCommerce?</h1><pre>Shopify.shop = "x"; var prestashop = {}</pre>', {}, None),
        ('<img src="https://cdn.shopify.com/s/files/1/2/a.jpg"><a href="/plugins/woocommerce/">', {}, None),
        ('<script src="https://sdks.shopifycdn.com/buy-button/latest/buy.js"></script>', {}, None),
        ('<script type="application/json">{"post": "var prestashop = {}"}</script>', {}, None),
        ("<script>oscar.init(); var prestashop = {};</script>", {}, None),
    ],
)
def test_a_platform_is_named_by_its_signs_and_not_by_talk_of_it(html, headers, named):
    found = technologies(page_of(shop_page(html)).parsed, headers, is_wall=False)
    platform = leading(found, "platform")
    assert (platform and platform.id) == named
    assert "hush" not in str(found)


def test_a_live_shop_and_the_command_that_reads_it(probed, cascade, serve):
    listed = {
        "id": 1,
        "title": "Pan",
        "handle": "pan",
        "variants": [{"id": 2, "price": "19.99", "available": True}],
    }
    signs = {"CF-Ray": "1-AMS", "Set-Cookie": "_shopify_y=1", "X-DataDome": "protected"}
    routes = {"/robots.txt": ROBOTS, "/old": Reply("", 301, {"Location": "/products/pan"})}
    routes |= {"/products/pan": Reply(PAGE, headers=signs), "/": shop_page("<h1>Pans</h1>")}

    def answer(asked):
        is_first = asked.path.endswith("page=1")
        return {"products": [listed] * is_first} if "/products.json" in asked.path else routes.get(asked.path)

    shop = serve(answer)
    report = probed(f"{shop.url}/old")
    site = report["site"]
    assert (site["platform"], site["protection"], site["status"], site["needs_render"]) == (
        "shopify",
        "datadome",
        200,
        False,
    )
    assert site["redirects"] == [{"url": f"{shop.url}/old", "status": 301, "to": f"{shop.url}/products/pan"}]
    signals = {"search": "yes", "ai-train": "no"}
    assert site["robots"] == {"exists": True, "allowed": True, "delay": 0.01, "signals": signals}
    assert (site["sitemaps"], site["bulk"]["name"]) == ([f"{shop.url}/s.xml"], "shopify")
    assert site["requests"] == len(shop.log) <= 8
    assert report["next"]["command"] == f"cascade catalog {shop.url}/ -o out.jsonl --delay 0.0"

    screen = cascade("probe", f"{shop.url}/old", "--delay=0", env={"COLUMNS": "80"}).stdout
    assert screen.splitlines()[1].startswith("Shopify, 19.99 USD") and "Cloudflare" in screen
    assert max(map(cell_len, screen.splitlines())) <= 80


def test_a_shop_in_trouble_gets_no_more_than_8_requests(probed, serve):
    shop = serve(
        lambda asked: {"/robots.txt": "", "/p/1": PAGE}.get(asked.path, Reply("", 302, {"Location": "/a"}))
    )
    assert probed(f"{shop.url}/p/1")["record"]["price"] == 19.99
    assert len(shop.log) == 8


def test_a_redirect_loop_and_several_pages_get_no_more_either(probed, cascade, serve):
    shop = serve({"/a": Reply("", 302, {"Location": "/a"})} | {f"/p/{n}": PAGE for n in range(3)})
    assert "redirect loop" in cascade("probe", f"{shop.url}/a", "--delay=0", status=2).stderr
    assert len(shop.log) == 8
    assert probed(*(f"{shop.url}/p/{n}" for n in range(3)))["site"]["requests"] == len(shop.log) - 8 == 8


def test_a_sitemap_that_robots_txt_does_not_name_is_found(probed, serve):
    sitemap = f"<urlset><url><loc>{URL}</loc></url></urlset>"
    shop = serve({"/p/1": PAGE, "/sitemap.xml": "<html>Not here</html>", "/sitemap_index.xml": sitemap})
    assert probed(f"{shop.url}/p/1")["site"]["sitemaps"] == [f"{shop.url}/sitemap_index.xml"]


def test_a_home_page_leads_to_catalog(probed, serve):
    shop = serve({"/": shop_page("<h1>Welcome</h1>")})
    assert probed(f"{shop.url}/")["next"]["command"].startswith(f"cascade catalog {shop.url}/ ")


def test_a_wall_is_named_and_asked_nothing_more(probed, serve):
    shop = serve({"/p/1": Reply('<script src="https://ct.captcha-delivery.com/c.js"></script>', 403)})
    site = probed(f"{shop.url}/p/1")["site"]
    assert (site["status"], site["protection"], site["needs_render"]) == (403, "datadome", None)
    assert shop.paths == ["/robots.txt", "/p/1"]


def test_a_listing_has_its_rows_its_next_page_and_its_total(probed, tmp_path):
    html = shop_page(
        f'<h1>Pots</h1><p>1–12 of 30 products</p>{tiles(12)}<a rel="next" href="?page=2">Next</a>'
    )
    (tmp_path / "pots.html").write_text(html, encoding="utf-8")
    listing = probed("pots.html", "--url=https://shop.example/pots")["site"]["listing"]
    assert (listing["next"], listing["total"]) == ("https://shop.example/pots?page=2", 30)
    assert len(Selector(html).css(listing["rows"])) == 12


def test_the_command_for_a_saved_page_keeps_its_url_and_runs(probed, cascade, tmp_path):
    (tmp_path / "a pan.html").write_text(PAGE)
    step = probed("a pan.html", "--url", URL)["next"]
    assert step["requests"] == 0 and f"--url {URL}" in step["command"]
    record = json.loads(cascade(*shlex.split(step["command"])[1:]).stdout)
    assert (record["url"], record["price"]) == (URL, 19.99)
