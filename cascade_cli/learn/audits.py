"""The three audits of a locator on sample pages: structural, value and cross-page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from cascade_cli.core.claims import EMBEDDED, Locator
from cascade_cli.core.maps import CORE_FIELDS, EXTRA, describe, field_of
from cascade_cli.core.maps.fit import agrees, as_field
from cascade_cli.core.maps.locate import Found, read_locator
from cascade_cli.core.page import Element
from cascade_cli.core.values import same_value
from cascade_cli.core.view import view_of
from cascade_cli.core.view.labels import labels_of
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
    found = {sample: read_locator(sample.page, key, locator) for sample in samples}
    values = {
        sample: value for sample in samples if (value := value_of(sample, key, found[sample])) is not None
    }
    findings = [
        Finding(audit, key, words, sample.label)
        for sample in samples
        for audit, words in _on_page(sample, key, locator, found[sample], examples.get(sample), len(values))
    ]
    across = _across_pages(key, locator, found, values, backed=any(each in examples for each in values))
    findings += [Finding("cross-page", key, f'"{describe(locator)}" {words}') for words in across]
    return Audited(values, tuple(findings))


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
        return key in choices and (
            stock not in ("out_of_stock", "discontinued") or bool(example and example.is_shown)
        )
    return bool(example and example.is_shown)


def _independent(sample: Sample, key: str) -> Example | None:
    """A page may show several codes or categories, so for the lesser fields only its own data has a say."""
    example = sample.example(key)
    if example is None or key in (*CORE_FIELDS, "rating") or key in sample.expected:
        return example
    stated = any(claim.source in EMBEDDED for claim in example.claims)
    return example if stated and key in ("currency", "availability", "gtin") else None


def _on_page(
    sample: Sample, key: str, locator: Locator, found: Found, example: Example | None, read_on: int
) -> Iterator[tuple[Audit, str]]:
    if drift := found.drift:
        lacking = drift.kind == "no_match" or (drift.kind == "unparsed" and key == "price")
        excused = (read_on or key == "regular_price") and not has_field(sample, key)
        if not (lacking and excused):
            yield "structural" if drift.kind in ("no_match", "several") else "value", drift.detail
        return
    value = value_of(sample, key, found)
    reads = f'"{describe(locator)}" reads {str(value)[:60]}'
    node = found.amount.node if found.amount else found.claim.node if found.claim else None
    if value is not None and example and not is_right(key, value, example):
        witness = "was expected" if key in sample.expected else f"is the page's {field_of(key)}"
        yield "value", f"{reads}, but {str(example.value)[:60]} {witness}"
    elif example or key in sample.overruled or node is None:
        return
    elif key == "price" and found.amount and found.amount.is_other:
        yield "value", f"{reads}, which is marked: {found.amount.objection}"
    elif key not in ("breadcrumb", "category") and view_of(sample.page).is_foreign(node):
        yield "cross-page", f"{reads} outside the product's region, in a menu or among other products"


def _across_pages(
    key: str, locator: Locator, found: Mapping[Sample, Found], values: Mapping[Sample, Any], *, backed: bool
) -> Iterator[str]:
    query = locator.css or locator.xpath or ""
    if key == "rating" and _RATING_VALUE.search(query):
        yield "has one rating written into it, so it finds no other"
    products = {_name_of(sample) for sample in values}
    must_vary = key in IDENTIFYING or (key == "price" and not backed)
    if must_vary and len(products) > 1 and len({str(value) for value in values.values()}) == 1:
        yield f"reads {str(next(iter(values.values())))[:60]} for {len(products)} different products"
    if key.startswith(EXTRA) and 2 * len(values) <= len(found) and values and len(found) > 2:
        yield f"matches on only {len(values)} of {len(found)} pages"
    if _POSITIONAL.search(query) and key not in CORE_FIELDS:
        nodes = ((sample, each.claim.node) for sample, each in found.items() if each.claim)
        labels = sorted({label for sample, node in nodes if (label := _label_of(sample, node))})
        if len(labels) > 1:
            yield f"goes by position, and lands beside {labels[0]!r} on one page and {labels[1]!r} on another"


def _name_of(sample: Sample) -> object:
    name = sample.reading.choices.get("name")
    return name.claim.value if name else sample.page.url


def _label_of(sample: Sample, node: Element | None) -> str | None:
    row = next(node.iterancestors("tr"), None) if node is not None else None
    if node is None or (row is not None and len(row) > 2):  # a column has its label above it
        return None
    span = view_of(sample.page).runs.span(node)
    return next(iter(labels_of(view_of(sample.page).runs, span.start)), None) if span else None
