"""Estimates which way tracked people face, from measurements that may confuse front and back.

Two legs give the axis of a body, but not which end of it is the front. The belief about a yaw is
therefore a mixture of two Gaussians, with the same variance P and half a turn apart:

    p(yaw) = (1 - q) N(θ, P) + q N(θ + π, P)

The filter stores θ, P and the front confidence c = 1 - 2q, which runs from 0 (both ends are equally
likely) to 1. A message has one number for both kinds of error, the root mean square error of θ:

    yaw_stddev² = P + π² q = P + (π² / 2) (1 - c)
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, length, unit, wrap
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.neighbors import pairs_within


@dataclass(frozen=True)
class _Parameters:
    initial_variance: float = 10.0  # rad². So large that the first measurement sets the axis.
    process_noise: float = 0.02  # rad²/s. Growth of the axis's variance.
    front_time_constant: float = 200.0  # s. The front confidence falls by a factor e in this time.
    max_axis_stddev: float = 0.4  # rad, that of a stance. The rest of a stddev is about the front.
    max_front_confidence: float = 0.9999  # Below 1, so that opposite measurements never give 0/0.
    front_confidence_after_stop: float = 0.88  # Upper limit, as people may turn round as they stop.
    max_axis_jump: float = 0.8  # rad. After a larger innovation, either end may be the front.
    axis_jump_exponent: int = 6  # How sharply the front confidence falls at `max_axis_jump`.


@dataclass(frozen=True)
class _NeighborParameters:
    o_space_distance: float = 0.7  # m, from a person to the center of the space that they share.
    o_space_stddev: float = 0.4  # m, between two people's estimates of the same center.
    max_distance: float = 3.0  # standard deviations. Centers further apart give no support.
    base_support: float = 0.03  # The support for a front that faces nobody.
    gain: float = 1.5  # Multiplies the log ratio of the supports for the two ends.
    iterations: int = 3
    max_front_confidence: float = 0.95  # The most that neighbors alone can give.
    max_people: int = 500  # Neighbors are not used in a larger crowd, to bound the time.


_PARAMS = _Parameters()
_NEIGHBORS = _NeighborParameters()

_UNKNOWN_FRONT_VARIANCE = np.pi**2 / 2  # rad². π² q, for q = 1/2.

# rad. The yaw_stddev of a measurement that gives the axis and says nothing about the front.
AXIS_ONLY_STDDEV = float(np.sqrt(_PARAMS.max_axis_stddev**2 + _UNKNOWN_FRONT_VARIANCE))
MAX_YAW_STDDEV = 1.4  # rad. A yaw with a larger standard deviation counts as unknown.


@dataclass
class OrientationState(NamedArrays):
    """A row for each track."""

    yaw: Floats  # θ, rad. The more likely end of the body's axis.
    axis_variance: Floats  # P, rad²
    front_confidence: Floats  # c, from 0 to 1


def initiate(count: int) -> OrientationState:
    """The states of people whose yaw is unknown."""
    return OrientationState(
        yaw=np.zeros(count),
        axis_variance=np.full(count, _PARAMS.initial_variance),
        front_confidence=np.zeros(count),
    )


def predict(state: OrientationState, dt: float) -> None:
    """In place: the axis is a random walk, and the front confidence decays."""
    state.axis_variance += _PARAMS.process_noise * dt
    state.front_confidence *= np.exp(-dt / _PARAMS.front_time_constant)


def update(state: OrientationState, yaw: Floats, yaw_stddev: Floats) -> OrientationState:
    """The states after one measurement z = `yaw` each.

    `yaw_stddev` is first split, by the module's equation, into the variance R of the measured axis
    and a front confidence c_z. The axis then gets a scalar Kalman update, modulo π:

        e = wrap(2 (z - θ)) / 2     the innovation, from -π/2 to π/2
        P' = P + e²                 the person may really have turned by e
        θ = θ + e P' / (P' + R)
        P = min(P', R)

    The usual P' R / (P' + R) needs independent errors, but a sensor repeats its errors from frame
    to frame. The minimum, which is covariance intersection in one dimension, holds for any
    correlation.

    The front is a binary hypothesis. c_z counts as negative if z points to the back, and is fused
    with c. If the result is negative, the other end is more likely, and θ turns by π.
    """
    measurement_variance = np.minimum(yaw_stddev, _PARAMS.max_axis_stddev) ** 2
    measured_confidence = 1 - (yaw_stddev**2 - measurement_variance) / _UNKNOWN_FRONT_VARIANCE
    measured_confidence = np.maximum(measured_confidence, 0.0)
    measured_confidence = np.minimum(measured_confidence, _PARAMS.max_front_confidence)

    difference = yaw - state.yaw
    innovation = wrap(2 * difference) / 2
    prior_variance = state.axis_variance + innovation**2
    axis = state.yaw + innovation * prior_variance / (prior_variance + measurement_variance)

    same_front = np.exp(-((innovation / _PARAMS.max_axis_jump) ** _PARAMS.axis_jump_exponent))
    confidence = _fuse_front_confidences(
        state.front_confidence * same_front, np.copysign(measured_confidence, np.cos(difference))
    )
    return OrientationState(
        yaw=wrap(axis + np.pi * (confidence < 0)),
        axis_variance=np.minimum(prior_variance, measurement_variance),
        front_confidence=np.abs(confidence),
    )


def limit_front_confidence(state: OrientationState, stopped: Bools) -> None:
    """In place: allow that these people turned round as they stopped, which legs do not show."""
    confidence = state.front_confidence
    np.minimum(confidence, _PARAMS.front_confidence_after_stop, out=confidence, where=stopped)


def estimate(state: OrientationState, xy: Floats) -> tuple[Floats, Floats]:
    """The `yaw` and `yaw_stddev` of people at (n, 2) positions, as `People` has them."""
    yaw = state.yaw
    confidence = state.front_confidence
    if 1 < len(xy) <= _NEIGHBORS.max_people:
        axis_known = state.axis_variance < MAX_YAW_STDDEV**2
        ambiguous = axis_known & (confidence < _NEIGHBORS.max_front_confidence)
        if ambiguous.any():
            resolved = _resolve_front_from_neighbors(state, xy, axis_known)
            confidence = np.where(ambiguous, resolved, confidence)
            yaw = wrap(yaw + np.pi * (confidence < 0))
    stddev = np.sqrt(state.axis_variance + _UNKNOWN_FRONT_VARIANCE * (1 - np.abs(confidence)))
    known = stddev < MAX_YAW_STDDEV
    return np.where(known, yaw, np.nan), np.where(known, stddev, np.inf)


def _resolve_front_from_neighbors(state: OrientationState, xy: Floats, axis_known: Bools) -> Floats:
    """Signed front confidences, given that people who stand together face a shared o-space.

    Each end of a person's axis proposes an o-space center. It is supported by the nearby centers
    of other people, each weighted by the probability that it is at that person's front:

        support = base_support + Σ probability exp(-distance² / (2 o_space_stddev²))

    The ratio of the supports for the two ends is a measurement of the front. The probabilities
    depend on each other, so this is iterated.
    """
    count = len(xy)
    offset = unit(state.yaw) * (_NEIGHBORS.o_space_distance * axis_known)[:, None]
    centers = np.concatenate([xy + offset, xy - offset])  # All fronts, then all backs.
    first, second = pairs_within(centers, _NEIGHBORS.max_distance * _NEIGHBORS.o_space_stddev)
    distance = length(centers[first] - centers[second])
    different_people = second - first != count
    overlap = np.exp(-0.5 * (distance / _NEIGHBORS.o_space_stddev) ** 2) * different_people

    # Each pair gives support in both directions.
    receivers = np.concatenate([first, second])
    senders = np.concatenate([second, first])
    overlap = np.concatenate([overlap, overlap])

    confidence = state.front_confidence
    for _ in range(_NEIGHBORS.iterations):
        probability = (1 + np.concatenate([confidence, -confidence])) / 2
        support = np.bincount(receivers, overlap * probability[senders], len(centers))
        log_support = np.log(_NEIGHBORS.base_support + support)
        log_ratio = log_support[:count] - log_support[count:]
        measured = _NEIGHBORS.max_front_confidence * np.tanh(_NEIGHBORS.gain * log_ratio)
        confidence = _fuse_front_confidences(state.front_confidence, measured)
    return confidence


def _fuse_front_confidences(first: Floats, second: Floats) -> Floats:
    """Bayes' rule for two signed front confidences. A negative one favors the back.

    The odds of the front are (1 + c) / (1 - c). Multiplying two odds gives

        c = (c₁ + c₂) / (1 + c₁ c₂)

    The two may be correlated, so |c| is limited to the larger of them: confidences that disagree
    cancel, and confidences that agree do not add up.
    """
    fused = (first + second) / (1 + first * second)
    limit = np.maximum(np.abs(first), np.abs(second))
    return np.copysign(np.minimum(np.abs(fused), limit), fused)
