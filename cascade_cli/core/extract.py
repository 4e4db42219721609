"""Bytes and a map in; a record or a reject, and any drift, out. This is all that a worker runs."""

from dataclasses import dataclass, replace

from cascade_cli.core.assemble import Thresholds, assemble
from cascade_cli.core.claims import EMBEDDED, Reading, Refusal
from cascade_cli.core.judge import Mapped, read_page, settle
from cascade_cli.core.judge.gate import refuse_any_kind, refuse_document
from cascade_cli.core.judge.weights import fitted
from cascade_cli.core.maps import CORE_FIELDS, EXTRA, Map, Template
from cascade_cli.core.maps.dismissals import dismissal_of, dismissed
from cascade_cli.core.maps.fit import Checked, check_template, unaided
from cascade_cli.core.maps.locate import Drift
from cascade_cli.core.maps.reply import read_reply
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Document, Page
from cascade_cli.core.record import PRODUCT, Outcome, Record, Reject, record_in


@dataclass(frozen=True, slots=True)
class Extraction:
    """What became of one page. With drift, `outcome` is the answer if the map is not repaired."""

    outcome: Outcome
    template: str | None = None
    """The one that fits the page best, whether or not it validates."""
    drift: tuple[Drift, ...] = ()
    settled: bool = True
    """False for a product's page whose price the embedded data does not give, so that a map would help."""
    shell: bool = False
    host: str | None = None
    """A saved page may name its host itself, so that its map is known only once it has been read."""

    @property
    def broken(self) -> bool:
        """Whether the name or the price has drifted."""
        return any(drift.key in CORE_FIELDS for drift in self.drift)


def extract_document(document: Document, map: Map | None, thresholds: Thresholds) -> Extraction:
    page = Page(document)
    try:
        return replace(extract_page(page, map, thresholds)[0], host=page.host)
    finally:
        page.forget()


def extract_page(page: Page, map: Map | None, thresholds: Thresholds) -> tuple[Extraction, Reading]:
    """A page that a person has dismissed needs no map and no repair, so it has no drift."""
    extraction, reading = _by_templates(page, map, thresholds)
    if not (map and map.dismissed) or reading.refusal:
        return extraction, reading
    dismissal = dismissal_of(page, map.dismissed, is_held=isinstance(extraction.outcome, Reject))
    if dismissal is None:
        return extraction, reading
    reading = dismissed(reading, dismissal)
    outcome = assemble(page, reading, replace(thresholds, record=0))
    used = next((template for template in map.templates if template.name == extraction.template), None)
    return Extraction(_of_template(outcome, used) if used else outcome, extraction.template), reading


def _by_templates(page: Page, map: Map | None, thresholds: Thresholds) -> tuple[Extraction, Reading]:
    fitting = fit_templates(page, map) if map and not refuse_document(page) else []
    if not fitting:
        is_for_products = (
            not map or any(template.kind == PRODUCT for template in map.templates) or not map.templates
        )
        reading = read_page(page) if is_for_products else _of_another_kind(page, None)
    elif fitting[0].template.kind == PRODUCT:
        reading = _of_a_product(page, fitting[0])
    else:
        reading = _of_another_kind(page, fitting[0])
    if reading.refusal or not fitting:
        shell = bool(reading.refusal and reading.refusal.shell)
        return Extraction(
            assemble(page, reading, thresholds), settled=_is_settled(reading), shell=shell
        ), reading
    template = fitting[0].template
    drift = tuple(drift for drift in fitting[0].drift if is_drift(drift, reading, template))
    reading = _with_drift(reading, template, drift, thresholds)
    review = conflict(fitting) or _unverified_price(fitting[0])
    outcome = _of_template(assemble(page, reading, thresholds, review=review), template)
    if isinstance(outcome, Reject) and not (review or reading.held):
        advice = "".join(f". {_advice(one)}" for one in drift[:1] if one.key in CORE_FIELDS)
        outcome = replace(outcome, reason=outcome.reason + advice)
    return Extraction(outcome, template.name, drift), reading


def fit_templates(page: Page, map: Map) -> list[Checked]:
    """The templates that are meant for this page, held against it, best first."""
    alike = [
        template for template in map.templates if (template.request is None) == (page.document.api is None)
    ]
    meant = [template for template in alike if template.when is None or select(page, template.when)]
    return sorted((check_template(page, template) for template in meant), key=_misfit)


def is_drift(drift: Drift, reading: Reading, template: Template) -> bool:
    """Not every product has a brand or a rating. A locator has missed one only if the readers find it."""
    if drift.key.startswith(EXTRA):
        return template.kind == PRODUCT or drift.kind != "no_match" or bool(reading.held)
    if drift.key in CORE_FIELDS or drift.kind != "no_match":
        return True
    choice = reading.choices.get(drift.key)
    return choice is not None and "visible" in {
        claim.source for claim in (choice.claim, *choice.confirmed_by)
    }


