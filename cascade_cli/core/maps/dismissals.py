"""A person's word that a page has no price or is no product's, and the pages that it holds for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from xxhash import xxh3_64_hexdigest

from cascade_cli.core.assemble import place_of, structure_hash
from cascade_cli.core.claims import Reading, Refusal
from cascade_cli.core.maps import Dismissal
from cascade_cli.core.pipeline import Analysis

_OF_A_PRICE = ("price", "regular_price", "currency", "tax_included")


def look_of(page: Analysis) -> str:
    """A hash of the page's skeleton, the places of its amounts and the doubt about them, but of no value.

    A page that gains a price looks different, so what was said of it lapses.
    """
    verdict = page.verdict
    places = sorted({place_of(weighed.claim) for weighed in verdict.weighed()})
    doubt = verdict.hold.name if verdict.hold else "some" if verdict.winner else "none"
    return xxh3_64_hexdigest(" ".join([structure_hash(page), doubt, *places]).encode(errors="replace"))


def dismissal_of(page: Analysis, dismissals: Sequence[Dismissal], *, is_held: bool) -> Dismissal | None:
    """What was said of this very page or, if it would wait for review, of one that looks like it."""
    look = cache(partial(look_of, page))
    for dismissal in dismissals:
        if dismissal.url == page.url and (dismissal.answer == "not_product" or dismissal.look == look()):
            return dismissal
    alike = (dismissal for dismissal in dismissals if is_held and dismissal.alike)
    return next((dismissal for dismissal in alike if dismissal.look == look()), None)


def dismissed(reading: Reading, dismissal: Dismissal) -> Reading:
    """The reading as the person has it."""
    said = f"as answered in `cascade review` for {dismissal.url}"
    if dismissal.answer == "not_product":
        return replace(reading, refusal=Refusal("not_product", f"it is not a product, {said}"))
    choices = {field: choice for field, choice in reading.choices.items() if field not in _OF_A_PRICE}
    return replace(reading, choices=choices, warnings=(f"price: there is none, {said}",), held=None)
