"""Saved pages and URLs as documents, for the crawl and for the commands that take a few pages."""

import asyncio
import gzip
import io
import logging
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cascade_cli.core.errors import CascadeError, LimitExceeded, NoPage
from cascade_cli.core.page import Document, Page
from cascade_cli.core.record import Reject
from cascade_cli.crawl.inputs import Entry, entry_for, read_list
from cascade_cli.fetch.messages import MAX_BODY_BYTES, Failure
from cascade_cli.fetch.verdicts import other_than_page

if TYPE_CHECKING:
    from cascade_cli.fetch.fetcher import Fetcher

log = logging.getLogger(__name__)

MOST_FETCHED = 50
"""Of one host, to learn or heal its map."""

_GZIP = b"\x1f\x8b"


def read_saved(entry: Entry) -> Document | Reject:
    """A saved page, gzipped or not, under the same limit as a fetched one."""
    try:
        with nullcontext(sys.stdin.buffer) if entry.file == "-" else Path(str(entry.file)).open("rb") as file:
            body = file.read(MAX_BODY_BYTES + 1)
        if body.startswith(_GZIP) and len(body) <= MAX_BODY_BYTES:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return Reject(entry.given, entry.line, "bad_input", f"{entry.file} is not a whole gzip file")
    except OSError as error:
        return Reject(entry.given, entry.line, "bad_input", f"cannot read {entry.file}: {error.strerror}")
    if len(body) > MAX_BODY_BYTES:
        return Reject(entry.given, entry.line, "error", f"the page is over {MAX_BODY_BYTES >> 20} MB")
    if other := other_than_page(None, body):
        return Reject(entry.given, entry.line, other.status, other.reason)
    return Document(entry.given, body, entry.url, line=entry.line)


async def load_entry(entry: Entry | Reject, fetcher: "Fetcher") -> Document | Reject:
    if isinstance(entry, Reject):
        return entry
    if entry.file or not entry.url:
        return read_saved(entry)
    found = await fetcher.sample(entry.url, line=entry.line)
    if isinstance(found, Failure):
        return Reject(entry.given, entry.line, found.status, found.reason)
    return replace(found, url=entry.given)


async def load_pages(
    pages: Sequence[str] | None,
    listed: str | None,
    url: str | None,
    fetcher: "Fetcher",
    *,
    every: bool = False,
) -> list[Document]:
    """`[PAGE]... --pages LIST`, in order. A listed page that cannot be had is left out, with a warning.

    `url` says where a saved page came from. Without `every`, only a sample of a long list is fetched.
    """
    documents = []
    for page in pages or ():
        loaded = await load_entry(page_entry(page, url), fetcher)
        if isinstance(loaded, Reject):
            raise NoPage(f"{page}: {loaded.reason}.", loaded.status)
        documents.append(loaded)
    entries = listed_entries(listed, url)
    wanted = list(entries if every else _sample(entries))
    for loaded in await asyncio.gather(*(load_entry(entry, fetcher) for entry in wanted)):
        if isinstance(loaded, Reject):
            log.warning("%s is left out: %s.", loaded.url or listed, loaded.reason)
        else:
            documents.append(loaded)
    if not documents:
        raise CascadeError("There is no page to read. Give URLs or saved pages, or --pages LIST.")
    return documents


def _sample(entries: Iterable[Entry | Reject]) -> Iterator[Entry | Reject]:
    """A night's list would take a night, and a map is learned from a dozen pages."""
    fetched: Counter[str | None] = Counter()
    for entry in entries:
        host = entry.host if isinstance(entry, Entry) and not entry.file else None
        fetched[host] += 1
        if host is None or fetched[host] <= MOST_FETCHED:
            yield entry
        elif fetched[host] == MOST_FETCHED + 1:
            log.warning("%s: only the list's first %d URLs are fetched.", host, MOST_FETCHED)


def by_host(documents: Iterable[Document]) -> dict[str, list[Document]]:
    hosts = defaultdict(list)
    for document in documents:
        host = host_of_page(document)
        if host is None:
            raise CascadeError(
                f"{document.url} does not say which shop it is from. Give its address: --url URL."
            )
        hosts[host].append(document)
    return dict(hosts)


def host_of_page(document: Document) -> str | None:
    """A saved page past a limit cannot say. Whoever reads it next meets that limit, and reports it."""
    try:
        return Page(document).host
    except LimitExceeded:
        return None


def listed_entries(listed: str | None, url: str | None) -> Iterator[Entry | Reject]:
    """The entries of `--pages LIST`, if there is one."""
    return (_from(url, entry) for entry in (read_list(listed) if listed else ()))


def page_entry(page: str, url: str | None) -> Entry | Reject:
    return _from(url, Entry(None, page, None, page) if page == "-" else entry_for(page, None, Path()))


def _from(url: str | None, entry: Entry | Reject) -> Entry | Reject:
    """The entry, with `--url` as the address of a saved page that has none."""
    if not url or isinstance(entry, Reject) or entry.url:
        return entry
    address = entry_for(url, None, Path())
    if isinstance(address, Reject) or not address.url:
        raise CascadeError(f"--url {url} is not an http(s) URL.")
    return replace(entry, url=address.url, given=url if entry.file == "-" else entry.given)
