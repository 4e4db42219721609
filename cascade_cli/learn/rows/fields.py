"""The custom fields of a listing's rows. Each row is a small page, from which they are learned as a page's are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cascade_cli.core.errors import Refused
from cascade_cli.core.listing.rows import Row, read_in_row
from cascade_cli.core.maps import Note
from cascade_cli.core.maps.kinds import A_NAME, is_by_position, kinds_at
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.shaping import as_shown
from cascade_cli.learn.rows.locators import draft_text
from cascade_cli.learn.rows.repeats import shape_of
from cascade_cli.learn.rows.small_pages import in_row, small_page
from cascade_cli.learn.samples import Sample
from cascade_cli.learn.templates import LearnOptions, learn_templates

MOST_SAMPLES = 12
ROW = "row"
"""The kind of a row's small page. The readers of products have no say on it."""
_NEXT_ELEMENT = re.compile(r"^\+ \S+ ")
_RANK = re.compile(r":nth-of-type\(\d+\)$")


def draft_fields(
    page: Analysis,
    rows: Sequence[Row],
    expected: Mapping[str, str],
    options: LearnOptions,
    settled: Mapping[str, Note],
) -> tuple[dict[str, Note], dict[str, str]]:
    """Return the `settled` notes with those of the other fields, and why some have none.

    A position says what a field is only among rows with the same parts as the first. So those are learned from
    first, and all the rows only for the fields that they do not show.
    """
    custom, expected, first = dict(options.custom), dict(expected), row_samples(page, rows[:1], {})[rows[0]]
    for key in (key for key in expected if key not in settled and expected[key]):
        if key in custom and custom[key].type:
            custom[key], expected[key] = as_shown(key, custom[key], expected[key], first.page)
        if not first.example_of(key, expected[key]).claims:
            raise Refused(not_shown(key, expected[key]))
    shape = shape_of(page, rows[0])
    twins = [row for row in rows if shape_of(page, row) == shape]
    are_all = len(twins) == len(rows)
    asking = replace(options, custom=custom, model=options.model if are_all else lambda: None)
    notes, failed = _learned(page, twins, expected, asking)
    for key in expected.keys() - settled.keys():
        if better := _by_its_element(
            page, twins, key, expected[key], custom.get(key, CustomField()), notes.get(key)
        ):
            notes[key] = better
    notes = {key: note if are_all else _for_shorter_rows(note) for key, note in notes.items()} | dict(settled)
    if not are_all and (left := {key: custom[key] for key in failed.keys() - notes.keys() if key in custom}):
        known = {key: text for key, text in expected.items() if key == "name" or key in left}
        further, failed = _learned(page, rows, known, replace(options, custom=left))
        notes = {key: note for key, note in further.items() if note.kinds in ((), A_NAME)} | notes
    wanted = dict.fromkeys([*expected, *custom])
    ordered = {key: notes[key] for key in (*settled, *wanted) if key in notes}
    return ordered, {
        key: failed.get(key, "no locator reads it in every row") for key in wanted if key not in notes
    }


def row_samples(page: Analysis, rows: Sequence[Row], expected: Mapping[str, str]) -> dict[Row, Sample]:
    """Return small pages of the first row, which has the expected values, and of others from all over the listing."""
    chosen = rows[:: -(-len(rows) // MOST_SAMPLES)]
    return {
        row: Sample(small_page(page, row, at + 1), {} if at else expected, frozenset({"name"}), ROW)
        for at, row in enumerate(chosen)
    }


def for_rows(key: str, note: Note, samples: Mapping[Row, Sample], page: Analysis) -> Note | None:
    """Return a small page's note with its locator written for the rows, if that reads the same there."""
    wanted = {
        row: claim.value for row, sample in samples.items() if (claim := sample.read(key, note.locator).claim)
    }
    is_one_rows = len(wanted) == 1 < len(samples) and bool(note.locator.xpath)
    for locator in in_row(next(iter(wanted)), note.locator) if wanted and not is_one_rows else ():
        read = {row: claim.value for row in samples if (claim := read_in_row(page, row, key, locator).claim)}
        is_column = bool(read and locator.label) and all(
            wanted.get(row) == value for row, value in read.items()
        )
        if read == wanted or is_column:  # on its small page, an empty cell is followed by the next heading
            return replace(note, locator=locator)
    return None


def not_shown(key: str, text: str) -> str:
    return (
        f"--expect {key.removeprefix(EXTRA)}={text}: the first row does not show it. Copy it from that row."
    )


def _learned(
    page: Analysis, rows: Sequence[Row], expected: Mapping[str, str], options: LearnOptions
) -> tuple[dict[str, Note], dict[str, str]]:
    samples = row_samples(page, rows, expected)
    learned = learn_templates(list(samples.values()), options)[0]
    written = {key: for_rows(key, note, samples, page) for key, note in learned.template.notes.items()}
    failed = {key: findings[0].words for key, findings in learned.failed.items() if findings}
    failed |= {key: "no locator reads it within the row" for key, note in written.items() if not note}
    return {key: note for key, note in written.items() if note}, failed


def _by_its_element(
    page: Analysis, twins: Sequence[Row], key: str, text: str, asked: CustomField, drafted: Note | None
) -> Note | None:
    """Return a note on the element whose whole text is the example, if the draft has none or an unasked list."""
    if asked.is_list or asked.keys or (drafted and not drafted.locator.all):
        return None
    if (locator := draft_text(page, key, twins, {twins[0]: text})) is None:
        return None
    locator = asked.on(locator)
    is_positional = is_by_position(replace(locator, css=_NEXT_ELEMENT.sub("", locator.css or "")))
    read = [read_in_row(page, row, key, locator) for row in twins]
    if drafted and (is_positional or any(each.drift and each.drift.kind == "several" for each in read)):
        return None
    kinds = {kinds_at(page.view.runs, each.claim) for each in read if each.claim and is_positional}
    note = drafted or Note(locator=locator, chosen_by="expect")
    return replace(note, locator=locator, kinds=tuple(sorted(kinds))) if read[0].claim else None


def _for_shorter_rows(note: Note) -> Note:
    """Return a note on a position that also holds where the row's one amount, date or number is missing."""
    lines, css = [line.split() for line in note.kinds if "[" in line], note.locator.css or ""
    is_last = bool(lines and _RANK.search(css)) and all(len(line) > 1 and "[" in line[-1] for line in lines)

    def shorter(line: list[str]) -> Iterator[str]:
        own = next(at for at, kind in enumerate(line) if "[" in kind)
        for at, kind in enumerate(line):
            is_telling = kind != "words" and at != own and " ".join(line).count(kind) == 1
            if is_telling and (is_last or at > own):
                yield " ".join(line[:at] + line[at + 1 :])

    kinds = {*note.kinds, *(each for line in lines for each in shorter(line))}
    locator = replace(note.locator, css=_RANK.sub(":last-of-type", css)) if is_last else note.locator
    return replace(note, locator=locator, kinds=tuple(sorted(kinds)))
