"""Pages that hold the right price and a wrong one with a good claim. The right one wins, or the page is held."""

import json

import pytest

from tests.core.invented import BUTTON, NAME, URL, json_ld, outcome_of, product_page, shop_page, tiles

PRICE = "<p class=price>$24.50</p>"
SCRIPT = "<script src=/app.js></script>"


def euro(price):
    return json_ld(price, currency="EUR")


def state(**props):
    return f"<script id=__NEXT_DATA__ type=application/json>{json.dumps({'props': props})}</script>"


def meta(price, currency="GBP"):
    tag = '<meta property="product:price:{}" content="{}">'
    return tag.format("amount", price) + tag.format("currency", currency)


def variant(price, sku, **offer):
    return {"@type": "Product", "sku": sku, "offers": {"price": price, "priceCurrency": "USD", **offer}}


def group(*variants):
    return json_ld(hasVariant=variants).replace('"Product"', '"ProductGroup"', 1)


def table(*rows):
    return (
        f"<table>{''.join('<tr>' + ''.join(f'<td>{c}</td>' for c in row) + '</tr>' for row in rows)}</table>"
    )


def sizes(chosen, other="", tag="div", wrap="div"):
    tile = "<{0} {1}><span>{2}</span><span class=price>{3}</span></{0}>"
    rows = ((other, "0.5 l", "$14.50"), (chosen, "1 l", "$24.50"), (other, "2 l", "$39.00"))
    return f"<p>Size</p><{wrap}>{''.join(tile.format(tag, *row) for row in rows)}</{wrap}>"


def microdata(offer):
    return shop_page(
        f"<div itemscope itemtype=https://schema.org/Product><h1 itemprop=name>{NAME}</h1>"
        f"<div itemprop=offers itemscope itemtype=https://schema.org/Offer>{offer}</div>{BUTTON}</div>"
    )


TAXED = (
    "<div class=price-box><span data-label='Incl. Tax' class='price-wrapper price-including-tax'>"
    "<span class=price>£24.50</span></span><span data-label='Excl. Tax' class='price-wrapper price-excluding-tax'>"
    "<span class=price {}>£20.42</span></span>{}</div>"
)
SIZES = [{"id": 71, "sku": "S", "price": 14.5}, {"id": 72, "sku": "M", "price": 24.5}]
USED = {"itemCondition": "https://schema.org/UsedCondition"}

