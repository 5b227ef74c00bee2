"""Pedestrians who cross a sensor's view, alone or in company, and play nothing."""

import numpy as np

from socialscene_core.common.geometry import Ints, as_xy
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.simulation.crowd.style import log_uniform

_PARTIES = 60
_HURRYING, _STANDING, _CROSSING = 0.05, 0.06, 0.15  # Shares of the parties.


class Street:
    """A seeded stream of people in both directions, seen within a round view."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.t = 0.0
        self.role: Ints = np.zeros(0, np.intp)
        self._view = log_uniform(rng, 5, 12)
        # Each party passes the middle at its own time. Some are in view from the start.
        passes = np.cumsum(rng.exponential(log_uniform(rng, 1, 8), _PARTIES)) - self._view
        lots = rng.random((2, _PARTIES))
        speed = rng.uniform(1, 1.7) * rng.lognormal(0, 0.2, _PARTIES)
        speed *= np.select([lots[0] < _HURRYING, lots[0] > 1 - _STANDING], [2.2, 0.0], 1.0)
        course = np.pi * rng.integers(2, size=_PARTIES) + rng.normal(0, 0.2, _PARTIES)
        course += (lots[1] < _CROSSING) * rng.uniform(-np.pi, np.pi, _PARTIES)
        lane = rng.normal(0, rng.uniform(0.7, 3), _PARTIES)
        bend = rng.normal(0, log_uniform(rng, 0.005, 0.06), _PARTIES)
        party = np.repeat(np.arange(_PARTIES), rng.choice([1, 1, 1, 2, 2, 3], _PARTIES))
        rank, n = np.arange(len(party)) - np.searchsorted(party, party), len(party)
        self._passes, self._bend = passes[party], bend[party]
        self._speed = speed[party] * rng.lognormal(0, 0.02, n)
        self._course = np.exp(1j * course[party])
        self._offset = rng.normal(0, 0.4, n) + 1j * (lane[party] + 0.7 * rank)
        self._sway, self._rhythm = rng.normal(0, 0.2, (n, 2)) @ (1, 1j), rng.uniform(0.3, 1.2, n)

    def step(self, dt: float) -> People:
        self.t += dt
        since = self.t - self._passes
        along = self._speed * since
        sway = self._sway * np.sin(self._rhythm * since) * (self._speed > 0)
        at = self._course * (self._offset + along + 1j * self._bend * along**2 + sway)
        rows = np.flatnonzero((np.abs(at) < self._view) & (np.abs(since) < 2 * self._view))
        self.role = np.full(len(rows), Role.NONE, np.intp)
        return People.of(self.t, map(str, rows), as_xy(at[rows]))
