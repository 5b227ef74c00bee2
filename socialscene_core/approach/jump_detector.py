"""Detects a jump of odometry: a change of the robot's pose that was no movement."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.common.geometry import Floats, Pose, segment_distance, wrap
from socialscene_core.common.neighbors import nearest
from socialscene_core.common.transforms import Transform


@dataclass(frozen=True)
class _Parameters:
    position_tolerance: float = 0.2  # m. Localization makes smaller corrections all the time.
    yaw_tolerance: float = 0.08  # rad
    speed_change: float = 1.0  # m/s. The most by which the speed changes between two poses.
    turn_rate_change: float = 1.0  # rad/s
    max_dt: float = 0.3  # s. A longer gap between two poses explains no larger change.
    match_distance: float = 0.15  # m. A hit this close to one of the scan before matches it.
    min_matched_share: float = 0.5  # Of the hits, for a change of pose to be a movement.
    min_advantage: float = 0.1  # By which that share must exceed the one for a jump.


_PARAMS = _Parameters()


class JumpDetector:
    """Compares each pose with the one that the robot's velocity leads to."""

    def __init__(self, t: float, pose: Pose) -> None:
        self._t = t
        self._pose = pose
        self._velocity = np.zeros(3)  # m/s in x and y, and rad/s.

    def update(self, t: float, pose: Pose) -> Transform | None:
        """`new_from_old` for the world frame, if the pose has changed too abruptly."""
        dt = min(max(t - self._t, 0.0), _PARAMS.max_dt)
        step = np.subtract(pose, self._pose)
        step[2] = wrap(step[2])
        expected = self._velocity * dt
        # The robot may also have stopped, so any part of the expected step is plausible.
        position_error = segment_distance(step[:2], np.zeros(2), expected[:2])
        yaw_error = abs(step[2] - np.clip(step[2], min(expected[2], 0), max(expected[2], 0)))
        abrupt = (
            position_error > _PARAMS.position_tolerance + _PARAMS.speed_change * dt
            or yaw_error > _PARAMS.yaw_tolerance + _PARAMS.turn_rate_change * dt
        )
        old_from_robot = Transform.of_pose(Pose(*(self._pose + expected)))
        if t > self._t and not abrupt:
            self._velocity = step / (t - self._t)
        self._t = t
        self._pose = pose
        return Transform.of_pose(pose) @ old_from_robot.inverse() if abrupt else None


def was_movement(before: PosedScan, after: PosedScan, new_from_old: Transform) -> bool:
    """Whether the scans around an abrupt change of pose show that the robot really moved so."""
    if not (before.hits.any() and after.hits.any()):
        return False
    if_moved = _matched_share(after.hit_xy, before.hit_xy)
    if_jumped = _matched_share(after.hit_xy, new_from_old.points(before.hit_xy))
    return if_moved > max(_PARAMS.min_matched_share, if_jumped + _PARAMS.min_advantage)


def _matched_share(points: Floats, targets: Floats) -> float:
    return float((nearest(points, targets)[0] < _PARAMS.match_distance).mean())
