"""Repair a row template: its rows, then each field by the example's value, its fingerprint or its description."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import Refused
from cascade_cli.core.listing.rows import Rows, read_rows
from cascade_cli.core.maps import CORE_FIELDS, Note, Template, describe
from cascade_cli.core.maps.locate import hits
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.heal.methods import Method
from cascade_cli.learn.heal.repair import Ask, Healing, Repair, heal_template
from cascade_cli.learn.rows.fields import ROW, for_rows, row_samples
from cascade_cli.learn.rows.repeats import next_locator
from cascade_cli.learn.rows.template import find_listing, learn_rows, with_row_example
from cascade_cli.learn.templates import LearnOptions


def heal_rows(page: Analysis, old: Template, model: Ask) -> Healing:
    """Return the template with each locator that no row fits repaired. It is refused whole unless most are."""
    before = read_rows(page, old)
    faults = {drift.key: drift.detail for drift in before.drift}
    template = replace(old, next=_next(page, old))
    mends: dict[str, tuple[Note, Method]] = {}
    for expected in _examples(old) if faults else ():
        with suppress(Refused):
            fresh = learn_rows(page, old.kind, expected, LearnOptions(_described(old, expected))).template
            template = replace(template, rows=fresh.rows) if "rows" in faults else template
            mends = _mends(page, template, fresh, expected, model)
            break
    doubted = [key for key, (_, method) in mends.items() if method == "model"]
    healed = template.renewed({key: note for key, (note, _) in mends.items()}, doubted)
    after = read_rows(page, healed)
    left = {drift.key: f"{drift}; nothing in these rows stands in for it" for drift in after.drift}
    custom = old.custom_keys
    if after.is_broken or ("rows" in faults and 2 * len(left.keys() & custom) > len(custom)):
        key = next(key for key in ("rows", *CORE_FIELDS, *custom) if key in left)
        return Healing(old, refusals={key: left[key]})
    repairs = tuple(_repairs(old, after, faults, mends))
    return Healing(with_row_example(healed, page) if repairs else old, repairs, left)


def _examples(template: Template) -> list[dict[str, str]]:
    """Return what to look for: the example's row with all its values, then by its name, then any rows."""
    keys = {key.removeprefix(EXTRA): key for key in template.locators if key != "url"}
    values = {keys[name]: value for name, value in template.example.items() if name in keys}
    texts = {key: str(value) for key, value in values.items() if isinstance(value, str) or key == "price"}
    return [texts, {"name": texts["name"]}, {}] if "name" in texts else [{}]


def _described(template: Template, expected: Mapping[str, str]) -> dict[str, CustomField]:
    return {key: CustomField.of(template.locators[key]) for key in expected if key.startswith(EXTRA)}


def _mends(
    page: Analysis, template: Template, fresh: Template, expected: Mapping[str, str], model: Ask
) -> dict[str, tuple[Note, Method]]:
    """A price that a person chose against the tile reader is not taken from the tile reader."""
    broken = [key for key in template.locators if _is_lost(page, template, key)]
    note = template.note("price")
    is_persons = "price" not in expected and (note is None or note.overrules)
    relearned = (key for key in broken if key in fresh.notes and not (key == "price" and is_persons))
    mends: dict[str, tuple[Note, Method]] = {key: (fresh.notes[key], "claims") for key in relearned}
    if custom := {
        key: template.locators[key] for key in broken if key not in mends and key.startswith(EXTRA)
    }:
        samples = row_samples(page, find_listing(page, template.kind, expected).rows, {})
        alone = replace(template, locators=custom, kind=ROW, rows=None, next=None)
        healing = heal_template(alone, list(samples.values()), model)
        for repair in healing.repairs:
            if own := for_rows(repair.key, healing.template.notes[repair.key], samples, page):
                mends[repair.key] = own, repair.method
    return mends


def _is_lost(page: Analysis, template: Template, key: str) -> bool:
    alone = replace(template, locators={key: template.locators[key]})
    return bool(read_rows(page, alone).drift)


def _next(page: Analysis, template: Template) -> Locator | None:
    """The last page has no such link, so the locator gives way only to one that does find a next page."""
    is_lost = template.next is not None and not hits(page, template.next)
    return (is_lost and next_locator(page)) or template.next


def _repairs(
    old: Template, after: Rows, faults: Mapping[str, str], mends: Mapping[str, tuple[Note, Method]]
) -> Iterator[Repair]:
    new = after.template
    if new.rows != old.rows:
        lost, found = Locator(css=old.rows), Locator(css=new.rows)
        yield Repair("rows", "claims", lost, found, "no rows", f"{len(after.rows)} rows")
    if new.next and old.next and new.next != old.next:
        yield Repair("next", "claims", old.next, new.next, "matches nothing", "the next page")
    for key, (note, method) in mends.items():
        was = faults.get(key, "matches nothing").removeprefix(f'"{describe(old.locators[key])}" ')
        value = next((row.value(key) for row in after.rows if key in row.choices), None)
        yield Repair(key, method, old.locators[key], note.locator, was, in_words(value)[:120])
