"""What `audit` shows: a table for each template and listing, then the findings."""

from rich.text import Text

from cascade_cli.cli.console import counted, log, out, safe
from cascade_cli.cli.json_report import JsonReport
from cascade_cli.cli.map_table import show_rows, show_template
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.engine.audit import Report, audit_map
from cascade_cli.engine.rows import audit_rows, listings_among
from cascade_cli.engine.sampling import samples_of
from cascade_cli.learn.audit.checks import Finding
from cascade_cli.learn.model.client import Model


def show_audit(
    host: str, map_: Map, documents: list[Document], model: Model | None, told: JsonReport
) -> bool:
    """Audit one host's map on its pages, and return whether it passes."""
    listings, documents = listings_among(map_, documents)
    samples = samples_of(documents, map=map_, most=None)
    if not (samples or listings):
        log.error("%s: there is no page to check the map on.", host)
        return False
    reports, findings = audit_map(map_, samples, model)
    for page, read in listings:
        own = list(audit_rows(page, read))
        show_rows(host, page, read, [finding.key for finding in own])
        told.rows(host, page.document.url, read)
        findings += own
    for report in reports:
        out.print(safe(f"{host}, template {report.template.name}", "bold"))
        marks = {key: _verdict(report, key) for key in report.template.locators}
        show_template(report.template, report.samples, "Audits", marks)
        findings += report.findings
        told.template(host, report.template, report.samples)
        _warn(report)
    told.findings(host, findings)
    _show(findings)
    if findings:
        log.error(
            "%s: %s. Run `cascade heal` with these pages, or edit the map.",
            host,
            counted(len(findings), "finding"),
        )
    else:
        pages = {sample.page.document.url for sample in samples}  # a page and its API's reply count once
        log.info("%s: the map passes on %s.", host, counted(len(pages) + len(listings), "page"))
    return not findings


def _show(findings: list[Finding]) -> None:
    """Print each fault once, since a redesign causes the same one on every page."""
    alike: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        alike.setdefault((finding.audit, finding.key, finding.words), []).append(finding)
    for first, *others in alike.values():
        more = f" and {counted(len(others), 'other page')}" if others else ""
        out.print(Text.assemble(safe(f"{first.audit} audit: ", "red"), safe(first), more), soft_wrap=True)


def _verdict(report: Report, key: str) -> Text:
    if failed := dict.fromkeys(each.audit for each in report.findings if each.key == key):
        return safe(f"fails: {', '.join(failed)}", "red")
    opinions = [each for each in report.opinions if each.key == key]
    against = {each.witness for each in opinions if not each.agrees}
    agreeing = dict.fromkeys(each.witness for each in opinions if each.witness not in against)
    return safe("pass" + (f"; agreed by {', '.join(agreeing)}" if agreeing else ""), "green")


def _warn(report: Report) -> None:
    failed = {(each.key, each.page) for each in report.findings}
    for each in report.opinions:
        if not each.agrees and (each.key, each.page) not in failed:
            log.warning("%s: %s on %s.", each.key, each.words, each.page)
    if len(report.samples) == 1:
        log.warning("One page allows no cross-page audit of %s. Give three or more.", report.template.name)
    for key in report.template.unverified:
        log.warning('%s rests on a model\'s word. Check it, then delete it from the "unverified" line.', key)
