import json
from dataclasses import replace

import pytest

from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.pipeline import read_page
from tests.core.invented import BUTTON, NAME, URL, json_ld, outcome_of, page_of, product_page, shop_page

PRICE = '<p class="price">$19.99</p>'
DISABLED = "<button disabled>Add to basket</button>"
PROSE = "A small pan of enamelled steel, with a lip on each side for pouring."
TILES = "<h2>You may also like</h2><ul>{}</ul>".format(
    "".join(
        f'<li><a href="/pot-{n}"><img src="/{n}.jpg">Other Pot {n}</a><p class="price">${n}1.00</p>'
        f'<p class="stock">Sold out</p><p>SKU: POT-{n}</p><p class="brand">Ombry</p><p class="stars Two"></p></li>'
        for n in range(1, 4)
    )
)


def html_of(offer="", *, button=BUTTON, above="", below="", **options):
    return shop_page(f"{above}<div><h1>{NAME}</h1>{PRICE}{offer}{button}</div>{below}", **options)


def value_of(field, offer="", url=URL, **options):
    choice = read_page(page_of(html_of(offer, **options), url)).choices.get(field)
    return choice.claim.value if choice else None


def stated(state):
    offer = {"@type": "Offer", "price": "19.99", "availability": f"https://schema.org/{state}"}
    return json_ld(offers=offer) if state else ""


@pytest.mark.parametrize(
    ("markup", "offer", "button", "state"),
    [
        (None, "", BUTTON, "in_stock"),
        (None, "", "", None),
        (None, "", DISABLED, None),
        (None, "<p>Available in three colours</p>", "", None),
        (None, '<p><a href="/pre-orders">Pre-orders</a></p>', "", None),
        (None, "<p>Currently unavailable.</p>", "", "out_of_stock"),
        (None, '<p class="size-medium color-red">Sold out</p>', DISABLED, "out_of_stock"),
        (None, "<ul><li>Availability: Out of stock</li></ul>", BUTTON, "out_of_stock"),
        (None, '<p class="stock">Available on backorder</p>', BUTTON, "backorder"),
        (None, '<p class="sold-out-message">Sold out</p>', BUTTON, "in_stock"),
        (None, "<p>Pickup currently unavailable</p>", BUTTON, "in_stock"),
        (None, '<p class="stock">Nicht auf Lager</p>', "", "out_of_stock"),
        ("InStock", "", "<button disabled>Sold out</button>", "out_of_stock"),
        ("InStock", "", "<button>Pre-order</button>", "preorder"),
        ("InStock", "<p>Sold out</p>", "", "out_of_stock"),
        ("InStock", "<p hidden>Sold out</p>", "", "in_stock"),
        ("InStock", "<select><option>S - sold out</option><option>M</option></select>", DISABLED, "in_stock"),
        ("InStock", '<ul class="sizes"><li>S <i>Sold out</i></li><li>M</li></ul>', DISABLED, "in_stock"),
        ("InStock", "<div><button>S <i>Sold out</i></button><button>M</button></div>", DISABLED, "in_stock"),
        ("InStock", "<ul><li><b>S</b> <i>Sold out</i></li><li><b>M</b></li></ul>", DISABLED, "in_stock"),
        (
            "InStock",
            '<div class="price"><i class="badge price__badge-sold-out">Sold out</i></div>',
            "",
            "in_stock",
        ),
        ("OutOfStock", "", BUTTON, "out_of_stock"),
        ("OutOfStock", '<p class="stock">In stock</p>', BUTTON, "in_stock"),
        ("PreOrder", '<p class="stock">Available</p>', BUTTON, "preorder"),
    ],
)
def test_availability(markup, offer, button, state):
    assert value_of("availability", offer, button=button, head=stated(markup)) == state


