"""Joggers who follow one another. It looks like a chase, but nobody flees or is caught."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Ints, Points, as_xy
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.simulation.crowd.style import log_uniform


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a random value."""

    speed: tuple[float, float] = (1.2, 3.8)  # m/s
    speed_spread: float = 0.1  # Stddev between joggers as a fraction, in half of the scenes.
    gap: tuple[float, float] = (1.3, 4.0)  # m, the typical distance from one to the next.
    gap_scale: tuple[float, float] = (0.8, 1.3)  # Each jogger's multiple of that.
    lateral_stddev: tuple[float, float] = (0.0, 0.4)  # m, of their offsets from the route.
    surge_amplitude: tuple[float, float] = (0.0, 0.5)  # m, the most that any moves ahead and back.
    surge_rate: tuple[float, float] = (0.3, 1.0)  # rad/s, the angular frequency of that.
    lap_probability: float = 0.6  # That the route is a closed track, and not an open path.
    lap_radius: tuple[float, float] = (2.5, 12.0)  # m
    path_radius: float = 1e3  # m. An open path is part of a track of this radius.
    bend_radius: tuple[float, float] = (2.0, 8.0)  # m, the scale of the route's large bends.
    small_bend_scale: float = 0.7  # The scale of its small bends, relative to that.
    bend_weight: tuple[float, float] = (0.0, 0.25)  # The large bends' part of the velocity.
    small_bend_weight: tuple[float, float] = (0.0, 0.08)  # The small bends' part.


_PARAMS = _Parameters()


class Joggers:
    """A line of people on a seeded route: laps of a round or bent track, or a winding path.

    The route is a sum of three circular motions, z(s) = Σ a exp(i k s), for a distance s along it.
    """

    def __init__(self, seed: int, players: int) -> None:
        rng = np.random.default_rng(seed)
        self.t = 0.0
        self.role: Ints = np.full(players, Role.NONE, np.intp)
        speed = rng.uniform(*_PARAMS.speed)
        gaps = log_uniform(rng, *_PARAMS.gap) * rng.uniform(*_PARAMS.gap_scale, players)
        self._distance_behind = np.cumsum(gaps)
        self._lateral_offset = rng.normal(0, rng.uniform(*_PARAMS.lateral_stddev), players)
        self._surge_amplitude = rng.uniform(*_PARAMS.surge_amplitude) * rng.random(players)
        self._surge_phase = 2 * np.pi * rng.random(players)
        self._surge_rate = rng.uniform(*_PARAMS.surge_rate, players)
        self._speed = speed + rng.choice([0, _PARAMS.speed_spread]) * rng.normal(0, speed, players)

        is_lap = rng.random() < _PARAMS.lap_probability
        radius = log_uniform(rng, *_PARAMS.lap_radius) if is_lap else _PARAMS.path_radius
        bend = min(radius, log_uniform(rng, *_PARAMS.bend_radius))
        curvatures = np.array([1 / radius, -1 / bend, 1 / bend / _PARAMS.small_bend_scale])
        self._curvatures = rng.choice([-1, 1]) * curvatures  # k
        weights = [1, rng.uniform(*_PARAMS.bend_weight), rng.uniform(*_PARAMS.small_bend_weight)]
        phases = np.exp(2j * np.pi * rng.random(len(weights)))
        self._amplitudes = np.array(weights) / self._curvatures * phases  # a

    @property
    def people(self) -> People:
        distance = self._speed * self.t - self._distance_behind
        distance += self._surge_amplitude * np.sin(self._surge_rate * self.t + self._surge_phase)
        terms: Points = self._amplitudes * np.exp(1j * self._curvatures * distance[:, None])
        tangent = terms @ (1j * self._curvatures)  # dz/ds
        position = terms.sum(axis=1) + 1j * tangent * self._lateral_offset
        ids = [str(row + 1) for row in range(len(position))]
        return People.of(self.t, ids, as_xy(position), np.angle(tangent))

    def step(self, dt: float) -> People:
        """Advance by `dt` seconds."""
        self.t += dt
        return self.people
