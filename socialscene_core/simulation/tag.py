"""A lifelike game of tag, with the truth about everybody's role."""

import math

import numpy as np

from socialscene_core.common.geometry import Ints, Pose, as_xy
from socialscene_core.play.roles import RULES, Role
from socialscene_core.scene import People
from socialscene_core.simulation.locomotion import Pedestrians
from socialscene_core.simulation.play.moreno_poppe import FIELD, room_spots
from socialscene_core.simulation.play.policy import TagPolicy, TagStyle
from socialscene_core.simulation.room import Room

_LONGEST_STEP = 0.1 + 1e-9
_BODY_LAG = 0.25  # Seconds in which `Pedestrians` takes up a wanted velocity.
_FUMBLE = 0.8  # Seconds after a missed touch in which that player cannot try again.
_ELBOW_ROOM = 0.3  # Metres. Players at speed swerve round only what is this near.
_SETTLING = 5  # Rounds of pushing apart, from the random start.


class TagGame:
    """Seeded games in `room`, with breaks between them. `people` and `role` are the truth now.

    Players have inertia, a facing and speeds of their own, and keep clear of each other, the
    furniture and a robot. In a break everyone's role is NONE.
    """

    def __init__(
        self, seed: int, room: Room = FIELD, style: TagStyle | None = None, frame_id: str = ""
    ) -> None:
        self.style = style = style or TagStyle()
        self.t, self.room = 0.0, room
        self._rng, self._frame_id = np.random.default_rng(seed), frame_id
        self._bodies = Pedestrians(room, style.players)
        self._bodies.at = room_spots(room, self._rng, style.players, clearance=0.5)
        self._bodies.yaw = self._rng.uniform(-np.pi, np.pi, style.players)
        for _ in range(_SETTLING):
            self._bodies.separate()
        self._tactics = TagPolicy(room, style, self._bodies, self._rng)
        self._waits_until, self._fumbles_until = np.zeros((2, style.players))
        self.role: Ints = np.full(style.players, Role.NONE, np.intp)
        self._start_or_stop()

    @property
    def people(self) -> People:
        bodies, ids = self._bodies, [str(row + 1) for row in range(self.style.players)]
        xy, velocity = as_xy(bodies.at), as_xy(bodies.velocity)
        return People.of(self.t, ids, xy, bodies.yaw, velocity=velocity, frame_id=self._frame_id)

    @property
    def game_on(self) -> bool:
        return bool(self.role.any())

    def step(self, dt: float, robot: Pose | None = None) -> People:
        """Let `dt` seconds pass."""
        self._bodies.robot = complex(robot.x, robot.y) if robot else None
        start, steps = self.t, math.ceil(dt / _LONGEST_STEP)
        for done in range(1, steps + 1):
            self.t = start + dt * done / steps
            self._touch()
            self._move(dt / steps)
            if self.t >= self._changes_at or (self.game_on and Role.RUNNER not in self.role):
                self._start_or_stop()
        return self.people

    def _start_or_stop(self) -> None:
        style, stopping = self.style, self.game_on
        self.role = np.full(style.players, Role.NONE if stopping else Role.RUNNER, np.intp)
        if not stopping:
            self.role[self._rng.permutation(style.players)[: style.taggers]] = Role.TAGGER
        lasts = style.break_time if stopping else style.game_time
        self._changes_at = self.t + lasts * self._rng.uniform(0.5, 1.5)

    def _move(self, dt: float) -> None:
        bodies = self._bodies
        wanted, facing = self._tactics.decide(self.t, dt, self.role)
        change = wanted * (self.t >= self._waits_until) - bodies.velocity
        most = self.style.acceleration * _BODY_LAG
        change *= most / np.maximum(np.abs(change), most)
        heed = np.where(self.role == Role.TAGGER, 0.5, 1.0) * _ELBOW_ROOM
        bodies.move(dt, bodies.velocity + change, facing, heed)

    def _touch(self) -> None:
        style, at = self.style, self._bodies.at
        close = np.abs(at - at[:, None]) < style.reach
        able = self.t > np.maximum(self._waits_until, self._fumbles_until)
        for actor, touched in zip(*np.nonzero(close & able[:, None]), strict=True):
            after = RULES[style.rule].get((self.role[actor], self.role[touched]))
            if after is None or self.t < self._fumbles_until[actor]:
                continue
            if self._rng.random() < style.misses:
                self._fumbles_until[actor] = self.t + _FUMBLE
                continue
            self.role = self.role.copy()
            self.role[actor], self.role[touched] = after
            if after[1] == Role.TAGGER:
                self._waits_until[touched] = self.t + style.wait
                self._fumbles_until[touched] = self.t + _FUMBLE
