"""Which of the given pages a map is learned from or checked on."""

import logging
from collections.abc import Iterable, Mapping

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, LimitExceeded, Refused
from cascade_cli.core.extract import extract_page
from cascade_cli.core.maps import EXTRA, Map, field_of
from cascade_cli.core.maps.fit import agrees
from cascade_cli.core.page import Document, Page
from cascade_cli.learn.samples import Sample

log = logging.getLogger(__name__)

MOST_SAMPLES = 12


def samples_of(
    documents: Iterable[Document],
    expected: Mapping[str, str] | None = None,
    *,
    map: Map | None = None,
    most: int | None = MOST_SAMPLES,
) -> list[Sample]:
    """The products' pages, each once. `expected` is for the first page."""
    samples: list[Sample] = []
    for number, document in enumerate({(each.body, each.api): each for each in documents}.values()):
        if len(samples) == most:
            log.info("The first %d products' pages are enough; the others are left out.", most)
            break
        sample = Sample(Page(document), expected if expected and not number else {})
        if why := _why_unfit(sample, map):
            if sample.expected:
                raise Refused(
                    f"--expect is for the first page, {sample.label}, but {why}. Put a product first."
                )
            log.warning("%s is left out: %s.", sample.label, why)
        else:
            samples.append(sample)
    overruled = _overruled(samples[0]) if samples else frozenset()
    for sample in samples:
        sample.overruled = overruled
    return samples


def _why_unfit(sample: Sample, map: Map | None) -> str | None:
    """An expected value, or a map that reads it whole, vouches for a page that the gate is unsure of."""
    try:
        refusal = sample.reading.refusal
    except LimitExceeded as error:
        return str(error)
    if refusal is None or (map and not extract_page(sample.page, map, Thresholds())[1].refusal):
        return None
    vouched = any(sample.example_of(*each).claims for each in sample.expected.items())
    return None if vouched and refusal.status == "not_product" else refusal.reason


def _overruled(first: Sample) -> frozenset[str]:
    """Checks each expected value too, since a typing slip would otherwise look like a hard page."""
    keys = set()
    for key, text in first.expected.items():
        given, own, name = first.example_of(key, text), first.trusted(key), key.removeprefix(EXTRA)
        if first.parsed(key, text) is None:
            raise CascadeError(f"--expect {name}={text}: that is no {name}. Give it as the page shows it.")
        if not given.claims and key != "currency":
            raise Refused(f"--expect {name}={text}: {first.label} does not show it. Copy it from that page.")
        if own and not agrees(field_of(key), own.value, given.value):
            keys.add(key)
    return frozenset(keys)
