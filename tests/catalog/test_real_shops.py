import json

import pytest

from tests.files import json_lines
from tests.real_shops import amount, is_priced_as, opencart, product_key, started, woocommerce  # noqa: F401

# ruff: noqa: F811 (the fixtures)


def catalogue(cascade, tmp_path, shop, *options):
    before = shop.requests()
    cascade("catalog", shop.url, "--delay=0", "-o", "out.jsonl", *options)
    records = json_lines(tmp_path / "out.jsonl")
    urls = [outcome["url"] for outcome in (*records, *json_lines(tmp_path / "out.rejects.jsonl"))]
    assert sorted(urls) == sorted(row["url"] for row in shop.truth())
    return {record["url"]: record for record in records}, shop.requests() - before


def offers(product):
    articles = (product, *sorted(product["variants"], key=lambda variant: variant["sku"]))
    return [(amount(article["price"]), amount(article["regular_price"])) for article in articles]


def test_woocommerce_agrees_with_its_database_in_30_requests(cascade, tmp_path, woocommerce):
    records, requests = catalogue(cascade, tmp_path, woocommerce)
    assert requests <= 30
    assert {url: offers(record) for url, record in records.items()} == {
        row["url"]: offers(row) for row in woocommerce.truth()
    }


def test_woocommerce_gives_the_same_prices_with_its_api_closed(cascade, tmp_path, woocommerce):
    robots = woocommerce.folder / "site" / "robots.txt"
    robots.write_text(f"User-agent: *\nDisallow: /wp-json/\nSitemap: {woocommerce.url}wp-sitemap.xml\n")
    try:
        records, _ = catalogue(cascade, tmp_path, woocommerce)
    finally:
        robots.unlink()
    assert "api" not in {record["source"] for record in records.values()}
    assert {url: amount(record["price"]) for url, record in records.items()} == {
        row["url"]: amount(row["price"]) for row in woocommerce.truth()
    }


def test_discover_finds_what_catalog_does(cascade, opencart):
    assert sorted(cascade("discover", opencart.url, "--delay=0").stdout.split()) == sorted(
        row["url"] for row in opencart.truth()
    )


@pytest.mark.parametrize(
    ("name", "most_requests"),
    [("oscar", 60), ("opencart", 80), ("magento", 150), ("prestashop", 180), ("zencart", 240)],
)
def test_each_product_comes_once_at_its_price(cascade, tmp_path, name, most_requests):
    with started(name, tmp_path / name) as shop:
        done = cascade("catalog", shop.url, "--delay=0", "-o", "out.jsonl", "--summary=-")
        truth, requests = {product_key(row): row for row in shop.truth()}, shop.requests()
    records, held = json_lines(tmp_path / "out.jsonl"), json_lines(tmp_path / "out.rejects.jsonl")
    assert sorted(map(product_key, (*records, *held))) == sorted(truth)
    for record in records:
        assert is_priced_as(record, truth[product_key(record)])
    assert len(held) <= max(2, 0.07 * len(truth))
    assert requests <= most_requests and json.loads(done.stdout)["complete"]


@pytest.mark.parametrize("name", ["woocommerce", "oscar", "opencart", "magento", "prestashop", "zencart"])
def test_probe_names_the_platform_in_8_requests(cascade, tmp_path, name):
    with started(name, tmp_path / name) as shop:
        done = cascade("probe", shop.truth()[0]["url"], "--json", "--delay=0")
        assert (json.loads(done.stdout)["site"]["platform"], shop.requests() <= 8) == (name, True)
