"""The selling price among all the other amounts that shops show."""

import re

import pytest

from tests.core.invented import BUTTON, NAME, json_ld, outcome_of, product_page, shop_page, tiles

PRICE = '<p class="price">$24.50</p>'

# Each stands beside the price, and is not it.
DECOYS = {
    "struck": '<del class="price">$31.00</del>',
    "struck by style": '<span class="price" style="text-decoration: line-through">$31.00</span>',
    "was": '<p class="price">Was $31.00</p>',
    "was, in its own element": '<p><span>Was</span> <span class="price">$31.00</span></p>',
    "list price in a row": '<table><tr><th>List price:</th><td class="price">$31.00</td></tr></table>',
    "rrp after": '<p class="price">$31.00 <small>RRP</small></p>',
    "lowest in 30 days": '<p class="price">Lowest price in the last 30 days: $22.00</p>',
    "saving": '<p class="price">You save $6.50</p>',
    "off": '<p class="price">$5 off</p>',
    "minus": '<p class="price">- $6.50</p>',
    "coupon": "<p>Apply <b>$3.00</b> coupon</p>",
    "instalments": '<p>or 4 interest-free payments of <b class="price">$6.13</b></p>',
    "times": '<p class="price">3x $8.17</p>',
    "a month": '<p><span class="price">$2.10</span><span>/mo</span></p>',
    "a month, in short": '<p><span class="price">$2.10</span> pm</p>',
    "shipping, named after": '<p><span class="price">$4.95</span> delivery</p>',
    "per month": '<p class="price">From $2.10 per month</p>',
    "unit price": '<p class="price">($4.90 / 100 g)</p>',
    "base price": '<p class="price">1 kg = $49.00</p>',
    "shipping": '<p>Shipping: <span class="price">$4.95</span></p>',
    "plus shipping": '<p class="price">+ $4.95 shipping</p>',
    "free shipping limit": "<p>Free shipping on orders over <b>$50</b></p>",
    "to free shipping": "<p>You are <b>$50.00</b> away from free shipping</p>",
    "member": '<p>Member price <span class="price">$21.00</span></p>',
    "subscription": '<p>Subscribe &amp; save <span class="price">$22.05</span></p>',
    "used": '<p>Used from <span class="price">$12.00</span></p>',
    "before tax": '<p class="price">$20.42 excl. VAT</p>',
    "before tax, label first": '<p>Ex Tax: <span class="price">$20.42</span></p>',
    "hidden": '<p class="price" style="display:none">$19.00</p>',
    "tooltip": '<span role="tooltip">Sale price $19.00</span>',
    "closed tab": '<div role="tabpanel" aria-hidden="true">Now $19.00</div>',
    "template": '<template><p class="price">$19.00</p></template>',
    "basket": '<p>Subtotal <span class="price">$112.00</span></p>',
    "empty basket": '<p class="price">$0.00</p>',
    "add-on": '<label><input type="checkbox"> Matching lid <span class="price">$8.00</span></label>',
    "warranty": '<p>2-year protection plan <span class="price">$3.99</span></p>',
    "bulk": '<p>Buy 10 for <span class="price">$21.00</span> each</p>',
    "bulk, labelled above": '<p>Buy 10 or more:</p><p class="price">$21.00</p>',
    "bulk, labelled after": '<p class="price">$21.00 each when you buy 10 or more</p>',
    "a deal to come": '<p><b class="price">$19.00</b> <span>Deal starts on Friday</span></p>',
    "unit price, written twice": '<p><i>$4<sup>90</sup></i><i class="sr-only">$4.90</i> / <i>100\n ml</i></p>',
    "instalments in pieces": '<p><b>12x</b> <i>de</i> <b class="price">$2.04</b></p>',
    "a coupon": "<p>Now $5 extra off with code PAN</p>",
    "a linked extra": '<p><a href="/lid">Glass lid</a> <span class="price">$8.00</span></p>',
    "program code": "<pre><code>price: $19.00</code></pre>",
    "tier table": "<table><tr><th>Quantity</th><th>Price</th></tr><tr><td>10+</td><td>$21.00</td></tr>"
    "<tr><td>50+</td><td>$19.00</td></tr></table>",
    "prose": "<p>Our founder sold the first of these pans for $2.00 at a village fair in the spring.</p>",
    "strip": tiles(),
    "strip with buttons": tiles(button=BUTTON),
    "strip with no links": "<div>"
    + "".join(f'<div><h3>Pot {n}</h3><p class="price">${n}2.00</p></div>' for n in (1, 2, 3))
    + "</div>",
    "one neighbour": '<section><h2>You may also like</h2><p>Lid</p><p class="price">$8.00</p></section>',
}


