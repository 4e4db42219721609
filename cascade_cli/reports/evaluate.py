"""Accuracy against labelled pages, counted as Zyte's product extraction benchmark counts it."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, fields
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import EXTRA, PRODUCT, Outcome, Record, plain
from cascade_cli.core.urls import masked
from cascade_cli.reports.lines import json_objects, open_text

SOLD_OUT = "out_of_stock"
"""Also scored as a field of its own, since "always in stock" does well on availability."""

_RECORD_FIELDS = frozenset(each.name for each in fields(Record)) - {"url", "extra", "meta"}
_NUMBERS = frozenset({"price", "regular_price", "rating"})
_CASE_MATTERS = frozenset({"sku", "image"})
_NO_RECORD = ("not_product", "blocked")
"""Any other kind is that of a record: a product, or what `genmap --kind` named."""
_EXAMPLE = 'Write each line as {"url": "https://...", "file": "1.html", "truth": {"price": ["19.99"]}}.'


@dataclass(frozen=True, slots=True)
class Labelled:
    """A page, and every acceptable value of each field that is scored on it."""

    id: str
    url: str | None
    file: str | None
    kind: str
    truth: dict[str, list[str]]
    two_state_availability: bool
    """The labels know only in and out of stock, and a page that says nothing is in stock."""

    def key_of(self, name: str) -> str:
        """A job or a film has only a name and custom fields, so its `price` or `rating` is text."""
        is_custom = self.kind not in (PRODUCT, *_NO_RECORD) and name != "name"
        return EXTRA + name if is_custom else name


@dataclass(frozen=True, slots=True)
class Miss:
    page: str
    field: str
    got: object
    want: list[str]
    why: str | None = None

    def in_words(self) -> str:
        got = "nothing" if self.got is None else repr(self.got)
        want = " or ".join(map(repr, self.want)) or "nothing"
        return f"{self.page}: {self.field}: got {got}, want {want}" + (f" ({self.why})" if self.why else "")


@dataclass(slots=True)
class Tally:
    """A wrong value counts twice: as a value that is wrong, and as a right one that was missed."""

    right: int = 0
    given: int = 0
    expected: int = 0

    def add(self, *, given: bool, right: bool, expected: bool) -> None:
        self.right += given and right
        self.given += given
        self.expected += expected or (given and right)  # right by one of several labels

    def rates(self) -> dict[str, float]:
        return {
            "precision": self.right / max(self.given, 1),
            "recall": self.right / max(self.expected, 1),
            "f1": 2 * self.right / max(self.given + self.expected, 1),
            "support": self.expected,
        }


@dataclass(slots=True)
class Delivery:
    """What a crawl would put out at the chosen confidence."""

    priced_pages: int = 0
    right_prices: int = 0
    wrong_prices: int = 0
    other_pages: int = 0
    invented_records: int = 0


@dataclass(slots=True)
class Evaluation:
    pages: int = 0
    tallies: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    delivery: Delivery = field(default_factory=Delivery)
    misses: list[Miss] = field(default_factory=list)

    def add(self, page: Labelled, guess: Outcome, delivered: Outcome) -> None:
        """`guess` is the page's outcome with no confidence threshold, and `delivered` the one with it."""
        self.pages += 1
        for name in page.truth:
            self._score(page, name, guess)
        self._deliver(page, delivered)

    def rates(self) -> dict[str, dict[str, float]]:
        return {name: tally.rates() for name, tally in self.tallies.items() if tally.expected}

    def shortfalls(self, floors: dict[str, float]) -> list[str]:
        """The fields whose F1 is under their floor; the floor of "" is every labelled field's."""
        scores = {name: rates["f1"] for name, rates in self.rates().items()}
        if floors and (unscored := floors.keys() - {""} - scores.keys() or ([] if scores else ["any field"])):
            raise CascadeError(f"--fail-under: no page has a label for {', '.join(sorted(unscored))}.")
        floors = {name: floors.get("", 0) for name in scores if name != SOLD_OUT} | floors
        return [
            f"{name} {f1:.3f} < {floors[name]:g}" for name, f1 in scores.items() if f1 < floors.get(name, 0)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"pages": self.pages, "fields": self.rates()} | {
            "delivery": plain(self.delivery),
            "misses": plain(self.misses),
        }

    def _score(self, page: Labelled, name: str, guess: Outcome) -> None:
        key = page.key_of(name)
        want, got = page.truth[name], _value_of(guess, key)
        if key == "availability" and page.two_state_availability:
            got = SOLD_OUT if got in (SOLD_OUT, "discontinued") else "in_stock"
        right = _is_among(key, got, want)
        self.tallies[name].add(given=got is not None, right=right, expected=bool(want))
        if key == "availability":
            self.tallies[SOLD_OUT].add(given=got == SOLD_OUT, right=right, expected=want == [SOLD_OUT])
        if not right and (want or got is not None):
            self.misses.append(Miss(page.id, name, got, want, _why_missed(page, guess)))

    def _deliver(self, page: Labelled, delivered: Outcome) -> None:
        counts, price = self.delivery, _value_of(delivered, "price")
        if "price" in map(page.key_of, page.truth):
            right = _is_among("price", price, page.truth["price"])
            counts.priced_pages += bool(page.truth["price"])
            counts.right_prices += right
            counts.wrong_prices += price is not None and not right
        counts.other_pages += page.kind in _NO_RECORD
        if page.kind in _NO_RECORD and isinstance(delivered, Record):
            counts.invented_records += 1
            self.misses.append(Miss(page.id, "record", delivered.name, [], "the page is not a product's"))


