"""The scan of a moment ago, lined up with the present one, to show what has moved since.

The laser's own motion comes from the walls in the two scans, so no odometry is needed.
"""

import cmath
from collections import deque
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Points
from socialscene_core.common.timeline import Timeline
from socialscene_core.perception.laser.segmentation import SegmentedScan, bearings

_LOOK_BACK = 0.55  # s: about one step of a walker
_MOST_SCANS = 100
_TOLERANCES = (0.3, 0.1, 0.04)  # m off a wall at which a point stops counting, in each round
_SAME_WALL = 0.7  # m
_FEWEST_POINTS = 8
_DAMPING = np.diag([0.3, 0.3, 1.0])  # holds the guess where walls say nothing, as along a corridor


class Placement(NamedTuple):
    """A rigid motion of the plane: a turn about the origin, then a shift."""

    turn: float = 0.0
    shift: complex = 0j

    def __call__(self, points: Points) -> Points:
        return points * cmath.rect(1, self.turn) + self.shift

    def then(self, other: "Placement") -> "Placement":
        shift = self.shift * cmath.rect(1, other.turn) + other.shift
        return Placement(self.turn + other.turn, shift)

    def inverse(self) -> "Placement":
        return Placement(-self.turn, -self.shift * cmath.rect(1, -self.turn))


class ScanMatch(NamedTuple):
    """An earlier scan, where the present one lies in it, and how far to trust that.

    `fit` is the share of wall points that line up. `grip` is the angle, in radians, that is
    covered by the walls which fix the position along its least certain direction.
    """

    outline: SegmentedScan
    placement: Placement
    fit: float
    grip: float


class ScanMatcher:
    """Keeps the last scans, each with the laser's pose in an arbitrary fixed frame."""

    def __init__(self) -> None:
        self._timeline = Timeline()
        self._past: deque[tuple[SegmentedScan, Placement]] = deque(maxlen=_MOST_SCANS)
        self._turn_rate, self._velocity = 0.0, 0j

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, outline: SegmentedScan, frame_id: str) -> ScanMatch:
        """The scan to compare `outline` with: at a fresh start, itself."""
        elapsed = self._timeline.advance(outline.t, frame_id)
        if elapsed is None or (elapsed == 0 and len(self._past) == 1):  # Stamps may stand still.
            self._past.clear()
            self._past.append((outline, Placement()))
            self._turn_rate, self._velocity = 0.0, 0j
        while len(self._past) > 1 and outline.t - self._past[0][0].t > _LOOK_BACK:
            self._past.popleft()
        (then, pose_then), (_, last_pose) = self._past[0], self._past[-1]
        coasted = min(elapsed or 0.0, _LOOK_BACK)
        guess = Placement(self._turn_rate * coasted, self._velocity * coasted).then(last_pose)
        earlier = _line_up(outline, then, guess.then(pose_then.inverse()))
        if elapsed:
            pose = earlier.placement.then(pose_then)
            self._past.append((outline, pose))
            # Half of the new estimate, and less of one that fits badly, so that errors die out.
            moved, share = pose.then(last_pose.inverse()), earlier.fit / 2
            self._turn_rate = share * (self._turn_rate + moved.turn / elapsed)
            self._velocity = share * (self._velocity + moved.shift / elapsed)
        return earlier


def _line_up(now: SegmentedScan, then: SegmentedScan, placement: Placement) -> ScanMatch:
    """Point-to-line ICP, which pairs points by their bearing."""
    if min(len(now.walls), len(then.walls)) < _FEWEST_POINTS:
        return ScanMatch(then, Placement(), 0.0, 0.0)
    rows = np.empty((4, len(now.walls)))
    for tolerance in _TOLERANCES:
        points = placement(now.walls)
        nearest = then.between_walls.searchsorted(bearings(points))
        normals, gaps = then.normals[nearest], then.walls[nearest] - points
        errors = (gaps * normals.conj()).real
        weights = (np.abs(gaps) < _SAME_WALL) / (1 + (errors / tolerance) ** 2)
        rows[0], rows[1] = normals.real, normals.imag
        rows[2], rows[3] = (points.conj() * normals).imag, errors
        rows *= weights
        sums = rows[:3] @ rows.T
        x, y, turn = np.linalg.solve(sums[:, :3] + _DAMPING, sums[:, 3]).tolist()
        placement = placement.then(Placement(turn, complex(x, y)))
    (xx, xy), (_, yy) = sums[:2, :2].tolist()
    weakest = max(xx + yy - abs(complex(xx - yy, 2 * xy)), 0.0) / 2
    return ScanMatch(then, placement, float(weights.sum()) / len(weights), weakest * now.step)