def renamed(html):
    return re.sub(r'class="[^"]*"', lambda found: f'class="c{len(found[0])}"', html)


@pytest.mark.parametrize("decoy", DECOYS)
@pytest.mark.parametrize("restyle", [str, renamed])
def test_a_decoy_on_either_side_leaves_the_price_alone(decoy, restyle):
    for offer in (DECOYS[decoy] + PRICE, PRICE + DECOYS[decoy]):
        outcome = outcome_of(restyle(product_page(offer)))
        assert outcome.get("price") == 24.5, outcome.get("reason", offer)


@pytest.mark.parametrize("decoy", DECOYS)
def test_a_decoy_is_not_delivered_when_the_price_is_gone(decoy):
    assert outcome_of(product_page(DECOYS[decoy])).get("price") is None


@pytest.mark.parametrize(
    "line",
    [
        "Order a sample for {}",
        "Reserve now for {}",
        "Core charge: {}",
        "Get {} when you refer a friend",
        "Anzahlung {}",
        "{} to reserve",
        "{} with Orchard Points",
    ],
)
def test_an_amount_that_its_line_calls_something_else_is_never_the_price(line):
    other = f"""<p>{line.format('<b class="price">$5.00</b>')}</p>"""
    for offer in (other, other + PRICE, PRICE + other):
        assert outcome_of(product_page(offer)).get("price") != 5


WRITTEN = [
    ('<p><b class="price">$24.50</b> or best offer</p>', 24.5),
    ('<p><b class="price">$24.50</b> <span>Limited edition</span></p>', 24.5),
    ('<p>Yours for <b class="price">$24.50</b></p>', 24.5),
    ('<p>Hardback price: <b class="price">$24.50</b></p>', 24.5),
    ('<p>Paperback <b class="price">$24.50</b></p>', 24.5),
    ('<p><span>Code: 4711</span> <b class="price">$24.50</b></p>', 24.5),
    ('<p>価格 <span class="price">4,500円</span>（税込4,950円）</p>', 4950),
    ("<p>$<span>24</span><sup>50</sup></p>", 24.5),
    ("<p><sup>$</sup><b>1,024</b><sup>.50</sup></p>", 1024.5),
    ("<p><span>$</span><span>24<span>.</span></span><span>50</span></p>", 24.5),
    ("<p><span>1.024</span><span>,</span><sup>50</sup> <span>€</span></p>", 1024.5),
    ("<p>24<sup>€50</sup></p>", 24.5),
    ("<p><b>24</b><i>€</i><sup>50</sup></p>", 24.5),
    ("<p><b>1 024</b><sup>50</sup><span>zł</span></p>", 1024.5),
    ("<p><bdi><span>£</span>24.50</bdi></p>", 24.5),
    ("<p><span>$24</span></p><p><span>50</span> reviews</p>", 24),
    ("<p><s><b>30</b> <i>€</i></s> <b>24</b> <i>€</i></p>", 24),
    ("<p>Was $31.00, now $24.50</p>", 24.5),
    ("<p>$24.50 – $39.00</p>", 24.5),
    ("<p>From $24.50</p>", 24.5),
    ("<p>ab 24,50 €*</p><p>inkl. MwSt. zzgl. Versandkosten</p>", 24.5),
    ("<p>24,50 € inkl. MwSt., zzgl. 4,95 € Versand</p>", 24.5),
    ("<p>$24.50 + shipping</p>", 24.5),
    ("<p>$24.50 &amp; FREE Shipping</p>", 24.5),
    ("<p><span>Free shipping</span> <span>$24.50</span></p>", 24.5),
    ("<p><span>Save 20%</span> <span>$24.50</span></p>", 24.5),
    ("<p><span>$24.50</span> <span>20% off</span></p>", 24.5),
    ("<p>£20.42 ex VAT</p><p>£24.50 inc VAT</p>", 24.5),
    ("<p><span>Regular price</span> <span>$24.50</span></p>", 24.5),
    ("<p>Regular price $31.00</p><p>Sale price $24.50</p>", 24.5),
    ("<p>De R$ 310,00 por R$ 245,00</p><p>em até 10x de R$ 24,50</p>", 245),
    ("<p>2,450円（税込）</p><p>送料 500円</p>", 2450),
    ("<p>정가 31,000원</p><p>판매가 24,500원</p>", 24500),
    ("<p>2 450 ₽</p><p>в рассрочку от 245 ₽/мес</p>", 2450),
    ('<p class="price">24.50</p>', 24.5),
    ("<dl><dt>Price:</dt><dd>24.50</dd></dl>", 24.5),
    ('<p class="price">Free</p>', 0),
    ('<p class="price">R49</p>', 49),
    ("<p>Price: R1299</p>", 1299),
    ("<p>KD 12.500</p>", 12.5),
    ("<p>1.299,-</p>", 1299),
    ("<p>1 299 €<sup>99</sup></p>", 1299.99),
    ("<p>2,000円(税込2,200円)</p>", 2200),
    ("<p>£20.42 (£24.50 inc VAT)</p>", 24.5),
    ("<p><b>£20.42</b></p><p>£24.50 inc. VAT</p>", 24.5),
    ("<p>MRP ₹2,450</p>", 2450),
    ("<p>Their price: $31.00</p><p>Our price: $24.50</p>", 24.5),
    ('<p class="price">$24.50+</p>', 24.5),
    ('<p class="price">$24.50 Shipping calculated</p>', 24.5),
    ("<p>Current bid: $24.50</p><p>Estimate: $40 - $60</p>", 24.5),
]


