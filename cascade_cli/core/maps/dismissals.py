"""The answers of `review` that no locator can hold, and the pages that they hold for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, partial

from xxhash import xxh3_64_hexdigest

from cascade_cli.core.assemble import place_of, structure_hash
from cascade_cli.core.claims import Choice, Reading, Refusal
from cascade_cli.core.maps import UNCONFIRMED, Dismissal
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.record import DEFAULT_CONFIDENCE, OF_THE_PRICE
from cascade_cli.core.view import visible_text

_NUMBER = re.compile(r"\d[\d.,]*")


def look_of(page: Analysis) -> str:
    """A hash of the page's skeleton, the places of its amounts and the doubt about them, but of no value.

    A page that gains a price looks different, so what was said of it lapses.
    """
    verdict = page.verdict
    places = sorted({place_of(weighed.claim) for weighed in verdict.weighed()})
    doubt = verdict.hold.name if verdict.hold else "some" if verdict.winner else "none"
    return xxh3_64_hexdigest(" ".join([structure_hash(page), doubt, *places]).encode(errors="replace"))


def amounts_of(page: Analysis) -> tuple[str, ...]:
    """Return the numbers on a page that could be its price, whether or not the readers take them for amounts."""
    guess = page.verdict.choice()
    values = {each.value for each in page.verdict.weighed() if not each.is_other}
    values |= {guess.claim.value} if guess else set()
    places = () if values else filter(page.view.shows, page.view.named("price"))
    unread = {number for node in places for number in _NUMBER.findall(visible_text(node))}
    return tuple(sorted({*map(str, values), *unread}))


def dismissal_of(page: Analysis, dismissals: Sequence[Dismissal], *, is_held: bool) -> Dismissal | None:
    """Return what was said of this very page or, if it would wait for review, of one that looks like it.

    "No price" speaks of the amounts that its page showed, so a page with any other is not like it.
    """
    look, amounts = cache(partial(look_of, page)), cache(partial(amounts_of, page))
    for own in (each for each in dismissals if each.url == page.url):
        if own.answer == "no_price" and own.look == look() and own.amounts in ((), amounts()):
            return own
        if own.answer == "not_product" or (own.answer == "price" and not _is_settled_alone(page)):
            return own
    alike = (each for each in dismissals if is_held and each.alike and each.look == look())
    return next((each for each in alike if each.answer == "not_product" or each.amounts == amounts()), None)


def dismissed(reading: Reading, dismissal: Dismissal) -> Reading:
    """Return the reading as the person has it."""
    said = f"as answered in `cascade review` for {dismissal.url}"
    if dismissal.answer == "not_product":
        return replace(reading, refusal=Refusal("not_product", f"it is not a product, {said}"))
    if dismissal.answer == "price":
        return _with_price(reading, Decimal(dismissal.amounts[0]))
    choices = {field: choice for field, choice in reading.choices.items() if field not in OF_THE_PRICE}
    return replace(reading, choices=choices, warnings=(f"price: there is none, {said}",), held=None)


def _with_price(reading: Reading, answer: Decimal) -> Reading:
    """Return the reading with the answered price while the readers still work it out, and else held for review."""
    price = reading.choices.get("price")
    if price and price.claim.value == answer and price.claim.standing and not reading.held:
        return reading
    claim = next((each.claim for each in reading.prices if each.value == answer), None)
    if claim is None or (claim.source == "visible" and not claim.from_platform):
        why = f"the price was answered as {answer} in `cascade review`, and no locator gives that"
        return replace(reading, held=f"{why}. Answer again, or write one into the map")
    is_same = price is not None and price.claim.value == answer
    kept = {field: choice for field, choice in reading.choices.items() if is_same or field != "regular_price"}
    own = Choice(claim, UNCONFIRMED, why=("it was confirmed in `cascade review`",))
    return replace(reading, choices=kept | {"price": own}, held=None)


def _is_settled_alone(page: Analysis) -> bool:
    """Return whether the judge is sure of the price with no map. The doubt that was answered is then gone."""
    price = page.verdict.choice()
    return price is not None and price.confidence >= DEFAULT_CONFIDENCE and not read_page(page).held
