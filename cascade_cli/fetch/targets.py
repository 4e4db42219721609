"""A URL taken apart once and spelled one way, so that the guards, robots.txt and curl all read it alike."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

import idna

from cascade_cli.core.urls import host_of

MAX_URL_LENGTH = 16_000

_PORTS = {"http": 80, "https": 443}
_PLAIN_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*|[0-9a-f.]*:[0-9a-f:.]+")
_UNQUOTED = "%/?:@!$&'()*+,;=[]|^"


@dataclass(frozen=True, slots=True)
class Target:
    """Where one request goes."""

    site: str
    """Scheme, name and port: what one robots.txt covers."""
    path: str
    """With the query."""
    name: str
    port: int
    host: str
    """As a map names it. Pacing, settings and custom headers go by this."""
    authorization: str | None = field(repr=False)
    """From a `user:password@` in the URL."""

    @property
    def url(self) -> str:
        return self.site + self.path

    @property
    def secure(self) -> bool:
        return self.site.startswith("https:")

    def keeps_secrets_of(self, other: "Target") -> bool:
        """Whether what was meant for `other` may be sent here: the same host, and not in the clear."""
        return self.host == other.host and self.secure >= other.secure


@lru_cache(maxsize=512)
def target_of(url: str) -> Target | None:
    """None for anything but a well-formed http(s) URL, so a `file:` address never reaches curl."""
    try:
        parts = urlsplit(url.strip())
        name = (parts.hostname or "").removesuffix(".")
        name = name if name.isascii() else idna.encode(name, uts46=True).decode()
        port = _PORTS[parts.scheme] if parts.port is None else parts.port
        site = f"{parts.scheme}://{f'[{name}]' if ':' in name else name}"
        site += "" if port == _PORTS[parts.scheme] else f":{port}"
        path = quote(_without_dots(parts.path) + (f"?{parts.query}" if parts.query else ""), _UNQUOTED)
        login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}") if parts.username else None
    except (ValueError, KeyError):
        return None
    host = host_of(site)
    if not host or not _PLAIN_NAME.fullmatch(name) or len(path) > MAX_URL_LENGTH:
        return None
    return Target(site, path, name, port, host, f"Basic {b64encode(login).decode()}" if login else None)


def named_host(typed: str) -> str | None:
    """A host as a person names one: as its map is named, or with `www.`, `:PORT` or a scheme."""
    target = target_of(typed if "://" in typed else "https://" + re.sub(r"_(\d+)$", r":\1", typed.strip()))
    return target.host if target else None


def header_address(value: str) -> str:
    """An address from a header, with the bytes that it was sent in."""
    return quote(value, safe="".join(map(chr, range(33, 127))), encoding="latin-1")


def _without_dots(path: str) -> str:
    """`/a/../cart` is `/cart` to the server, so it must be to robots.txt too."""
    dotted = re.sub("%2[eE]", ".", path)
    return urlsplit(urljoin("http://host/", f"./{dotted}")).path if "/." in dotted else path or "/"
