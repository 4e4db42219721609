"""The lines of the files that are read back: labels and feeds, streamed."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from cascade_cli.core.bom import lines_in
from cascade_cli.core.errors import CascadeError

Rows = Iterator[tuple[int, dict[str, Any]]]
"""Each row, after the number of its line."""


def text_lines(path: Path) -> Iterator[str]:
    try:
        with open(0, "rb", closefd=False) if str(path) == "-" else path.open("rb") as file:
            yield from lines_in(file)
    except UnicodeDecodeError:
        raise CascadeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise CascadeError(f"{path} is not a whole gzip file. Write or copy it again.") from None


def json_objects(path: Path, lines: Iterable[str], advice: str) -> Rows:
    """Each line's number and object. Blank lines and `#` comments are skipped, as in a list."""
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if not text or text.startswith("#"):
            continue
        try:
            found = orjson.loads(text)
        except orjson.JSONDecodeError:
            found = None
        if not isinstance(found, dict):
            raise CascadeError(f"{path}, line {number}: not a whole JSON object. {advice}")
        yield number, found
