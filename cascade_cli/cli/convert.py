"""`cascade convert`: a map for parsel, Crawl4AI or ScrapingBee."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from cascade_cli.cli.console import log
from cascade_cli.core.errors import CascadeError


def command(
    path: Annotated[Path, Argument(metavar="MAP", help="A map's file.")],
    to: Annotated[
        Literal["parsel", "crawl4ai", "scrapingbee"], Option("--to", help="The tool to print it for.")
    ],
    template: Annotated[str | None, Option("--template", metavar="NAME", help="Only this template.")] = None,
) -> None:
    """Print a map as a Python module for parsel, a Crawl4AI schema or ScrapingBee's extraction rules.

    These give each field's text, with none of cascade's parsing, checks or repairs. What the other tool cannot
    express is named and left out, and the exit status is then 1.

    \b
    Example:
      cascade convert maps/shop.example.json --to parsel > shop.py
    """
    from cascade_cli.convert import convert
    from cascade_cli.engine.store import load_map

    templates = load_map(path).templates
    chosen = [each for each in templates if template in (None, each.name)]
    if not templates:
        raise CascadeError(f"{path} has no templates. Make one with `cascade genmap`.")
    if not chosen:
        raise CascadeError(f"--template {template}: {path} has {', '.join(each.name for each in templates)}.")
    converted = convert(chosen, to)
    sys.stdout.write(converted.text)
    for line in converted.left_out:
        log.warning("%s", line)
    raise Exit(1 if converted.left_out else 0)
