"""Which of the given pages a map is learned from or checked on."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, LimitExceeded, Refused
from cascade_cli.core.extract import extract_page, fit_templates
from cascade_cli.core.maps import Map, field_of
from cascade_cli.core.maps.locate import agrees
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA, PRODUCT
from cascade_cli.learn.comparison import has_same_layout
from cascade_cli.learn.samples import Sample

log = logging.getLogger(__name__)

MOST_SAMPLES = 12


def samples_of(
    documents: Iterable[Document],
    expected: Mapping[str, str] | None = None,
    *,
    kind: str = PRODUCT,
    map: Map | None = None,
    most: int | None = MOST_SAMPLES,
) -> list[Sample]:
    """The pages of this kind, or of those that a map is for, each once. `expected` is for the first page."""
    samples: list[Sample] = []
    for number, document in enumerate({(page.body, page.api): page for page in documents}.values()):
        if len(samples) == most:
            log.info("The first %d pages are enough; the others are left out.", most)
            break
        sample = Sample(Analysis(document), expected if expected and not number else {}, kind=kind)
        if why := _why_unfit(sample, map):
            if sample.expected:
                raise Refused(
                    f"--expect is for the first page, {sample.label}, but {why}. Put a {kind} first."
                )
            log.warning("%s is left out: %s.", sample.label, why)
        else:
            samples.append(sample)
    samples = _of_one_layout(samples) if kind != PRODUCT and samples else samples
    overruled = _overruled(samples[0]) if samples else frozenset()
    for sample in samples:
        sample.overruled = overruled
    return samples


def _why_unfit(sample: Sample, map: Map | None) -> str | None:
    """An expected value, or a map that reads it whole, vouches for a page that the gate is unsure of."""
    try:
        if map and (fitting := fit_templates(sample.page, map)):
            sample.kind = fitting[0].template.kind
        refusal = sample.reading.refusal
    except LimitExceeded as error:
        return str(error)
    if refusal is None or sample.kind != PRODUCT:
        return refusal.reason if refusal else None
    if map and not extract_page(sample.page, map, Thresholds())[1].refusal:
        return None
    vouched = any(sample.example_of(key, text).claims for key, text in sample.expected.items())
    return None if vouched and refusal.status == "not_product" else refusal.reason


def _of_one_layout(samples: Sequence[Sample]) -> list[Sample]:
    """Those laid out like the page with the examples, or else like most. No gate tells a job from a list of jobs."""
    leaders = samples[:1] if samples[0].expected else samples
    groups = ([other for other in samples if has_same_layout(sample.page, other.page)] for sample in leaders)
    alike = max(groups, key=len)
    for sample in samples:
        if sample not in alike:
            log.warning(
                "%s is left out: it is laid out unlike %s, so it needs a run of its own.",
                sample.label,
                alike[0].label,
            )
    return alike


def _overruled(first: Sample) -> frozenset[str]:
    """Checks each expected value too, since a typing slip would otherwise look like a hard page."""
    keys = set()
    for key, text in first.expected.items():
        given, own, name = first.example_of(key, text), first.trusted(key), key.removeprefix(EXTRA)
        if first.parsed(key, text) is None:
            raise CascadeError(f"--expect {name}={text}: that is no {name}. Give it as the page shows it.")
        if not given.claims and key != "currency":
            raise Refused(f"--expect {name}={text}: {first.label} does not show it. Copy it from that page.")
        is_renamed = first.kind != PRODUCT and key == "name"  # the other pages' titles may be as far off
        if is_renamed or (own and not agrees(field_of(key), own.value, given.value)):
            keys.add(key)
    return frozenset(keys)
