"""Evaluates a run of the robot against true positions and labelled groups."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.join_criteria import join_criteria
from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS
from socialscene_core.common.geometry import Floats, Pose, as_points, length
from socialscene_core.scene import People

# The limits of a polite run. Distances are from the robot's edge to a person's center.
MIN_DISTANCE = 0.45  # m
NEAR_DISTANCE = 1.2  # m. MAX_SPEED_NEAR_PEOPLE applies within this distance of anyone.
MAX_SPEED_NEAR_PEOPLE = 0.3  # m/s
TIME_LIMIT = 90.0  # s

_MIN_CLOSING_SPEED = 0.02  # m/s. A robot that closes on a person faster is driving at them.


class GroundTruth(NamedTuple):
    """One step of a run, at the time `people.t`. `groups` has the ids of each labelled group."""

    robot: Pose
    people: People
    groups: Sequence[Collection[str]]


class Violation(Enum):
    """The ways in which a run can fail to be a polite one."""

    NOT_JOINED = auto()
    TOO_CLOSE = auto()
    CROSSED_GROUP = auto()
    TOO_FAST = auto()


class RunMetrics(NamedTuple):
    """The measurements of one run. Distances are from the robot's edge to a person's center."""

    closest: float  # m. The minimum distance to anyone.
    closest_driven_at: float  # m. The minimum distance to someone whom the robot moved towards.
    crossed: bool  # Whether the robot's center entered the convex hull of a group.
    fastest_near: float  # m/s. The maximum speed within NEAR_DISTANCE of anyone.
    missed: tuple[str, ...]  # The `JoinCriteria` that the last pose fails, and "in_time" if late.

    def violations(self, *, static_people: bool = False) -> dict[Violation, str]:
        """Each rule that the run broke, with a sentence about it. A polite run has none.

        People who move may walk up to the robot, so only its distance to those whom it drove at
        counts. With `static_people`, its distance to everyone counts.
        """
        violations = {}
        if self.missed:
            violations[Violation.NOT_JOINED] = f"it failed the criteria {', '.join(self.missed)}"
        if (self.closest if static_people else self.closest_driven_at) < MIN_DISTANCE:
            violations[Violation.TOO_CLOSE] = "it drove too close to someone"
        if self.crossed:
            violations[Violation.CROSSED_GROUP] = "it crossed a group"
        if self.fastest_near > MAX_SPEED_NEAR_PEOPLE:
            violations[Violation.TOO_FAST] = "it was too fast near people"
        return violations


def evaluate_run(
    run: Sequence[GroundTruth],
    member_ids: Collection[str],
    robot_radius: float = DEFAULT_ROBOT_RADIUS,
) -> RunMetrics:
    """`member_ids` is the group that the robot should have joined at the end of the run."""
    closest = np.inf
    closest_driven_at = np.inf
    crossed = False
    fastest_near = 0.0
    for previous, current in pairwise(run):
        start = np.array(previous.robot[:2])
        end = np.array(current.robot[:2])
        velocity = (end - start) / (current.people.t - previous.people.t)
        offsets = current.people.xy - end
        distances = length(offsets) - robot_radius
        driven_at = offsets @ velocity > _MIN_CLOSING_SPEED * length(offsets)
        closest = distances.min(initial=closest)
        closest_driven_at = distances[driven_at].min(initial=closest_driven_at)
        if distances.min(initial=np.inf) <= NEAR_DISTANCE:
            fastest_near = max(fastest_near, float(length(velocity)))
        crossed = crossed or any(
            _crosses_hull(start, end, _with_ids(current.people, ids).xy) for ids in current.groups
        )
    missed = _missed_criteria(run, member_ids)
    return RunMetrics(closest, closest_driven_at, crossed, fastest_near, missed)


def _missed_criteria(run: Sequence[GroundTruth], member_ids: Collection[str]) -> tuple[str, ...]:
    is_late = run[-1].people.t - run[0].people.t > TIME_LIMIT
    return failed_criteria(run[-1], member_ids) + (("in_time",) if is_late else ())


def failed_criteria(truth: GroundTruth, member_ids: Collection[str]) -> tuple[str, ...]:
    """The names of the `JoinCriteria` that the robot fails at one step."""
    robot = truth.robot
    members = _with_ids(truth.people, member_ids)
    criteria = join_criteria(np.array([robot[:2]]), np.array([robot.yaw]), members.xy, members.yaw)
    # A margin of NaN, from an unknown yaw, is a failure too.
    return tuple(name for name, margin in criteria._asdict().items() if not margin[0] >= 0)


def _with_ids(people: People, ids: Collection[str]) -> People:
    return people.take(np.array([name in ids for name in people.ids], bool))


def _crosses_hull(start: Floats, end: Floats, corners: Floats) -> bool:
    """Whether a step cuts the segment between any two corners, as it must to enter their hull.

    It does so if the two corners are on opposite sides of the step, and the ends of the step are
    on opposite sides of their segment. For complex a and b, (conj(a) b).imag is the cross product.
    """
    step = complex(*(end - start))
    points = as_points(corners - start)
    side = (step.conjugate() * points).imag
    left = points[side > 0, None]
    right = points[side <= 0]
    segments = right - left
    side_of_start = (segments.conj() * -left).imag
    side_of_end = (segments.conj() * (step - left)).imag
    return bool((side_of_start * side_of_end <= 0).any())
