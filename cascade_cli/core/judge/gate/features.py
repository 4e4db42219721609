"""What speaks for and against a page being one product's. `fitting/fit.py` gives each feature its weight."""

import re
from collections.abc import Callable

from cascade_cli.core.addresses import product_id
from cascade_cli.core.judge.gate import articles, listings
from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.scoring import Features
from cascade_cli.core.values.names import ALIKE, likeness
from cascade_cli.core.values.words import pattern, phrase_in, words
from cascade_cli.core.view import Mark, visible_text

Test = Callable[[PageFacts], object]

_BASKET_ADDRESS = re.compile(r"/(?:cart|basket|bag|checkout|warenkorb|panier|carrito|cesta|wishlist)\b")
_LISTING_TYPES = frozenset({"collectionpage", "searchresultspage", "offercatalog"})


def says_missing(facts: PageFacts) -> object:
    """A product may be called "404 Not Found Mug", but then its offer follows its title."""
    if not pattern("page_missing").search(facts.headline):
        return False
    winner = facts.verdict.winner
    is_linked = winner and winner.tag and winner.tag.has(Mark.LINKED)
    is_all_it_says = pattern("page_missing").fullmatch(facts.name.strip("!. "))
    return not facts.is_for_sale or facts.sells_under_another_heading or is_linked or is_all_it_says


def is_headed_as_a_wall(facts: PageFacts) -> object:
    """ "Accept, or pay 2.99 a month" has a heading and a price."""
    is_bare = not facts.has_cart_button and not facts.has_product_data
    is_a_wall = pattern("wall_consent", "wall_challenge", "wall_queue").search(facts.name)
    return is_bare and (is_a_wall or pattern("wall_sign_in").fullmatch(facts.name))


def is_shop_furniture(facts: PageFacts) -> object:
    """A basket, a price list or a contact page says so in its heading, perhaps with a count after it."""
    view = facts.view
    is_outranked = view.title is None or view.title.tag != "h1"
    main = [node for node in view.page.tagged("h1")[:3] if is_outranked and view.shows(node)]
    headings = [facts.name, *(() if facts.has_cart_button else map(visible_text, main[:1]))]
    return any(pattern("page_other").fullmatch(heading.partition("(")[0].strip()) for heading in headings)


def is_a_basket(facts: PageFacts) -> bool:
    """A basket with one item, or one saved for later, has a name, a price and a button. Its title or address tells."""
    view = facts.view
    is_called_so = _BASKET_ADDRESS.search(facts.address.path) or pattern("price_basket").search(
        view.page.title
    )
    if not is_called_so or facts.address.is_product or likeness(facts.name, view.page.title) >= ALIKE:
        return False
    headings = (view.page.title.partition(" |")[0], *map(visible_text, view.page.tagged("h1")[:2]))
    is_all_it_says = any(pattern("page_other").fullmatch(text.partition("(")[0].strip()) for text in headings)
    return is_all_it_says or any(phrase_in(view.runs.texts[at][:60], "page_basket") for at in view.near)


def has_no_heading(facts: PageFacts) -> bool:
    title = facts.view.title
    return title is not None and title.tag not in ("h1", "h2", "h3") and not facts.has_product_data


def product_sections(facts: PageFacts) -> float:
    """How many of the sections and links that makers give a product the page has, up to two."""
    view, sections = facts.view, words("product_section")
    runs = view.runs
    below = range(view.start, len(runs)) if view.title is not None else ()
    found = (at for at in below if len(runs.texts[at]) < 30 and runs.texts[at].lower() in sections)
    return float(
        min(len({runs.texts[at].lower() for at in found if not view.is_foreign(runs.holder(at))}), 2)
    )


def offers_plans(facts: PageFacts) -> bool:
    monthly = (
        () if facts.has_clear_price else (tag.value for tag in facts.view.tags if tag.has(Mark.INSTALMENT))
    )
    return len(set(monthly)) >= 2


FOR: dict[str, Test] = {
    "any_page": lambda facts: True,
    "price_chance": lambda facts: 1 - facts.verdict.probability(facts.verdict.none_score),
    "clear_price": lambda facts: facts.has_clear_price,
    "confirmed_price": lambda facts: facts.has_confirmed_price,
    "product_data": lambda facts: facts.has_product_data,
    "buy_button": lambda facts: facts.view.buy_button is not None,
    "cart_button": lambda facts: facts.has_cart_button,
    "shows_stock": lambda facts: facts.shows("availability"),
    "shows_code": lambda facts: any(map(facts.shows, ("sku", "gtin", "mpn"))),
    "shows_rating": lambda facts: facts.shows("rating") or facts.shows("review_count"),
    "og_product": lambda facts: "product" in facts.view.page.meta.get("og:type", ""),
    "product_url": lambda facts: facts.address.is_product,
    "id_in_url": lambda facts: (
        facts.address.is_product and len(product_id(facts.view.page.url or "") or "") > 5
    ),
}
AGAINST: dict[str, Test] = {
    "no_title": lambda facts: facts.view.title is None and not facts.has_product_data,
    "no_name": lambda facts: not facts.name,
    "og_article": articles.calls_itself_an_article,
    "listing_url": lambda facts: facts.address.is_listing,
    "article_url": lambda facts: facts.address.is_editorial,
    "question": articles.is_a_question,
    "only_rating": articles.is_marked_up_for_stars,
    "foreign_data": articles.is_priced_by_other_data,
}
ANOTHER_KIND: dict[str, Test] = {
    "missing": says_missing,
    "search": listings.is_a_search,
    "home_page": listings.is_a_home_page,
    "wall_heading": is_headed_as_a_wall,
    "other_heading": is_shop_furniture,
    "basket": is_a_basket,
    "editorial": articles.is_editorial,
    "listing_markup": lambda facts: facts.view.markup.types & _LISTING_TYPES,
    "article_markup": articles.is_marked_up_as_an_article,
    "sends_away": articles.sends_buyers_elsewhere,
    "sells_in_passing": articles.sells_in_passing,
}
"""Signs that it is some other kind of page."""

