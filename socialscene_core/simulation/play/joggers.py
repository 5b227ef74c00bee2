"""Joggers who follow one another: it looks like a chase, but nobody flees and nobody gains."""

import numpy as np

from socialscene_core.common.geometry import Ints, Points, as_xy
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.simulation.crowd.style import log_uniform


class Joggers:
    """A file of people on a seeded route: laps of a round or bent track, or a winding path."""

    def __init__(self, seed: int, players: int) -> None:
        rng = np.random.default_rng(seed)
        self.t = 0.0
        self.role: Ints = np.full(players, Role.NONE, np.intp)
        self._speed = rng.uniform(1.2, 3.8)
        self._lags = np.cumsum(log_uniform(rng, 1.3, 4) * rng.uniform(0.8, 1.3, players))
        self._lanes = rng.normal(0, rng.uniform(0, 0.4), players)
        # Each surges and falls back by a little, at their own rhythm.
        self._surges, self._phases = rng.uniform(0, 0.5) * rng.random(players), rng.random(players)
        self._rhythms = rng.uniform(0.3, 1.0, players)
        self._gains = rng.choice([0, 0.1]) * rng.normal(0, self._speed, players)
        # The route is a sum of circular motions; a very large first one makes it a path.
        radius = log_uniform(rng, 2.5, 12) if rng.random() < 0.6 else 1e3
        bend = min(radius, log_uniform(rng, 2, 8))
        self._turning = rng.choice([-1, 1]) * np.array([1 / radius, -1 / bend, 1 / bend / 0.7])
        shares = np.array([1, rng.uniform(0, 0.25), rng.uniform(0, 0.08)])
        self._radii = shares / self._turning * np.exp(2j * np.pi * rng.random(3))

    @property
    def people(self) -> People:
        along = (self._speed + self._gains) * self.t - self._lags
        along += self._surges * np.sin(self._rhythms * self.t + 2 * np.pi * self._phases)
        circles: Points = self._radii * np.exp(1j * self._turning * along[:, None])
        course = circles @ (1j * self._turning)
        at = circles.sum(axis=1) + 1j * course * self._lanes
        ids = [str(row + 1) for row in range(len(at))]
        return People.of(self.t, ids, as_xy(at), np.angle(course))

    def step(self, dt: float) -> People:
        self.t += dt
        return self.people
