"""The group stage: people in; groups, involvement, engagement with the robot and events out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Floats, Ints, Pose, as_points
from socialscene_core.common.model_io import MODEL_DIR, ModelFile, load_model
from socialscene_core.common.stage import InputCheck, reset_by_sequence
from socialscene_core.errors import InputError, check_type
from socialscene_core.groups.associates.classifier import AssociateFilter, load_associate_classifier
from socialscene_core.groups.detector import Detector
from socialscene_core.groups.engagement import EngagementFilter
from socialscene_core.groups.events import EngagementEvents, GroupEvents
from socialscene_core.groups.group_ids import GroupIdTracker, Members
from socialscene_core.groups.learned.detector import LearnedDetector
from socialscene_core.groups.movement import MovementDetector
from socialscene_core.groups.o_space import o_spaces
from socialscene_core.groups.spatial_f.detector import SpatialF
from socialscene_core.groups.spatial_f.frustum import Frustum
from socialscene_core.groups.timing import TimedStage
from socialscene_core.scene import (
    MAX_COORDINATE,
    EngagementLevel,
    Engagements,
    Event,
    Frame,
    Groups,
    InvolvementLevel,
    People,
)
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
    """Finds the groups in a stream of frames, who is engaged with the robot, and what has changed.

    Group ids count up from `first_id`, and none is used twice, even after `reset`. `venue` is a
    model that is already in memory, in place of the file that the settings name. `settings` may
    be replaced at any time by ones with the same method and model.
    """

    def __init__(
        self,
        settings: GroupSettings | None = None,
        first_id: int = 1,
        venue: ModelFile | None = None,
    ) -> None:
        self.settings = settings or GroupSettings()
        check_type("settings", self.settings, GroupSettings)
        if venue is None and self.settings.model:
            venue = load_model(Path(self.settings.model), *METHODS)
        self.method = _resolve_method(self.settings.method, venue)
        self._detector = _make_detector(self.method, venue)
        self._associates = AssociateFilter(load_associate_classifier(venue))
        self._check_input = InputCheck()
        self._group_ids = GroupIdTracker(first_id)
        self._movement = MovementDetector()
        self._engagement = EngagementFilter(self._detector)
        self._group_events = GroupEvents(self._group_ids)
        self._engagement_events = EngagementEvents()
        self._restart_events: list[Event] = []
        self._robot: Pose | None = None  # In the frame that is being processed.
        self._steps = TimedStage(self._run_steps, self._reset_steps)

    @property
    def frame_id(self) -> str:
        """The frame that people must be given in, for a venue's model; otherwise empty."""
        return self._detector.frame_id

    def reset(self) -> None:
        """Begin another stream. No event tells of the end of the last one's groups."""
        self._steps.reset()
        self._group_events.reset()
        self._engagement_events.reset()

    def update(self, people: People, robot: Pose | None = None) -> Groups:
        """The groups among `people`, who are the next frame of the stream.

        With the `robot`'s pose in the people's frame, the result also has their `engagement`.
        """
        people = self._check_input(people)
        self._robot = None if robot is None else _checked_pose(robot)
        if people.frame_id and self.frame_id not in ("", people.frame_id):
            raise InputError(
                f"the model was trained in the frame '{self.frame_id}', and cannot be used for "
                f"people in '{people.frame_id}': give them in '{self.frame_id}'"
            )
        groups = self._steps.update(people)
        return groups if groups.people is people else replace(groups, people=people)

    def _run_steps(self, people: People, elapsed: float) -> Groups:
        """Detect groups, classify associates, fit o-spaces, assign ids and find events."""
        facing = facing_vectors(people)
        has_moved = self._movement.update(people, facing)
        if self._robot is None:
            partition = self._detector.update(people, elapsed)
            engagement = None
        else:
            partition, engagement = self._engagement.update(
                people, facing, has_moved, self._robot, elapsed
            )
        involvement = self._associates.update(
            people, facing, partition, elapsed, self.settings.feedback
        )
        is_member = involvement.level == InvolvementLevel.MEMBER.value
        member_of = np.where(is_member, partition.group_of, -1)
        spaces = o_spaces(as_points(people.xy), facing, as_points(partition.velocity), member_of)
        members = _member_ids(people, member_of, len(partition.confidence))
        ids = self._group_ids.update(members)

        events = self._restart_events
        self._restart_events = []
        members_by_id = dict(zip(ids, members, strict=True))
        moved_by_person = dict(zip(people.ids, has_moved.tolist(), strict=True))
        events += self._group_events.update(people.t, elapsed, members_by_id, moved_by_person)
        if engagement is not None:
            engagement = _with_group_id(engagement, member_of, ids)
        events += self._engagement_events.update(people, engagement)
        return Groups(
            people=people,
            group_of=involvement.group_of,
            level=involvement.level,
            score=involvement.score,
            ids=ids,
            center=spaces.center,
            radius=spaces.radius,
            velocity=spaces.velocity,
            confidence=partition.confidence * _chance_of_two_people(people, member_of, len(ids)),
            engagement=engagement,
            events=tuple(events),
        )

    def _reset_steps(self) -> None:
        self._restart_events = self._engagement_events.end_all() + self._group_events.end_all()
        self._group_events.reset()
        self._movement.reset()
        self._engagement.reset()
        self._detector.reset()
        self._associates.reset()
        self._group_ids.reset()


def run_finder(finder: GroupFinder, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Groups]]:
    """As `run_stage`, with the robot of each frame."""
    for frame in reset_by_sequence(finder, frames):
        yield frame, finder.update(frame.people, frame.robot)


def _checked_pose(robot: Pose) -> Pose:
    check_type("robot", robot, Pose)
    if not (abs(robot.x) < MAX_COORDINATE and abs(robot.y) < MAX_COORDINATE):
        raise InputError(f"the robot's position must be finite, not ({robot.x}, {robot.y})")
    return robot


def _chance_of_two_people(people: People, member_of: Ints, group_count: int) -> Floats:
    """For each group, that its two likeliest members are people at all, and not furniture."""
    if not (group_count and people.confidence.any()):
        return np.ones(group_count)
    probabilities = (member_of == np.arange(group_count)[:, None]) * people.probability
    return np.sort(probabilities, axis=1)[:, -2:].prod(axis=1)


def _with_group_id(engagement: Engagements, member_of: Ints, ids: tuple[int, ...]) -> Engagements:
    """The robot stands in the group that has the most members who are engaged with it."""
    rows = member_of[(engagement.level == EngagementLevel.ENGAGED.value) & (member_of >= 0)]
    return (
        replace(engagement, group_id=ids[np.bincount(rows).argmax()]) if len(rows) else engagement
    )


def _resolve_method(requested: str, venue: ModelFile | None) -> str:
    if venue is None:
        return "learned" if requested == "auto" else requested
    if requested not in ("auto", venue.kind):
        raise InputError(
            f"{venue.path} is a {venue.kind} model, but the method is {requested}: leave the "
            "method out, since a model selects its own"
        )
    return venue.kind


def _make_detector(method: str, venue: ModelFile | None) -> Detector:
    if method == "learned":
        return LearnedDetector(venue or load_model(MODEL_DIR / "groups.npz", "learned"))
    if venue is None:
        return SpatialF()
    return SpatialF(Frustum.from_model(venue), str(venue["frame_id"]))


def _member_ids(people: People, member_of: Ints, group_count: int) -> list[Members]:
    members: list[list[str]] = [[] for _ in range(group_count)]
    for person, group in zip(people.ids, member_of.tolist(), strict=True):
        if group >= 0:
            members[group].append(person)
    return [frozenset(ids) for ids in members]
