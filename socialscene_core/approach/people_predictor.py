"""Estimates people's velocities, and predicts the positions of those whom the tracker has lost."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import length
from socialscene_core.common.kalman import VelocityEstimator
from socialscene_core.common.named_arrays import concatenate, rows_of
from socialscene_core.common.neighbors import nearest
from socialscene_core.common.timeline import Timeline
from socialscene_core.scene import MAX_PEOPLE, Groups, People

SAME_PERSON_DISTANCE = 0.5  # m. A new id this close to a lost person is that person.


@dataclass(frozen=True)
class _Parameters:
    process_noise: float = 0.5  # m²/s³, of the velocity filter.
    position_stddev: float = 0.08  # m. The measurement noise of the velocity filter.
    max_age_standing: float = 4.0  # s. A lost person who stood is kept in place for this long.
    max_age_walking: float = 1.5  # s. A lost person who walked keeps their velocity for this long.


_PARAMS = _Parameters()


class Prediction(NamedTuple):
    """The tracked people, followed by the lost ones, whose `unseen_for` is the time since loss."""

    people: People
    lost_ids: frozenset[str]

    def extend(self, groups: Groups) -> Groups:
        """The groups of the tracked people, with each lost person added as a singleton."""
        padding = (0, len(self.people) - len(groups.people))
        return replace(
            groups,
            people=self.people,
            group_of=np.pad(groups.group_of, padding, constant_values=-1),
            level=np.pad(groups.level, padding),
            score=np.pad(groups.score, padding),
        )


class PeoplePredictor:
    """A stage that fills in velocities that were left zero, and keeps lost people for a while."""

    def __init__(self) -> None:
        self._timeline = Timeline()
        self._velocity_estimator = VelocityEstimator(_PARAMS.process_noise, _PARAMS.position_stddev)

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, people: People) -> Prediction:
        dt = self._timeline.advance(people.t, people.frame_id)
        if dt is None:
            self._velocity_estimator.reset()
        people = self._with_velocities(people)
        if dt is None or people.ids == self._previous.people.ids:
            self._previous: Prediction = Prediction(people, frozenset())
        else:
            lost = self._predict_lost(people, dt)
            self._previous = Prediction(_concatenate_people(people, lost), frozenset(lost.ids))
        return self._previous

    def _with_velocities(self, people: People) -> People:
        estimated = self._velocity_estimator.step(people, self._timeline.clock).state.velocity
        is_given = people.velocity.any(axis=1, keepdims=True)
        return replace(people, velocity=np.where(is_given, people.velocity, estimated))

    def _predict_lost(self, tracked: People, dt: float) -> People:
        """The people of the previous prediction who are not tracked now, `dt` seconds later."""
        previous, previously_lost_ids = self._previous
        was_lost = np.array([name in previously_lost_ids for name in previous.ids], bool)
        lost_for = np.where(was_lost, previous.unseen_for, 0.0) + dt
        walking = length(previous.velocity) > WALKING_SPEED
        velocity = previous.velocity * walking[:, None]
        xy = previous.xy + dt * velocity

        max_age = np.where(walking, _PARAMS.max_age_walking, _PARAMS.max_age_standing)
        keep = (rows_of(previous.ids, tracked.ids) < 0) & (lost_for < max_age)
        new_xy = tracked.xy[rows_of(tracked.ids, previous.ids) < 0]
        if len(new_xy):
            # Where a new track stands, a prediction would count the same person twice.
            distance_to_new, _ = nearest(xy, new_xy)
            keep &= distance_to_new > SAME_PERSON_DISTANCE
        keep &= keep.cumsum() <= MAX_PEOPLE - len(tracked)
        return replace(previous, xy=xy, velocity=velocity, unseen_for=lost_for).take(keep)


def _concatenate_people(first: People, second: People) -> People:
    """Both sets of people, with the stamp and the frame of the first."""
    arrays: dict[str, Any] = {
        name: concatenate(column, getattr(second, name))
        for name, column in vars(first).items()
        if isinstance(column, np.ndarray)
    }
    return replace(first, ids=first.ids + second.ids, **arrays)
