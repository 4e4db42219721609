from decimal import Decimal

from tests.files import json_lines
from tests.real_shops import opencart, woocommerce  # noqa: F401

# ruff: noqa: F811 (the fixtures)


def price(value):
    return None if value is None else Decimal(str(value))


def catalogue(cascade, tmp_path, shop, *options):
    before = shop.requests()
    cascade("catalog", shop.url, "--delay=0", "-o", "out.jsonl", *options)
    records = json_lines(tmp_path / "out.jsonl")
    urls = [outcome["url"] for outcome in (*records, *json_lines(tmp_path / "out.rejects.jsonl"))]
    assert sorted(urls) == sorted(row["url"] for row in shop.truth())
    return {record["url"]: record for record in records}, shop.requests() - before


def offers(product):
    articles = (product, *sorted(product["variants"], key=lambda variant: variant["sku"]))
    return [(price(article["price"]), price(article["regular_price"])) for article in articles]


def test_woocommerce_agrees_with_its_database_in_20_requests(cascade, tmp_path, woocommerce):
    records, requests = catalogue(cascade, tmp_path, woocommerce)
    assert requests <= 20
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
    assert {url: price(record["price"]) for url, record in records.items()} == {
        row["url"]: price(row["price"]) for row in woocommerce.truth()
    }


def test_opencart_gives_each_product_once_and_discover_finds_the_same(cascade, tmp_path, opencart):
    records, requests = catalogue(cascade, tmp_path, opencart)
    assert requests <= 80
    assert sorted(cascade("discover", opencart.url, "--delay=0").stdout.split()) == sorted(records)