@pytest.mark.parametrize(("offer", "price"), WRITTEN)
def test_prices_as_shops_write_them(offer, price):
    outcome = outcome_of(product_page(offer))
    assert outcome.get("price") == price, outcome.get("reason")


PLATFORMS = {
    "shopify": """<div class="price price--on-sale"><div class="price__regular"><span class="visually-hidden">
        Regular price</span><span class="price-item price-item--regular">$24.50 USD</span></div>
        <div class="price__sale"><span class="visually-hidden">Regular price</span><span><s class="price-item
        price-item--regular">$31.00 USD</s></span><span class="visually-hidden">Sale price</span>
        <span class="price-item price-item--sale">$24.50 USD</span></div>
        <small class="unit-price hidden"><span class="visually-hidden">Unit price</span></small></div>""",
    "woocommerce": """<p class="price"><del><span class="amount"><bdi><span>$</span>31.00</bdi></span></del>
        <span class="screen-reader-text">Original price was: $31.00.</span><ins><span class="amount"><bdi>
        <span>$</span>24.50</bdi></span></ins><span
        class="screen-reader-text">Current price is: $24.50.</span></p>""",
    "magento": """<div class="price-box price-final_price"><span class="old-price"><span
        class="price-container
        price-final_price"><span class="price-label">Regular Price</span><span class="price-wrapper">
        <span class="price">$31.00</span></span></span></span><span class="special-price"><span
        class="price-label">
        Special Price</span><span class="price-wrapper"><span
        class="price">$24.50</span></span></span></div>""",
    "prestashop": """<div class="product-prices"><div class="product-discount"><span
        class="regular-price">31,00 €
        </span></div><div class="product-price has-discount"><div class="current-price"><span>24,50 €</span>
        <span class="discount discount-amount">Économisez 6,50 €</span></div></div>
        <p class="price-ecotax">Dont 0,20 € d'éco-participation</p><div>TTC</div></div>""",
    "shopware": """<div class="product-detail-price-container"><p class="product-detail-price
        with-list-price">
        24,50 €*</p><span class="product-detail-list-price-wrapper"><span
        class="list-price-price">31,00 €*</span>
        <span>(20.97% gespart)</span></span><div class="product-detail-price-unit"><span>Inhalt:</span>
        <span>0.5 Liter</span><span>(49,00 €* / 1 Liter)</span></div></div>""",
    "salesforce": """<div class="prices"><div class="price"><span class="strike-through list"><span
        class="value">
        <span class="sr-only">Price reduced from</span>$31.00<span class="sr-only">to</span></span></span>
        <span class="sales"><span class="value">$24.50</span></span></div></div>""",
    "bigcommerce": """<div class="productView-price"><div class="price-section
        non-sale-price--withoutTax"><span>
        Was:</span><span
        class="price price--non-sale">$31.00</span></div><div class="price-section--withoutTax">
        <span style="display: none;"></span><span>Now:</span><span
        class="price price--withoutTax">$24.50</span>
        </div><div class="price-section--saving"><span>(You save</span><span
        class="price">$6.50</span></div></div>""",
    "opencart": """<ul class="list-unstyled"><li><span
        style="text-decoration: line-through;">$31.00</span></li>
        <li><h2>$24.50</h2></li><li>Ex Tax: $20.00</li><li>10 or more $21.00</li></ul>""",
    "generated classes": """<style>.x1{color:red}.q7{color:grey;text-decoration:line-through}</style>
        <div><span class="q7">$31.00</span><span class="x1">$24.50</span></div>""",
}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_sale_on_each_platform(platform):
    outcome = outcome_of(product_page(PLATFORMS[platform], below=tiles(), top="<p>Basket: $112.00</p>"))
    assert (outcome.get("price"), outcome.get("regular_price")) == (24.5, 31), outcome.get("reason")


