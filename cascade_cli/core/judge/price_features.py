"""What speaks for and against each answer to "what is the price?". Each feature is a test and its words.

A tag's marks are features as well, under their own words. `fitting/fit.py` gives each feature its weight.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import log1p

from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.mismatch import mismatch
from cascade_cli.core.judge.weights import Features
from cascade_cli.core.page import Element
from cascade_cli.core.values import find_amounts
from cascade_cli.core.view import Mark, PriceTag
from cascade_cli.core.view.cues import has_own_label, is_followed_by_words
from cascade_cli.core.view.marks import ANOTHER_KIND, ELSEWHERE, FORMER, NEAR

NO_PRICE = "no price"
PINNED = "a pinned locator reads it"
LEARNED = "a learned locator reads it, and nothing contests it"

_PLACEHOLDER = re.compile(r"1(?:\.00?)?|9{5,}(?:\.(?:00?|99))?")
_EMPHASIS = frozenset({"h1", "h2", "h3", "h4", "strong", "b", "big", "ins"})


@dataclass(frozen=True)
class Answer:
    """One value, on the word of one of its tags or of the embedded data alone."""

    evidence: Evidence
    value: Decimal
    tag: PriceTag | None
    stated: tuple[Claim, ...]

    @property
    def sightings(self) -> list[PriceTag]:
        return self.evidence.by_value.get(self.value, [])

    @cached_property
    def own_sightings(self) -> list[PriceTag]:
        return [tag for tag in self.sightings if not tag.has(*ELSEWHERE, Mark.HIDDEN)]

    @property
    def is_plain(self) -> bool:
        return self.tag is not None and self.tag.is_plain and not is_undercut(self, self.tag)

    @cached_property
    def witnesses(self) -> list[Claim]:
        """The embedded claims that bear the tag out. Microdata on the tag's own element is no second witness."""
        tag = self.tag
        if tag is None or not self.is_plain:
            return []
        return [claim for claim in self.stated if not claim.shares_text_with(tag.node)]

    @cached_property
    def unexplained(self) -> list[Claim]:
        """For a value that only the page shows, the embedded prices that nothing accounts for."""
        evidence, tag = self.evidence, self.tag
        if tag is None or self.stated or self.value in evidence.variant_prices:
            return []
        return [claim for claim in evidence.stated if not mismatch(evidence, claim, tag)]

    @cached_property
    def rival(self) -> PriceTag | None:
        """For a value that only the data states, the page's first price, unless that is this one before tax."""
        first = self.evidence.first
        return first if first and not any(tag.is_offered for tag in self.sightings) else None

    @property
    def plain_rival(self) -> bool:
        """Whether that rival stands alone by the title, is of a like size, and is no other variant's."""
        rival = self.rival
        if rival is None or not (rival.has(Mark.ALONE) and rival.has(Mark.NEAR_TITLE)):
            return False
        is_selected = any(claim.selection != "alone" or claim.from_platform for claim in self.stated)
        is_a_variant = rival.value in self.evidence.variant_prices or (
            is_selected and rival.has(Mark.RANGE_LOW)
        )
        return rival.value > self.value / 4 and not is_a_variant


Test = Callable[[Answer, PriceTag], object]


def _apart(answer: Answer, tag: PriceTag, other: Element | None) -> float:
    """How much text the smallest block around both holds."""
    runs = answer.evidence.view.runs
    return 0 if other is None else log1p(len(runs.span(runs.common_ancestor(tag.node, other))) / 10)


def _is_under_another_heading(answer: Answer, tag: PriceTag) -> bool:
    heading = answer.evidence.view.next_heading
    return heading is not None and tag.span.start >= max(heading.stop, heading.start + 1)


def _follows_a_refusal(answer: Answer, tag: PriceTag) -> bool:
    """After "Sold out" or "Call for price", an amount with a name of its own is a substitute's or an extra's."""
    notice = answer.evidence.view.no_offer_notice if has_own_label(tag) else None
    label = tag.span.start if tag.amount.before else tag.span.start - 1
    return notice is not None and notice < label


def _is_dwarfed(answer: Answer, tag: PriceTag) -> bool:
    """An extra, a fee or an instalment is a fraction of the price, or of the former price."""
    return answer.evidence.dearest > 3 * tag.value


def is_undercut(answer: Answer, tag: PriceTag) -> bool:
    offered = answer.evidence.offered
    return any(
        other.has(Mark.LOWER_TWIN) and other.value < tag.value and other.is_beside(tag) for other in offered
    )


def _is_cheapest_option(answer: Answer, tag: PriceTag) -> bool:
    """Small shops show prices only in a drop-down of sizes, which opens with "Choose"."""
    options = answer.evidence.options if tag.has(Mark.OPTION) and not answer.evidence.first else None
    if options is None or not all(variant.price for variant in options.value):
        return False
    prices = [variant.price for variant in options.value if variant.availability != "out_of_stock"]
    return bool(tag.value == min(prices, default=None))


