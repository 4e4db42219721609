"""Each command's arguments and flags. A release may add to `commands.txt`, and never changes a line of it."""

from pathlib import Path
from typing import Literal, get_args, get_origin

from typer.core import TyperOption

from cascade_cli.cli.app import build

PINNED = Path(__file__).with_name("commands.txt").read_text(encoding="utf-8").splitlines()


def surface():
    """A line for each way to give a parameter."""
    group = build()
    for name, command in {"cascade": group, **group.commands}.items():
        for parameter in command.params:
            if not isinstance(parameter, TyperOption):
                word = parameter.metavar if parameter.required else f"[{parameter.metavar}]"
                yield f"{name} {word}{'...' * (parameter.nargs == -1)}"
                continue
            kind = parameter.type_descriptor.annotation
            values = get_args(kind) if get_origin(kind) is Literal else ["" if parameter.is_flag else "VALUE"]
            for flag in parameter.opts:
                yield from (f"{name} {flag} {value}{'...' * parameter.multiple}".strip() for value in values)


def test_nothing_that_was_released_is_gone():
    assert sorted(set(PINNED) - set(surface())) == []


def test_everything_new_is_pinned():
    assert sorted(set(surface()) - set(PINNED)) == []