TINY_PAGES = [
    f"<h1>{NAME}</h1><p>$24.50</p>",
    f"<h1>{NAME}</h1><span class='price'>$24.50</span>",
    f"<h2>{NAME}</h2><p>Price: $24.50</p>{BUTTON}",
    f"<p>$24.50</p><h1>{NAME}</h1>{BUTTON}",
    f"<title>{NAME}</title><div><b>{NAME}</b><br>$24.50<br><input type=submit value='Add to cart'></div>",
    f"<div class='product-name'>{NAME}</div><div class='price'>$24.50</div>",
    json_ld("24.50"),
    json_ld("24.50") + "<div id='app'></div>",
    json_ld("24.50") + f"<h1>{NAME}</h1>",
]


@pytest.mark.parametrize("html", TINY_PAGES)
def test_a_tiny_page_is_a_record(html):
    outcome = outcome_of(html)
    assert (outcome.get("name"), outcome.get("price")) == (NAME, 24.5), outcome.get("reason")


def test_agreement_is_recorded():
    record = outcome_of(product_page(PRICE, head=json_ld("24.5")))
    assert (record["source"], record["confidence"]) == ("json-ld", 0.99)
    assert record["_meta"]["fields"]["price"]["confirmed_by"] == ["visible"]


@pytest.mark.parametrize(
    "offer",
    [
        '<p class="price" hidden>$24.50</p>',
        '<p class="price">$24.50 excl. VAT</p>',
        tiles().replace("$11.00", "$24.50"),
    ],
)
def test_agreement_must_be_earned(offer):
    record = outcome_of(product_page(offer, head=json_ld("24.50")), limits=["0"])
    assert record["_meta"]["fields"]["price"]["confirmed_by"] == []
    assert record["confidence"] < outcome_of(product_page(PRICE, head=json_ld("24.50")))["confidence"]


def test_microdata_does_not_confirm_its_own_element():
    main = f"""<div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">{NAME}</h1>
        <p itemprop="offers" itemscope itemtype="https://schema.org/Offer"><b
        itemprop="price">$24.50</b></p></div>"""
    record = outcome_of(shop_page(main))
    assert (record["price"], record["_meta"]["fields"]["price"]["confirmed_by"]) == (24.5, [])


@pytest.mark.parametrize(
    ("stated", "offer"),
    [
        ("31.00", f"<del>$31.00</del>{PRICE}"),
        ("20.42", f"<p>$20.42 excl. VAT</p>{PRICE}"),
        ("0.00", PRICE),
    ],
)
def test_the_page_beats_markup_that_it_explains(stated, offer):
    record = outcome_of(product_page(offer, head=json_ld(stated)))
    assert (record.get("price"), record.get("source")) == (24.5, "visible")


def test_an_unexplained_conflict_goes_to_review_in_words():
    reject = outcome_of(product_page(PRICE, head=json_ld("39.00")))
    assert (reject["status"], reject["record"]["price"]) == ("review", 24.5)
    assert "disagree" in reject["reason"]
    assert "39.00 (json-ld)" in reject["reason"]


TWINS = "<p><span>$31.00</span> <span>$24.50</span></p>"


