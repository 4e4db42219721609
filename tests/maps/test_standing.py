"""What a locator may overrule, under each standing, on pages that differ from those it was made on."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.files import json_lines

PRICE = '<p class="price">{sign}{price}</p>'
SALE = '<s class="was">{sign}{was}</s> <span class="price-reduced">{sign}{price}</span>'
TWINS = '<p class="price">{sign}{price}</p><p>or</p><p class="price-b">{sign}{was}</p>'
IN_STOCK = '<p class="stock">In stock</p><button>Add to cart</button>'
SOLD_OUT = '<p class="stock none">Sold out</p><button disabled>Sold out</button>'
TILE = """<section class="related"><h2>You may also like</h2><div class="tile"><a href="/p/7">
<img src="/7.jpg">Kettle No. 7</a><p class="price">£7.77</p><p class="stock">Sold out</p></div></section>"""
HAND = {"name": "h1", "price": ".price"}
AUDITED = ("hand", "expect", "genmap", "crawl")
STANDINGS = (*AUDITED, "unverified")
"""Each is also a shop, whose map was made that way. The hand-written one has been crawled with once."""
LOOKS = {
    "sale": {"offer": SALE},
    "plain": {},
    "sold-out": {"offer": '<p class="price-muted">{sign}{price}</p>', "stock": SOLD_OUT},
}


def page(title, body, head=""):
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{title} | Kettles</title>{head}
<body><nav><a href="/">Home</a> <a href="/sale">Sale</a></nav>{body}<footer>Since 1920</footer>"""


def kettle(n, offer=PRICE, stock=IN_STOCK, sign="£", after="", offers=None):
    """Kettle N costs N.50."""
    name, offer = f"Kettle No. {n}", offer.format(sign=sign, price=f"{n}.50", was=f"{n + 9}.00")
    data = {"@context": "https://schema.org", "@type": "Product", "name": name, "offers": offers}
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>' if offers else ""
    return page(
        name, f"<main><h1>{name}</h1>{offer}{stock}<p class=sku>SKU: K-{n}-S</p></main>{after}", script
    )


def offer_at(price, currency="GBP", **more):
    return {"@type": "Offer", "price": price, "priceCurrency": currency, **more}


def listed(folder, shops):
    """The name of a list of saved pages, which are given by shop and path."""
    rows = [(shop, path, html) for shop, pages in shops.items() for path, html in pages.items()]
    with (folder / "pages.jsonl").open("w", encoding="utf-8") as lines:
        for number, (shop, path, html) in enumerate(rows):
            (folder / f"{number}.html").write_text(html, encoding="utf-8")
            print(json.dumps({"url": f"https://{shop}.example{path}", "file": f"{number}.html"}), file=lines)
    return "pages.jsonl"


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    """Maps from four kettles each, made in each of the ways."""
    folder = tmp_path_factory.mktemp("shops")
    (folder / "maps").mkdir()
    unverified = {"format": 1, "templates": [{"name": "a", "fields": HAND, "unverified": ["price"]}]}
    written = {"hand": HAND, "unverified": unverified, "hand-usd": HAND | {"currency": {"value": "USD"}}}
    for shop, map_ in (written | {"trade": HAND | {"price": ".trade"}}).items():
        (folder / "maps" / f"{shop}.example.json").write_text(json.dumps(map_), encoding="utf-8")

    def run(command, looks, *flags):
        shops = {shop: {f"/p/{n}": kettle(n, **look) for n in range(21, 25)} for shop, look in looks.items()}
        program = [sys.executable, "-m", "cascade_cli", *command, listed(folder, shops), "--llm", "never"]
        subprocess.run([*program, *flags], cwd=folder, check=True, capture_output=True)

    def alike(standing):
        return {standing: {}} | {f"{standing}-{name}": LOOKS[name] for name in ("sale", "sold-out")}

    run(["crawl"], {"hand": {}} | alike("crawl"))
    run(["genmap", "--pages"], alike("genmap"))
    run(["genmap", "--pages"], {"expect": {}}, "--expect", "price=21.50")
    run(["genmap", "--pages"], {"expect-usd": {"sign": "$"}}, "--expect", "currency=USD")
    assert len(list(folder.glob("maps/*.example.json"))) == 12
    return folder / "maps"