READ = {
    # Marks belong to an occurrence
    "a hidden struck copy, and a piece's price": product_page(
        "<div><del hidden>24,50 €</del><span class=price>24,50 €</span><span>12,25 €/1 Stück</span></div>",
        head=euro("24.50"),
    ),
    "a hidden copy called the old price": product_page(
        "<div class=prices><span class='old-price d-none'><s>24,50 €</s></span><span class=regular-price>24,50 €"
        "</span><div class=price>(10,00 €/1 Stück)</div></div>",
        head=euro("24.50"),
    ),
    "a regular price, and a piece's": product_page(
        "<p><span>Prix normal</span> <b class=price--regular>24,50 €</b> <s style=display:none>24,50 €</s></p>"
        "<p class=price>soit 6,13 € / pièce</p>",
        head=euro("24.50"),
    ),
    "a regular price, and one by an unknown measure": product_page(
        "<p class=regular-price>$24.50</p><p class=price>$8.17/scoop</p>", head=json_ld("24.50")
    ),
    "a regular price, and one by the piece in brackets": product_page(
        "<p><span>Regular price</span> $24.50</p><p>($12.25 each)</p>", head=json_ld("24.50")
    ),
    "a hidden label that says was": product_page(
        "<div><div style=display:none><span>Was:</span><span>24.5</span></div><p class=price>$24.50</p></div>"
    ),
    "a struck copy that a style sheet hides": product_page(
        "<div><div class=price__regular><i>Normaler Preis</i><b>24,50 €</b></div><div class=price__sale><i>Normaler "
        "Preis</i><s>24,50 €</s></div><small><b>12,25 €</b><i>/</i><i>pro</i><i>1 Stück</i></small></div>",
        head=euro("24.50"),
    ),
    # State
    "the state's cheapest, where the page shows another": product_page(
        PRICE, head=state(product={"name": NAME, "variants": SIZES})
    ),
    "the state's lowest price alone": product_page(
        PRICE + sizes("class=selected"), head=state(product={"name": NAME, "minPrice": 14.5, "maxPrice": 39})
    ),
    "offers in other currencies": product_page(
        PRICE,
        head=json_ld(
            offers=[{"price": 37.9, "priceCurrency": "AUD"}, {"price": 24.5, "priceCurrency": "USD"}]
        ),
    ),
    "a marketplace's cheaper seller": product_page(
        PRICE, head=json_ld(offers=[{"price": 23.9, "seller": "A"}, {"price": 24.5, "seller": "B"}])
    ),
    # For some buyers
    "a club's icon": product_page(
        "<div><img src=/c.svg alt='Club price'><span class=price>$21.00</span></div><div><span class=price>$24.50"
        "</span></div>"
    ),
    "a wallet's icon, with markup": product_page(
        "<div><span><span>21,00 €</span><img src=/w.svg alt='с кошельком'></span><span>24,50 €</span></div>",
        head=euro("24.50"),
    ),
    "a card's drawing": product_page(
        "<p><svg aria-label='Cena z kartą'></svg><b>21,00 zł</b></p><p><b>24,50 zł</b></p>"
    ),
    "a title that says members": product_page("<p title='Medlemspris'>21,00 kr</p><p>24,50 kr</p>"),
    "a wallet's class": product_page(
        "<p><span class=price-wallet>21,00 €</span><ins class=price-final>24,50 €</ins><del>31,00 €</del></p>"
    ),
    "with the shop's card, in Russian": product_page(
        "<div><div><b>21 ₽</b><span>c Fern Картой</span></div><div><b>24,50 ₽</b><s>31 ₽</s>"
        "<span>без Fern Карты</span></div></div>"
    ),
    "a card's price, in Spanish": product_page(
        "<p>Precio con tarjeta <b>$21.00</b></p><p>Internet <b>$24.50</b></p>"
    ),
    "a basket's price, in Turkish": product_page(
        "<p>Premium'a özel <b>21,00 TL</b></p><p><b>24,50 TL</b></p>"
    ),
    # Tax
    "the taxed price in brackets": product_page(
        "<p class=price>£20.42</p><p>(£24.50 inc VAT)</p>", head=meta("20.42")
    ),
    "both prices, and markup before tax": product_page(
        "<p class=price>£20.42 ex VAT</p><p>£24.50 inc VAT</p>", head=json_ld("20.42", currency="GBP")
    ),
    "only the taxed one is labelled, and markup has the other": product_page(
        "<p class=price-final>20,25 €</p><p class=note>Incl. btw: 24,50 €</p>", head=euro("20.25")
    ),
    "the taxed one is called an add-on": product_page(
        "<p>販売価格 <b class=price>¥22.27</b></p><p class=price-addon><i>税込</i> <b>¥24.50</b></p>"
    ),
    "microdata on the price before tax": microdata("<b itemprop=price>20,42 €</b> HT<p>24,50 € TTC</p>"),
    "tax at a quarter": product_page(
        "<p class=price>19,60 kr</p><p>24,50 kr inkl. moms</p>", head=meta("19.60", "SEK")
    ),
    "tax at an odd rate": product_page(
        "<p class=price>$21.12</p><p>$24.50 IVA incluido</p>", head=meta("21.12", "MXN")
    ),
    "tax told by class, microdata before it": microdata(TAXED.format("itemprop=price content=20.42", "")),
    "tax told by class, and OpenGraph before it": product_page(TAXED.format("", ""), head=meta("20.42")),
    "tax told by class, a drop-down of surcharges": product_page(
        TAXED.format("", "") + "<select name=size><option>S<option>L +£5.00</select>", head=meta("20.42")
    ),
    "tax told by attribute alone": product_page(
        "<p><span data-label='Excl. BTW'>€ 20,25</span><span data-label='Incl. BTW'>€ 24,50</span></p>"
    ),
    "OpenGraph before tax": product_page("<p class=price>24,50 €</p>", head=meta("20.08", "EUR")),
    "OpenGraph before a quarter's tax": product_page("<p class=price>24,50 kr</p>", head=meta("19.6", "DKK")),
    "OpenGraph before tax, with a note": product_page(
        "<p>$24.50</p><p>IVA incluido</p>", head=meta("21.1207", "MXN")
    ),
    "OpenGraph before tax, on sale": product_page(
        "<p><s>£31.00</s> <b>£24.50</b></p>", head=meta("20.416667")
    ),
    "OpenGraph before a low tax": product_page("<p class=price>CHF 24.50</p>", head=meta("23.88", "CHF")),
    "the taxed price some lines below": product_page(
        f"<p class=price>20,42 €</p>{'<p>Email</p>' * 7}<p>Bruttopreis: 24,50 €</p>", head=euro("20.42")
    ),
    "sales tax": product_page("<p class=price>$22.63</p><p>$24.50 including tax</p>", head=json_ld("22.63")),
    # Later, larger, used
    "a deal from a date, by class": product_page(
        "<p>Black Friday (from Nov 28)</p><p class=sale-price>$19.00</p><p class=regular-price>$24.50</p>"
    ),
    "the lowest tier, above the table": product_page(
        "<p class=price>As low as $19.00</p>" + table(("1-9", "$24.50"), ("50+", "$19.00")),
        head=json_ld("19"),
    ),
    "a variant that is only called used": product_page(
        "", head=group(variant(12, "U") | {"name": "Used"}, variant(24.5, "N") | {"name": "New"})
    ),
    "a deal from a date": product_page(f"<p>Deal price from 14 March: <b class=price>$19.00</b></p>{PRICE}"),
    "a deal that starts, in the markup": product_page(
        f"<div><p>Flash sale starts in 02:14:09</p><p class=price>$19.00</p></div>{PRICE}",
        head=json_ld("19.00"),
    ),
    "a deal that starts, in French": product_page(
        "<p><b class=price>19,00 €</b> à partir du 14/03</p><p class=price>24,50 €</p>"
    ),
    "a deal that starts, in German": product_page(
        "<p class=price>24,50 €</p><p>Ab Montag, 14.03.: <b class=sale-price>19,00 €</b></p>"
    ),
    "an offer that is not yet valid": product_page(
        "", head=json_ld(offers=[{"price": 19, "validFrom": "2999-01-01"}, {"price": 24.5}])
    ),
    "tiers in a list": product_page(
        f"{PRICE}<ul><li>Buy 5 for <b class=price>$22.00</b> each and save 11%</li><li>Buy 10 for <b class=price>"
        "$19.00</b> each and save 23%</li></ul>",
        head=json_ld("19.00"),
    ),
    "tiers in blocks": product_page(
        "<div><div><span>1-9</span><b>$24.50</b></div><div><span>10-49</span><b>$22.00</b></div><div><span>50+"
        "</span><b>$19.00</b></div></div>",
        head=json_ld("19.00"),
    ),
    "tiers in blocks, the price first": product_page(
        "<div><div><b>$24.50</b><p>2 - 99 pieces</p></div><div><b>$22.00</b><p>100 - 499 pieces</p></div><div><b>"
        "$19.00</b><p>>= 500 pieces</p></div></div>",
        head=json_ld("19.00"),
    ),
    "tiers from the largest down": product_page(
        table(("100+", "$19.00"), ("10+", "$22.00"), ("1+", "$24.50")), head=json_ld("19.00")
    ),
    "tiers under the price, none for one piece": product_page(
        PRICE + table(("Menge", "Stückpreis"), ("ab 10", "$22.00"), ("ab 50", "$19.00")),
        head=json_ld("19.00"),
    ),
    "tiers with a column of savings": product_page(
        table(
            ("Qty", "Discount", "Price"),
            ("1", "-", "$24.50"),
            ("6", "10%", "$22.05"),
            ("12", "20%", "$19.60"),
        ),
        head=json_ld("19.60"),
    ),
    "a bulk price under the price": product_page(f"{PRICE}<p class=price>$22.00 each for 6 or more</p>"),
    "a bulk price, in Dutch": product_page("<p>€ 24,50</p><p>€ 22,00 per stuk bij afname van 6 stuks</p>"),
    "a bulk price, in Italian": product_page("<p>24,50 €</p><p><b>22,00 €</b> da 6 pezzi</p>"),
    "a bulk price, in Polish": product_page("<p>24,50 zł</p><p><b>22,00 zł</b> przy zakupie min. 6 szt.</p>"),
    "a bulk price by a sign": product_page("<p>$24.50</p><p><b>$22.00</b> <span>(6+)</span></p>"),
    "a case's price": product_page(f"{PRICE}<p>Case of 12: <b class=price>$264.00</b></p>"),
    "two for less": product_page(f"{PRICE}<p class=price>2 for $45.00</p>"),
    "a used variant first": product_page(PRICE, head=group(variant(12, "U", **USED), variant(24.5, "N"))),
    "a used variant, and no price shown": product_page(
        "", head=group(variant(12, "U") | USED, variant(24.5, "N"))
    ),
    "a used variant that is shown too": product_page(
        "<div><p><i>Occasion</i> <b>$12.00</b></p><p><i>Neuf</i> <b>$24.50</b></p></div>",
        head=group(variant(12, "U") | USED, variant(24.5, "N")),
    ),
    # Options that each show a price
    "the tile called selected": product_page(sizes("class='tile selected'", "class=tile")),
    "the tile called active, in a list": product_page(sizes("class=is-active", tag="li", wrap="ul")),
    "the current link": product_page(sizes("href=# aria-current=true", "href=#", tag="a")),
    "the checked state": product_page(sizes("data-state=checked", "data-state=unchecked", tag="button")),
    "the tile with a flag": product_page(sizes("data-selected=true", "data-selected=false")),
    "the selected tile, and markup for the cheapest": product_page(
        sizes("class=selected"), head=json_ld("14.50")
    ),
    "tiles under the price": product_page(PRICE + sizes("")),
    "tiles above the price": product_page(sizes("class=selected") + PRICE, head=meta("14.50", "USD")),
    "the pressed button": product_page(
        "<button aria-pressed=false>S $14.50</button><button aria-pressed=true>Large $24.50</button>",
        head=meta("14.5", "USD"),
    ),
    "a deep discount, with no strike": product_page("<p><b>₹24.50</b> <i>₹99</i> <i>75% off</i></p>"),
}


