"""Splits a scan into segments of neighboring points: narrow clusters, which may be legs, and walls.

Points are complex numbers x + iy in the laser's frame. Nothing here depends on the direction of
the sweep, so a mirrored scan gives mirrored results.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, Points
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.errors import InputError
from socialscene_core.scene import Scan

NO_RETURN = 1e3  # m. The range that stands for a beam which measured nothing.


@dataclass(frozen=True)
class _Parameters:
    jump_distance: float = 0.08  # m. A segment ends at a gap of this plus `jump_spacings`.
    jump_spacings: float = 1.2  # times the distance between neighboring beams at that range.
    max_cluster_width: float = 0.6  # m. A wider segment is a wall.
    min_cluster_range: float = 0.2  # m. Anything nearer is part of the robot.
    min_single_point_spacing: float = 0.03  # m. With denser beams, one point is too thin for a leg.
    max_clusters: int = 400  # Only the nearest are kept, to bound the time for a scan.
    normal_half_angle: float = 0.025  # rad on each side of a wall point, to measure its normal.
    max_wall_bend: float = 0.08  # m, as a second difference. A point at a corner has no normal.
    max_missing_beams: float = 1.5  # A scan that lacks fewer than these covers the full circle.
    max_start_angle: float = 4 * np.pi  # rad. A scan with a larger |angle_min| is refused.
    min_angle_step: float = 1e-7  # rad. A scan with a smaller |angle_increment| is refused.


_PARAMS = _Parameters()


@dataclass
class Clusters(NamedArrays):
    """A row for each segment that is narrow enough for a person, the nearest to the laser first."""

    center: Points  # The mean of its points.
    first_point: Points
    last_point: Points
    point_count: Ints


class Walls(NamedTuple):
    """The points on straight parts of wide segments, in order of bearing."""

    points: Points  # (n,)
    normals: Points  # (n,), of length 1.
    boundaries: Floats  # (n - 1,), rad. The bearing that separates each point from the next.


def bearings(points: Points) -> Floats:
    """The directions of points from the laser, in radians."""
    return np.arctan2(points.imag, points.real)


class SegmentedScan:
    """One scan as its `clusters` within `max_range` metres, and its `walls`.

    `cluster_distances` is the (n, n) matrix of metres between the clusters' centers, and
    `angle_step` is the positive angle between beams. The beams `on_robot` belong to no segment, but
    keep their ranges: the robot hides what is behind it, and is not open space.
    """

    def __init__(self, scan: Scan, max_range: float, on_robot: Bools | None = None) -> None:
        _check_scan(scan)
        self.t = scan.t
        self.angle_step = abs(scan.angle_increment)
        self._angle_min = scan.angle_min
        self._angle_increment = scan.angle_increment
        covered_angle = (len(scan.ranges) + _PARAMS.max_missing_beams) * self.angle_step
        self._full_circle = covered_angle > 2 * np.pi

        # One more range at the end serves all bearings beyond the last beam.
        hits = scan.hits & (scan.ranges < NO_RETURN)
        self._ranges = np.zeros(len(hits) + 1)
        self._ranges[:-1] = np.where(hits, scan.ranges, NO_RETURN)
        self._ranges[-1] = self._ranges[0] if self._full_circle else 0.0

        if on_robot is not None:
            hits &= ~on_robot
        points, edges = self._segment(hits.nonzero()[0])
        self.clusters, wall_points = _classify_segments(points, edges, self.angle_step, max_range)
        self.cluster_distances = np.abs(self.clusters.center[:, None] - self.clusters.center)
        self.walls = _find_walls(wall_points, self.angle_step)

    def ranges_at(self, angles: Floats) -> Floats:
        """The range of the beam nearest to each of `angles`, or 0 outside the field of view."""
        start_angle = self._angle_min - self._angle_increment / 2
        turns = (angles - start_angle) * (math.copysign(0.5, self._angle_increment) / np.pi)
        beams = (turns - np.floor(turns)) * (2 * np.pi / self.angle_step)
        return self._ranges.take(beams.astype(np.intp), mode="clip")

    def _segment(self, beams: Ints) -> tuple[Points, Ints]:
        """The points of `beams`, and `edges`: segment k is `points[edges[k] : edges[k + 1]]`."""
        ranges = self._ranges[beams]
        angles = self._angle_min + self._angle_increment * beams
        points: Points = np.multiply(ranges, np.exp(1j * angles))

        jump_per_meter = _PARAMS.jump_spacings * self.angle_step
        max_gaps = _PARAMS.jump_distance + jump_per_meter * np.minimum(ranges[1:], ranges[:-1])
        is_edge = np.ones(len(beams) + 1, bool)
        is_edge[1:-1] = np.abs(points[1:] - points[:-1]) > max_gaps
        edges = is_edge.nonzero()[0]

        # In a full circle, the first segment may continue the last. It then moves to the end.
        if self._full_circle and len(edges) > 2:
            max_gap = _PARAMS.jump_distance + jump_per_meter * ranges[0]
            if abs(points[0] - points[-1]) <= max_gap:
                points = np.concatenate([points[edges[1] :], points[: edges[1]]])
                edges = np.append(edges[1:-1] - edges[1], len(points))
        return points, edges


def _classify_segments(
    points: Points, edges: Ints, angle_step: float, max_range: float
) -> tuple[Clusters, Points]:
    """The narrow segments that may be legs, and all points of the wide segments."""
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
    clusters = Clusters(centers[rows], first[rows], last[rows], counts[rows])
    return clusters, points[(~narrow).repeat(counts)]


def _find_walls(points: Points, angle_step: float) -> Walls:
    """Those of the points that lie on a straight line with their neighbors, with its normals."""
    span = math.ceil(_PARAMS.normal_half_angle / angle_step)
    padded = np.concatenate([points[-span:], points, points[:span]])
    before = padded[: -2 * span]
    middle = padded[span:-span]
    after = padded[2 * span :]
    tangents = after - before
    straight = (np.abs(after + before - 2 * middle) < _PARAMS.max_wall_bend) & (tangents != 0)
    points = middle[straight]
    tangents = tangents[straight]

    angles = bearings(points)
    order = angles.argsort()
    points = points[order]
    normals = (1j * tangents / np.abs(tangents))[order]

    # Means weighted by range. A plain mean can equal a beam's bearing, and rounding would then
    # decide on which side that beam falls.
    weights = np.abs(points)
    weighted_angles = angles[order] * weights
    boundaries = (weighted_angles[1:] + weighted_angles[:-1]) / (weights[1:] + weights[:-1])
    return Walls(points, normals, boundaries)


def _check_scan(scan: Scan) -> None:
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
