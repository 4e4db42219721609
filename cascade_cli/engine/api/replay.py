"""Sends a map's request for one product, and checks that the reply is that product's."""

import json
import os
import re
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal
from urllib.parse import quote, unquote

from w3lib.encoding import http_content_type_encoding

from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.maps import Map, Template
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.maps.queries import path_query, regex_find
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms.shopify import api as shopify_api
from cascade_cli.core.platforms.woocommerce import store_api
from cascade_cli.core.record import EXTRA, Status
from cascade_cli.core.request import (
    SECRET,
    ApiRequest,
    echoes,
    fill,
    is_own_secret,
    placeholders,
    secret_variable,
)
from cascade_cli.core.urls import host_of, is_same_site, joined
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, Request
from cascade_cli.fetch.targets import named_host, target_of

REPLIES_REMEMBERED = 256
_ACCEPT = {"accept": "application/json, */*;q=0.8"}


@dataclass(frozen=True, slots=True)
class Unserved:
    """Why the API gave nothing for a product. The reason never holds a secret."""

    reason: str
    kind: Literal["drift", "missing", "not_meant", "contradicted"] = "drift"
    """`missing` is drift only if the page has a product; `not_meant` is for what a map leaves to the page."""
    status: Status | None = None
    """For the reject, should the page turn out to be a shell."""


def is_meant(request: ApiRequest, url: str | None) -> bool:
    return all(regex_find(pattern, url or "") for pattern in request.from_url.values())


def template_for(map: Map | None, url: str | None) -> Template | None:
    """Return the first template whose request is meant for a URL."""
    templates = map.templates if map else ()
    return next((each for each in templates if each.request and is_meant(each.request, url)), None)


def needs_page(template: Template) -> bool:
    """Whether anything in a template with a request is read off the page."""
    on_page = (each.value is None and each.blob != "api" for each in template.locators.values())
    return bool(template.when or (template.request and template.request.from_page) or any(on_page))


class Replayer:
    """`secrets` stands in for the environment while a copied request is being tried."""

    def __init__(
        self, fetcher: Fetcher, allowed_hosts: frozenset[str], secrets: Mapping[str, str] = os.environ
    ) -> None:
        self._fetcher = fetcher
        self._allowed = {named_host(host) for host in allowed_hosts} - {None}
        self._secrets = secrets
        self._asked_for: OrderedDict[int, object] = OrderedDict()
        self._currencies: dict[tuple[str | None, str], str] = {}
        """By host and request. A cookie that the shop has once set is not set again."""

    async def reply(
        self, request: ApiRequest, document: Document, given: str | None = None
    ) -> Document | Unserved:
        """The document with the reply in it. `given` is the product's URL as listed, with any login."""
        url = document.final_url
        if url is None:
            return Unserved("the page's address is not known")
        values = self.values(request, document)
        if isinstance(values, Unserved):
            return values
        for attempt in store_api.respelled(request, values) or [request]:
            answer = await self._ask(attempt, values, document, url, given, is_listed=attempt is not request)
            if isinstance(answer, Document):
                break
        return answer

    async def _ask(
        self,
        request: ApiRequest,
        values: dict[str, str],
        document: Document,
        url: str,
        given: str | None,
        *,
        is_listed: bool,
    ) -> Document | Unserved:
        """With `is_listed`, the map's paths expect a list, so a lone object is put in one."""
        secrets = [value for name, value in values.items() if name.startswith(SECRET)]
        address, headers, body = fill(request, values)
        address = joined(url, address)
        if refusal := self._refusal(address, url, secret=bool(secrets)):
            return replace(refusal, reason=_without(secrets, refusal.reason))
        headers = _ACCEPT | {name.lower(): value for name, value in headers.items()}
        answer = await self._fetcher.send(
            Request(address, request.method, headers, body, origin=given or url)
        )
        if isinstance(answer, Failure):
            reason = _without(secrets, answer.reason)
            if answer.status == "gone":
                return Unserved(reason, "missing")
            return Unserved(reason, status=answer.status)
        text = _without(secrets, _text_of(answer.body, answer.content_type))
        text = f"[{text}]" if is_listed and text.lstrip().startswith("{") else text
        if fault := _fault(text, request, values) or self._repeated(text, request, values):
            return fault
        market = host_of(url), request.url
        if currency := shopify_api.reply_currency(answer.headers):
            self._currencies[market] = currency
        return replace(
            document,
            api=text.encode(),
            api_currency=self._currencies.get(market),
            fetched_at=answer.fetched_at,
        )

    def _refusal(self, address: str, url: str, *, secret: bool) -> Unserved | None:
        """A shop's map may call the shop and its subdomains, and another site only with consent."""
        target, shop = target_of(address), target_of(url)
        if target is None or shop is None:
            return Unserved("its address is not a well-formed http(s) URL")
        if not (is_same_site(target.host, shop.host) or target.host in self._allowed):
            other = re.sub(r"_(\d+)$", r":\1", target.host)
            return Unserved(f"it is on another site. To consent, pass --allow-host {other}", status="error")
        if secret and shop.secure and not target.secure:
            return Unserved("it would send a secret without TLS. Make its URL https", status="error")
        return None

    def values(self, request: ApiRequest, document: Document) -> dict[str, str] | Unserved:
        page, host, values = Analysis(document), host_of(document.final_url or "") or "", {}
        for name in sorted(placeholders(request) | set(request.echo), key=lambda n: n.startswith(SECRET)):
            if not name.startswith(SECRET):
                if (value := _value(name, request, page)) is None:
                    if name in request.from_url:
                        return Unserved(f"the URL gives no {name}", "not_meant")
                    return Unserved(f"the page gives no {name}", "missing")
                values[name] = value
            elif not is_own_secret(name, host):
                allowed = secret_variable(host, "NAME")
                return Unserved(f"this host's map may read {allowed}, but not {name}", status="error")
            elif secret := self._secrets.get(name, "").strip():
                values[name] = secret
            else:
                return Unserved(f"{name} is not set. Export it with the token or cookie", status="error")
        return values

    def _repeated(self, text: str, request: ApiRequest, values: dict[str, str]) -> Unserved | None:
        """A reply that does not repeat the product's id must at least differ from other products'."""
        if request.echo:
            return None
        asked = {name: value for name, value in values.items() if name != "url"}
        earlier = self._asked_for.setdefault(hash((request.url, text)), asked)
        if len(self._asked_for) > REPLIES_REMEMBERED:
            self._asked_for.popitem(last=False)
        return None if earlier == asked else Unserved("it gave the same reply for another product")


