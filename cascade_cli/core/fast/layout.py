"""A page's layout: all that the judge's verdict on the price rests on, with the values masked."""

import re
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Claim
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.price_features import Answer
from cascade_cli.core.page import Element
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, PriceCandidate, View
from cascade_cli.core.view.marks import ANOTHER_KIND, BESIDE, ELSEWHERE

_NUMBER = re.compile(r"\d+")
_OTHER_KIND = re.compile(r"article|post|collection|search|catalog")
_NO_PRODUCTS = (
    "page_missing",
    "page_other",
    "wall_challenge",
    "wall_consent",
    "wall_queue",
    "wall_sign_in",
    "page_search",
    "page_welcome",
    "page_editorial",
)
_ASIDE = ELSEWHERE | {Mark.OPTION, Mark.IN_PROSE, Mark.CHARGE, Mark.SAVING, Mark.UNIT_PRICE}


def contenders(answers: Iterable[Answer]) -> list[Answer]:
    """Return the answers that belong to the layout."""
    return [answer for answer in answers if answer.tag is None or counts(answer.tag)]


def layout_of(evidence: Evidence, answers: Sequence[Answer]) -> Hashable:
    """Return what two pages have in common if the judge would weigh their `contenders` alike."""
    view = evidence.view
    tags = [tag for tag in evidence.tags if counts(tag)]
    ranks = sorted({*(tag.value for tag in tags), *(claim.value for claim in evidence.stated)})
    shared = frozenset(view.runs.path(view.anchor))
    return (
        _of_the_page(view, evidence),
        tuple(_of_an_amount(evidence, tag, before, shared) for before, tag in pairwise([None, *tags]) if tag),
        tuple(ranks.index(tag.value) for tag in tags),
        tuple((_of_a_claim(claim), ranks.index(claim.value)) for claim in evidence.stated),
        tuple(_of_a_value(evidence, value, ranks[-1]) for value in ranks),
        tuple((ranks.index(each.value), each.tag and tags.index(each.tag)) for each in answers),
    )


def counts(tag: PriceCandidate) -> bool:
    """Products of one layout differ in their recommendations, options and charges, and in what their text mentions."""
    if tag.is_plain:
        return tag.is_offered or tag.has(Mark.NAMED_PRICE)
    return tag.marks.isdisjoint(_ASIDE)


def heading_signs(heading: str, title: str) -> Hashable:
    """Return what in a page's heading and title could make the gate take it for no product's."""
    found = pattern(*_NO_PRODUCTS).search(f"{heading} | {title}")
    return found and found[0], heading.endswith("?")


def _of_the_page(view: View, evidence: Evidence) -> Hashable:
    address, offer, button = address_of(view.page.url), evidence.offer, view.buy_button
    return (
        (
            view.page.lang,
            view.page.meta.get("og:type"),
            frozenset(filter(_OTHER_KIND.search, view.markup.types)),
        ),
        address.kinds,
        (bool(address.variant), evidence.has_state, evidence.is_agreed, bool(offer and offer.voids_amounts)),
        heading_signs(view.title_text, view.page.title),
        (_look(view.anchor), len(view.runs.path(view.anchor)), view.runs.is_hidden(view.anchor)),
        button is not None and (str(button.tag), button.tag == "a" and view.leads_away(button)),
        view.no_offer_notice is None,
    )


def _of_an_amount(
    evidence: Evidence, tag: PriceCandidate, before: PriceCandidate | None, shared: frozenset[Element]
) -> Hashable:
    view = evidence.view
    looks = tuple(_look(node) for node in view.runs.path(tag.node) if node not in shared)
    gap = before and min(tag.span.start - before.span.stop, BESIDE)
    sides = ((tag.below_title or 0) < 0, (tag.above_button or 0) < 0)
    return tag.marks, tag.sign, _masked(tag.before), _masked(tag.after), looks, gap, sides


def _of_a_claim(claim: Claim) -> Hashable:
    return claim.source, claim.doubts, claim.selection, claim.from_platform


def _of_a_value(evidence: Evidence, value: Decimal, highest: Decimal) -> Hashable:
    is_also_aside = any(
        not counts(tag) and tag.has(*ANOTHER_KIND) for tag in evidence.by_value.get(value, ())
    )
    return value in evidence.variant_prices, 3 * value < highest, value <= 1, is_also_aside


def _look(node: Element) -> Hashable:
    return str(node.tag), _masked(node.get("class", "")), _masked(node.get("style", ""))


@lru_cache(maxsize=4096)
def _masked(text: str) -> str:
    return _NUMBER.sub("0", text)
