"""People in; groups and involvement out."""

import time
from dataclasses import replace
from typing import Any

from socialscene_core.common.transforms import MAP_TRANSFORM_TOLERANCE, TransformBuffer
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.messages.groups import draw_groups, groups_message, involvements_message
from socialscene_core.io.messages.people import read_people
from socialscene_core.scene import Groups, People
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.hri_groups import HriGroups, HriSettings
from socialscene_ros.common.interfaces import make_message


class GroupNode(SocialNode):
    SETTINGS = (GroupSettings, HriSettings)

    def __init__(self) -> None:
        super().__init__("group_node")
        self._tf: TransformBuffer | None = None
        self.configure(self.values)
        self._groups = self.output("socialscene/msg/Groups", "socialscene/groups")
        self._involvement = self.output("socialscene/msg/Involvements", "socialscene/involvement")
        self._hri = HriGroups(self) if self.values["hri_groups"] else None
        self.input("socialscene/msg/People", "socialscene/people", self._on_people)

    def configure(self, values: dict[str, Any]) -> None:
        # Ids count up from the time in microseconds, so a restart never hands out an old one.
        self._finder = GroupFinder(GroupSettings.from_dict(values), first_id=time.time_ns() // 1000)
        self.diagnostics.values["method"] = self._finder.method
        if self._finder.frame_id and self._tf is None:
            self._tf = self.listen_to_tf()

    def close(self) -> None:
        if self._hri:
            self._hri.close()

    def _on_people(self, message: Any) -> None:
        groups = self._find(self.usable(read_people(message)))
        self._groups.publish(groups_message(make_message, message.header, groups))
        self._involvement.publish(involvements_message(make_message, message.header, groups))
        if self._hri:
            self._hri.publish(message.header, groups)
        self.draw(message.header, lambda markers: draw_groups(markers, groups))
        self.diagnostics.values.update(people=len(groups.people), groups=len(groups))

    def _find(self, people: People) -> Groups:
        """Groups in the people's own frame, judged in the frame of a venue's model."""
        venue = self._finder.frame_id
        if self._tf is None or venue in ("", people.frame_id):
            return self._finder.update(people)
        venue_from_people = self._tf.lookup(
            venue, people.frame_id, people.t, MAP_TRANSFORM_TOLERANCE
        )
        groups = self._finder.update(venue_from_people.people(people, venue))
        back = venue_from_people.inverse()
        center, velocity = back.points(groups.center), back.vectors(groups.velocity)
        return replace(groups, people=people, center=center, velocity=velocity)
