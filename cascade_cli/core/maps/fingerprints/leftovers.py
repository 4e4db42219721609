"""The amounts that must not pass for a price that was taken away, neither in a repair nor in a record."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from cascade_cli.core.maps.fingerprints import Fingerprint, TextContext
from cascade_cli.core.maps.fingerprints.contexts import CROSSING_OUT, Contexts
from cascade_cli.core.maps.marks import is_discount
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.marks import BESIDE, NEAR

FAMILIAR = 0.4
"""The fit from which an amount may be one that the old pages had."""
FAR_BETTER = 0.25
WRITTEN_OTHERWISE = 0.15
"""Taken from the fit with an old amount that had other words in its own run."""


class Suspect:
    """One amount of a page, held against the fingerprint of the price and of the amounts that stood by it."""

    def __init__(self, contexts: Contexts, tag: PriceCandidate, known: Fingerprint) -> None:
        self._contexts, self._tag, self._known = contexts, tag, known
        self.context = contexts.of(tag.node, tag.span)
        self.fit = contexts.best_fit(tag.span, known.places)

    @property
    def is_left_over(self) -> bool:
        """Whether it may be left over, and the page is known to be laid out as the old ones were."""
        is_known = (
            self.fit >= FAMILIAR or self._has_lost_its_twin or self._contexts.has_a_gap(self._known.places)
        )
        return is_known and self.may_be_left_over

    @property
    def may_be_left_over(self) -> bool:
        """Whether an amount that the judge or a model chose may be only the best of those that are left."""
        return self._is_no_price(is_gone=self._contexts.has_a_gap(self._known.places))

    @property
    def has_moved_up(self) -> bool:
        """Whether an amount among the price's old words is only its old neighbour."""
        return self._is_no_price(is_gone=self._contexts.is_beside_a_gap(self._tag.span, self._known.places))

    @property
    def has_new_label(self) -> bool:
        """New words that do not say "price" may say anything: "Gift box £4" has only taken the price's place."""
        own, is_inside = self.context, any(map(str.isalpha, self._tag.amount.before))
        return self._tag.has(Mark.UNKNOWN_LABEL) and not any(
            old.text == own.text if is_inside else old.before[0] == own.before[0]
            for old in self._known.places
        )

    @cached_property
    def is_vouched_for(self) -> bool:
        """Whether the markup says that this is the price: by its classes or, once they are renamed, by its build."""
        known = self._known
        own, others = ({old.classes for old in places} for places in (known.places, known.others))
        if self.context.classes in own - others - {""}:
            return True
        if not self._has_old_classes:
            return self._is_built_as_the_price
        # After a sale the price stands where the former one stood, and the classes no longer mark it as that.
        former = self._fit_as(self._tag, [other for other in known.others if other.is_former])
        is_in_its_place = former >= max(self._fit_as(self._tag, known.others), FAMILIAR)
        return is_in_its_place and self._tag.is_plain and not self._has_company(2)

    def _is_no_price(self, *, is_gone: bool) -> bool:
        return not self.is_vouched_for and (self._was_another or (is_gone and not self._has_moved_whole))

    @property
    def _is_built_as_the_price(self) -> bool:
        """Where the former price was built alike, both must still be there, and the price is the lower."""
        own, tag = self.context, self._tag
        if not any((old.markup, old.text) == (own.markup, own.text) for old in self._known.places):
            return False
        if not (twins := self._twins):
            return True
        alike = self._built_alike(NEAR)
        is_one_pair = all(other.is_former for other in twins) and len({one.element for one in twins}) == 1
        return is_one_pair and len(alike) == 1 and tag.value < min(alike)

    @property
    def _has_old_classes(self) -> bool:
        known, node = self._known, self._tag.node
        old = {name for place in (*known.places, *known.others) for name in place.classes.split(".")}
        old |= set(known.element.parent_attribs.get("class", "").split())
        blocks = [node, *node.iterancestors()][:3]
        return any(name in old for block in blocks for name in block.get("class", "").split())

    @property
    def _was_another(self) -> bool:
        """Whether the old pages had this amount too, beside the price: another seller's offer, say."""
        if self._has_lost_its_twin or (self._has_a_badge and not self._has_company(BESIDE)):
            return True
        is_the_higher = any(value < self._tag.value for value in self._built_alike(BESIDE))
        if is_the_higher and self._twins and all(twin.is_former for twin in self._twins):
            return True
        return self._fit_as(self._tag, self._vacant) > max(self.fit, FAMILIAR)

    @property
    def _twins(self) -> list[TextContext]:
        """The other amounts of the old pages that were written and built as this one is."""
        return [other for other in self._known.others if self._is_alike(other)]

    @property
    def _has_lost_its_twin(self) -> bool:
        """Whether the price always stood right by such an amount, as one without tax, and only one is left."""
        twins = {other.below_title for other in self._twins}
        beside = ({old.below_title - old.runs, old.below_title + old.runs} for old in self._known.places)
        was_on_sale = all(other.is_former for other in self._twins)
        return all(map(twins.intersection, beside)) and not self._built_alike(2, former_too=was_on_sale)

    @property
    def _has_a_badge(self) -> bool:
        """A discount's badge came with two amounts. If it is still there beside one, that may be either."""
        own = self.context
        badges = set(filter(is_discount, (own.before[0], own.after[0])))
        alike = (other for other in self._known.others if other.text == own.text)
        return any(badges & {*other.before[:3], *other.after[:3]} for other in alike)

    @cached_property
    def _vacant(self) -> list[TextContext]:
        """The other amounts' places that this one could hold: those that no other amount now holds."""
        places = (
            other for other in self._known.others if other.element.partition(".")[0] not in CROSSING_OUT
        )
        fits = ((place, self._fit_as(self._tag, [place])) for place in places)
        rivals = self._around(NEAR)
        return [
            place
            for place, fit in fits
            if fit >= FAMILIAR and all(self._fit_as(rival, [place]) <= fit + FAR_BETTER for rival in rivals)
        ]

    @property
    def _has_moved_whole(self) -> bool:
        """Whether a plain amount by the title or button is written as the price was, and is like no old one."""
        tag, known = self._tag, self._known
        is_placed = tag.is_plain and tag.has(Mark.NEAR_TITLE, Mark.NEAR_BUTTON) and not tag.has(Mark.LINKED)
        is_new = bool(known.lineage) and not self._vacant
        return is_placed and is_new and any(old.text == self.context.text for old in known.places)

    def _fit_as(self, tag: PriceCandidate, others: Sequence[TextContext]) -> float:
        contexts = self._contexts
        text = contexts.of(tag.node, tag.span).text
        fits = (contexts.best_fit(tag.span, [one]) - WRITTEN_OTHERWISE * (one.text != text) for one in others)
        return max(fits, default=0)

    def _around(self, reach: int) -> list[PriceCandidate]:
        """Return the amounts of another value within some runs of this one."""
        span = range(self._tag.span.start - reach, self._tag.span.stop + reach)
        return [other for other in self._contexts.view.tags_within(span) if other.value != self._tag.value]

    def _built_alike(self, reach: int, *, former_too: bool = True) -> set[Decimal]:
        """Return the other amounts nearby that are written and built as this one is."""
        around = (other for other in self._around(reach) if former_too or not other.is_former)
        return {other.value for other in around if self._is_alike(self._contexts.of(other.node, other.span))}

    def _is_alike(self, other: TextContext) -> bool:
        """The outermost element does not count, since a sale or a variant may add a wrapper."""
        own = self.context
        return other.text == own.text and other.markup.split()[:-1] == own.markup.split()[:-1]

    def _has_company(self, reach: int) -> bool:
        return any(other.is_plain or other.is_former for other in self._around(reach))
