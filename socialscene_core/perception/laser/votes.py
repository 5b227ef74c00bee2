"""Each cluster votes for where its person is. Votes that agree are merged into one detection."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from socialscene_core.common.geometry import Floats, Points
from socialscene_core.common.named_arrays import NamedArrays


@dataclass(frozen=True)
class _Parameters:
    # Two votes are for one person within this distance, plus these multiples of their stddevs.
    merge_distance: float = 0.27  # m
    merge_stddevs: float = 1.2


_PARAMS = _Parameters()


@dataclass
class Votes(NamedArrays):
    """A row for each cluster, in the laser's frame."""

    logit: Floats  # That it is part of a person.
    position: Points  # Of that person.
    stddev: Floats  # m, of each coordinate.
    axis: Points  # The expected exp(2i yaw). It is short if the stance does not show the yaw.


def merge_votes(votes: Votes) -> Votes:
    """Non-maximum suppression: a row for each person, with the logit of their best vote.

    The other values are means over the person's votes, weighted by probability / stddev².
    """
    votes = votes[(-votes.logit).argsort()]
    reach = _PARAMS.merge_distance + _PARAMS.merge_stddevs * (votes.stddev[:, None] + votes.stddev)
    agrees = np.abs(votes.position[:, None] - votes.position) < reach
    best_rows = []
    is_free = np.ones(len(votes), bool)
    for row in range(len(votes)):
        if is_free[row]:
            best_rows.append(row)
            agrees[row] &= is_free
            is_free &= ~agrees[row]

    weights = agrees[best_rows] * (expit(votes.logit) / votes.stddev**2)
    weights /= weights.sum(axis=1, keepdims=True)
    return Votes(
        logit=votes.logit[best_rows],
        position=weights @ votes.position,
        stddev=weights @ votes.stddev,
        axis=weights @ votes.axis,
    )
