"""Holds a template against one page: its locators' claims go before the judge, and those that fail are drift."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from cascade_cli.core.claims import Choice, Claim, Doubt
from cascade_cli.core.judge import choose_fields, tags_around, unread_price
from cascade_cli.core.judge.currency import may_mean
from cascade_cli.core.judge.details import is_of_a_chosen_variant
from cascade_cli.core.judge.evidence import Evidence, evidence_of
from cascade_cli.core.judge.price import CONFIRMED, Verdict, judge_price, with_mapped
from cascade_cli.core.judge.weights import fitted
from cascade_cli.core.maps import CORE_FIELDS, UNCONFIRMED, UNVERIFIED, Note, Template, field_of
from cascade_cli.core.maps.locate import Drift, Found, read_locator
from cascade_cli.core.maps.reply import is_sold_out, reply_product
from cascade_cli.core.page import Page, once_per_page
from cascade_cli.core.record import PRODUCT
from cascade_cli.core.values import same_value
from cascade_cli.core.values.names import ALIKE, likeness
from cascade_cli.core.view import Mark, PriceTag, View, view_of
from cascade_cli.core.view.details.stock import button_claim, stock_lines
from cascade_cli.core.view.details.trail import names_product
from cascade_cli.core.view.title import is_shop_name


@dataclass(frozen=True, slots=True)
class Checked:
    """One template on one page. `choices` goes by the record's fields."""

    template: Template
    choices: dict[str, Choice] = field(default_factory=dict)
    drift: tuple[Drift, ...] = ()
    verdict: Verdict | None = None
    """On the price, with the template's claim heard."""

    @property
    def validates(self) -> bool:
        return not any(drift.key in CORE_FIELDS for drift in self.drift)


@once_per_page
def unaided(page: Page) -> Verdict:
    """The judge's verdict on the price with no map, which each template is held against."""
    return judge_price(evidence_of(page), fitted().price)


def check_template(page: Page, template: Template) -> Checked:
    choices: dict[str, Choice] = {}
    drift, verdict = [], None
    if template.request:
        reply_product(page, template.request)
    for key, found in _located(page, template):
        claim, note = found.claim, template.note(key)
        if claim and key == "price":
            verdict = with_mapped(unaided(page), claim, found.amount, fitted().price)
        objection = claim and template.kind == PRODUCT and next(_objections(page, found, note, verdict), None)
        if claim and objection:
            drift.append(Drift(key, "disagrees", f"reads {str(claim.value)[:60]}, but {objection[:120]}"))
        elif found.drift and not _is_absent(page, template, found.drift):
            drift.append(found.drift)
        elif claim and (claim := as_field(key, claim, choices.get("name"), page)):
            is_price = key == "price" and verdict
            choice = (
                _price_choice(page, verdict, note) if is_price and verdict else _choice(page, claim, note)
            )
            choices |= {claim.field: choice} if choice else {}
    if "currency" in choices and (sign := _contradicting_sign(page, choices)):
        said = f"reads {choices.pop('currency').claim.value}, but the page shows {sign}"
        drift.append(Drift("currency", "disagrees", said))
    return Checked(template, choices, tuple(drift), verdict if "price" in choices else None)


def agrees(field: str, one: Any, other: Any) -> bool:
    """A shop words one name in several ways; other values must be the same."""
    return same_value(field, one, other) or (field == "name" and likeness(one, other) >= ALIKE)


def as_field(key: str, claim: Claim, name: Choice | None, page: Page) -> Claim | None:
    """A trail gives its deepest step before the product, and never its first, the home page."""
    if key != "breadcrumb":
        return claim
    product = name.claim.value if name else view_of(page).title_text
    is_product = same_value("name", claim.value[-1], product) or names_product(claim.value[-1], product)
    trail = claim.value[:-1] if is_product else claim.value
    return replace(claim, field=field_of(key), value=trail[-1]) if len(trail) > 1 or not is_product else None


def _located(page: Page, template: Template) -> Iterator[tuple[str, Found]]:
    """The currency comes first, since it says how to read a price such as 1.250."""
    currency = None
    for key in sorted(template.locators, key=lambda key: key != "currency"):
        found = read_locator(page, key, template.locators[key], currency)
        if found.in_box and (winner := unaided(page).winner) and winner.witnesses:
            # A price box may gain a second offer. Two witnesses that agree on one of its amounts settle that.
            found = next(
                (one for one in found.in_box if one.claim and one.claim.value == winner.value), found
            )
        if found.claim:
            currency = found.claim.value if key == "currency" else currency
            found = replace(found, claim=replace(found.claim, standing=template.standing(key)))
        yield key, found


def _objections(page: Page, found: Found, note: Note | None, verdict: Verdict | None) -> Iterator[str]:
    """What overrules a locator that gives one value."""
    assert found.claim
    claim, view, watched = found.claim, view_of(page), note.agreed if note else ()
    if claim.field == "price" and verdict:
        yield from _against_the_price(view, claim, found.amount, verdict, watched="visible" in watched)
    elif claim.field == "name":
        is_titled = claim.value in page.title or any(
            agrees("name", claim.value, title) for title in (page.title, view.title_text)
        )
        if "visible" in watched and (not is_titled or is_shop_name(page, claim.value)):
            yield f"the title is {view.title_text or page.title}"
        return  # markup rewords names freely
    for source in watched:
        said = [other for other in _evidence(page, note).said(claim.field) if other.source == source]
        if said and not agrees(claim.field, claim.value, said[0].value) and not _readers_agree(page, claim):
            yield f"{source} says {said[0].value}"


