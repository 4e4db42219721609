"""A person's answers to `review`: as they type them, as a spreadsheet saves them, and as labels for `eval`."""

import gzip
import logging
import os
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.maps import CONTAINERS
from cascade_cli.core.maps.schema import KEYS
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA, Outcome, Reject, record_in
from cascade_cli.crawl.inputs import read_table
from cascade_cli.crawl.outputs.sink import Row
from cascade_cli.crawl.outputs.text import json_line, unguarded
from cascade_cli.crawl.tables import folded
from cascade_cli.engine.review import Answer, value_in

log = logging.getLogger(__name__)

SKIP = Answer()

_FIELDS = tuple(key for key in KEYS if key not in (*CONTAINERS, "specs"))
_DISMISSAL = re.compile(r"(?:(no price)|not (?:a )?product)(,? here)?\.?")
_CUSTOM = re.compile(r"extra\.\w[\w-]{0,63}")


def in_words(text: str) -> Answer | None:
    """The answer, if the text is one of the phrases and not a value."""
    if said := _DISMISSAL.fullmatch(folded(text)):
        return Answer(dismissal="no_price" if said[1] else "not_product", alike=not said[2])
    return SKIP if folded(text) in ("skip", "") else None


def key_of(name: str, custom: Collection[str]) -> str | None:
    """The template's key for a field as a person names it. `custom` has the keys of the maps' custom fields."""
    known = {folded(key.removeprefix(EXTRA)): key for key in (*_FIELDS, *custom)}
    return known.get(folded(name)) or (name if _CUSTOM.fullmatch(name) else None)


def answer_rows(source: str) -> dict[str, dict[str, str]]:
    """The filled cells of each page's row, by column."""
    rows: dict[str, dict[str, str]] = {}
    for entry in read_table(source):
        cells = {name: unguarded(cell) for name, cell in entry.input.items() if in_words(cell) != SKIP}
        given = entry.url if isinstance(entry, Reject) else entry.given
        if cells and not given:
            raise CascadeError(f"{source}, line {entry.line}: the row has an answer and no URL.")
        if cells and given and rows.setdefault(given, cells) != cells:
            raise CascadeError(f"{source}, line {entry.line}: {given} has two different answers. Keep one.")
    return rows


def answers_in(rows: dict[str, dict[str, str]], custom: Collection[str], source: str) -> dict[str, Answer]:
    """Each page's answer. A column that is no field is a note of the user's, and is passed over aloud."""
    keys = {name: key_of(name, custom) for cells in rows.values() for name in cells}
    for name in (name for name, key in keys.items() if key is None):
        close = get_close_matches(folded(name), _FIELDS, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"For a new custom field, call it {EXTRA}NAME."
        if not any(keys.values()):
            raise CascadeError(f"{source}: the column {name} is no field, such as price. {hint}")
        log.warning("%s: the column %s is no field, so it is not read. %s", source, name, hint)
    answers = {}
    for url, cells in rows.items():
        said = {key: cell for name, cell in cells.items() if (key := keys[name])}
        phrase = next(filter(None, map(in_words, said.values())), SKIP)
        values = {key: cell for key, cell in said.items() if not in_words(cell)}
        answers[url] = Answer(
            {} if phrase.dismissal == "not_product" else values, phrase.dismissal, phrase.alike
        )
    return {url: answer for url, answer in answers.items() if answer != SKIP}


def add_label(truth: Path, page: Analysis, file: str | None, answer: Answer, outcome: Outcome) -> None:
    """Append the answer to a truth.jsonl. A fetched page is saved beside it, since its price will change."""
    if file is None:
        saved = truth.parent / "pages" / f"{page.host}-{xxh3_64_hexdigest(page.document.body)}.html.gz"
        saved.parent.mkdir(exist_ok=True)
        saved.write_bytes(gzip.compress(page.document.body, mtime=0))
        file = str(saved)
    label = {"url": page.url, "file": Path(os.path.relpath(file, truth.parent)).as_posix()}
    line = json_line(label | dict(_labels(answer, outcome))).encode()
    with truth.open("a+b") as labels:
        labels.seek(0)
        earlier = labels.read()
        if line not in earlier:
            labels.write(line if earlier.endswith(b"\n") or not earlier else b"\n" + line)


def _labels(answer: Answer, outcome: Outcome) -> Iterator[tuple[str, str | Row]]:
    record = record_in(outcome)
    yield "kind", record.kind if record else "not_product"
    if record:
        values = {key.removeprefix(EXTRA): value_in(record, key) for key in answer.values}
        labels = {name: value if isinstance(value, list) else [str(value)] for name, value in values.items()}
        yield "truth", labels | ({"price": []} if answer.dismissal else {})
