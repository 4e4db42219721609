"""`cascade eval`: accuracy per field against labelled pages."""

import json
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from cascade_cli.cli.console import out, safe
from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import (
    DEFAULT_MAPS,
    JsonOption,
    MapsOption,
    MinConfidenceOption,
    warn_of_missing_maps,
)
from cascade_cli.core.errors import CascadeError, Refused

if TYPE_CHECKING:
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.fetch.fetcher import Fetcher
    from cascade_cli.reports.evaluate import Evaluation, Labelled


def command(
    context: Context,
    truth: Annotated[Path, Argument(metavar="TRUTH", help="A truth.jsonl, or the folder that holds one.")],
    *,
    fail_under: Annotated[
        list[str] | None,
        Option("--fail-under", metavar="[FIELD=]F1", help="Exit 1 if this field, or any, scores below this."),
    ] = None,
    maps: MapsOption = DEFAULT_MAPS,
    min_confidence: MinConfidenceOption = None,
    as_json: JsonOption = False,
    fetch: FetchOptions,
) -> None:
    """Measure precision, recall and F1 per field against labelled pages.

    Fields are scored on every best guess, whatever its confidence. The last line shows what a crawl would
    deliver. No map is changed and no model is called.

    \b
    Example:
      cascade eval sample_pages/truth.jsonl --fail-under price=0.95
    """
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.reports.evaluate import read_truth

    warn_of_missing_maps(context, maps)
    floors = dict(map(_floor, fail_under or ()))
    pages = read_truth(truth / "truth.jsonl" if truth.is_dir() else truth)
    evaluation = fetch.run(partial(_evaluate, pages, maps, Thresholds.parse(min_confidence or ())))
    if as_json:
        print(json.dumps(evaluation.to_dict()))
    else:
        _show(evaluation)
    if short := evaluation.shortfalls(floors):
        raise Refused(f"Below --fail-under: {'; '.join(short)}.")


async def _evaluate(
    pages: list["Labelled"], maps: Path, thresholds: "Thresholds", fetcher: "Fetcher"
) -> "Evaluation":
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.record import Reject, is_held
    from cascade_cli.crawl.inputs import Entry
    from cascade_cli.crawl.pages import host_of_page, load_entry
    from cascade_cli.crawl.workers import Workers
    from cascade_cli.engine.store import MapStore
    from cascade_cli.reports.evaluate import Evaluation

    evaluation, store = Evaluation(), MapStore.checked(maps)
    with Workers(1, Thresholds.parse(["0"])) as guess, Workers(1, thresholds) as deliver:
        for page in pages:
            entry = Entry(None, page.id, page.url, page.file)
            loaded = await load_entry(entry, fetcher)
            if isinstance(loaded, Reject):
                evaluation.add(page, loaded, loaded)
                continue
            map_ = store.get(host_of_page(loaded))
            delivered = (await deliver(loaded, map_)).outcome
            evaluation.add(
                page, (await guess(loaded, map_)).outcome if is_held(delivered) else delivered, delivered
            )
    return evaluation


def _floor(text: str) -> tuple[str, float]:
    field, _, number = text.rpartition("=")
    try:
        floor = float(number)
    except ValueError:
        floor = math.nan
    if not floor >= 0:
        raise CascadeError(f"--fail-under {text}: give an F1, such as 0.9 or price=0.95.")
    return field.strip(), floor


def _show(evaluation: "Evaluation") -> None:
    from rich import box
    from rich.table import Column, Table

    for miss in evaluation.misses:
        out.print(safe(miss.in_words(), limit=400), soft_wrap=True)
    numbers = (Column(header, justify="right") for header in ("Precision", "Recall", "F1", "Pages"))
    table = Table("Field", *numbers, box=box.SIMPLE_HEAD)
    for field, rates in evaluation.rates().items():
        scores = (f"{rates[name]:.3f}" for name in ("precision", "recall", "f1"))
        table.add_row(safe(field), *scores, str(rates["support"]))
    out.print(table)
    sent = evaluation.delivery
    out.print(
        f"A crawl would deliver {sent.right_prices} right and {sent.wrong_prices} wrong prices of "
        f"{sent.priced_pages}, and {sent.invented_records} records from {sent.other_pages} other pages."
    )
