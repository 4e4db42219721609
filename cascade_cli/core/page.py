"""A page as it arrived (`Document`), and the same page decoded once and parsed once (`Page`)."""

from codecs import BOM_UTF8, getincrementaldecoder
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Literal, cast

from lxml import etree
from w3lib.encoding import html_to_unicode

from cascade_cli.core.addresses import leads_away
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.urls import host_of, masked, web_address, without_login

Element = etree._Element
"""Not lxml.html's class, which takes twice as long to make and to free."""

_CHUNK = 32_768
_METADATA = frozenset({"base", "link", "meta", "noscript", "script", "style", "template", "title"})
_INDEXED = frozenset(
    {"title", "base", "meta", "link", "script", "style", "astro-island"}
    | {"h1", "h2", "h3", "pre", "code", "button", "input", "select", "table", "dl"}
)


@dataclass(frozen=True, slots=True)
class Document:
    """Bytes and where they came from: what travels between processes."""

    url: str | None
    """The input as given: a URL, or the path of a saved page."""
    body: bytes
    final_url: str | None = None
    """The address that served the bytes, where one is known."""
    content_type: str | None = None
    fetched_at: str | None = None
    line: int | None = None
    api: bytes | None = None
    """The reply to the map's request. With it, `body` may be empty: the page was never fetched."""
    api_currency: str | None = None
    """The currency of the reply's amounts, where only its headers name it."""

    def __post_init__(self) -> None:
        """Records, maps and messages are all made from a document, so a URL's password ends here."""
        object.__setattr__(self, "url", self.url and masked(self.url))
        object.__setattr__(self, "final_url", self.final_url and without_login(self.final_url))


class Page:
    """One parsed tree, which every reader shares and none changes."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._by_tags: dict[tuple[str, ...], list[Element]] = {}
        self._by_attribute: dict[str, str] = {}

    @cached_property
    def source(self) -> bytes:
        """The page in UTF-8, whatever it was sent in."""
        document = self.document
        if _is_utf8(document.body):
            return document.body.removeprefix(BOM_UTF8)
        encoding, text = html_to_unicode(document.content_type, document.body, url=document.final_url)
        if encoding == "utf-8" and text.replace("\ufffd", "").isascii():  # nothing in it was UTF-8
            text = document.body.decode("cp1252", errors="replace")
        return text.replace("\0", "").encode(errors="replace").removeprefix(BOM_UTF8)

    @cached_property
    def text(self) -> str:
        return self.source.decode()

    @cached_property
    def root(self) -> Element:
        return tree_of(self.source)

    def tagged(self, *tags: str) -> list[Element]:
        """The elements with these tags, in order. One search of the tree serves the tags most asked for."""
        if tags not in self._by_tags:
            if _INDEXED.issuperset(tags):
                nodes, names = self._index
                self._by_tags[tags] = list(compress(nodes, map(frozenset(tags).__contains__, names)))
            else:
                self._by_tags[tags] = list(self.root.iter(*tags))
        return self._by_tags[tags]

    def raw(self, tag: Literal["script", "style"], holding: str = "") -> list[Element]:
        """The scripts or style sheets: at least those whose markup holds some text."""
        return self.tagged(tag)

    def joined(self, attribute: str) -> str:
        """One attribute of all `elements` as one text to search, each value ended by a NUL."""
        if attribute not in self._by_attribute:
            self._by_attribute[attribute] = "\0".join(column(self.elements, attribute)) + "\0"
        return self._by_attribute[attribute]

    @cached_property
    def field_names(self) -> frozenset[str]:
        """The names of the page's form fields. They tell a platform at less cost than a search of its bytes."""
        return frozenset(column(self.tagged("input", "select"), "name"))

    @cached_property
    def _index(self) -> tuple[list[Element], list[object]]:
        nodes = list(self.root.iter(*_INDEXED))
        return nodes, [node.tag for node in nodes]

    @cached_property
    def elements(self) -> list[Element]:
        """All of them, in order."""
        return list(self.root.iter())

    @cached_property
    def url(self) -> str | None:
        """Where the page came from: the address that served it, else its canonical link."""
        return self.document.final_url or self.canonical

    @cached_property
    def canonical(self) -> str | None:
        links = (link.get("href") for link in self.tagged("link") if link.get("rel") == "canonical")
        href = (next(links, None) or self.meta.get("og:url") or "").strip()
        return web_address(self.document.final_url or "https:", href) if href else None

    @cached_property
    def host(self) -> str | None:
        return host_of(self.url) if self.url else None

    @cached_property
    def lang(self) -> str:
        """The declared language tag in lower case, such as `de-at`; empty if there is none."""
        declared = self.root.get("lang") or self.root.get("xml:lang") or self.meta.get("og:locale") or ""
        return declared.strip().lower().replace("_", "-")

    @cached_property
    def title(self) -> str:
        title = next(iter(self.tagged("title")), None)
        return text_of(title) if title is not None else ""

    @cached_property
    def meta(self) -> dict[str, str]:
        """The first content of each <meta>, by its property or name in lower case."""
        found: dict[str, str] = {}
        for node in self.tagged("meta"):
            key, content = node.get("property") or node.get("name"), node.get("content")
            if key and content:
                found.setdefault(key.strip().lower(), content)
        return found

    def has_alternate(self, url: str) -> bool:
        """Whether the page names this address as its own in another language or market."""
        links = (link.get("href", "") for link in self.tagged("link") if link.get("rel") == "alternate")
        return any(not leads_away(url, href) for href in links if href)

    def absolute(self, href: str) -> str | None:
        """A link on this page as an http(s) URL, or None if it is not one."""
        return web_address(self.base, href)

    @cached_property
    def base(self) -> str:
        """The address that its relative links start from."""
        own = self.url or "https:"
        base = next(iter(self.tagged("base")), None)
        return (web_address(own, base.get("href") or "") if base is not None else None) or own


def tree_of(markup: bytes) -> Element:
    """Return the root of some UTF-8 markup."""
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = cast("Element | None", etree.fromstring(markup, parser))
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise LimitExceeded("the page nests more than 2,000 elements deep, so it cannot be read whole")
    if root is None:
        return parser.makeelement("html")
    for stray in list(root.itersiblings()):  # markup after </html>
        root.extend(list(stray))
    _empty_head_of_content(root)
    return root


def column(nodes: Iterable[Element], attribute: str) -> list[str]:
    """One attribute of many elements, read in one call; empty where it is missing."""
    return list(map(Element.get, nodes, repeat(attribute.encode()), repeat("")))


def text_of(node: Element) -> str:
    """All the text under a node, with white space collapsed."""
    return " ".join(etree.tostring(node, method="text", encoding=str, with_tail=False).split())


def _is_utf8(body: bytes) -> bool:
    """No other encoding spells valid UTF-8 by chance, so such bytes overrule what the page declares."""
    if b"\0" in body or b"\x1b" in body:  # UTF-16 and ISO-2022 also pass for ASCII
        return False
    decoder = getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(body), _CHUNK):  # whole, one emoji would widen every character
            decoder.decode(body[start : start + _CHUNK])
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _empty_head_of_content(root: Element) -> None:
    """Where `<body>` is left out, libxml2 keeps `<main>` and other HTML5 elements in the head."""
    head = root.find("head")
    if content := [each for each in (() if head is None else head) if each.tag not in _METADATA]:
        body = root.find("body")
        (etree.SubElement(root, "body") if body is None else body)[:0] = content
