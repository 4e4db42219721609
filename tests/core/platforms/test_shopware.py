"""Shopware's tables of quantity tiers."""

import pytest

from tests.core.invented import json_ld, outcome_of, product_page, told

SIX = """<table class="product-block-prices-grid"><tr><th>Anzahl</th><th>Stückpreis</th></tr>
    <tr><th>Bis 9</th><td>4,50 €* <span class="list-price-price">5,00 €*</span></td><td>9,00 €* / kg</td></tr>
    <tr><th>Ab 10</th><td>3,10 €*</td><td>6,20 €* / kg</td></tr></table>
    <p class="delivery-information delivery-soldout">Zurzeit leider weg</p>"""
FIVE = """<table class="block-prices--table"><tr><td>bis 9</td><td>4,50 € *</td></tr>
    <tr><td>ab 10</td><td>3,10 € *</td></tr></table><span class="delivery--text-available">Sofort</span>"""


@pytest.mark.parametrize(
    ("tiers", "expected"), [(SIX, (4.5, 5, "out_of_stock")), (FIVE, (4.5, None, "in_stock"))], ids=["6", "5"]
)
def test_the_price_is_that_of_the_smallest_order(tiers, expected):
    offers = {"@type": "AggregateOffer", "lowPrice": 3.1, "priceCurrency": "EUR", "availability": "InStock"}
    record = outcome_of(product_page(tiers, head=json_ld(offers=offers), lang="de"))
    assert told(record, "price regular_price availability") == expected


@pytest.mark.parametrize(
    ("name", "state"), [("delivery-restock", "backorder"), ("delivery--text-not-available", "out_of_stock")]
)
def test_limited_availability_is_what_the_notice_is_named_for(name, state):
    link = '<link itemprop="availability" href="http://schema.org/LimitedAvailability">'
    page = product_page(f'<p class="price">74,90 €</p><div>{link}<p class="{name}">Hinweis</p></div>')
    assert outcome_of(page)["availability"] == state
