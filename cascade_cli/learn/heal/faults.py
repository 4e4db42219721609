"""Which of a template's locators are broken on some pages, and how."""

from collections import defaultdict
from collections.abc import Sequence

from cascade_cli.core.maps import CORE_FIELDS, Template, describe
from cascade_cli.core.maps.check import check_template
from cascade_cli.core.maps.locate import Drift
from cascade_cli.core.maps.reconcile import is_drift
from cascade_cli.core.record import EXTRA, PRODUCT
from cascade_cli.learn.audit.checks import audit_locator
from cascade_cli.learn.samples import Sample


def faults_of(template: Template, samples: Sequence[Sample]) -> dict[str, str]:
    """What is wrong with each broken locator. The text is empty where it may just have nothing to find."""
    drift: dict[str, list[Drift]] = defaultdict(list)
    for sample in samples:
        for found in check_template(sample.page, template).drift:
            drift[found.key] += [found] if is_drift(found, sample.reading, template) else []
    redesigned, faults = is_redesigned(template, samples), {}
    for key, locator in template.locators.items():
        read = working(template, key, samples)
        real = [found for found in drift[key] if found.kind != "no_match" or key in CORE_FIELDS or not read]
        if real:
            faults[key] = real[0].detail
        elif read and (finding := _finding(template, key, read)):
            faults[key] = finding
        elif not read and key.startswith(EXTRA):
            faults[key] = f'"{describe(locator)}" matches nothing' if redesigned else ""
        elif not read and redesigned:
            faults[key] = ""
    return faults


def is_redesigned(template: Template, samples: Sequence[Sample]) -> bool:
    """Whether the name or the price has drifted or, on pages of another kind, no custom field is found."""
    custom = template.custom_keys
    if template.kind != PRODUCT and custom and not any(working(template, key, samples) for key in custom):
        return True
    return not all(check_template(sample.page, template).validates for sample in samples)


def working(template: Template, key: str, samples: Sequence[Sample]) -> list[Sample]:
    """The samples on which a locator gives a value."""
    return [sample for sample in samples if sample.read(key, template.locators[key]).claim]


def _finding(template: Template, key: str, samples: Sequence[Sample]) -> str | None:
    """Return what the audits find in a locator that gives a value on each page.

    Whether a name or a price is right on one page is for a crawl's rules to say, so only comparing pages adds to that.
    """
    if key in CORE_FIELDS and (note := template.note(key)) and not note.agreed:
        return None
    findings = audit_locator(key, template.locators[key], samples).findings
    return next((each.words for each in findings if key not in CORE_FIELDS or each.page is None), None)
