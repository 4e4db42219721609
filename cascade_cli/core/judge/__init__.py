"""From the readers' evidence to a choice for each field, and to whether the page may be a record at all.

Every function here is given its evidence, and calls no reader.
"""

from collections.abc import Mapping, Sequence
from math import inf

from cascade_cli.core.addresses import address_of, names_another_product
from cascade_cli.core.claims import Choice, Claim, Reading, Refusal
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.price import Verdict
from cascade_cli.core.judge.price_features import answers, features_of
from cascade_cli.core.page import Page
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.scoring import weigh
from cascade_cli.core.values.names import words_of
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import PriceCandidate
from cascade_cli.core.view.marks import BESIDE

LIKELY_NONE = 0.8
"""The probability from which "no price" is an answer that needs no look."""


def reading_of(
    verdict: Verdict, choices: dict[str, Choice], claims: Sequence[Claim], refusal: Refusal | None
) -> Reading:
    """Return the choices with the warnings that they call for, and any reason to hold the page for review."""
    price, evidence = choices.get("price"), verdict.evidence
    stated = [claim for claim in price.rivals if claim.source != "visible"] if price else []
    warnings = tuple(f"price: {claim.source} says {claim.value}" for claim in stated)
    warnings += evidence.offer.warnings if evidence.offer else ()
    unknown = evidence.offer and evidence.offer.unknown_price
    held = (
        _moved(evidence.view.page, choices) or unknown or (None if price else unread_price(verdict, choices))
    )
    return Reading(choices, tuple(claims), warnings, refusal, verdict.weighed(), held)


def rank_tags(evidence: Evidence, weights: Mapping[str, float]) -> list[PriceCandidate]:
    """Return the evidence's amounts, the likeliest to be the price first."""
    shown = (answer for answer in answers(evidence) if answer.tag)
    scores = {answer.tag: sum(weigh(features_of(answer), weights).values()) for answer in shown}
    return sorted(evidence.tags, key=lambda tag: -scores.get(tag, -inf))


def tags_around(evidence: Evidence, price: Claim) -> Sequence[PriceCandidate]:
    """A price may stand far from the title. Its currency and former price stand with it."""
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
    # The server gave this page for the address, so a canonical link with a new slug proves little.
    canonical = None if _is_spelled(asked, known) else page.canonical
    for url, how in ((page.document.final_url, "was redirected to"), (canonical, "says that it is")):
        if (
            url
            and url != asked
            and names_another_product(asked, url, known)
            and not page.has_alternate(asked)
        ):
            return f"the page {how} {url}, which looks like another product. Check the URL in the list"
    return None


def _is_spelled(url: str, known: str) -> bool:
    """Whether most of an address's words, and all its short numbers, are in the product's name or codes."""
    slug, said = words_of(address_of(url).handle), words_of(known)
    worded, numbers = (
        set(filter(str.isalpha, slug)),
        {word for word in slug if word.isdecimal() and len(word) < 5},
    )
    return 2 * len(worded & said) > len(worded) and numbers <= said
