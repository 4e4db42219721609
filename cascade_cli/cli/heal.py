"""`cascade heal`: repair a map that no longer fits its shop's pages."""

from functools import cache, partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cascade_cli.cli.console import counted, log, out, safe
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.model_options import ModelOptions
from cascade_cli.cli.options import DEFAULT_MAPS, JsonOption, MapsOption, PageOptions

if TYPE_CHECKING:
    from cascade_cli.core.maps import Map
    from cascade_cli.engine.heal import Healed
    from cascade_cli.learn.heal.repair import Healing

_METHODS = {
    "fingerprint": "relocated by fingerprint",
    "claims": "relearned from the page's other claims",
    "description": "found by its name or description",
    "model": "chosen by the model",
}


def command(
    given: PageOptions,
    *,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the repair and write nothing.")] = False,
    as_json: JsonOption = False,
    maps: MapsOption = DEFAULT_MAPS,
    model: ModelOptions,
    fetch: FetchOptions,
) -> None:
    """Repair a map after its shop has changed.

    Each broken locator is sought by its fingerprint, then from the page's other claims, then by a model, and
    must pass the audits. If heal cannot be sure, it says why, changes nothing and exits 1. Give it two or
    more of the new pages; any products will do.

    \b
    Example:
      cascade heal https://shop.example/p/1 https://shop.example/p/2 --dry-run
      cascade heal --pages urls.txt
    """
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.crawl.pages import by_host, load_pages
    from cascade_cli.engine.heal import heal_map, unless_changed
    from cascade_cli.learn.model.client import connect

    report = JsonReport(maps, ("repairs", "findings"), as_json=as_json, dry_run=dry_run)
    store, connected = report.store, cache(partial(connect, model.settings()))
    hosts = by_host(fetch.run(partial(load_pages, given.pages, given.listed, given.url)))
    old = {host: store.required(host) for host in hosts}
    refused = False
    for host, documents in hosts.items():
        healed, path = heal_map(old[host], documents, connected), store.path(host)
        for warning in healed.warnings:
            log.warning("%s", warning)
        for refusal in healed.refusals:
            log.error("%s: not healed: %s", path, refusal)
        for healing in healed.healings:
            _show(str(path), healing)
        report.healed(host, healed)
        refused = refused or bool(healed.refusals)
        if not (healed.refusals or healed.map == old[host]):
            store.update(host, partial(unless_changed, old[host], healed.map))
        log.info("%s: %s", path, _ending(healed, old[host], dry_run))
    report.end(ok=not refused)


def _show(path: str, healing: "Healing") -> None:
    from cascade_cli.core.maps import describe

    added = (
        f", added beside {healing.added_beside}, which other pages still use" if healing.added_beside else ""
    )
    lines = [(f"{path}: template {healing.template.name}{added}", "bold")]
    for repair in healing.repairs:
        lines += [
            (f"{repair.key}: {_METHODS[repair.method]}", "bold"),
            (f"- {describe(repair.old)}  ->  {repair.before}", "red"),
            (f"+ {describe(repair.new)}  ->  {repair.after}", "green"),
        ]
    for text, style in lines:
        out.print(safe(text, style, limit=600), soft_wrap=True)
    for remark in healing.remarks:
        log.warning("%s", remark)


def _ending(healed: "Healed", old: "Map", dry_run: bool) -> str:
    count = sum(len(each.repairs) for each in healed.healings)
    if healed.refusals:
        return "unchanged."
    if count:
        locators = counted(count, "locator")
        return f"{locators} would be repaired; nothing was written." if dry_run else f"{locators} repaired."
    return "nothing is broken." + " Its fingerprints are now saved." * (healed.map != old and not dry_run)
