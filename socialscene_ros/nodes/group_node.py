"""Finds the groups among tracked people, and each person's involvement."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from socialscene.msg import Groups as GroupsMessage
from socialscene.msg import Involvements as InvolvementsMessage
from socialscene.msg import People as PeopleMessage
from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.messages.groups import (
    draw_group_markers,
    groups_message,
    involvements_message,
)
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.sources.map_frame import to_model_frame
from socialscene_core.scene import Groups, People
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.hri_groups import HriGroupPublisher, HriSettings
from socialscene_ros.common.interfaces import make_message


class GroupNode(SocialNode):
    """Answers each People message with groups and involvement that have the same header."""

    SETTINGS = (GroupSettings, HriSettings)

    def __init__(self) -> None:
        super().__init__("group_node")
        # Ids count up from the time in microseconds, so a restarted node never reuses an id.
        first_id = time.time_ns() // 1000
        self._finder = GroupFinder(GroupSettings.from_dict(self.values), first_id=first_id)
        self.diagnostics.values["method"] = self._finder.method
        # Only a venue's model needs TF.
        self._tf = self.listen_to_tf() if self._finder.frame_id else TransformBuffer()
        self._groups_publisher = self.output(GroupsMessage, "socialscene/groups")
        self._involvement_publisher = self.output(InvolvementsMessage, "socialscene/involvement")
        self._hri_publisher = HriGroupPublisher(self) if self.values["hri_groups"] else None
        self.input(PeopleMessage, "socialscene/people", self._on_people)

    def configure(self, values: dict[str, Any]) -> None:
        self._finder.settings = GroupSettings.from_dict(values)

    def close(self) -> None:
        if self._hri_publisher:
            self._hri_publisher.close()

    def _on_people(self, message: PeopleMessage) -> None:
        header = message.header
        groups = self._find_groups(self.usable(read_people(message)))
        self._groups_publisher.publish(groups_message(make_message, header, groups))
        self._involvement_publisher.publish(involvements_message(make_message, header, groups))
        if self._hri_publisher:
            self._hri_publisher.publish(header, groups)
        self.draw(header, partial(draw_group_markers, groups=groups))
        self.diagnostics.values.update(people=len(groups.people), groups=len(groups))

    def _find_groups(self, people: People) -> Groups:
        """Find groups in the frame of a venue's model, and return them in the people's frame."""
        model_people, model_from_input = to_model_frame(people, self._finder.frame_id, self._tf)
        groups = self._finder.update(model_people)
        if model_from_input is None:
            return groups
        input_from_model = model_from_input.inverse()
        return replace(
            groups,
            people=people,
            center=input_from_model.points(groups.center),
            velocity=input_from_model.vectors(groups.velocity),
        )
