"""Which way tracked people face, from evidence that often cannot tell front from back.

A belief is a row of (yaw, variance, sureness). The variance is that of the body's axis. Sureness
runs from 0, where the person is as likely to face the opposite way, to 1. One standard deviation
stands for both on a message: stddev² = variance + π² (1 - sureness) / 2.
"""

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, length, unit, wrap
from socialscene_core.common.neighbors import pairs_within

_YAW, _VARIANCE, _SURENESS = range(3)
UNKNOWN = (0.0, 10.0, 0.0)

_AXIS_STDDEV = 0.4  # of a stance; doubt beyond this is read as doubt between front and back
_REVERSAL_VARIANCE = np.pi**2 / 2
EITHER_WAY_STDDEV = float(np.sqrt(_AXIS_STDDEV**2 + _REVERSAL_VARIANCE))
VAGUEST = 1.4  # rad; a facing that is vaguer than this is reported as unknown

_MOST_SURE, _SURE_AFTER_A_STOP = 0.9999, 0.88
_DRIFT = 0.02  # rad²/s, of an axis that nothing shows
_REVERSAL_TIME = 200.0  # s, in which sureness falls by a factor e
_LOST_TURN = 0.8  # rad; after a larger jump of the axis, either end of it may be the front

_FRONT, _SHARED = 0.7, 0.4  # m: how far ahead people share a space, and how exactly
_ALONE = 0.03  # the support for a front that nobody shares
_DECISIVENESS, _ROUNDS = 1.5, 3
_COMPANY_SURENESS = 0.95  # the most that company can give
_LARGEST_COMPANY = 500


def age(beliefs: Floats, elapsed: float) -> None:
    """Let beliefs grow uncertain, in place."""
    beliefs[:, _VARIANCE] += _DRIFT * elapsed
    beliefs[:, _SURENESS] *= np.exp(-elapsed / _REVERSAL_TIME)


def observe(beliefs: Floats, yaw: Floats, stddev: Floats) -> Floats:
    """Beliefs after one observation each.

    A sensor repeats its mistakes, so the result is never surer than the better of the two. A
    surprise is taken partly as a real turn.
    """
    before, variance, sureness = beliefs.T
    noise = np.minimum(stddev, _AXIS_STDDEV) ** 2
    told = np.minimum(np.maximum(1 - (stddev**2 - noise) / _REVERSAL_VARIANCE, 0.0), _MOST_SURE)
    turn = wrap(2 * (yaw - before)) / 2
    doubt = variance + turn**2
    sureness = sureness * np.exp(-((turn / _LOST_TURN) ** 6))
    sureness = _agreed(sureness, np.copysign(told, np.cos(yaw - before)))
    after = np.empty_like(beliefs)
    after[:, _YAW] = wrap(before + turn * doubt / (doubt + noise) + np.pi * (sureness < 0))
    after[:, _VARIANCE] = np.minimum(doubt, noise)
    after[:, _SURENESS] = np.abs(sureness)
    return after


def doubt(beliefs: Floats, rows: Bools) -> None:
    """Allow, in place, that these people turned about as they stopped, which a stance hides."""
    beliefs[rows, _SURENESS] = np.minimum(beliefs[rows, _SURENESS], _SURE_AFTER_A_STOP)


def reported(beliefs: Floats, xy: Floats) -> tuple[Floats, Floats]:
    """The `yaw` and `yaw_stddev` of people who stand at `xy`, as `People` has them."""
    yaw, variance, sureness = beliefs.T
    if 1 < len(xy) <= _LARGEST_COMPANY:
        undecided = (sureness < _COMPANY_SURENESS) & (variance < VAGUEST**2)
        if undecided.any():
            sureness = np.where(undecided, _in_company(beliefs, xy), sureness)
            yaw = wrap(yaw + np.pi * (sureness < 0))
    stddev = np.sqrt(variance + _REVERSAL_VARIANCE * (1 - np.abs(sureness)))
    known = stddev < VAGUEST
    return np.where(known, yaw, np.nan), np.where(known, stddev, np.inf)


def _in_company(beliefs: Floats, xy: Floats) -> Floats:
    """Signed surenesses, given that people who stand together face a space that they share.

    Each end of a person's axis is supported by the likely fronts of others that lie near it.
    """
    yaw, variance, own = beliefs.T
    n, ahead = len(xy), unit(yaw) * (_FRONT * (variance < VAGUEST**2))[:, None]
    fronts = np.concatenate([xy + ahead, xy - ahead])
    i, j = pairs_within(fronts, 3 * _SHARED)
    shared = np.exp(-0.5 * (length(fronts[i] - fronts[j]) / _SHARED) ** 2) * (j - i != n)
    one, other, shared = np.append(i, j), np.append(j, i), np.append(shared, shared)
    sureness = own
    for _ in range(_ROUNDS):
        chance = (1 + np.append(sureness, -sureness)) / 2
        support = np.log(_ALONE + np.bincount(one, shared * chance[other], 2 * n))
        hint = _COMPANY_SURENESS * np.tanh(_DECISIVENESS * (support[:n] - support[n:]))
        sureness = _agreed(own, hint)
    return sureness


def _agreed(first: Floats, second: Floats) -> Floats:
    """Two signed surenesses as one: opposed ones cancel by Bayes' rule, like ones do not add."""
    both = (first + second) / (1 + first * second)
    return np.copysign(np.minimum(np.abs(both), np.maximum(np.abs(first), np.abs(second))), both)
