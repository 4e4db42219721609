"""Hand-written maps with a request, through `cascade crawl`."""

import itertools
import json

import pytest

from tests.api.shops import PRICES, crawl, full_page, needing, prices, reply_for, rest_routes, urls
from tests.loopback import Reply, is_paced

REQUEST = {
    "url": "/api/products/${handle}",
    "from_url": {"handle": "/p/([^/?]+)"},
    "echo": {"handle": "slug"},
}
FIELDS = {"name": {"blob": "api", "path": "name"}, "price": {"blob": "api", "path": "price"}}


@pytest.fixture
def write_map(tmp_path):
    def write(host, fields=FIELDS, **request):
        (tmp_path / "maps").mkdir(exist_ok=True)
        template = {"request": REQUEST | request, "fields": fields}
        (tmp_path / "maps" / f"{host}.json").write_text(json.dumps({"templates": [template]}))

    return write


def variable(server, name="TOKEN"):
    return f"CASCADE_SECRET_{server.host.replace('.', '_')}_{name}"


def test_the_reply_gives_the_record(cascade, serve, write_map):
    shop = serve(rest_routes())
    write_map(shop.host)
    records, _, _ = crawl(cascade, urls(shop), "--delay", "0.2")
    assert prices(records) == PRICES
    first = records[0]
    assert (first["source"], first["currency"], first["sku"]) == ("api", "EUR", "MP-1")
    assert (first["availability"], first["url"]) == ("in_stock", f"{shop.url}/p/milk-pan")
    assert first["_meta"]["fetched_at"]
    assert is_paced(shop.log, 0.2)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Reply({}, 401), "401"),
        (Reply({}, 403), "403"),
        (Reply({}, 404), "404"),
        ("<html>Sign in</html>", "HTML"),
        ({"errors": [{"message": "Unknown field"}], "data": None}, "Unknown field"),
        ({"slug": "jug", "name": "Jug", "price": 1}, "another product"),
    ],
)
def test_drift_falls_back_to_the_page_and_is_reported_once(cascade, serve, write_map, answer, said):
    shop = serve(rest_routes(guard=lambda asked: answer))
    write_map(shop.host)
    records, _, stderr = crawl(cascade, urls(shop) * 8)
    assert prices(records) == PRICES and len(records) == 24
    assert {each["source"] for each in records} == {"visible"}
    assert stderr.count("API did not serve") == 1 and said in stderr
    assert sum(path.startswith("/api/") for path in shop.paths) < 14


def test_a_renamed_price_is_drift_and_no_other_number_takes_its_place(cascade, serve, write_map):
    shop = serve(rest_routes("", lambda asked: {"slug": "bowl", "name": "Bowl", "listPrice": 9.5}))
    write_map(shop.host)
    _, rejects, _ = crawl(cascade, urls(shop, ["bowl"]), status=1)
    assert "no longer fits" in rejects[0]["reason"] and rejects[0]["record"] is None


def test_a_sold_out_product_may_have_no_price(cascade, serve, write_map):
    shop = serve(rest_routes("", lambda asked: reply_for("bowl") | {"price": None, "inStock": False}))
    write_map(shop.host)
    (record,), _, said = crawl(cascade, urls(shop, ["bowl"]))
    assert (record["price"], record["availability"], record["source"]) == (None, "out_of_stock", "api")
    assert "drift" not in said


def test_a_shell_whose_api_refuses_is_blocked(cascade, serve, write_map):
    shop = serve(rest_routes("", lambda asked: Reply({}, 403)))
    write_map(shop.host)
    assert crawl(cascade, urls(shop, ["bowl"]), status=1)[1][0]["status"] == "blocked"


def test_a_missing_product_or_another_kind_of_page_is_no_drift(cascade, serve, write_map):
    shop = serve(rest_routes() | {"/outlet/jug": full_page("Jug", 5)})
    write_map(shop.host)
    records, rejects, stderr = crawl(cascade, [*urls(shop, ["bowl", "nothing"]), f"{shop.url}/outlet/jug"])
    assert [each["source"] for each in records] == ["api", "visible"] and rejects[0]["status"] == "gone"
    assert "drift" not in stderr


def test_with_no_echo_one_reply_cannot_serve_two_products(cascade, serve, write_map):
    shop = serve(rest_routes(guard=lambda asked: reply_for("milk-pan")))
    write_map(shop.host, echo={})
    assert prices(crawl(cascade, urls(shop), "--per-host", "1")[0]) == PRICES


def test_robots_covers_the_endpoint(cascade, serve, write_map):
    shop = serve(rest_routes() | {"/robots.txt": "User-agent: *\nDisallow: /api/"})
    write_map(shop.host)
    assert prices(crawl(cascade, urls(shop))[0]) == PRICES
    assert not any(path.startswith("/api/") for path in shop.paths)


def test_a_body_is_filled_from_the_page_and_values_stay_text(cascade, serve, write_map):
    page = full_page("Jug", 5).replace("<main>", '<main data-id="7"><p class="maker">Marlow</p>')
    shop = serve({"/p/a%22b": page, "/graphql": {"data": {"id": 7, "name": "Jug", "price": 500}}})
    fields = {"price": {"blob": "api", "path": "data.price", "scale": 100}, "brand": ".maker"}
    body = {"query": '{ product(handle: "${handle}") }', "variables": {"id": "${id:number}"}}
    from_page = {"id": {"css": "main", "attr": "data-id"}}
    write_map(shop.host, fields, method="POST", url="/graphql", body=body, from_page=from_page, echo={})
    (record,), _, _ = crawl(cascade, [f"{shop.url}/p/a%22b"])
    assert (record["price"], record["source"], record["brand"]) == (5, "api", "Marlow")
    assert json.loads(shop.log[-1].body) == {"query": '{ product(handle: "a\\"b") }', "variables": {"id": 7}}
    assert shop.log[-1].headers["Content-Type"] == "application/json"


