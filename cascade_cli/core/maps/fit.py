"""Holds a template against one page: its locators' claims go before the judge, and those that fail are drift."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import EMBEDDED, Choice, Claim
from cascade_cli.core.judge import tags_around, unread_price
from cascade_cli.core.judge.currency import may_mean
from cascade_cli.core.judge.details import is_of_a_chosen_variant
from cascade_cli.core.judge.price import CONFIRMED, Verdict, judge_price
from cascade_cli.core.judge.weights import fitted
from cascade_cli.core.maps import CONTAINERS, CORE_FIELDS, UNCONFIRMED, UNVERIFIED, Note, Template, field_of
from cascade_cli.core.maps.locate import Drift, Found, read_locator
from cascade_cli.core.maps.mapped import MappedPrice, is_anothers, is_sure
from cascade_cli.core.maps.reply import is_sold_out, reply_product
from cascade_cli.core.offers import OF_A_VARIANT
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.readers.trail import names_product
from cascade_cli.core.record import PRODUCT, UNAVAILABLE
from cascade_cli.core.values import same_value
from cascade_cli.core.values.names import ALIKE, likeness
from cascade_cli.core.view import Mark
from cascade_cli.core.view.title import is_shop_name


@dataclass(frozen=True, slots=True)
class Checked:
    """One template on one page. `choices` goes by the record's fields."""

    template: Template
    choices: dict[str, Choice] = field(default_factory=dict)
    drift: tuple[Drift, ...] = ()
    verdict: Verdict | None = None
    """On the price, with the template's claim heard."""
    alone: Verdict | None = None
    """The same without it. Other kinds of page have none."""

    @property
    def validates(self) -> bool:
        return not any(drift.key in CORE_FIELDS for drift in self.drift)


def check_template(page: Analysis, template: Template) -> Checked:
    """What the template gives on the page, and its drift."""
    if template.request:
        reply_product(page, template.request)
    checked = _checked(page, template, list(template.locators))
    currency = checked.choices.get("currency")
    if not (currency and checked.alone and (shown := _other_currency(checked.alone, checked.choices))):
        return checked
    # The map's currency also said how to read a price such as 1.250.
    checked = _checked(page, template, [key for key in template.locators if key != "currency"])
    drift = Drift("currency", "disagrees", f"reads {currency.claim.value}, but the page gives {shown}")
    return replace(checked, drift=(*checked.drift, drift))


def is_another_variants_price(page: Analysis, found: Found) -> bool:
    """Whether a price locator reads, say, the low end of a range, where a crawl takes the selected variant's."""
    return bool(
        found.claim and MappedPrice(page.verdict, found.claim, found.amount, False).is_another_variants
    )


def agrees(field: str, one: Any, other: Any) -> bool:
    """A shop words one name in several ways; other values must be the same."""
    return same_value(field, one, other) or (field == "name" and likeness(one, other) >= ALIKE)


def as_field(key: str, claim: Claim, name: Choice | None, page: Analysis) -> Claim | None:
    """A trail gives its deepest step before the product, and never its first, the home page."""
    if key != "breadcrumb":
        return claim
    product = name.claim.value if name else page.view.title_text
    is_product = same_value("name", claim.value[-1], product) or names_product(claim.value[-1], product)
    trail = claim.value[:-1] if is_product else claim.value
    return replace(claim, field=field_of(key), value=trail[-1]) if len(trail) > 1 or not is_product else None


def _checked(page: Analysis, template: Template, keys: list[str]) -> Checked:
    located = dict(_located(page, template, keys))
    if template.kind != PRODUCT:
        claims = {key: found.claim for key, found in located.items() if found.claim}
        given = {claim.field: _choice(claim, template.note(key)) for key, claim in claims.items()}
        return Checked(template, given, tuple(found.drift for found in located.values() if found.drift))
    alone = _at_a_glance(page, template, located.get("price", Found()).claim) or page.verdict
    choices: dict[str, Choice] = {}
    drift: list[Drift] = []
    verdict = None
    for key, found in located.items():
        result: Choice | Drift | None = found.drift
        if found.claim and key == "price":
            result, verdict = _price(page, alone, template, found.claim, found)
        elif found.claim and (claim := as_field(key, found.claim, choices.get("name"), page)):
            result = _other_field(page, alone, template.note(key), key, claim, found)
        if isinstance(result, Choice):
            choices[result.claim.field] = result
        elif result and not _is_absent(page, template, result):
            drift.append(result)
    return Checked(template, choices, tuple(drift), verdict, alone)


