"""The probability that two players who came close made a touch that changes their roles."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, as_points
from socialscene_core.common.sigmoid import sigmoid
from socialscene_core.play.players import PlayerStates


class _TouchModel(NamedTuple):
    """Games differ in the distance of a touch, and in how often coming that close is a tag."""

    reach: float  # m
    probability: float  # Of a tag, when the players come within reach.
    prior: float  # The probability of this model before the game has been observed.


@dataclass(frozen=True)
class _Parameters:
    models: tuple[_TouchModel, ...] = (
        _TouchModel(reach=0.5, probability=0.95, prior=0.10),
        _TouchModel(reach=0.7, probability=0.97, prior=0.40),
        _TouchModel(reach=0.9, probability=0.95, prior=0.10),
        _TouchModel(reach=1.2, probability=0.90, prior=0.03),
        _TouchModel(reach=0.6, probability=0.50, prior=0.12),
        _TouchModel(reach=0.9, probability=0.50, prior=0.10),
        _TouchModel(reach=0.6, probability=0.02, prior=0.15),
    )
    gate: float = 1.6  # m. Players who stay further apart do not touch in any model.
    closing_speed: float = 3.0  # m/s at which players may have met and parted between two frames.
    max_gate_dt: float = 0.5  # s. A longer time between frames does not widen the gate further.
    min_edge_width: float = 0.02  # m. The width of the edge of the reach, with perfect tracking.
    noise_gain: float = 0.8  # m of edge width for each m of position noise.
    hidden_drift: float = 0.5  # m of edge width for each second that a player is hidden.
    retry_rate: float = 7.0  # 1/s. Further attempts to tag while the players stay within reach.


_PARAMS = _Parameters()

TOUCH_MODEL_PRIOR = np.array([model.prior for model in _PARAMS.models])
_REACH = np.array([model.reach for model in _PARAMS.models])
_PROBABILITY_WITHIN_REACH = np.array([model.probability for model in _PARAMS.models])
_SQUARED_LENGTH_EPSILON = 1e-12  # m². Avoids a division by zero for players who did not move.


def may_have_touched(distance: Floats, dt: float) -> Bools:
    """Whether players who are now `distance` apart can have touched in the last `dt` seconds."""
    return distance < _PARAMS.gate + _PARAMS.closing_speed * min(dt, _PARAMS.max_gate_dt)


def touch_probabilities(players: PlayerStates, actors: Ints, targets: Ints) -> Floats:
    """The (pair, touch model) probabilities of a touch between the previous frame and this one.

    Coming within a distance d is a tag with p = probability * sigmoid((reach - d) / edge_width).
    An approach is one attempt however many frames it takes, so a frame adds only the part that
    is new. With p0 at the previous frame's distance, and p1 at the smallest distance since,

        P(touch) = 1 - (1 - p1) / (1 - p0) * exp(-retry_rate * p1² * dt)
    """
    previous_distance, min_distance = _approach_distances(players, actors, targets)
    unseen_for = players.unseen_for[actors] + players.unseen_for[targets]
    edge_width = (
        _PARAMS.min_edge_width
        + _PARAMS.noise_gain * players.position_stddev
        + _PARAMS.hidden_drift * unseen_for[:, None]
    )
    p0 = _PROBABILITY_WITHIN_REACH * sigmoid((_REACH - previous_distance[:, None]) / edge_width)
    p1 = _PROBABILITY_WITHIN_REACH * sigmoid((_REACH - min_distance[:, None]) / edge_width)
    return 1 - (1 - p1) / (1 - p0) * np.exp(p1 * p1 * (-_PARAMS.retry_rate * players.dt))


def _approach_distances(
    players: PlayerStates, actors: Ints, targets: Ints
) -> tuple[Floats, Floats]:
    """Each pair's distance in the previous frame, and the smallest since, for straight motion."""
    previous = as_points(players.previous_xy)
    current = as_points(players.xy)
    offset = previous[actors] - previous[targets]
    step = current[actors] - current[targets] - offset
    fraction = -(offset * step.conj()).real / (abs(step) ** 2 + _SQUARED_LENGTH_EPSILON)
    fraction = np.minimum(np.maximum(fraction, 0), 1)
    return np.abs(offset), np.abs(offset + fraction * step)