@pytest.mark.parametrize("case", READ)
def test_the_right_price_is_delivered(case):
    outcome = outcome_of(READ[case])
    assert outcome.get("price") == 24.5, outcome.get("reason")


OTHERS = [{"title": f"{NAME} Blue", "price": 12, "id": 881}, {"title": "Lid", "price": 8, "id": 882}]

NEVER_WRONG = {
    "two prices that touch": product_page("<p><span>$21.00</span> <span>$24.50</span></p>"),
    "two that touch, and markup for the higher": product_page(
        "<p><span>$21.00</span><span>$24.50</span></p>", head=json_ld("24.50")
    ),
    "a piece's price beside the only, struck one": product_page(
        "<p><s>24,50 €</s><b>10,00 €/1 Stück</b></p>", head=euro("24.50")
    ),
    "an icon that a class draws": product_page(
        "<p><span class=icon-k></span><b>$21.00</b> <b>$24.50</b></p>", head=json_ld("21")
    ),
    "an unknown word, and markup for its price": product_page(
        "<p><b>$21.00</b> <i>zorbikkal</i></p><p><b>$24.50</b></p>", head=json_ld("21")
    ),
    "a sale in a language with no list": product_page(
        "<p>Áður <b>$31.00</b></p><p>Núna <b>$24.50</b></p>", lang="is", head=json_ld("31")
    ),
    "a sale by an unknown name": product_page("<p class=price>$31.00</p><p>Owl week: <b>$24.50</b></p>"),
    "a club by an unknown name": product_page(
        "<p>Fern+ price <b>$21.00</b></p><p>Regular price <b>$24.50</b></p>", head=json_ld("21")
    ),
    "the taxed price after a word": product_page(
        "<p class=price>20,42 €</p><p>soit 24,50 € TTC</p>", head=euro("20.42")
    ),
    "an icon with no words": product_page("<p><i class=icon-k></i><b>$21.00</b></p><p><b>$24.50</b></p>"),
    "an icon, and markup for its price": product_page(
        "<div><p><img src=/k.svg alt=Zorbik><b>$21.00</b></p><p><b>$24.50</b></p></div>",
        head=json_ld("21.00"),
    ),
    "an unknown word after the first": product_page(
        "<p><b>$21.00</b> <i>zorbikkal</i></p><p><b>$24.50</b></p>"
    ),
    "an unknown word, and a former price": product_page(
        "<p><b>$21.00</b> <i>zorbikkal</i></p><p><b>$24.50</b> <s>$31.00</s></p>"
    ),
    "three prices, one struck": product_page("<p><b>$21.00</b> <b>$24.50</b> <s>$31.00</s></p>"),
    "an icon, and a class that says sale": product_page(
        "<p><span class=sale-price><img src=/k.svg alt='Fern Plus'>$21.00</span><span class=price>$24.50</span></p>"
    ),
    "a badge, and the price left to a script": product_page(
        f"<p><span class=price>$35.00</span><span class=badge>30% off</span><span class=sale-price></span></p>{SCRIPT}"
    ),
    "a badge, and the price in a script": product_page(
        "<p><span>$35.00</span> <span>30% off</span></p>",
        head=state(product={"name": NAME, "salePrice": 24.5}),
    ),
    "a badge, a placeholder, and markup for the former price": product_page(
        f"<div><span class=price-regular>35,00 €</span><b>-30%</b><span id=finalPrice></span></div>{SCRIPT}",
        head=euro("35.00"),
    ),
    "a badge, and a loose amount in a script": product_page(
        "<p class=price>$35.00</p><p>30% off</p><div id=now></div><script>show('now', 24.5)</script>"
    ),
    "a badge, and the rest in an attribute": product_page(
        f"<div data-final=2450><p class=price>35,00 €</p><p>-30 %</p></div>{SCRIPT}"
    ),
    "an ended listing": shop_page(
        f"<h1>{NAME}</h1><p>This listing has ended.</p>", head=state(page={"modules": [{"items": OTHERS}]})
    ),
    "an ended listing, with one like it": shop_page(
        f"<h1>{NAME}</h1><p>Dieses Angebot wurde beendet.</p>{tiles()}", head=state(item=OTHERS[0])
    ),
    "an ended listing, with its namesake": shop_page(
        f"<h1>{NAME}</h1><p>This item has been sold</p><h2>Similar items</h2>{tiles()}",
        head=state(feed={"results": [{"title": NAME, "price": 11, "id": 881}, *OTHERS]}),
    ),
    "a range from 0": product_page("<p class=price>$0.00 – $186.00</p>"),
    "a range from 0, in words": product_page(
        "<p><i>Von</i> <b>0,00 €</b></p><p><i>Bis</i> <b>186,00 €</b></p>"
    ),
    "a range from 0, by class": product_page("<p class=price-from>0,00 €</p><p class=price-to>186,00 €</p>"),
    "a range from 0, in the markup": product_page("", head=json_ld(offers={"lowPrice": 0, "highPrice": 186})),
    "a range from 0, whose top the markup states": product_page(
        "<p>$0.00 - $186.00</p>", head=json_ld("186")
    ),
    "only a deal to come": product_page(
        "<p>Sale starts Friday</p><p class=price>$19.00</p>", head=json_ld("19")
    ),
    "only an offer to come": product_page("", head=json_ld(offers={"price": 19, "validFrom": "2999-01-01"})),
    "only the bulk price in the markup": product_page(
        table(("10+", "$22.00"), ("50+", "$19.00")), head=json_ld("19")
    ),
    "tiles, none selected": product_page(sizes("").replace("14.50", "44.50")),
    "a list price before a button": product_page(
        "<p>UVP 31,00 €</p><p>Preis im Warenkorb</p>", head=euro("31")
    ),
}


