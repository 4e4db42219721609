"""The options of every command that fetches, and the `[hosts."NAME"]` tables that override them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

from cascade_cli.cli.config import host_tables
from cascade_cli.fetch.settings import FetchSettings, HostSettings, RenderMode

if TYPE_CHECKING:
    from cascade_cli.fetch.fetcher import Fetcher

T = TypeVar("T")

_DEFAULT = HostSettings()


@dataclass(frozen=True)
class FetchOptions:
    delay: Annotated[
        float, Option("--delay", metavar="SECONDS", help="The gap between requests to one host.")
    ] = _DEFAULT.delay
    per_host: Annotated[int, Option("--per-host", metavar="N", help="Requests at once to one host.")] = (
        _DEFAULT.per_host
    )
    timeout: Annotated[
        float,
        Option("--timeout", metavar="SECONDS", help="The deadline for a page, with redirects and retries."),
    ] = _DEFAULT.timeout
    ignore_robots: Annotated[bool, Option("--ignore-robots", help="Do not obey robots.txt.")] = False
    user_agent: Annotated[
        str | None, Option("--user-agent", metavar="TEXT", help="Send this instead of cascade/VERSION.")
    ] = None
    header: Annotated[
        list[str] | None,
        Option("--header", "-H", metavar="'NAME: VALUE'", help="A header for the hosts that you name."),
    ] = None
    cookies: Annotated[
        Path | None, Option("--cookies", metavar="FILE", help="A cookies.txt in the Netscape format.")
    ] = None
    sign_key: Annotated[
        Path | None,
        Option("--sign-key", metavar="FILE", help="Sign requests (Web Bot Auth) with this Ed25519 key."),
    ] = None
    signature_agent: Annotated[
        str | None,
        Option("--signature-agent", metavar="URL", help="The site that hosts the key's directory."),
    ] = None
    impersonate: Annotated[
        str | None,
        Option("--impersonate", metavar="BROWSER", help="Connect as chrome, firefox or safari does."),
    ] = None
    proxy: Annotated[str | None, Option("--proxy", metavar="URL", help="An HTTP or SOCKS proxy.")] = None
    via: Annotated[
        str | None,
        Option(
            "--via", metavar="URL-TEMPLATE", help="A fetch service, with {url} and a ${VARIABLE} for its key."
        ),
    ] = None
    render: Annotated[
        RenderMode,
        Option("--render", help="Run pages in Chromium; auto takes only shells. Alone, it is always."),
    ] = _DEFAULT.render
    wait_for: Annotated[
        str | None, Option("--wait-for", metavar="CSS", help="When rendering, wait for this element.")
    ] = None
    chromium: Annotated[
        str | None, Option("--chromium", metavar="PATH", help="The browser, if it is not on PATH.")
    ] = None
    store: Annotated[
        Path | None, Option("--store", metavar="DIR", help="Keep what is fetched here, and revalidate it.")
    ] = None
    offline: Annotated[bool, Option("--offline", help="Replay --store, with no network.")] = False

    def settings(self) -> FetchSettings:
        from cascade_cli.fetch.configure import fetch_settings
        from cascade_cli.fetch.render.browser import chromium_path

        settings = fetch_settings(vars(self), host_tables())
        if any(each.render == "always" for each in (settings.default, *settings.hosts.values())):
            chromium_path(settings.chromium)
        return settings

    def run(self, job: Callable[["Fetcher"], Awaitable[T]]) -> T:
        """Run a job to its end, with a fetcher that has these options."""
        import asyncio

        from cascade_cli.fetch.fetcher import Fetcher

        async def with_fetcher() -> T:
            async with Fetcher(self.settings()) as fetcher:
                return await job(fetcher)

        return asyncio.run(with_fetcher())
