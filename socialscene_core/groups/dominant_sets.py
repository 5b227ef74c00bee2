"""Groups as the dominant sets of an affinity graph (Pavan and Pelillo; Zhang and Hung, 5.1)."""

import numpy as np

from socialscene_core.geometry import Floats, Ints

_STEPS_BETWEEN_CHECKS = 16
_MAX_CHECKS = 30
# A share of the population, relative to the largest, below which someone has died out.
_EXTINCT = 0.01
_SETTLED = 1e-3


def dominant_set(affinity: Floats) -> Ints:
    """The rows that survive replicator dynamics, x <- x (Ax) / x'Ax, from equal shares."""
    shares = np.ones(len(affinity))
    for _ in range(_MAX_CHECKS):
        for _ in range(_STEPS_BETWEEN_CHECKS):
            before = shares
            shares = shares * affinity.dot(shares)
            shares /= shares.max()
        if np.abs(shares - before).max() < _SETTLED:
            break
    return np.flatnonzero(shares > _EXTINCT)


def peel(affinity: Floats, min_cohesion: float) -> list[Ints]:
    """Dominant sets, each removed before the next is sought, while any two are that close."""
    groups, left = [], np.arange(len(affinity))
    while len(left) > 1 and (rest := affinity[np.ix_(left, left)]).max() >= min_cohesion:
        found = dominant_set(rest)
        groups.append(left[found])
        left = np.delete(left, found)
    return groups
