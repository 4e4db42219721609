"""What a crawl does to a host's map. It only adds, so layouts never evict each other or a person's work."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from cascade_cli.core.errors import CascadeError, LimitExceeded
from cascade_cli.core.maps import Map, Template
from cascade_cli.core.maps.check import check_template
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import DEFAULT_CONFIDENCE, EXTRA, PRODUCT
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import Change, MemoryStore
from cascade_cli.engine.waiting import Need

if TYPE_CHECKING:
    from cascade_cli.learn.model.client import Model

T = TypeVar("T")

log = logging.getLogger(__name__)

MOST_TEMPLATES = 6
"""Each one is tried on every page of its host."""
KEPT_FOR_PRICES = 2
"""The last places in a map are not given to the repair of a custom or lesser field."""
CPU_SECONDS = 20
"""For learning or repairing one template."""


@dataclass(frozen=True, slots=True)
class Mended:
    templates: Sequence[Template]
    refusals: Sequence[str] = ()


@dataclass(slots=True)
class HostWork:
    heals: int = 0
    maps_written: int = 0
    model_calls: int = 0
    model_tokens: int = 0
    model_failures: int = 0
    """Questions on which the server failed or hung under `--llm always`."""
    fallbacks: int = 0
    """Pages on which the map's name or price had drifted, and that no repair served."""
    plans_dropped: int = 0
    pages_reread: int = 0
    """Those that a dropped plan had read since its last check."""


class Submit(Protocol):
    """Runs a module's function in another process, which is stopped when its CPU time is up."""

    def __call__(self, job: Callable[..., T], *args: object, cpu_seconds: float = ...) -> Future[T]: ...


class Mender:
    """Its methods block, and are for a thread. Only one at a time may use the model."""

    def __init__(
        self, settings: Settings, store: MemoryStore, work: Mapping[str, HostWork], submit: Submit
    ) -> None:
        self._settings, self._store, self._work = settings, store, work
        self._submit = partial(submit, cpu_seconds=CPU_SECONDS)
        self._told: set[str] = set()
        self._too_slow: set[Need] = set()
        if settings.model.mode == "always" and not settings.frozen:
            _ = self._model  # a missing model is an error before the first request, not after the last

    def mend(self, need: Need, documents: Sequence[Document], *, trial: bool = False) -> bool:
        """Whether the map has gained a template for these pages, with no model. A `trial` only times that."""
        if not self._has_room(need):
            return False
        with _contained(need.host):
            try:
                mended = self._submit(templates_for, self._template_of(need), documents).result()
            except LimitExceeded:
                self._too_slow.add(need)
                raise CascadeError(f"learning from its pages took over {CPU_SECONDS} s of CPU time") from None
            return not trial and self._add(need, mended)
        return False

    def ask(self, need: Need, documents: Sequence[Document]) -> bool:
        """As `mend`, with the model. That runs in this process, so only for pages that `mend` got through."""
        if need in self._too_slow or not self._has_room(need) or not (model := self._model):
            return False
        with _contained(need.host), self._metered(need.host, model):
            always = self._settings.model.mode == "always"
            return self._add(need, templates_for(self._template_of(need), documents, model, always=always))
        return False

    def adopt(self, host: str, template: Template, document: Document) -> None:
        """Give a hand-written template its fingerprints. The map itself keeps its bytes."""
        with _contained(host):
            noted = self._submit(with_fingerprints, template, document).result()
            self.save(host, lambda now: now.with_template(noted) if template in now.templates else now)

    def _template_of(self, need: Need) -> Template | None:
        return self._map_of(need.host).named(need.template)

    def _map_of(self, host: str) -> Map:
        return self._store.get(host) or Map(host)

    def _has_room(self, need: Need) -> bool:
        room = MOST_TEMPLATES - len(self._map_of(need.host).templates)
        if room <= 0:
            self._tell(
                f"{need.host}: the map has {MOST_TEMPLATES} templates, so no more is added. Delete old ones."
            )
        return room > (KEPT_FOR_PRICES if need.is_minor else 0)

    def _add(self, need: Need, mended: Mended) -> bool:
        host, before = need.host, self._map_of(need.host)
        for why in mended.refusals:
            log.debug("%s: not repaired: %s", host, why)
        if _adding(mended.templates, before) == before:
            return False
        self.save(host, partial(_adding, mended.templates))
        self._work[host].heals += need.template is not None
        self._work[host].maps_written += 1
        log.info(
            "%s: %s.", host, "the map is repaired with a new template" if need.template else "learned a map"
        )
        return True

    def save(self, host: str, change: Change) -> None:
        try:
            self._store.update(host, change)
        except OSError as error:
            self._tell(
                f"Maps cannot be saved ({error.strerror}), so they last for this run only. See --maps."
            )
            MemoryStore.update(self._store, host, change)

    def _tell(self, warning: str) -> None:
        if warning not in self._told:
            self._told.add(warning)
            log.warning("%s", warning)

    @cached_property
    def _model(self) -> "Model | None":
        from cascade_cli.learn.model.client import connect

        return connect(self._settings.model, self._settings.model_budget)

    @contextmanager
    def _metered(self, host: str, model: "Model") -> Iterator[None]:
        before = model.usage
        try:
            yield
        except CascadeError:
            self._work[host].model_failures += model.has_given_up
            raise
        finally:
            self._work[host].model_calls += model.usage.calls - before.calls
            self._work[host].model_tokens += model.usage.tokens - before.tokens


