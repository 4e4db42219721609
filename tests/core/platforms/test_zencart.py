"""Zen Cart's block of prices, and its attributes."""

import pytest

from cascade_cli import Record, extract_listing
from tests.core.invented import BUTTON, outcome_of, shop_page, told
from tests.core.test_listing import PLAIN, SITE, cards

FREE, CALL = (f'<img src="includes/templates/a/images/{name}.png">' for name in ("free", "call_for_prices"))


def amounts(**by_class):
    return "<br>".join(f'<span class="{name}">{amount}</span>' for name, amount in by_class.items())


def page(prices, *groups, name="Moss Pan"):
    selects = (
        f'<div><h4 class="optionName">Trait {number}</h4><select name="id[{number}]">'
        + "".join(
            f'<option value="{at}" {"selected" * caption.startswith("!")}>{caption.lstrip("!")}</option>'
            for at, caption in enumerate(group, 1)
        )
        + "</select></div>"
        for number, group in enumerate(groups, 1)
    )
    details = '<ul id="productDetailsList"><li>Model: MP-1</li></ul>'
    offer = f'<h2 id="productPrices">{prices}</h2>{"".join(selects)}{BUTTON}'
    return shop_page(f"<div><h1>{name}</h1>{details}{offer}</div>", title=name)


SUPERSEDED = amounts(normalprice="$50.00", productSpecialPriceSale="$30.00", productSalePrice="Sale: $40.00")


@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        (SUPERSEDED, (40, 50)),
        (amounts(normalprice="$50.00", productSpecialPrice="$30.00"), (30, 50)),
        (amounts(normalprice="$50.00", productSpecialPrice="<s>$30.00</s>") + FREE, (0, 50)),
        (amounts(productFreePrice="<s>$50.00</s>"), (0, 50)),
        (FREE, (0, None)),
        (amounts(normalprice="$50.00", productSpecialPrice="$30.00") + CALL, (None, None)),
        (amounts(productBasePrice="$50.00") + "<br>Call for Price", (None, None)),
    ],
)
def test_the_price_to_pay(prices, expected):
    assert told(outcome_of(page(prices)), "price regular_price sku") == (*expected, "MP-1")


def test_an_amount_in_the_name_is_no_former_price():
    record = outcome_of(page(amounts(productBasePrice="$90.00"), name="Moss Pan was $120"))
    assert told(record, "price regular_price") == (90, None)


@pytest.mark.parametrize(
    ("shown", "groups", "price", "variants"),
    [
        (
            "19.99",
            [["S", "L ( +$2.50 ) (+1 lbs)"], ["Red", "Gold ( +$5.00 )"]],
            19.99,
            [19.99, 24.99, 22.49, 27.49],
        ),
        ("19.99", [["Select one", "S", "!L ( +$2.50 )"]], 22.49, [19.99, 22.49]),
        ("19.99", [["S ( -$2.00 )", "L *$5.00"]], 17.99, [17.99, 19.99]),
        ("20.00", [["S ( $20.00 )", "L ( $26.00 )"]], 20, [20, 26]),
        ("10.00", [["S ( +$30.00 )", "L ( +$45.00 )"]], 40, [40, 55]),
        ("24.08", [["S", "L ( +$4.81 )"]], 24.08, [24.08, None]),  # the cart may round the sum to 28.88
        ("20.00", [["S ( +$5.00 )", "L ( +$9.00 )"]], 20, [None, None]),  # the 20 may include the 5
    ],
)
def test_variants_are_priced_only_where_the_page_settles_the_sum(shown, groups, price, variants):
    record = outcome_of(page(f"Starting at: {amounts(productBasePrice=f'${shown}')}", *groups))
    assert (record["price"], [variant["price"] for variant in record["variants"]]) == (price, variants)
    assert {variant["options"]["Trait 1"] for variant in record["variants"]} == {"S", "L"}
    assert any("surcharge" in each for each in record["_meta"]["warnings"]) == (not any(variants))


def test_tiles_have_the_same_block():
    free = amounts(normalprice="$50.00", productSpecialPrice="<s>$30.00</s>")
    html = cards(SUPERSEDED, free, amounts(productBasePrice="$50.00") + CALL, *PLAIN)
    sale, *others = extract_listing(html, url=f"{SITE}/category/pans")[:3]
    assert (sale.price, sale.regular_price) == (40, 50)
    assert not any(isinstance(outcome, Record) for outcome in others)


def test_a_theme_may_rename_the_block():
    form = '<form name="cart_quantity"><input type="hidden" name="products_id" value="4"><h2>'
    html = page(SUPERSEDED).replace('<h2 id="productPrices">', form)
    assert told(outcome_of(html), "price regular_price") == (40, 50)


def test_an_older_version_gives_a_plain_price_no_class():
    record = outcome_of(page("$20.00", ["S", "L ( +$2.00 )"]))
    assert [variant["price"] for variant in record["variants"]] == [20, 22]
