"""A flat table as CSV, XLSX or Parquet, each written in flat memory."""

import codecs
import logging
import os
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from cascade_cli.core.errors import CascadeError
from cascade_cli.crawl.outputs.sink import Row
from cascade_cli.crawl.outputs.text import csv_cells, csv_line
from cascade_cli.reports.export.table import FlatTable, flat_table
from cascade_cli.reports.export.workbook import write_workbook
from cascade_cli.reports.feeds import Feed

log = logging.getLogger(__name__)

EXCEL_ROWS = 1_048_575
"""Below the header."""
EXCEL_COLUMNS = 16_384
GROUP_BYTES = 8 << 20
"""Of one row group of Parquet."""
MONEY_PLACES = 4
"""Of Parquet's prices, unless one has more; so that each day's file has the same types."""


def export(feed: Feed, out: Path, *, by_variant: bool) -> int:
    """Return the number of rows written. `out` is replaced in one step, and only by a whole file."""
    write = _FORMATS.get(out.suffix.lower())
    if not write and str(out) != "-":
        raise CascadeError(f"Cannot export to {out}: its name must end in {', '.join(_FORMATS)}.")
    if write is _parquet and not find_spec("pyarrow"):
        raise CascadeError("Parquet needs the parquet extra: pip install '.[parquet]' in cascade's folder.")
    most = EXCEL_ROWS if write is write_workbook else None
    too_large = CascadeError(
        f"{feed.path} does not fit in Excel, whose limit is {EXCEL_ROWS + 1:,} rows of "
        f"{EXCEL_COLUMNS:,} columns. Export it to .csv or .parquet."
    )
    if most and feed.has_more_rows(most):
        raise too_large
    with flat_table(feed, by_variant=by_variant, most=most) as table:
        if most and (table.size > most or len(table.columns()) > EXCEL_COLUMNS):
            raise too_large
        if write:
            _replace(out, lambda draft: write(table, draft))
        else:
            sys.stdout.buffer.writelines(_csv_blocks(table))
    if feed.is_partial:
        advice = "If it was interrupted, finish it with --resume and export again"
        log.warning(
            "The run that wrote %s has not come to its end, so products may be missing. %s.",
            feed.path,
            advice,
        )
    return table.size


def draft_of(out: Path) -> Path:
    """Return the hidden file that becomes `out` once it is whole."""
    return out.resolve().with_name(f".export.{os.getpid()}")


def _replace(out: Path, write: Callable[[Path], None]) -> None:
    try:
        write(draft_of(out))
        draft_of(out).replace(out.resolve())
    except OSError as error:
        error.filename = out
        raise
    finally:
        draft_of(out).unlink(missing_ok=True)


def _csv_blocks(table: FlatTable) -> Iterator[bytes]:
    columns = table.columns().values()
    yield csv_line([column.name for column in columns]).encode()
    for batch in table.batches():
        cells = [
            csv_cells(texts) if column.kind == "text" and column.width else texts
            for column, texts in zip(columns, batch, strict=True)
        ]
        yield b"\r\n".join([*map(str.encode, map(",".join, zip(*cells, strict=True))), b""])


def _csv(table: FlatTable, path: Path) -> None:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        file.writelines(_csv_blocks(table))


def _parquet(table: FlatTable, path: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    columns = table.columns().values()
    types: Row = {
        "text": pyarrow.string(),
        "money": pyarrow.decimal128(38, min(max(MONEY_PLACES, *(column.places for column in columns)), 20)),
        "whole": pyarrow.int64(),
        "real": pyarrow.float64(),
        "truth": pyarrow.bool_(),
    }
    schema = pyarrow.schema([(column.name, types[column.kind]) for column in columns])
    with ParquetWriter(path, schema, compression="zstd") as writer:
        group, size = [], 0
        for batch in table.batches():
            texts = [pyarrow.array([cell or None for cell in cells], pyarrow.string()) for cells in batch]
            try:
                group.append(pyarrow.record_batch(texts, names=schema.names).cast(schema))
            except pyarrow.ArrowInvalid as error:
                raise CascadeError(f"A number does not fit in Parquet: {error}. Export to .csv.") from None
            if (size := size + group[-1].nbytes) > GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_batches(group))
                group, size = [], 0
        writer.write_table(pyarrow.Table.from_batches(group, schema))


_FORMATS = {".csv": _csv, ".xlsx": write_workbook, ".parquet": _parquet}
