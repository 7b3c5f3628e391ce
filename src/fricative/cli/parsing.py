"""Builds a command's argument parser from its signature.

It uses argparse, since importing a command-line framework takes as long as `spot` on a short file.
"""

import argparse
import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import NoneType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin

from fricative.cli.list_values import iter_interpretations
from fricative.errors import UsageError


class Option:
    """The metadata in `Annotated[type, Option(help)]`.

    Without `flags`, the flag derives from the parameter's name. `parameter` is the name that the
    library's messages use for it, if that differs. An option of type `list` may be repeated, and
    a string with `is_list` has values separated by commas. Both also take several words.
    """

    def __init__(
        self,
        help: str,
        *flags: str,
        metavar: str | None = None,
        parameter: str | None = None,
        is_list: bool = False,
    ) -> None:
        self.help, self.flags, self.metavar, self.parameter = help, flags, metavar, parameter
        self.is_list = is_list


class Argument(Option):
    """A positional argument."""


class OptionGroup:
    """Options that commands share: the parameters of `build`, whose result the command receives."""

    def __init__(self, build: Callable[..., Any], title: str) -> None:
        self.build, self.title = build, title


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def build_parser(name: str, command: Callable[..., None]) -> Parser:
    parser = Parser(
        prog=f"fricative {name}",
        description=inspect.getdoc(command),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    sections = {}
    usage = ["%(prog)s"]
    for parameter, option, title in _iter_options(command):
        settings = _build_argparse_settings(parameter, option)
        if isinstance(option, Argument):
            action = parser.add_argument(parameter.name, **settings)
            usage.append(f"{action.metavar}{'...' * (action.nargs == '+')}")
            continue
        if title and title not in sections:
            sections[title] = parser.add_argument_group(title)
        flags = _list_flags(parameter, option)
        action = sections.get(title, parser).add_argument(*flags, **settings)
        if action.required:
            usage.append(f"{flags[0]} {action.metavar or parameter.name.upper()}")
    parser.usage = " ".join([*usage, "[options]"])
    return parser


def parse_values(name: str, command: Callable[..., None], argv: list[str]) -> dict[str, Any]:
    """Return the value of each option, from the first interpretation of `argv` that is valid."""
    joined_flags, repeated_flags = [], []
    for parameter, option, _ in _iter_options(command):
        if option.is_list:
            joined_flags += _list_flags(parameter, option)
        elif _build_argparse_settings(parameter, option).get("action") == "append":
            repeated_flags += _list_flags(parameter, option)
    parser, errors = build_parser(name, command), []
    for words in iter_interpretations(argv, joined_flags, repeated_flags):
        try:
            return vars(parser.parse_intermixed_args(words))
        except UsageError as error:
            errors.append(error)
    raise errors[0]


def build_arguments(command: Callable[..., Any], values: dict[str, Any]) -> dict[str, Any]:
    """Return the command's keyword arguments, with each group built from its own options."""
    return {
        parameter.name: metadata.build(**build_arguments(metadata.build, values))
        if isinstance(metadata, OptionGroup)
        else values[parameter.name]
        for parameter, metadata in _iter_parameters(command)
    }


def map_parameters_to_flags(command: Callable[..., Any]) -> dict[str, str]:
    """Map each library parameter to the command's long flag, or to its positional's metavar."""
    return {
        option.parameter or parameter.name: (option.metavar or parameter.name.upper())
        if isinstance(option, Argument)
        else _list_flags(parameter, option)[-1]
        for parameter, option, _ in _iter_options(command)
    }


def _iter_parameters(function: Callable[..., Any]) -> Iterator[tuple[inspect.Parameter, Any]]:
    """Yield each parameter, annotated with its plain type, and its `Annotated` metadata."""
    for parameter in inspect.signature(function).parameters.values():
        value_type, *_, metadata = get_args(_resolve_alias(parameter.annotation))
        yield parameter.replace(annotation=value_type), metadata


def _iter_options(
    function: Callable[..., Any], title: str = ""
) -> Iterator[tuple[inspect.Parameter, Option, str]]:
    """Yield every option with the title of its group, expanding the groups."""
    for parameter, metadata in _iter_parameters(function):
        if isinstance(metadata, OptionGroup):
            yield from _iter_options(metadata.build, metadata.title)
        else:
            yield parameter, metadata, title


def _resolve_alias(annotation: Any) -> Any:
    return getattr(annotation, "__value__", annotation)


def _list_flags(parameter: inspect.Parameter, option: Option) -> list[str]:
    prefix = "--no-" if parameter.default is True else "--"
    return list(option.flags) or [prefix + parameter.name.replace("_", "-")]


def _build_argparse_settings(parameter: inspect.Parameter, option: Option) -> dict[str, Any]:
    value_type, default = _resolve_alias(parameter.annotation), parameter.default
    is_positional, is_required = isinstance(option, Argument), default is parameter.empty
    settings: dict[str, Any] = {"help": option.help.replace("%", "%%")}
    if not is_positional:
        settings |= {"dest": parameter.name, "required": is_required}
    if get_origin(value_type) is Union:
        value_type = _resolve_alias(next(t for t in get_args(value_type) if t is not NoneType))
    if value_type is bool:
        return settings | {"action": "store_false" if default is True else "store_true"}
    if get_origin(value_type) is list:
        value_type = get_args(value_type)[0]
        settings |= {"nargs": "+"} if is_positional else {"action": "append"}
    elif is_positional and not is_required:
        settings["nargs"] = "?"
    if get_origin(value_type) is Literal:
        settings["choices"] = get_args(value_type)
        value_type = type(settings["choices"][0])
    elif is_positional or value_type is Path:
        settings["metavar"] = parameter.name.upper() if is_positional else "FILE"
    if option.metavar:
        settings["metavar"] = option.metavar
    if not is_required:
        settings["default"] = default
        settings["help"] += " Default: %(default)s." * (default not in (None, ""))
    return settings | {
        "type": {float: _parse_number, Path: _parse_path}.get(value_type, value_type)
    }


def _parse_path(text: str) -> Path:
    if not text:  # As from an unset shell variable. It would mean the working directory.
        raise argparse.ArgumentTypeError("invalid path: it is empty")
    return Path(text)


def _parse_number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise argparse.ArgumentTypeError(f"invalid number value: {text!r}")
