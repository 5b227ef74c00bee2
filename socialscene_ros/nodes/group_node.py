"""Finds the groups among tracked people, their engagement with the robot, and what changes."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from socialscene.msg import Engagements as EngagementsMessage
from socialscene.msg import Event as EventMessage
from socialscene.msg import Groups as GroupsMessage
from socialscene.msg import Involvements as InvolvementsMessage
from socialscene.msg import People as PeopleMessage
from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.messages.groups import (
    GroupMarkers,
    engagements_message,
    event_message,
    groups_message,
    involvements_message,
)
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.sources.base_frame import look_up_robot
from socialscene_core.io.sources.map_frame import to_model_frame
from socialscene_core.scene import Groups, People
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import LOSSLESS_DEPTH, SocialNode
from socialscene_ros.common.hri_groups import HriEngagementPublisher, HriGroupPublisher, HriSettings
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.common.tf_sampler import TfSampler


@dataclass(frozen=True)
class RobotSettings(Settings):
    """Where the node finds the robot."""

    base_frame: str = setting(
        "base_link",
        "The frame at the robot's center, with x to its front. If empty, there is no robot",
        read_only=True,
    )


class GroupNode(SocialNode):
    """Answers each People message with results that have the same header."""

    SETTINGS = (GroupSettings, RobotSettings, HriSettings)

    def __init__(self) -> None:
        super().__init__("group_node")
        # Ids count up from the time in microseconds, so a restarted node never reuses an id.
        first_id = time.time_ns() // 1000
        self._finder = GroupFinder(GroupSettings.from_dict(self.values), first_id=first_id)
        self.diagnostics.values["method"] = self._finder.method
        self._sampler: TfSampler | None = None
        self._tf = self._open_tf()
        self._group_markers = GroupMarkers()
        self._groups_publisher = self.output(GroupsMessage, "socialscene/groups")
        self._involvement_publisher = self.output(InvolvementsMessage, "socialscene/involvement")
        self._engagement_publisher = self.output(EngagementsMessage, "socialscene/engagement")
        # One frame can have many events.
        self._event_publisher = self.create_publisher(
            EventMessage, "socialscene/events", LOSSLESS_DEPTH
        )
        self._hri_publishers: list[HriGroupPublisher | HriEngagementPublisher] = []
        if self.values["hri_groups"]:
            self._hri_publishers = [HriGroupPublisher(self), HriEngagementPublisher(self)]
        self.input(PeopleMessage, "socialscene/people", self._on_people)

    def configure(self, values: dict[str, Any]) -> None:
        self._finder.settings = GroupSettings.from_dict(values)

    def close(self) -> None:
        for publisher in self._hri_publishers:
            publisher.close()

    def _open_tf(self) -> TransformBuffer:
        """A replay may run behind TF, so it needs the whole history, as a venue's model does."""
        if self._finder.frame_id:
            return self.listen_to_tf()
        with suppress(InputError):  # Without tf2_msgs, nothing publishes TF.
            if self.values["base_frame"] and self.values["lossless"]:
                return self.listen_to_tf()
            if self.values["base_frame"]:
                self._sampler = TfSampler(self, self.values["base_frame"])
                return self._sampler.buffer
        return TransformBuffer()

    def _on_people(self, message: PeopleMessage) -> None:
        header = message.header
        people = self.usable(read_people(message))
        if self._sampler:
            self._sampler.sample(people.frame_id)
        robot = look_up_robot(people, self.values["base_frame"], self._tf)
        groups = self._find_groups(people, robot)
        self._groups_publisher.publish(groups_message(make_message, header, groups))
        self._involvement_publisher.publish(involvements_message(make_message, header, groups))
        if groups.engagement:
            engagements = engagements_message(make_message, header, people, groups.engagement)
            self._engagement_publisher.publish(engagements)
        for event in groups.events:
            self._event_publisher.publish(event_message(make_message, header, event))
        for publisher in self._hri_publishers:
            publisher.publish(header, groups)
        self.draw(header, partial(self._group_markers.draw, groups=groups))
        self.diagnostics.values.update(
            people=len(people), groups=len(groups), robot="in TF" if robot else "not in TF"
        )

    def _find_groups(self, people: People, robot: Pose | None) -> Groups:
        """Find groups in the frame of a venue's model, and return them in the people's frame."""
        model_people, model_from_input = to_model_frame(people, self._finder.frame_id, self._tf)
        if model_from_input is None:
            return self._finder.update(people, robot)
        model_robot = robot and (model_from_input @ Transform.of_pose(robot)).pose
        groups = self._finder.update(model_people, model_robot)
        if groups.engagement and robot:
            groups = replace(groups, engagement=replace(groups.engagement, robot=robot))
        input_from_model = model_from_input.inverse()
        return replace(
            groups,
            people=people,
            center=input_from_model.points(groups.center),
            velocity=input_from_model.vectors(groups.velocity),
        )
