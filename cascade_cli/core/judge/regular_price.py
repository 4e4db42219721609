"""The former price that goes with the price that won."""

import re
from collections.abc import Sequence

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.confidence import Ground
from cascade_cli.core.judge.currency import may_mean
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.values import currency_code
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.cues import ends_with, is_captioned, is_named_makers
from cascade_cli.core.view.marks import ANOTHER_KIND, BESIDE, FOR_SOME, NEAR
from cascade_cli.core.view.runs import Runs

_RECOMMENDED = re.compile(r"\b(?:msrp|rrp|srp|uvp|pvpr?)\b", re.IGNORECASE)


def choose_regular_price(evidence: Evidence, price: Claim, tags: Sequence[PriceCandidate]) -> Choice | None:
    """The higher price that the page crosses out beside the price, else the one that its data gives with it."""
    stated = [claim for claim in evidence.said_with(price, "regular_price") if claim.value > price.value]
    shown = [tag.claim("regular_price") for tag in _former_tags(evidence, price, tags)]
    is_derived = evidence.offer is not None and evidence.offer.base_price is not None
    if price.from_platform and (price.selection != "alone" or is_derived):  # the page may show another's
        stated = [claim for claim in stated if claim.from_platform]
        shown = [claim for claim in shown if any(claim.value == own.value for own in stated)]
    if not shown:
        return Ground.FORMER_STATED.choice(stated[0]) if stated else None
    agreeing = [claim for claim in stated if claim.value == shown[0].value]
    rivals = {claim.value: claim for claim in (*stated, *shown) if claim.value != shown[0].value}
    ground = Ground.AGREED if agreeing else Ground.FORMER_CONTESTED if rivals else Ground.FORMER_SHOWN
    return ground.choice(shown[0], agreeing, list(rivals.values()))


def _former_tags(evidence: Evidence, price: Claim, tags: Sequence[PriceCandidate]) -> list[PriceCandidate]:
    """Return the price's former prices: the shop's own before the maker's, then those that are struck through."""
    places = [
        tag
        for tag in tags
        if tag.value == price.value and not tag.has(Mark.IN_TILE, Mark.IN_STRIP, Mark.OPTION)
    ]
    found = [
        tag for tag in tags if tag.value > price.value and _goes_with(evidence.view.runs, tag, places, tags)
    ]
    is_net = any(place.has(Mark.BEFORE_TAX) for place in places)
    return sorted(
        found,
        key=lambda tag: (
            tag.has(Mark.HIDDEN),
            tag.has(Mark.BEFORE_TAX) != is_net,
            _is_the_makers(tag),
            not tag.has(Mark.STRUCK),
            not tag.is_former,
        ),
    )


def _goes_with(
    runs: Runs, tag: PriceCandidate, places: Sequence[PriceCandidate], tags: Sequence[PriceCandidate]
) -> bool:
    """Whether an amount is the former price of the one in these places, and not of a kilo or an extra."""
    is_labelled = ends_with(tag.before, "price_was", 2)
    reach = NEAR if is_labelled and not tag.has(Mark.IN_PROSE) else BESIDE + 2
    beside = [place for place in places if abs(place.span.start - tag.span.start) <= reach]
    if not beside or tag.below_title == 0 != beside[0].below_title or not _is_former(tag, beside):
        return False
    is_a_gifts = not tag.has(Mark.STRUCK) and pattern("price_gift").search(tag.before)
    if is_a_gifts or not any(_may_share_a_currency(tag.sign, place.sign) for place in beside):
        return False
    depth = max(runs.shared_depth(tag.node, place.node) for place in beside)
    between = (other for other in tags if beside[0].value < other.value < tag.value and not other.is_former)
    others = (other for other in between if other.has(Mark.UNIT_PRICE, Mark.REDUCED, Mark.RANGE_TOP))
    return not any(runs.shared_depth(tag.node, other.node) > depth for other in others)


def _may_share_a_currency(sign: str, other: str) -> bool:
    codes = currency_code(sign), currency_code(other)
    return all(may_mean(each, code) for each, code in zip((other, sign), codes, strict=True) if code)


def _is_the_makers(tag: PriceCandidate) -> bool:
    return (
        ends_with(tag.before, "price_makers")
        or is_captioned(tag, "price_makers")
        or bool(is_named_makers(tag))
    )


def _is_former(tag: PriceCandidate, places: Sequence[PriceCandidate]) -> bool:
    """By a mark, by its name, or as the higher of two bare prices. A struck one that is hidden may be over."""
    if tag.has(Mark.NAMED_OTHER, Mark.FROM) and not tag.has(Mark.STRUCK, Mark.LABELLED_FORMER, Mark.ALONE):
        return False
    if tag.is_former:
        return True
    if tag.has(*ANOTHER_KIND, *FOR_SOME, Mark.IN_TILE, Mark.OPTION, Mark.RANGE_TOP):
        return False
    if tag.has(Mark.HIDDEN):
        is_hidden_too = tag.has(Mark.STRUCK) and all(place.has(Mark.HIDDEN) for place in places)
        return is_hidden_too or (tag.has(Mark.NAMED_FORMER) and not tag.has(Mark.STRUCK))
    is_twin = any(
        place.has(Mark.LOWER_TWIN) and tag.span.start in (place.span.stop, place.span.start - len(tag.span))
        for place in places
    )
    return (is_twin and tag.has(Mark.ALONE)) or (tag.has(Mark.NAMED_FORMER) and not tag.has(Mark.IN_PROSE))