@pytest.fixture
def crawl(cascade, tmp_path, maps):
    """The outcomes of the same pages at several shops, by shop and path. The shop "none" has no map."""
    shutil.copytree(maps, tmp_path / "maps")

    def run(pages, shops, *flags):
        given = listed(tmp_path, dict.fromkeys(shops, pages))
        cascade("crawl", given, "-o", "out.jsonl", "--llm", "never", *flags, status=None)
        rows = json_lines(tmp_path / "out.jsonl") + json_lines(tmp_path / "out.rejects.jsonl")
        found = {row["url"]: row for row in rows}
        return {shop: {path: found[f"https://{shop}.example{path}"] for path in pages} for shop in shops}

    return run


def answers(rows, field="price"):
    return {path: row.get("status") or row[field] for path, row in rows.items()}


def assert_as_with_no_map(shops, alone, *fields):
    for field in fields:
        found = {shop: answers(rows, field) for shop, rows in shops.items()}
        assert found == dict.fromkeys(shops, answers(alone, field))


BARE_TILE = '<div><a href="/p/7"><img src="/7.jpg">Kettle No. 7</a><p class="price">£7.77</p>{}</div>'
ADD = "<button>Add to cart</button>"
NO_PRODUCTS = {
    "/p/gone": page("Page not found", f"<main><h1>Page not found</h1>{TILE}</main>"),
    "/p/oops": page("Oops", f"<main><h1>Sorry, we can't find that page</h1>{BARE_TILE.format(ADD)}</main>"),
    "/p/404": page("404", '<main><h1>404</h1><p>Try our Kettle No. 7</p><p class="price">£7.77</p></main>'),
    "/search?q=tin": page("Search", f"<main><h1>Search results for tin</h1>{BARE_TILE.format(ADD)}</main>"),
    "/p/sent-to-search": page(
        "Search", f"<main><h1>Search results for tin</h1>{BARE_TILE.format('')}</main>"
    ),
    "/category/tin": page("Tin", f"<main><h1>Tin</h1><p>1 product</p>{BARE_TILE.format('')}</main>"),
    "/collections/all": page("All", f"<main><h1>All</h1><p>Sort by</p>{BARE_TILE.format(ADD) * 6}</main>"),
    "/cart": page("Cart", '<main><h1>Your cart</h1><p>Total</p><p class="price">£31.50</p></main>'),
    "/blog/descaling": page(
        "How to descale",
        f"<article><h1>How to descale a kettle</h1>{'<p>Fill it with vinegar, and wait an hour.</p>' * 9}</article>"
        '<div><b>Kettle No. 7</b><p class="price">£7.77</p></div>',
    ),
    "/p/wall": page("Just a moment...", f"<h1>Verify you are human</h1>{TILE}"),
}


def test_no_map_makes_a_record_of_what_is_no_product(crawl):
    shops = crawl(NO_PRODUCTS, ("none", *STANDINGS))
    assert set(answers(shops["none"]).values()) == {"not_product", "blocked"}
    assert_as_with_no_map(shops, shops["none"], "price")


def test_a_sidebar_of_filters_does_not_make_a_mapped_product_a_listing(crawl):
    filters = "".join(f'<li><a href="/c/{n}">Series {n} ({n + 3})</a></li>' for n in range(14))
    html = kettle(31, stock="", after=f"<ul>{filters}</ul>").replace("SKU: K-31-S", "")
    shops = crawl({"/product/kettle-31": html, "/kettles": html}, ("hand", "genmap"), "--frozen")
    assert [list(answers(rows).values()) for rows in shops.values()] == [[31.5, "not_product"]] * 2


