"""Requests, CPU and memory of `catalog`, beside `discover | crawl` on the same shop.

    python benchmarks/catalog.py [--products 50000] [--crawled 2000]
    python benchmarks/catalog.py --shop URL --log FILE

The first form generates a shop, once with WooCommerce's API and once with listings alone, at a tenth of the size too.
Of its products only the first `--crawled` are crawled, since each costs the same. The second form takes a running
shop, which writes a line to FILE for each request. CPU is counted less that of a run on one product.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from shops import CRAWL, Cost, cost_of, lines_in

CASCADE = [sys.executable, "-m", "cascade_cli"]
TILES, IN_A_CATEGORY, IN_A_SITEMAP = 24, 2400, 2000
WORDS = "Pressed from one sheet of steel, enamelled twice and fired by the river, it pours without a drip. "
# A small page as shops go: about 50 KB and 1,000 elements, nearly all of it the frame.
MENU = "".join(
    f'<li class="menu-item"><a class="menu-link" href="/pages/guide-{n}"><span>Guide {n}</span></a></li>'
    for n in range(300)
)
STYLE = "<style>" + "".join(f".rule-{n}{{margin:{n}px;color:#123456}}" for n in range(600)) + "</style>"


def price(number: int) -> str:
    return f"{5 + number * 37 % 400}.{number % 4 * 25:02}"


def framed(title: str, content: str, head: str = "") -> str:
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title>{STYLE}{head}</head><body>'
        f"<header><nav><ul>{MENU}</ul></nav></header><main><h1>{title}</h1>{content}</main>"
        f"<footer><p>{WORDS}</p></footer></body></html>"
    )


def offer(number: int) -> str:
    former = f"<del>£{500 + number % 90}.00</del> " if number % 5 == 0 else ""
    return f'<p class="price">{former}<span>£{price(number)}</span></p><button>Add to cart</button>'


def tiles(numbers: range) -> str:
    cards = (
        f'<li class="product"><a href="/product/pan-{n}/"><img src="/images/{n}.jpg" alt="Pan {n}">'
        f"<h2>Pan {n}</h2></a>{offer(n)}</li>"
        for n in numbers
    )
    return f'<ul class="products">{"".join(cards)}</ul>'


class Shop:
    def __init__(self, site: str, count: int, has_api: bool) -> None:
        self.site, self.numbers, self.has_api = site, range(count), has_api

    def body(self, path: str, page: int) -> str | None:
        kind, _, name = path.strip("/").partition("/")
        number = int(name.rpartition("-")[2]) if name[-1:].isdecimal() else 0
        pages: dict[str, Callable[[], str | None]] = {
            "": self.home,
            "robots.txt": lambda: f"Sitemap: {self.site}/sitemap.xml",
            "sitemap.xml": self.index,
            "sitemaps": lambda: self.sitemap(number),
            "product": lambda: self.product(number),
            "category": lambda: self.category(number, page),
            "wp-json": lambda: self.api(page) if self.has_api else None,
        }
        return pages[kind]() if kind in pages else None

    def home(self) -> str:
        categories = range(len(self.numbers[::IN_A_CATEGORY]))
        return framed("Pans", "".join(f'<a href="/category/pans-{n}/">Pans {n}</a>' for n in categories))

    def index(self) -> str:
        files = range(len(self.numbers[::IN_A_SITEMAP]))
        entries = "".join(f"<sitemap><loc>{self.site}/sitemaps/products-{n}</loc></sitemap>" for n in files)
        return f"<sitemapindex>{entries}</sitemapindex>"

    def sitemap(self, number: int) -> str:
        numbers = self.numbers[number * IN_A_SITEMAP :][:IN_A_SITEMAP]
        return f"<urlset>{''.join(f'<url><loc>{self.site}/product/pan-{n}/</loc></url>' for n in numbers)}</urlset>"

    def category(self, number: int, page: int) -> str:
        numbers = self.numbers[number * IN_A_CATEGORY :][:IN_A_CATEGORY]
        onward = f'<a rel="next" href="?page={page + 1}">Next</a>' if page * TILES < len(numbers) else ""
        return framed(
            "Pans", f"<p>{len(numbers)} products</p>{tiles(numbers[(page - 1) * TILES :][:TILES])}{onward}"
        )

    def product(self, number: int) -> str:
        offers = {"@type": "Offer", "price": price(number), "priceCurrency": "GBP", "availability": "InStock"}
        data = json.dumps(
            {"@type": "Product", "name": f"Pan {number}", "sku": f"P{number}", "offers": offers}
        )
        related = f"<section><h2>Related products</h2>{tiles(self.numbers[number + 1 :][:4])}</section>"
        head = f'<script type="application/ld+json">{data}</script>'
        return framed(f"Pan {number}", f"{offer(number)}<p>{WORDS * 3}</p>{related}", head)

    def api(self, page: int) -> str:
        return json.dumps([self.api_product(n) for n in self.numbers[(page - 1) * 100 :][:100]])

    def api_product(self, number: int) -> dict[str, object]:
        cents = price(number).replace(".", "")
        regular = f"{500 + number % 90}00" if number % 5 == 0 else cents
        return {
            **{"id": number + 1, "name": f"Pan {number}", "sku": f"P{number}", "type": "simple"},
            **{"permalink": f"{self.site}/product/pan-{number}/", "description": f"<p>{WORDS * 3}</p>"},
            **{
                "images": [{"src": f"{self.site}/images/{number}.jpg"}],
                "is_in_stock": True,
                "is_purchasable": True,
            },
            "prices": {
                "price": cents,
                "regular_price": regular,
                "currency_code": "GBP",
                "currency_minor_unit": 2,
            },
        }


@contextmanager
def generated(count: int, has_api: bool) -> Iterator[tuple[str, Callable[[], int]]]:
    """The shop's address, and a function that gives the requests served so far."""
    served = multiprocessing.Value("q", 0)

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            with served.get_lock():
                served.value += 1
            parts = urlsplit(self.path)
            text = shop.body(parts.path, int(dict(parse_qsl(parts.query)).get("page", 1)))
            body = (text or "").encode()
            self.send_response(404 if text is None else 200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-WP-Total", str(count))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        shop = Shop(f"http://127.0.0.1:{server.server_port}", count, has_api)
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        process.start()
        try:
            yield shop.site, lambda: served.value
        finally:
            process.kill()


def show(name: str, products: int, requests: int, cpu_ms: float, cost: Cost) -> None:
    print(f"{name:<18} {products:>6,} products {requests:>6,} requests {cpu_ms:6.2f} ms each", end=" ")
    print(
        f"{cost.cpu_seconds:5.1f} s in all {cost.peak_mb:4.0f} MB {products / requests:5.1f} a request",
        flush=True,
    )


def catalog(name: str, url: str, served: Callable[[], int], folder: Path) -> tuple[int, float]:
    """Its requests, and its CPU for a product in ms."""
    command = [*CASCADE, "catalog", url, "--delay", "0", "-q", "-o", "out.jsonl"]
    start_up, before = cost_of([*command, "--limit", "1"], folder), served()
    cost, products = cost_of(command, folder), lines_in(folder / "out.jsonl")
    cpu_ms = 1000 * (cost.cpu_seconds - start_up.cpu_seconds) / products
    show(name, products, served() - before, cpu_ms, cost)
    return served() - before, cpu_ms


def crawl(url: str, served: Callable[[], int], folder: Path, most: int) -> tuple[int, float]:
    """As `catalog`, for every product, though only the first `most` are crawled."""
    before = served()
    urls = subprocess.check_output([*CASCADE, "discover", url, "--delay", "0", "-q"], text=True).splitlines(
        True
    )
    command = [*CRAWL, "urls.txt", "-o", "out.jsonl"]
    (folder / "urls.txt").write_text("".join(urls[:most]))
    cost, requests = cost_of(command, folder), served() - before + len(urls[most:])
    (folder / "urls.txt").write_text(urls[0])
    cpu_ms = 1000 * (cost.cpu_seconds - cost_of(command, folder).cpu_seconds) / len(urls[:most])
    show("discover | crawl", len(urls), requests, cpu_ms, cost)
    return requests, cpu_ms


def compare(ours: tuple[int, float], crawled: tuple[int, float]) -> None:
    print(f"  {crawled[0] / ours[0]:.0f} times fewer requests, {ours[1] / crawled[1]:.2f} times the CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--products", type=int, default=50_000)
    parser.add_argument("--crawled", type=int, default=2000)
    parser.add_argument("--shop", metavar="URL")
    parser.add_argument("--log", type=Path, metavar="FILE")
    args = parser.parse_args()
    if bool(args.shop) != bool(args.log):
        parser.error("--shop and --log go together")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if args.shop:
            shop = args.shop, lambda: lines_in(args.log), folder
            crawled = crawl(*shop, args.crawled)
            return compare(catalog("catalog", *shop), crawled)
        with generated(args.products, has_api=False) as running:
            crawled = crawl(*running, folder, args.crawled)
        for name, has_api in (("catalog, API", True), ("catalog, listings", False)):
            for count in (args.products // 10, args.products):
                with generated(count, has_api) as running:
                    ours = catalog(name, *running, folder)
            compare(ours, crawled)
    return None


if __name__ == "__main__":
    main()
