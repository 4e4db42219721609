"""Which pages become records, and what the others are called."""

import pytest

from cascade_cli.core.pipeline import read_page
from tests.core.invented import BUTTON, NAME, json_ld, outcome_of, page_of, product_page, shop_page, tiles

PROSE = (
    "<p>We cooked with it every morning for a month, and wrote down what we liked and what we did not.</p>"
    * 12
)

WALLS = {
    "cloudflare": "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>",
    "cloudflare block": "<title>Attention Required!</title><h1>Sorry, you have been blocked</h1>",
    "datadome": '<title>shop.example</title><iframe src="https://geo.captcha-delivery.com/captcha/?x"></iframe>',
    "kasada": "<script>window.KPSDK={};KPSDK.now=Date.now</script><script src='/a/b/ips.js'></script>",
    "imperva": '<script src="/_Incapsula_Resource?SWJIYLWA=1"></script>',
    "akamai": "<title>Access Denied</title><h1>Access Denied</h1>You don't have permission to access this.",
    "f5": "<title>Request Rejected</title>The requested URL was rejected. Your support ID is: 1",
    "unknown vendor": "<h1>One moment</h1><p>Please confirm that you’re not a robot.</p>",
    "a ban": "<h1>Fern</h1><p>Your IP address has been banned.</p>",
    "a puzzle": "<h1>Fern</h1><p>Slide to verify.</p>",
    "another country": "<h1>Sorry</h1><p>This shop is unavailable in your region.</p>",
    "german": "<h1>Sicherheitsüberprüfung</h1><p>Bitte bestätigen Sie, dass Sie kein Roboter sind.</p>",
    "in the shop's frame": shop_page("<h1>Pardon Our Interruption</h1>" + PROSE * 3, title="Fern"),
    "queue": "<title>Fern</title><h1>You are now in line</h1><p>Your estimated wait time is 4 minutes.</p>",
    "consent": "<h1>Before you continue</h1><p>We use cookies and data.</p><button>Accept all</button>",
    "pay or consent": "<h1>Fern</h1><p>We use cookies.</p><button>Accept all</button>"
    "<p>Or pay €2.99 a month</p>",
    "consent or a price": "<h1>We value your privacy</h1><p>Without adverts <b class=price>€2.99</b></p>",
    "a challenge beside an amount": "<h1>Verify you are human</h1><p class=price>£7.77</p>",
    "age": "<h1>Age verification</h1><p>Enter your date of birth.</p><button>Enter</button>",
    "sign-in": shop_page(
        "<h1>Sign in</h1><form><input name=email><input type=password></form>", title="Account"
    ),
    "shop password": "<title>Fern</title><h2>Be the first to know</h2><form><input type=password></form>",
}


@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_is_blocked(wall):
    assert outcome_of(WALLS[wall], "https://shop.example/products/milk-pan", ["0"]).get("status") == "blocked"


