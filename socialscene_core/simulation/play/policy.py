"""What the players of a lifelike game of tag mean to do."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, Points, as_xy, direction
from socialscene_core.play.roles import RULES, Role
from socialscene_core.simulation.crowd.style import log_uniform
from socialscene_core.simulation.locomotion import Pedestrians
from socialscene_core.simulation.play.moreno_poppe import room_spots
from socialscene_core.simulation.room import Room

_WAYS = np.exp(2j * np.pi * np.arange(16) / 16)
_LOOK_AHEAD = np.array([0.6, 1.5])  # Metres along each way at which a player tries it.
_WALL_ROOM = 0.6  # Players dislike being nearer to a wall or furniture than this.
_STROLL = 0.35  # As a share of a player's top speed.
_FEINT_TIME, _TARGET_TIME, _ERRAND_TIME = 0.4, 3.0, 4.0  # Seconds that each lasts.
_STARTLED_WITHIN = 2.0  # A runner's rest ends when a tagger is this near, in metres.
_FAR = 1e3


@dataclass(frozen=True)
class TagStyle:
    """The defaults are the lifelike game. Units are metres and seconds; shares are 0 to 1."""

    players: int = 5
    taggers: int = 1
    rule: str = "classic"
    speed: float = 3.0  # The mean top speed.
    speed_spread: float = 0.15
    tagger_speed: float = 1.05  # As a share of their speed as a runner.
    acceleration: float = 6.0
    reaction: float = 0.2  # The mean time between a player's decisions.
    reach: float = 0.7
    misses: float = 0.25  # The share of touches that do not count.
    wait: float = 1.0  # For which a new tagger stands.
    anticipation: float = 0.4  # The share of the way from a runner to the point of interception.
    flanking: float = 0.0  # How far to the side a tagger aims, as a share of the distance.
    whim: float = 0.35  # The share of targets that are picked at random, and not by nearness.
    wariness: float = 4.5  # Runners flee from taggers who are nearer than this.
    wobble: float = 0.15  # Radians by which a course is off.
    feints: float = 0.15  # For each player, a second.
    rests: float = 0.04  # For each player, a second. A rest lasts 1 to 3 s.
    game_time: float = 45.0
    break_time: float = 10.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "TagStyle":
        """Anything from a playground to a slow pack that hunts one quick runner."""
        players = int(rng.choice([2, 2, 2, 3, 3, 4, 4, 5, 6, 8, 12]))
        hunt = rng.random() < 0.45
        teasing = hunt and rng.random() < 0.45  # The runner keeps only just out of reach.
        return cls(
            players=players,
            taggers=min(players - 1, 4) if hunt else int(rng.integers(1, 2 + players // 4)),
            rule="classic" if hunt or rng.random() < 0.7 else str(rng.choice(list(RULES))),
            speed=rng.uniform(2, 4),
            speed_spread=rng.uniform(0, 0.25),
            tagger_speed=rng.uniform(0.55, 1.1) if hunt else rng.uniform(0.85, 1.3),
            acceleration=log_uniform(rng, 2.5, 25),
            reaction=0.08 if teasing else log_uniform(rng, 0.08, 0.5),
            reach=rng.uniform(0.45, 1.1),
            misses=1.0 if hunt else rng.uniform(0, 0.5),
            wait=rng.choice([0.0, 0.5, 1.0, 1.0, 2.0]),
            anticipation=rng.choice([0.0, rng.random()]),
            flanking=rng.choice([0.0, rng.uniform(0, 0.9)]),
            whim=rng.uniform(0, 0.6),
            wariness=log_uniform(rng, 1.1, 2.2) if teasing else log_uniform(rng, 3, 15),
            wobble=rng.uniform(0, 0.5),
            feints=rng.choice([0.0, rng.uniform(0, 0.5)]),
            rests=rng.choice([0.0, rng.uniform(0, 0.1)]),
            game_time=rng.choice([15.0, 100.0]),
        )


class TagPolicy:
    def __init__(
        self, room: Room, style: TagStyle, bodies: Pedestrians, rng: np.random.Generator
    ) -> None:
        self._room, self._style, self._bodies, self._rng = room, style, bodies, rng
        n = style.players
        self._top_speed = style.speed * rng.lognormal(0, style.speed_spread, n)
        self._side = rng.permutation(np.linspace(-1, 1, n))
        self._appeal = np.ones((n, n))
        self._errand, self._intent = bodies.at.copy(), np.zeros(n, complex)
        self._rests_until, self._feints_until, self._feint = np.zeros((3, n))

    def decide(self, t: float, dt: float, role: Ints) -> tuple[Points, Floats]:
        """Each player's wanted velocity, and the way to face while standing."""
        style, at = self._style, self._bodies.at
        self._change_minds(t, dt)
        offsets = at - at[:, None]
        gaps = np.abs(offsets)
        tagger, runner = role == Role.TAGGER, role == Role.RUNNER
        danger = np.where(tagger, gaps, _FAR)
        alarmed = runner & (danger.min(axis=1) < style.wariness)
        target = np.where(runner, gaps * self._appeal, np.inf).argmin(axis=1)
        wanted = np.where(tagger, self._chase(target), self._idle(role, gaps))
        haste = np.clip(1.6 - 1.2 * danger.min(axis=1) / style.wariness, 0, 1)
        way = self._best_way(wanted, alarmed, tagger)
        speed = np.where(alarmed, haste * self._top_speed, np.abs(wanted))
        self._rests_until[runner & (danger.min(axis=1) < _STARTLED_WITHIN)] = 0.0
        turn = self._rng.normal(0, style.wobble, len(at)) + self._feint * (t < self._feints_until)
        intent = way * np.exp(1j * turn * (tagger | alarmed)) * speed * (t >= self._rests_until)
        self._intent = np.where(self._sometimes(dt / style.reaction), intent, self._intent)
        watched = np.where(tagger, target, danger.argmin(axis=1))
        facing = np.where(role == Role.NONE, self._bodies.yaw, np.angle(at[watched] - at))
        return self._intent * (role != Role.FROZEN), facing

    def _sometimes(self, expected: float) -> Bools:
        return self._rng.random(self._style.players) < -np.expm1(-expected)

    def _change_minds(self, t: float, dt: float) -> None:
        style, rng, n = self._style, self._rng, self._style.players
        for row in np.flatnonzero(self._sometimes(dt / _TARGET_TIME)):
            self._appeal[row] = 1.0
            if rng.random() < style.whim:
                self._appeal[row, rng.integers(n)] = 0.2
        for row in np.flatnonzero(self._sometimes(dt * style.rests)):
            self._rests_until[row] = t + rng.uniform(1, 3)
        for row in np.flatnonzero(self._sometimes(dt * style.feints)):
            self._feints_until[row] = t + _FEINT_TIME
            self._feint[row] = rng.choice([-1, 1]) * rng.uniform(0.8, 1.8)
        for row in np.flatnonzero(self._sometimes(dt / _ERRAND_TIME)):
            spot = room_spots(self._room, rng, 1, clearance=1.0)[0]
            self._errand[row] = spot if rng.random() < 0.5 else self._bodies.at[row]

    def _chase(self, target: Ints) -> Points:
        style, at = self._style, self._bodies.at
        speed, ahead = style.tagger_speed * self._top_speed, at[target] - at
        lead = self._bodies.velocity[target] * np.minimum(np.abs(ahead) / speed, 1.5)
        aside = 1j * style.flanking * self._side * ahead * (np.abs(ahead) > 2 * style.reach)
        return direction(ahead + style.anticipation * lead + aside) * speed

    def _idle(self, role: Ints, gaps: Floats) -> Points:
        """Stroll or stand; run to free the frozen; leave the field when out."""
        at, goal, pace = self._bodies.at, self._errand, _STROLL * self._top_speed
        if (frozen := role == Role.FROZEN).any():
            goal, pace = at[np.where(frozen, gaps, np.inf).argmin(axis=1)], 2 * pace
        sideline = np.where(at.real < self._room.width / 2, 0.8, self._room.width - 0.8)
        goal = np.where(role == Role.OUT, sideline + 1j * at.imag, goal)
        return self._bodies.heading_for(goal, pace)

    def _best_way(self, wanted: Points, alarmed: Bools, tagger: Bools) -> Points:
        """The way that is freest and safest, or else nearest to the wanted one."""
        bodies = self._bodies
        ways = np.where(alarmed, direction(bodies.velocity + 1e-3), direction(wanted))[:, None]
        ways = ways * _WAYS
        probes = bodies.at[:, None, None] + ways[..., None] * _LOOK_AHEAD
        cramped = np.maximum(_WALL_ROOM - self._room.clearance(as_xy(probes)), 0)
        threats = (bodies.at + 0.3 * bodies.velocity)[tagger]
        fear = (1 / (np.abs(probes[..., None] - threats) + 0.5)).sum(axis=(2, 3))
        fear = (fear - fear.min(axis=1, keepdims=True)) / (np.ptp(fear, axis=1)[:, None] + 1e-9)
        fleeing = 1.5 * fear + cramped @ (1.0, 0.5) - 0.12 * _WAYS.real
        going = np.maximum(cramped[..., 0] - 0.4, 0) * 2 - _WAYS.real
        best = np.where(alarmed[:, None], fleeing, going).argmin(axis=1)
        return ways[np.arange(len(best)), best]
