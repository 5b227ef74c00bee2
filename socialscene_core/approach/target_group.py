"""The people whom a goal is bound to, followed through changes of ids and of membership."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.people_predictor import SAME_SPOT, missing
from socialscene_core.approach.social_layer import DOUBTFUL_YAW
from socialscene_core.approach.types import JoinError, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, Floats, Ints, heading, length, wrap
from socialscene_core.scene import Groups, InvolvementLevel, People

WELCOME_RANGE = 2.5  # People who turn while the robot is this near one of them turn to the robot.

_MEMORY = 1.5  # Seconds over which the detector's opinions of a person are averaged.
_FORGOTTEN = 0.05
_TOGETHER = 2.5  # The farthest that a member stands from the next.
# A facing this far from the middle is a back turned if it is this sure, and else a mistake.
_TURNED_AWAY, _SURE_YAW = np.radians(120), 0.3


@dataclass(frozen=True)
class TargetGroup:
    """The hosts at one moment. The arrays have a row for each person in the scene."""

    groups: Groups
    members: Bools
    waiting: Bools  # The group's associates.
    asked_for: Bools  # The person whom the goal names.
    robot: Floats

    @property
    def xy(self) -> Floats:
        return self.groups.people.xy[self.members]

    @property
    def yaw(self) -> Floats:
        return self.facings(self.members)

    @property
    def group(self) -> int:
        """The row of the detected group that holds most of the members, or -1."""
        return int(np.bincount(self.groups.group_of[self.members] + 1).argmax()) - 1

    def facings(self, rows: Bools) -> Floats:
        """How those people face if they are a group, with guesses where the tracker cannot say."""
        people = self.groups.people
        xy, yaw, stddev = people.xy[rows], np.nan_to_num(people.yaw[rows]), people.yaw_stddev[rows]
        if len(xy) > 1:
            inward = heading(xy.mean(axis=0) - xy)
            reversed_ = (stddev > _SURE_YAW) & (np.abs(wrap(yaw - inward)) > _TURNED_AWAY)
            return np.where((stddev < DOUBTFUL_YAW) & ~reversed_, yaw, inward)
        to_robot = heading(self.robot - xy)
        nearer_end = to_robot + wrap(2 * (yaw - to_robot)) / 2
        return np.where(
            stddev < DOUBTFUL_YAW, yaw, np.where(np.isinf(stddev), to_robot, nearer_end)
        )


class TargetGroupTracker:
    """Starts from the `rows` of `people`. `person` is the id that the goal names, if any."""

    def __init__(self, people: People, rows: Ints, person: str = "") -> None:
        self._belief = {people.ids[row]: 1.0 for row in rows}
        self._last_at = {people.ids[row]: people.xy[row] for row in rows}
        self._known = set(people.ids)
        self._person, self._fewest, self._t = person, min(len(rows), 2), people.t

    def update(self, situation: WorldState) -> TargetGroup:
        """Raises a `JoinError` if they have dispersed or are walking."""
        groups, people = situation.groups, situation.people
        self._follow_new_ids(people)
        belief = np.array([self._belief.get(name, 0.0) for name in people.ids])
        asked_for = np.array([name == self._person for name in people.ids], bool)
        if self._fewest > 1 and self._has_left(people, asked_for, belief > 0.5):
            self._person, asked_for = "", np.zeros_like(asked_for)
        group = self._their_group(groups, belief, asked_for & ~missing(people))
        in_group = (groups.group_of == group) & (group >= 0)
        detected = in_group & (groups.level == InvolvementLevel.MEMBER)
        # The detector may lose people who turn to the robot, or the whole group for a while.
        staying = _still_together(situation, belief > 0.5, lenient=group < 0)
        staying |= (belief > 0.5) & missing(people)
        members = self._believe(people, belief, detected | staying | asked_for) > 0.5
        self._check(people, members)
        return TargetGroup(groups, members, in_group & ~members, asked_for, situation.position)

    def _follow_new_ids(self, people: People) -> None:
        present = set(people.ids)
        newcomers = [row for row, name in enumerate(people.ids) if name not in self._known]
        for lost in sorted(self._belief.keys() - present):
            gaps = length(people.xy[newcomers] - self._last_at[lost])
            if gaps.min(initial=np.inf) < SAME_SPOT:
                name = people.ids[newcomers.pop(int(gaps.argmin()))]
                self._belief[name] = self._belief.pop(lost)
                self._person = name if self._person == lost else self._person
        self._known = present

    def _has_left(self, people: People, person: Bools, members: Bools) -> bool:
        """Whether the person who was asked for is walking off, and their group stays."""
        walking = length(people.velocity) > WALKING_SPEED
        others = people.xy[members & ~person & ~walking]
        if len(others) < 2 or not (person & walking).any():
            return False
        return bool(length(others - people.xy[person]).min() > _TOGETHER / 2)

    def _their_group(self, groups: Groups, belief: Floats, asked_for: Bools) -> int:
        """The row of the named person's group, or else of the one with most members, or -1.

        One member is enough only for a group that stands where the hosts did.
        """
        if asked_for.any():
            return int(groups.group_of[asked_for][0])
        full = groups.level == InvolvementLevel.MEMBER
        shares = np.bincount(groups.group_of[full], belief[full], minlength=1)
        if shares.max() <= 0.5:
            return -1
        best, were_at = int(shares.argmax()), np.mean(list(self._last_at.values()), axis=0)
        in_place = length(groups.people.xy[groups.members(best)].mean(axis=0) - were_at) < SAME_SPOT
        return best if shares[best] > 1 or in_place else -1

    def _believe(self, people: People, belief: Floats, evidence: Bools) -> Floats:
        kept = np.exp(-max(people.t - self._t, 0.0) / _MEMORY)
        self._t, belief = people.t, kept * belief + (1 - kept) * evidence
        everyone = {name: kept * value for name, value in self._belief.items()}
        everyone.update(zip(people.ids, belief.tolist(), strict=True))
        self._belief = {name: value for name, value in everyone.items() if value > _FORGOTTEN}
        last_at = self._last_at | dict(zip(people.ids, people.xy, strict=True))
        self._last_at = {name: last_at[name] for name in self._belief}
        return belief

    def _check(self, people: People, members: Bools) -> None:
        if (members & ~missing(people)).sum() < self._fewest:
            gone = "the group has dispersed" if self._fewest > 1 else "the person has gone"
            raise JoinError(ResultCode.DISPERSED, gone)
        if length(np.median(people.velocity[members], axis=0)) > WALKING_SPEED:
            raise JoinError(
                ResultCode.WALKING, "they are walking, and only people who stand can be joined"
            )


def _still_together(situation: WorldState, members: Bools, lenient: bool) -> Bools:
    """The members who stand near another, and face the rest or a robot that has come near."""
    people, staying = situation.people.take(members), np.zeros_like(members)
    to_robot = situation.position - people.xy
    welcoming = length(to_robot).min(initial=np.inf) < WELCOME_RANGE
    if len(people) < 2 or not (welcoming or lenient):
        return staying
    near = np.sort(length(people.xy[:, None] - people.xy), axis=1)[:, 1] < _TOGETHER
    yaw = np.nan_to_num(people.yaw)
    turned_away = np.abs(wrap(yaw - heading(people.xy.mean(axis=0) - people.xy)))
    to_us = np.abs(wrap(yaw - heading(to_robot))) < np.pi - _TURNED_AWAY
    staying[members] = near & (
        (turned_away < _TURNED_AWAY) | to_us | (people.yaw_stddev > _SURE_YAW)
    )
    return staying
