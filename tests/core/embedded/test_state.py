"""The page's own product in an application's state, with no configured path."""

import pytest

from cascade_cli.core.maps.locate import read_locator
from tests.core.embedded.carriers import claims_in, script, state, values_in
from tests.core.invented import NAME, URL, outcome_of, page_of, product_page


def money(amount, key="amount"):
    return {key: amount, "currencyCode": "EUR"}


def cents(amount):
    return {"type": "centPrecision", "currencyCode": "EUR", "centAmount": amount, "fractionDigits": 2}


# Each is 19.99, down from 24.99, in the shape that a shop platform gives it.
PLATFORMS = {
    "Shopify theme": {"price": 1999, "compare_at_price": 2499, "price_min": 1999},
    "Shopify Storefront": {
        "priceRange": {"minVariantPrice": money("19.99")},
        "compareAtPriceRange": {"minVariantPrice": money("24.99")},
    },
    "Shopify edges": {
        "variants": {"edges": [{"node": {"priceV2": money("19.99"), "compareAtPriceV2": money("24.99")}}]}
    },
    "Magento GraphQL": {
        "price_range": {
            "minimum_price": {
                "regular_price": money(24.99, "value"),
                "final_price": money(19.99, "value"),
                "discount": {"amount_off": 5},
            }
        }
    },
    "Magento storage": {
        "price_info": {"final_price": 19.990001, "max_price": 19.990001, "regular_price": 24.9858}
    },
    "Magento REST": {"price": 24.99, "special_price": "19.9900"},
    "WooCommerce Store API": {
        "prices": {"price": "1999", "regular_price": "2499", "sale_price": "1999", "currency_minor_unit": 2}
    },
    "WooCommerce variation": {"display_price": 19.99, "display_regular_price": 24.99},
    "commercetools": {
        "masterVariant": {"prices": [{"value": cents(2499), "discounted": {"value": cents(1999)}}]},
        "variants": [],
    },
    "Salesforce": {"price": {"sales": {"value": 19.99, "formatted": "€19.99"}, "list": {"value": 24.99}}},
    "BigCommerce": {
        "prices": {
            "price": money(19.99, "value"),
            "salePrice": money(19.99, "value"),
            "retailPrice": money(24.99, "value"),
        }
    },
    "Saleor": {
        "variants": [
            {
                "pricing": {
                    "price": {"gross": money(19.99), "net": money(16.8)},
                    "priceUndiscounted": {"gross": money(24.99)},
                }
            }
        ]
    },
    "Shopware": {
        "calculatedPrice": {
            "unitPrice": 19.99,
            "totalPrice": 19.99,
            "quantity": 1,
            "listPrice": {"price": 24.99, "discount": -5},
        }
    },
    "Medusa": {"variants": [{"calculated_price": {"calculated_amount": 19.99, "original_amount": 24.99}}]},
    "PrestaShop": {
        "price": "19,99 €",
        "price_amount": 19.99,
        "price_tax_exc": 16.8,
        "price_without_reduction": 24.99,
    },
    "VTEX": {
        "items": [
            {
                "itemId": "7",
                "sellers": [
                    {"commertialOffer": {"Price": 19.99, "ListPrice": 24.99, "Installments": [{"Value": 2}]}}
                ],
            }
        ]
    },
    "Wix": {"price": 24.99, "comparePrice": 19.99, "discountedPrice": 19.99},
    "Squarespace": {
        "variants": [{"priceMoney": {"value": "24.99"}, "salePriceMoney": {"value": "19.99"}, "onSale": True}]
    },
    "typed prices": {
        "prices": [
            {"type": "regular", "value": 24.99},
            {"type": "member", "value": 15},
            {"type": "sale", "value": 19.99},
        ]
    },
    "a divisor": {"price": {"amount": 1999, "divisor": 100}, "wasPrice": {"amount": 2499, "divisor": 100}},
    "other charges": {
        "shippingPrice": 4,
        "pricePerUnit": 2,
        "unitPrice": 2.5,
        "memberPrice": 15,
        "price": 19.99,
        "oldPrice": 24.99,
    },
}
PAN = {"name": NAME, "price": 19.99}
LID = {"name": "Glass Lid", "slug": "glass-lid", "price": 5.5}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_platforms_price(platform):
    values = values_in(state({"product": {"name": NAME, **PLATFORMS[platform]}}))
    assert (values.get("price"), values.get("regular_price")) == (19.99, 24.99)


@pytest.mark.parametrize(
    "fields",
    [
        {"price": 24.99, "salePrice": 19.99, "onSale": False},
        {
            "variants": [
                {"priceMoney": {"value": "24.99"}, "salePriceMoney": {"value": "19.99"}, "onSale": False}
            ]
        },
        {"price": 24.99, "salePrice": 0},
        {"price": 24.99, "discount": 5, "discountAmount": 5, "priceDiscount": 5},
        {"price": 24.99, "tierPrices": [{"price": 15, "qty": 10}]},
        {"prices": [{"value": 15, "minQuantity": 10}, {"value": 24.99, "minQuantity": 1}]},
        {"price": {"vat": 3.99, "value": 24.99}},
        {"price": {"tax": {"amount": 3.99}, "amount": 24.99}},
        {"price": {"taxAmount": 3.99, "units": 2, "amount": 24.99}},
        {"basePrice": 2.5, "price": 24.99},
    ],
)
def test_a_lower_amount_that_is_not_asked_is_not_the_price(fields):
    price = claims_in(state({"product": {"name": NAME, **fields}}))["price"]
    assert (str(price.value), price.doubts) == ("24.99", ())


