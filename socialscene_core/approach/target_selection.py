"""Selects the target group for a request, or for a point that was clicked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from socialscene_core.approach.drive_area import DriveArea
from socialscene_core.approach.goal_selection import GoalSelector
from socialscene_core.approach.join_criteria import MAX_MEMBER_DISTANCE
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.target_group import TargetGroupTracker
from socialscene_core.approach.types import JoinError, JoinRequest, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Bools, Floats, Ints, length
from socialscene_core.scene import Groups, InvolvementLevel


@dataclass(frozen=True)
class _Parameters:
    max_candidates: int = 5  # A request for any group or person tries this many of the nearest.
    good_score: float = 0.5  # A goal pose with a higher score ends the search.
    switch_margin: float = 0.2  # Another group must score this much more to become the target.
    search_delay: float = 3.0  # s without a good goal pose, after which other groups are tried.
    max_click_distance: float = 1.5  # m, from a clicked point to a group's center or a person.


_PARAMS = _Parameters()


class TargetSelector:
    """Plans for the people whom a request names.

    A request for any group or person selects the nearest with a good goal pose, or else the one
    with the best. If the target has no good goal pose for a while, a much better one replaces it.
    """

    def __init__(self, request: JoinRequest, settings: ApproachSettings) -> None:
        self._request = request
        self._settings = settings
        self._goal_selector: GoalSelector | None = None
        self._delay_start = -math.inf  # The time of the last good plan, or of the last search.

    @property
    def goal_selector(self) -> GoalSelector:
        """Of the current target. There is one once `update` has returned a plan."""
        assert self._goal_selector is not None
        return self._goal_selector

    def update(self, world: WorldState) -> Plan:
        """The next plan. Raises a `JoinError` if there is none."""
        if self._goal_selector is None:
            targets = self._candidate_targets(world)
            if not targets:
                raise JoinError(ResultCode.NO_SUCH_GROUP, self._why_no_target(world))
            self._goal_selector = GoalSelector(targets[0], self._settings)
        any_target = not (self._request.group_id or self._request.person_id)
        may_switch = any_target and world.t - self._delay_start > _PARAMS.search_delay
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
        best_plan = None
        for target in self._candidate_targets(world):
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

    def _candidate_targets(self, world: WorldState) -> list[TargetGroupTracker]:
        """The targets that fit the request, nearest first."""
        request = self._request
        groups = world.groups
        people = world.people
        if request.person_id:
            if request.person_id not in people.ids or request.person_id in world.lost_ids:
                return []
            row = people.ids.index(request.person_id)
            members = np.union1d(groups.members(groups.group_of[row]), [row])
            return [TargetGroupTracker(people, members, request.person_id)]
        if request.group_id:
            rows = [row for row, id_ in enumerate(groups.ids) if id_ == request.group_id]
            return [TargetGroupTracker(people, m) for m in map(groups.members, rows) if len(m)]
        excluded = np.array([name in request.exclude for name in people.ids], bool)
        clearance = DriveArea(world, self._settings).clearance(people.xy)
        in_reach = clearance > -MAX_MEMBER_DISTANCE
        if request.any_person:
            rows = _nearest_people(world, in_reach & ~excluded & people.are_likely)
            targets = (TargetGroupTracker(people, np.array([r]), people.ids[r], True) for r in rows)
        else:
            memberships = _nearest_groups(world, in_reach, excluded)
            targets = (TargetGroupTracker(people, members) for members in memberships)
        return list(islice(targets, _PARAMS.max_candidates))

    def _why_no_target(self, world: WorldState) -> str:
        request = self._request
        if request.person_id:
            return f"nobody has the id '{request.person_id}'"
        if request.group_id:
            return f"there is no group with the id {request.group_id}"
        reason = "nobody stands alone" if request.any_person else "there is no group"
        reason += " within reach of drive_area" if self._settings.drive_area else ""
        reason += ", but for those excluded" if request.exclude else ""
        is_in_doubt = not world.people.are_likely.all()
        return reason + (". Tracks with a confidence below 0.5 do not count" if is_in_doubt else "")


def _nearest_people(world: WorldState, allowed: Bools) -> list[int]:
    """The rows of the `allowed` people who stand alone or at a group's edge, nearest first."""
    is_outside = world.groups.level <= InvolvementLevel.ASSOCIATE_OUT
    rows = np.flatnonzero(allowed & is_outside & world.standing & ~world.lost)
    return list(rows[length(world.people.xy[rows] - world.robot_xy).argsort()])


def _nearest_groups(world: WorldState, in_reach: Bools, excluded: Bools) -> Iterator[Ints]:
    """The members of each group that has one `in_reach` and nobody `excluded`, nearest first.

    Two of them must be likely to be people.
    """
    groups = world.groups
    excluded_groups = groups.group_of[excluded & (groups.level >= InvolvementLevel.ASSOCIATE_IN)]
    for group_row in np.argsort(length(groups.center - world.robot_xy)):
        members = groups.members(group_row)
        is_real = world.people.are_likely[members].sum() >= 2
        if is_real and in_reach[members].any() and group_row not in excluded_groups:
            yield members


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
