"""The rules that no score outweighs. Each either rules an answer out, or holds a winner for a person to check."""

import re
from collections.abc import Callable
from decimal import Decimal
from enum import Enum, StrEnum, auto

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Doubt
from cascade_cli.core.judge.price_features import Answer, doubted, is_borne_out, is_in_the_head, is_undercut
from cascade_cli.core.values.tax import adds_tax
from cascade_cli.core.values.words import has_words_for, pattern
from cascade_cli.core.view import Mark, PriceCandidate, View
from cascade_cli.core.view.cues import discount_of, has_unknown_caption, has_unknown_label
from cascade_cli.core.view.elements import names_of
from cascade_cli.core.view.marks import ELSEWHERE, FOR_SOME

_TERMS_REACH, _BADGE_REACH = 3, 5
_WORD = re.compile(r"[^\W\d]{4,}")


class Effect(Enum):
    RULES_OUT = auto()
    HOLDS = auto()


class Veto(StrEnum):
    OTHER_VARIANT = "it is the price of another variant than the one selected"
    VOID = "the platform says that no such amount is to be paid"
    BEFORE_TAX = "the page shows the same price with tax beside it"
    ENDED = "nothing is on offer, and the amount is only in the page's data"
    UNTIED = "the amount is only in the page's data, and nothing there ties it to this product"
    VARIANT = "the address selects a variant, and the page gives only the lowest price"
    CONFLICT = "the page and its embedded data disagree"
    UNITS = "the data gives a number that may be in cents or thousands, and nothing on the page says"
    SEVERAL = "the data gives several amounts that could be the price, and the page shows none"
    WITHHELD = "the page withholds its price, and the amount is only in its data"
    TWINS = "the page shows two prices side by side, and nothing tells them apart"
    MARKED = "the likeliest amount is not what any shopper pays, or goes with a link"
    TERMS = "the lower of two prices has an icon or words of its own, so it may not be for everyone"
    UNDERCUT = "a lower price has a label that may announce a sale"
    LABELLED = "the words of the amount's line do not call it a price, and no data bears it out"
    DISCOUNT = "a badge announces a discount, and the page shows one price, which may be the former"


def veto_of(answer: Answer, effect: Effect) -> Veto | None:
    """Return the first veto with this effect that applies to an answer."""
    return next((veto for veto, (does, test) in VETOES.items() if does is effect and test(answer)), None)


def _is_another_variants(answer: Answer) -> bool:
    """Many shops send the default variant's page for any address, and switch variants in the browser."""
    tag, evidence = answer.tag, answer.evidence
    if tag is None or not (tag.value in evidence.variant_prices or tag.has(Mark.RANGE_LOW)):
        return False
    chosen = [claim for claim in evidence.stated if claim.selection == "url" or claim.from_platform]
    return bool(chosen) and all(claim.value != tag.value for claim in chosen)


def _is_void(answer: Answer) -> bool:
    """A hidden price stays in the page's data, and a free product may show what it used to cost."""
    offer = answer.evidence.offer
    return bool(offer and offer.voids_amounts) and not any(claim.from_platform for claim in answer.stated)


def _is_only_the_lowest(answer: Answer) -> bool:
    tag = answer.tag
    is_selected = any(claim.selection == "url" for claim in answer.stated)
    doubts = {doubt for claim in answer.stated for doubt in claim.doubts}
    is_lowest = bool(doubts & {Doubt.RANGE_LOW, Doubt.CHEAPEST}) and not (tag and tag.is_plain)
    is_lowest = is_lowest or (tag is not None and tag.has(Mark.RANGE_LOW))
    return is_lowest and not is_selected and bool(address_of(answer.evidence.view.page.url).variant)


def _is_contradicted(answer: Answer) -> bool:
    if answer.evidence.offer and answer.evidence.offer.voids_amounts:
        return False
    return (
        answer.plain_rival
        or _is_not_the_one_shown(answer)
        or any(Doubt.UNMATCHED not in claim.doubts for claim in answer.unexplained)
    )


def _is_not_the_one_shown(answer: Answer) -> bool:
    """The data could only name its cheapest offer, and the page leads with the price of another."""
    first = answer.evidence.first
    if (
        first is None
        or first.value == answer.value
        or first.has(Mark.FROM, Mark.RANGE_LOW)
        or not answer.stated
    ):
        return False
    is_a_guess = all(claim.selection == "cheapest" and not claim.from_platform for claim in answer.stated)
    return is_a_guess and first.value > answer.value and first.value in answer.evidence.variant_prices


def _is_unshown_and(doubt: Doubt) -> Callable[[Answer], bool]:
    return lambda answer: answer.tag is None and doubted(doubt)(answer)


