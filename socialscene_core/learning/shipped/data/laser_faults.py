"""Errors of real lasers other than Gaussian noise, for training the leg detector."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats


@dataclass(frozen=True)
class _Parameters:
    max_range: float = 100.0  # m. Stands for a beam that hits nothing.
    edge_step: float = 0.1  # m. A larger step between neighboring beams is an edge.
    blur_probability: float = 0.5  # That a laser averages three neighboring beams on a surface.
    # One of each tuple's values is drawn for a laser, or a value between its two bounds.
    mixing_probabilities: tuple[float, ...] = (0, 0, 0.2, 0.6)  # Of a mixed pixel at an edge.
    max_mixing_step: float = 1.5  # m. At a larger edge, a mixed pixel has the nearer range.
    max_slopes: tuple[float, ...] = (np.inf, np.inf, 8.0, 3.0)  # tan of the angle of incidence.
    slope_factors: tuple[float, float] = (0.7, 1.3)  # Multiplies that limit, for each beam.
    sectors: int = 200  # Of the full circle. Each has a standard normal darkness.
    dark_thresholds: tuple[float, ...] = (np.inf, np.inf, 1.5, 0.8)  # A darker sector loses beams.
    dark_dropout: tuple[float, float] = (0.6, 1.0)  # The probability of losing each of them.


_PARAMS = _Parameters()


class LaserFaults:
    """The faults of one random laser: wide beams, mixed pixels, and surfaces that give no echo."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._blurred = rng.random() < _PARAMS.blur_probability
        self._mixing_probability = rng.choice(_PARAMS.mixing_probabilities)
        self._max_slope = rng.choice(_PARAMS.max_slopes)
        darkness = rng.normal(0, 1, _PARAMS.sectors)
        self._dark_sectors = darkness > rng.choice(_PARAMS.dark_thresholds)
        self._dark_dropout = rng.uniform(*_PARAMS.dark_dropout)

    def blur(self, ranges: Floats) -> Floats:
        """The ranges with surfaces smoothed, and some beams behind an edge moved towards it."""
        ranges = np.minimum(ranges, _PARAMS.max_range)
        steps = _steps_to_neighbors(ranges)
        if self._blurred:
            same_surface = np.abs(steps) < _PARAMS.edge_step
            ranges = ranges + (steps * same_surface).sum(axis=0) / 3

        step = steps.min(axis=0)
        behind_edge = step < -_PARAMS.edge_step
        mixed = behind_edge & (self._rng.random(len(ranges)) < self._mixing_probability)
        fraction = self._rng.random(len(ranges)) ** 0.5
        return ranges + mixed * step * np.where(step > -_PARAMS.max_mixing_step, fraction, 1)

    def lost_beams(self, ranges: Floats, angles: Floats) -> Bools:
        """The beams that hit a surface at a grazing angle, or that hit a dark surface."""
        beam_spacing = ranges * (angles[1] - angles[0])
        slope = np.abs(_steps_to_neighbors(ranges)).min(axis=0) / beam_spacing
        grazing = slope > self._max_slope * self._rng.uniform(*_PARAMS.slope_factors, len(ranges))
        sector = (angles / (2 * np.pi) * _PARAMS.sectors).astype(int) % _PARAMS.sectors
        absorbed = self._dark_sectors[sector] & (self._rng.random(len(ranges)) < self._dark_dropout)
        return grazing | absorbed


def _steps_to_neighbors(ranges: Floats) -> Floats:
    """(2, n): the range of the previous beam, and of the next, minus that of each beam."""
    return np.stack([np.roll(ranges, 1), np.roll(ranges, -1)]) - ranges
