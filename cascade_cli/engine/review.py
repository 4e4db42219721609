"""The review job: one shop's held pages as questions, and a person's answers as changes to its map."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, partial
from typing import Any, Literal

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Reading
from cascade_cli.core.errors import CascadeError, Refused
from cascade_cli.core.extract import Extraction, extract_page
from cascade_cli.core.maps import CORE_FIELDS, Dismissal, Map, field_of
from cascade_cli.core.maps.check import example_marks
from cascade_cli.core.maps.dismissals import amounts_of, look_of
from cascade_cli.core.maps.locate import agrees
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.record import EXTRA, PRODUCT, Outcome, Record, Reject, is_held, record_in
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.sampling import MOST_SAMPLES
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.heal.repair import adopted
from cascade_cli.learn.model.settings import ModelSettings
from cascade_cli.learn.samples import Sample


@dataclass(frozen=True, slots=True)
class Answer:
    """What a person says of one page: values as they typed them, by a template's keys, or a dismissal."""

    values: Mapping[str, str] = field(default_factory=dict)
    dismissal: Literal["no_price", "not_product"] | None = None
    alike: bool = True
    """Whether a dismissal is meant for pages that look the same too."""


@dataclass(frozen=True, slots=True)
class Question:
    """Pages that are held for one cause. The first is the one to show."""

    key: str
    pages: tuple[Analysis, ...]
    reject: Reject
    reading: Reading


@dataclass(frozen=True, slots=True)
class Settled:
    """What an answer did."""

    outcomes: dict[Analysis, Outcome]
    """What the answered page now gives, then the rest of its group and any other held page that changed."""
    disturbed: Sequence[tuple[Record, Outcome]] = ()
    """Pages that were records all along and now give another price or none, before and after."""
    map: Map | None = None
    """None if an earlier answer had settled the page already."""
    template: str | None = None
    """None too if the answer holds for its own page alone."""


