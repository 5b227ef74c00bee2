"""Finds the laser's pose by aligning each scan with a few recent ones, the keyframes.

Odometry gives the initial guess. Without it, the guess is that the laser keeps its velocity.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Ints, Points
from socialscene_core.common.named_arrays import concatenate
from socialscene_core.perception.laser.history import PosedScan, Rigid
from socialscene_core.perception.laser.segmentation import SegmentedScan
from socialscene_core.perception.laser.surfaces import Surfaces


@dataclass(frozen=True)
class _Parameters:
    keyframes: int = 3
    # A scan becomes a keyframe when the laser is this far from the newest one.
    keyframe_distance: float = 0.3  # m
    keyframe_angle: float = 0.2  # rad
    keyframe_age: float = 1.0  # s
    person_radius: float = 0.45  # m. Samples this near to a person are left out of a keyframe.
    max_prediction_time: float = 0.5  # s, for which the laser is taken to keep its velocity.
    min_samples: int = 12  # With fewer in the scan or the keyframes, the initial guess is kept.
    # For each ICP iteration. A sample at this distance from its surface has half the weight: the
    # first in m, plus the second times its range, since an error of yaw moves far samples more.
    residual_scales: tuple[float, ...] = (0.25, 0.15, 0.08, 0.05)
    yaw_scales: tuple[float, ...] = (0.2, 0.08, 0.02, 0.0)  # rad
    pair_distance: float = 0.3  # m. The same, along the surface, added to that scale.
    point_weight: float = 0.5  # Of the residual across the beam, for a sample that is on no line.
    # The weight of the initial guess in x, y and yaw, where a sample has 1. It decides where the
    # surfaces do not, as along a corridor.
    odometry_weights: tuple[float, float, float] = (2.0, 2.0, 2.0)
    prediction_weights: tuple[float, float, float] = (0.3, 0.3, 1.0)


_PARAMS = _Parameters()
_RESIDUAL_SCALES = np.array(_PARAMS.residual_scales)[:, None]
_YAW_SCALES = np.array(_PARAMS.yaw_scales)[:, None]


class Twist(NamedTuple):
    """The laser's velocities, in its own frame."""

    linear: complex = 0j  # m/s
    angular: float = 0.0  # rad/s

    @classmethod
    def of(cls, motion: Rigid, seconds: float) -> "Twist":
        return cls(motion.position / seconds, motion.yaw / seconds)

    def motion(self, seconds: float) -> Rigid:
        return Rigid.of(
            self.linear.real * seconds, self.linear.imag * seconds, self.angular * seconds
        )


class Match(NamedTuple):
    pose: Rigid  # Of the scan, in the frame of the reference.
    fitness: float  # The fraction of its samples that align, from 0 to 1.


class _Keyframe(NamedTuple):
    t: float
    pose: Rigid
    surfaces: Surfaces


