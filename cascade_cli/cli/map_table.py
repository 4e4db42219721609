"""A template on the screen: each field, its locator, and its values on the samples or in a listing's rows."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from cascade_cli.cli.console import counted, out, safe
from cascade_cli.core.claims import Locator
from cascade_cli.core.listing.rows import Rows, next_page
from cascade_cli.core.maps import Template, describe
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.audit.checks import values_of
from cascade_cli.learn.samples import Sample

MOST_VALUES = 6
MOST_ROWS = 3


def show_template(template: Template, samples: Sequence[Sample], column: str, marks: dict[str, Text]) -> None:
    """`marks` fills the column headed `column`. A key that has a mark and no locator gets a row too."""
    table = _table(column, f"Value on {counted(len(samples), 'page')}")
    for key in dict.fromkeys([*template.locators, *marks]):
        locator = template.locators.get(key)
        values = values_of(key, locator, samples) if locator else {}
        lines = [_shown(values.get(sample)) for sample in samples[:MOST_VALUES]]
        _add(
            table,
            key,
            locator,
            marks.get(key),
            lines[:1] if len({line.plain for line in lines}) == 1 else lines,
        )
    out.print(table)


def show_rows(host: str, page: Analysis, read: Rows, failed: Collection[str]) -> None:
    """`failed` has the keys to show in red, whether or not they have a locator."""
    template, rows, table = read.template, read.rows, _table("Found in", "First values")
    out.print(safe(f"{host}, template {template.name}", "bold"))
    _add(table, "rows", Locator(css=template.rows), safe(counted(len(rows), "row")), [])
    for key in dict.fromkeys([*template.locators, *failed]):
        if key != "rows":
            found = safe(sum(key in row.choices for row in rows), "red" if key in failed else "")
            values = (safe(in_words(row.value(key)), limit=60) for row in rows[:MOST_ROWS])
            _add(table, key, template.locators.get(key), found, values)
    if template.next:
        _add(table, "next", template.next, None, [safe(next_page(page, template) or "none")])
    out.print(table)


def _table(marks: str, values: str) -> Table:
    return Table(
        Column("Field", no_wrap=True),
        Column("Locator", overflow="fold", ratio=3),
        Column(marks, max_width=20),
        Column(values, ratio=3, no_wrap=True),
        box=box.SIMPLE_HEAD,
        expand=out.width <= 120,
        pad_edge=False,
    )


def _add(table: Table, key: str, locator: Locator | None, mark: Text | None, values: Iterable[Text]) -> None:
    where = safe(describe(locator), "cyan") if locator else safe("none", "red")
    table.add_row(safe(key.removeprefix(EXTRA), "bold"), where, mark, Text("\n").join(values))


def _shown(value: object) -> Text:
    if value is None:
        return safe("-", "dim")
    if isinstance(value, dict) and "amount" not in value:
        return safe(f"{counted(len(value), 'row')}: {', '.join(value)}", limit=60)
    return safe(in_words(value), limit=60)
