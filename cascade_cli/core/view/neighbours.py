"""The marks that a price tag gets from the amounts around it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cascade_cli.core.values import currency_code, find_amounts
from cascade_cli.core.values.availability import names_a_first_day
from cascade_cli.core.values.price import CENT
from cascade_cli.core.values.tax import adds_tax, adds_vat, may_add_tax
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import cues
from cascade_cli.core.view.amounts import DASHES
from cascade_cli.core.view.marks import ANOTHER_KIND, NEAR, Mark, PriceCandidate

MOST_IN_A_PACK = 60
_LEAST_FOR_BARE_TAX = 30
"""Below this, two prices differ by a tax rate, to the cent, too often by chance."""

_PERCENT_OFF = re.compile(r"[-−–] ?(\d\d?)(?:[.,]\d\d?)? ?%|(?<![\d.,])(\d\d)(?:[.,]\d\d?)? ?%|%(\d\d?)\b")
_LEAST_QUANTITY = re.compile(r"(?:^|[(|] ?)(?:[≥>]=? ?(?!1\b)\d+|(?!1\b)\d+ ?\+)")
_DATE = re.compile(r"\d\d?[./ ]\w+")
_SEVERAL = re.compile(r" ?(?:[1-9]\d+|[2-9]) ?")
_MINUS = re.compile(r"(?<!\S)[-−](?=\S)")


def compared(tags: list[PriceCandidate], currency: str | None) -> list[PriceCandidate]:
    """The tags, which come in reading order, with these marks added. `currency` is the markup's."""
    tests: dict[Mark, Callable[[PriceCandidate, PriceCandidate], bool]] = {
        Mark.CONVERTED: lambda tag, other: _is_converted(tag, other, currency),
        **_PAIR_MARKS,
    }
    tags = [_with(tag, _condition(tag, tags)) for tag in tags]
    tags = [
        _with(tag, _as_its_copy(tag, tags) or _as_a_share(tag, tags) or _as_a_net_price(tag, tags))
        for tag in tags
    ]
    marked = []
    for index, tag in enumerate(tags):
        around = () if tag.is_other else tags[max(index - 3, 0) : index + 4]
        beside = [other for other in around if other.value != tag.value and other.is_beside(tag)]
        found = (mark for mark, test in tests.items() if any(test(tag, other) for other in beside))
        marked.append(_with(tag, next(found, None) if beside else None))
    first = min((tag for tag in marked if tag.is_plain), key=_remoteness, default=None)
    if first is None or (_remoteness(first) > 2 * NEAR and not first.has(Mark.NAMED_PRICE)):
        return marked
    return [_with(tag, _against_the_first(tag, first)) for tag in marked]


def _with(tag: PriceCandidate, mark: Mark | None) -> PriceCandidate:
    return replace(tag, marks=tag.marks | {mark}) if mark else tag


def _condition(tag: PriceCandidate, tags: list[PriceCandidate]) -> Mark | None:
    """Words such as "with club card" or "from 10 pieces" are about the lower of two prices, wherever they stand."""
    if not tag.is_plain:
        return None
    higher = [other for other in tags if other.value > tag.value and other.is_beside(tag) and other.is_plain]
    labels = f"{tag.before} | {tag.after}"
    if not higher or pattern("price_public").search(labels):
        return None
    if pattern("price_condition").search(f"{tag.amount.before} | {tag.amount.after}"):
        return Mark.CONDITIONAL  # even a sale price: "Special price 38.50 after cashback"
    is_for_some = pattern("price_member", "price_condition").search(f"{labels} | {tag.loose}")
    is_contrasted = not tag.after and any(
        pattern("price_public").search(f"{other.before} | {other.after}") for other in higher
    )
    if is_for_some or is_contrasted:
        mark = Mark.CONDITIONAL
    elif _names_a_least_quantity(labels) or pattern("price_least").search(tag.loose):
        mark = Mark.BULK
    elif "30" in labels and pattern("price_was").search(labels):  # the lowest price of 30 days
        mark = Mark.LABELLED_FORMER
    else:
        lines = f"{labels} | {tag.loose}".split(" | ")  # two dates are those of an offer that may be running
        is_later = any(names_a_first_day(line) and len(_DATE.findall(line)) < 2 for line in lines)
        return Mark.UPCOMING if is_later else None
    return mark if any(map(partial(_is_no_former_price_of, tag), higher)) else None


def _names_a_least_quantity(label: str) -> bool:
    """ "From 10 pieces" and "10+" do. "For 10 pieces" is the size of the pack."""
    numbers = (
        _SEVERAL.match(label, word.end()) for word in pattern("price_from", "stock_from").finditer(label)
    )
    is_counted = any(pattern("count_unit").match(label[number.end() :]) for number in numbers if number)
    return is_counted or bool(_LEAST_QUANTITY.search(label) or pattern("price_least").search(label))


