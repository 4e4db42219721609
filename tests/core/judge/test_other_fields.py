"""The former price, stock, name, SKU and brand, where the page holds a likely wrong value too."""

import pytest

from tests.core.invented import BUTTON, NAME, json_ld, outcome_of, product_page, shop_page, tiles

PRICE = "<p class=price>$24.50</p>"
FILLER = "<p>Enamel on steel</p>" * 9

FORMER = [
    "<p class=price-old>$31.00</p><p>Special offer</p>" + PRICE,
    "<div class=pretVechi><i>PLP:</i> <b>$31.00</b></div>" + PRICE,
    "<p class=precio-anterior>$31.00</p><p>Oferta</p>" + PRICE,
    "<p class=list-price>Zorbik $31.00</p>" + PRICE,
    "<p class=price--compare>$31.00</p><p>Limited</p>" + PRICE,
    f"{PRICE}<p>Harga sebelum diskon <s>$31.00</s></p>",
    f"{PRICE}<p>Price before discount: $31.00</p>",
    f"{PRICE}{FILLER}<p>List price: $31.00</p>",
    f"{PRICE}<p>Non-sale price: $31.00</p>",
    f"{PRICE}<p>Normally $31.00</p>",
    f"{PRICE}<p>(Reg. $31.00)</p>",
    f"{PRICE}<p>Prix conseillé : $31.00</p>",
    "<p><i>21%</i><i>31.00</i><b>$24.50</b></p>",
    f"<p>MSRP: $40.00</p><p>Was: $31.00</p>{PRICE}",
    f"<p>Was: $31.00</p>{PRICE}<p>RRP <s>$40.00</s></p>",
    f"<p>UVP <s>$40.00</s></p><p>statt <s>$31.00</s></p>{PRICE}",
    f"<p><s class=price--rrp>$40.00</s> <s class=price--non-sale>$31.00</s></p>{PRICE}",
    "<p>From $24.50 <s>$31.00</s></p><p>To $29.00 <s>$40.00</s></p>",
]


@pytest.mark.parametrize("offer", FORMER)
@pytest.mark.parametrize("head", ["", json_ld("24.50")])
def test_the_former_price(offer, head):
    record = outcome_of(product_page(offer, head=head))
    assert (record.get("price"), record.get("regular_price")) == (24.5, 31), record.get("reason")


@pytest.mark.parametrize(
    "other",
    [
        "<p class=delivery-price>Free from $31.00</p>",
        f"{FILLER}<p>Lid <s>$31.00</s> $26.00</p>",
        "<p><a href=/course>Cookery course</a> <b>$26.00</b> <s>$31.00</s></p>",
    ],
)
def test_an_amount_that_is_no_former_price(other):
    assert outcome_of(product_page(PRICE + other, head=json_ld("24.50")))["regular_price"] is None


@pytest.mark.parametrize(
    ("instead", "state"),
    [
        ("<form><input type=email><button>Notify me</button></form>", "out_of_stock"),
        (
            "<form><input type=email><input type=submit value='Notify me when available'></form>",
            "out_of_stock",
        ),
        (
            f"{FILLER * 9}<form><input type=email><button>Benachrichtigen Sie mich</button></form>",
            "out_of_stock",
        ),
        ("<form><label>Email me when this is back in stock<input type=email></label></form>", "out_of_stock"),
        (
            "<form><p>Leave your address, and we will notify you as soon as this product is back in stock.</p></form>",
            "out_of_stock",
        ),
        ("<button hidden>Add to cart</button><a href=#>Prévenez-moi</a>", "out_of_stock"),
        (
            "<button disabled>Add to cart</button><div class=notify><button>Avísame</button></div>",
            "out_of_stock",
        ),
        ("<div class=product-options><button>Remind me</button></div>", "out_of_stock"),
        ("<p class=delivery>Diese Auswahl steht nicht zur Verfügung</p>", "out_of_stock"),
        (
            "<button disabled>Ajouter au panier</button><p id=availability>Le stock est insuffisant.</p>",
            "out_of_stock",
        ),
        ("<p>Este producto no está disponible porque no quedan existencias.</p>", "out_of_stock"),
        ("<p>П Р О Д А Н О</p>", "out_of_stock"),
        (f"<p class=delivery>Versandfertig in 21 Tagen, Lieferzeit 1-3 Tage</p>{BUTTON}", "backorder"),
        (f"<p class=delivery>Versandfertig in 2 Tagen</p>{BUTTON}", "in_stock"),
        (f"{BUTTON}<form><button>Notify me</button></form>", "in_stock"),
        ("<a href=#>Notify me of price drops</a>", "in_stock"),
    ],
)
def test_what_stands_in_place_of_the_button_beats_the_markup(instead, state):
    head = json_ld(offers={"@type": "Offer", "price": "24.50", "availability": "InStock"})
    assert outcome_of(shop_page(f"<h1>{NAME}</h1>{PRICE}{instead}", head=head))["availability"] == state


