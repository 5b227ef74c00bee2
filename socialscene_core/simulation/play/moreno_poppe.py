"""Moreno and Poppe's two simulators: a plain game of tag, and people who only run about."""

import math

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Points, as_points, as_xy, direction
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room

FIELD = Room(10.0, 10.0)
SPEED, REACH, WAIT, FRAME = 3.0, 0.7, 1.0, 0.1
# The (taggers, runners) of the paper's 50 games. Its run set has as many people.
LINE_UPS = ((1, 1), (2, 2)) * 10 + ((1, 2), (2, 1), (2, 3), (3, 2), (3, 3), (2, 4)) * 5

_DODGE, _VEER = math.radians(45), math.radians(15)
_ROUNDING = 1e-6


class PaperRun:
    """Everyone runs straight on, veers a little ten times a second, and bounces off the walls."""

    def __init__(self, seed: int, players: int, room: Room = FIELD, frame_id: str = "") -> None:
        self.t, self.room = 0.0, room
        self.role: Ints = np.full(players, Role.NONE, np.intp)
        self._rng, self._frame_id = np.random.default_rng(seed), frame_id
        self._at = room_spots(room, self._rng, players, clearance=0.0)
        self._course = self._turns(np.pi)
        self._next_frame = 0.0

    @property
    def people(self) -> People:
        ids = [str(row + 1) for row in range(len(self.role))]
        xy, yaw = as_xy(self._at), np.angle(self._course)
        return People.of(self.t, ids, xy, yaw, frame_id=self._frame_id)

    def step(self, dt: float) -> People:
        end = self.t + dt
        while end - self.t > _ROUNDING:
            if self._next_frame - self.t < _ROUNDING:
                self._next_frame += FRAME
                self._decide()
            span = min(end, self._next_frame) - self.t
            self.t += span
            self._advance(span)
        self.t = end
        return self.people

    def _turns(self, widest: float) -> Points:
        return np.exp(1j * self._rng.uniform(-widest, widest, len(self.role)))

    def _decide(self) -> None:
        self._course = self._course * self._turns(_VEER)

    def _advance(self, dt: float) -> None:
        wanted = self._at + SPEED * dt * self._course
        self._at = self._within_room(wanted)
        stopped = self._at != wanted
        self._course = np.where(stopped, self._turns(np.pi), self._course)

    def _within_room(self, wanted: Points) -> Points:
        xy = as_xy(wanted).clip(0, (self.room.width, self.room.depth))
        return np.where(self.room.clearance(xy) < 0, self._at, as_points(xy))


class PaperTag(PaperRun):
    """Taggers run at the nearest runner, runners dodge away from all taggers, and a touch swaps.

    All have one speed and no inertia. A new tagger stands for a second. `role` is that in which
    each player made their last move, so it changes in the step after the touch.
    """

    def __init__(
        self, seed: int, taggers: int, runners: int, room: Room = FIELD, frame_id: str = ""
    ) -> None:
        super().__init__(seed, taggers + runners, room, frame_id)
        self.role = self._rng.permutation([Role.TAGGER] * taggers + [Role.RUNNER] * runners)
        self._waits_until = np.zeros(len(self.role))
        self._dodge = self._turns(_DODGE)

    def _decide(self) -> None:
        self._dodge = self._turns(_DODGE)

    def _advance(self, dt: float) -> None:
        offsets = self._at - self._at[:, None]
        gaps = np.abs(offsets) + _ROUNDING
        self._touch(gaps, self.t - dt)
        tagger = self.role == Role.TAGGER
        nearest = np.where(tagger, np.inf, gaps).argmin(axis=1)
        away = -(offsets / gaps**2) @ tagger
        self._course = direction(np.where(tagger, self._at[nearest] - self._at, away * self._dodge))
        moving = self.t > self._waits_until + _ROUNDING
        self._at = self._within_room(self._at + SPEED * dt * self._course * moving)

    def _touch(self, gaps: Floats, t: float) -> None:
        free, self.role = self.role == Role.RUNNER, self.role.copy()
        for tagger in np.flatnonzero(~free & (t > self._waits_until - _ROUNDING)):
            runner = np.where(free, gaps[tagger], np.inf).argmin()
            if free[runner] and gaps[tagger, runner] < REACH:
                self.role[tagger], self.role[runner] = Role.RUNNER, Role.TAGGER
                self._waits_until[runner], free[runner] = t + WAIT, False


def room_spots(room: Room, rng: np.random.Generator, count: int, clearance: float) -> Points:
    """Random points, at least `clearance` from the walls and furniture where that can be."""
    xy = rng.uniform(0, (room.width, room.depth), (8 * count + 8, 2))
    return as_points(xy[np.argsort(room.clearance(xy) < clearance, kind="stable")[:count]])
