"""Small invented shop pages, and what cascade makes of them."""

import json

from cascade_cli import extract
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis

NAME = "Marlow Enamel Milk Pan"
BUTTON = "<form><button>Add to basket</button></form>"
URL = "https://shop.example/milk-pan"


def json_ld(price=None, name=NAME, currency="USD", **more):
    product = {"@context": "https://schema.org", "@type": "Product", "name": name, **more}
    if price is not None:
        product["offers"] = {"@type": "Offer", "price": price, "priceCurrency": currency}
    return f'<script type="application/ld+json">{json.dumps(product)}</script>'


def tiles(count=4, button=""):
    card = (
        '<li><a href="/other-{0}"><img src="/{0}.jpg">Other Pot {0}</a><p class="price">${0}1.00</p>{1}</li>'
    )
    return f"<ul>{''.join(card.format(number, button) for number in range(1, count + 1))}</ul>"


def shop_page(main, *, head="", title=NAME, lang="en", top=""):
    """A whole page around its main content, with a shop's usual header and footer."""
    return f"""<!doctype html><html lang="{lang}"><head><meta charset="utf-8"><title>{title} |
        Fern</title>{head}
    </head><body><header><a href="/">Fern</a><nav><a href="/all">Shop</a> <a href="/login">Sign in</a></nav>
    {top}</header><main>{main}</main><footer><a href="/contact">Contact</a> © 2026
        Fern</footer></body></html>"""


def product_page(offer, *, below="", **options):
    return shop_page(f"<div><h1>{NAME}</h1>{offer}{BUTTON}</div>{below}", **options)


def page_of(html, url=URL):
    return Analysis(Document(url, html if isinstance(html, bytes) else html.encode(), final_url=url))


def outcome_of(html, url=URL, limits=()):
    least = {field: limit for field, _, limit in (each.rpartition("=") for each in limits)}
    return extract(
        html if isinstance(html, bytes) else html.encode(), url=url, min_confidence=least
    ).to_dict()


def told(record, fields):
    """Some fields of a record, named in one string."""
    return tuple(record[field] for field in fields.split())
