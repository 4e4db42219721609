"""`genmap`, `probe` and `audit` with a shop's API."""

import json
import re

import pytest

from tests.api.shops import (
    PRICES,
    PRODUCTS,
    REST,
    crawl,
    full_page,
    needing,
    needs_browser,
    prices,
    reply_for,
    rest_routes,
    shell,
    urls,
)
from tests.loopback import Reply

TOKEN = "sk-live-0123456789"
NO_BROWSER = {"CASCADE_CHROMIUM": "no-such-browser"}
QUERY = (
    "query ($handle: String!) { product(handle: $handle) { handle title price { centAmount currencyCode } } }"
)
GRAPHQL = f"""fetch('/config.json');
  fetch('/graphql', {{method: 'POST', headers: {{'content-type': 'application/json'}},
  body: JSON.stringify({{query: '{QUERY}', variables: {{handle: slug}}}})}})
  .then(r => r.json()).then(r => show(r.data.product.title, r.data.product.price.centAmount / 100))"""


def graphql(asked):
    slug = json.loads(asked.body)["variables"]["handle"]
    price = {"centAmount": round(PRODUCTS[slug]["price"] * 100), "currencyCode": "EUR"}
    return {"data": {"product": {"handle": slug, "title": PRODUCTS[slug]["name"], "price": price}}}


@pytest.fixture
def genmap(cascade, tmp_path):
    """Gives the map's request, or None, and all that was printed."""

    def run(*args, curl=None, status=0):
        if curl:
            (tmp_path / "request.txt").write_text(curl)
        options = ("--delay", "0", "--llm", "never", *(("--curl", "request.txt") if curl else ()))
        done = cascade("genmap", *args, *options, status=status)
        maps = [json.loads(path.read_text()) for path in tmp_path.glob("maps/*[0-9].json")]
        requests = (each["request"] for map_ in maps for each in map_["templates"] if "request" in each)
        return next(requests, None), done.stdout + done.stderr

    return run


@needs_browser
@pytest.mark.parametrize("script", [REST, GRAPHQL], ids=["rest", "graphql"])
def test_one_genmap_with_a_browser_and_then_none(cascade, serve, genmap, script):
    shop = serve(rest_routes(script) | {"/graphql": graphql, "/config.json": {"price": "EUR"}})
    request, _ = genmap(*urls(shop, ["milk-pan"]), "--render")
    assert "headers" not in request and request["echo"]
    records, _, _ = crawl(cascade, urls(shop), env=NO_BROWSER)
    assert prices(records) == PRICES
    assert {(each["source"], each["currency"]) for each in records} == {("api", "EUR")}


@needs_browser
def test_an_id_and_a_public_key_come_from_the_shell(cascade, serve, genmap):
    script = """fetch('/api/v2/items/' + document.querySelector('meta[name=item]').content + '?store=1',
        {headers: {'X-Api-Key': settings.apiKey}}).then(r => r.json()).then(p => show(p.label, p.cost / 100))"""
    routes = {}
    for slug, product in PRODUCTS.items():
        head = (
            f'<meta name="item" content="{product["id"]}"><script>settings = {{apiKey: "pk-9f3a"}}</script>'
        )
        reply = {"id": product["id"], "label": product["name"], "cost": round(product["price"] * 100)}
        routes[f"/p/{slug}"] = shell(script, head)
        routes[f"/api/v2/items/{product['id']}?store=1"] = lambda a, r=reply: (
            needing("X-Api-Key", "pk-9f3a")(a) or r
        )
    shop = serve(routes)
    request, _ = genmap(*urls(shop, ["milk-pan", "trivet"]), "--render", "auto")
    assert "pk-9f3a" not in json.dumps(request)
    records, _, _ = crawl(cascade, urls(shop), env=NO_BROWSER)
    assert prices(records) == PRICES and {each["currency"] for each in records} == {"EUR"}


@needs_browser
def test_a_watched_request_to_another_site_needs_consent(cascade, serve, genmap):
    other = serve({"/graphql": graphql})
    shop = serve(rest_routes(GRAPHQL.replace("'/graphql'", f"'{other.url}/graphql'")))
    request, said = genmap(*urls(shop, ["bowl"]), "--render")
    assert request is None and "--allow-host" in said
    genmap(*urls(shop, ["bowl"]), "--render", "--allow-host", other.url)
    assert prices(crawl(cascade, urls(shop), "--allow-host", other.url)[0]) == PRICES
    assert prices(crawl(cascade, urls(shop, ["bowl"]), "--render", "auto")[0]) == {"Stoneware Bowl": 1340}