SHOWN = [
    ("sku", "<p>SKU: A2A1M</p>", "A2A1M"),
    ("sku", "<p><b>Item no.:</b> 4711</p>", "4711"),
    ("sku", "<table><tr><th>Artikelnummer</th><td>31-0926</td></tr></table>", "31-0926"),
    ("sku", "<dl><dt>商品番号</dt><dd>AB-12</dd></dl>", "AB-12"),
    ("sku", "<div><span>Product code</span><span>PAN-14</span></div>", "PAN-14"),
    ("sku", "<p>Cream | Ref. 1002/710</p>", "1002/710"),
    ("sku", '<span class="product-sku">PAN-14</span>', "PAN-14"),
    ("sku", "<table><tr><th>UPC</th><td>a897fe39b1053632</td></tr></table>", "a897fe39b1053632"),
    ("gtin", "<ul><li>EAN: 4006381333931</li></ul>", "4006381333931"),
    ("mpn", "<p>Manufacturer part number: MP-14/C</p>", "MP-14/C"),
    ("brand", '<p>Marque : <a href="/m">Marlow</a></p>', "Marlow"),
    ("brand", '<p class="product__vendor">Marlow</p>', "Marlow"),
    ("brand", '<p>By <a href="/brands/marlow-co">Marlow & Co</a></p>', "Marlow & Co"),
    ("stock_count", '<p class="availability">In stock (22 available)</p>', 22),
    ("stock_count", "<p>Only <b>3</b> left</p>", 3),
    ("rating", '<p class="star-rating Three"></p>', 3),
    ("rating", '<div class="rating"><span style="width:90%"></span></div>', 4.5),
    ("rating", '<div class="stars mt-2" aria-label="Rated 4.2 out of 5"></div>', 4.2),
    ("rating", '<div class="rating" data-rating="3.7"></div>', 3.7),
    ("review_count", '<a href="#reviews">1,204 reviews</a>', 1204),
    ("review_count", '<p><i class="stars-4"></i><span>(12)</span></p>', 12),
    ("review_count", "<p>レビュー12件</p>", 12),
    ("image", f'<img src="/icons/new.png"><img src="/pan.jpg" alt="{NAME}">', "https://shop.example/pan.jpg"),
    ("description", f"<h2>Description</h2><p>{PROSE}</p>", PROSE),
    ("description", f'<div class="product-description">{PROSE}</div>', PROSE),
    ("specs", "<dl><dt>Lid</dt><dd>No</dd><dt>Base</dt><dd>Flat</dd></dl>", {"Lid": "No", "Base": "Flat"}),
    ("specs", "<h2>Specs</h2><ul><li>Lid: No</li><li>Base: Flat</li></ul>", {"Lid": "No", "Base": "Flat"}),
]


@pytest.mark.parametrize(("field", "offer", "value"), SHOWN)
def test_a_shown_detail_is_read_and_a_locator_reads_it_back(field, offer, value):
    page = page_of(html_of(offer, below=TILES))
    claim = read_page(page).choices[field].claim
    assert claim.value == value
    locator = replace(claim.locator, xpath=page.root.getroottree().getpath(claim.node))
    assert read_locator(page, field, locator).claim.value == value


@pytest.mark.parametrize(
    ("field", "offer"),
    [
        ("sku", "<p>Style: Casual</p>"),
        ("sku", "<p>Use code SAVE10 at checkout</p>"),
        ("sku", "<p>Code: SAVE10</p><p>for 10% off</p>"),
        ("sku", "<p>SKU: N/A</p>"),
        ("sku", "<p><span>SKU:</span></p><p>Weight: 400 g</p>"),
        ("sku", "<table><tr><th>SKU</th><th>Size 2</th></tr><tr><td>A1</td><td>S</td></tr></table>"),
        ("gtin", "<p>EAN: 4006381333932</p>"),
        ("brand", '<ul><li><a href="/b">Brands</a></li><li><a href="/s">Sale</a></li></ul>'),
        ("brand", '<a href="/brands/marlow">See all</a>'),
        ("stock_count", "<p>3 colours available</p>"),
        ("rating", '<div class="rating col-4"></div>'),
        ("rating", '<div class="stars-5"></div><p>0 reviews</p>'),
        ("rating", '<div class="seller"><p class="rating">4.9</p></div>'),
        ("rating", "<p>" + "".join(f'<i class="star-{n}"></i>' for n in range(1, 6)) + "</p>"),
        ("rating", "<p>" + '<i class="star"></i>' * 4 + '<i class="star"><b style="width:70%"></b></i></p>'),
        ("rating", '<div itemprop="review"><p class="rating">5/5</p></div>'),
        ("image", '<img src="/payments.png" alt="Cards we accept">'),
        ("specs", "<table><tr><td>S</td><td>92</td></tr><tr><td>M</td><td>96</td></tr></table>"),
    ],
)
def test_a_look_alike_gives_nothing(field, offer):
    assert value_of(field, offer) is None


def test_an_accessorys_button_far_below_does_not_speak_for_the_product():
    add_on = "<p>A feature.</p>" * 50 + '<a href="?add=7" data-sku="LID-7">Buy now</a>'
    page = page_of(html_of('<p class="stock out-of-stock">Out of stock</p>', button="", below=add_on))
    choices = read_page(page).choices
    assert choices["availability"].claim.value == "out_of_stock"
    assert "sku" not in choices


