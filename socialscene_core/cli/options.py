"""Command-line options. Most are derived from the settings' declarations."""

import argparse
import sys
from pathlib import Path
from typing import Any

from socialscene_core.settings import Declaration, Settings


def add_inputs(parser: argparse.ArgumentParser, metavar: str, description: str) -> None:
    parser.add_argument("input", nargs="+", type=Path, metavar=metavar, help=description)


def add_output(parser: argparse.ArgumentParser, description: str, required: bool = False) -> None:
    """`args.output` is a path, or standard output."""
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=sys.stdout,
        metavar="FILE",
        required=required,
        help=description,
    )


def add_file(parser: argparse.ArgumentParser, name: str, description: str) -> None:
    parser.add_argument(f"--{name}", type=Path, metavar="FILE", help=description)


def add_settings(
    parser: argparse.ArgumentParser, title: str, *classes: type[Settings], skip: str = ""
) -> None:
    """Add an option for each setting. Read them back with `SomeSettings.from_dict(vars(args))`.

    Settings of several classes that have the same name and default share the first one's option.
    """
    group = parser.add_argument_group(title)
    for settings in classes:
        for declared in settings.declarations():
            existing_default = parser.get_default(declared.name)
            is_shared = existing_default is not None and existing_default == declared.default
            if declared.name != skip and not is_shared:
                group.add_argument("--" + declared.name.replace("_", "-"), **_option(declared))


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    """The options that have a value, as keyword arguments for a function of the API."""
    return {
        name: value
        for name, value in vars(args).items()
        if value is not None and name not in ("command", "run", "input")
    }


def _option(declared: Declaration) -> dict[str, Any]:
    """The arguments of `add_argument` for one setting."""
    notes = [declared.unit] if declared.unit else []
    if declared.default not in ("", (), None) and declared.default is not False:
        notes.append(f"default {declared.default}")
    description = declared.description + (f" ({'; '.join(notes)})" if notes else "")
    option = {"default": declared.default, "help": description.replace("%", "%%")}
    if declared.kind is bool:
        action = argparse.BooleanOptionalAction if declared.default else "store_true"
        return option | {"action": action}
    metavar = "|".join(declared.choices) or ("TEXT" if declared.kind is str else "N")
    nargs = "+" if declared.is_list else None
    return option | {"type": declared.kind, "nargs": nargs, "metavar": metavar}
