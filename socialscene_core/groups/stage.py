"""The group stage: people in; groups, their o-spaces and everyone's involvement out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Ints, as_points
from socialscene_core.common.model_io import MODEL_DIR, ModelFile, load_model
from socialscene_core.common.timeline import Timeline
from socialscene_core.errors import InputError
from socialscene_core.groups.associates.classifier import Associates, associate_classifier
from socialscene_core.groups.detector import Detector
from socialscene_core.groups.group_ids import GroupIdTracker
from socialscene_core.groups.learned.detector import LearnedDetector
from socialscene_core.groups.o_space import o_spaces
from socialscene_core.groups.spatial_f.detector import SpatialF
from socialscene_core.groups.spatial_f.frustum import Frustum
from socialscene_core.scene import Groups, InvolvementLevel, People
from socialscene_core.settings import Settings, setting

METHODS = ("learned", "spatial-f")


@dataclass(frozen=True)
class GroupSettings(Settings):
    method: str = setting(
        "auto",
        "How groups are found. auto is the model's own method, and learned without a model",
        choices=("auto", *METHODS),
        read_only=True,
    )
    model: str = setting("", "A venue's model file, made by `socialscene train`", read_only=True)
    feedback: bool = setting(True, "Take associates out of the groups that they were detected in")


class GroupFinder:
    """Group ids count up from `first_id`, and none is used twice, even after `reset`.

    `venue` is a model that is already in memory, in place of the file that the settings name.
    """

    def __init__(
        self,
        settings: GroupSettings | None = None,
        first_id: int = 1,
        venue: ModelFile | None = None,
    ) -> None:
        self.settings = settings or GroupSettings()
        if venue is None and self.settings.model:
            venue = load_model(Path(self.settings.model), *METHODS)
        self.method = _method(self.settings.method, venue)
        self._timeline = Timeline()
        self._detector = _detector(self.method, venue)
        self._associates = Associates(associate_classifier(venue))
        self._ids = GroupIdTracker(first_id)

    @property
    def frame_id(self) -> str:
        """The frame that people must be given in, for a venue's model; otherwise empty."""
        return self._detector.frame_id

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, people: People) -> Groups:
        elapsed = self._advance(people)
        found, facing = self._detector.update(people, elapsed), facing_vectors(people)
        involvement = self._associates.update(
            people, facing, found, elapsed, self.settings.feedback
        )
        member_of = np.where(involvement.level == InvolvementLevel.MEMBER.value, found.group_of, -1)
        spaces = o_spaces(as_points(people.xy), facing, as_points(found.velocity), member_of)
        ids = self._ids.update(_member_ids(people, member_of, len(found.confidence)), elapsed)
        return Groups(people, *involvement, ids, *spaces, found.confidence)

    def _advance(self, people: People) -> float:
        """Seconds since the last frame. Where the stream starts afresh, so does every step."""
        if people.frame_id and self.frame_id not in ("", people.frame_id):
            raise InputError(
                f"the model was trained in the frame '{self.frame_id}', and means nothing for "
                f"people in '{people.frame_id}': give them in '{self.frame_id}'"
            )
        elapsed = self._timeline.advance(people.t, people.frame_id)
        if elapsed is None:
            for step in (self._detector, self._associates, self._ids):
                step.reset()
        return elapsed or 0.0


def _method(asked: str, venue: ModelFile | None) -> str:
    if venue is None:
        return "learned" if asked == "auto" else asked
    if asked not in ("auto", venue.kind):
        raise InputError(
            f"{venue.path} is a {venue.kind} model, but the method is {asked}: leave the method "
            "out, since a model selects its own"
        )
    return venue.kind


def _detector(method: str, venue: ModelFile | None) -> Detector:
    if method == "learned":
        return LearnedDetector(venue or load_model(MODEL_DIR / "groups.npz", "learned"))
    return SpatialF(Frustum.read(venue), str(venue["frame_id"])) if venue else SpatialF()


def _member_ids(people: People, member_of: Ints, count: int) -> list[frozenset[str]]:
    members: list[list[str]] = [[] for _ in range(count + 1)]
    for person, group in zip(people.ids, member_of.tolist(), strict=True):
        members[group].append(person)
    return [frozenset(ids) for ids in members[:count]]
