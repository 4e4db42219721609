import gzip
import json
import shutil
import subprocess
import sys
import tarfile
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.crawl.shop import product_page, products
from tests.fetch.markup import index, listing, urlset
from tests.loopback import Reply

MIRROR = Path(__file__).parents[3] / "shared/corpus/sites/books.toscrape.com/mirror.tar.gz"
ABOUT = "<h1>Our story</h1>" + "<p>We have made things by the river for a long time.</p>" * 20


@pytest.fixture
def discover(cascade):
    def run(shop, path="/", *options, status=0):
        done = cascade("discover", shop.url + path, "--delay", "0", *options, status=status)
        return [line.removeprefix(shop.url) for line in done.stdout.splitlines()], done.stderr

    return run


def test_sitemaps_of_robots_txt_through_indexes_gzip_and_text(discover, serve):
    shop, other = serve({}), serve({})
    at = shop.url
    shop.routes = {
        "/": "<h1>Welcome</h1>",
        "/robots.txt": f"User-agent: *\nDisallow: /secret\nSitemap: {at}/all.xml\nsitemap: /more.txt",
        "/all.xml": index(at, "/all.xml", "/blog.xml", "/lost.xml", "/secret.xml", "/products-1.xml.gz"),
        "/products-1.xml.gz": gzip.compress(urlset(at, "/", "/pan", "/pot", "/pan").encode()),
        "/more.txt": f"{at}/p/3\r\n{at}/about\r\n{at}/pot\r\n{other.url}/p/9\r\n{at}/category/pans\r\n",
    }
    found, said = discover(shop)
    assert found == ["/pan", "/pot", "/p/3"]
    assert "lost.xml is left out" in said
    assert "not being this shop's: 1" in said
    assert not {"/blog.xml", "/secret.xml"} & set(shop.paths)
    assert not other.log


def test_urls_that_say_nothing_are_told_by_their_pages(discover, serve):
    wares, stories = [f"/kitchen/pan-{n}" for n in range(40)], [f"/journal/day-{n}" for n in range(40)]
    shop = serve(
        dict.fromkeys([*wares, "/kettle"], product_page(1)) | dict.fromkeys([*stories, "/us"], ABOUT)
    )
    shop.routes["/sitemap.xml"] = urlset(shop.url, *stories, *wares, "/us", "/kettle")
    assert discover(shop)[0] == [*wares, "/kettle"]
    assert len(shop.log) < 20
    assert discover(shop, "/sitemap.xml", "--include", "/us$")[0] == ["/us"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--include", r"/p/\d$", "--exclude", "*/p/2"], ["/p/1"]),
        (["--include", "^/p/*", "--include", "?id=", "--limit", "3"], ["/p/1", "/p/2", "/p/30"]),
        (["--exclude", "/p/"], ["/product/x?id=4"]),
        (["--include", "nothing"], []),
    ],
)
def test_patterns_and_limit(discover, serve, options, expected):
    shop = serve({})
    shop.routes["/sitemap.xml"] = urlset(shop.url, "/p/1", "/p/2", "/p/30", "/product/x?id=4")
    assert discover(shop, "/", *options, status=0 if expected else 1)[0] == expected


def test_a_shop_with_no_sitemap_is_walked_and_a_category_stands_alone(discover, serve):
    menu = '<nav><a href="/pans">Pans</a><a href="/pots">Pots</a><a href="/cart?add=1">Cart</a></nav>'
    shop = serve(
        {
            "/": menu + ABOUT,
            "/pans": menu + listing("/a", "/b", "/c") + '<a href="?page=2">2</a><a href="?page=3">3</a>',
            "/pans?page=3": menu + listing("/d"),
            "/pots": menu + listing("/c", "/e") + '<a href="/pots?sort=price">Cheapest</a>',
        }
    )
    found, said = discover(shop)
    assert found == ["/a", "/b", "/c", "/d", "/e"]
    assert "/pans?page=2 is left out" in said
    assert not {"/cart?add=1", "/pots?sort=price", "/a"} & set(shop.paths)
    assert discover(shop, "/pots")[0] == ["/c", "/e"]


def test_a_shop_that_serves_every_page_from_one_script(discover, serve):
    def link(route, rest=""):
        return f"/index.php?route={route}&language=en-gb{rest}"

    def category(path, *ids):
        return listing(*(link("product/product", f"&product_id={n}&path={path}") for n in ids))

    routes = {link("product/category", f"&path={n}"): category(n, n, n + 1) for n in (1, 2)}
    menu = "".join(f'<a href="{url}">On</a>' for url in (*routes, link("account/login")))
    shop = serve(routes | {"/": f"<nav>{menu}</nav>{ABOUT}"})
    assert discover(shop)[0] == [link("product/product", f"&product_id={n}") for n in (1, 2, 3)]
    assert link("account/login") not in shop.paths


def test_a_product_under_each_of_its_categories_is_printed_once(discover, serve):
    pages = {
        f"{folder}/pan-{n}": f'<link rel="canonical" href="/pan-{n}">{product_page(n)}'
        for n in range(30)
        for folder in ("", "/steel", "/steel/small")
    }
    shop = serve(pages)
    shop.routes["/products.xml"] = urlset(shop.url, *pages)
    assert discover(shop, "/products.xml")[0] == [f"/pan-{n}" for n in range(30)]
    assert len(shop.log) < 10


