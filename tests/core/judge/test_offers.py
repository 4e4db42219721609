"""Whole offers as themes lay them out, and what their embedded data gets wrong."""

import json

import pytest

from tests.core.invented import BUTTON, NAME, URL, json_ld, outcome_of, product_page, shop_page, tiles

PRICE = '<p class="price">$24.50</p>'
SPECS = "".join(f"<tr><th>Trait {letter}</th><td>Plain</td></tr>" for letter in "abcdefghijklmnopqrst")

SALES = {
    "custom elements": "<price-list><sale-price>$24.50</sale-price><compare-at-price>$31.00"
    "</compare-at-price></price-list>",
    "data attributes": "<p><span data-compare-price>$31.00</span><span data-product-price>$24.50</span></p>",
    "price type": '<p><span data-price-type="oldPrice">$31.00</span>'
    '<span data-price-type="finalPrice">$24.50</span></p>',
    "labels for screen readers": '<p><span aria-label="Original price">$31.00</span>'
    '<span aria-label="Sale price">$24.50</span></p>',
    "utility classes": '<p><span class="text-base font-normal">$24.50</span>'
    '<span class="text-sm line-through">$31.00</span></p>',
    "a badge before": "<p>Save 21%</p><p><span>$24.50</span><span>$31.00</span></p>",
    "a badge in German": "<p>21% sparen</p><p><span>24,50 €</span><span>31,00 €</span></p>",
    "an amount saved": "<p><span>$31.00</span> <span>$24.50</span> <span>Save $6.50</span></p>",
    "an amount off": "<p><span>$24.50</span> <span>$31.00</span> <span>-$6.50</span></p>",
    "a sale class on one": '<p><span class="price">$31.00</span><span class="price sale">$24.50</span></p>',
    "inserted": "<p><span>$31.00</span> <ins>$24.50</ins></p>",
    "a nested style rule": "<style>.buy .x > .q7{text-decoration:line-through}</style>"
    '<p class="buy"><b class="x"><i class="q7">$31.00</i></b><b>$24.50</b></p>',
    "two currencies": '<p><del>31,00 € / 60,63 лв.</del></p><p class="price">24,50 € / 47,92 лв.</p>',
    "the lowest price of a month": "<p><b>24,50 zł</b> <s>31,00 zł</s></p>"
    "<p>Najniższa cena z 30 dni przed obniżką: <s>27,00 zł</s></p>",
}


@pytest.mark.parametrize("theme", SALES)
@pytest.mark.parametrize("head", ["", json_ld("31.00", currency=None), json_ld("24.50", currency=None)])
def test_a_sale_is_read_whatever_the_markup_says(theme, head):
    outcome = outcome_of(product_page(SALES[theme], head=head))
    assert (outcome.get("price"), outcome.get("regular_price")) == (24.5, 31), outcome.get("reason")