@needs_browser
def test_probe_names_the_request_that_holds_the_product(cascade, serve):
    related = [{"slug": "jug", "name": "Jug", "price": 19.99}]
    shop = serve(rest_routes(f"fetch('/api/related/' + slug); {REST}") | {"/api/related/milk-pan": related})
    done = cascade("probe", *urls(shop, ["milk-pan"]), "--render", "--delay", "0", "--find", "MP-1")
    assert f"GET {shop.url}/api/products/milk-pan  holds the product" in done.stdout
    assert '{"blob": "api", "path": "sku"}' in done.stdout
    assert "request serves it" in done.stdout and "milk-pan --render" in done.stdout


def test_a_bearer_token_never_reaches_the_map(cascade, serve, genmap, tmp_path):
    shop = serve(rest_routes("", needing("Authorization", f"Bearer {TOKEN}")))
    curl = f"""curl '{shop.url}/api/products/milk-pan' \\
  -H 'accept: */*' -H 'authorization: Bearer {TOKEN}' -H 'sec-fetch-mode: cors' -H 'x-trace: abc' \\
  -b 'session=s3cr3t-cookie' -H 'referer: {shop.url}/p/milk-pan' --compressed"""
    request, said = genmap(*urls(shop, ["milk-pan", "trivet"]), "-v", curl=curl)
    (variable,) = set(re.findall(r"CASCADE_SECRET_\w+", said))
    assert request["headers"] == {"authorization": f"Bearer ${{{variable}}}"}
    written = said + "".join(path.read_text() for path in (tmp_path / "maps").iterdir())
    assert TOKEN not in written and "s3cr3t" not in written
    assert prices(crawl(cascade, urls(shop), env={variable: TOKEN})[0]) == PRICES
    assert "passes on 3 pages" in cascade("audit", *urls(shop), "--delay", "0", env={variable: TOKEN}).stderr
    assert "401" in cascade("audit", *urls(shop), "--delay", "0", env={variable: "stale"}, status=1).stderr
    report = json.loads(cascade("probe", urls(shop)[2], "--json", env={variable: TOKEN}).stdout)
    assert (report["tier"], report["record"]["price"]) == (2, 1340)


def test_a_header_that_sets_the_currency_is_kept(serve, genmap):
    def by_market(asked):
        return (
            None if asked.headers["X-Market"] else reply_for("milk-pan") | {"price": 22.5, "currency": "USD"}
        )

    shop = serve(rest_routes("", by_market))
    curl = f"curl {shop.url}/api/products/milk-pan -H 'X-Market: de' -H 'Accept: */*'"
    assert genmap(*urls(shop, ["milk-pan"]), curl=curl)[0]["headers"] == {"x-market": "de"}


def test_the_sitemap_gives_other_products_to_audit_on(serve, genmap, tmp_path):
    shop = serve(rest_routes("", lambda asked: reply_for("milk-pan")))
    listed = "".join(f"<url><loc>{url}</loc></url>" for url in urls(shop))
    shop.routes["/sitemap.xml"] = f"<urlset>{listed}</urlset>"
    _, said = genmap(*urls(shop, ["milk-pan"]), curl=f"curl {shop.url}/api/products/milk-pan", status=1)
    assert "another product" in said and not (tmp_path / "maps").exists()


def test_a_sale_that_no_sample_had_and_a_sale_that_all_had(cascade, serve, genmap):
    sales = {"trivet": 9.5}
    shop = serve(
        rest_routes("", lambda a: reply_for(slug := a.path.split("/")[-1]) | {"salePrice": sales.get(slug)})
    )
    for slug in ("milk-pan", "trivet"):
        genmap(*urls(shop, [slug]), curl=f"curl {shop.url}/api/products/{slug}")
        records, _, _ = crawl(cascade, urls(shop, ["milk-pan", "trivet"]))
        assert [(each["price"], each["regular_price"]) for each in records] == [(19.99, None), (9.5, 12.5)]


def test_units_that_nothing_settles_are_asked_for(cascade, serve, genmap):
    cents = {
        f"/api/products/{s}": reply_for(s) | {"price": round(p["price"] * 100)} for s, p in PRODUCTS.items()
    }
    shop = serve(rest_routes("") | cents)
    curl = f"curl {shop.url}/api/products/milk-pan"
    assert "--expect price=VALUE" in genmap(*urls(shop), curl=curl, status=1)[1]
    genmap(*urls(shop), "--expect", "price=19.99", "--field", "code", "--expect", "code=MP-1", curl=curl)
    records, _, _ = crawl(cascade, urls(shop))
    assert prices(records) == PRICES and records[2]["extra"] == {"code": "BO-3"}


