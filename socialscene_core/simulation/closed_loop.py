"""The approach in closed loop: a simulated robot and laser among recorded or simulated people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.controller import PathFollower
from socialscene_core.approach.people_predictor import PeoplePredictor, among_crowd
from socialscene_core.approach.task import PLAN_PERIOD, JoinTask
from socialscene_core.approach.types import Plan
from socialscene_core.approach.world_state import PosedScan, WorldState
from socialscene_core.common.geometry import Pose, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Groups, People, Scan
from socialscene_core.simulation.robot import SimulatedRobot

STEP = 0.1

# A recording has no walls, and the robot keeps clear of its people by their tracks.
_OPEN_FLOOR = Scan(0.0, "", -np.pi, np.pi / 36, 0.0, 10.0, np.full(72, np.inf))

# Given the robot's pose, the groups found a step later, and the scan from that pose.
World = Callable[[Pose], tuple[Groups, Scan]]


class SimulationStep(NamedTuple):
    t: float
    robot: Pose
    plan: Plan


def drive(mission: JoinTask, start: Pose, world: World) -> Iterator[SimulationStep]:
    """A moment for every step, until the mission has ended and the robot is at rest."""
    robot, follower, crowd = (
        SimulatedRobot(start),
        PathFollower(mission.settings),
        PeoplePredictor(),
    )
    for step in count():
        groups, scan = world(robot.pose)
        groups = among_crowd(groups, crowd.update(groups.people))
        sweep = PosedScan(scan, Transform.of_pose(robot.pose))
        situation = WorldState(scan.t, robot.pose, groups, sweep)
        plan = mission.update(situation) if step % round(PLAN_PERIOD / STEP) == 0 else mission.plan
        yield SimulationStep(scan.t, robot.pose, plan)
        if plan.code and not (robot.speed or robot.turn_rate):
            return
        robot.command(*follower.update(situation, plan))
        robot.advance(STEP)


class Replay:
    """A `World` of recorded frames on an open floor.

    People move evenly from each frame to the next, in the groups that were found in the first of
    the two, and hold their last pose at the end.
    """

    def __init__(self, frames: Iterable[Groups]) -> None:
        self._frames = iter(frames)
        self._before, self._after = next(self._frames), next(self._frames, None)
        self._times = count(self._before.people.t, STEP)

    def __call__(self, robot: Pose) -> tuple[Groups, Scan]:
        t = next(self._times)
        while self._after is not None and self._after.people.t <= t:
            self._before, self._after = self._after, next(self._frames, None)
        after = self._before if self._after is None else self._after
        people = _between(self._before.people, after.people, t)
        return replace(self._before, people=people), replace(_OPEN_FLOOR, t=t)


def _between(before: People, after: People, t: float) -> People:
    row_of = {name: row for row, name in enumerate(after.ids)}
    rows = np.array([row_of.get(name, -1) for name in before.ids], np.intp)
    stays, share = rows >= 0, (t - before.t) / (after.t - before.t) if after.t > t else 0.0
    xy, yaw = before.xy.copy(), before.yaw.copy()
    xy[stays] += share * (after.xy[rows[stays]] - xy[stays])
    yaw[stays] += share * wrap(np.nan_to_num(after.yaw[rows[stays]] - yaw[stays]))
    return replace(before, t=t, xy=xy, yaw=yaw, velocity=np.zeros_like(xy))