@pytest.mark.parametrize(
    ("data", "url"),
    [
        ({"cart": {"items": [PAN | {"price": 39.98}]}, "page": {"item": PAN}}, URL),
        ({"recommendations": [LID, PAN | {"price": 1.5}], "a": {"b": PAN}}, URL),
        ({"products": [LID, PAN, LID]}, URL),
        ({"products": [{"name": f"{NAME} Lid", "price": 5.5}, PAN]}, URL),
        ({"products": [PAN | {"slug": "milk-pan-red", "price": 21.5}, PAN | {"slug": "milk-pan"}]}, URL),
        ({"products": [LID, {"handle": "milk-pan", "price": 19.99}]}, URL),
        ({"products": [LID, {"name": "Enamel Milk Pan", "sku": "48151", "price": 19.99}]}, f"{URL}-48151"),
        ({"products": [LID, {"sku": "48151", "price": 19.99}]}, f"{URL}-48151"),
        ({"products": [LID, {"name": {"de-DE": NAME}, "price": 19.99}]}, URL),
        ({"pdp": {"details": {"name": NAME}, "price": {"value": 19.99}}, "other": LID}, URL),
    ],
)
def test_the_pages_own_product_is_found(data, url):
    price = claims_in(state(data), url=url)["price"]
    assert str(price.value) == "19.99"


@pytest.mark.parametrize(
    "data",
    [
        {"products": [LID, LID | {"name": "Oak Spoon", "slug": "spoon"}], "title": NAME},
        {"product": LID, "title": NAME},
        {"product": {"name": NAME, "sku": "A1", "related": [LID]}},
        {"product": {"name": NAME, "sku": "A1"}, "basket": {"price": 55.5}},
    ],
)
def test_no_other_products_price_stands_in(data):
    assert "price" not in values_in(state(data))


@pytest.mark.parametrize(
    ("fields", "shown", "price", "scale"),
    [
        ({"price": 1999}, "$19.99", 19.99, 100),
        ({"price": "1999"}, "19,99 €", 19.99, 100),
        ({"price": 1999}, "$1,999.00", 1999, None),
        ({"price": 1999, "formattedPrice": "$19.99"}, "", 19.99, 100),
        ({"priceInCents": 1999}, "", 19.99, 100),
        ({"price": 1999, "currency": "JPY"}, "", 1999, None),
        ({"price": 199900, "currency": "JPY", "compare_at_price": None}, "", 1999, 100),
        ({"price": {"minorUnits": 12500, "currency": "KWD"}}, "", 12.5, 1000),
    ],
)
def test_minor_units(fields, shown, price, scale):
    claim = claims_in(state({"product": {"name": NAME, **fields}}), shown=f"<p>{shown}</p>")["price"]
    assert (float(claim.value), claim.locator.scale, claim.doubts) == (price, scale, ())


def test_a_whole_number_that_nothing_explains_is_held_for_review():
    assert outcome_of(product_page(state({"product": {"name": NAME, "price": 1999}})))["status"] == "review"


def test_a_tiny_price_keeps_its_digits():
    assert values_in(state({"product": {"name": NAME, "price": 0.0125}}))["price"] == 0.0125


VARIANTS = [
    {"id": 4001, "option1": "S", "price": 1499, "available": False},
    {"id": 4002, "option1": "M", "price": 1999, "available": True},
    {"id": 4003, "option1": "L", "price": 2499, "available": True},
]


@pytest.mark.parametrize(
    ("query", "form", "price"),
    [("", "", 19.99), ("?variant=4001", "", 14.99), ("", '<input name="id" value="4003">', 24.99)],
)
def test_the_selected_variant(query, form, price):
    html = state({"product": {"title": NAME, "options": ["Size"], "price": 1499, "variants": VARIANTS}})
    values = values_in(html + form, url=URL + query)
    assert values["price"] == price
    assert [(each["options"]["Size"], each["price"]) for each in values["variants"]] == [
        ("S", 14.99),
        ("M", 19.99),
        ("L", 24.99),
    ]


def test_a_locator_from_one_page_reads_the_next():
    def page(key, place, price):
        products = [LID] * place + [PAN | {"price": price}]
        return product_page(state({"byId": {"10": LID, key: {"results": products}}}))

    locator = claims_in("", page=page("4815", 0, 19.99))["price"].locator
    assert str(read_locator(page_of(page("1623", 2, 31.5)), "price", locator).claim.value) == "31.5"


@pytest.mark.parametrize(
    ("heading", "source"),
    [
        ("Crème Brûlée Dish", r'"Cr\u00e8me Br\u00fbl\u00e9e Dish"'),
        ("琺瑯の鍋", r'"\u743a\u746f\u306e\u934b"'),
        ("Cook's Pan & Lid", r'"Cook\u0027s Pan \u0026 Lid"'),
        ("ENAMEL PAN", '"Enamel Pan"'),
        ("Marlow Enamel Pan", '"Enamel Pan"'),
    ],
)
def test_state_is_read_however_it_spells_the_heading(heading, source):
    html = f"<title>Fern</title><h1>{heading}</h1>" + script(f"s={{product:{{name:{source},price:19.99}}}}")
    assert values_in("", page=html, url="https://shop.example/p/1")["price"] == 19.99
