"""The running means that the learned detector keeps for people, pairs and whole scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import EPSILON, Floats, Ints
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import IntervalState
from socialscene_core.common.running_mean import weighted_running_mean


@dataclass(frozen=True)
class _Parameters:
    max_age: float = 4.0  # s. The history of a hidden person or pair is kept for this long.
    max_sample_weight: float = 1.0  # s. A sample's weight is the frame interval, up to this.
    first_interval: float = 0.1  # s for which a first sample counts. The models were trained so.
    half_saturation_time: float = 2.0  # s. `saturate` maps this duration to 0.5.
    scene_time_constant: float = 60.0  # s, of the means over a whole scene.


_PARAMS = _Parameters()

MAX_AGE = _PARAMS.max_age
FIRST_INTERVAL = _PARAMS.first_interval


@dataclass
class RunningMean(NamedArrays):
    """One running mean for each row, or k of them. They do not depend on the frame rate."""

    mean: NDArray[Any]  # (rows,) or (rows, k)
    weight: Floats  # s. How much observation is behind each mean, after decay.

    @classmethod
    def zeros(cls, *shape: int, dtype: type = float) -> "RunningMean":
        return cls(np.zeros(shape, dtype), np.zeros(shape))

    def update(self, sample: NDArray[Any], dt: float, decay_rate: Floats | float) -> NDArray[Any]:
        """Add a sample, and return the new means, as (rows,) or (k, rows).

        `sample` and `decay_rate` (1/s) must broadcast to the shape of the result. With a `dt` of 0,
        only the means that had no sample yet change.
        """
        sample_weight: Floats | float = min(dt, _PARAMS.max_sample_weight)
        if not dt:
            sample_weight = FIRST_INTERVAL * (self.weight.T == 0)
        mean, weight = weighted_running_mean(
            self.mean.T, self.weight.T, sample, sample_weight, dt, decay_rate
        )
        self.mean = mean.T
        self.weight = weight.T
        return mean


def saturate(seconds: Floats) -> Floats:
    """Durations on a scale of 0 to 1, so that hours stay in the range seen in training."""
    return seconds / (seconds + _PARAMS.half_saturation_time)


@dataclass
class PairHistory(NamedArrays):
    """A row for each pair. Each mean is kept with several time constants, one a column."""

    distance: RunningMean  # (pairs, 2), m
    relative_speed: RunningMean  # (pairs, 2), m/s
    round0_probability: RunningMean  # (pairs, 4)
    round1_probability: RunningMean  # (pairs, 4)
    previous_decision: Floats  # +1 if last put in one group, -1 if not, and 0 for a new pair.

    @classmethod
    def zeros(cls, count: int) -> "PairHistory":
        return cls(
            distance=RunningMean.zeros(count, 2),
            relative_speed=RunningMean.zeros(count, 2),
            round0_probability=RunningMean.zeros(count, 4),
            round1_probability=RunningMean.zeros(count, 4),
            previous_decision=np.zeros(count),
        )

    def probability(self, round_index: int) -> RunningMean:
        """The means of the pair probabilities that this round gave."""
        return (self.round0_probability, self.round1_probability)[round_index]


class Scenes:
    """Which scene each person and pair is in. A frame has several scenes only in training."""

    def __init__(self, scene_of_person: Ints, edges: Ints) -> None:
        self.ids = tuple(range(scene_of_person.max(initial=0) + 1))
        self.mask: Floats = (scene_of_person[:, None] == self.ids).astype(float)  # (people, scenes)
        self.scene_of_pair: Ints = scene_of_person[edges[0]]


class SceneStatistics:
    """Running means of per-person values over everyone in a scene. They need no labels."""

    def __init__(self, value_count: int) -> None:
        # A row for each scene, with the means of its number of people and of each value's sum.
        self._sums = IntervalState(partial(_zero_sums, value_count + 1), MAX_AGE)

    def update(self, values: Sequence[Floats], scenes: Scenes, dt: float) -> Floats:
        """Add (people,) arrays of values. Returns (values, pairs) means of each pair's scene."""
        self._sums.advance(scenes.ids, dt)
        sums = np.array([np.ones(len(scenes.mask)), *values]) @ scenes.mask
        means = self._sums.rows.update(sums, dt, 1 / _PARAMS.scene_time_constant)
        person_count = means[0]
        return (means[1:] / (person_count + EPSILON)).take(scenes.scene_of_pair, axis=1)


def _zero_sums(column_count: int, scene_count: int) -> RunningMean:
    return RunningMean.zeros(scene_count, column_count)
