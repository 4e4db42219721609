"""What `crawl` and `catalog` share: the output options, and a run from its first file to its exit status."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cascade_cli.cli.console import counted, log
from cascade_cli.cli.options import OUTPUT, SCALE
from cascade_cli.core.errors import CascadeError, Refused

if TYPE_CHECKING:
    from cascade_cli.crawl.outputs.sink import Row
    from cascade_cli.crawl.writer import Writer
    from cascade_cli.reports.diff.largest import Largest
    from cascade_cli.reports.summary import Summary

STDOUT = Path("-")

ResumeOption = Annotated[bool, Option("--resume", help="Finish the run that was writing OUT.")]
WorkersOption = Annotated[
    int | None,
    Option(
        "--workers",
        metavar="N",
        min=1,
        help="Processes that read pages. Default: the cores.",
        rich_help_panel=SCALE,
    ),
]


@dataclass(frozen=True)
class Files:
    out: Annotated[
        Path | None,
        Option(
            "--out", "-o", metavar="OUT", help="Records: .jsonl, .jsonl.gz, .csv or .sqlite. Default: stdout."
        ),
    ] = None
    report: Annotated[
        Path | None, Option("--report", metavar="FILE", help="Write a report, as one HTML page.")
    ] = None
    min_coverage: Annotated[
        float,
        Option(
            "--min-coverage",
            metavar="X",
            show_default=False,
            help="Exit 1 if under this share of the inputs, such as 0.9, become records.",
        ),
    ] = 0.0
    format_name: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="jsonl, jsonl.gz, csv or sqlite, whatever OUT's name.",
            rich_help_panel=OUTPUT,
        ),
    ] = None
    rejects: Annotated[
        Path | None,
        Option(
            "--rejects",
            metavar="FILE",
            help="Default: beside OUT, else standard error.",
            rich_help_panel=OUTPUT,
        ),
    ] = None
    summary: Annotated[
        Path | None,
        Option(
            "--summary", metavar="FILE", help="Write the summary per host, as JSON.", rich_help_panel=OUTPUT
        ),
    ] = None
    since: Annotated[
        str | None,
        Option(
            "--since",
            metavar="OLD",
            help="The output that the report shows changes from. Default: OUT's last run.",
            rich_help_panel=OUTPUT,
        ),
    ] = None

    def check(self, *inputs: str) -> None:
        """Raises for a slip in the options. Found now, it costs neither a night's crawl nor an input file."""
        from cascade_cli.crawl.outputs import rejects_beside

        if not 0 <= self.min_coverage <= 1:
            raise CascadeError(
                f"--min-coverage {self.min_coverage:g}: give a share from 0 to 1, such as 0.9."
            )
        paths = (self.out or STDOUT, self.rejects or rejects_beside(self.out), self.summary, self.report)
        if paths.count(STDOUT) > 1:
            raise CascadeError("Only one output can go to standard output. Give the records a file: -o OUT.")
        if self.since and not (self.report and rejects_beside(self.out)):
            raise CascadeError(
                "--since compares a file of records in a report. Give -o OUT and --report FILE."
            )
        check_writable(*paths, inputs=inputs, called="the list")


def check_writable(*paths: Path | None, inputs: tuple[str, ...], called: str) -> None:
    """Raises unless each path can be written, and is neither another of them nor an input, which is so `called`."""
    from cascade_cli.crawl.outputs.sink import is_stream

    taken = {Path(name).resolve() for name in inputs}
    for path in paths:
        if path is None or path == STDOUT or is_stream(path):
            continue
        if not path.parent.is_dir():
            raise CascadeError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
        if path.is_dir() or path.resolve() in taken:
            raise CascadeError(
                f"Cannot write {path}: it is a folder, {called} or another output. Rename one."
            )
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise CascadeError(f"Cannot write {path}: it is read-only. Give another place.")
        taken.add(path.resolve())


