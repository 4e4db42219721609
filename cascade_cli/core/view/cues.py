"""The marks that a price tag has by itself: from its labels, its element's names and the way it is written."""

import re
from collections.abc import Callable
from functools import lru_cache

from cascade_cli.core.page import text_of
from cascade_cli.core.values.words import pattern, words
from cascade_cli.core.view.amounts import DASHES, NO_CENTS
from cascade_cli.core.view.elements import name_pattern
from cascade_cli.core.view.marks import Mark, PriceCandidate

CUE_REACH = 14
"""How many characters may stand between a cue and its amount."""

Test = Callable[[PriceCandidate], object]

_USUAL = (
    *("price_now", "price_from", "price_gross", "price_saving", "price_saving_after", "price_pack"),
    *("price_per", "price_regular", "count_unit", "tax_name", "in_stock", "buy", "badge"),
)
# "Code: 4711" is whole, and says nothing of the amount after it.
_LABEL_AND_VALUE = re.compile(r"[:：] ?\w+$")
_OF_ANY_OFFER = ("price_was", "price_net", "price_note", "price_free", "price_shipping", "price_plain")
_RATE = re.compile(r" ?\(?\d[\d.,]* ?%\)?")
_BADGE_RATE = re.compile(r"([-−–] ?)?(?<![\d.,])(\d\d?) ?%")
_QUANTITIES = re.compile(r"\d+ ?[-–] ?\d+:?")
_TIMES_BEFORE = re.compile(r"\b\d+ ?[xх×](?: \w\w)?$", re.I)
_TIMES_AFTER = re.compile(r"[xх×] ?(?:[2-9]|[1-4]\d)(?![\d.,])", re.I)
_MEASURE_EQUALS = re.compile(r"\d ?\w{1,5} ?=$")


def _named(kind: str) -> Test:
    found = lru_cache(maxsize=1024)(re.compile(f" {name_pattern(kind)} ").search)
    return lambda tag: found(tag.names)


def _qualified(kind: str) -> Test:
    """Common words describe a price only in a name of their own or of a price: not in `font-normal`."""
    word, price = name_pattern(kind), name_pattern("money")
    names = rf"(?:^|\|) (?:is )?{word} \|| {word} (?:\w+ )*{price} | {price} (?:\w+ )*{word} "
    found = lru_cache(maxsize=1024)(re.compile(names).search)
    return lambda tag: found(tag.names)


is_named_price, is_named_net, is_named_sale = _named("price"), _named("net"), _qualified("sale")
is_named_makers, is_named_range_top = _named("makers"), _named("range_top")
_named_old, _named_member, _named_other_amount = map(_named, ("old", "member", "other_amount"))
_named_current, _named_earlier = map(_qualified, ("current", "earlier"))
_named_regular, _named_other = map(_qualified, ("regular", "other"))


@lru_cache(maxsize=4096)
def ends_with(label: str, kind: str, reach: int = CUE_REACH) -> bool:
    """Whether a cue governs the amount after it: from close by, and with no rate between, as in "Save 20% $8"."""
    if not label:
        return False
    rests = (label[cue.end() :] for cue in pattern(kind).finditer(label, max(len(label) - 80, 0)))
    return any(len(rest) <= reach and "%" not in rest and not rest.strip(" :").isdecimal() for rest in rests)


@lru_cache(maxsize=4096)
def starts_with(label: str, kind: str) -> bool:
    return bool(label and pattern(kind).match(label.lstrip("*([ ,")))


@lru_cache(maxsize=4096)
def _per(label: str) -> str:
    """What an amount is charged by: "/ 100 g" gives "g". Empty if it is a plain amount."""
    label = label.lstrip("*( €$£")
    rest = label.removeprefix("/").lstrip()
    word = pattern("price_per").match(rest)
    return rest[word.end() if word else 0 :].lstrip(" 0123456789.,") if word or rest != label else ""


def stands_alone(tag: PriceCandidate) -> bool:
    """With no words but those that belong to any price, such as "Price", "from" or a note on tax."""
    after = tag.amount.after
    is_a_note = after.startswith(("+", "&")) or starts_with(after, "price_gross")
    rest = f"{tag.amount.before} {'' if is_a_note else after}"
    if any(map(str.isalpha, rest)):
        rest = pattern("price_from", "price_gross", "price_note", "price_now", "price_regular", "buy").sub(
            "", rest
        )
    return (is_a_note or tag.amount.words <= 6) and not any(map(str.isalpha, rest))


def is_in_prose(tag: PriceCandidate) -> bool:
    """A price is displayed; an amount in a sentence is only mentioned."""
    if is_with_tax(tag) and not tag.before:
        return False
    return (
        tag.amount.words > 12
        or len(tag.before.split()) > 6
        or (tag.sentence > 8 and bool(tag.before and tag.after) and not is_labelled_price(tag))
        or len(f"{tag.before} {tag.after}".split()) > 11
    )


