"""`cascade discover`: a shop's product URLs, a line each."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cascade_cli.cli.console import log
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.core.errors import CascadeError, Refused
from cascade_cli.core.urls import without_login

if TYPE_CHECKING:
    from cascade_cli.fetch.fetcher import Fetcher


def command(
    url: Annotated[str, Argument(metavar="URL", help="A shop's home page, a category or a sitemap.")],
    *,
    include: Annotated[
        list[str] | None, Option("--include", metavar="PATTERN", help="Only URLs that match one of these.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option("--exclude", metavar="PATTERN", help="No URL that matches one of these.")
    ] = None,
    limit: Annotated[int | None, Option("--limit", metavar="N", min=1, help="Stop after N URLs.")] = None,
    fetch: FetchOptions,
) -> None:
    """Print a shop's product URLs, a line each.

    They come from its sitemaps, its Shopify or WooCommerce catalogue, or its listing pages. A category's URL
    gives that category alone. A PATTERN is a regular expression, found anywhere in the URL; a * after plain
    text stands for any text. It exits 1 if it finds nothing.

    \b
    Example:
      cascade discover https://shop.example --limit 100
      cascade discover https://shop.example/pans/ --exclude gift-card
      cascade discover https://shop.example | cascade crawl - -o out.jsonl
    """
    from cascade_cli.crawl.inputs import Entry, entry_for
    from cascade_cli.fetch.discover.patterns import url_filter
    from cascade_cli.fetch.discover.search import Search
    from cascade_cli.fetch.discover.site import Site

    entry = entry_for(url, None, Path())
    if not isinstance(entry, Entry) or not (start := entry.url):
        raise CascadeError(f"{url} is not an http(s) URL. Give a shop's, such as https://shop.example.")
    wanted = url_filter(include or (), exclude or ())

    async def search_with(fetcher: "Fetcher") -> Search:
        search = Search(Site(start, fetcher), _print, limit, wanted, vouched=bool(include))
        await search.run()
        return search

    search = fetch.run(search_with)
    if search.site.strangers:
        log.warning("URLs left out for not being this shop's: %d.", search.site.strangers)
    if search.given:
        log.info("Product URLs found: %d.", search.given)
    elif search.unwanted:
        raise Refused(f"Product URLs found: {search.unwanted}, but --include and --exclude leave none.")
    else:
        cause = (
            f": {search.site.trouble}." if search.site.trouble else ". Try a category's or a sitemap's URL."
        )
        raise Refused(f"No product URL was found at {start}{cause}")


def _print(url: str) -> None:
    print(without_login(url).replace(" ", "%20"), flush=True)
