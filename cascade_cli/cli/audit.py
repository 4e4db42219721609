"""`cascade audit`: check a map against pages, and change nothing."""

from typing import TYPE_CHECKING

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.model_options import ModelOptions
from cascade_cli.cli.options import DEFAULT_MAPS, AllowHostOption, JsonOption, MapsOption, PageOptions

if TYPE_CHECKING:
    from cascade_cli.core.page import Document
    from cascade_cli.fetch.fetcher import Fetcher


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
    from cascade_cli.cli.audit_screen import show_audit
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.crawl.pages import by_host, load_pages
    from cascade_cli.engine.api.prober import ApiProber
    from cascade_cli.learn.model.client import connect

    told = JsonReport(maps, ("templates", "findings"), as_json=as_json)
    store = told.store

    async def load(fetcher: "Fetcher") -> dict[str, tuple[list["Document"], bool]]:
        hosts = by_host(await load_pages(given.pages, given.listed, given.url, fetcher, every=True))
        prober = ApiProber(fetcher, frozenset(allow_host or ()))
        return {host: await prober.for_audit(own, store.required(host)) for host, own in hosts.items()}

    hosts = fetch.run(load)
    reader = connect(model.settings()) if model.llm == "always" else None
    passed = [
        show_audit(host, store.required(host), documents, reader, told) and served
        for host, (documents, served) in hosts.items()
    ]
    told.end(ok=all(passed))
