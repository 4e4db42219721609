"""A shop's saved locators. `files` reads and writes them; it is apart because pydantic is slow to import."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, Literal, Self

from cascade_cli.core.claims import Locator, Standing
from cascade_cli.core.record import EXTRA, PRODUCT, Source
from cascade_cli.core.request import ApiRequest

Chooser = Literal["user", "expect", "draft", "crawl", "heal", "model"]
"""Who chose a locator: a person by hand or by an example, `genmap`, a crawl by itself, a repair or a model."""

CORE_FIELDS = ("name", "price")
"""A template validates on a page when these do."""
CONTAINERS = {"spec_table": "specs", "breadcrumb": "category"}
"""Keys whose locator finds an element, and the field that is read from it."""
UNCONFIRMED = 0.93
"""The most that a map's value is trusted with no second witness."""
UNVERIFIED = 0.5
"""The most that it is trusted on a model's word alone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """What the fingerprints file records of one locator."""

    locator: Locator
    chosen_by: Chooser
    agreed: tuple[Source, ...] = ()
    """The sources that gave the same value at the audit. They are watched from then on."""
    confidence: float = UNCONFIRMED
    """That of the claim it was learned from, which a map never raises."""
    fingerprint: dict[str, Any] | None = None
    marks: tuple[str, ...] | None = None
    """For a price, the kinds of mark that its examples had, such as `before_tax`. None if they were not recorded."""
    overrules: bool = False
    """A person's example contradicted the judge, so the judge's value is no stand-in for it."""
    kinds: tuple[str, ...] = ()
    """For a custom field that is a name or is found by its position, what the samples had there. See `kinds.py`."""


@dataclass(frozen=True, slots=True)
class Template:
    """The locators for one layout. A custom field's key is `extra.NAME`."""

    name: str
    locators: dict[str, Locator]
    when: str | None = None
    unverified: tuple[str, ...] = ()
    request: ApiRequest | None = None
    notes: dict[str, Note] = field(default_factory=dict)
    kind: str = PRODUCT
    rows: str | None = None
    """For a listing, a CSS selector for its rows. The locators then run within each row."""
    next: Locator | None = None
    """The link to a listing's next page."""
    example: dict[str, Any] = field(default_factory=dict)
    """One sample's `url` and the values that were read there, for a person who reviews the map."""

    @property
    def custom_keys(self) -> list[str]:
        return [key for key in self.locators if key.startswith(EXTRA)]

    def note(self, key: str) -> Note | None:
        """The note on a locator, unless a person has edited the locator since."""
        note = self.notes.get(key)
        return note if note and note.locator == self.locators.get(key) else None

    def is_users(self, key: str) -> bool:
        note = self.note(key)
        return key in self.locators and (note is None or note.chosen_by == "user")

    def standing(self, key: str) -> Standing:
        """A model's locator is pinned once a person deletes its "unverified" line."""
        note = self.note(key)
        if key in self.unverified:
            return "unverified"
        if note is None or note.chosen_by in ("user", "expect"):
            return "pinned"
        if note.chosen_by == "model":
            return "pinned" if key == "price" or note.confidence <= UNVERIFIED else "learned"
        return "learned"

    def is_persons_choice(self, key: str) -> bool:
        """Whether a person wrote a pinned locator, or gave an example for it that contradicts the judge."""
        note = self.note(key)
        return self.standing(key) == "pinned" and (note is None or note.chosen_by == "user" or note.overrules)

    def trust(self, key: str) -> float:
        """Return the confidence of a locator's value alone, which is never above that of its examples."""
        note, standing = self.note(key), self.standing(key)
        if standing == "unverified":
            return UNVERIFIED
        return note.confidence if note and standing == "learned" else UNCONFIRMED

    @property
    def is_provisional(self) -> bool:
        """A crawl learned it by itself, so a page that it does not fit is read as if there were no map."""
        return any(note.chosen_by == "crawl" for note in self.notes.values())

    def yields(self, key: str) -> bool:
        """Whether a locator is a crawl's own, which may add to what the readers are sure of and never change it."""
        return self.is_provisional and self.standing(key) != "pinned"

    def as_provisional(self) -> Self:
        own = {key: note for key, note in self.notes.items() if note.chosen_by in ("draft", "heal", "model")}
        audited = {key: note for key, note in own.items() if key not in self.unverified}
        return self.with_notes({key: replace(note, chosen_by="crawl") for key, note in audited.items()})

    def with_notes(self, notes: dict[str, Note]) -> Self:
        """This template with each note's locator in its place."""
        locators = self.locators | {key: note.locator for key, note in notes.items()}
        return replace(self, locators=locators, notes=self.notes | notes)

    def renewed(self, notes: dict[str, Note], unverified: Iterable[str]) -> Self:
        """Return this template with new locators, of which only those named are unverified."""
        kept = (key for key in self.unverified if key not in notes)
        return replace(
            self.with_notes(notes), unverified=(*kept, *(key for key in unverified if key in notes))
        )


@dataclass(frozen=True, slots=True)
class Dismissal:
    """An answer of `review` that no locator can hold."""

    answer: Literal["no_price", "not_product", "price"]
    url: str
    look: str
    """A hash of the page's layout and of where its amounts stand."""
    alike: bool = True
    """Whether it holds too for other pages of that look, where they would wait for review."""
    amounts: tuple[str, ...] = ()
    """With `no_price`, the amounts that the page showed and that are not its price. With `price`, that price."""

    def __post_init__(self) -> None:
        if self.answer == "price" and not re.fullmatch(r"\d+(\.\d+)?", " ".join(self.amounts)):
            raise ValueError('the answer price needs one amount, as in "amounts": ["19.99"]')


@dataclass(frozen=True, slots=True)
class Map:
    """One host's templates."""

    host: str | None
    templates: tuple[Template, ...] = ()
    dismissed: tuple[Dismissal, ...] = ()

    def named(self, name: str | None) -> Template | None:
        return next((template for template in self.templates if template.name == name), None)

    def with_template(self, template: Template) -> Self:
        """This map with the template in place of its namesake, or else at the end."""
        named = {each.name: each for each in (*self.templates, template)}
        return replace(self, templates=tuple(named.values()))

    def adding(self, template: Template) -> Self:
        """This map with one more template, under a name that is free. A twin is not added again."""
        meaning = attrgetter("locators", "when", "request", "kind", "rows", "next")
        if meaning(template) in map(meaning, self.templates):
            return self
        taken = {each.name for each in self.templates}
        stem = template.name.rstrip("0123456789").removesuffix("-") or "product"
        names = (template.name, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
        return self.with_template(replace(template, name=next(name for name in names if name not in taken)))


def field_of(key: str) -> str:
    """The record's field that a template's key fills."""
    return CONTAINERS.get(key, key)


def describe(locator: Locator) -> str:
    """A locator on one line, for a person."""
    if locator.otherwise:
        return ", else ".join(map(describe, locator.alternatives))
    if locator.each:
        return f"each {locator.each}: " + ", ".join(f"{key} {describe(part)}" for key, part in locator.fields)
    main = locator.css or locator.xpath or (f"{locator.blob}: {locator.path}" if locator.blob else None)
    refinements = ("attr", "label", "regex", "all", "split", "scale", "decimal", "type", "order")
    rest = (f" {name}={value}" for name in refinements if (value := getattr(locator, name)))
    return (main or f"always {locator.value}") + "".join(rest)
