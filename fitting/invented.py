"""The tests' invented pages as labelled examples. They hold the faults that real pages show too rarely to fit on."""

from collections.abc import Iterator

from fitting.pages import Example
from tests.core.invented import URL, json_ld, product_page, shop_page, tiles
from tests.core.judge import test_gate, test_lookalikes, test_offers, test_price, test_terms

FOLDER = "invented"


def invented() -> Iterator[Example]:
    for name, (html, price) in _priced().items():
        yield Example(name, FOLDER, FOLDER, URL, html.encode(), truth={"price": [price] if price else []})
    for name, html in (test_gate.OTHERS | test_lookalikes.OTHERS).items():
        for url in (URL, "https://shop.example/products/x") if isinstance(html, str) else ():
            yield Example(name, FOLDER, FOLDER, url, html.encode(), is_product=False)
    yield Example("featured", FOLDER, FOLDER, *test_lookalikes.FEATURED_IN_A_CATEGORY, is_product=False)


def _priced() -> dict[str, tuple[str, str | None]]:
    pages: dict[str, tuple[str, str | None]] = {}
    for name, decoy in test_price.DECOYS.items():
        pages[f"{name} alone"] = product_page(decoy), None
        for side, offer in (("before", decoy + test_price.PRICE), ("after", test_price.PRICE + decoy)):
            pages[f"{name} {side}"] = product_page(offer), "24.50"
            pages[f"{name} {side}, renamed"] = test_price.renamed(product_page(offer)), "24.50"
    for name, offer in (test_offers.SALES | test_price.PLATFORMS).items():
        for stated in ("", "31.00"):
            head = json_ld(stated, currency=None) if stated else ""
            pages[f"{name} {stated}"] = product_page(offer, head=head, below=tiles()), "24.50"
    pages |= {name: (shop_page(main), "24.50") for name, main in test_offers.OFFERS.items()}
    pages |= {name: (html, "24.50") for name, html in test_lookalikes.PRODUCTS.items()}
    pages |= {offer: (product_page(offer), str(price)) for offer, price in test_price.WRITTEN}
    pages |= {html: (html, "24.50") for html in test_price.TINY_PAGES}
    pages |= {html: (html, None) for html in test_gate.UNPRICED}
    pages |= {name: (html, "24.50") for name, html in test_terms.ON_OFFER.items()}
    pages |= {name: (html, None) for name, html in test_terms.NOT_ON_OFFER.items()}
    pages["twins"] = product_page(test_price.TWINS, head=json_ld("31.00")), "24.50"
    return pages
