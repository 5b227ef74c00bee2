"""The approach in closed loop: a simulated robot and laser among recorded or simulated people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.follower import Follower
from socialscene_core.approach.mission import PLAN_PERIOD, Mission
from socialscene_core.approach.plans import Plan
from socialscene_core.approach.situation import FloorPlan, Paces, Situation, Sweep
from socialscene_core.geometry import wrap
from socialscene_core.scene import Groups, People, Pose, Scan
from socialscene_core.simulation.laser import Scanner
from socialscene_core.simulation.robot import SimulatedRobot
from socialscene_core.transforms import Transform

STEP = 0.1

# Given the robot's pose, the people a step later, and the scan from that pose.
World = Callable[[Pose], tuple[People, Scan]]


class Moment(NamedTuple):
    t: float
    robot: Pose
    plan: Plan


def drive(
    mission: Mission,
    start: Pose,
    world: World,
    find_groups: Callable[[People], Groups],
    floor_plans: tuple[FloorPlan, ...] = (),
) -> Iterator[Moment]:
    """A moment for every step, until the mission has ended and the robot is at rest."""
    robot, follower, paces = SimulatedRobot(start), Follower(mission.settings), Paces()
    for step in count():
        people, scan = world(robot.pose)
        groups = replace(find_groups(people), people=paces.update(people))
        sweep = Sweep(scan, Transform.of_pose(robot.pose))
        situation = Situation(people.t, robot.pose, groups, sweep, floor_plans)
        plan = mission.update(situation) if step % round(PLAN_PERIOD / STEP) == 0 else mission.plan
        yield Moment(people.t, robot.pose, plan)
        if plan.code and not (robot.speed or robot.turn_rate):
            return
        robot.command(*follower.update(situation, plan))
        robot.advance(STEP)


class Replay:
    """A `World` of recorded people on an open floor.

    They move evenly from each frame to the next, and hold their last pose at the end.
    """

    def __init__(self, frames: Iterable[People]) -> None:
        self._frames = iter(frames)
        self._before = next(self._frames)
        self._after = next(self._frames, None)
        self._times = (self._before.t + STEP * step for step in count())

    def __call__(self, robot: Pose) -> tuple[People, Scan]:
        t = next(self._times)
        while self._after is not None and self._after.t <= t:
            self._before, self._after = self._after, next(self._frames, None)
        people = _between(self._before, self._after or self._before, t)
        return people, _open_floor(t)


def _between(before: People, after: People, t: float) -> People:
    row_of = {name: row for row, name in enumerate(after.ids)}
    rows = np.array([row_of.get(name, -1) for name in before.ids], np.intp)
    stays, share = rows >= 0, (t - before.t) / (after.t - before.t) if after.t > t else 0.0
    xy, yaw = before.xy.copy(), before.yaw.copy()
    xy[stays] += share * (after.xy[rows[stays]] - xy[stays])
    yaw[stays] += share * np.nan_to_num(wrap(after.yaw[rows[stays]] - yaw[stays]))
    return replace(before, t=t, xy=xy, yaw=yaw, velocity=np.zeros_like(xy))


def _open_floor(t: float) -> Scan:
    """A recording has no walls, and its people are kept clear of by their tracks."""
    scanner = Scanner(beams=72)
    return scanner.measure(t, np.full(scanner.beams, np.inf), np.random.default_rng(0))
