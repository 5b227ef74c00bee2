"""Groups as REP-155 (ROS4HRI) has them: a message for each group, sent when something changes."""

from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from socialscene_core.scene import Groups
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.interfaces import interface, make_message

_GROUP = "hri_msgs/msg/Group"
_DEPTH = 256


@dataclass(frozen=True)
class HriSettings(Settings):
    hri_groups: bool = setting(
        False, "Also publish ROS4HRI's humans/interactions/groups. Needs hri_msgs", read_only=True
    )


class HriGroups:
    """A change sends every group again, so that a late listener finds them all in the history."""

    def __init__(self, node: Node) -> None:
        qos = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._output = node.create_publisher(interface(_GROUP), "humans/interactions/groups", qos)
        self._members: dict[int, list[str]] = {}
        self._header: Any = None

    def publish(self, header: Any, groups: Groups) -> None:
        self._header, ids = header, groups.people.ids
        rows = enumerate(groups.ids)
        self._send({group: sorted(ids[i] for i in groups.members(row)) for row, group in rows})

    def close(self) -> None:
        self._send({})

    def _send(self, members: dict[int, list[str]]) -> None:
        if members == self._members:
            return
        dispersed: dict[int, list[str]] = {group: [] for group in self._members.keys() - members}
        for group, ids in (dispersed | members).items():
            # REP-155's ids become parts of topic names, so they start with a letter.
            names = [name if name[0].isalpha() else f"p{name}" for name in ids]
            message = make_message(_GROUP, header=self._header, group_id=f"g{group}", members=names)
            self._output.publish(message)
        self._members = members