def _text_of(body: bytes, content_type: str | None) -> str:
    """JSON is UTF-8 unless the server says otherwise."""
    encoding = http_content_type_encoding(content_type) or "utf-8"
    return body.decode(encoding, "replace").removeprefix("\ufeff")


def _value(name: str, request: ApiRequest, page: Analysis) -> str | None:
    try:
        if name in request.from_url:
            found = regex_find(request.from_url[name], page.url or "")
            return found if found is None or name == "url" else unquote(found)
        claim = read_locator(page, EXTRA + name, request.from_page[name]).claim
    except LimitExceeded:
        return None
    return str(claim.value) if claim else None


def _fault(text: str, request: ApiRequest, values: dict[str, str]) -> Unserved | None:
    try:
        data: Any = json.loads(text)
    except (ValueError, RecursionError):
        return Unserved("it answered with HTML" if text.lstrip().startswith("<") else "its reply is not JSON")
    if isinstance(data, dict) and (errors := data.get("errors")) and isinstance(errors, list):
        first = errors[0].get("message") if isinstance(errors[0], dict) else errors[0]
        return Unserved(f"it answered with an error: {str(first)[:120]}")
    for name, path in request.echo.items():
        if (said := _at(path, data)) is None:
            return Unserved("its reply does not name the product", "missing")
        if not echoes(said, values[name]):
            return Unserved(f"it answered with another product ({path} is {str(said)[:60]})")
    if request.unless and _at(request.unless, data):
        return Unserved(f"it is not meant for this product, whose reply has {request.unless}", "not_meant")
    return None


def _at(path: str, data: Any) -> Any:
    try:
        return path_query(path).search(data)
    except (ValueError, TypeError, RecursionError):
        return None


def _without(secrets: list[str], text: str) -> str:
    """Servers quote a token back in their errors. A very short one would match innocent text."""
    for secret in secrets:
        for spelling in {secret, secret.lower(), quote(secret), json.dumps(secret)[1:-1]}:
            text = text.replace(spelling, "[secret]") if len(secret) > 5 else text
    return text
