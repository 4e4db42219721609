"""The pages that a crawl held for review, by shop, and a few that it delivered."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.urls import host_of
from cascade_cli.crawl.inputs import Entry, entry_for
from cascade_cli.crawl.outputs import FORMATS, rejects_beside
from cascade_cli.crawl.outputs.sink import unzipped
from cascade_cli.reports.feeds import Feed
from cascade_cli.reports.stored import Stored

log = logging.getLogger(__name__)

MOST_HELD = 30
MOST_DELIVERED = 3
"""Of one shop's pages, those that are read. An answer is a locator, so it reaches the rest in the next crawl."""


@dataclass(slots=True)
class Shop:
    count: int = 0
    """Of its review rejects."""
    held: list[Entry] = field(default_factory=list)
    delivered: list[Entry] = field(default_factory=list)


def held_shops(feed: Feed, wanted: Collection[str] | None = None) -> dict[str, Shop]:
    """From a file of rejects or a crawl's output. With `wanted`, only the shops of those pages, which come first."""
    shops: dict[str, Shop] = defaultdict(Shop)
    asked = set()
    for row in chain(feed.rows(), feed.rejects()):
        if row.status != "review" or not row.url:
            continue
        entry = _entry(row, feed.path.parent)
        if entry is None or entry.host is None:
            log.warning(
                '%s is left out: it does not say which shop it is from. List it with a "url".', row.url
            )
            continue
        shop = shops[entry.host]
        shop.count += 1
        if wanted and (entry.given in wanted or entry.url in wanted):
            asked.add(entry.host)
            shop.held.insert(0, entry)
        elif len(shop.held) < MOST_HELD:
            shop.held.append(entry)
    shops = {host: shop for host, shop in shops.items() if wanted is None or host in asked}
    if shops:
        _add_delivered(shops, feed)
    return dict(sorted(shops.items(), key=lambda row: -row[1].count))


def _add_delivered(shops: dict[str, Shop], feed: Feed) -> None:
    """The output is a help and no need, so one that is missing or damaged is no error."""
    with suppress(CascadeError, OSError):
        for row in _output_of(feed).rows():
            shop = shops.get(host_of(row.meta.final_url or "") or "")
            if shop and row.price is not None and len(shop.delivered) < MOST_DELIVERED:
                entry = _entry(row, feed.path.parent)
                is_saved = any(held.file for held in shop.held)
                # A crawl of saved pages asked no shop for anything.
                if entry and (entry.file or not is_saved):
                    shop.delivered.append(entry)


def _output_of(feed: Feed) -> Feed:
    """The newest output that this file of rejects stands beside; else the feed itself."""
    suffixes = {suffix for _, suffixes in FORMATS.values() for suffix in suffixes}
    outputs: Iterator[Path] = (
        path
        for path in feed.path.parent.iterdir()
        if path.is_file() and unzipped(path).suffix.lower() in suffixes and rejects_beside(path) == feed.path
    )
    newest = max(outputs, key=lambda path: path.stat().st_mtime, default=None)
    return Feed(newest) if newest else feed


def _entry(row: Stored, folder: Path) -> Entry | None:
    """A saved page's path starts where the crawl ran: most likely here, or where its output is."""
    given, address, file = row.url or "", (row.record or row).meta.final_url, row.file
    for path in (Path(file or given), folder / (file or given)):
        if os.path.isfile(path):  # noqa: PTH113 (never raises on an odd name)
            return Entry(None, given, address, str(path))
    listed = entry_for(given, None, folder)
    if isinstance(listed, Entry) and not file:
        return listed
    return Entry(None, given, address, file or given) if row.status else None
