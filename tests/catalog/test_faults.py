"""Whatever a shop does, each product is right, or a reject or a gap accounts for it."""

import json
import os
import random
import time
from functools import partial

import pytest

from tests.catalog.faulty import FAULTS, PAGERS, SIZES, Faulty
from tests.catalog.shop import Pans, grid, right, tile
from tests.crawl.shop import product_page
from tests.fetch.markup import urlset
from tests.loopback import Reply

SEEDS = int(os.environ.get("CASCADE_TEST_SEEDS", "12"))
COUNTS = {"shopify": 520, "woocommerce": 210, None: 50}


def lost(faulty, found):
    """The products that are lost, and whether the shop is called complete. None may be wrong."""
    for record in found.records:
        number = int(record["url"].rpartition("-")[2])
        stock = {"InStock": "in_stock", "PreOrder": "preorder"}[faulty.stock(number)]
        assert (record["price"], record["availability"]) == (number + 0.5, stock), faulty
    assert found.is_complete != any(reject["status"] != "gone" for reject in found.rejects), faulty
    return set(faulty.sold) - set(found.prices), found.is_complete


@pytest.fixture
def run(catalogs):
    def losses(shops, *options):
        return {name: lost(shops[name], found) for name, found in catalogs(shops, "/", *options).items()}

    return losses


def test_every_kind_of_pager_is_read_to_its_end(run):
    shops = {pager: Faulty(48, pager=pager) for pager in PAGERS}
    assert run(shops, "--check=1") == dict.fromkeys(shops, (set(), True))


def test_a_fault_that_can_be_read_past_loses_nothing(run):
    cases = [(api, "deleted") for api in COUNTS] + [(None, "net"), (None, "stock"), ("shopify", "short")]
    cases += [("woocommerce", "net"), ("woocommerce", "swapped")]
    shops = {(api, fault): Faulty(COUNTS[api], api, faults=(fault,)) for api, fault in cases}
    assert run(shops) == dict.fromkeys(shops, (set(), True))


def test_a_page_that_stays_broken_is_a_gap_and_the_rest_is_read(run):
    shops = {fault: Faulty(50, faults=(fault,)) for fault in ("repeat", "error", "framed error")}
    assert run(shops, "--check=1") == dict.fromkeys(shops, (set(range(13, 25)), False))


def random_shop(seed):
    dice = random.Random(seed)
    api = dice.choice([None, None, None, "woocommerce", "shopify"])
    faulty = Faulty(
        dice.randint(2 * SIZES[api] + 1, 2 * SIZES[api] + 60),
        api,
        dice.choice(PAGERS),
        states_total=dice.random() < 0.4,
        sitemap=dice.choice([None, "fresh", "stale"]),
        faults=tuple(dice.sample(FAULTS, dice.randint(0, 2))),
        at=dice.choice([2, 2, 3]) if api is None else 2,
        times=dice.choice([1, 1000]),
    )
    if faulty.pager == "none" and faulty.at == 2 and "repeat" in faulty.faults:
        faulty.states_total = True  # else nothing at all tells of a second page
    return faulty


@pytest.mark.parametrize("first", range(0, SEEDS, 12))
def test_faults_at_random(run, first):
    shops = {seed: random_shop(seed) for seed in range(first, min(first + 12, SEEDS))}
    for seed, (missing, is_complete) in run(shops).items():
        assert not (missing and is_complete), (seed, shops[seed])
        assert is_complete or shops[seed].faults, (seed, shops[seed])


def test_a_page_that_is_broken_once_and_a_host_that_refuses_for_four_seconds_are_asked_again(catalogs):
    pans, began = Pans(45), []

    def refusing(asked):
        if "page=3" in asked.path and not began:
            began.append(time.monotonic())
        return Reply("", 503) if began and time.monotonic() < began[0] + 4 else pans(asked)

    cases = [("shopify", "repeat"), (None, "error")]
    once = {fault: Faulty(COUNTS[api], api, faults=(fault,), times=1) for api, fault in cases}
    found = catalogs(once | {"refusing": refusing}, "/", "--patience=30", "--check=1")
    assert (found["refusing"].prices, found["refusing"].rejects) == (right(45), [])
    assert [lost(faulty, found[fault]) for fault, faulty in once.items()] == [(set(), True)] * 2