def test_a_reply_that_contradicts_the_pages_is_refused(serve, genmap):
    net = {
        f"/api/products/{s}": reply_for(s) | {"price": round(p["price"] / 1.19, 2)}
        for s, p in PRODUCTS.items()
    }
    shop = serve(rest_routes() | net)
    request, said = genmap(*urls(shop), curl=f"curl {shop.url}/api/products/milk-pan", status=1)
    assert request is None and "19.99" in said


def test_a_price_endpoint_leaves_the_name_to_the_page(cascade, serve, genmap):
    routes = {}
    for slug, product in PRODUCTS.items():
        routes[f"/p/{slug}"] = re.sub("€[0-9.]+", "", full_page(product["name"], 0))
        routes[f"/price?product={slug}"] = {"product": slug, "price": f"{product['price']:.2f}"}
    shop = serve(routes)
    genmap(*urls(shop), "--expect", "name=Enamel Milk Pan", curl=f"curl '{shop.url}/price?product=milk-pan'")
    assert prices(crawl(cascade, urls(shop))[0]) == PRICES


def test_a_learned_request_keeps_to_its_section_and_to_the_urls_choices(cascade, serve, genmap):
    routes = {f"/api/1/items/{n}?page=1": {"id": n, "name": f"Jug {n}", "price": n + 0.5} for n in (1, 2)}
    pages = {"/item/1": shell(), "/category/2": shell(), "/de/item/2": shell()}
    shop = serve(routes | pages | {"/item/2?size=xl": full_page("Jug 2", 9)})
    request, _ = genmap(f"{shop.url}/item/1", curl=f"curl '{shop.url}/api/1/items/1?page=1'")
    assert request["url"] == "/api/1/items/${id}?page=1"
    paths = ["/item/2?utm_source=x", "/item/2?size=xl", "/category/2", "/de/item/2"]
    records, rejects, _ = crawl(cascade, [shop.url + path for path in paths])
    assert [each["price"] for each in records] == [2.5, 9] and len(rejects) == 2


def test_a_copied_request_to_another_site_needs_consent(serve, genmap):
    shop, other = serve(rest_routes("")), serve(rest_routes(""))
    curl = f"curl {other.url}/api/products/bowl"
    assert "--allow-host" in genmap(*urls(shop, ["bowl"]), curl=curl, status=1)[1] and other.log == []
    request, _ = genmap(*urls(shop, ["bowl"]), "--allow-host", other.url, "--expect", "price=1340", curl=curl)
    assert request["url"] == other.url + "/api/products/${handle}"


@pytest.mark.parametrize(
    ("path", "said"), [("/api/all", "nothing in it names the product"), ("/api/old/bowl", "401")]
)
def test_a_request_that_cannot_serve_says_why(serve, genmap, path, said):
    shop = serve(rest_routes("") | {"/api/all": [reply_for("bowl")], "/api/old/bowl": Reply({}, 401)})
    assert said in genmap(*urls(shop, ["bowl"]), curl=f"curl {shop.url}{path}", status=1)[1]


def test_a_command_on_standard_input_for_a_saved_page(cascade, serve, tmp_path):
    shop = serve(rest_routes(""))
    (tmp_path / "page.html").write_text(shell())
    page = ("page.html", "--url", *urls(shop, ["trivet"]), "--delay", "0", "--llm", "never")
    cascade("genmap", *page, "--curl", "-", stdin=f"curl {shop.url}/api/products/trivet")
    assert prices(crawl(cascade, urls(shop))[0]) == PRICES


def test_shells_alone_say_what_to_add(serve, genmap):
    assert "Add --render" in genmap(*urls(serve(rest_routes(""))), status=1)[1]


def test_learning_again_gives_the_same_map_and_keeps_hand_edits(serve, genmap, tmp_path):
    shop = serve(rest_routes(""))
    curl, path = f"curl {shop.url}/api/products/milk-pan", tmp_path / "maps" / f"{shop.host}.json"
    genmap(*urls(shop), curl=curl)
    path.write_text(edited := path.read_text().replace('"path": "sku"', '"path": "id"'))
    genmap(*urls(shop), curl=curl)
    assert path.read_text() == edited and '"path": "id"' in edited
