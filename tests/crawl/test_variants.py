"""--follow-variants, on shops whose product pages leave their variants unpriced."""

import html
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.core.invented import BUTTON, NAME, product_page, shop_page
from tests.loopback import Reply

PRICES = {("1", "8"): 20, ("1", "9"): 21, ("2", "9"): 25, ("2", "7"): 26}
NAMES = {"1": "S", "2": "L", "7": "Gold", "8": "Red", "9": "Blue"}


def combination(size, colour):
    """PrestaShop's controls and data. It offers only the colours that the size comes in."""
    choices = {"1": "12", "2": [other for own, other in PRICES if own == size]}
    controls = "".join(
        f'<select name="group[{group}]">'
        + "".join(f'<option value="{value}">{NAMES[value]}</option>' for value in values)
        + "</select>"
        for group, values in choices.items()
    )
    attributes = {
        group: {"id_attribute_group": group, "id_attribute": value, "group": label, "name": NAMES[value]}
        for group, label, value in (("1", "Size", size), ("2", "Colour", colour))
    }
    data = {"id_product": 4, "id_product_attribute": 1, "price_amount": PRICES[size, colour], "quantity": 3}
    product = html.escape(json.dumps(data | {"attributes": attributes}))
    return controls, f'<div id="product-details" data-product="{product}"></div>'


def prestashop(asked, broken=None):
    if asked.path == "/4-pan.html":
        controls, details = combination("1", "8")
        form = f'<form><input type="hidden" name="id_product" value="4">{controls}</form>'
        return product_page(f'<p class="price">$20.00</p>{form}', below=details)
    if asked.method != "POST" or b"action=refresh" not in asked.body:
        return None
    query = parse_qs(urlsplit(asked.path).query)
    wanted = query["group[1]"][0], query["group[2]"][0]
    found = wanted if wanted in PRICES else next(pair for pair in PRICES if pair[0] == wanted[0])
    controls, details = combination(*found)
    return "Fatal error" if found == broken else {"product_variants": controls, "product_details": details}


def oscar(price, rest, row=""):
    main = f'<div class="product_main"><h1>{NAME}</h1><p class="price_color">£{price}.00</p>{rest}</div>'
    return shop_page(
        f"{main}<h2>Product information</h2><table><tr><th>UPC</th><td>P{price}</td></tr>{row}</table>"
    )


def crawled(cascade, url, *flags):
    done = cascade("crawl", "-", "--delay", "0", "--llm", "never", *flags, stdin=url)
    record = json.loads(done.stdout)
    prices = {"/".join(variant["options"].values()): variant["price"] for variant in record["variants"]}
    return prices, " ".join(record["_meta"]["warnings"])


def test_prestashop_prices_the_combination_shown_and_gives_the_others_on_request(cascade, serve):
    shop = serve(prestashop)
    assert crawled(cascade, f"{shop.url}/4-pan.html") == ({"S/Red": 20, "L": None, "S/Blue": None}, "")
    assert all(asked.method == "GET" for asked in shop.log)
    every = {"S/Red": 20, "S/Blue": 21, "L/Blue": 25, "L/Gold": 26}
    assert crawled(cascade, f"{shop.url}/4-pan.html", "--follow-variants") == (every, "")


def test_a_combination_that_fails_stays_listed_with_a_warning(cascade, serve):
    shop = serve(lambda asked: prestashop(asked, broken=("2", "7")))
    prices, warning = crawled(cascade, f"{shop.url}/4-pan.html", "--follow-variants")
    assert (prices["L/Blue"], prices["L/Gold"]) == (25, None)
    assert "1 not priced, such as L, Gold" in warning


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(None, "404"), (Reply("", 302, {"Location": "/catalogue/pan_1/"}), "leads back")],
)
def test_oscar_s_children_are_read_from_their_own_pages(cascade, serve, reply, cause):
    links = '<h2>Variants:</h2><a href="/catalogue/pan_2/">Pan</a><br><a href="/catalogue/pan_3/">Big</a>'
    child = oscar(12, f"<p>In stock</p>{BUTTON}", "<tr><th>Size</th><td>Small</td></tr>")
    parent = oscar(18, f"<p>Available</p>{links}")
    shop = serve({"/catalogue/pan_1/": parent, "/catalogue/pan_2/": child, "/catalogue/pan_3/": reply})
    prices, warning = crawled(cascade, f"{shop.url}/catalogue/pan_1/", "--follow-variants")
    assert prices == {"Small": 12, "Big": None}
    assert "/catalogue/pan_3/" in warning and cause in warning


@pytest.mark.parametrize(("large", "expected"), [(25, {"S": 20, "L": 25}), (20, {"S": None, "L": None})])
def test_an_address_that_changes_nothing_prices_no_variant(cascade, serve, large, expected):
    def page(price):
        links = '<p>Size:</p><div><a href="/pan?size=s">S</a> <a href="/pan?size=l">L</a></div>'
        return product_page(f'<p class="price">${price}.00</p>{links}')

    shop = serve({"/pan": page(20), "/pan?size=s": page(20), "/pan?size=l": page(large)})
    prices, warning = crawled(cascade, f"{shop.url}/pan", "--follow-variants")
    assert (prices, "same page" in warning) == (expected, large == 20)


def test_catalog_follows_them_too(cascade, serve):
    tile = f'<li><a href="/4-pan.html"><img src="a.jpg">{NAME}</a> $20.00</li>'
    listing = shop_page(f"<h1>Pans</h1><ul>{tile}</ul>")
    shop = serve(lambda asked: listing if asked.path == "/category/pans" else prestashop(asked))
    done = cascade("catalog", f"{shop.url}/category/pans", "--delay", "0", "--follow-variants")
    assert sorted(variant["price"] for variant in json.loads(done.stdout)["variants"]) == [20, 21, 25, 26]
