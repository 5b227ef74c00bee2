"""Publishes groups and engagement as ROS4HRI (REP-155) defines them."""

import re
from dataclasses import dataclass
from itertools import count
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from socialscene_core.groups.movement import MAX_HIDDEN
from socialscene_core.scene import EngagementLevel, Groups
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.interfaces import interface, make_message

_GROUP_TYPE = "hri_msgs/msg/Group"
_LEVEL_TYPE = "hri_msgs/msg/EngagementLevel"
_MAX_ID_LENGTH = 100  # Characters, since the length of a topic's name is limited.
_HISTORY_DEPTH = 256  # messages. It must hold one for each group.


@dataclass(frozen=True)
class HriSettings(Settings):
    """The optional ROS4HRI output."""

    hri_groups: bool = setting(
        False,
        "Also publish ROS4HRI's humans/interactions/groups, and each person's engagement_status. "
        "Needs hri_msgs",
        read_only=True,
    )


class HriGroupPublisher:
    """Any change publishes every group again, so that a late subscriber finds all in the history.

    A group that has dispersed is published once, with no members. If it is detected again before
    it has ended, its id gets a suffix, since a dispersed group never returns.
    """

    def __init__(self, node: Node) -> None:
        qos = QoSProfile(depth=_HISTORY_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = node.create_publisher(
            interface(_GROUP_TYPE), "humans/interactions/groups", qos
        )
        self._members: dict[int, list[str]] = {}  # Person ids by group id, as last published.
        self._names: dict[int, str] = {}  # The ROS4HRI ids of those groups.
        self._newest_id = 0
        self._suffixes = count(1)
        self._header: Any = None

    def publish(self, header: Any, groups: Groups) -> None:
        self._header = header
        members = {
            group_id: sorted(groups.people.ids[member] for member in groups.members(row))
            for row, group_id in enumerate(groups.ids)
        }
        self._publish_if_changed(members)

    def close(self) -> None:
        """Publish every group as dispersed."""
        self._publish_if_changed({})

    def _publish_if_changed(self, members: dict[int, list[str]]) -> None:
        if members == self._members:
            return
        for group_id in self._members.keys() - members.keys():
            self._publish_group(self._names.pop(group_id), [])
        for group_id, person_ids in members.items():
            if group_id not in self._names:
                suffix = "" if group_id > self._newest_id else f"_{next(self._suffixes)}"
                self._names[group_id] = f"g{group_id}{suffix}"
            self._publish_group(self._names[group_id], person_ids)
        self._members = members
        self._newest_id = max([self._newest_id, *members])

    def _publish_group(self, name: str, person_ids: list[str]) -> None:
        members = [_hri_id(person) for person in person_ids]
        message = make_message(_GROUP_TYPE, header=self._header, group_id=name, members=members)
        self._publisher.publish(message)


class HriEngagementPublisher:
    """Publishes each person's level on a topic of their own, and UNKNOWN while they are hidden."""

    def __init__(self, node: Node) -> None:
        self._node = node
        # ROS remaps only whole names. This lets one rule move every person's topic.
        self._prefix = node.resolve_topic_name("humans/persons")
        self._publishers: dict[str, Any] = {}  # By person id.
        self._seen_at: dict[str, float] = {}
        self._header: Any = None

    def publish(self, header: Any, groups: Groups) -> None:
        self._header = header
        t = groups.people.t
        levels = {}
        if groups.engagement:
            levels = dict(zip(groups.people.ids, groups.engagement.level.tolist(), strict=True))
        for person in levels.keys() - self._publishers.keys():
            name = re.sub(r"\W", "_", _hri_id(person)[:_MAX_ID_LENGTH], flags=re.ASCII)
            topic = f"{self._prefix}/{name}/engagement_status"
            self._publishers[person] = self._node.create_publisher(interface(_LEVEL_TYPE), topic, 1)
        self._seen_at |= dict.fromkeys(levels, t)
        self._publish_levels(levels)
        for person, seen_at in list(self._seen_at.items()):
            if abs(t - seen_at) > MAX_HIDDEN:
                self._node.destroy_publisher(self._publishers.pop(person))
                del self._seen_at[person]

    def close(self) -> None:
        self._publish_levels({})

    def _publish_levels(self, levels: dict[str, int]) -> None:
        for person, publisher in self._publishers.items():
            level = levels.get(person, EngagementLevel.UNKNOWN.value)
            publisher.publish(make_message(_LEVEL_TYPE, header=self._header, level=level))


def _hri_id(person_id: str) -> str:
    """REP-155's ids become parts of topic names, so they must start with a letter."""
    return person_id if person_id[0].isalpha() else f"p{person_id}"