def is_labelled_price(tag: PriceCandidate) -> bool:
    return ends_with(tag.before, "price_now", 2) and not is_labelled_former(tag)


def is_starting_price(tag: PriceCandidate) -> bool:
    """A maker's page says "The Lumo 2 starts at $59". A bare "from" is counted as standing alone."""
    return ends_with(tag.amount.before, "price_from", 1) and not tag.amount.after and not stands_alone(tag)


def has_own_label(tag: PriceCandidate) -> bool:
    """No word list is complete. Words on an amount's line that do not say price may say anything."""
    if sum(map(str.isalpha, tag.before)) < 4 or "%" in tag.before:
        return False
    known = pattern(
        *("price_now", "price_from", "price_regular", "price_instead", "price_gross", "price_free"),
        *("price_piece", "in_stock", "not_option", "buy"),
    )
    return not known.search(tag.before)


def is_qualified(tag: PriceCandidate) -> bool:
    """Its label says more than "price", in words that we may not know: "Club price:"."""
    label = tag.before if tag.amount.before or tag.before.endswith((":", "：")) else ""
    rest = label and pattern("price_now", "price_from", "price_regular", "price_gross", "buy").sub("", label)
    return "%" not in rest and any(map(str.isalpha, rest))


def is_followed_by_words(tag: PriceCandidate) -> bool:
    """Other than a note on tax or shipping, which goes with any price."""
    after = tag.after.lstrip("+&,*( ")
    is_note = pattern("price_gross", "price_shipping", "price_note", "price_free").match(after)
    return sum(map(str.isalpha, after)) > 3 and not is_note and not tag.has(Mark.WITH_TAX)


def has_unknown_caption(tag: PriceCandidate) -> bool:
    """Words after it that tell of no sale, unit or stock may well set a condition: "in the app"."""
    is_a_rate = tag.has(Mark.PER_PIECE, Mark.PER_OTHER)
    return is_followed_by_words(tag) and not is_a_rate and _has_unusual_words(tag.after)


def has_unknown_label(tag: PriceCandidate) -> bool:
    """Its label has words that tell of no sale: "App price", "From Friday"."""
    return _has_unusual_words(tag.before)


def is_called_other(tag: PriceCandidate) -> bool:
    """Themes call every amount a price in their classes, so "Sample: £2.50" is told only by its words."""
    return has_unknown_label(tag) and not _may_label_a_price(tag.before)


def is_captioned_as_other(tag: PriceCandidate) -> bool:
    """As in "£5.00 to reserve", where no label calls it the price."""
    if not tag.after[:1].isalpha() or tag.has(Mark.LABELLED_PRICE) or not has_unknown_caption(tag):
        return False
    return not (_may_label_a_price(tag.after) or pattern("price_pack").search(tag.after))


def _may_label_a_price(label: str) -> bool:
    """Return whether a label has a word for a price, perhaps in a compound, or only words that go with one."""
    text = label.lower()
    if pattern("price_name", "price_own", "price_outright", "price_public").search(
        text
    ) or _LABEL_AND_VALUE.search(text):
        return True
    rest, count = pattern("price_plain", "out_of_stock", "preorder", "backorder").subn("", text)
    is_in_a_compound = any(word in text for word in words("price_name") if len(word) > 3)
    return is_in_a_compound or (bool(count) and not _has_unusual_words(rest))


def _has_unusual_words(label: str) -> bool:
    return "%" not in label and sum(map(str.isalpha, pattern(*_USUAL).sub("", label))) > 3


def is_labelled_former(tag: PriceCandidate) -> bool:
    """In "was cheap, now" the later cue wins; in "was price" it does not."""
    if is_captioned(tag, "price_instead") or (
        is_captioned(tag, "price_was") and tag.amount.last and not tag.before
    ):
        return True
    if not ends_with(tag.before, "price_was"):
        return False
    *_, was = pattern("price_was").finditer(tag.before)
    return not ends_with(tag.before[was.end() :], "price_sale", 2)


def label_rank(tag: PriceCandidate) -> int:
    """Shops list a price, then "our price", then the "sale price". The last of them is the one to pay."""
    if ends_with(tag.before, "price_sale", 2):
        return 2
    return 1 if ends_with(tag.before, "price_own", 2) else 0


def starts_another_offer(tag: PriceCandidate, earlier: PriceCandidate) -> bool:
    """Return whether a button, or words that may name an accessory, stand between an earlier amount and this one."""
    count = tag.span.start - earlier.span.stop
    between = [*tag.since[max(len(tag.since) - count, 0) :], tag.amount.before] if count >= 0 else []
    worded = (text for text in between if text != earlier.after and not any(map(str.isdecimal, text)))
    return any(
        pattern("buy").search(text) or _has_unusual_words(pattern(*_OF_ANY_OFFER).sub("", text))
        for text in worded
    )


