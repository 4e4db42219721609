"""A map's request to the shop's own API, and how its placeholders are filled."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote, unquote

from cascade_cli.core.claims import Locator

SECRET = "CASCADE_SECRET_"
PLACEHOLDER = re.compile(r"\$\{(\w+)(:number)?\}")
_TWICE = re.compile(r"^(Bearer|Basic|Token) (?=\1 )", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class ApiRequest:
    """A request with `${name}` placeholders, filled from the product's URL, its page or a secret."""

    method: Literal["GET", "POST"] = "GET"
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None
    """JSON data, or the text of a form."""
    from_url: dict[str, str] = field(default_factory=dict)
    """For each placeholder, a regular expression whose group finds its value in the product's URL."""
    from_page: dict[str, Locator] = field(default_factory=dict)
    echo: dict[str, str] = field(default_factory=dict)
    """For a placeholder, the path at which the reply repeats it: the proof that it is this product's."""
    unless: str | None = None
    """A path that is true for the replies that do not settle their product, so that its page is read."""


@dataclass(frozen=True, slots=True, repr=False)
class Call:
    """One request as a browser sent it, tokens and all."""

    method: str
    url: str
    headers: dict[str, str]
    body: str | None = None


def placeholders(request: ApiRequest) -> set[str]:
    text = json.dumps([request.url, request.headers, request.body])
    return {match[1] for match in PLACEHOLDER.finditer(text)}


def secret_variable(host: str, name: str) -> str:
    """The environment variable that holds one of a host's secrets.

    A hyphen doubles and NAME has no underscore, so that the map of `shop.co` or `shop-co.uk` cannot
    spell a variable of `shop.co.uk`.
    """
    spelled = re.sub(r"\W", "_", host.replace("-", "__"), flags=re.ASCII)
    return f"{SECRET}{spelled}_{re.sub(r'[^A-Za-z0-9]', '', name)}".upper()


def is_own_secret(variable: str, host: str) -> bool:
    return variable == secret_variable(host, variable.rpartition("_")[2])


def fill(request: ApiRequest, values: Mapping[str, str]) -> tuple[str, dict[str, str], bytes | None]:
    """The URL, headers and body to send. Each value is escaped for the place where it stands."""

    def filled(text: str, escape: Callable[[str], str]) -> str:
        return PLACEHOLDER.sub(lambda match: escape(values[match[1]]), text)

    def data(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: data(each) for key, each in item.items()}
        if isinstance(item, list):
            return [data(each) for each in item]
        if not isinstance(item, str):
            return item
        if whole := PLACEHOLDER.fullmatch(item):
            value = values[whole[1]]
            return int(value) if whole[2] and value.isdecimal() and len(value) < 100 else value
        return filled(item, lambda value: json.dumps(value)[1:-1])  # inside a GraphQL string, say

    # A token is often exported with the word that stood before it.
    headers = {name: _TWICE.sub("", filled(text, _one_line)) for name, text in request.headers.items()}
    if request.body is None:
        body = None
    elif isinstance(request.body, str):
        body = filled(request.body, quote).encode()
    else:
        body = json.dumps(data(request.body), separators=(",", ":")).encode()
    if body and "content-type" not in map(str.lower, headers):
        is_form = isinstance(request.body, str)
        headers["Content-Type"] = "application/x-www-form-urlencoded" if is_form else "application/json"
    return filled(request.url, quote), headers, body


def echoes(said: object, value: str) -> bool:
    """Whether a reply's value is the one asked for, alone or as the end of an address or a global id."""
    if isinstance(said, bool) or not isinstance(said, str | int):
        return False
    whole = unquote(str(said))
    wanted, *given = (
        re.findall(r"[^\W_]+", each.casefold())
        for each in (value, whole, whole.rstrip("/").rpartition("/")[2])
    )
    return bool(wanted) and wanted in given


def _one_line(value: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", "", value).strip()


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A request that may give the page's product, with the locators that are known to suit its reply."""

    name: str
    request: ApiRequest
    hints: dict[str, Locator] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """The copied tokens, by the variable that the request names in their place."""
    currency_at: str | None = None
    """An address whose JSON has the `currency` that the reply leaves out."""


@dataclass(frozen=True, slots=True)
class VariantRequest:
    """How to ask for a variant that its product's page does not price."""

    url: str
    options: dict[str, str]
    """As far as they are known."""
    form: str
    """The body to post."""