def _at_a_glance(page: Analysis, template: Template, price: Claim | None) -> Verdict | None:
    """The readers' verdict from the amounts by the title, if it is sure and the map's price. That spares the rest.

    The state is spared too where it had nothing to say at the audit, unless the URL may select a variant in it.
    """
    evidence = page.near_evidence
    if price is None or template.yields("price") or evidence.is_agreed or evidence.stated:
        return None
    if all(tag.value != price.value for tag in evidence.offered):
        return None
    has_state = not template.note("price") or any(
        "hydration" in note.agreed for note in template.notes.values()
    )
    if has_state or address_of(page.url).variant:
        evidence = page.with_state(evidence)
    verdict = judge_price(evidence, fitted().price)
    is_same = verdict.winner is not None and verdict.winner.value == price.value
    return verdict if is_same and is_sure(verdict) else None


def _located(page: Analysis, template: Template, keys: list[str]) -> Iterator[tuple[str, Found]]:
    """The currency comes first, since it says how to read a price such as 1.250."""
    currency = None
    for key in sorted(keys, key=lambda key: key != "currency"):
        found = read_locator(page, key, template.locators[key], currency)
        found = _narrowed(page.verdict, found) if found.in_box else found
        if found.claim:
            currency = found.claim.value if key == "currency" else currency
            found = replace(found, claim=replace(found.claim, standing=template.standing(key)))
        yield key, found


def _narrowed(verdict: Verdict, found: Found) -> Found:
    """One of a price box's amounts: the one that two witnesses or the platform give, else any of the variants'."""
    winner, amounts = verdict.winner, {one.claim.value: one for one in found.in_box if one.claim}
    if not (winner and (winner.witnesses or any(claim.from_platform for claim in winner.stated))):
        return found
    if winner.value in amounts:
        return amounts[winner.value]
    return amounts[min(amounts)] if amounts.keys() <= verdict.evidence.variant_prices else found


def _price(
    page: Analysis, alone: Verdict, template: Template, claim: Claim, found: Found
) -> tuple[Choice | Drift | None, Verdict | None]:
    """The map's price with the verdict on it, or its drift. Neither, where the readers' price simply stands."""
    note = template.note("price")
    mapped = MappedPrice(alone, claim, found.amount, _is_watched(note))
    is_unwanted = claim.standing == "unverified" and template.yields("price") and is_sure(alone)
    if is_unwanted or mapped.is_another_variants:
        return None, None
    if objection := mapped.objection or _dissent(page, alone, claim, note):
        return _disagreement("price", claim, objection), None
    verdict = mapped.heard(fitted().price)
    if verdict is None or (choice := verdict.choice()) is None:
        return _disagreement("price", claim, "the page does not bear it out"), None
    # A map lifts a price no higher than the claim that it was learned from.
    own = alone.choice()
    least = own.confidence if own and own.claim.value == claim.value and claim.standing != "unverified" else 0
    most = CONFIRMED if choice.confirmed_by and not verdict.hold else _trust(claim, note)
    return replace(choice, confidence=max(least, min(choice.confidence, most))), verdict


def _other_field(
    page: Analysis, alone: Verdict, note: Note | None, key: str, claim: Claim, found: Found
) -> Choice | Drift | None:
    """None where the value is another product's or variant's, so that the readers give this one's."""
    stated = _said(page, alone, note, claim.field)
    if claim.source != "api" and (_is_another_variants(claim, stated) or _is_astray(page, key, found, note)):
        return None
    if key == "name":
        objection = _other_title(page, claim) if _is_watched(note) else None  # markup rewords names freely
    else:
        objection = _dissent(page, alone, claim, note) if key == claim.field else None
    if objection:
        return _disagreement(key, claim, objection)
    is_shown = claim.node is not None and claim.node.tag != "meta"
    others = [other for other in stated if is_shown and not other.shares_text_with(claim.node)]
    witnesses = tuple(other for other in others if same_value(claim.field, other.value, claim.value))
    confidence = CONFIRMED if witnesses and claim.standing != "unverified" else _trust(claim, note)
    rivals = () if witnesses else tuple(others[:1])
    return replace(_choice(claim, note), confidence=confidence, confirmed_by=witnesses, rivals=rivals)


def _choice(claim: Claim, note: Note | None) -> Choice:
    return Choice(claim, _trust(claim, note), why=("the map's locator gives it",))


def _disagreement(key: str, claim: Claim, objection: str) -> Drift:
    return Drift(key, "disagrees", f"reads {str(claim.value)[:60]}, but {objection[:120]}")


