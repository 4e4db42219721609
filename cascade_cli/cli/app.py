"""The `cascade` command: its subcommands, and the one place where errors become exit statuses."""

import atexit
import gc
import io
import json
import os
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn, cast

import typer
from typer.core import TyperGroup

from cascade_cli.cli.config import bind_variables, file_defaults, has_file
from cascade_cli.cli.console import log, start_logging
from cascade_cli.cli.options import SectionedCommand, as_command
from cascade_cli.core.errors import CascadeError, Refused
from cascade_cli.core.urls import masked

COMMANDS = {
    "probe": "Inspect a site: its platform, its data, and how to read it.",
    "crawl": "Turn a list of pages into product records.",
    "catalog": "Give a record for each product of a shop or a listing.",
    "genmap": "Write a shop's map from a few product pages.",
    "audit": "Check a map against product pages.",
    "heal": "Repair a map after its shop has changed.",
    "convert": "Print a map for parsel, Crawl4AI or ScrapingBee.",
    "discover": "Print a shop's product URLs.",
    "review": "Settle the pages that a crawl was unsure of.",
    "diff": "List the changes between two crawls, and raise alarms.",
    "export": "Write records as a flat CSV, XLSX or Parquet table.",
    "eval": "Measure accuracy against labelled pages.",
    "tokens": "Count what a page would cost a language model.",
}
RENDER_MODES = ("never", "auto", "always")
INTERRUPTED = 130
OPEN_FILES = 4096
OBJECTS_PER_COLLECTION = 10_000
"""With Python's default of 700, the garbage collector slows the start of every command."""


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cascade {version('cascade-cli')}")
        raise typer.Exit


def _cascade(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn shop pages into product records.

    Options can also come from variables, such as CASCADE_DELAY for --delay, or from cascade.toml.

    \b
    Example:
      cascade probe https://shop.example/p/1
      cascade genmap https://shop.example/p/1
      cascade crawl urls.txt -o out.jsonl
    """
    context.default_map = file_defaults(context)


def build(names: Iterable[str] = COMMANDS) -> TyperGroup:
    app = typer.Typer(
        callback=as_command(_cascade),
        no_args_is_help=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        app.command(name, cls=SectionedCommand, short_help=COMMANDS[name])(
            as_command(import_module(f"cascade_cli.cli.{name}").command)
        )
    group = cast(TyperGroup, typer.main.get_command(app))
    bind_variables(group)
    return group


def _commands_needed(args: list[str]) -> Iterable[str]:
    """Return the one that is being run. The help needs them all, and so does checking a file of settings."""
    return args[1:2] if args[1:] and args[1] in COMMANDS and not has_file() else COMMANDS


def _with_render_mode(args: list[str]) -> list[str]:
    """A bare `--render` means `--render always`; typer has no option whose value may be left out."""
    return [
        "--render=always" if arg == "--render" and following not in RENDER_MODES else arg
        for arg, following in zip(args, [*args[1:], ""], strict=False)
    ]


def _raise_open_files_limit() -> None:
    """macOS starts a program with 256. The fetcher stays within whatever limit it finds."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _leave_at_once() -> NoReturn:
    """After Ctrl-C. Python's own exit would wait for every thread, and for a pipe that nobody reads."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Timer(0.5, os._exit, [INTERRUPTED]).start()
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(INTERRUPTED)


def _print_error(status: str, reason: str) -> None:
    """With `--json`, a failure is JSON too. The options may be what failed, so they are not asked."""
    if "--json" in sys.argv:
        with suppress(OSError):
            print(json.dumps({"error": {"status": status, "reason": masked(reason)}}), flush=True)


def _fail(status: str, reason: str, exit_status: int) -> NoReturn:
    log.error("%s", reason)
    _print_error(status, reason)
    sys.exit(exit_status)


def main() -> None:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    _raise_open_files_limit()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    sys.argv[:] = _with_render_mode(sys.argv)
    start_logging()
    atexit.register(gc.freeze)  # spares the last collection, of objects that are about to go anyway
    try:
        build(_commands_needed(sys.argv))(prog_name="cascade")
    except KeyboardInterrupt:
        _leave_at_once()
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            _leave_at_once()
        if isinstance(slip := ending.__context__, typer.TyperException):  # typer has shown it
            _print_error("usage", slip.format_message())
        raise
    except CascadeError as error:
        _fail(error.status, str(error), 1 if isinstance(error, Refused) else 2)
    except OSError as error:
        from cascade_cli.disk import fault_in_words

        _fail(CascadeError.status, fault_in_words(error), 2)
