"""A template on the screen: each field, its locator, who chose it and its value on each sample."""

from collections.abc import Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from cascade_cli.cli.console import counted, out, safe
from cascade_cli.core.maps import Template, describe
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.record import EXTRA
from cascade_cli.learn.audit.checks import audit_locator
from cascade_cli.learn.samples import Sample

MOST_VALUES = 6


def show_template(template: Template, samples: Sequence[Sample], column: str, marks: dict[str, Text]) -> None:
    """`marks` fills the column headed `column`. A key that has a mark and no locator gets a row too."""
    table = Table(
        Column("Field", no_wrap=True),
        Column("Locator", overflow="fold", ratio=3),
        Column(column, max_width=20),
        Column(f"Value on {counted(len(samples), 'page')}", ratio=3, no_wrap=True),
        box=box.SIMPLE_HEAD,
        expand=out.width <= 120,
        pad_edge=False,
    )
    for key in dict.fromkeys([*template.locators, *marks]):
        locator = template.locators.get(key)
        values = audit_locator(key, locator, samples, {}).values if locator else {}
        lines = [_shown(values.get(sample)) for sample in samples[:MOST_VALUES]]
        lines = lines[:1] if len({line.plain for line in lines}) == 1 else lines
        where = safe(describe(locator), "cyan") if locator else safe("none", "red")
        table.add_row(safe(key.removeprefix(EXTRA), "bold"), where, marks.get(key), Text("\n").join(lines))
    out.print(table)


def _shown(value: object) -> Text:
    if value is None:
        return safe("-", "dim")
    if isinstance(value, dict) and "amount" not in value:
        return safe(f"{counted(len(value), 'row')}: {', '.join(value)}", limit=60)
    return safe(in_words(value), limit=60)
