"""A lifelike game of tag, with the ground truth of each player's role."""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import EPSILON, Ints, Pose, as_xy
from socialscene_core.play.roles import RULES, Role
from socialscene_core.scene import People
from socialscene_core.simulation.locomotion import RESPONSE_TIME, Pedestrians
from socialscene_core.simulation.play.moreno_poppe import FIELD, sample_positions
from socialscene_core.simulation.play.policy import TagPolicy, TagStyle
from socialscene_core.simulation.room import Room


@dataclass(frozen=True)
class _Parameters:
    max_step: float = 0.1 + EPSILON  # s. A step of 0.1 with a rounding error is still one step.
    touch_cooldown: float = 0.8  # s, in which a player who missed or was tagged cannot touch.
    look_ahead: float = 0.3  # m. Players steer around only what is this near.
    tagger_look_ahead: float = 0.15  # m, the same for taggers.
    start_clearance: float = 0.5  # m, from the walls and furniture.
    start_overlap_passes: int = 5  # How often the players are pushed apart at the start.
    duration_scale: tuple[float, float] = (0.5, 1.5)  # Min and max of a game or break, per mean.


_PARAMS = _Parameters()


class TagGame:
    """Seeded games in `room`, with breaks between them. `people` and `role` are the ground truth.

    Players have inertia, a yaw and their own top speeds, and keep clear of each other, the
    furniture and a robot. In a break everyone's role is NONE.
    """

    def __init__(
        self, seed: int, room: Room = FIELD, style: TagStyle | None = None, frame_id: str = ""
    ) -> None:
        self.style = style or TagStyle()
        self.room = room
        self.t = 0.0
        self._rng = np.random.default_rng(seed)
        self._frame_id = frame_id
        count = self.style.players
        self._pedestrians = Pedestrians(room, count)
        clearance = _PARAMS.start_clearance
        self._pedestrians.position = sample_positions(room, self._rng, count, clearance)
        self._pedestrians.yaw = self._rng.uniform(-np.pi, np.pi, count)
        for _ in range(_PARAMS.start_overlap_passes):
            self._pedestrians.resolve_overlaps()
        self._policy = TagPolicy(room, self.style, self._pedestrians, self._rng)
        self._waits_until = np.zeros(count)
        self._cooldown_until = np.zeros(count)
        self._start_game()

    @property
    def people(self) -> People:
        return People.of(
            self.t,
            [str(row + 1) for row in range(self.style.players)],
            as_xy(self._pedestrians.position),
            self._pedestrians.yaw,
            velocity=as_xy(self._pedestrians.velocity),
            frame_id=self._frame_id,
        )

    @property
    def game_on(self) -> bool:
        return bool((self.role != Role.NONE).any())

    def step(self, dt: float, robot: Pose | None = None) -> People:
        """Advance by `dt` seconds. The players run around a `robot`."""
        self._pedestrians.robot = complex(robot.x, robot.y) if robot else None
        start = self.t
        steps = math.ceil(dt / _PARAMS.max_step)
        for step in range(1, steps + 1):
            self.t = start + dt * step / steps
            self._apply_touches()
            self._move(dt / steps)
            time_is_up = self.t >= self._end_time
            if self.game_on:
                if time_is_up or Role.RUNNER not in self.role:
                    self._start_break()
            elif time_is_up:
                self._start_game()
        return self.people

    def _start_game(self) -> None:
        style = self.style
        self.role: Ints = np.full(style.players, Role.RUNNER, np.intp)
        self.role[self._rng.permutation(style.players)[: style.taggers]] = Role.TAGGER
        self._schedule_end(style.game_time)

    def _start_break(self) -> None:
        self.role = np.full(self.style.players, Role.NONE, np.intp)
        self._schedule_end(self.style.break_time)

    def _schedule_end(self, mean_duration: float) -> None:
        self._end_time = self.t + mean_duration * self._rng.uniform(*_PARAMS.duration_scale)

    def _move(self, dt: float) -> None:
        pedestrians = self._pedestrians
        desired_velocity, yaw = self._policy.decide(self.t, dt, self.role)
        change = desired_velocity * (self.t >= self._waits_until) - pedestrians.velocity
        # `Pedestrians` accelerates by change / RESPONSE_TIME, so this limits the acceleration.
        max_change = self.style.acceleration * RESPONSE_TIME
        change *= max_change / np.maximum(np.abs(change), max_change)
        is_tagger = self.role == Role.TAGGER
        look_ahead = np.where(is_tagger, _PARAMS.tagger_look_ahead, _PARAMS.look_ahead)
        pedestrians.move(dt, pedestrians.velocity + change, yaw, look_ahead)

    def _apply_touches(self) -> None:
        """Change the roles of players who are within reach of each other, as the rule says."""
        style = self.style
        position = self._pedestrians.position
        in_reach = np.abs(position - position[:, None]) < style.touch_distance
        can_touch = self.t > np.maximum(self._waits_until, self._cooldown_until)
        for actor, touched in np.argwhere(in_reach & can_touch[:, None]):
            new_roles = RULES[style.rule].get((self.role[actor], self.role[touched]))
            # An earlier pair in this loop may have started the actor's cooldown.
            if new_roles is None or self.t < self._cooldown_until[actor]:
                continue
            if self._rng.random() < style.miss_probability:
                self._cooldown_until[actor] = self.t + _PARAMS.touch_cooldown
                continue
            self.role = self.role.copy()  # A caller may have kept the old array.
            self.role[actor], self.role[touched] = new_roles
            if self.role[touched] == Role.TAGGER:
                self._waits_until[touched] = self.t + style.new_tagger_wait
                self._cooldown_until[touched] = self.t + _PARAMS.touch_cooldown
