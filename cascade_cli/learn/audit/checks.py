"""The three audits of a locator on sample pages: structural, value and cross-page."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from cascade_cli.core.claims import EMBEDDED, Claim, Locator
from cascade_cli.core.maps import CORE_FIELDS, describe, field_of
from cascade_cli.core.maps.check import is_another_variants_price
from cascade_cli.core.maps.locate import Found, agrees, as_field, hits
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.page import Element
from cascade_cli.core.record import EXTRA, PRODUCT, UNAVAILABLE
from cascade_cli.core.values import same_value
from cascade_cli.core.values.names import letters
from cascade_cli.core.view.labels import labels_of
from cascade_cli.learn.audit.words import pattern_words, quoted_words
from cascade_cli.learn.comparison import is_label
from cascade_cli.learn.meanings import terms_of
from cascade_cli.learn.names import speaks_of
from cascade_cli.learn.samples import Example, Sample

Audit = Literal["structural", "value", "cross-page"]

IDENTIFYING = ("name", "sku", "gtin")
"""No two products share these."""
_POSITIONAL = re.compile(r":(?:nth|first|last)-|\[\d+\]|\[last\(\)")
_RATING_VALUE = re.compile(r"[.'\"_ -](?:one|two|three|four|five)\b|(?:star|rating)s?[-_]?[0-5]", re.I)


@dataclass(frozen=True, slots=True)
class Finding:
    audit: Audit
    key: str
    words: str
    page: str | None = None

    def __str__(self) -> str:
        return f"{self.key.removeprefix(EXTRA)}: {self.words}" + (f" on {self.page}" if self.page else "")


@dataclass(frozen=True, slots=True)
class Audited:
    """`values` has the samples on which the locator gives one."""

    values: dict[Sample, Any]
    findings: tuple[Finding, ...]


def audit_locator(
    key: str, locator: Locator, samples: Sequence[Sample], examples: Mapping[Sample, Example] | None = None
) -> Audited:
    """`examples` are the right values, where they are known. By default they are the samples' own."""
    if examples is None:
        examples = {sample: each for sample in samples if (each := _independent(sample, key))}
    found = {sample: _read(sample, key, locator) for sample in samples}
    values = values_of(key, locator, samples)
    is_at_home = _is_at_home(key, found, examples)
    findings = [
        Finding(audit, key, words, sample.label)
        for sample in samples
        for audit, words in _on_page(
            sample, key, locator, found[sample], examples.get(sample), len(values), is_at_home=is_at_home
        )
    ]
    across = [
        *_across_pages(key, locator, found, values, backed=any(sample in examples for sample in values)),
        *_own_words(locator, samples, values),
    ]
    findings += [Finding("cross-page", key, f'"{describe(locator)}" {words}') for words in across]
    return Audited(values, tuple(findings))


def values_of(key: str, locator: Locator, samples: Iterable[Sample]) -> dict[Sample, Any]:
    """Return what a locator gives on each sample where it gives a value."""
    values = {sample: value_of(sample, key, _read(sample, key, locator)) for sample in samples}
    return {sample: value for sample, value in values.items() if value is not None}


def _read(sample: Sample, key: str, locator: Locator) -> Found:
    found = sample.read(key, locator)
    may_give_way = key == "price" and key not in sample.expected and not sample.has_no_reader(key)
    return Found() if may_give_way and is_another_variants_price(sample.page, found) else found


def is_distinct(key: str) -> bool:
    """Whether a field needs a place of its own. One code may well be the SKU, the GTIN and a custom ISBN."""
    return key in CORE_FIELDS or key.startswith(EXTRA)


def shared_values(locators: Mapping[str, Locator], samples: Sequence[Sample]) -> Iterator[Finding]:
    """A finding for each field that reads what an earlier one does, from the same place on every page."""
    earlier: dict[tuple[object, ...], str] = {}
    for key, locator in locators.items():
        if is_distinct(key):
            claims = [sample.read(key, locator).claim for sample in samples]
            read = tuple(
                claim and _source_of(sample, claim) for sample, claim in zip(samples, claims, strict=True)
            )
            if any(read) and (other := earlier.setdefault(read, key)) != key:
                words = (
                    f'"{describe(locator)}" reads the same element and value as {other.removeprefix(EXTRA)}'
                )
                yield Finding("structural", key, words)


