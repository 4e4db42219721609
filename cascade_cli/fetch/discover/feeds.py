"""A Google Merchant feed, as RSS, Atom or tab-separated text, gzipped or not."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby, islice, tee
from pathlib import Path

import orjson

from cascade_cli.core.platforms.catalogue import ApiProduct
from cascade_cli.core.platforms.merchant import Item, attribute_name, group_of, link_of, product_of
from cascade_cli.fetch.discover.ledger import Groups
from cascade_cli.fetch.discover.sitemaps import Entries, root_of, text_of_file
from cascade_cli.fetch.messages import Failure

MAX_BYTES = 256 << 20
"""Uncompressed."""
MOST_TITLE_LINES = 20
_HEAD = 1 << 16
_MERCHANT_PRICE = re.compile(r"base\.google\.com/|<g:price")


class Feed:
    def __init__(self, text: str, address: str, fetched_at: str | None) -> None:
        self._text, self.address, self.fetched_at = text, address, fetched_at
        self.faults: list[str] = []
        """Why products may be missing, once all have been read."""

    def products(self) -> Iterator[ApiProduct]:
        """Yield a product for each item, or for each group of items that are variants on one page."""
        groups, unlinked = Groups(), 0
        self.faults.clear()
        for item in self._items():
            if group := group_of(item):
                groups.put(group, orjson.dumps(item))
            else:
                unlinked += 1
        self._text = ""
        if unlinked:
            self.faults.append(f"{unlinked:,} of its items have no http(s) link")
        for _, rows in groupby(groups.in_order(), key=lambda row: row[0]):
            yield product_of([orjson.loads(item) for _, item in rows])

    def first_link(self) -> str | None:
        return next(filter(None, map(link_of, self._items())), None)

    def _items(self) -> Iterator[Item]:
        if table := _table_in(self._text):
            yield from self._rows(*table)
        elif root := root_of(self._text):
            entries = Entries(self._text, root)
            for entry in entries:
                item: Item = {}
                # Google's own attributes come first, and a nested price is that of shipping or an instalment.
                for node in sorted(entry.iterchildren("*"), key=lambda node: "google" not in str(node.tag)):
                    if node.get("rel", "alternate") == "alternate":
                        value = node.get("href") or " ".join(map(str, node.itertext()))
                        item.setdefault(attribute_name(str(node.tag).rpartition("}")[2]), value.strip())
                yield item
            self.faults += filter(None, [entries.fault])

    def _rows(self, title_lines: int, delimiter: str) -> Iterator[Item]:
        lines = islice(io.StringIO(self._text, newline=""), title_lines, None)
        rows, overlong = _cells(lines, delimiter), 0
        names = [attribute_name(name) for name in next(rows)]
        for cells in rows:
            if any(cells[len(names) :]):
                overlong += 1
            elif any(cells) and not cells[0].startswith("#"):
                yield dict(zip(names, cells, strict=False))
        if overlong:
            self.faults.append(f"{overlong:,} of its rows have more cells than its header")


def _cells(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    """A quoted cell may span lines. Feeds need not quote at all, so a row whose quotes do not pair up is text."""
    while True:
        lines, ahead = tee(lines)
        reader = csv.reader(ahead, delimiter=delimiter, strict=True)
        try:
            cells = next(reader)
            deque(islice(lines, reader.line_num), 0)
        except StopIteration:
            return
        except csv.Error:
            cells = next(lines).split(delimiter)
        yield [cell.strip() for cell in cells]


def read_feed(body: bytes, address: str, fetched_at: str | None = None) -> Feed | None:
    """Return the feed in these bytes; None for anything else, such as a blog's RSS."""
    is_packed = body.startswith(b"\x1f\x8b")
    head = text_of_file(body if is_packed else body[:_HEAD], MAX_BYTES)
    if isinstance(head, Failure):
        return None
    root = root_of(head)
    is_xml = root and root[1].lower() in ("rss", "feed") and _MERCHANT_PRICE.search(head, 0, _HEAD)
    if not (is_xml or _table_in(head)):
        return None
    text = head if is_packed else text_of_file(body, MAX_BYTES)
    return None if isinstance(text, Failure) else Feed(text, address, fetched_at)


def saved_feed(path: Path) -> Feed | None:
    """Return the feed in this file; None for any other file, or one that cannot be read."""
    try:
        is_in_reach = path.is_file() and path.stat().st_size <= MAX_BYTES
        return read_feed(path.read_bytes(), str(path)) if is_in_reach else None
    except OSError:
        return None


def _table_in(text: str) -> tuple[int, str] | None:
    """How many lines stand above the header, and the delimiter."""
    for number, line in enumerate(islice(io.StringIO(text[:_HEAD], newline=""), MOST_TITLE_LINES)):
        for delimiter in "\t,;|":
            if {"link", "price"} <= set(map(attribute_name, line.split(delimiter))) and "<" not in line:
                return number, delimiter
    return None
