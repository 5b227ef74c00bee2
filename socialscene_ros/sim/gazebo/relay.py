"""Stands in for `ros_gz_bridge`'s `parameter_bridge`, and reads the same `config_file`."""

from socialscene_ros.sim.gazebo.bindings import message_class, transport  # isort: skip

import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from socialscene_ros.common.interfaces import interface
from socialscene_ros.main import STOP_SIGNALS
from socialscene_ros.sim.gazebo.conversions import CONVERSIONS

_QUEUE = 10
_LOOK_EVERY = 0.2


class Relay(Node):
    def __init__(self) -> None:
        super().__init__("gazebo_relay")
        self._gazebo = transport.Node()
        # Gazebo's threads call us, and they must not still be publishing when ROS shuts down.
        self._open, self._lock = True, threading.Lock()
        config = Path(self.declare_parameter("config_file", "").value)
        for entry in yaml.safe_load(config.read_text()):
            module, fill = CONVERSIONS[entry["gz_type_name"], entry["direction"]]
            types = message_class(module, entry["gz_type_name"]), interface(entry["ros_type_name"])
            bridge = self._to_ros if entry["direction"] == "GZ_TO_ROS" else self._to_gazebo
            bridge(entry, *types, fill)

    def close(self) -> None:
        with self._lock:
            self._open = False
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)

    def _to_ros(
        self, entry: dict[str, Any], gz_type: Any, ros_type: Any, fill: Callable[[Any, Any], None]
    ) -> None:
        publisher = self.create_publisher(ros_type, entry["ros_topic_name"], _QUEUE)

        def forward(source: Any) -> None:
            fill(source, target := ros_type())
            with self._lock:
                if self._open:
                    publisher.publish(target)

        def subscribe_if_wanted() -> None:
            if publisher.get_subscription_count() or not entry.get("lazy"):
                self._gazebo.subscribe(gz_type, entry["gz_topic_name"], forward)
                timer.cancel()

        timer = self.create_timer(_LOOK_EVERY, subscribe_if_wanted)

    def _to_gazebo(
        self, entry: dict[str, Any], gz_type: Any, ros_type: Any, fill: Callable[[Any, Any], None]
    ) -> None:
        publisher = self._gazebo.advertise(entry["gz_topic_name"], gz_type)

        def forward(source: Any) -> None:
            fill(source, target := gz_type())
            publisher.publish(target)

        self.create_subscription(ros_type, entry["ros_topic_name"], forward, _QUEUE)


def main() -> None:
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    relay, executor = Relay(), SingleThreadedExecutor()
    executor.add_node(relay)
    while not stopping.is_set():
        executor.spin_once(timeout_sec=_LOOK_EVERY)
    relay.close()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