def _follows_a_lone_former_price(answer: Answer, tag: PriceTag) -> bool:
    """A former price with nothing beside it shows where the price is missing."""
    return any(
        abs(lone.below_title or 0) <= abs(tag.below_title or 0) for lone in answer.evidence.lone_former
    )


def _follows_a_gap(answer: Answer, tag: PriceTag) -> bool:
    gap = None if answer.stated else answer.evidence.view.price_gap
    return gap is not None and gap <= tag.span.start - 2


def _is_free(answer: Answer, tag: PriceTag) -> bool:
    """Shops also write 0 for "ask us", so it takes the word, or a former price beside it."""
    if tag.value or tag.has(*ELSEWHERE, Mark.HIDDEN) or not answer.evidence.stated_zero:
        return False
    is_reduced = any(other.is_former and other.is_beside(tag) for other in answer.evidence.tags)
    return is_reduced or not tag.has(Mark.ZERO)


def _is_in_the_head(answer: Answer) -> bool:
    page = answer.evidence.view.page
    head = f"{page.title} {page.meta.get('description', '')[:300]}"
    return str(int(answer.value))[-3:] in head and any(
        amount.sign and amount.value == answer.value for amount in find_amounts(head, lang=page.lang)
    )


def _is_a_placeholder(answer: Answer) -> bool:
    if answer.value == Decimal("0.01"):
        return True
    is_off_sale = any(claim.value == "out_of_stock" for claim in answer.evidence.said("availability"))
    looks_so = _PLACEHOLDER.fullmatch(str(answer.value))
    return bool(looks_so and (is_off_sale or answer.evidence.view.no_offer_notice is not None))


def _stated_by(*sources: str) -> Callable[[Answer], bool]:
    return lambda answer: any(claim.source in sources for claim in answer.stated)


def _doubted(doubt: Doubt) -> Callable[[Answer], bool]:
    return lambda answer: bool(answer.stated) and all(doubt in claim.doubts for claim in answer.stated)


def _shown_only(*marks: Mark) -> Callable[[Answer], bool]:
    return lambda answer: bool(answer.own_sightings) and all(tag.has(*marks) for tag in answer.own_sightings)


def _is_shown_only_as_former(answer: Answer) -> bool:
    shown = answer.own_sightings
    return bool(shown) and all(tag.has(*FORMER) or is_undercut(answer, tag) for tag in shown)


def _is_explained_away(answer: Answer) -> bool:
    rival = answer.rival
    return rival is not None and all(mismatch(answer.evidence, claim, rival) for claim in answer.stated)


def _is_another_variants(answer: Answer, tag: PriceTag) -> bool:
    """Many shops send the default variant's page for any address, and switch variants in the browser."""
    chosen = [claim for claim in answer.evidence.stated if claim.selection == "url" or claim.from_platform]
    is_variants = tag.value in answer.evidence.variant_prices or tag.has(Mark.RANGE_LOW)
    return bool(chosen) and is_variants and all(claim.value != tag.value for claim in chosen)


SHOWN: dict[str, Test] = {
    "in the product's box": lambda answer, tag: (
        tag.span.start in answer.evidence.view.runs.span(answer.evidence.view.box)
    ),
    "runs from the title": lambda answer, tag: log1p(abs(tag.below_title or 0) / 4),
    "above the title": lambda answer, tag: (tag.below_title or 0) < 0,
    "blocks from the title": lambda answer, tag: _apart(answer, tag, answer.evidence.view.title),
    "blocks from the buy button": lambda answer, tag: _apart(answer, tag, answer.evidence.view.buy_button),
    "right by the buy button": lambda answer, tag: (
        tag.above_button is not None and 0 <= tag.above_button <= 8
    ),
    "after the buy button, which follows the title": lambda answer, tag: (
        0 < -(tag.above_button or 0) < (tag.below_title or 0)
    ),
    "under another heading": _is_under_another_heading,
    "set in bold or as a heading": lambda answer, tag: any(
        node.tag in _EMPHASIS for node in answer.evidence.view.runs.path(tag.node)[-2:]
    ),
    "nothing speaks against it": lambda answer, tag: tag.is_offered,
    "the only price on offer": lambda answer, tag: (
        {other.value for other in answer.evidence.offered} == {tag.value}
    ),
    "shown more than once": lambda answer, tag: (
        sum(other.is_plain and not other.is_beside(tag) for other in answer.sightings) > 0
    ),
    "also shown as something else": lambda answer, tag: any(
        other.has(*ANOTHER_KIND, Mark.STRUCK, Mark.LABELLED_FORMER) and other is not tag
        for other in answer.own_sightings
    ),
    "words follow it": lambda answer, tag: is_followed_by_words(tag),
    "a round amount among words": lambda answer, tag: not tag.has(Mark.ALONE) and tag.value % 5 == 0,
    "has a name of its own, after a notice that there is no offer": _follows_a_refusal,
    "a fraction of another amount": _is_dwarfed,
    "a lower price stands right beside it": is_undercut,
    "the cheapest available option, and nothing else is priced": _is_cheapest_option,
    "after a former price that stands alone": _follows_a_lone_former_price,
    "after a price's element that is empty": _follows_a_gap,
    "it is free, and the data says 0": _is_free,
    "the page and its embedded data agree": lambda answer, tag: answer.witnesses,
    "shown in the element that marks it up": lambda answer, tag: (
        answer.stated and answer.is_plain and not answer.witnesses
    ),
    "the data gives it to a variant": lambda answer, tag: (
        not answer.stated and tag.value in answer.evidence.variant_prices
    ),
    "another variant's than the one selected": _is_another_variants,
    "the data errs in a known way": lambda answer, tag: (
        answer.evidence.stated and tag.is_offered and not (answer.stated or answer.unexplained)
    ),
    "the data states another price": lambda answer, tag: answer.unexplained,
}
"""For a value on the word of a tag."""