def conflict(fitting: list[Checked]) -> str | None:
    """Why two templates that fit equally well hold a page back, if they do."""
    prices = {
        checked.choices["price"].claim.value: checked.template.name
        for checked in reversed(fitting)
        if checked.validates
        and "price" in checked.choices
        and _misfit(checked)[:-1] == _misfit(fitting[0])[:-1]
    }
    if len(prices) < 2:
        return None
    said = " and ".join(f"{name} gives {price}" for price, name in prices.items())
    return f'two templates fit with different prices: {said}. Tell them apart with "when"'


def _misfit(checked: Checked) -> tuple[object, ...]:
    template, price = checked.template, checked.choices.get("price")
    broken = sum(drift.key in CORE_FIELDS for drift in checked.drift)
    standing = ("pinned", "learned", "unverified", None).index(price.claim.standing if price else None)
    is_empty = template.kind != PRODUCT and not _has_its_fields(checked)
    return is_empty, broken, template.when is None, standing, template.is_provisional, -len(checked.choices)


def _of_a_product(page: Page, checked: Checked) -> Reading:
    """The map's values, and the readers' for the rest."""
    template, given = checked.template, checked.choices
    reply = read_reply(page, template, given) if template.request else Reading(given)
    given = reply.choices
    price, regular = given.get("price"), given.get("regular_price")
    if regular and (price is None or regular.claim.value <= price.claim.value):
        given = {field: choice for field, choice in given.items() if field != "regular_price"}
    fits = checked.validates and bool(price or template.when or template.request)
    reading = settle(unaided(page), Mapped(given, checked.verdict if price else None, fits), fitted())
    reading = replace(reading, warnings=(*reading.warnings, *reply.warnings), held=reply.held or reading.held)
    return replace(reading, refusal=None) if template.request and fits else reading


def _of_another_kind(page: Page, checked: Checked | None) -> Reading:
    """Only a template reads such a page. One that has just its name or just its fields may need healing."""
    if refusal := refuse_any_kind(page):
        return Reading(refusal=refusal)
    if checked is None or not checked.choices:
        return Reading(refusal=Refusal("not_product", "no template of the map fits the page"))
    held = None
    if not _has_its_fields(checked):
        held = (
            f"the page has none of the fields of a {checked.template.kind}. If it is one, run `cascade heal`"
        )
    return Reading(checked.choices, held=held)


def _has_its_fields(checked: Checked) -> bool:
    custom = [key for key in checked.template.locators if key.startswith(EXTRA)]
    return not custom or any(key in checked.choices for key in custom)


def _with_drift(
    reading: Reading, template: Template, drift: tuple[Drift, ...], limits: Thresholds
) -> Reading:
    """Where a map that a person made or checked in has lost its name or price, only two witnesses replace it."""
    unverified = [key for key in template.unverified if key in reading.choices and key != "price"]
    warnings = [f"drift: {one}" for one in drift]
    warnings += [
        f"{key.removeprefix(EXTRA)}: a model chose its locator, and it is unverified" for key in unverified
    ]
    reading = replace(reading, warnings=(*reading.warnings, *warnings))
    for one in drift:
        choice = reading.choices.get(one.key)
        is_needed = one.key in CORE_FIELDS and not (choice and choice.confirmed_by)
        is_needed = is_needed or (one.key == "currency" and one.kind == "disagrees")
        if is_needed and (choice is None or not template.is_provisional):
            if one.key == "price" and not limits.record:  # every guess was asked for, but not another number
                kept = {field: choice for field, choice in reading.choices.items() if "price" not in field}
                return replace(reading, choices=kept)
            return replace(reading, held=_advice(one))
    return reading


def _advice(drift: Drift) -> str:
    return f"the map no longer fits ({drift}). Run `cascade heal` with this page"


def _unverified_price(checked: Checked) -> str | None:
    if "price" not in checked.template.unverified or "price" not in checked.choices:
        return None
    return 'a model chose the map\'s price locator. Check it, then delete the "unverified" line'


def _of_template(outcome: Outcome, template: Template) -> Outcome:
    """The outcome with the template's kind. A custom field that the page lacks is there too, as null."""
    record = record_in(outcome)
    if record is None:
        return outcome
    names = [key.removeprefix(EXTRA) for key in template.locators if key.startswith(EXTRA)]
    record = replace(record, kind=template.kind, extra={name: record.extra.get(name) for name in names})
    return record if isinstance(outcome, Record) else replace(outcome, record=record)


def _is_settled(reading: Reading) -> bool:
    price = reading.choices.get("price")
    if reading.refusal or price is None:
        return True
    is_stated = any(claim.source in EMBEDDED for claim in (price.claim, *price.confirmed_by))
    return is_stated and price.confidence >= Thresholds().record
