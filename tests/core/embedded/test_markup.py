"""JSON-LD, microdata and OpenGraph as templates write them."""

import json
from html import escape

import pytest

from cascade_cli.core.maps.locate import read_locator
from tests.core.embedded.carriers import claims_in, values_in
from tests.core.invented import NAME, URL, page_of, product_page

OFFER = {"@type": "Offer", "price": "19.99", "priceCurrency": "EUR"}
PAN = {"@type": "Product", "name": NAME, "offers": OFFER}
LID = {"@type": "Product", "name": "Glass Lid", "offers": {"@type": "Offer", "price": "5.00"}}
TEXT = json.dumps(PAN)


def blocks(*values):
    texts = (value if isinstance(value, str) else json.dumps(value) for value in values)
    return "".join(f'<script type="application/ld+json">{text}</script>' for text in texts)


def offering(offers):
    return PAN | {"offers": offers}


def spec(price, **more):
    return {"@type": "UnitPriceSpecification", "price": price, "priceCurrency": "EUR", **more}


def size(name, price, stock="InStock"):
    offer = OFFER | {
        "price": price,
        "availability": f"https://schema.org/{stock}",
        "url": f"{URL}?size={name}",
    }
    return {"@type": "Product", "name": f"{NAME} {name}", "sku": f"PAN-{name}", "size": name, "offers": offer}


