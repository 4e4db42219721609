"""Which price is on offer, whether it includes tax, and pages whose price or product is not what was asked for."""

import pytest

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.extract import extract_document
from cascade_cli.core.page import Document
from tests.core.invented import NAME, json_ld, outcome_of, product_page, shop_page, tiles

PRICE = "<p class=price>$24.50</p>"
SCRIPT = "<script src=/app.js></script>"
STRUCK = "https://schema.org/StrikethroughPrice"


def offering(**offer):
    return json_ld(offers={"@type": "Offer", "priceCurrency": "USD", **offer})


def tags(**values):
    names = {name: name.replace("__", ":") for name in values}
    return "".join(f'<meta property="product:{names[name]}" content="{values[name]}">' for name in values)


def row(quantity, price):
    return f"<tr><th>{quantity}</th><td>{price}</td></tr>"


def above(other):
    return product_page(f"<div>$24.50</div><div>{other}</div>")


ON_OFFER = {
    "not the lower one for members": above("<b>$21.00</b> <span>pour les adhérents</span>"),
    "not the lower one after cashback": above("<b>$21.00</b> <span>nach Cashback</span>"),
    "not the lower one for ten pieces": above("<b>$21.00</b> <span>vanaf 10 stuks</span>"),
    "not the lowest of 30 days": above("<b>$21.00</b> <span>precio más bajo en los últimos 30 días</span>"),
    "the one for those who are no members": product_page(
        "<p><span>Mit Kundenkarte</span> <b>$21.00</b></p><p><span>Ohne Kundenkarte</span> <b>$24.50</b></p>"
    ),
    "the reduced one of a pack": product_page(
        "<p>Normalpreis $31.00</p><p><b>$24.50</b> <span>für 2 Stück</span></p>"
    ),
    "the reduced one that may be paid by card": product_page(
        "<p>$31.00</p><p><b>$24.50</b> <span>Pay by card</span></p>", head=json_ld("24.50")
    ),
    "the lower one with a badge": product_page("<p><b>$31.00</b> <b>$24.50</b> <span>Sale</span></p>"),
    "the pack's, beside the square metre's": product_page("<p>$9.80 le m²</p><p>soit $24.50 le carton</p>"),
    "the new one, beside a grade of used": product_page(
        "<div><h3>Used - very good</h3><b>$12.00</b></div><div><h3>New</h3><b>$24.50</b></div>",
        head=json_ld("12.00"),
    ),
    "the first of tiers in words": product_page(
        f"<table>{row('1 à 9', '$24.50')}{row('10 à 49', '$22.00')}{row('50 et plus', '$19.00')}</table>",
        head=json_ld("19"),
    ),
    "the first tier": product_page(
        f"<table>{row('Up to 24', '$24.50')}{row('Up to 99', '$22.00')}{row('From 100', '$19.00')}</table>",
        head=json_ld(offers={"@type": "AggregateOffer", "lowPrice": 19, "highPrice": 24.5}),
    ),
    "paid at once, where instalments are selected": product_page(
        "<p>$2.10/mo.</p><label><input type=radio name=p checked>Monthly <b>$2.10/mo.</b></label>"
        "<label><input type=radio name=p>One-time payment <b>$24.50</b></label>",
        head=json_ld("2.10"),
    ),
    "not the members' price in the markup": product_page(
        f"<p>Member price $21.00</p>{PRICE}", head=json_ld("21.00")
    ),
    "the first of tiers in columns": product_page(
        "<table><tr><th>Quantity<th>1<th>10<th>50<tr><th>Price<td>$24.50<td>$22.00<td>$19.00</table>"
    ),
    "the first of tiers with the sign apart": product_page(
        f"<table>{row('Tot 24', '€ 24,50')}{row('Vanaf 25', '€ 19,00')}</table>",
        head=json_ld("19", currency="EUR"),
    ),
    "not the one with a line about members": product_page(
        "<div>$21.00</div><div>with club card</div><div>Regular price $24.50</div>", head=json_ld("21.00")
    ),
    "not the one that a members' saving leads to": product_page(
        "<div><span>Regular price</span> <b>$24.50</b></div>"
        "<div><p><b>$3.50 off</b><b>Members only</b></p><p class='price'>$21.00</p></div>",
        head=json_ld("21.00"),
    ),
    "the new one, beside the used one in the markup": product_page(
        "<div><h3>New</h3><b>$24.50</b></div><div><h3>Used</h3><b>$12.00</b></div>", head=json_ld("12.00")
    ),
    "by the piece": product_page("<p>24,50 € / Stück</p><p>ab 480 Stück <b>21,00 €</b></p>"),
    "in a box that mentions delivery": product_page("<p>Oak</p><div class='delivery-included'>$24.50</div>"),
    "the selected button": product_page(
        "<div><button><i>Large</i><b>$34.50</b></button><button class=active><i>Small</i><b>$24.50</b></button></div>"
    ),
    "whatever its wrapper is called": product_page(f"<div class='upsell free-shipping'>{PRICE}</div>"),
    "with a tax rate in the other's label": product_page(f"{PRICE}<p><b>$20.42</b> excl. 20% VAT</p>"),
    "beside the price of a piece, written twice": product_page(
        f"{PRICE}<p>(<i>$2.45</i><i>$2.45</i> / unit)</p>"
    ),
    "past markup that has run out": product_page(
        PRICE, head=offering(price=19, priceValidUntil="2021-03-01")
    ),
    "past OpenGraph's cheapest variant": product_page(
        f"{PRICE}<select name=size><option>Small<option selected>Large</select>",
        head=tags(price__amount="14.00"),
    ),
    "past a sponsored product's markup": product_page(
        f"{PRICE}<div itemscope itemtype=https://schema.org/Product><a href=/lid itemprop=name>Glass Lid</a>"
        "<b itemprop=price>$8.00</b></div>"
    ),
    "a pack with its unit pricing": product_page(
        "",
        head=offering(
            priceSpecification={
                "price": 24.5,
                "referenceQuantity": {"value": 200, "unitCode": "ML", "valueReference": {"value": 100}},
            }
        ),
    ),
    "before a sale has begun": product_page(
        "", head=offering(priceSpecification=[{"price": 19, "validFrom": "2999-01-01"}, {"price": 24.5}])
    ),
    "after a sale has been replaced": product_page(
        "", head=offering(priceSpecification=[{"price": 19, "validThrough": "2021-01-31"}, {"price": 24.5}])
    ),
    "outside OpenGraph's sale dates": product_page(
        "", head=tags(price__amount="24.50", sale_price__amount="19.00", sale_price_dates__end="2021-01-31")
    ),
    "not the offer to businesses": product_page(
        "",
        head=json_ld(
            offers=[
                {"price": 19, "eligibleCustomerType": "http://purl.org/goodrelations/v1#Business"},
                {"price": 24.5},
            ]
        ),
    ),
    "not the used one, though the new one is sold out": product_page(
        "",
        head=json_ld(
            offers=[
                {"price": 9, "itemCondition": "UsedCondition"},
                {"price": 24.5, "availability": "OutOfStock"},
            ]
        ),
    ),
    "in state that is handed to a function": product_page(
        """<script>keep(JSON.parse('{"product": {"title": "%s", "price": {"current_retail": 24.5}}}'))</script>"""  # noqa: UP031
        % NAME
    ),
}


