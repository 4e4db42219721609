import json

import pytest

from cascade_cli import extract, load_map
from tests.maps.shop import HOST, PRICE, book_page, crawl, map_path, marked_up, save, write_map

BASE = {"name": "h1", "price": ".book-main .price"}
STATE = '<script id="state" type="application/json">{{"item": {{"cents": 1425, "maker": "Gannet"}}}}</script>'
SOLD_OUT = book_page(0, price="").replace("In stock", "Out of stock").replace("<button>", "<button disabled>")


@pytest.fixture
def read(tmp_path):
    def run(data, html=None, **options):
        write_map(tmp_path, data)
        page = html or book_page(0, head=STATE)
        return extract(
            page, url=f"https://{HOST}/books/0.html", map=load_map(map_path(tmp_path)), **options
        ).to_dict()

    return run


@pytest.mark.parametrize(
    ("key", "locator", "field", "value"),
    [
        ("price", {"xpath": "//div[@class='book-main']/p[2]"}, "price", "14.25"),
        ("price", ".book-main .price::text", "price", "14.25"),
        ("price", {"blob": "state", "path": "item.cents", "scale": 100}, "price", "14.25"),
        ("brand", {"blob": "state", "path": "item.maker"}, "brand", "Gannet"),
        ("currency", {"value": "GBP"}, "currency", "GBP"),
        ("sku", {"css": ".specs", "label": "Pages"}, "sku", "300"),
        ("mpn", {"css": ".specs td", "regex": r"QB(\d+)"}, "mpn", "48210"),
        ("rating", {"css": ".book-main .stars", "attr": "class"}, "rating", "4.0"),
        ("rating", ".book-main .stars", "rating", "4.0"),
        ("availability", ".availability", "availability", "in_stock"),
        ("breadcrumb", "ul.breadcrumb", "category", "Shelf 0"),
        ("image", ".tile:first-child img", "image", f"https://{HOST}/1.jpg"),
        ("spec_table", ".specs", "specs", "{'Item number': 'QB48210', 'Type': 'Books', 'Pages': '300'}"),
    ],
)
def test_each_kind_of_locator(read, key, locator, field, value):
    record = read(BASE | {key: locator})
    assert (str(record[field]), record["_meta"]["fields"][field]["source"]) == (value, "map")


def test_custom_fields_are_text_lists_or_null(read):
    extra = {"author": ".lead", "others": {"css": ".tile a", "all": True}, "series": ".series"}
    record = read({"format": 1, "templates": [{"fields": BASE, "extra": extra}]})
    others = ["Winter Bread", "Small Engines", "Maps of Nowhere"]
    assert record["extra"] == {"author": "Ines Varga", "others": others, "series": None}


def test_the_decimal_separator_can_be_fixed(read):
    page = book_page(0, price='<p class="price">£1,250</p>')
    assert float(read(BASE, page)["price"]) == 1250
    assert float(read(BASE | {"price": {"css": BASE["price"], "decimal": ","}}, page)["price"]) == 1.25


@pytest.mark.parametrize(
    ("price", "words"),
    [
        ('<p class="cost">£{price}</p>', "matches nothing"),
        ('<p class="price">£30.00</p><p>or</p>' + PRICE, "2 different values"),
        ('<p class="price">Ask us</p>', "which is no price"),
        ('<s class="price">£30.00</s><b>£{price}</b>', "struck through"),
    ],
)
def test_a_drifted_price_is_held_for_review(read, price, words):
    reject = read(BASE, book_page(0, price=price))
    assert reject["status"] == "review"
    assert words in reject["reason"]


def test_a_drifted_price_that_two_witnesses_confirm_comes_out_with_a_warning(read):
    record = read(BASE, book_page(0, price='<p class="cost">£{price}</p>', head=marked_up()))
    assert (float(record["price"]), record["source"]) == (14.25, "json-ld")
    assert "drift" in record["_meta"]["warnings"][0]


def test_a_vanished_price_is_never_another_number(read):
    page = book_page(0, price="", more="<p>Gift wrap £2.50</p>")
    assert read(BASE, page)["status"] == "review"
    assert read(BASE, page, min_confidence=0)["price"] is None


def test_a_sold_out_page_with_no_price_is_a_record(read):
    record = read(BASE, SOLD_OUT)
    assert (record["price"], record["availability"], record["_meta"]["warnings"]) == (
        None,
        "out_of_stock",
        [],
    )


def test_a_range_gives_its_low_end(read):
    page = book_page(0, price='<span class="price">£10.00</span> - <span class="price">£20.00</span>')
    assert float(read(BASE, page)["price"]) == 10


def test_a_page_takes_the_template_that_validates(read):
    both = {"templates": [{"fields": BASE | {"price": ".cost"}}, {"fields": BASE}]}
    assert read(both)["source"] == "map"


def test_templates_that_disagree_need_when(read):
    page = book_page(0, more='<p class="bundle">£40.00</p>')
    plain, bundle = {"fields": BASE}, {"name": "bundle", "fields": BASE | {"price": ".bundle"}}
    assert "two templates" in read({"templates": [plain, bundle]}, page)["reason"]
    assert float(read({"templates": [plain, bundle | {"when": ".bundle"}]}, page)["price"]) == 40


def test_crawl_and_probe_use_the_hosts_map(cascade, tmp_path):
    write_map(tmp_path, BASE | {"brand": ".lead"})
    pages = save(tmp_path, [3])
    assert crawl(cascade, pages)[0]["brand"] == "Ravi Dorn"
    assert json.loads(cascade("probe", pages[0], "--json").stdout)["record"]["source"] == "map"