class Review:
    """Answers change `map`, and `save` writes them to the store.

    `delivered` are some of the shop's pages that gave records, which an answer should leave as they are.
    """

    def __init__(
        self,
        host: str,
        held: Sequence[Analysis],
        delivered: Sequence[Analysis],
        store: MemoryStore,
        limits: Thresholds,
    ) -> None:
        self.host, self.held = host, held
        self._delivered, self._store, self._limits = delivered, store, limits
        self.map = self._saved = store.get(host) or Map(host)
        self._accepted: dict[Analysis, Answer] = {}
        self._refused: dict[Analysis, Decimal] = {}
        self._read: dict[Analysis, tuple[Extraction, Reading]] = {}
        """Under `map`. An answer drops only those of the pages that it can reach."""
        self._look = cache(look_of)
        self._hold_without_map = cache(lambda page: _opening(read_page(page).held or ""))

    def questions(self) -> list[Question]:
        """Return one for each cause that holds pages under the map as it now stands, the largest group first."""
        groups: dict[tuple[str, object], list[tuple[Analysis, Reject, Reading]]] = defaultdict(list)
        for page in self.held:
            extraction, reading = self._extracted(page)
            if isinstance(reject := extraction.outcome, Reject) and reject.status == "review":
                key, cause = _cause(extraction, reading, self._limits)
                # A map's drift hides what would hold a page anyway, and such a page is no sample for the others.
                groups[key, (cause, self._hold_without_map(page))].append((page, reject, reading))
        questions = (
            Question(key, tuple(page for page, _, _ in group), group[0][1], group[0][2])
            for (key, _), group in groups.items()
        )
        return sorted(questions, key=lambda question: -len(question.pages))

    def settle(self, page: Analysis, answer: Answer) -> Settled:
        """Put the answer in the map, and return what it did. Raises `Refused` if no map can carry it."""
        outcome = self._extracted(page)[0].outcome
        if self._accepted and not is_held(outcome) and _gives(page, outcome, answer):
            self._accepted[page] = answer
            self._refused.pop(page, None)
            return Settled({page: outcome})
        asked = self.questions() if answer.values else ()
        others = [each for one in asked if page in one.pages for each in one.pages if each is not page]
        try:
            after = self._carrying(page, answer, others)
        except Refused as error:
            is_kept = self._remember_refusal(page, answer)
            raise Refused(
                f"{error}. {'The page stays in review' if is_kept else 'Nothing is changed'}"
            ) from None
        reached = self._reached(page, answer)
        before = {each: self._extracted(each)[0].outcome for each in (*reached, *self._delivered)}
        self._accepted[page] = answer
        self._refused.pop(page, None)
        self._change(after, reached)
        self._hold([each for each in reached if self._is_contradicted(each)])
        now = {each: self._extracted(each)[0].outcome for each in (page, *others, *before)}
        changed = (each for each in reached if type(now[each]) is not type(before[each]))
        outcomes = {each: now[each] for each in (page, *others, *changed)}
        disturbed = _disturbed((before[each], now[each]) for each in self._delivered)
        is_alone = answer.values and any(
            each.url == page.url and each.answer == "price" for each in after.dismissed
        )
        return Settled(outcomes, disturbed, self.map, None if is_alone else self._extracted(page)[0].template)

    def is_held(self, page: Analysis) -> bool:
        return is_held(self._extracted(page)[0].outcome)

    def save(self) -> None:
        """Write the answers so far, beside any change that another run has made meanwhile."""
        if self.map is not self._saved:
            stored = self._store.update(self.host, partial(_applied, self._saved, self.map))
            self._change(stored, () if stored == self.map else self.held)
            self._saved = stored

    def _extracted(self, page: Analysis) -> tuple[Extraction, Reading]:
        if page not in self._read:
            self._read[page] = extract_page(page, self.map, self._limits)
        return self._read[page]

    def _change(self, map_: Map, reached: Iterable[Analysis]) -> None:
        self.map = map_
        for page in (*reached, *self._delivered):
            self._read.pop(page, None)

    def _reached(self, page: Analysis, answer: Answer) -> Sequence[Analysis]:
        """Return the held pages whose outcome an answer may change."""
        if answer.values:
            return self.held
        return (
            [each for each in self.held if self._look(each) == self._look(page)] if answer.alike else [page]
        )

    def _carrying(self, page: Analysis, answer: Answer, others: Sequence[Analysis]) -> Map:
        """Return the map with the answer in it: as a locator if one can carry it, else for this page alone."""
        map_ = _with_dismissal(self.map, page, None)
        if answer.values:
            try:
                map_ = self._with_marks_allowed(page, answer, map_) or self._learned(
                    page, answer, others, map_
                )
            except Refused:
                if answer.values.keys() != {"price"} or (price := _price_in(page, answer)) is None:
                    raise
                map_ = _with_dismissal(map_, page, _price_answer(page, price))
                if self._fault(page, answer, map_):
                    raise
        if answer.dismissal:
            amounts = amounts_of(page) if answer.dismissal == "no_price" else ()
            said = Dismissal(answer.dismissal, page.url or "", self._look(page), answer.alike, amounts)
            map_ = _with_dismissal(map_, page, said)
        if fault := self._fault(page, answer, map_):
            raise Refused(fault)
        return map_

    def _with_marks_allowed(self, page: Analysis, answer: Answer, map_: Map) -> Map | None:
        """Return the map with a locator's marked amount accepted, if that amount is the answer."""
        extraction = self._extracted(page)[0]
        template = map_.named(extraction.template)
        if template is None or all(drift.kind != "marked" for drift in extraction.drift):
            return None
        note = adopted(template, [Sample(page)]).notes["price"]
        marks = tuple(sorted({*(note.marks or ()), *example_marks(note.locator, [page])}))
        allowing = map_.with_template(template.with_notes({"price": replace(note, marks=marks)}))
        is_a_persons = template.standing("price") == "pinned"
        return allowing if is_a_persons and not self._fault(page, answer, allowing) else None

    def _learned(self, page: Analysis, answer: Answer, others: Sequence[Analysis], map_: Map) -> Map:
        """As `genmap --expect`. The delivered pages are samples too, unless the answer overrules them."""
        record = record_in(self._outcome(page, map_))
        custom = dict.fromkeys(key for key in answer.values if key.startswith(EXTRA))
        group = [page, *others][: MOST_SAMPLES - len(self._delivered)]
        opened, fault = _without_unverified(map_, answer.values), None
        for pages in dict.fromkeys([(*group, *self._delivered), tuple(group)]):
            trial = MemoryStore([opened])
            job = Genmap(trial, ModelSettings("never"), custom, record.kind if record else PRODUCT)
            try:
                result = job.run(self.host, [sample.document for sample in pages], answer.values)
            except CascadeError as error:
                said = str(error).removeprefix("--expect ").replace(Sample(page).label, "the page")
                raise Refused(said.rstrip(".")) from None
            learned = _applied(opened, trial.get(self.host) or opened, map_)
            fault = self._fault(page, replace(answer, dismissal=None), learned, whole=not answer.dismissal)
            if not fault:
                return learned
            findings = (found for one in result.learned for failed in one.failed.values() for found in failed)
            if finding := next(findings, None):
                fault = f"no locator can carry it ({finding})"
        raise Refused(fault)

    def _fault(self, page: Analysis, answer: Answer, map_: Map, *, whole: bool = True) -> str | None:
        """Return why this map will not do. With `whole`, the page must need no further answer."""
        outcome = extract_page(page, map_, Thresholds())[0].outcome
        if whole and isinstance(outcome, Reject) and outcome.status == "review":
            return f"the page would still be held: {outcome.reason}"
        if not _gives(page, outcome, answer):
            return "no locator can carry it past what the map already says. Edit the map by hand"
        if map_.templates == self.map.templates:  # a dismissal reaches only pages that are still held
            return None
        for earlier, said in self._accepted.items():
            if earlier is not page and not _gives(earlier, self._outcome(earlier, map_), said):
                return f"no locator can carry both it and the answer for {earlier.document.url}"
        pairs = ((self._extracted(each)[0].outcome, self._outcome(each, map_)) for each in self._delivered)
        for was, _ in _disturbed(pairs):
            if (price := was.meta.fields.get("price")) and price.confirmed_by:
                return (
                    f"its locator would change {was.url}, where two sources agree on {was.price}. "
                    "If you mean that, use `cascade genmap --expect`"
                )
        return None

    def _remember_refusal(self, page: Analysis, answer: Answer) -> bool:
        """Return whether the map now holds the page, so that no other page's answer gives it another price.

        A price that the page does not show may be a typing slip, and is written only once it is contradicted.
        """
        if (price := _price_in(page, answer)) is None:
            return False
        self._refused[page] = price
        is_kept = self._is_contradicted(page) or any(tag.value == price for tag in page.ranked_tags)
        self._hold([page] if is_kept else [])
        return is_kept

    def _is_contradicted(self, page: Analysis) -> bool:
        outcome = self._extracted(page)[0].outcome if page in self._refused else None
        return isinstance(outcome, Record) and outcome.price != self._refused[page]

    def _hold(self, pages: Sequence[Analysis]) -> None:
        for page in pages:
            self._change(_with_dismissal(self.map, page, _price_answer(page, self._refused[page])), [page])

    def _outcome(self, page: Analysis, map_: Map) -> Outcome:
        return extract_page(page, map_, self._limits)[0].outcome


