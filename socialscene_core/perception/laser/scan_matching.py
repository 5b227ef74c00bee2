"""Aligns each scan with one from about half a second earlier, to show what has moved since.

The laser's own motion is estimated from the walls in the two scans, so no odometry is needed.
"""

import cmath
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Points, Pose
from socialscene_core.common.timeline import Timeline
from socialscene_core.perception.laser.segmentation import SegmentedScan, bearings


@dataclass(frozen=True)
class _Parameters:
    history: float = 0.55  # s. The greatest age of the earlier scan: about one step of a walker.
    max_scans: int = 100  # Bounds the history for a very fast laser.
    min_wall_points: int = 8  # With fewer in either scan, the laser is taken to stand still.
    max_pair_distance: float = 0.7  # m. Two points further apart are not on the same wall.
    # m, for each ICP iteration. A point at this distance from its wall has half the weight.
    residual_scales: tuple[float, ...] = (0.3, 0.1, 0.04)
    # For x, y and yaw. Keeps the initial guess where the walls do not fix it, as along a corridor.
    damping: tuple[float, float, float] = (0.3, 0.3, 1.0)


_PARAMS = _Parameters()
_DAMPING = np.diag(_PARAMS.damping)
_IDENTITY = Pose(0.0, 0.0, 0.0)


class ScanMatch(NamedTuple):
    """An earlier scan, the laser's motion since then, and how well that motion is known."""

    earlier_scan: SegmentedScan
    pose: Pose  # Of the laser now, in the frame of the earlier scan.
    fitness: float  # The fraction of the wall points that align, from 0 to 1.
    observability: float  # rad of the scan whose walls fix the position in its weakest direction.

    def to_earlier_frame(self, points: Points) -> Points:
        """Points of the current scan, in the frame of the earlier scan."""
        return _transform(self.pose, points)


class _PosedScan(NamedTuple):
    t: float  # s, on the timeline's clock.
    scan: SegmentedScan
    pose: Pose  # Of the laser, in the frame of the stream's first scan.


class ScanMatcher:
    """Keeps the recent scans of one laser, and matches each new scan against the oldest of them."""

    def __init__(self) -> None:
        self._timeline = Timeline()
        self._history: deque[_PosedScan] = deque(maxlen=_PARAMS.max_scans)
        self._velocity = 0j  # m/s, as x + iy in the laser's frame.
        self._yaw_rate = 0.0  # rad/s

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, scan: SegmentedScan, frame_id: str) -> ScanMatch:
        """Match `scan` against an earlier one. The first scan of a stream is matched to itself."""
        dt = self._timeline.advance(scan.t, frame_id)
        now = self._timeline.clock
        if dt is None:
            self._restart(scan)
        while len(self._history) > 1 and now - self._history[0].t > _PARAMS.history:
            self._history.popleft()

        oldest = self._history[0]
        newest = self._history[-1]
        predicted_pose = _compose(newest.pose, self._predict_motion(dt or 0.0))
        match = _align(scan, oldest.scan, _compose(_inverse(oldest.pose), predicted_pose))
        if dt:
            pose = _compose(oldest.pose, match.pose)
            self._history.append(_PosedScan(now, scan, pose))
            self._update_velocity(_compose(_inverse(newest.pose), pose), dt, match.fitness)
        return match

    def _restart(self, scan: SegmentedScan) -> None:
        self._history.clear()
        self._history.append(_PosedScan(self._timeline.clock, scan, _IDENTITY))
        self._velocity = 0j
        self._yaw_rate = 0.0

    def _predict_motion(self, dt: float) -> Pose:
        """The laser's motion in `dt` seconds, at constant velocity."""
        dt = min(dt, _PARAMS.history)
        translation = self._velocity * dt
        return Pose(translation.real, translation.imag, self._yaw_rate * dt)

    def _update_velocity(self, motion: Pose, dt: float, fitness: float) -> None:
        """The mean of the old and the measured velocity, times `fitness` so that errors decay."""
        weight = fitness / 2
        self._velocity = weight * (self._velocity + complex(motion.x, motion.y) / dt)
        self._yaw_rate = weight * (self._yaw_rate + motion.yaw / dt)


def _align(scan: SegmentedScan, earlier_scan: SegmentedScan, pose: Pose) -> ScanMatch:
    """Point-to-line ICP from the initial guess `pose`. Points are paired by their bearing.

    For a point p, paired with the wall point q that has the normal n, the residual is
    r = n · (q - p), and the Jacobian by (x, y, yaw) is J = (n_x, n_y, cross(p, n)). Each iteration
    takes one damped Gauss-Newton step, with robust weights w:

        (Σ w² Jᵀ J + damping) step = Σ w² Jᵀ r        w = 1 / (1 + (r / scale)²)
    """
    walls = earlier_scan.walls
    point_count = len(scan.walls.points)
    if min(point_count, len(walls.points)) < _PARAMS.min_wall_points:
        return ScanMatch(earlier_scan, _IDENTITY, fitness=0.0, observability=0.0)

    for scale in _PARAMS.residual_scales:
        points = _transform(pose, scan.walls.points)
        paired = walls.boundaries.searchsorted(bearings(points))
        normals = walls.normals[paired]
        offsets = walls.points[paired] - points
        residuals = (offsets * normals.conj()).real
        weights = (np.abs(offsets) < _PARAMS.max_pair_distance) / (1 + (residuals / scale) ** 2)

        # One product of the weighted [J, r] gives both sides of the equation.
        system = np.array([normals.real, normals.imag, (points.conj() * normals).imag, residuals])
        system *= weights
        products = system[:3] @ system.T
        information = products[:, :3]
        step = np.linalg.solve(information + _DAMPING, products[:, 3])
        pose = _compose(Pose(*step.tolist()), pose)

    # The smaller eigenvalue of the position's information counts the beams that fix it.
    (xx, xy), (_, yy) = information[:2, :2].tolist()
    min_eigenvalue = max(xx + yy - abs(complex(xx - yy, 2 * xy)), 0.0) / 2
    fitness = float(weights.sum()) / point_count
    return ScanMatch(earlier_scan, pose, fitness, min_eigenvalue * scan.angle_step)


def _transform(pose: Pose, points: Points) -> Points:
    """Points in the frame at `pose`, in that pose's parent frame."""
    return points * cmath.rect(1, pose.yaw) + complex(pose.x, pose.y)


def _compose(a_from_b: Pose, b_from_c: Pose) -> Pose:
    """The pose of frame c in frame a."""
    rotated = complex(b_from_c.x, b_from_c.y) * cmath.rect(1, a_from_b.yaw)
    return Pose(rotated.real + a_from_b.x, rotated.imag + a_from_b.y, a_from_b.yaw + b_from_c.yaw)


def _inverse(pose: Pose) -> Pose:
    position = -complex(pose.x, pose.y) * cmath.rect(1, -pose.yaw)
    return Pose(position.real, position.imag, -pose.yaw)
