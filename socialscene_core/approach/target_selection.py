"""Selects the target group for a request, or for a point that was clicked."""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.goal_selection import GoalSelector
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_group import TargetGroupTracker
from socialscene_core.approach.types import JoinError, JoinRequest, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, length
from socialscene_core.scene import Groups


@dataclass(frozen=True)
class _Parameters:
    max_candidates: int = 5  # A request for any group tries this many of the nearest groups.
    good_score: float = 0.5  # A goal pose with a higher score ends the search.
    switch_margin: float = 0.2  # Another group must score this much more to become the target.
    search_delay: float = 3.0  # s without a good goal pose, after which other groups are tried.
    max_click_distance: float = 1.5  # m, from a clicked point to a group's center or a person.


_PARAMS = _Parameters()


class TargetSelector:
    """Plans for the people whom a request names.

    A request for any group selects the nearest one with a good goal pose, or else the one with
    the best. If the target has no good goal pose for a while, a clearly better group replaces it.
    """

    def __init__(self, request: JoinRequest, settings: ApproachSettings) -> None:
        self._request = request
        self._settings = settings
        self._goal_selector: GoalSelector | None = None
        self._delay_start = -math.inf  # The time of the last good plan, or of the last search.

    def update(self, world: WorldState) -> Plan:
        """The next plan. Raises a `JoinError` if there is none."""
        if self._goal_selector is None:
            nearest = _candidate_targets(self._request, world)[0]
            self._goal_selector = GoalSelector(nearest, self._settings)
        any_group = not (self._request.group_id or self._request.person_id)
        may_switch = any_group and world.t - self._delay_start > _PARAMS.search_delay
        try:
            plan = self._goal_selector.update(world)
        except JoinError:
            other_plan = self._switch_target(world, -math.inf) if may_switch else None
            if other_plan is None:
                raise
            return other_plan
        if plan.score > _PARAMS.good_score:
            self._delay_start = world.t
        elif may_switch:
            return self._switch_target(world, plan.score + _PARAMS.switch_margin) or plan
        return plan

    def _switch_target(self, world: WorldState, min_score: float) -> Plan | None:
        """Of the groups that score over `min_score`, select the nearest good one or the best.

        Returns its plan, or None if there is no such group.
        """
        self._delay_start = world.t
        if not len(world.groups):
            return None
        best_plan = None
        for target in _candidate_targets(self._request, world):
            goal_selector = GoalSelector(target, self._settings)
            try:
                plan = goal_selector.update(world)
            except JoinError:
                continue
            if plan.score > min_score:
                self._goal_selector = goal_selector
                best_plan = plan
                min_score = plan.score
                if plan.score > _PARAMS.good_score:
                    break
        return best_plan


def _candidate_targets(request: JoinRequest, world: WorldState) -> list[TargetGroupTracker]:
    """The targets that fit a request, nearest first. Raises a `JoinError` if there is none."""
    groups = world.groups
    people = world.people
    if request.person_id:
        if request.person_id not in people.ids or request.person_id in world.lost_ids:
            raise JoinError(ResultCode.NO_SUCH_GROUP, f"nobody has the id '{request.person_id}'")
        row = people.ids.index(request.person_id)
        members = np.union1d(groups.members(groups.group_of[row]), [row])
        return [TargetGroupTracker(people, members, request.person_id)]
    targets = []
    for group_row in np.argsort(length(groups.center - world.robot_xy)):
        if request.group_id and request.group_id != groups.ids[group_row]:
            continue
        members = groups.members(group_row)
        if len(members):
            targets.append(TargetGroupTracker(people, members))
        if len(targets) == _PARAMS.max_candidates:
            break
    if not targets:
        with_id = f" with the id {request.group_id}" if request.group_id else ""
        raise JoinError(ResultCode.NO_SUCH_GROUP, f"there is no group{with_id}")
    return targets


def request_for_point(groups: Groups, point: Floats) -> JoinRequest:
    """A request for the group or the single person that is nearest to an (x, y) point."""
    people = groups.people
    # The groups' centers come first, and then the people.
    distances = length(np.vstack([groups.center, people.xy]) - point)
    if not distances.min(initial=np.inf) < _PARAMS.max_click_distance:
        raise JoinError(ResultCode.NO_SUCH_GROUP, "there is nobody near that point")
    nearest = int(distances.argmin())
    if nearest < len(groups):
        return JoinRequest(group_id=groups.ids[nearest])
    person_row = nearest - len(groups)
    group_row = groups.group_of[person_row]
    if group_row < 0:
        return JoinRequest(person_id=people.ids[person_row])
    return JoinRequest(group_id=groups.ids[group_row])
