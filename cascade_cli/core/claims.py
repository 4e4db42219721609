"""Claims, the locators that find them again, and the judge's reading of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

from cascade_cli.core.page import Element
from cascade_cli.core.record import Source, Status

EMBEDDED: frozenset[Source] = frozenset({"json-ld", "microdata", "rdfa", "opengraph", "hydration"})
"""One template writes all of these, so together they are one witness."""

Selection = Literal["alone", "url", "default", "cheapest"]
"""Why one of a product's variants stands for it."""
Standing = Literal["pinned", "learned", "unverified"]
"""Who vouches for a map's locator: a person, the audits, or only a model."""
FieldType = Literal["text", "number", "money", "date", "url", "boolean"]
"""What a custom field's text is parsed as."""
DateOrder = Literal["dmy", "mdy"]


class Doubt(StrEnum):
    """A reader's reason to trust a claim less than others of its source."""

    UNMATCHED = "nothing ties this product to the page's title or address"
    CHEAPEST = "the cheapest of several offers, as the page selects none"
    RANGE_LOW = "the low end of a range"
    SEVERAL = "one of several prices in the data"
    UNKNOWN_UNITS = "a number that may be in minor units, or in thousands"
    EXPIRED = "the data says that it has run out"
    RESTRICTED = "the data offers it only used, in bulk or to some buyers"
    FAR = "it stands far from the title"
    VAGUE = "its label has other meanings too"
    INTERNAL = "it may be the shop's internal id"
    OWN_BRAND = "the shop calls the product by its own name"
    LOOSE = "nothing marks it as the product's stock"
    STANDBY = "its element is named for that state, so the page may hold it ready in any case"
    IMPLIED = "only a buy button implies it"


@dataclass(frozen=True, slots=True)
class Locator:
    """How to find a value: one of `css`, `xpath`, `blob` with `path`, `value` or `each`; the rest refine it."""

    css: str | None = None
    xpath: str | None = None
    blob: str | None = None
    path: str | None = None
    value: str | None = None
    attr: str | None = None
    label: str | None = None
    regex: str | None = None
    all: bool = False
    split: str | None = None
    """With `all`, what stands between the items of a list that is one text."""
    scale: int | None = None
    """The amount is divided by this: 100 for a price in cents."""
    decimal: Literal[".", ","] | None = None
    about: str | None = None
    type: FieldType | None = None
    order: DateOrder | None = None
    """For a date such as 03/04/2026."""
    each: str | None = None
    """A CSS selector for the entries of a list of objects."""
    fields: tuple[tuple[str, "Locator"], ...] = ()
    """With `each`, an entry's keys and their locators within it."""
    otherwise: tuple["Locator", ...] = ()
    """Tried in order where this one matches nothing, or only a struck price."""

    @property
    def alternatives(self) -> tuple["Locator", ...]:
        """This locator by itself, then those of `otherwise`."""
        return (replace(self, otherwise=()), *self.otherwise) if self.otherwise else (self,)


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    """One source's word on one field."""

    field: str
    value: Any
    """Already of the type that the record gives this field."""
    source: Source
    locator: Locator = Locator()
    """For a visible claim only the refinements: a selector is costly, so it is made from `node` on demand."""
    node: Element | None = None
    """The element read, if any. Claims that share a node do not confirm each other."""
    doubts: tuple[Doubt, ...] = ()
    up_to: Any = None
    """Where the value is the low end of a range, the high end."""
    others: tuple[tuple[Decimal, str | None], ...] = ()
    """Where the value is the cheapest of several offers, each one's price and currency."""
    selection: Selection = "alone"
    """Why the variant that this is about stands for the product."""
    from_platform: bool = False
    """It is read from a platform's state, by that platform's own rules."""
    standing: Standing | None = None
    """For a map's claim."""

    def shares_text_with(self, node: Element | None) -> bool:
        """Whether this was read from that element, or from one around or inside it."""
        own = self.node
        if own is None or node is None or own.tag == "meta":
            return False
        return own is node or own in node.iterancestors() or node in own.iterancestors()


@dataclass(frozen=True, slots=True)
class StockSigns:
    """The visible page's claims to availability."""

    lines: dict[Claim, str]
    """Each statement with its words, best first."""
    button: Claim | None


@dataclass(frozen=True, slots=True)
class Codes:
    """The visible page's claims to the SKU, best first."""

    shown: Sequence[Claim]
    in_address: Claim | None
    unseen: Sequence[Claim] = ()
    """From forms, attributes and the address."""


@dataclass(frozen=True, slots=True)
class Choice:
    """The claim that won a field, and why."""

    claim: Claim
    confidence: float
    confirmed_by: tuple[Claim, ...] = ()
    rivals: tuple[Claim, ...] = ()
    """Credible claims to another value."""
    why: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why the gate gives a page no record."""

    status: Status
    reason: str
    shell: bool = False
    """The page is an empty JavaScript shell, so an API or a browser may still serve it."""
    is_tentative: bool = False
    """The page has an offer and nothing marks it as another kind: only the signs of a product are too few."""


@dataclass(frozen=True, slots=True)
class Weighed:
    """One amount that may be the price, with the judge's reasons."""

    value: Decimal
    claim: Claim
    """The best claim to it."""
    probability: float
    score: float
    """Against "no price": the sum of `reasons`, less that of its own."""
    reasons: dict[str, float]
    """Each feature that it has, and what that adds to its score."""
    is_other: bool
    """The page marks it as something other than the price."""


@dataclass(frozen=True, slots=True)
class Reading:
    """All that the readers and the judge made of one page."""

    choices: dict[str, Choice] = field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    warnings: tuple[str, ...] = ()
    refusal: Refusal | None = None
    prices: tuple[Weighed, ...] = ()
    """Best first."""
    held: str | None = None
    """Why the page needs a person's look, whatever its confidence."""
