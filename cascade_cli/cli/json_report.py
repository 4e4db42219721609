"""`--json` for genmap, audit, heal and review: one object, printed in place of the screen."""

import json
import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from typer import Exit

from cascade_cli.cli.console import log, out
from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import Refused
from cascade_cli.core.listing.rows import Rows
from cascade_cli.core.maps import Template
from cascade_cli.core.maps.files import dump_map, locator_data
from cascade_cli.core.record import EXTRA, plain
from cascade_cli.core.urls import masked
from cascade_cli.engine.candidates import candidates_for
from cascade_cli.engine.changes import MapChange, TrackedStore
from cascade_cli.engine.heal import Healed
from cascade_cli.engine.review import Review, Settled
from cascade_cli.learn.audit.checks import Finding, values_of
from cascade_cli.learn.samples import Sample


class JsonReport(logging.Handler):
    """Gathers what a command finds, logs and changes in `store`. Without `as_json` it only ends the command."""

    def __init__(self, maps: Path, keys: Iterable[str], *, as_json: bool, dry_run: bool = False) -> None:
        super().__init__(logging.WARNING)
        self.store, self.as_json = TrackedStore.checked(maps), as_json
        self.store.dry_run = dry_run
        self._rows: dict[str, list[Any]] = {key: [] for key in (*keys, "warnings", "errors")}
        if as_json:
            out.quiet = True
            log.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._rows["errors" if record.levelno > logging.WARNING else "warnings"].append(
            masked(record.getMessage())
        )

    def template(self, host: str, template: Template, samples: Sequence[Sample]) -> None:
        def values(key: str) -> list[Any]:
            read = values_of(key, template.locators[key], samples)
            return [read.get(sample) for sample in samples]

        if self.as_json:
            pages = [sample.page.document.url for sample in samples]
            self._add(
                "templates", host=host, name=template.name, pages=pages, fields=_fields(template, values)
            )

    def rows(self, host: str, url: str | None, read: Rows) -> None:
        template = read.template
        fields = _fields(template, lambda key: [row.value(key) for row in read.rows])
        following = template.next and locator_data(template.next)
        self._add(
            "templates",
            host=host,
            name=template.name,
            pages=[url],
            fields=fields,
            rows=template.rows,
            next=following,
        )

    def findings(self, host: str, findings: Iterable[Finding]) -> None:
        for each in findings:
            field = each.key.removeprefix(EXTRA)
            self._add("findings", host=host, audit=each.audit, field=field, page=each.page, reason=each.words)

    def healed(self, host: str, healed: Healed) -> None:
        for refusal in healed.refusals:
            self._add("findings", host=host, reason=refusal)
        for healing in healed.healings:
            for each in healing.repairs:
                where = _locator_change(healing.template.name, each.key, each.old, each.new)
                self._add(
                    "repairs", host=host, **where, method=each.method, before=each.before, after=each.after
                )

    def questions(self, review: Review) -> None:
        for each in review.questions():
            record = each.reject.record
            self._add(
                "questions",
                host=review.host,
                url=each.pages[0].document.url,
                name=record.name if record else None,
                field=each.key.removeprefix(EXTRA),
                reason=each.reject.reason,
                candidates=candidates_for(each.pages[0], each.reading, each.key),
                pages=[page.document.url for page in each.pages],
            )

    def settled(self, settled: Settled) -> None:
        self._rows["outcomes"] += [outcome.to_dict() for outcome in settled.outcomes.values()]

    def end(self, *, ok: bool) -> NoReturn:
        if self.as_json:
            changes = [self._change(host, each) for host, each in self.store.changes.items() if each.diff]
            reason = next(iter(self._rows["errors"] or self._rows["warnings"]), "")
            error = {} if ok else {"error": {"status": Refused.status, "reason": reason}}
            print(json.dumps(plain({"ok": ok, **error, "changes": changes, **self._rows}), default=str))
        raise Exit(0 if ok else 1)

    def _add(self, key: str, /, **row: object) -> None:
        self._rows[key].append(_masked(row))

    def _change(self, host: str, change: MapChange) -> dict[str, Any]:
        return {
            "host": host,
            "path": str(change.path),
            "written": not self.store.dry_run,
            "locators": [_locator_change(*each) for each in change.locators()],
            "diff": change.diff,
            "map": json.loads(dump_map(change.new)),
        }


def _fields(template: Template, values: Callable[[str], list[Any]]) -> dict[str, Any]:
    return {
        key.removeprefix(EXTRA): {
            "locator": locator_data(locator),
            "chosen_by": note.chosen_by if (note := template.note(key)) else "user",
            "unverified": key in template.unverified,
            "values": values(key),
        }
        for key, locator in template.locators.items()
    }


def _locator_change(template: str, key: str, old: Locator | None, new: Locator | None) -> dict[str, Any]:
    return {
        "template": template,
        "field": key.removeprefix(EXTRA),
        "old": old and locator_data(old),
        "new": new and locator_data(new),
    }


def _masked(value: Any) -> Any:
    """A page's address may hold a password."""
    if isinstance(value, dict):
        return {
            key: _masked(each) if key in ("url", "page", "pages") else each for key, each in value.items()
        }
    if isinstance(value, list):
        return list(map(_masked, value))
    return value and masked(value)
