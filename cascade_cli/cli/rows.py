"""`genmap --rows` and `audit` on a listing, and a row template on the screen."""

from collections.abc import Collection, Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from cascade_cli.cli.console import counted, log, out, safe
from cascade_cli.cli.json_report import JsonReport
from cascade_cli.core.listing.rows import Rows, next_page, read_rows
from cascade_cli.core.maps import describe
from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.engine.changes import TrackedStore
from cascade_cli.engine.rows import audit_rows
from cascade_cli.learn.audit.checks import Finding
from cascade_cli.learn.rows.template import LearnedRows

MOST_VALUES = 3


def show_learned(
    host: str, documents: Sequence[Document], learned: LearnedRows, store: TrackedStore, report: JsonReport
) -> bool:
    """Show a new template on its page, try it on the others, and return whether every field was written."""
    page, *others = map(Analysis, documents)
    read = read_rows(page, learned.template)
    show_rows(host, page, read, learned.failed, report)
    for key, why in learned.failed.items():
        name = key.removeprefix(EXTRA)
        log.error("%s: %s. Give its value in the first row with --expect %s=VALUE.", name, why, name)
    for each, rows in ((page, read), *((other, read_rows(other, learned.template)) for other in others)):
        for finding in audit_rows(each, rows):
            log.warning("%s.", finding)
    if store.dry_run:
        log.info("Nothing was written.")
    else:
        log.info(
            "Wrote %s and its fingerprints. `cascade catalog` now reads this site's rows.", store.path(host)
        )
    return not learned.failed


def check_rows(host: str, listings: Sequence[tuple[Analysis, Rows]], report: JsonReport) -> list[Finding]:
    """Show each listing's rows, and return what the audits find."""
    findings = []
    for page, read in listings:
        own = list(audit_rows(page, read))
        show_rows(host, page, read, [finding.key for finding in own], report)
        findings += own
    return findings


def show_rows(host: str, page: Analysis, read: Rows, failed: Collection[str], report: JsonReport) -> None:
    """`failed` has the keys to show in red, whether or not they have a locator."""
    template, rows = read.template, read.rows
    out.print(safe(f"{host}, template {template.name}", "bold"))
    columns = (
        Column("Locator", overflow="fold", ratio=3),
        Column("Found in"),
        Column("First values", ratio=3, no_wrap=True),
    )
    table = Table(
        Column("Field", no_wrap=True), *columns, box=box.SIMPLE_HEAD, expand=out.width <= 120, pad_edge=False
    )
    table.add_row(safe("rows", "bold"), safe(template.rows, "cyan"), counted(len(rows), "row"))
    for key in dict.fromkeys([*template.locators, *failed]):
        if key != "rows":
            where = (
                safe(describe(template.locators[key]), "cyan")
                if key in template.locators
                else safe("none", "red")
            )
            found = safe(sum(key in row.choices for row in rows), "red" if key in failed else "")
            values = (safe(in_words(row.value(key)), limit=60) for row in rows[:MOST_VALUES])
            table.add_row(safe(key.removeprefix(EXTRA), "bold"), where, found, Text("\n").join(values))
    if template.next:
        table.add_row(
            safe("next", "bold"),
            safe(describe(template.next), "cyan"),
            "",
            safe(next_page(page, template) or "none"),
        )
    out.print(table)
    report.rows(host, page.document.url, read)
