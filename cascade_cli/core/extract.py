"""Bytes and a map in; a record or a reject, and any drift, out. This is all that a worker runs."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cascade_cli.core.assemble import Thresholds, assemble
from cascade_cli.core.claims import EMBEDDED, Reading
from cascade_cli.core.judge.gate import refuse_document
from cascade_cli.core.maps import CORE_FIELDS, Map, Template
from cascade_cli.core.maps.check import Checked, check_template, is_meant_for
from cascade_cli.core.maps.dismissals import dismissal_of, dismissed
from cascade_cli.core.maps.locate import Drift
from cascade_cli.core.maps.reconcile import NO_TEMPLATE, is_drift, is_replaced, reconcile
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis, read_page, refuse_any_kind
from cascade_cli.core.record import EXTRA, PRODUCT, Outcome, Record, Reject, record_in
from cascade_cli.core.verifier import Disagreement


@dataclass(frozen=True, slots=True)
class PlanUse:
    """The trusted plan that read a page."""

    id: bytes
    is_checked: bool = False
    """The page was also read in full, and the outcome is that reading's."""
    disagreement: Disagreement | None = None
    """What the check found, for which the plan has been dropped."""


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
    open: bool = False
    """It gives no price or is held for review, and a better map might change that."""
    plan: PlanUse | None = None

    @property
    def broken(self) -> bool:
        """Whether the name or the price has drifted or, for another kind of page, all the custom fields."""
        record = record_in(self.outcome)
        is_empty = (
            record is not None
            and record.kind != PRODUCT
            and all(each is None for each in record.extra.values())
        )
        return any(is_empty or drift.key in CORE_FIELDS for drift in self.drift)


def extract_document(
    document: Document, map: Map | None, thresholds: Thresholds, fields: Collection[str] | None = None
) -> Extraction:
    """Return what becomes of a page. Fields that are not among `fields` may go unread."""
    page = Analysis(document, fields)
    return replace(extract_page(page, map, thresholds)[0], host=page.host)


def extract_page(page: Analysis, map: Map | None, thresholds: Thresholds) -> tuple[Extraction, Reading]:
    """A page that a person has dismissed needs no map and no repair, so it has no drift."""
    extraction, reading = _by_templates(page, map, thresholds)
    if not (map and map.dismissed) or reading.refusal:
        return extraction, reading
    dismissal = dismissal_of(page, map.dismissed, is_held=isinstance(extraction.outcome, Reject))
    if dismissal is None:
        return extraction, reading
    reading = dismissed(reading, dismissal)
    outcome = assemble(page, reading, thresholds if reading.held else replace(thresholds, record=0))
    used = map.named(extraction.template)
    return Extraction(_of_template(outcome, used) if used else outcome, extraction.template), reading


def _by_templates(page: Analysis, map: Map | None, thresholds: Thresholds) -> tuple[Extraction, Reading]:
    fitting = fit_templates(page, map) if map and not refuse_document(page.parsed) else []
    reading = reconcile(page, fitting[0]) if fitting else _with_no_template(page, map)
    if not fitting or (reading.refusal and reading.refusal != NO_TEMPLATE):
        outcome, shell = assemble(page, reading, thresholds), bool(reading.refusal and reading.refusal.shell)
        found = Extraction(
            outcome, settled=_is_settled(reading), shell=shell, open=_is_open(outcome, reading)
        )
        return found, reading
    template = fitting[0].template
    drift = tuple(drift for drift in fitting[0].drift if is_drift(drift, reading, template))
    reading = replace(reading, warnings=(*reading.warnings, *(f"drift: {one}" for one in drift)))
    if lost := next((one for one in drift if not is_replaced(page, one, reading, template)), None):
        reading = _without(lost, reading, thresholds)
    review = conflict(fitting) or _unverified_price(fitting[0])
    outcome = _of_template(assemble(page, reading, thresholds, review=review), template)
    return Extraction(outcome, template.name, drift, open=_is_open(outcome, reading)), reading


def fit_templates(page: Analysis, map: Map) -> list[Checked]:
    """Return the templates that are meant for this page, checked on it, best first."""
    alike = (each for each in map.templates if (each.request is None) == (page.document.api is None))
    meant = (each for each in alike if not each.rows and is_meant_for(page, each))
    checked = (check_template(page, template) for template in meant)
    return sorted(checked, key=lambda one: (_misfit(one), -len(one.choices), len(one.drift)))


def conflict(fitting: list[Checked]) -> str | None:
    """Why two templates that fit equally well hold a page back, if they do."""
    prices = {
        checked.choices["price"].claim.value: checked.template.name
        for checked in reversed(fitting)
        if checked.validates and "price" in checked.choices and _misfit(checked) == _misfit(fitting[0])
    }
    if len(prices) < 2:
        return None
    said = " and ".join(f"{name} gives {price}" for price, name in prices.items())
    return f'two templates fit with different prices: {said}. Tell them apart with "when"'


def _misfit(checked: Checked) -> tuple[object, ...]:
    template, price = checked.template, checked.choices.get("price")
    broken = sum(drift.key in CORE_FIELDS for drift in checked.drift)
    standing = ("pinned", "learned", "unverified", None).index(price.claim.standing if price else None)
    return checked.lacks_its_fields, broken, template.when is None, standing, template.is_provisional


def _with_no_template(page: Analysis, map: Map | None) -> Reading:
    kinds = {template.kind for template in map.templates if not template.rows} if map else set()
    if kinds and PRODUCT not in kinds:
        return Reading(refusal=refuse_any_kind(page) or NO_TEMPLATE)
    return read_page(page)


def _without(lost: Drift, reading: Reading, limits: Thresholds) -> Reading:
    """Return the reading of a page whose name or price nothing replaces."""
    if lost.key == "price" and not limits.record:  # every guess was asked for, but not another number
        kept = {field: choice for field, choice in reading.choices.items() if "price" not in field}
        return replace(reading, choices=kept)
    if lost.kind == "marked":
        return replace(
            reading, held=f"the map's {lost}. If that is the price you want, say so in `cascade review`"
        )
    if lost.key == "price" and not reading.prices:
        return replace(reading, held=f"{reading.held or 'the page shows no price'} (the map's {lost})")
    return replace(reading, held=f"the map no longer fits ({lost}). Run `cascade heal` with this page")


def _unverified_price(checked: Checked) -> str | None:
    if "price" not in checked.template.unverified or "price" not in checked.choices:
        return None
    return 'a model chose the map\'s price locator. Check it, then delete the "unverified" line'


def _of_template(outcome: Outcome, template: Template) -> Outcome:
    """The outcome with the template's kind. A custom field that the page lacks is there too, as null."""
    record = record_in(outcome)
    if record is None:
        return outcome
    names = [key.removeprefix(EXTRA) for key in template.custom_keys]
    record = replace(record, kind=template.kind, extra={name: record.extra.get(name) for name in names})
    return record if isinstance(outcome, Record) else replace(outcome, record=record)


def _is_open(outcome: Outcome, reading: Reading) -> bool:
    if isinstance(outcome, Reject):
        return outcome.status == "review"
    return outcome.price is None and not all(amount.is_other for amount in reading.prices)


def _is_settled(reading: Reading) -> bool:
    price = reading.choices.get("price")
    if reading.refusal or price is None:
        return True
    is_stated = any(claim.source in EMBEDDED for claim in (price.claim, *price.confirmed_by))
    return is_stated and price.confidence >= Thresholds().record
