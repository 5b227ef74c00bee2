"""`socialscene roles`: a row for each person in each frame."""

import argparse
import logging
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from socialscene_core.cli.batch import Rows, add_inputs, tabulate
from socialscene_core.cli.options import add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.common.stage import run_stage
from socialscene_core.errors import InputError
from socialscene_core.io.recording import read_frames
from socialscene_core.io.tables import roles as role_tables
from socialscene_core.play.stage import MAX_PLAYERS, PlaySettings, RoleFinder

# The further tables: the option that asks for each, what it holds, and its columns.
_FURTHER = {
    "tags": ("who tagged whom, when and where", role_tables.TAG_COLUMNS),
    "interactions": ("who approaches, chases and avoids whom", role_tables.INTERACTION_COLUMNS),
    "summary": ("each player's time in each role, and tags", role_tables.RoleSummary.COLUMNS),
}

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser, "Where to write a row for each person; standard output by default")
    for name, (holds, _) in _FURTHER.items():
        parser.add_argument(f"--{name}", type=Path, metavar="FILE", help=f"Also write {holds}")
    add_settings(parser, "finding roles", PlaySettings)


def run(args: argparse.Namespace) -> None:
    values = vars(args)
    further = {name: (values[name], about[1]) for name, about in _FURTHER.items() if values[name]}
    tables = {"roles": (args.output, role_tables.ROLE_COLUMNS), **further}
    check_outputs([path for path, _ in tables.values()], args.inputs)
    tabulate(partial(_analyse, PlaySettings.from_dict(values), values), args.inputs, tables)


def _analyse(settings: PlaySettings, values: Mapping[str, Any], path: Path) -> Iterator[Rows]:
    summary, unmet = role_tables.RoleSummary(), set(settings.first_taggers)
    finder, crowded = RoleFinder(settings), False
    for frame, roles in run_stage(finder, read_frames(path, values)):
        crowded |= finder.crowded
        unmet.difference_update(roles.taggers if unmet else ())
        yield "roles", role_tables.role_rows(frame, roles)
        if values["tags"]:
            yield "tags", role_tables.tag_rows(frame, roles)
        if values["interactions"]:
            yield "interactions", role_tables.interaction_rows(frame, roles)
        if values["summary"]:
            summary.add(frame, roles)
    if crowded:
        _log.warning("%s: in a crowd, only the %d fastest people were judged", path, MAX_PLAYERS)
    if unmet:
        raise InputError(f"--first-taggers names '{min(unmet)}', who never plays in {path}")
    if values["summary"]:
        yield "summary", summary.rows()