def _source_of(sample: Sample, claim: Claim) -> tuple[object, str]:
    """A wrapper that holds nothing else is the same place, and a list of one the same value."""
    place = claim.locator.path if claim.node is None else sample.page.view.runs.span(claim.node).stop
    return place, letters(in_words(claim.value))


def value_of(sample: Sample, key: str, found: Found) -> Any:
    """As the record would have it."""
    claim = found.claim and as_field(key, found.claim, sample.reading.choices.get("name"), sample.page)
    return claim.value if claim else None


def is_right(key: str, value: Any, example: Example, *, exactly: bool = False) -> bool:
    if key == "spec_table":
        return bool(value.keys() & example.value.keys())
    same = same_value if exactly else agrees
    return any(
        same(field_of(key), each, example.value) for each in (value if isinstance(value, list) else [value])
    )


def has_field(sample: Sample, key: str) -> bool:
    """Whether a locator should find something. A sold-out page may have no price, and any page no brand."""
    choices = sample.reading.choices
    if key in sample.expected or key == "name":
        return True
    example = sample.example(key)
    if key == "price":
        stock = choices["availability"].claim.value if "availability" in choices else None
        return key in choices and (stock not in UNAVAILABLE or bool(example and example.is_shown))
    return bool(example and example.is_shown)


def _independent(sample: Sample, key: str) -> Example | None:
    """A page may show several codes or categories, so for the lesser fields only its own data has a say."""
    example = sample.example(key)
    if example is None or key in (*CORE_FIELDS, "rating") or key in sample.expected:
        return example
    stated = any(claim.source in EMBEDDED for claim in example.claims)
    return example if stated and key in ("currency", "availability", "gtin") else None


def _on_page(
    sample: Sample,
    key: str,
    locator: Locator,
    found: Found,
    example: Example | None,
    read_on: int,
    *,
    is_at_home: bool,
) -> Iterator[tuple[Audit, str]]:
    if drift := found.drift:
        lacking = drift.kind == "no_match" or (drift.kind == "unparsed" and key == "price")
        # A platform's reply has a place for a brand, say, that a shop may never fill.
        is_optional = key == "regular_price" or (locator.blob == "api" and not is_distinct(key))
        excused = (read_on or is_optional) and not has_field(sample, key)
        if not (lacking and excused):
            yield "structural" if drift.kind in ("no_match", "several") else "value", drift.detail
        return
    value = value_of(sample, key, found)
    reads = f'"{describe(locator)}" reads {str(value)[:60]}'
    node = found.amount.node if found.amount else found.claim.node if found.claim else None
    if value is not None and example and not is_right(key, value, example):
        witness = "was expected" if key in sample.expected else f"is the page's {field_of(key)}"
        yield "value", f"{reads}, but {str(example.value)[:60]} {witness}"
    elif node is None or key in sample.overruled or (example and key != "spec_table"):
        return
    elif key == "price" and found.amount and found.amount.is_other:
        yield "value", f"{reads}, which is marked: {found.amount.objection}"
    elif key not in ("breadcrumb", "category") and not is_at_home and sample.page.view.is_foreign(node):
        yield "cross-page", f"{reads} outside the product's region, in a menu or among other products"


