"""The people whom the robot is to join, followed through changes of ids and of membership."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from socialscene_core.approach.join_criteria import MAX_MEMBER_DISTANCE
from socialscene_core.approach.member_evidence import (
    FACING_ANGLE,
    TRUSTED_YAW_STDDEV,
    TURNED_AWAY_ANGLE,
    attend_to_robot,
    in_greeting_range,
    is_leaving,
    newcomers,
    still_together,
)
from socialscene_core.approach.people_predictor import SAME_PERSON_DISTANCE
from socialscene_core.approach.social_layer import UNRELIABLE_YAW_STDDEV
from socialscene_core.approach.stance import DOUBTFUL_YAW_STDDEV, StanceEstimator
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, Floats, Ints, heading, length, wrap
from socialscene_core.common.named_arrays import NamedArrays, concatenate, remap, rows_of
from socialscene_core.common.reidentification import reidentify
from socialscene_core.common.running_mean import running_mean
from socialscene_core.scene import Groups, InvolvementLevel, People


@dataclass(frozen=True)
class _Parameters:
    time_constant: float = 1.5  # s, of the running mean that gives the membership probability.
    member_threshold: float = 0.5  # A person with a higher membership probability is a member.
    forget_threshold: float = 0.05  # A person with no higher probability is forgotten.
    max_center_shift: float = 0.5  # m. A detected group this close to the target has not moved.
    max_newcomer_shift: float = 1.0  # m. The same once the robot has joined, and others come.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class TargetGroup:
    """The people to join, at one moment. The masks have a row for each person in the scene."""

    groups: Groups
    members: Bools
    associates: Bools  # In the same detected group, but not members.
    requested: Bools  # The person whom the request names, if any.
    robot_xy: Floats
    side: float | None = None  # rad. The line on which to meet someone whose front is in doubt.
    joined: bool = False  # The robot has arrived, and stays.

    @property
    def xy(self) -> Floats:
        """The (members, 2) positions."""
        return self.groups.people.xy[self.members]

    @property
    def yaw(self) -> Floats:
        """The measured or assumed yaw of each member."""
        return self.yaw_as_group(self.members)

    @property
    def group_row(self) -> int:
        """The row of the detected group that has most of the members, or -1."""
        counts = np.bincount(self.groups.group_of[self.members] + 1)  # Bin 0 counts singletons.
        return int(counts.argmax()) - 1

    def named_in(self, plan: Plan) -> Plan:
        """The plan, with the ids of the group and of its members."""
        members = tuple(compress(self.groups.people.ids, self.members))
        is_group = len(members) > 1 and self.group_row >= 0
        group_id = self.groups.ids[self.group_row] if is_group else 0
        return replace(plan, group_id=group_id, members=members)

    def yaw_as_group(self, members: Bools) -> Floats:
        """The yaws of these people, assuming that they form a group.

        An unreliable yaw is replaced by the direction to their centroid. A single person with an
        unreliable yaw is assumed to face the robot's side, and with no yaw, the robot itself.
        """
        people = self.groups.people
        xy = people.xy[members]
        yaw = np.nan_to_num(people.yaw[members])
        stddev = people.yaw_stddev[members]
        reliable = stddev < UNRELIABLE_YAW_STDDEV
        if len(xy) > 1:
            to_centroid = heading(xy.mean(axis=0) - xy)
            turned_away = np.abs(wrap(yaw - to_centroid)) > TURNED_AWAY_ANGLE
            flipped = turned_away & (stddev > TRUSTED_YAW_STDDEV)
            return np.where(reliable & ~flipped, yaw, to_centroid)
        to_robot = heading(self.robot_xy - xy)
        # Of yaw and yaw + pi, the one that is closer to the direction of the robot.
        on_robot_side = to_robot + wrap(2 * (yaw - to_robot)) / 2
        assumed = np.where(np.isinf(stddev), to_robot, on_robot_side)
        return np.where(reliable, yaw, assumed)


@dataclass
class _Membership(NamedArrays):
    """A row for each person who is a member, or was one recently."""

    probability: Floats  # A running mean of the evidence that the person is a member.
    xy: Floats  # (n, 2), m. The last known position.


class TargetGroupTracker:
    """Follows one target group, whose first members are the `rows` of `people`.

    `person_id` is the person whom the request names, if any. Someone who is met `alone` counts
    without a group at whose edge they stand. Set `joined` when the robot has arrived and stays.
    """

    def __init__(
        self, people: People, rows: Ints, person_id: str = "", alone: bool = False
    ) -> None:
        self.joined = False
        self._alone = alone
        self._stance = StanceEstimator()
        self._membership = _Membership(np.ones(len(rows)), people.xy[rows])
        self._membership_ids = tuple(people.ids[row] for row in rows)
        self._previous_people = people
        self._person_id = person_id
        self._min_members = min(len(rows), 2)

    def update(self, world: WorldState) -> TargetGroup:
        """Raises a `JoinError` if the members have dispersed or are walking."""
        groups = world.groups
        people = world.people
        previous_rows, absent_rows = self._associate(people)
        probability = remap(self._membership.probability, previous_rows, 0.0)
        were_members = probability > _PARAMS.member_threshold
        requested = self._requested_person(people, were_members)

        group_row = self._match_detected_group(groups, probability, requested & ~world.lost)
        is_member = groups.level == InvolvementLevel.MEMBER
        if self._alone and not (were_members & is_member).any():
            group_row = -1
        in_group = (groups.group_of == group_row) & (group_row >= 0)
        evidence = in_group & is_member
        # The detector may drop people who turn to the robot, or miss the whole group for a while.
        if self.joined and group_row < 0:
            is_free = ~is_member if self._alone else groups.group_of < 0
            evidence |= were_members & is_free & attend_to_robot(world)
        if group_row < 0 or (not self.joined and in_greeting_range(world, were_members)):
            evidence |= still_together(world, were_members)
        evidence |= were_members & world.lost
        evidence |= requested

        probability = self._update_membership(people, probability, evidence, absent_rows)
        members = probability > _PARAMS.member_threshold
        self._check_joinable(world, members)
        associates = in_group & ~members
        if self.joined:
            associates |= newcomers(world, members)
        side = self._side_of(world, members)
        return TargetGroup(
            groups, members, associates, requested, world.robot_xy, side, self.joined
        )

    def _side_of(self, world: WorldState, members: Bools) -> float | None:
        """The line on which to meet a single person whose front is in doubt, or None."""
        people = world.people
        row = int(members.argmax())
        if members.sum() > 1 or people.yaw_stddev[row] <= DOUBTFUL_YAW_STDDEV:
            return None
        to_robot = world.robot_xy - people.xy[row]
        # Someone who has walked up to the robot faces it, and so may someone whom it has joined.
        came_up = (
            not self._stance.has_estimate
            and length(to_robot) < MAX_MEMBER_DISTANCE
            and people.yaw_stddev[row] < UNRELIABLE_YAW_STDDEV
            and abs(wrap(heading(to_robot) - people.yaw[row])) < FACING_ANGLE
        )
        if self.joined or came_up:
            return float(heading(to_robot))
        return self._stance.update(world, row)

    def _associate(self, people: People) -> tuple[Ints, Ints]:
        """Each person's row of `_membership` or -1, and the rows whose person is absent.

        A new id takes over the row of an absent person who was last seen at the same position.
        """
        previous_rows = rows_of(people.ids, self._membership_ids)
        absent_rows = np.flatnonzero(rows_of(self._membership_ids, people.ids) < 0)
        if not len(absent_rows):
            return previous_rows, absent_rows
        new_rows = np.flatnonzero(rows_of(people.ids, self._previous_people.ids) < 0)
        absent_xy = self._membership.xy[absent_rows]
        matches = reidentify(people.xy[new_rows], absent_xy, SAME_PERSON_DISTANCE)
        matched = matches >= 0
        for new_row, old_row in zip(new_rows[matched], absent_rows[matches[matched]], strict=True):
            previous_rows[new_row] = old_row
            if self._membership_ids[old_row] == self._person_id:
                self._person_id = people.ids[new_row]
        return previous_rows, np.delete(absent_rows, matches[matched])

    def _requested_person(self, people: People, members: Bools) -> Bools:
        """A mask of the named person. Once they leave, the target is the rest of their group.

        A robot that has joined stays with whoever stays.
        """
        requested = np.array([name == self._person_id for name in people.ids], bool)
        if self.joined or (self._min_members > 1 and is_leaving(people, requested, members)):
            self._person_id = ""
            return np.zeros_like(requested)
        return requested

    def _match_detected_group(self, groups: Groups, probability: Floats, requested: Bools) -> int:
        """The row of the named person's group, or else of the one with most members, or -1.

        A detected group with only one of the members must be at the target's last position.
        """
        if requested.any():
            return int(groups.group_of[requested][0])
        grouped = groups.level == InvolvementLevel.MEMBER
        expected_members = np.bincount(groups.group_of[grouped], probability[grouped], minlength=1)
        best = int(expected_members.argmax())
        if expected_members[best] <= _PARAMS.member_threshold:
            return -1
        if expected_members[best] > 1:
            return best
        centroid = groups.people.xy[groups.members(best)].mean(axis=0)
        shift = length(centroid - self._membership.xy.mean(axis=0))
        max_shift = _PARAMS.max_newcomer_shift if self.joined else _PARAMS.max_center_shift
        return best if shift < max_shift else -1

    def _update_membership(
        self, people: People, probability: Floats, evidence: Bools, absent_rows: Ints
    ) -> Floats:
        """Returns each person's new probability. That of absent people decays towards 0."""
        dt = max(people.t - self._previous_people.t, 0.0)
        self._previous_people = people
        probability = running_mean(probability, evidence, dt, _PARAMS.time_constant)
        absent = self._membership[absent_rows]
        absent.probability = running_mean(absent.probability, 0.0, dt, _PARAMS.time_constant)

        membership = concatenate(_Membership(probability, people.xy), absent)
        ids = (*people.ids, *(self._membership_ids[row] for row in absent_rows))
        keep = membership.probability > _PARAMS.forget_threshold
        self._membership = membership[keep]
        self._membership_ids = tuple(compress(ids, keep))
        return probability

    def _check_joinable(self, world: WorldState, members: Bools) -> None:
        present = members & ~world.lost
        if self.joined:
            # The robot is one of the party, so one person is enough. It follows nobody far.
            has_dispersed = not in_greeting_range(world, present)
        else:
            has_dispersed = present.sum() < self._min_members
        if has_dispersed:
            reason = "the group has dispersed" if self._min_members > 1 else "the person has gone"
            raise JoinError(ResultCode.DISPERSED, reason)
        speed = length(np.median(world.people.velocity[members], axis=0))
        if speed > WALKING_SPEED and not self.joined:
            reason = "the target is walking, and only standing people can be joined"
            raise JoinError(ResultCode.WALKING, reason)
