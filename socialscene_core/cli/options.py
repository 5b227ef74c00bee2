"""Command-line options, derived from the settings' declarations."""

import argparse
from pathlib import Path
from typing import Any

from socialscene_core.settings import Declaration, Settings


def add_settings(
    parser: argparse.ArgumentParser, title: str, *classes: type[Settings], skip: str = ""
) -> None:
    """Add an option for each setting. Read them back with `SomeSettings.from_dict(vars(args))`."""
    group = parser.add_argument_group(title)
    for declared in (d for cls in classes for d in cls.declarations() if d.name != skip):
        group.add_argument("--" + declared.name.replace("_", "-"), **_option(declared))


def add_output(parser: argparse.ArgumentParser, meaning: str, required: bool = False) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", required=required, help=meaning
    )


def _option(declared: Declaration) -> dict[str, Any]:
    notes = [declared.unit] if declared.unit else []
    if declared.default not in ("", ()) and declared.default is not False:
        notes.append(f"default {declared.default}")
    meaning = declared.description + (f" ({'; '.join(notes)})" if notes else "")
    option = {"default": declared.default, "help": meaning.replace("%", "%%")}
    if declared.kind is bool:
        return option | {
            "action": argparse.BooleanOptionalAction if declared.default else "store_true"
        }
    metavar = "|".join(declared.choices) or ("TEXT" if declared.kind is str else "N")
    nargs = "+" if declared.is_list else None
    return option | {"type": declared.kind, "nargs": nargs, "metavar": metavar}
