"""Moreno and Poppe's two simulators: a simple game of tag, and people who only run about."""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Points, as_points, as_xy, direction
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room

FIELD = Room(10.0, 10.0)  # The paper's playing field.
# The (taggers, runners) of the paper's 50 games. Its scenes of running have as many people.
LINE_UPS = ((1, 1), (2, 2)) * 10 + ((1, 2), (2, 1), (2, 3), (3, 2), (3, 3), (2, 4)) * 5


@dataclass(frozen=True)
class _Parameters:
    speed: float = 3.0  # m/s, of everyone.
    touch_distance: float = 0.7  # m
    new_tagger_wait: float = 1.0  # s, for which a new tagger stands still.
    decision_period: float = 0.1  # s, between random turns.
    max_dodge: float = math.radians(45)  # Of a runner, from directly away from the taggers.
    max_veer: float = math.radians(15)  # Of someone who only runs, at each decision.
    tolerance: float = 1e-6  # s or m. It absorbs rounding errors, and avoids division by zero.
    oversampling: int = 8  # Random points that are drawn for each position that is needed.


_PARAMS = _Parameters()


class PaperRun:
    """Everyone runs ahead, turns a little ten times a second, and turns at random at a wall."""

    def __init__(self, seed: int, players: int, room: Room = FIELD, frame_id: str = "") -> None:
        self.t = 0.0
        self.room = room
        self.role: Ints = np.full(players, Role.NONE, np.intp)
        self._rng = np.random.default_rng(seed)
        self._frame_id = frame_id
        self._position = sample_positions(room, self._rng, players, min_clearance=0.0)
        self._direction = self._sample_rotations(np.pi)
        self._next_decision_time = 0.0

    @property
    def people(self) -> People:
        ids = [str(row + 1) for row in range(len(self.role))]
        yaw = np.angle(self._direction)
        return People.of(self.t, ids, as_xy(self._position), yaw, frame_id=self._frame_id)

    def step(self, dt: float) -> People:
        """Advance by `dt` seconds. Decisions keep their own period, whatever `dt` is."""
        end = self.t + dt
        while end - self.t > _PARAMS.tolerance:
            if self._next_decision_time - self.t < _PARAMS.tolerance:
                self._next_decision_time += _PARAMS.decision_period
                self._decide()
            interval = min(end, self._next_decision_time) - self.t
            self.t += interval
            self._move(interval)
        self.t = end
        return self.people

    def _sample_rotations(self, max_angle: float) -> Points:
        """For each player, a rotation by up to `max_angle` either way, as a complex factor."""
        return np.exp(1j * self._rng.uniform(-max_angle, max_angle, len(self.role)))

    def _decide(self) -> None:
        self._direction = self._direction * self._sample_rotations(_PARAMS.max_veer)

    def _move(self, dt: float) -> None:
        desired = self._position + _PARAMS.speed * dt * self._direction
        self._position = self._limit_to_room(desired)
        blocked = self._position != desired
        self._direction = np.where(blocked, self._sample_rotations(np.pi), self._direction)

    def _limit_to_room(self, desired: Points) -> Points:
        """Positions clipped to the walls. A player who would enter furniture does not move."""
        xy = as_xy(desired).clip(0, (self.room.width, self.room.depth))
        return np.where(self.room.clearance(xy) < 0, self._position, as_points(xy))


class PaperTag(PaperRun):
    """Taggers chase the nearest runner, runners flee from all taggers, and a touch swaps roles.

    All have one speed and no inertia. A new tagger stands for a second. `role` is that in which
    each player made their last move, so it changes in the step after the touch.
    """

    def __init__(
        self, seed: int, taggers: int, runners: int, room: Room = FIELD, frame_id: str = ""
    ) -> None:
        super().__init__(seed, taggers + runners, room, frame_id)
        self.role = self._rng.permutation([Role.TAGGER] * taggers + [Role.RUNNER] * runners)
        self._waits_until = np.zeros(len(self.role))
        self._dodge = self._sample_rotations(_PARAMS.max_dodge)

    def _decide(self) -> None:
        self._dodge = self._sample_rotations(_PARAMS.max_dodge)

    def _move(self, dt: float) -> None:
        offsets = self._position - self._position[:, None]  # [i, j] is from i to j.
        distances = np.abs(offsets) + _PARAMS.tolerance
        self._apply_touches(distances, self.t - dt)
        is_tagger = self.role == Role.TAGGER
        nearest_runner = np.where(is_tagger, np.inf, distances).argmin(axis=1)
        chase = self._position[nearest_runner] - self._position
        flee = -(offsets / distances**2) @ is_tagger  # Each tagger repels by 1 / distance.
        self._direction = direction(np.where(is_tagger, chase, flee * self._dodge))
        moves = self.t > self._waits_until + _PARAMS.tolerance
        displacement = _PARAMS.speed * dt * self._direction * moves
        self._position = self._limit_to_room(self._position + displacement)

    def _apply_touches(self, distances: Floats, t: float) -> None:
        """Swap each tagger who is not waiting with the nearest runner, if that one is in reach."""
        untagged = self.role == Role.RUNNER
        can_tag = ~untagged & (t > self._waits_until - _PARAMS.tolerance)
        self.role = self.role.copy()  # A caller may have kept the old array.
        for tagger in np.flatnonzero(can_tag):
            runner = np.where(untagged, distances[tagger], np.inf).argmin()
            if untagged[runner] and distances[tagger, runner] < _PARAMS.touch_distance:
                self.role[tagger] = Role.RUNNER
                self.role[runner] = Role.TAGGER
                self._waits_until[runner] = t + _PARAMS.new_tagger_wait
                untagged[runner] = False


def sample_positions(
    room: Room, rng: np.random.Generator, count: int, min_clearance: float
) -> Points:
    """Random positions for players, `min_clearance` from the walls and furniture if possible."""
    return room.sample_points(rng, count, min_clearance, _PARAMS.oversampling * (count + 1))
