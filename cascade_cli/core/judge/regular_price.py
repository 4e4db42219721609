"""The former price that goes with the price that won."""

import re
from collections.abc import Sequence

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.confidence import Ground
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.view import Mark, PriceTag
from cascade_cli.core.view.cues import has_own_label
from cascade_cli.core.view.marks import ANOTHER_KIND, BESIDE, FOR_SOME

_RECOMMENDED = re.compile(r"\b(?:msrp|rrp|srp|uvp|pvpr?)\b", re.IGNORECASE)


def choose_regular_price(evidence: Evidence, price: Claim, tags: Sequence[PriceTag]) -> Choice | None:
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


def _former_tags(evidence: Evidence, price: Claim, tags: Sequence[PriceTag]) -> list[PriceTag]:
    """Those that are struck through first. One that goes with a price per kilo is that price's."""
    runs = evidence.view.runs
    places = [
        tag
        for tag in tags
        if tag.value == price.value and not tag.has(Mark.IN_TILE, Mark.IN_STRIP, Mark.OPTION)
    ]
    units = [tag for tag in tags if tag.has(Mark.UNIT_PRICE) and tag.value > price.value]
    found = []
    for tag in tags:
        beside = [place for place in places if abs(place.span.start - tag.span.start) <= BESIDE + 2]
        is_in_the_name = runs.texts[tag.span.start] == evidence.view.title_text
        if tag.value > price.value and beside and not is_in_the_name and _is_former(tag, beside):
            depth = max(runs.shared_depth(tag.node, place.node) for place in beside)
            if not any(
                unit.value < tag.value and runs.shared_depth(tag.node, unit.node) > depth for unit in units
            ):
                found.append(tag)
    return sorted(found, key=lambda tag: (not tag.has(Mark.STRUCK), not tag.is_former, _is_the_makers(tag)))


def _is_the_makers(tag: PriceTag) -> bool:
    """A recommended price gives way to the one that the shop itself asked before the sale."""
    return bool(_RECOMMENDED.search(f"{tag.before} {tag.names}"))


def _is_former(tag: PriceTag, places: Sequence[PriceTag]) -> bool:
    """By a mark, by its name, or as the higher of two bare prices. A struck one that is hidden may be over."""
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
    return tag.has(Mark.ALONE) and (is_twin or (tag.has(Mark.NAMED_FORMER) and not has_own_label(tag)))
