"""`cascade diff`: what changed between two crawls, and what looks wrong."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from cascade_cli.cli.console import log, out, safe
from cascade_cli.cli.options import JsonOption

if TYPE_CHECKING:
    from cascade_cli.reports.diff.alarms import Alarm
    from cascade_cli.reports.diff.changes import Change

_REJECTS = "{}'s rejects, if they are not beside it."


def command(
    old: Annotated[str, Argument(metavar="OLD", help="The output of the earlier crawl.")],
    new: Annotated[str, Argument(metavar="NEW", help="The output of the later crawl.")],
    partial: Annotated[
        bool, Option("--partial", help="NEW covers only some URLs, so absence is no removal.")
    ] = False,
    old_rejects: Annotated[Path | None, Option(metavar="FILE", help=_REJECTS.format("OLD"))] = None,
    new_rejects: Annotated[Path | None, Option(metavar="FILE", help=_REJECTS.format("NEW"))] = None,
    as_json: JsonOption = False,
) -> None:
    """List the changes between two crawls, and raise alarms.

    Lists price, stock, variant and catalogue changes. An alarm, with exit status 1, is for what looks like a fault:
    a new currency, a price 100 times its old one, lost records or fields, one price on many products,
    a shift in source or page structure, or different pages that came back identical.

    \b
    Example:
      cascade diff monday.jsonl tuesday.jsonl
      cascade diff prices.sqlite@-1 prices.sqlite
      cascade diff monday.jsonl refreshed.jsonl --partial
    """
    from cascade_cli.core.record import plain
    from cascade_cli.crawl.outputs.text import json_line
    from cascade_cli.reports.diff.alarms import alarms
    from cascade_cli.reports.diff.changes import changes
    from cascade_cli.reports.diff.items import items_of
    from cascade_cli.reports.diff.pairs import add_new, paired
    from cascade_cli.reports.feeds import Feed

    changed: Counter[str] = Counter()
    raised = 0
    with paired(items_of(Feed.named(old), old_rejects)) as pairs:
        add_new(pairs, items_of(Feed.named(new), new_rejects), partial=partial)
        for change in changes(pairs):
            changed[change.change] += 1
            sys.stdout.write(json_line(change.to_dict()) if as_json else f"{_change_line(change)}\n")
        for alarm in alarms(pairs):
            raised += 1
            if as_json:
                sys.stdout.write(json_line(plain(alarm)))
            else:
                out.print(safe(_alarm_line(alarm), "bold red"), soft_wrap=True)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in changed.most_common())
    log.info("Changes: %s. Alarms: %s.", kinds or "none", f"{raised:,}" if raised else "none")
    raise Exit(1 if raised else 0)


def _change_line(change: "Change") -> str:
    """Plain text, since there may be a million of these."""
    parts = (f"{change.change:<13}", change.in_words(), change.title, change.url)
    return "  ".join(safe(part).plain.replace("\n", " ") for part in parts if part)


def _alarm_line(alarm: "Alarm") -> str:
    return f"ALARM {alarm.alarm}: {alarm.host}: {alarm.reason}" + (f" ({alarm.url})" if alarm.url else "")
