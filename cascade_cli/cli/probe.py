"""`cascade probe`: what a site is built with, what its page holds, and what a crawl would make of it."""

import json
import sys
from functools import partial
from typing import Annotated

from typer import Argument, Exit, Option

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import (
    DEFAULT_MAPS,
    AllowHostOption,
    JsonOption,
    MapsOption,
    MinConfidenceOption,
    UrlOption,
)
from cascade_cli.core.errors import CascadeError


def command(
    page: Annotated[
        str, Argument(metavar="PAGE", help="A URL, a saved page (.html, .html.gz), or - for standard input.")
    ],
    more: Annotated[
        list[str] | None,
        Argument(
            metavar="PAGE", help="More of the site, to see which locators hold on all.", show_default=False
        ),
    ] = None,
    *,
    find: Annotated[
        list[str] | None,
        Option("--find", metavar="VALUE", help="Show each path or selector that holds this. May repeat."),
    ] = None,
    blob: Annotated[
        str | None, Option("--blob", metavar="NAME", help="Print this blob as JSON, or a match of --find.")
    ] = None,
    path: Annotated[
        str | None,
        Option("--path", metavar="PATH", help="Print only this JMESPath of it. Alone, a CSS selector."),
    ] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    maps: MapsOption = DEFAULT_MAPS,
    min_confidence: MinConfidenceOption = None,
    allow_host: AllowHostOption = None,
    fetch: FetchOptions,
) -> None:
    """Show what a site is built with, what its page holds, and the best way to read it.

    Makes at most 8 requests, and none for a saved page. The host's map is used if there is one.
    Nothing is written, and no model is called.

    \b
    Example:
      cascade probe https://shop.example/p/1
      cascade probe page.html --find 19.99 --find "Milk Pan"
      cascade probe page.html --blob __NEXT_DATA__ --path props.pageProps.product
      cascade probe a.html b.html c.html
    """
    from cascade_cli.cli.probe_job import Job
    from cascade_cli.cli.probe_next import next_step
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.record import plain
    from cascade_cli.core.urls import host_of, masked
    from cascade_cli.engine.store import MapStore

    pages, sought = [page, *(more or ())], find or []
    if not all(value.strip() for value in sought):
        raise CascadeError('--find is empty. Give a value that the page shows, such as --find "19.99".')
    thresholds, store = Thresholds.parse(min_confidence or ()), MapStore(maps)
    store.get(host_of(page))  # a malformed map is refused before any request
    job = Job(pages, url, frozenset(allow_host or ()), store, thresholds, sought)
    if blob or path:
        if sought or more:
            raise CascadeError("--blob prints the data of one page. Leave out --find and the other pages.")
        data = fetch.run(partial(job.data, blob, path))
        # A blob's text may hold what drives a terminal.
        print(json.dumps(data, indent=2, ensure_ascii=sys.stdout.isatty(), default=plain))
        return
    found = fetch.run(job.inspect)
    step = next_step(found, list(map(masked, pages)), url, maps, fetch)
    if as_json:
        print(json.dumps(found.to_dict() | {"next": plain(step)}))
    else:
        from cascade_cli.cli.console import out
        from cascade_cli.cli.probe_screen import show

        show(out, found, sought, step, store.path(host_of(found.url or "") or ""))
    raise Exit(1 if sought and not found.has_match else 0)
