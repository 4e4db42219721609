"""What cascade means by a URL's host, a link as a URL, and a URL with no password in it."""

import re
from functools import lru_cache
from urllib.parse import urljoin, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
# Most links are whole or start at the root, and have nothing to resolve. `urljoin` takes ten times as long on them.
_PLAIN = re.compile(
    r"(?P<site>https?://[\w.:-]+)?(?!//|.*/\.)/[^\0- ?#;]*(?:\?[^\0- #]+)?(?:#[^\0- ]+)?(?<!\s)"
)
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
# A password with a bare / ? or # in it makes no URL, since what follows the colon is no port. It is one still.
_LOGIN_IN_TEXT = re.compile(
    r"(?:(?<=://)|(?<=\A//)|\A(?!mailto:))(?P<user>[^\s/?#:\\\[]{0,256}:)(?![\\@]|//|\d*[/?#])"
    r"(?:[^\s/?#]{1,2048}|[^/?#@\n]{1,64}|[^\s@]{1,2048})@"
    r"|(?<=://)[^\s/?#]{1,2048}@"
)


@lru_cache(maxsize=512)  # a crawl asks several times for each page
def host_of(url: str) -> str | None:
    """The name that a shop's map goes by: no `www.`, and `_PORT` for another port.

    None for anything but a well-formed http(s) URL.
    """
    try:
        parts = urlsplit(url)
        name, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not name:
        return None
    name = name.removeprefix("www.").rstrip(".")
    return name if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{name}_{port}"


def is_same_site(host: str | None, shop: str | None) -> bool:
    """Whether a host is the shop's own or one of its subdomains. Both are as `host_of` gives them."""
    return host is not None and shop is not None and f".{host}".endswith(f".{shop}")


def joined(base: str, reference: str) -> str:
    """A link or a Location header as a URL of any scheme; empty if it is malformed."""
    try:
        return urljoin(base, reference.strip())
    except ValueError:
        return ""


def web_address(base: str, reference: str) -> str | None:
    """A link as an http(s) URL, or None if it is not one."""
    if plain := _PLAIN.fullmatch(reference):
        if site := plain["site"]:
            return reference if host_of(site) else None
        if site := _site_of(base):
            return site + reference
    url = joined(base, reference)
    return url if host_of(url) else None


@lru_cache(maxsize=64)
def _site_of(base: str) -> str | None:
    root = joined(base, "/")
    return root.removesuffix("/") if host_of(root) else None


def without_login(url: str) -> str:
    return _LOGIN.sub("", url, count=1) if "@" in url else url


def masked(text: str) -> str:
    """Each `user:password@` of a URL as `user:***@`. A name with no password may be a token, so it goes too."""
    return _LOGIN_IN_TEXT.sub(lambda login: f"{login['user'] or ''}***@", text) if "@" in text else text