@pytest.mark.parametrize("case", ON_OFFER)
def test_the_price_on_offer(case):
    outcome = outcome_of(ON_OFFER[case])
    assert outcome.get("price") == 24.5, outcome.get("reason")


@pytest.mark.parametrize(
    "lower", ["<b>$21.00</b> <span>on rainy days</span>", "<span>Owl price</span> <b>$21.00</b>"]
)
def test_a_lower_price_that_may_be_no_sale_is_for_review(lower):
    assert outcome_of(above(lower))["status"] == "review"


def test_a_struck_number_needs_no_sign():
    outcome = outcome_of(product_page("<p><s>31,00</s> <b>24<sup>50</sup></b></p>"))
    assert (outcome["price"], outcome["regular_price"]) == (24.5, 31)


NOT_ON_OFFER = {
    "a lone struck price": product_page(
        "", head=offering(priceSpecification={"price": 31, "priceType": STRUCK})
    ),
    "the list price of what is reduced to 0": product_page(
        "", head=offering(price=0, priceSpecification={"price": 31, "priceType": "ListPrice"})
    ),
    "a penny in the data": product_page("", head=offering(price="0.01", availability="OutOfStock")),
    "a price for a kilo": product_page(
        "",
        head=offering(priceSpecification={"price": 31, "referenceQuantity": {"value": 1, "unitCode": "KGM"}}),
    ),
    "a members' price in the markup and on the page": product_page(
        "<p>Member price $21.00</p>", head=json_ld("21.00")
    ),
}


@pytest.mark.parametrize("case", NOT_ON_OFFER)
def test_a_price_that_is_not_on_offer_is_not_delivered(case):
    assert outcome_of(NOT_ON_OFFER[case]).get("price") is None


