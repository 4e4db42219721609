"""`cascade probe`: what one page holds, and what a crawl would make of it."""

import json
import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import (
    DEFAULT_MAPS,
    AllowHostOption,
    JsonOption,
    MapsOption,
    MinConfidenceOption,
    UrlOption,
)
from cascade_cli.core.errors import CascadeError, NoPage

if TYPE_CHECKING:
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.engine.probe import Probe, Step
    from cascade_cli.engine.store import MapStore
    from cascade_cli.fetch.fetcher import Fetcher


def command(
    page: Annotated[
        str, Argument(metavar="PAGE", help="A URL, a saved page (.html, .html.gz), or - for standard input.")
    ],
    *,
    find: Annotated[
        list[str] | None,
        Option("--find", metavar="VALUE", help="Show each path or selector that holds this. May repeat."),
    ] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    maps: MapsOption = DEFAULT_MAPS,
    min_confidence: MinConfidenceOption = None,
    allow_host: AllowHostOption = None,
    fetch: FetchOptions,
) -> None:
    """Show a page's embedded data, the claims to each field, the record, and which tier will serve.

    The host's map is used if there is one. Nothing is written, and no model is called.

    \b
    Example:
      cascade probe https://shop.example/p/1
      cascade probe page.html --find 19.99 --find "Milk Pan"
    """
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.urls import host_of, masked
    from cascade_cli.engine.store import MapStore

    sought = find or []
    if not all(value.strip() for value in sought):
        raise CascadeError('--find is empty. Give a value that the page shows, such as --find "19.99".')
    thresholds, store = Thresholds.parse(min_confidence or ()), MapStore(maps)
    store.get(host_of(page))  # a malformed map is refused before any request
    allowed = frozenset(allow_host or ())
    address, report = fetch.run(partial(_probe, page, url, allowed, store, thresholds, sought))
    if as_json:
        print(json.dumps(report.to_dict()))
        return
    from cascade_cli.cli.console import out
    from cascade_cli.cli.probe_screen import show

    show(out, report, sought, _next_command(report.advice.step, masked(page), address, url, maps))


async def _probe(
    page: str,
    url: str | None,
    allowed: frozenset[str],
    store: "MapStore",
    thresholds: "Thresholds",
    sought: list[str],
    fetcher: "Fetcher",
) -> tuple[str | None, "Probe"]:
    """A refusal by the shop is an answer to show. Any other failure leaves nothing to probe."""
    from cascade_cli.core.errors import LimitExceeded
    from cascade_cli.core.pipeline import Analysis
    from cascade_cli.core.record import Reject
    from cascade_cli.crawl.pages import load_entry, page_entry
    from cascade_cli.engine.api.prober import ApiProber
    from cascade_cli.engine.probe import probe_of_reject

    loaded = await load_entry(page_entry(page, url), fetcher)
    if isinstance(loaded, Reject):
        if loaded.status != "blocked":
            advice = " Check the address." if loaded.status == "gone" else ""
            raise NoPage(f"{page}: {loaded.reason}.{advice}", loaded.status)
        return loaded.url, probe_of_reject(loaded)
    parsed = Analysis(loaded)
    try:
        address, map_ = parsed.url, store.get(parsed.host)
    except LimitExceeded as error:
        raise CascadeError(f"{page}: {error}.") from None
    return address, await ApiProber(fetcher, allowed).probe(parsed, map_, thresholds, sought)


def _next_command(step: "Step | None", page: str, address: str | None, url: str | None, maps: Path) -> str:
    """Ready to paste. `address` is where the page came from, as far as is known."""
    given, live = shlex.quote(address or "PAGE" if page == "-" else page), shlex.quote(address or "URL")
    folder = "" if maps == DEFAULT_MAPS else f" --maps {shlex.quote(str(maps))}"
    origin = f" --url {live}" if (url and page != "-") or not address else ""
    commands = {
        "crawl": f"echo {given} | cascade crawl -{folder}",
        "genmap": f"cascade genmap {given}{origin}{folder}",
        "genmap --render": f"cascade genmap {live} --render{folder}",
        "heal": f"cascade heal {given}{origin}{folder}",
        "render": f"cascade probe {live} --render",
        "impersonate": f"cascade probe {live} --impersonate chrome",
        "catalog": f"cascade catalog {given}{origin}",
        "discover": f"cascade discover {live}",
    }
    return commands[step] if step else ""
