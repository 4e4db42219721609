"""Crawls of six real shops, held against their databases."""

import json
from decimal import Decimal

import pytest

from tests.api.shops import crawl
from tests.real_shops import amount, is_priced_as, opencart, started, woocommerce  # noqa: F401

VAT = Decimal("1.2")


def expected_offers(products):
    """By URL. A default variant gives the stock, where the database has that of the product as a whole."""
    offers = {}
    for product in products:
        priced = [variant for variant in product["variants"] if variant["price"] == product["price"]]
        states = {product["availability"], *(variant["availability"] for variant in priced)}
        offers[product["url"]] = product | {"states": states}
        for variant in product["variants"]:
            offers[variant["url"]] = variant | {"states": {variant["availability"]}, "variants": []}
    return offers


def is_priced_right(found, true, *, is_net):
    if found["price"] is None or true["price"] is None:
        return found["price"] is true["price"]
    price = Decimal(true["price"])
    return Decimal(str(found["price"])) == (round(price / VAT, 2) if is_net else price)


def faults(cascade, shop):
    """The URLs whose record is missing, or differs from the database; and the records."""
    offers = expected_offers(shop.truth())
    records, rejects, _ = crawl(cascade, offers, timeout=600)
    wrong = [(reject["url"], reject["reason"]) for reject in rejects]
    for record in records:
        true, is_net = offers[record["url"]], record["tax_included"] is False
        listed = {variant["sku"]: variant for variant in record["variants"]}
        is_right = (
            is_priced_right(record, true, is_net=is_net)
            and (
                record["price"] is None
                or (record["availability"] in true["states"] and record["currency"] == "GBP")
            )
            and ("options" not in true or record["sku"] == true["sku"])
            and all(
                (own := listed.get(variant["sku"]))
                and is_priced_right(own, variant, is_net=is_net)
                and (own["availability"], own["options"]) == (variant["availability"], variant["options"])
                for variant in true["variants"]
            )
        )
        wrong += [] if is_right else [(record["url"], record["price"], record["availability"])]
    assert len(records) + len(rejects) == len(offers) > 370
    return wrong, records


def learn_api(cascade, shop, tmp_path):
    cascade(
        "genmap",
        *(f"{shop.url}product/{slug}/" for slug in ("belt", "polo")),
        "--delay",
        "0",
        "--llm",
        "never",
    )
    (path,) = (tmp_path / "maps").glob("*[0-9].json")
    assert any("request" in template for template in json.loads(path.read_text())["templates"])


@pytest.mark.parametrize("change", [None, "theme"])
def test_woocommerce_with_no_map(cascade, woocommerce, change):  # noqa: F811
    if change:
        woocommerce.run(change)
    assert faults(cascade, woocommerce)[0] == []


def test_woocommerce_by_its_api_through_every_change(cascade, woocommerce, tmp_path):  # noqa: F811
    learn_api(cascade, woocommerce, tmp_path)
    for change in (None, "tuesday", "theme", "net"):
        if change:
            woocommerce.run(change)
        wrong, records = faults(cascade, woocommerce)
        assert wrong == [], change
        assert sum(record["source"] == "api" for record in records) > 190, change


@pytest.mark.parametrize("changes", ["tuesday net", "tuesday net theme"])
def test_woocommerce_with_prices_before_tax(cascade, woocommerce, changes):  # noqa: F811
    for change in changes.split():
        woocommerce.run(change)
    assert faults(cascade, woocommerce)[0] == []


def test_opencart(cascade, opencart):  # noqa: F811
    products = {product["url"]: product for product in opencart.truth()}
    records, rejects, _ = crawl(cascade, products)
    assert all(
        Decimal(str(record["price"])) == Decimal(products[record["url"]]["price"]) for record in records
    )
    assert [(reject["status"], "surcharge" in reject["reason"]) for reject in rejects] == [
        ("review", True)
    ] * 2
    for record in records + [reject["record"] for reject in rejects]:
        on_offer = [
            row for row in products[record["url"]]["variants"] if row["availability"] != "out_of_stock"
        ]
        assert [variant["options"] for variant in record["variants"]] == [row["options"] for row in on_offer]
        assert record["name"] == "Product 8" or "/image/cache/catalog/demo/" in record["image"]  # it has none


@pytest.mark.parametrize(
    ("name", "share_priced"), [("oscar", 0.65), ("prestashop", 0.95), ("zencart", 0.2), ("magento", 0.95)]
)
def test_no_price_and_no_variant_s_price_is_wrong(cascade, tmp_path, name, share_priced):
    """Oscar links to no sold-out variant, and Zen Cart's pages leave most variants' prices open."""

    def choices(variant):
        return frozenset(" ".join(value.casefold().split()) for value in variant["options"].values())

    with started(name, tmp_path / name) as shop:
        products = {product["url"]: product for product in shop.truth()}
        records, rejects, _ = crawl(cascade, products, "--follow-variants", timeout=600)
    assert len(records) + len(rejects) == len(products) and len(rejects) <= 2
    pairs = []
    for record in records:
        assert is_priced_as(record, products[record["url"]])
        listed = {
            key: each["price"] for each in record["variants"] for key in (choices(each), each["url"]) if key
        }
        for true in products[record["url"]]["variants"]:
            pairs.append(
                (amount(listed.get(choices(true), listed.get(true.get("url")))), amount(true["price"]))
            )
    priced = [(found, true) for found, true in pairs if found is not None]
    assert all(found == true for found, true in priced) and len(priced) >= share_priced * len(pairs)
