"""One plan: a place in a company, and the path to it."""

import math

import numpy as np

from socialscene_core.approach.costmap import Costmap
from socialscene_core.approach.goal_scoring import GoalPoseScorer
from socialscene_core.approach.join_criteria import REACH
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_group import WELCOME_RANGE, TargetGroup, TargetGroupTracker
from socialscene_core.approach.types import JoinError, Phase, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Floats, Pose, as_xy, length, unit, wrap

MAX_DISTANCE = 30.0

_ARRIVED_WITHIN, _WORTH_TURNING = 0.3, math.radians(3)
# How far round the robot and the group a way is sought: near by first, since that is quick.
_SEARCH_MARGINS = (4.0, 12.0)
_NEIGHBOURS_WITHIN = 6.0
_LOYALTY = 0.15  # The merit that a new place must gain; half of it if it is by the old one.
_SAME_PLACE, _SECOND_THOUGHTS = 0.5, 2.0  # Metres, and seconds.
_GAZE_GAIN = 0.1  # The share of the hosts' remembered gaze that each plan renews.


class GoalSelector:
    """Plans for the same hosts, again and again. It keeps to its place while that stays good."""

    def __init__(self, hosts: TargetGroupTracker, settings: ApproachSettings) -> None:
        self._hosts, self._settings = hosts, settings
        self._place: Pose | None = None
        self._gaze: Floats | None = None
        self._doubted_since, self._second_thoughts = math.inf, _SECOND_THOUGHTS
        self._presentable_at = -math.inf

    def update(self, situation: WorldState, obstacles: Floats) -> Plan:
        """Raises a `JoinError` if the hosts cannot be joined, or there is no place or way."""
        company = self._hosts.update(situation)
        here, places = situation.position, GoalPoseScorer(company, self._settings)
        if length(company.xy - here).max() > MAX_DISTANCE:
            raise JoinError(ResultCode.BLOCKED, f"they are more than {MAX_DISTANCE:g} m away")
        if plan := self._settling(situation, places):
            return plan
        for margin in _SEARCH_MARGINS:
            terrain = Costmap(situation, obstacles, company.members, margin, self._settings)
            views = self._views(company, terrain)
            points = places.free(terrain, views)
            routes, squeezing = terrain.routes_to(points, views)
            if len(points := points[np.isfinite(routes.cost_to(points))]):
                merit = places.merit(points, terrain, routes.cost_to(points))
                spot = self._choose(points, merit, situation.t)
                self._place, path = places.facing_in(spot), routes.path_to(spot)
                return Plan(Phase.DRIVING, self._place, path, merit.max(), squeezing)
        if any(length(routes.reachable - xy).min(initial=np.inf) < REACH for xy in company.xy):
            raise JoinError(
                ResultCode.NO_ROOM, "the robot can get near them, but not within their view"
            )
        raise JoinError(
            ResultCode.BLOCKED, "there is no way to them that keeps clear of people and things"
        )

    def _settling(self, situation: WorldState, places: GoalPoseScorer) -> Plan | None:
        """The last of the way. Those who make room must not send the robot to a better place."""
        here, place = situation.position, self._place
        if place is None or math.dist(place[:2], here) > _ARRIVED_WITHIN:
            return None
        found = places.margins_at(situation.robot)
        if found.presentable[0]:
            self._presentable_at = situation.t
        if situation.t - self._presentable_at > _SECOND_THOUGHTS:
            return None
        spot = np.array(place[:2])
        # The robot faces in from where it stops, which may be short of the spot.
        yaw = places.facing_in(here).yaw
        if abs(wrap(yaw - place.yaw)) > _WORTH_TURNING:
            place = self._place = place._replace(yaw=yaw)
        in_place = bool(found.presentable[0] and found.aimed[0] >= 0)
        return Plan(Phase.TURNING, place, np.array([here, spot]), in_place=in_place)

    def _choose(self, points: Floats, merit: Floats, t: float) -> Floats:
        """The best point, but one by the old place until a far one has been better for a while.

        Each change of mind doubles that while, so the robot cannot dither for long.
        """
        if self._place is None:
            return points[merit.argmax()]
        moved = length(points - self._place[:2])
        merit = merit + _LOYALTY / 2 * ((moved < 1e-3) + np.exp(-((moved / _SAME_PLACE) ** 2)))
        same = moved < _SAME_PLACE
        if not same[merit.argmax()]:
            self._doubted_since = min(self._doubted_since, t)
            if same.any() and t - self._doubted_since < self._second_thoughts:
                return points[same][merit[same].argmax()]
            self._second_thoughts *= 2
        self._doubted_since = math.inf
        return points[merit.argmax()]

    def _views(self, company: TargetGroup, terrain: Costmap) -> list[Floats]:
        """The corners of the floor between each group about here and the poster that it faces."""
        groups, xy = company.groups, company.groups.people.xy
        gazes = as_xy(facing_vectors(groups.people))
        gaze = unit(company.yaw).mean(axis=0)
        if self._gaze is None:
            self._gaze = gaze
        elif length(company.xy - company.robot).min() > WELCOME_RANGE:
            # Any nearer, and those who turn to the robot would seem to read the wall behind it.
            self._gaze += _GAZE_GAIN * (gaze - self._gaze)
        views = [(company.xy, terrain.poster(company.xy, self._gaze))]
        for group in np.flatnonzero(length(groups.center - company.xy[0]) < _NEIGHBOURS_WITHIN):
            rows = groups.members(int(group))
            if len(rows) and not company.members[rows].any():
                views.append((xy[rows], terrain.poster(xy[rows], gazes[rows].mean(axis=0))))
        return [np.vstack([viewers, poster]) for viewers, poster in views if poster is not None]
