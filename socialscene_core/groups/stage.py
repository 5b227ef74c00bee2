"""The group stage: people in; groups, their o-spaces and everyone's involvement out."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.geometry import Ints
from socialscene_core.groups.detector import Detector
from socialscene_core.groups.lasting_ids import LastingIds
from socialscene_core.groups.o_spaces import o_spaces
from socialscene_core.groups.spatial_f import SpatialF
from socialscene_core.scene import Groups, Level, People
from socialscene_core.settings import Settings, setting
from socialscene_core.timeline import Timeline

METHODS = ("learned", "spatial-f")


@dataclass(frozen=True)
class GroupSettings(Settings):
    method: str = setting(
        "auto",
        "How groups are found. auto is the model's own method, and learned without a model",
        choices=("auto", *METHODS),
        fixed=True,
    )
    model: str = setting("", "A venue's model file, made by `socialscene train`", fixed=True)
    feedback: bool = setting(True, "Take associates out of the groups that they were detected in")


class GroupFinder:
    """Group ids count up from `first_id`, and none is used twice, even after `reset`."""

    def __init__(self, settings: GroupSettings | None = None, first_id: int = 1) -> None:
        self.settings = settings or GroupSettings()
        self.method = "spatial-f"
        self._detector: Detector = SpatialF()
        self._timeline = Timeline()
        self._ids = LastingIds(first_id)

    @property
    def frame_id(self) -> str:
        """The frame that people must be given in, for a venue's model; otherwise empty."""
        return self._detector.frame_id

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, people: People) -> Groups:
        elapsed = self._advance(people)
        found = self._detector.update(people, elapsed)
        count = len(found.confidence)
        level = np.where(found.group_of < 0, Level.SINGLETON, Level.MEMBER)
        spaces = o_spaces(people, found.velocity, found.group_of, count)
        ids = self._ids.update(_member_ids(people, found.group_of, count), elapsed)
        return Groups(people, found.group_of, level, found.strength, ids, *spaces, found.confidence)

    def _advance(self, people: People) -> float:
        elapsed = self._timeline.advance(people.t, people.frame_id)
        if elapsed is None:
            self._detector.reset()
            self._ids.reset()
        return elapsed or 0.0


def _member_ids(people: People, member_of: Ints, count: int) -> list[frozenset[str]]:
    members: list[list[str]] = [[] for _ in range(count + 1)]
    for person, group in zip(people.ids, member_of.tolist(), strict=True):
        members[group].append(person)
    return [frozenset(ids) for ids in members[:count]]