OFFER = PRICE + BUTTON
NAMES = {
    "under a category's heading": (shop_page(f"<h1>Pans</h1><h2>{NAME}</h2>{OFFER}"), NAME),
    "under a category that its name holds": (
        shop_page(f"<h1>Milk Pan</h1><ul>{'<li><a href=/x>Pots</a>' * 9}</ul><h2>{NAME}</h2>{OFFER}"),
        NAME,
    ),
    "under a category, where the head names the shop": (
        shop_page(f"<h1>Cookware</h1><div><h2 class=product-name>{NAME}</h2>{OFFER}</div>", title="Fern"),
        NAME,
    ),
    "under a category that the head names": (
        shop_page(
            f"<h1>Cookware</h1><div><h2>{NAME}</h2>{OFFER}</div>", title="Cookware", head=json_ld("24.50")
        ),
        NAME,
    ),
    "after another product's heading": (
        shop_page(
            f"<div><a href=/lid><h1>{NAME} Lid</h1></a><p>$8.00</p></div><div><h2>{NAME}</h2>{OFFER}</div>"
        ),
        NAME,
    ),
    "before a strip's heading": (
        shop_page(f"<div><h3>{NAME}</h3>{OFFER}</div><h1>Related products</h1>{tiles()}", title="Fern"),
        NAME,
    ),
    "with a word that is also a badge": (
        shop_page(f"<h1>{NAME} - SALE</h1>{OFFER}", title=f"{NAME} - SALE"),
        f"{NAME} - SALE",
    ),
    "with that word in the heading alone": (
        shop_page(f"<h1>{NAME} - SALE</h1>{OFFER}", title="Fern"),
        f"{NAME} - SALE",
    ),
}


@pytest.mark.parametrize("case", NAMES)
def test_the_name(case):
    page, name = NAMES[case]
    outcome = outcome_of(page)
    assert outcome.get("record", outcome).get("name") == name


@pytest.mark.parametrize(
    ("shown", "stated", "sku"),
    [
        ("<p>Model: MP-240</p><input type=hidden name=product_id value=5521>", None, "MP-240"),
        ("<p>Model number: MP-240</p>", "5521", "MP-240"),
        ("<p>Model number: MP-240</p>", "FERN-7", "FERN-7"),
        ("<p>SKU: 5521</p><p>Model number: MP-240</p>", "5521", "5521"),
    ],
)
def test_a_model_number_beats_a_database_id(shown, stated, sku):
    head = json_ld("24.50", sku=stated, productID="5521")
    assert (
        outcome_of(product_page(PRICE + shown, head=head), "https://shop.example/p?products_id=5521")["sku"]
        == sku
    )


@pytest.mark.parametrize(
    ("shown", "head"),
    [
        ("<p>by <a href=/marlow>Marlow</a></p>", ""),
        ("<a href=/stores/page/7>Visit the Marlow Store</a>", ""),
        ("<a href=/marlow>Marlow</a>", ""),
        ("<a href=/brands/marlow><img src=/m.png alt=Marlow></a>", ""),
        ("", '<script>dataLayer.push({"item_brand": "Marlow", "value": 1})</script>'),
    ],
)
def test_a_brand_with_no_label(shown, head):
    assert outcome_of(product_page(shown + PRICE, head=head))["brand"] == "Marlow"


def test_a_picture_that_is_a_background():
    page = product_page(
        f"<div class=product-image style=\"background-image:url('/media/pan.jpg')\"></div>{PRICE}"
    )
    assert outcome_of(page)["image"] == "https://shop.example/media/pan.jpg"