def is_captioned(tag: PriceCandidate, kind: str) -> bool:
    """The label follows the amount, and is nothing but words of this kind."""
    return bool(tag.after and pattern(kind).fullmatch(tag.after.strip("()* \xa0")))


def is_a_rate(tag: PriceCandidate) -> bool:
    """Whether it is charged by something, whatever that is: "/ 1 Stück", "per roll"."""
    after = tag.after.lstrip("*( ")
    is_per = bool(after[:1] == "/" or pattern("price_per").match(after)) and any(map(str.isalpha, after))
    return is_per or tag.has(Mark.PER_PIECE)


def is_per_piece(tag: PriceCandidate) -> bool:
    return starts_with(tag.after, "price_piece") or starts_with(_per(tag.after), "price_piece")


def is_named_former(tag: PriceCandidate) -> bool:
    """Magento calls the box of either price "final", so a name of its own such as `old-price` decides."""
    return "| old price |" in f"|{tag.names}" or (
        bool(_named_old(tag) or _named_earlier(tag)) and not _named_current(tag)
    )


def is_named_other(tag: PriceCandidate) -> object:
    """PrestaShop calls the box of a tile's price `product-price-and-shipping`."""
    return (_named_other(tag) or _named_other_amount(tag)) and " and shipping " not in tag.names


def may_be_former(tag: PriceCandidate) -> bool:
    """Shops also call their only price "regular", so this counts only beside a lower one."""
    if label_rank(tag):
        return False
    named = _named_regular(tag) or _named_old(tag) or _named_earlier(tag)
    return bool(named) or ends_with(tag.before, "price_regular", 8)


def is_saving(tag: PriceCandidate) -> bool:
    word, _, rest = tag.amount.after.partition(" ")
    is_apart = not tag.amount.before and not tag.before.endswith(":")
    is_badge = is_apart and ("%" in tag.before or not tag.sign)
    return (
        (
            ends_with(tag.before, "price_saving", 8)
            and not (is_badge or label_rank(tag) or ends_with(tag.before, "price_was", 2))
        )
        or starts_with(tag.after, "price_saving_after")
        # "$5 extra off".
        or (tag.value % 1 == 0 and word.isalpha() and starts_with(rest, "price_saving_after"))
        or (tag.amount.before in ("-", "−") and tag.amount.first)
    )


def discount_of(text: str) -> int | None:
    """Return the rate of a badge that says nothing but "-30%", "30% off" or "Save 30%"."""
    rate = _BADGE_RATE.search(text) if len(text) < 25 else None
    if rate is None:
        return None
    rest, count = pattern("price_saving", "price_saving_after", "price_sale").subn(
        "", text.replace(rate[0], " ")
    )
    return int(rate[2]) if (count or rate[1]) and not any(map(str.isalnum, rest)) else None


def is_instalment(tag: PriceCandidate) -> object:
    return (
        starts_with(_per(tag.after), "price_period")
        or tag.after.lower() in ("pm", "p/m", "pcm")
        or ends_with(tag.before, "price_instalment")
        or starts_with(tag.after, "price_instalment")
        or _TIMES_BEFORE.search(tag.before)
        or _TIMES_AFTER.match(tag.after)
    )


def is_unit_price(tag: PriceCandidate) -> object:
    is_as_sold = ends_with(tag.before, "price_piece", 3) or ends_with(tag.before, "price_pack", 3)
    is_as_sold = is_as_sold or starts_with(_per(tag.after), "price_pack")
    return (
        (starts_with(_per(tag.after), "price_measure") and not is_per_piece(tag))
        or _MEASURE_EQUALS.search(tag.before)
        or (ends_with(tag.before, "price_unit") and not is_as_sold)
    )


def is_charge(tag: PriceCandidate) -> bool:
    """Shipping, a fee, an add-on or the order value that earns something."""
    before, after = tag.before, tag.after if tag.after.isalpha() and tag.after.islower() else tag.amount.after
    if ends_with(before, "price_shipping", 24) and not is_labelled_price(tag):
        is_badge = not tag.amount.before and pattern("price_free").search(before) and len(before.split()) <= 2
        if not is_badge:
            return True
    if starts_with(after, "price_shipping") and len(after.split()) <= 2:
        return not (" " in after and pattern("price_free", "price_note").search(after))
    if after == "+" and before:
        return not is_named_price(tag) and not ends_with(before, "price_now", 2)
    return before.endswith("+") and not before[:-1].isdecimal()  # "10+" is a quantity