@pytest.mark.parametrize("case", NEVER_WRONG)
def test_no_wrong_price_is_delivered(case):
    assert outcome_of(NEVER_WRONG[case]).get("price") in (None, 24.5)


@pytest.mark.parametrize(
    ("offer", "head"),
    [
        ("<p class=price>Free</p>", ""),
        ("<p>Free</p>", ""),
        ("<p>Kostenlos</p>", euro("0")),
        ("<p>Price: Free</p>", ""),
        ("<p class=price>$0.00</p>", json_ld("0.00")),
        ("<p><s>$9.00</s> <b class=price>$0.00</b></p>", ""),
        ("<p class=price>0,00 €</p><p>Auf Lager</p>", meta("0", "EUR")),
    ],
)
def test_a_free_product(offer, head):
    outcome = outcome_of(product_page(offer, head=head))
    assert outcome.get("price") == 0, outcome.get("reason")


@pytest.mark.parametrize(
    "offer",
    [
        "<p class=price>$0.00</p><p>Call for price</p>",
        "<p class=price>$0.00</p><p>Out of stock</p>",
        "<p class=price>$0.00</p><select name=size><option value=''>Choose<option>S<option>L</select>",
        "<p>Shipping</p><p>Free</p>",
    ],
)
def test_a_zero_that_stands_for_no_price(offer):
    assert outcome_of(product_page(offer, head=json_ld("0.00"))).get("price") is None


