"""The review job: one shop's held pages as questions, and a person's answers as changes to its map."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Reading
from cascade_cli.core.errors import CascadeError, Refused
from cascade_cli.core.extract import Extraction, extract_page
from cascade_cli.core.maps import CORE_FIELDS, Dismissal, Map, field_of
from cascade_cli.core.maps.dismissals import look_of
from cascade_cli.core.maps.locate import agrees
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.record import EXTRA, PRODUCT, Outcome, Record, Reject, is_held, record_in
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.sampling import MOST_SAMPLES
from cascade_cli.engine.store import MemoryStore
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


class Review:
    """`delivered` are some of the shop's pages that gave records, which an answer should leave as they are."""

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
        self._accepted: dict[Analysis, Answer] = {}

    @property
    def map(self) -> Map:
        return self._store.get(self.host) or Map(self.host)

    def questions(self) -> list[Question]:
        """One for each cause that holds pages under the map as it now stands, the largest group first."""
        groups: dict[tuple[str, object], list[tuple[Analysis, Reject, Reading]]] = defaultdict(list)
        for page in self.held:
            extraction, reading = extract_page(page, self.map, self._limits)
            if isinstance(reject := extraction.outcome, Reject) and reject.status == "review":
                key, cause = _cause(extraction, reading, self._limits)
                # A map's drift hides what would hold a page anyway, and such a page is no sample for the others.
                groups[key, (cause, _opening(read_page(page).held or ""))].append((page, reject, reading))
        questions = (
            Question(key, tuple(page for page, _, _ in group), group[0][1], group[0][2])
            for (key, _), group in groups.items()
        )
        return sorted(questions, key=lambda question: -len(question.pages))

    def settle(self, page: Analysis, answer: Answer) -> Settled:
        """Write the answer into the map. Raises `Refused`, with nothing changed, if no map can carry it."""
        before = self.map
        outcome = self._outcome(page, before)
        if self._accepted and not is_held(outcome) and _gives(page, outcome, answer):
            self._accepted[page] = answer
            return Settled({page: outcome})
        group = next((question.pages for question in self.questions() if page in question.pages), ())
        others = [other for other in group if other is not page]
        after = replace(before, dismissed=tuple(one for one in before.dismissed if one.url != page.url))
        if answer.values:
            after = self._learned(page, answer, others, after)
        if answer.dismissal:
            dismissal = Dismissal(answer.dismissal, page.url or "", look_of(page), answer.alike)
            after = replace(after, dismissed=(*after.dismissed, dismissal))
        if fault := self._fault(page, answer, after):
            raise Refused(fault)
        self._store.update(self.host, partial(_applied, before, after))
        self._accepted[page] = answer
        now = {held: self._outcome(held, after) for held in (page, *others, *self.held)}
        outcomes = {
            held: given
            for held, given in now.items()
            if held is page or held in others or type(given) is not type(self._outcome(held, before))
        }
        used = extract_page(page, after, self._limits)[0].template
        return Settled(outcomes, self._disturbed(before, after), after, used)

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
        """Why this map will not do. With `whole`, the page must need no further answer."""
        outcome = extract_page(page, map_, Thresholds())[0].outcome
        if whole and isinstance(outcome, Reject) and outcome.status == "review":
            return f"the page would still be held: {outcome.reason}"
        if not _gives(page, outcome, answer):
            return "no locator can carry it past what the map already says. Edit the map by hand"
        for earlier, said in self._accepted.items():
            if earlier is not page and not _gives(earlier, self._outcome(earlier, map_), said):
                return f"no locator can carry both it and the answer for {earlier.document.url}"
        for was, _ in self._disturbed(self.map, map_):
            if (price := was.meta.fields.get("price")) and price.confirmed_by:
                return (
                    f"its locator would change {was.url}, where two sources agree on {was.price}. "
                    "If you mean that, use `cascade genmap --expect`"
                )
        return None

    def _disturbed(self, before: Map, after: Map) -> list[tuple[Record, Outcome]]:
        pairs = ((self._outcome(page, before), self._outcome(page, after)) for page in self._delivered)
        return [
            (was, now)
            for was, now in pairs
            if isinstance(was, Record) and not (isinstance(now, Record) and now.price == was.price)
        ]

    def _outcome(self, page: Analysis, map_: Map) -> Outcome:
        return extract_page(page, map_, self._limits)[0].outcome


def value_in(record: Record, key: str) -> Any:
    return (
        record.extra.get(key.removeprefix(EXTRA)) if key.startswith(EXTRA) else getattr(record, field_of(key))
    )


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
    kept = (one for one in now.dismissed if one not in before.dismissed)
    return replace(now, dismissed=(*after.dismissed, *kept))
