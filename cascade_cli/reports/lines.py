"""The text of the files that are read back: labels and feeds, streamed."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any, TextIO, cast

import orjson

from cascade_cli.core.bom import lines_in
from cascade_cli.core.errors import CascadeError
from cascade_cli.crawl.outputs.sink import Row, as_cell

Rows = Iterator[tuple[int, Row]]
"""Each row, after the number of its line."""

BUFFER_BYTES = 1 << 16
SQLITE = b"SQLite format 3\0"
_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "a spreadsheet or a zip archive",
    (b"PAR1",): "a Parquet file",
    (SQLITE,): "a database, which is read only as a crawl's output and by its file's name",
}


@contextmanager
def open_text(path: Path, advice: str) -> Iterator[TextIO]:
    """Yield the file, or standard input for `-`. `advice` is for one that is no text at all."""
    try:
        source = 0 if str(path) == "-" else path
        with cast(BufferedReader, open(source, "rb", BUFFER_BYTES, closefd=source != 0)) as file:
            for signatures, kind in _NOT_TEXT.items():
                if file.peek(len(SQLITE)).startswith(signatures):
                    raise CascadeError(f"{path} is {kind}. {advice}")
            yield lines_in(file)
    except UnicodeDecodeError:
        raise CascadeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise CascadeError(f"{path} is not a whole gzip file. Write or copy it again.") from None


def json_objects(path: Path, lines: Iterable[str], advice: str, first: int = 1) -> Rows:
    """Yield each line's number and object. Blank lines and `#` comments are skipped, as in a list."""
    for number, line in enumerate(lines, first):
        text = line.strip()
        if not text or text.startswith("#"):
            continue
        if not isinstance(found := json_in(text), dict):
            step = "If it is a JSON array, convert it with: jq -c '.[]'" if text[0] == "[" else advice
            raise CascadeError(f"{path}, line {number}: not a whole JSON object. {step}")
        yield number, found


def json_in(text: str) -> Any:
    """Return the value, or None if the text is not JSON. Half a character becomes a question mark."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        try:
            return orjson.loads(str(as_cell(json.loads(text))))
        except (ValueError, RecursionError):
            return None