@pytest.mark.parametrize(
    ("page", "price"),
    [
        (product_page("<p class=price>.75 USD</p>"), 0.75),
        (product_page("<p class=price>,75 €</p>"), 0.75),
        (product_page("<p class=price>49:90 kr</p>"), 49.9),
        (product_page("<p class=js-price>2450</p><p>$24.50</p>"), 24.5),
        (product_page("<p>31,00 € yerine 24,50 €</p>"), 24.5),
        (product_page("<p class=price><b>68</b><b>¢</b></p>"), 0.68),
        (product_page("<p><s>$31.00</s> <b>$0.00</b></p>", head=json_ld("0")), 0),
        (product_page("", head=json_ld("12.990", currency="CLP")), 12990),
        (product_page("", head=json_ld("12.990", currency="EUR")), 12.99),
        (product_page("", head=tags(price__amount="439.000", price__currency="VND")), 439000),
    ],
)
def test_amounts_that_are_easily_misread(page, price):
    outcome = outcome_of(page)
    assert outcome.get("price") == price, outcome.get("reason")


@pytest.mark.parametrize("prefix", ["", "schema:"])
def test_rdfa(prefix):
    main = f"""<div vocab="https://schema.org/" typeof="{prefix}Product"><h1 property="{prefix}name">{NAME}</h1>
        <div property="{prefix}offers" typeof="{prefix}Offer"><meta property="{prefix}price" content="24.50">
        <meta property="{prefix}priceCurrency" content="NZD">
        <link property="{prefix}availability" href="https://schema.org/PreOrder"></div></div>"""
    record = outcome_of(shop_page(main))
    got = [record[key] for key in ("name", "price", "currency", "availability", "source")]
    assert got == [NAME, 24.5, "NZD", "preorder", "rdfa"]


@pytest.mark.parametrize(
    ("offer", "head", "included"),
    [
        (PRICE, "", None),
        ("<p class=price>$24.50 inc. VAT</p>", "", True),
        (f"{PRICE}<p>Tax included. Shipping is calculated at checkout.</p>", "", True),
        (f"{PRICE}<p>Ex Tax: $20.00</p>", "", True),
        ("<p class=price>24,50 €*</p><p>Preise inkl. 19% MwSt. zzgl. Versand</p>", "", True),
        ("<p class=price>$24.50 ex VAT</p>", json_ld("24.50"), False),
        (
            PRICE,
            offering(price=24.5, priceSpecification={"price": 24.5, "valueAddedTaxIncluded": False}),
            False,
        ),
        (
            PRICE,
            offering(price=24.5, priceSpecification={"price": 24.5, "valueAddedTaxIncluded": "true"}),
            True,
        ),
    ],
)
def test_tax_included(offer, head, included):
    record = outcome_of(product_page(offer, head=head))
    assert (record["price"], record["tax_included"]) == (24.5, included)


def test_a_former_price_per_kilo_is_not_the_former_price():
    record = outcome_of(product_page("<div>$7.98</div><div><del>$54.90</del> <b>$39.90/kg</b></div>"))
    assert (record["price"], record["regular_price"]) == (7.98, None)


@pytest.mark.parametrize(("script", "advice"), [(SCRIPT, "--render"), ("", "--expect price=")])
def test_a_page_that_sells_with_no_price_read_is_for_review(script, advice):
    reject = outcome_of(product_page(f"<p class=price></p><p>In stock</p>{script}", head="", below=tiles()))
    assert (reject["status"], reject["record"]["name"]) == ("review", NAME)
    assert advice in reject["reason"]


@pytest.mark.parametrize(
    ("asked", "served", "canonical", "status"),
    [
        ("/p/steel-kettle", "/p/enamel-milk-pan", None, "review"),
        ("/p/4711", "/p/4712", None, "review"),
        ("/index.php?product_id=40", "/index.php?product_id=41", None, "review"),
        ("/p/steel-kettle", "/p/steel-kettle", "/p/enamel-milk-pan", "review"),
        ("/p/milk-pan", "/kitchen/enamel-milk-pan", None, None),
        ("/p/4711", "/p/enamel-milk-pan", None, None),
        ("/p/old-name-48210", "/p/enamel-milk-pan-48210", None, None),
        ("/p/enamel-milk-pan?utm_source=mail", "/p/enamel-milk-pan", "/p/marlow-pan", None),
    ],
)
def test_another_product_in_the_place_of_the_one_asked_for(asked, served, canonical, status):
    shop = "https://shop.example"
    page = product_page(PRICE, head=f'<link rel=canonical href="{canonical}">' if canonical else "")
    document = Document(shop + asked, page.encode(), shop + served)
    assert extract_document(document, None, Thresholds()).outcome.to_dict().get("status") == status
