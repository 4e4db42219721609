"""Scans of markup by frostwork, which runs CSS selectors in one pass and builds no tree."""

from collections.abc import Iterable

import frostwork

_EDGE = 80


def can_scan(selectors: Iterable[str]) -> bool:
    """Return whether a scan can run these selectors."""
    return frostwork.check(list(filter(None, selectors)), syntax="css").ok


def scanner(**columns: str) -> frostwork.Page:
    """Return a scanner for all matches of these selectors. One that is empty matches nothing."""
    found = frostwork.Page()
    for name, css in columns.items():
        found.field_all(name, css or "nothing", syntax="css")
    return found


def offset_of(markup: str, source: bytes, start: int = 0) -> int | None:
    """Return where an element that a scan gave starts in the source.

    A scan gives no offsets, and writes CR LF as LF.
    """
    opening = markup[:_EDGE].partition("\n")[0].encode()
    closing = markup[-_EDGE:].rpartition("\n")[2].encode()
    length = len(markup) if markup.isascii() else len(markup.encode())
    while (start := source.find(opening, start)) >= 0:
        counted, stop = start, start + length
        while source.find(b"\r", counted, stop) >= 0:
            counted, stop = stop, stop + source.count(b"\r", counted, stop)
        if source.endswith(closing, start, stop):
            return start
        start += 1
    return None
