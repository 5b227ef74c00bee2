"""The interface between a group detector and the rest of the group stage."""

from typing import NamedTuple, Protocol

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.scene import People


class Partition(NamedTuple):
    """A detector's groups of two or more people, before associates are classified."""

    group_of: Ints  # (people,). Each person's group, from 0, or -1 for none.
    # (people,), 0 to 1. How strongly each is linked to their group, or to anyone if they have none.
    strength: Floats
    velocity: Floats  # (people, 2), m/s
    confidence: Floats  # (groups,), 0 to 1


class Detector(Protocol):
    """A method of finding groups."""

    @property
    def frame_id(self) -> str:
        """The TF frame in which a venue's model was trained; empty if any frame will do."""

    def update(self, people: People, elapsed: float) -> Partition:
        """The groups `elapsed` seconds after the previous frame (0 if no time has passed)."""

    def reset(self) -> None: ...


def same_group(group_of: Ints, pairs: Ints) -> Bools:
    """For (2, pairs) rows of people, whether the two are in one group."""
    first, second = group_of[pairs]
    return (first == second) & (first >= 0)


def renumber_groups(group_of: Ints, is_kept: Bools) -> Ints:
    """Each person's group, with the kept groups numbered from 0 and the others changed to -1."""
    return np.where(is_kept, is_kept.cumsum() - 1, -1)[group_of]
