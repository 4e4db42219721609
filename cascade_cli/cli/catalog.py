"""`cascade catalog`: a record for each product of a shop or a listing."""

from itertools import chain
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import (
    DEFAULT_MAPS,
    DEFAULT_VERIFY_EVERY,
    FETCHING,
    FieldsOption,
    FollowVariantsOption,
    MapsOption,
    MinConfidenceOption,
    UrlOption,
    VerifyEveryOption,
    warn_of_missing_maps,
)
from cascade_cli.cli.outputs import Files, ResumeOption, WorkersOption, reported
from cascade_cli.core.errors import CascadeError

if TYPE_CHECKING:
    from cascade_cli.crawl.catalog.tally import Tally
    from cascade_cli.reports.summary import Summary

_FOR_STOCK = (
    "Most records do not say whether the product is in stock, since their source does not. "
    "To read that from the product pages, give --fields name,price,currency,availability."
)


def command(
    context: Context,
    pages: Annotated[
        list[str] | None,
        Argument(metavar="PAGE", help="Home pages, listings, saved listings or feeds.", show_default=False),
    ] = None,
    *,
    files: Files,
    listed: Annotated[str | None, Option("--pages", metavar="LIST", help="A list of more pages.")] = None,
    url: UrlOption = None,
    check: Annotated[
        int | None,
        Option(
            "--check",
            metavar="N",
            min=0,
            help="Product pages to hold each source against. Default: 12, or the square root of its products.",
        ),
    ] = None,
    fields: FieldsOption = None,
    limit: Annotated[int | None, Option("--limit", metavar="N", min=1, help="Stop after N products.")] = None,
    resume: ResumeOption = False,
    min_confidence: MinConfidenceOption = None,
    maps: MapsOption = DEFAULT_MAPS,
    workers: WorkersOption = None,
    follow_variants: FollowVariantsOption = False,
    verify_every: VerifyEveryOption = DEFAULT_VERIFY_EVERY,
    fetch: FetchOptions,
    patience: Annotated[
        int,
        Option(
            "--patience",
            metavar="SECONDS",
            min=0,
            help="How long to wait in vain for a shop that fails.",
            rich_help_panel=FETCHING,
        ),
    ] = 30,
) -> None:
    """Give a record for each product of a shop or a listing.

    Prices come in bulk, from the platform's API, listings or a Google Merchant feed, and are written once a
    sample of product pages agrees. A list whose end is not proved is reported. A saved page is read alone.

    \b
    Example:
      cascade catalog https://shop.example -o shop.jsonl
      cascade catalog https://shop.example/pans/ --limit 500
      cascade catalog https://shop.example/feed.xml
      cascade catalog saved.html --url https://shop.example/pans/
    """
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.record import Reject, parse_fields
    from cascade_cli.crawl.catalog.run import Run, Setup
    from cascade_cli.crawl.catalog.tally import Earlier, Tally
    from cascade_cli.crawl.pages import listed_entries, page_entry
    from cascade_cli.crawl.processes import fork_first_worker
    from cascade_cli.engine.store import MapStore

    if not pages and not listed:
        raise CascadeError("There is no page to read. Give a shop's URL, a saved listing, or --pages LIST.")
    files.check(*(pages or ()), *([listed] if listed else []))
    warn_of_missing_maps(context, maps)
    thresholds, wanted = Thresholds.parse(min_confidence or ()), parse_fields(fields or ())
    setup = Setup(
        thresholds, check, MapStore.checked(maps), workers, wanted, verify_every, patience, follow_variants
    )
    given = [page_entry(page, url) for page in pages or ()]
    for entry in given:
        if isinstance(entry, Reject):
            raise CascadeError(f"{entry.url}: {entry.reason}.")
    entries = chain(given, listed_entries(listed, url))
    earlier = Earlier()
    fork_first_worker()
    with reported(files, resume=resume, kept=earlier.add) as job:
        job.writer.open(resume=resume)
        tally = Tally(job.writer, job.summary.add, limit, earlier, wanted)
        job.listed = lambda: tally.found
        fetch.run(lambda fetcher: Run(setup, tally).through(entries, fetcher))
        _sum_up(job.summary, tally, has_fields=wanted is not None)


def _sum_up(summary: "Summary", tally: "Tally", *, has_fields: bool) -> None:
    summary.add_work(tally.work)
    summary.missing, summary.has_unsized_gap = tally.missing, tally.has_unsized_gap
    summary.complete = {host: not (tally.is_cut or host in tally.incomplete) for host in summary.hosts}
    listed = (
        counts for counts in summary.hosts.values() if counts.sources["listing"] or counts.sources["feed"]
    )
    if not has_fields and any(2 * counts.nulls["availability"] > counts.records for counts in listed):
        summary.advice.append(_FOR_STOCK)
