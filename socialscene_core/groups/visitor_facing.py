"""Takes someone who walks up and stops before the robot to face it, unless a sensor says otherwise.

A laser's tracker gives a person who has stopped the course of their walk, and later the axis of
their stance with either end as the front. It does not know that the robot is someone to face.
"""

from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Points
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.groups.movement import MAX_HIDDEN
from socialscene_core.scene import People


@dataclass(frozen=True)
class _Parameters:
    doubtful_yaw_stddev: float = 0.5  # rad. With a larger one, either end may be the front.
    min_axis_cosine: float = 0.35  # An axis that points less at the robot than this is kept.
    max_predicted_turn: float = 1e-3  # rad between frames, of a yaw that is no longer measured.
    assumed_yaw_stddev: float = 0.3  # rad


_PARAMS = _Parameters()

_STOPPED_SUFFIX = "\0"


@dataclass
class _State(NamedArrays):
    """A row for each person, from the last frame."""

    yaw: Floats
    yaw_stddev: Floats
    is_renamed: Bools

    @classmethod
    def initial(cls, count: int) -> "_State":
        return cls(np.zeros(count), np.full(count, np.inf), np.zeros(count, bool))


class VisitorFacing:
    """Corrects the detector's input. The people in the results stay as they were given."""

    def __init__(self) -> None:
        self._state = PersonState(_State.initial, MAX_HIDDEN)

    def update(self, people: People, to_robot: Points, has_stopped: Bools) -> People:
        """The people, with the robot faced by those who `has_stopped` and have a doubtful facing.

        These also get another id, so that the detector forgets the facing of their walk.
        """
        self._state.begin_frame(people.ids, people.t)
        last = self._state.rows
        self._state.rows = _State(people.yaw, people.yaw_stddev, last.is_renamed & has_stopped)
        if not has_stopped.any():
            return people

        is_doubtful = people.yaw_stddev > _PARAMS.doubtful_yaw_stddev
        # A filter with no measurement keeps its yaw, and raises its standard deviation.
        is_predicted = abs(people.yaw - last.yaw) < _PARAMS.max_predicted_turn
        is_predicted &= (people.yaw_stddev > last.yaw_stddev) & ~is_doubtful
        bearing = np.angle(to_robot)
        cosine = np.cos(people.yaw - bearing)
        has_no_yaw = has_stopped & (is_predicted | ~people.facing_known)
        has_axis = has_stopped & is_doubtful & (abs(cosine) > _PARAMS.min_axis_cosine)
        is_assumed = has_no_yaw | has_axis

        self._state.rows.is_renamed |= is_assumed
        renamed = zip(people.ids, self._state.rows.is_renamed.tolist(), strict=True)
        return replace(
            people,
            ids=tuple(name + _STOPPED_SUFFIX * is_renamed for name, is_renamed in renamed),
            yaw=np.where(has_no_yaw, bearing, people.yaw + np.pi * (has_axis & (cosine < 0))),
            yaw_stddev=np.where(is_assumed, _PARAMS.assumed_yaw_stddev, people.yaw_stddev),
        )