def test_a_next_link_that_drops_the_filter_brings_in_no_other_product(catalogs):
    def routes(dropped, asked):
        pages = {
            "/pans?colour=red": grid(tile(1), tile(2)) + '<a href="?colour=red&page=2">Next</a>',
            "/pans?colour=red&page=2": grid(tile(3), tile(4)) + f'<a rel="next" href="{dropped}">Next</a>',
        }
        return pages.get(asked.path) or (None if "red" in asked.path else grid(tile(8), tile(9)))

    shops = {dropped: partial(routes, dropped) for dropped in ("?page=3", "/pans", "/all?page=3")}
    for dropped, found in catalogs(shops, "/pans?colour=red", "--check=0").items():
        assert (found.prices, found.rejects) == (right(4), []), dropped


@pytest.mark.parametrize(
    "control",
    [
        "<button>Load more</button>",
        "<form method=post><button>Next</button></form>",
        '<a href="javascript:go(2)">Next</a>',
    ],
)
def test_a_button_for_more_that_no_address_answers_is_a_gap(catalog, serve, control):
    shop = serve(lambda asked: grid(tile(1), tile(2), tile(3)) + control)
    (gap,) = catalog(shop, "/category/pans", "--check=0").rejects
    assert "--render" in gap["reason"]


def test_a_link_with_a_cursor_is_followed_whatever_it_says(catalog, serve):
    routes = {
        "/category/pans": grid(*map(tile, (1, 2, 3))) + '<a href="/category/pans?after=Yk3">Further pans</a>',
        "/category/pans?after=Yk3": grid(*map(tile, (4, 5, 6))),
    }
    assert catalog(serve(routes), "/category/pans", "--check=0").prices == right(6)


def test_a_guessed_page_that_is_another_list_adds_nothing(catalog, serve):
    routes = {
        "/category/pans": grid(*map(tile, range(1, 13))),
        "/category/pans?page=2": grid(tile(20), tile(21)).replace("Pans", "You may like"),
    }
    found = catalog(serve(routes), "/category/pans", "--check=0")
    assert (found.prices, found.rejects) == (right(12), [])


NOTICES = {
    "<h1>Pans</h1><p>No products were found. Try again with other filters.</p>": False,
    "<h1>Pans</h1><ul></ul>": False,
    "<h1>Pans</h1><p>SQLSTATE[HY000] [1040] Too many connections</p><p>0 products</p>": True,
    "<h1>Jokin meni pieleen</h1>": True,
    "": True,
    "<h1>Pans</h1><p>Warning: no route to host in /srv/db.php on line 3</p>": True,
    grid(tile(3), tile(4)) + "<b>Fatal error</b>: out of memory": True,
}


def test_only_the_listing_s_own_empty_page_ends_it(catalogs):
    first = grid(tile(1), tile(2)) + '<a href="?page=2">Next</a>'
    shops = {notice: {"/category/pans": first, "/category/pans?page=2": notice} for notice in NOTICES}
    for notice, found in catalogs(shops, "/category/pans", "--check=0").items():
        assert (found.prices, bool(found.rejects)) == (right(2), NOTICES[notice]), notice


ARROW = '<a class="round" href="?sheet={}"><svg></svg></a>'.format
RADIO = '<label><input type="radio" name="sheet" value="{0}">{0}</label>'.format
ODD_PAGERS = {
    "arrows": lambda page: ARROW(page - 1) * (page > 1) + ARROW(page + 1) * (page < 4),
    "radios": lambda page: f'<form class="pager">{"".join(map(RADIO, range(1, 5)))}</form>',
    "a menu": lambda page: f'<select><option value="?pg={min(page + 1, 4)}">{min(page + 1, 4)}</select>',
    "a script": lambda page: f"<b onclick=\"location.href='?n={page + 1}'\">Next</b>" * (page < 4),
    "a sentinel": lambda page: f'<div data-next-url="?n={page + 1}"></div>' * (page < 4),
    "htmx": lambda page: f'<div hx-get="?n={page + 1}" hx-trigger="revealed"></div>' * (page < 4),
}


def test_a_pager_under_any_name_is_followed(catalogs):
    def routes(pager, asked):
        page = int(asked.path.partition("=")[2] or 1)
        return grid(tile(2 * page - 1), tile(2 * page)) + pager(page) if "/pans" in asked.path else None

    shops = {name: partial(routes, pager) for name, pager in ODD_PAGERS.items()}
    for name, found in catalogs(shops, "/pans", "--check=0").items():
        assert (found.prices, found.rejects) == (right(8), []), name


