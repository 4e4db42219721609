"""The gate: which pages may become records."""

import re
from collections.abc import Mapping

from cascade_cli.core.claims import Refusal
from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.judge.gate.features import is_in_doubt, may_be_product, page_features
from cascade_cli.core.judge.gate.walls import is_shell, wall_of
from cascade_cli.core.judge.weights import in_words
from cascade_cli.core.media import why_no_page
from cascade_cli.core.page import Page
from cascade_cli.core.scoring import weigh
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View, visible_text

MOST_WORDS_IN_AN_APOLOGY = 4


def refuse_document(page: Page) -> Refusal | None:
    """Before any reader runs: is this a web page at all?"""
    why = why_no_page(page.document.content_type, page.document.body)
    return Refusal("not_product", why) if why else None


def refuse_page(facts: PageFacts, weights: Mapping[str, float]) -> Refusal | None:
    """Does the page present one product? One that has a price of its own or Product data is no wall."""
    features = page_features(facts)
    reasons = weigh(features, weights)
    is_product, view = sum(reasons.values()) > 0, facts.view
    if is_product and (facts.verdict.winner or facts.has_product_data or facts.has_cart_button):
        return None
    if wall := wall_of(view):
        return _blocked(wall)
    if is_product:
        return None
    if is_shell(view):
        return Refusal(
            "not_product", "the page is an empty JavaScript shell with no product data", shell=True
        )
    against = sorted(reasons.keys() - {"any_page"}, key=lambda feature: (reasons[feature], feature))
    objections = [in_words(feature) for feature in against if reasons[feature] < 0]
    reason = "; ".join(objections[:3]) or "nothing marks this as the page of one product"
    if is_in_doubt(facts, features):
        return Refusal("review", f"it may be a product's page, but {reason}", is_tentative=True)
    return Refusal("not_product", reason, is_tentative=may_be_product(facts, features))


def refuse_stand_in(view: View) -> Refusal | None:
    """Whatever kind of page is wanted: is this a wall or an error page?"""
    page = view.page
    if wall := wall_of(view):
        return _blocked(wall)
    headings = (*re.split(r" [|–—:-] ", page.title), *map(visible_text, page.tagged("h1")[:2]))
    for heading in headings:
        rest, found = pattern("page_missing").subn("", heading)
        if found and len(rest.split()) <= MOST_WORDS_IN_AN_APOLOGY:
            return Refusal("not_product", "it says that the page is missing or failed")
    if not view.runs.texts:
        return Refusal("not_product", "the page has no text", shell=is_shell(view))
    return None


def _blocked(wall: str) -> Refusal:
    return Refusal("blocked", f"the shop sent {wall} in place of the page")