def value_in(record: Record, key: str) -> Any:
    return (
        record.extra.get(key.removeprefix(EXTRA)) if key.startswith(EXTRA) else getattr(record, field_of(key))
    )


def _price_in(page: Analysis, answer: Answer) -> Decimal | None:
    price = Sample(page).parsed("price", answer.values["price"]) if "price" in answer.values else None
    return price if isinstance(price, Decimal) else None


def _price_answer(page: Analysis, price: Decimal) -> Dismissal:
    return Dismissal("price", page.url or "", look_of(page), alike=False, amounts=(f"{price:f}",))


def _with_dismissal(map_: Map, page: Analysis, said: Dismissal | None) -> Map:
    """Return the map with this, or nothing, in place of what was said of the page before."""
    others = (each for each in map_.dismissed if each.url != page.url)
    return replace(map_, dismissed=(*others, *filter(None, [said])))


def _disturbed(pairs: Iterable[tuple[Outcome, Outcome]]) -> list[tuple[Record, Outcome]]:
    return [
        (was, now)
        for was, now in pairs
        if isinstance(was, Record) and not (isinstance(now, Record) and now.price == was.price)
    ]


def _cause(extraction: Extraction, reading: Reading, limits: Thresholds) -> tuple[str, object]:
    """The key to ask about, and something that pages held for the same reason share."""
    if drift := next((drift for drift in extraction.drift if drift.key in CORE_FIELDS), None):
        return drift.key, (extraction.template, drift.kind)
    if reading.held:
        record = record_in(extraction.outcome)
        return "price" if record and record.kind == PRODUCT else "name", _opening(reading.held)
    leading = "price" if "price" in reading.choices else "name"
    for key, least in ({leading: limits.record} | dict(limits.fields)).items():
        if (choice := reading.choices.get(key)) and choice.confidence < least:
            return key, _opening(choice.why[0]) if choice.why else None
    return leading, extraction.template


def _without_unverified(map_: Map, keys: Collection[str]) -> Map:
    """A model's locators for these keys give way to the answer, whether it confirms them or not."""
    for template in map_.templates:
        doubted = set(template.unverified).intersection(keys)
        locators = {key: locator for key, locator in template.locators.items() if key not in doubted}
        unverified = tuple(key for key in template.unverified if key not in doubted)
        map_ = map_.with_template(replace(template, locators=locators, unverified=unverified))
    return map_


def _opening(reason: str) -> str:
    """A reason up to its first value or address."""
    return re.split(r"\d|https?:", reason, maxsplit=1)[0]


def _gives(page: Analysis, outcome: Outcome, answer: Answer) -> bool:
    record = record_in(outcome)
    if answer.dismissal == "not_product" or record is None:
        return answer.dismissal == "not_product" and record is None
    for key, text in answer.values.items():
        wanted, found = Sample(page).parsed(key, text), value_in(record, key)
        values = found if isinstance(found, list) else [found]
        if not any(value is not None and agrees(field_of(key), value, wanted) for value in values):
            return False
    return answer.dismissal is None or record.price is None


def _applied(before: Map, after: Map, now: Map) -> Map:
    """The difference between two maps, made to a third, such as the one on disk, which a crawl may have changed."""
    known = {template.name for template in before.templates}
    for template in after.templates:
        if template not in before.templates:
            now = now.with_template(template) if template.name in known else now.adding(template)
    earlier = set(before.dismissed)
    kept = (one for one in now.dismissed if one not in earlier)
    return replace(now, dismissed=(*after.dismissed, *kept))
