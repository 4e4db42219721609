"""Amounts that only their labels tell apart, and amounts that stand where a price is missing."""

import pytest

from cascade_cli import extract, load_map
from tests.core.invented import NAME, json_ld, outcome_of, product_page, shop_page


@pytest.mark.parametrize(
    ("higher", "lower"),
    [
        ("Price:", "Sale price:"),
        ("Our price:", "Sale price:"),
        ("Price:", "Our price:"),
        ("Store price:", "Web price:"),
        ("Price:", "Price after discount:"),
        ("", "On sale!"),
        ("Preis:", "Aktionspreis:"),
        ("Cena:", "Cena po slevě:"),
    ],
)
def test_the_sale_price_supersedes_a_price_that_is_not_crossed_out(higher, lower):
    record = outcome_of(product_page(f"<p class=price>{higher} $31.00</p><p>{lower} $24.50</p>"))
    assert (record.get("price"), record.get("regular_price")) == (24.5, 31), record.get("reason")


@pytest.mark.parametrize(
    ("offer", "price", "regular"),
    [
        ("<p><b>$31.00</b><i>Regular price</i></p><p><b>$24.50</b><i>Sale price</i></p>", 24.5, 31),
        ("<p><b>$31.00</b><i>Regular price</i><b>$24.50</b><i>Sale price</i></p>", 24.5, 31),
        ("<p><i>Regular price</i><b>$31.00</b><i>Sale price</i><b>$24.50</b></p>", 24.5, 31),
        ("<p><i>Price: </i>$18.40+</p><p><i>Original price:</i>$23.00+</p>", 18.4, 23),
        ("<p class=price><span>Adviesprijs 59,-</span> <b>44,-</b></p>", 44, 59),
        ("<table><tr><td>1+</td><td>$4.20</td></tr><tr><td>10+</td><td>$3.80</td></tr></table>", 4.2, None),
    ],
)
def test_a_label_goes_with_its_own_amount(offer, price, regular):
    record = outcome_of(product_page(offer))
    assert (record.get("price"), record.get("regular_price")) == (price, regular), record.get("reason")


@pytest.mark.parametrize(
    ("shown", "price"), [("45.00", 45), ("80.00", None), ("95.00", None), ("9.00", None)]
)
def test_a_price_inside_the_stated_range_is_no_conflict(shown, price):
    offers = {"@type": "AggregateOffer", "lowPrice": 29, "highPrice": 80, "priceCurrency": "USD"}
    page = product_page(f"<p class=price>${shown}</p>", head=json_ld(offers=offers))
    assert outcome_of(page).get("price") == price


def test_a_cheap_extra_on_sale_supersedes_nothing():
    outcome = outcome_of(product_page("<p class=price>$24.50</p><p>Lid</p><p>Now $3.00</p>"), limits=["0"])
    assert (outcome["price"], outcome["regular_price"]) == (24.5, None)


@pytest.mark.parametrize(
    ("shown", "stated", "price"),
    [("£24.50", "24", 24.5), ("£1,024.50", "1", 1024.5), ("£36.00 inc. VAT", "30.00", 36)],
)
def test_markup_that_is_cut_short_or_before_tax_is_no_conflict(shown, stated, price):
    page = product_page(f"<p class=price>{shown}</p>", head=json_ld(stated, currency="GBP"))
    assert outcome_of(page).get("price") == price


@pytest.mark.parametrize(
    "offer",
    [
        "<p>Sold out</p><p><a href='/steel-pan'>Steel Pan</a> <span class=price>$19.00</span></p>",
        "<p>Call for price</p><p>Gift box <span class=price>$4.00</span></p>",
        "<p class=price>$999,999.00</p><p>Call for price</p>",
        "<p class=price>$0.01</p><p>Price on request</p>",
    ],
)
def test_what_stands_in_for_a_missing_price_is_not_delivered(offer):
    assert outcome_of(product_page(offer)).get("price") is None


@pytest.mark.parametrize(
    "offer",
    [
        "<p><span>Sold out</span> <span class=price>$24.50</span></p>",
        "<p>Price per unit (piece): $24.50</p>",
        "<p>1-9: $24.50</p><p>10-49: $22.00</p>",
        "<p class=price>CHF 24.50</p><p class=old-price>CHF 31.00</p>",
        "<table><tr><td>List price<td>Our price<td>You save<tr><td>$31.00<td>$24.50<td>$6.50</table>",
    ],
)
def test_the_price_is_not_taken_for_its_neighbour(offer):
    assert outcome_of(product_page(offer)).get("price") == 24.5


def test_a_cheap_extra_casts_no_doubt_on_a_price_that_a_script_fills_in():
    page = product_page("<p class=price></p><p>Colour samples $2</p>", head=json_ld("24.50"))
    assert outcome_of(page).get("price") == 24.5


def test_a_further_sentence_does_not_unsay_sold_out():
    page = product_page("<p id=availability>Currently unavailable. We cannot say if it will return.</p>")
    assert outcome_of(page)["availability"] == "out_of_stock"


@pytest.mark.parametrize(
    ("offer", "price", "currency"),
    [
        ("<p class=price>₹1.25 Lakh</p>", 125000, "INR"),
        ("<p class=price>1 299 руб. 50 коп.</p>", 1299.5, None),
        ("<p class=price>€24<sup>.5</sup></p>", 24.5, "EUR"),
        ("<p class=price>$24.50</p><p>All prices are in CAD</p>", 24.5, "CAD"),
        (
            "<x-price><template shadowrootmode=open><p class=price>€24.50</p></template></x-price>",
            24.5,
            "EUR",
        ),
        ("<select name=size><option>Choose<option>L - €31.00<option>S - €24.50</select>", 24.5, "EUR"),
    ],
)
def test_rarer_ways_to_show_a_price(offer, price, currency):
    record = outcome_of(product_page(offer))
    assert (record.get("price"), record.get("currency")) == (price, currency), record.get("reason")


def test_a_picture_in_place_of_the_button_says_sold_out():
    page = shop_page(f"<h1>{NAME}</h1><p class=price>$24.50</p><img src=/out.gif alt='Sold out'>")
    assert outcome_of(page)["availability"] == "out_of_stock"


def test_a_comment_after_a_string_loses_no_markup():
    markup = json_ld("24.50").replace('"offers"', '// filled in by the theme\n"offers"')
    assert outcome_of(product_page("", head=markup)).get("price") == 24.5


def test_a_mapped_price_far_from_the_title_keeps_its_currency_and_former_price(tmp_path):
    (tmp_path / "map.json").write_text('{"name": "h1", "price": "#pay"}')
    page = shop_page(f"<h1>{NAME}</h1>{'<p>Enamel</p>' * 60}<del>£31.00</del><p id=pay>£24.50</p>")
    record = extract(page, map=load_map(tmp_path / "map.json")).to_dict()
    assert (record["price"], record["currency"], record["regular_price"]) == (24.5, "GBP", 31)
