"""Evaluates a stay and a leave against true positions and labelled groups."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.join_criteria import MAX_MEMBER_DISTANCE
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, Floats, heading, length, wrap
from socialscene_core.evaluation.approach import GroundTruth, failed_criteria

MAX_GROUP_DISPLACEMENT = 2.0  # m. A group that moves farther has walked away.
LEAVE_TIME_LIMIT = 20.0  # s

_MIN_SPEED = 0.02  # m/s. A robot that is faster is moving,
_MIN_TURN_RATE = 0.05  # rad/s, and so is one that turns faster.
_BEHIND_DISTANCE = 1.0  # m, between centers. A robot that is closer is close behind someone,
_BEHIND_ANGLE = np.radians(135)  # rad, if it is farther than this from their facing.


class StayMetrics(NamedTuple):
    """The measurements of one stay, with an item for each step for which the group lasted."""

    missed: list[tuple[str, ...]]  # The `JoinCriteria` that the robot's pose fails.
    moving: list[bool]
    members: list[frozenset[str]]


def evaluate_stay(run: Sequence[GroundTruth]) -> StayMetrics:
    """`run` begins with the robot's arrival. The group is the labelled one nearest to it then."""
    members = list(_follow_group(run))
    steps = list(zip(pairwise(run), members[1:], strict=False))
    return StayMetrics(
        missed=[failed_criteria(after, ids) for (_, after), ids in steps],
        moving=[_is_moving(before, after) for (before, after), _ in steps],
        members=members[1:],
    )


def nearest_group(truth: GroundTruth, among: Sequence[Collection[str]]) -> frozenset[str]:
    """The one of these groups whose centroid is nearest to the robot, or an empty set."""

    def distance(ids: Collection[str]) -> float:
        return float(length(_positions(truth, ids).mean(axis=0) - truth.robot[:2]))

    return frozenset(min(among, key=distance, default=()))


def is_out(run: Sequence[GroundTruth]) -> bool:
    """Whether a leave ends too far to count as joined, from the group that was nearest before it.

    That is the group as it stood at the start, and also as it stands at the end if it lasts.
    """
    members = list(_follow_group(run))
    xy = [_positions(run[0], members[0])] if members else []
    if len(members) == len(run):
        xy.append(_positions(run[-1], members[-1]))
    return all(length(each - run[-1].robot[:2]).min() > MAX_MEMBER_DISTANCE for each in xy)


def passed_behind(run: Sequence[GroundTruth]) -> bool:
    """Whether the robot drove in close behind someone who stood."""
    for before, after in pairwise(run):
        if before.people.ids == after.people.ids:
            was_behind = _is_behind(before.robot[:2], after)
            if (_is_behind(after.robot[:2], after) & ~was_behind).any():
                return True
    return False


def _is_behind(xy: tuple[float, ...], truth: GroundTruth) -> Bools:
    people = truth.people
    offsets = np.array(xy) - people.xy
    is_behind = np.abs(wrap(heading(offsets) - people.yaw)) > _BEHIND_ANGLE
    stands = length(people.velocity) < WALKING_SPEED
    return np.asarray(is_behind & stands & (length(offsets) < _BEHIND_DISTANCE))


def _follow_group(run: Sequence[GroundTruth]) -> Iterator[frozenset[str]]:
    """The members at each step, until no labelled group has two of them, or they have walked away.

    Of the parts of a group that splits, it follows the one nearest to the robot.
    """
    members = nearest_group(run[0], run[0].groups)
    if not members:
        return
    first_centroid = _positions(run[0], members).mean(axis=0)
    for truth in run:
        members = nearest_group(truth, [ids for ids in truth.groups if len(members & {*ids}) > 1])
        if not members:
            return
        centroid = _positions(truth, members).mean(axis=0)
        if length(centroid - first_centroid) > MAX_GROUP_DISPLACEMENT:
            return
        yield members


def _positions(truth: GroundTruth, ids: Collection[str]) -> Floats:
    return truth.people.xy[[name in ids for name in truth.people.ids]]


def _is_moving(before: GroundTruth, after: GroundTruth) -> bool:
    dt = after.people.t - before.people.t
    distance = length(np.subtract(after.robot[:2], before.robot[:2]))
    angle = abs(wrap(after.robot.yaw - before.robot.yaw))
    return bool(distance > _MIN_SPEED * dt or angle > _MIN_TURN_RATE * dt)
