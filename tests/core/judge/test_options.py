"""Variants that only the page's own controls give, and the one that a URL selects among them."""

import pytest

from tests.core.invented import URL, outcome_of, product_page, told

PRICE = '<p class="price">$20.00</p>'
LINKS = """<div><a href="?pack=1"><b>Single</b><span>$20.00</span></a>
    <a href="?pack=2"><b>Twin</b><s>$40.00</s><span>$36.00</span><span>($18.00 / kg)</span></a>
    <a href="?pack=3"><b>Triple</b><span>$51.00</span><span>Sold out</span></a></div>"""
TILES = """<p>Size:</p><div><button data-value="s" aria-pressed="true"><b>Small</b><p>$20.00</p></button>
    <button data-value="l" aria-pressed="false"><b>Large</b><p>$36.00</p></button></div>"""
SELECT = """<label>Size</label><select name="size"><option value="s">Small</option>
    <option value="m" disabled>Medium</option><option value="l">Large (+$5.00)</option></select>"""
SIBLINGS = '<p>Colour:</p><div><a href="/milk-pan">Cream</a><a href="/milk-pan-red">Red</a></div>'


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        (TILES, [({"Size": "Small"}, 20, None), ({"Size": "Large"}, 36, None)]),
        (SIBLINGS, [({"Colour": "Cream"}, None, URL), ({"Colour": "Red"}, None, f"{URL}-red")]),
        (
            LINKS,
            [
                ({"Variant": caption}, price, f"{URL}?pack={number}")
                for number, (caption, price) in enumerate([("Single", 20), ("Twin", 36), ("Triple", 51)], 1)
            ],
        ),
        ('<p>Colour: Red</p><div><a href="/share/a">Mail</a><a href="/share/b">Print</a></div>', []),
        ('<p>Size: L</p><div><a href="#">Add to wish list</a><a href="#">Compare this product</a></div>', []),
    ],
    ids=["tiles", "other pages", "this page", "sharing", "actions"],
)
def test_tiles_and_links_are_variants(controls, expected):
    record = outcome_of(product_page(PRICE + controls))
    assert record["price"] == 20
    assert [told(variant, "options price url") for variant in record["variants"]] == expected


@pytest.mark.parametrize(
    ("controls", "choice", "expected"),
    [
        (LINKS, "?pack=2", (36, 40, "in_stock")),
        (LINKS, "?pack=3&utm_source=mail", (51, None, "out_of_stock")),
        (TILES, "#size=l", (36, None, "in_stock")),
        (TILES, "?size=Large", (36, None, "in_stock")),
        (SELECT, "?size=m", (20, None, "out_of_stock")),
        (SELECT, "?size=s", (20, None, "in_stock")),
    ],
    ids=range(6),
)
def test_the_url_selects_a_control_though_the_page_opens_on_another(controls, choice, expected):
    record = outcome_of(product_page(PRICE + controls), URL + choice)
    assert told(record, "price regular_price availability") == expected


def test_a_selected_surcharge_is_for_review():
    reject = outcome_of(product_page(PRICE + SELECT), f"{URL}?size=l")
    assert reject["status"] == "review" and "surcharge" in reject["reason"]


def test_a_notice_that_every_label_holds_counts_only_for_a_disabled_control():
    radio = '<input type="radio" name="Size" class="{1}"><label>{0}<span> Sold out</span></label>'
    record = outcome_of(product_page(PRICE + radio.format("S", "") + radio.format("L", "disabled")))
    assert [variant["availability"] for variant in record["variants"]] == ["in_stock", "out_of_stock"]