def _is_withheld(answer: Answer) -> bool:
    """A shop that hides its prices from guests may leave them in its markup."""
    view = answer.evidence.view
    notice = view.no_offer_notice if answer.stated and not answer.own_sightings else None
    return notice is not None and bool(pattern("price_withheld").search(view.runs.texts[notice]))


def _is_untied(answer: Answer) -> bool:
    """The state of an ended listing is full of similar items, and a theme may mark up a product that it features."""
    evidence = answer.evidence
    named = {claim.locator.blob for claim in evidence.said("name")}
    is_unshown = bool(answer.stated) and not answer.own_sightings
    return is_unshown and all(
        Doubt.UNMATCHED in claim.doubts
        and claim.locator.blob in named
        and (claim.source == "hydration" or evidence.title is not None)
        for claim in answer.stated
    )


def _has_ended(answer: Answer) -> bool:
    return _is_untied(answer) and answer.evidence.view.no_offer_notice is not None


def _touching(answer: Answer, tag: PriceCandidate, gap: int) -> list[PriceCandidate]:
    """Return the other amounts in the same currency that stand at most `gap` runs away."""
    alike = (other for other in answer.evidence.tags if other.sign == tag.sign and other.value != tag.value)
    return [
        other
        for other in alike
        if max(other.span.start - tag.span.stop, tag.span.start - other.span.stop) <= gap
    ]


def _has_a_twin(answer: Answer) -> bool:
    """Another bare amount stands right by it, and no label, sale or second mention sets them apart."""
    tag = answer.tag
    if tag is None or is_undercut(answer, tag):
        return tag is not None
    is_the_price = answer.stated or (tag.has(Mark.LABELLED_PRICE) and not has_unknown_label(tag))
    if is_the_price or not tag.has(Mark.ALONE, Mark.LOWER_TWIN) or tag.has(Mark.WITH_TAX):
        return False
    twins = [
        other
        for other in _touching(answer, tag, 1)
        if other.is_plain
        and other.has(Mark.ALONE)
        and not other.has(Mark.QUALIFIED, Mark.FROM, Mark.PER_OTHER, Mark.BRACKETED, Mark.LINKED)
        and (other.has(Mark.REDUCED) or not tag.has(Mark.REDUCED))
    ]
    return bool(twins) and not (tag.has(Mark.LOWER_TWIN) and _is_the_sale_price(answer, tag, twins))


def _is_the_sale_price(answer: Answer, tag: PriceCandidate, twins: list[PriceCandidate]) -> bool:
    """The lower of two takes evidence of its own: more mentions, sums that fit it, or a badge that says "Sale"."""
    by_value, runs = answer.evidence.by_value, answer.evidence.view.runs
    mentions = [
        sum(not other.has(*ELSEWHERE, *FOR_SOME, Mark.FAR_FROM_TITLE) for other in by_value[each.value])
        for each in (tag, *twins)
    ]
    badges = runs.shown(range(tag.span.start - 3, tag.span.stop + 3))
    has_a_badge = any(pattern("price_sale", "price_saving").fullmatch(text.strip("!* ")) for text in badges)
    return (
        mentions[0] > max(mentions[1:]) or has_a_badge or is_borne_out(answer, tag) or is_in_the_head(answer)
    )


def _is_marked(answer: Answer) -> bool:
    return answer.tag is not None and not answer.stated and answer.tag.has(*FOR_SOME, Mark.LINKED)


def _has_terms(answer: Answer) -> bool:
    """Wallets, store cards and clubs mark their price by a logo, or by a name that no word list has."""
    tag = answer.tag
    if tag is None:
        return False
    for other in _touching(answer, tag, _TERMS_REACH):
        is_crossed = other.has(Mark.STRUCK, Mark.LABELLED_FORMER, Mark.NAMED_FORMER) or "%" in tag.around
        is_rival = other.is_plain or (other.is_former and not is_crossed)
        if (
            is_rival
            and tag.value < other.value < 2 * tag.value
            and not other.has(Mark.AFTERTHOUGHT, Mark.QUALIFIED, Mark.LINKED)
        ):
            if tag.has(Mark.ICON) and not other.has(Mark.ICON) and not _has_own_words(other):
                return True
            is_confirmed = answer.stated and other.span.start < tag.span.start
            if not is_confirmed and _has_own_words(tag) and not _has_own_words(other):
                return True
    return False


def _may_be_undercut(answer: Answer) -> bool:
    """Words that no list has may as well announce a sale as a club. The data settles it, in a language that is read."""
    tag = answer.tag
    if (
        tag is None
        or tag.has(Mark.REDUCED, Mark.WITH_TAX)
        or (answer.stated and has_words_for(answer.evidence.view.page.lang))
    ):
        return False
    lower = (
        other for other in _touching(answer, tag, _TERMS_REACH) if tag.value / 2 < other.value < tag.value
    )
    return any(
        other.is_plain
        and has_unknown_label(other)
        and not other.has(Mark.AFTERTHOUGHT, Mark.LINKED, Mark.FROM)
        for other in lower
    )


