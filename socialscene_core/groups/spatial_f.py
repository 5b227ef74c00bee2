"""Zhang and Hung's detector: dominant sets under a frustum of attention."""

import numpy as np

from socialscene_core.geometry import heading, length, wrap
from socialscene_core.groups.detector import Partition
from socialscene_core.groups.dominant_sets import peel
from socialscene_core.kalman import VELOCITY, Motion
from socialscene_core.scene import People


class SpatialF:
    frame_id = ""

    def __init__(self) -> None:
        self._motion = Motion(agility=0.5, position_stddev=0.1)

    def reset(self) -> None:
        self._motion.reset()

    def update(self, people: People, elapsed: float) -> Partition:
        offset = people.xy - people.xy[:, None]
        turn = np.nan_to_num(np.abs(wrap(heading(offset) - people.yaw[:, None])), nan=0.8)
        affinity = np.exp(-((length(offset) / 2.0) ** 2) - ((turn + turn.T) / 3.0) ** 2)
        np.fill_diagonal(affinity, 0.0)
        group_of = np.full(len(people), -1)
        groups = peel(affinity, 0.3)
        for row, members in enumerate(groups):
            group_of[members] = row
        strength = affinity.max(axis=1, initial=0.0)
        confidence = np.array([strength[members].mean() for members in groups])
        return Partition(group_of, strength, self._motion.update(people)[:, VELOCITY], confidence)
