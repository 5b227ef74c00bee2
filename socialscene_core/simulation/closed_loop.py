"""Runs the approach in closed loop: a simulated robot among recorded or simulated people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.controller import Command, PathFollower
from socialscene_core.approach.people_predictor import PeoplePredictor
from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.approach.sensor_memory import Reading, SensorMemory
from socialscene_core.approach.task import PLAN_PERIOD, Task
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.approach.world_state import MapLayer, WorldState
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


class Senses:
    """Turns each observation into a `WorldState`, with the memory that the node has."""

    def __init__(self, robot_radius: float) -> None:
        self._robot_radius = robot_radius
        self._predictor = PeoplePredictor()
        self._memory = SensorMemory()

    def update(self, observation: Observation) -> WorldState:
        """A map that cannot be placed is left out."""
        groups, scan, odometry, maps = observation
        maps = tuple(layer for layer in maps if not layer.why_unplaced)
        prediction = self._predictor.update(groups.people)
        laser = PosedScan(scan, Transform.of_pose(odometry))
        reading = Reading(scan.t, odometry, prediction, laser, Transform(), maps)
        surroundings = self._memory.update(reading, self._robot_radius)
        assert surroundings is not None  # Every pose comes with its scan.
        return WorldState(
            t=scan.t,
            robot=odometry,
            groups=prediction.extend(groups),
            maps=maps,
            lost_ids=prediction.lost_ids,
            **surroundings._asdict(),
        )


class ClosedLoop:
    """A robot that carries out one task after another, and remembers what it senses."""

    def __init__(self, start: Pose, environment: Environment, robot_radius: float) -> None:
        self.robot = SimulatedRobot(start)
        self.senses = Senses(robot_radius)
        self._environment = environment

    def run(self, task: Task) -> Iterator[SimulationStep]:
        """Yields every step, until the task has ended and the robot is at rest."""
        robot = self.robot
        follower = PathFollower(task.settings)
        for step in count():
            observation = self._environment(robot.pose)
            command = Command()  # As in the node, the end of a goal stops the robot at once.
            if not task.plan.code:
                try:
                    _check_placed(observation.maps)
                    replans = step % _STEPS_PER_PLAN == 0
                    command = _control(task, follower, self.senses.update(observation), replans)
                except JoinError as error:
                    task.plan = task.plan.ended(error.code, str(error))
            yield SimulationStep(observation.scan.t, robot.pose, task.plan)
            if task.plan.code and robot.speed == 0 and robot.turn_rate == 0:
                return
            robot.command(*command)
            robot.advance(STEP)

    def idle(self) -> WorldState:
        """One step with no task."""
        self.robot.command(*Command())
        return self.senses.update(self._environment(self.robot.advance(STEP)))


def drive(
    task: Task, start: Pose, environment: Environment, before_goal: Iterable[Observation] = ()
) -> Iterator[SimulationStep]:
    """The steps of one task.

    `before_goal` is what the robot sensed earlier, as a node does that is running already.
    """
    loop = ClosedLoop(start, environment, task.settings.robot_radius)
    for observation in before_goal:
        loop.senses.update(observation)
    return loop.run(task)


def _control(task: Task, follower: PathFollower, world: WorldState, replans: bool) -> Command:
    task.check_continuity(world)
    plan = task.update(world) if replans else task.plan
    if plan.code:
        return Command()
    command = follower.update(world, plan)
    task.held_by = follower.held_by
    return command


def _check_placed(maps: tuple[MapLayer, ...]) -> None:
    for layer in maps:
        if reason := layer.why_unplaced:
            raise JoinError(ResultCode.STALE_INPUT, f"the map cannot be placed: {reason}")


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
