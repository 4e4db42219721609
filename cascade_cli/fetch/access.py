"""How a request leaves: directly, by a proxy or through a fetch service; with whose headers and cookies."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from cascade_cli.core.urls import is_same_site
from cascade_cli.fetch.cookies import lines_for
from cascade_cli.fetch.messages import Request
from cascade_cli.fetch.settings import FetchSettings, HostSettings
from cascade_cli.fetch.targets import Target, target_of

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
HARMLESS_HEADERS = ("accept", "accept-language", "content-type")
# These describe one connection. Taken from a map or a page, they could reach another site or split a request.
_CONNECTION_HEADERS = frozenset(
    ("host", "content-length", "transfer-encoding", "connection", "upgrade", "accept-encoding", "range")
)


@dataclass(frozen=True, slots=True, repr=False)
class Route:
    """What really goes on the wire."""

    target: Target
    """The fetch service, where there is one."""
    headers: dict[str, str]
    cookies: list[str]
    impersonate: str | None
    proxy: str | None
    via: bool
    signer: tuple[Path, str] | None = None
    """The key's file and the Signature-Agent."""

    @property
    def relay(self) -> str | None:
        """What stands between us and the shop, in words."""
        return "fetch service" if self.via else "proxy" if self.proxy else None


def given_cookies(request: Request, target: Target, given: Target, settings: FetchSettings) -> list[str]:
    """Return the lines of the user's cookie file that this request may carry."""
    rules = settings.table(target.host) or settings.for_host(given.host)
    if not rules.cookies or rules.via or (request.by_script and not is_same_site(target.host, given.host)):
        return []
    other_port = target.name == given.name and target.host != given.host  # cookies know no ports
    return [] if other_port else lines_for(rules.cookies, target.name)


def route_for(
    request: Request, target: Target, given: Target, settings: FetchSettings, cookies: list[str]
) -> Route | None:
    """The way to `target`, on behalf of the URL `given` by the user; None if a service cannot take it.

    A host with no table, such as a shop's CDN, is reached the way that the shop is, but without its headers.
    """
    table = settings.table(target.host)
    rules = table or settings.for_host(given.host)
    headers = _sendable(request.headers)
    if rules.via:
        service = target_of(rules.via.replace("{url}", quote(target.url, safe="")))
        if service is None:
            return None
        own = settings.table(service.host)
        headers = {name: headers[name] for name in HARMLESS_HEADERS if name in headers}
        return _route(service, rules, headers | (own.headers if own else {}), [])
    if request.by_script and not is_same_site(target.host, given.host):
        return _route(target, rules, headers, [])
    custom = settings.default.headers if target.keeps_secrets_of(given) else {}
    if given.authorization and target.keeps_secrets_of(given):
        headers.setdefault("authorization", given.authorization)
    if table and (target.secure or not given.secure):
        custom = custom | table.headers
    if "cookie" in custom and "cookie" in headers:
        headers["cookie"] += f"; {custom['cookie']}"
    return _route(target, rules, custom | headers, cookies)


def _route(target: Target, rules: HostSettings, headers: dict[str, str], cookies: list[str]) -> Route:
    if target.authorization:
        headers.setdefault("authorization", target.authorization)
    if rules.user_agent:
        headers.setdefault("user-agent", rules.user_agent)
    proxy = rules.proxy or _proxy_from_environment(target.name, target.secure)
    key, agent = rules.sign_key, rules.signature_agent
    signer = (key, agent) if key and agent and not rules.via else None
    return Route(target, headers, cookies, rules.impersonate, proxy, bool(rules.via), signer)


def _sendable(headers: dict[str, str]) -> dict[str, str]:
    """A value with a line break in it would be a second header, so it is left out."""
    return {
        name.lower(): value
        for name, value in headers.items()
        if HEADER_NAME.fullmatch(name)
        and name.lower() not in _CONNECTION_HEADERS
        and not CONTROL.search(value)
    }


@lru_cache(maxsize=1024)
def _proxy_from_environment(name: str, secure: bool) -> str | None:
    """`https_proxy` and its kin. Another machine cannot reach our loopback, so that is never sent there."""
    from urllib.request import getproxies, proxy_bypass

    if re.fullmatch(r"(.+\.)?localhost|127(\.\d+){3}|::1", name):
        return None
    proxies = getproxies()
    proxy = proxies.get("https" if secure else "http") or proxies.get("all")
    return proxy if proxy and not proxy_bypass(name) else None
