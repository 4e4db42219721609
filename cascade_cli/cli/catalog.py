"""`cascade catalog`: a record for each product of a shop or a listing."""

from itertools import chain
from typing import Annotated

from typer import Argument, Context, Option

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import (
    DEFAULT_MAPS,
    MapsOption,
    MinConfidenceOption,
    UrlOption,
    warn_of_missing_maps,
)
from cascade_cli.cli.outputs import Files, ResumeOption, WorkersOption, reported
from cascade_cli.core.errors import CascadeError

DEFAULT_CHECK = 3


def command(
    context: Context,
    pages: Annotated[
        list[str] | None,
        Argument(metavar="PAGE", help="Home pages, listings or saved listings.", show_default=False),
    ] = None,
    *,
    files: Files,
    listed: Annotated[str | None, Option("--pages", metavar="LIST", help="A list of more pages.")] = None,
    url: UrlOption = None,
    check: Annotated[
        int, Option("--check", metavar="N", min=0, help="Product pages to hold each source against.")
    ] = DEFAULT_CHECK,
    limit: Annotated[int | None, Option("--limit", metavar="N", min=1, help="Stop after N products.")] = None,
    resume: ResumeOption = False,
    min_confidence: MinConfidenceOption = None,
    maps: MapsOption = DEFAULT_MAPS,
    workers: WorkersOption = None,
    fetch: FetchOptions,
) -> None:
    """Give a record for each product of a shop or a listing.

    Prices come in bulk, from the platform's API or from listings, and are checked against a few product
    pages. A product's own page is read only where those leave it open. A saved page is read alone.

    \b
    Example:
      cascade catalog https://shop.example -o shop.jsonl
      cascade catalog https://shop.example/pans/ --limit 500
      cascade catalog saved.html --url https://shop.example/pans/
    """
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.record import Reject
    from cascade_cli.crawl.catalog.run import Plan, Run
    from cascade_cli.crawl.catalog.tally import Earlier, Tally
    from cascade_cli.crawl.pages import listed_entries, page_entry
    from cascade_cli.engine.store import MapStore

    if not pages and not listed:
        raise CascadeError("There is no page to read. Give a shop's URL, a saved listing, or --pages LIST.")
    files.check(*(pages or ()), *([listed] if listed else []))
    warn_of_missing_maps(context, maps)
    plan = Plan(Thresholds.parse(min_confidence or ()), check, MapStore.checked(maps), workers)
    given = [page_entry(page, url) for page in pages or ()]
    for entry in given:
        if isinstance(entry, Reject):
            raise CascadeError(f"{entry.url}: {entry.reason}.")
    entries = chain(given, listed_entries(listed, url))
    earlier = Earlier()
    with reported(files, resume=resume, kept=earlier.add) as job:
        job.writer.open(resume=resume)
        tally = Tally(job.writer, job.summary.add, limit, earlier)
        fetch.run(lambda fetcher: Run(plan, tally).through(entries, fetcher))
        job.summary.missing = tally.missing
