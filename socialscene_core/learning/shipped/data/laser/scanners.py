"""Random lasers, from a cheap triangulating one to an industrial one, and what each gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.learning.shipped.data.laser.outlines import Outlines, cast_beams
from socialscene_core.scene import Scan
from socialscene_core.simulation.crowd.style import log_uniform

NO_PIECE = -1


@dataclass(frozen=True)
class _Parameters:
    """A laser draws one of each tuple's values, or a value between two "bounds"."""

    fields_of_view: tuple[float, ...] = (90, 180, 180, 240, 270, 360, 360)  # degrees
    angle_steps: tuple[float, ...] = (0.18, 0.25, 0.33, 0.35, 0.35, 0.5, 0.5, 0.5, 0.75, 1.0)  # °
    max_beams: int = 1100
    max_ranges: tuple[float, ...] = (3.5, 5.6, 8.0, 12.0, 12.0, 16.0, 30.0)  # m
    periods: tuple[float, ...] = (0.025, 0.067, 0.1, 0.1, 0.1, 0.125, 0.133, 0.18, 0.22)  # s
    ideal_probability: float = 0.15  # That it has only Gaussian noise, as in other simulators.
    beam_widths: tuple[float, ...] = (0, 0, 0.2, 0.4, 0.8, 1.4)  # degrees
    range_stddevs: tuple[float, ...] = (0, 0.002, 0.004, 0.007, 0.01, 0.01, 0.015, 0.025)  # m
    stddev_growths: tuple[float, ...] = (0, 0, 0.0005, 0.002)  # 1/m, times the squared range.
    resolutions: tuple[float, ...] = (0.001, 0.001, 0.001, 0.01)  # m, of the reported ranges.
    # m. Bounds of the distance at which an average surface that faces the laser is just seen.
    reach: tuple[float, float] = (4.0, 50.0)
    speckle: tuple[float, float] = (0.05, 0.5)  # Bounds of the stddev of a beam's log signal.
    weak_echo_biases: tuple[float, ...] = (0, 0, -0.03, 0.03, 0.06)  # m, for the weakest echo.
    smoothing_passes: tuple[int, ...] = (0, 0, 1, 2)  # Each averages three beams on a surface.
    edge_step: float = 0.1  # m. A larger step between neighboring beams is an edge.
    mixing_probabilities: tuple[float, ...] = (0, 0, 0.2, 0.6, 0.9)  # Of a mixed pixel at an edge.
    mixing_passes: tuple[int, ...] = (1, 1, 1, 3)  # With several, an edge has a tail of them.
    max_mixing_step: float = 1.5  # m. A larger edge gives no mixed pixel.
    shadow_beams: tuple[int, ...] = (0, 0, 0, 1, 2, 4)  # Lost behind an edge, at most.
    dropouts: tuple[float, ...] = (0, 0, 0, 0, 0, 0.01, 0.05, 0.15, 0.3)  # Beams lost at random.
    # A driver that sorts fewer measurements into more beams leaves this fraction of them empty.
    empty_bins: tuple[float, ...] = (0, 0, 0, 0, 0, 0.1, 0.25, 0.35)
    stray_returns: tuple[float, ...] = (0, 0, 0, 0.001, 0.005)  # Beams with a random range.


_PARAMS = _Parameters()


def draw(rng: np.random.Generator, values: Sequence[Any]) -> Any:
    """One of the values. It is much faster than `rng.choice`."""
    return values[int(rng.integers(len(values)))]


@dataclass
class Materials(NamedArrays):
    """A row for each piece. Its echo is `reflectivity` cos(incidence) ** `gloss` / range²."""

    reflectivity: Floats  # 1 is average.
    gloss: Floats  # 1 is matt. Polished metal is seen only where it faces the laser.
    transparent: Bools  # A beam that it does not return passes through, as with glass.
    flicker: Floats  # The standard deviation of the logarithm of its echo, from scan to scan.