SIZES = [size("S", "14.99", "OutOfStock"), size("M", "19.99"), size("L", "24.99")]
GROUP = {"@type": "ProductGroup", "@id": "#group", "name": NAME, "productGroupID": "PAN", "brand": "Marlow"}
SHAPES = {
    "a list": [[{"@type": "WebSite"}, PAN]],
    "a graph": [{"@graph": [{"@type": "Organization", "name": "Fern"}, PAN]}],
    "an id": [{"@graph": [offering({"@id": "#offer"}), OFFER | {"@id": "#offer"}]}],
    "an id in another block": [offering([{"@id": "#offer"}]), OFFER | {"@id": "#offer"}],
    "an id as text": [{"@graph": [offering("#offer"), OFFER | {"@id": "#offer"}]}],
    "ids in a cycle": [
        {
            "@graph": [
                offering({"@id": "#o"}) | {"@id": "#p"},
                OFFER | {"@id": "#o", "itemOffered": {"@id": "#p"}},
            ]
        }
    ],
    "a main entity": [{"@type": "ItemPage", "mainEntity": PAN}],
    "an item offered": [OFFER | {"itemOffered": {"@type": "Product", "name": NAME}}],
    "several types": [PAN | {"@type": ["Thing", "Product"]}],
    "a type as a URL": [PAN | {"@type": "http://schema.org/Product"}],
    "a book": [PAN | {"@type": "Book"}],
    "prefixed names": [
        {
            "@type": "schema:Product",
            "schema:name": NAME,
            "schema:offers": {"schema:price": 19.99, "schema:priceCurrency": "EUR"},
        }
    ],
    "any case": [{"@type": "product", "Name": NAME, "Offers": {"Price": 19.99, "pricecurrency": "eur"}}],
    "value objects": [
        offering(OFFER | {"price": {"@value": "19.99"}}) | {"name": {"@value": NAME, "@language": "en"}}
    ],
    "nested lists": [offering([[OFFER]])],
    "a decimal comma": [offering(OFFER | {"price": "19,99"})],
    "a sign": [offering(OFFER | {"price": "€19.99"})],
    "an aggregate": [
        offering({"@type": "AggregateOffer", "lowPrice": 19.99, "highPrice": 30, "priceCurrency": "EUR"})
    ],
    "an aggregate of offers": [offering({"@type": "AggregateOffer", "lowPrice": 9, "offers": [OFFER]})],
    "a specification": [offering({"@type": "Offer", "priceSpecification": spec(19.99)})],
    "a specification by number": [offering({"@type": "Offer", "priceSpecification": {"0": spec(19.99)}})],
    "shipping": [offering(OFFER | {"shippingDetails": {"shippingRate": {"value": 4, "currency": "USD"}}})],
    "a used offer": [
        offering([OFFER | {"price": 9, "itemCondition": "https://schema.org/UsedCondition"}, OFFER])
    ],
    "another currency": [offering([OFFER, OFFER | {"price": 17, "priceCurrency": "GBP"}])],
    "a bulk offer": [offering([OFFER | {"price": 15, "eligibleQuantity": {"minValue": 10}}, OFFER])],
    "a members' offer": [offering([OFFER | {"price": 15, "validForMemberTier": {"@id": "#gold"}}, OFFER])],
    "a lease": [
        offering(
            [OFFER | {"price": 2, "businessFunction": "http://purl.org/goodrelations/v1#LeaseOut"}, OFFER]
        )
    ],
    "a group": [GROUP | {"hasVariant": SIZES}],
    "variants that name their group": [
        [GROUP, *(each | {"isVariantOf": {"@id": "#group"}} for each in SIZES)]
    ],
    "variants that give their group's id": [
        [GROUP, *(each | {"inProductGroupWithID": "PAN"} for each in SIZES)]
    ],
    "a neighbour first": [LID, PAN],
    "a neighbour inside": [{"isRelatedTo": [LID], **PAN}],
    "a list of neighbours": [{"@type": "ItemList", "itemListElement": [{"item": LID}]}, PAN],
    "a review plug-in's twin": [
        {"@type": "Product", "name": NAME, "aggregateRating": {"ratingValue": 4}},
        PAN,
    ],
    "a broken block first": ['{"@type": "Product", "name": ', "<b>", "", "[" * 5000, PAN],
    "trailing commas": [TEXT.replace("}", ",}")],
    "a comment and CDATA": [f"//<![CDATA[\n/* theme */ {TEXT};\n//]]>"],
    "two objects in a block": [f'{{"@type": "WebSite"}}\n{TEXT}'],
    "raw line breaks and quotes": [TEXT.replace('"offers"', '"description": "A 6" pan,\n"blue"", "offers"')],
    "an empty value": [TEXT.replace('"offers"', '"sku": , "offers"')],
    "a missing comma": [TEXT.replace(', "offers"', ' "offers"')],
    "a missing brace": [TEXT[:-1]],
    "escaped as HTML": [escape(TEXT)],
    "quoted whole": [json.dumps(TEXT)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_json_ld_gives_the_pages_price_at_a_path_that_finds_it_again(shape):
    html = blocks(*SHAPES[shape])
    claims = claims_in(html)
    assert [str(claims[field].value) for field in ("name", "price", "currency")] == [NAME, "19.99", "EUR"]
    again = read_locator(page_of(product_page(html)), "price", claims["price"].locator)
    assert again.claim.value == claims["price"].value


@pytest.mark.parametrize(
    ("other", "regular"),
    [
        (spec(24.99, priceType="https://schema.org/StrikethroughPrice"), 24.99),
        (spec(24.99, priceType="https://schema.org/ListPrice"), 24.99),
        (spec(24.99, priceType="RegularPrice"), 24.99),
        (spec(24.99, priceType="MSRP"), 24.99),
        (spec(12, priceType="https://schema.org/InvoicePrice"), None),
        (spec(12, priceType="https://schema.org/MinimumAdvertisedPrice"), None),
        (spec(15, validForMemberTier={"@type": "MemberProgramTier"}), None),
        (spec(5, priceComponentType="https://schema.org/Installment"), None),
        (spec(2, referenceQuantity={"value": 100, "unitCode": "GRM"}), None),
        (spec(15, eligibleQuantity={"minValue": 10}), None),
        (spec(16.8, valueAddedTaxIncluded=False), None),
        ({"@type": "DeliveryChargeSpecification", "price": 4.5}, None),
        ({"@type": "PaymentChargeSpecification", "price": 1.5}, None),
    ],
)
def test_only_the_active_price_specification_is_the_price(other, regular):
    for offer in ({"priceSpecification": [other, spec(19.99)]}, {"priceSpecification": other, **OFFER}):
        claims = claims_in(blocks(offering(offer)))
        assert (float(claims["price"].value), claims["price"].doubts) == (19.99, ())
        assert values_in(blocks(offering(offer))).get("regular_price") == regular


@pytest.mark.parametrize("price", ["", "0", "0.00", "null", "n/a", "Call us", None, True, "{{ price }}", -1])
def test_a_placeholder_is_no_price(price):
    assert "price" not in values_in(blocks(offering(OFFER | {"price": price})))


def test_the_url_selects_the_variant_and_one_sold_out_size_is_not_the_product():
    html = blocks(GROUP | {"hasVariant": SIZES})
    fields = ("price", "sku", "availability", "brand")
    assert [values_in(html)[field] for field in fields] == [19.99, "PAN-M", "in_stock", "Marlow"]
    small = values_in(html, url=f"{URL}?size=S")
    assert [small[field] for field in fields] == [14.99, "PAN-S", "out_of_stock", "Marlow"]
    assert [each["options"] for each in small["variants"]] == [{"size": name} for name in "SML"]


def test_another_pages_product_gives_no_claim():
    assert values_in(blocks(LID | {"url": "https://shop.example/glass-lid"})) == {}
    assert values_in(blocks(LID, LID | {"name": "Oak Spoon"})) == {}


def test_every_field_of_a_product():
    crumbs = [
        {"name": name, "position": place}
        for place, name in ((3, "Pans"), (1, "Home"), (4, NAME), (2, "Kitchen"))
    ]
    product = offering(
        OFFER | {"availability": "http://schema.org/PreOrder", "inventoryLevel": {"value": 7}}
    ) | {
        "sku": 2041,
        "gtin13": "4006381333931",
        "mpn": "MP-1",
        "brand": {"@type": "Brand", "name": "Marlow &amp; Co"},
        "image": [{"@type": "ImageObject", "url": "/pan.jpg"}],
        "description": "<p>One litre.</p>",
        "aggregateRating": {"ratingValue": "9", "bestRating": "10", "ratingCount": "120"},
        "additionalProperty": [
            {"name": "Material", "value": "Steel"},
            {"name": "Volume", "value": 1, "unitText": "l"},
        ],
    }
    assert values_in(blocks(product, {"@type": "BreadcrumbList", "itemListElement": crumbs})) == {
        "name": NAME,
        "price": 19.99,
        "currency": "EUR",
        "availability": "preorder",
        "stock_count": 7,
        "sku": "2041",
        "gtin": "4006381333931",
        "mpn": "MP-1",
        "brand": "Marlow & Co",
        "image": "https://shop.example/pan.jpg",
        "description": "One litre.",
        "rating": 4.5,
        "review_count": 120,
        "specs": {"Material": "Steel", "Volume": "1 l"},
        "category": "Pans",
    }


def scope(kind, inner, name=""):
    return f'<div {name and f"itemprop={name}"} itemscope itemtype="http://schema.org/{kind}">{inner}</div>'


NAMED = f'<span itemprop="name">{NAME}</span>'
LID_SCOPE = '<b itemprop="name">Glass Lid</b>' + scope("Offer", '<i itemprop="price">5.00</i>', "offers")


@pytest.mark.parametrize(
    "html",
    [
        scope("Product", NAMED + scope("Offer", '<meta itemprop="price" content="1299.00">', "offers")),
        scope(
            "Product", NAMED + scope("Offer", '<b itemprop="price" content="1299">was 1,500</b>', "offers")
        ),
        scope("Product", NAMED + scope("Offer", '<b itemprop="price">1.299,00 €</b>', "offers")),
        scope("Product", NAMED + '<b itemprop="price">$1,299</b>'),
        scope("Product", NAMED + scope("Offer", '<b itemprop="price">1299.00</b>')),
        scope("Product", NAMED) + scope("Offer", '<b itemprop="price">1299.00</b>'),
        scope("Product", LID_SCOPE) + scope("Product", NAMED + '<b itemprop="price">1299.00</b>'),
        scope(
            "Product", NAMED + scope("Product", LID_SCOPE, "isRelatedTo") + '<b itemprop="price">1299.00</b>'
        ),
        scope("Product", NAMED + scope("Product", LID_SCOPE) + '<b itemprop="price">1299.00</b>'),
        scope("WebPage", scope("Product", NAMED + '<b itemprop="price">1299.00</b>', "mainEntity")),
        f'<p itemscope itemtype="https://schema.org/Product" itemref="p">{NAMED}</p>'
        + '<b id="p" itemprop="price">1299</b>',
    ],
)
def test_microdata_gives_the_pages_price(html):
    claims = claims_in(html)
    assert (claims["name"].value, claims["price"].value, claims["price"].source) == (NAME, 1299, "microdata")


def test_opengraph_gives_the_sale_price():
    tags = {
        "product:price:amount": "24,99",
        "product:sale_price:amount": "19.99",
        "og:price:currency": "EUR",
        "og:availability": "oos",
    }
    html = "".join(f'<meta property="{key}" content="{value}">' for key, value in tags.items())
    assert values_in(html) == {
        "price": 19.99,
        "regular_price": 24.99,
        "currency": "EUR",
        "availability": "out_of_stock",
    }
