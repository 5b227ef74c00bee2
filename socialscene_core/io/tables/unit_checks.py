"""Catches tables in the wrong units, which would otherwise give "no groups" with no error."""

import logging
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from socialscene_core.common.geometry import Floats, length
from socialscene_core.common.timeline import MAX_LATENESS
from socialscene_core.errors import InputError
from socialscene_core.io.tables.quantities import TIME
from socialscene_core.io.tables.table import Table
from socialscene_core.scene import MAX_TIME, MAX_YAW, Frame


@dataclass(frozen=True)
class _Parameters:
    max_frame_interval: float = 15.0  # s, the median between frames.
    max_interval_without_unit: float = 4.0  # The same, in a column that may not be seconds.
    sampled_frames: int = 100  # Spacing is measured in about this many frames,
    sampled_people: int = 50  # and for this many people in each.
    crowd_size: int = 5  # people, from which a scene is a crowd.
    spacing_quantile: float = 0.1  # Of the distances to the nearest neighbor.
    max_spacing: float = 25.0  # m, at that quantile.
    max_crowd_spacing: float = 6.0  # m
    min_extent: float = 0.01  # m, of the floor that people cover.
    min_crowd_extent: float = 1.0  # m


_PARAMS = _Parameters()

_log = logging.getLogger(__name__)


def check_seconds(table: Table, column: str, t: Floats) -> None:
    if not np.isfinite(t).all():
        raise table.error(int(np.argmin(np.isfinite(t))), f"{column} is empty or not finite")
    row = int(np.abs(t).argmax())
    if abs(t[row]) > MAX_TIME:
        # The unit in which it would be a date of our own time, counted from 1970.
        units = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
        unit = list(units)[min(int(np.log10(abs(t[row]) / MAX_TIME)) // 3, 2)]
        problem = f"{column} is in seconds, and {t[row]:g} looks like {units[unit]}"
        raise table.error(row, f"{problem}: name the column t_{unit}")


def check_radians(table: Table, column: str, yaw: Floats) -> None:
    too_large = np.isfinite(yaw) & (np.abs(yaw) > MAX_YAW)
    if too_large.any():
        row = int(np.argmax(too_large))
        problem = f"{column} is in radians, and {yaw[row]:g} looks like degrees"
        raise table.error(row, f"{problem}: name the column yaw_deg, or wrap the angles")


def check_positions(name: str, frames: list[Frame], in_metres: bool) -> None:
    """Check that people share frames, and their spacing unless it is known to be `in_metres`."""
    positions = [frame.people.xy for frame in frames if len(frame.people) > 1]
    if not positions:
        _check_shared_frames(name, frames)
    elif not in_metres:
        _check_spacing(name, positions[:: 1 + len(positions) // _PARAMS.sampled_frames])


def check_times(name: str, frames: list[Frame], column: str | None) -> None:
    """Check the intervals between frames, whose times came from `column` or from their numbers."""
    steps = [(a, b) for a, b in pairwise(frames) if a.sequence == b.sequence]
    if not steps:
        return
    intervals = np.array([after.people.t - before.people.t for before, after in steps])
    if intervals.min() < -MAX_LATENESS:
        _, frame = steps[intervals.argmin()]
        _log.warning("%s: t goes back at frame %d, so analysis restarts there", name, frame.number)
    typical = np.median(intervals)
    if column in TIME.names[1:] and typical > _PARAMS.max_interval_without_unit:
        raise InputError(
            f"{name}: frames are {typical:g} apart in '{column}', which names no unit: name the "
            "column t for seconds, or t_ms, t_us or t_ns"
        )
    if typical > _PARAMS.max_frame_interval:
        _log.warning("%s: frames are %g s apart. Is t in seconds, or --fps right?", name, typical)


def check_frame_ids(name: str, frames: list[Frame]) -> None:
    """Refuse a counter in the column `frame_id`: analysis would restart at each of its changes."""
    steps = [(a.people, b.people) for a, b in pairwise(frames) if a.sequence == b.sequence]
    changes = sum(before.frame_id != after.frame_id for before, after in steps)
    if changes > 1 and 2 * changes > len(steps):
        raise InputError(
            f"{name}: frame_id is the TF frame of x and y, but it changes in most frames: "
            "name a column of frame numbers 'frame'"
        )


def _check_shared_frames(name: str, frames: list[Frame]) -> None:
    """Refuse a table in which every row has its own time, so that people are never together."""
    ids = [(frame.sequence, frame.people.ids) for frame in frames if frame.people.ids]
    changes = sum(a != b for a, b in pairwise(ids))
    if changes > 2 * len(set(ids)):
        raise InputError(
            f"{name}: people take turns and never share a frame: give the rows of one moment "
            "the same t, or the same number in a column 'frame'"
        )


def _check_spacing(name: str, positions: list[Floats]) -> None:
    """`positions` has an (n, 2) array for each of some frames."""
    nearest = [
        np.partition(length(xy[: _PARAMS.sampled_people, None] - xy), 1)[:, 1] for xy in positions
    ]
    spacing = np.quantile(np.concatenate(nearest), _PARAMS.spacing_quantile)
    is_crowd = np.median([len(xy) for xy in positions]) >= _PARAMS.crowd_size
    fix = "give the metres in one unit by --scale (0.01 for centimetres, 1 if they are metres)"
    if spacing > (_PARAMS.max_crowd_spacing if is_crowd else _PARAMS.max_spacing):
        raise InputError(
            f"{name}: the nearest people are {spacing:.0f} units apart, so x and y look like "
            f"centimetres or pixels: {fix}"
        )
    extent = np.ptp(np.concatenate(positions), axis=0).max()
    if 0 < extent < (_PARAMS.min_crowd_extent if is_crowd else _PARAMS.min_extent):
        raise InputError(
            f"{name}: everyone is within {extent:.2g} units, too close for metres: {fix}"
        )
