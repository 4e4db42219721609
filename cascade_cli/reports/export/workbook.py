"""A flat table as an Excel workbook.

XlsxWriter makes the workbook with its header and styles. The rows are then put into its sheet as ready-made XML,
since a call for each cell takes four times as long.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from cascade_cli.crawl.outputs.text import MAX_CELL
from cascade_cli.reports.export.table import Column, FlatTable

WIDEST_COLUMN = 45

_SHEET = "xl/worksheets/sheet1.xml"
_MODEL_ROW = re.compile(r'<row r="2".*?</row>')
_MODEL_CELL = re.compile(r'<c r="([A-Z]+)2" s="(\d+)"')
_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
"""What the format writes as `_xHHHH_`: ECMA-376, part 1, 22.9.2.19."""
_CONTROLS = bytes({*range(32)} - {*b"\t\n"})
"""For a quick look at a column's UTF-8 before that slow search. U+FFFE and U+FFFF start with EF BF."""


def write_workbook(table: FlatTable, path: Path) -> None:
    columns = list(table.columns().values())
    with _empty(columns, table.size) as empty, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name in empty.namelist():
            if name != _SHEET:
                book.writestr(name, empty.read(name))
        xml = empty.read(_SHEET).decode()
        above, below = _MODEL_ROW.split(xml)
        most_bytes = table.size * sum(100 + 7 * column.width for column in columns if column.width)
        with book.open(_SHEET, "w", force_zip64=most_bytes > 1 << 30) as sheet:
            sheet.write(re.sub(r'(<dimension ref="A1:[A-Z]+)2', rf"\g<1>{table.size + 1}", above).encode())
            sheet.writelines(_rows(table, columns, _MODEL_CELL.findall(xml)))
            sheet.write(below.encode())


def _empty(columns: list[Column], size: int) -> ZipFile:
    """Return the workbook with its header, over one blank row that shows each column's letter and style."""
    from xlsxwriter import Workbook

    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Products")
        header = book.add_format({"bold": True, "bg_color": "#E8ECF1", "bottom": 1})
        for at, column in enumerate(columns):
            width = max(min(column.width + 2, WIDEST_COLUMN), len(column.name) + 4)  # the filter has a button
            sheet.set_column(at, at, width, style := book.add_format(_style(column)))
            sheet.write_string(0, at, column.name, header)
            sheet.write_blank(1, at, None, style)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, size, len(columns) - 1)
    return ZipFile(file)


def _style(column: Column) -> dict[str, object]:
    if column.kind == "text":
        return {"num_format": "@"}
    shown = "0.00" + "#" * (column.places - 2) if column.kind == "money" else "General"
    return {"num_format": shown, "align": "right", "indent": 1}


def _rows(table: FlatTable, columns: list[Column], models: list[tuple[str, str]]) -> Iterator[bytes]:
    first = 2
    for batch in table.batches():
        numbers = list(map(str, range(first, first := first + len(batch[0]))))
        parts = [[f'<row r="{number}">' for number in numbers]]
        for column, (letter, style), cells in zip(columns, models, batch, strict=True):
            if any(cells):
                opening, values, closing = _contents(column, cells)
                start, middle = f'<c r="{letter}', f'" s="{style}"{opening}'
                rows = zip(numbers, values, strict=True)
                parts.append([value and f"{start}{number}{middle}{value}{closing}" for number, value in rows])
        yield b"</row>".join([*map(str.encode, map("".join, zip(*parts, strict=True))), b""])


def _contents(column: Column, cells: list[str]) -> tuple[str, list[str], str]:
    """Return the values between their tags. Text is a string, which no spreadsheet runs or takes for a number."""
    if column.kind == "truth":
        return ' t="b"><v>', [cell and str(int(cell == "true")) for cell in cells], "</v></c>"
    if column.kind != "text":
        return "><v>", cells, "</v></c>"
    if column.width > MAX_CELL:
        cells = [cell[:MAX_CELL] for cell in cells]
    data = "".join(cells).encode()
    if b"_x" in data or b"\xef\xbf" in data or len(data.translate(None, _CONTROLS)) < len(data):
        cells = [_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", cell) for cell in cells]
    text = "\0".join(cells).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    space = ' xml:space="preserve"' if any(cell.strip() is not cell for cell in cells) else ""
    return f' t="inlineStr"><is><t{space}>', text.split("\0"), "</t></is></c>"
