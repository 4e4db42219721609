"""`cascade tokens`: what pages would cost a language model."""

import json
from functools import partial
from typing import Annotated, Any, Literal

from typer import Argument, Option

from cascade_cli.cli.console import out, safe
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import JsonOption, UrlOption
from cascade_cli.core.errors import CascadeError
from cascade_cli.learn.model.settings import OLLAMA_CONTEXT


def command(
    pages: Annotated[list[str], Argument(metavar="PAGE", help="URLs, saved pages, or - for standard input.")],
    *,
    show: Annotated[
        Literal["cleaned", "markdown", "region"] | None,
        Option("--print", help="Print this form of the page instead of counting."),
    ] = None,
    num_ctx: Annotated[
        int, Option("--num-ctx", metavar="N", min=1, help="The context that a form must fit.")
    ] = OLLAMA_CONTEXT,
    price: Annotated[
        float | None, Option("--price", metavar="X", min=0, help="The price of a million tokens.")
    ] = None,
    count: Annotated[int, Option("--count", metavar="N", min=1, help="How many pages to price.")] = 1000,
    as_json: JsonOption = False,
    url: UrlOption = None,
    fetch: FetchOptions,
) -> None:
    """Count a page's tokens: raw, cleaned, as markdown, and its product region alone.

    Counts are in tiktoken's cl100k_base, whose vocabulary is downloaded once. Without it they are estimates,
    and say so.

    \b
    Example:
      cascade tokens page.html --price 0.15 --count 1000000
      cascade tokens https://shop.example/p/1 --print markdown
    """
    from cascade_cli.core.pipeline import Analysis
    from cascade_cli.crawl.pages import load_pages
    from cascade_cli.learn.model.tokens import FORMS, Tokenizer

    if show and as_json:
        raise CascadeError("--print gives the page and --json its counts. Choose one.")
    loaded = (Analysis(document) for document in fetch.run(partial(load_pages, pages, None, url)))
    if show:
        for page in loaded:
            print(safe(FORMS[show](page)).plain)
        return
    tokenizer = Tokenizer()
    for page in loaded:
        counts = tokenizer.counts(page)
        facts = {
            "reduction": {
                form: round(1 - size / max(counts["raw"], size, 1), 4) for form, size in counts.items()
            },
            "fits": {form: size <= num_ctx for form, size in counts.items()},
            "cost": None
            if price is None
            else {form: size * count * price / 1e6 for form, size in counts.items()},
        }
        row = {"url": page.document.url, **counts, "exact": tokenizer.exact, **facts}
        if as_json:
            print(json.dumps(row))
        else:
            _show(row, num_ctx, count)


def _show(row: dict[str, Any], num_ctx: int, count: int) -> None:
    from rich import box
    from rich.table import Column, Table

    headers = ["Tokens" if row["exact"] else "Tokens (estimate)", "Reduction", f"Fits {num_ctx:,}"]
    headers += [f"Cost of {count:,} pages"] if row["cost"] else []
    table = Table("Form", *(Column(header, justify="right") for header in headers), box=box.SIMPLE_HEAD)
    for form, fits in row["fits"].items():
        verdict = safe("yes", "green") if fits else safe("no", "red")
        cost = [f"{row['cost'][form]:,.2f}"] if row["cost"] else []
        table.add_row(form, f"{row[form]:,}", f"{row['reduction'][form]:.1%}", verdict, *cost)
    out.print(safe(row["url"], "bold"), soft_wrap=True)
    out.print(table)
