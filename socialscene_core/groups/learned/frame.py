"""What the learned detector's features are computed from."""

from typing import NamedTuple

from socialscene_core.groups.learned.graph import NeighborGraph
from socialscene_core.groups.learned.history import Scenes
from socialscene_core.groups.learned.person_features import PersonFeatures

STRIDE = 0.7  # m, from a person to their focus: the point ahead of them that they attend to.


class FrameGraph(NamedTuple):
    """One frame: its people and their pairs."""

    people: PersonFeatures
    graph: NeighborGraph
    scenes: Scenes
    dt: float  # s since the previous frame. It is 0 for a repeated or late stamp.
    interval: float  # s. The last `dt` that was not 0, which gives the frame rate.