def test_nothing_is_taken_from_other_products():
    choices = read_page(page_of(html_of(button="", below=TILES))).choices
    assert not choices.keys() & {"availability", "sku", "brand", "rating", "image"}


@pytest.mark.parametrize(
    ("offer", "markup", "path", "sku"),
    [
        ("<p>SKU: PAN-14</p>", "991-2", "/pan-1234567", "PAN-14"),
        ("", "991-2", "/pan-1234567", "991-2"),
        ("<p>Style: 14C</p>", "991-2", "/pan", "991-2"),
        ("<p>1002/710</p>", "991-2", "/pan-p11002710.html", "1002/710"),
        ("<p>Reference: QB7</p><p>Item number: 1234567</p>", None, "/pan-1234567", "1234567"),
        ('<input type="hidden" name="sku" value="PAN-14">', None, "/pan-1234567", "PAN-14"),
        ('<input type="hidden" name="product_id" value="4821">', None, "/pan", "4821"),
        ("", None, "/pan-1234567", "1234567"),
        ("", None, "/pan", None),
    ],
)
def test_the_sku_is_what_the_shop_shows_then_states_then_sends(offer, markup, path, sku):
    head = json_ld("19.99", sku=markup) if markup else ""
    assert value_of("sku", offer, "https://shop.example" + path, head=head, button="") == sku


@pytest.mark.parametrize(
    ("steps", "category"),
    [
        (["Home", "Kitchen", "Pans", NAME], "Pans"),
        (["Home", "Kitchen", "Pans"], "Pans"),
        (["Home", "Pans", "Marlow Enamel…"], "Pans"),
        (["Home", "Milk Pan"], "Milk Pan"),
        (["Home", "Pans", "SKU: PAN1400"], "Pans"),
        (["Home", NAME], None),
        (["Home", "Products", NAME], None),
    ],
)
def test_the_category_is_the_deepest_step_before_the_product(steps, category):
    trail = "".join(f'<li><a href="/{n}">{step}</a></li>' for n, step in enumerate(steps))
    assert value_of("category", above=f'<nav aria-label="Breadcrumb"><ol>{trail}</ol></nav>') == category


def test_the_shop_is_the_brand_only_if_it_calls_the_product_its_own():
    url = "https://fern.example/pan"
    assert value_of("brand", "<p>Meet the Fern Marlow pan.</p>", url) == "Fern"
    assert value_of("brand", "<p>Sold by Fern. Marlow makes it.</p>", url) is None


def test_state_gives_the_brand_that_the_markup_lacks():
    state = json.dumps({"product": {"title": NAME, "price": 19.99, "vendor": "Ombry", "sku": "P-14"}})
    head = json_ld("19.99") + f'<script id="__NEXT_DATA__" type="application/json">{state}</script>'
    assert value_of("brand", head=head) == "Ombry"


def test_state_that_prices_another_variant_gives_no_sku():
    state = json.dumps({"product": {"title": NAME, "price": 29.99, "sku": "P-20"}})
    head = json_ld("19.99") + f'<script id="__NEXT_DATA__" type="application/json">{state}</script>'
    assert value_of("sku", head=head) is None


def test_only_a_thorough_reading_looks_for_what_the_markup_has_settled():
    html = html_of("<p>Brand: Marlow</p>", head=json_ld("19.99", brand="Marlow"))
    quick, thorough = (read_page(page_of(html), thorough=each).choices["brand"] for each in (False, True))
    assert (quick.claim.source, quick.confirmed_by) == ("json-ld", ())
    assert {claim.source for claim in thorough.confirmed_by} == {"visible"}


def test_an_element_does_not_confirm_itself():
    scope = f'<div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">{NAME}</h1>{PRICE}'
    html = shop_page(f'{scope}<p>SKU: <span itemprop="sku">PAN-14</span></p>{BUTTON}</div>')
    choice = read_page(page_of(html), thorough=True).choices["sku"]
    assert (choice.claim.value, choice.confirmed_by) == ("PAN-14", ())


def test_the_reference_in_a_products_state_is_its_sku():
    state = f'{{"id_product": 12, "name": "{NAME}", "reference": "MP-12", "price_amount": 24.5}}'
    page = product_page(f"<p class=price>$24.50</p><div data-product='{state}'></div>")
    assert outcome_of(page)["sku"] == "MP-12"


def test_a_rating_in_words_by_the_title_needs_no_class():
    record = outcome_of(product_page(f"<a href='#r'>4.6 out of 5 stars (1,204 reviews)</a>{PRICE}"))
    assert (record["rating"], record["review_count"]) == (4.6, 1204)