def read_truth(path: Path) -> list[Labelled]:
    with open_text(path, _EXAMPLE) as lines:
        pages = [_labelled(row, path, line) for line, row in json_objects(path, lines, _EXAMPLE)]
    if not pages:
        raise CascadeError(f"{path} has no pages. {_EXAMPLE}")
    return pages


def _labelled(row: dict[str, Any], path: Path, line: int) -> Labelled:
    where = f"{path}, line {line}"
    url, file, kind = row.get("url"), row.get("file"), row.get("kind", PRODUCT)
    if (folded := str(kind).strip().casefold()) in (PRODUCT, *_NO_RECORD):
        kind = folded
    truth = row.get("truth", {} if kind in _NO_RECORD else None)
    if kind not in (PRODUCT, *_NO_RECORD) and not (isinstance(kind, str) and truth):
        kinds = f'{PRODUCT}, {", ".join(_NO_RECORD)}, or a map\'s kind with labels in "truth"'
        raise CascadeError(f'{where}: "kind" is {kind!r}. It must be {kinds}.')
    if not (url or file) or not all(isinstance(each, str | None) for each in (url, file)):
        raise CascadeError(f'{where}: no "url" or "file". {_EXAMPLE}')
    if not isinstance(truth, dict):
        raise CascadeError(f'{where}: no "truth" object. {_EXAMPLE}')
    if file and not (path.parent / file).is_file():
        raise CascadeError(
            f"{where}: {path.parent / file} does not exist. Paths start at {path.name}'s folder."
        )
    return Labelled(
        id=masked(str(row.get("id") or file or url)),
        url=url,
        file=str(path.parent / file) if file else None,
        kind=kind,
        truth={name: _labels(name, values, where, kind) for name, values in truth.items()},
        two_state_availability=bool(row.get("two_state_availability")),
    )


def _labels(name: str, values: object, where: str, kind: str) -> list[str]:
    labels = [str(each) for each in (values if isinstance(values, list) else [values]) if each is not None]
    for label in labels:
        if kind == PRODUCT and name in _NUMBERS and _number(label) is None:
            raise CascadeError(f"{where}: {name} is {label!r}. Write it as a plain number, such as 1299.50.")
    return labels


def _why_missed(page: Labelled, guess: Outcome) -> str | None:
    if not isinstance(guess, Record):
        return f"{guess.status}: {guess.reason}"
    return f"its kind is {guess.kind}, and the label's is {page.kind!r}" if guess.kind != page.kind else None


def _value_of(outcome: Outcome, name: str) -> object:
    """Any name that the record does not have is a custom field. Of a list, the first item is scored."""
    if not isinstance(outcome, Record):
        return None
    value = plain(
        getattr(outcome, name) if name in _RECORD_FIELDS else outcome.extra.get(name.removeprefix(EXTRA))
    )
    return next(iter(value), None) if isinstance(value, list) else value


def _is_among(name: str, value: object, labels: list[str]) -> bool:
    return value is not None and _comparable(name, str(value)) in [_comparable(name, each) for each in labels]


def _comparable(name: str, text: str) -> object:
    if name in _NUMBERS:
        return _number(text)
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if name.removeprefix(EXTRA).startswith("isbn"):
        return text.replace("-", "")
    return text if name in _CASE_MATTERS else text.casefold()


def _number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None
