"""Where records go. To add a format, write a `Sink` and give it a row in `FORMATS`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cascade_cli.core.errors import CascadeError
from cascade_cli.crawl.outputs.database import Database
from cascade_cli.crawl.outputs.sink import Sink, unzipped
from cascade_cli.crawl.outputs.sink import rejects_beside as rejects_beside
from cascade_cli.crawl.outputs.text import Csv, JsonLines

FORMATS: dict[str, tuple[Callable[[Path | None], Sink], tuple[str, ...]]] = {
    "jsonl": (JsonLines, (".jsonl", ".ndjson", ".json", ".txt", ".out", "")),
    "jsonl.gz": (partial(JsonLines, gzipped=True), ()),
    "csv": (Csv, (".csv",)),
    "sqlite": (Database, (".sqlite", ".sqlite3", ".db")),
}
"""Each format's sink and file extensions. A text format is gzipped if its file's name ends in `.gz`."""


def sink_for(out: Path | None, named: str | None) -> Sink:
    """The sink of the format that is named, else of the file's extension. No file means standard output."""
    suffix = unzipped(out).suffix.lower() if out else ""
    name = named or next((name for name, (_, suffixes) in FORMATS.items() if suffix in suffixes), None)
    if name not in FORMATS:
        problem = f"--format {named}: no such format" if named else f"{out}: no format goes by {suffix}"
        raise CascadeError(f"{problem}. Give --format one of {', '.join(FORMATS)}.")
    return FORMATS[name][0](out)
