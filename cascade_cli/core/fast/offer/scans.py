"""Scans of markup by frostwork, which runs CSS selectors in one pass and builds no tree."""

from collections.abc import Iterable

import frostwork

_OPENING = 80


def can_scan(selectors: Iterable[str]) -> bool:
    """Return whether a scan can run these selectors."""
    return frostwork.check(list(filter(None, selectors)), syntax="css").ok


def scanner(**columns: str) -> frostwork.Page:
    """Return a scanner for all matches of these selectors. One that is empty matches nothing."""
    found = frostwork.Page()
    for name, css in columns.items():
        found.field_all(name, css or "nothing", syntax="css")
    return found


def as_scanned(source: bytes) -> bytes:
    """Return markup with its line ends as a scan writes them, so that what the scan gives can be found in it."""
    return source.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in source else source


def offset_of(markup: str, source: bytes, start: int = 0) -> int | None:
    """Return where an element that a scan gave starts in the source. A scan gives no offsets."""
    wanted = markup.encode()
    while (start := source.find(wanted[:_OPENING], start)) >= 0:  # far faster than a search for all of it
        if source.startswith(wanted, start):
            return start
        start += 1
    return None
