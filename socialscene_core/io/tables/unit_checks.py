"""Catches tables in the wrong units, which would otherwise give a silent "no groups"."""

import logging
from itertools import pairwise
from pathlib import Path

import numpy as np

from socialscene_core.common.geometry import Floats, length
from socialscene_core.common.timeline import MAX_LATENESS
from socialscene_core.errors import InputError
from socialscene_core.io.tables.csv_files import CsvTable
from socialscene_core.scene import Frame

_FRAMES_SAMPLED = 100
_PEOPLE_SAMPLED = 50
_CROWD = 5
# Metres to the nearest neighbour that hardly anyone exceeds, among a few people and in a crowd.
_WIDEST_SPACING, _WIDEST_CROWD_SPACING = 25.0, 6.0
_LONGEST_STEP = 15.0

_log = logging.getLogger(__name__)


def check_radians(sheet: CsvTable, yaw: Floats) -> None:
    beyond = np.isfinite(yaw) & (np.abs(yaw) > 4 * np.pi)
    if beyond.any():
        row = int(np.argmax(beyond))
        problem = f"yaw is in radians, and {yaw[row]:g} looks like degrees"
        raise sheet.error(row, f"{problem}: name the column yaw_deg, or wrap the angles")


def check_frames(path: Path, frames: list[Frame], in_metres: bool) -> None:
    """Refuse times, and positions unless they are known to be `in_metres`, that nobody has."""
    _check_times(path, frames)
    crowds = [frame.people.xy for frame in frames if len(frame.people) > 1]
    if not crowds:
        _check_taking_turns(path, frames)
    elif not in_metres:
        _check_spacing(path, crowds[:: 1 + len(crowds) // _FRAMES_SAMPLED])


def _check_times(path: Path, frames: list[Frame]) -> None:
    steps = [(b.people.t - a.people.t, b) for a, b in pairwise(frames) if a.sequence == b.sequence]
    if not steps:
        return
    step, frame = min(steps, key=lambda entry: entry[0])
    if step < -MAX_LATENESS:
        _log.warning("%s: t goes back at frame %d, so all starts afresh there", path, frame.number)
    typical = np.median([step for step, _ in steps])
    if typical > _LONGEST_STEP:
        _log.warning("%s: frames are %g s apart. Is t in seconds, or --fps right?", path, typical)


def _check_taking_turns(path: Path, frames: list[Frame]) -> None:
    ids = [(frame.sequence, frame.people.ids) for frame in frames if frame.people.ids]
    if sum(a != b for a, b in pairwise(ids)) > 2 * len(set(ids)):
        raise InputError(
            f"{path}: people take turns and never share a frame: give the rows of one moment "
            "the same t, or the same number in a column 'frame'"
        )


def _check_spacing(path: Path, crowds: list[Floats]) -> None:
    gaps = [np.partition(length(xy[:_PEOPLE_SAMPLED, None] - xy), 1)[:, 1] for xy in crowds]
    spacing = np.quantile(np.concatenate(gaps), 0.1)
    crowded = np.median([len(xy) for xy in crowds]) >= _CROWD
    fix = "give the metres in one unit by --scale (0.01 for centimetres, 1 if they are metres)"
    if spacing > (_WIDEST_CROWD_SPACING if crowded else _WIDEST_SPACING):
        raise InputError(
            f"{path}: the nearest people are {spacing:.0f} units apart, so x and y look like "
            f"centimetres or pixels: {fix}"
        )
    extent = np.ptp(np.concatenate(crowds), axis=0).max()
    if 0 < extent < (1.0 if crowded else 0.01):
        raise InputError(
            f"{path}: everyone is within {extent:.2g} units, too close for metres: {fix}"
        )
