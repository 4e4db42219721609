"""Variants from the page's own controls, and the controls that choose something else."""

import json

import pytest

from tests.core.invented import NAME, outcome_of, product_page

PRICE = '<p class="price">$24.50</p>'


def select(label, *options):
    return f"<label>{label}</label><select>{''.join(f'<option>{each}</option>' for each in options)}</select>"


def listed(controls, **options):
    variants = outcome_of(product_page(PRICE + controls, **options))["variants"]
    return [(each["options"], each["price"], each["availability"]) for each in variants]


def test_a_caption_holds_the_option_its_price_and_its_stock():
    controls = select("Size", "Choose one", "1 l - $24.50", "2 l - $34.50 - Sold out", "3 l (+ $20.00)")
    assert listed(controls) == [
        ({"Size": "1 l"}, 24.5, "in_stock"),
        ({"Size": "2 l"}, 34.5, "out_of_stock"),
        ({"Size": "3 l"}, None, "in_stock"),
    ]


def test_a_caption_may_name_its_option():
    controls = select("Size", "Colour: Red - In stock", "Colour: Blue - In stock")
    assert listed(controls) == [({"Colour": "Red"}, None, "in_stock"), ({"Colour": "Blue"}, None, "in_stock")]


@pytest.mark.parametrize(
    "swatch",
    [
        '<input type=radio name=c value="{0}"><label></label>',
        "<input type=radio name=c value=45{1}><label title={0}></label>",
        "<label><input type=radio name=c value=45{1}><i>{0}</i><b>{0}</b></label>",
    ],
)
def test_swatches_say_nothing_of_stock(swatch):
    controls = "<p>Colour</p>" + swatch.format("Red", 1) + swatch.format("Blue", 2)
    assert listed(controls) == [({"Colour": "Red"}, None, None), ({"Colour": "Blue"}, None, None)]


@pytest.mark.parametrize(
    "controls",
    [
        select("Quantity", "1", "2"),
        select("Size", "1", "2", "3", "4", "5", "6"),
        select("Purchase type", "One-time purchase", "Subscribe and save"),
        select("Size", "One size"),
    ],
)
def test_other_choices_are_no_variants(controls):
    assert listed(controls) == []


@pytest.mark.parametrize(
    "row",
    [
        "<p>Size <button>Size guide</button></p><p><button>S</button><button disabled>M</button></p>",
        "<p>Size:</p><ul><li><button><b>S</b></button></li><li><button disabled>M</button></li></ul>",
        "<p role=radiogroup aria-label=Size><i role=radio>S</i><i role=radio aria-disabled=true>M</i></p>",
    ],
)
def test_a_row_of_buttons_is_a_choice(row):
    assert listed(row) == [({"Size": "S"}, None, "in_stock"), ({"Size": "M"}, None, "out_of_stock")]


@pytest.mark.parametrize(
    "row",
    [
        "<p><button>Share</button><button>Compare</button></p>",
        "<p>Size: M</p><p><button>Size guide</button><button>Find my size</button></p>",
        "<p>Colour: Red</p><p><button>-</button><input value=1><button>+</button></p>",
        "<p>Material</p><p><button aria-expanded=false>Care</button><button aria-expanded=false>Returns</button></p>",
    ],
)
def test_other_buttons_are_no_variants(row):
    assert listed(row) == []


def test_a_filter_below_the_offer_is_no_variant():
    assert listed("", below="<h2>Opinions</h2>" + select("Type", "Positive", "Negative")) == []


def test_one_sold_out_size_leaves_the_product_in_stock():
    sizes = [
        {"@type": "Product", "sku": sku, "size": size, "offers": {"price": price, "availability": stock}}
        for sku, size, price, stock in [
            ("P1", "1 l", "19.50", "OutOfStock"),
            ("P2", "2 l", "24.50", "InStock"),
        ]
    ]
    group = json.dumps({"@type": "ProductGroup", "name": NAME, "hasVariant": sizes})
    record = outcome_of(product_page(PRICE, head=f'<script type="application/ld+json">{group}</script>'))
    assert (record["price"], record["availability"]) == (24.5, "in_stock")
    assert [(each["sku"], each["price"], each["availability"]) for each in record["variants"]] == [
        ("P1", 19.5, "out_of_stock"),
        ("P2", 24.5, "in_stock"),
    ]
