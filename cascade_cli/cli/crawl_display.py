"""What a crawl shows on standard error: a progress bar while it runs, and a summary at its end."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table

from cascade_cli.cli.console import counted, err, log, quiet, safe
from cascade_cli.reports.summary import NO_HOST, Summary

MAX_HOST_ROWS = 15
MAX_HOST_WARNINGS = 10


@contextmanager
def progress(summary: Summary, listed: Callable[[], int], *, wanted: bool) -> Iterator[None]:
    """The total grows while the list is still being read."""
    if not wanted or quiet() or not err.is_terminal:
        yield
        return
    from rich.live import Live
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (BarColumn(None), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
    bar = Progress(*columns, console=err, expand=True)
    task, total = bar.add_task("", total=None), summary.total

    def current() -> RenderableType:
        counts = f"{total.records:,} records, {total.rejects:,} rejects"
        bar.update(task, total=listed() or None, completed=total.inputs, description=counts)
        return bar.get_renderable()

    with Live(get_renderable=current, console=err, transient=True, redirect_stdout=False):
        yield


def show_summary(summary: Summary, rejects_file: object) -> None:
    if not quiet():
        _show_counts(summary, rejects_file)
    for advice in summary.advice:
        log.info("%s", advice)
    _warn_of_empty_hosts(summary)
    if drifted := [host for host, counts in summary.hosts.items() if counts.work["fallbacks"]]:
        hosts = ", ".join(drifted[:3]) + (f" and {len(drifted) - 3:,} more" if len(drifted) > 3 else "")
        pages = counted(summary.total.work["fallbacks"], "page")
        log.warning("The map did not fit %s of %s. Run `cascade heal` on some of them.", pages, hosts)


def _warn_of_empty_hosts(summary: Summary) -> None:
    """A shop that is down must show even under -q, and even when the others make the run a success."""
    empty = [
        row for row in summary.hosts.items() if row[1].inputs and not row[1].records and row[0] != NO_HOST
    ]
    empty.sort(key=lambda row: (-row[1].inputs, row[0]))
    for host, counts in empty[:MAX_HOST_WARNINGS]:
        reason = safe(counts.first_reason, limit=200).plain
        log.warning("%s gave no record: %s. The first: %s.", host, _listed(counts.statuses), reason)
    if more := empty[MAX_HOST_WARNINGS:]:
        log.warning("%s gave no record either. --summary FILE lists them.", counted(len(more), "other host"))


def _show_counts(summary: Summary, rejects_file: object) -> None:
    total = summary.total
    if len(summary.hosts) > 1:
        err.print(_host_table(summary))
    log.info("%s in %.1f s.", counted(total.inputs, "input"), summary.seconds)
    log.info("%s%s", counted(total.records, "record"), _listed(total.sources, ": "))
    if total.fast:
        log.info("%s came by the fast path.", counted(total.fast, "record"))
    where = f" (in {rejects_file})" if rejects_file and total.rejects else ""
    log.info("%s%s%s", counted(total.rejects, "reject"), _listed(total.statuses, ": "), where)
    if work := total.work_done:
        log.info("%s", work)
    if summary.resumed:
        log.info("Of these, %s had been done before.", counted(summary.resumed, "input"))


def _host_table(summary: Summary) -> Table:
    """The hosts with the most rejects, since those need a look."""
    table = Table("Host", Column("Inputs", justify="right"), "Records", "Rejects", box=box.SIMPLE_HEAD)
    hosts = sorted(summary.hosts.items(), key=lambda row: (-row[1].rejects, -row[1].inputs, row[0]))
    for host, counts in hosts[:MAX_HOST_ROWS]:
        records = "\n".join(filter(None, (_listed(counts.sources), counts.work_done)))
        table.add_row(safe(host), f"{counts.inputs:,}", records, safe(_listed(counts.statuses), "yellow"))
    if len(hosts) > MAX_HOST_ROWS:
        table.caption = f"and {len(hosts) - MAX_HOST_ROWS:,} more hosts; --summary FILE has them all"
    return table


def _listed(counts: Counter[str], before: str = "") -> str:
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
    return before + listed if listed else ""
