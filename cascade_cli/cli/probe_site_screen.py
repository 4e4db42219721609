"""The top of `probe`'s screen: the verdict, and what is known of the site."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from cascade_cli.cli.console import counted, safe
from cascade_cli.core.record import Record, Reject
from cascade_cli.engine.inspection import Inspection
from cascade_cli.engine.probe_site import RobotsFacts, SiteFacts

MOST_SIGNS = MOST_SITEMAPS = 2


def verdict(found: Inspection, map_path: Path) -> Iterator[Text]:
    advice, outcome, site = found.probe.advice, found.probe.outcome, found.site
    names = {each.id: each.name for each in site.evidence}
    built = " with ".join(names.get(each, each) for each in (site.platform, site.framework) if each)
    gives = "no record"
    if site.listing:
        gives = counted(site.listing.count, "product")
    elif isinstance(outcome, Record):
        gives = "no price" if outcome.price is None else f"{outcome.price} {outcome.currency or ''}".strip()
    label = f"{built}, {gives}" if built else gives[0].upper() + gives[1:]
    words = f"read with {map_path}, {advice.words}" if advice.by_map else advice.words
    style = "bold green" if advice.tier or site.listing else "bold yellow"
    yield Text.assemble(safe(f"{label}: ", style), safe(f"{words}."))
    if isinstance(outcome, Reject) and not site.listing:
        yield Text.assemble(("Reject: ", "bold"), safe(f"{outcome.status}: {outcome.reason}."))


def site_rows(site: SiteFacts) -> Iterator[tuple[str, Text]]:
    """Return each line's label and text."""
    named = {"platform": site.platform, "framework": site.framework}
    for label, id in named.items():
        own = next((each for each in site.evidence if each.id == id), None)
        yield (
            label,
            _noted(own.name, ", ".join(own.signs[:MOST_SIGNS]))
            if own
            else _noted(id, "none known" * (not id)),
        )
    front = [each for each in site.evidence if each.role in ("protection", "cdn")]
    yield from (("in front", _noted(each.name, ", ".join(each.signs[:MOST_SIGNS]))) for each in front)
    if site.status:
        yield from [] if front else [("in front", _noted(None, "no known CDN or bot protection"))]
        yield "status", safe(f"{site.status}" + ("" if site.redirects else ", no redirect"))
    yield from (("redirect", safe(f"{each.status} to {each.to}")) for each in site.redirects or ())
    if site.needs_render is not None:
        yield (
            "rendering",
            safe("needed: scripts draw the page", "yellow") if site.needs_render else safe("not needed"),
        )
    if site.robots:
        yield from _asked_rows(site, site.robots)
    if listing := site.listing:
        yield (
            "rows",
            _noted(listing.rows, f"{listing.count} here" if listing.rows else "in the page's data alone"),
        )
        yield "next page", _noted(listing.next, "" if listing.next else "none linked")
        yield "total", _noted(listing.total and f"{listing.total:,}", "" if listing.total else "not stated")


def _asked_rows(site: SiteFacts, robots: RobotsFacts) -> Iterator[tuple[str, Text]]:
    rule = "allows this URL" if robots.allowed else "does not allow this URL"
    delay = f"; asks for {robots.delay:g} s between requests" if robots.delay else ""
    yield (
        "robots.txt",
        safe(rule + delay if robots.exists or not robots.allowed else "none, so all is allowed"),
    )
    if robots.signals:
        yield "signals", safe(", ".join(f"{use}={answer}" for use, answer in robots.signals.items()))
    listed = site.sitemaps or ()
    yield from (("sitemap", safe(each)) for each in listed[:MOST_SITEMAPS])
    if len(listed) > MOST_SITEMAPS or not listed:
        yield "sitemap", _noted(None, f"and {len(listed) - MOST_SITEMAPS} more" if listed else "none found")
    if bulk := site.bulk:
        total = counted(bulk.total, "product") if bulk.total else "states no total"
        yield "bulk", _noted(bulk.url.partition("?")[0], total)
    elif site.needs_render is not None:
        yield "bulk", _noted(None, "no catalogue API found")


def _noted(value: object, note: str) -> Text:
    return Text("  ").join(filter(None, [safe(value or "", "cyan"), safe(note, "dim")]))
