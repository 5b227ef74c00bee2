"""What the learned detector knows of each person: their motion, their facing and their past."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core import kalman
from socialscene_core.common.geometry import Floats, Points, as_points, length
from socialscene_core.groups.learned.running_means import PATIENCE, RunningMeans
from socialscene_core.roster import Roster
from socialscene_core.scene import People

_AGILITY = 0.25  # m²/s³
_POSITION_VARIANCE, _SPEED_VARIANCE = 0.08**2, 1.5
_JUMP, _TOP_SPEED = 1.0, 3.0  # Farther off course than these allow (m, m/s) is someone else.
_STEP_AWAY = 0.45  # Metres from where someone stood at which that past fades in a second.

# Forgetting rates (1/s). Each x and y: place and facing on this spot, facing now, recent velocity.
_RATES = 1 / np.repeat([20.0, 12.0, 0.3, 2.0], 2)[:, None]
_ON_THIS_SPOT = np.repeat([1.0, 1.0, 0.0, 0.0], 2)[:, None]
_NOISE_RATES = np.full((2, 1), 1 / 30)


class PersonFeatures(NamedTuple):
    """Everyone in a frame. A facing is a vector, shorter when it is less sure; 0 is unknown."""

    serial: NDArray[np.int64]
    at: Points
    velocity: Points
    recent_velocity: Points
    facing: Points
    usual_facing: Points
    unrest: Floats  # The rate (1/s) at which moving is making their past irrelevant.
    trust: Floats  # In their facing, from 0 to 1.
    traits: list[Floats]  # How far they have just moved; how long on this spot; how long known.
    noise: Floats  # (2, people): how much their position and their facing jitter.


class PersonFeatureExtractor:
    """Follows people through a stream. `memory` has a column for each of the last frame's."""

    def __init__(self) -> None:
        self.memory = RunningMeans()
        self._roster = Roster(PATIENCE)
        self._states = np.zeros((0, kalman.STATE_SIZE))
        self._serials: NDArray[np.int64] = np.zeros(0, np.int64)
        self._issued, self._t = 0, 0.0

    def update(self, people: People, dt: float) -> PersonFeatures:
        serial, states, surprise = self._track(people, dt)
        self.memory.turn_to(serial, dt)
        at, velocity = as_points(states), as_points(states[:, kalman.VELOCITY])
        trust = np.exp(-0.5 * np.minimum(people.yaw_stddev, 10.0) ** 2)
        seen = trust * np.exp(1j * np.where(people.facing_known, people.yaw, 0.0))
        spot = self.memory.rows("habits", 2 * len(_RATES))
        away = np.minimum(np.abs(at - spot[0] - 1j * spot[1]), 1.0) * (spot[-1] > 0)
        unrest = (away / _STEP_AWAY) ** 4
        values = np.array([*states.T[:2], *(seen.real, seen.imag) * 2, *states.T[2:4]])
        means, weights = self.memory.mean("habits", values, _RATES + _ON_THIS_SPOT * unrest)
        _, usual, facing, recent = means[::2] + 1j * means[1::2]
        errors = np.array([np.minimum(surprise, 1.5), np.abs(seen - usual)])
        noise, age = self.memory.mean("noise", errors, _NOISE_RATES)
        traits = [away, saturating(weights[0]), saturating(age[0])]
        return PersonFeatures(
            serial, at, velocity, recent, facing, usual, unrest, trust, traits, np.sqrt(noise)
        )

    def _track(self, people: People, dt: float) -> tuple[NDArray[np.int64], Floats, Floats]:
        """Serial numbers that are never reused, Kalman states, and how far off course each was."""
        self._t += dt
        slots, absent = self._roster.update(people.ids, self._t)
        self._states = self._roster.fitted(self._states)
        self._serials = self._roster.fitted(self._serials)
        gap = np.minimum(absent, PATIENCE + dt)
        states = kalman.predict(self._states[slots], gap, _AGILITY)
        surprise = length(people.xy - states[:, kalman.POSITION])
        states = kalman.correct(states, people.xy, _POSITION_VARIANCE)
        new = (absent > gap) | (surprise > _JUMP + _TOP_SPEED * gap)
        if count := int(np.count_nonzero(new)):
            states[new] = kalman.start(people.xy[new], _POSITION_VARIANCE, _SPEED_VARIANCE)
            self._serials[slots[new]] = self._issued + np.arange(count)
            self._issued += count
            surprise[new] = 0.0
        self._states[slots] = states
        return self._serials[slots], states, surprise


def saturating(seconds: Floats) -> Floats:
    """Seconds of evidence on a scale of 0 to 1, so that hours are nothing new to a network."""
    return seconds / (seconds + 2.0)
