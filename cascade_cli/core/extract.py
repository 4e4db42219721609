"""Bytes and a map in; a record or a reject, and any drift, out. This is all that a worker runs."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from cascade_cli.core.assemble import Thresholds, assemble
from cascade_cli.core.claims import EMBEDDED, Reading
from cascade_cli.core.judge.gate import refuse_document
from cascade_cli.core.maps import CORE_FIELDS, Map, Template
from cascade_cli.core.maps.dismissals import dismissal_of, dismissed
from cascade_cli.core.maps.fit import Checked, check_template
from cascade_cli.core.maps.locate import Drift
from cascade_cli.core.maps.mapped import is_beyond_doubt
from cascade_cli.core.maps.reading import NO_TEMPLATE, OF_THE_OFFER, lacks_its_fields, read_with
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis, read_page, refuse_any_kind
from cascade_cli.core.record import EXTRA, PRODUCT, Outcome, Record, Reject, record_in

_NAMED = re.compile(r"[\w-]*(?:[.#][\w-]+)+")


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

    @property
    def broken(self) -> bool:
        """Whether the name or the price has drifted or, for another kind of page, all the custom fields."""
        record = record_in(self.outcome)
        is_empty = record is not None and record.kind != PRODUCT and not any(record.extra.values())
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
    outcome = assemble(page, reading, replace(thresholds, record=0))
    used = map.named(extraction.template)
    return Extraction(_of_template(outcome, used) if used else outcome, extraction.template), reading


def _by_templates(page: Analysis, map: Map | None, thresholds: Thresholds) -> tuple[Extraction, Reading]:
    fitting = fit_templates(page, map) if map and not refuse_document(page.parsed) else []
    reading = read_with(page, fitting[0]) if fitting else _with_no_template(page, map)
    if not fitting or (reading.refusal and reading.refusal != NO_TEMPLATE):
        outcome, shell = assemble(page, reading, thresholds), bool(reading.refusal and reading.refusal.shell)
        found = Extraction(
            outcome, settled=_is_settled(reading), shell=shell, open=_is_open(outcome, reading)
        )
        return found, reading
    template = fitting[0].template
    drift = tuple(drift for drift in fitting[0].drift if is_drift(drift, reading, template))
    reading = replace(reading, warnings=(*reading.warnings, *_warnings(reading, drift)))
    if lost := next((one for one in drift if _is_needed(page, reading, template, one, drift)), None):
        reading = _without(lost, reading, thresholds)
    review = conflict(fitting) or _unverified_price(fitting[0])
    outcome = _of_template(assemble(page, reading, thresholds, review=review), template)
    broken = [one for one in drift if one.key in CORE_FIELDS and not template.yields(one.key)]
    if isinstance(outcome, Reject) and broken and not (review or reading.held or reading.refusal):
        outcome = replace(outcome, reason=f"{outcome.reason}. {_advice(broken[0])}")
    return Extraction(outcome, template.name, drift, open=_is_open(outcome, reading)), reading


def fit_templates(page: Analysis, map: Map) -> list[Checked]:
    """The templates that are meant for this page, held against it, best first."""
    alike = [
        template for template in map.templates if (template.request is None) == (page.document.api is None)
    ]
    meant = [template for template in alike if template.when is None or select(page.parsed, template.when)]
    checked = (check_template(page, template) for template in meant)
    return sorted(checked, key=lambda one: (_misfit(one), -len(one.choices), len(one.drift)))


def is_drift(drift: Drift, reading: Reading, template: Template) -> bool:
    """Not every product has a brand or a rating. A locator has missed one only if the readers find it."""
    if drift.key.startswith(EXTRA):
        return template.kind == PRODUCT or drift.kind != "no_match" or bool(reading.held or reading.refusal)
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
    return lacks_its_fields(checked), broken, template.when is None, standing, template.is_provisional


def _with_no_template(page: Analysis, map: Map | None) -> Reading:
    if map and map.templates and all(template.kind != PRODUCT for template in map.templates):
        return Reading(refusal=refuse_any_kind(page) or NO_TEMPLATE)
    return read_page(page)


def _warnings(reading: Reading, drift: tuple[Drift, ...]) -> Iterator[str]:
    yield from (f"drift: {one}" for one in drift)
    for field, choice in reading.choices.items():
        if choice.claim.standing == "unverified" and field != "price":
            yield f"{field.removeprefix(EXTRA)}: a model chose its locator, and it is unverified"
        elif choice.claim.standing and field == "currency":
            said = (claim for claim in reading.claims if claim.field == field and claim.source in EMBEDDED)
            if other := next((claim for claim in said if claim.value != choice.claim.value), None):
                yield f"currency: {other.source} says {other.value}"


def _is_needed(
    page: Analysis, reading: Reading, template: Template, lost: Drift, drift: tuple[Drift, ...]
) -> bool:
    """Where a map that a person made or checked in has lost its name or price, only two witnesses replace it.

    But samples are often alike, all on sale or all sold out. So one plain price will do for a learned locator,
    on a page that differs from them in nothing but its offer. Not if the price's place is there and has none.
    """
    choice = reading.choices.get(lost.key)
    is_replaced = choice and (
        choice.confirmed_by or choice.claim.from_platform
    )  # no page shows every variant
    if lost.key not in CORE_FIELDS or template.yields(lost.key) or is_replaced:
        return False
    is_same_layout = all(one.key in OF_THE_OFFER for one in drift) and not _is_renamed(page, template)
    may_differ = template.standing(lost.key) == "learned" and lost.kind != "unparsed"
    return not (is_same_layout and may_differ and is_beyond_doubt(page.verdict))


def _is_renamed(page: Analysis, template: Template) -> bool:
    """Whether the template starts selectors from classes or ids, and the page has none of them."""
    starts = (locator.css.split()[0] for locator in template.locators.values() if locator.css)
    named = list(filter(_NAMED.fullmatch, starts))
    return bool(named) and not any(select(page.parsed, start) for start in named)


def _without(lost: Drift, reading: Reading, limits: Thresholds) -> Reading:
    """The reading of a page whose name or price nothing replaces."""
    if lost.key == "price" and not limits.record:  # every guess was asked for, but not another number
        kept = {field: choice for field, choice in reading.choices.items() if "price" not in field}
        return replace(reading, choices=kept)
    if lost.key == "price" and not reading.prices:
        why = "the page shows no price"
        return replace(reading, held=f"{reading.held or why} (the map's {lost})")
    return replace(reading, held=_advice(lost))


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