OTHERS = {
    "category": shop_page(f"<h1>Pans</h1>{tiles(8)}", title="Pans"),
    "category with buttons": shop_page(f"<h1>Pans</h1>{tiles(8, BUTTON)}", title="Pans"),
    "category of two": shop_page(f"<h1>Pans</h1>{tiles(2, BUTTON)}", title="Pans"),
    "category with a price filter": shop_page(
        f"<h1>Pans</h1><div><p>Price</p><p class=price>$10.00</p><p class=price>$90.00</p></div>"
        f"<p>Sort by</p>{tiles(8)}",
        title="Pans",
    ),
    "category with counted filters": shop_page(
        "<h1>Pans</h1><p>In stock</p><a href='?pre'>Pre-order (15)</a><p class=price>$50 to $75</p>"
        + "".join(f"<p>Maker {letter} (3)</p>" for letter in "abcdefghijkl"),
        title="Pans",
    ),
    "category with a featured product": shop_page(
        f"<div>Pans</div><div><p>Copper Pot</p><p class=price>$19.00</p></div>{tiles(14)}", title="Pans"
    ),
    "category with a from-price": shop_page(
        f"<h1>Pans</h1><p>From $11.00</p><p>Sort by</p>{tiles(8)}", title="Pans"
    ),
    "category marked up as a product": shop_page(
        f"<h1>Pans</h1>{tiles(8)}", title="Pans", head=json_ld("11", "Pans")
    ),
    "category with markup on its tiles": shop_page(
        f"<h1>Pans</h1>{tiles(3)}",
        title="Pans",
        head="".join(json_ld(f"{n}1", f"Other Pot {n}") for n in (1, 2, 3)),
    ),
    "article": shop_page(
        f"<h1>How to season a pan</h1>{PROSE}<p>A good one costs about $30 new.</p>", title="How to"
    ),
    "review": shop_page(
        f"<h1>{NAME} review</h1><p>By Ada Fern</p><time>1 May</time><p class=price>$24.50</p>"
        f"<a href='https://other.example/x'>Buy now</a>{PROSE}",
        head='<meta property="og:type" content="article">' + json_ld("24.50"),
        title=f"{NAME} review",
    ),
    "review with no date": shop_page(
        f"<h1>{NAME} review</h1><p class=price>$24.50</p>{PROSE}", head=json_ld("24.50")
    ),
    "category marked up with its lowest price": shop_page(
        f"<h1>Pans</h1><p>From $11.00</p><p>Sort by</p>{tiles(8)}", title="Pans", head=json_ld("11", "Pans")
    ),
    "news of a deal": shop_page(
        f"<h1>{NAME} is cheap today</h1><p class=price>$24.50</p><a href='https://other.example/x'>Buy now</a>",
        head=json_ld("24.50") + '<script type="application/ld+json">{"@type": "NewsArticle"}</script>',
    ),
    "plans": shop_page(
        "<h1>Pricing</h1>"
        + "".join(
            f"<div><h3>Plan {n}</h3><p class=price>${n}9</p><p>per month</p><button>Buy now</button></div>"
            for n in (1, 2)
        ),
        title="Pricing",
    ),
    "soft 404": shop_page(f"<h1>Sorry, we can’t find that page</h1>{tiles(4, BUTTON)}", title="Fern"),
    "soft 404 in French": shop_page("<h1>Page introuvable</h1><p>Livraison 4,90 €</p>", title="Erreur"),
    "basket": shop_page(
        "<h1>Your basket</h1><p>Pan</p><p class=price>$24.50</p><p>Subtotal $24.50</p>", title="Basket"
    ),
    "a basket with a saved item": shop_page(
        f"<h1>Cart (0 items)</h1><h2>Saved for later</h2><p>{NAME}</p><p class=price>$24.50</p>",
        head=json_ld("24.50"),
        title="Your cart",
    ),
    "a programming manual": shop_page(
        "<h1>Feed format</h1><h2>Specification</h2><p>SKU: 12345</p><pre>price: $9.99</pre><pre>$1 $2</pre>",
        title="Feed format",
    ),
    "about": shop_page(f"<h1>About us</h1>{PROSE}", title="About us"),
    "pdf": b"%PDF-1.7 <h1>Pan</h1><p>$24.50</p>",
    "json": '{"error": "none"}',
    "nothing": "",
}


@pytest.mark.parametrize("kind", OTHERS)
@pytest.mark.parametrize("url", ["https://shop.example/x", "https://shop.example/products/x"])
def test_other_pages_are_no_products(kind, url):
    assert outcome_of(OTHERS[kind], url, ["0"]).get("status") == "not_product"


@pytest.mark.parametrize(
    ("html", "is_shell"),
    [
        ('<title>Fern</title><div id="root"></div><script src="/app.js"></script>', True),
        (shop_page('<div id="app">Loading…</div><script src="/app.js"></script>'), True),
        (shop_page(f'<h1>{NAME}</h1><p class="price"></p><script src="/app.js"></script>'), True),
        ('<noscript>Please enable JavaScript.</noscript><script src="/app.js"></script>', True),
        ('<html><body><script src="/app.js"></script></body></html><p></p>', True),
        ('<title>Not found</title><script src="/app.js"></script>', False),
        (shop_page(f'<h1>About us</h1>{PROSE}<script src="/app.js"></script>'), False),
    ],
)
def test_a_shell_is_marked_for_the_browser(html, is_shell):
    refusal = read_page(page_of(html, "https://shop.example/p/1")).refusal
    assert (refusal.status, refusal.shell) == ("not_product", is_shell)


