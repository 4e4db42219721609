"""WooCommerce's product pages: variations, groups and prices before tax."""

import html
import json

import pytest

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.extract import extract_document
from cascade_cli.core.maps.files import parse_map
from tests.core.invented import NAME, URL, json_ld, outcome_of, page_of, shop_page, told


def amount(value):
    return f'<span class="woocommerce-Price-amount amount"><bdi><span>£</span>{value:.2f}</bdi></span>'


def suffix(gross):
    return f' <small class="woocommerce-price-suffix">ex. VAT ({amount(gross)} inc. VAT)</small>'


def variation(size, price, regular=None, notice="", colour="", **more):
    return {
        "attributes": {"attribute_pa_size": size, "attribute_colour": colour},
        **{"display_price": price, "display_regular_price": regular or price, "sku": f"MP-{size}"},
        **{"is_in_stock": "out-of" not in notice, "availability_html": notice, "variation_id": price},
    } | more


RANGE = f"{amount(12)} – {amount(30)}"
SIZES = [
    variation("s", 12, notice='<p class="stock out-of-stock">Nicht vorrätig</p>'),
    variation("m", 18, 24, '<p class="stock available-on-backorder">Lieferrückstand</p>'),
    variation("l", 30, notice='<p class="stock in-stock">7 vorrätig</p>', max_qty=7),
]


def form(variations=SIZES, default=None, product=5, inside=""):
    sizes = "".join(
        f'<option value="{size}"{" selected" * (size == default)}>{size.upper()}</option>' for size in "sml"
    )
    colours = f'<option value="Ink Blue"{" selected" * bool(default)}>Ink Blue</option>'
    return f"""<form class="variations_form cart" data-product_id="{product}"
        data-product_variations="{html.escape(json.dumps(variations))}">
        <label for="size">Size</label><select id="size" name="attribute_pa_size"><option value="">Choose</option>
        {sizes}</select><label for="colour">Colour</label><select id="colour" name="attribute_colour">
        <option value="">Choose</option>{colours}</select>{inside}<button>Add to basket</button></form>"""


def page(below, price=RANGE, low=12, high=30, above=""):
    offers = {"@type": "AggregateOffer", "lowPrice": low, "highPrice": high, "priceCurrency": "GBP"}
    head = json_ld(sku="MP", offers=offers | {"availability": "InStock"})
    main = f'{above}<div><h1>{NAME}</h1><p class="price">{price}</p>{below}</div>'
    return shop_page(main, head=head).replace("<body>", '<body class="woocommerce postid-5">')


@pytest.mark.parametrize(
    ("query", "default", "expected"),
    [
        ("", None, (18, 24, "in_stock", None, "MP-m")),
        ("", "l", (30, None, "in_stock", 7, "MP-l")),
        ("", "s", (12, None, "out_of_stock", None, "MP-s")),
        ("?attribute_pa_size=m", "l", (18, 24, "backorder", None, "MP-m")),
        (
            "?utm_source=a&attribute_colour=Ink+Blue&attribute_pa_size=l",
            None,
            (30, None, "in_stock", 7, "MP-l"),
        ),
        ("?attribute_colour=Ink%20Blue", "l", (30, None, "in_stock", 7, "MP-l")),
        ("?attribute_pa_size=s", None, (12, None, "out_of_stock", None, "MP-s")),
        ("?variation_id=30", None, (30, None, "in_stock", 7, "MP-l")),
    ],
)
def test_every_field_is_of_the_selected_variation(query, default, expected):
    record = outcome_of(page(form(default=default)), URL + query)
    assert told(record, "price regular_price availability stock_count sku") == expected


def test_only_the_price_is_said_to_come_from_the_path_of_the_prices():
    fields = outcome_of(page(form(default="m")))["_meta"]["fields"]
    assert (fields["price"]["at"], fields["sku"]["at"]) == ("[].display_price", "platform state")


def test_variations_are_listed_without_the_options_that_they_leave_open():
    assert outcome_of(page(form()))["variants"][1] == {
        **{"sku": "MP-m", "gtin": None, "options": {"Size": "M"}, "price": 18, "regular_price": 24},
        **{"availability": "backorder", "url": f"{URL}?attribute_pa_size=m"},
    }


def test_an_attribute_in_another_script_is_escaped_twice_in_the_url():
    variations = [variation("", price, attributes={"attribute_%d1%86": f"n{price}"}) for price in (12, 30)]
    assert outcome_of(page(form(variations)), f"{URL}?attribute_%25d1%2586=n30")["price"] == 30


def test_another_products_form_is_not_read():
    other = form([variation("l", 99)], "l", product=6)
    assert outcome_of(page(form(default="l"), above=other))["price"] == 30


@pytest.mark.parametrize(
    ("variations", "query", "default", "reason"),
    [
        (SIZES, "?attribute_pa_size=xl", None, "does not list"),
        (False, "?attribute_pa_size=l", None, "--render"),
        (False, "", "l", "--render"),
    ],
)
def test_a_variation_whose_price_is_not_in_the_page_is_for_review(variations, query, default, reason):
    reject = outcome_of(page(form(variations, default)), URL + query)
    assert reject["status"] == "review" and reason in reject["reason"]