def test_the_urls_variant_is_followed(cascade, serve, write_map):
    variants = [{"id": 5001, "sku": "S", "price": 400}, {"id": 5002, "sku": "L", "price": 450}]
    shop = serve({"/api/products/jug": {"slug": "jug", "name": "Jug", "variants": variants}})
    write_map(shop.host, FIELDS | {"price": {"blob": "api", "path": "variants[0].price", "scale": 100}})
    records, _, _ = crawl(cascade, urls(shop, ["jug", "jug?variant=5002"]))
    assert [(each["price"], len(each["variants"])) for each in records] == [(4, 2), (4.5, 2)]
    assert records[1]["sku"] == "L"


@pytest.mark.parametrize("exported", ["tok-12345", "Bearer tok-12345\n"])
def test_a_secret_comes_from_the_hosts_variable(cascade, serve, write_map, exported):
    shop = serve(rest_routes("", needing("Authorization", "Bearer tok-12345")))
    write_map(shop.host, headers={"Authorization": f"Bearer ${{{variable(shop)}}}"})
    assert prices(crawl(cascade, urls(shop), env={variable(shop): exported})[0]) == PRICES
    assert f"{variable(shop)} is not set" in crawl(cascade, urls(shop), status=1)[1][0]["reason"]


def test_a_secret_that_the_server_quotes_is_not_shown(cascade, serve, write_map):
    shop = serve(rest_routes(guard=lambda asked: {"errors": [f"bad {asked.headers['X-Key']}"]}))
    write_map(shop.host, headers={"X-Key": f"${{{variable(shop)}}}"})
    records, _, stderr = crawl(cascade, urls(shop), "-v", env={variable(shop): "tok-12345"})
    assert "bad [secret]" in stderr and "tok-12345" not in stderr + json.dumps(records)


def test_a_secure_shops_secret_is_not_sent_in_the_clear(cascade, serve, write_map):
    shop = serve(rest_routes())
    write_map(
        shop.host, url=shop.url + "/api/products/${handle}", headers={"X-Key": f"${{{variable(shop)}}}"}
    )
    secure = urls(shop)[0].replace("http:", "https:")
    _, _, said = crawl(cascade, [secure], "--timeout", "1", env={variable(shop): "tok-12345"}, status=1)
    assert "without TLS" in said and not any(asked.headers["X-Key"] for asked in shop.log)


def test_an_api_that_recovers_is_used_again(cascade, serve, write_map):
    calls = itertools.count()
    shop = serve(rest_routes(guard=lambda asked: Reply({}, 401) if next(calls) < 6 else None))
    write_map(shop.host)
    records, _, _ = crawl(cascade, urls(shop) * 25, "--per-host", "1")
    assert [records[at]["source"] for at in (15, -1)] == ["visible", "api"]


def test_a_strangers_map_reads_no_other_variable(cascade, serve, write_map):
    shop = serve(rest_routes())
    write_map(shop.host, headers={"X-Key": "${CASCADE_SECRET_BANK_EXAMPLE_TOKEN}"})
    _, _, stderr = crawl(cascade, urls(shop), env={"CASCADE_SECRET_BANK_EXAMPLE_TOKEN": "private"})
    assert "but not CASCADE_SECRET_BANK" in stderr and not any(asked.headers["X-Key"] for asked in shop.log)
    write_map(shop.host, headers={"X-Key": "${HOME}"})
    assert "${HOME} is not in" in crawl(cascade, urls(shop), status=2)[2]
    write_map(shop.host, headers={"Cookie": "session=1"})
    assert "holds no secret" in crawl(cascade, urls(shop), status=2)[2]


def test_another_site_needs_consent_on_the_command_line(cascade, serve, write_map):
    shop, other = serve(rest_routes()), serve(rest_routes())
    write_map(shop.host, url=other.url + "/api/products/${handle}")
    host = other.url.removeprefix("http://")
    _, _, stderr = crawl(cascade, urls(shop), env={"CASCADE_ALLOW_HOST": host})
    assert f"--allow-host {host}" in stderr and other.log == []
    records, _, _ = crawl(cascade, urls(shop), "--allow-host", host, "-H", "X-Key: ours")
    assert {each["source"] for each in records} == {"api"}
    assert not any(asked.headers["X-Key"] for asked in other.log)


def test_a_subdomain_is_the_same_site(cascade, serve, write_map):
    port = (shop := serve(rest_routes())).server_port
    write_map(f"shop.localhost_{port}", url=f"http://api.shop.localhost:{port}/api/products/${{handle}}")
    assert crawl(cascade, [f"http://shop.localhost:{port}/p/bowl"])[0][0]["source"] == "api"
    assert f"api.shop.localhost:{port}" in [asked.headers["Host"] for asked in shop.log]


def test_a_saved_page_makes_no_request(cascade, serve, write_map, tmp_path):
    shop = serve(rest_routes())
    write_map(shop.host)
    (tmp_path / "jug.html").write_text(full_page("Jug", 5))
    records, _, _ = crawl(cascade, [json.dumps({"url": f"{shop.url}/p/jug", "file": "jug.html"})])
    assert prices(records) == {"Jug": 5} and shop.log == []
