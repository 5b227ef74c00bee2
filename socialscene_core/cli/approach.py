"""`socialscene approach`: drives a simulated robot to someone's group."""

import argparse
import logging
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, takewhile
from pathlib import Path

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, ResultCode
from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.common.geometry import Pose
from socialscene_core.common.stage import run_stage
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.recording import SOURCE_SETTINGS, open_recording
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.scene import MAX_COORDINATE, Frame, Groups
from socialscene_core.simulation.closed_loop import Replay, drive

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="A table or a bag")
    parser.add_argument(
        "--join", required=True, metavar="PERSON", help="The id of someone in the group"
    )
    parser.add_argument(
        "--start",
        required=True,
        type=float,
        nargs=3,
        metavar=("X", "Y", "YAW"),
        help="Where the robot is when that person first appears, in metres and radians",
    )
    add_output(parser, "Where to write the robot's t, x, y and yaw; standard output by default")
    add_settings(parser, "the robot", ApproachSettings)
    add_settings(parser, "finding groups", GroupSettings)
    add_settings(parser, "reading the input", *SOURCE_SETTINGS)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.input, Path(args.model) if args.model else None])
    if not all(abs(value) < MAX_COORDINATE for value in args.start):
        raise InputError(f"--start must be three finite numbers, not {args.start}")
    values = vars(args)
    finder = GroupFinder(GroupSettings.from_dict(values))
    task = JoinTask(JoinRequest(person_id=args.join), ApproachSettings.from_dict(values))
    recording = open_recording(args.input, values, finder.frame_id)
    results = run_stage(finder, recording.timed_frames("a robot's movements"))
    world = Replay(_from_appearance(results, args.join))
    steps = list(drive(task, Pose(*args.start), world))
    if task.plan.code != ResultCode.JOINED:
        raise InputError(f"{task.plan.code.name}: {task.plan.message}")
    with csv_writer(args.output, ("t", "x", "y", "yaw")) as write:
        write((round(step.t, 6), *map(float, step.robot)) for step in steps)
    _log.info("joined after %.1f s", steps[-1].t - steps[0].t)


def _from_appearance(results: Iterable[tuple[Frame, Groups]], person: str) -> Iterator[Groups]:
    """The groups from the person's first frame to the end of that sequence."""
    rest = dropwhile(lambda pair: person not in pair[1].people.ids, results)
    first = next(rest, None)
    if first is None:
        raise InputError(f"{ResultCode.NO_SUCH_GROUP.name}: nobody has the id '{person}'")
    same = takewhile(lambda pair: pair[0].sequence == first[0].sequence, rest)
    return (groups for _, groups in chain([first], same))
