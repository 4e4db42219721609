"""PrestaShop's combinations."""

import html
import json

import pytest

from tests.core.invented import NAME, URL, json_ld, outcome_of, product_page, shop_page, told

SELECT = """<fieldset><label>Taille :</label><select name="{}"><option value="4" selected>S</option>
    <option value="5">L</option></select></fieldset>"""


def old_page(cut=None, own_cut=None, price=60, variables="var taxRate = 20;"):
    combinations = {
        "21": {
            "attributes_values": {"1": "S"},
            "attributes": [4],
            "price": 5,
            "quantity": 8,
            "reference": "MP-S",
        },
        "22": {
            "attributes_values": {"1": "L"},
            "attributes": [5],
            "price": 30,
            "quantity": 0,
            "reference": "MP-L",
        },
    }
    combinations["21"]["specific_price"], combinations["22"]["specific_price"] = cut, own_cut or cut
    script = f"""<script>var combinations = {json.dumps(combinations)}; var productPrice = {price};
        var productPriceWithoutReduction = 60; var allowBuyWhenOutOfStock = false; {variables}
        var attributesCombinations = [{{"id_attribute": "5", "attribute": "l", "group": "taille"}}];</script>"""
    return product_page(
        f'<p class="price">{price},00 €</p>{SELECT.format("group_1")}', below=script, lang="fr"
    )


def new_page(**more):
    product = {"id_product_attribute": 21, "price_amount": 54, "price_tax_exc": 45, "rate": 20, "quantity": 3}
    product |= {"price_without_reduction": 59.99996, "has_discount": True, "reference": "MP"}
    product["attributes"] = {"1": {"id_attribute": "4", "reference": "MP-S", "ean13": "4006381333931"}}
    details = f'<div id="product-details" data-product="{html.escape(json.dumps(product | more))}"></div>'
    return product_page(f'<p class="price">54,00 €</p>{SELECT.format("group[1]")}', below=details, lang="fr")


TENTH_OFF = {"price": -1, "reduction": "0.100000", "reduction_type": "percentage"}


@pytest.mark.parametrize(
    ("page", "fragment", "expected"),
    [
        (old_page(), "", (60, None, "in_stock", "MP-S")),
        (old_page(), "#/5-taille-l", (90, None, "out_of_stock", "MP-L")),
        (old_page(), "#/taille-l", (90, None, "out_of_stock", "MP-L")),
        (old_page(TENTH_OFF, price=54), "#/5-taille-l", (81, 90, "out_of_stock", "MP-L")),
        (new_page(), "", (54, 60, "in_stock", "MP-S")),
        (new_page(), "#/4-taille-s", (54, 60, "in_stock", "MP-S")),
    ],
    ids=range(6),
)
def test_every_field_is_of_the_selected_combination(page, fragment, expected):
    record = outcome_of(page, URL + fragment)
    assert told(record, "price regular_price availability sku") == expected
    assert record["tax_included"] is True


@pytest.mark.parametrize(
    "page", [new_page(), old_page(own_cut=TENTH_OFF), old_page(variables="")], ids=range(3)
)
def test_a_combination_that_cannot_be_priced_is_for_review(page):
    reject = outcome_of(page, f"{URL}#/5-taille-l")
    assert reject["status"] == "review" and "the URL selects" in reject["reason"]


def test_a_product_that_cannot_be_ordered_is_out_of_stock_in_any_language():
    offer = """<p class="price">19,00 €</p><button data-button-action="add-to-cart" disabled>Add to cart</button>
        <span id="product-availability"><i class="product-unavailable"></i> Ni ellir ei archebu</span>"""
    head = json_ld(offers={"price": 19, "priceCurrency": "EUR", "availability": "InStock"})
    record = outcome_of(shop_page(f"<div><h1>{NAME}</h1>{offer}</div>", head=head))
    assert told(record, "price availability") == (19, "out_of_stock")


def test_a_price_that_the_shop_hides_is_not_given():
    page = new_page(show_price="0").replace("54,00 €", "")
    assert told(outcome_of(page), "name price") == (NAME, None)


def test_stock_below_the_least_order_is_none():
    assert outcome_of(new_page(minimal_quantity=6))["availability"] == "out_of_stock"