def _across_pages(
    key: str, locator: Locator, found: Mapping[Sample, Found], values: Mapping[Sample, Any], *, backed: bool
) -> Iterator[str]:
    query = locator.css or locator.xpath or ""
    if key == "rating" and _RATING_VALUE.search(query):
        yield "has one rating written into it, so it finds no other"
    entries = [entry for value in values.values() for entry in value] if locator.each else []
    for name, _ in locator.fields if len(entries) > 2 else ():
        if all(entry.get(name) is None for entry in entries):
            yield f"finds no {name} in any of {len(entries)} entries"
    products = {_name_of(sample) for sample in values}
    is_constant = len({str(value) for value in values.values()}) == 1
    if is_constant and len(products) >= _must_vary_among(key, backed=backed, is_read=_has_reader(key, found)):
        yield f"reads {str(next(iter(values.values())))[:60]} for {len(products)} different products"
    is_named = locator.label or locator.blob or quoted_words(locator) or speaks_of(key, query)
    if key.startswith(EXTRA) and not is_named and 0 < 2 * len(values) <= len(found) and len(found) > 2:
        yield f"matches on only {len(values)} of {len(found)} pages"
    if _POSITIONAL.search(query) and key not in CORE_FIELDS and not quoted_words(locator):
        pages = [sample.page for sample in found]
        nodes = ((sample, read.claim.node) for sample, read in found.items() if read.claim)
        beside = (label for sample, node in nodes if (label := _label_of(sample, node)))
        labels = sorted({terms_of(label): label for label in beside if is_label(label, pages)}.values())
        if len(labels) > 1:
            yield f"goes by position, and lands beside {labels[0]!r} on one page and {labels[1]!r} on another"


def _has_reader(key: str, samples: Iterable[Sample]) -> bool:
    return not any(sample.has_no_reader(key) for sample in samples)


def _must_vary_among(key: str, *, backed: bool, is_read: bool) -> float:
    """How many products show that one value is not theirs. Two sizes of a shirt may share their specs."""
    if key == "spec_table":
        return 3
    is_own = (key in IDENTIFYING and is_read) or (key in CORE_FIELDS and not backed)
    return 2 if is_own else inf


def _own_words(locator: Locator, samples: Sequence[Sample], values: Mapping[Sample, Any]) -> Iterator[str]:
    """A label or a pattern must be template text, never one page's value."""
    pages = [sample.page for sample in samples]
    if len(pages) < 2 or not values:
        return
    for words in filter(None, [locator.label, *quoted_words(locator)]):
        if not is_label(words, pages) and not (locator.regex and len(values) == len(pages)):
            yield f"goes by {words!r}, which is one page's value and no label of the template"
    if sought := pattern_words(locator):
        lines = {sample: _lines(sample, locator) for sample in samples}
        having = [sample for sample in samples if any(word.casefold() in lines[sample] for word in sought)]
        is_a_label = ":" in str(locator.regex).replace("(?:", "")  # its field may be absent from the others
        is_rare = len(having) == 1 and sum(map(bool, lines.values())) > 2 and not is_a_label
        if is_rare or any(sample not in having for sample in values):
            yield f"seeks {sought[-1]!r}, which is one page's own text and not the template's"


def _lines(sample: Sample, locator: Locator) -> str:
    """The text that a locator's regex runs on."""
    matched = hits(sample.page, replace(locator, regex=None))
    return " ".join(str(hit.text) for hit in matched).casefold()


def _is_at_home(key: str, found: Mapping[Sample, Found], examples: Mapping[Sample, Example]) -> bool:
    """Whether a field belongs outside the product's region: on another kind of page, or by its example."""
    if _has_reader(key, found):
        return False
    nodes = {sample: read.claim.node for sample, read in found.items() if read.claim}
    return any(
        sample.kind != PRODUCT or (sample in examples and sample.page.view.is_foreign(node))
        for sample, node in nodes.items()
        if node is not None
    )


def _name_of(sample: Sample) -> object:
    name = sample.reading.choices.get("name")
    return name.claim.value if name else sample.page.url


def _label_of(sample: Sample, node: Element | None) -> str | None:
    row = next(node.iterancestors("tr"), None) if node is not None else None
    if node is None or (row is not None and len(row) > 2):  # a column has its label above it
        return None
    span = sample.page.view.runs.span(node)
    return next(iter(labels_of(sample.page.view.runs, span.start)), None) if span else None