@dataclass
class Job:
    """One run's files and counts. Each outcome goes to `writer.add` and to `summary.add`."""

    writer: "Writer"
    summary: "Summary"
    listed: Callable[[], int] = int
    """How many inputs this run is known to have so far, for the progress bar. 0 if that is unknown."""


@contextmanager
def reported(files: Files, *, resume: bool, kept: Callable[["Row"], None] | None = None) -> Iterator[Job]:
    """A job to run inside the block. After it come the summary, the reports and, as `Refused`, exit status 1.

    `kept` gets each row that a resumed run finds done.
    """
    from cascade_cli.cli.crawl_display import progress, show_summary
    from cascade_cli.crawl.writer import Writer
    from cascade_cli.reports.summary import Summary

    summary, started = Summary(), time.monotonic()
    on_screen = STDOUT in (files.out or STDOUT, files.rejects) and sys.stdout.isatty()

    def add_earlier(row: "Row") -> None:
        summary.add_earlier(row)
        if kept:
            kept(row)

    with _comparison(files, resume=resume) as compare:
        job = Job(Writer(files.out, files.rejects, files.format_name, add_earlier), summary)
        try:
            with job.writer, progress(summary, lambda: summary.resumed + job.listed(), wanted=not on_screen):
                yield job
        except (KeyboardInterrupt, OSError):
            if job.writer.resumable:
                log.warning("The crawl is not finished. Run it again with --resume to do the rest.")
            raise
        summary.seconds = time.monotonic() - started
        show_summary(summary, job.writer.rejects_path)
        _write_reports(summary, compare() if compare and summary.total.inputs else None, files)
    _check_coverage(summary, files.min_coverage)


@contextmanager
def _comparison(files: Files, *, resume: bool) -> Iterator[Callable[[], "Largest"] | None]:
    """For a report, a function that gives the changes once the run is over; None with no earlier run.

    The earlier run is read now, since this one may replace it.
    """
    if not (files.report and files.out and (files.since or files.out.is_file())):
        yield None
        return
    from cascade_cli.reports.diff.changes import changes
    from cascade_cli.reports.diff.items import items_of
    from cascade_cli.reports.diff.largest import largest
    from cascade_cli.reports.diff.pairs import add_new, paired
    from cascade_cli.reports.feeds import Feed

    new = Feed(files.out)
    old = Feed.named(files.since) if files.since else Feed(files.out, -1 if resume else 0)

    def compare() -> "Largest":
        add_new(pairs, items_of(new, files.rejects if files.rejects and files.rejects.is_file() else None))
        return largest(changes(pairs), files.since or f"the last run of {files.out}")

    with ExitStack() as stack:
        try:
            pairs = stack.enter_context(paired(items_of(old)))
            has_earlier = bool(pairs.execute("SELECT 1 FROM old").fetchone())
        except CascadeError as error:
            if files.since:
                raise
            log.debug("The report shows no changes: %s", error)
            has_earlier = False
        yield compare if has_earlier else None


def _check_coverage(summary: "Summary", least: float) -> None:
    total = summary.total
    if not total.records:
        raise Refused(
            "No page gave a record. Each reject says why." if total.inputs else "The list has no pages."
        )
    if least and summary.has_unsized_gap:
        raise Refused(
            f"An unknown number of products may be missing, so --min-coverage {least:g} is not shown to be met. "
            "The rejects say where."
        )
    if total.records / summary.expected < least:
        raise Refused(
            f"Only {total.records:,} of {counted(summary.expected, 'input')} gave a record, "
            f"which is under --min-coverage {least:g}. Each reject says why."
        )


def _write_reports(summary: "Summary", changed: "Largest | None", files: Files) -> None:
    if files.summary:
        _write(files.summary, f"{json.dumps(summary.to_dict(), indent=2)}\n".encode())
    if files.report:
        from cascade_cli.reports.html import report_page

        _write(files.report, report_page(summary, changed))


def _write(path: Path, data: bytes) -> None:
    try:
        (sys.stdout.buffer.write if path == STDOUT else path.write_bytes)(data)
    except OSError as error:
        error.filename = path
        raise
