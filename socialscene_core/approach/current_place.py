"""Judges the place where the robot already stands."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.goal_scoring import GoalPoseScorer
from socialscene_core.approach.member_evidence import FACING_ANGLE
from socialscene_core.common.geometry import Pose, heading, length, wrap


@dataclass(frozen=True)
class _Parameters:
    crowding_tolerance: float = 0.05  # m, by which someone may stand inside the personal distance.
    opposite_angle: float = np.radians(150)  # rad. Two directions this far apart are opposite.
    min_aim_distance: float = 0.3  # m. With the centroid closer, people are all round the robot.


_PARAMS = _Parameters()


class CurrentPlace:
    """The robot's pose, relative to a scorer's target group."""

    def __init__(self, scorer: GoalPoseScorer, robot: Pose) -> None:
        self._scorer = scorer
        self._target = scorer.target
        self._robot = robot
        self._xy = np.array(robot[:2])
        self._criteria = scorer.criteria(self._xy[None], np.array([robot.yaw]))
        to_centroid = length(self._target.xy.mean(axis=0) - self._xy)
        self._is_surrounded = bool(to_centroid < _PARAMS.min_aim_distance)

    @property
    def best_yaw(self) -> float:
        return self._robot.yaw if self._is_surrounded else self._scorer.pose_at(self._xy).yaw

    @property
    def is_aimed(self) -> bool:
        return self._is_surrounded or bool(self._criteria.aimed[0] >= 0)

    @property
    def is_near(self) -> bool:
        return bool(self._criteria.near[0] >= 0)

    @property
    def is_acceptable(self) -> bool:
        return bool(self._criteria.acceptable[0])

    @property
    def is_good(self) -> bool:
        """Whether the position meets every join criterion, and is in nobody's way."""
        is_unobstructed = bool(self._criteria.unobstructed[0] >= 0)
        return self.is_acceptable and is_unobstructed and not self.is_in_the_way

    @property
    def is_faced(self) -> bool:
        """Whether every member faces the robot, as people do who have come to it."""
        angles = wrap(heading(self._xy - self._target.xy) - self._target.yaw)
        return bool((np.abs(angles) < FACING_ANGLE).all())

    @property
    def is_in_the_way(self) -> bool:
        """Whether the robot crowds someone, or stands between someone and the other members.

        Until it has joined, people who have come to it may stand as close as they like, and all
        round it.
        """
        target = self._target
        settings = self._scorer.settings
        rows = target.members | target.associates
        offsets = target.groups.people.xy[rows] - self._xy
        if not target.joined and self.is_faced:
            return bool(length(offsets).min() < settings.robot_radius)
        if length(offsets).min() < settings.min_person_distance() - _PARAMS.crowding_tolerance:
            return True
        is_member = target.members[rows]
        to_others = offsets[is_member].sum(axis=0) - offsets * is_member[:, None]
        has_others = is_member.sum() > is_member
        angles = np.abs(wrap(heading(to_others) - heading(offsets)))
        return bool((has_others & (angles > _PARAMS.opposite_angle)).any())
