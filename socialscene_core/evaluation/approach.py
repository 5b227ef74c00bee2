"""Judges a run by where everyone truly was, and by the labelled groups."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.join_criteria import join_criteria
from socialscene_core.common.geometry import Floats, Pose, length
from socialscene_core.scene import People

NEAREST = 0.45  # From the robot's edge to anyone's centre.
SLOW_WITHIN, SLOW = 1.2, 0.3
TIME_ALLOWED = 90.0

_MOVING = 0.02  # m/s


class GroundTruth(NamedTuple):
    """One moment of a run, at `people.t`. `groups` holds the ids of each labelled group."""

    robot: Pose
    people: People
    groups: Sequence[Collection[str]]


class RunMetrics(NamedTuple):
    """Distances are from the robot's edge to a person's centre."""

    closest: float
    closest_driven_at: float  # The closest that the robot was to someone whom it moved towards.
    crossed: bool  # Whether the robot's centre crossed the convex hull of a group.
    fastest_near: float  # The top speed within SLOW_WITHIN of anyone.
    missed: tuple[str, ...]  # The `Margins` that the last pose fails, and "in_time".

    @property
    def joined(self) -> bool:
        return not self.missed


def evaluate_run(
    run: Sequence[GroundTruth], hosts: Collection[str], robot_radius: float = 0.25
) -> RunMetrics:
    """`hosts` are the ids of the group that the robot should be in at the end."""
    closest = driven_at = np.inf
    crossed, fastest = False, 0.0
    for before, now in pairwise(run):
        start, end = np.array(before.robot[:2]), np.array(now.robot[:2])
        velocity = (end - start) / (now.people.t - before.people.t)
        offsets = now.people.xy - end
        gaps = length(offsets) - robot_radius
        closest = gaps.min(initial=closest)
        driven_at = gaps[offsets @ velocity > _MOVING * length(offsets)].min(initial=driven_at)
        if gaps.min(initial=np.inf) <= SLOW_WITHIN:
            fastest = max(fastest, float(length(velocity)))
        crossed = crossed or any(_crosses(start, end, _of(now.people, g).xy) for g in now.groups)
    return RunMetrics(closest, driven_at, crossed, fastest, _missed(run, hosts))


def _missed(run: Sequence[GroundTruth], hosts: Collection[str]) -> tuple[str, ...]:
    robot, people, _ = run[-1]
    members = _of(people, hosts)
    found = join_criteria(np.array([robot[:2]]), np.array([robot.yaw]), members.xy, members.yaw)
    missed = tuple(name for name, margin in found._asdict().items() if not margin[0] >= 0)
    return missed if people.t - run[0].people.t <= TIME_ALLOWED else (*missed, "in_time")


def _of(people: People, ids: Collection[str]) -> People:
    return people.take(np.array([name in ids for name in people.ids], bool))


def _crosses(start: Floats, end: Floats, corners: Floats) -> bool:
    """Whether a step cuts the line between any two corners, as it must to enter their hull."""
    step, points = complex(*(end - start)), (corners - start) @ (1, 1j)
    side = (points * step.conjugate()).imag
    left, right = points[side > 0, None], points[side <= 0]
    chord = (right - left).conj()
    return bool(((chord * -left).imag * (chord * (step - left)).imag <= 0).any())
