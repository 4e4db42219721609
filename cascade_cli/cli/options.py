"""Options that several commands spell alike, and option groups.

A command's parameter whose type is a dataclass is a group: each field becomes an option, and the
command receives one instance.
"""

import inspect
import logging
import os
import sys
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Context, Option
from typer.core import TyperCommand, TyperOption

from cascade_cli.cli.console import log

OUTPUT, FETCHING, MODEL, SCALE = "More output", "Fetching", "The model", "Scale"
_HEADINGS = ("Arguments", "Options", OUTPUT, FETCHING, MODEL, SCALE)
"""The sections of a command's help. An option names its own as its `rich_help_panel`, or has its group's."""
_GROUP_HEADINGS = {"FetchOptions": FETCHING, "ModelOptions": MODEL}

UrlOption = Annotated[str | None, Option("--url", metavar="URL", help="Where a saved page came from.")]
MapsOption = Annotated[Path, Option("--maps", metavar="DIR", help="The folder of maps.")]
AllowHostOption = Annotated[
    list[str] | None,
    Option(
        "--allow-host", metavar="HOST", help="Let maps call this other site's API.", rich_help_panel=FETCHING
    ),
]
MinConfidenceOption = Annotated[
    list[str] | None,
    Option("--min-confidence", metavar="[FIELD=]X", help="A record below this is a reject, for review."),
]
FieldsOption = Annotated[
    list[str] | None,
    Option("--fields", metavar="A,B", help="Read only these fields, which is faster. The others are null."),
]
FollowVariantsOption = Annotated[
    bool, Option("--follow-variants", help="Ask for each variant that its product's page does not price.")
]
VerifyEveryOption = Annotated[
    int,
    Option(
        "--verify-every",
        metavar="N",
        min=1,
        help="Check one page in N of a known layout by a full reading. 1 reads every page in full.",
        rich_help_panel=SCALE,
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]

DEFAULT_MAPS = Path("maps")
DEFAULT_VERIFY_EVERY = 50


@dataclass(frozen=True)
class PageOptions:
    """The pages of a command that works on maps."""

    pages: Annotated[
        list[str] | None, Argument(metavar="PAGE", help="URLs or saved pages.", show_default=False)
    ] = None
    listed: Annotated[str | None, Option("--pages", metavar="LIST", help="A list of more pages.")] = None
    url: UrlOption = None


@dataclass(frozen=True)
class Verbosity:
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show only warnings and errors.")] = False
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show each step.")] = False

    def apply(self) -> None:
        if self.quiet or self.verbose:
            log.setLevel(logging.DEBUG if self.verbose else logging.WARNING)


class SectionedCommand(TyperCommand):
    """Help with the everyday options first and the rest under headings, as plain text that is quick to print."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                is_option = isinstance(parameter, TyperOption)
                heading = getattr(parameter, "rich_help_panel", None) or (
                    "Options" if is_option else "Arguments"
                )
                sections.setdefault(heading, []).append(row)
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


def warn_of_missing_maps(context: Context, maps: Path) -> None:
    """For a command that writes no map, a folder that was named and is not there is a slip."""
    source = context.get_parameter_source("maps")
    if source and source.name != "DEFAULT" and not maps.exists():
        log.warning(
            "--maps %s: there is no such folder, so no map is used and no custom field is read.", maps
        )


def as_command(command: Callable[..., None]) -> Callable[..., None]:
    """The function as typer needs it: each group spread into its options, and -q and -v added."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    members = {name: _members(group) for name, group in groups.items()}
    spread = [p for name in own for p in (members[name].values() if name in groups else [own[name]])]
    spread += inspect.signature(Verbosity).parameters.values()

    @wraps(command)
    def run(**values: Any) -> None:
        built = {name: groups[name](**{key: values.pop(key) for key in members[name]}) for name in groups}
        Verbosity(values.pop("quiet"), values.pop("verbose")).apply()
        try:
            command(**values, **built)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in spread]
    run.__dict__["__signature__"] = inspect.Signature(keywords)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return run


def _members(group: type) -> dict[str, inspect.Parameter]:
    """A group's fields as parameters, under the group's heading if it has one."""
    members = dict(inspect.signature(group).parameters)
    if heading := _GROUP_HEADINGS.get(group.__name__):
        for name, member in members.items():
            kind, option = get_args(member.annotation)
            option = copy(option)
            option.rich_help_panel = option.rich_help_panel or heading
            members[name] = member.replace(annotation=Annotated[kind, option])
    return members
