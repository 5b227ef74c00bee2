"""The choice of where to stand."""

import numpy as np

from socialscene_core.approach.costmap import Costmap
from socialscene_core.approach.join_criteria import REACH, JoinCriteria, join_criteria
from socialscene_core.approach.membership_hypotheses import readings
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.approach.types import JoinError, ResultCode
from socialscene_core.common.geometry import (
    Floats,
    Pose,
    heading,
    hull_distance,
    length,
    segment_distance,
    unit,
    wrap,
)
from socialscene_core.scene import UNSTATED_YAW_STDDEV

# How far each of the `JoinCriteria` may be off, through noise and through the robot's own error.
_SLACK = np.array([0.06, 0.15, 0.15, 0.03, 0.06])
# Doubt about facings beyond the usual adds to the second and third, up to this standard deviation.
_BY_FACING, _MOST_DOUBT = np.array([0, 1, 1, 0, 0]), 0.9
_TURNS, _AS_GOOD = np.radians(np.linspace(-15, 15, 7)), 0.03  # Headings tried, from the centroid.
# A place's merit is the chance that it meets every measure, less these.
_PER_METRE_OUT = 0.1  # Of distance from the centroid.
_PER_METRE_IN = 0.25  # Of depth in the o-space, which an open ring leaves outside its hull.
_PER_COST_OF_WAY = 0.002
_PER_RADIAN_ASIDE = 0.15  # From straight ahead of someone alone.
_CRAMPED, _ELBOW_ROOM = 0.08, 0.25  # For standing at the very limit of a person or an obstacle.
_IN_THEIR_GAZE = 0.15  # For standing before people who all look one way, at who knows what.
_PARALLEL, _GAZE_LENGTH = 0.85, 2.5
_QUEUE_JUMPING = 0.6  # For standing between an associate and the group.


class GoalPoseScorer:
    """Places about one company."""

    def __init__(self, company: TargetGroup, settings: ApproachSettings) -> None:
        self._company, self._settings = company, settings
        self._xy, self._yaw = company.xy, company.yaw
        xy, stddev = company.groups.people.xy, company.groups.people.yaw_stddev[company.members]
        doubt = np.clip(stddev, UNSTATED_YAW_STDDEV, _MOST_DOUBT).mean() - UNSTATED_YAW_STDDEV
        self._slack = _SLACK + _BY_FACING * doubt
        self._readings = [
            (xy[members], company.facings(members), chance) for members, chance in readings(company)
        ]

    def facing_in(self, point: Floats) -> Pose:
        """The pose at a point that faces the group."""
        chances = self._chances(point[None])[:, 0]
        # A soft maximum takes the middle of the headings that are as good as each other.
        turn = np.average(_TURNS, weights=np.exp((chances - chances.max()) / _AS_GOOD))
        return Pose(float(point[0]), float(point[1]), float(wrap(self._inward(point) + turn)))

    def margins_at(self, robot: Pose) -> JoinCriteria:
        return join_criteria(np.array([robot[:2]]), np.array([robot.yaw]), self._xy, self._yaw)

    def free(self, terrain: Costmap, views: list[Floats]) -> Floats:
        """The (n, 2) cells where the robot may stand. `views` are hulls that it must not block."""
        patch = terrain.grid.patch(self._xy, REACH)
        points = terrain.grid.centers[patch][terrain.allowed[patch]]
        points = points[
            join_criteria(points, self._inward(points), self._xy, self._yaw).presentable
        ]
        for corners in views:
            points = points[hull_distance(points, corners) > self._settings.robot_radius]
        nearest = self._xy[length(points[:, None] - self._xy).argmin(axis=1)]
        points = points[~terrain.walled_off(points, nearest)]
        if not len(points):
            raise JoinError(ResultCode.NO_ROOM, "there is no free place within their view")
        return points

    def merit(self, points: Floats, terrain: Costmap, way: Floats) -> Floats:
        """How good free points are, given the cost of the `way` to each: about 1 at best."""
        drawbacks = self._discomfort(points, terrain) + _PER_COST_OF_WAY * way
        return self._chances(points).max(axis=0) - drawbacks

    def _inward(self, points: Floats) -> Floats:
        return heading(self._xy.mean(axis=0) - points)

    def _chances(self, points: Floats) -> Floats:
        """The chance of meeting every measure, for each of `_TURNS` at each point."""
        headings = self._inward(points) + _TURNS[:, None]
        chances = np.zeros_like(headings)
        for xy, yaw, chance in self._readings:
            for margin, slack in zip(
                join_criteria(points, headings, xy, yaw), self._slack, strict=True
            ):
                chance = chance * (0.5 + 0.5 * np.tanh(margin / slack))
            chances += chance
        return chances

    def _discomfort(self, points: Floats, terrain: Costmap) -> Floats:
        settings, cells, middle = self._settings, terrain.grid.cells(points), self._xy.mean(axis=0)
        room = np.minimum(
            terrain.field.to_people[cells] - settings.keep_from_people(),
            terrain.to_obstacles[cells] - settings.robot_radius,
        )
        cost = _PER_METRE_OUT * length(points - middle)
        cost += _CRAMPED * np.clip(1 - room / _ELBOW_ROOM, 0, 1)
        groups, group = self._company.groups, self._company.group
        if group >= 0:
            depth = groups.radius[group] - length(points - groups.center[group])
            cost += _PER_METRE_IN * np.maximum(depth, 0)
        for associate in groups.people.xy[self._company.waiting]:
            in_the_way = segment_distance(points, associate, middle) < 2 * settings.robot_radius
            cost += _QUEUE_JUMPING * in_the_way
        gaze = unit(self._yaw).mean(axis=0)
        if len(self._xy) == 1:
            cost += _PER_RADIAN_ASIDE * np.abs(wrap(heading(points - middle) - self._yaw))
        elif length(gaze) > _PARALLEL:
            seen = np.vstack([self._xy, self._xy + _GAZE_LENGTH * gaze])
            cost += _IN_THEIR_GAZE * (hull_distance(points, seen) < settings.robot_radius)
        return cost
