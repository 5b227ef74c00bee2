"""Gives each person an involvement level: singleton, out-group or in-group associate, or member."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, Floats, Ints, Points, as_points, length
from socialscene_core.common.model_io import MODEL_DIR, ModelFile, load_model
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.common.running_mean import running_mean
from socialscene_core.groups.associates.features import (
    ASSOCIATE_FEATURES,
    Candidates,
    find_candidates,
)
from socialscene_core.groups.associates.feedback import FeedbackMargin
from socialscene_core.groups.associates.parzen import Parzen
from socialscene_core.groups.detector import Partition
from socialscene_core.scene import InvolvementLevel, People


@dataclass(frozen=True)
class _Parameters:
    # m/s. From WALKING_SPEED to this, the limit on the probability of being an associate falls from
    # 1 to 0. Someone who walks is passing by, or is a member of a walking group.
    max_speed: float = 0.7
    time_constant: float = 1.0  # s, of the running means of the classifier's probabilities.
    max_age: float = 5.0  # s. The state of a hidden person is kept for this long.
    threshold: float = 0.55  # The probability above which a non-member is an associate.
    # Where the detector found no group for someone, this fraction of the classifier's probability
    # of "member" is removed, and the other probabilities are scaled up.
    member_discount: float = 0.6
    hysteresis: float = 0.2  # Added to the probability of an associate's present level.


_PARAMS = _Parameters()

# Plain integers, which NumPy handles faster than members of an enum.
_SINGLETON = InvolvementLevel.SINGLETON.value
_OUT_GROUP = InvolvementLevel.ASSOCIATE_OUT.value
_IN_GROUP = InvolvementLevel.ASSOCIATE_IN.value
_MEMBER = InvolvementLevel.MEMBER.value


class Involvement(NamedTuple):
    """(people,) arrays, as in `scene.Groups`."""

    group_of: Ints
    level: Ints
    score: Floats


@dataclass
class _AssociateState(NamedArrays):
    """A row for each person."""

    out_group_probability: Floats  # A running mean.
    in_group_probability: Floats  # A running mean.
    level: Ints  # The last result.

    @classmethod
    def initial(cls, count: int) -> "_AssociateState":
        return cls(np.zeros(count), np.zeros(count), np.full(count, _SINGLETON))


def load_associate_classifier(venue: ModelFile | None = None) -> Parzen:
    """The venue's own classifier, if its labels had associates; otherwise the shipped one."""
    if venue is None or "associate_centers" not in venue:
        venue = load_model(MODEL_DIR / "associates.npz", "associates")
    return Parzen.from_model(venue, ASSOCIATE_FEATURES)


class AssociateFilter:
    """Classifies each frame, averages the probabilities over time, and applies thresholds."""

    def __init__(self, classifier: Parzen) -> None:
        self._classifier = classifier
        self._margin = FeedbackMargin()
        self._state = PersonState(_AssociateState.initial, _PARAMS.max_age)

    def reset(self) -> None:
        self._margin.reset()
        self._state.reset()

    def update(
        self, people: People, facing: Points, partition: Partition, elapsed: float, feedback: bool
    ) -> Involvement:
        """Everyone's involvement. Only with `feedback` can a detected member be an associate."""
        candidates = find_candidates(as_points(people.xy), facing, partition.group_of)
        is_detected = partition.group_of >= 0
        state = self._update_probabilities(people, partition, candidates, is_detected)

        margin = self._margin.update(candidates, is_detected[candidates.rows], elapsed)
        member_threshold = np.maximum(partition.strength + margin, _PARAMS.threshold)
        threshold = np.where(
            is_detected, member_threshold if feedback else np.inf, _PARAMS.threshold
        )
        group_of = partition.group_of.copy()
        group_of[candidates.rows] = candidates.group
        level = _levels(state, threshold, group_of, is_detected, len(partition.confidence))
        state.level = level.copy()
        group_of[level == _SINGLETON] = -1

        # Each level has an equal part of the score's range.
        associate_probability = state.out_group_probability + state.in_group_probability
        within_level = np.where(level == _MEMBER, partition.strength, associate_probability)
        score = (level + np.minimum(within_level, 1)) / len(InvolvementLevel)
        return Involvement(group_of, level, score)

    def _update_probabilities(
        self, people: People, partition: Partition, candidates: Candidates, is_detected: Bools
    ) -> _AssociateState:
        """Add this frame's probabilities to the running means. They are 0 for non-candidates."""
        classified = self._classifier(candidates.features)
        removed = _PARAMS.member_discount * ~is_detected[candidates.rows] * classified[:, _MEMBER]
        probability = np.zeros((len(people), len(InvolvementLevel)))
        probability[candidates.rows] = classified / (1 - removed)[:, None]

        dt = self._state.begin_frame(people.ids, people.t)
        speed = length(partition.velocity)
        limit = np.maximum((_PARAMS.max_speed - speed) / (_PARAMS.max_speed - WALKING_SPEED), 0)

        def updated(mean: Floats, level: int) -> Floats:
            mean = running_mean(mean, probability[:, level], dt, _PARAMS.time_constant)
            return np.minimum(mean, limit)

        state = self._state.rows
        state.out_group_probability = updated(state.out_group_probability, _OUT_GROUP)
        state.in_group_probability = updated(state.in_group_probability, _IN_GROUP)
        return state


def _levels(
    state: _AssociateState, threshold: Floats, group_of: Ints, is_detected: Bools, group_count: int
) -> Ints:
    """Each person's level, where `group_of` is the group that they are in or are near.

    The feedback never removes a whole group: where fewer than two members would stay, all stay.
    """
    out_group = state.out_group_probability + _PARAMS.hysteresis * (state.level == _OUT_GROUP)
    in_group = state.in_group_probability + _PARAMS.hysteresis * (state.level == _IN_GROUP)
    is_associate = (out_group + in_group > threshold) & (group_of >= 0)
    if (is_associate & is_detected).any():
        staying = np.bincount(group_of[is_detected & ~is_associate], minlength=group_count)
        is_associate &= ~is_detected | (staying[group_of] > 1)
    associate_level = np.where(in_group > out_group, _IN_GROUP, _OUT_GROUP)
    return np.where(is_associate, associate_level, np.where(is_detected, _MEMBER, _SINGLETON))
