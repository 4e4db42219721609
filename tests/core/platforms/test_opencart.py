"""OpenCart's options and image."""

import json

import pytest

from cascade_cli.core.listing import read_listing
from tests.core.invented import NAME, outcome_of, page_of, shop_page, told
from tests.core.test_listing import PLAIN, cards


def page(captions, net=None, box="form-group required", price="<h2>$120.00</h2>"):
    options = "".join(f'<option value="{n}">{caption}</option>' for n, caption in enumerate(captions, 1))
    return shop_page(
        f"""<a href="/image/cache/pan-800x800.jpg"><img src="/image/cache/pan-228x228.jpg" alt="{NAME}"></a>
        <div><h1>{NAME}</h1><ul><li>{price}</li>{f"<li>Ex Tax: ${net}.00</li>" if net else ""}</ul>
        <div class="{box}"><label>Size</label><select name="option[7]"><option value="">Select</option>{options}
        </select></div><input type="hidden" name="product_id" value="4"><button>Add to Cart</button></div>""",
        head='<script src="catalog/view/javascript/common.js"></script>',
    )


@pytest.mark.parametrize(
    ("captions", "net", "price", "variants"),
    [
        (["Small", "Large (+$12.00)"], 100, 120, [120, 132]),
        (["Small (+$18.00)", "Large (+$12.00)"], 100, 132, [138, 132]),
        (["Small (-$7.31)", "Large (+$9.99)"], None, 112.69, [112.69, 129.99]),
        (["Small", "Large (+$14.00)"], 98, 120, [120, None]),
    ],
)
def test_a_required_option_adds_its_surcharge(captions, net, price, variants):
    record = outcome_of(page(captions, net))
    assert told(record, "price image") == (price, "https://shop.example/image/cache/pan-800x800.jpg")
    assert [told(variant, "options price") for variant in record["variants"]] == [
        ({"Size": size}, price) for size, price in zip(["Small", "Large"], variants, strict=True)
    ]


def test_the_currency_menu_says_which_dollar_it_is():
    menu = """<form id="form-currency"><strong>$</strong><a href="EUR">€ Euro</a><a href="NZD">$ Dollar</a></form>"""
    assert outcome_of(page([]).replace("<header>", f"<header>{menu}"))["currency"] == "NZD"


def test_a_surcharge_is_added_to_the_former_price_too():
    special = '<span style="text-decoration: line-through;">$150.00</span></li><li><h2>$120.00</h2>'
    assert told(outcome_of(page(["Large (+$12.00)"], 100, price=special)), "price regular_price") == (
        132,
        162,
    )


def test_a_surcharge_that_may_repeat_a_fixed_tax_is_for_review():
    reject = outcome_of(page(["Small (+$14.00)", "Large (+$20.00)"], 98))
    assert reject["status"] == "review" and "surcharge" in reject["reason"]


def test_an_option_that_may_be_left_out_adds_nothing():
    assert outcome_of(page(["Gift box (+$12.00)", "Crate (+$24.00)"], 100, "form-group"))["price"] == 120


def test_a_held_page_does_not_veto_the_locator_of_the_others(cascade, tmp_path):
    pages = [page(["Small (+$14.00)"], 98), *(page([], price=f"<h2>${n}.00</h2>") for n in (30, 45))]
    for number, html in enumerate(pages):
        (tmp_path / f"{number}.html").write_text(html.replace(NAME, f"Pan {number}"), encoding="utf-8")
    rows = (json.dumps({"url": f"https://shop.example/p/{n}", "file": f"{n}.html"}) for n in range(3))
    (tmp_path / "pages.jsonl").write_text("\n".join(rows))
    assert "No template reads" not in cascade("genmap", "--pages", "pages.jsonl", "--llm=never").stderr
    assert "1 review" in cascade("crawl", "pages.jsonl", "--frozen", "-o", "out.jsonl").stderr


def test_a_tile_never_settles_the_price():
    html = f'<script src="catalog/view/javascript/common.js"></script>{cards(*PLAIN)}'
    tiles = read_listing(page_of(html, "https://shop.example/category/pans")).tiles
    assert [(tile.record.price, "required option" in tile.doubt) for tile in tiles] == [
        (price, True) for price in (11, 12, 13)
    ]
