import json
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest

from cascade_cli import Record, extract_listing
from cascade_cli.core.judge.price_features import NO_PRICE
from cascade_cli.core.listing import prices as tile_prices
from cascade_cli.core.listing import read_listing
from cascade_cli.core.listing.paging import further_pages
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from tests.crawl.shop import product_page
from tests.fetch.markup import listing

SITE = "https://pans.example"
NAMES = ["/a", "/b", "/c"]


def page(html, path="/pans"):
    return Analysis(Document(SITE + path, html.encode(), SITE + path))


def paths(urls):
    return [url.removeprefix(SITE) for url in urls]


def grid(tile):
    return "".join(map(tile.format, NAMES))


@pytest.mark.parametrize(
    "html",
    [
        grid('<a href="{0}"><img src="x.jpg">Pan <span>12,50</span> <span>€</span></a>'),
        "<table>" + grid('<tr><td><a href="{0}">Pan</a><td>Steel<td>£3.00') + "</table>",
        "<ul>" + grid('<li><a href="{0}">Pan</a> - 1 299 Kč</li>') + "</ul>",
        "<ul>"
        + grid('<li><a href="{0}">A heavy pan for eggs, with a lid and two handles, $5.00</a>')
        + "</ul>",
        grid(
            '<div><a href="{0}"><img></a><p><a href="/marlow{0}">Marlow</a><b class="price">12</b></p></div>'
        ),
        grid('<div><h2><a href="{0}">Pan</a></h2><p><a href="/brand/x">X</a>$5<a href="?add=1">+</a></div>'),
        grid('<article><header><h2><a href="{0}#top">Pan</a></h2></header><footer>$5</footer></article>'),
        grid("""<div><a :href="chosen || '{0}'"><img></a>$5</div>"""),
        listing("/a", "/b").replace("</ul>", '<li><a href="/c"><img></a>Sold out</li></ul>'),
        '<p><a href="/club">Join</a> and save $20</p><nav><a href="/p/9">Gift</a>$5</nav>' + listing(*NAMES),
        '<div><a href="/pans?max=50">Under $50</a></div>' + listing(*NAMES, "https://ads.example/p/1"),
        '<script type="application/ld+json">{"@type": "ItemList", "itemListElement": ['
        + grid('{{"item": {{"@type": "Product", "url": "{0}"}}}},')[:-1]
        + "]}</script>",
    ],
)
def test_tiles(html):
    assert paths(tile.url for tile in read_listing(page(html)).tiles) == NAMES


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<link rel="next" href="?cursor=x">', ["/pans?cursor=x"]),
        ('<li class="next"><a href="/pans/page-2.html"></a>', ["/pans/page-2.html"]),
        ('<a href="/pans/2">Nächste Seite ›</a>', ["/pans/2"]),
        ('<a aria-label="Next page" href="?after=x"><svg/></a>', ["/pans?after=x"]),
        ('<button data-url="?start=24">Load more</button>', ["/pans?start=24"]),
        ('<a href="?page=1">1</a><a href="?page=2">Go to page 2</a>', ["/pans?page=2"]),
        ('<a href="?s=2">2</a><a href="?limit=24">24</a><a href="?per_page=48">48</a>', ["/pans?s=2"]),
        ('<a href="/brands/next">Next</a><a href="/p/2" rel="next">Pot</a><a href="#">Next</a>', []),
    ],
)
def test_further_pages(html, expected):
    assert paths(further_pages(page(html).parsed)) == expected


def cards(*offers, folder="/p"):
    tiles = (
        f'<li><a href="{folder}/{n}"><img src="/{n}.jpg"></a><h3><a href="{folder}/{n}">Pan {n}</a></h3>{offer}</li>'
        for n, offer in enumerate(offers, 1)
    )
    return f"<ul>{''.join(tiles)}</ul>"


def prices(html, path="/category/pans"):
    outcomes = extract_listing(f"<h1>Pans</h1>{html}", url=SITE + path)
    return [float(outcome.price) if isinstance(outcome, Record) else outcome.status for outcome in outcomes]


PLAIN = ("<p>£11</p>", "<p>£12</p>", "<p>£13</p>")


