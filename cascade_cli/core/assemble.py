"""From the judge's choices to a record, or to a reject that says why there is none."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Choice, Claim, Reading, Refusal
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.judge.gate import refuse_document
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import (
    DEFAULT_CONFIDENCE,
    EXTRA,
    FIELDS,
    Meta,
    Outcome,
    Provenance,
    Record,
    Reject,
)
from cascade_cli.core.view import Mark

# What a claim with no element was inferred from, if not the address.
_PLACELESS = {"availability": "the buy button", "brand": "the shop's name"}


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The least confidence of a record, and of single fields. A field's own limit replaces the record's."""

    record: float = DEFAULT_CONFIDENCE
    fields: tuple[tuple[str, float], ...] = ()

    @classmethod
    def parse(cls, texts: Iterable[str]) -> Self:
        """Read `--min-confidence` values, such as `0.8` and `sku=0.9`."""
        limits = dict(map(_limit, texts))
        return cls(limits.pop("", DEFAULT_CONFIDENCE), tuple(limits.items()))

    def to_read(self, wanted: frozenset[str] | None) -> frozenset[str] | None:
        """Return the fields that must be read for those wanted: also any that has a limit. None is all."""
        return wanted and wanted.union(dict(self.fields))


def assemble(
    page: Analysis, reading: Reading, thresholds: Thresholds, *, review: str | None = None
) -> Outcome:
    """`review` holds the record back whatever the thresholds, and gives the reason."""
    document, choices = page.document, reading.choices
    leading = next((field for field in ("price", "name") if field in choices), None)
    if reading.refusal and reading.refusal.status == "review" and leading:
        review = reading.refusal.reason
    elif reading.refusal:
        return Reject(document.url, document.line, reading.refusal.status, _reason(page, reading.refusal))
    if leading is None:
        return Reject(document.url, document.line, "not_product", "the page gives neither a name nor a price")
    record = _record(page, reading, choices[leading])
    limits = {leading: thresholds.record} | dict(thresholds.fields)
    held = reading.held if thresholds.record else None
    reason = (
        review
        or held
        or "; ".join(
            _shortfall(field, choices[field], limit)
            for field, limit in limits.items()
            if field in choices and choices[field].confidence < limit
        )
    )
    return Reject(document.url, document.line, "review", reason, record) if reason else record


def _reason(page: Analysis, refusal: Refusal) -> str:
    if refusal.status != "not_product" or refusal.shell or refuse_document(page.parsed):
        return refusal.reason
    address = address_of(page.url)
    in_tiles = sum(tag.has(Mark.IN_TILE) for tag in page.view.tags)
    is_listing = in_tiles > 1 or address.is_listing or address.is_home
    return (
        f"{refusal.reason}. For the products that it lists, run `cascade catalog`"
        if is_listing
        else refusal.reason
    )


def _limit(text: str) -> tuple[str, float]:
    field, _, number = (part.strip() for part in text.rpartition("="))
    if field and field not in FIELDS and not field.startswith(EXTRA):
        raise CascadeError(
            f"--min-confidence {text}: a record has no {field!r}. Use one of: {', '.join(FIELDS)}."
        )
    try:
        limit = float(number.replace(",", "."))
    except ValueError:
        limit = -1.0
    if not 0 <= limit <= 1:
        raise CascadeError(f"--min-confidence {text}: give a number from 0 to 1, such as 0.9 or sku=0.9.")
    return field, limit


def _record(page: Analysis, reading: Reading, leading: Choice) -> Record:
    document = page.document
    values: dict[str, Any] = {field: choice.claim.value for field, choice in reading.choices.items()}
    meta = Meta(
        line=document.line,
        final_url=page.url,
        fetched_at=document.fetched_at,
        content_hash=xxh3_64_hexdigest(document.body + (document.api or b"")),
        structure_hash=structure_hash(page),
        warnings=(*reading.warnings, *filter(None, [reading.held])),
        fields={field: provenance_of(choice) for field, choice in reading.choices.items()},
    )
    return Record(
        url=document.url,
        extra={
            field.removeprefix(EXTRA): value for field, value in values.items() if field.startswith(EXTRA)
        },
        source=leading.claim.source,
        confidence=leading.confidence,
        meta=meta,
        **{field: values[field] for field in FIELDS if field in values},
    )


def provenance_of(choice: Choice) -> Provenance:
    witnesses = tuple(dict.fromkeys(claim.source for claim in choice.confirmed_by))
    return Provenance(choice.claim.source, place_of(choice.claim), witnesses, choice.confidence)


def place_of(claim: Claim) -> str:
    """Where a claim was read, for a person: its locator, else a sketch of its element."""
    locator = claim.locator
    place = locator.path or locator.css or locator.xpath
    if claim.from_platform and not (place and claim.field == "price"):  # an offer's locator is its price's
        return "platform state"
    if place or claim.node is None:
        return place or ("value" if locator.value else _PLACELESS.get(claim.field, "url"))
    return _sketch(claim.node)


def _sketch(node: Element) -> str:
    return ".".join([str(node.tag), *node.get("class", "").split()[:2]])


def _shortfall(field: str, choice: Choice, limit: float) -> str:
    reason = f"{field} {_quoted(choice.claim)} has confidence {choice.confidence:g}, below {limit:g}"
    rivals = ", ".join(map(_quoted, choice.rivals[:3]))
    return ": ".join([reason, *choice.why[:1]]) + (f"; against it: {rivals}" if rivals else "")


def _quoted(claim: Claim) -> str:
    return f"{str(claim.value)[:80]} ({claim.source})"


def structure_hash(page: Analysis) -> str:
    """The template's skeleton, from the root down to the title. Sales, stock and banners leave it alone."""
    node = page.view.anchor
    blocks = (each for each in (node, *islice(node.iterancestors(), 30)) if each.tag not in ("html", "body"))
    return xxh3_64_hexdigest(" ".join(_skeleton(each) for each in blocks).encode())


def _skeleton(node: Element) -> str:
    first_class = next(iter(node.get("class", "").split()), "")
    return f"{node.tag!s}.{first_class.rstrip('0123456789')}"