def templates_for(
    old: Template | None, documents: Sequence[Document], model: "Model | None" = None, *, always: bool = False
) -> Mended:
    """The old template, repaired for these pages; with none, what can be learned from them."""
    from cascade_cli.learn.examples import with_example
    from cascade_cli.learn.heal.repair import heal_template
    from cascade_cli.learn.samples import Sample
    from cascade_cli.learn.templates import LearnOptions, learn_templates

    samples = [Sample(Analysis(document), kind=old.kind if old else PRODUCT) for document in documents]
    pages = [sample.page for sample in samples]
    if old is None:
        learned = learn_templates(samples, LearnOptions(model=lambda: model, always=always, ask_lesser=False))
        whole = (layout.template for layout in learned if layout.is_whole and len(layout.samples) > 1)
        return Mended(
            [with_example(each.as_provisional(), pages) for each in whole if _is_worth_keeping(each)]
        )
    healing = heal_template(old, samples, lambda: model)
    new = healing.template.as_provisional() if old.is_provisional else healing.template
    # A lesser field that stays broken is left to the readers. A custom one has none, and stays.
    lost = {key for key in healing.refusals if not key.startswith(EXTRA)}
    new = replace(new, locators={key: locator for key, locator in new.locators.items() if key not in lost})
    is_of_its_kind = old.kind == PRODUCT or any(_has_half_its_fields(one.page, new) for one in samples)
    mended = [with_example(new, pages)] if healing.repairs and is_of_its_kind else []
    return Mended(mended, list(healing.refusals.values()))


def _has_half_its_fields(page: Analysis, template: Template) -> bool:
    """Any page has a heading, and many have a "Location", so only the fields together show its kind."""
    custom = set(template.custom_keys)
    return 2 * len(custom & check_template(page, template).choices.keys()) >= len(custom)


def _is_worth_keeping(template: Template) -> bool:
    """One that rests on the readers' guesses would settle no page, and would stand in the way of a better one."""
    note = template.note("price")
    return note is not None and (note.confidence >= DEFAULT_CONFIDENCE or "price" in template.unverified)


def with_fingerprints(template: Template, document: Document) -> Template:
    from cascade_cli.learn.heal.repair import adopted
    from cascade_cli.learn.samples import Sample

    return adopted(template, [Sample(Analysis(document), kind=template.kind)])


def _adding(templates: Sequence[Template], map_: Map) -> Map:
    for template in templates[: max(MOST_TEMPLATES - len(map_.templates), 0)]:
        map_ = map_.adding(template)
    return map_


@contextmanager
def _contained(host: str) -> Iterator[None]:
    """A fault costs the repair, and never the pages that wait for it."""
    try:
        yield
    except CascadeError as error:
        log.warning("%s: the map is left as it was: %s", host, error)
    except Exception as error:  # noqa: BLE001
        log.warning("%s: the map is left as it was: a fault in cascade: %r", host, error)
