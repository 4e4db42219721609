"""Pages that look like products and are not, and products that look like something else."""

import pytest

from tests.core.invented import BUTTON, NAME, json_ld, outcome_of, product_page, shop_page, tiles

PROSE = "<p>We cooked with it every morning for a month, and wrote down what we liked.</p>" * 8
PRICE = "<p class=price>$24.50</p>"
ARTICLE = '<meta property="og:type" content="article">'
POSTING = '<script type="application/ld+json">{"@type": "Article"}</script>'
STARS = {"aggregateRating": {"ratingValue": 4.8, "reviewCount": 90}}


def headed(title, main, head=""):
    return shop_page(f"<h1>{title}</h1>{main}", title=title, head=head)


OTHERS = {
    "marked up for stars": headed("Pan care", PROSE, json_ld(name="Pan care", **STARS)),
    "the firm's product on every page": headed("Kitchen basics", PROSE, json_ld("29", "Fern Cloud")),
    "a question": headed("What does a pan cost?", PRICE + PROSE),
    "a product in passing": headed("A spring table", f"{PROSE}<h3>Napkins</h3>{PRICE}{BUTTON}", ARTICLE),
    "a listing with no links": headed(
        "Pans", "".join(f"<img src={n}.jpg><b>Pot {n}</b><br>Price: ${n}1.00{BUTTON}" for n in range(1, 6))
    ),
    "still loading": headed("Loading...", f"<p class=price>$0.00</p>{BUTTON}"),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_no_product(kind):
    assert outcome_of(OTHERS[kind], limits=["0"]).get("status") == "not_product"


FEATURED_IN_A_CATEGORY = (
    "https://shop.example/collections/new",
    headed("New in", f"<div><h2>{NAME}</h2>{PRICE}{BUTTON}</div>{tiles(12)}").encode(),
)


def test_a_category_that_opens_with_an_offer():
    url, page = FEATURED_IN_A_CATEGORY
    assert outcome_of(page, url).get("status") == "not_product"


SHOPS = "".join(
    f"<div><a href=/go/{n}><img src={n}.png>Shop {n}</a><b class=price>$2{n}.50</b></div>"
    for n in range(4, 9)
)
PRODUCTS = {
    "called an article by its software": product_page(PRICE, head=ARTICLE + POSTING),
    "named like a guide": headed("How to Cook Rice", PRICE + BUTTON, ARTICLE),
    "several shops' offers": headed(NAME, f"<p>From $24.50</p><p>Sort by</p>{SHOPS}", json_ld("24.50")),
}


@pytest.mark.parametrize("kind", PRODUCTS)
def test_a_product(kind):
    outcome = outcome_of(PRODUCTS[kind])
    assert outcome.get("price") == 24.5, outcome.get("reason")
