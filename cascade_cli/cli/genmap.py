"""`cascade genmap`: write a site's map from sample pages."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cascade_cli.cli.console import log
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.model_options import ModelOptions
from cascade_cli.cli.options import DEFAULT_MAPS, AllowHostOption, JsonOption, MapsOption, PageOptions
from cascade_cli.core.errors import CascadeError, Refused
from cascade_cli.core.record import PRODUCT

if TYPE_CHECKING:
    from cascade_cli.core.page import Document
    from cascade_cli.engine.api.learner import LearnedApi
    from cascade_cli.fetch.fetcher import Fetcher


def command(
    given: PageOptions,
    *,
    kind: Annotated[
        str, Option("--kind", metavar="NAME", help="What the pages are about, if not products: job, film.")
    ] = PRODUCT,
    rows: Annotated[
        bool,
        Option("--rows", help="The pages list many things: map the rows, for catalog. One page is enough."),
    ] = False,
    field: Annotated[
        list[str] | None, Option("--field", metavar="NAME[:TYPE]=DESCRIPTION", help="Add a custom field.")
    ] = None,
    expect: Annotated[
        list[str] | None,
        Option(
            "--expect", metavar="FIELD=VALUE", help="A known value on the first page, or in its first row."
        ),
    ] = None,
    curl: Annotated[
        Path | None,
        Option(
            "--curl",
            metavar="FILE",
            help="The first page's product request, from a browser's \"Copy as cURL\".",
        ),
    ] = None,
    allow_host: AllowHostOption = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the map and write nothing.")] = False,
    as_json: JsonOption = False,
    maps: MapsOption = DEFAULT_MAPS,
    model: ModelOptions,
    fetch: FetchOptions,
) -> None:
    """Write maps/HOST.json from a few of a site's pages: products, or any --kind.

    Three or more pages of different products are best. Given one URL, it follows links to find others.
    A --field is found by its name and description, by an --expect example, or by a model. Its TYPE is text,
    number, money, date, url or boolean. NAME[] is a list, and NAME[].KEY a key in a list of objects.
    If one is not found, the others are written and the exit status is 1.
    Other templates and hand edits in the map are kept. With --render or --curl, or on a known platform, the
    map gets the request that gives the product, so that a crawl needs neither the page nor a browser.

    \b
    Example:
      cascade genmap https://shop.example/p/1
      cascade genmap a.html b.html c.html --field author="the book's author" --expect author="Ines Varga"
      cascade genmap https://jobs.example/1 --kind job --field company="the hiring company"
      cascade genmap https://jobs.example/jobs --rows --kind job --field company --expect name=Deckhand
    """
    from cascade_cli.cli.genmap_screen import show, show_api, show_listing
    from cascade_cli.cli.json_report import JsonReport
    from cascade_cli.crawl.pages import by_host, load_pages
    from cascade_cli.engine.api.learner import ApiLearner, has_only_shells, with_api
    from cascade_cli.engine.field_options import read_field_options, read_kind
    from cascade_cli.engine.genmap import Genmap
    from cascade_cli.engine.siblings import siblings_of
    from cascade_cli.learn.api.curl import read_curl

    kind = read_kind(kind)
    custom, expected = read_field_options(field or [], expect or [], kind, rows=rows)
    if curl and (rows or kind != PRODUCT):
        raise CascadeError(
            "--curl is for a shop's products. Leave it out, and add --render if the pages need it."
        )
    report = JsonReport(maps, ("templates", "findings"), as_json=as_json, dry_run=dry_run)
    job = Genmap(report.store, model.settings(), custom, kind)
    copied, allowed = read_curl(curl) if curl else None, frozenset(allow_host or ())

    async def load(fetcher: "Fetcher") -> tuple[dict[str, list["Document"]], dict[str, "LearnedApi | None"]]:
        documents = await load_pages(given.pages, given.listed, given.url, fetcher)
        if len(documents) == 1 and documents[0].fetched_at and not rows:
            documents += await siblings_of(documents[0], fetcher, kind)
        hosts = by_host(documents)
        if rows or kind != PRODUCT:
            return hosts, {}
        return hosts, await ApiLearner(fetcher, allowed, custom).for_maps(hosts, expected, copied)

    hosts, apis = fetch.run(load)
    refused = False
    for number, (host, documents) in enumerate(hosts.items()):
        if api := apis.get(host):
            report.store.update(host, partial(with_api, learned=api))
            show_api(host, api, report)
        if api and has_only_shells(documents):
            refused |= not api.template.locators.keys() >= custom.keys()
            continue
        try:
            if rows:
                learned = job.run_rows(host, documents[0], {} if number else expected)
                refused |= not show_listing(host, documents, learned, report)
                continue
            result = job.run(host, documents, {} if number else expected)
            if result.written or not api:
                show(result, report)
            refused |= result.lacks_a_field if result.written else not api
        except Refused as error:
            (log.warning if api else log.error)("%s", error)
            refused |= not api
    report.end(ok=not refused)
