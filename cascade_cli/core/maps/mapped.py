"""What a map's price may overrule, and what overrules it.

A pinned locator wins, unless the readers once agreed with it and now have reason not to. A learned one settles
what they leave open, and outvotes nothing.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cascade_cli.core.claims import Claim
from cascade_cli.core.judge.price import Verdict
from cascade_cli.core.judge.price_features import LEARNED, PINNED, Answer, is_undercut
from cascade_cli.core.judge.vetoes import Veto
from cascade_cli.core.page import Element
from cascade_cli.core.record import DEFAULT_CONFIDENCE
from cascade_cli.core.scoring import Scored
from cascade_cli.core.view import Mark, PriceTag, View
from cascade_cli.core.view.marks import FOR_SOME, OTHER

CLOSE_CALL = 1.0
"""In log odds. A rival that leads by less leaves the page open."""

_QUANTITY = re.compile(r"(?<![\w.,-])\d{1,4}(?![\w.,]| ?%)")
_NOT_THE_PRICE = OTHER | FOR_SOME | {Mark.NAMED_FORMER}


@dataclass(frozen=True)
class MappedPrice:
    """A map's or an API's claim to the price, beside the verdict that the readers reach with no map."""

    verdict: Verdict
    claim: Claim
    pointed_at: PriceTag | None
    is_watched: bool
    """The readers agreed with the locator when it was audited, so their dissent means that something changed."""

    @property
    def is_another_variants(self) -> bool:
        """A page shows one variant whichever is selected. That is no fault of the locator, and is not the price."""
        rival, tag = self._rival, self.pointed_at
        stated = rival.stated if rival else ()
        selections = {
            claim.selection for claim in stated if claim.from_platform or claim.selection != "alone"
        }
        if tag and tag.has(Mark.RANGE_LOW):
            return bool(selections)
        gives_way = bool(selections) if self.claim.standing == "learned" else "url" in selections
        return gives_way and self.claim.value in self.verdict.evidence.variant_prices

    @property
    def objection(self) -> str | None:
        """Why the locator has drifted, if it has."""
        tag, answer = self._tag, self._own.answer
        if tag and is_anothers(self.verdict.evidence.view, tag.node):
            return "that is another product's"
        if not (self.is_watched or self.claim.standing == "learned"):
            return None
        if self._rival is None and is_sure(self.verdict):
            return None
        if self._rival and self._is_outvoted(self._rival):
            return f"the page gives {self._rival.value} as its price"
        if tag and not tag.marks.isdisjoint(_NOT_THE_PRICE):
            return f"that amount is marked: {tag.objection}"
        if tag and is_undercut(answer, tag):
            return "a lower price stands right beside it"
        if tag and self.is_watched and self._may_be_for_a_quantity(tag):
            return "a number stands with it, and the page offers another price"
        if self.is_watched and not self.verdict.winner and self.verdict.evidence.view.no_offer_notice:
            return "the page says that there is no offer"
        return None

    def heard(self, weights: Mapping[str, float]) -> Verdict | None:
        """The verdict with this claim in it. None if the claim does not then come first."""
        own = self._own
        others = [scored for scored in self.verdict.ranked if scored is not own]
        if self.claim.standing != "learned":  # an unverified one is put before a person as it is
            own = Scored(own.answer, own.reasons | {PINNED: weights[PINNED]}, own.score + weights[PINNED])
        elif self._is_open:
            lead = max(self.verdict.none_score - own.score, 0.0)  # a locator may see what the readers cannot
            own = Scored(
                own.answer,
                own.reasons | {LEARNED: weights[LEARNED] + lead},
                own.score + weights[LEARNED] + lead,
            )
        elif own not in self.verdict.ranked:
            return None
        ranked = sorted([own, *others], key=lambda scored: -scored.score)
        return replace(self.verdict, ranked=ranked, mapped=self.claim) if ranked[0] is own else None

    @cached_property
    def _own(self) -> Scored[Answer]:
        value = self.claim.value
        known = next((scored for scored in self.verdict.ranked if scored.answer.value == value), None)
        return known or Scored(Answer(self.verdict.evidence, value, self.pointed_at, ()), {}, 0)

    @cached_property
    def _tag(self) -> PriceTag | None:
        """The amount that the locator points at, unless the page also shows that value as a plain price."""
        best = self._own.answer.tag
        return best if best and best.is_offered else self.pointed_at or best

    @property
    def _rival(self) -> Answer | None:
        winner = self.verdict.winner
        return winner if winner and winner.value != self.claim.value else None

    def _is_outvoted(self, rival: Answer) -> bool:
        if is_sure(self.verdict) or (rival.stated and not self._own.answer.stated and self.is_watched):
            return True
        lead = self.verdict.ranked[0].score - self._own.score
        return self.claim.standing == "learned" and (
            bool(rival.stated) or (self.is_watched and lead > CLOSE_CALL)
        )

    def _may_be_for_a_quantity(self, tag: PriceTag) -> bool:
        """In any language, a bulk price has a number in its line or the next that is no amount."""
        evidence = self.verdict.evidence
        if all(other.value == tag.value for other in evidence.offered):
            return False
        view = evidence.view
        beside = (at for at in (tag.span.start - 1, tag.span.stop) if 0 <= at < len(view.runs))
        taken = [view.runs.span(view.anchor), *(other.span for other in evidence.tags)]
        texts = (view.runs.texts[at] for at in beside if not any(at in span for span in taken))
        return any(_QUANTITY.search(text) for text in (tag.before, tag.after, *texts))

    @property
    def _is_open(self) -> bool:
        """Whether the readers only lack the evidence to choose. Evidence against the value, no locator answers."""
        answer, tag = self._own.answer, self._tag
        if answer.tag is None and not answer.stated and self.verdict.evidence.stated:
            return False
        if tag and self.is_watched and tag.has(Mark.OPTION):
            return False
        hold = replace(self.verdict, ranked=[self._own]).hold
        if hold is Veto.TWINS:
            return not self.is_watched or (tag is not None and self._is_the_sale_price(tag))
        return hold is None

    def _is_the_sale_price(self, tag: PriceTag) -> bool:
        """Of two bare amounts the lower is paid, unless it is small enough for a fee or the other is called current."""
        others = (other for other in self.verdict.evidence.offered if other.value != tag.value)
        return tag.has(Mark.ALONE) and all(
            other.value / 2 < tag.value < other.value and not other.has(Mark.NAMED_CURRENT)
            for other in others
        )


def is_sure(verdict: Verdict) -> bool:
    """Whether the verdict is good enough for a record."""
    if verdict.winner is None or verdict.hold:
        return False
    return verdict.probability(verdict.ranked[0].score) >= DEFAULT_CONFIDENCE


def is_beyond_doubt(verdict: Verdict) -> bool:
    """Whether the page offers one price, by its title, alone in an element that is called a price."""
    tag = verdict.winner.tag if verdict.winner and is_sure(verdict) else None
    marks = {Mark.FIRST, Mark.ALONE, Mark.NEAR_TITLE, Mark.NAMED_PRICE}
    if tag is None or not marks <= tag.marks or tag.has(Mark.UNKNOWN_LABEL, Mark.LINKED):
        return False
    return {offered.value for offered in verdict.evidence.offered} == {tag.value}


def is_anothers(view: View, node: Element) -> bool:
    """Whether an element is in a tile, a strip or a menu that leads to another page."""
    block = next(filter(view.is_foreign, view.runs.path(node)), None) if view.is_foreign(node) else None
    return block is not None and any(map(view.leads_away, block.iter("a")))
