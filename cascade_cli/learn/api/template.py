"""Finds what in a request names the product or is a secret, and puts placeholders there."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import Refused
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.request import PLACEHOLDER, ApiRequest, Call, Endpoint, placeholders, secret_variable
from cascade_cli.learn.api.addresses import Part, url_parts
from cascade_cli.learn.api.on_page import locate

# Any other header that the endpoint needs may be a credential, whatever it is called.
_PUBLIC_HEADER = re.compile(
    r"accept.*|content-type|origin|referer|user-agent|x-requested-with|sec-.*"
    r"|(.*-)?(locale|language|lang|country|currency|market|region|store|channel|version|platform)(-.*)?"
)
_SECRET_NAME = re.compile(
    r"token|secret|passw|auth(?!or)|authoriz|session|signature|credential|jwt|api.?key|^(key|sid|sig)$|csrf",
    re.IGNORECASE,
)
_QUERY_VALUE = re.compile(r"(?<![^?&])([^=&?]+)=([^&]*)")
_IDENTIFIER = re.compile(r"[\w-]*\d[\w-]*")
_OF_A_PRODUCT = re.compile(
    r"^(p|id|ids|pid)$|sku|product|item|article|variant|^(code|number|slug|handle)$", re.IGNORECASE
)
_OF_THE_SHOP = re.compile(r"store|shop|site|page|lang|locale|version|limit|quantity|qty", re.IGNORECASE)
_OF_A_CONNECTION = ("host", "content-length", "connection", "accept-encoding", "te", "alt-used", "priority")
_TOKEN = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")  # a JSON Web Token, under any name
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.-]{24,}")
_NAMES_A_QUERY = re.compile(
    r"hash|query|operation|doc|version|fields|^(?!.*(user|client|customer)).*id$", re.IGNORECASE
)
_INLINE = re.compile(r'(\w+)(\s*:\s*")([^"]+)"')  # an argument written into a GraphQL query


def generalise(call: Call, page: Analysis, *, copied: bool, loosely: bool = False) -> Endpoint:
    """The request for any product, from the one for the product of `page`.

    A `copied` request is the user's own, so each of its tokens is a secret even if the page shows it.
    """
    if call.method not in ("GET", "POST"):
        raise Refused(f"a map replays GET and POST, not {call.method}")
    if PLACEHOLDER.search(f"{call.url} {call.body} {call.headers}"):
        raise Refused("it holds a ${...} of its own, which a map would take for a placeholder")
    marker = _Marker(page, url_parts(page.url or "", loosely=loosely), copied)
    parts = urlsplit(call.url)
    own = urlsplit(page.url or "")
    origin = "" if parts[:2] == own[:2] else f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    headers = {
        name: marker.header(name, value) for name, value in call.headers.items() if _is_replayed(name, value)
    }
    body = marker.body(call.body)
    query = f"?{marker.form(parts.query)}" if parts.query else ""
    request = ApiRequest(
        method="POST" if call.method == "POST" else "GET",
        url=origin + marker.path(parts.path or "/") + query,
        body=body,
        headers=headers,
        from_url=marker.from_url,
        from_page=marker.from_page,
    )
    return Endpoint("copied" if copied else "watched", request, secrets=marker.secrets)


def pruned(request: ApiRequest) -> ApiRequest:
    """Without the sources of placeholders that are no longer in it."""
    used = placeholders(request)
    return replace(
        request,
        from_url={name: each for name, each in request.from_url.items() if name in used},
        from_page={name: each for name, each in request.from_page.items() if name in used},
    )


def _is_replayed(name: str, value: str) -> bool:
    """Not those that describe one connection, or ask for no body if the browser's copy is fresh."""
    own = name.startswith(("if-", "proxy-")) or name in _OF_A_CONNECTION
    return not own and bool(re.fullmatch(r"[\w-]+", name, re.ASCII) and value)