@pytest.mark.parametrize(
    "name", ["Access Denied Board Game", "404 Not Found Mug", "Log In Sticker", "Review Pad"]
)
def test_a_product_may_have_any_name(name):
    main = f'<h1>{name}</h1><p class="price">$9.00</p>{BUTTON}<div class="g-recaptcha">I am not a robot</div>'
    assert outcome_of(shop_page(main, title=name)).get("name") == name


UNPRICED = [
    shop_page(f"<h1>{NAME}</h1><p>Currently unavailable.</p>{PROSE}"),
    shop_page(f"<h1>{NAME}</h1><p class=price></p><p>SKU: FH-2041</p><h2>Related products</h2>{tiles()}"),
    product_page("<p>Sign in to see prices</p><form><input type=password></form>", head=json_ld()),
    shop_page(f"<h1>{NAME}</h1><p>Out of stock</p><h2>You may also like</h2>{tiles()}"),
    shop_page(f"<h1>{NAME}</h1><p>Price on request</p><p>SKU: FH-2041</p>"),
    shop_page(f"<h1>{NAME}</h1>{PROSE}", head=json_ld()),
    shop_page(f"<h1>{NAME}</h1>{PROSE}<a href='/dealers'>Where to buy</a><h2>Specifications</h2>"),
]


@pytest.mark.parametrize("html", UNPRICED)
def test_a_product_with_no_price_is_a_record(html):
    record = outcome_of(html)
    assert (record.get("name"), record.get("price")) == (NAME, None), record.get("reason")


@pytest.mark.parametrize("url", ["https://shop.example/", "https://shop.example/en-gb/"])
def test_a_home_page_is_no_product_but_a_product_may_stand_at_its_address(url):
    featured = f"<h1>Pans for life</h1><div><h2>{NAME}</h2><p class=price>$24.50</p>{BUTTON}</div>{tiles()}"
    assert (
        outcome_of(shop_page(featured, title="Pan Barn - Pans for life"), url).get("status") == "not_product"
    )
    assert outcome_of(product_page("<p class=price>$24.50</p>", below=tiles()), url).get("price") == 24.5
    no_button = shop_page(f"<h1>{NAME}</h1><p class=price>$24.50</p><p>In stock</p><h2>Related</h2>{tiles()}")
    assert outcome_of(no_button, url).get("price") == 24.5


def test_a_search_with_one_result_is_no_product_but_a_product_may_keep_the_query():
    url, offer = "https://shop.example/?s=pan", "<p class=price>$24.50</p>"
    found = shop_page(f"<h2>{NAME}</h2>{offer}{BUTTON}", title="Search results", head=json_ld("24.50"))
    assert outcome_of(found, url).get("status") == "not_product"
    assert outcome_of(product_page(offer), url).get("price") == 24.5


def test_a_table_of_sizes_with_a_button_in_each_row_is_not_lost():
    row = "<tr><td>P-{0}</td><td>{0} L</td><td>£2{0}.00</td><td><button>Add to basket</button></td></tr>"
    table = f"<table>{''.join(map(row.format, range(1, 9)))}</table>"
    assert outcome_of(shop_page(f"<h1>{NAME}</h1>{table}")).get("status") in (None, "review")


@pytest.mark.parametrize("name", ["Shopping Bag", "Basket", "Home"])
def test_a_product_that_is_named_as_another_page_is_not_lost(name):
    html = shop_page(f'<h1>{name}</h1><p class="price">$24.50</p>{BUTTON}', title=name)
    assert outcome_of(html, "https://shop.example/item-991.html").get("status") in (None, "review")
