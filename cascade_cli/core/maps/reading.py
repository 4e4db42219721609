"""A page as one template and the readers give it together."""

from dataclasses import replace

from cascade_cli.core.claims import Choice, Reading, Refusal
from cascade_cli.core.judge.price import Verdict
from cascade_cli.core.maps import CONTAINERS, Template
from cascade_cli.core.maps.fit import Checked
from cascade_cli.core.maps.reply import read_reply
from cascade_cli.core.pipeline import Analysis, read_fields, refuse_any_kind
from cascade_cli.core.record import DEFAULT_CONFIDENCE, EXTRA, PRODUCT
from cascade_cli.core.values import same_value

NO_TEMPLATE = Refusal("not_product", "no template of the map fits the page")
OF_THE_OFFER = ("price", "regular_price", "currency", "availability", "stock_count")
"""The fields whose markup changes with a sale or the stock, so that a few samples may not have shown it all."""

_KEYS = {field: key for key, field in CONTAINERS.items()}


def read_with(page: Analysis, checked: Checked) -> Reading:
    """The template's values, and for a product the readers' for the rest."""
    if checked.alone is None:
        return _of_another_kind(page, checked)
    read = _of_a_reply if checked.template.request else _of_a_product
    return read(page, checked, checked.alone)


def lacks_its_fields(checked: Checked) -> bool:
    """Whether a template for another kind than products has custom fields, and the page has none of them."""
    custom = [key for key in checked.template.locators if key.startswith(EXTRA)]
    return checked.template.kind != PRODUCT and bool(custom) and checked.choices.keys().isdisjoint(custom)


def _of_a_reply(page: Analysis, checked: Checked, alone: Verdict) -> Reading:
    reply = read_reply(page, checked.template, checked.choices)
    verdict = checked.verdict if "price" in reply.choices else None
    reading = read_fields(
        page, alone, reply.choices, overruling=verdict, is_vouched_for=checked.validates, even_if_refused=True
    )
    return replace(
        reading,
        choices=_with_a_true_sale(reading.choices),
        warnings=(*reading.warnings, *reply.warnings),
        refusal=None if checked.validates else reading.refusal,
        held=reply.held or reading.held,
    )


def _of_a_product(page: Analysis, checked: Checked, alone: Verdict) -> Reading:
    """The readers are asked for what the map does not give, and for what it may have given wrongly."""
    template, mapped = checked.template, checked.choices
    debated = {field: choice for field, choice in mapped.items() if _is_debated(template, choice)}
    given = {field: choice for field, choice in mapped.items() if field not in debated}
    fits = checked.validates and bool("price" in mapped or template.when) and not template.yields("price")
    reading = read_fields(page, alone, given, overruling=checked.verdict, is_vouched_for=fits)
    won = {field: choice for field, choice in debated.items() if _stands(page, template, choice, reading)}
    won = {field: _no_less_sure(choice, reading.choices.get(field)) for field, choice in won.items()}
    return replace(reading, choices=_with_a_true_sale(reading.choices | won))


def _no_less_sure(choice: Choice, own: Choice | None) -> Choice:
    """The map's choice, at the readers' confidence if they are surer of the same value."""
    claim = choice.claim
    if own and claim.standing != "unverified" and same_value(claim.field, own.claim.value, claim.value):
        return replace(choice, confidence=max(choice.confidence, own.confidence))
    return choice


def _is_debated(template: Template, choice: Choice) -> bool:
    """Whether the readers get a say on a field. The price has had its hearing, and the gate needs their name."""
    field = choice.claim.field
    if field == "price" or field.startswith(EXTRA):
        return False
    return field == "name" or _may_yield(template, choice)


def _may_yield(template: Template, choice: Choice) -> bool:
    """A locator that no source agreed with at its audit is there to overrule them."""
    claim = choice.claim
    key = claim.field if claim.field in template.locators else _KEYS[claim.field]
    if claim.standing == "pinned":
        return False
    if claim.standing == "unverified" or template.yields(key):
        return True
    note = template.note(key)
    return claim.field in OF_THE_OFFER and note is not None and bool(note.agreed)


def _stands(page: Analysis, template: Template, choice: Choice, reading: Reading) -> bool:
    """Whether a map's value is taken. One that may yield does so to a sure reader, or to one that saw it too."""
    claim, own = choice.claim, reading.choices.get(choice.claim.field)
    if not _may_yield(template, choice):
        return True
    if own and same_value(claim.field, own.claim.value, claim.value):
        return claim.standing != "unverified" or not template.is_provisional
    if claim.field == "availability" and claim.node is not None and page.view.runs.is_hidden(claim.node):
        return False  # themes keep a "Sold out" notice ready in every page
    if own is None:
        return True
    was_weighed = any(
        other.field == claim.field and same_value(claim.field, other.value, claim.value)
        for other in reading.claims
    )
    return own.confidence < DEFAULT_CONFIDENCE and not was_weighed


def _with_a_true_sale(choices: dict[str, Choice]) -> dict[str, Choice]:
    """The choices without a former price that is not above the price."""
    price, regular = choices.get("price"), choices.get("regular_price")
    if regular is None or (price and regular.claim.value > price.claim.value):
        return choices
    return {field: choice for field, choice in choices.items() if field != "regular_price"}


def _of_another_kind(page: Analysis, checked: Checked) -> Reading:
    """Only a template reads such a page. One that has just its name or just its fields may need healing."""
    if refusal := refuse_any_kind(page):
        return Reading(refusal=refusal)
    if not checked.choices:
        return Reading(refusal=NO_TEMPLATE)
    kind = checked.template.kind
    held = f"the page has none of the fields of a {kind}. If it is one, run `cascade heal`"
    return Reading(checked.choices, held=held if lacks_its_fields(checked) else None)
