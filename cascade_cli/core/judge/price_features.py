"""What speaks for and against each answer to "what is the price?". Each feature is an id and a test.

A tag's marks are features as well. `reasons.toml` has each feature's words, and `fitting/fit.py` gives it its weight.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.mismatch import mismatch
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.scoring import Features
from cascade_cli.core.values import find_amounts
from cascade_cli.core.values.price import CENT
from cascade_cli.core.values.tax import may_add_tax
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.cues import has_own_label, is_followed_by_words, is_qualified
from cascade_cli.core.view.elements import is_disabled
from cascade_cli.core.view.marks import ANOTHER_KIND, ELSEWHERE, FORMER, NEAR

NO_PRICE = "no_price"

MARKS = {
    mark: mark.name.lower()
    for mark in Mark
    if mark not in (Mark.CALLED_OTHER, Mark.ICON, Mark.NO_SIGN, Mark.PER_PIECE, Mark.RANGE_LOW, Mark.WITH_TAX)
}
"""The marks that are features, with their ids. The others only serve further tests."""

_PLACEHOLDER = re.compile(r"1(?:\.00?)?|9{5,}(?:\.(?:00?|99))?")


@dataclass(frozen=True)
class Answer:
    """One value, on the word of one of its tags or of the embedded data alone."""

    evidence: Evidence
    value: Decimal
    tag: PriceCandidate | None
    stated: tuple[Claim, ...]

    @property
    def sightings(self) -> list[PriceCandidate]:
        return self.evidence.by_value.get(self.value, [])

    @cached_property
    def own_sightings(self) -> list[PriceCandidate]:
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
        return [
            claim
            for claim in evidence.stated
            if claim.value != self.value and not mismatch(evidence, claim, tag)
        ]

    @cached_property
    def rival(self) -> PriceCandidate | None:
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


Test = Callable[[Answer, PriceCandidate], object]


def _follows_the_first(answer: Answer, tag: PriceCandidate) -> bool:
    """What comes some lines after the price is mostly a charge, an extra or another offer."""
    first = answer.evidence.first
    return first is not None and first.value != tag.value and tag.span.start > first.span.stop + 2


def is_borne_out(answer: Answer, tag: PriceCandidate) -> bool:
    """Instalments add up to the price, a saving leads to it, and tax is added to reach it."""
    close = (
        [other for other in answer.evidence.tags if other.is_beside(tag) and other.value]
        if tag.is_plain
        else []
    )
    savings = {other.value for other in close if other.has(Mark.SAVING)}
    return any(
        (
            other.has(Mark.INSTALMENT)
            and 1 < (times := round(tag.value / other.value)) <= 24
            and abs(tag.value / times - other.value) < CENT
        )
        or (other.is_former and other.value - tag.value in savings)
        or (other.has(Mark.NET_OF_NEIGHBOUR) and may_add_tax(other.value, tag.value))
        for other in close
    )


def _follows_a_refusal(answer: Answer, tag: PriceCandidate) -> bool:
    """After "Sold out" or "Call for price", an amount with a name of its own is a substitute's or an extra's."""
    notice = answer.evidence.view.no_offer_notice if has_own_label(tag) else None
    label = tag.span.start if tag.amount.before else tag.span.start - 1
    return notice is not None and notice < label


def _is_dwarfed(answer: Answer, tag: PriceCandidate) -> bool:
    """An extra, a fee or an instalment is a fraction of the price, or of the former price."""
    return (
        answer.evidence.highest_price
        > (10 if tag.has(Mark.REDUCED) and tag.has(Mark.FIRST) else 3) * tag.value
    )


def is_undercut(answer: Answer, tag: PriceCandidate) -> bool:
    offered = answer.evidence.offered
    return any(
        other.has(Mark.LOWER_TWIN) and other.value < tag.value and other.is_beside(tag) for other in offered
    )


def _is_cheapest_option(answer: Answer, tag: PriceCandidate) -> bool:
    """Small shops show prices only in a drop-down of sizes, which opens with "Choose"."""
    options = answer.evidence.options if tag.has(Mark.OPTION) and not answer.evidence.first else None
    if options is None or any(
        other.has(Mark.FROM) and other.has(Mark.NEAR_TITLE) and other.value > tag.value
        for other in answer.evidence.tags
    ):
        return False
    if not all(variant.price for variant in options.value):
        return False
    prices = [variant.price for variant in options.value if variant.availability != "out_of_stock"]
    return bool(tag.value == min(prices, default=None))


def _follows_a_lone_former_price(answer: Answer, tag: PriceCandidate) -> bool:
    """A former price with nothing beside it shows where the price is missing."""
    return any(
        abs(lone.below_title or 0) <= abs(tag.below_title or 0) for lone in answer.evidence.lone_former
    )


def _follows_a_gap(answer: Answer, tag: PriceCandidate) -> bool:
    gap = None if answer.stated else answer.evidence.view.price_gap
    return gap is not None and gap <= tag.span.start - 2


def _is_free(answer: Answer, tag: PriceCandidate) -> bool:
    """Shops also write 0 for "ask us". So it takes the word, a former price, or data and a live button that agree."""
    evidence, view = answer.evidence, answer.evidence.view
    if tag.value or tag.has(*ELSEWHERE, *ANOTHER_KIND, *FORMER, Mark.HIDDEN, Mark.FROM, Mark.OPTION):
        return False
    if not tag.has(Mark.ZERO):
        return evidence.stated_zero is not None
    others = [
        other
        for other in evidence.tags
        if other.value and other.has(Mark.NEAR_TITLE) and not other.has(*ELSEWHERE)
    ]
    if evidence.stated or not tag.has(Mark.NEAR_TITLE) or not all(other.is_former for other in others):
        return False
    is_on_sale = (
        view.buy_button is not None and not is_disabled(view.buy_button) and view.no_offer_notice is None
    )
    is_open = (
        evidence.options
        or evidence.said("variants")
        or any(claim.value in UNAVAILABLE for claim in evidence.said("availability"))
    )
    return is_on_sale and not is_open and bool(others or evidence.stated_zero)


def is_in_the_head(answer: Answer) -> bool:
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


def doubted(doubt: Doubt) -> Callable[[Answer], bool]:
    return lambda answer: bool(answer.stated) and all(doubt in claim.doubts for claim in answer.stated)


def _shown_only(*marks: Mark) -> Callable[[Answer], bool]:
    return lambda answer: bool(answer.own_sightings) and all(tag.has(*marks) for tag in answer.own_sightings)


def _is_shown_only_as_former(answer: Answer) -> bool:
    shown = answer.own_sightings
    return bool(shown) and all(tag.has(*FORMER) or is_undercut(answer, tag) for tag in shown)


def _is_shown_only_as_other(answer: Answer) -> bool:
    is_selected = any(claim.from_platform or claim.selection in ("url", "default") for claim in answer.stated)
    return _shown_only(*ANOTHER_KIND, *(() if is_selected else (Mark.RANGE_TOP,)))(answer)


def _is_explained_away(answer: Answer) -> bool:
    rival = answer.rival
    return rival is not None and all(mismatch(answer.evidence, claim, rival) for claim in answer.stated)


SHOWN: dict[str, Test] = {
    "by_title": lambda answer, tag: tag.has(Mark.FIRST) and tag.below_title in range(5),
    "no_title_to_go_by": lambda answer, tag: tag.below_title is None and tag.has(Mark.FIRST),
    "label_apart": lambda answer, tag: tag.has(Mark.UNKNOWN_LABEL) and not is_qualified(tag),
    "only_amount": lambda answer, tag: (
        tag.has(Mark.FIRST)
        and all(
            other.value == tag.value or other.is_other
            for other in answer.evidence.tags
            if not other.has(Mark.FAR_FROM_TITLE)
        )
    ),
    "first_at_a_distant_button": lambda answer, tag: (
        tag.marks >= {Mark.FIRST, Mark.NEAR_BUTTON} and not tag.has(Mark.NEAR_TITLE)
    ),
    "in_button": lambda answer, tag: tag.above_button == 0 and tag.is_plain,
    "after_the_first": _follows_the_first,
    "borne_out": is_borne_out,
    "by_button": lambda answer, tag: tag.above_button is not None and 0 <= tag.above_button <= 8,
    "after_button": lambda answer, tag: 0 < -(tag.above_button or 0) < (tag.below_title or 0),
    "repeated": lambda answer, tag: (
        sum(other.is_plain and not other.is_beside(tag) for other in answer.sightings) > 0
    ),
    "words_follow": lambda answer, tag: is_followed_by_words(tag),
    "after_refusal": _follows_a_refusal,
    "dwarfed": _is_dwarfed,
    "undercut": is_undercut,
    "cheapest_option": _is_cheapest_option,
    "after_lone_former": _follows_a_lone_former_price,
    "after_gap": _follows_a_gap,
    "free": _is_free,
    "confirmed": lambda answer, tag: answer.witnesses,
    "marked_up_here": lambda answer, tag: answer.stated and answer.is_plain and not answer.witnesses,
    "variant_price": lambda answer, tag: (
        tag.is_plain and not answer.stated and tag.value in answer.evidence.variant_prices
    ),
    "data_excused": lambda answer, tag: (
        answer.evidence.stated and tag.is_offered and not (answer.stated or answer.unexplained)
    ),
    "data_differs": lambda answer, tag: answer.unexplained,
}
"""For a value on the word of a tag."""

UNSHOWN: dict[str, Callable[[Answer], object]] = {
    "data_only": lambda answer: True,
    "held_hidden": lambda answer: any(
        tag.has(Mark.HIDDEN, Mark.IN_FRAME) and not tag.has(Mark.IN_TILE) for tag in answer.sightings
    ),
    "shown_as_former": _is_shown_only_as_former,
    "shown_as_other": _is_shown_only_as_other,
    "shown_for_some": _shown_only(Mark.CONDITIONAL, Mark.BULK),
    "shown_before_tax": _shown_only(Mark.BEFORE_TAX, Mark.NET_OF_NEIGHBOUR),
    "plain_rival": lambda answer: answer.plain_rival,
    "explained_away": _is_explained_away,
}
"""For a value on the word of the embedded data alone."""

EITHER: dict[str, Callable[[Answer], object]] = {
    "stated": lambda answer: answer.stated,
    "in_schema": _stated_by("json-ld", "microdata", "rdfa"),
    "in_opengraph": _stated_by("opengraph"),
    "in_state": _stated_by("hydration"),
    "first_stated": lambda answer: answer.stated and answer.stated[0] is answer.evidence.stated[0],
    "from_platform": lambda answer: any(claim.from_platform for claim in answer.stated),
    "url_selects": lambda answer: any(claim.selection == "url" for claim in answer.stated),
    "other_agreed": lambda answer: answer.evidence.agreed not in (None, answer.value),
    "in_head": is_in_the_head,
    "placeholder": _is_a_placeholder,
    "data_several": doubted(Doubt.SEVERAL),
    "data_in_cents": doubted(Doubt.UNKNOWN_UNITS),
    "data_expired": doubted(Doubt.EXPIRED),
    "data_restricted": doubted(Doubt.RESTRICTED),
}

ABSENT: dict[str, Callable[[Evidence], object]] = {
    NO_PRICE: lambda evidence: True,
    "stated_zero": lambda evidence: evidence.stated_zero and not evidence.stated,
    "price_gap": lambda evidence: not evidence.is_agreed and evidence.view.price_gap is not None,
}
"""For the answer "no_price"."""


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
            # The data is no witness for an amount that the page marks as something else.
            yield Answer(evidence, tag.value, tag, stated.get(tag.value, ()) if tag.is_plain else ())


def features_of(answer: Answer) -> Features:
    found = [(feature, test(answer)) for feature, test in EITHER.items()]
    if tag := answer.tag:
        found += [(MARKS[mark], True) for mark in sorted(tag.marks) if mark in MARKS]
        found += [(feature, test(answer, tag)) for feature, test in SHOWN.items()]
    else:
        found += [(feature, test(answer)) for feature, test in UNSHOWN.items()]
    if ("free", True) in found:
        found = [pair for pair in found if pair[0] not in ("zero", "dwarfed", "after_lone_former")]
    return {feature: result if isinstance(result, float) else 1.0 for feature, result in found if result}


def features_of_no_price(evidence: Evidence) -> Features:
    return {feature: 1.0 for feature, test in ABSENT.items() if test(evidence)}
