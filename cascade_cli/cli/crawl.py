"""`cascade crawl`: a list of pages in, a record or a reject for each."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.model_options import ModelOptions
from cascade_cli.cli.options import (
    DEFAULT_MAPS,
    DEFAULT_VERIFY_EVERY,
    FETCHING,
    MODEL,
    SCALE,
    AllowHostOption,
    FieldsOption,
    FollowVariantsOption,
    MapsOption,
    MinConfidenceOption,
    VerifyEveryOption,
    warn_of_missing_maps,
)
from cascade_cli.cli.outputs import Files, ResumeOption, WorkersOption, reported
from cascade_cli.core.errors import CascadeError
from cascade_cli.learn.model.settings import DEFAULT_BUDGET

if TYPE_CHECKING:
    from collections.abc import Callable

    from cascade_cli.crawl.run import Emit, Runner


def command(
    context: Context,
    listed: Annotated[str, Argument(metavar="LIST", help="URLs or saved pages, one a line; a CSV; or -.")],
    files: Files,
    *,
    resume: ResumeOption = False,
    keep: Annotated[
        list[str] | None,
        Option("--keep", metavar="COLUMN", help="Carry this column of the list into the output."),
    ] = None,
    fields: FieldsOption = None,
    min_confidence: MinConfidenceOption = None,
    maps: MapsOption = DEFAULT_MAPS,
    frozen: Annotated[bool, Option("--frozen", help="Learn no map and change none.")] = False,
    workers: WorkersOption = None,
    follow_variants: FollowVariantsOption = False,
    verify_every: VerifyEveryOption = DEFAULT_VERIFY_EVERY,
    shard: Annotated[
        str | None,
        Option(
            "--shard",
            metavar="I/N",
            help="Take only the Ith of N shares of the sites.",
            rich_help_panel=SCALE,
        ),
    ] = None,
    cluster: Annotated[
        str | None,
        Option(
            "--cluster",
            metavar="ADDRESS",
            help="Crawl on this Dask scheduler's workers.",
            rich_help_panel=SCALE,
        ),
    ] = None,
    fetch: FetchOptions,
    patience: Annotated[
        int,
        Option(
            "--patience",
            metavar="SECONDS",
            min=0,
            help="How long to wait, at the end, for a host that is down.",
            rich_help_panel=FETCHING,
        ),
    ] = 60,
    allow_host: AllowHostOption = None,
    model: ModelOptions,
    model_budget: Annotated[
        int,
        Option(
            "--model-budget",
            metavar="N",
            min=0,
            help="The most model calls in one run.",
            rich_help_panel=MODEL,
        ),
    ] = DEFAULT_BUDGET,
) -> None:
    """Turn a list of pages into product records.

    Every line of the list ends as one record or one reject. The crawl obeys robots.txt, paces each host,
    and learns or repairs a shop's map where it needs one. It exits 1 if it gives no record at all.

    \b
    Example:
      cascade crawl urls.txt -o out.jsonl
      cascade crawl urls.txt -o out.jsonl --resume
      cascade crawl urls.txt --fields name,price,currency,availability
      cascade crawl rivals.csv --keep our_sku -o prices.sqlite
      cascade discover https://shop.example | cascade crawl - -o prices.csv
    """
    import asyncio

    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.record import parse_fields
    from cascade_cli.crawl.inputs import read_list
    from cascade_cli.crawl.local import LocalRunner, Setup
    from cascade_cli.crawl.processes import fork_first_worker
    from cascade_cli.crawl.run import Run
    from cascade_cli.crawl.shards import Shard
    from cascade_cli.engine.settings import Settings
    from cascade_cli.engine.store import MapStore

    files.check(listed)
    if frozen:
        warn_of_missing_maps(context, maps)
    settings = Settings(
        thresholds=Thresholds.parse(min_confidence or ()),
        fields=parse_fields(fields or ()),
        follow_variants=follow_variants,
        verify_every=verify_every,
        frozen=frozen,
        model=model.settings(),
        model_budget=model_budget,
        allowed_hosts=frozenset(allow_host or ()),
    )
    setup, store = Setup(settings, fetch.settings(), workers), MapStore.checked(maps)
    runner_for: Callable[[Emit], Runner] = partial(LocalRunner, setup, store)
    fork_first_worker()
    if cluster:
        from cascade_cli.integrations.dask import ClusterRunner

        runner_for = partial(ClusterRunner, cluster, setup, store)
    holds = Shard.parse(shard or "1/1").holds
    inputs = filter(holds, read_list(listed, keep or ()))
    with reported(files, resume=resume) as job:
        run = Run(job.writer, job.summary.add, 0 if fetch.offline else patience)
        runner, job.listed = runner_for(run.emit), lambda: run.listed
        asyncio.run(run.through(inputs, runner, resume=resume))
        job.summary.add_work(runner.work)
    if job.summary.total.work["model_failures"]:
        raise CascadeError(
            "The crawl is complete, but the model that --llm always asks for failed. See the warning."
        )