FINAL = '<p class="price-final">£{price}</p>'
MISLEADING = {
    "/struck": kettle(31, '<s class="price">£{was}</s>' + FINAL),
    "/was": kettle(31, '<p class="price">Was £{was}</p>' + FINAL),
    "/former": kettle(31, '<p class="price">£{was}</p>' + FINAL),
    "/bulk": kettle(31, '<p class="price">£27.00 each when you buy 10 or more</p>' + FINAL),
    "/member": kettle(31, '<p class="price">Member price: £27.00</p><p>Everyone else</p>' + FINAL),
    "/unit": kettle(31, FINAL + '<p class="price">£15.75 / litre</p>'),
    "/monthly": kettle(31, FINAL + '<p class="price">£5.25 per month</p>'),
    "/postage": kettle(31, FINAL + '<p>Delivery</p><p class="price">£4.95</p>', offers=offer_at("31.50")),
    "/bare": kettle(31, FINAL + '<p class="price">£4.95</p>', offers=offer_at("31.50")),
    "/bare-first": kettle(31, '<p class="price">£4.95</p>' + FINAL, offers=offer_at("31.50")),
    "/data": kettle(31, '<p class="price">£4.95</p>', offers=offer_at("31.50")),
    "/tile": kettle(31, FINAL, after=TILE),
}


def test_another_amount_in_the_mapped_element_is_never_the_price(crawl):
    frozen = crawl(MISLEADING, ("none", *STANDINGS), "--frozen")
    right = {path: price for path, price in answers(frozen["none"]).items() if price == 31.5}
    for shops in (frozen, crawl(MISLEADING, STANDINGS)):
        found = ((shop, *answer) for shop, rows in shops.items() for answer in answers(rows).items())
        wrong = {(shop, path) for shop, path, price in found if price not in (31.5, "review")}
        assert not wrong
        assert right.items() <= answers(shops["crawl"]).items()


def test_no_other_amount_fills_a_price_box_that_has_none(crawl):
    offer = '<p class="price">Collect in store</p><p class="sale-price">£{was}</p>'
    for rows in crawl({"/p/31": kettle(31, offer)}, ("hand", "genmap"), "--frozen").values():
        assert answers(rows) == {"/p/31": "review"}


def test_a_person_overrules_the_readers(crawl):
    trade = PRICE + '<p>Trade</p><p class="trade">£{was}</p>'
    pages = {f"/p/{n}": kettle(n, trade, offers=offer_at(f"{n}.50")) for n in (31, 32)}
    assert answers(crawl(pages, ["trade"])["trade"]) == {"/p/31": 40, "/p/32": 41}


def test_a_map_settles_a_page_that_the_readers_leave_open(crawl):
    shops = crawl({"/p/31": kettle(31, TWINS)}, ("none", *STANDINGS), "--frozen")
    found = {shop: answers(rows)["/p/31"] for shop, rows in shops.items()}
    assert found == dict.fromkeys(AUDITED, 31.5) | {"none": "review", "unverified": "review"}


def test_a_pinned_currency_only_settles_an_ambiguous_sign(crawl, cascade, tmp_path):
    pages = {
        "/dollar": kettle(31, sign="$"),
        "/euro": kettle(32, sign="€"),
        "/code": kettle(33, '<p class="price">{price} SEK</p>'),
        "/canadian": kettle(34, sign="CA$"),
        "/unsigned": kettle(35, sign="", offers=offer_at("35.50", "EUR")),
    }
    for rows in crawl(pages, ("hand-usd", "expect-usd")).values():
        assert list(answers(rows, "currency").values()) == ["USD", "EUR", "SEK", "CAD", "EUR"]
        assert "drift: currency" in rows["/euro"]["_meta"]["warnings"][0]
    done = cascade("audit", "--pages", listed(tmp_path, {"expect-usd": pages}), status=1)
    assert "reads USD, but the page gives €" in done.stdout