def _is_watched(note: Note | None) -> bool:
    return note is not None and "visible" in note.agreed


def _other_title(page: Analysis, claim: Claim) -> str | None:
    title = page.view.title_text
    is_titled = claim.value in page.parsed.title or any(
        agrees("name", claim.value, other) for other in (title, page.parsed.title)
    )
    return (
        None
        if is_titled and not is_shop_name(page.parsed, claim.value)
        else f"the title is {title or page.parsed.title}"
    )


def _dissent(page: Analysis, alone: Verdict, claim: Claim, note: Note | None) -> str | None:
    """What an embedded source that agreed with the locator at its audit now says instead."""
    said = _said(page, alone, note, claim.field)
    for source in note.agreed if note else ():
        first = next((other for other in said if other.source == source), None)
        if first and not agrees(claim.field, claim.value, first.value) and not _readers_agree(page, claim):
            return f"{source} says {first.value}"
    return None


def _readers_agree(page: Analysis, claim: Claim) -> bool:
    """Then the judge has explained the conflict: markup that missed a sale, say."""
    verdict = page.verdict
    if claim.field == "price":
        return bool(verdict.winner and verdict.winner.value == claim.value and not verdict.hold)
    own = page.choices.get(claim.field)
    return own is not None and same_value(claim.field, own.claim.value, claim.value)


def _said(page: Analysis, alone: Verdict, note: Note | None, field: str) -> list[Claim]:
    """The embedded claims. Hydration state is dear, so it is read only where it is a value's one witness."""
    needs_state = note is not None and field != "name" and EMBEDDED.intersection(note.agreed) == {"hydration"}
    return (page.with_state(alone.evidence) if needs_state else alone.evidence).said(field)


def _is_another_variants(claim: Claim, stated: list[Claim]) -> bool:
    """The page as it is sent shows one variant, whichever is selected. A person's word yields only to the URL's."""
    if not stated or claim.field not in OF_A_VARIANT or same_value(claim.field, claim.value, stated[0].value):
        return False
    return stated[0].selection == "url" or (claim.standing != "pinned" and is_of_a_chosen_variant(stated[0]))


def _is_astray(page: Analysis, key: str, found: Found, note: Note | None) -> bool:
    """Where a product lacks a value, a learned locator may find a neighbour's, or another kind of amount."""
    claim, tag = found.claim, found.amount
    if claim is None or claim.node is None or claim.standing != "learned":
        return False
    if tag and tag.is_other and not tag.is_former:
        return True
    is_about_the_product = key not in (*CONTAINERS, "name", "category")
    return is_about_the_product and _is_watched(note) and is_anothers(page.view, claim.node)


def _other_currency(verdict: Verdict, choices: dict[str, Choice]) -> str | None:
    """The sign, or with none the data's currency, if it cannot mean the map's."""
    currency = choices["currency"].claim
    price = choices.get("price") or verdict.choice()
    if price is None or currency.source == "api":
        return None
    tags = tags_around(verdict.evidence, price.claim)
    shown = [tag.sign for tag in tags if tag.value == price.claim.value and tag.sign and not tag.is_other]
    if not shown and currency.locator.value:
        shown = [claim.value for claim in verdict.evidence.said("currency")]
    return shown[0] if shown and not any(may_mean(sign, currency.value) for sign in shown) else None


def _is_absent(page: Analysis, template: Template, drift: Drift) -> bool:
    """Whether the product simply has no such value: it has no price, or is not on sale."""
    if drift.key != "price":
        return drift.key == "regular_price" and drift.kind == "no_match"
    if template.request:
        return is_sold_out(page, template.request)
    verdict, view = page.verdict, page.view
    if verdict.winner and verdict.winner.tag:
        return False
    choices = page.choices
    stock = choices["availability"].claim.value if "availability" in choices else None
    if stock in UNAVAILABLE:
        return True
    if "price" in choices or unread_price(verdict, choices):
        return False
    if view.no_offer_notice is not None:
        return True
    # A redesign may hide the price from the readers too. Then there is still an amount, or a way to buy.
    placed = (tag for tag in verdict.evidence.tags if tag.has(Mark.NEAR_TITLE, Mark.NEAR_BUTTON))
    return view.title is not None and view.buy_button is None and all(tag.is_other for tag in placed)


def _trust(claim: Claim, note: Note | None) -> float:
    if claim.standing == "unverified":
        return UNVERIFIED
    return note.confidence if note and claim.standing == "learned" else UNCONFIRMED
