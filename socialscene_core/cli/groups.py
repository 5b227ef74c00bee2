"""`socialscene groups`: a row for each person in each frame."""

import argparse
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from socialscene_core.cli.batch import Rows, add_inputs, tabulate
from socialscene_core.cli.options import add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.common.stage import run_stage
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.recording import read_frames
from socialscene_core.io.tables import groups as group_tables
from socialscene_core.scene import Frame, Groups


def add_arguments(parser: argparse.ArgumentParser) -> None:
    table = "Where to write a row for each person; standard output by default"
    add_inputs(parser, f"{table}. FILE.mcap is a bag with markers, for Foxglove")
    parser.add_argument(
        "--groups", type=Path, metavar="FILE", help="Also write each group's o-space and confidence"
    )
    parser.add_argument(
        "--summary", type=Path, metavar="FILE", help="Also write how each person spent their time"
    )
    add_settings(parser, "finding groups", GroupSettings)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output, args.groups, args.summary], [*args.inputs, args.model])
    tables: dict[str, tuple[Path | None, Sequence[str]]] = {}
    if args.groups:
        tables["groups"] = (args.groups, group_tables.GROUP_COLUMNS)
    if args.summary:
        tables["summary"] = (args.summary, group_tables.GroupSummary.COLUMNS)
    if not (args.output and args.output.suffix.lower() == ".mcap"):
        tables["people"] = (args.output, group_tables.PERSON_COLUMNS)
        tabulate(partial(_analyse, vars(args), None), args.inputs, tables)
        return
    from socialscene_core.io.bags.group_recorder import GroupRecorder
    from socialscene_core.io.bags.writer import mcap_writer

    if len(args.inputs) > 1:
        raise InputError(f"{args.output} can hold one recording, not {len(args.inputs)}")
    with mcap_writer(args.output) as write:
        tabulate(partial(_analyse, vars(args), GroupRecorder(write).add), args.inputs, tables)


def _analyse(
    values: Mapping[str, Any], record: Callable[[Frame, Groups], None] | None, path: Path
) -> Iterator[Rows]:
    """The rows of each table. `record` takes the place of the table of people."""
    finder, summary = GroupFinder(GroupSettings.from_dict(values)), group_tables.GroupSummary()
    for frame, groups in run_stage(finder, read_frames(path, values, finder.frame_id)):
        if record:
            record(frame, groups)
        else:
            yield "people", group_tables.person_rows(frame, groups)
        if values["groups"]:
            yield "groups", group_tables.group_rows(frame, groups)
        if values["summary"]:
            summary.add(frame, groups)
    if values["summary"]:
        yield "summary", summary.rows()