@pytest.mark.parametrize(
    ("note", "currency"),
    [
        ("All prices are in Canadian dollars.", "CAD"),
        ("Prices shown in Australian Dollars and include GST", "AUD"),
        ("All prices in NZ$", "NZD"),
        ("Tous les prix sont en dollars canadiens", "CAD"),
        ("Precios en pesos mexicanos", "MXN"),
        ("All amounts are charged in SGD", "SGD"),
        ("Currency: CAD", "CAD"),
        ("We also accept Canadian dollars in our store", "USD"),
    ],
)
def test_a_note_says_which_dollar(note, currency):
    page = product_page(PRICE, below=f"<p>{note}</p>", head="<script>track({currency:'USD'})</script>")
    assert outcome_of(page, "https://shop.com/p")["currency"] == currency


BARE_TILE = "<li><a href=/p{0}><img src=/{0}.jpg>Pot {0}</a><span class={1}>{0}4.50</span>{2}</li>"

NO_PRODUCT = {
    "a basket with a saved item": shop_page(
        f"<h1>Your basket is empty</h1><h2>Saved for later (1 item)</h2><div><a href=/pan>{NAME}</a>{PRICE}"
        "<button>Add to basket</button></div>",
        title="Basket",
    ),
    "a basket with no heading": shop_page(
        f"<h2>{NAME}</h2>{PRICE}<p>In stock</p><button>Move to basket</button><button>Remove</button>",
        title="Shopping basket",
        head=json_ld("24.50"),
    ),
    "a German basket": shop_page(
        f"<h1>Ihr Warenkorb (1 Artikel)</h1><h2>{NAME}</h2><p class=price>24,50 €</p><button>Zur Kasse</button>"
        "<h3>Für später gespeichert</h3><button>In den Warenkorb</button>",
        title="Warenkorb",
    ),
    "a wish list": shop_page(f"<h1>Saved items</h1><h2>{NAME}</h2>{PRICE}{BUTTON}", title="Saved items"),
    "a share quote": shop_page(
        "<h1>Marlow Inc. (MRLW)</h1><p class=price>$24.50</p><p>+0.35 (+1.45%)</p><button>Buy</button>"
        + table(("Previous close", "24.15"), ("Market cap", "1.2B"), ("Volume", "88,100")),
        title="Marlow Inc. (MRLW) Stock Price",
    ),
    "a bare share quote": shop_page(
        "<h1>Marlow AG Aktie</h1><p>24,50 €</p><p>-0,35 € -1,41 %</p>", title="Marlow AG"
    ),
    "a coin's quote": shop_page(
        "<h1>Ferncoin price</h1><p class=price>$24.50</p><p>▲ 2.1% (24h)</p><p>Market cap $1.2B</p>",
        title="Ferncoin",
    ),
    "a listing with no signs": shop_page(
        f"<h1>Pots</h1><ul>{''.join(BARE_TILE.format(n, 'price', BUTTON) for n in range(1, 7))}</ul>",
        title="Pots",
    ),
    "a listing with no signs or names": shop_page(
        f"<h1>Pots</h1><p>From $14.50</p><ul>{''.join(BARE_TILE.format(n, 'x', BUTTON) for n in range(1, 7))}</ul>",
        title="Pots",
    ),
    "a listing with no signs or prices read": shop_page(
        f"<h1>Pots</h1><ul>{''.join(BARE_TILE.format(n, 'x', '<p>In stock</p>' + BUTTON) for n in range(1, 7))}</ul>",
        title="Pots",
    ),
}


