"""A flat table as CSV, XLSX or Parquet, each written in flat memory."""

import codecs
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from cascade_cli.core.errors import CascadeError
from cascade_cli.crawl.outputs.sink import Row
from cascade_cli.crawl.outputs.text import MAX_CELL, csv_line
from cascade_cli.reports.export.table import Column, FlatTable, flat_table
from cascade_cli.reports.feeds import Feed

EXCEL_ROWS = 1_048_575
"""Below the header."""
EXCEL_COLUMNS = 16_384
WIDEST_COLUMN = 45
GROUP_CHARACTERS = 8 << 20
"""The most text of one Parquet row group, were every value its column's longest."""
MONEY_PLACES = 4
"""Of Parquet's prices, unless one has more; so that each day's file has the same types."""


def export(feed: Feed, out: Path, *, by_variant: bool) -> int:
    """The number of rows written. `out` is replaced in one step, and only by a whole file."""
    if str(out) == "-":
        with flat_table(feed.rows(), str(feed.path), by_variant=by_variant, most=None) as table:
            sys.stdout.buffer.writelines(_csv_lines(table))
            return table.size
    if not (format_ := _FORMATS.get(out.suffix.lower())):
        raise CascadeError(f"Cannot export to {out}: its name must end in {', '.join(_FORMATS)}.")
    if format_.write is _parquet and not find_spec("pyarrow"):
        raise CascadeError("Parquet needs pyarrow. Install it with: pip install 'cascade-cli[parquet]'")
    with flat_table(feed.rows(), str(feed.path), by_variant=by_variant, most=format_.most_rows) as table:
        if format_.most_rows and (table.size > format_.most_rows or len(table.columns()) > EXCEL_COLUMNS):
            raise CascadeError(
                f"{feed.path} does not fit in Excel, whose limit is {EXCEL_ROWS + 1:,} rows of "
                f"{EXCEL_COLUMNS:,} columns. Export it to .csv or .parquet."
            )
        target = out.resolve()
        with tempfile.TemporaryDirectory(prefix=".export.", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            try:
                format_.write(table, draft)
                draft.replace(target)
            except OSError as error:
                raise CascadeError(f"Cannot write {out}: {error.strerror or error}.") from None
        return table.size


def _csv_lines(table: FlatTable) -> Iterator[bytes]:
    yield csv_line(column.name for column in table.columns().values()).encode()
    yield from (csv_line(row).encode() for row in table.rows())


def _csv(table: FlatTable, path: Path) -> None:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        file.writelines(_csv_lines(table))


def _xlsx(table: FlatTable, path: Path) -> None:
    """Text is always written as a string, which no spreadsheet runs or takes for a number."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    columns = list(table.columns().values())
    book = Workbook(path, {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True})
    sheet = book.add_worksheet("Products")
    header = book.add_format({"bold": True, "bg_color": "#E8ECF1", "bottom": 1})
    for at, column in enumerate(columns):
        width = max(min(column.width + 2, WIDEST_COLUMN), len(column.name) + 4)  # the filter has a button
        sheet.set_column(at, at, width, book.add_format(_style(column)))
        sheet.write_string(0, at, column.name, header)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.size, len(columns) - 1)
    for number, row in enumerate(table.rows(), 1):
        for at, value in enumerate(row):
            if isinstance(value, str):
                sheet.write_string(number, at, value[:MAX_CELL])
            elif value is not None:
                (sheet.write_boolean if isinstance(value, bool) else sheet.write_number)(number, at, value)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _style(column: Column) -> dict[str, object]:
    if column.kind == "text":
        return {"num_format": "@"}
    shown = "0.00" + "#" * (column.places - 2) if column.kind == "money" else "General"
    return {"num_format": shown, "align": "right", "indent": 1}


def _parquet(table: FlatTable, path: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    columns = list(table.columns().values())
    types: Row = {
        "text": pyarrow.string(),
        "money": pyarrow.decimal128(38, min(max(MONEY_PLACES, *(column.places for column in columns)), 20)),
        "whole": pyarrow.int64(),
        "real": pyarrow.float64(),
        "truth": pyarrow.bool_(),
    }
    schema = pyarrow.schema([(column.name, types[column.kind]) for column in columns])
    size = max(GROUP_CHARACTERS // sum(column.width + 16 for column in columns), 1000)
    rows = table.rows()
    with ParquetWriter(path, schema, compression="zstd") as writer:
        while group := list(islice(rows, size)):
            values: list[Any] = list(zip(*group, strict=True))
            try:
                writer.write_batch(pyarrow.record_batch(values, schema=schema))
            except (pyarrow.ArrowInvalid, OverflowError) as error:
                raise CascadeError(f"A number does not fit in Parquet: {error}. Export to .csv.") from None


@dataclass(frozen=True, slots=True)
class _Format:
    write: Callable[[FlatTable, Path], None]
    most_rows: int | None = None


_FORMATS = {".csv": _Format(_csv), ".xlsx": _Format(_xlsx, EXCEL_ROWS), ".parquet": _Format(_parquet)}
