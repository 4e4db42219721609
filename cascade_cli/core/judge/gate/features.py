"""What speaks for and against a page being one product's. `fitting/fit.py` gives each feature its weight."""

from collections.abc import Callable

from cascade_cli.core.addresses import product_id
from cascade_cli.core.judge.gate import articles, listings
from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.judge.weights import Features
from cascade_cli.core.values.words import pattern, words
from cascade_cli.core.view import Mark, visible_text

Test = Callable[[PageFacts], object]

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
    "any page": lambda facts: True,
    "the chance that it has a price": lambda facts: 1 - facts.verdict.probability(facts.verdict.none_score),
    "its price is clear": lambda facts: facts.has_clear_price,
    "its price is confirmed": lambda facts: facts.has_confirmed_price,
    "its data describes the product": lambda facts: facts.has_product_data,
    "it has a buy button": lambda facts: facts.view.buy_button is not None,
    "the button is the shop's own": lambda facts: facts.has_cart_button,
    "it says whether the product is in stock": lambda facts: facts.shows("availability"),
    "it shows an article number": lambda facts: any(map(facts.shows, ("sku", "gtin", "mpn"))),
    "it shows a rating": lambda facts: facts.shows("rating") or facts.shows("review_count"),
    "it calls itself a product": lambda facts: "product" in facts.view.page.meta.get("og:type", ""),
    "its address is a product's": lambda facts: facts.address.is_product,
    "its address holds an article number": lambda facts: (
        facts.address.is_product and len(product_id(facts.view.page.url or "") or "") > 5
    ),
}
AGAINST: dict[str, Test] = {
    "it has no title": lambda facts: facts.view.title is None and not facts.has_product_data,
    "it has no name": lambda facts: not facts.name,
    "it calls itself an article": articles.calls_itself_an_article,
    "its address is a listing's": lambda facts: facts.address.is_listing,
    "its address is an article's": lambda facts: facts.address.is_editorial,
    "its heading is a question": articles.is_a_question,
    "its data gives only a rating": articles.is_marked_up_for_stars,
    "its data prices something else": articles.is_priced_by_other_data,
}
ANOTHER_KIND: dict[str, Test] = {
    "it says that the page is missing or failed": says_missing,
    "it is the result of a search": listings.is_a_search,
    "it is a home page": listings.is_a_home_page,
    "its heading is a wall's": is_headed_as_a_wall,
    "its heading is not a product's": is_shop_furniture,
    "it is a review or a guide": articles.is_editorial,
    "it is marked up as a listing": lambda facts: facts.view.markup.types & _LISTING_TYPES,
    "it is marked up as an article": articles.is_marked_up_as_an_article,
    "it sends buyers to another site": articles.sends_buyers_elsewhere,
    "it sells a product only in passing": articles.sells_in_passing,
}
"""Signs that it is some other kind of page."""

DEAR_FOR_OR_AGAINST: dict[str, Test] = {
    "it has the sections of a product page": product_sections,
    "it says why it has no price": lambda facts: (
        not facts.has_clear_price and facts.view.no_offer_notice is not None
    ),
    "its title is no heading": has_no_heading,
    "it has neither a heading nor a price": lambda facts: not facts.verdict.winner and has_no_heading(facts),
    "its price is one of a tile": listings.is_priced_by_a_tile,
    "it recommends other products": lambda facts: len(facts.tiles) > len(facts.listed),
    "it has dozens of tiles and nothing of its own to buy": lambda facts: (
        len(facts.listed) >= 24 and not facts.has_cart_button
    ),
    "it compares plans": offers_plans,
    "it is full of program code": articles.is_full_of_code,
}
DEAR_ANOTHER_KIND: dict[str, Test] = {
    "it lists other products": listings.lists_products,
    "most of its prices are other products'": listings.is_mostly_tiles,
    "it repeats its offer like a listing": listings.repeats_its_offer,
    "it has the counted filters of a listing": listings.has_facets,
    "its price is the lowest of its tiles": listings.is_priced_from_its_tiles,
    "it has the sorting and filters of a listing": listings.has_listing_controls,
}
"""These scan the whole page, so they are left out where a page plainly sells what its data describes."""
OF_THE_SURROUNDINGS = ("most of its prices are other products'", "it has the counted filters of a listing")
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


def _fired(facts: PageFacts, tests: dict[str, Test]) -> Features:
    results = ((name, test(facts)) for name, test in tests.items())
    return {name: result if isinstance(result, float) else 1.0 for name, result in results if result}