@pytest.mark.parametrize(
    ("start", "listed", "expected"),
    [
        ("/en-gb/", ["/p/1", "/de-de/p/2", "/en-gb/p/3"], ["/en-gb/p/3"]),
        ("/en-gb/", ["/p/1", "/de-de/p/2"], ["/p/1"]),
        ("/", ["/de-de/p/2", "/en-gb/p/3"], ["/de-de/p/2", "/en-gb/p/3"]),
    ],
)
def test_a_language_that_is_given_is_kept_to(discover, serve, start, listed, expected):
    shop = serve({start: ABOUT})
    shop.routes["/sitemap.xml"] = urlset(shop.url, *listed)
    assert discover(shop, start)[0] == expected


def test_an_index_written_as_a_urlset_and_a_sitemap_with_a_wrong_charset(discover, serve):
    shop = serve({})
    shop.routes["/sitemap.xml"] = urlset(shop.url, "/first.xml")
    unlabelled = urlset(shop.url, "/p/café").partition("\n")[2]
    shop.routes["/first.xml"] = Reply(unlabelled, headers={"Content-Type": "text/xml; charset=ISO-8859-1"})
    assert discover(shop)[0] == ["/p/café"]


def test_endless_pagination_ends(discover, serve):
    def pages(asked):
        number = int(asked.path.partition("=")[2] or 1)
        return listing(f"/pan-{min(number, 2)}") + f'<a rel="next" href="/all?page={number + 1}">On</a>'

    shop = serve(pages)
    assert discover(shop, "/all")[0] == ["/pan-1", "/pan-2"]
    assert len(shop.log) == 5


def page_of(asked, size):
    query = parse_qs(urlsplit(asked.path).query)
    each, number = int(query[size][0]), int(query["page"][0])
    return range(260)[each * (number - 1) : each * number]


def test_shopify_catalogue(discover, serve):
    def shopify(asked):
        if "/products.json?" in asked.path:
            return {"products": [{"handle": f"pan-{n}"} for n in page_of(asked, "limit")]}
        return "<h1>Pans</h1>" if asked.path in ("/", "/collections/pans") else None

    shop = serve(shopify)
    assert (
        discover(shop)[0]
        == discover(shop, "/collections/pans")[0]
        == [f"/products/pan-{n}" for n in range(260)]
    )
    assert "/collections/pans/products.json?limit=250&page=2" in shop.paths


def test_woocommerce_catalogue_without_pretty_permalinks(discover, serve):
    def wordpress(asked):
        if asked.path.startswith("/?rest_route=/wc/store/v1/products&"):
            found = [{"permalink": f"{shop.url}/?product=pan-{n}"} for n in page_of(asked, "per_page")]
            return Reply(found, headers={"X-WP-Total": 260})
        return '<link rel="https://api.w.org/" href="/?rest_route=/"><h1>Pans</h1>'

    shop = serve(wordpress)
    assert discover(shop)[0] == [f"/?product=pan-{n}" for n in range(260)]
    assert shop.paths[-1].endswith("&page=3")


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        ({"/": ABOUT}, "Try a category"),
        ({"/": Reply("", 403)}, "403"),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, "robots.txt disallows"),
        ({"/": '<div id="app"></div><script src="/app.js"></script>'}, "--render"),
    ],
)
def test_finding_nothing_is_status_1_with_the_cause(discover, serve, routes, cause):
    found, said = discover(serve(routes), status=1)
    assert not found
    assert cause in said


def test_a_listing_of_bare_links_is_told_by_their_pages(discover, serve):
    def links(*paths):
        return "<h1>Pans</h1>" + "".join(f'<li><a href="{path}">More</a></li>' for path in paths)

    shop = serve({"/pan": product_page(1), "/pot": product_page(2), "/lid": product_page(3), "/us": ABOUT})
    shop.routes["/list"] = links("/pan", "/us", "/lost", "/pot") + '<a href="?page=2">Next</a>'
    shop.routes["/list?page=2"] = links("/lid")
    assert discover(shop, "/list")[0] == ["/pan", "/pot", "/lid"]


def test_a_listing_that_scripts_draw_is_rendered(discover, serve):
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not on PATH")
    script = f"document.body.innerHTML = {json.dumps(listing('/pan', '/pot'))}"
    shop = serve({"/pans": f'<body><div id="app"></div><script>{script}</script></body>'})
    assert discover(shop, "/pans", "--render", "auto")[0] == ["/pan", "/pot"]


def test_wrong_usage(cascade):
    assert "not an http(s) URL" in cascade("discover", "file:///shop", status=2).stderr


def test_it_streams_into_crawl(serve, tmp_path):
    crawled = threading.Event()

    def routes(asked):
        if asked.path == "/p/1":
            crawled.set()
        if asked.path == "/second.xml":
            return urlset(shop.url, "/p/2") if crawled.wait(25) else None
        sitemaps = {"/sitemap.xml": index(shop.url, "/first.xml", "/second.xml")}
        return (sitemaps | {"/first.xml": urlset(shop.url, "/p/1")}).get(asked.path) or products(asked)

    shop, command = serve(routes), [sys.executable, "-m", "cascade_cli"]
    with subprocess.Popen([*command, "discover", shop.url, "--delay=0"], stdout=subprocess.PIPE) as finder:
        crawl = [*command, "crawl", "-", "--delay=0", "--workers=1"]
        records = subprocess.check_output(crawl, stdin=finder.stdout, cwd=tmp_path)
    assert sorted(json.loads(line)["price"] for line in records.splitlines()) == [1.5, 2.5]


def test_the_books_mirror(discover, serve):
    if not MIRROR.exists():
        pytest.skip("the corpus is not beside the project")
    with tarfile.open(MIRROR) as tar:
        files = {"/" + m.name.partition("/")[2]: tar.extractfile(m).read() for m in tar if m.isfile()}
    found, _ = discover(serve(files | {"/": files["/index.html"]}))
    assert len(set(found)) == len(found) == 60
    assert sum(path in files for path in found) == 59
