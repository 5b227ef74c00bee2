"""Splits a scan into segments of neighboring points. The narrow ones may be people.

Points are complex numbers x + iy in the laser's frame. Nothing here depends on the direction of
the sweep, so a mirrored scan gives mirrored results.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Bools, Floats, Ints, Points
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.errors import InputError
from socialscene_core.perception.laser.surfaces import Surfaces, sample_surfaces
from socialscene_core.scene import Scan

NO_RETURN = 1e3  # m. The range that stands for a beam which measured nothing.


@dataclass(frozen=True)
class _Parameters:
    jump_distance: float = 0.07  # m. A segment ends at a gap of this plus `jump_spacings`.
    jump_spacings: float = 2.0  # times the distance between neighboring beams at that range.
    max_cluster_width: float = 0.7  # m, of a torso with its arms. A wider segment is a wall.
    min_cluster_range: float = 0.2  # m. Anything nearer is part of the robot.
    min_single_point_spacing: float = 0.025  # m. With denser beams, a point is too thin for a leg.
    max_clusters: int = 300  # Only the nearest are kept, to bound the time for a scan.
    max_missing_beams: float = 1.5  # A scan that lacks fewer than these covers the full circle.
    max_start_angle: float = 4 * np.pi  # rad. A scan with a larger |angle_min| is refused.
    min_angle_step: float = 1e-7  # rad. A scan with a smaller |angle_increment| is refused.


_PARAMS = _Parameters()


@dataclass
class Clusters(NamedArrays):
    """A row for each segment that is narrow enough for a person, the nearest to the laser first."""

    center: Points  # The mean of its points.
    width: Floats  # m, between its ends, plus the distance between two beams.
    point_count: Ints
    bearing: Floats  # rad, half-way between its ends.
    half_angle: Floats  # rad, from there to an end.


def bearings(points: Points) -> Floats:
    """The directions of points from the laser, in radians."""
    return np.arctan2(points.imag, points.real)


class SegmentedScan:
    """One scan as its `clusters` within `max_range` metres, and its `surfaces`.

    `ranges` has the holes within a segment filled in, and `NO_RETURN` in the others. `missing`
    marks both. Each has one more entry, for all bearings outside the field of view, where the
    range is 0. `angle_step` is the positive angle between beams. The beams `on_robot` belong to
    no segment, but keep their ranges: the robot hides what is behind it, and is not open space.
    """

    def __init__(self, scan: Scan, max_range: float, on_robot: Bools | None = None) -> None:
        self.t = scan.t
        self.angle_min = scan.angle_min
        self.angle_increment = scan.angle_increment
        self.angle_step = abs(scan.angle_increment)
        covered_angle = (len(scan.ranges) + _PARAMS.max_missing_beams) * self.angle_step
        self._full_circle = covered_angle > 2 * np.pi

        hits = scan.hits & (scan.ranges < NO_RETURN)
        self.ranges = np.zeros(len(hits) + 1)
        self.ranges[:-1] = np.where(hits, scan.ranges, NO_RETURN)
        self.missing = np.zeros(len(hits) + 1, bool)
        self.missing[:-1] = ~hits

        if on_robot is not None:
            hits &= ~on_robot[: len(hits)]
        self._points, self._edges = self._segment(hits.nonzero()[0])
        if self._full_circle:
            self.ranges[-1] = self.ranges[0]
            self.missing[-1] = self.missing[0]
        self.clusters = _find_clusters(self._points, self._edges, self.angle_step, max_range)

    @cached_property
    def surfaces(self) -> Surfaces:
        return sample_surfaces(self._points, self._edges, self.angle_step)

    def beams_at(self, angles: Floats) -> Ints:
        """For each of `angles`, the entry of `ranges` and of `missing`."""
        return nearest_beams(angles, self.angle_min, self.angle_increment, len(self.ranges) - 1)

    def _segment(self, beams: Ints) -> tuple[Points, Ints]:
        """The points of `beams`, and `edges`: segment k is `points[edges[k] : edges[k + 1]]`."""
        ranges = self.ranges[beams]
        angles = self.angle_min + self.angle_increment * beams
        points: Points = np.multiply(ranges, np.exp(1j * angles))

        jump_per_meter = _PARAMS.jump_spacings * self.angle_step
        max_gaps = _PARAMS.jump_distance + jump_per_meter * np.minimum(ranges[1:], ranges[:-1])
        is_edge = np.ones(len(beams) + 1, bool)
        is_edge[1:-1] = np.abs(points[1:] - points[:-1]) > max_gaps
        edges = is_edge.nonzero()[0]

        holes = self.missing.nonzero()[0]
        holes = holes[~is_edge[beams.searchsorted(holes)]]
        if len(holes):
            self.ranges[holes] = np.interp(holes, beams, ranges)

        # In a full circle, the first segment may continue the last. It then moves to the end.
        if self._full_circle and len(edges) > 2:
            max_gap = _PARAMS.jump_distance + jump_per_meter * ranges[0]
            if abs(points[0] - points[-1]) <= max_gap:
                points = np.concatenate([points[edges[1] :], points[: edges[1]]])
                edges = np.append(edges[1:-1] - edges[1], len(points))
        return points, edges


def nearest_beams(
    angles: Floats,
    angle_min: float | Floats,
    angle_increment: float | Floats,
    beam_count: int | NDArray[Any],
) -> Ints:
    """The beam nearest to each of `angles`, or `beam_count` outside the field of view."""
    turns = angles - (angle_min - angle_increment / 2)
    turns *= np.copysign(0.5 / np.pi, angle_increment)
    turns -= np.floor(turns)
    turns *= 2 * np.pi / np.abs(angle_increment)
    return np.minimum(turns.astype(np.intp), beam_count)


def _find_clusters(points: Points, edges: Ints, angle_step: float, max_range: float) -> Clusters:
    """The segments that are narrow enough to be people."""
    starts = edges[:-1]
    counts = edges[1:] - starts
    first = points[starts]
    last = points[edges[1:] - 1]
    centers = np.add.reduceat(points, starts) / counts

    # The second term measures a curved segment whose two ends are close together.
    width = np.maximum(np.abs(last - first), 2 * np.abs(centers - (first + last) / 2))
    narrow = width < _PARAMS.max_cluster_width
    ranges = np.abs(centers)
    single_point_range = _PARAMS.min_single_point_spacing / angle_step
    min_range = _PARAMS.min_cluster_range + (counts == 1) * single_point_range
    rows = (narrow & (ranges > min_range) & (ranges < max_range)).nonzero()[0]
    rows = rows[ranges[rows].argsort()[: _PARAMS.max_clusters]]
    half_turn = bearings(last[rows] / first[rows]) / 2
    return Clusters(
        center=centers[rows],
        width=width[rows] + ranges[rows] * angle_step,
        point_count=counts[rows],
        bearing=bearings(first[rows]) + half_turn,
        half_angle=np.abs(half_turn),
    )


def check_scan(scan: Scan) -> None:
    """Raise `InputError` for angles or limits that no laser has."""
    valid_start = abs(scan.angle_min) < _PARAMS.max_start_angle
    valid_step = _PARAMS.min_angle_step < abs(scan.angle_increment) < np.pi
    if not (valid_start and valid_step):
        raise InputError(
            f"a scan cannot have angle_min {scan.angle_min:g} "
            f"and angle_increment {scan.angle_increment:g}"
        )
    if not scan.range_min < scan.range_max:
        raise InputError(
            f"a scan cannot have range_min {scan.range_min:g} and range_max {scan.range_max:g}"
        )
