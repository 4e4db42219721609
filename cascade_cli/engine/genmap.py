"""The genmap job: choose the samples, learn templates from them, and fit those into the host's map."""

import logging
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, partial

from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import Refused
from cascade_cli.core.extract import fit_templates
from cascade_cli.core.maps import Map, Template
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import PRODUCT
from cascade_cli.engine.api.learner import has_only_shells
from cascade_cli.engine.rows import check_is_no_listing, genmap_rows
from cascade_cli.engine.sampling import samples_of
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.audit.checks import audit_locator
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.shaping import as_shown
from cascade_cli.learn.examples import with_example
from cascade_cli.learn.model.client import Model, Usage, connect
from cascade_cli.learn.model.settings import ModelSettings
from cascade_cli.learn.rows.template import LearnedRows
from cascade_cli.learn.samples import Sample
from cascade_cli.learn.templates import Learned, LearnOptions, learn_templates

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Result:
    """What came of one host's pages. `learned` holds each template as it now stands in the map."""

    host: str
    learned: tuple[Learned, ...]
    written: bool
    usage: Usage
    missed_model: bool
    """Whether there was a question for a model, and no server to ask."""
    unserved: tuple[Sample, ...] = ()

    @property
    def lacks_a_field(self) -> bool:
        """Whether a field that was asked for is not in the map."""
        return any(each.failed for each in self.learned)


class Genmap:
    """One run, over one host or several. A `custom` field that is None stays as the map has it."""

    def __init__(
        self,
        store: MemoryStore,
        settings: ModelSettings,
        custom: Mapping[str, CustomField | None],
        kind: str = PRODUCT,
    ) -> None:
        self._store, self._settings, self._custom, self._kind = store, settings, custom, kind
        self._connect = cache(partial(connect, settings))
        if settings.mode == "always":
            self._connect()

    def run(self, host: str, documents: Sequence[Document], expected: Mapping[str, str]) -> Result:
        """Learn from a host's pages, and write its map. `expected` has values on the first page, by key."""
        custom, expected = self._fields(host), dict(expected)
        for key in (key for key in expected if documents and key in custom and custom[key].type):
            custom[key], expected[key] = as_shown(key, custom[key], expected[key], Analysis(documents[0]))
        if documents:
            check_is_no_listing(documents[0], self._kind, expected)
        samples = samples_of(documents, expected, kind=self._kind)
        if not samples and self._kind != PRODUCT:
            raise Refused(f"{host}: there is no {self._kind} page to learn from.")
        if not samples and has_only_shells(documents):
            raise Refused(
                f"{host}: the pages are JavaScript shells. Add --render, or give their request with --curl."
            )
        if not samples:
            raise Refused(
                f"{host}: there is no product page to learn from. `cascade discover` lists a shop's. "
                "For a listing, add --rows; for pages about something else, --kind NAME."
            )
        asked: list[tuple[Model | None, Usage]] = []

        def model() -> Model | None:
            found = self._connect()
            asked.append((found, found.usage if found else Usage()))
            return found

        always = self._settings.mode == "always"
        learned = learn_templates(samples, LearnOptions(custom, model, always))
        used, before = asked[0] if asked else (None, Usage())
        usage = used.usage - before if used else Usage()
        missed = bool(asked) and not used and self._settings.mode == "auto"
        whole = [each for each in learned if each.is_whole]
        if not whole:
            return Result(host, tuple(learned), False, usage, missed)
        everything = (key for found in whole for key in found.template.locators)
        renewed = {*expected, *self._custom, *(everything if always else ())}
        merged: list[Learned] = []

        def change(old: Map) -> Map:
            new, merged[:] = merge(old, whole, renewed)
            return new

        self._store.update(host, change)
        unserved = tuple(sample for each in learned if not each.is_whole for sample in each.samples)
        return Result(host, tuple(merged), True, usage, missed, unserved)

    def run_rows(self, host: str, document: Document, expected: Mapping[str, str]) -> LearnedRows:
        """Learn from one listing, and write its row template. `expected` has values in the first row, by key."""
        options = LearnOptions(self._fields(host), self._connect, self._settings.mode == "always")
        return genmap_rows(self._store, host, Analysis(document), self._kind, expected, options)

    def _fields(self, host: str) -> dict[str, CustomField]:
        templates = (self._store.get(host) or Map(host)).templates
        mapped = {key: CustomField.of(each) for one in templates for key, each in one.locators.items()}
        return {key: field or mapped.get(key, CustomField()) for key, field in self._custom.items()}


def merge(map: Map, learned: Sequence[Learned], renewed: Set[str]) -> tuple[Map, list[Learned]]:
    """Each template updates the one that already serves its samples, or else is added.

    A person's locator is never replaced. One of ours that still passes is, only if its key is `renewed`.
    """
    merged, old = [], list(map.templates)
    for each in learned:
        pages = [sample.page for sample in each.samples]
        of_its_kind = (template for template in old if template.kind == each.template.kind)
        serving = next((template for template in of_its_kind if _serves(template, each.samples)), None)
        if serving:
            old.remove(serving)
            template = _updated(serving, each, renewed)
            is_new = template.locators != serving.locators
            template = with_example(template, pages) if is_new else template
            map = map.with_template(template)
        else:
            map = map.adding(with_example(each.template, pages))
            template = next(t for t in reversed(map.templates) if t.locators == each.template.locators)
        failed = {key: why for key, why in each.failed.items() if key not in template.locators}
        merged.append(replace(each, template=template, failed=failed))
    return map, merged


def _serves(template: Template, samples: Sequence[Sample]) -> bool:
    alone = Map(None, (template,))
    return all(any(each.validates for each in fit_templates(sample.page, alone)) for sample in samples)


def _updated(old: Template, learned: Learned, renewed: Set[str]) -> Template:
    notes = {}
    for key, note in learned.template.notes.items():
        if old.is_users(key):
            if key in renewed and old.locators[key] != note.locator:
                log.warning("%s is kept as it was written by hand. Delete it to have it learned.", key)
        elif key in old.locators:
            if _gives_way(old, learned, key, is_renewed=key in renewed):
                about = note.locator.about or old.locators[key].about
                notes[key] = replace(note, locator=replace(note.locator, about=about))
        elif key in renewed or key not in old.notes:  # a note with no locator: a person deleted it
            notes[key] = note
    return old.renewed(notes, learned.template.unverified)


def _shape(locator: Locator) -> object:
    return locator.type, locator.all, [(name, part.type) for name, part in locator.fields]


def _gives_way(old: Template, learned: Learned, key: str, *, is_renewed: bool) -> bool:
    """One that still passes gives way only to better evidence, or to evidence as good when it is asked for."""
    if learned.template.notes[key].chosen_by == "expect":
        return True
    if is_renewed and _shape(old.locators[key]) != _shape(learned.template.locators[key]):
        return True
    if audit_locator(key, old.locators[key], learned.samples).findings:
        return True
    if key in learned.template.unverified:
        return False
    return key in old.unverified or (is_renewed and old.standing(key) != "pinned")
