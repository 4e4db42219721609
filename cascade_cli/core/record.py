"""The two ways an input ends: a record (`product.v1`) or a reject."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, is_dataclass, replace
from decimal import Decimal
from typing import Any, Literal

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.urls import masked

Source = Literal[
    "json-ld", "microdata", "rdfa", "opengraph", "hydration", "visible", "listing", "map", "api", "feed"
]
Availability = Literal["in_stock", "out_of_stock", "preorder", "backorder", "discontinued"]
UNAVAILABLE: tuple[Availability, ...] = ("out_of_stock", "discontinued")
"""The states in which a product cannot be ordered."""
Status = Literal[
    "review", "not_product", "blocked", "gone", "disallowed", "fetch_error", "bad_input", "error"
]

GAP, SHORTFALL = "its products may be missing", "the shop states"
"""How the reason starts of a reject that stands for an unknown set of products. `diff` reads them back."""

CustomValue = str | bool | int | float | dict[str, Any] | list[Any] | None
"""JSON data: a text, a number, a boolean, money as `amount` and `currency`, or a list of those or of objects."""

PRODUCT = "product"
"""The `kind` of every record but those of a template that names another."""

EXTRA = "extra."
"""What the name of a custom field begins with."""
DEFAULT_CONFIDENCE = 0.8
"""Between the verdicts that are right nine times in ten or more, and those that are guesses."""

PLAIN_FIELDS = (
    *("name", "price", "currency", "regular_price", "availability", "stock_count", "sku", "gtin", "mpn"),
    *("brand", "rating", "review_count", "category", "image", "description"),
)
"""What a record says of its product in one value each."""
FIELDS = (*PLAIN_FIELDS, "specs", "variants", "tax_included")
"""All that a record says of its product, apart from the custom fields."""
OF_THE_PRICE = ("price", "currency", "regular_price", "tax_included")
"""The price, and the fields that mean nothing without it."""


@dataclass(frozen=True, slots=True)
class Variant:
    """One size, colour or other option of a product."""

    sku: str | None = None
    gtin: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    price: Decimal | None = None
    regular_price: Decimal | None = None
    availability: Availability | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Provenance:
    """Where one field's value came from, and how far to trust it."""

    source: Source
    at: str
    confirmed_by: tuple[Source, ...]
    confidence: float


@dataclass(frozen=True, slots=True)
class Meta:
    """How the record was obtained."""

    schema: Literal["product.v1"] = "product.v1"
    line: int | None = None
    final_url: str | None = None
    fetched_at: str | None = None
    content_hash: str | None = None
    structure_hash: str | None = None
    warnings: tuple[str, ...] = ()
    fields: dict[str, Provenance] = field(default_factory=dict)
    found_on: str | None = None
    fast: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One product. What is unknown is None, never a guess."""

    url: str | None
    name: str | None = None
    price: Decimal | None = None
    currency: str | None = None
    regular_price: Decimal | None = None
    availability: Availability | None = None
    stock_count: int | None = None
    sku: str | None = None
    gtin: str | None = None
    mpn: str | None = None
    brand: str | None = None
    rating: float | None = None
    review_count: int | None = None
    category: str | None = None
    image: str | None = None
    description: str | None = None
    specs: dict[str, str] = field(default_factory=dict)
    variants: tuple[Variant, ...] = ()
    extra: dict[str, CustomValue] = field(default_factory=dict)
    source: Source
    confidence: float
    tax_included: bool | None = None
    kind: str = PRODUCT
    input: dict[str, str] = field(default_factory=dict)
    meta: Meta

    def to_dict(self) -> dict[str, Any]:
        """The record as `cascade crawl` writes it, ready for `json.dumps`."""
        data = _fields_of(self)
        data["_meta"] = data.pop("meta")
        return data


@dataclass(frozen=True, slots=True)
class Reject:
    """An input that gave no record, with the best guess where there is one."""

    url: str | None
    line: int | None
    status: Status
    reason: str
    record: Record | None = None
    input: dict[str, str] = field(default_factory=dict)
    file: str | None = None
    """Where the crawl read a saved page, so that `review` finds it again. Other rejects lack the key."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "url", self.url and masked(self.url))

    def to_dict(self) -> dict[str, Any]:
        """The reject as `cascade crawl` writes it, ready for `json.dumps`."""
        return {key: value for key, value in _fields_of(self).items() if key != "file" or value}


Outcome = Record | Reject


def record_in(outcome: Outcome) -> Record | None:
    """The record itself, or a reject's best guess."""
    return outcome if isinstance(outcome, Record) else outcome.record


def line_of(outcome: Outcome) -> int | None:
    return outcome.meta.line if isinstance(outcome, Record) else outcome.line


def with_warnings(record: Record, *warnings: str) -> Record:
    return replace(record, meta=replace(record.meta, warnings=(*record.meta.warnings, *warnings)))


def parse_fields(texts: Iterable[str]) -> frozenset[str] | None:
    """Return the fields that texts such as `name,price` ask for, or None for all if there is no text.

    >>> sorted(parse_fields(["Name, price", "extra.author"]))
    ['extra.author', 'name', 'price']
    """
    if not (texts := list(texts)):
        return None
    typed = [name for text in texts for name in text.replace(",", " ").split()]
    names = [name if name.startswith(EXTRA) else name.lower().replace("-", "_") for name in typed]
    known = (*FIELDS, "url", "source", "confidence", "kind", "input", "_meta")  # a record always has these
    unknown = [name for name in names if name not in known and not (name.startswith(EXTRA) and name != EXTRA)]
    if unknown or not names:
        fault = f"a record has no {unknown[0]!r}" if unknown else "it names no field"
        raise CascadeError(f"--fields: {fault}. Use {', '.join(FIELDS)}, or extra.NAME for a custom field.")
    return frozenset(names)


def only_fields(outcome: Outcome, fields: Collection[str] | None) -> Outcome:
    """Return the outcome with every other field null or empty. `None` stands for all fields."""
    record = record_in(outcome)
    if fields is None or record is None:
        return outcome
    blank = Record(url=None, source=record.source, confidence=0, meta=record.meta)
    provenance = {name: each for name, each in record.meta.fields.items() if name in fields}
    record = replace(
        record,
        extra={name: value if EXTRA + name in fields else None for name, value in record.extra.items()},
        meta=replace(record.meta, fields=provenance),
        **{name: getattr(blank, name) for name in FIELDS if name not in fields},
    )
    return record if isinstance(outcome, Record) else replace(outcome, record=record)


def is_held(outcome: Outcome) -> bool:
    """Whether the page waits for review."""
    return isinstance(outcome, Reject) and outcome.status == "review"


def plain(value: object) -> Any:
    """A field's value as JSON data. A float prints back exactly any price of up to 15 digits."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Record):
        return value.to_dict()
    return _fields_of(value) if is_dataclass(value) else value


def _fields_of(instance: Any) -> dict[str, Any]:
    return {name: plain(getattr(instance, name)) for name in instance.__dataclass_fields__}