UNPRICED = {
    "/ask": kettle(31, "<p>Price on request</p>", "<button>Contact us</button>"),
    "/in-place": kettle(32, '<p class="price">Call for price</p>', ""),
    "/call": kettle(37, "<p>Call us for a price</p>", "").replace("SKU: K-37-S", ""),
    "/with-tile": kettle(33, "<p>Price on request</p>", "", after=TILE),
    "/sold-out": kettle(34, "", SOLD_OUT, after=TILE),
    "/struck": kettle(35, '<s class="price">£{was}</s>', SOLD_OUT),
    "/shown-only": kettle(36, "", "<p>SKU: K-36</p><h2>Specifications</h2><h2>Reviews</h2>"),
}


def test_a_product_with_no_price_is_no_drift(crawl, tmp_path):
    shops = crawl(UNPRICED, ("none", *STANDINGS), "--summary", "summary.json")
    assert set(answers(shops["none"]).values()) == {None}
    assert_as_with_no_map(shops, shops["none"], "price")
    assert "drift: price" not in json.dumps(shops)
    assert json.loads((tmp_path / "summary.json").read_text())["fallbacks"] == 0


def test_a_map_from_pages_that_are_alike_reads_the_others(crawl):
    pages = {f"/p/{n}": kettle(n, **look) for n, look in enumerate(3 * list(LOOKS.values()), 31)}
    mapped = [f"{standing}{look}" for standing in ("genmap", "crawl") for look in ("", "-sale", "-sold-out")]
    frozen = crawl(pages, ("none", *mapped), "--frozen")
    assert list(answers(frozen["none"]).values()) == [n + 0.5 for n in range(31, 40)]
    for shops in (frozen, crawl(pages, mapped), crawl(pages, mapped, "--frozen")):
        assert_as_with_no_map(shops, frozen["none"], "price", "regular_price", "availability", "currency")


def test_a_learned_locator_makes_no_lesser_field_worse(crawl):
    pages = {
        "/stale": kettle(31, stock='<p class="stock">In stock</p><button disabled>Sold out</button>'),
        "/standby": kettle(32, stock=f'<p class="stock" hidden>Sold out</p>{ADD}'),
        "/tile": kettle(33, stock=ADD, after=TILE.replace("price", "cost")),
        "/preorder": kettle(34, stock='<p class="stock">In stock</p><button>Pre-order</button>'),
    }
    for rows in crawl(pages, ("genmap", "crawl"), "--frozen").values():
        stock = list(answers(rows, "availability").values())
        assert stock == ["out_of_stock", "in_stock", "in_stock", "preorder"]


def test_the_urls_variant_is_priced_whichever_the_page_shows(crawl):
    offers = [
        offer_at("31.50", sku="K-31-S", url="/p/31?variant=1", availability="https://schema.org/InStock"),
        offer_at("36.50", sku="K-31-L", url="/p/31?variant=2", availability="https://schema.org/OutOfStock"),
    ]
    shops = crawl({f"/p/31?variant={n}": kettle(31, offers=offers) for n in (1, 2)}, ("none", *AUDITED))
    assert list(answers(shops["none"]).values()) == [31.5, 36.5]
    assert_as_with_no_map(shops, shops["none"], "price", "sku", "availability")
    assert "drift" not in json.dumps(shops)


def test_an_open_page_gets_the_same_price_wherever_it_stands_and_in_later_runs(crawl):
    plain = {f"/p/{n}": kettle(n, offers=offer_at(f"{n}.50")) for n in range(1, 20)}
    odd = {f"/p/{n}": kettle(n, TWINS) for n in (41, 42, 43, 44)}
    pages = odd | plain | {f"/p/{n}": kettle(n) for n in range(51, 55)}
    prices = {path: int(path.removeprefix("/p/")) + 0.5 for path in pages}
    for order, shop in ((pages, "a"), (dict(reversed(pages.items())), "b"), (pages, "a")):
        assert answers(crawl(order, [shop], "--workers", 2)[shop]) == prices
