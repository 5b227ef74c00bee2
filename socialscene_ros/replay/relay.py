"""Copies a replay's results to their usual topics, unless socialscene runs live there.

A live approach_node would take recorded people and groups for real ones, and drive by them.
"""

from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile

from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.common import header_message, transform_message
from socialscene_core.io.messages.converters import PEOPLE_TYPE, TRACKED_TOPIC
from socialscene_core.io.sources.fixed_frame import ODOM
from socialscene_ros.common.base_node import LOSSLESS_DEPTH
from socialscene_ros.common.interfaces import interface, make_message
from socialscene_ros.common.relay_process import run_relay
from socialscene_ros.replay.topics import (
    GROUPS_TOPIC,
    JOIN_STATUS_TOPIC,
    MARKERS_TOPIC,
    RESULT_TYPES,
    RVIZ_TF_TOPIC,
    replay_name,
)

_POLL_PERIOD = 0.2  # s, between checks of the graph.
# While no live node runs, the number of publishers on these topics: only the relay's own.
_OWN_PUBLISHER_COUNTS = {TRACKED_TOPIC: 1, GROUPS_TOPIC: 1, JOIN_STATUS_TOPIC: 0}
_KEEP_ALL = QoSProfile(history=HistoryPolicy.KEEP_ALL)


class ResultRelay(Node):
    """Once it has seen a live node it never copies again, since a robot's network may drop out."""

    def __init__(self) -> None:
        super().__init__("replay_relay")
        self._outputs = {
            topic: self.create_publisher(interface(typename), topic, LOSSLESS_DEPTH)
            for topic, typename in RESULT_TYPES.items()
        }
        for topic in RESULT_TYPES.keys() - {MARKERS_TOPIC}:
            self._subscribe(topic)
        self._marker_subscription = None
        self.create_timer(_POLL_PERIOD, self._poll_graph)

    def _subscribe(self, topic: str) -> Any:
        source = replay_name(topic, self.get_namespace())
        callback = partial(self._copy, topic)
        message_class = interface(RESULT_TYPES[topic])
        return self.create_subscription(message_class, source, callback, _KEEP_ALL, raw=True)

    def _copy(self, topic: str, data: bytes) -> None:
        self._stop_if_live()
        if self._outputs:
            self._outputs[topic].publish(data)

    def _poll_graph(self) -> None:
        """Subscribe to the markers only while someone listens, since that makes the nodes draw."""
        self._stop_if_live()
        is_wanted = self._outputs and self._outputs[MARKERS_TOPIC].get_subscription_count()
        if is_wanted and not self._marker_subscription:
            self._marker_subscription = self._subscribe(MARKERS_TOPIC)
        elif self._marker_subscription and not is_wanted:
            self.destroy_subscription(self._marker_subscription)
            self._marker_subscription = None

    def _stop_if_live(self) -> None:
        if not (self._outputs and self._has_live_node()):
            return
        for publisher in self._outputs.values():
            self.destroy_publisher(publisher)
        self._outputs = {}
        groups_topic = replay_name(GROUPS_TOPIC, self.get_namespace())
        self.get_logger().warning(
            "socialscene is also running live here, so the replay's results are only under "
            f"replay/, such as {groups_topic}"
        )

    def _has_live_node(self) -> bool:
        return any(
            self.count_publishers(topic) > own_count
            for topic, own_count in _OWN_PUBLISHER_COUNTS.items()
        )


class RvizFrame:
    """Tells RViz, whose fixed frame is odom, that the people's frame coincides with odom.

    RViz subscribes only if the recording has no TF. Without this it would show nothing.
    """

    def __init__(self, node: Node) -> None:
        namespace = node.get_namespace()
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = node.create_publisher(
            interface("tf2_msgs/msg/TFMessage"), replay_name(RVIZ_TF_TOPIC, namespace), latched
        )
        self._frame_id = ODOM
        people_topic = replay_name(TRACKED_TOPIC, namespace)
        node.create_subscription(interface(PEOPLE_TYPE), people_topic, self._on_people, 1)

    def _on_people(self, message: Any) -> None:
        if message.header.frame_id in (self._frame_id, ODOM):
            return
        self._frame_id = message.header.frame_id
        header = header_message(make_message, 0.0, ODOM)
        identity = Pose(0.0, 0.0, 0.0)
        self._publisher.publish(transform_message(make_message, header, self._frame_id, identity))


def _create_relay() -> ResultRelay:
    relay = ResultRelay()
    if relay.declare_parameter("rviz_frame", False).value:
        RvizFrame(relay)
    return relay


if __name__ == "__main__":
    run_relay(_create_relay)
