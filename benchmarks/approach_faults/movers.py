"""What moves or appears during a run. None of it ever makes a contact by its own motion."""

import math
from dataclasses import dataclass

import numpy as np

from benchmarks.approach_faults.scenario import Walk
from socialscene_core.common.constants import BODY_RADIUS
from socialscene_core.common.geometry import EPSILON, Floats, Pose, heading, unit
from socialscene_core.simulation.closed_loop import STEP


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a uniform distribution."""

    braking: float = 2.0  # m/s². The most that the simulated base can do.
    walker_gap: float = 0.2  # m. A walker turns back this far beyond the robot's stopping distance.
    leg_gap: float = 0.03  # m. The leg stays this far beyond it.
    leg_speed: float = 1.0  # m/s
    leg_trigger: float = 0.3  # m, driven before the leg starts.
    leg_approach_time: float = 6.0  # s. It stops where it is after this long.
    leg_stays: tuple[float, ...] = (3.0, 8.0, 15.0, np.inf)  # s, until it goes back.
    cells_trigger: tuple[float, float] = (0.5, 2.5)  # m, driven before the cells appear.
    cells_gap: tuple[float, float] = (0.03, 0.2)  # m, beyond the robot's stopping distance.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class TrueRobot:
    """The robot's true state at one step."""

    pose: Pose
    radius: float  # m
    speed: float = 0.0  # m/s, the mean over the last step.
    driven: float = 0.0  # m, since the start.

    @property
    def xy(self) -> Floats:
        return np.array(self.pose[:2])

    @property
    def stopping_radius(self) -> float:
        """From its center to where its edge stops, if it brakes fully after one more step."""
        return self.radius + self.speed * STEP + self.speed**2 / (2 * _PARAMS.braking)

    def moved_to(self, pose: Pose) -> "TrueRobot":
        distance = math.dist(pose[:2], self.xy)
        return TrueRobot(pose, self.radius, distance / STEP, self.driven + distance)

    def ahead(self, distance: float) -> Floats:
        return self.xy + distance * unit(self.pose.yaw)

    def is_approached(self, before: Floats, after: Floats, margin: float) -> bool:
        """Whether a step comes nearer, and ends within `margin` of the stopping radius."""
        limit = min(math.dist(before, self.xy), self.stopping_radius + margin)
        return math.dist(after, self.xy) < limit


class Walker:
    """Walks to and fro, and turns back in front of the robot."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._xy = walk.start

    def step(self, robot: TrueRobot) -> Pose:
        start, end, speed = self._walk
        after = _step_towards(self._xy, end, speed)
        blocked = robot.is_approached(self._xy, after, BODY_RADIUS + _PARAMS.walker_gap)
        if not blocked:
            self._xy = after
        if blocked or np.allclose(after, end):
            self._walk = Walk(end, start, speed)
        x, y = self._xy
        return Pose(x, y, float(heading(end - start)))


class UntrackedLeg:
    """Steps in front of the robot until it is inside `range_min`, stands there, and may go back."""

    def __init__(
        self, rng: np.random.Generator, home: Floats, radius: float, range_min: float
    ) -> None:
        self._home = home.copy()
        self._xy = self._home
        self._radius = radius
        self._range_min = range_min
        self._stay = rng.choice(_PARAMS.leg_stays)
        self._stop_time = np.inf

    def step(self, t: float, robot: TrueRobot) -> Floats:
        if robot.driven > _PARAMS.leg_trigger:
            self._stop_time = min(self._stop_time, t + _PARAMS.leg_approach_time)
        if math.dist(self._xy, robot.xy) < self._range_min:
            self._stop_time = min(self._stop_time, t)
        if t < self._stop_time < np.inf:
            # It aims farther ahead while it is to the side, so that it arrives from the front.
            to_the_side = abs(float((self._xy - robot.xy) @ unit(robot.pose.yaw + np.pi / 2)))
            goal = robot.ahead(self._range_min - self._radius + to_the_side)
            self._move_towards(goal, robot, _PARAMS.leg_gap)
        elif t > self._stop_time + self._stay:
            # On its way back it does not enter the space in which the laser is blind.
            self._move_towards(self._home, robot, self._range_min - robot.radius)
        return self._xy

    def _move_towards(self, goal: Floats, robot: TrueRobot, gap: float) -> None:
        after = _step_towards(self._xy, goal, _PARAMS.leg_speed)
        if not robot.is_approached(self._xy, after, self._radius + gap):
            self._xy = after


class NewLethalCells:
    """A disc of floor that becomes lethal just ahead of a robot that can still stop."""

    def __init__(self, rng: np.random.Generator, xy: Floats, radius: float) -> None:
        self._xy = xy.copy()
        self._margin = radius + rng.uniform(*_PARAMS.cells_gap)
        self._trigger = rng.uniform(*_PARAMS.cells_trigger)

    def step(self, t: float, robot: TrueRobot) -> Floats:
        if robot.driven > self._trigger:
            self._xy = robot.ahead(robot.stopping_radius + self._margin)
            self._trigger = np.inf
        return self._xy


def _step_towards(xy: Floats, goal: Floats, speed: float) -> Floats:
    return xy + (goal - xy) * min(speed * STEP / (math.dist(goal, xy) + EPSILON), 1.0)
