"""The amounts that must not pass for a price that was taken away."""

from collections.abc import Sequence

from cascade_cli.core.maps.marks import is_discount
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view import Mark, PriceTag
from cascade_cli.core.view.marks import BESIDE, NEAR
from cascade_cli.learn.fingerprints import CROSSING_OUT, Fingerprint, TextContext, context_of
from cascade_cli.learn.heal.likeness import best_fit, is_beside_a_gap, left_a_gap

FAMILIAR = 0.4
"""The fit from which an amount may be one that the old pages had."""
FAR_BETTER = 0.25
WRITTEN_OTHERWISE = 0.15
"""Taken from the fit with an old amount that had other words in its own run."""


def has_moved_up(page: Analysis, tag: PriceTag, known: Fingerprint) -> bool:
    """Whether an amount among the price's old words is only its old neighbour."""
    if is_vouched_for(page, tag, known):
        return False
    is_gone = is_beside_a_gap(page, tag.span, known.places) and not _has_moved_whole(page, tag, known)
    return is_gone or _was_another_amount(page, tag, known)


def is_a_stand_in(page: Analysis, tag: PriceTag, known: Fingerprint) -> bool:
    """Whether an amount that the judge or a model chose is only the best of those that are left."""
    if is_vouched_for(page, tag, known):
        return False
    is_gone = left_a_gap(page, known.places) and not _has_moved_whole(page, tag, known)
    return is_gone or _was_another_amount(page, tag, known)


def has_new_label(tag: PriceTag, place: TextContext, known: Fingerprint) -> bool:
    """New words that do not say "price" may say anything: "Gift box £4" has only taken the price's place."""
    if not tag.has(Mark.UNKNOWN_LABEL):
        return False
    is_inside = any(map(str.isalpha, tag.amount.before))
    return not any(
        old.text == place.text if is_inside else old.before[0] == place.before[0] for old in known.places
    )


def _was_another_amount(page: Analysis, tag: PriceTag, known: Fingerprint) -> bool:
    """Whether the old pages had this amount too, beside the price: another seller's offer, say."""
    place = context_of(page, tag.node, tag.span)
    if _was_one_of_two(place, known) and not _has_company(page, tag, BESIDE):
        return True
    return _fit_as(page, tag, _vacant(page, tag, known)) > max(
        best_fit(page, tag.span, known.places), FAMILIAR
    )


def _vacant(page: Analysis, tag: PriceTag, known: Fingerprint) -> list[TextContext]:
    """The other amounts' places that this one could hold: those that no other amount now holds."""
    rivals = [other for other in page.view.tags_within(_around(tag, NEAR)) if other.value != tag.value]
    places = (other for other in known.others if other.element.partition(".")[0] not in CROSSING_OUT)
    form = _form(context_of(page, tag.node, tag.span))
    is_as_the_price = form in map(_form, known.places)

    def is_held(place: TextContext, fit: float, rival: PriceTag) -> bool:
        """Two amounts that changed places each fit the other's, and only their forms tell them apart."""
        is_its_own = is_as_the_price and form != _form(place) == _form(
            context_of(page, rival.node, rival.span)
        )
        return _fit_as(page, rival, [place]) > fit + (-FAR_BETTER if is_its_own else FAR_BETTER)

    fits = ((place, _fit_as(page, tag, [place])) for place in places)
    return [
        place
        for place, fit in fits
        if fit >= FAMILIAR and not any(is_held(place, fit, rival) for rival in rivals)
    ]


def _form(place: TextContext) -> tuple[str, str, int]:
    """How an amount is written and marked up, which renaming its classes leaves alone."""
    tag, *classes = place.element.split(".")
    return place.text, tag, len(classes)


def _around(tag: PriceTag, reach: int) -> range:
    return range(tag.span.start - reach, tag.span.stop + reach)


def _fit_as(page: Analysis, tag: PriceTag, others: Sequence[TextContext]) -> float:
    text = context_of(page, tag.node, tag.span).text
    fits = (
        best_fit(page, tag.span, [other]) - (0 if other.text == text else WRITTEN_OTHERWISE)
        for other in others
    )
    return max(fits, default=0)


def is_vouched_for(page: Analysis, tag: PriceTag, known: Fingerprint) -> bool:
    """Whether the shop's classes are still the old ones, and say that this is the price.

    It has those that only the price had, or it stands where a former price stood and they do not mark it as one.
    """
    own, others = ({_classes(old) for old in places} for places in (known.places, known.others))
    if _classes(context_of(page, tag.node, tag.span)) in own - others - {""}:
        return True
    former = [other for other in known.others if other.is_former]
    is_in_its_place = _fit_as(page, tag, former) >= max(_fit_as(page, tag, known.others), FAMILIAR)
    return (
        is_in_its_place and tag.is_plain and not _has_company(page, tag, 2) and _has_old_classes(tag, known)
    )


def _has_old_classes(tag: PriceTag, known: Fingerprint) -> bool:
    old = {name for place in (*known.places, *known.others) for name in _classes(place).split(".")}
    old |= set(known.element.parent_attribs.get("class", "").split())
    blocks = [tag.node, *tag.node.iterancestors()][:3]
    return any(name in old for block in blocks for name in block.get("class", "").split())


def _has_moved_whole(page: Analysis, tag: PriceTag, known: Fingerprint) -> bool:
    """Whether a plain amount by the title or button is written as the price was, and is like no old one."""
    text = context_of(page, tag.node, tag.span).text
    is_placed = tag.is_plain and tag.has(Mark.NEAR_TITLE, Mark.NEAR_BUTTON) and not tag.has(Mark.LINKED)
    is_new = bool(known.lineage) and not _vacant(page, tag, known)
    return is_placed and is_new and any(old.text == text for old in known.places)


def _classes(place: TextContext) -> str:
    return place.element.partition(".")[2]


def _has_company(page: Analysis, tag: PriceTag, reach: int) -> bool:
    around = page.view.tags_within(_around(tag, reach))
    return any(other.value != tag.value and (other.is_plain or other.is_former) for other in around)


def _was_one_of_two(place: TextContext, known: Fingerprint) -> bool:
    """A discount's badge came with two amounts. If it is still there beside one, that may be either."""
    badges = set(filter(is_discount, (place.before[0], place.after[0])))
    return any(
        other.text == place.text and badges & {*other.before[:3], *other.after[:3]} for other in known.others
    )
