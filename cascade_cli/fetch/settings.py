"""How to fetch: for every host, and for the hosts that have a table of their own."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

RenderMode = Literal["never", "auto", "always"]


@dataclass(frozen=True, slots=True, kw_only=True)
class HostSettings:
    """What may differ from host to host. Whatever can hold a secret stays out of the repr."""

    timeout: float = 30.0
    delay: float = 0.25
    per_host: int = 4
    ignore_robots: bool = False
    user_agent: str | None = None
    impersonate: str | None = None
    proxy: str | None = field(default=None, repr=False)
    via: str | None = field(default=None, repr=False)
    """A fetch service's address, with `{url}` where the page's goes."""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """Names are in lower case."""
    cookies: dict[str, list[str]] = field(default_factory=dict, repr=False)
    """The lines of a cookie file, by domain."""
    sign_key: Path | None = None
    signature_agent: str | None = None
    """The header's value."""
    render: RenderMode = "never"
    wait_for: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class FetchSettings:
    """Everything that a fetcher needs, in a form that can travel to another process."""

    default: HostSettings = field(default_factory=HostSettings)
    hosts: dict[str, HostSettings] = field(default_factory=dict)
    """By the name that the host's map goes by. `headers` holds only the host's own."""
    store: Path | None = None
    offline: bool = False
    chromium: str | None = None

    def table(self, host: str) -> HostSettings | None:
        """A host's own settings. A table that names no port covers every port."""
        name, _, port = host.rpartition("_")
        return self.hosts.get(host) or (self.hosts.get(name) if port.isdigit() else None)

    def for_host(self, host: str) -> HostSettings:
        return self.table(host) or self.default
