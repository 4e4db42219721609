"""What a crawl does to a host's map. It only adds, so layouts never evict each other or a person's work."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.maps import EXTRA, Map, Template
from cascade_cli.core.page import Document, Page
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import Change, MemoryStore
from cascade_cli.engine.waiting import Need

if TYPE_CHECKING:
    from cascade_cli.learn.model.client import Model
    from cascade_cli.learn.samples import Sample

log = logging.getLogger(__name__)

MOST_TEMPLATES = 6
"""Each one is tried on every page of its host."""

Ask = Callable[[], "Model | None"]


@dataclass(slots=True)
class HostWork:
    heals: int = 0
    maps_written: int = 0
    model_calls: int = 0
    model_tokens: int = 0
    fallbacks: int = 0
    """Pages on which the map's name or price had drifted, and that no repair served."""


class Mender:
    """Its methods block, and are for a thread. Only one at a time may use the model."""

    def __init__(self, settings: Settings, store: MemoryStore, work: Mapping[str, HostWork]) -> None:
        self._settings, self._store, self._work = settings, store, work
        self._told: set[str] = set()
        if settings.model.mode == "always" and not settings.frozen:
            _ = self._model  # a missing model is an error before the first request, not after the last

    def mend(self, need: Need, documents: Sequence[Document], *, with_model: bool = False) -> bool:
        """Whether the map has gained a template for these pages."""
        from cascade_cli.learn.samples import Sample

        host, samples = need.host, [Sample(Page(each)) for each in documents]
        before = self._store.get(host) or Map(host)
        if len(before.templates) >= MOST_TEMPLATES:
            self._tell(
                f"{host}: the map has {MOST_TEMPLATES} templates, so no more is added. Delete old ones."
            )
            return False
        if with_model and not self._model:
            return False
        with _contained(host), self._metered(host, with_model) as model:
            old = next((each for each in before.templates if each.name == need.template), None)
            templates = self._repaired(host, old, samples, model) if old else self._learned(samples, model)
            if _adding(templates, before) != before:
                self.save(host, lambda now: _adding(templates, now))
                self._work[host].heals += old is not None
                self._work[host].maps_written += 1
                log.info(
                    "%s: %s.", host, "the map is repaired with a new template" if old else "learned a map"
                )
                return True
        return False

    def adopt(self, host: str, name: str, document: Document) -> None:
        """Give a hand-written template its fingerprints. The map itself keeps its bytes."""
        from cascade_cli.learn.heal.repair import adopted
        from cascade_cli.learn.samples import Sample

        def change(now: Map) -> Map:
            samples = [Sample(Page(document))]
            return replace(
                now, templates=tuple(adopted(t, samples) if t.name == name else t for t in now.templates)
            )

        with _contained(host):
            self.save(host, change)

    def _learned(self, samples: Sequence["Sample"], model: Ask) -> list[Template]:
        from cascade_cli.learn.templates import Plan, learn_templates

        plan = Plan(model=model, always=self._settings.model.mode == "always", ask_lesser=False)
        whole = (each for each in learn_templates(samples, plan) if each.is_whole and len(each.samples) > 1)
        return [each.template.as_provisional() for each in whole if "price" in each.template.locators]

    def _repaired(self, host: str, old: Template, samples: Sequence["Sample"], model: Ask) -> list[Template]:
        """A lesser field that stays broken is left to the readers. A custom one has none, and stays."""
        from cascade_cli.learn.heal.repair import heal_template

        healing = heal_template(old, samples, model)
        for why in healing.refusals.values():
            log.debug("%s: not repaired: %s", host, why)
        new = healing.template.as_provisional() if old.is_provisional else healing.template
        kept = {
            k: each for k, each in new.locators.items() if k not in healing.refusals or k.startswith(EXTRA)
        }
        return [replace(new, locators=kept)] if healing.repairs else []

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
    def _metered(self, host: str, with_model: bool) -> Iterator[Ask]:
        model = self._model if with_model else None
        before = model and model.usage
        try:
            yield lambda: model
        finally:
            if model and before:
                self._work[host].model_calls += model.usage.calls - before.calls
                self._work[host].model_tokens += model.usage.tokens - before.tokens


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
