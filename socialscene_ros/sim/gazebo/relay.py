"""A substitute for `ros_gz_bridge`'s `parameter_bridge`, which reads the same `config_file`."""

from socialscene_ros.sim.gazebo.bindings import message_class, transport  # isort: skip

import threading
from pathlib import Path
from typing import Any

import yaml
from rclpy.node import Node

from socialscene_ros.common.interfaces import interface
from socialscene_ros.common.relay_process import run_relay
from socialscene_ros.sim.gazebo.conversions import CONVERSIONS, Converter

_QUEUE_DEPTH = 10
_POLL_PERIOD = 0.2  # s, between checks for a subscriber.


class Relay(Node):
    """Forwards each topic of its `config_file` from Gazebo to ROS, or from ROS to Gazebo."""

    def __init__(self) -> None:
        super().__init__("gazebo_relay")
        self._gazebo = transport.Node()
        # Callbacks run in Gazebo's threads, which must not be publishing when ROS shuts down.
        self._lock = threading.Lock()
        self._is_open = True
        config = Path(self.declare_parameter("config_file", "").value)
        for entry in yaml.safe_load(config.read_text()):
            module, convert = CONVERSIONS[entry["gz_type_name"], entry["direction"]]
            gz_type = message_class(module, entry["gz_type_name"])
            ros_type = interface(entry["ros_type_name"])
            if entry["direction"] == "GZ_TO_ROS":
                self._to_ros(entry, gz_type, ros_type, convert)
            else:
                self._to_gazebo(entry, gz_type, ros_type, convert)

    def close(self) -> None:
        """Stop forwarding to ROS. Call it before ROS shuts down."""
        with self._lock:
            self._is_open = False
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)

    def _to_ros(
        self, entry: dict[str, Any], gz_type: Any, ros_type: Any, convert: Converter
    ) -> None:
        publisher = self.create_publisher(ros_type, entry["ros_topic_name"], _QUEUE_DEPTH)

        def forward(source: Any) -> None:
            target = ros_type()
            convert(source, target)
            with self._lock:
                if self._is_open:
                    publisher.publish(target)

        def subscribe_if_wanted() -> None:
            """A `lazy` topic waits for a ROS subscriber, so that Gazebo need not render it."""
            if publisher.get_subscription_count() or not entry.get("lazy"):
                self._gazebo.subscribe(gz_type, entry["gz_topic_name"], forward)
                timer.cancel()

        timer = self.create_timer(_POLL_PERIOD, subscribe_if_wanted)

    def _to_gazebo(
        self, entry: dict[str, Any], gz_type: Any, ros_type: Any, convert: Converter
    ) -> None:
        publisher = self._gazebo.advertise(entry["gz_topic_name"], gz_type)

        def forward(source: Any) -> None:
            target = gz_type()
            convert(source, target)
            publisher.publish(target)

        self.create_subscription(ros_type, entry["ros_topic_name"], forward, _QUEUE_DEPTH)


if __name__ == "__main__":
    run_relay(Relay, Relay.close)
