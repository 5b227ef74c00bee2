"""Runs the approach in closed loop: a simulated robot among recorded or simulated people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.controller import PathFollower
from socialscene_core.approach.people_predictor import PeoplePredictor
from socialscene_core.approach.task import PLAN_PERIOD, JoinTask
from socialscene_core.approach.types import Plan
from socialscene_core.approach.world_state import MapLayer, PosedScan, WorldState
from socialscene_core.common.geometry import Pose, wrap
from socialscene_core.common.named_arrays import rows_of
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Groups, People, Scan
from socialscene_core.simulation.robot import SimulatedRobot

STEP = 0.1  # s, between control commands.

_STEPS_PER_PLAN = round(PLAN_PERIOD / STEP)

# A scan that hits nothing. A recording has no walls, and its people are avoided by their tracks.
_EMPTY_SCAN = Scan(
    t=0.0,
    frame_id="",
    angle_min=-np.pi,
    angle_increment=np.pi / 36,
    range_min=0.0,
    range_max=10.0,
    ranges=np.full(72, np.inf),
)


class Observation(NamedTuple):
    """What the robot senses in one step. The groups and the maps are in the odometry's frame."""

    groups: Groups
    scan: Scan  # From a laser at the robot's center.
    odometry: Pose
    maps: tuple[MapLayer, ...] = ()


# Takes the robot's true pose, and advances one step.
Environment = Callable[[Pose], Observation]


class SimulationStep(NamedTuple):
    """The robot's true pose and its plan at time `t`."""

    t: float
    robot: Pose
    plan: Plan


def drive(task: JoinTask, start: Pose, environment: Environment) -> Iterator[SimulationStep]:
    """Yields every step, until the task has ended and the robot is at rest."""
    robot = SimulatedRobot(start)
    follower = PathFollower(task.settings)
    predictor = PeoplePredictor()
    for step in count():
        groups, scan, odometry, maps = environment(robot.pose)
        prediction = predictor.update(groups.people)
        world = WorldState(
            t=scan.t,
            robot=odometry,
            groups=prediction.extend(groups),
            laser=PosedScan(scan, Transform.of_pose(odometry)),
            maps=maps,
            lost_ids=prediction.lost_ids,
        )
        plan = task.update(world) if step % _STEPS_PER_PLAN == 0 else task.plan
        yield SimulationStep(scan.t, robot.pose, plan)
        if plan.code and robot.speed == 0 and robot.turn_rate == 0:
            return
        robot.command(*follower.update(world, plan))
        robot.advance(STEP)


class Replay:
    """An `Environment` of recorded frames, with no obstacles.

    People's poses are interpolated between two frames, and their groups are those of the earlier
    frame. After the last frame they stand still.
    """

    def __init__(self, frames: Iterable[Groups]) -> None:
        self._frames = iter(frames)
        self._before = next(self._frames)
        self._after = next(self._frames, None)
        self._times = count(self._before.people.t, STEP)

    def __call__(self, robot: Pose) -> Observation:
        t = next(self._times)
        while self._after is not None and self._after.people.t <= t:
            self._before = self._after
            self._after = next(self._frames, None)
        after = self._before if self._after is None else self._after
        people = _interpolate(self._before.people, after.people, t)
        return Observation(replace(self._before, people=people), replace(_EMPTY_SCAN, t=t), robot)


def _interpolate(before: People, after: People, t: float) -> People:
    """The people of `before` at time `t`. Someone who is not in `after` does not move."""
    rows = rows_of(before.ids, after.ids)
    in_both = rows >= 0
    fraction = (t - before.t) / (after.t - before.t) if after.t > t else 0.0
    xy = before.xy.copy()
    yaw = before.yaw.copy()
    xy[in_both] += fraction * (after.xy[rows[in_both]] - xy[in_both])
    yaw[in_both] += fraction * wrap(np.nan_to_num(after.yaw[rows[in_both]] - yaw[in_both]))
    return replace(before, t=t, xy=xy, yaw=yaw, velocity=np.zeros_like(xy))
