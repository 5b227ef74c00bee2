"""How far and how fast the robot may go, from the newest scan and people alone, plan or no plan."""

import numpy as np

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Floats, length, unit

REACTION_TIME = 0.25  # From a change in the world to a change at the wheels.

_OBSTACLE_GAP, _PEOPLE_GAP = 0.03, 0.02
_HORIZON = 2.0
_FORESIGHT = np.array([0.4, 0.8, 1.2])  # Seconds for which the way of a walker is kept free.
# The strip that the scan must cover starts this far ahead of the robot's edge.
_PROBES_AHEAD = np.arange(0.1, _HORIZON, 0.1)
_PROBES_ACROSS = np.linspace(-1, 1, 7)


class CollisionMonitor:
    """The robot is a disc, which may always turn on the spot, and leave what is too near."""

    def __init__(
        self, situation: WorldState, settings: ApproachSettings, squeezing: bool = False
    ) -> None:
        self._situation, self._settings = situation, settings
        people, radius = situation.people, settings.robot_radius
        age = min(max(situation.t - people.t, 0.0), _FORESIGHT[-1])
        self._people = people.xy + age * people.velocity - situation.position
        walking = length(people.velocity) > WALKING_SPEED
        soon = self._people[walking] + _FORESIGHT[:, None, None] * people.velocity[walking]
        self._bodies = np.vstack([self._people, *soon])
        self._keep = settings.keep_from_people(squeezing) + _PEOPLE_GAP
        self._things = np.zeros((0, 2))
        if (sweep := situation.sweep) is not None:
            ends = sweep.ends - situation.position
            gaps = length(ends)
            # A hit inside the robot is taken for its own frame, behind which nothing can be seen.
            self._own = gaps < radius - _OBSTACLE_GAP
            self._things = ends[sweep.struck & ~self._own & (gaps < _HORIZON + radius)]

    def free_run(self, courses: Floats) -> Floats:
        """How far the robot can go along each course before it is too near someone or something."""
        return np.minimum(*self._runs(courses))

    def safe_speed(self, course: float) -> float:
        """The speed from which the robot can stop within what it sees to be free."""
        run = min(float(self.free_run(np.array([course]))[0]), self.covered_run(course))
        return self.braking_speed(run)

    def polite_speed(self) -> float:
        """The speed from which it can slow down in time for the nearest person."""
        settings, gaps = self._settings, length(self._people)
        closing = -(self._situation.people.velocity * self._people).sum(axis=1) / (gaps + 1e-9)
        slowing = REACTION_TIME + settings.max_speed / settings.acceleration
        room = gaps - settings.polite_range - settings.robot_radius
        room = (room - slowing * np.maximum(closing, 0)).min(initial=np.inf)
        return min(settings.max_speed, max(settings.polite_speed, self.braking_speed(room)))

    def braking_speed(self, distance: float) -> float:
        """The speed from which it stops within `distance`, reaction included."""
        lag = self._settings.acceleration * REACTION_TIME
        return float(np.sqrt(lag**2 + 2 * self._settings.acceleration * max(distance, 0)) - lag)

    def hindrance(self, course: float) -> str:
        """What limits the run along a course, in words."""
        people, things = (run[0] for run in self._runs(np.array([course])))
        runs = {
            "something is in the way": things,
            "someone is in the way": people,
            "the scan does not cover the way ahead": self.covered_run(course),
        }
        nearest = min(runs, key=runs.__getitem__)
        return nearest if runs[nearest] < _HORIZON / 4 else "the robot does not move as it is told"

    def _runs(self, courses: Floats) -> tuple[Floats, Floats]:
        ahead, keep = unit(courses), self._settings.robot_radius + _OBSTACLE_GAP
        return _run_to(self._bodies, self._keep, ahead), _run_to(self._things, keep, ahead)

    def covered_run(self, course: float) -> float:
        """How far the robot can go along a course and stay in space that the scan covers."""
        if (sweep := self._situation.sweep) is None:
            return 0.0
        radius, (ahead, left) = self._settings.robot_radius, unit([course, course + np.pi / 2])
        strip = (radius + _PROBES_AHEAD)[:, None, None] * ahead
        strip = self._situation.position + strip + radius * _PROBES_ACROSS[:, None] * left
        beyond = sweep.room_beyond(strip.reshape(-1, 2), self._own).reshape(strip.shape[:2])
        # What the beams strike is the business of free_run: here, only whether there are beams.
        blind = np.isneginf(beyond).any(axis=1) | (radius + _PROBES_AHEAD > sweep.scan.range_max)
        return float(_PROBES_AHEAD[blind.argmax()] - _PROBES_AHEAD[0]) if blind.any() else _HORIZON


def _run_to(points: Floats, keep: float, directions: Floats) -> Floats:
    """How far the origin can move along each unit direction and stay `keep` from all points."""
    along = directions @ points.T
    depth = keep**2 - ((points**2).sum(axis=1) - along**2)
    runs = np.where((along > 0) & (depth > 0), along - np.sqrt(np.abs(depth)), _HORIZON)
    return np.maximum(runs.min(axis=1, initial=_HORIZON), 0)
