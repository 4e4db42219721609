"""A sitemap in each form that sitemaps.org allows: a URL set, an index, text, RSS or Atom; gzipped or not."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO

from lxml import etree
from w3lib.encoding import html_to_unicode

from cascade_cli.core.urls import joined
from cascade_cli.fetch.bodies import decoded
from cascade_cli.fetch.messages import Failure

MAX_BYTES = 50 << 20
"""The protocol's limit, uncompressed. Shops overrun its other one, 50,000 URLs, so that is not enforced."""

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w+:)?(urlset|sitemapindex|rss|feed|html|body)[\s>/]", re.I | re.S)
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
_ENTRY_END = re.compile(r"</(?:\w+:)?(?:url|sitemap|item|entry)>")
_SITEMAP_FILE = re.compile(r"\.xml(?:\.gz)?(?:\?|$)", re.IGNORECASE)
"""Some shops write their index as a set of URLs."""
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_URL_LINE = re.compile(r"^[ \t]*(https?://\S(?:.*\S)?)", re.IGNORECASE | re.MULTILINE)
# Hand-made sitemaps forget to escape `&`, and a forgiving XML parser would drop part of the URL.
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#x?[\da-f]+);)", re.I | re.S
)


@dataclass(slots=True)
class Sitemap:
    pages: dict[str, bool] = field(default_factory=dict)
    """Each URL, and whether its entry has an image: many shops give one to products alone."""
    children: list[str] = field(default_factory=list)
    fault: str | None = None
    """Why URLs may be missing."""


def read_sitemap(body: bytes, url: str) -> Sitemap | None:
    """None for what is no sitemap, such as the page that some shops send for any address."""
    text = text_of_file(body, MAX_BYTES)
    if isinstance(text, Failure):
        return Sitemap(fault=text.reason)
    if (root := root_of(text)) is None:
        urls = [] if "<" in text[:1024] else _URL_LINE.findall(text.replace("\r", "\n"))
        return Sitemap(dict.fromkeys(urls, False)) if urls else None
    if root[1].lower() in ("html", "body"):
        return None
    sitemap, entries = Sitemap(), Entries(text, root)
    for entry in entries:
        address = _address(entry)
        address = address if address.startswith(("http://", "https://")) else address and joined(url, address)
        if address and (root[1].lower() == "sitemapindex" or _SITEMAP_FILE.search(address)):
            sitemap.children.append(address)
        elif address:
            sitemap.pages[address] = entry.find("{*}image") is not None
    sitemap.fault = entries.fault
    return sitemap


def text_of_file(body: bytes, most_bytes: int) -> str | Failure:
    """Return a sitemap's or a feed's text, gzipped or not. The file names its encoding, whatever the server says."""
    unpacked = decoded(body, "gzip", most_bytes) if body.startswith(b"\x1f\x8b") else body
    return unpacked if isinstance(unpacked, Failure) else html_to_unicode(None, unpacked)[1]


def root_of(text: str) -> re.Match[str] | None:
    """Return the opening tag of a sitemap, a feed or a page, with its name as group 1."""
    return next((found for found in _ROOT.finditer(text, 0, 1 << 16) if found[1]), None)


class Entries:
    """The entries of a sitemap or a feed, one in memory at a time. After the last, `fault` says why some may lack.

    Parsing starts at the root element, so no DOCTYPE can define an entity or name a file.
    """

    def __init__(self, text: str, root: re.Match[str]) -> None:
        xml = text[root.start() :]
        self.fault: str | None = None
        if not re.search(rf"</(?:\w+:)?{root[1]}\s*>", xml) and not xml.partition(">")[0].endswith("/"):
            # The parser would close the last entry, and half a URL is another URL.
            xml = xml[: max((end.end() for end in _ENTRY_END.finditer(xml)), default=len(root[1]) + 1)]
            self.fault = "it is cut off"
        escaped = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", xml).encode(errors="replace")
        self._xml = escaped.translate(None, _CONTROLS)

    def __iter__(self) -> Iterator[etree._Element]:
        entries = etree.iterparse(BytesIO(self._xml), tag=_ENTRIES, recover=True)
        with suppress(etree.XMLSyntaxError):  # the log has it
            for _, entry in entries:
                yield entry
                entry.clear()
        for error in list(entries.error_log.filter_from_fatals())[:1]:
            self.fault = self.fault or f"it is not well-formed XML ({error.message})"


def _address(entry: etree._Element) -> str:
    for node in entry.iterchildren("{*}loc"):
        return etree.tostring(node, method="text", encoding=str, with_tail=False).strip()
    links = (link for link in entry.iterchildren("{*}link") if link.get("rel", "alternate") == "alternate")
    return next(((link.get("href") or link.text or "").strip() for link in links), "")
