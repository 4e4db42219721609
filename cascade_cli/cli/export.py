"""`cascade export`: a crawl's output as a flat table, for a spreadsheet or a warehouse."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cascade_cli.cli.console import counted, log
from cascade_cli.cli.outputs import STDOUT, check_writable


def command(
    name: Annotated[
        str, Argument(metavar="FEED", help="Any output of crawl or catalog, or - for standard input.")
    ],
    out: Annotated[
        Path, Option("--out", "-o", metavar="OUT", help="A .csv, .xlsx or .parquet file, or - to print CSV.")
    ],
    variants: Annotated[bool, Option("--variants", help="A row for each variant.")] = False,
) -> None:
    """Write a crawl's records as one flat table.

    Prices are numbers, and SKUs and GTINs are text. Custom fields and kept columns are columns of their own.
    A database stands for its last run, and prices.sqlite@-1 for the one before.

    \b
    Example:
      cascade export out.jsonl -o prices.xlsx
      cascade export prices.sqlite -o variants.parquet --variants
      cascade crawl urls.txt | cascade export - -o -
    """
    from cascade_cli.reports.export.formats import draft_of, export
    from cascade_cli.reports.feeds import Feed

    def stop(number: int, _: object) -> None:
        draft_of(out).unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    signal.signal(signal.SIGTERM, stop)
    feed = Feed.named(name)
    check_writable(out, inputs=(str(feed.path),), called="the feed")
    log.info(
        "%s in %s.",
        counted(export(feed, out, by_variant=variants), "row"),
        "standard output" if out == STDOUT else out,
    )
