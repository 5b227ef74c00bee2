"""A constant-velocity Kalman filter for many points at once.

Along each axis the state is (position, velocity), and

    F = [[1, dt], [0, 1]]    Q = q [[dt³/3, dt²/2], [dt²/2, dt]]    H = [1, 0]

where q is the spectral density of white acceleration. Noise is the same in every direction, so x
and y share one 2 by 2 covariance P, and the matrix products are written out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import EPSILON, Bools, Floats, length
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.common.timeline import MAX_GAP
from socialscene_core.scene import People


@dataclass
class KalmanState(NamedArrays):
    """A row for each point: its mean, and the three different entries of P."""

    position: Floats  # (n, 2), m
    velocity: Floats  # (n, 2), m/s
    position_variance: Floats  # m²
    covariance: Floats  # m²/s
    velocity_variance: Floats  # m²/s²


def initiate(
    xy: Floats, position_variance: Floats | float, velocity_variance: float
) -> KalmanState:
    """The states of (n, 2) points that have been measured once."""
    count = len(xy)
    return KalmanState(
        position=xy.copy(),
        velocity=np.zeros((count, 2)),
        position_variance=np.full(count, position_variance),
        covariance=np.zeros(count),
        velocity_variance=np.full(count, velocity_variance),
    )


def predict(state: KalmanState, dt: Floats | float, process_noise: Floats | float) -> KalmanState:
    """x = F x and P = F P Fᵀ + Q, where q is `process_noise` in m²/s³."""
    added_variance = process_noise * dt
    position_growth = 2 * state.covariance + dt * (state.velocity_variance + added_variance / 3)
    return KalmanState(
        position=state.position + (state.velocity.T * dt).T,
        velocity=state.velocity.copy(),
        position_variance=state.position_variance + dt * position_growth,
        covariance=state.covariance + dt * (state.velocity_variance + added_variance / 2),
        velocity_variance=state.velocity_variance + added_variance,
    )


def update(state: KalmanState, xy: Floats, measurement_variance: Floats | float) -> KalmanState:
    """K = P Hᵀ / (H P Hᵀ + R), x = x + K (z - H x) and P = (I - K H) P, for positions z = `xy`."""
    innovation = xy - state.position
    innovation_variance = state.position_variance + measurement_variance
    position_gain = state.position_variance / innovation_variance
    velocity_gain = state.covariance / innovation_variance
    return KalmanState(
        position=state.position + position_gain[:, None] * innovation,
        velocity=state.velocity + velocity_gain[:, None] * innovation,
        position_variance=state.position_variance - position_gain * state.position_variance,
        covariance=state.covariance - velocity_gain * state.position_variance,
        velocity_variance=state.velocity_variance - velocity_gain * state.covariance,
    )


class JumpGate(NamedTuple):
    """A position over `distance` + `speed` dt from its prediction is taken to be someone else's."""

    distance: float  # m
    speed: float  # m/s


class FilterStep(NamedTuple):
    """The result of one frame, with a row for each person."""

    state: KalmanState
    innovation: Floats  # m, from the predicted to the measured position. 0 for a new filter.
    is_new: Bools  # The filter started in this frame.


class VelocityEstimator:
    """Filters each person's positions, since a publisher may leave velocities zero.

    A person's filter starts again after they were hidden for over `max_age` seconds, and when
    their position is outside the `jump_gate`.
    """

    def __init__(
        self,
        process_noise: float,
        position_stddev: float,
        initial_velocity_variance: float = 4.0,
        max_age: float = 2.0,
        jump_gate: JumpGate | None = None,
    ) -> None:
        self._process_noise = process_noise
        self._position_variance = position_stddev**2
        self._initial_velocity_variance = initial_velocity_variance
        self._jump_gate = jump_gate
        self._state = PersonState(self._new_rows, max_age)

    def reset(self) -> None:
        self._state.reset()

    def update(self, people: People) -> KalmanState:
        """A row for each of `people`. Call `reset` first where the stream restarts."""
        return self.step(people, people.t).state

    def step(self, people: People, t: float) -> FilterStep:
        """Like `update`, at the time `t` on the caller's own clock, and with more results."""
        unseen_for = self._state.begin_frame(people.ids, t)
        dt = np.minimum(unseen_for, MAX_GAP)
        predicted = predict(self._state.rows, dt, self._process_noise)
        innovation = length(people.xy - predicted.position)
        state = update(predicted, people.xy, self._position_variance)

        is_new = unseen_for > MAX_GAP + EPSILON  # The margin is for rounding in `t`.
        if self._jump_gate:
            is_new |= innovation > self._jump_gate.distance + self._jump_gate.speed * dt
        if is_new.any():
            state[is_new] = self._initiate(people.xy[is_new])
            innovation[is_new] = 0.0
        self._state.rows = state
        return FilterStep(state, innovation, is_new)

    def _new_rows(self, count: int) -> KalmanState:
        return self._initiate(np.zeros((count, 2)))

    def _initiate(self, xy: Floats) -> KalmanState:
        return initiate(xy, self._position_variance, self._initial_velocity_variance)
