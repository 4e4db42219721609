"""From the readers' evidence to a choice for each field, and to whether the page may be a record at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from cascade_cli.core.addresses import names_another_product
from cascade_cli.core.claims import Choice, Claim, Reading
from cascade_cli.core.judge.currency import choose_currency
from cascade_cli.core.judge.details import choose_details
from cascade_cli.core.judge.evidence import Evidence, evidence_of
from cascade_cli.core.judge.gate import refuse_document, refuse_page
from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.judge.name import choose_name, title_claim
from cascade_cli.core.judge.price import Verdict, judge_price
from cascade_cli.core.judge.price_features import answers, features_of
from cascade_cli.core.judge.regular_price import choose_regular_price
from cascade_cli.core.judge.tax import choose_tax_included
from cascade_cli.core.judge.variants import choose_variants, of_the_priced_variant
from cascade_cli.core.judge.weights import Weights, fitted, weigh
from cascade_cli.core.page import Page, once_per_page
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import PriceTag, view_of
from cascade_cli.core.view.marks import BESIDE

LIKELY_NONE = 0.8
"""The probability from which "no price" is an answer that needs no look."""


@dataclass(frozen=True, slots=True)
class Mapped:
    """What a template gives on a page, once the judge has heard it."""

    choices: Mapping[str, Choice] = field(default_factory=dict)
    verdict: Verdict | None = None
    fits: bool = False
    """It reads a name and a price."""


def read_page(page: Page, *, thorough: bool = False, weights: Weights | None = None) -> Reading:
    """The page as it is read with no map. `thorough` runs every reader, even after an agreement."""
    if refusal := refuse_document(page):
        return Reading(refusal=refusal)
    weights, evidence = weights or fitted(), evidence_of(page)
    verdict = judge_price(evidence.with_state if thorough else evidence, weights.price)
    return settle(verdict, Mapped(), weights, thorough=thorough)


def settle(unaided: Verdict, mapped: Mapped, weights: Weights, *, thorough: bool = False) -> Reading:
    """Choose the fields that the map has not, and pass the page through the gate on the readers' own word."""
    verdict = mapped.verdict or unaided
    choices, claims = choose_fields(verdict, mapped.choices, thorough=thorough)
    price, evidence = choices.get("price"), verdict.evidence
    refusal = refuse_page(PageFacts(unaided, choices, mapped.fits), weights.gate)
    stated = [claim for claim in price.rivals if claim.source != "visible"] if price else []
    warnings = tuple(f"price: {claim.source} says {claim.value}" for claim in stated)
    warnings += evidence.offer.warnings if evidence.offer else ()
    unknown = (
        evidence.offer and not (price and price.claim.standing == "pinned") and evidence.offer.unknown_price
    )
    held = (
        _moved(evidence.view.page, choices) or unknown or (None if price else unread_price(verdict, choices))
    )
    return Reading(choices, claims, warnings, refusal, verdict.weighed(), held)


def choose_fields(
    verdict: Verdict, given: Mapping[str, Choice], *, thorough: bool = False
) -> tuple[dict[str, Choice], tuple[Claim, ...]]:
    """A choice for each field that has one, and every claim that was read on the way."""
    price = given.get("price") or verdict.choice()
    evidence = of_the_priced_variant(verdict.evidence, price.claim if price else None)
    found = {"name": given.get("name") or choose_name(evidence), "price": price}
    if price:
        tags = tags_around(evidence, price.claim)
        found["currency"] = given.get("currency") or choose_currency(evidence, price.claim, tags)
        found["regular_price"] = given.get("regular_price") or choose_regular_price(
            evidence, price.claim, tags
        )
        found["tax_included"] = choose_tax_included(evidence, price.claim, tags)
    found["variants"] = given.get("variants") or choose_variants(evidence)
    details, read = choose_details(evidence, given, thorough)
    choices = {name: choice for name, choice in found.items() if choice} | details | dict(given)
    shown = [title_claim(evidence.view.page), *(tag.claim() for tag in evidence.offered)]
    for choice in filter(None, map(choices.get, ("price", "regular_price", "currency"))):
        shown += [claim for claim in (choice.claim, *choice.confirmed_by) if claim.source == "visible"]
    return choices, (*evidence.embedded, *filter(None, shown), *read)


@once_per_page
def ranked_tags(page: Page) -> Sequence[PriceTag]:
    """Every amount that the page shows, the likeliest to be its price first."""
    evidence, weights = replace(evidence_of(page), tags=view_of(page).tags), fitted().price
    shown = (answer for answer in answers(evidence) if answer.tag)
    scores = {answer.tag: sum(weigh(features_of(answer), weights).values()) for answer in shown}
    return sorted(evidence.tags, key=lambda tag: -scores.get(tag, -inf))


def tags_around(evidence: Evidence, price: Claim) -> Sequence[PriceTag]:
    """A map's price may stand far from the title. Its currency and former price stand with it."""
    if price.node is None or any(tag.value == price.value for tag in evidence.tags):
        return evidence.tags
    span = evidence.view.runs.span(price.node)
    return evidence.view.tags_within(range(span.start - BESIDE, span.stop + BESIDE))


def unread_price(verdict: Verdict, choices: Mapping[str, Choice]) -> str | None:
    """Why a page with no price is for a person to look at. None if its product has no price."""
    view, offer = verdict.evidence.view, verdict.evidence.offer
    if offer and offer.is_priceless:
        return None
    if verdict.probability(verdict.none_score) < LIKELY_NONE:
        return f"no price was read, though {verdict.ranked[0].answer.value} may be it. See `cascade probe`"
    stock = choices["availability"].claim.value if "availability" in choices else None
    is_withheld = any(pattern("price_withheld").search(view.runs.texts[at][:120]) for at in view.near)
    if is_withheld or view.no_offer_notice is not None or stock in UNAVAILABLE:
        return None
    has_offer = view.buy_button is not None and (
        stock or view.price_gap is not None or verdict.evidence.options
    )
    if not (has_offer or (stock and view.price_gap is not None)):
        return None
    if view.page.tagged("script"):
        return "the page sells its product, but no price was read. If a script draws it, use --render"
    return (
        "the page sells its product, but no price was read. Say where it is: `cascade genmap --expect price=`"
    )


def _moved(page: Page, choices: Mapping[str, Choice]) -> str | None:
    """Shops send a deleted product's visitors to its successor, and caches mix pages up."""
    asked = page.document.url or ""
    if not asked.startswith(("http://", "https://")):
        return None
    known = " ".join(
        str(choices[name].claim.value) for name in ("name", "sku", "gtin", "mpn") if name in choices
    )
    for url, how in ((page.document.final_url, "was redirected to"), (page.canonical, "says that it is")):
        if (
            url
            and url != asked
            and names_another_product(asked, url, known)
            and not page.has_alternate(asked)
        ):
            return f"the page {how} {url}, which looks like another product. Check the URL in the list"
    return None
