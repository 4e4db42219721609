"""Signs of a page that only speaks of a product: a review, a guide or a piece of news."""

import re

from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.values.words import pattern, phrase_in
from cascade_cli.core.view import Mark

_LINKED_HOST = re.compile(r"https?://([^/:?#]+)")
_CHANGE = re.compile(r"[-+−▲▼] ?(?:[\d.,]+ \()?\d\d?[.,]\d\d? ?%")
_ARTICLE_TYPES = frozenset(
    {"article", "newsarticle", "blogposting", "techarticle", "recipe", "discussionforumposting"}
    | {"jobposting", "qapage"}
)


def calls_itself_an_article(facts: PageFacts) -> bool:
    return facts.view.page.meta.get("og:type") == "article"


def is_declared_article(facts: PageFacts) -> bool:
    return bool(facts.view.markup.types & _ARTICLE_TYPES)


def is_marked_up_as_an_article(facts: PageFacts) -> bool:
    return is_declared_article(facts) and not facts.opens_with_an_offer


def is_editorial(facts: PageFacts) -> bool:
    """Products are called "Best Buddy" and shop software calls pages articles, so it takes both."""
    if not pattern("page_editorial").search(facts.headline) or facts.opens_with_an_offer:
        return False
    authored = any(key in facts.view.page.meta for key in ("article:published_time", "article:author"))
    return (
        authored
        or _is_about_the_product(facts)
        or bool(facts.view.markup.types & {*_ARTICLE_TYPES, "og:article"})
    )


def _is_about_the_product(facts: PageFacts) -> bool:
    """The data describes "Lumo 2", the heading says "Lumo 2 review", and there is nothing to buy."""
    editorial = pattern("page_editorial")
    if facts.has_cart_button or not editorial.search(facts.view.title_text):
        return False
    stated = [claim.value for claim in facts.view.markup.claims if claim.field == "name"]
    is_described = bool(stated) or "review" in facts.view.markup.types
    return is_described and not any(map(editorial.search, stated)) and not facts.shows("availability")


def sends_buyers_elsewhere(facts: PageFacts) -> bool:
    """An article about a deal links to the shop that offers it."""
    button = facts.view.buy_button
    target = _LINKED_HOST.match(button.get("href", "")) if button is not None else None
    return bool(target and not target[1].endswith(facts.view.page.host or "") and is_declared_article(facts))


def sells_in_passing(facts: PageFacts) -> bool:
    """An article shows a product under a heading of its own, some paragraphs down."""
    if not calls_itself_an_article(facts) or not facts.is_for_sale or facts.has_product_data:
        return False
    return facts.sells_under_another_heading and not (facts.opens_with_an_offer or facts.shows("sku"))


def is_full_of_code(facts: PageFacts) -> bool:
    """A programming manual has dollar signs, versions and "specifications"."""
    page = facts.view.page
    return not facts.has_cart_button and (len(page.tagged("pre")) > 1 or len(page.tagged("code")) > 9)


def is_a_quote(facts: PageFacts) -> bool:
    """A share's price has the day's change beside it, and figures such as the market value around it."""
    view, winner = facts.view, facts.verdict.winner
    if winner is None or winner.tag is None or facts.shows("availability") or winner.tag.has(Mark.REDUCED):
        return False
    texts = [facts.headline, *(view.runs.texts[at][:60] for at in view.near)]
    terms = {found[0].lower() for text in texts if (found := phrase_in(text, "page_quote"))}
    has_changed = bool(_CHANGE.search(winner.tag.around))
    is_bare = not facts.has_product_data and view.buy_button is None
    return len(terms) + has_changed > 1 or (
        is_bare and bool(has_changed or phrase_in(facts.headline, "page_quote"))
    )


def is_a_question(facts: PageFacts) -> bool:
    """ "How much does a roof cost?" has a price for an answer."""
    return (
        facts.name.endswith("?")
        and not facts.has_cart_button
        and not (facts.has_product_data and facts.has_clear_price)
    )


def is_marked_up_for_stars(facts: PageFacts) -> bool:
    """Any page may call itself a rated product, to get stars in search results. It then says no more."""
    if "rating" not in facts.choices or facts.view.buy_button is not None:
        return False
    return facts.choices.keys().isdisjoint(("price", "sku", "gtin", "mpn", "availability", "specs"))


def is_priced_by_other_data(facts: PageFacts) -> bool:
    """A firm with one product marks it up on all its pages."""
    price = facts.choices.get("price")
    if price is None or price.claim.source not in ("json-ld", "microdata") or facts.shows("price"):
        return False
    return not facts.has_product_data and not facts.address.is_product and facts.view.buy_button is None
