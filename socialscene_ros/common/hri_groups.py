"""Publishes groups as ROS4HRI (REP-155) defines them: one message for each group, on change."""

from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from socialscene_core.scene import Groups
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.interfaces import interface, make_message

_GROUP_TYPE = "hri_msgs/msg/Group"
_HISTORY_DEPTH = 256  # messages. It must hold one for each group.


@dataclass(frozen=True)
class HriSettings(Settings):
    """The optional ROS4HRI output."""

    hri_groups: bool = setting(
        False, "Also publish ROS4HRI's humans/interactions/groups. Needs hri_msgs", read_only=True
    )


class HriGroupPublisher:
    """Any change publishes every group again, so that a late subscriber finds all in the history.

    A group that has dispersed is published once, with no members.
    """

    def __init__(self, node: Node) -> None:
        qos = QoSProfile(depth=_HISTORY_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = node.create_publisher(
            interface(_GROUP_TYPE), "humans/interactions/groups", qos
        )
        self._members: dict[int, list[str]] = {}  # Person ids by group id, as last published.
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
            self._publish_group(group_id, [])
        for group_id, person_ids in members.items():
            self._publish_group(group_id, person_ids)
        self._members = members

    def _publish_group(self, group_id: int, person_ids: list[str]) -> None:
        # REP-155's ids become parts of topic names, so they must start with a letter.
        hri_ids = [name if name[0].isalpha() else f"p{name}" for name in person_ids]
        message = make_message(
            _GROUP_TYPE, header=self._header, group_id=f"g{group_id}", members=hri_ids
        )
        self._publisher.publish(message)
