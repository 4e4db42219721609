"""The rules that no score outweighs. Each either rules an answer out, or holds a winner for a person to check."""

from collections.abc import Callable
from enum import Enum, StrEnum, auto

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Doubt
from cascade_cli.core.judge.price_features import Answer, is_undercut
from cascade_cli.core.view import Mark
from cascade_cli.core.view.cues import has_unknown_label


class Effect(Enum):
    RULES_OUT = auto()
    HOLDS = auto()


class Veto(StrEnum):
    OTHER_VARIANT = "it is the price of another variant than the one selected"
    VOID = "the platform says that no such amount is to be paid"
    VARIANT = "the address selects a variant, and the page gives only the lowest price"
    CONFLICT = "the page and its embedded data disagree"
    UNITS = "the data gives a whole number that may be in cents, and nothing on the page says"
    TWINS = "the page shows two prices side by side, and nothing tells them apart"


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
    is_lowest = any(Doubt.RANGE_LOW in claim.doubts for claim in answer.stated) and not (tag and tag.is_plain)
    is_lowest = is_lowest or (tag is not None and tag.has(Mark.RANGE_LOW))
    return is_lowest and not is_selected and bool(address_of(answer.evidence.view.page.url).variant)


def _is_contradicted(answer: Answer) -> bool:
    if answer.evidence.offer and answer.evidence.offer.voids_amounts:
        return False
    return answer.plain_rival or any(Doubt.UNMATCHED not in claim.doubts for claim in answer.unexplained)


def _may_be_in_cents(answer: Answer) -> bool:
    is_unshown = answer.tag is None and bool(answer.stated)
    return is_unshown and all(Doubt.UNKNOWN_UNITS in claim.doubts for claim in answer.stated)


def _has_a_twin(answer: Answer) -> bool:
    """Another bare amount in the same currency stands at most one run away, and no label or sale sets them apart."""
    tag = answer.tag
    if tag is None or is_undercut(answer, tag):
        return tag is not None
    is_the_price = answer.stated or (tag.has(Mark.LABELLED_PRICE) and not has_unknown_label(tag))
    if is_the_price or not tag.has(Mark.ALONE) or tag.has(Mark.REDUCED, Mark.LOWER_TWIN, Mark.WITH_TAX):
        return False
    alike = (other for other in answer.evidence.tags if other.sign == tag.sign and other.value != tag.value)
    close = (
        other
        for other in alike
        if max(other.span.start - tag.span.stop, tag.span.start - other.span.stop) < 2
    )
    return any(
        other.is_plain
        and other.has(Mark.ALONE)
        and not other.has(Mark.QUALIFIED, Mark.FROM, Mark.PER_OTHER, Mark.BRACKETED, Mark.LINKED)
        for other in close
    )


VETOES: dict[Veto, tuple[Effect, Callable[[Answer], bool]]] = {
    Veto.OTHER_VARIANT: (Effect.RULES_OUT, _is_another_variants),
    Veto.VOID: (Effect.RULES_OUT, _is_void),
    Veto.VARIANT: (Effect.HOLDS, _is_only_the_lowest),
    Veto.CONFLICT: (Effect.HOLDS, _is_contradicted),
    Veto.UNITS: (Effect.HOLDS, _may_be_in_cents),
    Veto.TWINS: (Effect.HOLDS, _has_a_twin),
}