def is_conditional(tag: PriceCandidate) -> object:
    """For members, subscribers, a business or a used item."""
    if ends_with(tag.before, "price_member", 20) or starts_with(tag.after, "price_member"):
        return not pattern("price_public").search(f"{tag.before} | {tag.after}")
    return _named_member(tag) and not is_labelled_price(tag)


def is_upcoming(tag: PriceCandidate) -> object:
    labels = f"{tag.before} | {tag.after}"
    if len(labels) + len(tag.loose) <= 8:
        return False
    return pattern("price_upcoming").search(f"{labels} | {tag.loose}")


def is_with_tax(tag: PriceCandidate) -> bool:
    before, after = without_rate(tag.before), without_rate(tag.after)
    is_own_label = tag.amount.first or before.startswith(("(", "（"))
    return starts_with(after, "price_gross") or (
        ends_with(before, "price_gross", 3) and is_own_label and not starts_with(after, "price_net")
    )


def is_before_tax(tag: PriceCandidate) -> bool:
    before, after = without_rate(tag.before), without_rate(tag.after)
    return (starts_with(after, "price_net") or ends_with(before, "price_net", 8)) and not is_with_tax(tag)


def without_rate(label: str) -> str:
    """As in "excl. 21% VAT"."""
    return _RATE.sub("", label) if "%" in label else label


def is_for_a_quantity(tag: PriceCandidate) -> bool:
    is_tier = (
        ends_with(tag.before, "price_bulk", 6)
        or ends_with(tag.before, "more_than", 2)
        or bool(_QUANTITIES.fullmatch(tag.before))
    )
    quantity = tag.after and pattern("price_bulk").search(tag.after[:40])  # "each when you buy 10"
    is_tier = is_tier or bool(
        quantity and pattern("buy", "more_than").search(tag.after) and (tag.amount.after or is_per_piece(tag))
    )
    return is_tier and not tag.before.startswith(("1 ", "1+", "1-"))


def is_basket_total(tag: PriceCandidate) -> bool:
    is_labelled = ends_with(tag.before, "price_basket") and not pattern("buy").search(tag.before)
    return is_labelled or starts_with(tag.after, "price_total_after")


def is_bare_integer(tag: PriceCandidate) -> bool:
    is_whole = bool(tag.value) and tag.value.as_tuple().exponent == 0
    return is_whole and not tag.sign and tag.amount.after not in NO_CENTS and not is_labelled_price(tag)


def is_zero(tag: PriceCandidate) -> bool:
    """An empty basket, or a placeholder that a script fills in. Free things say "free"."""
    return not tag.value and bool(tag.sign or text_of(tag.node)[:1].isdigit())


CUES: dict[Mark, Test] = {
    Mark.NAMED_PRICE: is_named_price,
    Mark.NAMED_CURRENT: _named_current,
    Mark.NAMED_FORMER: is_named_former,
    Mark.NAMED_OTHER: is_named_other,
    Mark.ALONE: stands_alone,
    Mark.NO_SIGN: lambda tag: not tag.sign and tag.value,
    Mark.BARE_INTEGER: is_bare_integer,
    Mark.ZERO: is_zero,
    Mark.IN_PROSE: is_in_prose,
    Mark.LABELLED_PRICE: is_labelled_price,
    Mark.STARTING: is_starting_price,
    Mark.BRACKETED: lambda tag: tag.before.endswith(("(", "（")) and not is_with_tax(tag),
    Mark.AFTER_DASH: lambda tag: (
        tag.before.rpartition(" ")[2] in DASHES
        and not tag.amount.before
        and not pattern("buy").search(tag.before)
        and tag.below_title != 0
    ),
    Mark.FROM: lambda tag: ends_with(tag.before, "price_from", 1),
    Mark.PER_PIECE: is_per_piece,
    Mark.PER_OTHER: lambda tag: (
        tag.after.startswith("/")
        and _per(tag.after)[:1].isalpha()
        and not is_per_piece(tag)
        and not starts_with(_per(tag.after), "price_pack")
    ),
    Mark.WITH_TAX: is_with_tax,
    Mark.UNKNOWN_LABEL: lambda tag: has_own_label(tag) and not is_named_price(tag),
    Mark.LABELLED_FORMER: is_labelled_former,
    Mark.CONDITIONAL: is_conditional,
    Mark.UPCOMING: is_upcoming,
    Mark.BULK: is_for_a_quantity,
    Mark.BEFORE_TAX: is_before_tax,
    Mark.SAVING: is_saving,
    Mark.INSTALMENT: is_instalment,
    Mark.UNIT_PRICE: is_unit_price,
    Mark.CHARGE: is_charge,
    Mark.TOTAL: is_basket_total,
}
