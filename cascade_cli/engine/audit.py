"""The audit job: the three audits on each template, and a second opinion from what the map does not use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cascade_cli.core.claims import EMBEDDED
from cascade_cli.core.extract import conflict, fit_templates
from cascade_cli.core.maps import Map, Template, field_of
from cascade_cli.core.maps.check import Checked
from cascade_cli.core.maps.locate import agrees
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.audit.checks import Finding, audit_locator, shared_values
from cascade_cli.learn.model.client import Model
from cascade_cli.learn.samples import Sample

_WORDED_FREELY = ("description", "image", "specs", "category")


@dataclass(frozen=True, slots=True)
class Opinion:
    """What one other witness says of one value that the map reads."""

    key: str
    witness: str
    agrees: bool
    words: str
    page: str


@dataclass(frozen=True, slots=True)
class Report:
    """One template, with the samples that it fits best."""

    template: Template
    samples: tuple[Sample, ...]
    findings: tuple[Finding, ...]
    opinions: tuple[Opinion, ...]


def audit_map(map: Map, samples: Sequence[Sample], model: Model | None) -> tuple[list[Report], list[Finding]]:
    """A report for each template that some sample takes, and the findings on the map as a whole."""
    taken: dict[str, dict[Sample, Checked]] = {}
    findings = []
    for sample in samples:
        fitting = fit_templates(sample.page, map)
        if not fitting:
            findings.append(Finding("structural", "when", "no template is meant for the page", sample.label))
            continue
        if fitting[0].lacks_its_fields:  # a list of jobs would make the other pages' labels look like data
            lack = f"none of the fields of a {fitting[0].template.kind} is found"
            findings.append(Finding("structural", "kind", lack, sample.label))
            continue
        taken.setdefault(fitting[0].template.name, {})[sample] = fitting[0]
        if words := conflict(fitting):
            findings.append(Finding("value", "price", words, sample.label))
    return [_report(each, taken[each.name], model) for each in map.templates if each.name in taken], findings


def _report(template: Template, checked: dict[Sample, Checked], model: Model | None) -> Report:
    samples = tuple(checked)
    findings = [
        finding
        for key, locator in template.locators.items()
        for finding in audit_locator(key, locator, samples).findings
    ]
    # A person who gave one value for two fields meant it.
    meant = {key for key in template.locators if (note := template.note(key)) and note.chosen_by == "expect"}
    findings += [shared for shared in shared_values(template.locators, samples) if shared.key not in meant]
    known = {(each.key, each.page) for each in findings}
    findings += [
        Finding("value", drift.key, drift.detail, sample.label)
        for sample in samples
        for drift in checked[sample].drift
        if drift.kind in ("disagrees", "marked") and (drift.key, sample.label) not in known
    ]
    opinions = []
    for sample in samples:
        said = list(_of_the_page(sample, checked[sample]))
        said += _of_the_model(model, sample, checked[sample]) if model else ()
        opinions += said
        # A price that the resolver trusts has been audited above, and outweighs any one witness.
        prices = [each for each in said if each.key == "price" and not sample.trusted("price")]
        if prices and not any(each.agrees for each in prices):
            findings.append(Finding("value", "price", prices[0].words, sample.label))
    return Report(template, samples, tuple(findings), tuple(opinions))


def _of_the_page(sample: Sample, checked: Checked) -> Iterator[Opinion]:
    """Embedded data, for a value read off the page; the visible page, for one read from a blob."""
    for key, locator in checked.template.locators.items():
        field = field_of(key)
        if field in _WORDED_FREELY or not (choice := checked.choices.get(field)):
            continue
        own = choice.claim
        for source in (
            sorted(EMBEDDED - {locator.blob}) if own.node is not None or locator.value else ["visible"]
        ):
            said = [c for c in sample.reading.claims if (c.field, c.source) == (field, source)]
            if said := [each for each in said if each.node is None or each.node is not own.node]:
                yield _opinion(key, source, own.value, said[0].value, sample)


def _of_the_model(model: Model, sample: Sample, checked: Checked) -> Iterator[Opinion]:
    from cascade_cli.learn.model.read import read_directly

    locators = checked.template.locators
    asked = {
        key.removeprefix(EXTRA): key
        for key in locators
        if field_of(key) in checked.choices and field_of(key) not in _WORDED_FREELY
    }
    read = read_directly(model, sample, {name: locators[key].about for name, key in asked.items()})
    for name, text in (read or {}).items():
        key = asked[name]
        if (value := sample.parsed(key, text)) is not None:
            yield _opinion(key, "the model", checked.choices[key].claim.value, value, sample)


def _opinion(key: str, witness: str, own: object, said: object, sample: Sample) -> Opinion:
    same = any(agrees(key, each, said) for each in (own if isinstance(own, list) else [own]))
    words = f"the map reads {str(own)[:60]}, but {witness} says {str(said)[:60]}"
    return Opinion(key, witness, same, words, sample.label)