def _against_the_price(
    view: View, claim: Claim, tag: PriceTag | None, verdict: Verdict, *, watched: bool
) -> Iterator[str]:
    """A pinned locator is its writer's word, unless the readers once agreed with it and now do not."""
    if tag and _is_anothers(view, tag):
        yield "that is another product's"
    if claim.standing != "learned":
        if not watched:
            return
        verdict = unaided(view.page)
    winner = verdict.winner
    if winner and winner.value != claim.value:
        yield f"the page gives {winner.value} as its price"
    if tag and tag.objection and (tag.is_other or tag.has(Mark.NAMED_FORMER)) and not winner:
        yield f"that amount is marked: {tag.objection}"
    if claim.standing == "learned" and (
        verdict.mapped is None or verdict.ranked[0].answer.value != claim.value
    ):
        yield "the page does not bear it out"


def _is_anothers(view: View, tag: PriceTag) -> bool:
    block = next(filter(view.is_foreign, view.runs.path(tag.node)), None)
    return block is not None and any(map(view.leads_away, block.iter("a")))


def _readers_agree(page: Page, claim: Claim) -> bool:
    """Then the judge has explained the conflict: markup that missed a sale, say."""
    verdict = unaided(page)
    if claim.field == "price":
        return bool(verdict.winner and verdict.winner.value == claim.value and not verdict.hold)
    own = choose_fields(verdict, {})[0].get(claim.field)
    return own is not None and same_value(claim.field, own.claim.value, claim.value)


def _evidence(page: Page, note: Note | None) -> Evidence:
    """Hydration state is dear, so it is read only where it is known to have something to say."""
    evidence = evidence_of(page)
    return evidence.with_state if note and "hydration" in note.agreed else evidence


def _contradicting_sign(page: Page, choices: dict[str, Choice]) -> str | None:
    """A map's currency only settles a sign that could mean it."""
    winner, evidence = unaided(page).winner, evidence_of(page)
    price = choices["price"].claim if "price" in choices else winner and winner.tag and winner.tag.claim()
    if not price:
        return None
    tags = (tag for tag in tags_around(evidence, price) if tag.value == price.value and not tag.is_other)
    signs = [tag.sign for tag in tags if tag.sign]
    return (
        signs[0]
        if signs and not any(may_mean(sign, choices["currency"].claim.value) for sign in signs)
        else None
    )


def _is_absent(page: Page, template: Template, drift: Drift) -> bool:
    """Whether the product simply has no such value: it has no price, or is not on sale."""
    if drift.key != "price":
        return drift.key == "regular_price" and drift.kind == "no_match"
    if template.request:
        return is_sold_out(page, template.request)
    verdict, note = unaided(page), template.note("price")
    if drift.kind not in ("no_match", "unparsed") or (verdict.winner and verdict.winner.tag):
        return False
    choices = choose_fields(verdict, {})[0]
    if "availability" in choices and choices["availability"].claim.value in ("out_of_stock", "discontinued"):
        return True
    would_see_it = view_of(page).no_offer_notice is not None or (
        note is not None and "visible" in note.agreed
    )
    return would_see_it and "price" not in choices and unread_price(verdict, choices) is None


def _price_choice(page: Page, verdict: Verdict, note: Note | None) -> Choice | None:
    """A map lifts a price no higher than the claim that it was learned from."""
    choice, alone = verdict.choice(), unaided(page).choice()
    if choice is None:
        return None
    own = alone.confidence if alone and alone.claim.value == choice.claim.value else 0
    most = CONFIRMED if choice.confirmed_by and not verdict.hold else _trust(choice.claim, note)
    return replace(choice, confidence=max(own, min(choice.confidence, most)))


def _choice(page: Page, claim: Claim, note: Note | None) -> Choice | None:
    """None where a learned locator meets a better claim, which the readers then give."""
    stated = _evidence(page, note).said(claim.field)
    if claim.standing != "pinned" and claim.source != "api" and _is_outdone(page, claim, stated):
        return None
    is_shown = claim.node is not None and claim.node.tag != "meta"
    others = [other for other in stated if is_shown and not other.shares_text_with(claim.node)]
    witnesses = tuple(other for other in others if same_value(claim.field, other.value, claim.value))
    is_confirmed = witnesses and claim.standing != "unverified"
    rivals = () if witnesses else tuple(others[:1])
    confidence = CONFIRMED if is_confirmed else _trust(claim, note)
    return Choice(claim, confidence, witnesses, rivals, ("the map's locator gives it",))


def _is_outdone(page: Page, claim: Claim, stated: list[Claim]) -> bool:
    """By the selected variant's own value, or for stock by a button that says otherwise."""
    better = [other for other in stated if is_of_a_chosen_variant(other)]
    if claim.field == "availability":
        button = button_claim(view_of(page), stock_lines(view_of(page)))
        better += [button] if button and Doubt.IMPLIED not in button.doubts else []
    elif claim.field == "currency" and claim.locator.value:
        better += stated
    return bool(better) and not same_value(claim.field, claim.value, better[0].value)


def _trust(claim: Claim, note: Note | None) -> float:
    if claim.standing == "unverified":
        return UNVERIFIED
    return note.confidence if note and claim.standing == "learned" else UNCONFIRMED
