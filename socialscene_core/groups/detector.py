"""What a method of finding groups gives to the rest of the group stage."""

from typing import NamedTuple, Protocol

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.scene import People


class Partition(NamedTuple):
    """Groups of two or more, before associates are told apart.

    For each person: `group_of` (from 0, or -1 for none), `strength` (0 to 1: how firmly they are
    tied to their group, or to anyone if they have none) and `velocity`. For each group:
    `confidence`.
    """

    group_of: Ints
    strength: Floats
    velocity: Floats
    confidence: Floats


class Detector(Protocol):
    @property
    def frame_id(self) -> str:
        """The frame that a venue's model is tied to; empty if it works in any."""

    def update(self, people: People, elapsed: float) -> Partition:
        """Judge a frame `elapsed` seconds after the last: 0 for the first, and for a late one."""

    def reset(self) -> None: ...