def _as_its_copy(tag: PriceCandidate, tags: list[PriceCandidate]) -> Mark | None:
    """A starting price may repeat a bulk price, and a bare amount a former one past the sale price."""
    if not tag.is_plain:
        return None
    if tag.has(Mark.FROM) and any(other.value == tag.value and other.has(Mark.BULK) for other in tags):
        return Mark.BULK
    around = [other for other in tags if other.is_beside(tag)]
    for copy in (other for other in around if other.value == tag.value and other.is_former):
        first, last = sorted((tag.span.start, copy.span.start))
        if any(first < low.span.start < last and _may_replace(low, tag) for low in around):
            return Mark.SUPERSEDED
    return None


def _as_a_net_price(tag: PriceCandidate, tags: list[PriceCandidate]) -> Mark | None:
    """The price with tax may stand some lines away, if it is labelled and a known rate leads to it."""
    if not tag.is_plain or tag.has(Mark.WITH_TAX):
        return None
    taxed = (
        other for other in tags if other.has(Mark.WITH_TAX) and other.is_plain and not other.is_beside(tag)
    )
    is_net = any(
        abs(other.span.start - tag.span.start) <= NEAR // 2 and adds_tax(tag.value, other.value)
        for other in taxed
    )
    return Mark.NET_OF_NEIGHBOUR if is_net else None


def _may_replace(low: PriceCandidate, high: PriceCandidate) -> bool:
    """Whether an amount could be the other's sale price: it is lower, and for the same thing."""
    is_a_rate = cues.is_a_rate(low) and not cues.is_a_rate(high)
    is_cheap = low.value < high.value / (20 if low.sign else 4)
    return low.value < high.value and low.is_plain and not (is_a_rate or is_cheap or low.has(Mark.BRACKETED))


def _is_no_former_price_of(tag: PriceCandidate, other: PriceCandidate) -> bool:
    return not _is_outranked(other, tag) and not _is_undercut(other, tag)


def _against_the_first(tag: PriceCandidate, first: PriceCandidate) -> Mark | None:
    """A price and then a button make a whole offer. Other amounts after that belong to further offers."""
    if tag is first:
        return Mark.FIRST
    is_offer = (first.above_button or 0) > 0 and (first.below_title or 0) >= 0
    is_later = (tag.above_button or 0) < 0 and tag.value != first.value
    return Mark.AFTERTHOUGHT if is_offer and is_later else None


def _remoteness(tag: PriceCandidate) -> int:
    """Runs from the title. A price is sought below it first, then just above it, then by the button."""
    if tag.below_title is None:
        return 0
    own = tag.below_title if tag.below_title >= 0 else NEAR - 5 * tag.below_title
    own = min(own, 2 * NEAR) if tag.has(Mark.NEAR_BUTTON) else own
    return own + NEAR if tag.has(Mark.LINKED, Mark.BRACKETED, Mark.PER_OTHER) else own


def _is_superseded(tag: PriceCandidate, other: PriceCandidate) -> bool:
    if tag.is_other or not _may_replace(other, tag):
        return False
    if cues.is_captioned(tag, "price_regular") and cues.is_captioned(other, "price_sale"):
        return True
    if cues.may_be_former(other) and not (cues.may_be_former(tag) and _is_discounted(tag, other)):
        return False
    proofs = (_is_outranked, _is_discounted, _is_undercut)
    return cues.may_be_former(tag) or any(proof(tag, other) for proof in proofs)


def _is_outranked(high: PriceCandidate, low: PriceCandidate) -> bool:
    """ "Price: $31", then "Sale price: $24". A far lower amount is more likely an accessory's."""
    is_alike = high.sign in (low.sign, "") and low.value > high.value / 4
    is_placed = high.span.start <= low.span.start or high.has(Mark.LABELLED_PRICE)
    is_ranked = is_alike and is_placed and cues.label_rank(low) > cues.label_rank(high)
    return is_ranked and not cues.starts_another_offer(low, high)


def _is_undercut(high: PriceCandidate, low: PriceCandidate) -> bool:
    """Of two bare prices side by side, only the lower is called a sale price."""
    only_low = bool(cues.is_named_sale(low)) and not cues.is_named_sale(high)
    return only_low and low.has(Mark.ALONE) and _is_lower_twin(low, high)


def _is_discounted(high: PriceCandidate, low: PriceCandidate) -> bool:
    """A badge such as "-20%" or "Save $5" proves which of two prices is the former, whatever their style."""
    around, saved = high.around, high.value - low.value
    for badge in _PERCENT_OFF.finditer(around):
        is_tax_rate = badge[2] and pattern("tax_name").match(around[badge.end() :].lstrip())
        if not is_tax_rate and abs(int(badge[1] or badge[2] or badge[3]) - 100 * saved / high.value) <= 1:
            return True
    words = (*pattern("price_saving").finditer(around), *_MINUS.finditer(around))
    said = (amount for word in words for amount in find_amounts(around[word.end() :])[:1] if amount.start < 4)
    return saved != low.value and any(amount.sign and amount.value == saved for amount in said)


