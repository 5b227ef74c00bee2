"""`socialscene evaluate`: scores groups against data sets, or roles against labelled tables."""

import argparse
from pathlib import Path

from socialscene_core.cli import evaluate_groups, evaluate_roles
from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.errors import InputError
from socialscene_core.io.tables.people import TableSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="DATASET",
        help="A folder with people.csv and groups.csv, or a table with a role column",
    )
    add_output(parser, "Where to write the scores; standard output by default")
    parser.add_argument(
        "--method", help="learned or spatial-f for groups; filter or pairwise for roles"
    )
    parser.add_argument(
        "--detections", type=Path, metavar="FILE", help="Score this output of another detector"
    )
    add_settings(parser, "reading the input", TableSettings)
    evaluate_groups.add_arguments(parser)
    evaluate_roles.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    tables = [table for table in map(_role_table, args.inputs) if table]
    if not tables:
        evaluate_groups.run(args)
    elif len(tables) == len(args.inputs):
        args.inputs = tables
        evaluate_roles.run(args)
    else:
        raise InputError("score data sets of groups and tables of roles in separate commands")


def _role_table(path: Path) -> Path | None:
    """The table of roles that a path names or holds alone, or None for a data set of groups."""
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    if not path.is_dir():
        return path
    tables = list(path.glob("*.csv"))
    return tables[0] if len(tables) == 1 and tables[0].stem not in ("people", "groups") else None
