"""Selects a goal pose at the target group, and plans the path to it."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from socialscene_core.approach.costmap import Costmap, with_unknown_if_needed
from socialscene_core.approach.current_place import CurrentPlace
from socialscene_core.approach.drive_area import DriveArea
from socialscene_core.approach.goal_scoring import GoalPoseScorer
from socialscene_core.approach.join_criteria import MAX_MEMBER_DISTANCE
from socialscene_core.approach.obstacles import Obstacles
from socialscene_core.approach.planner import DijkstraPlanner
from socialscene_core.approach.poster_views import PosterViewFinder
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_group import TargetGroup, TargetGroupTracker
from socialscene_core.approach.types import JoinError, Phase, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, Pose, heading, length, unit, wrap


@dataclass(frozen=True)
class _Parameters:
    max_target_distance: float = 30.0  # m. A target that is farther away is refused.
    # m. The costmap extends this far around the robot and the target. The smaller is faster.
    search_margins: tuple[float, ...] = (4.0, 12.0)
    arrival_radius: float = 0.3  # m. Closer to the goal pose than this, its position is kept.
    arrival_timeout: float = 2.0  # s. It is no longer kept once it is unacceptable for this long.
    max_shortfall: float = 0.03  # m. Nor if an obstacle stops the robot farther from it than this.
    min_yaw_change: float = math.radians(3)  # rad. A smaller change of the goal's yaw is ignored.
    hysteresis: float = 0.15  # Score bonus of the current goal cell. Cells near it get half.
    same_cell_distance: float = 1e-3  # m. A candidate this close is the current goal cell.
    nearby_distance: float = 0.5  # m. A candidate this close is near the current goal cell.
    switch_delay: float = 2.0  # s for which a distant candidate must be best, at the first switch.
    min_gain: float = 0.15  # A robot at rest leaves an acceptable place only for this much more.


_PARAMS = _Parameters()


class GoalSelector:
    """Replans for one target group. It keeps its goal pose for as long as that stays good."""

    def __init__(self, target_tracker: TargetGroupTracker, settings: ApproachSettings) -> None:
        self.target_tracker = target_tracker
        self._settings = settings
        self._view_finder = PosterViewFinder()
        self.restart()

    def restart(self) -> None:
        """Forgets the goal pose."""
        self._goal_pose: Pose | None = None
        self._distant_best_since = math.inf
        self._switch_delay = _PARAMS.switch_delay
        self._last_acceptable_time = -math.inf
        self._avoids_unknown = False
        self._at_rest = True  # The robot has not set off yet, or has had to wait.

    def update(self, world: WorldState) -> Plan:
        """The next plan.

        Raises a `JoinError` if the target cannot be joined, or there is no goal pose or no path.
        """
        try:
            target = self.target_tracker.update(world)
            return target.named_in(self.plan(world, GoalPoseScorer(target, self._settings)))
        except JoinError:
            self._at_rest = True
            raise

    def plan(self, world: WorldState, scorer: GoalPoseScorer) -> Plan:
        """The same, for a caller that has updated the tracker."""
        if length(scorer.target.xy - world.robot_xy).max() > _PARAMS.max_target_distance:
            reason = f"the target is more than {_PARAMS.max_target_distance:g} m away"
            raise JoinError(ResultCode.BLOCKED, reason)
        plan = self._final_approach(world, scorer) or with_unknown_if_needed(
            world, partial(self._search, world, scorer)
        )
        self._at_rest = False
        return plan

    def _keep_place(self, world: WorldState, place: CurrentPlace) -> Plan:
        """Makes the robot's position the goal, so that it only turns."""
        self._goal_pose = world.robot._replace(yaw=place.best_yaw)
        self._last_acceptable_time = world.t
        return Plan(Phase.TURNING, self._goal_pose, np.array([world.robot_xy] * 2))

    def _final_approach(self, world: WorldState, scorer: GoalPoseScorer) -> Plan | None:
        """The plan for a robot that has nearly arrived, or None.

        The goal position is kept, so that people who make room do not send the robot elsewhere.
        """
        goal_pose = self._goal_pose
        if goal_pose is None or math.dist(goal_pose[:2], world.robot_xy) > _PARAMS.arrival_radius:
            return None
        place = CurrentPlace(scorer, world.robot)
        if place.is_acceptable:
            self._last_acceptable_time = world.t
        if world.t - self._last_acceptable_time > _PARAMS.arrival_timeout:
            return None
        offset = np.subtract([goal_pose[:2]], world.robot_xy)
        obstacles = Obstacles(world, self._settings, self._avoids_unknown)
        if length(offset) - obstacles.free_distance(unit(heading(offset))) > _PARAMS.max_shortfall:
            return None
        # The yaw is for the robot's actual position, since it may stop short of the goal.
        yaw = place.best_yaw
        if abs(wrap(yaw - goal_pose.yaw)) > _PARAMS.min_yaw_change:
            self._goal_pose = goal_pose._replace(yaw=yaw)
        path = np.array([world.robot_xy, goal_pose[:2]])
        meets_criteria = place.is_acceptable and place.is_aimed
        plan = Plan(Phase.TURNING, self._goal_pose, path, meets_criteria=meets_criteria)
        return replace(plan, avoids_unknown=self._avoids_unknown)

    def _search(self, world: WorldState, scorer: GoalPoseScorer, avoids_unknown: bool) -> Plan:
        """Scores every reachable candidate, on a larger costmap if the first has none."""
        target = scorer.target
        place = CurrentPlace(scorer, world.robot)
        for margin in _PARAMS.search_margins:
            costmap = Costmap(world, target.members, margin, self._settings, avoids_unknown)
            poster_views = self._view_finder.update(target, costmap)
            may_remain = self._at_rest and self._may_remain(world, scorer, costmap, poster_views)
            if may_remain and place.is_good:
                return self._keep_place(world, place)
            candidates = scorer.candidates(costmap, poster_views)
            if not len(candidates):
                if may_remain:
                    return self._keep_place(world, place)
                reason = "there is no free position in the members' view"
                raise JoinError(ResultCode.NO_ROOM, reason)
            planner, escaping = costmap.plan_paths(candidates, poster_views)
            path_costs = planner.cost_to(candidates)
            reachable = np.isfinite(path_costs)
            scores = scorer.scores(candidates[reachable], costmap, path_costs[reachable])
            if may_remain:
                own_score = scorer.scores(world.robot_xy[None], costmap, np.zeros(1))[0]
                if scores.max(initial=-np.inf) < own_score + _PARAMS.min_gain:
                    return self._keep_place(world, place)
            if reachable.any():
                goal_xy = self._select(candidates[reachable], scores, world.t)
                self._goal_pose = scorer.pose_at(goal_xy)
                self._avoids_unknown = avoids_unknown
                path = planner.path_to(goal_xy)
                score = scores.max()
                return Plan(Phase.DRIVING, self._goal_pose, path, score, escaping, avoids_unknown)
            if not planner.reaches_border:
                break
        raise _unreachable_error(planner, target)

    def _may_remain(
        self, world: WorldState, scorer: GoalPoseScorer, costmap: Costmap, views: list[Floats]
    ) -> bool:
        """Whether the robot's own position is a candidate. People may have come close to it."""
        place = CurrentPlace(scorer, world.robot)
        if scorer.target.joined or place.is_faced:
            views = []  # The members look at the robot, and not at a poster behind it.
        return (
            len(scorer.permitted(world.robot_xy[None], costmap, views)) > 0
            and bool(DriveArea(world, self._settings).clearance(world.robot_xy) >= 0)
            and not place.is_in_the_way
        )

    def _select(self, candidates: Floats, scores: Floats, t: float) -> Floats:
        """The best of (n, 2) candidates, with hysteresis.

        The goal stays near its current position until a distant candidate has been the best for
        a delay. Each switch doubles that delay, so the robot cannot oscillate for long.
        """
        if self._goal_pose is None:
            return candidates[scores.argmax()]
        distances = length(candidates - self._goal_pose[:2])
        is_current = distances < _PARAMS.same_cell_distance
        closeness = np.exp(-((distances / _PARAMS.nearby_distance) ** 2))
        scores = scores + _PARAMS.hysteresis / 2 * (is_current + closeness)
        nearby = distances < _PARAMS.nearby_distance
        if not nearby[scores.argmax()]:
            self._distant_best_since = min(self._distant_best_since, t)
            if nearby.any() and t - self._distant_best_since < self._switch_delay:
                return candidates[nearby][scores[nearby].argmax()]
            self._switch_delay *= 2
        self._distant_best_since = math.inf
        return candidates[scores.argmax()]


def _unreachable_error(planner: DijkstraPlanner, target: TargetGroup) -> JoinError:
    """NO_ROOM if the robot can get close to a member, and otherwise BLOCKED."""
    reachable = planner.reachable
    if any(length(reachable - xy).min(initial=np.inf) < MAX_MEMBER_DISTANCE for xy in target.xy):
        reason = "the robot can get near the target, but not into the members' view"
        return JoinError(ResultCode.NO_ROOM, reason)
    reason = "no path to the target keeps clear of people and obstacles"
    return JoinError(ResultCode.BLOCKED, reason)
