"""Oscar: a parent product links to those of its children that can be bought, and prices none of them."""

import re
from decimal import Decimal
from urllib.parse import urlsplit

from cascade_cli.core.offers import Offer
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.platforms.state import classed
from cascade_cli.core.record import Variant
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View

_PRODUCT = re.compile(r"(.*/)[\w%-]*_\d+/")


def page_offer(page: Page, view: View) -> Offer | None:
    own = _PRODUCT.fullmatch(urlsplit(page.url or "").path) if b"product_main" in page.source else None
    main = next(iter(classed(page.root, "product_main")), None) if own else None
    if not own or main is None:
        return None
    is_free = any(pattern("price_free").fullmatch(text_of(node)) for node in classed(main, "price_color")[:1])
    children = _children(page, main, own[1])
    if not is_free and not children:
        return None
    return Offer(variants=children, selected=Variant(price=Decimal(0)) if is_free else None, source="visible")


def _children(page: Page, main: Element, folder: str) -> tuple[Variant, ...]:
    """A parent has no basket form, and its children, unlike recommendations, have no tiles."""
    if classed(main, "add-to-basket") or classed(main, "product_pod"):
        return ()
    found = {page.absolute(link.get("href", "")) or "": text_of(link) for link in main.iter("a")}
    return tuple(
        Variant(options={"Variant": title}, url=url)
        for url, title in found.items()
        if title
        and url != page.url
        and (child := _PRODUCT.fullmatch(urlsplit(url).path))
        and child[1] == folder
    )
