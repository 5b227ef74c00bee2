"""A scan cut into runs of neighbouring points: short ones may be legs, long ones are walls.

Points are in the laser's frame. Nothing here depends on the direction of the sweep, so a mirrored
scan gives mirrored results.
"""

import math

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Points
from socialscene_core.errors import InputError
from socialscene_core.scene import Scan

NO_RETURN = 1e3  # the depth of a beam that came back with nothing

_JUMP, _JUMP_PER_SPACING = 0.08, 1.2  # a run ends at a gap of this many metres plus beam spacings
_WIDEST_PERSON = 0.6
_NEAREST_PERSON = 0.2  # anything nearer is part of the robot
_LONE_POINT_SPACING = 0.03  # where beams are closer together, one point is too thin for a leg
_MOST_BLOBS = 400
_MOST_ANGLE, _FINEST_STEP = 4 * np.pi, 1e-7
_WALL_SPAN = 0.025  # rad on each side of a point, over which a wall's direction is taken
_WALL_BEND = 0.08  # m; where a wall bends more within that span, it has no direction


def bearings(points: Points) -> Floats:
    return np.arctan2(points.imag, points.real)


class SegmentedScan:
    """What one scan shows.

    For each blob (a run that is narrow enough for a person, within `reach`): its `centres`, its
    `first` and `last` points, its `sizes` in points, and how far `apart` it is from the others.
    The nearest blob comes first. For each point on a wall, in order of bearing: `walls` and the
    unit `normals`; `between_walls` are the bearings that part each from the next.
    """

    def __init__(self, scan: Scan, reach: float) -> None:
        _check(scan)
        self.t, self.step = scan.t, abs(scan.angle_increment)
        self._angle_min, self._increment = scan.angle_min, scan.angle_increment
        self._closed = (len(scan.ranges) + 1.5) * self.step > 2 * np.pi
        hits = scan.hits & (scan.ranges < NO_RETURN)
        self._depths = np.zeros(len(hits) + 1)
        self._depths[:-1] = np.where(hits, scan.ranges, NO_RETURN)
        self._depths[-1] = self._depths[0] * self._closed
        self._sort(*self._runs(hits.nonzero()[0]), reach)

    def depths(self, angles: Floats) -> Floats:
        """The range measured along each of `angles`; 0 outside the field of view."""
        turns = (angles - (self._angle_min - self._increment / 2)) * (
            math.copysign(0.5, self._increment) / np.pi
        )
        beams = (turns - np.floor(turns)) * (2 * np.pi / self.step)
        return self._depths.take(beams.astype(np.intp), mode="clip")

    def _runs(self, beams: Ints) -> tuple[Points, Ints]:
        """The points of `beams`, and where each run starts among them, with their count last."""
        ranges = self._depths[beams]
        angles = self._angle_min + self._increment * beams
        points: Points = np.multiply(ranges, np.exp(1j * angles))
        # breaks[i] tells whether a run ends before point i; the two ends are the scan's seam.
        breaks = np.ones(len(beams) + 1, bool)
        slack = _JUMP_PER_SPACING * self.step
        nearer = np.minimum(ranges[1:], ranges[:-1])
        breaks[1:-1] = np.abs(points[1:] - points[:-1]) > _JUMP + slack * nearer
        edges = breaks.nonzero()[0]
        joined = len(edges) > 2 and abs(points[0] - points[-1]) <= _JUMP + slack * ranges[0]
        if self._closed and joined:
            points = np.concatenate([points[edges[1] :], points[: edges[1]]])
            edges = np.append(edges[1:-1] - edges[1], len(points))
        return points, edges

    def _sort(self, points: Points, edges: Ints, reach: float) -> None:
        """Tell the blobs from the walls."""
        starts, sizes = edges[:-1], edges[1:] - edges[:-1]
        first, last = points[starts], points[edges[1:] - 1]
        centres = np.add.reduceat(points, starts) / sizes
        extent = np.maximum(np.abs(last - first), 2 * np.abs(centres - (first + last) / 2))
        narrow, distances = extent < _WIDEST_PERSON, np.abs(centres)
        nearest = _NEAREST_PERSON + (sizes == 1) * (_LONE_POINT_SPACING / self.step)
        blobs = (narrow & (distances > nearest) & (distances < reach)).nonzero()[0]
        blobs = blobs[distances[blobs].argsort()[:_MOST_BLOBS]]
        self.centres: Points = centres[blobs]
        self.first: Points = first[blobs]
        self.last: Points = last[blobs]
        self.sizes = sizes[blobs]
        self.apart: Floats = np.abs(self.centres[:, None] - self.centres)
        self._find_walls(points[(~narrow).repeat(sizes)])

    def _find_walls(self, points: Points) -> None:
        span = math.ceil(_WALL_SPAN / self.step)
        ring = np.concatenate([points[-span:], points, points[:span]])
        before, middle, after = ring[: -2 * span], ring[span:-span], ring[2 * span :]
        along = after - before
        straight = (np.abs(after + before - 2 * middle) < _WALL_BEND) & (along != 0)
        middle, along = middle[straight], along[straight]
        angles = bearings(middle)
        order = angles.argsort()
        angles = angles[order]
        self.walls: Points = middle[order]
        self.normals: Points = (1j * along / np.abs(along))[order]
        # Weighted by range, since a bearing exactly half-way would fall either way by rounding.
        weights = np.abs(self.walls)
        angles *= weights
        self.between_walls: Floats = (angles[1:] + angles[:-1]) / (weights[1:] + weights[:-1])


def _check(scan: Scan) -> None:
    step = abs(scan.angle_increment)
    if not (abs(scan.angle_min) < _MOST_ANGLE and _FINEST_STEP < step < np.pi):
        raise InputError(
            f"a scan cannot have angle_min {scan.angle_min:g} "
            f"and angle_increment {scan.angle_increment:g}"
        )
    if not scan.range_min < scan.range_max:
        raise InputError(
            f"a scan cannot have range_min {scan.range_min:g} and range_max {scan.range_max:g}"
        )
