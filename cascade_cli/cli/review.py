"""`cascade review`: settle the pages that a crawl held back, by asking."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cascade_cli.cli.console import counted, log
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import DEFAULT_MAPS, JsonOption, MapsOption, MinConfidenceOption
from cascade_cli.cli.outputs import check_writable


def command(
    rejects: Annotated[str, Argument(metavar="REJECTS", help="A crawl's rejects, or its output.")],
    *,
    answers: Annotated[
        str | None,
        Option("--answers", metavar="FILE", help="Do not ask: a CSV with url and a column a field."),
    ] = None,
    truth: Annotated[
        Path | None, Option("--truth", metavar="FILE", help="Add the answers to this truth.jsonl, for eval.")
    ] = None,
    as_json: JsonOption = False,
    maps: MapsOption = DEFAULT_MAPS,
    min_confidence: MinConfidenceOption = None,
    fetch: FetchOptions,
) -> None:
    """Settle the pages that a crawl was unsure of.

    Asks one question for each shop and cause, and pins the answer in the shop's map, so that the next crawl
    gives records. An answer is a candidate's number, a value, "no price", "not a product" or "skip".
    With --json it asks nothing, and lists the open questions.

    \b
    Example:
      cascade review out.rejects.jsonl
      cascade review out.rejects.jsonl --answers answers.csv
    """
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.cli.review_desk import Desk
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.reports.feeds import Feed

    feed = Feed.named(rejects)
    check_writable(truth, inputs=(str(feed.path), answers or "-"), called="an input")
    report = JsonReport(maps, ("questions", "outcomes"), as_json=as_json)
    desk = Desk(Thresholds.parse(min_confidence or ()), fetch, truth, report)
    is_whole = desk.take(feed, answers) if answers else desk.ask(feed)
    if desk.settled:
        log.info(
            "%s settled. Crawl again, without --resume, for the records.", counted(len(desk.settled), "page")
        )
    report.end(ok=is_whole)