def _is_reduced(tag: PriceCandidate, other: PriceCandidate) -> bool:
    if other.value <= tag.value or other.has(*ANOTHER_KIND):
        return False
    return other.is_former or _is_superseded(other, tag)


def _is_net(tag: PriceCandidate, other: PriceCandidate) -> bool:
    """Beside a price with tax, the one that is lower by a tax rate is before tax."""
    if not other.is_plain or not may_add_tax(tag.value, other.value):
        return False
    if tag.has(Mark.BEFORE_TAX) or (cues.is_named_net(tag) and not cues.is_named_net(other)):
        return True
    if tag.has(Mark.WITH_TAX) or _is_reduced(tag, other):
        return False
    if other.has(Mark.WITH_TAX):
        return other.span.start >= tag.span.start or adds_tax(tag.value, other.value)
    are_bare = tag.has(Mark.ALONE) and other.has(Mark.ALONE) and tag.span.start == other.span.stop
    return (
        are_bare
        and tag.value % 1 > 0
        and tag.value > _LEAST_FOR_BARE_TAX
        and adds_vat(tag.value, other.value, usual=True)
    )


def _is_lower_twin(tag: PriceCandidate, other: PriceCandidate) -> bool:
    """A style sheet that we cannot see has probably crossed out the higher of two bare prices."""
    touching = (
        tag.span.start == other.span.stop or tag.span.stop == other.span.start or tag.span == other.span
    )
    alike = (tag.sign == other.sign or not other.sign) and other.value / 4 < tag.value < other.value
    is_twin = touching and alike and tag.is_plain and other.is_plain and other.has(Mark.ALONE)
    return (
        is_twin
        and _may_replace(tag, other)
        and not cues.has_unknown_label(tag)
        and not cues.has_unknown_caption(tag)
    )


def _is_range_top(tag: PriceCandidate, other: PriceCandidate) -> bool:
    joined = tag.before in DASHES or pattern("range_to").fullmatch(tag.before.rstrip(": "))
    is_called_so = cues.is_named_range_top(tag) or (other.has(Mark.ZERO) and other.has(Mark.FROM))
    return bool(joined or is_called_so) and other.value < tag.value and other.span.start <= tag.span.start


def _is_converted(tag: PriceCandidate, other: PriceCandidate, currency: str | None) -> bool:
    """Of two currencies side by side, the shop charges the one that its markup names, else the first."""
    if tag.has(Mark.BARE_INTEGER) and other.sign and tag.value == 100 * other.value:
        return True
    codes = currency_code(tag.sign), currency_code(other.sign)
    if not all(codes) or codes[0] == codes[1] or not other.is_plain:
        return False
    if currency and currency in codes:
        return currency == codes[1]
    return other.span.start < tag.span.start or (other.span == tag.span and other.amount.first)


def _is_qualified(tag: PriceCandidate, other: PriceCandidate) -> bool:
    """Shops leave the price to pay bare, and label the others."""
    is_bare = other.is_plain and other.has(Mark.ALONE) and not cues.is_qualified(other)
    is_bare = is_bare and not (tag.has(Mark.WITH_TAX) and _is_net(other, tag))
    return is_bare and cues.is_qualified(tag) and not _is_superseded(other, tag)


def _as_a_share(tag: PriceCandidate, tags: list[PriceCandidate]) -> Mark | None:
    """Beside the price of a pack, or above one that is labelled as the price, "$2.45 each" is the price of a piece."""
    if not tag.value or tag.is_other or not tag.has(Mark.PER_PIECE):
        return None
    for pack in (other for other in tags if other.is_plain and not other.has(Mark.PER_PIECE)):
        pieces = round(pack.value / tag.value)
        is_close = pack.is_beside(tag) or (pack.has(Mark.LABELLED_PRICE) and pack.has(Mark.NEAR_TITLE))
        if is_close and 1 < pieces <= MOST_IN_A_PACK and abs(pack.value / pieces - tag.value) < CENT:
            return Mark.SHARE
    return None


def _is_of_the_pack(tag: PriceCandidate, other: PriceCandidate) -> bool:
    """Floors are priced by the square metre, and sold by the pack."""
    is_named = pattern("price_pack").search(f"{tag.before} | {tag.after}")
    return bool(is_named) and other.has(Mark.UNIT_PRICE) and not other.is_former


_PAIR_MARKS: dict[Mark, Callable[[PriceCandidate, PriceCandidate], bool]] = {
    Mark.RANGE_TOP: _is_range_top,
    Mark.RANGE_LOW: lambda tag, other: _is_range_top(other, tag),
    Mark.SUPERSEDED: _is_superseded,
    Mark.NET_OF_NEIGHBOUR: _is_net,
    Mark.QUALIFIED: _is_qualified,
    Mark.REDUCED: _is_reduced,
    Mark.LOWER_TWIN: _is_lower_twin,
    Mark.PACK: _is_of_the_pack,
}
"""Tests of a tag against each one beside it. The first that holds is applied."""
