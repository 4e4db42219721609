"""The product that a Shopify theme embeds."""

import json

import pytest

from tests.core.invented import NAME, URL, outcome_of, shop_page, told

PLAN = {"selling_plan_id": 77, "price": 2700, "compare_at_price": 3000}


def variant(number, size, price, **more):
    own = {"id": number, "title": size, "option1": size, "sku": f"MP-{size}", "available": True}
    return own | {"price": price, "compare_at_price": None, "inventory_management": None} | more


VARIANTS = [
    variant(501, "S", 1000, available=False),
    variant(502, "M", 3000, barcode="4006381333931", selling_plan_allocations=[PLAN], inventory_quantity=0),
    variant(503, "L", 2000, compare_at_price=2500, inventory_management="shopify", inventory_quantity=4),
]


def page(variants=VARIANTS, shown=30, in_form=502):
    other = {"id": 8, "variants": [variant(900, "S", 500), variant(901, "M", 600)], "options": ["Size"]}
    products = [other, {"id": 9, "variants": variants, "images": [], "options": ["Size"]}]
    head = '<script>Shopify.currency = {"active":"CAD"};</script>'
    head += "".join(f'<script type="application/json">{json.dumps(product)}</script>' for product in products)
    form = f'<form action="/cart/add"><input type="hidden" name="id" value="{in_form}"><button>Add to cart</button>'
    return shop_page(f'<div><h1>{NAME}</h1><p class="price">${shown}.00</p>{form}</form></div>', head=head)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", (30, None, "in_stock", None, "MP-M", "4006381333931")),
        ("?variant=501", (10, None, "out_of_stock", None, "MP-S", None)),
        ("?variant=503", (20, 25, "in_stock", 4, "MP-L", None)),
        ("?variant=502&selling_plan=77", (27, 30, "in_stock", None, "MP-M", "4006381333931")),
    ],
)
def test_every_field_is_of_the_selected_variant(query, expected):
    record = outcome_of(page(), URL + query)
    assert told(record, "price regular_price availability stock_count sku gtin") == expected
    assert record["currency"] == "CAD"
    assert [variant["options"] for variant in record["variants"]] == [{"Size": size} for size in "SML"]


def test_a_product_sold_only_by_subscription_costs_its_plans_price():
    variants = [variant(502, "M", 3000, requires_selling_plan=True, selling_plan_allocations=[PLAN])]
    assert outcome_of(page(variants))["price"] == 27


@pytest.mark.parametrize("query", ["?variant=404", "?selling_plan=78", "?variant=503&selling_plan=77"])
def test_a_choice_that_the_state_does_not_price_is_for_review(query):
    reject = outcome_of(page(), URL + query)
    assert reject["status"] == "review" and "the URL selects" in reject["reason"]


def test_a_list_as_long_as_shopify_allows_is_said_to_be_cut():
    record = outcome_of(page([variant(502 + number, f"N{number}", 3000) for number in range(250)]))
    assert "variants: Shopify lists only the first 250" in record["_meta"]["warnings"]
