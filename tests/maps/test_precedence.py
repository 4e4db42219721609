"""The table of what a map may overrule, through `extract`, with maps that `genmap` made from invented pages."""

import json
from decimal import Decimal

import pytest

from cascade_cli import extract, load_map
from cascade_cli.core.page import Document
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.store import MapStore
from cascade_cli.learn.model.settings import ModelSettings

HOST = "jars.example"
PLAIN = '<p class="price">£{n}.50</p>'
TWINS = '<p class="price a">£{n}.10</p><p>or</p><p class="price b">£{n}.90</p>'


def jar(n, offer=PLAIN, *, above="", below="", stated=None):
    offers = {"@type": "Offer", "price": stated, "priceCurrency": "GBP"}
    data = json.dumps({"@type": "Product", "name": f"Stone Jar {n}", "offers": offers})
    script = f'<script type="application/ld+json">{data}</script>' if stated else ""
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Stone Jar {n} | Jars</title>{script}
<body>{above}<main><h1>Stone Jar {n}</h1>{offer.format(n=n)}<button>Add to cart</button></main>{below}"""


@pytest.fixture
def genmap(tmp_path):
    def run(pages, **expected):
        urls = [f"https://{HOST}/p/{number}" for number in range(len(pages))]
        documents = [Document(url, html.encode(), url) for url, html in zip(urls, pages, strict=True)]
        Genmap(MapStore(tmp_path), ModelSettings("never"), {}).run(HOST, documents, expected)
        return load_map(tmp_path / f"{HOST}.json")

    return run


@pytest.fixture
def by_hand(tmp_path):
    def write(**fields):
        (tmp_path / "hand.json").write_text(json.dumps({"name": "h1"} | fields), encoding="utf-8")
        return load_map(tmp_path / "hand.json")

    return write


def read(html, map_=None):
    return extract(html, url=f"https://{HOST}/p/99", map=map_)


def price(html, map_=None):
    """The price as text, or the reject's status."""
    outcome = read(html, map_)
    return getattr(outcome, "status", None) or str(outcome.price)


def test_a_second_h1_costs_a_drafted_map_nothing(genmap):
    map_ = genmap([jar(n) for n in (11, 12, 13)])
    record = read(jar(14, below="<section><h1>Safety notes</h1><p>Keep dry.</p></section>"), map_)
    assert (record.name, record.price, record.meta.warnings) == ("Stone Jar 14", Decimal("14.50"), ())


def with_vat(n):
    net = f'<span itemprop="price" content="{n}0.00">£{n}0.00</span> ex VAT'
    offer = (
        f'<div itemprop="offers" itemscope itemtype="https://schema.org/Offer"><p class="net">{net}</p></div>'
    )
    html = jar(n, offer + f'<p class="gross">£{12 * n}.00</p>')
    html = html.replace("<main>", '<main itemscope itemtype="https://schema.org/Product">')
    return html.replace("<h1>", '<h1 itemprop="name">')


@pytest.mark.parametrize(("answer", "others"), [("132.00", [168, 180]), ("110.00", [140, 150])])
def test_one_answer_settles_a_shop_that_shows_prices_with_and_without_tax(genmap, answer, others):
    map_ = genmap([with_vat(11), with_vat(12)], price=answer)
    assert [read(with_vat(n), map_).price for n in (14, 15)] == others


MARKED = [
    "£1.10/month",
    "Save £4.00",
    "Members £9.00",
    "Deposit £5.00",
    "Was £19.00",
    "<s>£19.00</s>",
    "£2.40 / kg",
    "Delivery £3.95",
    "Varausmaksu £5.00",
]


@pytest.mark.parametrize("shown", MARKED)
def test_a_pinned_amount_with_a_mark_that_the_example_lacked_is_for_review(genmap, shown):
    map_ = genmap([jar(n, TWINS) for n in (11, 12)], price="11.90")
    assert price(jar(13, TWINS), map_) == "13.90"
    assert price(jar(13, TWINS.replace("£{n}.90", shown)), map_) == "review"


