"""The genmap and audit jobs for listings, and telling a listing from a page about one thing."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cascade_cli.core.errors import Refused
from cascade_cli.core.extract import fit_templates
from cascade_cli.core.listing.rows import LEAST_ROWS, Rows, fit_rows, refuse_listing
from cascade_cli.core.maps import Map, Template
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.record import EXTRA, PRODUCT
from cascade_cli.core.values.names import letters
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.audit.checks import Finding
from cascade_cli.learn.rows.locators import likely_name
from cascade_cli.learn.rows.repeats import coverage, repeated_rows
from cascade_cli.learn.rows.template import LearnedRows, learn_rows
from cascade_cli.learn.templates import LearnOptions

log = logging.getLogger(__name__)


def genmap_rows(
    store: MemoryStore,
    host: str,
    page: Analysis,
    kind: str,
    expected: Mapping[str, str],
    options: LearnOptions,
) -> LearnedRows:
    """Learn a listing's row template, write it into the host's map and return it as it stands there."""
    if refusal := refuse_listing(page, has_rows=True):
        raise Refused(f"{page.document.url}: {refusal.reason}.")
    learned, merged = learn_rows(page, kind, expected, options), []

    def change(old: Map) -> Map:
        serving = fit_rows(
            page, replace(old, templates=tuple(each for each in old.templates if each.kind == kind))
        )
        if serving and not serving.is_broken:
            merged.append(_updated(serving, learned.template, {*expected, *options.custom}))
            return old.with_template(merged[0])
        new = old.adding(learned.template)
        merged.append(new.templates[-1])
        return new

    store.update(host, change)
    return LearnedRows(
        merged[0], {key: why for key, why in learned.failed.items() if key not in merged[0].locators}
    )


def listings_among(
    map_: Map, documents: Sequence[Document]
) -> tuple[list[tuple[Analysis, Rows]], list[Document]]:
    """Return the pages that a row template is for, each with its rows, and then the other documents."""
    if not any(template.rows for template in map_.templates):
        return [], list(documents)
    listings, others = [], []
    for document in documents:
        page = Analysis(document)
        read = fit_rows(page, map_)
        if read and not refuse_listing(page, has_rows=bool(read.rows)) and _is_for_rows(page, map_, read):
            listings.append((page, read))
        else:
            others.append(document)
    return listings, others


def audit_rows(page: Analysis, read: Rows) -> Iterator[Finding]:
    """Yield what is wrong with a row template on one page: in it as a whole, in single rows, and across them."""
    label, rows = page.document.url, read.rows
    yield from (Finding("structural", drift.key, drift.detail, label) for drift in read.drift)
    told = {drift.key for drift in read.drift}
    for key in (key for key in read.template.locators if key not in told):
        faults = [
            (number, drift) for number, row in enumerate(rows, 1) for drift in row.drift if drift.key == key
        ]
        for number, drift in faults[:1]:
            words = f"{drift.detail} in row {number}" + f", and fails in {len(faults) - 1} more" * (
                len(faults) > 1
            )
            yield Finding(
                "structural" if drift.kind in ("no_match", "several") else "value", key, words, label
            )
        values = Counter(str(row.value(key)) for row in rows if key in row.choices)
        if key in ("name", "url") and len(values) == 1 and values.total() >= LEAST_ROWS:
            yield Finding("cross-page", key, f"reads {next(iter(values))[:60]} in every row", label)
    places: dict[object, str] = {}
    for key in (key for key in read.template.locators if rows and (key == "name" or key.startswith(EXTRA))):
        place = tuple(
            (row.choices[key].claim.node, str(row.value(key))) for row in rows if key in row.choices
        )
        if place and (other := places.setdefault(place, key)) != key:
            yield Finding(
                "structural", key, f"reads the same element and value as {other.removeprefix(EXTRA)}", label
            )


def check_is_no_listing(document: Document, kind: str, expected: Mapping[str, str]) -> None:
    """Warn if rows fill the page, and raise `Refused` if the expected name is also that of the first."""
    page, name = Analysis(document), expected.get("name", "")
    if kind == PRODUCT and not read_page(page).refusal:
        return
    rows, runs = repeated_rows(page), page.view.runs
    linked = sum(next(row.node.iter("a"), None) is not None or row.node.tag == "tr" for row in rows)
    below = set(runs.shown(range(page.view.start, len(runs))))
    if len(rows) < LEAST_ROWS or 2 * linked <= len(rows) or 2 * coverage(page, rows) <= sum(map(len, below)):
        return
    said = f"{document.url} looks like a listing, with {len(rows)} rows. For a record of each, add --rows."
    is_titled = letters(name) in letters(page.parsed.title + page.view.title_text)
    if not is_titled and letters(likely_name(page, rows) or "") == letters(name):
        raise Refused(said)
    log.warning("%s", said)


def _is_for_rows(page: Analysis, map_: Map, read: Rows) -> bool:
    """A product's page may have a strip that matches as rows, and a redesigned listing matches nothing."""
    fitting = fit_templates(page, map_)
    if not fitting:
        return True
    if fitting[0].template.kind == PRODUCT:
        return read_page(page).refusal is not None
    return fitting[0].lacks_its_fields or (len(read.rows) > 1 and not fitting[0].validates)


def _updated(serving: Rows, new: Template, renewed: set[str]) -> Template:
    """Return the template that already fits, with the fields that were asked for. A person's locators stay."""
    old, broken = serving.template, {drift.key for drift in serving.drift}
    wanted = (key for key in new.notes if key in renewed | broken or key not in old.locators | old.notes)
    notes = {key: new.notes[key] for key in wanted if not old.is_users(key)}
    if all(old.locators.get(key) == note.locator for key, note in notes.items()):
        return old.with_notes(notes)
    updated = old.renewed(notes, new.unverified)
    return replace(updated, next=old.next or new.next, example=old.example | new.example)
