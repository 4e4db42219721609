"""A map for another tool. To add a target, add its module to `TARGETS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cascade_cli.convert import crawl4ai, parsel_module, scrapingbee
from cascade_cli.convert.portable import LeftOut
from cascade_cli.core.maps import Template

TARGETS: dict[str, Callable[[Sequence[Template], LeftOut], str]] = {
    "parsel": parsel_module.module,
    "crawl4ai": crawl4ai.schema,
    "scrapingbee": scrapingbee.rules,
}


@dataclass(frozen=True, slots=True)
class Converted:
    text: str
    left_out: tuple[str, ...]
    """Each part of the map that the target cannot express, with the reason."""


def convert(templates: Sequence[Template], target: str) -> Converted:
    """Return the templates in a target's format. The text is empty if none of them reads a page."""
    left_out = LeftOut()
    for template in templates:
        if template.request:
            left_out.add(f"template {template.name}", "it reads the reply to a request, and not the page")
    readable = [template for template in templates if not template.request]
    return Converted(TARGETS[target](readable, left_out) if readable else "", tuple(left_out.lines))