@pytest.mark.parametrize(
    ("offer", "price", "regular", "is_range"),
    [
        ("<p><del>£30</del> <ins>£20</ins></p>", 20, 30, False),
        ('<p><span class="a">£30</span> <span class="b">£20</span></p>', 20, 30, False),
        ("<p>Was £30</p><p>Now £20</p><p>Save £10</p>", 20, 30, False),
        ("<p>£20 – £35</p>", 20, None, True),
        ("<p>From £20</p>", 20, None, True),
        ("<p>£20+</p>", 20, None, True),
        ("<p>£<b>20</b><sup>50</sup></p><p>£4.10 / kg</p>", "20.50", None, False),
        ("<p>£24</p><p>Ex Tax: £20</p>", 24, None, False),
        ("<p>£20</p><p>Members: £18</p>", 20, None, False),
        ("<p>£20</p><p>£17 with the store card</p>", 20, None, False),
        (
            "<p>£20</p><p>6x de</p><p>£3.33</p><p>sem juros</p><p><b>£17</b> com Zap (-15%)</p>",
            20,
            None,
            False,
        ),
        ("<p>£240</p><p>or £20 / month</p>", 240, None, False),
        ("<p>£20</p><p hidden>£15</p>", 20, None, False),
        ("<p>Free delivery over £50</p><p>£20</p>", 20, None, False),
    ],
)
def test_a_tile_s_price(offer, price, regular, is_range):
    record = extract_listing(cards(offer, *PLAIN), url=f"{SITE}/category/pans")[0]
    assert (record.price, record.regular_price, record.currency) == (Decimal(price), regular, "GBP")
    assert bool(record.meta.warnings) == is_range


@pytest.mark.parametrize("offer", ["Sold out", "<p><del>£30</del></p>", "<p>£0.00</p>", "<p>Save £5</p>"])
def test_a_tile_with_no_price_is_for_review(offer):
    assert prices(cards(*PLAIN, offer)) == [11, 12, 13, "review"]


def test_tiles_vouch_for_each_other():
    assert prices(cards(*(f"<p>2-day delivery</p><div><p>£{n}</p></div>" for n in (11, 12, 13)))) == [
        11,
        12,
        13,
    ]
    assert prices(cards(*(f"<i>£5</i><p>Steel</p><p>£{n}</p>" for n in (11, 12, 13)))) == [11, 12, 13]


@pytest.mark.parametrize(
    "around",
    [
        "<nav>{}</nav>",
        "<section><h2>You may also like</h2>{}</section>",
        '<div class="recently-viewed">{}</div>',
        '<div class="swiper">{}</div>',
        "<aside>{}</aside>",
    ],
)
def test_other_products_are_not_the_grid(around):
    others = around.format(cards(*["<p>£99</p>"] * 5, folder="/products"))
    assert prices(f"<main>{cards(*PLAIN)}</main>{others}") == [11, 12, 13]


def test_a_tile_s_details():
    first, second, _ = extract_listing(
        cards("£11 <b>Sold out</b>", "£12 <button>Add to cart</button>", "£13"), url=SITE
    )
    assert (first.url, first.name, first.image) == (f"{SITE}/p/1", "Pan 1", f"{SITE}/1.jpg")
    assert (first.availability, second.availability) == ("out_of_stock", "in_stock")
    assert (first.source, first.meta.found_on) == ("listing", SITE)


def test_a_badge_on_every_tile_says_nothing():
    found = extract_listing(cards(*(f"{offer}<b>Sold out</b>" for offer in PLAIN)), url=SITE)
    assert {record.availability for record in found} == {None}


def item_list(*amounts):
    offers = ({"price": amount, "priceCurrency": "GBP"} for amount in amounts)
    items = [{"item": {"name": f"Pan {n}", "url": f"/p/{n}", "offers": o}} for n, o in enumerate(offers, 1)]
    return f'<script type="application/ld+json">{json.dumps({"@type": "ItemList", "itemListElement": items})}</script>'


def test_an_item_list_gives_tiles_and_prices_but_outvotes_no_tile():
    assert prices(item_list(11, 12)) == [11, 12]
    assert prices(cards(*PLAIN, "") + item_list(11, 10, 13, 14, 15)) == [11, 12, 13, 14, 15]