@pytest.mark.parametrize(
    ("more", "head"), [("<p>Sale</p>", ""), ("<p>4 x $6.13</p>", ""), ("", json_ld("24.50"))]
)
def test_the_lower_of_two_prices_that_touch_takes_evidence_of_its_own(more, head):
    record = outcome_of(product_page(TWINS + more, head=head))
    assert (record["price"], record["regular_price"]) == (24.5, 31)


@pytest.mark.parametrize(
    "page",
    [
        product_page(TWINS),
        product_page(TWINS, head=json_ld("31.00")),
        product_page("<p>$24.50</p><p>or</p><p>$99.00</p>"),
    ],
)
def test_two_prices_that_nothing_tells_apart_are_for_review(page):
    assert outcome_of(page).get("status") == "review"


def test_markup_that_the_page_only_crosses_out_is_not_delivered():
    assert outcome_of(product_page("<del>$31.00</del>", head=json_ld("31.00")))["status"] == "review"


@pytest.mark.parametrize(
    ("shown", "url", "head", "currency"),
    [
        ("24,50 €", "https://shop.example/p", "", "EUR"),
        ("$24.50", "https://shop.example/p", "", None),
        ("$24.50 CAD", "https://shop.example/p", "", "CAD"),
        ("$24.50", "https://shop.example/p", json_ld("24.50", currency="NZD"), "NZD"),
        ("£24.50", "https://shop.example/p", json_ld("24.50", currency="USD"), "GBP"),
        ("$24.50", "https://shop.example/en-au/p", "", "AUD"),
        ("$24.50", "https://shop.com/p?currency=cad", "", "CAD"),
        (
            "$24.50<select name=currency><option>USD<option selected>NZD</select>",
            "https://shop.com/p",
            "",
            "NZD",
        ),
        ("$24.50 inc GST", "https://shop.com/p", "", None),
        ("$24.50", "https://shop.example/p", '<script>Shopify.currency = {"active":"SGD"};</script>', "SGD"),
    ],
)
def test_currency(shown, url, head, currency):
    assert outcome_of(product_page(f"<p>{shown}</p>", head=head), url)["currency"] == currency


@pytest.mark.parametrize("head", ["", json_ld("24.50")])
@pytest.mark.parametrize(
    "accessory",
    [
        "<p>Matching lid: now only $9.99</p>",
        "<p>Special price $9.99 after mail-in rebate</p>",
        "<h3>Descaler</h3><p>Now only $9.99</p>",
        '<div><b>Spare handle</b><span class="price">Sale price $9.99</span></div>',
        "<div><h4>Care plan</h4><p>Our price $9.99</p></div>",
    ],
)
def test_an_accessory_s_sale_does_not_supersede_the_price(accessory, head):
    assert outcome_of(product_page(PRICE + accessory, head=head)).get("price") in (24.5, None)


@pytest.mark.parametrize("rounded", ["$1.2M", "$12k", "Rp125rb", "R$ 12 mil", "€1,2 Mio."])
def test_a_rounded_amount_is_not_read_as_its_digits(rounded):
    assert outcome_of(product_page(f'<p class="price">{rounded}</p>')).get("price") is None


@pytest.mark.parametrize("pieces", ["1|.|299|,|50|€", "$|1|,|299|.|50", "$1,|299|.50", "1|.299,50 €"])
def test_thousands_in_an_element_of_their_own(pieces):
    spans = "".join(f"<span>{piece}</span>" for piece in pieces.split("|"))
    assert outcome_of(product_page(f'<p class="price">{spans}</p>')).get("price") == 1299.5


@pytest.mark.parametrize("data", [json_ld("1.299"), json_ld("12.00", name="Descaler Tablets")])
def test_data_that_no_shown_price_bears_out_must_be_plain_and_the_product_s_own(data):
    assert outcome_of(product_page("<div id=app></div>", head=data))["status"] == "review"


@pytest.mark.parametrize(
    ("offer", "regular"),
    [
        (PRICE + "<p>Free gift worth $60.00</p>", None),
        ("<s>€31.00</s>" + PRICE, None),
        ("<s>$25.00 ex VAT</s> <s>$30.00 inc VAT</s><p>$20.42 ex VAT</p><p>$24.50 inc VAT</p>", 30),
    ],
)
def test_a_former_price_is_of_the_same_thing_in_the_same_terms(offer, regular):
    outcome = outcome_of(product_page(offer))
    assert (outcome["price"], outcome["regular_price"]) == (24.5, regular)