def _is_called_something_else(answer: Answer) -> bool:
    """Its words may also be the product's name, an option's or a sale's, and a second showing vouches for it."""
    tag, view = answer.tag, answer.evidence.view
    if tag is None or answer.stated or not tag.has(Mark.CALLED_OTHER):
        return False
    name = view.title_text.casefold()
    is_the_product = any(
        word in name for word in _WORD.findall(f"{tag.before} {tag.after}".casefold())
    ) or any(
        other.has(Mark.OPTION, Mark.CONDITIONAL, Mark.STRUCK, Mark.LABELLED_FORMER) and other.is_beside(tag)
        for other in answer.evidence.tags
    )
    is_repeated = any(other is not tag and other.is_offered for other in answer.own_sightings)
    return not (is_the_product or is_repeated or is_in_the_head(answer))


def _is_before_a_labelled_tax(answer: Answer) -> bool:
    """A label such as "Price" must not lift it over the price with tax. Where both name their tax, they are weighed."""
    shown = answer.own_sightings
    taxed = [tag for tag in answer.evidence.tags if tag.has(Mark.WITH_TAX) and tag.is_plain]
    return bool(shown) and all(
        tag.has(Mark.NET_OF_NEIGHBOUR)
        and not tag.has(Mark.BEFORE_TAX)
        and any(other.is_beside(tag) and adds_tax(tag.value, other.value) for other in taxed)
        for tag in shown
    )


def _has_own_words(tag: PriceCandidate) -> bool:
    return has_unknown_label(tag) or has_unknown_caption(tag)


def _may_be_before_the_discount(answer: Answer) -> bool:
    """A badge such as "30% off" tells of two prices. If the page shows one, a script may be about to add the other."""
    tag, view = answer.tag, answer.evidence.view
    if tag is None or tag.has(Mark.REDUCED, Mark.LOWER_TWIN):
        return False
    around = range(tag.span.start - _BADGE_REACH, tag.span.stop + 2)
    rate = next(filter(None, map(discount_of, (tag.after, *view.runs.shown(around)))), None)
    if not rate or any(
        other.value > tag.value and (other.is_beside(tag) or other.is_former)
        for other in answer.evidence.tags
    ):
        return False
    if not answer.stated:
        return bool(view.page.tagged("script"))
    former = answer.evidence.said("regular_price")
    block = view.runs.path(tag.node)[-3:][0]
    has_a_gap = any(
        not view.runs.span(node) and not len(node) and " price " in names_of(node)
        for node in block.iter("span", "div", "p")
    )
    return not former and (has_a_gap or _is_in_a_script(view, tag.value * (100 - rate) / 100))


def _is_in_a_script(view: View, amount: Decimal) -> bool:
    number = f"{amount:.2f}".rstrip("0").rstrip(".")
    spelling = rf"{re.escape(number)}\.?0*|{round(amount * 100)}"
    given = re.compile(
        rf"""(?:rice|inal|ale|now)\w{{0,20}}["']? ?[:=] ?["']?(?:{spelling})(?![\d.])""".encode()
    )
    return bool(given.search(view.page.source))


VETOES: dict[Veto, tuple[Effect, Callable[[Answer], bool]]] = {
    Veto.OTHER_VARIANT: (Effect.RULES_OUT, _is_another_variants),
    Veto.VOID: (Effect.RULES_OUT, _is_void),
    Veto.BEFORE_TAX: (Effect.RULES_OUT, _is_before_a_labelled_tax),
    Veto.ENDED: (Effect.RULES_OUT, _has_ended),
    Veto.UNTIED: (Effect.HOLDS, _is_untied),
    Veto.VARIANT: (Effect.HOLDS, _is_only_the_lowest),
    Veto.CONFLICT: (Effect.HOLDS, _is_contradicted),
    Veto.UNITS: (Effect.HOLDS, _is_unshown_and(Doubt.UNKNOWN_UNITS)),
    Veto.SEVERAL: (Effect.HOLDS, _is_unshown_and(Doubt.SEVERAL)),
    Veto.WITHHELD: (Effect.HOLDS, _is_withheld),
    Veto.TWINS: (Effect.HOLDS, _has_a_twin),
    Veto.MARKED: (Effect.HOLDS, _is_marked),
    Veto.TERMS: (Effect.HOLDS, _has_terms),
    Veto.UNDERCUT: (Effect.HOLDS, _may_be_undercut),
    Veto.LABELLED: (Effect.HOLDS, _is_called_something_else),
    Veto.DISCOUNT: (Effect.HOLDS, _may_be_before_the_discount),
}
