"""Signs of a page that presents many products: a category, a search or a home page."""

import re
from itertools import islice, pairwise

from cascade_cli.core.claims import Doubt
from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.page import Element
from cascade_cli.core.values.names import UNLIKE, letters, likeness
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, Region
from cascade_cli.core.view.marks import FAR
from cascade_cli.core.view.title import is_shop_name

MANY_TILES = 4
_BARE_PRICE = re.compile(r"\d[\d.,\s]{2,12}")
_COUNT = re.compile(r"\(\d{1,5}\)$")


def is_a_search(facts: PageFacts) -> object:
    """A lone result has a price, a button and markup. Links from a search keep its query, so it takes both."""
    if not facts.address.is_search:
        return False
    if pattern("page_missing", "page_search").search(facts.headline):
        return True
    heading = facts.view.next_heading
    if heading is None or not heading or not facts.sells_under_another_heading:
        return False
    around = facts.view.runs.path(facts.view.runs.holder(heading.start))[-3:]
    is_a_result = any(node.tag == "a" and facts.view.leads_away(node) for node in around)
    return is_a_result or "search" in facts.address.path or _is_the_query(facts)


def _is_the_query(facts: PageFacts) -> bool:
    return not facts.has_product_data and any(
        letters(value) == letters(facts.name) for _, value in facts.address.query
    )


def is_a_home_page(facts: PageFacts) -> bool:
    """Home pages feature products. But a shop may sell only one, and a user may give only the host."""
    view, page, name = facts.view, facts.view.page, facts.choices.get("name")
    if not (page.url and name and facts.address.is_home) or "product" in page.meta.get("og:type", ""):
        return False
    if is_shop_name(page, facts.name) or pattern("page_welcome").match(facts.name):
        return not (facts.is_for_sale and facts.has_product_data)
    if likeness(facts.name, page.title) >= UNLIKE and not name.rivals:
        # A home page's title opens with the shop; a product's with the product, or its page gives a code.
        opens = page.title.casefold().startswith(facts.name[:15].casefold())
        if opens or facts.has_product_data or facts.shows("sku") or not facts.sells_under_another_heading:
            return False
    elif facts.is_for_sale and view.title in page.tagged("h1") and not facts.sells_under_another_heading:
        return False
    return len({tag.value for tag in view.tags if tag.has(Mark.IN_TILE, Mark.IN_STRIP)}) > 2


def lists_products(facts: PageFacts) -> bool:
    """Below a product's title come its own price and details; below a category's, the tiles."""
    if len(facts.tiles) < MANY_TILES or facts.tiles[0].has(Mark.IN_STRIP):
        return False
    if has_listing_controls(facts):
        return not facts.has_confirmed_price or is_priced_from_its_tiles(facts)
    has_own_details = facts.shows("sku") or facts.shows("availability") or facts.has_clear_price
    return not (has_own_details or facts.opens_with_its_own) and (facts.tiles[0].below_title or 0) <= FAR


def is_mostly_tiles(facts: PageFacts) -> bool:
    """A listing may open with one featured product, whose price then looks like the page's own."""
    is_doubtful = not facts.has_cart_button or facts.address.is_listing
    is_unsupported = is_doubtful and not (
        facts.has_product_data or facts.shows("sku") or facts.opens_with_its_own
    )
    return is_unsupported and "price" in facts.choices and len(facts.listed) >= 3 * MANY_TILES


def lists_bare_prices(facts: PageFacts) -> bool:
    """Where a style sheet draws the currency, the prices of the tiles are numbers like any other."""
    view, runs = facts.view, facts.view.runs
    if (
        facts.has_cart_button
        or facts.has_product_data
        or facts.opens_with_its_own
        or facts.tiles
        or facts.address.is_product
    ):
        return False
    below = range(view.start, min(view.start + 2 * FAR, len(runs)))
    regions = [view.regions.of(runs.holder(at)) for at in below if _BARE_PRICE.fullmatch(runs.texts[at])]
    return regions.count(frozenset({Region.TILE})) >= MANY_TILES


def has_facets(facts: PageFacts) -> bool:
    """Filters count their matches: "Canon (394)". A rating's bars do too, but there are only five."""
    if facts.is_for_sale or facts.has_product_data:
        return False
    runs, title = facts.view.runs, facts.view.title
    start = runs.span(title).start if title is not None else 0
    return sum(bool(_COUNT.search(text)) for text in runs.texts[max(start - FAR // 2, 0) : start + FAR]) >= 12


def is_priced_by_a_tile(facts: PageFacts) -> bool:
    """Some shops mark a category up as one product, at the price of its cheapest."""
    price = facts.choices.get("price")
    listed = {tag.value for tag in facts.listed}
    return price is not None and not facts.shows("price") and price.claim.value in listed and len(listed) > 1


def is_priced_from_its_tiles(facts: PageFacts) -> bool:
    """Others also say so: "From $11", with nothing to buy but the tiles."""
    price = facts.choices.get("price")
    if (
        not price
        or facts.is_for_sale
        or not facts.choices.keys().isdisjoint(("gtin", "mpn"))
        or facts.shows("sku")
    ):
        return False
    listed = [tag.value for tag in facts.listed if tag.value]
    if len(listed) <= 2 or not facts.has_product_data:
        return False
    is_a_range = (
        Doubt.RANGE_LOW in price.claim.doubts and not facts.shows("price") and len(listed) >= 3 * MANY_TILES
    )
    # Several shops' offers of one product lie closer together than a category's prices.
    return bool((is_a_range or price.claim.value == min(listed)) and 0 < price.claim.value < max(listed) / 2)


def has_listing_controls(facts: PageFacts) -> bool:
    """Sorting, filters or a count of results by the title. Those of a product's reviews follow its button."""
    view, runs = facts.view, facts.view.runs
    if facts.has_product_data and len(facts.tiles) < MANY_TILES:
        return False
    start = runs.span(view.title).start if view.title is not None else 0
    button = start if view.buy_button is None else runs.span(view.buy_button).start
    stop = min(start + 40, button) if button > start else start + 40
    short = (text for text in runs.shown(range(start - 3, stop)) if len(text) < 40)
    return any(
        pattern("listing_control").match(text) or pattern("listing_count").search(text) for text in short
    )


def repeats_its_offer(facts: PageFacts) -> bool:
    """A listing with no links: a picture, a price and a button, again and again, evenly spaced."""
    runs, button = facts.view.runs, facts.view.buy_button
    if button is None or facts.has_product_data:
        return False
    place = _place(runs.path(button))
    alike = (
        node for node in facts.view.page.root.iter(str(button.tag)) if _caption(node) == _caption(button)
    )
    twins = [node for node in islice(alike, 2 * MANY_TILES) if _place(runs.path(node)) == place]
    if len(twins) < MANY_TILES or twins[0] is not button:
        return False
    first, *gaps = (runs.span(b).start - runs.span(a).start for a, b in pairwise(twins))
    pictures = runs.common_ancestor(twins[0], twins[-1]).iter("img")
    return first <= 2 * max(gaps) and len(list(islice(pictures, len(twins)))) == len(twins)


def _place(path: tuple[Element, ...]) -> list[object]:
    return [(node.tag, node.get("class", "").split()[:1]) for node in path]


def _caption(button: Element) -> object:
    return button.get("value") if button.tag == "input" else (button.text or "").strip(), button.get("class")
