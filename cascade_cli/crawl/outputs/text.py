"""The formats with a row on each line. A file is only appended to, so a crash can tear only its end."""

import codecs
import csv
import gzip
import io
import json
import logging
import re
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from cascade_cli.core.errors import CascadeError
from cascade_cli.crawl.outputs.sink import COLUMNS, FIRST_COLUMNS, Cell, Row, flat, is_stream

log = logging.getLogger(__name__)

MAX_CELL = 32_000
"""A spreadsheet spills a cell of over 32,767 characters into the next row."""

# What a terminal obeys, or some reader takes for the end of a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


class TextFile(ABC):
    header = b""

    def __init__(self, path: Path | None, *, gzipped: bool = False) -> None:
        self.path = path
        self.gzipped = gzipped or (path is not None and path.suffix.lower() == ".gz")
        self._whole_bytes = 0
        self._file: BinaryIO = sys.stdout.buffer

    @abstractmethod
    def encode(self, row: Row) -> str:
        """The row as one line, with its ending."""

    @abstractmethod
    def decode(self, line: bytes) -> Row:
        """Raises ValueError for what `encode` did not write."""

    def without_header(self, data: bytes) -> bytes:
        return data

    def check(self) -> None:
        if self.path and not is_stream(self.path):
            self.path.open("ab").close()

    def written(self) -> Iterator[Row]:
        self._whole_bytes = 0
        if not self.path or is_stream(self.path):
            return
        with self.path.open("rb") as file:
            try:
                for end, data in _members(file) if self.gzipped else _whole_lines(file):
                    lines = self.without_header(data).splitlines()
                    yield from [self.decode(line) for line in lines if line]
                    self._whole_bytes = end
            except (ValueError, zlib.error):
                if file.read(1) or not self._whole_bytes:
                    problem = f"is not as a crawl left it, after byte {self._whole_bytes:,}"
                    raise CascadeError(f"{self.path} {problem}. Crawl without --resume.") from None

    def open(self, *, resume: bool) -> None:
        kept = self._whole_bytes if resume else 0
        if self.path:
            self._file = self.path.open("ab")
            if not is_stream(self.path):
                self._file.truncate(kept)
        if not kept and (self.header or self.gzipped):
            self._append(self.header)

    def write(self, rows: Sequence[Row]) -> None:
        self._append("".join(map(self.encode, rows)).encode())

    def note_rejects(self, rejects: Sequence[Row]) -> None:  # noqa: B027 (they have a file of their own)
        pass

    def close(self) -> None:
        if self._file is not sys.stdout.buffer:
            with suppress(OSError):  # it can only repeat the error of a write
                self._file.close()

    def _append(self, data: bytes) -> None:
        """Each batch is a gzip member of its own, so that the file is whole after every one."""
        try:
            self._file.write(gzip.compress(data, 6, mtime=0) if self.gzipped else data)
            self._file.flush()
        except OSError as error:
            error.filename = self.path
            raise


class JsonLines(TextFile):
    def encode(self, row: Row) -> str:
        return json_line(row)

    def decode(self, line: bytes) -> Row:
        match row := json.loads(line):
            case {"url": _, "line": int(), "status": str(), "reason": str()}:
                return dict(row)
            case {"url": _, "source": str(), "confidence": _, "_meta": {"line": int()} as meta}:
                return {**meta, **row}
        raise ValueError

    def keep_only(self, wanted: Callable[[Row], bool]) -> None:
        """Replace the file, in one step, by its wanted rows."""
        if not self.path or is_stream(self.path):
            return
        draft = self.path.with_name(f".new.{self.path.name}")
        with closing(JsonLines(draft)) as copy:
            copy.open(resume=False)
            for row in filter(wanted, self.written()):
                copy.write([row])
        self._whole_bytes = draft.replace(self.path).stat().st_size


class Csv(TextFile):
    """With a byte order mark, without which Excel does not read UTF-8. A resumed file keeps its columns."""

    header = codecs.BOM_UTF8 + ",".join(COLUMNS).encode() + b"\r\n"
    _first_header = codecs.BOM_UTF8 + ",".join(FIRST_COLUMNS).encode() + b"\r\n"
    _columns: Sequence[str] = COLUMNS

    def without_header(self, data: bytes) -> bytes:
        if data.startswith(self._first_header):
            self._columns = FIRST_COLUMNS
        return data.removeprefix(self._first_header).removeprefix(self.header)

    def open(self, *, resume: bool) -> None:
        if not resume:
            self._columns = COLUMNS
        if lacking := ", ".join(COLUMNS[len(self._columns) :]):
            log.warning("%s was begun by an earlier release, so it goes on without %s.", self.path, lacking)
        super().open(resume=resume)

    def encode(self, row: Row) -> str:
        return csv_line(flat(row, self._columns))

    def decode(self, line: bytes) -> Row:
        row = dict(zip(self._columns, next(csv.reader([line.decode()])), strict=True))
        return {name: unguarded(cell) or None for name, cell in row.items()} | {"line": int(row["line"])}


def json_line(row: Row) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(row, ensure_ascii=False)) + "\n"


def csv_line(cells: Sequence[Cell]) -> str:
    """One row on one line, with no cell that a spreadsheet would run."""
    texts = iter(csv_cells([cell for cell in cells if isinstance(cell, str)]))
    written = (
        next(texts) if isinstance(cell, str) else "" if cell is None else str(cell).lower() for cell in cells
    )
    return ",".join(written) + "\r\n"


def csv_cells(texts: list[str]) -> list[str]:
    """Return texts as cells. A leading apostrophe keeps a spreadsheet from running one as a formula.

    Each step is taken only if some text needs it, which on a long column is several times as fast as `csv.writer`.
    """
    whole = "".join(texts)
    if len(whole) > MAX_CELL or not whole.isprintable():
        texts = [(text if text.isprintable() else _UNSAFE.sub(" ", text))[:MAX_CELL] for text in texts]
    if not "".join([text[:1] for text in texts]).isalnum():
        texts = [f"'{text}" if text and _FORMULA.match(text) else text for text in texts]
    if "," in whole or '"' in whole:
        texts = [
            '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text for text in texts
        ]
    return texts


def unguarded(cell: str) -> str:
    """A cell of `csv_line` as it was given."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def _whole_lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each finished line, after the offset of its end."""
    return ((file.tell(), line) for line in file if line.endswith(b"\n"))


def _members(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each finished gzip member's content, after the offset of its end."""
    inflater, content = zlib.decompressobj(wbits=31), bytearray()
    while block := file.read(1 << 14):
        content += inflater.decompress(block)
        if inflater.eof:
            yield file.seek(-len(inflater.unused_data), io.SEEK_CUR), bytes(content)
            inflater, content = zlib.decompressobj(wbits=31), bytearray()
