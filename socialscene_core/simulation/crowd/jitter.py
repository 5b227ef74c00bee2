"""The small random movements that people make about their goal poses."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Points, as_points
from socialscene_core.simulation.crowd.formations import sample_heavy_tailed
from socialscene_core.simulation.crowd.style import Style


@dataclass(frozen=True)
class _Parameters:
    amplitude_sigma: float = 0.35  # Log-normal sigma of the amplitude between people.
    yaw_degrees_of_freedom: int = 4  # Of the Student's t distribution of yaw offsets.
    turn_interval: float = 5.0  # s, the mean between new yaw offsets.
    shift_interval: float = 7.0  # s, the mean between new position offsets.
    drift_time_constant: float = 2.5  # s, with which a walker follows their position offset.
    velocity_scale: float = 0.06  # Varies a walker's speed by this fraction, and heading in rad.


_PARAMS = _Parameters()


class Jitter:
    """Random offsets for each person, which are sampled again at random times."""

    def __init__(self, style: Style, rng: np.random.Generator) -> None:
        self._style = style
        self._rng = rng
        self._amplitude = rng.lognormal(0, _PARAMS.amplitude_sigma, style.people)
        self.yaw_offset = self._sample_yaw_offsets()  # rad
        # Both have unit scale. `_shift` jumps, and `_drift` follows it through a low-pass filter.
        self._shift = self._sample_shifts()
        self._drift = self._shift.copy()

    def advance(self, dt: float) -> None:
        turns = self._rng.random(self._style.people) < dt / _PARAMS.turn_interval
        shifts = self._rng.random(self._style.people) < dt / _PARAMS.shift_interval
        if turns.any():
            self.yaw_offset[turns] = self._sample_yaw_offsets()[turns]
        if shifts.any():
            self._shift[shifts] = self._sample_shifts()[shifts]
        self._drift += (self._shift - self._drift) * dt / _PARAMS.drift_time_constant

    def position_offset(self, stands: Bools) -> Points:
        """Each person's offset from their goal, in m."""
        standing = self._style.standing_jitter * self._shift
        walking = self._style.walking_jitter * self._drift
        offset: Points = np.where(stands, standing, walking)
        return offset * self._amplitude

    def velocity_factor(self, walks: Bools) -> Points:
        """Complex factors near 1, which vary the speed and the heading of those who walk."""
        return np.exp(_PARAMS.velocity_scale * self._drift * walks)

    def _sample_yaw_offsets(self) -> Floats:
        samples = self._rng.standard_t(_PARAMS.yaw_degrees_of_freedom, self._style.people)
        return self._style.yaw_jitter * self._amplitude * samples

    def _sample_shifts(self) -> Points:
        return as_points(sample_heavy_tailed(self._rng, (self._style.people, 2)))
