"""The screen of `cascade probe`. Every mark is a character too, so it reads the same with no colour."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from rich.console import Console, ConsoleOptions, RenderableType
from rich.measure import Measurement
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cascade_cli.cli.console import counted, safe
from cascade_cli.cli.probe_next import Next
from cascade_cli.cli.probe_site_screen import site_rows, verdict
from cascade_cli.core.record import DEFAULT_CONFIDENCE, Record, Variant, record_in
from cascade_cli.engine.inspection import Inspection
from cascade_cli.engine.probe import AmountRow, BlobRow, ClaimRow, Probe, RequestRow, blob_row
from cascade_cli.engine.probe_site import SiteFacts
from cascade_cli.engine.probe_values import LocatorRow, MatchRow, SourceRow

MOST_BLOBS = 8
MOST_TILES = 10
MOST_CLAIMS = 5
MOST_LOCATORS = 4
MOST_MATCHES = 6
"""For each value, in the blobs and again in the elements."""

_MARKS = {"won": ("✓", "green"), "agrees": ("=", "dim"), "conflicts": ("✗", "red"), "unused": ("·", "dim")}
_LONGEST = 200

MOST_REASONS = 6


def show(
    console: Console, found: Inspection, sought: Sequence[str], step: Next | None, map_path: Path
) -> None:
    """With values sought or several pages, matches and locators take the place of the claims and the record."""
    report = found.probe
    record = record_in(report.outcome)
    console.print(safe(report.outcome.url, "bold"), overflow="fold")
    for line in verdict(found, map_path):
        console.print(line)
    _site(console, found.site)
    _blobs(console, [blob_row(blob) for blob in report.blobs])
    _requests(console, report.requests)
    if found.pages and (found.locators or not sought):
        _locators(console, found.locators, len(found.pages))
    elif sought:
        for value in dict.fromkeys(sought):
            _matches(console, value, [match for match in report.matches if match.find == value])
    elif report.tiles:
        _tiles(console, report.tiles)
    elif record:
        _claims(console, report.claims)
        _why(console, report, record)
        _record(console, record, "Record" if record is report.outcome else "Best guess")
    if step:
        console.print()
        console.print(Text.assemble(("Cost: ", "bold"), f"{step.cost}."))
        console.print(Text.assemble(("Next: ", "bold"), safe(step.command, "cyan")), soft_wrap=True)


def _site(console: Console, site: SiteFacts) -> None:
    table = _table(2, flexible=1)
    table.columns[1].overflow = "fold"
    for label, text in site_rows(site):
        table.add_row(label, text)
    _section(
        console, "Site", table, note=counted(site.requests, "request") if site.requests else "a saved page"
    )


def _locators(console: Console, rows: Sequence[LocatorRow], pages: int) -> None:
    _section(console, "Locators", None, note=f"✓ holds on all {pages} pages  ✗ does not")
    for field in dict.fromkeys(row.field for row in rows):
        own = sorted((row for row in rows if row.field == field), key=lambda row: not row.holds)
        console.print(safe(f"  {field}", "bold"))
        for row in own[:MOST_LOCATORS]:
            mark = Text("✓", "green") if row.holds else Text("✗", "red")
            console.print(Text.assemble("  ", mark, " ", _locator(row.locator, console, 4)), soft_wrap=True)
            share = max((console.width - 6) // pages - 3, 8)
            values = (safe("-" if each is None else _worded(each), limit=share) for each in row.values)
            console.print(Padding.indent(Text(" | ").join(values), 6))
            if row.fault:
                console.print(Padding.indent(safe(row.fault, "dim", limit=_LONGEST), 6))
        _more(console, len(own) - MOST_LOCATORS)


def _blobs(console: Console, blobs: Sequence[BlobRow]) -> None:
    ranked = sorted(blobs, key=lambda blob: (blob.product is None, -blob.size))
    table = _table(5, right=(2,), flexible=4)
    for blob in ranked[:MOST_BLOBS]:
        holds = Text("holds the product" if blob.product else "", "green")
        path = _line("" if blob.product in (None, "@") else blob.product, "dim")
        table.add_row(safe(blob.name, "cyan", limit=24), blob.kind, _size(blob.size), holds, path)
    _section(console, "Blobs", table if blobs else Text("The page has no embedded data.", "dim"))
    _more(console, len(blobs) - MOST_BLOBS)


def _requests(console: Console, requests: Sequence[RequestRow]) -> None:
    remarks = {
        "product": ("holds the product", "green"),
        "template": ("serves as the map's request", "green"),
    }
    if requests:
        _section(console, "Requests", None)
    for row in requests:
        line = safe(
            f"  {row.method} {row.url}" if row.method else f"  ! {row.url}",
            "cyan" if row.method else "yellow",
        )
        remark, style = remarks.get(row.kind, ("", ""))
        console.print(Text.assemble(line, "  ", (remark, style)), overflow="fold")


def _tiles(console: Console, tiles: Sequence[Record]) -> None:
    table = _table(4, right=(1,), flexible=3)
    for tile in tiles[:MOST_TILES]:
        price = "no price" if tile.price is None else f"{tile.price} {tile.currency or ''}".rstrip()
        table.add_row(
            safe(tile.name or "", limit=max(console.width // 3, 12)),
            safe(price, "bold"),
            Text(f"{tile.confidence:.2f}", "green" if tile.confidence >= DEFAULT_CONFIDENCE else "yellow"),
            _line(tile.url, "dim"),
        )
    _section(console, "Tiles", table, note=counted(len(tiles), "product"))
    _more(console, len(tiles) - MOST_TILES)


def _claims(console: Console, claims: Sequence[ClaimRow]) -> None:
    table = _table(5, flexible=4)
    longest = max((console.width - 36) // 2, 12)
    for field, group in groupby(claims, key=lambda row: row.field):
        rows = sorted(group, key=lambda row: ("won", "conflicts", "agrees", "unused").index(row.standing))
        for number, row in enumerate(rows[:MOST_CLAIMS]):
            mark, style = _MARKS[row.standing]
            source = (row.blob or "platform") if row.source == "hydration" else row.source
            table.add_row(
                safe("" if number else field, limit=20),
                Text(mark, style),
                safe(_worded(row.value), "" if row.standing == "won" else style, limit=longest),
                safe(source, "cyan", limit=16),
                _line(row.at, "dim"),
            )
    _section(console, "Claims", table, note="✓ won  = agrees  ✗ conflicts  · not used")


def _why(console: Console, report: Probe, record: Record) -> None:
    reasons = dict(report.why).get("price")
    if not reasons and not report.amounts:
        return
    title = "Why no price" if record.price is None else f"Why {record.price}"
    words = reasons[0] if reasons else "no amount on the page stands as the product's price"
    _section(console, title, safe(f"{words[0].upper()}{words[1:]}."))
    table = _table(3, right=(0, 1), flexible=2)
    for amount in report.amounts:
        is_out = amount.ruled_out and amount.value != record.price
        score = Text("ruled out", "red") if is_out else Text(f"{amount.probability:.0%}")
        style = "bold green" if amount.value == record.price else ""
        table.add_row(safe(amount.value, style), score, _signals(amount))
    if report.amounts:
        console.print(Padding.indent(table, 2))


def _signals(amount: AmountRow) -> Text:
    """The heaviest; for an amount that the page marks as something else, only what speaks against it."""
    fired = [pair for pair in amount.signals.items() if pair[1] < 0 or not amount.ruled_out]
    ranked = sorted(fired, key=lambda pair: -abs(pair[1]))[:MOST_REASONS]
    return Text(", ".join(f"{words}\u00a0{weight:+.1f}" for words, weight in ranked), "dim")


def _record(console: Console, record: Record, title: str) -> None:
    table = _table(4, flexible=3)
    longest = max(console.width - 50, 16)
    for field, provenance in sorted(record.meta.fields.items(), key=lambda pair: _position(pair[0])):
        value = getattr(record, field, None) if "." not in field else record.extra[field.partition(".")[2]]
        table.add_row(
            safe(field, limit=20),
            safe(_worded(value), "bold" if field in ("name", "price") else "", limit=longest),
            Text(f"{provenance.confidence:.2f}", "green" if provenance.confidence >= 0.8 else "yellow"),
            Text(" + ".join(dict.fromkeys((provenance.source, *provenance.confirmed_by))), "cyan"),
        )
    _section(console, title, table)
    for warning in record.meta.warnings:
        console.print(Padding.indent(safe(f"! {warning}", "yellow"), 2))


def _matches(console: Console, value: str, matches: Sequence[MatchRow]) -> None:
    _section(console, f'Find "{value}"', None, note=counted(len(matches), "match"))
    if not matches:
        advice = "The page does not hold it. If a browser shows it, a script fetches it: try --render."
        console.print(Padding.indent(Text(advice, "yellow"), 2))
    for in_blob in (True, False):
        group = [match for match in matches if bool(match.blob) == in_blob]
        for match in group[:MOST_MATCHES]:
            console.print(Text("  ") + _locator(match.locator, console, 2), soft_wrap=True)
            console.print(Padding.indent(_excerpt(str(match.value), value, console.width - 6), 4))
            if match.source:
                where = (
                    _in_source(match.source)
                    if in_blob
                    else Text(f"in the source: line {match.source.line}", "dim")
                )
                where.overflow = "fold"
                console.print(Padding.indent(where, 4))
        _more(console, len(group) - MOST_MATCHES)


def _locator(locator: object, console: Console, indent: int) -> Text:
    """A long one breaks only between its keys, so that it can be copied."""
    text = json.dumps(locator, ensure_ascii=False)
    if indent + len(text) > console.width:
        text = json.dumps(locator, ensure_ascii=False, separators=(",\n " + " " * indent, ": "))
    return safe(text, "cyan")


def _excerpt(text: str, value: str, width: int) -> Text:
    text = " ".join(text.split())
    start = text.lower().find(value.lower()) - width // 3 if len(text) > width else 0
    excerpt = safe("…" + text[start:] if start > 0 else text, limit=max(width, 10))
    excerpt.highlight_words([value], "bold", case_sensitive=False)
    return excerpt


def _in_source(source: SourceRow) -> Text:
    place = source.css + (f" (number {source.index + 1})" if source.index else "")
    place += f", attribute {source.attr}" if source.attr else ""
    within = ", then in its JSON ".join(source.paths) or source.literal
    return safe(f"in the source: line {source.line}, {place}" + (f": {within}" if within else ""), "dim")


def _section(console: Console, title: str, body: RenderableType | None, note: str = "") -> None:
    console.print()
    console.print(Text.assemble(safe(title, "bold"), (f"  {note}" if note else "", "dim")))
    if body is not None:
        console.print(Padding.indent(body, 2))


def _table(columns: int, *, flexible: int, right: Iterable[int] = ()) -> Table:
    """One column gives way on a narrow screen, and the others keep their width."""
    table = Table.grid(padding=(0, 2))
    for number in range(columns):
        table.add_column(justify="right" if number in right else "left", no_wrap=number != flexible)
    return table


@dataclass(frozen=True, slots=True)
class _Tail:
    """One line that loses its start in a narrow column, since the end of a path says the most."""

    text: Text

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, self.text.cell_len)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterable[Text]:
        plain, width = self.text.plain, options.max_width
        cut = plain if len(plain) <= width else "…" + plain[len(plain) - width + 1 :]
        yield Text(cut, self.text.style, no_wrap=True, overflow="ellipsis")


def _line(value: object, style: str) -> _Tail:
    return _Tail(safe(value, style, limit=_LONGEST))


def _more(console: Console, count: int) -> None:
    if count > 0:
        console.print(f"  and {count} more, which --json lists", style="dim")


def _worded(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{label}: {text}" for label, text in value.items())
    if isinstance(value, list | tuple) and value and isinstance(value[0], Variant):
        names = ("/".join(each.options.values()) or each.sku or each.price for each in value)
        told = ", ".join(str(name) for name in names if name is not None)
        return f"{len(value)}: {told}" if told else f"{len(value)}, known only by their addresses"
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _position(field: str) -> int:
    fields = list(Record.__dataclass_fields__)
    return fields.index(field if field in fields else "extra")


def _size(characters: int) -> str:
    if characters < 1000:
        return f"{characters} B"
    return f"{characters / 1e3:.1f} kB" if characters < 999_950 else f"{characters / 1e6:.1f} MB"