def test_a_short_page_proves_no_end(catalogs):
    def page(number, *tiles):
        return f'<html>{grid(*map(tile, tiles))}<a href="?page={number + 1}">Next</a></html>'

    pages = {"/pans": page(1, 1, 2, 3), "/pans?page=2": page(2, 4, 5), "/pans?page=4": grid(tile(8), tile(9))}
    thirds = {
        "empty": grid(),
        "gone": None,
        "repeated": page(2, 4, 5),
        "cut": page(3, 6, 7).partition("</ul>")[0],
    }
    shops = {fault: pages | {"/pans?page=3": third} for fault, third in thirds.items()}
    for fault, found in catalogs(shops, "/pans", "--check=0").items():
        assert sorted(found.prices) == [1, 2, 3, 4, 5, 8, 9], fault
        assert [reject["url"].rpartition("=")[2] for reject in found.rejects] == ["3"], fault


def test_an_api_s_error_is_no_empty_page(catalog, serve):
    broken = {
        "/products.json?limit=250&page=2": {"products": [], "error": "Database error"},
        "/": "<h1>Hi</h1>",
    }
    found = catalog(serve(Pans(260, "shopify", routes=broken)), "/", "--check=0")
    assert (len(found.records), len(found.rejects)) == (250, 1)


def test_a_sold_out_page_with_no_price_contradicts_an_api_s_stock(catalog, serve):
    data = {"@type": "Product", "name": "Pan 1", "offers": {"@type": "Offer", "availability": "OutOfStock"}}
    page = f'<script type="application/ld+json">{json.dumps(data)}</script><h1>Pan 1</h1><p>Sold out</p>'
    found = catalog(serve(Pans(31, "shopify", routes={"/products/pan-1": page})))
    assert found.records[0]["availability"] == "out_of_stock" and "api" not in found.sources


def test_a_stale_sitemap_does_not_cut_a_listing_short(catalog, serve):
    pans = Pans(120, sitemap=120)
    pans.routes["/"] = '<a href="/category/pans">Pans</a><a href="/brand/acme">Acme</a>'
    pans.routes["/brand/acme"] = grid(tile(1), tile(2)) + '<a href="?page=2">Next</a>'
    pans.routes["/brand/acme?page=2"] = grid(tile(3), tile(121))
    assert catalog(serve(pans), "/", "--check=0").prices == right(121)


def test_an_old_address_in_a_sitemap_does_not_double_its_product(catalog, serve):
    moved = Reply("", 301, {"Location": "/products/pan-2"})
    shop = serve(Pans(3, routes={"/products/steel-pan-2": moved}))
    shop.routes.routes["/sitemap.xml"] = urlset(shop.url, "/products/steel-pan-2")
    assert catalog(shop).prices == right(3)


def test_namesakes_stay_apart_after_many_true_duplicates(catalog, serve):
    def page(number, own):
        return f'<link rel="canonical" href="{own}">{product_page(number)}'

    pages = {
        f"/{folder}/tee-{n}": page(n, f"/men/tee-{n}") for n in range(1, 6) for folder in ("men", "sale")
    }
    pages |= {
        "/men/classic-tee": page(6, "/men/classic-tee"),
        "/women/classic-tee": page(7, "/women/classic-tee"),
    }
    pages["/sale/classic-tee"] = pages["/women/classic-tee"]
    shop = serve(pages)
    shop.routes["/products.xml"] = urlset(shop.url, *pages)
    prices = sorted(record["price"] for record in catalog(shop, "/products.xml").records)
    assert prices == list(right(7).values())


def test_a_combination_s_address_is_its_product_s(catalog, serve):
    links = ["/men/1-40-tee.html#/1-size-s", "/men/2-50-ml-jar.html", "/men/3-41-cap.html"]
    tiles = [tile(n).replace(f"/products/pan-{n}", link) for n, link in enumerate(links, 1)]
    own = ["/men/1-tee.html", "/men/2-50-ml-jar.html", "/men/3-cap.html"]
    pages = {path: f'<link rel="canonical" href="{path}">{product_page(n)}' for n, path in enumerate(own, 1)}
    shop = serve(pages | {"/": grid(*tiles), links[2]: pages[own[2]]})
    shop.routes["/sitemap.xml"] = urlset(shop.url, *own)
    urls = [record["url"].removeprefix(shop.url) for record in catalog(shop).records]
    assert urls == [*own[:2], links[2]]


@pytest.mark.xfail(
    strict=True, reason="with no control and no total, only a browser shows that the list goes on"
)
def test_a_grid_that_grows_only_by_scrolling_is_not_called_complete(catalogs):
    script = "<script>onscroll = () => fetch('/more')</script>"
    routes = {"/pans": grid(tile(1), tile(2), tile(3)) + script, "/more": tile(4)}
    found = catalogs({"scrolling": routes}, "/pans", "--check=0")["scrolling"]
    assert found.prices == right(4) or not found.is_complete
