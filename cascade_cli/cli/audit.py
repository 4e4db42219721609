"""`cascade audit`: check a map against pages, and change nothing."""

from typing import TYPE_CHECKING

from rich.text import Text

from cascade_cli.cli.console import counted, log, out, safe
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.model_options import ModelOptions
from cascade_cli.cli.options import DEFAULT_MAPS, AllowHostOption, JsonOption, MapsOption, PageOptions

if TYPE_CHECKING:
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.core.maps import Map
    from cascade_cli.core.page import Document
    from cascade_cli.engine.audit import Report
    from cascade_cli.fetch.fetcher import Fetcher
    from cascade_cli.learn.model.client import Model


def command(
    given: PageOptions,
    *,
    as_json: JsonOption = False,
    maps: MapsOption = DEFAULT_MAPS,
    allow_host: AllowHostOption = None,
    model: ModelOptions,
    fetch: FetchOptions,
) -> None:
    """Check a site's map, hand-written or not, against some of its pages.

    Runs the structural, value and cross-page audits, and exits 1 on a finding. With --llm always, a model
    reads each page too, as a second opinion.

    \b
    Example:
      cascade audit https://shop.example/p/1 https://shop.example/p/2
      cascade audit --pages samples.txt
    """
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.crawl.pages import by_host, load_pages
    from cascade_cli.engine.api.prober import ApiProber
    from cascade_cli.engine.changes import TrackedStore
    from cascade_cli.learn.model.client import connect

    store = TrackedStore.checked(maps)
    told = JsonReport(store, ("templates", "findings"), as_json=as_json)

    async def load(fetcher: "Fetcher") -> dict[str, tuple[list["Document"], bool]]:
        hosts = by_host(await load_pages(given.pages, given.listed, given.url, fetcher, every=True))
        prober = ApiProber(fetcher, frozenset(allow_host or ()))
        return {host: await prober.for_audit(own, store.required(host)) for host, own in hosts.items()}

    hosts = fetch.run(load)
    reader = connect(model.settings()) if model.llm == "always" else None
    passed = [
        _audit(host, store.required(host), documents, reader, told) and served
        for host, (documents, served) in hosts.items()
    ]
    told.end(ok=all(passed))


def _audit(
    host: str, map_: "Map", documents: list["Document"], model: "Model | None", told: "JsonReport"
) -> bool:
    from cascade_cli.cli.map_table import show_template
    from cascade_cli.cli.rows import check_rows
    from cascade_cli.engine.audit import audit_map
    from cascade_cli.engine.rows import listings_among
    from cascade_cli.engine.sampling import samples_of

    listings, documents = listings_among(map_, documents)
    samples = samples_of(documents, map=map_, most=None)
    if not (samples or listings):
        log.error("%s: there is no page to check the map on.", host)
        return False
    reports, findings = audit_map(map_, samples, model)
    findings += check_rows(host, listings, told)
    for report in reports:
        out.print(safe(f"{host}, template {report.template.name}", "bold"))
        marks = {key: _verdict(report, key) for key in report.template.locators}
        show_template(report.template, report.samples, "Audits", marks)
        findings += report.findings
        told.template(host, report.template, report.samples)
        _warn(report)
    told.findings(host, findings)
    for finding in findings:
        out.print(Text.assemble(safe(f"{finding.audit} audit: ", "red"), safe(finding)), soft_wrap=True)
    if findings:
        log.error(
            "%s: %s. Run `cascade heal` with these pages, or edit the map.",
            host,
            counted(len(findings), "finding"),
        )
    else:
        log.info("%s: the map passes on %s.", host, counted(len(samples) + len(listings), "page"))
    return not findings


def _verdict(report: "Report", key: str) -> Text:
    if failed := dict.fromkeys(each.audit for each in report.findings if each.key == key):
        return safe(f"fails: {', '.join(failed)}", "red")
    opinions = [each for each in report.opinions if each.key == key]
    against = {each.witness for each in opinions if not each.agrees}
    agreeing = dict.fromkeys(each.witness for each in opinions if each.witness not in against)
    return safe("pass" + (f"; agreed by {', '.join(agreeing)}" if agreeing else ""), "green")


def _warn(report: "Report") -> None:
    failed = {(each.key, each.page) for each in report.findings}
    for each in report.opinions:
        if not each.agrees and (each.key, each.page) not in failed:
            log.warning("%s: %s on %s.", each.key, each.words, each.page)
    if len(report.samples) == 1:
        log.warning("One page allows no cross-page audit of %s. Give three or more.", report.template.name)
    for key in report.template.unverified:
        log.warning('%s rests on a model\'s word. Check it, then delete it from the "unverified" line.', key)