class RandomLaser:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        nominal_step = draw(rng, _PARAMS.angle_steps) * rng.uniform(0.95, 1.05)
        full_circle_beams = round(360 / nominal_step)
        self._step = 2 * np.pi / full_circle_beams
        beams = full_circle_beams * draw(rng, _PARAMS.fields_of_view) // 360
        beams = min(beams, _PARAMS.max_beams)
        self.angles: Floats = (np.arange(beams) - beams / 2) * self._step
        self.range_max: float = draw(rng, _PARAMS.max_ranges)
        self.period: float = draw(rng, _PARAMS.periods)
        self._range_stddev = draw(rng, _PARAMS.range_stddevs)
        self._dropout = draw(rng, _PARAMS.dropouts)

        self.is_ideal = rng.random() < _PARAMS.ideal_probability
        self._beam_width = 0.0 if self.is_ideal else np.radians(draw(rng, _PARAMS.beam_widths))
        self._stddev_growth = draw(rng, _PARAMS.stddev_growths)
        self._resolution = draw(rng, _PARAMS.resolutions)
        self._reach = log_uniform(rng, *_PARAMS.reach)
        self._speckle = rng.uniform(*_PARAMS.speckle)
        self._weak_echo_bias = draw(rng, _PARAMS.weak_echo_biases)
        self._smoothing_passes = draw(rng, _PARAMS.smoothing_passes)
        self._mixing_probability = draw(rng, _PARAMS.mixing_probabilities)
        self._mixing_passes = draw(rng, _PARAMS.mixing_passes) if self._mixing_probability else 0
        self._shadow_beams = draw(rng, _PARAMS.shadow_beams)
        self._empty_bins = draw(rng, _PARAMS.empty_bins)
        self._stray_returns = draw(rng, _PARAMS.stray_returns)

    def scan(self, t: float, outlines: Outlines, materials: Materials) -> tuple[Scan, Ints]:
        """A scan of outlines in the laser's frame, and the piece that stopped each beam."""
        rng = self._rng
        beam_count = len(self.angles)
        jitter = 0.0 if self.is_ideal else rng.normal(0, 0.15 * self._step)
        beam, piece, distance, cos_incidence = cast_beams(
            outlines, self.angles + jitter, self._beam_width
        )
        strength = materials.reflectivity * np.exp(rng.normal(0, materials.flicker))
        echo = strength[piece] * cos_incidence ** materials.gloss[piece]
        echo *= (self._reach / (distance + 0.3)) ** 2
        if not self.is_ideal:
            distance[materials.transparent[piece] & (echo < 1)] = np.inf

        ranges = np.full(beam_count, 2 * self.range_max)
        np.minimum.at(ranges, beam, distance)
        nearest = (distance == ranges[beam]).nonzero()[0]
        pieces = np.full(beam_count, NO_PIECE)
        pieces[beam[nearest]] = piece[nearest]
        echoes = np.zeros(beam_count)
        echoes[beam[nearest]] = echo[nearest]

        noise = rng.normal(size=beam_count)
        if self.is_ideal:
            ranges += self._range_stddev * noise
        else:
            ranges = self._measure(ranges, echoes, noise)
        ranges[rng.random(beam_count) < self._dropout] = np.inf
        return Scan(t, "", self.angles[0], self._step, 0.05, self.range_max, ranges), pieces

    def _measure(self, distances: Floats, echoes: Floats, noise: Floats) -> Floats:
        """The ranges that a real laser reports for the true distances."""
        rng = self._rng
        count = len(distances)
        weakness = 1 / np.sqrt(np.maximum(echoes, 1))
        stddev = self._range_stddev * (0.7 + weakness) + self._stddev_growth * distances**2
        ranges = distances + stddev * noise + self._weak_echo_bias * weakness
        for _ in range(self._smoothing_passes):
            steps = _steps_to_neighbors(ranges)
            ranges += (steps * (np.abs(steps) < _PARAMS.edge_step)).sum(axis=0) / 3

        for _ in range(self._mixing_passes):
            step = _steps_to_neighbors(ranges).min(axis=0)
            mixed = ((step < -_PARAMS.edge_step) & (step > -_PARAMS.max_mixing_step)).nonzero()[0]
            mixed = mixed[rng.random(len(mixed)) < self._mixing_probability]
            ranges[mixed] += step[mixed] * rng.random(len(mixed)) ** (0.5 / self._mixing_passes)

        lost = echoes * np.exp(rng.normal(0, self._speckle, count)) < 1
        if self._shadow_beams:
            edges = (_steps_to_neighbors(ranges).min(axis=0) < -_PARAMS.edge_step).nonzero()[0]
            away = np.where(ranges[edges - 1] < ranges[edges] - _PARAMS.edge_step, 1, -1)
            widths = rng.integers(self._shadow_beams + 1, size=len(edges))
            for beams_away in range(self._shadow_beams):
                lost[(edges + away * beams_away)[widths > beams_away] % count] = True
        lost |= (np.arange(count) * self._empty_bins * rng.uniform(0.9, 1.1)) % 1 < self._empty_bins
        stray = rng.random(count) < self._stray_returns
        ranges[stray] *= rng.random(stray.sum())
        ranges[lost & ~stray] = np.inf
        return np.round(ranges / self._resolution) * self._resolution


def _steps_to_neighbors(ranges: Floats) -> Floats:
    """(2, n): the range of the previous beam, and of the next, minus that of each beam."""
    steps = np.zeros((2, len(ranges)))
    steps[1, :-1] = ranges[1:] - ranges[:-1]
    steps[0, 1:] = -steps[1, :-1]
    return steps
