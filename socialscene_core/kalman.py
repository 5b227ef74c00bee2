"""A constant-velocity Kalman filter over many points at once, and velocities from positions.

A state is a row of (x, y, vx, vy, pp, pv, vv). Noise is the same along every direction, so both
axes share one covariance of position and velocity, [[pp, pv], [pv, vv]].
"""

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.common.timeline import MAX_GAP
from socialscene_core.roster import Roster
from socialscene_core.scene import People

POSITION, VELOCITY = slice(0, 2), slice(2, 4)
PP, PV, VV = 4, 5, 6
STATE_SIZE = 7


def start(xy: Floats, variance: Floats | float, speed_variance: float) -> Floats:
    """States of points seen once."""
    states = np.zeros((len(xy), STATE_SIZE))
    states[:, POSITION], states[:, PP], states[:, VV] = xy, variance, speed_variance
    return states


def predict(states: Floats, dt: Floats | float, agility: Floats | float) -> Floats:
    """States `dt` later, under white acceleration of spectral density `agility` (m²/s³)."""
    ahead = states.copy()
    pv, vv, gained = states[:, PV], states[:, VV], agility * dt
    ahead[:, POSITION] += (states[:, VELOCITY].T * dt).T
    ahead[:, PP] += dt * (2 * pv + dt * (vv + gained / 3))
    ahead[:, PV] += dt * (vv + gained / 2)
    ahead[:, VV] += gained
    return ahead


def correct(states: Floats, xy: Floats, variance: Floats | float) -> Floats:
    """States after measuring their positions as `xy`."""
    after = states.copy()
    gain = states[:, PP:VV] / (states[:, PP] + variance)[:, None]
    surprise = xy - states[:, POSITION]
    after[:, POSITION] += gain[:, :1] * surprise
    after[:, VELOCITY] += gain[:, 1:] * surprise
    after[:, PP:VV] -= gain * states[:, PP:PV]
    after[:, VV] -= gain[:, 1] * states[:, PV]
    return after


class Motion:
    """Each person's state, from positions alone, since a publisher may leave velocities zero."""

    def __init__(self, agility: float, position_stddev: float, patience: float = 2.0) -> None:
        self._agility, self._variance = agility, position_stddev**2
        self._roster = Roster(patience)
        self.reset()

    def reset(self) -> None:
        self._roster.reset()
        self._states = np.zeros((0, STATE_SIZE))

    def update(self, people: People) -> Floats:
        """The (n, 7) states of `people`. Call `reset` first where the stream starts afresh."""
        slots, absent = self._roster.update(people.ids, people.t)
        self._states = self._roster.fitted(self._states)
        states = predict(self._states[slots], np.minimum(absent, MAX_GAP), self._agility)
        states = correct(states, people.xy, self._variance)
        new = absent > MAX_GAP
        if new.any():
            states[new] = start(people.xy[new], self._variance, speed_variance=4.0)
        self._states[slots] = states
        return states
