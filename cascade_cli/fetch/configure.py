"""Options and host tables, as people type them, checked and turned into settings before any request.

No message here repeats a value that could hold a secret.
"""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote, urlsplit

from cascade_cli.core.errors import CascadeError
from cascade_cli.fetch.access import CONTROL, HEADER_NAME
from cascade_cli.fetch.cookies import read_cookies
from cascade_cli.fetch.settings import FetchSettings, HostSettings, RenderMode
from cascade_cli.fetch.targets import named_host, target_of

MAX_SECONDS = 86_400
MAX_PER_HOST = 64

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")


def fetch_settings(options: Mapping[str, Any], tables: Mapping[str, Mapping[str, Any]]) -> FetchSettings:
    """`options` has the fields of the command line's group."""
    if options["offline"] and not options["store"]:
        raise CascadeError("--offline replays a page store. Name its folder with --store.")
    given = {key: options[key] for key in _READERS if options.get(key) is not None}
    default = _overridden(HostSettings(), given, "--")
    inherited = replace(default, headers={})
    return FetchSettings(
        default=default,
        hosts={
            _host(name): _overridden(inherited, table, f'[hosts."{name}"] ') for name, table in tables.items()
        },
        store=options["store"],
        offline=options["offline"],
        chromium=options["chromium"],
    )


def _overridden(settings: HostSettings, table: Mapping[str, Any], where: str) -> HostSettings:
    changes = {}
    for typed, value in table.items():
        key = typed.lower().replace("-", "_")
        label = where + typed.replace("_", "-")
        if key not in _READERS:
            raise CascadeError(f"{label} cannot be set for a host. {_hint(key, value)}")
        try:
            changes["headers" if key == "header" else key] = _READERS[key](value)
        except ValueError as error:
            raise CascadeError(f"{label}: {error}.") from None
    settings = replace(settings, **changes)
    if bool(settings.sign_key) != bool(settings.signature_agent):
        raise CascadeError(
            f"{where}sign-key and {where}signature-agent go together: the key, and the address of its directory."
        )
    return settings


def _hint(key: str, value: object) -> str:
    if close := get_close_matches(key, _READERS, n=1):
        return f"Did you mean {close[0].replace('_', '-')}?"
    if isinstance(value, dict):
        return 'Put the whole name in quotes: [hosts."shop.example"].'
    return f"These can: {', '.join(_READERS).replace('_', '-')}."


def _host(name: str) -> str:
    if (host := named_host(name)) is None:
        raise CascadeError(f'[hosts."{name}"] does not name a host. Write it as [hosts."shop.example"].')
    return host


def _number(value: object, least: float, most: float) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise ValueError(f"give a number from {least:g} to {most:g}, not {value}")
    return number


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("give true or false, without quotes")
    return value


def _text(value: object, escape: Callable[[str], str] = str) -> str:
    """With each `${NAME}` taken from the environment, so that no file need hold a secret."""
    if not isinstance(value, str):
        raise ValueError("give text, in quotes")
    for name in _VARIABLE.findall(value):
        if not os.environ.get(name):
            raise ValueError(f"the environment variable {name} is not set")
    text = _VARIABLE.sub(lambda variable: escape(os.environ[variable[1]].strip()), value).strip()
    if CONTROL.search(text):
        raise ValueError("the value must be one line of text")
    return text


def _url_text(value: object) -> str:
    return _text(value, lambda secret: secret if "://" in secret else quote(secret, safe=""))


def _headers(value: object) -> dict[str, str]:
    if isinstance(value, dict):
        value = [f"{name}: {text}" for name, text in value.items()]
    headers = {}
    for line in value if isinstance(value, list) else [value]:
        name, colon, text = _text(line).partition(":")
        if not colon or not HEADER_NAME.fullmatch(name.strip()):
            raise ValueError("write each header as 'Name: value'")
        headers[name.strip().lower()] = text.strip()
    return headers


def _impersonate(value: object) -> str | None:
    from curl_cffi.requests.impersonate import BrowserTypeLiteral

    browser = _text(value).lower()
    if browser and browser not in get_args(BrowserTypeLiteral):
        raise ValueError(
            f"{browser} is not known. Give chrome, firefox, safari or edge, or a version: chrome131"
        )
    return browser or None


def _proxy(value: object) -> str | None:
    if not (url := _url_text(value)):
        return None
    url = url if "://" in url else f"http://{url}"
    if url.partition(":")[0].lower() not in _PROXY_SCHEMES or not target_of("http:" + url.partition(":")[2]):
        raise ValueError("write it as http://HOST:PORT or socks5h://USER:PASSWORD@HOST:PORT")
    return url


def _via(value: object) -> str | None:
    if not (template := _url_text(value.replace("${url}", "{url}") if isinstance(value, str) else value)):
        return None
    if (
        re.findall(r"\{\w*\}", template) != ["{url}"]
        or not target_of(template)
        or "{" in urlsplit(template).netloc
    ):
        raise ValueError(
            "write it as 'https://service.example/?key=${SERVICE_KEY}&url={url}', in single quotes"
        )
    return template


def _file(value: object) -> Path:
    return Path(value if isinstance(value, Path) else _text(value)).expanduser()


def _sign_key(value: object) -> Path:
    if "PRIVATE KEY" in str(value):
        raise ValueError("give the name of the key's file, not the key")
    if not find_spec("http_message_signatures"):
        raise ValueError("signing needs the sign extra: pip install '.[sign]' in cascade's folder")
    from cascade_cli.fetch.signing import read_key

    read_key(_file(value))
    return _file(value)


def _signature_agent(value: object) -> str:
    """Return the header's value: a string, as Cloudflare verifies it, or with `LABEL=` the later drafts' dictionary."""
    agent = re.fullmatch(r'([a-z][a-z0-9_-]*=)?"?(https?://[!#-\[\]-~]+)"?', _text(value))
    if not agent or not (target := target_of(agent[2])) or target.authorization:
        raise ValueError("give the site that hosts your key directory, such as https://bot.example")
    return f'{agent[1] or ""}"{agent[2]}"'


def _render(value: object) -> object:
    if value not in get_args(RenderMode):
        raise ValueError("give never, auto or always")
    return value


_READERS: dict[str, Callable[[Any], Any]] = {
    "delay": lambda value: _number(value, 0, MAX_SECONDS),
    "per_host": lambda value: int(_number(value, 1, MAX_PER_HOST)),
    "timeout": lambda value: _number(value, 0.01, MAX_SECONDS),
    "ignore_robots": _switch,
    "user_agent": _text,
    "header": _headers,
    "headers": _headers,
    "cookies": lambda value: read_cookies(_file(value)),
    "sign_key": _sign_key,
    "signature_agent": _signature_agent,
    "impersonate": _impersonate,
    "proxy": _proxy,
    "via": _via,
    "render": _render,
    "wait_for": _text,
}