@pytest.mark.parametrize("case", NO_PRODUCT)
def test_other_pages_are_no_records(case):
    assert outcome_of(NO_PRODUCT[case]).get("status") in ("not_product", "review")


ROW = (
    "<tr><td><a href=/pan-{0}><img src=/{0}.jpg>PAN-{0}</a></td><td>{0} l</td><td>${1}</td><td>{2}</td></tr>"
)
VARIANTS = "".join(ROW.format(n, f"{n + 1}4.50", BUTTON) for n in range(1, 7))
ABOUT = "<h2>Description</h2><p>Enamel on steel, with a lip for pouring and a handle that stays cool.</p>"

PRODUCTS = {
    "a table of variants": (shop_page(f"<h1>{NAME}</h1>{ABOUT}<table>{VARIANTS}</table>"), URL),
    "a table of variants, with markup": (
        shop_page(f"<h1>{NAME}</h1><table>{VARIANTS}</table>{ABOUT}", head=json_ld("24.50")),
        URL,
    ),
    "sold out, among recommendations": (shop_page(f"<h1>{NAME}</h1><p>Sold out</p>{tiles(9, BUTTON)}"), URL),
    "sold out, among dozens": (shop_page(f"<h1>{NAME}</h1><p>Nicht mehr verfügbar</p>{tiles(30)}"), URL),
    "sold out, as its heading says": (
        shop_page(
            f"<h1>{NAME}</h1><p>This product is unavailable</p><h2>Try these</h2>{tiles(30)}", head=json_ld()
        ),
        URL,
    ),
    "reached from a search": (shop_page(f"<h1>{NAME}</h1><h2>$24.50</h2>{BUTTON}"), f"{URL}?search=pan"),
    "reached from a query": (
        shop_page(f"<h1>{NAME}</h1><h3>Options</h3>{PRICE}{BUTTON}"),
        f"{URL}?q=milk+pan",
    ),
    "a shop that calls its pages articles": (
        shop_page(
            f"<h1>{NAME}</h1><p>$24.50 plus taxes.</p>", head="<meta property=og:type content=article>"
        ),
        URL,
    ),
}


