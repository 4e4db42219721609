"""Redirects that come with a 200: the `Refresh` header, and its `<meta http-equiv>`."""

import re

from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Document, Page
from cascade_cli.core.urls import joined
from cascade_cli.fetch.messages import Response
from cascade_cli.fetch.targets import header_address

HEAD_BYTES = 64 << 10
"""How much of a page is searched. One that only leads on is far shorter."""

# HTML's "declarative refresh", with no delay. A later one leaves a page that is meant to be seen.
_AT_ONCE = re.compile(
    r"""\s*(?:0+(?:\.[\d.]*)?|\.[\d.]*)(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
_META = re.compile(rb"""http-equiv\s*=\s*["']?\s*refresh""")


def refresh_of(response: Response) -> str | None:
    """The other address that a browser would go to at once, if there is one."""
    here, there = response.final_url, None
    if "refresh" in response.headers:
        there = joined(here, header_address(_address_in(response.headers["refresh"].partition("\n")[0])))
    else:
        there = _from_meta(response)
    return there if there and there.partition("#")[0] != here.partition("#")[0] else None


def _from_meta(response: Response) -> str | None:
    head = response.body[:HEAD_BYTES]
    if not _META.search(head.lower()):
        return None
    page = Page(Document(None, head, response.final_url, response.content_type))
    try:
        metas = list(page.root.iter("meta"))
    except LimitExceeded:
        return None
    for meta in metas:
        is_inert = next(meta.iterancestors("noscript", "template"), None) is not None
        if meta.get("http-equiv", "").strip().lower() == "refresh" and not is_inert:
            address = _address_in(meta.get("content", ""))
            return address and (page.absolute(address) or address)
    return None


def _address_in(content: str) -> str:
    found = _AT_ONCE.match(content)
    return (found[1] or found[2] or found[3] or "").strip() if found else ""