UNSHOWN: dict[str, Callable[[Answer], object]] = {
    "only the data gives it": lambda answer: True,
    "the page holds it hidden": lambda answer: any(
        tag.has(Mark.HIDDEN, Mark.IN_FRAME) and not tag.has(Mark.IN_TILE) for tag in answer.sightings
    ),
    "the page shows it only as a former price": _is_shown_only_as_former,
    "the page shows it only as another kind of amount": _shown_only(*ANOTHER_KIND),
    "the page shows it only for some buyers": _shown_only(Mark.CONDITIONAL, Mark.BULK),
    "the page shows it only before tax": _shown_only(Mark.BEFORE_TAX, Mark.NET_OF_NEIGHBOUR),
    "the page offers another price": lambda answer: answer.rival,
    "the page offers another, as plain as a price can be": lambda answer: answer.plain_rival,
    "the page shows what is wrong with it": _is_explained_away,
}
"""For a value on the word of the embedded data alone."""

EITHER: dict[str, Callable[[Answer], object]] = {
    "the embedded data states it": lambda answer: answer.stated,
    "schema.org markup states it": _stated_by("json-ld", "microdata", "rdfa"),
    "OpenGraph states it": _stated_by("opengraph"),
    "the page's state holds it": _stated_by("hydration"),
    "the data's first choice": lambda answer: answer.stated and answer.stated[0] is answer.evidence.stated[0],
    "the platform's state gives it": lambda answer: any(claim.from_platform for claim in answer.stated),
    "the address selects its variant": lambda answer: any(
        claim.selection == "url" for claim in answer.stated
    ),
    "the page and its data agree on another": lambda answer: (
        answer.evidence.agreed not in (None, answer.value)
    ),
    "the page's head mentions it": _is_in_the_head,
    "looks like a placeholder": _is_a_placeholder,
    "in the data, not tied to this page": _doubted(Doubt.UNMATCHED),
    "in the data, the cheapest of several offers": _doubted(Doubt.CHEAPEST),
    "in the data, the low end of a range": _doubted(Doubt.RANGE_LOW),
    "in the data, one of several prices": _doubted(Doubt.SEVERAL),
    "in the data, perhaps in cents": _doubted(Doubt.UNKNOWN_UNITS),
    "in the data, past its date": _doubted(Doubt.EXPIRED),
    "in the data, not for every buyer": _doubted(Doubt.RESTRICTED),
}

ABSENT: dict[str, Callable[[Evidence], object]] = {
    NO_PRICE: lambda evidence: True,
    "a notice says that there is no offer": lambda evidence: evidence.view.no_offer_notice is not None,
    "there is no buy button": lambda evidence: evidence.view.buy_button is None,
    "there is no title": lambda evidence: evidence.view.title is None,
    "the data says 0": lambda evidence: evidence.stated_zero and not evidence.stated,
    "a price's element is empty": lambda evidence: (
        not evidence.is_agreed and evidence.view.price_gap is not None
    ),
}
"""For the answer "no price"."""


def answers(evidence: Evidence) -> Iterator[Answer]:
    """Each stated value by itself, and each tag in no foreign block. Failing agreement, those near the title too."""
    stated: dict[Decimal, tuple[Claim, ...]] = {}
    for claim in evidence.stated:
        stated[claim.value] = (*stated.get(claim.value, ()), claim)
    for value, claims in stated.items():
        if value != evidence.agreed or any(claim.from_platform for claim in claims):
            yield Answer(evidence, value, None, claims)
    for tag in evidence.tags:
        is_near = abs(tag.below_title or 0) <= NEAR and not evidence.is_agreed
        if is_near or not tag.has(*ELSEWHERE):
            yield Answer(evidence, tag.value, tag, stated.get(tag.value, ()))


def features_of(answer: Answer) -> Features:
    found = [(words, test(answer)) for words, test in EITHER.items()]
    if tag := answer.tag:
        found += [(mark.value, True) for mark in sorted(tag.marks)]
        found += [(words, test(answer, tag)) for words, test in SHOWN.items()]
    else:
        found += [(words, test(answer)) for words, test in UNSHOWN.items()]
    return {words: result if isinstance(result, float) else 1.0 for words, result in found if result}


def features_of_no_price(evidence: Evidence) -> Features:
    return {words: 1.0 for words, test in ABSENT.items() if test(evidence)}