@pytest.mark.parametrize("case", PRODUCTS)
def test_a_product_is_never_lost(case):
    outcome = outcome_of(*PRODUCTS[case])
    assert outcome.get("status") != "not_product", outcome["reason"]
    assert outcome.get("price") in (None, 24.5)
    assert "reached" not in case or outcome.get("price") == 24.5


@pytest.mark.parametrize(
    ("asked", "canonical"),
    [
        ("/products/marlow-milk-saucepan", "/products/marlow-enamel-milk-pan"),
        ("/product/milk-pan-H103701Mv02/", "/product/milk-pan-H103701Mv01/"),
        ("/products/milk-pan-blue", "/products/milk-pan-white"),
    ],
)
def test_a_new_slug_is_the_same_product(asked, canonical):
    head = f'<link rel=canonical href="{canonical}">'
    assert outcome_of(product_page(PRICE, head=head), f"https://shop.example{asked}").get("price") == 24.5


KNOWN_FAULTS = {
    "a heading and one amount on a page that sells nothing": (
        shop_page("<h1>Your gift card balance</h1><p class=price>$25.00</p>", title="Your gift card balance"),
        "https://shop.example/balance",
        25,
    ),
    "terms on a line of their own": (product_page("<p class=price>$9.00</p><p>billed annually</p>"), URL, 9),
    "the selected option's surcharge": (
        product_page(PRICE + "<select name=size><option>S<option selected>L (+$5.00)</select>"),
        URL,
        24.5,
    ),
}


@pytest.mark.xfail(strict=True, reason="the amount is delivered as the price")
@pytest.mark.parametrize("case", KNOWN_FAULTS)
def test_a_known_wrong_price_is_not_delivered(case):
    page, url, wrong = KNOWN_FAULTS[case]
    assert outcome_of(page, url).get("price") != wrong
