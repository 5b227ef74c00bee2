"""Keeps the robot's place among the people whom it has joined."""

import math
from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.approach.current_place import CurrentPlace
from socialscene_core.approach.goal_scoring import GoalPoseScorer
from socialscene_core.approach.goal_selection import GoalSelector
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import JoinError, Phase, Plan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import wrap


@dataclass(frozen=True)
class _Parameters:
    max_yaw_error: float = math.radians(13)  # rad. A yaw that is farther off is wrong.
    turn_delay: float = 0.5  # s for which the yaw must be wrong before the robot turns.
    move_delay: float = 1.5  # s for which its place must be poor before it moves.
    recovery_rate: float = 2.0  # A second in a good place cancels this many in a poor one.
    # s more for each m of the path, unless it is in someone's way. People often mend a place.
    delay_per_distance: float = 2.0
    max_detour: float = 1.0  # m. A move whose path grows by more is given up.


_PARAMS = _Parameters()


class PlaceKeeper:
    """The robot stands still until its yaw or its place has been wrong for a while.

    It then turns, or has the goal selector plan as for a join. Call `stand` when it has arrived.
    """

    def __init__(self, goal_selector: GoalSelector, settings: ApproachSettings) -> None:
        goal_selector.target_tracker.joined = True
        self._goal_selector = goal_selector
        self._settings = settings
        self._time = math.inf
        self._poor_place_time = 0.0
        self._path_length: float | None = None  # At the start of the move that is under way.
        self.stand()

    def stand(self) -> None:
        """Ends the turn or the move."""
        if self._path_length is not None:
            self._poor_place_time = 0.0
        self._path_length = None
        self._is_turning = False
        self._wrong_yaw_time = 0.0

    def update(self, world: WorldState) -> Plan:
        """The next plan. Raises a `JoinError` if the people have left, or cannot be reached."""
        target = self._goal_selector.target_tracker.update(world)
        scorer = GoalPoseScorer(target, self._settings)
        place = CurrentPlace(scorer, world.robot)
        self._advance_timers(world, place)
        plan = self._move(world, scorer, place)
        if plan is None:
            self._path_length = None
            plan = self._turn_or_stand(world, place)
        return replace(target.named_in(plan), staying=True)

    def _advance_timers(self, world: WorldState, place: CurrentPlace) -> None:
        dt = max(world.t - self._time, 0.0)
        self._time = world.t
        yaw_error = abs(wrap(place.best_yaw - world.robot.yaw))
        yaw_is_wrong = yaw_error > _PARAMS.max_yaw_error or not place.is_aimed
        self._wrong_yaw_time = self._wrong_yaw_time + dt if yaw_is_wrong else 0.0
        change = -_PARAMS.recovery_rate * dt if place.is_good else dt
        self._poor_place_time = max(self._poor_place_time + change, 0.0)

    def _move(self, world: WorldState, scorer: GoalPoseScorer, place: CurrentPlace) -> Plan | None:
        """The plan to a better place, or None if the robot should remain where it is."""
        if self._path_length is None:
            have_settled = world.standing[scorer.target.members].all()
            if place.is_good or self._poor_place_time < _PARAMS.move_delay or not have_settled:
                return None
            self._goal_selector.restart()
        try:
            plan = self._goal_selector.plan(world, scorer)
        except JoinError:
            if not place.is_near:
                raise
            return None  # There is no better place, and the robot is still with them.
        if self._path_length is not None:
            return plan if plan.path_length < self._path_length + _PARAMS.max_detour else None
        delay = _PARAMS.move_delay + _PARAMS.delay_per_distance * plan.path_length
        is_due = place.is_in_the_way or self._poor_place_time > delay
        if plan.phase == Phase.TURNING or not is_due:
            return None
        self._path_length = plan.path_length
        return plan

    def _turn_or_stand(self, world: WorldState, place: CurrentPlace) -> Plan:
        self._is_turning |= self._wrong_yaw_time > _PARAMS.turn_delay
        path = np.array([world.robot_xy] * 2)
        if not self._is_turning:
            return Plan(Phase.STAYING, world.robot, path)
        goal_pose = world.robot._replace(yaw=place.best_yaw)
        return Plan(Phase.TURNING, goal_pose, path, meets_criteria=self._wrong_yaw_time == 0)