OFFERS = {
    "in the button": f"<h1>{NAME}</h1><p>Enamel on steel.</p><button>Add to cart – $24.50</button>",
    "in the button's own element": f"<h1>{NAME}</h1><button><b>Add to bag</b> <b>$24.50</b></button>",
    "below a table": f"<h1>{NAME}</h1><table>{SPECS}</table><p>$24.50</p>{BUTTON}",
    "in a layout table": f"<h1>{NAME}</h1><table><tr><td>Photo</td><td></td><td><p>List price: $31.00</p>"
    f"<p>Price: $24.50</p><p>You save: $6.50</p>{BUTTON}</td></tr></table>",
    "once or by subscription": f"<h1>{NAME}</h1><label><input type=radio name=plan checked>One-time purchase"
    f" <b>$24.50</b></label><label><input type=radio name=plan>Every month <b>$22.05</b></label>{BUTTON}",
    "sizes with prices": f"<h1>{NAME}</h1>{PRICE}<ul><li><button>1 l <b>$24.50</b></button></li>"
    f"<li><button>2 l <b>$34.50</b></button></li></ul>{BUTTON}",
    "sizes with labels apart": f"<h1>{NAME}</h1><div><input type=radio name=s id=a><input type=radio name=s "
    f"id=b checked><label for=a>1 l <b>$19.50</b></label><label for=b>2 l <b>$24.50</b></label>"
    f"</div>{BUTTON}",
    "the selected swatch": f"<h1>{NAME}</h1><div><div role=radio aria-checked=false>1 l <b class=price>$19.50"
    f'</b></div><div role=radio aria-checked=true>2 l <b class="price">$24.50</b></div></div>{BUTTON}',
    "a second offer": f"<h1>{NAME}</h1>{PRICE}{BUTTON}<p>Set of two</p><p class=price>$45.00</p>{BUTTON}",
    "a drawer": f'<div class="drawer"><p>Lid</p><p class="price">$8.00</p>{BUTTON}</div>'
    f"<div><h1>{NAME}</h1>{PRICE}{BUTTON}</div>",
    "a conversion": f"<h1>{NAME}</h1><p class=price>£24.50</p><p class=price>(US $31.20)</p>{BUTTON}",
    "an approximation": f"<h1>{NAME}</h1>{PRICE}<p class=price>Approximately $33.10</p>{BUTTON}",
    "a range with one sign": f"<h1>{NAME}</h1><p>24,50 – 39,00 €</p>{BUTTON}",
    "a total": f"<h1>{NAME}</h1>{PRICE}<p><b class=price>$245.00</b> in total</p>{BUTTON}",
    "a card offer": f"<h1>{NAME}</h1><p>$24.50</p><p>Pay <b class=price>$4.50</b>: get a <b>$20</b> gift "
    f"card on approval for the shop's own credit card, subject to status.</p>{BUTTON}",
    "model names": f"<h1>{NAME}</h1><p>R9 280</p><p>TL220</p><p>Q5</p><p>$24.50</p>{BUTTON}",
    "a pack": f"<h1>{NAME}</h1><p class=price>$24.50</p><p class=price>$2.45 each</p>{BUTTON}",
    "each": f"<h1>{NAME}</h1><p>$24.50 each</p>{BUTTON}",
    "points": f"<h1>{NAME}</h1>{PRICE}<p>Earn <b>245</b> points worth <b>$2.45</b></p>{BUTTON}",
    "tax shown apart": f"<h1>{NAME}</h1>{PRICE}<p>Includes VAT of <b class=price>$4.08</b></p>{BUTTON}",
    "a deposit": f"<h1>{NAME}</h1><p class=price>24,50 €</p><p class=price>zzgl. 0,25 € Pfand</p>{BUTTON}",
    "net and gross in a table": f"<h1>{NAME}</h1><table><tr><th>Excl. VAT</th><th>Incl. VAT</th></tr>"
    f"<tr><td>£20.42</td><td>£24.50</td></tr></table>{BUTTON}",
    "a price above the title": f"<p class=price>$24.50</p><h1>{NAME}</h1>{BUTTON}{tiles()}",
    "a title on each layout": f'<div class="md:hidden"><h1>{NAME}</h1></div><ul>{"<li>Photo</li>" * 40}</ul>'
    f'<div class="hidden md:block"><h1>{NAME}</h1></div><p>$24.50</p>{BUTTON}',
    "a column called accessories": f'<div class="product category-accessories"><h1>{NAME}</h1></div>'
    f'<div class="summary product_cat-accessories">{PRICE}{BUTTON}</div>',
    "a price that opens a dialog": f'<h1>{NAME}</h1><p class="price js-modal-trigger">$24.50</p>{BUTTON}',
    "a price until a script hides it": f'<h1>{NAME}</h1><p class="price no-js-hidden">$24.50</p>{BUTTON}',
    "for small and large screens": f'<h1>{NAME}</h1><p class="price small-hide">$24.50</p>{BUTTON}',
    "a sign drawn by a style": f'<h1>{NAME}</h1><p class="product-price"><b>24</b><sup>50</sup></p>{BUTTON}',
    "text parted by comments": f"<h1>{NAME}</h1><p>$<!-- -->24<!-- -->.<!-- -->50</p>{BUTTON}",
    "a code and a sign": f"<h1>{NAME}</h1><p><i>USD</i> <i>$</i><i>24.50</i></p>{BUTTON}",
    "spoken and drawn": f'<h1>{NAME}</h1><p><span class="sr-only">$24.50</span><span aria-hidden="true">'
    f"<i>$</i><i>24</i><i>50</i></span></p>{BUTTON}",
    "a label on the line above": f"<h1>{NAME}</h1><div><div>MSRP</div><div>$31.00</div></div>"
    f"<div><div>Our price</div><div>$24.50</div></div>{BUTTON}",
    "labels and prices in turn": f"<h1>{NAME}</h1><div><div>RRP</div><div>$31.00</div><div>Our price</div>"
    f"<div>$24.50</div></div>{BUTTON}",
    "members first": f"<h1>{NAME}</h1><p><b>$21.00</b> Member</p><p><b>$24.50</b> Non-member</p>{BUTTON}",
}


