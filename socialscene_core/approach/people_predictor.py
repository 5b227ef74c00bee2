"""People as the robot must reckon with them: with velocities, and with those just lost."""

from dataclasses import replace
from typing import Any

import numpy as np

from socialscene_core import kalman
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, length
from socialscene_core.common.timeline import Timeline
from socialscene_core.scene import MAX_PEOPLE, Groups, People

SAME_SPOT = 0.5  # A new id this near to where someone vanished is that person.

# Seconds for which someone who vanishes is taken to stand there still, or to walk on.
_STANDS_FOR, _WALKS_FOR = 4.0, 1.5


class PeoplePredictor:
    """A stage that estimates the velocities left zero, and adds the `missing` after the rest."""

    def __init__(self) -> None:
        self._timeline = Timeline()
        self._motion = kalman.Motion(agility=0.5, position_stddev=0.08)

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, people: People) -> People:
        elapsed = self._timeline.advance(people.t, people.frame_id)
        dt = elapsed or 0.0
        if elapsed is None:
            self._motion.reset()
            self._last, self._absent = people, np.zeros(len(people))
        estimated = self._motion.update(people)[:, kalman.VELOCITY]
        stated = people.velocity.any(axis=1, keepdims=True)
        people = replace(people, velocity=np.where(stated, people.velocity, estimated))
        self._last = people if people.ids == self._last.ids else self._with_lost(people, dt)
        self._absent[~missing(self._last)] = 0.0
        return self._last

    def _with_lost(self, people: People, dt: float) -> People:
        from scipy.spatial import cKDTree

        last, absent = self._last, self._absent + dt
        walking = length(last.velocity) > WALKING_SPEED
        velocity = last.velocity * walking[:, None]
        xy = last.xy + dt * velocity
        kept = ~_among(last, people) & (absent < np.where(walking, _WALKS_FOR, _STANDS_FOR))
        if len(newcomers := people.xy[~_among(people, last)]):
            kept &= cKDTree(newcomers).query(xy)[0] > SAME_SPOT
        kept &= kept.cumsum() <= MAX_PEOPLE - len(people)
        lost = replace(last, xy=xy, velocity=velocity, unseen_for=absent + np.inf).take(kept)
        self._absent = np.append(np.zeros(len(people)), absent[kept])
        arrays: dict[str, Any] = {
            name: np.concatenate([column, getattr(lost, name)])
            for name, column in vars(people).items()
            if isinstance(column, np.ndarray)
        }
        return replace(people, ids=people.ids + lost.ids, **arrays)


def missing(people: People) -> Bools:
    """Those whom the tracker no longer reports, and only `PeoplePredictor` remembers."""
    return np.isinf(people.unseen_for)


def among_crowd(groups: Groups, crowd: People) -> Groups:
    """The same groups among what `PeoplePredictor` made of their people. The missing are alone."""
    extra = (0, len(crowd) - len(groups.people))
    return replace(
        groups,
        people=crowd,
        group_of=np.pad(groups.group_of, extra, constant_values=-1),
        level=np.pad(groups.level, extra),
        score=np.pad(groups.score, extra),
    )


def _among(people: People, others: People) -> Bools:
    ids = set(others.ids)
    return np.array([name in ids for name in people.ids], bool)
