"""Limits the robot's speed from scans, maps and people, independently of the plan."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.obstacles import HORIZON, Obstacles, cast_rays
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import Plan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import EPSILON, Floats, length, unit


@dataclass(frozen=True)
class _Parameters:
    reaction_time: float = 0.25  # s, from a change in the world to a change at the wheels.
    person_margin: float = 0.02  # m, kept beyond the minimum distance from a person.
    blocking_distance: float = 0.5  # m. Something closer is reported as the cause of a stop.
    prediction_times: tuple[float, ...] = (0.4, 0.8, 1.2)  # s. Walkers are avoided there too.
    max_extrapolation: float = 1.2  # s. People's positions are advanced by their age, up to this.
    probe_spacing: float = 0.1  # m, between rows of points at which the scan's coverage is tested.
    probes_across: int = 7  # Points in each row, which is as wide as the robot.


_PARAMS = _Parameters()
_PREDICTION_TIMES = np.array(_PARAMS.prediction_times)
# The rows' distances from the robot's edge in m, and their points' lateral offsets in robot radii.
_PROBES_AHEAD = np.arange(_PARAMS.probe_spacing, HORIZON, _PARAMS.probe_spacing)
_PROBES_ACROSS = np.linspace(-1, 1, _PARAMS.probes_across)


class CollisionMonitor:
    """Free distances and speed limits at one moment. Directions are angles in the world frame.

    The robot is a disc. It may always rotate in place, and move away from what is too close.
    All points are stored relative to its center.
    """

    def __init__(
        self, world: WorldState, settings: ApproachSettings, plan: Plan | None = None
    ) -> None:
        plan = plan or Plan()
        self._world = world
        self._settings = settings
        person_distance = settings.min_person_distance(plan.escaping)
        self._min_person_distance = person_distance + _PARAMS.person_margin
        self._obstacles = Obstacles(world, settings, plan.avoids_unknown)

        people = world.people
        age = min(max(world.t - people.t, 0.0), _PARAMS.max_extrapolation)
        self._people = people.xy + age * people.velocity - world.robot_xy
        walking = length(people.velocity) > WALKING_SPEED
        displacements = _PREDICTION_TIMES[:, None, None] * people.velocity[walking]
        predicted = self._people[walking] + displacements
        self._people_now_and_predicted = np.vstack([self._people, *predicted])

    def free_distance(self, directions: Floats) -> Floats:
        """How far the robot can move in each direction, given people and obstacles."""
        vectors = unit(directions)
        return np.minimum(self._to_people(vectors), self._obstacles.free_distance(vectors))

    def covered_distance(self, direction: float) -> float:
        """How far the robot can move in a direction without leaving the scan's field of view.

        It only checks that there are valid beams. `free_distance` checks what they hit.
        """
        laser = self._world.laser
        if laser is None:
            return 0.0
        radius = self._settings.robot_radius
        forward, left = unit([direction, direction + np.pi / 2])
        row_distances = radius + _PROBES_AHEAD
        row_centers = self._world.robot_xy + row_distances[:, None, None] * forward
        probes = row_centers + radius * _PROBES_ACROSS[:, None] * left
        uncovered_rows = ~laser.covers(probes.reshape(-1, 2)).reshape(probes.shape[:2]).all(axis=1)
        if not uncovered_rows.any():
            return HORIZON
        return float(_PROBES_AHEAD[uncovered_rows.argmax()] - _PARAMS.probe_spacing)

    def safe_speed(self, direction: float) -> float:
        """The highest speed from which the robot can stop within space that it sees to be free."""
        free_distance = float(self.free_distance(np.array([direction]))[0])
        return self.braking_speed(min(free_distance, self.covered_distance(direction)))

    def polite_speed(self) -> float:
        """The highest speed from which the robot can slow down before anyone is in polite range."""
        settings = self._settings
        distances = length(self._people)
        velocity = self._world.people.velocity
        closing_speeds = -(velocity * self._people).sum(axis=1) / (distances + EPSILON)
        braking_time = _PARAMS.reaction_time + settings.max_speed / settings.acceleration
        to_polite_range = distances - settings.polite_range - settings.robot_radius
        to_polite_range -= braking_time * np.maximum(closing_speeds, 0)
        braking_speed = self.braking_speed(to_polite_range.min(initial=np.inf))
        return min(settings.max_speed, max(settings.polite_speed, braking_speed))

    def braking_speed(self, distance: float) -> float:
        """The speed v that solves distance = v · reaction_time + v² / (2 · acceleration)."""
        acceleration = self._settings.acceleration
        offset = acceleration * _PARAMS.reaction_time
        return float(np.sqrt(offset**2 + 2 * acceleration * max(distance, 0)) - offset)

    def why_blocked(self, direction: float) -> str | None:
        """A sentence that says what stops the robot from moving in a direction, if anything."""
        vectors = unit([direction])
        distances = {
            "a person blocks the path": self._to_people(vectors)[0],
            "an obstacle blocks the path": self._obstacles.to_hits(vectors)[0],
            "an obstacle on the map blocks the path": self._obstacles.to_mapped(vectors)[0],
            "the path leaves drive_area": self._obstacles.to_edge(vectors)[0],
            "the scan does not cover the path ahead": self.covered_distance(direction),
        }
        reason = min(distances, key=distances.__getitem__)
        return reason if distances[reason] < _PARAMS.blocking_distance else None

    def _to_people(self, vectors: Floats) -> Floats:
        return cast_rays(vectors, self._people_now_and_predicted, self._min_person_distance)