@pytest.mark.parametrize("layout", OFFERS)
def test_layouts(layout):
    outcome = outcome_of(shop_page(OFFERS[layout]))
    assert (outcome.get("name"), outcome.get("price")) == (NAME, 24.5), outcome.get("reason")


@pytest.mark.parametrize(
    ("stated", "currency", "offer"),
    [
        ("24.496001", "USD", PRICE),
        ("24.496", "USD", PRICE),
        ("2450", "USD", PRICE),
        ("20.42", "EUR", "<p class=price>24,50 €</p><p>inkl. MwSt.</p>"),
        ("20.588235", "EUR", "<p class=price>24,50 €</p>"),
        ("28.00", "USD", "<p class=price>£24.50</p>"),
        ("21.00", "USD", f"{PRICE}<p>Member price $21.00</p>"),
        ("2.10", "USD", f"{PRICE}<p>or $2.10/month</p>"),
        ("4.90", "USD", f"{PRICE}<p>$4.90 / 100 g</p>"),
    ],
)
def test_markup_that_is_wrong_in_a_known_way(stated, currency, offer):
    outcome = outcome_of(product_page(offer, head=json_ld(stated, currency=currency)))
    assert outcome.get("price") == 24.5, outcome.get("reason")


def test_markup_that_groups_thousands_with_a_point():
    page = product_page("<p>1.299,00 €</p>", head=json_ld("1.299", currency="EUR"), lang="de")
    assert outcome_of(page).get("price") == 1299


def test_a_free_product_among_paid_extras():
    offer = f"<table>{SPECS * 4}</table><p class=price>Free</p><p>Soundtrack</p><p class=price>$8.00</p>"
    assert outcome_of(product_page(offer, head=json_ld("0.00"))).get("price") == 0


def test_a_zero_in_markup_alone_is_no_price():
    record = outcome_of(product_page("<p>Call for price</p>", head=json_ld("0.00")))
    assert (record["name"], record["price"]) == (NAME, None)


def sizes(*prices):
    offers = [
        {"@type": "Offer", "price": price, "sku": f"PAN-{n}", "url": f"?variant=700{n}"}
        for n, price in enumerate(prices)
    ]
    product = {"@context": "https://schema.org", "@type": "Product", "name": NAME, "offers": offers}
    return f'<script type="application/ld+json">{json.dumps(product)}</script>'


def test_the_address_selects_a_variant_that_a_script_would_show():
    record = outcome_of(product_page(PRICE, head=sizes("24.50", "34.50")), f"{URL}?variant=7001")
    assert (record.get("price"), record.get("sku")) == (34.5, "PAN-1")


def test_the_page_selects_a_variant_that_is_not_the_cheapest():
    record = outcome_of(product_page(PRICE, head=sizes("19.50", "24.50")))
    assert (record.get("price"), record["sku"]) == (24.5, "PAN-1")


@pytest.mark.parametrize("offer", ["$24.50 / sq ft", "$24.50 + VAT", "Retail price: $24.50", "$24.50 / year"])
def test_an_only_amount_with_another_label_goes_to_review(offer):
    reject = outcome_of(product_page(f"<p>{offer}</p>"))
    assert (reject["status"], reject["record"]["price"]) == ("review", 24.5)


@pytest.mark.parametrize("label", ["Zorbik", "Zorbik price"])
def test_an_unknown_label_never_beats_a_bare_price(label):
    outcome = outcome_of(product_page(f"<p>{label}: <b class=price>$21.00</b></p>{PRICE}"), limits=["0"])
    assert outcome["price"] == 24.5


def test_markup_adds_the_tax_that_the_page_leaves_out():
    page = product_page("<p class=price>£20.42 ex VAT</p>", head=json_ld("24.50", currency="GBP"))
    assert outcome_of(page).get("price") == 24.5


def test_markup_about_another_product_gives_no_field():
    record = outcome_of(product_page(PRICE, head=json_ld("8.00", "Glass Lid", sku="LID-1")))
    assert (record.get("name"), record["price"], record["sku"]) == (NAME, 24.5, None)
