"""Averages the network's logit over time, for each cluster that stays in its place.

Furniture looks like legs from some sides only, and legs look like furniture in some scans only.
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Points
from socialscene_core.common.named_arrays import NamedArrays, concatenate


@dataclass(frozen=True)
class _Parameters:
    time_constant: float = 2.5  # s, with which the weight of a scan decays.
    max_shift: float = 0.22  # m. A cluster that is further from a place is something else.
    max_unseen: float = 1.0  # s, for which a place is remembered with no cluster.
    max_logit: float = 6.0  # In either direction, so that one scan does not outweigh many.
    max_places: int = 400


_PARAMS = _Parameters()


@dataclass
class _Places(NamedArrays):
    position: Points  # In a frame that is fixed to the floor.
    mean_logit: Floats
    weight: Floats  # The number of scans in the mean, less what has decayed.
    last_seen: Floats  # s


class LogitSmoother:
    def __init__(self) -> None:
        self._places = _Places(np.zeros(0, complex), *np.zeros((3, 0)))

    def update(self, t: float, positions: Points, logits: Floats) -> Floats:
        """The mean logit at each of `positions`, in a frame that is fixed to the floor."""
        places = self._places[t - self._places.last_seen < _PARAMS.max_unseen]
        logits = logits.clip(-_PARAMS.max_logit, _PARAMS.max_logit)
        seen = _Places(positions, logits, np.ones(len(logits)), np.full(len(logits), t))
        if len(places):
            distances = np.abs(positions[:, None] - places.position)
            rows = distances.argmin(axis=1)
            is_known = distances.min(axis=1) < _PARAMS.max_shift
            decay = np.exp((places.last_seen[rows] - t) / _PARAMS.time_constant)
            earlier_weight = is_known * places.weight[rows] * decay
            seen.weight += earlier_weight
            seen.mean_logit = (logits + earlier_weight * places.mean_logit[rows]) / seen.weight
            places = places[distances.min(axis=0) >= _PARAMS.max_shift]
        self._places = concatenate(seen, places)[: _PARAMS.max_places]
        return seen.mean_logit