DEAR_FOR_OR_AGAINST: dict[str, Test] = {
    "product_sections": product_sections,
    "explains_no_price": lambda facts: not facts.has_clear_price and facts.view.no_offer_notice is not None,
    "no_heading": has_no_heading,
    "no_heading_or_price": lambda facts: not facts.verdict.winner and has_no_heading(facts),
    "priced_by_tile": listings.is_priced_by_a_tile,
    "recommends": lambda facts: len(facts.tiles) > len(facts.listed),
    "only_tiles": lambda facts: (
        len(facts.listed) >= 24 and not (facts.has_cart_button or facts.opens_with_its_own)
    ),
    "plans": offers_plans,
    "program_code": articles.is_full_of_code,
}
DEAR_ANOTHER_KIND: dict[str, Test] = {
    "lists_products": listings.lists_products,
    "mostly_tiles": listings.is_mostly_tiles,
    "bare_tiles": listings.lists_bare_prices,
    "quote": articles.is_a_quote,
    "repeats_offer": listings.repeats_its_offer,
    "facets": listings.has_facets,
    "lowest_of_tiles": listings.is_priced_from_its_tiles,
    "listing_controls": listings.has_listing_controls,
}
"""These scan the whole page, so they are left out where a page plainly sells what its data describes."""
_PLAINLY_ANOTHER_KIND = ("quote", "bare_tiles", "question", "foreign_data", "program_code")
_LIKELY_ANOTHER_KIND = ("listing_controls", "repeats_offer", "facets", "mostly_tiles")
OF_THE_SURROUNDINGS = ("mostly_tiles", "facets")
"""A sidebar or long strips give these to a product with no button."""


def page_features(facts: PageFacts) -> Features:
    found = _fired(facts, FOR | AGAINST | ANOTHER_KIND)
    is_described = facts.has_product_data or facts.shows("sku")
    is_plain = is_described and facts.is_for_sale and facts.has_cart_button and not facts.address.is_listing
    if not is_plain or not found.keys().isdisjoint(ANOTHER_KIND):
        found |= _fired(facts, DEAR_FOR_OR_AGAINST | DEAR_ANOTHER_KIND)
    return found


def may_be_product(facts: PageFacts, found: Features) -> bool:
    """Return whether a page has an offer, and no feature that marks it as another kind of page."""
    signs = found.keys() & (ANOTHER_KIND | DEAR_ANOTHER_KIND)
    if facts.address.is_product and facts.has_price_by_its_name:
        signs -= set(OF_THE_SURROUNDINGS)
    is_elsewhere = facts.address.is_editorial or facts.address.is_listing
    return not signs and (facts.has_cart_button or (facts.has_price_by_its_name and not is_elsewhere))


def is_in_doubt(facts: PageFacts, found: Features) -> bool:
    """Return whether a page that scores too low has a product of its own all the same, for a person to look at."""
    is_elsewhere = facts.address.is_editorial or facts.address.is_listing or facts.address.is_home
    has_an_offer = facts.has_clear_price and facts.opens_with_its_own
    # A shop may sell a "Basket" or a "Shopping Bag".
    signs = found.keys() - ({"other_heading"} if has_an_offer and facts.has_cart_button else set())
    if is_elsewhere or not signs.isdisjoint((*ANOTHER_KIND, *_PLAINLY_ANOTHER_KIND)):
        return False
    is_its_own = facts.address.is_product and (facts.opens_with_its_own or facts.shows("sku"))
    is_its_own = is_its_own or (has_an_offer and facts.shows("availability"))
    if not (is_its_own or (facts.is_for_sale and "mostly_tiles" in found)) and not found.keys().isdisjoint(
        _LIKELY_ANOTHER_KIND
    ):
        return False
    is_priced = facts.has_clear_price and facts.has_price_by_its_name
    is_described = facts.has_product_data and ("price" in facts.choices or "availability" in facts.choices)
    has_details = facts.has_variant_rows or (facts.address.is_product and facts.shows("sku"))
    return is_priced or facts.is_for_sale or is_described or has_details or facts.opens_with_its_own


def _fired(facts: PageFacts, tests: dict[str, Test]) -> Features:
    results = ((name, test(facts)) for name, test in tests.items())
    return {name: result if isinstance(result, float) else 1.0 for name, result in results if result}
