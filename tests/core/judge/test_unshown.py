"""A price that only the page's data gives, with no shown amount to bear it out."""

import json

import pytest

from tests.core.invented import NAME, URL, json_ld, outcome_of, product_page


def state(**fields):
    product = {"id": "991", "name": NAME, "currency": "USD", **fields}
    data = json.dumps({"props": {"pageProps": {"product": product}}})
    return f'<script id="__NEXT_DATA__" type="application/json">{data}</script>'


def offer(price, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "USD", **more}


def price_of(data, shown="", url=URL):
    return outcome_of(product_page(f"<div id=app>{shown}</div>", head=data), url).get("price")


@pytest.mark.parametrize(
    ("fields", "price"),
    [
        ({"price": 24.5, "specialPrice": 19.5}, 19.5),
        ({"price": 24.5, "specialPrice": 19.5, "specialToDate": "2020-01-01"}, 24.5),
        ({"price": 24.5, "salePrice": 19.5, "saleStartDate": "2099-01-01"}, 24.5),
        ({"price": 24.5, "discountPrice": 19.5}, 19.5),
        ({"price": 24.5, "discountPrice": 5.5}, None),
        ({"prices": [{"group": "trade", "price": 19.5}, {"group": "public", "price": 24.5}]}, None),
        ({"price": 24.5, "showPrice": False}, None),
        ({"price": {"integer": 24, "decimal": 50}}, None),
        ({"msrp": 31.5}, None),
    ],
)
def test_state(fields, price):
    assert price_of(state(**fields)) == price


def test_a_price_that_the_page_withholds():
    assert price_of(json_ld("24.50"), "Sold out") == 24.5
    assert price_of(json_ld("24.50"), "Log in to see prices") is None


def test_the_cheapest_offer_is_not_that_of_a_variant_that_the_data_lacks():
    data = json_ld(offers=[offer(24.5, url=f"{URL}?variant=1"), offer(31.5, url=f"{URL}?variant=2")])
    assert [price_of(data, url=f"{URL}?variant={number}") for number in (2, 9)] == [31.5, None]
