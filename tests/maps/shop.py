"""An invented bookshop with no embedded data, saved as files or served, and its map."""

import json

HOST = "quill.example"
BOOKS = [
    {"name": "The Salt Road", "price": "14.25", "stars": "Four", "sku": "QB48210", "author": "Ines Varga"},
    {"name": "Winter Bread", "price": "27.50", "stars": "Two", "sku": "QB48621", "author": "Tom Okafor"},
    {"name": "Small Engines", "price": "9.95", "stars": "Five", "sku": "QB48484", "author": "Mei Lund"},
    {"name": "Maps of Nowhere", "price": "18.40", "stars": "One", "sku": "QB48758", "author": "Ravi Dorn"},
]
PRICE = '<p class="price">£{price}</p>'
UNCLEAR = '<p class="price a">£99.00</p><p>or</p><p class="price b">£{price}</p>'
"""Two prices that nothing on the page tells apart."""


def book_page(number, price=PRICE, more="", head="", rows=""):
    book = BOOKS[number]
    tiles = "".join(
        f'<li class="tile"><a href="/books/{at}.html"><img src="/{at}.jpg">{other["name"]}</a>'
        f'<p class="stars {other["stars"]}"></p><p class="price">£{other["price"]}</p></li>'
        for at, other in enumerate(BOOKS)
        if at != number
    )
    return f"""<!doctype html><html lang="en-GB"><head><meta charset="utf-8"><title>{book["name"]} | Quill</title>
<link rel="canonical" href="https://{HOST}/books/{number}.html">{head.format(**book)}</head><body>
<header><a href="/">Quill</a> <a href="/basket">Basket</a> <span class="total">£0.00</span></header>
<ul class="breadcrumb"><li><a href="/">Home</a></li><li><a href="/s{number}/">Shelf {number}</a></li>
<li>{book["name"]}</li></ul>
<article><div class="book-main"><h1>{book["name"]}</h1><p class="lead">{book["author"]}</p>
{price.format(**book)}<p class="availability">In stock</p><p class="stars {book["stars"]}"></p>
<button>Add to basket</button>{more.format(**book)}</div>
<table class="specs">{rows}<tr><th>Item number</th><td>{book["sku"]}</td></tr>
<tr><th>Type</th><td>Books</td></tr><tr><th>Pages</th><td>{300 + number}</td></tr></table></article>
<section class="recommended"><h2>Readers also bought</h2><ul>{tiles}</ul></section></body></html>"""


def marked_up(price="{price}"):
    offer = f'{{{{"@type": "Offer", "price": "{price}", "priceCurrency": "GBP"}}}}'
    product = f'{{{{"@type": "Product", "name": "{{name}}", "offers": {offer}}}}}'
    return f'<script type="application/ld+json">{product}</script>'


def save(folder, numbers=(0, 1, 2), stem="book", **options):
    paths = [folder / f"{stem}{number}.html" for number in numbers]
    for number, path in zip(numbers, paths, strict=True):
        path.write_text(book_page(number, **options), encoding="utf-8")
    return paths


def map_path(folder, host=HOST):
    return folder / "maps" / f"{host}.json"


def write_map(folder, data):
    map_path(folder).parent.mkdir(exist_ok=True)
    map_path(folder).write_text(data if isinstance(data, str) else json.dumps(data), encoding="utf-8")


def templates(folder, host=HOST):
    return json.loads(map_path(folder, host).read_text(encoding="utf-8"))["templates"]


def crawl(cascade, paths, *flags):
    """Each page's record or reject, in the order given."""
    listed = "".join(f"{path}\n" for path in paths)
    done = cascade("crawl", "-", "--frozen", "--rejects", "r.jsonl", *flags, stdin=listed, status=None)
    rejects = paths[0].parent / "r.jsonl"
    lines = done.stdout + (rejects.read_text(encoding="utf-8") if rejects.exists() else "")
    found = {each["url"]: each for each in map(json.loads, lines.splitlines())}
    return [found[str(path)] for path in paths]