def test_a_variation_that_was_not_embedded_is_read_once_it_is_drawn():
    drawn = f"""<div class="woocommerce-variation-price"><span class="price">{amount(26)}</span></div>
        <div class="woocommerce-variation-availability"><p class="stock out-of-stock">Out of stock</p></div>"""
    record = outcome_of(page(form(False, "l", inside=drawn)), f"{URL}?attribute_pa_size=l")
    assert told(record, "price availability") == (26, "out_of_stock")


@pytest.mark.parametrize(
    ("notice", "state"), [("available-on-backorder", "backorder"), ("out-of-stock", "out_of_stock")]
)
def test_a_stock_notice_is_read_by_its_class_in_any_language(notice, state):
    button = "<button>Add to basket</button>" * (state == "backorder")
    record = outcome_of(page(f'<p class="stock {notice}">Ar gael cyn bo hir</p>{button}', amount(12), 12, 12))
    assert told(record, "price availability") == (12, state)


def test_a_product_that_cannot_be_bought_has_no_price():
    main = (
        f'<div class="post-5 instock product-type-simple"><h1>{NAME}</h1><p class="price"></p>SKU: MP-1</div>'
    )
    record = outcome_of(shop_page(main).replace("<body>", '<body class="woocommerce postid-5">'))
    assert told(record, "name price") == (NAME, None)


def test_a_group_costs_what_its_cheapest_available_member_does():
    row = '<tr class="{}"><td><a href="/part">Part</a></td>'
    row += '<td class="woocommerce-grouped-product-list-item__price">{}</td></tr>'
    members = [("outofstock", amount(12)), ("instock", amount(30)), ("instock", amount(15) + suffix(18))]
    rows = "".join(row.format(*member) for member in members)
    record = outcome_of(page(f"<form><table>{rows}</table><button>Add to basket</button></form>", low=9))
    assert told(record, "price tax_included sku variants") == (18, True, "MP", [])


@pytest.mark.parametrize(
    ("net", "former", "gross", "regular"),
    [(75, 100, 90, 120), (45.83, 54.17, 55, 65), (9.33, 11.66, 11.19, 13.99), (1.67, 2.5, 2, None)],
)
def test_a_price_before_tax_gives_way_to_the_taxed_one_in_its_suffix(net, former, gross, regular):
    price = f"<del>{amount(former)}</del> <ins>{amount(net)}</ins>{suffix(gross)}"
    record = outcome_of(page("<button>Add to basket</button>", price, gross, gross))
    assert told(record, "price regular_price tax_included") == (gross, regular, True)


@pytest.mark.parametrize(("has_suffix", "expected"), [(True, ([12, 30], True)), (False, ([10, 25], False))])
def test_variations_before_tax_are_raised_or_say_so(has_suffix, expected):
    variations = [
        variation(size, net, price_html=amount(net) + suffix(net * 1.2) * has_suffix)
        for size, net in (("s", 10), ("l", 25))
    ]
    record = outcome_of(page(form(variations), f"{amount(10)} – {amount(25)}"))
    assert ([variant["price"] for variant in record["variants"]], record["tax_included"]) == expected
    assert record["price"] == expected[0][0]


def test_a_map_that_has_lost_its_price_does_not_hold_a_variation_back():
    stale = parse_map('{"templates": [{"fields": {"name": "h1", "price": ".gone"}}]}', "shop.example.json")
    document = page_of(page(form()), f"{URL}?attribute_pa_size=m").document
    record = extract_document(document, stale, Thresholds()).outcome.to_dict()
    assert record["price"] == 18 and "drift" in record["_meta"]["warnings"][0]


def test_a_range_is_no_fault_of_a_map_whose_price_gives_way_to_the_default(cascade, tmp_path):
    simple = "<button>Add to basket</button>"
    pages = [page(form(default="l")), *(page(simple, amount(price), price, price) for price in (7, 9))]
    for number, html_page in enumerate(pages):
        (tmp_path / f"{number}.html").write_text(html_page.replace(NAME, f"Pan {number}"), encoding="utf-8")
    rows = (json.dumps({"url": f"{URL}-{number}", "file": f"{number}.html"}) for number in range(3))
    (tmp_path / "pages.jsonl").write_text("\n".join(rows))
    assert "No template reads" not in cascade("genmap", "--pages", "pages.jsonl", "--llm=never").stderr
    cascade("audit", "--pages", "pages.jsonl", "--llm=never")
    records = map(json.loads, cascade("crawl", "pages.jsonl", "--frozen").stdout.splitlines())
    assert sorted(record["price"] for record in records) == [7, 9, 30]


def test_a_page_that_asks_for_a_password_says_so():
    page = '<body class="single-product"><form><input name="post_password" type="password"></form>'
    assert "password" in outcome_of(page)["reason"]
