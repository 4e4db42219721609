"""An invented shop whose pages share a layout, and ways to alter one."""

import json
import re

MENU = "".join(f'<li><a href="/c/{number}">Shelf {number}</a></li>' for number in range(20))
WORDS = ["Enamel", "Copper", "Walnut", "Linen", "Slate", "Willow", "Birch"]
THINGS = ["Pan", "Jug", "Tray", "Apron", "Ladle"]


def url_of(number, host="fernhollow.example"):
    return f"https://{host}/products/{name_of(number).lower().replace(' ', '-')}"


def name_of(number):
    return f"{WORDS[number % 7]} {THINGS[number % 5]} {100 + number}"


def price_of(number):
    return f"{20 + number % 60}.{(number * 37) % 90 + 10}"


def page(number, *, data="json-ld", on_sale=False, sold_out=False, host="fernhollow.example"):
    name, price, url = name_of(number), price_of(number), url_of(number, host)
    stock = "https://schema.org/" + ("OutOfStock" if sold_out else "InStock")
    offer = {"@type": "Offer", "price": price, "priceCurrency": "GBP", "availability": stock}
    product = {"@type": "Product", "name": name, "sku": f"FH-{number}", "offers": offer}
    script = f'<script type="application/ld+json">{json.dumps(product)}</script>' if data == "json-ld" else ""
    microdata = (
        f'<div itemprop="offers" itemscope itemtype="https://schema.org/Offer">'
        f'<meta itemprop="price" content="{price}">'
        f'<meta itemprop="priceCurrency" content="GBP"><link itemprop="availability" href="{stock}"></div>'
    )
    former = f'<del class="was">£{float(price) + 15:.2f}</del> ' if on_sale else ""
    button = (
        '<button class="buy" disabled>Sold out</button>'
        if sold_out
        else '<button class="buy">Add to basket</button>'
    )
    tiles = "".join(
        f'<li class="card"><a href="{url_of(other, host)}"><img src="/i/{other}.jpg"> {name_of(other)}</a>'
        f'<span class="cost">£{price_of(other)}</span></li>'
        for other in range(number + 1, number + 3 + number % 3)
    )
    return f"""<!DOCTYPE html><html lang="en-GB"><head><title>{name} | Fernhollow</title>
<link rel="canonical" href="{url}">{script}</head><body><nav><ul>{MENU}</ul></nav><main>
<div class="product"{' itemscope itemtype="https://schema.org/Product"' if data == "microdata" else ""}>
<h1{' itemprop="name"' if data == "microdata" else ""}>{name}</h1>{microdata if data == "microdata" else ""}
<div class="offer"><p class="price">{former}<span class="now">£{price}</span></p></div>
<p class="stock">{"Out of stock" if sold_out else f"{number % 9 + 2} in stock"}</p>
<form action="/cart">{button}</form><p>SKU: FH-{number}</p>
<div class="description"><p>The {name} is made by hand in small batches, and lasts for many years.</p></div></div>
<section class="related"><h2>You may also like</h2><ul>{tiles}</ul></section></main></body></html>"""


def _swap(pattern, replacement):
    return lambda html: re.sub(pattern, replacement, html, count=1, flags=re.DOTALL)


NOW, OFFER = r'(<span class="now">.*?</span>)', r'(<div class="offer">.*?</div>)'
ALTERATIONS = {
    "struck": _swap(NOW, r"<s>\1</s>"),
    "struck by its style": _swap('class="now"', 'class="now" style="text-decoration: line-through"'),
    "struck by a style sheet": _swap(
        "</head>", "<style>.now { text-decoration: line-through }</style></head>"
    ),
    "struck from further out": _swap(OFFER, r"<del>\1</del>"),
    "hidden": _swap('class="offer"', 'class="offer" hidden'),
    "hidden by a class": _swap('class="price"', 'class="price d-none"'),
    "all hidden": _swap('class="product"', 'class="product" style="display: none"'),
    "removed": _swap(NOW, ""),
    "moved": _swap(OFFER + "(.*)</main>", r"\2</main><footer>\1</footer>"),
    "per month": _swap(NOW, r"\1 per month"),
    "per month, set apart": _swap(OFFER, r"\1<small>/month</small>"),
    "for members": _swap(NOW, r"<b>Member price</b> \1"),
    "a deposit": _swap(NOW, r"Deposit: \1"),
    "before tax": _swap(NOW, r"\1 excl. VAT"),
    "called former": _swap('class="now"', 'class="old-price"'),
    "undercut": _swap(NOW, r'\1 <span class="now">£18.25</span>'),
    "another price": _swap(r'class="now">£\d+', 'class="now">£19'),
    "another sign": _swap('class="now">£', 'class="now">€'),
    "zero": _swap(r'class="now">£[\d.]+', 'class="now">£0.00'),
    "a sold-out notice": _swap("</h1>", '</h1><p class="notice">Sold out</p>'),
    "sold out": _swap(r"\d+ in stock", "Out of stock"),
    "none in stock": _swap(r"\d+ in stock", "0 in stock"),
    "a dead button": _swap('class="buy">Add to basket', 'class="buy" disabled>Sold out'),
    "no button": _swap("<form.*?</form>", ""),
    "another product's canonical link": _swap(
        r'(rel="canonical" href="https://[^/]+)[^"]*', r"\1/products/oak-stool-977"
    ),
    "a wall": _swap(
        "<body>.*", "<body><h1>Just a moment...</h1><p>Checking your browser before accessing.</p>"
    ),
    "missing": _swap("<h1(.*?)>.*?</h1>", r"<h1\1>Page not found</h1>"),
    "a stale price in the data": _swap(r'("price": "|itemprop="price" content=")\d+', r"\g<1>99"),
    "new state with another price": _swap(
        "(<h1.*?>)(.*?)(</h1>.*)</body>",
        r'\1\2\3<script>window.STATE = {"product": {"name": "\2", "price": 7.5, "currency": "GBP"}}</script></body>',
    ),
    "stale stock in the data": _swap("InStock", "OutOfStock"),
    "another currency in the data": _swap("GBP", "EUR"),
    "data that ran out": _swap('"price":', '"priceValidUntil": "2001-01-01", "price":'),
    "a badge in the name": _swap("(<h1.*?>)", r"\1NEW! "),
    "a second heading": _swap("<main>", "<main><h1>Kitchen</h1>"),
}