@dataclass
class _Marker:
    """Replaces values with placeholders, and remembers where each one comes from."""

    page: Analysis
    url_parts: dict[str, Part]
    copied: bool
    from_url: dict[str, str] = field(default_factory=dict)
    from_page: dict[str, Locator] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)

    def header(self, name: str, value: str) -> str:
        if name == "referer":
            self.from_url["url"] = "([^#]+)"
            return "${url}"
        is_key = _SECRET_NAME.search(name) or _SECRET_NAME.search(name.rpartition("-")[2])  # x-store-key
        if _PUBLIC_HEADER.fullmatch(name) and value.isascii() and not is_key:
            return value
        if value in self.url_parts:
            return self._from_url(value)
        if bearer := re.fullmatch(r"(Bearer|Basic|Token) (.+)", value, re.IGNORECASE):
            return f"{bearer[1]} {self._secret('token', bearer[2])}"
        return self._secret(name.removeprefix("x-"), value)

    def path(self, path: str) -> str:
        """From the end, since the last of two equal numbers is the product's."""
        own = next((value for value, part in self.url_parts.items() if part.placeholder == "path"), None)
        if own and own.strip("/").count("/") > 1 and own in path:  # the page's whole path, categories and all
            return path.replace(own, self._from_url(own))
        return "/".join([self.value("", step, unquote) for step in reversed(path.split("/"))][::-1])

    def body(self, text: str | None) -> Any:
        if not text:
            return None
        return self.data("", json.loads(text)) if _is_json(text) else self.form(text)

    def form(self, text: str) -> str:
        return _QUERY_VALUE.sub(lambda pair: f"{pair[1]}={self._form_value(pair[1], pair[2])}", text)

    def _form_value(self, key: str, value: str) -> str:
        if not _is_json(decoded := unquote_plus(value)):
            if (text := self.value(key, decoded)) == decoded:
                return value
        else:  # GraphQL over GET
            text = json.dumps(self.data(key, json.loads(decoded)), separators=(",", ":"))
        pieces = re.split(r"(\$\{\w+\})", re.sub(r'"\$\{(\w+):number\}"', r"${\1}", text))
        return "".join(piece if odd % 2 else quote(piece, safe="") for odd, piece in enumerate(pieces))

    def data(self, key: str, item: Any) -> Any:
        if isinstance(item, dict):
            return {
                name: self.data(key if _SECRET_NAME.search(key) else name, each)
                for name, each in item.items()
            }
        if isinstance(item, list):
            return [self.data(key, each) for each in item]
        if isinstance(item, str):
            return self.value(key, item)
        if type(item) is int and re.search(r"id|sku|product|item|article|code|number", key, re.IGNORECASE):
            marked = self.value(key, str(item))
            return item if marked == str(item) else marked.replace("}", ":number}")
        return item

    def value(self, key: str, text: str, decode: Callable[[str], str] = str) -> str:
        """One value of the request: a secret, part of the product's URL or page, or a constant."""
        plain = decode(text)
        if not plain:
            return text
        if plain in self.url_parts and self._may_be(key, plain):
            return self._from_url(plain)
        if _SECRET_NAME.search(key) or _TOKEN.fullmatch(plain):
            return self._secret(key or "token", plain)
        text = _INLINE.sub(self._argument, text)
        for part in self.url_parts:  # `mug.json`, or `product(handle: "mug")`
            start = r"(?<![\w.-])" if part[0] != "/" else ""
            marked, count = re.subn(rf'{start}{re.escape(part)}(?=\.[a-z]+$|"|\s*[),]|$)', "\0", text)
            if count and plain != part and (len(part) > 3 or (count == 1 and self._may_be(key, part))):
                return marked.replace("\0", self._from_url(part))
        is_id = (
            _IDENTIFIER.fullmatch(plain) and not _OF_THE_SHOP.search(key) and not re.fullmatch(r"v\d+", plain)
        )
        if is_id and (len(plain) > 2 or not (self.from_url or self.from_page)):
            text = self._from_page(key or "id", plain) or text
        is_random = key and _RANDOM.fullmatch(unquote(text)) and not _NAMES_A_QUERY.search(key)
        return (
            self._secret(key, plain)
            if is_random or (len(plain) > 5 and plain in self.secrets.values())
            else text
        )

    def _may_be(self, key: str, part: str) -> bool:
        """A short number is as likely to be a page, a quantity or a version."""
        if len(part) > 3 or not part.isdecimal() or self.url_parts[part].placeholder == key:
            return True
        if key in ("", "query"):
            return self.url_parts[part].placeholder not in self.from_url
        return bool(_OF_A_PRODUCT.search(key)) and not _OF_THE_SHOP.search(key)

    def _argument(self, found: re.Match[str]) -> str:
        is_secret = _SECRET_NAME.search(found[1])
        return f'{found[1]}{found[2]}{self._secret(found[1], found[3])}"' if is_secret else found[0]

    def _from_url(self, value: str) -> str:
        part = self.url_parts[value]
        self.from_url[part.placeholder] = part.pattern
        return f"${{{part.placeholder}}}"

    def _from_page(self, key: str, value: str) -> str | None:
        name, locator = "page_" + re.sub(r"\W", "_", key, flags=re.ASCII), locate(self.page, value)
        return f"${{{name}}}" if locator and self.from_page.setdefault(name, locator) == locator else None

    def _secret(self, name: str, value: str) -> str:
        if known := next((variable for variable, secret in self.secrets.items() if secret == value), None):
            return f"${{{known}}}"
        if not self.copied and (public := self._from_page(name, value)):
            return public
        variable = secret_variable(self.page.host or "", name)
        while self.secrets.setdefault(variable, value) != value:
            variable += "2"
        return f"${{{variable}}}"


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False
