"""Whom a request means."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from socialscene_core.approach.goal_selection import GoalSelector
from socialscene_core.approach.people_predictor import missing
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_group import TargetGroupTracker
from socialscene_core.approach.types import JoinError, JoinRequest, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Floats, length
from socialscene_core.scene import Groups

_MOST_TRIED = 5
_GOOD, _CLEARLY_BETTER = 0.5, 0.2  # In a place's merit.
_LOOK_ROUND_AFTER = 3.0
_POINTED_AT = 1.5


class TargetSelector:
    """Plans for the people whom a request names.

    Any group means the nearest with a good place, or else the one with the best. Where that one
    has had no good place for a few seconds, a clearly better one takes over.
    """

    def __init__(self, request: JoinRequest, settings: ApproachSettings) -> None:
        self._request, self._settings = request, settings
        self._planner: GoalSelector | None = None
        self._content_at = -math.inf

    def update(self, situation: WorldState, obstacles: Floats) -> Plan:
        """Raises a `JoinError` if there is no plan."""
        named = self._request.group_id or self._request.person_id
        planner = self._planner = self._planner or next(self._planners(situation))
        may_change = not named and situation.t - self._content_at > _LOOK_ROUND_AFTER
        try:
            plan = planner.update(situation, obstacles)
        except JoinError:
            if may_change and (other := self._better(situation, obstacles, -math.inf)):
                return other
            raise
        if plan.merit > _GOOD:
            self._content_at = situation.t
        elif may_change:
            return self._better(situation, obstacles, plan.merit + _CLEARLY_BETTER) or plan
        return plan

    def _better(self, situation: WorldState, obstacles: Floats, merit: float) -> Plan | None:
        """Change to the nearest group with a good place above that merit, or to the best."""
        best, self._content_at = None, situation.t
        for planner in self._planners(situation) if len(situation.groups) else ():
            with suppress(JoinError):
                if (plan := planner.update(situation, obstacles)).merit > merit:
                    best, merit, self._planner = plan, plan.merit, planner
            if best and merit > _GOOD:
                break
        return best

    def _planners(self, situation: WorldState) -> Iterator[GoalSelector]:
        return (
            GoalSelector(hosts, self._settings) for hosts in _candidates(self._request, situation)
        )


def _candidates(request: JoinRequest, situation: WorldState) -> list[TargetGroupTracker]:
    """Whom a request may mean, the nearest first."""
    groups, people = situation.groups, situation.people
    if request.person_id:
        if request.person_id not in people.take(~missing(people)).ids:
            raise JoinError(ResultCode.NO_SUCH_GROUP, f"nobody has the id '{request.person_id}'")
        row = people.ids.index(request.person_id)
        others = groups.members(groups.group_of[row])
        return [TargetGroupTracker(people, np.union1d(others, [row]), request.person_id)]
    order = np.argsort(length(groups.center - situation.position))
    wanted = (groups.members(row) for row in order if request.group_id in (0, groups.ids[row]))
    found = [rows for rows in wanted if len(rows)]
    if not found:
        named = f" with the id {request.group_id}" if request.group_id else ""
        raise JoinError(ResultCode.NO_SUCH_GROUP, f"there is no group{named}")
    return [TargetGroupTracker(people, rows) for rows in found[:_MOST_TRIED]]


def pointed_at(groups: Groups, point: Floats) -> JoinRequest:
    """A request for the group or the lone person nearest to a point."""
    people = groups.people
    gaps = length(np.vstack([groups.center, people.xy]) - point)
    if not gaps.min(initial=np.inf) < _POINTED_AT:
        raise JoinError(ResultCode.NO_SUCH_GROUP, "there is nobody near that point")
    row = int(gaps.argmin())
    group = row if row < len(groups) else groups.group_of[row - len(groups)]
    if group < 0:
        return JoinRequest(person_id=people.ids[row - len(groups)])
    return JoinRequest(group_id=groups.ids[group])