@pytest.mark.parametrize("locator", [".b", ".b::text", {"css": ".b", "regex": r"£[\d.]+"}])
@pytest.mark.parametrize("shown", MARKED[:4])
def test_no_kind_of_locator_is_a_way_around_the_marks(by_hand, locator, shown):
    assert price(jar(13, TWINS), by_hand(price=locator)) == "13.90"
    assert price(jar(13, TWINS.replace("£{n}.90", shown)), by_hand(price=locator)) == "review"


@pytest.mark.parametrize("shown", ["£{n}.90/month", "Members £{n}.90"])
def test_a_mark_that_the_example_had_is_what_the_person_wants(genmap, shown):
    offer = TWINS.replace("£{n}.90", shown)
    map_ = genmap([jar(n, offer) for n in (11, 12)], price="11.90")
    assert price(jar(13, offer), map_) == "13.90"
    assert price(jar(13, TWINS.replace("£{n}.90", "Save £4.00")), map_) == "review"


def test_a_pinned_price_wins_over_data_that_has_gone_stale(genmap):
    map_ = genmap([jar(n, stated=f"{n}.50") for n in (11, 12)], price="11.50")
    assert price(jar(13, stated="15.00"), map_) == "13.50"


def test_the_readers_do_not_replace_a_price_that_a_person_chose_against_them(genmap):
    trade = PLAIN + '<p>Trade</p><p class="trade">£{n}.05</p>'
    map_ = genmap([jar(n, trade, stated=f"{n}.50") for n in (11, 12)], price="11.05")
    assert price(jar(13, trade, stated="13.50"), map_) == "13.05"
    assert price(jar(13, stated="13.50"), map_) == "review"


def test_a_drafted_price_that_finds_nothing_leaves_a_sure_price_with_a_warning(genmap):
    map_ = genmap([jar(n) for n in (11, 12, 13)])
    record = read(jar(14, '<p class="amount-due">£14.50</p>', stated="14.50"), map_)
    assert record.price == Decimal("14.50") and "drift: price" in record.meta.warnings[0]


def test_a_way_back_is_no_category(genmap):
    trail = '<ul class="breadcrumb"><li><a href="/">Home</a></li><li><a href="/c/{0}">Shelf {0}</a></li></ul>'
    map_ = genmap([jar(n, above=trail.format(n)) for n in (11, 12, 13)])
    back = '<ul class="breadcrumb"><li><a href="/s?q=jar">Back to results</a></li></ul>'
    assert read(jar(14, above=trail.format(14)), map_).category == "Shelf 14"
    assert read(jar(14, above=back), map_).category is None


@pytest.mark.parametrize(
    ("offer", "expected"),
    [
        ('<s class="usual">£19.00</s> <b class="sale">£13.50</b>', "13.50"),
        ('<p class="usual">£19.00</p>', "19.00"),
        ('<p class="usual">£19.00</p><b class="sale"></b>', "19.00"),
        ('<s class="usual">£19.00</s>', "review"),
        ('<p class="usual">£19.00</p><b class="sale">See basket</b>', "review"),
    ],
)
def test_alternatives_are_tried_in_order(by_hand, offer, expected):
    assert price(jar(13, offer), by_hand(price=[".sale", {"css": ".usual"}])) == expected


@pytest.mark.parametrize(("offer", "stated"), [("<p>Sold out</p>", "0"), (PLAIN, "12.00")])
def test_a_price_in_the_data_is_not_delivered_when_it_is_zero_or_the_page_shows_another(
    genmap, offer, stated
):
    map_ = genmap([jar(n, "", stated=f"{n}.50") for n in (11, 12)], price="11.50")
    assert price(jar(13, "", stated="13.50"), map_) == "13.50"
    assert price(jar(13, offer, stated=stated), map_) in ("review", "None", "13.50")
