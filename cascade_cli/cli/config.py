"""Defaults for options, from `CASCADE_*` variables and `cascade.toml`. The command line beats both."""

import os
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any, cast

from typer import BadParameter, Context
from typer.core import TyperGroup, TyperOption

from cascade_cli.core.errors import CascadeError

# These say what one run is about, or give a consent; a forgotten setting must not say it for you.
COMMAND_LINE_ONLY = frozenset(
    {
        "allow-host",
        "answers",
        "blob",
        "curl",
        "dry-run",
        "expect",
        "find",
        "json",
        "pages",
        "partial",
        "path",
        "url",
    }
)


def bind_variables(group: TyperGroup) -> None:
    """`--min-confidence` reads CASCADE_MIN_CONFIDENCE, and so on."""
    for options in _options(group).values():
        for flag, option in options.items():
            if not option.multiple:  # typer would split a header at its spaces
                option.envvar, option.show_envvar = _variable(flag), False


def file_defaults(context: Context) -> dict[str, dict[str, Any]]:
    """Each command's defaults: the file's top-level keys, then the table named after the command."""
    commands = _options(cast(TyperGroup, context.command))
    settings = {key: value for key, value in _settings().items() if key != "hosts"}
    tables = {key: value for key, value in settings.items() if key in commands and isinstance(value, dict)}
    shared = {key: value for key, value in settings.items() if key not in tables}
    _check_keys(shared, {flag for options in commands.values() for flag in options}, "")
    defaults = {}
    for name, options in commands.items():
        _check_keys(tables.get(name, {}), options, f"[{name}] ")
        given = {_flag(key): value for key, value in (shared | tables.get(name, {})).items()}
        defaults[name] = {
            str(option.name): _as_typed(given[flag], flag, option)
            for flag, option in options.items()
            if flag in given
        }
        for flag, option in options.items():
            if flag in given and name == context.invoked_subcommand:
                _check_value(defaults[name][str(option.name)], f"{_path()}: {flag}", option, context)
            if name == context.invoked_subcommand and option.envvar and (value := os.getenv(_variable(flag))):
                _check_value(value, _variable(flag), option, context)
            if option.multiple and (lines := _lines_of(flag)):
                defaults[name][str(option.name)] = lines
    return defaults


def has_file() -> bool:
    return _path().exists() or bool(os.environ.get("CASCADE_CONFIG"))


def host_tables() -> dict[str, dict[str, Any]]:
    """The `[hosts."NAME"]` tables."""
    hosts = _settings().get("hosts", {})
    if not isinstance(hosts, dict) or not all(isinstance(table, dict) for table in hosts.values()):
        raise CascadeError(f'{_path()}: write each host as a table, such as [hosts."shop.example"].')
    return hosts


def _variable(flag: str) -> str:
    return "CASCADE_" + flag.upper().replace("-", "_")


def _lines_of(flag: str) -> list[str]:
    """The variable of an option that may be repeated holds a value a line."""
    return [line.strip() for line in os.environ.get(_variable(flag), "").splitlines() if line.strip()]


def _path() -> Path:
    return Path(os.environ.get("CASCADE_CONFIG") or "cascade.toml")


@cache
def _settings() -> dict[str, Any]:
    path = _path()
    if not has_file():
        return {}
    import tomllib

    from cascade_cli.core.bom import text_in

    try:
        return tomllib.loads(text_in(path.read_bytes()))
    except OSError as error:
        raise CascadeError(f"{path}: {error.strerror}. Check CASCADE_CONFIG.") from None
    except ValueError as error:
        raise CascadeError(f"{path}: {error}. It must be TOML in UTF-8, with text in quotes.") from None


def _options(group: TyperGroup) -> dict[str, dict[str, TyperOption]]:
    return {
        name: {
            flag: param
            for param in command.params
            if isinstance(param, TyperOption)
            and (flag := max(param.opts, key=len).lstrip("-")) not in COMMAND_LINE_ONLY
        }
        for name, command in group.commands.items()
    }


def _flag(key: str) -> str:
    flag = key.lower().replace("_", "-")
    return "header" if flag == "headers" else flag


def _check_keys(table: Mapping[str, Any], known: Collection[str], where: str) -> None:
    for key in table:
        if _flag(key) in COMMAND_LINE_ONLY:
            raise CascadeError(f"{_path()}: {where}{key} cannot be a setting. Pass --{_flag(key)} instead.")
        if _flag(key) not in known:
            from difflib import get_close_matches

            close = get_close_matches(_flag(key), known, n=1)
            hint = f"Did you mean {close[0]}?" if close else "Keys are the long options, without the dashes."
            raise CascadeError(f"{_path()}: {where}{key} is not an option. {hint}")


def _check_value(value: object, source: str, option: TyperOption, context: Context) -> None:
    """Left to typer, the message would blame the command line."""
    try:
        option.process_value(context, value)
    except BadParameter as error:
        raise CascadeError(f"{source}: {error.message}.") from None


def _as_typed(value: object, flag: str, option: TyperOption) -> str | list[str]:
    """The value as it would be typed, so that it meets the same checks."""
    if flag == "header" and isinstance(value, dict):
        value = [f"{name}: {text}" for name, text in value.items()]
    values = value if isinstance(value, list) and option.multiple else [value]
    if any(isinstance(each, list | dict) for each in values):
        raise CascadeError(
            f"{_path()}: {flag} takes what you would type after --{flag}, not a list or a table."
        )
    return [str(each) for each in values] if option.multiple else str(value)
