"""Which way tracked people face, from evidence that often cannot tell front from back.

A belief is a row of (yaw, variance, sureness). The variance is that of the body's axis. Sureness
runs from 0, where the person is as likely to face the opposite way, to 1. One standard deviation
stands for both on a message: stddev² = variance + π² (1 - sureness) / 2.
"""

import numpy as np

from socialscene_core.geometry import Floats, length, pairs_within, unit, wrap

YAW, VARIANCE, SURENESS = range(3)
UNKNOWN = (0.0, 10.0, 0.0)

AXIS_STDDEV = 0.4  # of a stance; doubt beyond this is read as doubt between front and back
_REVERSAL_VARIANCE = np.pi**2 / 2
EITHER_WAY_STDDEV = float(np.sqrt(AXIS_STDDEV**2 + _REVERSAL_VARIANCE))

_MOST_SURE = 0.9999
_DRIFT = 0.02  # rad²/s, of someone whose facing nothing shows
_TURNING = 1.0  # rad²/s, that a new observation may reveal
_REVERSAL_TIME = 200.0  # s


def age(beliefs: Floats, elapsed: float) -> None:
    """Let beliefs grow uncertain, in place."""
    beliefs[:, VARIANCE] += _DRIFT * elapsed
    beliefs[:, SURENESS] *= np.exp(-elapsed / _REVERSAL_TIME)


def observe(beliefs: Floats, yaw: Floats, stddev: Floats) -> Floats:
    """Beliefs after one observation each.

    A sensor repeats its mistakes, so the result is never surer than the better of the two.
    """
    before, variance, sureness = beliefs.T
    total = stddev**2
    noise = np.minimum(total, AXIS_STDDEV**2)
    told = np.minimum(np.maximum(1 - (total - noise) / _REVERSAL_VARIANCE, 0.0), _MOST_SURE)
    turn = wrap(2 * (yaw - before)) / 2
    doubt = variance + turn**2 * _TURNING
    sureness = agreed(sureness, np.copysign(told, np.cos(yaw - before)))
    after = np.empty_like(beliefs)
    after[:, YAW] = wrap(before + turn * doubt / (doubt + noise) + np.pi * (sureness < 0))
    after[:, VARIANCE] = np.minimum(doubt, noise)
    after[:, SURENESS] = np.abs(sureness)
    return after


def agreed(first: Floats, second: Floats) -> Floats:
    """Two signed surenesses as one: opposed ones cancel by Bayes' rule, like ones do not add."""
    both = (first + second) / (1 + first * second)
    return np.copysign(np.minimum(np.abs(both), np.maximum(np.abs(first), np.abs(second))), both)


def stddev(beliefs: Floats) -> Floats:
    return np.sqrt(beliefs[:, VARIANCE] + _REVERSAL_VARIANCE * (1 - beliefs[:, SURENESS]))


def with_company(beliefs: Floats, xy: Floats) -> Floats:
    """Beliefs in which front and back are also judged by where the others stand.

    People face a space that they share. Each of a person's two possible fronts is scored by how
    near it lies to the possible fronts of the others.
    """
    ahead = unit(beliefs[:, YAW]) * _FRONT
    fronts = np.concatenate([xy + ahead, xy - ahead])
    n = len(xy)
    i, j = pairs_within(fronts, 2.5 * _SHARED)
    shared = np.exp(-0.5 * (length(fronts[i] - fronts[j]) / _SHARED) ** 2) * (j - i != n)
    chance = np.concatenate([1 + beliefs[:, SURENESS], 1 - beliefs[:, SURENESS]]) / 2
    for _ in range(_ROUNDS):
        support = (
            _ALONE
            + np.bincount(i, shared * chance[j], 2 * n)
            + np.bincount(j, shared * chance[i], 2 * n)
        )
        hint = _TRUST * np.tanh(_SHARP * np.log(support[:n] / support[n:]))
        sureness = agreed(beliefs[:, SURENESS], hint)
        chance = np.concatenate([1 + sureness, 1 - sureness]) / 2
    judged = beliefs.copy()
    judged[:, YAW] = wrap(beliefs[:, YAW] + np.pi * (sureness < 0))
    judged[:, SURENESS] = np.abs(sureness)
    return np.where(beliefs[:, SURENESS:] < _TRUST, judged, beliefs)


_FRONT, _SHARED, _ALONE, _TRUST, _SHARP, _ROUNDS = 0.7, 0.5, 0.03, 0.95, 1.0, 2
