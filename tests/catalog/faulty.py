"""A generated shop with the faults that lose or falsify products. Product N costs N.50 EUR."""

import json
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.api.platform_replies import shopify_listed, store_product
from tests.fetch.markup import urlset
from tests.loopback import Reply

SIZES = {"shopify": 250, "woocommerce": 100, None: 12}
PAGERS = ("next", "numbers", "radio", "arrows", "cursor", "button", "stated", "none")
FAULTS = ("net", "stock", "short", "repeat", "error", "framed error", "deleted", "swapped", "down")
MENU = '<header><nav><a href="/category/pans">Pans</a><a href="/about">About</a></nav></header>'
CRASH = "<h1>Error establishing a database connection</h1>"


@dataclass
class Faulty:
    """The faults strike the API if there is one, else the listing, at page `at`. `times` is how often one strikes."""

    count: int = 60
    api: str | None = None
    pager: str = "next"
    states_total: bool = False
    sitemap: str | None = None
    """`fresh`, or `stale` for one that lacks the last fifth and names what is gone."""
    faults: tuple = ()
    at: int = 2
    times: int = 1000
    live: list = field(init=False)

    def __post_init__(self):
        self.live = list(range(1, self.count + 1))

    def stock(self, number):
        return "PreOrder" if "stock" in self.faults and number % 2 else "InStock"

    def __call__(self, asked):
        site, parts = f"http://{asked.headers['Host']}", urlsplit(asked.path)
        query = dict(parse_qsl(parts.query))
        page = int(query.get("p" if self.pager == "radio" and not self.api else "page", 1))
        if parts.path.startswith("/products/pan-"):
            return self.product(int(parts.path.rpartition("-")[2]))
        if parts.path == "/sitemap.xml" and self.sitemap:
            named = self.live if self.sitemap == "fresh" else [*self.live[: self.count * 4 // 5], 9001, 9002]
            return urlset(site, *(f"/products/pan-{n}" for n in named))
        if parts.path == {"shopify": "/products.json", "woocommerce": "/wp-json/wc/store/v1/products"}.get(
            self.api
        ):
            return self.struck(page, lambda page: self.bulk(site, page))
        if parts.path == "/category/pans":
            page = int(query["after"], 16) if "after" in query else int(query.get("p", page))
            return self.listing(page) if self.api else self.struck(page, self.listing)
        return f"{MENU}<main><h1>Welcome</h1></main>" if parts.path == "/" else None

    def struck(self, page, serve):
        if page == self.at and self.times:
            self.times -= 1
            if {"deleted", "swapped"} & set(self.faults) and self.live[0] == 1:
                self.live = self.live[3:] + [self.count + n for n in (1, 2, 3) if "swapped" in self.faults]
            if "down" in self.faults:
                return Reply("", 500)
            if "error" in self.faults:
                return CRASH
            if "framed error" in self.faults:
                return f"{MENU}<main><h1>Pans</h1><p>Sorry, an error occurred.</p></main>"
            if "repeat" in self.faults:
                return serve(page - 1)
        return serve(page)

    def on_page(self, page, size):
        numbers = self.live[size * (page - 1) : size * page]
        return [n for n in numbers if n != 5 or "short" not in self.faults]

    @property
    def sold(self):
        """A product that makes a page short is hidden from its shop."""
        return [n for n in self.live if n != 5 or "short" not in self.faults]

    def price(self, number, page):
        return f"{number}.00" if "net" in self.faults and page >= self.at else f"{number}.50"

    def product(self, number):
        offer = {
            "@type": "Offer",
            "price": f"{number}.50",
            "priceCurrency": "EUR",
            "availability": self.stock(number),
        }
        data = json.dumps({"@type": "Product", "name": f"Pan {number}", "offers": offer})
        button = "Add to cart" if self.stock(number) == "InStock" else "Pre-order"
        return (
            f'<title>Pan {number}</title><script type="application/ld+json">{data}</script>'
            f'<main><h1>Pan {number}</h1><p class="price">{number}.50 EUR</p><button>{button}</button></main>'
            if number in self.sold
            else None
        )

    def bulk(self, site, page):
        prices = {n: self.price(n, page) for n in self.on_page(page, SIZES[self.api])}
        if self.api == "shopify":
            return {"products": [shopify_listed(f"pan-{n}", price) for n, price in prices.items()]}
        found = [
            store_product(f"pan-{n}", price.replace(".", ""), permalink=f"{site}/products/pan-{n}")
            for n, price in prices.items()
        ]
        return Reply(found, headers={"X-WP-Total": len(self.sold)})

    def listing(self, page):
        tiles = "".join(
            f'<li><a href="/products/pan-{n}"><img src="/{n}.jpg"><h3>Pan {n}</h3></a>'
            f'<p class="price">{self.price(n, 0 if self.api else page)} EUR</p><p>In stock</p></li>'
            for n in self.on_page(page, SIZES[None])
        )
        total = f"<p>{len(self.sold)} products</p>" if self.states_total else ""
        return f"{MENU}<main><h1>Pans</h1>{total}<ul>{tiles}</ul>{self.paging(page)}</main>"

    def paging(self, page):
        last = -(-len(self.live) // SIZES[None])
        pages, goes_on = range(1, last + 1), page < last
        arrow = '<a class="arrow" href="?{}"><svg></svg></a>'.format
        return {
            "next": f'<a rel="next" href="?page={page + 1}">Next</a>' * goes_on,
            "numbers": "".join(f'<a href="?page={n}">{n}</a>' for n in pages),
            "radio": "".join(f'<input type="radio" name="p" value="{n}"><label>{n}</label>' for n in pages),
            "arrows": arrow(f"page={page - 1}") * (page > 1) + arrow(f"page={page + 1}") * goes_on,
            "cursor": arrow(f"before={page:x}") * (page > 1) + arrow(f"after={page + 1:x}") * goes_on,
            "button": "<button>Load more</button>" * goes_on,
            "stated": f"<p>Page {page} of {last}</p>",
            "none": "",
        }[self.pager]
