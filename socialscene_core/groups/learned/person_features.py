"""The learned detector's features of each person: their motion, their facing and their history."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.facing import expected_facing_vectors
from socialscene_core.common.geometry import Bools, Floats, Ints, Points, as_points
from socialscene_core.common.kalman import JumpGate, VelocityEstimator
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.groups.learned.history import MAX_AGE, RunningMean, saturate
from socialscene_core.scene import People


@dataclass(frozen=True)
class _Parameters:
    process_noise: float = 0.25  # m²/s³
    position_stddev: float = 0.08  # m
    initial_velocity_variance: float = 1.5  # m²/s²
    jump_distance: float = 1.0  # m. An id that jumps by over this + jump_speed dt is someone else.
    jump_speed: float = 3.0  # m/s
    position_time_constant: float = 20.0  # s, of the usual position.
    usual_facing_time_constant: float = 12.0  # s
    facing_time_constant: float = 0.3  # s
    velocity_time_constant: float = 2.0  # s, of the recent velocity.
    jitter_time_constant: float = 30.0  # s
    decay_displacement: float = 0.45  # m. At this displacement, `decay_rate` is 1/s.
    decay_exponent: int = 4  # It is high, so that swaying on the spot causes almost no decay.
    max_displacement: float = 1.0  # m
    max_innovation: float = 1.5  # m. A larger one counts as this in the position's jitter.


_PARAMS = _Parameters()


class PersonFeatures(NamedTuple):
    """(people,) arrays. A facing is a vector that is shorter when less certain; 0 is unknown."""

    track_id: Ints  # Never reused. It changes when a person's history starts again.
    position: Points  # m, filtered.
    velocity: Points  # m/s
    recent_velocity: Points  # m/s
    facing: Points  # Lightly smoothed.
    usual_facing: Points  # The mean since they came to where they stand.
    facing_certainty: Floats  # 0 to 1, from the stated yaw_stddev.
    displacement: Floats  # m, from their usual position.
    decay_rate: Floats  # 1/s. How fast the displacement makes their history out of date.
    dwell_time: Floats  # 0 to 1. How long they have stood there.
    track_age: Floats  # 0 to 1. How long they have been tracked.
    position_jitter: Floats  # √m. The root of the Kalman filter's mean innovation.
    facing_jitter: Floats  # The root of the mean distance between measured and usual facing.


@dataclass
class _PersonHistory(NamedArrays):
    """A row for each person."""

    track_id: Ints
    usual_position: RunningMean
    usual_facing: RunningMean
    facing: RunningMean
    velocity: RunningMean
    innovation: RunningMean
    facing_error: RunningMean

    @classmethod
    def zeros(cls, count: int) -> "_PersonHistory":
        return cls(
            track_id=np.zeros(count, np.intp),
            usual_position=RunningMean.zeros(count, dtype=complex),
            usual_facing=RunningMean.zeros(count, dtype=complex),
            facing=RunningMean.zeros(count, dtype=complex),
            velocity=RunningMean.zeros(count, dtype=complex),
            innovation=RunningMean.zeros(count),
            facing_error=RunningMean.zeros(count),
        )


class PersonFeatureExtractor:
    """Follows the people of one stream. Its clock is the sum of the frame intervals."""

    def __init__(self) -> None:
        self._filter = VelocityEstimator(
            _PARAMS.process_noise,
            _PARAMS.position_stddev,
            _PARAMS.initial_velocity_variance,
            MAX_AGE,
            JumpGate(_PARAMS.jump_distance, _PARAMS.jump_speed),
        )
        self._history = PersonState(_PersonHistory.zeros, MAX_AGE)
        self._next_track_id = 0
        self._t = 0.0

    def update(self, people: People, dt: float) -> PersonFeatures:
        """The features of a frame that comes `dt` seconds after the previous one."""
        self._t += dt
        state, innovation, is_new = self._filter.step(people, self._t)
        history = self._history_of(people, is_new)
        position = as_points(state.position)
        velocity = as_points(state.velocity)
        measured_facing, facing_certainty = expected_facing_vectors(people)

        # The usual position and facing also decay as the person moves away from that position.
        displacement = np.abs(position - history.usual_position.mean)
        displacement = np.minimum(displacement, _PARAMS.max_displacement)
        displacement[is_new] = 0.0
        decay_rate = (displacement / _PARAMS.decay_displacement) ** _PARAMS.decay_exponent
        history.usual_position.update(position, dt, 1 / _PARAMS.position_time_constant + decay_rate)
        usual_facing = history.usual_facing.update(
            measured_facing, dt, 1 / _PARAMS.usual_facing_time_constant + decay_rate
        )

        jitter_rate = 1 / _PARAMS.jitter_time_constant
        history.innovation.update(np.minimum(innovation, _PARAMS.max_innovation), dt, jitter_rate)
        history.facing_error.update(np.abs(measured_facing - usual_facing), dt, jitter_rate)
        history.velocity.update(velocity, dt, 1 / _PARAMS.velocity_time_constant)
        history.facing.update(measured_facing, dt, 1 / _PARAMS.facing_time_constant)
        return PersonFeatures(
            track_id=history.track_id,
            position=position,
            velocity=velocity,
            recent_velocity=history.velocity.mean,
            facing=history.facing.mean,
            usual_facing=usual_facing,
            facing_certainty=facing_certainty,
            displacement=displacement,
            decay_rate=decay_rate,
            dwell_time=saturate(history.usual_position.weight),
            track_age=saturate(history.innovation.weight),
            position_jitter=np.sqrt(history.innovation.mean),
            facing_jitter=np.sqrt(history.facing_error.mean),
        )

    def _history_of(self, people: People, is_new: Bools) -> _PersonHistory:
        """A row for each of `people`. Someone whose Kalman filter is new gets an empty one."""
        self._history.begin_frame(people.ids, self._t)
        new_count = int(np.count_nonzero(is_new))
        if new_count:
            new_rows = _PersonHistory.zeros(new_count)
            new_rows.track_id = self._next_track_id + np.arange(new_count)
            self._next_track_id += new_count
            # Copy first, since the features of earlier frames share the old arrays.
            self._history.rows = self._history.rows[np.arange(len(people))]
            self._history.rows[is_new] = new_rows
        return self._history.rows
