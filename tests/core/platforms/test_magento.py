"""Magento's configurable products."""

import json

import pytest

from tests.core.invented import NAME, URL, outcome_of, product_page, shop_page, told


def config(product="7", **more):
    def attribute(number, code, *options):
        listed = [{"id": option, "label": label, "products": ids} for option, label, ids in options]
        return {"id": number, "code": code, "label": code.title(), "options": listed}

    prices = {"1": (12, 12), "2": (36, 48), "3": (24, 24)}
    return {
        "productId": product,
        "attributes": {
            "93": attribute("93", "colour", ("5", "Red", ["2"]), ("6", "Blue", ["3"])),
            "144": attribute("144", "size", ("8", "S", ["3"]), ("9", "L", ["2"])),
        },
        "index": {"1": {"93": "5", "144": "8"}, "2": {"93": "5", "144": "9"}, "3": {"93": "6", "144": "8"}},
        "optionPrices": {
            child: {
                "finalPrice": {"amount": now},
                "oldPrice": {"amount": was},
                "basePrice": {"amount": now / 1.2},
            }
            for child, (now, was) in prices.items()
        },
        "sku": {child: f"MP-{child}" for child in prices},
    } | more


def page(**more):
    other = config("8", optionPrices={"2": {"finalPrice": {"amount": 5}}})
    scripts = "".join(
        f'<script type="text/x-magento-init">{json.dumps({"*": {"swatches": {"jsonConfig": own}}})}</script>'
        for own in (other, config(**more))
    )
    form = '<form><input type="hidden" name="product" value="7"><button>Add to Cart</button></form>'
    return shop_page(f'<div><h1>{NAME}</h1><p class="price">As low as €0.00</p>{form}</div>{scripts}')


@pytest.mark.parametrize(
    ("choice", "more", "expected"),
    [
        ("", {}, (24, None, "in_stock", "MP-3")),
        ("#93=5&144=9", {}, (36, 48, "in_stock", "MP-2")),
        ("?colour=5&size=8", {}, (12, None, "out_of_stock", "MP-1")),
        ("?colour=red", {}, (36, 48, "in_stock", "MP-2")),
        ("", {"defaultValues": {"93": "5", "144": "9"}}, (36, 48, "in_stock", "MP-2")),
        ("#93=6", {"salable": {"93": {"5": ["2"]}}}, (24, None, "out_of_stock", "MP-3")),
    ],
)
def test_every_field_is_of_the_selected_product(choice, more, expected):
    record = outcome_of(page(**more), URL + choice)
    assert told(record, "price regular_price availability sku") == expected
    assert record["tax_included"] is True
    assert told(record["variants"][1], "options url") == (
        {"Colour": "Red", "Size": "L"},
        f"{URL}{choice.partition('#')[0]}#93=5&144=9",
    )


def test_a_pair_of_options_that_no_product_has_is_for_review():
    assert outcome_of(page(), f"{URL}#93=6&144=9")["status"] == "review"


def test_an_option_that_no_config_prices_is_for_review():
    offer = '<p class="price">€12.00</p><select name="super_attribute[93]"></select>'
    assert outcome_of(product_page(offer))["price"] == 12
    assert outcome_of(product_page(offer), f"{URL}#93=6")["status"] == "review"


def bundle(low, low_before):
    def amount(value, kind=""):
        return f'<span data-price-amount="{value}" data-price-type="{kind}">{value},00 €</span>'

    def end(name, value, before, kind):
        return f'<p class="price-{name}">{amount(value, kind)} <span class="old-price">{amount(before)}</span></p>'

    ends = end("from", low, low_before, "minPrice") + end("to", 77, 88, "maxPrice")
    return shop_page(
        f'<div class="product-info-main"><h1>{NAME}</h1>{ends}<button>Add to cart</button></div>'
    )


@pytest.mark.parametrize(("low", "before", "expected"), [(61, 70, (61, 70)), (0, 0, (None, None))])
def test_a_bundle_costs_the_low_end_of_its_range(low, before, expected):
    assert told(outcome_of(bundle(low, before)), "price regular_price") == expected


def test_a_category_is_no_product_whatever_it_shows():
    page = product_page('<p class="price">$20.00</p>').replace(
        "<body>", '<body class="catalog-category-view">'
    )
    assert outcome_of(page)["status"] == "not_product"


def test_a_group_costs_what_its_cheapest_member_does():
    rows = "".join(
        f'<tr><td>Strap <span data-price-amount="{price}" data-price-type="finalPrice">${price}</span></td></tr>'
        for price in ("18.40", "15.16")
    )
    head = '<meta property="product:price:amount" content="14">'
    assert (
        outcome_of(product_page(f'<table id="super-product-table">{rows}</table>', head=head))["price"]
        == 15.16
    )


@pytest.mark.parametrize("shown", ["€36.00", "€24.00 – €36.00</p><p>€36.00"])
def test_the_variant_that_the_page_shows_beats_the_cheapest(shown):
    record = outcome_of(page().replace("As low as €0.00", shown))
    assert told(record, "price regular_price sku") == (36, 48, "MP-2")