def test_hydration_state_gives_the_tiles_that_scripts_would_draw():
    def products(*numbers):
        return [{"title": f"Pan {n}", "url": f"/p/{n}", "price": {"amount": f"{n}.50"}} for n in numbers]

    state = {"props": {"pageProps": {"recommended": products(7, 8, 9), "products": products(1, 2)}}}
    assert prices(f'<script id="__NEXT_DATA__" type="application/json">{json.dumps(state)}</script>') == [
        1.5,
        2.5,
    ]


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("<p>Showing 1–3 of 1,239 results</p>", 1239),
        ("<p>Showing 4 to 6 of 12 (4 Pages)</p>", 12),
        ("<p>Artikel <b>1</b> bis <b>3</b> von <b>40</b></p>", 40),
        ("<form><b>211</b> results - showing <b>1</b> to <b>3</b>.</form>", 211),
        ("<p>Showing all 3 results</p>", 3),
        ("<p>Showing 3 of 50 products</p>", 50),
        ("<p>3 of 50 products</p>", None),
        ("<label>Steel (80 products)</label><p>48 products per page</p>", None),
        ("<p>Delivery in 1-2 of 3 cases</p>", None),
    ],
)
def test_the_stated_total(line, total):
    assert read_listing(page(line + cards(*PLAIN))).total == total


def test_the_grid_is_the_group_that_the_page_counts():
    news = cards(*PLAIN, *PLAIN, folder="/p/new").replace("li>", "div>").replace("ul>", "section>")
    found = read_listing(page(f"<p>Displaying 11 to 13 (of 13 Products)</p>{cards(*PLAIN)}{news}"))
    assert (paths(tile.url for tile in found.tiles), found.total) == (["/p/1", "/p/2", "/p/3"], 13)


def test_a_page_that_is_no_listing():
    assert prices("<p>Our story</p>") == ["not_product"]
    (record,) = extract_listing(product_page(7) + cards(*PLAIN), url=f"{SITE}/pan")
    assert record.price == Decimal("7.50")
    assert "URL" in extract_listing(cards(*PLAIN))[0].reason


def test_min_confidence():
    assert {found.status for found in extract_listing(cards(*PLAIN), url=SITE, min_confidence=1)} == {
        "review"
    }
    with pytest.raises(ValueError, match="min_confidence"):
        extract_listing("", min_confidence=2)


def test_probe_and_crawl_name_catalog_for_a_listing(cascade, tmp_path):
    (tmp_path / "pans.html").write_text(f"<h1>Pans</h1>{cards(*PLAIN, *PLAIN)}", encoding="utf-8")
    shown = cascade("probe", "pans.html", "--url", f"{SITE}/pans").stdout
    assert "6 products" in shown and "12 GBP" in shown
    assert f"Next: cascade catalog pans.html --url {SITE}/pans" in shown
    assert "`cascade catalog`" in cascade("crawl", "-", stdin="pans.html", status=1).stderr


def test_the_ids_of_tile_features_and_their_weights_match():
    ids = [
        NO_PRICE,
        *tile_prices.MARKS.values(),
        *tile_prices.SHOWN,
        *tile_prices.OF_A_SLOT,
        *tile_prices.UNSHOWN,
    ]
    priors = tomllib.loads(
        (Path(__file__).parents[2] / "fitting/tile_priors.toml").read_text(encoding="utf-8")
    )
    assert sorted(ids) == sorted(tile_prices.fitted()) == sorted(priors)


@pytest.mark.parametrize(
    "offer",
    [
        "<p>£{} <span>/month</span></p>",
        "<p>£{}</p><p>per month</p>",
        "<p>Member price £{}</p>",
        "<p>Member price</p><p>£{}</p>",
        "<p>£{} for members</p>",
        "<p>£{} per m²</p>",
        "<p>£{}</p><p>per m²</p>",
        "<p>£{} each when you buy 3</p>",
        "<p><b>£{}</b> <small>each when you buy 3</small></p>",
        "<p>£{}</p><p>each when you buy 3</p>",
        "<p>I paid £{} for my last one and this is better.</p>",
    ],
)
def test_what_is_no_price_on_a_product_s_page_is_none_on_a_tile(offer):
    priced = '<div class="price">{}</div>'.format
    assert prices(cards(*(priced(offer.format(n)) for n in (21, 22, 23)))) == ["review"] * 3
    assert prices(cards(*map(priced, (offer.format(21), *PLAIN)))) == ["review", 11, 12, 13]


NAME_ROW = '<tr><td><a href="/p/{0}">Pan {0}</a></td><td>Steel</td></tr>'
PRICE_ROW = "<tr><td>In stock</td><td>£1{0}.00</td></tr>"


def each(part):
    return "".join(map(part.format, (1, 2, 3)))


