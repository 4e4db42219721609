"""An invented shop whose pan N costs N.50, with listings and, on request, a platform's API and a sitemap."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.api.platform_replies import shopify_listed, store_product
from tests.crawl.shop import product_page
from tests.fetch.markup import urlset
from tests.loopback import Reply

PER_PAGE = 10


def tile(number, price=None, folder="/products"):
    link = f'<a href="{folder}/pan-{number}">'
    shown = f"{number}.50 EUR" if price is None else price
    return f'<li>{link}<img src="/{number}.jpg"></a><h3>{link}Pan {number}</a></h3><p class="price">{shown}</p></li>'


def grid(*tiles):
    return f"<main><h1>Pans</h1><ul>{''.join(tiles)}</ul></main>"


@dataclass
class Pans:
    """The routes. `tiles` and `api_prices` replace what those sources show of some pans; `routes`, whole paths."""

    count: int = 25
    api: str | None = None
    sitemap: int = 0
    stated: int | None = None
    tiles: dict = field(default_factory=dict)
    api_prices: dict = field(default_factory=dict)
    routes: dict = field(default_factory=dict)

    def __call__(self, asked):
        site, parts = f"http://{asked.headers['Host']}", urlsplit(asked.path)
        query = dict(parse_qsl(parts.query))
        if asked.path in self.routes:
            return self.routes[asked.path]
        if parts.path.startswith("/products/pan-"):
            return product_page(int(parts.path.rpartition("-")[2]))
        page = int(query.get("page", 1))
        pages = {
            "/": lambda: '<nav><a href="/category/pans">Pans</a></nav><h1>Welcome</h1>',
            "/category/pans": lambda: self.listing(page),
            "/sitemap.xml": lambda: self.mapped(site) if self.sitemap else None,
            {"shopify": "/products.json", "woocommerce": "/wp-json/wc/store/v1/products"}.get(
                self.api
            ): lambda: self.bulk(site, page),
        }
        return pages.get(parts.path, lambda: None)()

    def page_of(self, page, size):
        return range(1, self.count + 1)[size * (page - 1) : size * page]

    def listing(self, page):
        numbers, last = self.page_of(page, PER_PAGE), -(-self.count // PER_PAGE)
        pager = "".join(f'<a href="?page={number}">{number}</a>' for number in range(1, last + 1))
        total = f"<p>{self.stated} products</p>" if self.stated else ""
        return total + grid(*(tile(number, self.tiles.get(number)) for number in numbers)) + pager

    def mapped(self, site):
        return urlset(site, "/", *(f"/products/pan-{number}" for number in range(1, self.sitemap + 1)))

    def bulk(self, site, page):
        size = 250 if self.api == "shopify" else 100
        prices = {n: self.api_prices.get(n, (f"{n}.50",)) for n in self.page_of(page, size)}
        if self.api == "shopify":
            return {"products": [shopify_listed(f"pan-{n}", *amounts) for n, amounts in prices.items()]}
        found = [
            store_product(
                f"pan-{n}",
                *(amount.replace(".", "") for amount in amounts),
                permalink=f"{site}/products/pan-{n}",
            )
            for n, amounts in prices.items()
        ]
        return Reply(found, headers={"X-WP-Total": self.stated or self.count})


@dataclass
class Result:
    records: list
    rejects: list
    said: str
    is_complete: bool | None = None

    @property
    def prices(self):
        """By the pan's number. None may come twice."""
        prices = {int(record["url"].rpartition("-")[2]): record["price"] for record in self.records}
        assert len(prices) == len(self.records)
        return prices

    @property
    def sources(self):
        return {record["source"] for record in self.records}


def right(count):
    return {number: number + 0.5 for number in range(1, count + 1)}


def pages_read(shop):
    return [int(path.rpartition("-")[2]) for path in shop.paths if "/pan-" in path]