class ScanMatcher:
    """Gives each scan of one laser a pose. `twist` is the laser's velocity up to the newest."""

    def __init__(self) -> None:
        self.twist = Twist()
        self._previous: PosedScan | None = None
        self._keyframes: deque[_Keyframe] = deque(maxlen=_PARAMS.keyframes)
        self._reference: Surfaces | None = None  # Of all keyframes, in the frame of the newest.

    def update(
        self, scan: SegmentedScan, t: float, odometry_motion: Rigid | None, people: Points
    ) -> PosedScan:
        """`odometry_motion` and `people` are in the laser's frame at the previous scan.

        People are left out of keyframes. Where walls are few, the pose would follow them.
        """
        previous = self._previous
        if previous is None:
            self._previous = PosedScan(t, scan, Rigid())
            return self._previous
        if self._reference is None or self._needs_keyframe(previous):
            self._reference = self._add_keyframe(previous, people)

        dt = t - previous.t
        motion = odometry_motion or self.twist.motion(min(dt, _PARAMS.max_prediction_time))
        keyframe = self._keyframes[-1]
        guess = keyframe.pose.inverse() @ previous.pose @ motion
        match = align(scan.surfaces, self._reference, guess, odometry_motion is not None)
        now = PosedScan(t, scan, keyframe.pose @ match.pose)
        if dt > 0:
            self._update_twist(Twist.of(previous.pose.inverse() @ now.pose, dt), match.fitness)
        self._previous = now
        return now

    def _update_twist(self, measured: Twist, fitness: float) -> None:
        """The mean of the old and the new velocity. It decays while little aligns."""
        weight = min(fitness, 0.5)
        linear = weight * (self.twist.linear + measured.linear)
        self.twist = Twist(linear, weight * (self.twist.angular + measured.angular))

    def _needs_keyframe(self, scan: PosedScan) -> bool:
        keyframe = self._keyframes[-1]
        motion = keyframe.pose.inverse() @ scan.pose
        return (
            abs(motion.position) > _PARAMS.keyframe_distance
            or abs(motion.yaw) > _PARAMS.keyframe_angle
            or scan.t - keyframe.t > _PARAMS.keyframe_age
        )

    def _add_keyframe(self, scan: PosedScan, people: Points) -> Surfaces:
        """Returns the surfaces of all keyframes, in the frame of the new one."""
        surfaces = scan.scan.surfaces
        to_person = np.abs(surfaces.point[:, None] - people).min(axis=1, initial=np.inf)
        self._keyframes.append(
            _Keyframe(scan.t, scan.pose, surfaces[to_person > _PARAMS.person_radius])
        )
        parts = []
        for _, keyframe_pose, each in self._keyframes:
            pose = scan.pose.inverse() @ keyframe_pose
            parts.append(
                Surfaces(pose.points(each.point), pose.rotation * each.normal, each.is_on_line)
            )
        return concatenate(*parts)


def align(scan: Surfaces, reference: Surfaces, guess: Rigid, trust_guess: bool) -> Match:
    """ICP from the initial `guess`: point to line on walls, and point to point elsewhere.

    For a point p, paired with the nearest sample q that has the normal n, the residual is
    r = n · (q - p), and the Jacobian by (x, y, yaw) is J = (n_x, n_y, cross(p, n)). A sample that
    is on no line has a second residual, at right angles. Each iteration takes one Gauss-Newton
    step, with robust weights w and the guess's weights W:

        (Σ w² Jᵀ J + W) step = Σ w² Jᵀ r - W (the steps so far)        w = 1 / (1 + (r / scale)²)
    """
    if min(len(scan), len(reference)) < _PARAMS.min_samples:
        return Match(guess, fitness=0.0)
    search = _NearestPoints(reference.point)
    across = 1j * _PARAMS.point_weight * reference.normal * ~reference.is_on_line
    all_normals = np.array([reference.normal, across])
    prior = np.diag(_PARAMS.odometry_weights if trust_guess else _PARAMS.prediction_weights)
    correction = np.zeros(3)
    pose = guess
    for scale in _RESIDUAL_SCALES + _YAW_SCALES * np.abs(scan.point):
        points = pose.points(scan.point)
        paired = search.rows(points)
        normals = all_normals.take(paired, axis=1)  # (2 residuals, samples)
        offsets = reference.point[paired] - points
        residuals = (offsets * normals.conj()).real
        slide = np.abs(offsets) / (_PARAMS.pair_distance + scale)
        weights = 1 / (1 + (residuals[0] ** 2 + residuals[1] ** 2) / scale**2 + slide**2)

        # One product of the weighted [J, r] gives both sides of the equation.
        system = np.array([normals.real, normals.imag, (points.conj() * normals).imag, residuals])
        system = (system * weights).reshape(4, -1)
        products = system[:3] @ system.T
        correction += np.linalg.solve(products[:, :3] + prior, products[:, 3] - prior @ correction)
        pose = Rigid.of(*correction.tolist()) @ guess
    return Match(pose, fitness=float(weights.sum()) / len(weights))


class _NearestPoints:
    """For a few hundred points, one matrix product is faster than a k-d tree.

    The q that is nearest to p has the greatest p · q - |q|² / 2.
    """

    def __init__(self, points: Points) -> None:
        self._coordinates = np.array([points.real, points.imag], np.float32)
        self._half_squares = (self._coordinates**2).sum(axis=0) / 2

    def rows(self, queries: Points) -> Ints:
        scores = queries.astype(np.complex64).view(np.float32).reshape(-1, 2) @ self._coordinates
        scores -= self._half_squares
        return scores.argmax(axis=1)