@pytest.mark.parametrize(
    "html",
    [
        f"<table>{each(NAME_ROW + PRICE_ROW)}</table>",
        f"<table>{each(PRICE_ROW + NAME_ROW)}</table>",
        f"<table>{each(NAME_ROW + PRICE_ROW + '<tr><td><hr></td></tr>')}<tr><td>Postage £3</td></tr></table>",
        "<table>" + each(NAME_ROW.replace("Steel", "<del>£3{0}.00</del>") + PRICE_ROW) + "</table>",
        "<table>" + each(NAME_ROW + PRICE_ROW.replace("In stock", '<a href="/p/{0}">More</a>')) + "</table>",
        "<table><tr>"
        + each('<td><a href="/p/{0}">Pan {0}</a></td>')
        + f"</tr><tr>{each('<td>£1{0}</td>')}</tr></table>",
        "<dl>" + each('<dt><a href="/p/{0}">Pan {0}</a></dt><dd>£1{0}</dd>') + "</dl>",
        "<div>" + each('<h3><a href="/p/{0}">Pan {0}</a></h3><p>Steel</p><p>£1{0}</p>') + "</div>",
    ],
    ids=range(8),
)
def test_an_item_may_span_rows(html):
    found = extract_listing(html, url=f"{SITE}/category/pans")
    assert [(record.url[-1], record.name, record.price) for record in found] == [
        (f"{n}", f"Pan {n}", 10 + n) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("stored", "shown", "expected"),
    [
        ((79, 290, 148), "", ["review"] * 3),
        ((79, 290, 148), cards("<p>£0.79</p>"), [0.79, 2.9, 1.48]),
        ((79, 2.9, 648), "", [79, 2.9, 648]),
    ],
)
def test_whole_numbers_in_a_list_may_be_cents(stored, shown, expected):
    products = [{"title": f"Pan {n}", "url": f"/p/{n}", "price": price} for n, price in enumerate(stored, 1)]
    products += [products[-1] | {"url": "/p/4"}]
    state = json.dumps({"props": {"pageProps": {"products": products}}})
    assert (
        prices(f'{shown}<script id="__NEXT_DATA__" type="application/json">{state}</script>')[:3] == expected
    )


def test_a_name_that_is_cut_short_is_taken_from_the_link_s_title():
    html = each('<div><h3><a href="/p/{0}" title="Pan {0} with a lid">Pan {0} with …</a></h3>£1{0}</div>')
    assert extract_listing(html, url=f"{SITE}/category/pans")[0].name == "Pan 1 with a lid"


@pytest.mark.parametrize(
    ("note", "state"),
    [
        ("<span>Pre-order</span><button>Add to cart</button>", "preorder"),
        ("<button>Pre-order now</button>", "preorder"),
        ("<button disabled>Sold out</button>", "out_of_stock"),
        ('<input type="submit" value="Sold out" disabled>', "out_of_stock"),
        ("<span>Sold out</span><button>Add to cart</button>", "out_of_stock"),
        ("<span hidden>Sold out</span><button>Add to cart</button>", "in_stock"),
    ],
)
def test_a_tile_s_stock(note, state):
    assert extract_listing(cards(f"<p>£9</p>{note}", *PLAIN), url=SITE)[0].availability == state


def test_tiles_whose_buttons_are_all_sold_out_are_sold_out():
    found = extract_listing(
        cards(*(f"{offer}<button disabled>Sold out</button>" for offer in PLAIN)), url=SITE
    )
    assert {record.availability for record in found} == {"out_of_stock"}


def test_a_shop_may_price_every_tile_before_tax():
    found = extract_listing(cards(*(f'<p class="price">£{n} ex VAT</p>' for n in (11, 12, 13))), url=SITE)
    assert [(record.price, record.tax_included) for record in found] == [(n, False) for n in (11, 12, 13)]


def test_a_banner_does_not_take_the_price_of_the_tile_after_it():
    tile = '<section><a href="/p/{0}"><img src="a.jpg">Pan {0}</a>£1{0}</section>'
    html = each('<div><a href="/p/ideas-{0}"><img src="b.jpg">Ideas</a></div>' + tile)
    found = extract_listing(f"<div>{html}</div>", url=f"{SITE}/category/pans")
    assert [record.name for record in found if isinstance(record, Record)] == ["Pan 1", "Pan 2", "Pan 3"]


@pytest.mark.parametrize("words", ["Sample", "Reserve for", "Fitting"])
def test_an_amount_that_its_line_calls_something_else_is_no_tile_s_price(words):
    other = f'<p>{words} <span class="price">£2.50</span></p>'
    assert prices(cards(other, other, other)) == ["review"] * 3
    assert prices(cards(other, *(f'<div class="price">{each}</div>' for each in PLAIN))) == [
        "review",
        11,
        12,
        13,
    ]
